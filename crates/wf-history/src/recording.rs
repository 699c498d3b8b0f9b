//! A session's records, with the versions of the workflow that they were made on.

use std::sync::Arc;

use jiff::Timestamp;
use wf_engine::{
    Command, Event, Explanation, Follower, Glimpse, Record, Repair, Session, Step, Turn, step_explained, step_watched,
};
use wf_lang::{Name, Workflow};

#[derive(Clone, Debug)]
pub struct Recording {
    pub session: Name,
    /// From the session's first.
    pub records: Vec<(Arc<Workflow>, Record)>,
    /// The version that runs now, whose marks count for the past too.
    pub current: Option<Arc<Workflow>>,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("session `{session}` has turns 1 to {turns}, and no turn {turn}")]
pub struct NoSuchTurn {
    session: Name,
    turns: u64,
    turn: u64,
}

/// The records of one turn. The last turn may be unfinished.
#[derive(Clone, Copy)]
pub(crate) struct RecordedTurn<'a> {
    pub(crate) number: u64,
    pub(crate) records: &'a [(Arc<Workflow>, Record)],
}

pub(crate) fn time(record: &Record) -> Option<Timestamp> {
    Timestamp::from_millisecond(record.time()?).ok()
}

/// Whether it can come before the input that begins a turn.
pub(crate) fn is_preamble(event: &Event) -> bool {
    matches!(event, Event::Open { .. } | Event::Adopt | Event::Clock(..) | Event::Copied { .. } | Event::Slowed { .. })
}

/// A question that the workflow cannot answer uses up no re-ask, and is as much for its author to mend.
pub(crate) fn is_unanswered(event: &Event) -> bool {
    let Event::Reading(reading) = event else { return false };
    matches!(reading.commands[..], [Command::Repair(Repair::Question | Repair::Beyond)])
}

/// One step, with what its record says of it.
#[derive(Clone, Copy)]
pub(crate) struct RecordedStep<'a> {
    pub(crate) workflow: &'a Workflow,
    pub(crate) step: &'a Step,
    /// How long its event was waited for.
    pub(crate) millis: u64,
    record: &'a Record,
}

/// Takes a session's steps again, from its first.
#[derive(Default)]
pub(crate) struct Retaker {
    pub(crate) session: Session,
    follower: Follower,
}

impl Retaker {
    /// False if the session cannot be followed any further.
    pub(crate) fn take(&mut self, RecordedStep { workflow, step, record, .. }: RecordedStep<'_>) -> bool {
        self.follower.take(workflow, &mut self.session, record.semantics, step).is_ok() || record.is_old()
    }

    pub(crate) fn watch(&mut self, recorded: RecordedStep<'_>, mut watch: impl FnMut(&Glimpse<'_>)) {
        let RecordedStep { workflow, step, record, .. } = recorded;
        let mut stepper = |session: &mut Session, event: &Event| step_watched(workflow, session, event, &mut watch);
        let _ = self.follower.take_with(workflow, &mut self.session, record.semantics, step, &mut stepper);
    }

    /// `None` if the session cannot be followed any further.
    pub(crate) fn explain(&mut self, recorded: RecordedStep<'_>) -> Option<Explanation> {
        // Where the two differ, this release's reasons are not those that an earlier one had.
        self.retake(recorded).map(|(explanation, is_same)| if is_same { explanation } else { Explanation::default() })
    }

    /// As [`explain`](Self::explain), but also of an earlier release's step that would now differ, as in its words.
    pub(crate) fn retrace(&mut self, recorded: RecordedStep<'_>) -> Option<Explanation> {
        self.retake(recorded).map(|it| it.0)
    }

    /// With whether the step came out as it was recorded.
    fn retake(&mut self, RecordedStep { workflow, step, record, .. }: RecordedStep<'_>) -> Option<(Explanation, bool)> {
        let mut first = None;
        let mut stepper = |session: &mut Session, event: &Event| {
            let (effects, explanation) = step_explained(workflow, session, event)?;
            first.get_or_insert(explanation);
            Ok(effects)
        };
        let is_same =
            self.follower.take_with(workflow, &mut self.session, record.semantics, step, &mut stepper).is_ok();
        let mut explanation = first.unwrap_or_default();
        explanation.is_missed |= is_unanswered(&step.0);
        (is_same || record.is_old()).then_some((explanation, is_same))
    }
}

impl Recording {
    pub(crate) fn turns(&self) -> impl Iterator<Item = RecordedTurn<'_>> {
        let parts = self.records.split_inclusive(|(_, record)| record.standing().is_some());
        let turns = (1..).zip(parts).map(|(number, records)| RecordedTurn { number, records });
        turns.filter(|turn| turn.steps().next().is_some())
    }

    pub(crate) fn steps(&self) -> impl Iterator<Item = &Step> {
        self.records.iter().flat_map(|(_, record)| &record.steps)
    }

    pub(crate) fn is_fork(&self) -> bool {
        self.records.iter().any(|(_, record)| !record.ancestors.is_empty())
    }

    pub(crate) fn check_turn(&self, turn: u64) -> Result<(), NoSuchTurn> {
        let turns = self.turns().count() as u64;
        if (1..=turns).contains(&turn) {
            Ok(())
        } else {
            Err(NoSuchTurn { session: self.session.clone(), turns, turn })
        }
    }

    /// Drops what came after the end of `turn`, or by default after that of the latest turn to have ended.
    pub fn cut_after(&mut self, turn: Option<u64>) -> Result<(), NoSuchTurn> {
        let ended = self.records.iter().rposition(|(_, record)| record.standing().is_some());
        self.records.truncate(ended.map_or(0, |at| at + 1));
        let turn = turn.unwrap_or(self.turns().count().max(1) as u64);
        self.check_turn(turn)?;
        self.records.truncate(self.turns().take_while(|it| it.number <= turn).map(|it| it.records.len()).sum());
        Ok(())
    }
}

impl<'a> RecordedTurn<'a> {
    pub(crate) fn steps(self) -> impl Iterator<Item = &'a Step> {
        self.records.iter().flat_map(|(_, record)| &record.steps)
    }

    pub(crate) fn recorded_steps(self) -> impl Iterator<Item = RecordedStep<'a>> {
        self.records.iter().flat_map(|(workflow, record)| {
            record.steps.iter().enumerate().map(move |(index, step)| RecordedStep {
                workflow,
                step,
                millis: record.took.get(&index).copied().unwrap_or(0),
                record,
            })
        })
    }

    /// What began it.
    pub(crate) fn input(self) -> Option<&'a Event> {
        self.steps().map(|step| &step.0).find(|it| !is_preamble(it))
    }

    pub(crate) fn time(self) -> Option<Timestamp> {
        self.records.iter().filter(|(_, record)| !record.steps.is_empty()).find_map(|(_, record)| time(record))
    }

    pub(crate) fn view(self, session: &Name) -> Turn {
        let mut turn = Turn::of_records(session.clone(), self.records.iter().map(|it| &it.1));
        turn.turn = self.number;
        turn
    }
}
