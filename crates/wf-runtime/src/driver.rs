//! From a job to the events of a turn: which session, on which version, and whether it has been answered already.

use wf_engine::{Event, Operation, Outcome, Stamp, Turn};
use wf_history::Recording;
use wf_lang::Name;

use crate::job::{Act, Delivery, Job};
use crate::live::Live;
use crate::parts::Parts;
use crate::random::random_id;
use crate::spans::{self, Occasion};
use crate::turn::{Audience, Opening, Progress};
use crate::{Code, Error, Input};

/// The cause of an outcome that the worker which made the call did not record.
const INTERRUPTED: &str = "the worker stopped before the outcome was recorded";

/// A client that names a workflow must not reach another's session by mistake.
fn check_workflow(live: &Live, named: Option<&Name>) -> Result<(), Error> {
    match named.filter(|named| **named != live.workflow.name) {
        Some(named) => Err(Error::new(
            Code::UnknownWorkflow,
            format!("this session belongs to the workflow `{}`, not `{named}`", live.workflow.name),
        )),
        None => Ok(()),
    }
}

fn taken(id: &str) -> Error {
    Error::new(Code::IdConflict, format!("there is a session `{id}` already"))
}

impl Parts {
    /// A session that is full still takes what finishes its tasks: signals, deadlines and operators' acts.
    pub(crate) fn check_fit(&self, live: &Live, input: &Input) -> Result<(), Error> {
        check_workflow(live, input.workflow.as_ref())?;
        let most = self.max_session_bytes;
        if input.signal.is_none() && live.size.total() >= most {
            return Err(Error::new(Code::TooLarge, format!("the session has reached {most} bytes; begin a new one")));
        }
        Ok(())
    }

    /// Takes one turn that is owed from before the time `until`. False if none is.
    pub(crate) async fn catch_up(&self, id: &Name, seat: &mut Option<Live>, until: i64) -> Result<bool, Error> {
        let Some(live) = seat.as_mut() else { return Ok(false) };
        let until = live.backlog.front().map_or(until, |it| it.queued.at);
        // The system's clock may have been set back since.
        let due = live.session.deadline().filter(|due| *due <= until && *due <= self.journal.now().as_millisecond());
        if !live.is_busy() && due.is_none() {
            return Ok(false);
        }
        let occasion = Occasion::of_owed_turn(live, due.is_some());
        let span = self.begin_span(id, Some(live), Some(occasion)).await;
        // Boxed, because it is rare, and an inbox's task is made for nearly every input.
        let turn = span.around(Box::pin(self.take_owed_turn(id, live.clone(), due, seat))).await;
        span.end(seat.as_ref(), turn.as_ref().map(Some));
        turn.map(|_| true)
    }

    async fn take_owed_turn(
        &self,
        id: &Name,
        live: Live,
        due: Option<i64>,
        seat: &mut Option<Live>,
    ) -> Result<Turn, Error> {
        let progress = if live.session.is_mid_turn() {
            let lost = Event::Outcome(Outcome::Lost(INTERRUPTED.into()));
            // A user's input with an id gets its turn by being sent again.
            let is_awaited = live.unfinished.first().is_some_and(|it| it.input.is_some() && !it.unprompted);
            let audience = if is_awaited { Audience::SenderAndWebhook } else { Audience::All };
            let events = live.session.in_flight().map(|_| lost).into_iter().collect();
            // Only one process has a file at a time, so the one that had it sends nothing more.
            let lands_by = live.lands_by(self.journal.sharing().is_none().then(|| self.journal.now().as_millisecond()));
            let mut progress = self.begin(id, live, events, audience).await?;
            progress.lands_by = lands_by;
            progress
        } else if let Some(due) = due {
            self.metrics.deadline_taken(self.journal.now().as_millisecond() - due);
            self.begin(id, live, vec![Event::Deadline], Audience::All).await?
        } else {
            self.dequeue(id, live).await?
        };
        self.finish(seat, progress).await
    }

