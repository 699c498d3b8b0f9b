use std::sync::Arc;
use std::sync::atomic::Ordering;

use tokio::sync::{mpsc, oneshot};
use tokio::task::AbortHandle;
use wf_engine::Turn;
use wf_lang::Workflow;

use crate::input::check_id;
use crate::job::{Delivery, Job, Receipt};
use crate::parts::Parts;
use crate::{Code, Error, Input, Origin};

/// A handle to a running worker. Clones share it.
#[derive(Clone)]
pub struct Worker {
    pub(crate) parts: Arc<Parts>,
    /// What it does unasked: timers, retention, and following other workers.
    pub(crate) chores: Arc<[AbortHandle]>,
}

impl Worker {
    /// The current version of each.
    pub fn workflows(&self) -> Vec<Arc<Workflow>> {
        self.parts.versions.all()
    }

    /// The most bytes that an input may take as JSON: its message with every byte escaped, and some room around it.
    pub fn max_input_bytes(&self) -> usize {
        self.parts.max_message_bytes.saturating_mul(6).saturating_add(4096)
    }

    /// An error while the journal cannot be written.
    pub fn health(&self) -> Result<(), Error> {
        self.parts.journal.store.health().map_err(|_| Error::new(Code::Unavailable, "the journal cannot be written"))
    }

    /// The first wrong key, model name or URL that a call to an LLM has shown. Other readers have answered in its place.
    pub fn model_error(&self) -> Option<&str> {
        self.parts.readers.misconfiguration()
    }

    /// Whether the last answer of one of the tools' services turned wf's credentials down.
    pub fn is_denied_by_a_service(&self) -> bool {
        self.parts.tools.is_denied()
    }

    /// Loads the model now, so that the first message does not wait for it.
    ///
    /// The worker [is warming up](Self::is_warming_up) from the call.
    pub fn warm_up(&self) -> impl Future<Output = ()> {
        self.parts.is_warming_up.store(true, Ordering::Relaxed);
        async {
            for workflow in self.workflows() {
                for edition in [&*workflow].into_iter().chain(workflow.translated_editions()).collect::<Vec<_>>() {
                    self.parts.readers.local().warm_up(edition).await;
                }
            }
            self.parts.is_warming_up.store(false, Ordering::Relaxed);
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
        self.parts.post(session.into(), job.and_then(|job| check_session(session).map(|()| job)), Box::new(reply));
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
        self.parts.close_inboxes().await;
        self.parts.tools.stop();
        self.parts.outbox.stop().await;
        self.parts.watchers.dismiss(|_| true);
        if let Err(error) = self.parts.journal.store.close().await {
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
        input.check(session, origin, self.parts.max_message_bytes)?;
        Ok(Job::Input(Delivery { input, origin, receipt }))
    }

    fn post(
        &self,
        session: &str,
        job: Result<Job, Error>,
        reply: impl FnOnce(Result<Option<Turn>, Error>) + Send + 'static,
    ) {
        match job.and_then(|job| check_session(session).map(|()| job)) {
            Ok(job) => self.parts.post(session.into(), Ok(job), Box::new(reply)),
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
