//! One turn: steps, readings and calls until the engine replies, with a commit before each write and each
//! call to an LLM, and one at the end.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tracing::Instrument;
use wf_engine::{Call, Event, Outcome, Record, Rejection, Stamp, Step, Turn};
use wf_lang::Name;
use wf_store::{Append, StoreError};
use wf_tools::Occasion;

use crate::job::Receipt;
use crate::late::{Late, SEND_WITHIN_MILLIS};
use crate::live::Live;
use crate::worker::Shared;
use crate::{Code, Error, lock};

/// Who is told of a turn. Event streams always are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Audience {
    Sender,
    /// The sender is the program that runs the worker, or can ask again, but the user is not waiting.
    SenderAndWebhook,
    All,
}

/// What goes with a turn's first commit.
#[derive(Default)]
pub(crate) struct Opening {
    pub(crate) stamp: Option<Stamp>,
    pub(crate) is_dequeued: bool,
    pub(crate) token: Option<String>,
    /// A fork's earlier records.
    pub(crate) copied: Vec<Append>,
    pub(crate) receipt: Option<Receipt>,
}

impl Opening {
    pub(crate) fn of(stamp: Option<Stamp>) -> Self {
        Self { stamp, ..Self::default() }
    }
}

/// A turn under way.
pub(crate) struct Progress<'a> {
    pub(crate) id: &'a Name,
    pub(crate) live: Live,
    audience: Audience,
    /// This and the steps go into the next commit.
    opening: Opening,
    steps: Vec<Step>,
    took: BTreeMap<usize, u64>,
    has_committed: bool,
    /// In a shared journal: the time by which the write in flight has to be sent, and its outcome until that is durable.
    send_by: Option<i64>,
    unrecorded: Option<Late>,
}

impl Progress<'_> {
    pub(crate) fn opened(self, opening: Opening) -> Self {
        Self { opening, ..self }
    }

    /// Steps the session through events, and notes each for the journal.
    pub(crate) fn apply(&mut self, events: impl IntoIterator<Item = Event>) -> Result<(), Rejection> {
        events.into_iter().try_for_each(|event| self.live.step(event).map(|step| self.steps.push(step)))
    }

    /// Notes how long the latest step's event was waited for.
    fn time(&mut self, began: Timestamp, now: Timestamp) {
        let millis = u64::try_from(now.duration_since(began).as_millis()).ok().filter(|it| *it > 0);
        self.took.extend(self.steps.len().checked_sub(1).zip(millis));
    }

    fn is_for_webhook(&self, shared: &Shared) -> bool {
        // Whoever continues a fork is not the customer.
        self.audience != Audience::Sender
            && self.live.session.ancestors().is_empty()
            && shared.outbox.is_kept.load(Ordering::Relaxed)
    }

    /// Makes the steps so far durable. Gives the turn, if they end it.
    pub(crate) async fn commit(&mut self, shared: &Shared) -> Result<Option<Turn>, Error> {
        if self.steps.is_empty() {
            return Ok(None);
        }
        let Opening { stamp, is_dequeued, token, mut copied, receipt } = std::mem::take(&mut self.opening);
        let (record, unprompted) =
            (self.live.record(std::mem::take(&mut self.steps)), self.audience != Audience::Sender);
        let is_writing = self.live.session.in_flight().is_some_and(|call| call.key.is_some());
        self.send_by =
            shared.sharing().filter(|_| is_writing).map(|_| shared.now().as_millisecond() + SEND_WITHIN_MILLIS);
        let (took, send_by) = (std::mem::take(&mut self.took), self.send_by);
        let record = Record { input: stamp, took, send_by, dequeued: is_dequeued, token, unprompted, ..record };
        let (append, turn) = self.live.seal(self.id, record)?;
        copied.push(Append { is_outgoing: turn.is_some() && self.is_for_webhook(shared), ..append });
        let began = Instant::now();
        shared.journal.store.append_all(copied).await.map_err(|error| match error {
            // Nothing has been written or paid for yet, so the turn can be taken again.
            StoreError::Conflict { .. } | StoreError::Fenced { .. }
                if !self.has_committed && shared.sharing().is_some() =>
            {
                Error::contended()
            }
            error => error.into(),
        })?;
        (self.has_committed, self.unrecorded) = (true, None);
        shared.metrics.committed(began.elapsed());
        receipt.into_iter().for_each(|receipt| _ = receipt.try_send(()));
        Ok(turn)
    }
}

/// A cause without its details, which can quote a user's values or a tool's data. The journal has it whole.
fn gist(cause: &str) -> impl std::fmt::Display {
    cause.split_once(": ").map_or(cause, |(head, _)| head).escape_debug()
}

fn log(turn: &Turn, took: Duration) {
    turn.faults.iter().for_each(|fault| tracing::warn!("fault: {}; see `wf show`", gist(fault)));
    turn.denied.iter().for_each(|denial| tracing::warn!("{}", denial.to_string().escape_debug()));
    let (flow, state) = (turn.flow.as_deref(), turn.state.as_deref());
    tracing::info!(flow, state, expects = ?turn.expects.kind, ms = took.as_micros() as f64 / 1e3, "replied");
}

