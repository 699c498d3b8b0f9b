//! One turn: steps, readings and calls until the engine replies, with a commit before each write and each
//! call to an LLM, and one at the end.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tokio::sync::OwnedSemaphorePermit;
use tracing::Instrument;
use wf_engine::{Call, Event, Outcome, Record, Rejection, Stamp, Step, Turn};
use wf_lang::Name;
use wf_store::{Append, StoreError};
use wf_tools::{Attempted, Occasion};

use crate::guesses::Passes;
use crate::job::Receipt;
use crate::late::{Late, SEND_WITHIN_MILLIS};
use crate::live::Live;
use crate::parts::Parts;
use crate::read_ahead::ReadAhead;
use crate::{Code, Error, lock};

/// Results beyond this go into a record of their own, so that none outgrows the journal's limit.
const MAX_UNCOMMITTED_BYTES: usize = 8 << 20;
/// After this much, a turn's further reads fail.
const MAX_TURN_BYTES: usize = 128 << 20;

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
    /// Its sender waits for the turn, and can be told to come back later.
    pub(crate) may_be_refused: bool,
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
    /// The bytes of the turn's results, and how many of those are durable.
    result_bytes: usize,
    committed_bytes: usize,
    passes: Passes,
    /// As in [`Record`].
    send_by: Option<i64>,
    pub(crate) lands_by: Option<i64>,
    /// In a shared journal: the outcome of a write, until it is durable.
    unrecorded: Option<Late>,
    ahead: ReadAhead,
    /// See [`Lanes::wait_to_begin`](crate::load::Lanes::wait_to_begin).
    pub(crate) place: Option<OwnedSemaphorePermit>,
}

