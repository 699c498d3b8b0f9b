use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;

use wf_runtime::{Approval, Authority, Model, Origin, Resolution, Sight};

use crate::{Call, Error, Finding, Input, Outcome, Proposal, Question, Request, Turn, Workflow};

/// A running worker. Clones share it. It runs until [`Worker::stop`], even if all of them are dropped.
#[derive(Clone)]
pub struct Worker(wf_runtime::Worker);

/// See [`Worker::builder`].
#[must_use]
pub struct Builder {
    inner: wf_runtime::Builder,
    declared: Vec<String>,
    supplied: Vec<String>,
    journal_key: Option<String>,
}

impl Builder {
    /// Adds one.
    pub fn workflow(mut self, workflow: Workflow) -> Self {
        self.declared.extend(workflow.0.tools.keys().map(ToString::to_string));
        self.inner = self.inner.workflow(workflow.0);
        self
    }

    /// Supplies a tool, in place of any `via` that it declares.
    pub fn tool<F>(mut self, name: &str, tool: impl Fn(Call) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Outcome> + Send + 'static,
    {
        self.supplied.push(name.into());
        self.inner = self.inner.tool(name, move |call| {
            let outcome = tool(Call { args: call.args, key: call.key });
            async { outcome.await.into_engine() }
        });
        self
    }

    /// Reads the messages that the parsers cannot read alone, before any model.
    ///
    /// With `None`, a panic, or no answer within the workflow's `models.within`, the models read the message. Its
    /// proposals are held against the message as an LLM's are, and it cannot consent.
    pub fn reader<F>(mut self, reader: impl Fn(Question) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Option<Vec<Proposal>>> + Send + 'static,
    {
        self.inner = self.inner.reader(Arc::new(move |question| Box::pin(reader(question))));
        self
    }

    /// Matches words in place of the embedded model, so that nothing is downloaded.
    pub fn lexical(mut self) -> Self {
        self.inner = self.inner.model(Model::Lexical);
        self
    }

    /// Reads languages other than English with the multilingual model, a download of 480 MB.
    pub fn multilingual(mut self) -> Self {
        self.inner = self.inner.model(Model::Multilingual { folder: None, endpoint: None });
        self
    }

    /// Keeps the journal at this `postgres://` URL, which other copies of this program may share.
    ///
    /// `wf run` is refused there from then on, since it would not call your closures. So is this on a database of `wf run`.
    pub fn postgres(mut self, url: impl Into<String>) -> Self {
        self.inner = self.inner.postgres(Some(url.into()));
        self
    }

    /// Encrypts the journal at rest. It is written as `WF_JOURNAL_KEY` is: 32 bytes in base64, and after commas any
    /// earlier keys.
    pub fn journal_key(mut self, key: impl Into<String>) -> Self {
        self.journal_key = Some(key.into());
        self
    }

    /// Is told of this worker's turns after an approval, a deadline or a crash. It must not block, and misses a turn if
    /// the process dies just then.
    pub fn on_unprompted_turn(mut self, tell: impl Fn(Turn) + Send + Sync + 'static) -> Self {
        self.inner = self.inner.on_unprompted_turn(move |turn| {
            // The panic has been printed, and must not end the session's task.
            let _ = catch_unwind(AssertUnwindSafe(|| tell(Turn::of(turn.clone()))));
        });
        self
    }

    /// Proves the rules, opens the journal, and takes up what was in progress.
    pub async fn start(self) -> Result<Worker, Error> {
        // Or the declared `via` would be called in place of a closure whose name is mistyped.
        if let Some(name) = self.supplied.iter().find(|it| !self.declared.contains(it)) {
            return Err(Error::new("cannot_start", format!("no workflow declares the tool `{name}`")));
        }
        let masters = self.journal_key.as_deref().map(wf_runtime::MasterKeys::parse).transpose();
        let masters = masters.map_err(|cause| Error::new("cannot_start", format!("the journal's key: {cause}")))?;
        self.inner
            .master_keys(masters.unwrap_or_default())
            .start()
            .await
            .map(Worker)
            .map_err(|cause| Error::new("cannot_start", cause))
    }
}

impl Worker {
    /// `data` is the folder for all that it writes. The `wf` commands can open it once the worker has stopped.
    pub fn builder(data: impl Into<PathBuf>) -> Builder {
        Builder {
            inner: wf_runtime::Worker::builder(data).embedded(),
            declared: vec![],
            supplied: vec![],
            journal_key: None,
        }
    }

    /// An unknown session is created. The input takes its place in the session's order at the call, and is carried
    /// out even if the future is dropped.
    pub fn send(&self, session: &str, input: Input) -> impl Future<Output = Result<Turn, Error>> + Send + use<> {
        let turn = self.0.send(session, input.0, Origin::LOCAL);
        async { turn.await.map(Turn::of).map_err(Error::of) }
    }

    /// What a session is waiting for people to decide.
    pub async fn requests(&self, session: &str) -> Result<Vec<Request>, Error> {
        let history = self.0.history(session, Sight::Revealed).await.map_err(Error::of)?;
        Ok(history.summary.requests.into_iter().map(Request::of).collect())
    }

    /// Decides a [request](Request::id) for approval, in whichever role it needs. The journal records `by`.
    pub async fn approve(&self, session: &str, request: &str, approve: bool, by: &str) -> Result<Turn, Error> {
        let mut approval = Approval::default();
        (approval.request, approval.approve) = (request.into(), approve);
        self.0.approve(session, approval, &Authority::full(by)).await.map(Turn::of).map_err(Error::of)
    }

    /// Settles a write whose outcome is unknown.
    pub async fn resolve(&self, session: &str, request: &str, finding: Finding, by: &str) -> Result<Turn, Error> {
        let mut resolution = Resolution::default();
        resolution.request = request.into();
        if let Finding::Done(result) = finding {
            (resolution.happened, resolution.result) = (true, result);
        }
        self.0.resolve(session, resolution, &Authority::full(by)).await.map(Turn::of).map_err(Error::of)
    }

    /// Finishes the inputs that it has taken, and closes the journal.
    pub async fn stop(&self) {
        self.0.stop().await;
    }
}
