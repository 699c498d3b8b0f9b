//! The most calls that one turn can make.
//!
//! An `Ask` may be answered already, and a correction runs a task again past its earlier questions. So the only sure
//! stops are a question after a `Retry` with a shared counter, and consent, a `Listen` or a pause after a write.

use petgraph::algo::{is_cyclic_directed, kosaraju_scc};
use petgraph::graphmap::DiGraphMap;
use serde::Serialize;
use wf_engine::MAX_ROUNDS;
use wf_lang::{Action, Approve, Call, Confirm, Due, Exit, Expr, Flow, Form, Given, Name, State, Wait};

use crate::Analysis;
use crate::paths::{Spot, deciding};

/// Upper bounds. A retry of a call is not counted as another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Cost {
    pub model_calls: u64,
    pub tool_calls: u64,
    /// Only `limits.steps` bounds it: calls are made for each element of a list, or in a loop with no `Retry`.
    pub is_step_limit: bool,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct WorstCase {
    /// For a turn in which one task runs.
    pub task: Cost,
    /// For a turn in which as many tasks run as a session can have.
    pub turn: Cost,
    /// As `task`, for each flow that can be reached.
    pub flows: std::collections::BTreeMap<Name, Cost>,
}

/// A state, and whether the turn has made a write on the way.
type Node = (Spot, bool);

/// The calls that a state makes itself.
type Weight<'a> = &'a dyn Fn(&Action) -> u64;

