//! One instance of a flow. A task is its position at the last barrier, and the answers and inputs since. Its present
//! position follows from those, so a correction edits them and runs the graph again.

mod answers;
mod choices;
mod deeds;
mod evidence;
mod inputs;
mod key;
mod position;
mod rerun;
mod results;
mod wait;

use std::collections::BTreeMap;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use wf_lang::{Flow, Json, Name, Value};

use crate::Query;

use crate::stored::Stored;
pub(crate) use answers::{Answers, ByKey};
pub(crate) use choices::{Choices, Heard};
pub use choices::{Offer, Offered};
pub(crate) use deeds::{Deeds, Element, Undo, Written};
pub use inputs::MAX_ROUNDS;
pub(crate) use inputs::{Act, Listened};
pub(crate) use key::{Key, Path, slot_of};
pub(crate) use position::{Consent, Frame, Position, Progress, Purpose, Read, TimeTest};
pub(crate) use rerun::{Rerun, SinceBarrier};
pub(crate) use results::remember;
pub(crate) use wait::{Decision, Ruling, Wait};

pub(crate) type Vars = BTreeMap<Name, Value>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Task {
    pub(crate) flow: Name,
    pub(crate) origin: Origin,
    /// The start, or the position just after the last write or `Wait`. No rerun begins before it.
    pub(crate) barrier: Position,
    pub(crate) since: SinceBarrier,
    pub(crate) answers: Answers,
    pub(crate) choices: Choices,
    pub(crate) position: Position,
    pub(crate) wait: Option<Wait>,
    /// The approval or `Wait` that was pending before a stale read was made again.
    pub(crate) interrupted: Option<Wait>,
    pub(crate) decisions: Vec<Decision>,
    /// Each sub-flow that has begun, oldest first.
    pub(crate) sub_flows: Vec<(Path, Name)>,
    /// How often it has passed each `Retry` that has no shared counter.
    pub(crate) retries: BTreeMap<Key, u32>,
    pub(crate) attention: Attention,
    pub(crate) deeds: Deeds,
    /// Of lists that it has not finished.
    pub(crate) written: Vec<Written>,
}

/// How a task was started.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Origin {
    pub(crate) goal: Goal,
    pub(crate) day: Date,
    /// As they were given, for a restart.
    pub(crate) params: BTreeMap<Name, Stored>,
    /// The words that asked for it.
    pub(crate) words: Option<String>,
    pub(crate) is_backends: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Goal {
    #[default]
    Request,
    /// It is yet to take back the write with this ordinal.
    Undo(u64),
    /// Its flow loads a view, for this question.
    View(Query),
}

/// How a task stands with its user.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Attention {
    pub(crate) presence: Presence,
    /// Messages in a row that did not answer its question.
    pub(crate) misses: u32,
    /// The turn in which the user walked away from it.
    pub(crate) left_at: Option<u64>,
    /// It has been left and has come back since the user last answered it.
    pub(crate) has_come_back: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Presence {
    #[default]
    Running,
    Queued,
    Suspended,
    /// Brought back by a decision or a request, which needs no announcing.
    Recalled,
    /// Cancelled while a write's outcome was unknown. It stays only to report that outcome.
    Abandoned,
}

impl Task {
    pub(crate) fn new(flow: &Flow, params: Vars, today: Date) -> Self {
        let stored = |(name, value): (&Name, &Value)| {
            let fact = flow.params.get(name).is_some_and(|it| it.fact);
            (name.clone(), Stored::new(value.clone(), fact))
        };
        let origin = Origin { day: today, params: params.iter().map(stored).collect(), ..Origin::default() };
        let position = Position { frames: vec![Frame::new(flow, Path::default(), params)], ..Position::default() };
        Self { flow: flow.name.clone(), origin, barrier: position.clone(), position, ..Self::default() }
    }

    pub(crate) fn deadline(&self) -> Option<i64> {
        match self.wait {
            Some(Wait::Approval { deadline, .. } | Wait::Signal { deadline, .. }) => Some(deadline),
            _ => None,
        }
    }

    /// It waits for somebody other than the user.
    pub(crate) fn is_held(&self) -> bool {
        matches!(self.wait, Some(Wait::Approval { .. } | Wait::Signal { .. } | Wait::Unknown { .. }))
    }

    pub(crate) fn has_unknown_outcome(&self) -> bool {
        matches!(self.wait, Some(Wait::Unknown { .. }))
    }

    /// It has done something that a second start would do twice.
    pub(crate) fn has_acted(&self) -> bool {
        !self.deeds.done.is_empty() || self.has_set()
    }

    pub(crate) fn query(&self) -> Option<&Query> {
        if let Goal::View(query) = &self.origin.goal { Some(query) } else { None }
    }

    /// The flow that a key is of, if it has begun.
    pub(crate) fn flow_of(&self, key: &Key) -> Option<&Name> {
        self.flows_by_nearness().find(|(path, _)| path.owns(key)).map(|(_, flow)| flow)
    }

    /// In the order in which a slot's name is looked for: the running flows from the innermost, then the finished ones
    /// from the latest.
    pub(crate) fn flows_by_nearness(&self) -> impl Iterator<Item = (&Path, &Name)> {
        let frames = &self.position.frames;
        let finished = self.sub_flows.iter().rev().filter(|(path, _)| frames.iter().all(|frame| frame.path != *path));
        frames.iter().rev().map(|frame| (&frame.path, &frame.flow)).chain(finished.map(|(path, flow)| (path, flow)))
    }

    /// With `None`, the user is asked again.
    pub(crate) fn answer(&mut self, key: Key, value: Option<Json>) {
        (self.attention.misses, self.attention.has_come_back) = (0, false);
        self.choices.offered.entry(key.whole()).and_modify(|list| (list.sure, list.narrowed) = Default::default());
        if value.is_none() {
            self.choices.consulted.insert(key.clone());
        }
        self.answers.set(key, value);
    }

    /// Answers the pending `Confirm` or `Approve`.
    pub(crate) fn decide(&mut self, ruling: Ruling) {
        if let (Some(Wait::Confirm { args, .. } | Wait::Approval { args, .. }), Some(frame)) =
            (self.wait.take(), self.position.frames.last())
        {
            self.decisions.push(Decision { path: frame.path.clone(), state: frame.state, args, ruling });
            (self.attention.misses, self.attention.has_come_back) = (0, false);
        }
    }

    /// Another question is about to be asked, so a yes from now on is not an answer to this one.
    pub(crate) fn set_question_aside(&mut self) {
        if let Some(Wait::Confirm { since, .. }) = &mut self.wait {
            *since = None;
        }
    }
}
