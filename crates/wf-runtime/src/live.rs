//! A session as its records leave it, and the records that take it further.

use std::collections::VecDeque;
use std::sync::Arc;

use jiff::Timestamp;
use wf_engine::{
    Call, Copied, Divergence, Event, Follower, Outcome, Queued, Record, Rejection, Session, Stamp, Step, Turn,
};
use wf_history::{Recording, Status};
use wf_lang::{Name, Workflow};
use wf_store::{Append, Marks, Tip};
use wf_trace::Parent;

use crate::late::SEND_WITHIN_MILLIS;
use crate::load::Pace;
use crate::{Code, Error};

/// A checkpoint is written with the first turn to end this many records after the last.
const CHECKPOINT_EVERY: u64 = 8;
/// A record that its checkpoint would make larger goes without it.
const MAX_CHECKPOINTED_BYTES: usize = 16 << 20;

/// The bytes of a session's records.
#[derive(Clone, Copy, Default)]
pub(crate) struct Size {
    pub(crate) before_checkpoint: usize,
    /// With the checkpoint's own. What the session takes in memory goes with this.
    pub(crate) since_checkpoint: usize,
}

impl Size {
    pub(crate) fn total(self) -> usize {
        self.before_checkpoint + self.since_checkpoint
    }
}

/// An input that was acknowledged while the session was busy.
pub(crate) struct Owed {
    pub(crate) queued: Queued,
    pub(crate) bytes: usize,
    /// It is not in the journal, so an input that is loaded from there begins a new trace.
    pub(crate) parent: Parent,
}

impl Owed {
    pub(crate) fn new(queued: Queued, parent: Parent) -> Arc<Self> {
        Arc::new(Self { bytes: serde_json::to_vec(&queued).map_or(0, |it| it.len()), queued, parent })
    }
}

#[derive(Clone)]
pub(crate) struct Live {
    pub(crate) session: Session,
    pub(crate) workflow: Arc<Workflow>,
    /// Oldest first.
    pub(crate) backlog: VecDeque<Arc<Owed>>,
    /// The records of a turn that has not ended.
    pub(crate) unfinished: Vec<Record>,
    /// What it is busy with was begun in the journal that this one is a copy of.
    is_inherited: bool,
    /// As in [`Record`].
    pub(crate) copy: Option<Copied>,
    pub(crate) restores: usize,
    /// Of the next record.
    position: u64,
    /// The latest record, as it is stored.
    pub(crate) tip: Option<Tip>,
    pub(crate) size: Size,
    pub(crate) pace: Pace,
    /// What spans call it, once its first record has been seen.
    pub(crate) alias: Option<Name>,
    since_checkpoint: u64,
    status: Status,
}

/// What the store knows a record by. No id holds a control character, so the three kinds cannot meet.
pub(crate) fn input_key(stamp: &Stamp) -> String {
    if stamp.is_backend { format!("\u{1}{}", stamp.id) } else { stamp.id.clone() }
}

pub(crate) fn token_key(digest: &str) -> String {
    format!("\u{2}{digest}")
}

pub(crate) fn stamp_of(record: &Record) -> Option<&Stamp> {
    record.input.as_ref().or(record.queued.as_ref().and_then(|it| it.input.as_ref()))
}

impl Live {
    pub(crate) fn new(workflow: Arc<Workflow>) -> Self {
        let (session, backlog, unfinished) = Default::default();
        Self {
            session,
            workflow,
            backlog,
            unfinished,
            is_inherited: false,
            copy: None,
            restores: 0,
            position: 0,
            tip: None,
            size: Size::default(),
            pace: Pace::default(),
            alias: None,
            since_checkpoint: 0,
            status: Status::Idle,
        }
    }

    /// From a record at `position` that has a checkpoint, or from the session's first record.
    pub(crate) fn resumed(
        id: &Name,
        position: u64,
        records: Vec<(Arc<Workflow>, Record)>,
    ) -> Result<Option<Self>, Divergence> {
        let Some((first, _)) = records.first() else { return Ok(None) };
        let mut live = Self { position, ..Self::new(first.clone()) };
        let mut follower = Follower::default();
        for (workflow, record) in records {
            match record.cached().filter(|_| live.position == position && position > 0) {
                Some(checkpoint) => live.session = checkpoint.clone(),
                None => live.follow(&mut follower, workflow, &record)?,
            }
            live.advance(id, record);
        }
        Ok(Some(live))
    }

    /// Replays a recording, and gives what makes it the journal of `id`.
    pub(crate) fn rebuilt(id: &Name, recording: Recording) -> Result<(Self, Vec<Append>), Error> {
        let unfit = |cause: String| Error::new(Code::SessionDamaged, format!("it does not replay: {cause}"));
        let mut live = Self::new(recording.records.first().ok_or_else(|| Error::no_session(id))?.0.clone());
        let (mut appends, mut follower) = (Vec::new(), Follower::default());
        for (workflow, record) in recording.records {
            live.follow(&mut follower, workflow, &record)
                .map_err(|it| unfit(format!("turn {} differs from its record", it.turn)))?;
            appends.push(live.seal(id, record)?.0);
        }
        if live.session.is_open() { Ok((live, appends)) } else { Err(unfit("it has no turn".into())) }
    }