impl Progress<'_> {
    pub(crate) fn opened(self, opening: Opening) -> Self {
        Self { opening, ..self }
    }

    /// Only until its first commit.
    pub(crate) fn may_be_refused(&self) -> bool {
        self.opening.may_be_refused
    }

    /// Steps the session through events, and notes each for the journal.
    pub(crate) fn apply(&mut self, events: impl IntoIterator<Item = Event>) -> Result<(), Rejection> {
        events.into_iter().try_for_each(|event| self.live.step(event).map(|step| self.steps.push(step)))
    }

    /// As [`apply`](Self::apply), for an event that may run the graph, and so test a guess.
    async fn run(&mut self, parts: &Parts, event: Event) -> Result<(), Error> {
        // A fork's guesses are an admin's, and must not count against the customer.
        if !self.live.session.ancestors().is_empty()
            || self.live.workflow.flows.values().all(|it| it.guesses.is_empty())
        {
            return Ok(self.apply([event])?);
        }
        self.steps.extend(Box::pin(parts.guesses.step(&mut self.live, &mut self.passes, event)).await?);
        Ok(())
    }

    /// Notes how long the latest step's event was waited for.
    fn time(&mut self, began: Timestamp, now: Timestamp) {
        let millis = u64::try_from(now.duration_since(began).as_millis()).ok().filter(|it| *it > 0);
        self.took.extend(self.steps.len().checked_sub(1).zip(millis));
    }

    fn is_for_webhook(&self, parts: &Parts) -> bool {
        // Whoever continues a fork is not the customer.
        self.audience != Audience::Sender
            && self.live.session.ancestors().is_empty()
            && parts.outbox.is_kept.load(Ordering::Relaxed)
    }

    /// Makes the steps so far durable. Gives the turn, if they end it.
    pub(crate) async fn commit(&mut self, parts: &Parts) -> Result<Option<Turn>, Error> {
        if self.steps.is_empty() {
            return Ok(None);
        }
        let Opening { stamp, is_dequeued, token, mut copied, receipt, .. } = std::mem::take(&mut self.opening);
        let (record, unprompted) =
            (self.live.record(std::mem::take(&mut self.steps)), self.audience != Audience::Sender);
        let is_writing = self.live.session.in_flight().is_some_and(|call| call.key.is_some());
        self.send_by = is_writing.then(|| parts.journal.now().as_millisecond() + SEND_WITHIN_MILLIS);
        let (took, send_by, lands_by) = (std::mem::take(&mut self.took), self.send_by, self.lands_by.take());
        let record =
            Record { input: stamp, took, send_by, lands_by, dequeued: is_dequeued, token, unprompted, ..record };
        let (append, turn) = self.live.seal(self.id, record)?;
        copied.push(Append { is_outgoing: turn.is_some() && self.is_for_webhook(parts), ..append });
        let began = Instant::now();
        parts.journal.store.append_all(copied).await.map_err(|error| match error {
            // Nothing has been written or paid for yet, so the turn can be taken again.
            StoreError::Conflict { .. } | StoreError::Fenced { .. }
                if !self.has_committed && parts.journal.sharing().is_some() =>
            {
                Error::contended()
            }
            // That code would promise that nothing has changed.
            StoreError::TooLarge { .. } if self.has_committed => Error::internal(error),
            error => error.into(),
        })?;
        (self.has_committed, self.committed_bytes, self.unrecorded) = (true, self.result_bytes, None);
        parts.metrics.committed(began.elapsed());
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

impl Parts {
    /// Steps a copy of the session, so a rejection changes nothing.
    pub(crate) async fn begin<'a>(
        &self,
        id: &'a Name,
        mut live: Live,
        mut events: Vec<Event>,
        audience: Audience,
    ) -> Result<Progress<'a>, Error> {
        self.versions.prepare_tools(&live.workflow).await?;
        let (copied, input, clock) =
            (self.restores.note(&mut live).await?, events.pop(), live.clock(self.journal.now()));
        let (opening, steps, took, has_committed, result_bytes, committed_bytes) = Default::default();
        let (passes, send_by, lands_by, unrecorded) = Default::default();
        let mut progress = Progress {
            id,
            live,
            audience,
            opening,
            steps,
            took,
            has_committed,
            result_bytes,
            committed_bytes,
            passes,
            send_by,
            lands_by,
            unrecorded,
            ahead: ReadAhead::default(),
            place: None,
        };
        progress.apply(copied.into_iter().chain(events).chain([clock]))?;
        if let Some(input) = input {
            progress.run(self, input).await?;
        }
        Ok(progress)
    }

    pub(crate) async fn finish(&self, seat: &mut Option<Live>, mut progress: Progress<'_>) -> Result<Turn, Error> {
        // If the turn fails from here on, only the journal knows where the session stands.
        *seat = None;
        let (id, began) = (progress.id, Instant::now());
        let trace_id = wf_trace::sampled_trace_id();
        let span = tracing::info_span!("turn", session = &**id, turn = progress.live.session.turn(), trace_id);
        let turn = self.drive(&mut progress).instrument(span.clone()).await;
        let turn = turn.inspect_err(|error| {
            lock(&self.late).extend(progress.unrecorded.take());
            (!matches!(error.code, Code::Contended | Code::Busy)).then(|| span.in_scope(|| tracing::error!("{error}")));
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
            if progress.opening.receipt.is_some()
                || progress.result_bytes - progress.committed_bytes > MAX_UNCOMMITTED_BYTES
            {
                progress.commit(self).await?;
            }
            progress.place = None;
            self.fill_backlog(progress).await?;
            match progress.live.session.in_flight().cloned() {
                Some(call) => Box::pin(self.attempt(progress, call)).await?,
                None => {
                    // Boxed, or every turn would carry room for an LLM's request.
                    let (began, reading) = (self.journal.now(), Box::pin(self.read_in_span(progress)).await?);
                    progress.run(self, Event::Reading(reading)).await?;
                    progress.time(began, self.journal.now());
                }
            }
        }
        progress.commit(self).await?.ok_or_else(|| Rejection::OutOfTurn.into())
    }

    /// The outcome of a call that is not to be made.
    fn unsent_outcome(&self, progress: &Progress<'_>, call: &Call) -> Option<Outcome> {
        if call.key.is_none() && progress.result_bytes > MAX_TURN_BYTES {
            return Some(Outcome::Failed(format!("this turn has read more than {} MiB", MAX_TURN_BYTES >> 20)));
        }
        progress.live.inherited_outcome(call).or_else(|| self.restores.doubted_outcome(&progress.live, call))
    }

    async fn attempt(&self, progress: &mut Progress<'_>, call: Call) -> Result<(), Error> {
        if let Some(outcome) = self.unsent_outcome(progress, &call) {
            progress.apply([progress.live.clock(self.journal.now())])?;
            return progress.run(self, Event::Outcome(outcome)).await;
        }
        let workflow = progress.live.workflow.clone();
        if call.retries > 0 {
            self.meanwhile(progress, tokio::time::sleep(Duration::from_millis(call.backoff_millis()))).await?;
        }
        let _place = self.wait_to_call(progress, Some(call.tool.clone())).await?;
        if call.retries == 0
            && let Some(agent) = self.rates.throttling(&progress.live, &call).await?
        {
            let refusal = Outcome::Refused(format!("it is beyond the rate of the agent `{agent}`"));
            progress.apply([Event::Throttled { agent }])?;
            return progress.run(self, Event::Outcome(refusal)).await;
        }
        if call.key.is_some()
            && let Err(error) = progress.commit(self).await
        {
            if error.code == Code::Contended {
                self.rates.give_back(&progress.live, &call).await;
            }
            return Err(error);
        }
        let (began, now) = (Instant::now(), self.journal.now());
        let occasion = Occasion { session: progress.id, now, reader: self.readers.local() };
        let is_overdue = call.key.is_some() && progress.send_by.is_some_and(|time| now.as_millisecond() > time);
        let (is_shared, position) = (self.journal.sharing().is_some(), progress.live.tip.map(|it| it.position));
        let (mut late, mut lands_by, mut ahead) = (None, None, None);
        let (ready, others) = (progress.ahead.take(&call), self.reads_beside(&progress.live, &call));
        let sending = async {
            let attempted = match ready {
                Some(attempted) => attempted,
                None if is_overdue => {
                    Attempted::Over(Outcome::Failed("it was not sent, because its time to be sent had passed".into()))
                }
                None if others.is_empty() => self.tools.call(&workflow, &call, occasion).await,
                None => {
                    let (own, others) = Box::pin(self.call_beside(&workflow, &call, others, occasion)).await;
                    ahead = Some(others);
                    own
                }
            };
            let outcome = match attempted {
                Attempted::Over(outcome) => outcome,
                Attempted::Unanswered(cause) => {
                    let write = workflow.tools.get(&call.tool).filter(|it| it.write.is_some());
                    lands_by = write.map(|it| now.as_millisecond() + it.timeout_seconds * 1000);
                    Outcome::Lost(cause)
                }
            };
            late = position
                .filter(|_| is_shared)
                .and_then(|position| Late::of(occasion.session, position, &call, &outcome));
            outcome
        };
        let outcome = self.meanwhile(progress, sending).await;
        progress.unrecorded = late.or(progress.unrecorded.take());
        let outcome = outcome?;
        if let Some(ahead) = ahead {
            progress.ahead = ahead;
        }
        progress.lands_by = progress.lands_by.max(lands_by);
        if let Outcome::Ok(result) = &outcome {
            progress.result_bytes += result.to_string().len();
        }
        self.metrics.called(&workflow.name, &call.tool, &outcome, began.elapsed());
        match &outcome {
            Outcome::Ok(_) | Outcome::Refused(_) => tracing::debug!(tool = &*call.tool, "called"),
            Outcome::Failed(cause) | Outcome::Lost(cause) | Outcome::Unknown(cause) => {
                tracing::warn!(tool = &*call.tool, attempt = call.retries + 1, "{}", gist(cause))
            }
        }
        // Whether a write may be tried again depends on the time.
        let clock = call.key.map(|_| progress.live.clock(self.journal.now()));
        progress.apply(clock)?;
        progress.run(self, Event::Outcome(outcome)).await?;
        progress.time(now, self.journal.now());
        Ok(())
    }
}
