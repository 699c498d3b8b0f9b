//! One turn: steps, readings and calls until the engine replies, with a commit before each write and each
//! call to an LLM, and one at the end.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tracing::Instrument;
use wf_engine::{Event, Outcome, Rejection, Stamp, Step, Turn};
use wf_lang::{Name, Workflow};

use crate::inbox::Job;
use crate::journal::{Journal, Live};
use crate::worker::{Shared, random_id};
use crate::{Code, Error};

fn clock(workflow: &Workflow) -> Event {
    let now = Timestamp::now();
    Event::Clock(now.as_millisecond(), workflow.time_zone.to_datetime(now).date())
}

/// A turn under way.
pub(crate) struct Progress<'a> {
    id: &'a Name,
    pub(crate) live: Live,
    /// This and the steps go into the next commit.
    stamp: Option<Stamp>,
    steps: Vec<Step>,
}

impl Progress<'_> {
    /// Steps the session through events, and notes each for the journal.
    pub(crate) fn apply(&mut self, events: impl IntoIterator<Item = Event>) -> Result<(), Rejection> {
        for event in events {
            let effects = wf_engine::step(&self.live.workflow, &mut self.live.session, &event)?;
            self.steps.push(Step(event, effects));
        }
        Ok(())
    }

    /// Gives the turn, if it is over.
    pub(crate) async fn commit(&mut self, journal: &Journal) -> Result<Option<Turn>, Error> {
        journal.commit(self.id, &mut self.live, self.stamp.take(), std::mem::take(&mut self.steps)).await
    }
}

/// A cause without its details, which can quote a user's values or a tool's data. The journal has it whole.
fn gist(cause: &str) -> impl std::fmt::Display {
    cause.split_once(": ").map_or(cause, |(head, _)| head).escape_debug()
}

impl Shared {
    /// Does one job of a session's inbox. `seat` holds the session between jobs, and only ever what is on disk.
    /// `arrival` is the turn that was the latest when the job came, or when the session was loaded.
    pub(crate) async fn work(
        &self,
        id: &Name,
        seat: &mut Option<Live>,
        job: Job,
        arrival: u64,
    ) -> Result<Option<Turn>, Error> {
        self.catch_up(id, seat).await?;
        let (input, origin) = match job {
            Job::Input(input, origin) => (input, origin),
            Job::CatchUp => return Ok(None),
            Job::Operator(event) => {
                let live = seat.clone().ok_or_else(|| Error::no_session(id))?;
                let turn = self.turn(id, seat, live, None, vec![event]).await?;
                (self.announce)(&turn);
                return Ok(Some(turn));
            }
        };
        let stamp = input.stamp();
        if let Some(stamp) = stamp.as_ref().filter(|_| seat.is_some())
            && let Some(turn) = self.journal.answered(id, stamp).await?
        {
            return Ok(Some(turn));
        }
        let (live, mut events) = self.ready(seat, input.workflow.as_ref())?;
        events.push(input.into_event(&live.workflow, origin, arrival)?);
        self.turn(id, seat, live, stamp, events).await.map(Some)
    }

    /// Finishes a turn that a crash cut short at a write or an LLM, then takes each deadline that has passed.
    async fn catch_up(&self, id: &Name, seat: &mut Option<Live>) -> Result<(), Error> {
        if let Some(live) = seat.as_ref().filter(|live| live.session.is_mid_turn()).cloned() {
            let lost = Event::Outcome(Outcome::Lost("the worker stopped before the outcome was recorded".into()));
            let events = live.session.in_flight().map(|_| lost).into_iter().collect();
            let turn = self.turn(id, seat, live, None, events).await?;
            // An input with an id gets its turn by being sent again.
            if turn.id.is_none() {
                (self.announce)(&turn);
            }
        }
        let is_due = |live: &&Live| {
            live.session.deadline().is_some_and(|deadline| deadline <= Timestamp::now().as_millisecond())
        };
        while let Some(live) = seat.as_ref().filter(is_due).cloned() {
            (self.announce)(&self.turn(id, seat, live, None, vec![Event::Deadline]).await?);
        }
        Ok(())
    }