impl Shared {
    /// Steps a copy of the session, so a rejection changes nothing.
    pub(crate) async fn begin<'a>(
        &self,
        id: &'a Name,
        live: Live,
        mut events: Vec<Event>,
        audience: Audience,
    ) -> Result<Progress<'a>, Error> {
        self.prepare_tools(&live.workflow).await?;
        events.insert(events.len().saturating_sub(1), live.clock(self.now()));
        let (opening, steps, took, has_committed, send_by, unrecorded) = Default::default();
        let mut progress = Progress { id, live, audience, opening, steps, took, has_committed, send_by, unrecorded };
        progress.apply(events)?;
        Ok(progress)
    }

    pub(crate) async fn finish(&self, seat: &mut Option<Live>, mut progress: Progress<'_>) -> Result<Turn, Error> {
        // If the turn fails from here on, only the journal knows where the session stands.
        *seat = None;
        let (id, began) = (progress.id, Instant::now());
        let span = tracing::info_span!("turn", session = &**id, turn = progress.live.session.turn());
        let turn = self.drive(&mut progress).instrument(span.clone()).await;
        let turn = turn.inspect_err(|error| {
            lock(&self.late).extend(progress.unrecorded.take());
            (error.code != Code::Contended).then(|| span.in_scope(|| tracing::error!("{error}")));
        })?;
        span.in_scope(|| log(&turn, began.elapsed()));
        self.metrics.turn_ended(&progress.live.workflow.name, &turn, began.elapsed());
        lock(&self.inboxes).note(id, Some(&progress.live));
        progress.live.session.deadline().into_iter().for_each(|deadline| self.alarm.set(deadline));
        self.watchers.tell(id);
        progress.is_for_webhook(self).then(|| self.outbox.wake(id));
        (progress.audience == Audience::All).then(|| (self.announce)(&turn));
        *seat = Some(progress.live);
        Ok(turn)
    }

    async fn drive(&self, progress: &mut Progress<'_>) -> Result<Turn, Error> {
        while progress.live.session.is_mid_turn() {
            if progress.opening.receipt.is_some() {
                progress.commit(self).await?;
            }
            self.fill_backlog(progress).await?;
            match progress.live.session.in_flight().cloned() {
                Some(call) => Box::pin(self.attempt(progress, call)).await?,
                None => {
                    // Boxed, or every turn would carry room for an LLM's request.
                    let (began, reading) = (self.now(), Box::pin(self.read(progress)).await?);
                    progress.apply([Event::Reading(reading)])?;
                    progress.time(began, self.now());
                }
            }
        }
        progress.commit(self).await?.ok_or_else(|| Rejection::OutOfTurn.into())
    }

    async fn attempt(&self, progress: &mut Progress<'_>, call: Call) -> Result<(), Error> {
        if let Some(outcome) = progress.live.inherited_outcome(&call) {
            return Ok(progress.apply([progress.live.clock(self.now()), Event::Outcome(outcome)])?);
        }
        let workflow = progress.live.workflow.clone();
        if call.retries > 0 {
            self.meanwhile(progress, tokio::time::sleep(Duration::from_millis(call.backoff_millis()))).await?;
        }
        if call.retries == 0
            && let Some(agent) = self.throttling(&progress.live, &call).await?
        {
            let refusal = Outcome::Refused(format!("it is beyond the rate of the agent `{agent}`"));
            return Ok(progress.apply([Event::Throttled { agent }, Event::Outcome(refusal)])?);
        }
        if call.key.is_some()
            && let Err(error) = progress.commit(self).await
        {
            if error.code == Code::Contended {
                self.give_back(&progress.live, &call).await;
            }
            return Err(error);
        }
        let (began, now) = (Instant::now(), self.now());
        let occasion = Occasion { session: progress.id, now, reader: self.readers.local() };
        let is_overdue = call.key.is_some() && progress.send_by.is_some_and(|time| now.as_millisecond() > time);
        let (is_shared, position, mut late) =
            (progress.send_by.is_some(), progress.live.tip.map(|it| it.position), None);
        let sending = async {
            let outcome = match is_overdue {
                true => Outcome::Failed("it was not sent, because its time to be sent had passed".into()),
                false => self.tools.call(&workflow, &call, occasion).await,
            };
            late = position
                .filter(|_| is_shared)
                .and_then(|position| Late::of(occasion.session, position, &call, &outcome));
            outcome
        };
        let outcome = self.meanwhile(progress, sending).await;
        progress.unrecorded = late.or(progress.unrecorded.take());
        let outcome = outcome?;
        self.metrics.called(&workflow.name, &call.tool, &outcome, began.elapsed());
        match &outcome {
            Outcome::Ok(_) | Outcome::Refused(_) => tracing::debug!(tool = &*call.tool, "called"),
            Outcome::Failed(cause) | Outcome::Lost(cause) | Outcome::Unknown(cause) => {
                tracing::warn!(tool = &*call.tool, attempt = call.retries + 1, "{}", gist(cause))
            }
        }
        // Whether a write may be tried again depends on the time.
        let clock = call.key.map(|_| progress.live.clock(self.now()));
        progress.apply(clock.into_iter().chain([Event::Outcome(outcome)]))?;
        progress.time(now, self.now());
        Ok(())
    }
}