    /// Does one job for a session that has caught up. `arrival` is the turn that was the latest when the job came.
    pub(crate) async fn work(
        &self,
        id: &Name,
        seat: &mut Option<Live>,
        job: Job,
        arrival: u64,
    ) -> Result<Option<Turn>, Error> {
        let stamp = match &job {
            Job::Input(delivery) => delivery.input.stamp(),
            Job::Act(act) => act.stamp.clone(),
            Job::Create(..) | Job::Fork(_) | Job::CatchUp => None,
        };
        if let (Some(stamp), Some(live)) = (&stamp, &*seat)
            && let Some(turn) = self.journal.answered(id, stamp, live.tip).await?
        {
            spans::note_resend();
            return Ok(Some(turn));
        }
        let progress = match (job, seat.clone()) {
            (Job::CatchUp, _) => return Ok(None),
            (Job::Input(delivery), live) => self.input(id, live, delivery, arrival, Opening::of(stamp)).await?,
            (Job::Create(..) | Job::Fork(_), Some(_)) => return Err(taken(id)),
            (Job::Create(delivery, token), None) => {
                self.input(id, None, delivery, arrival, Opening { token: Some(token), ..Opening::default() }).await?
            }
            (Job::Fork(recording), None) => Box::pin(self.copy(id, recording)).await?,
            (Job::Act(act), Some(live)) => Box::pin(self.act(id, live, act, stamp)).await?,
            (Job::Act(_), None) => return Err(Error::no_session(id)),
        };
        self.finish(seat, progress).await.map(Some)
    }

    async fn input<'a>(
        &self,
        id: &'a Name,
        live: Option<Live>,
        Delivery { input, origin, receipt }: Delivery,
        arrival: u64,
        opening: Opening,
    ) -> Result<Progress<'a>, Error> {
        let is_signal = input.signal.is_some();
        let (mut live, mut events) = match live {
            Some(live) => {
                self.check_fit(&live, &input)?;
                self.up_to_date(live, is_signal).await?
            }
            // A mistyped id would otherwise swallow the signal.
            None if is_signal => return Err(Error::no_session(id)),
            None => (
                Live::new(self.versions.running(input.workflow.as_ref())?),
                vec![Event::Open { nonce: random_id(16)? }],
            ),
        };
        live.pace.note_input();
        let (turn, mut place) = (live.session.turn() + 1, None);
        // A program that sends one input at a time holds itself back.
        if !origin.in_step && !is_signal {
            if let Some(text) = &input.text {
                self.lanes.check_room(self.lanes.for_reading(text.len(), turn, live.pace), &self.overload)?;
            }
            place = self.lanes.wait_to_begin(turn, live.pace).await;
        }
        events.push(input.into_event(&live.workflow, origin, arrival));
        let audience = match (&receipt, is_signal) {
            (None, false) => Audience::Sender,
            (None, true) if origin.in_step => Audience::SenderAndWebhook,
            _ => Audience::All,
        };
        let may_be_refused = audience == Audience::Sender && !origin.in_step;
        let mut progress = self.begin(id, live, events, audience).await?;
        progress.place = place;
        Ok(progress.opened(Opening { receipt, may_be_refused, ..opening }))
    }

    /// The session on the version that takes its next input, and the event that moves it there.
    /// A signal, or an input that has been acknowledged, `is_owed` a turn even if the workflow is not running.
    pub(crate) async fn up_to_date(&self, mut live: Live, is_owed: bool) -> Result<(Live, Vec<Event>), Error> {
        if !live.session.is_between_tasks() {
            return Ok((live, vec![]));
        }
        // Its stored version may finish what it began, but a workflow that was taken down starts nothing.
        let current = match is_owed {
            true => self.versions.current(&live.workflow.name).await?.unwrap_or(live.workflow.clone()),
            false => self.versions.running(Some(&live.workflow.name))?,
        };
        let events = (current.hash != live.workflow.hash).then_some(Event::Adopt).into_iter().collect();
        live.workflow = current;
        Ok((live, events))
    }

    async fn act<'a>(
        &self,
        id: &'a Name,
        mut live: Live,
        act: Act,
        stamp: Option<Stamp>,
    ) -> Result<Progress<'a>, Error> {
        act.check(&live)?;
        if let Event::Resolution { request, happened: false, .. } = &act.event {
            self.check_not_done(id, request, act.at).await?;
            live.clear_doubt(request);
        }
        if let Event::Operation { operation: Operation::Restart, .. } = act.event {
            live.workflow = self.versions.current(&live.workflow.name).await?.unwrap_or(live.workflow);
        }
        // The user is told nothing.
        let audience = if let Event::Late { .. } = act.event { Audience::Sender } else { Audience::All };
        Ok(self.begin(id, live, vec![act.event], audience).await?.opened(Opening::of(stamp)))
    }

    async fn copy<'a>(&self, id: &'a Name, recording: Recording) -> Result<Progress<'a>, Error> {
        let fork = Event::Fork { from: recording.session.clone(), nonce: random_id(16)? };
        let (live, copied) = Live::rebuilt(id, recording)?;
        Ok(self.begin(id, live, vec![fork], Audience::Sender).await?.opened(Opening { copied, ..Opening::default() }))
    }
}
