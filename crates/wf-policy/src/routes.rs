//! Each way to a write, and what holds on every path along it. A sub-flow is followed from each place that runs it.

mod names;
mod step;

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use wf_check::Analysis;
use wf_lang::{Action, Caller, Exit, Flow, Name, State, StateId, Workflow};

use crate::claim::{Frame, Term, Var};
use crate::facts::Facts;
use crate::nouns::quoted;
pub(crate) use names::{global, in_flow};
pub(crate) use step::result_of;

/// Of states, over all routes. Beyond it, each flow is described by itself, without its caller's guards.
const MAX_VISITS: usize = 50_000;
/// Of going through one flow. After it, nothing is claimed at the start of a loop.
const MAX_ROUNDS: usize = 10;

pub(crate) struct Route<'a> {
    /// The flow that is started, and then each that is run on the way.
    pub(crate) flows: Vec<&'a Flow>,
    pub(crate) state: &'a Name,
    pub(crate) tool: &'a Name,
    pub(crate) facts: Facts,
    /// "Each order in …", if the write is made for each element of a list.
    pub(crate) each: Option<Term>,
    pub(crate) args: Vec<(Name, Term)>,
}

/// All that a name may have been given, by the state that gives it.
pub(crate) type Origins = HashMap<Var, IndexMap<(Frame, Option<StateId>), Term>>;

pub(crate) struct Routes<'a> {
    workflow: &'a Workflow,
    analysis: &'a Analysis<'a>,
    /// False if that took too long.
    pub(crate) follows_sub_flows: bool,
    visits: usize,
    /// Each with the state that runs it, unless it is started from outside.
    frames: IndexSet<(&'a Name, Option<(Frame, StateId)>)>,
    /// A later round takes the place of an earlier one, and only the last is sound.
    pub(crate) found: IndexMap<(Frame, StateId), Route<'a>>,
    pub(crate) origins: Origins,
}

/// A flow's normal ending.
struct Ending {
    state: StateId,
    facts: Facts,
    result: Option<Term>,
}

/// Who can start a flow, other than a flow that runs it.
pub(crate) fn starters(workflow: &Workflow, flow: &Flow) -> Vec<String> {
    let undoes = |action: &Action| matches!(action, Action::Call(call) if call.undo.as_ref().is_some_and(|it| it.0 == flow.name));
    let all = [
        (flow.callers.contains(&Caller::User), "the user"),
        (flow.callers.contains(&Caller::Backend), "your own systems"),
        (workflow.schedules.values().any(|it| it.flow == flow.name), "a schedule"),
        (
            workflow.flows.values().flat_map(|it| &it.states).any(|it| undoes(&it.action)),
            "taking an earlier change back",
        ),
    ];
    let mut starters: Vec<String> = all.into_iter().filter(|it| it.0).map(|it| it.1.into()).collect();
    for view in workflow.views.values().filter(|it| it.flow.as_ref() == Some(&flow.name)) {
        let name = quoted(&view.name);
        starters.push(format!("a question from the user about {name}"));
        let showing = workflow.flows.values().filter(|it| it.shows.as_ref() == Some(&view.name));
        starters.extend(showing.map(|it| format!("a request for the flow {} (which shows {name})", quoted(&it.name))));
    }
    starters
}

impl<'a> Routes<'a> {
    pub(crate) fn of(workflow: &'a Workflow, analysis: &'a Analysis<'a>) -> Self {
        let search = |follows_sub_flows: bool| {
            let (frames, found, origins) = Default::default();
            let mut routes = Self { workflow, analysis, follows_sub_flows, visits: 0, frames, found, origins };
            for flow in workflow.flows.values() {
                if !follows_sub_flows || !starters(workflow, flow).is_empty() {
                    routes.start(flow);
                }
            }
            routes
        };
        let deep = search(true);
        if deep.is_spent() { search(false) } else { deep }
    }

