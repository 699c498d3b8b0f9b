//! Typing follows the graph. For each state this finds what holds on every path to it: which names are filled and
//! from where, which optionals are present, and which calls have consent. Its expressions are checked against that.

mod state;

use std::collections::{BTreeMap, BTreeSet};

use super::flows::{Context, Heads};
use super::lower::Lowered;
use crate::diagnostic::Report;
use crate::expr::{Known, Origin};
use crate::{Caller, Flow, Name, StateId};
use state::Typing;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Facts {
    pub(super) known: Known,
    /// The calls that have consent, each with the names that its arguments read.
    pub(super) consented: BTreeMap<StateId, Vec<Name>>,
}

impl Facts {
    /// Keeps only what `other` knows too.
    fn meet(&mut self, other: &Facts) {
        self.known.filled.retain(|name, origin| {
            other.known.filled.get(name).map(|theirs| *origin = (*origin).max(*theirs)).is_some()
        });
        self.known.present.retain(|path, _| other.known.present.contains_key(path));
        self.consented.retain(|call, _| other.consented.contains_key(call));
    }

    /// Drops what depended on a name's value.
    fn forget(&mut self, name: &Name) {
        self.known.present.retain(|_, names| !names.contains(name));
        self.consented.retain(|_, names| !names.contains(name));
    }

    fn assign(mut self, name: &Name, origin: Origin, present: bool) -> Self {
        self.forget(name);
        self.known.filled.insert(name.clone(), origin);
        if present {
            self.known.present.insert(name.to_string(), vec![name.clone()]);
        }
        self
    }
}

pub(super) fn check(
    flow: &Flow,
    mut lowered: Lowered,
    heads: &Heads,
    context: &Context<'_>,
    report: &mut Report,
) -> Lowered {
    let mut typing = Typing {
        flow,
        heads,
        context,
        states: &lowered.states,
        spans: &lowered.spans,
        declared: lowered.declared.clone(),
    };
    let mut entering: Vec<Option<Facts>> = vec![None; lowered.states.len()];
    entering[lowered.start.0] = Some(at_start(flow, context));
    let mut waiting = BTreeSet::from([lowered.start]);
    while let Some(id) = waiting.pop_first() {
        let facts = entering[id.0].clone().unwrap_or_default();
        // What is known shrinks as more paths are seen, so errors count only once it has settled.
        for (next, leaving) in typing.state(id, &facts, &mut Report::default()).1 {
            let before = entering[next.0].clone();
            entering[next.0].get_or_insert_with(|| leaving.clone()).meet(&leaving);
            if entering[next.0] != before {
                waiting.insert(next);
            }
        }
    }
    let mut states = Vec::new();
    for (index, facts) in entering.iter().enumerate() {
        states.push(match facts {
            Some(facts) => typing.state(StateId(index), facts, report).0,
            // No path leads here, so no path is at fault; its names are still checked.
            None if !lowered.broken => typing.unreached(StateId(index), report),
            None => lowered.states[index].clone(),
        });
    }
    lowered.states = states;
    lowered
}

fn at_start(flow: &Flow, context: &Context<'_>) -> Facts {
    let origin = |fact, trusted| if fact { trusted } else { Origin::Said };
    // A calling flow may pass a fact that the user chose.
    let passed = if flow.callers.contains(&Caller::Flow) { Origin::Chosen } else { Origin::Fact };
    let session = context.session.iter().map(|(name, it)| (name.clone(), origin(it.declared.fact, Origin::Fact)));
    let params = flow.params.iter().map(|(name, it)| (name.clone(), origin(it.fact, passed)));
    let filled = session.chain(params).chain(["today", "started"].map(|name| (name.into(), Origin::Fact))).collect();
    Facts { known: Known { filled, ..Known::default() }, ..Facts::default() }
}
