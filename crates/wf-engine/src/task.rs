//! One instance of a flow: the user's answers, its place in the graph, and the places that it can go back to.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use wf_lang::{Flow, Json, Name, Party, StateId, Value};

use crate::evidence::Evidence;
use crate::rewind::{Back, Rounds};
use crate::run::{Element, Written};
use crate::session::{Deeds, Stored};
use crate::{Call, Fills, Query, is_default};

pub(crate) type Vars = BTreeMap<Name, Value>;

/// The most reads and messages remembered for a second run. Beyond it, they are made or said again.
const MAX_REMEMBERED: usize = 256;

/// A slot is addressed by a key: its frame's scope, then its name. The scope of the task's own flow is empty,
/// and that of a sub-flow is its caller's, then `state[element]/`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Task {
    pub(crate) flow: Name,
    pub(crate) started: Date,
    /// As it was started with them, for a restart.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) params: BTreeMap<Name, Stored>,
    pub(crate) place: Place,
    pub(crate) wait: Option<Wait>,
    /// The start, or the place just after the last write. Nothing goes back further.
    pub(crate) barrier: Place,
    /// The place just after the last thing that a second run would not reproduce: a `Retry`, a no, a `Listen`.
    pub(crate) anchor: Option<Place>,
    /// The place just after its last `Set` of a session value, and how many rounds came before that.
    pub(crate) after_set: Option<(Place, usize)>,
    pub(crate) rounds: Rounds,
    /// The write that it takes back, if it is an undo flow.
    pub(crate) undoes: Option<u64>,
    /// The latest answers, by key. `null` is an optional slot that was declined.
    pub(crate) answers: Fills,
    /// Answers for sub-flows that have not begun, by slot.
    pub(crate) early: Fills,
    /// Keys that the user wants to be asked for, although a base or a default would fill them.
    pub(crate) reopened: BTreeSet<Name>,
    /// Keys that decided a `fixed` session value, or spent a `Retry`.
    pub(crate) locked: BTreeSet<Name>,
    pub(crate) offered: BTreeMap<Name, Offered>,
    /// Each sub-flow's scope and flow, oldest first.
    pub(crate) scopes: Vec<(Name, Name)>,
    /// Recent messages, which may describe an option of a list that is not loaded yet.
    pub(crate) heard: Vec<Heard>,
    /// Keys for which `heard` has been read.
    pub(crate) consulted: BTreeSet<Name>,
    /// Since the barrier.
    pub(crate) trail: Trail,
    /// The trail of the run that a rewind undid, until the task next waits.
    pub(crate) reusable: Trail,
    /// Yeses and noes that their states have yet to take.
    pub(crate) decisions: Vec<Decision>,
    /// The approval or `Wait` that was pending before a stale read was made again.
    pub(crate) interrupted: Option<Wait>,
    pub(crate) listened: Option<Listened>,
    /// What session values held before this task first wrote them since the barrier.
    pub(crate) overwritten: BTreeMap<Name, Option<Stored>>,
    pub(crate) stale: Option<Back>,
    pub(crate) counters: BTreeMap<Name, u32>,
    pub(crate) misses: u32,
    pub(crate) deeds: Deeds,
    pub(crate) standing: Presence,
    /// Of lists that it has not finished.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) written: Vec<Written>,
    /// By key, the options that were taken because there was no other.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) lone: Fills,
    /// Since the barrier: the turn in which it was run again for the age of its reads, and that in which a read from
    /// before the barrier came out otherwise.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) aged_in: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) renewed_in: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) is_backends: bool,
    /// Its answers when format 1 last ran it. While those stand, its keys count the session's writes, as format 1's did.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) answers_in_format_1: Option<Fills>,
    /// The words that asked for it.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) words: Option<String>,
    /// The turn in which the user walked away from it.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) left_at: Option<u64>,
    /// It has been left and has come back since the user last answered it.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) has_come_back: bool,
    /// Its flow loads a view, for this question.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) query: Option<Query>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Heard {
    pub(crate) text: String,
    /// The type of what it chose, if it answered a choice. It says nothing about the next choice of that type.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) chose: Option<String>,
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

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Place {
    /// The task's own flow first.
    pub(crate) frames: Vec<Frame>,
    /// The keys that some state has read on the way here.
    pub(crate) used: BTreeSet<Name>,
    /// Since the barrier: the tools read, each with the time of its oldest result, the session values read and written,
    /// and the first date that was taken for `today`.
    pub(crate) tools_read: BTreeMap<Name, i64>,
    pub(crate) values_read: BTreeSet<Name>,
    pub(crate) values_written: BTreeMap<Name, Stored>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) dated: Option<Date>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) evidence: Evidence,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Frame {
    pub(crate) flow: Name,
    pub(crate) scope: Name,
    pub(crate) state: StateId,
    pub(crate) vars: Vars,
    pub(crate) consents: Vec<Consent>,
    /// The scopes of the sub-flows that it has run.
    pub(crate) ran: BTreeSet<Name>,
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Decision {
    pub(crate) scope: Name,
    pub(crate) state: StateId,
    pub(crate) args: Vec<Value>,
    pub(crate) ruling: Ruling,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ruling {
    Yes,
    No,
    Expired,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Trail {
    pub(crate) reads: Vec<Read>,
    /// Fingerprints of what was said.
    pub(crate) spoken: Vec<u32>,
    /// Fingerprints of what `Extract` and `Compose` asked, with the answers.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) modelled: Vec<(u32, Json)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Wait {
    /// Any of these slots; the first is the one asked for.
    Answer(Vec<Name>),
    Listen,
    Confirm {
        args: Vec<Value>,
        /// The turn that asked it, or `None` while another question stands in front of it.
        since: Option<u64>,
        /// It was asked straight after a yes or a no, so a second click must not answer it.
        follows_agreement: bool,
    },
    Approval {
        request: String,
        tool: Name,
        role: Name,
        args: Vec<Value>,
        deadline: i64,
    },
    /// At a `Wait` state.
    Signal {
        scope: Name,
        state: StateId,
        deadline: i64,
    },
    Unknown {
        request: String,
        call: Call,
    },
}

/// What the user did at a `Listen` state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Listened {
    Filled(Vec<Name>),
    Label(Name),
}

/// The options of a slot that is filled by choosing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Offered {
    pub options: Vec<Offer>,
    /// Several may be chosen.
    pub many: bool,
    /// Supplies the attributes that the user does not mention.
    pub like: Option<Value>,
    /// The list that was shown before this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub earlier: Option<Value>,
    /// After an ambiguous answer, the values of the options that it fitted.
    pub narrowed: Vec<Json>,
    /// Those of its options that were beyond doubt. They go along with the next answer among `narrowed`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) sure: Vec<Json>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    /// What `fill` takes to choose it.
    pub value: Json,
    pub label: String,
    pub element: Value,
    /// What users can describe it by, if not by the element and the label.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known_by: Option<Value>,
    /// It is not put to the user, who can still name it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_unlisted: bool,
}

impl Offered {
    /// The options that were last put to the user, in that order.
    pub fn shown(&self) -> Vec<&Offer> {
        let is_shown =
            |it: &&Offer| if self.narrowed.is_empty() { !it.is_unlisted } else { self.narrowed.contains(&it.value) };
        self.options.iter().filter(is_shown).collect()
    }

    pub(crate) fn with_sure(&self, answer: &Json) -> Json {
        let given = answer.as_array().map_or(std::slice::from_ref(answer), Vec::as_slice);
        match !self.sure.is_empty() && given.iter().all(|it| self.narrowed.contains(it)) {
            true => self.sure.iter().chain(given).cloned().collect(),
            false => answer.clone(),
        }
    }

    /// The element, or list of elements, that an answer names. No element is taken twice.
    pub(crate) fn resolve(&self, answer: &Json) -> Option<Value> {
        let mut left: Vec<&Offer> = self.options.iter().collect();
        let mut take = |value: &Json| Some(left.remove(left.iter().position(|it| it.value == *value)?).element.clone());
        match answer {
            Json::Array(values) if self.many && !values.is_empty() => {
                values.iter().map(take).collect::<Option<_>>().map(Value::List)
            }
            one if self.many => Some(Value::List([take(one)?].into())),
            one => take(one),
        }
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
    pub(crate) fn new(flow: &Flow, scope: Name, mut vars: Vars) -> Self {
        for name in flow.params.keys() {
            vars.entry(name.clone()).or_insert(Value::None);
        }
        Self {
            flow: flow.name.clone(),
            scope,
            state: flow.start,
            vars,
            consents: vec![],
            ran: BTreeSet::new(),
            progress: None,
            found: Fills::new(),
            has_written: false,
        }
    }

    pub(crate) fn key(&self, slot: &Name) -> Name {
        if self.scope.is_empty() { slot.clone() } else { format!("{}{slot}", self.scope).into() }
    }
}

/// A key's scope and slot.
pub(crate) fn split_key(key: &str) -> (&str, &str) {
    key.split_at(key.rfind('/').map_or(0, |at| at + 1))
}

/// The key of the record that a field's key belongs to, or the key itself.
pub(crate) fn whole_key(key: &str) -> &str {
    let (scope, slot) = split_key(key);
    &key[..scope.len() + slot.find('.').unwrap_or(slot.len())]
}

impl Trail {
    pub(crate) fn remember<T>(list: &mut Vec<T>, entry: T) {
        if list.len() >= MAX_REMEMBERED {
            list.remove(0);
        }
        list.push(entry);
    }
}

impl Task {
    pub(crate) fn new(flow: &Flow, params: Vars, today: Date) -> Self {
        let stored = |(name, value): (&Name, &Value)| {
            let fact = flow.params.get(name).is_some_and(|it| it.fact);
            (name.clone(), Stored::new(value.clone(), fact))
        };
        let kept = params.iter().map(stored).collect();
        let place = Place { frames: vec![Frame::new(flow, "".into(), params)], ..Place::default() };
        Self { flow: flow.name.clone(), started: today, params: kept, barrier: place.clone(), place, ..Self::default() }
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

    /// It has done something that a second start would do twice.
    pub(crate) fn has_acted(&self) -> bool {
        !self.deeds.done.is_empty() || self.deeds.has_set || self.after_set.is_some()
    }

    /// Forgets a slot's answer, and those of its fields.
    pub(crate) fn forget(&mut self, key: &str) {
        self.answers.retain(|it, _| **it != *key && whole_key(it) != key);
    }

    /// The flow whose slots have this scope.
    pub(crate) fn flow_of(&self, scope: &str) -> Option<&Name> {
        if scope.is_empty() { Some(&self.flow) } else { self.scopes.iter().find(|it| *it.0 == *scope).map(|it| &it.1) }
    }

    /// Scopes in the order in which a bare slot name is looked for: the running flows from the innermost,
    /// then the finished ones from the latest.
    pub(crate) fn scopes_by_nearness(&self) -> impl Iterator<Item = (&Name, &Name)> {
        let running = self.place.frames.iter().rev().map(|frame| (&frame.scope, &frame.flow));
        let is_running = |scope: &Name| self.place.frames.iter().any(|frame| frame.scope == *scope);
        running.chain(self.scopes.iter().rev().filter(move |it| !is_running(&it.0)).map(|(scope, flow)| (scope, flow)))
    }
}