    /// The calls of a write to which no route was found, though the checker does not rule them out.
    pub(crate) fn untraced(&self, tool: &Name) -> Vec<(&'a Flow, &'a State)> {
        let mut untraced = Vec::new();
        for flow in self.workflow.flows.values() {
            // Every state that can be come to is the start, or the end of an edge.
            let targets = flow.states.iter().flat_map(|it| it.action.exits()).map(|it| it.1);
            for id in std::iter::once(flow.start).chain(targets).collect::<IndexSet<_>>() {
                let Some(state) = flow.state(id) else { continue };
                let is_here =
                    |it: &Route<'_>| *it.state == state.name && it.flows.last().is_some_and(|it| it.name == flow.name);
                if matches!(&state.action, Action::Call(call) if call.tool == *tool)
                    && !self.analysis.is_unreachable(&flow.name, id, None)
                    && !self.found.values().any(is_here)
                {
                    untraced.push((flow, state));
                }
            }
        }
        untraced
    }

    fn is_spent(&self) -> bool {
        self.follows_sub_flows && self.visits > MAX_VISITS
    }

    fn start(&mut self, flow: &'a Flow) {
        let mut states = self.workflow.family(&flow.name).flat_map(|it| &it.states);
        if !states.any(|it| self.workflow.writes(&it.action)) {
            return;
        }
        let (frame, _) = self.frames.insert_full((&flow.name, None));
        for name in flow.params.keys() {
            let origin = Term::words("supplied by whoever starts the flow");
            self.origins.entry(Var::Local(frame, name.clone())).or_default().insert((frame, None), origin);
        }
        self.follow(flow, frame, &Facts::default());
    }

    fn flows_to(&self, frame: Frame) -> Vec<&'a Flow> {
        let frames = std::iter::successors(self.frames.get_index(frame), |it| self.frames.get_index(it.1?.0));
        let mut flows: Vec<_> = frames.filter_map(|it| self.workflow.flows.get(it.0)).collect();
        flows.reverse();
        flows
    }

    /// Without the edges that are proved never to be taken.
    fn exits(&self, flow: &Flow, state: StateId) -> Vec<(Exit, StateId)> {
        let mut exits = flow.state(state).map(|it| it.action.exits()).unwrap_or_default();
        exits.retain(|(exit, _)| !self.analysis.is_unreachable(&flow.name, state, Some(*exit)));
        exits
    }

    /// The states that can be reached, each before those that it leads to, but for the edges that close loops.
    fn order(&self, flow: &Flow) -> IndexSet<StateId> {
        let (mut seen, mut finished) = (IndexSet::from([flow.start]), Vec::new());
        let mut open = vec![(flow.start, self.exits(flow, flow.start))];
        while let Some((state, exits)) = open.last_mut() {
            match exits.pop() {
                Some((_, next)) if seen.insert(next) => open.push((next, self.exits(flow, next))),
                Some(_) => {}
                None => {
                    finished.push(*state);
                    open.pop();
                }
            }
        }
        finished.into_iter().rev().collect()
    }

    /// Goes through a flow until all that is claimed at the start of each loop also holds on coming round to it.
    fn follow(&mut self, flow: &'a Flow, frame: Frame, at_start: &Facts) -> Vec<Ending> {
        let order = self.order(flow);
        // For the start of a loop: the most that may be claimed there.
        let mut limits: HashMap<StateId, Facts> = HashMap::new();
        let mut round = 0;
        loop {
            round += 1;
            let mut ways = HashMap::from([(flow.start, vec![at_start.clone()])]);
            let (mut claimed, mut endings, mut is_settled) = (HashMap::new(), Vec::new(), true);
            for (position, &state) in order.iter().enumerate() {
                self.visits += 1;
                if self.is_spent() {
                    return Vec::new();
                }
                let mut facts = Facts::join(&ways.remove(&state).unwrap_or_default());
                limits.get(&state).into_iter().for_each(|limit| _ = facts.keep_shared_with(limit));
                claimed.insert(state, facts.clone());
                for (next, leaving) in self.step(flow, frame, state, facts, &mut endings) {
                    if order.get_index_of(&next) > Some(position) {
                        ways.entry(next).or_default().push(leaving);
                    } else if let Some(earlier) = claimed.get_mut(&next)
                        && earlier.keep_shared_with(&leaving)
                    {
                        limits.insert(next, if round < MAX_ROUNDS { earlier.clone() } else { Facts::unknown() });
                        is_settled = false;
                    }
                }
            }
            if is_settled {
                return endings;
            }
        }
    }
}
