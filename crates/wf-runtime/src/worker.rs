use std::collections::{HashMap, HashSet};
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};

use jiff::{SignedDuration, Timestamp};
use tokio::sync::{Notify, mpsc, oneshot};
use tokio::task::AbortHandle;
use wf_engine::Turn;
use wf_lang::{Name, Workflow};
use wf_llm::Cascade;
use wf_tools::Toolbox;

use crate::events::Watchers;
use crate::guesses::Gates;
use crate::inbox::Inboxes;
use crate::input::check_id;
use crate::job::{Delivery, Job, Receipt};
use crate::journal::Journal;
use crate::late::Late;
use crate::metrics::Metrics;
use crate::outbox::Outbox;
use crate::timers::Alarm;
use crate::{Code, Error, Input, Origin, lock};

/// A handle to a running worker. Clones share it.
#[derive(Clone)]
pub struct Worker {
    pub(crate) shared: Arc<Shared>,
    /// What it does unasked: timers, retention, and following other workers.
    pub(crate) chores: Arc<[AbortHandle]>,
}

pub(crate) type Clock = Arc<dyn Fn() -> Timestamp + Send + Sync>;
pub(crate) type Announce = Arc<dyn Fn(&Turn) + Send + Sync>;

pub(crate) struct Shared {
    /// The current version of each.
    pub(crate) workflows: Mutex<Vec<Arc<Workflow>>>,
    /// By workflow, the version that was last refused for a refuted rule, until another is deployed.
    pub(crate) refuted: Mutex<HashMap<Name, Arc<Workflow>>>,
    pub(crate) journal: Journal,
    pub(crate) readers: Cascade,
    pub(crate) tools: Toolbox,
    /// The versions whose tools have been checked.
    pub(crate) prepared: Mutex<HashSet<Name>>,
    pub(crate) clock: Clock,
    pub(crate) announce: Announce,
    pub(crate) max_message_bytes: usize,
    pub(crate) max_queue: usize,
    /// How many times the journal has been restored from a backup.
    pub(crate) restores: AtomicUsize,
    pub(crate) gates: Gates,
    pub(crate) inboxes: Mutex<Inboxes>,
    pub(crate) drained: Notify,
    pub(crate) alarm: Alarm,
    pub(crate) watchers: Watchers,
    pub(crate) outbox: Outbox,
    pub(crate) metrics: Metrics,
    /// Outcomes that a failed commit has left out of the journal.
    pub(crate) late: Mutex<Vec<Late>>,
    /// See [`Shared::alone`].
    pub(crate) copying: tokio::sync::Mutex<()>,
    pub(crate) runtime: tokio::runtime::Handle,
}

impl Shared {
    /// Workers that share a journal go by its clock, so that they agree on deadlines, days and rates.
    pub(crate) fn now(&self) -> Timestamp {
        let (now, offset) = ((self.clock)(), self.sharing().map(|it| it.clock_offset()));
        offset.and_then(|it| now.checked_add(SignedDuration::from_millis(it)).ok()).unwrap_or(now)
    }

    pub(crate) async fn prepare_tools(&self, workflow: &Arc<Workflow>) -> Result<(), Error> {
        if !lock(&self.prepared).contains(&workflow.hash) {
            Box::pin(self.check_supplied_tools(workflow)).await?;
            Box::pin(self.tools.prepare(workflow))
                .await
                .map_err(|error| Error::new(Code::Unavailable, error.to_string()))?;
            lock(&self.prepared).insert(workflow.hash.clone());
        }
        Ok(())
    }
}

impl Worker {
    /// The current version of each.
    pub fn workflows(&self) -> Vec<Arc<Workflow>> {
        lock(&self.shared.workflows).clone()
    }

    /// The most bytes that an input may take as JSON: its message with every byte escaped, and some room around it.
    pub fn max_input_bytes(&self) -> usize {
        self.shared.max_message_bytes.saturating_mul(6).saturating_add(4096)
    }

    /// An error while the journal cannot be written.
    pub fn health(&self) -> Result<(), Error> {
        self.shared.journal.store.health().map_err(|_| Error::new(Code::Unavailable, "the journal cannot be written"))
    }

    /// The first wrong key, model name or URL that a call to an LLM has shown. Other readers have answered in its place.
    pub fn model_error(&self) -> Option<&str> {
        self.shared.readers.misconfiguration()
    }

    /// Loads the model now, so that the first message does not wait for it.
    pub async fn warm_up(&self) {
        for workflow in self.workflows() {
            self.shared.readers.local().warm_up(&workflow).await;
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
        self.ask(session, self.checked(session, Ok(input), origin, None))
    }

    /// As [`send`](Self::send), but `reply` is called in the session's order, for an input that could not be read too.
    pub fn send_with(
        &self,
        session: &str,
        input: Result<Input, Error>,
        origin: Origin,
        reply: impl FnOnce(Result<Turn, Error>) + Send + 'static,
    ) {
        let reply = |result: Result<Option<Turn>, Error>| reply(result.and_then(|turn| turn.ok_or_else(no_answer)));
        let job = self.checked(session, input, origin, None);
        self.shared.post(session.into(), job.and_then(|job| check_session(session).map(|()| job)), Box::new(reply));
    }

    /// As [`send`](Self::send), but it returns as soon as the input is on disk. The turn is then an unprompted one.
    pub fn submit(
        &self,
        session: &str,
        input: Input,
        origin: Origin,
    ) -> impl Future<Output = Result<(), Error>> + use<> {
        let ((receipt, mut stored), (sender, answered)) = (mpsc::channel(1), oneshot::channel());
        self.post(session, self.checked(session, Ok(input), origin, Some(receipt)), |result| _ = sender.send(result));
        async move {
            match stored.recv().await {
                Some(()) => Ok(()),
                None => answered.await.map_err(|_| no_answer())?.map(drop),
            }
        }
    }

    /// Finishes the inputs that it has taken, then closes the journal.
    pub async fn stop(&self) {
        self.chores.iter().for_each(AbortHandle::abort);
        self.shared.close_inboxes().await;
        self.shared.tools.stop();
        self.shared.outbox.stop().await;
        self.shared.watchers.dismiss(|_| true);
        if let Err(error) = self.shared.journal.store.close().await {
            tracing::error!("{error}");
        }
    }

    fn checked(
        &self,
        session: &str,
        input: Result<Input, Error>,
        origin: Origin,
        receipt: Option<Receipt>,
    ) -> Result<Job, Error> {
        let input = input?;
        input.check(session, origin, self.shared.max_message_bytes)?;
        Ok(Job::Input(Delivery { input, origin, receipt }))
    }

    fn post(
        &self,
        session: &str,
        job: Result<Job, Error>,
        reply: impl FnOnce(Result<Option<Turn>, Error>) + Send + 'static,
    ) {
        match job.and_then(|job| check_session(session).map(|()| job)) {
            Ok(job) => self.shared.post(session.into(), Ok(job), Box::new(reply)),
            // It does not wait for the session.
            Err(error) => reply(Err(error)),
        }
    }

    pub(crate) fn ask(
        &self,
        session: &str,
        job: Result<Job, Error>,
    ) -> impl Future<Output = Result<Turn, Error>> + use<> {
        let (sender, receiver) = oneshot::channel();
        // Nobody may be waiting any more, which changes nothing.
        self.post(session, job, |result| _ = sender.send(result));
        async { receiver.await.map_err(|_| no_answer())??.ok_or_else(no_answer) }
    }
}

fn check_session(session: &str) -> Result<(), Error> {
    check_id("a session id", session)
}

fn no_answer() -> Error {
    Error::internal("the worker gave no answer")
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
