//! Flows, states and cases that no conversation gets to.

use petgraph::algo::dominators::{Dominators, simple_fast};
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Bfs, NodeFiltered};
use petgraph::{Incoming, Outgoing};
use rustc_hash::FxHashSet;
use wf_lang::{Action, Exit, Expr, Target};

use super::{FindingKind, Findings};
use crate::listed;
use crate::paths::Spot;

/// One flow's graph, with its guards ignored.
struct Shape {
    graph: DiGraphMap<Spot, ()>,
    dominators: Dominators<Spot>,
}

impl Findings<'_> {
    pub(super) fn cut_off(&mut self, index: usize) {
        let (workflow, survey) = (self.analysis.workflow, &self.analysis.survey);
        let flow = &workflow.flows[index];
        let spot = |state| Spot { flow: index, state };
        let spots: Vec<Spot> = flow.states().map(|(state, _)| spot(state)).collect();
        let mut graph = DiGraphMap::new();
        for from in &spots {
            graph.add_node(*from);
            let exits = from.action(workflow).exits().into_iter().filter(|exit| exit.1 != flow.fallback);
            graph.extend(exits.map(|(_, to)| (*from, spot(to))));
        }
        let shape = Shape { dominators: simple_fast(&graph, spot(flow.start)), graph };
        let mut settled = self.meant_to_be_unreachable(&shape);
        if !survey.may_reach(spot(flow.start)) {
            if settled.is_empty() {
                let help = "no user or backend may start it, and no state that can be reached runs it";
                let message = format!("the flow `{}` is unreachable", flow.name);
                self.add(
                    FindingKind::UnreachableFlow,
                    vec![flow.name.to_string()],
                    flow.span,
                    message,
                    Some(help.into()),
                );
            }
            return;
        }
        for from in spots.iter().filter(|it| survey.may_reach(**it)) {
            let dead = from.action(workflow).exits().into_iter().filter(|(exit, _)| !survey.may_take((*from, *exit)));
            for (exit, to) in dead.filter(|it| !settled.contains(&spot(it.1))) {
                self.dead_edge(&shape, *from, exit, spot(to));
            }
        }
        // Those at the edge of an unreachable part come first, and stand for the states behind them.
        let mut lost: Vec<Spot> =
            spots.into_iter().filter(|it| !survey.may_reach(*it) && it.state(workflow).is_written()).collect();
        lost.sort_by_key(|it| {
            let mut sources = shape.graph.neighbors_directed(*it, Incoming).peekable();
            sources.peek().is_some() && sources.all(|source| !survey.may_reach(source))
        });
        for first in lost {
            let open = NodeFiltered::from_fn(&shape.graph, |it| !survey.may_reach(it) && !settled.contains(&it));
            let mut search = Bfs::new(&open, first);
            let mut behind: Vec<Spot> = std::iter::from_fn(|| search.next(&open)).collect();
            behind.retain(|it| it.state(workflow).is_written());
            if !settled.contains(&first) {
                self.unreachable(&shape, &behind);
                settled.extend(behind);
            }
        }
    }

    /// The targets of `Never` rules, with the unreachable states before and behind them.
    fn meant_to_be_unreachable(&self, shape: &Shape) -> FxHashSet<Spot> {
        let (workflow, survey) = (self.analysis.workflow, &self.analysis.survey);
        let is_forbidden = |spot: &Spot| {
            let tool = if let Action::Call(call) = spot.action(workflow) { Some(call.tool.clone()) } else { None };
            let state = Target::State(workflow.flows[spot.flow].name.clone(), spot.state);
            tool.map(Target::Tool).into_iter().chain([state]).any(|target| workflow.rules.forbidding(&target).is_some())
        };
        let leads_to_one = |spot: &Spot| match spot.action(workflow) {
            Action::Run(run) => {
                let family: Vec<_> =
                    workflow.family(&run.flow).filter_map(|it| workflow.flows.get_index_of(&it.name)).collect();
                !workflow.rules.never.is_empty()
                    && Spot::all(workflow).any(|it| family.contains(&it.flow) && is_forbidden(&it))
            }
            _ => is_forbidden(spot),
        };
        let (mut open, mut found): (Vec<Spot>, _) =
            (shape.graph.nodes().filter(leads_to_one).collect(), FxHashSet::default());
        while let Some(spot) = open.pop() {
            if !survey.may_reach(spot) && found.insert(spot) {
                open.extend([Incoming, Outgoing].into_iter().flat_map(|way| shape.graph.neighbors_directed(spot, way)));
            }
        }
        found
    }

    fn unreachable(&mut self, shape: &Shape, spots: &[Spot]) {
        let (workflow, survey) = (self.analysis.workflow, &self.analysis.survey);
        let Some((first, behind)) = spots.split_first() else { return };
        let sources = shape.graph.neighbors_directed(*first, Incoming).filter(|source| survey.may_reach(*source));
        let edges = sources.flat_map(|source| {
            let (state, exits) = (source.state(workflow), source.action(workflow).exits().into_iter());
            exits
                .filter(|it| it.1 == first.state)
                .map(|(exit, _)| format!("{}.{}", state.name, state.action.exit_name(exit)))
        });
        let mut help = match &edges.collect::<Vec<_>>()[..] {
            [] => "no edge leads here from a state that can be reached".into(),
            [edge] => format!("the edge `{edge}` leads here, and is never taken"),
            edges => format!("the edges {} lead here, and are never taken", listed(edges)),
        };
        if !behind.is_empty() {
            help += &format!("; this also cuts off {}", listed(behind.iter().map(|it| &it.state(workflow).name)));
        }
        let message = format!("the state `{}` is unreachable", first.name(workflow));
        self.add_at(FindingKind::UnreachableState, spots, message, Some(help));
    }

    fn dead_edge(&mut self, shape: &Shape, from: Spot, exit: Exit, to: Spot) {
        let (workflow, name) = (self.analysis.workflow, from.name(self.analysis.workflow));
        let state = from.state(workflow);
        match (&state.action, exit) {
            // A requirement that is tested a second time, or met by whatever runs the flow, is no mistake.
            _ if !state.is_written() => {}
            (Action::Branch { cases, .. }, Exit::Case(at)) if self.analysis.survey.shadowed.contains(&(from, exit)) => {
                let message =
                    format!("case {} of `{name}` is shadowed: an earlier case holds whenever it does", at + 1);
                let help = Some(
                    "the first case that holds is taken: narrow the earlier guards, move this one up, or remove it"
                        .into(),
                );
                self.add(FindingKind::ShadowedCase, vec![name], cases[at].0.span, message, help);
            }
            (Action::Branch { cases, is_requirement, .. }, Exit::Case(at)) => {
                let what = if *is_requirement { "the guard".into() } else { format!("case {}", at + 1) };
                let message = format!("{what} of `{name}` is dead: it never holds there");
                let help = self.earlier_guards(shape, from, &cases[at].0);
                self.add(FindingKind::DeadCase, vec![name], cases[at].0.span, message, help);
            }
            (action, Exit::Otherwise | Exit::Empty | Exit::On(_) | Exit::Any(_))
                if *to.state(workflow).name == format!("{}.{}", state.name, action.exit_name(exit)) =>
            {
                let message = format!("the ending on `{}` of `{name}` is unreachable", action.exit_name(exit));
                self.add_at(FindingKind::DeadEnding, &[to], message, None);
            }
            _ => {}
        }
    }

    /// The nearest guards that every path to a state passes, and that speak of what `guard` does.
    fn earlier_guards(&self, shape: &Shape, spot: Spot, guard: &Expr) -> Option<String> {
        let (workflow, names) = (self.analysis.workflow, guard.names());
        let quoted = shape.dominators.strict_dominators(spot)?.filter_map(|earlier| {
            let Action::Branch { cases, .. } = earlier.action(workflow) else { return None };
            let (related, _) = cases.iter().find(|case| case.0.names().iter().any(|name| names.contains(name)))?;
            Some(format!("`{}` at `{}`", workflow.written(related.span), earlier.state(workflow).name))
        });
        let quoted: Vec<String> = quoted.take(3).collect();
        (!quoted.is_empty()).then(|| format!("every path to it has already tested {}", quoted.join(", and ")))
    }
}