    fn follow(&mut self, follower: &mut Follower, workflow: Arc<Workflow>, record: &Record) -> Result<(), Divergence> {
        match follower.replay(&workflow, &mut self.session, record, self.position) {
            Err(divergence) if !divergence.is_old => return Err(divergence),
            _ => {}
        }
        self.workflow = workflow;
        self.backlog.pop_front_if(|_| record.dequeued);
        self.backlog.extend(record.queued.clone().map(|queued| Owed::new(queued, Parent::default())));
        Ok(())
    }

    pub(crate) fn clock(&self, now: Timestamp) -> Event {
        Event::Clock(now.as_millisecond(), self.workflow.time_zone.to_datetime(now).date())
    }

    pub(crate) fn step(&mut self, event: Event) -> Result<Step, Rejection> {
        wf_engine::step(&self.workflow, &mut self.session, &event).map(|effects| Step(event, effects))
    }

    /// The record of steps that the session has taken.
    pub(crate) fn record(&self, steps: Vec<Step>) -> Record {
        let (ancestors, copy, restores) = (self.session.ancestors().to_vec(), self.copy.clone(), self.restores);
        let mut record = Record { steps, ancestors, copy, restores, ..Record::new(&self.workflow) };
        // Resuming reads nothing before a checkpoint, and so would miss a backlog.
        if record.standing().is_some() && self.backlog.is_empty() && self.since_checkpoint + 1 >= CHECKPOINT_EVERY {
            (record.checkpoint, record.bytes_before) = (Some(Box::new(self.session.clone())), self.size.total());
        }
        record
    }

    /// Counts a record that the session already reflects. Gives it for the store, with the turn that it ends.
    pub(crate) fn seal(&mut self, id: &Name, mut record: Record) -> Result<(Append, Option<Turn>), Error> {
        let mut payload = serde_json::to_vec(&record).map_err(Error::internal)?;
        if payload.len() > MAX_CHECKPOINTED_BYTES && record.checkpoint.take().is_some() {
            payload = serde_json::to_vec(&record).map_err(Error::internal)?;
        }
        let input_id = stamp_of(&record).map(input_key).or(record.token.as_deref().map(token_key));
        let (position, checkpoint) = (self.position, record.cached().is_some());
        let turn = self.advance(id, record);
        if checkpoint {
            self.size = Size { before_checkpoint: self.size.total(), since_checkpoint: 0 };
        }
        self.size.since_checkpoint += payload.len();
        let open_intent = self.is_busy();
        let marks = Marks { deadline: self.session.deadline(), open_intent, checkpoint, status: self.status as u8 };
        let follows = self.tip.replace(Tip::of(position, &payload)).map(|it| it.digest);
        Ok((Append { session: id.clone(), position, follows, input_id, marks, is_outgoing: false, payload }, turn))
    }

    fn advance(&mut self, id: &Name, record: Record) -> Option<Turn> {
        if self.position == 0 {
            self.alias = wf_history::alias(id, &record);
        }
        self.position += 1;
        self.since_checkpoint = if record.cached().is_some() { 0 } else { self.since_checkpoint + 1 };
        self.is_inherited = (self.is_inherited || record.copied) && self.is_busy();
        (self.copy, self.restores) = (record.copy.clone(), record.restores);
        let is_over = record.standing().is_some();
        if !record.steps.is_empty() {
            self.status = Status::of(&record);
            self.unfinished.push(record);
        }
        is_over.then(|| Turn::of_records(id.clone(), std::mem::take(&mut self.unfinished).iter()))
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.session.is_mid_turn() || !self.backlog.is_empty()
    }

    /// The outcome that a write gets without being sent, if the original of this copy may have made it.
    pub(crate) fn inherited_outcome(&self, call: &Call) -> Option<Outcome> {
        let cause = "it was under way when the journal was copied";
        (self.is_inherited && call.key.is_some()).then(|| Outcome::Unknown(cause.into()))
    }

    /// Until when the write in flight may take effect, if its worker sent nothing after `stopped`.
    pub(crate) fn lands_by(&self, stopped: Option<i64>) -> Option<i64> {
        let call = self.session.in_flight().filter(|it| it.key.is_some())?;
        let intent = self.unfinished.last()?;
        // Format 1 named that time only in a shared journal.
        let send_by = intent.send_by.or(intent.time().map(|it| it + SEND_WITHIN_MILLIS))?;
        Some(send_by.min(stopped.unwrap_or(send_by)) + self.workflow.tools.get(&call.tool)?.timeout_seconds * 1000)
    }

    /// Marks a session of a copied journal, if it is busy, and gives up its write in flight.
    pub(crate) fn disown(&mut self, id: &Name, now: Timestamp) -> Result<Option<Append>, Error> {
        self.is_inherited = self.is_busy();
        let (mut steps, lands_by) = (Vec::new(), self.lands_by(None));
        while let Some(outcome) = self.session.in_flight().and_then(|call| self.inherited_outcome(call)) {
            steps.extend([self.step(self.clock(now))?, self.step(Event::Outcome(outcome))?]);
        }
        let record =
            self.is_inherited.then(|| Record { copied: true, unprompted: true, lands_by, ..self.record(steps) });
        record.map(|record| Ok(self.seal(id, record)?.0)).transpose()
    }
}
