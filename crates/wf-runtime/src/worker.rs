use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use tokio::sync::{Notify, oneshot};
use tokio::task::AbortHandle;
use wf_engine::{Event, Turn};
use wf_lang::{Name, Workflow};
use wf_model::Cascade;
use wf_tools::Toolbox;

use crate::inbox::{Inboxes, Job};
use crate::input::{check_id, check_storable};
use crate::journal::Journal;
use crate::{Approval, Code, Error, Input, Origin, Resolution, lock};

/// A handle to a running worker. Clones share it.
#[derive(Clone)]
pub struct Worker {
    pub(crate) shared: Arc<Shared>,
    pub(crate) timers: Option<AbortHandle>,
}

pub(crate) struct Shared {
    pub(crate) workflows: Vec<Arc<Workflow>>,
    pub(crate) journal: Journal,
    pub(crate) readers: Cascade,
    pub(crate) tools: Toolbox,
    /// The versions whose tools have been checked.
    pub(crate) prepared: Mutex<HashSet<Name>>,
    pub(crate) announce: Box<dyn Fn(&Turn) + Send + Sync>,
    pub(crate) max_message_bytes: usize,
    pub(crate) inboxes: Mutex<Inboxes>,
    pub(crate) drained: Notify,
    pub(crate) deadlines_changed: Notify,
    pub(crate) runtime: tokio::runtime::Handle,
}

impl Shared {
    pub(crate) async fn prepare_tools(&self, workflow: &Workflow) -> Result<(), Error> {
        if !lock(&self.prepared).contains(&workflow.hash) {
            self.tools.prepare(workflow).await.map_err(|error| Error::new(Code::Unavailable, error.to_string()))?;
            lock(&self.prepared).insert(workflow.hash.clone());
        }
        Ok(())
    }
}

impl Worker {
    pub fn workflows(&self) -> &[Arc<Workflow>] {
        &self.shared.workflows
    }

    /// The most bytes that an input may take as JSON: its message with every byte escaped, and some room around it.
    pub fn max_input_bytes(&self) -> usize {
        self.shared.max_message_bytes.saturating_mul(6).saturating_add(4096)
    }

    /// An error while the journal cannot be written.
    pub fn health(&self) -> Result<(), Error> {
        match self.shared.journal.is_down.load(std::sync::atomic::Ordering::Relaxed) {
            true => Err(Error::new(Code::Unavailable, "the journal cannot be written")),
            false => Ok(()),
        }
    }

    /// The first wrong key, model name or URL that a call to an LLM has shown. Other readers have answered in its place.
    pub fn model_error(&self) -> Option<&str> {
        self.shared.readers.misconfiguration()
    }

    /// Loads the model now, so that the first message does not wait for it.
    pub async fn warm_up(&self) {
        for workflow in self.workflows() {
            self.shared.readers.local().warm_up(workflow).await;
        }
    }

    /// Gives a session an input, creating the session if it is new. The turn is on disk when it is returned.
    ///
    /// The input takes its place in the session's order at the call, and is carried out even if the future is dropped.
    pub fn send(
        &self,
        session: &str,
        input: Input,
        origin: Origin,
    ) -> impl Future<Output = Result<Turn, Error>> + use<> {
        self.ask(session, self.checked(session, Ok(input), origin))
    }

    /// As [`send`](Self::send), but `reply` is called in the session's order, for an input that could not be read too.
    pub fn send_with(
        &self,
        session: &str,
        input: Result<Input, Error>,
        origin: Origin,
        reply: impl FnOnce(Result<Turn, Error>) + Send + 'static,
    ) {
        self.post(session, self.checked(session, input, origin), reply);
    }

    /// `authority` is recorded as who decided. The caller has checked that they may.
    pub async fn approve(&self, session: &str, approval: Approval, authority: &str) -> Result<Turn, Error> {
        let Approval { request, approve, by, note } = approval;
        self.ask(session, Ok(Job::Operator(Event::Approval { request, approve, by: decider(authority, by), note })))
            .await
    }

    pub async fn resolve(&self, session: &str, resolution: Resolution, authority: &str) -> Result<Turn, Error> {
        let Resolution { request, happened, result, by, note } = resolution;
        check_storable(&result)?;
        self.ask(
            session,
            Ok(Job::Operator(Event::Resolution { request, happened, result, by: decider(authority, by), note })),
        )
        .await
    }

    /// Finishes the inputs that it has taken, then closes the journal.
    pub async fn stop(&self) {
        self.timers.iter().for_each(AbortHandle::abort);
        self.shared.close_inboxes().await;
        if let Err(error) = self.shared.journal.store.close().await {
            tracing::error!("{error}");
        }
    }

    fn checked(&self, session: &str, input: Result<Input, Error>, origin: Origin) -> Result<Job, Error> {
        let input = input?;
        input.check(session, self.shared.max_message_bytes)?;
        Ok(Job::Input(input, origin))
    }

    fn post(&self, session: &str, job: Result<Job, Error>, reply: impl FnOnce(Result<Turn, Error>) + Send + 'static) {
        let job = job.and_then(|job| check_id("a session id", session).map(|()| job));
        let reply = |result: Result<Option<Turn>, Error>| reply(result.and_then(|turn| turn.ok_or_else(no_answer)));
        self.shared.post(session.into(), job, Box::new(reply));
    }

    fn ask(&self, session: &str, job: Result<Job, Error>) -> impl Future<Output = Result<Turn, Error>> + use<> {
        let (sender, receiver) = oneshot::channel();
        // Nobody may be waiting any more, which changes nothing.
        self.post(session, job, |result| _ = sender.send(result));
        async { receiver.await.map_err(|_| no_answer())? }
    }
}

/// The authority is checked, and the name only claimed, so the journal keeps both.
fn decider(authority: &str, name: Option<String>) -> String {
    name.map_or(authority.to_owned(), |name| format!("{authority}:{name}"))
}

fn no_answer() -> Error {
    Error::new(Code::Internal, "the worker gave no answer")
}

/// `bytes` random bytes from the system, in hex.
pub fn random_id(bytes: usize) -> Result<String, Error> {
    let mut random = vec![0; bytes];
    getrandom::fill(&mut random)
        .map_err(|error| Error::new(Code::Unavailable, format!("the system gave no random bytes: {error}")))?;
    Ok(hex(&random))
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}