impl Analysis<'_> {
    pub fn worst_case(&self) -> WorstCase {
        let (workflow, steps) = (self.workflow, u64::from(self.workflow.limits.steps));
        let mut readings = vec![None; workflow.flows.len()];
        let mut flows = std::collections::BTreeMap::new();
        for (index, flow) in workflow.flows.values().enumerate() {
            let refreshes = self.refreshes(flow);
            let calls = |action: &Action| match action {
                Action::Call(call) if call.args.each.is_some() => u64::MAX,
                Action::Call(call) if workflow.writes(action) => {
                    refreshes.saturating_add(1).saturating_add(self.renewals(flow, &call.tool))
                }
                Action::Call(_) => 1,
                _ => 0,
            };
            // What the user said earlier is read again once a list to choose from is there.
            let consults = |action: &Action| match action {
                Action::Ask(ask) => {
                    matches!(ask.form, Form::Choice { .. } | Form::Record { or_from: Some(_), .. }).into()
                }
                Action::Extract(_) | Action::Compose(_) => 1,
                _ => 0,
            };
            if self.survey.may_reach(Spot { flow: index, state: flow.start }) {
                let tool_calls = self
                    .most(index, &calls, &mut vec![None; readings.len()])
                    .saturating_add(refreshes)
                    .saturating_mul(self.runs(flow));
                let more_readings = self.most(index, &consults, &mut readings).saturating_mul(self.runs(flow));
                let (model_calls, is_step_limit) =
                    (1 + more_readings.min(steps), tool_calls.max(more_readings) >= steps);
                flows.insert(flow.name.clone(), Cost { model_calls, tool_calls: tool_calls.min(steps), is_step_limit });
            }
        }
        let most = |of: fn(&Cost) -> u64| flows.values().map(of).max().unwrap_or(0);
        let (model_calls, tool_calls) = (most(|it| it.model_calls).max(1), most(|it| it.tool_calls));
        let task = Cost { model_calls, tool_calls, is_step_limit: flows.values().any(|it| it.is_step_limit) };
        // A task at a `Wait` lets the others run, and then runs again if they have made its reads stale.
        let may_wait = Spot::all(workflow).any(|spot| matches!(spot.action(workflow), Action::Wait(_)));
        let tasks = u64::from(workflow.limits.tasks) * if may_wait { 2 } else { 1 };
        let turn =
            Cost { model_calls: 1 + (task.model_calls - 1) * tasks, tool_calls: task.tool_calls * tasks, ..task };
        WorstCase { task, turn, flows }
    }

    /// The reads that a write's rules may have made again, because they lie before a barrier.
    fn renewals(&self, flow: &Flow, tool: &str) -> u64 {
        let workflow = self.workflow;
        let is_barrier = |it: &&State| workflow.writes(&it.action) || matches!(it.action, Action::Wait(_));
        if workflow.family(&flow.name).flat_map(|it| &it.states).filter(is_barrier).count() < 2 {
            return 0;
        }
        let calls = |(_, given): &(Name, Given)| match given {
            Given::EachRead { .. } => u64::MAX,
            Given::Read { .. } => 1,
            _ => 0,
        };
        workflow.rules.on(tool).flat_map(|rule| &rule.given).map(calls).fold(0, u64::saturating_add)
    }

    /// Whether a turn can make a call, come to a write, find an earlier read too old, and so have to make that call again.
    fn may_age_midway(&self, flow: &Flow) -> bool {
        let workflow = self.workflow;
        let looks = |action: &Action| {
            matches!(action, Action::Call(_) | Action::Extract(_) | Action::Compose(_)) && !workflow.writes(action)
        };
        let does = |action: &Action, what: &dyn Fn(&Action) -> bool| match action {
            Action::Run(run) => workflow.family(&run.flow).flat_map(|it| &it.states).any(|it| what(&it.action)),
            action => what(action),
        };
        let leads_to_write = |flow: &Flow, start: &State| {
            let (mut open, mut seen) = (vec![start], std::collections::BTreeSet::new());
            while let Some(state) = open.pop() {
                if does(&state.action, &|it| workflow.writes(it)) {
                    return true;
                }
                let next = state.action.exits().into_iter().filter(|(_, to)| seen.insert(*to));
                let is_consent = |it: &&State| matches!(it.action, Action::Confirm(_) | Action::Approve(_));
                open.extend(next.filter_map(|(_, to)| flow.state(to)).filter(|it| !is_consent(it)));
            }
            false
        };
        let states = || workflow.family(&flow.name).flat_map(|flow| flow.states.iter().map(move |state| (flow, state)));
        let can_age = self.refreshes(flow) > 0
            || states().any(|(_, state)| state.is_dated || matches!(state.action, Action::Run(_)))
            || states().filter(|(_, state)| looks(&state.action)).count() > 1;
        can_age && states().any(|(flow, state)| does(&state.action, &looks) && leads_to_write(flow, state))
    }

    /// A task runs a second time within a turn if the arguments of a call have moved since they were agreed to.
    fn runs(&self, flow: &Flow) -> u64 {
        if self.may_age_midway(flow) {
            return 2;
        }
        let can_move = |name: &Name| &**name == "today" || self.workflow.session.get(name).is_some_and(|it| !it.fixed);
        let agreed = self.workflow.family(&flow.name).flat_map(|flow| {
            flow.states.iter().filter_map(|state| match &state.action {
                Action::Confirm(Confirm { call, .. }) | Action::Approve(Approve { call, .. }) => flow.state(*call),
                _ => None,
            })
        });
        1 + u64::from(agreed.flat_map(|call| deciding(&call.action)).flat_map(Expr::names).any(|name| can_move(&name)))
    }

    /// The calls that it takes to read again every session value that a task of this flow uses.
    fn refreshes(&self, flow: &Flow) -> u64 {
        let workflow = self.workflow;
        let is_read =
            |name: &Name| workflow.family(&flow.name).flat_map(|it| &it.states).any(|it| it.reads.contains(name));
        let calls = |name: &Name| {
            let holds = |call: &Call| {
                call.into.as_ref() == Some(name) && workflow.tools.get(&call.tool).is_some_and(|it| it.write.is_none())
            };
            let sources = Spot::all(workflow).filter_map(|spot| match spot.action(workflow) {
                Action::Call(call) if holds(call) => Some(if call.args.each.is_some() { u64::MAX } else { 1 }),
                _ => None,
            });
            sources.max().unwrap_or(0)
        };
        workflow
            .session
            .iter()
            .filter(|(name, it)| !it.fixed && is_read(name))
            .map(|it| calls(it.0))
            .fold(0, u64::saturating_add)
    }

    /// The heaviest path through a flow, from any state.
    fn most(&self, flow: usize, weight: Weight<'_>, known: &mut Vec<Option<u64>>) -> u64 {
        if let Some(most) = known[flow] {
            return most;
        }
        let (graph, mut heaviest) = (self.turn_graph(flow), rustc_hash::FxHashMap::<Node, u64>::default());
        // Each component comes after all those that it leads to.
        for nodes in kosaraju_scc(&graph) {
            let mut own = 0u64;
            for action in nodes.iter().map(|node| node.0.action(self.workflow)) {
                own = own.saturating_add(match action {
                    Action::Run(run) if let Some(callee) = self.workflow.flows.get_index_of(&run.flow) => self
                        .most(callee, weight, known)
                        .saturating_mul(if run.args.each.is_some() { u64::MAX } else { 1 }),
                    other => weight(other),
                });
            }
            let after = nodes.iter().flat_map(|node| graph.neighbors(*node)).filter_map(|it| heaviest.get(&it)).max();
            let total = own.saturating_mul(self.passes(&graph, &nodes)).saturating_add(after.copied().unwrap_or(0));
            heaviest.extend(nodes.into_iter().map(|node| (node, total)));
        }
        *known[flow].insert(heaviest.into_values().max().unwrap_or(0))
    }

    fn turn_graph(&self, index: usize) -> DiGraphMap<Node, ()> {
        let (workflow, flow, mut graph) = (self.workflow, &self.workflow.flows[index], DiGraphMap::new());
        let spots = flow.states().map(|(state, _)| Spot { flow: index, state }).filter(|it| self.survey.may_reach(*it));
        for (spot, has_written) in spots.flat_map(|spot| [(spot, false), (spot, true)]) {
            let (from, action) = (graph.add_node((spot, has_written)), spot.action(workflow));
            for (exit, state) in action.exits().into_iter().filter(|it| self.survey.may_take((spot, it.0))) {
                let to = Spot { state, ..spot };
                let stops = match (action, to.action(workflow)) {
                    (Action::Confirm(_) | Action::Approve(_) | Action::Listen(_), _) => has_written,
                    // A signal may have come early, and a date may be over.
                    (_, Action::Wait(Wait { signal: None, due: Due::Seconds(_), .. })) => {
                        has_written || workflow.writes(action)
                    }
                    (Action::Retry(retry), Action::Ask(ask)) if let Form::Value { slot, .. } = &ask.form => {
                        exit == Exit::Next && retry.counter.is_some() && retry.clear.contains(slot)
                    }
                    _ => false,
                };
                if !stops {
                    graph.add_edge(from, (to, has_written || workflow.writes(action)), ());
                }
            }
        }
        graph
    }

    /// How often one turn can pass each state of a component.
    fn passes(&self, graph: &DiGraphMap<Node, ()>, nodes: &[Node]) -> u64 {
        let (mut retries, mut waits, mut free) = (0, 0, DiGraphMap::<Node, ()>::new());
        let inside: rustc_hash::FxHashSet<Node> = nodes.iter().copied().collect();
        for from in nodes {
            let action = from.0.action(self.workflow);
            for to in graph.neighbors(*from).filter(|to| inside.contains(to)) {
                match action {
                    Action::Retry(retry) if retry.exhausted != to.0.state => retries += u64::from(retry.times),
                    Action::Confirm(_) | Action::Approve(_) | Action::Listen(_) => waits += 1,
                    _ => _ = free.add_edge(*from, to, ()),
                }
            }
        }
        let repeated = if waits > 0 { MAX_ROUNDS as u64 + waits } else { 0 };
        if is_cyclic_directed(&free) { u64::MAX } else { 1 + retries + repeated }
    }
}
