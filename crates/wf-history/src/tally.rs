//! How tasks went, by day and flow.

use std::collections::BTreeMap;

use jiff::civil::Date;
use schemars::JsonSchema;
use serde::Serialize;
use wf_lang::Name;

use crate::Recording;
use crate::trip::{Grasp, TaskFate, Trip};

/// A task counts on the day on which it ended, or while it is open on that of its session's latest turn.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Tally {
    #[schemars(with = "String")]
    pub date: Date,
    /// Null for what happened between tasks.
    pub flow: Option<Name>,
    pub finished: u32,
    /// The workflow, a tool or an approver said no.
    pub turned_down: u32,
    pub handed_over: u32,
    /// The user cancelled, declined or fell silent, the tries or the time ran out, or a call failed.
    pub left: u32,
    pub open: u32,
    pub messages: u32,
    /// The messages that were not understood, so that the user was asked again.
    pub repeats: u32,
}

/// Adds tallies up, to one for each day and flow.
#[derive(Default)]
pub struct Tallies(BTreeMap<(Date, Option<Name>), Tally>);

impl Tallies {
    fn of(&mut self, date: Date, flow: Option<Name>) -> &mut Tally {
        self.0.entry((date, flow.clone())).or_insert_with(|| Tally { date, flow, ..Tally::default() })
    }

    pub fn add(&mut self, other: &Tally) {
        let sum = self.of(other.date, other.flow.clone());
        sum.finished += other.finished;
        sum.turned_down += other.turned_down;
        sum.handed_over += other.handed_over;
        sum.left += other.left;
        sum.open += other.open;
        sum.messages += other.messages;
        sum.repeats += other.repeats;
    }

    /// The earliest day first.
    pub fn finish(self) -> Vec<Tally> {
        self.0.into_values().collect()
    }
}

impl Recording {
    /// None for a fork.
    pub fn tallies(&self) -> Vec<Tally> {
        if self.is_fork() {
            return Vec::new();
        }
        let (trip, mut tallies) = (Trip::of(self, None), Tallies::default());
        for task in trip.tasks {
            let tally = tallies.of(task.day, task.flow);
            *match task.result {
                TaskFate::Finished => &mut tally.finished,
                TaskFate::TurnedDown => &mut tally.turned_down,
                TaskFate::HandedOver => &mut tally.handed_over,
                TaskFate::Left => &mut tally.left,
                TaskFate::Open => &mut tally.open,
            } += 1;
        }
        for message in trip.messages {
            let tally = tallies.of(message.day, message.flow);
            tally.messages += 1;
            tally.repeats += u32::from(message.grasp == Grasp::Missed);
        }
        tallies.finish()
    }
}
