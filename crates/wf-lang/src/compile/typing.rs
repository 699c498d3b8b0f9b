//! Typing follows the graph. For each state this finds what holds on every path to it: which names are filled and
//! from where, which optionals are present, and which calls have consent. Its expressions are checked against that.

mod state;

use std::collections::{BTreeMap, BTreeSet};

use super::flows::{Context, Heads};
use super::lower::Lowered;
use crate::diagnostic::Report;
use crate::expr::{Known, Origin};
use crate::{Action, Caller, Flow, Name, SessionValue, State, StateId};
use state::Typing;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Facts {
    pub(super) known: Known,
    /// The calls that have consent, each with the names that its arguments read.
    pub(super) consented: BTreeMap<StateId, Vec<Name>>,
    /// No path leads here, so no path is at fault.
    pub(super) unreached: bool,
}

impl Facts {
    /// Keeps only what `other` knows too. True if that is less than before.
    fn meet(&mut self, other: &Facts) -> bool {
        let size = |it: &Facts| (it.known.filled.len(), it.known.present.len(), it.consented.len(), it.known.doubtful);
        let (before, mut weakened) = (size(self), false);
        self.known.filled.retain(|name, origin| {
            let Some(theirs) = other.known.filled.get(name) else { return false };
            weakened |= theirs > origin;
            *origin = (*origin).max(*theirs);
            true
        });
        self.known.present.retain(|path, _| other.known.present.contains_key(path));
        self.known.doubtful |= other.known.doubtful;
        self.consented.retain(|call, _| other.consented.contains_key(call));
        weakened || size(self) != before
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

/// Checks every flow's states, and elaborates their expressions.
pub(super) fn check(lowered: &mut [Lowered], heads: &Heads, context: &Context<'_>, report: &mut Report) {
    let chosen = chosen_session_values(lowered, heads, context);
    for (flow, lowered) in heads.values().flatten().zip(lowered) {
        let mut typing = start(flow, lowered, heads, context, &chosen);
        let entering = settle(&mut typing, lowered.start);
        let ids = || (0..entering.len()).map(StateId);
        // The states behind a broken one, or behind none, are checked for all that does not depend on a path.
        let nowhere = |typing: &Typing<'_>| {
            let filled = typing.declared.keys().map(|name| (name.clone(), Origin::Fact)).collect();
            Facts { known: Known { filled, doubtful: true, ..Known::default() }, unreached: true, ..Facts::default() }
        };
        for id in
            ids().filter(|id| entering[id.0].is_none() && matches!(lowered.states[id.0].action, Action::Set { .. }))
        {
            typing.state(id, &nowhere(&typing), &mut Report::default());
        }
        let (nowhere, mut found) = (nowhere(&typing), Report::new(report.is_indexing()));
        let check = |id: StateId| {
            let facts = entering[id.0].as_ref().unwrap_or(&nowhere);
            let known = facts.known.filled.iter().map(|(name, origin)| (name.clone(), *origin)).collect();
            State { known, ..typing.state(id, facts, &mut found).0 }
        };
        let states = ids().map(check).collect();
        report.adopt(found);
        lowered.states = states;
    }
}

fn start<'a>(
    flow: &'a Flow,
    lowered: &'a Lowered,
    heads: &'a Heads,
    context: &'a Context<'a>,
    chosen: &'a BTreeSet<Name>,
) -> Typing<'a> {
    Typing { flow, heads, context, chosen, states: &lowered.states, declared: lowered.declared.clone() }
}

/// What is known on entering each state; `None` where no path leads.
fn settle(typing: &mut Typing<'_>, start: StateId) -> Vec<Option<Facts>> {
    let mut entering: Vec<Option<Facts>> = vec![None; typing.states.len()];
    entering[start.0] = Some(at_start(typing));
    let (mut waiting, mut last) = (BTreeSet::from([start]), start);
    // In sweeps from top to bottom: following each edge back at once would visit every state once for each loop.
    while let Some(&id) = waiting.range(last..).next().or(waiting.first()) {
        waiting.remove(&id);
        last = id;
        let Some(facts) = &entering[id.0] else { continue };
        // What is known shrinks as more paths are seen, so errors count only once it has settled.
        for (next, leaving) in typing.state(id, facts, &mut Report::default()).1 {
            let changed = match &mut entering[next.0] {
                Some(facts) => facts.meet(&leaving),
                unseen => unseen.replace(leaving).is_none(),
            };
            if changed {
                waiting.insert(next);
            }
        }
    }
    entering
}

/// A choice is still a choice when another flow reads it from the session.
fn chosen_session_values(lowered: &[Lowered], heads: &Heads, context: &Context<'_>) -> BTreeSet<Name> {
    let mut chosen = BTreeSet::new();
    loop {
        let open: Vec<_> =
            context.session.iter().filter(|(name, it)| it.declared.fact && !chosen.contains(*name)).collect();
        let mut more = Vec::new();
        for (flow, lowered) in heads.values().flatten().zip(lowered).filter(|_| !open.is_empty()) {
            for facts in settle(&mut start(flow, lowered, heads, context, &chosen), lowered.start).iter().flatten() {
                let held = open.iter().filter(|(name, _)| facts.known.filled.get(*name) == Some(&Origin::Chosen));
                more.extend(held.map(|(name, _)| Name::clone(name)));
            }
        }
        if more.is_empty() {
            return chosen;
        }
        chosen.extend(more);
    }
}

fn session_origin(name: &Name, value: &SessionValue, chosen: &BTreeSet<Name>) -> Origin {
    match value.declared.fact {
        true if chosen.contains(name) => Origin::Chosen,
        true => Origin::Fact,
        false => Origin::Said,
    }
}

fn at_start(typing: &Typing<'_>) -> Facts {
    let Typing { flow, context, chosen, .. } = typing;
    // A calling flow may pass a fact that the user chose.
    let passed = if flow.callers.contains(&Caller::Flow) { Origin::Chosen } else { Origin::Fact };
    let session = context.session.iter().map(|(name, it)| (name.clone(), session_origin(name, it, chosen)));
    let params = flow.params.iter().map(|(name, it)| (name.clone(), if it.fact { passed } else { Origin::Said }));
    let filled = session.chain(params).chain(["today", "started"].map(|name| (name.into(), Origin::Fact))).collect();
    Facts { known: Known { filled, ..Known::default() }, ..Facts::default() }
}