    /// A copy of the session to work on, and the event that opens it or moves it to the current version.
    fn ready(&self, seat: &Option<Live>, named: Option<&Name>) -> Result<(Live, Vec<Event>), Error> {
        let Some(mut live) = seat.clone() else {
            return Ok((Live::new(self.workflow(named)?.clone()), vec![Event::Open { nonce: random_id(16)? }]));
        };
        if let Some(named) = named.filter(|named| **named != live.workflow.name) {
            return Err(Error::new(
                Code::UnknownWorkflow,
                format!("this session belongs to the workflow `{}`, not `{named}`", live.workflow.name),
            ));
        }
        match self.workflows.iter().find(|it| it.name == live.workflow.name) {
            Some(current) if current.hash != live.workflow.hash && live.session.is_between_tasks() => {
                live.workflow = current.clone();
                Ok((live, vec![Event::Adopt]))
            }
            // Its stored version may finish what it began, but a workflow that was taken down starts nothing.
            None if live.session.is_between_tasks() => Err(self.not_running(Some(&live.workflow.name))),
            _ => Ok((live, vec![])),
        }
    }

    fn workflow(&self, named: Option<&Name>) -> Result<&Arc<Workflow>, Error> {
        let found = match (named, self.workflows.as_slice()) {
            (None, [only]) => Some(only),
            (named, all) => all.iter().find(|it| Some(&it.name) == named),
        };
        found.ok_or_else(|| self.not_running(named))
    }

    fn not_running(&self, named: Option<&Name>) -> Error {
        let running = self.workflows.iter().map(|it| format!("`{}`", it.name)).collect::<Vec<_>>().join(", ");
        let problem = named.map_or("the input has to name its `workflow`".into(), |named| {
            format!("the workflow `{named}` is not running")
        });
        Error::new(Code::UnknownWorkflow, format!("{problem}; this worker runs {running}"))
    }

    async fn turn(
        &self,
        id: &Name,
        seat: &mut Option<Live>,
        live: Live,
        stamp: Option<Stamp>,
        mut events: Vec<Event>,
    ) -> Result<Turn, Error> {
        self.prepare_tools(&live.workflow).await?;
        let number = live.session.turn() + u64::from(!live.session.is_mid_turn());
        let span = tracing::info_span!("turn", session = &**id, turn = number);
        events.insert(events.len().saturating_sub(1), clock(&live.workflow));
        let mut progress = Progress { id, live, stamp, steps: vec![] };
        // Nothing has changed yet, so a rejection leaves the seat as it is.
        progress.apply(events)?;
        // If the turn fails from here on, only the journal knows where the session stands.
        *seat = None;
        let began = Instant::now();
        let turn = self.drive(&mut progress).instrument(span.clone()).await;
        let live = progress.live;
        span.in_scope(|| match &turn {
            Ok(turn) => {
                turn.faults.iter().for_each(|fault| tracing::warn!("fault: {}; see `wf show`", gist(fault)));
                turn.denied.iter().for_each(|denial| tracing::warn!("{}", denial.to_string().escape_debug()));
                tracing::info!(flow = turn.flow.as_deref(), state = turn.state.as_deref(), expects = ?turn.expects.kind, took = ?began.elapsed(), "replied");
            }
            Err(error) => tracing::error!("{error}"),
        });
        if live.session.deadline().is_some() {
            self.deadlines_changed.notify_one();
        }
        *seat = turn.is_ok().then_some(live);
        turn
    }

    async fn drive(&self, progress: &mut Progress<'_>) -> Result<Turn, Error> {
        let workflow = progress.live.workflow.clone();
        while progress.live.session.is_mid_turn() {
            let Some(call) = progress.live.session.in_flight().cloned() else {
                let reading = self.read(progress).await?;
                progress.apply([Event::Reading(reading)])?;
                continue;
            };
            if call.retries > 0 {
                tokio::time::sleep(Duration::from_millis(call.backoff_millis())).await;
            }
            if call.key.is_some() {
                progress.commit(&self.journal).await?;
            }
            let outcome = self.tools.call(&workflow, &call).await;
            match &outcome {
                Outcome::Ok(_) | Outcome::Refused(_) => tracing::debug!(tool = &*call.tool, "called"),
                Outcome::Failed(cause) | Outcome::Lost(cause) | Outcome::Unknown(cause) => {
                    tracing::warn!(tool = &*call.tool, attempt = call.retries + 1, "{}", gist(cause))
                }
            }
            // Whether a write may be tried again depends on the time.
            progress.apply(call.key.map(|_| clock(&workflow)).into_iter().chain([Event::Outcome(outcome)]))?;
        }
        progress.commit(&self.journal).await?.ok_or_else(|| Rejection::OutOfTurn.into())
    }
}
