use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;
use wf_runtime::{Approval, Authority, Model, Origin, Resolution};

use crate::{Call, Error, Input, Outcome, Proposal, Question, Turn, Workflow};

/// A running worker. Clones share it.
#[derive(Clone)]
pub struct Worker(wf_runtime::Worker);

/// See [`Worker::builder`].
#[must_use]
pub struct Builder(wf_runtime::Builder);

impl Builder {
    /// Adds one.
    pub fn workflow(self, workflow: Workflow) -> Self {
        Self(self.0.workflow(workflow.0))
    }

    /// Supplies a tool, in place of any `via` that it declares.
    pub fn tool<F>(self, name: &str, tool: impl Fn(Call) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Outcome> + Send + 'static,
    {
        Self(self.0.tool(name, move |call| {
            let outcome = tool(Call { args: call.args, key: call.key });
            async { outcome.await.into_engine() }
        }))
    }

    /// Reads the messages that the parsers cannot read alone, before any model.
    ///
    /// With `None`, a panic, or no answer within the workflow's `models.within`, the models read the message. Its
    /// proposals are held against the message as an LLM's are, and it cannot consent.
    pub fn reader<F>(self, reader: impl Fn(Question) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Option<Vec<Proposal>>> + Send + 'static,
    {
        Self(self.0.reader(Arc::new(move |question| Box::pin(reader(question)))))
    }

    /// Matches words in place of the embedded model, so that nothing is downloaded.
    pub fn lexical(self) -> Self {
        Self(self.0.model(Model::Lexical))
    }

    /// Keeps the journal at this `postgres://` URL, which other workers may share.
    pub fn postgres(self, url: impl Into<String>) -> Self {
        Self(self.0.postgres(Some(url.into())))
    }

    /// Is told of this worker's turns after an approval, a deadline or a crash. It must not block, and misses a turn if
    /// the process dies just then.
    pub fn on_unprompted_turn(self, tell: impl Fn(Turn) + Send + Sync + 'static) -> Self {
        Self(self.0.on_unprompted_turn(move |turn| tell(Turn::of(turn.clone()))))
    }

    /// Proves the rules, opens the journal, and takes up what was in progress.
    pub async fn start(self) -> Result<Worker, Error> {
        self.0.start().await.map(Worker).map_err(|cause| Error::new("cannot_start", cause))
    }
}

impl Worker {
    /// `data` is the folder for all that it writes. The `wf` commands can open it once the worker has stopped.
    pub fn builder(data: impl Into<PathBuf>) -> Builder {
        Builder(wf_runtime::Worker::builder(data))
    }

    /// An unknown session is created. The input takes its place in the session's order at the call, and is carried
    /// out even if the future is dropped.
    pub fn send(&self, session: &str, input: Input) -> impl Future<Output = Result<Turn, Error>> + Send + use<> {
        let turn = self.0.send(session, input.0, Origin::LOCAL);
        async { turn.await.map(Turn::of).map_err(Error::of) }
    }

    /// Decides a [request](Turn::request) for approval, in whichever role it needs. The journal records `by`.
    pub async fn approve(&self, session: &str, request: &str, approve: bool, by: &str) -> Result<Turn, Error> {
        let mut approval = Approval::default();
        (approval.request, approval.approve) = (request.into(), approve);
        self.0.approve(session, approval, &Authority::full(by)).await.map(Turn::of).map_err(Error::of)
    }

    /// Settles a write whose outcome is unknown: with its result if it happened, and otherwise `None`.
    pub async fn resolve(&self, session: &str, request: &str, result: Option<Value>, by: &str) -> Result<Turn, Error> {
        let mut resolution = Resolution::default();
        (resolution.request, resolution.happened) = (request.into(), result.is_some());
        resolution.result = result.unwrap_or_default();
        self.0.resolve(session, resolution, &Authority::full(by)).await.map(Turn::of).map_err(Error::of)
    }

    /// Finishes the inputs that it has taken, and closes the journal.
    pub async fn stop(&self) {
        self.0.stop().await;
    }
}
