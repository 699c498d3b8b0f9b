//! A session's records, with the versions of the workflow that they were made on.

use std::sync::Arc;

use jiff::Timestamp;
use wf_engine::{Command, Event, Explanation, Record, Repair, Session, Step, Turn, first_difference, step_explained};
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

/// Takes a step again. `None` if it does not come out as recorded.
pub(crate) fn retake(workflow: &Workflow, session: &mut Session, Step(event, effects): &Step) -> Option<Explanation> {
    let (_, mut explanation) =
        step_explained(workflow, session, event).ok().filter(|it| first_difference(effects, &it.0).is_none())?;
    // A question that the workflow cannot answer uses up no re-ask, and is as much for its author to mend.
    explanation.is_missed |= matches!(event, Event::Reading(it) if matches!(it.commands[..], [Command::Repair(Repair::Question | Repair::Beyond)]));
    Some(explanation)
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

    /// Each step with its version, and the milliseconds that its event was waited for.
    pub(crate) fn timed_steps(self) -> impl Iterator<Item = (&'a Workflow, &'a Step, u64)> {
        self.records.iter().flat_map(|(workflow, record)| {
            let took = |index| record.took.get(&index).copied().unwrap_or(0);
            record.steps.iter().enumerate().map(move |(index, step)| (&**workflow, step, took(index)))
        })
    }

    /// What began it.
    pub(crate) fn input(self) -> Option<&'a Event> {
        self.steps().map(|step| &step.0).find(|it| !matches!(it, Event::Open { .. } | Event::Adopt | Event::Clock(..)))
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
