//! Where a task stands in its graph, with all that its states have computed on the way.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use wf_lang::{Flow, Name, Party, StateId, Value};

use super::evidence::Evidence;
use super::{Element, Key, Path, Vars, Written};

use crate::stored::Stored;
use crate::{Fills, is_default};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Position {
    /// The task's own flow first.
    pub(crate) frames: Vec<Frame>,
    /// The keys that some state has read on the way here.
    pub(crate) used: BTreeSet<Key>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) touched: Touched,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) evidence: Evidence,
}

/// What the states since the barrier have read and written outside the task.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Touched {
    /// Each with the time of its oldest result.
    pub(crate) tools_read: BTreeMap<Name, i64>,
    pub(crate) values_read: BTreeSet<Name>,
    pub(crate) values_written: BTreeMap<Name, Stored>,
    /// The first date that was taken for `today`.
    pub(crate) today: Option<Date>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) time_tests: Vec<TimeTest>,
}

/// A state that has compared something with `now`, and all that it takes to compare again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TimeTest {
    pub(crate) flow: Name,
    pub(crate) state: StateId,
    /// A record of the other names that it read.
    pub(crate) inputs: Value,
    /// One for each of its tests that reads `now`.
    pub(crate) results: Vec<Option<Value>>,
}

/// One run of a flow.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Frame {
    pub(crate) flow: Name,
    pub(crate) path: Path,
    pub(crate) state: StateId,
    pub(crate) vars: Vars,
    pub(crate) consents: Vec<Consent>,
    /// The sub-flows that it has run.
    pub(crate) ran: BTreeSet<Path>,
    pub(crate) progress: Option<Progress>,
    /// What `Extract` found, by slot or field. It serves where the user has given no answer.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) found: Fills,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) has_written: bool,
}

/// How far a state is through its calls or sub-flows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Progress {
    /// The arguments of each, as a record.
    pub(crate) calls: Vec<Value>,
    pub(crate) results: Vec<Value>,
    /// For `Each`, and a write with `each`: the list's elements, and what came of those that went through before.
    pub(crate) elements: Vec<Element>,
    pub(crate) earlier: Vec<Option<Written>>,
    pub(crate) purpose: Purpose,
    /// What these writes have spent.
    pub(crate) consents: Vec<Consent>,
    /// The time of its oldest result, in Unix milliseconds.
    pub(crate) at: i64,
    /// The day on which the rules of its writes were tested.
    pub(crate) day: Option<Date>,
}

/// What a state's calls are for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Purpose {
    Own,
    /// They read this session value again.
    Value(Name),
    /// They make a read again that the state's rules need.
    Evidence {
        tool: Name,
        each: bool,
        /// What it gave before.
        was: Value,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Read {
    pub(crate) tool: Name,
    pub(crate) args: Value,
    pub(crate) result: Value,
    /// Unix milliseconds.
    pub(crate) at: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Consent {
    pub(crate) asked_at: StateId,
    pub(crate) call: StateId,
    pub(crate) args: Vec<Value>,
    pub(crate) by: Party,
}

impl Position {
    pub(crate) fn frame_of(&self, key: &Key) -> Option<&Frame> {
        self.frames.iter().find(|frame| frame.path.owns(key))
    }

    /// Whether the run up to here has taken this key's value.
    pub(crate) fn depends_on(&self, key: &Key) -> bool {
        self.used.contains(&key.whole()) || self.frame_of(key).is_some_and(|frame| frame.vars.contains_key(key.slot()))
    }

    /// Makes this a position from which the task can run on with another answer for the key. False if it cannot be:
    /// some state has read the old answer, or there is no `replacement` for it.
    pub(super) fn amend(&mut self, key: &Key, replacement: Option<&Value>) -> bool {
        if self.used.contains(&key.whole()) {
            return false;
        }
        let frame = self.frames.iter_mut().find(|frame| frame.path.owns(key));
        let Some(held) = frame.and_then(|frame| frame.vars.get_mut(key.slot())) else { return true };
        let Some(value) = replacement else { return false };
        *held = value.clone();
        self.evidence.amend(key, value);
        true
    }
}

impl Progress {
    pub(crate) fn new(calls: Vec<Value>, at: i64) -> Self {
        let (results, elements, earlier, consents, day) = Default::default();
        Self { calls, results, elements, earlier, purpose: Purpose::Own, consents, at, day }
    }

    /// The arguments of the first call that has no result.
    pub(crate) fn next_call(&self) -> Option<&Value> {
        self.calls.get(self.results.len())
    }

    /// Gives that call its result, and returns its arguments.
    pub(crate) fn answer(&mut self, result: Value) -> Option<Value> {
        let args = self.next_call()?.clone();
        self.results.push(result);
        Some(args)
    }

    /// Passes over the next calls that went through before, with the results that they had.
    pub(crate) fn skip_written(&mut self) {
        while let Some(Some(written)) = self.earlier.get(self.results.len()) {
            self.results.push(written.result.clone());
        }
    }
}

impl Frame {
    pub(crate) fn new(flow: &Flow, path: Path, mut vars: Vars) -> Self {
        for name in flow.params.keys() {
            vars.entry(name.clone()).or_insert(Value::None);
        }
        Self {
            flow: flow.name.clone(),
            path,
            state: flow.start,
            vars,
            consents: vec![],
            ran: BTreeSet::new(),
            progress: None,
            found: Fills::new(),
            has_written: false,
        }
    }

    pub(crate) fn key(&self, name: &Name) -> Key {
        self.path.key(name)
    }
}
