//! Which of a flow's names can still decide something. Forgetting the others lets runs that differ only in them meet.

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};
use wf_lang::{Action, Arguments, Exit, Expr, Flow, Form, Name, StateId};

pub(super) struct Layout {
    /// The slots of which it is never known whether they are filled, so that an `Ask` may always give a new value.
    pub(super) untracked: FxHashSet<Name>,
    /// Each name has two bits: for its value, and for whether it is filled.
    bits: FxHashMap<Name, usize>,
    live: Vec<FixedBitSet>,
    /// Each state's place in an order that puts it after those that lead to it, loops apart.
    pub(super) rank: Vec<usize>,
    /// Runs can come to the state in more than one way.
    pub(super) is_meeting: Vec<bool>,
}

/// The expressions whose values matter to where a task goes and what it calls.
pub(crate) fn deciding(action: &Action) -> Vec<&Expr> {
    let of = Arguments::expressions;
    match action {
        Action::Ask(ask) if let Form::Choice { choice, .. } = &ask.form => {
            [&choice.from].into_iter().chain(&choice.unlisted).collect()
        }
        Action::Listen(listen) => listen.pick.iter().map(|pick| &pick.1.from).collect(),
        Action::Call(call) => of(&call.args).chain(call.undo.iter().flat_map(|undo| of(&undo.1))).collect(),
        Action::Wait(wait) => wait.signal.iter().flat_map(|it| &it.guard).collect(),
        Action::Branch { cases, .. } => cases.iter().map(|case| &case.0).collect(),
        Action::Set { to, .. } => vec![to],
        Action::Run(run) => of(&run.args).collect(),
        Action::End { result, .. } => result.iter().collect(),
        _ => vec![],
    }
}

fn asked(action: &Action) -> Vec<&Name> {
    match action {
        Action::Ask(ask) => match &ask.form {
            Form::Value { slot, .. } | Form::Choice { slot, .. } | Form::Record { slot, .. } => vec![slot],
            Form::Any(sets) => sets.iter().flat_map(|set| &set.0).collect(),
        },
        Action::Extract(extract) => extract.slots.iter().collect(),
        _ => vec![],
    }
}

fn overwritten(action: &Action, exit: Exit) -> Vec<&Name> {
    match (action, exit) {
        (Action::Set { name, .. }, _) => vec![name],
        (Action::Call(call), Exit::Next) => call.into.iter().collect(),
        (Action::Wait(wait), Exit::Next) => wait.signal.iter().flat_map(|it| &it.into).collect(),
        (Action::Compose(compose), _) => compose.into.iter().collect(),
        (Action::Run(run), Exit::Next) => run.into.iter().collect(),
        (Action::Retry(retry), Exit::Next) => retry.clear.iter().collect(),
        (Action::Listen(listen), Exit::Changed(at)) => vec![&listen.changed[at].0],
        (Action::Listen(listen), Exit::Pick) => listen.pick.iter().map(|pick| &pick.0).collect(),
        _ => vec![],
    }
}

impl Layout {
    /// If its `Retry`s clear more than `most_cleared` slots, those that may be are left untracked.
    pub(super) fn of(flow: &Flow, most_cleared: usize, may_be_untracked: impl Fn(&Name) -> bool) -> Self {
        let cleared = flow
            .states
            .iter()
            .flat_map(|it| if let Action::Retry(retry) = &it.action { &retry.clear[..] } else { &[] });
        let mut untracked: FxHashSet<Name> = cleared.filter(|slot| may_be_untracked(slot)).cloned().collect();
        if untracked.len() <= most_cleared {
            untracked.clear();
        }
        let exits: Vec<_> = flow.states.iter().map(|state| state.action.exits()).collect();
        let (mut bits, mut uses) = (FxHashMap::default(), Vec::new());
        for state in &flow.states {
            let values = deciding(&state.action).into_iter().flat_map(Expr::names).map(|name| (name, 0));
            let all = values.chain(
                asked(&state.action)
                    .into_iter()
                    .filter(|slot| !untracked.contains(*slot))
                    .map(|slot| (slot.clone(), 1)),
            );
            let bit = |(name, kind): (Name, usize)| {
                let next = 2 * bits.len();
                *bits.entry(name).or_insert(next) + kind
            };
            uses.push(all.map(bit).collect::<Vec<_>>());
        }
        let mut graph = petgraph::graphmap::DiGraphMap::<usize, ()>::new();
        let mut ways_in = vec![0; exits.len()];
        ways_in[graph.add_node(flow.start.index())] = 1;
        for (from, exits) in exits.iter().enumerate() {
            // Runs that went different ways through a sub-flow come out by the same edge.
            let ways = if let Action::Run(_) = flow.states[from].action { 2 } else { 1 };
            for (_, to) in exits {
                graph.add_edge(from, to.index(), ());
                ways_in[to.index()] += ways;
            }
        }
        let mut search = petgraph::visit::DfsPostOrder::new(&graph, flow.start.index());
        let last_first: Vec<usize> = std::iter::from_fn(|| search.next(&graph)).collect();
        let mut rank = vec![0; exits.len()];
        last_first.iter().rev().enumerate().for_each(|(place, state)| rank[*state] = place);
        let mut live = vec![FixedBitSet::with_capacity(2 * bits.len()); exits.len()];
        let mut waiting: std::collections::VecDeque<usize> = last_first.into();
        let mut is_waiting = vec![true; exits.len()];
        while let Some(state) = waiting.pop_front() {
            is_waiting[state] = false;
            let mut now = FixedBitSet::with_capacity(2 * bits.len());
            for (exit, to) in &exits[state] {
                let mut after = live[to.index()].clone();
                let lost = overwritten(&flow.states[state].action, *exit).into_iter().filter_map(|name| bits.get(name));
                lost.for_each(|bit| after.remove_range(*bit..bit + 2));
                let is_answered = |slot: &&Name| *exit == Exit::Next && untracked.contains(*slot);
                let answered = asked(&flow.states[state].action).into_iter().filter(is_answered);
                answered.filter_map(|slot| bits.get(slot)).for_each(|bit| after.remove(*bit));
                now.union_with(&after);
            }
            now.extend(uses[state].iter().copied());
            if now != live[state] {
                live[state] = now;
                let before = graph.neighbors_directed(state, petgraph::Incoming);
                waiting.extend(before.filter(|it| !std::mem::replace(&mut is_waiting[*it], true)));
            }
        }
        Self { untracked, bits, live, rank, is_meeting: ways_in.into_iter().map(|ways| ways > 1).collect() }
    }

    pub(super) fn needs_value(&self, state: StateId, name: &str) -> bool {
        self.bits.get(name).is_some_and(|bit| self.live[state.index()].contains(*bit))
    }

    pub(super) fn will_ask(&self, state: StateId, slot: &str) -> bool {
        self.bits.get(slot).is_some_and(|bit| self.live[state.index()].contains(bit + 1))
    }
}
