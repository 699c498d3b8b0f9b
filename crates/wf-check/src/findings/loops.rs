//! Tasks that cannot end, and loops that need not stop. Both are read off the survey's worlds, which know more than
//! the graph: that an `Ask` passes a filled slot by, for one.

use std::collections::BTreeSet;

use petgraph::Incoming;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::FxHashSet;
use wf_lang::{Action, Name};

use super::{FindingKind, Findings};
use crate::listed;
use crate::paths::Spot;

impl Findings<'_> {
    /// The states with some world that leads to one of the endings that `counts`.
    fn leading_to(&self, counts: impl Fn(&Action) -> bool) -> FxHashSet<Spot> {
        let (workflow, survey) = (self.analysis.workflow, &self.analysis.survey);
        let mut open: Vec<usize> =
            survey.endings.iter().copied().filter(|it| counts(survey.spots[*it].action(workflow))).collect();
        let mut seen = vec![false; survey.spots.len()];
        while let Some(world) = open.pop() {
            if !std::mem::replace(&mut seen[world], true) {
                open.extend(survey.runs.neighbors_directed(world, Incoming));
            }
        }
        survey.spots.iter().zip(seen).filter_map(|(spot, is_seen)| is_seen.then_some(*spot)).collect()
    }

    pub(super) fn endless(&mut self) {
        let (workflow, survey) = (self.analysis.workflow, &self.analysis.survey);
        let (can_end, can_finish) = (self.leading_to(|_| true), self.leading_to(|it| !matches!(it, Action::Fallback)));
        let mut looping = FxHashSet::default();
        looping
            .extend(kosaraju_scc(&survey.runs).iter().filter(|it| it.len() > 1).flatten().map(|it| survey.spots[*it]));
        for (index, flow) in workflow.flows.values().enumerate().filter(|it| !survey.unfinished.contains(&it.0)) {
            let reached =
                flow.states().map(|(state, _)| Spot { flow: index, state }).filter(|it| survey.may_reach(*it));
            let stuck: Vec<Spot> = reached.filter(|it| it.state != flow.fallback && !can_finish.contains(it)).collect();
            // If it gets to an end of its own, it is the flow that runs it that cannot.
            if stuck.iter().any(|it| matches!(it.action(workflow), Action::End { .. })) {
                continue;
            }
            let written = stuck.into_iter().filter(|it| it.state(workflow).is_written());
            let (giving_up, endless): (Vec<Spot>, Vec<Spot>) = written.partition(|it| can_end.contains(it));
            let names = |spots: &[Spot]| listed(spots.iter().map(|it| &it.state(workflow).name));
            if !endless.is_empty() {
                let message = format!("no end of `{}` can be reached from {}", flow.name, names(&endless));
                let help = "give the loop an edge that leads to an `End`, or bound it with a `Retry`";
                self.add_at(FindingKind::NoEnd, &endless, message, Some(help.into()));
            } else if giving_up.iter().any(|it| looping.contains(it)) {
                let message = format!("from {}, `{}` can end only by its fallback", names(&giving_up), flow.name);
                let help = match giving_up
                    .iter()
                    .any(|it| matches!(it.action(workflow), Action::Retry(it) if it.clear.is_empty()))
                {
                    true => "a `Retry` that clears no slot tries the same answers again; give it `clear`",
                    false => "users can cancel; give them a way to finish too",
                };
                self.add_at(FindingKind::OnlyFallback, &giving_up, message, Some(help.into()));
            }
        }
    }

    pub(super) fn spinning(&mut self) {
        let (workflow, survey) = (self.analysis.workflow, &self.analysis.survey);
        let free = survey.runs.all_edges().filter(|edge| *edge.2).map(|(from, to, _)| (from, to));
        let free = DiGraphMap::<usize, ()>::from_edges(free);
        let cycles = kosaraju_scc(&free).into_iter().filter(|it| it.len() > 1);
        let cycles: BTreeSet<BTreeSet<Spot>> =
            cycles.map(|it| it.iter().map(|world| survey.spots[*world]).collect()).collect();
        for cycle in &cycles {
            if self.is_counted(cycle) || cycles.iter().any(|other| other != cycle && other.is_superset(cycle)) {
                continue;
            }
            let spots: Vec<Spot> = cycle.iter().copied().collect();
            let names = listed(spots.iter().map(|it| it.name(workflow)));
            let message = match spots.iter().any(|it| matches!(it.action(workflow), Action::Wait(_))) {
                true => format!("the loop through {names} can go on for ever by itself, as time passes"),
                false => format!("the loop through {names} has neither a wait nor a bound"),
            };
            let help = match spots.iter().find(|it| matches!(it.action(workflow), Action::Ask(_))) {
                Some(ask) => format!(
                    "`{}` does not wait once its slot is filled; go back through a `Retry` that clears it",
                    ask.state(workflow).name
                ),
                None => "go back through a `Retry`".into(),
            };
            self.add_at(FindingKind::UnboundedLoop, &spots, message, Some(help));
        }
    }

    /// Whether the loop moves a value on, as `n + 1` does, and a guard on that value leads out of it.
    fn is_counted(&self, cycle: &BTreeSet<Spot>) -> bool {
        let (workflow, survey) = (self.analysis.workflow, &self.analysis.survey);
        let is_moved = |name: &Name| {
            cycle.iter().any(|spot| matches!(spot.action(workflow), Action::Set { name: set, to, .. } if set == name && to.names().contains(name)))
        };
        cycle.iter().any(|spot| {
            let (state, exits) = (spot.state(workflow), spot.action(workflow).exits());
            let leaves =
                |(exit, to): &(_, _)| survey.may_take((*spot, *exit)) && !cycle.contains(&Spot { state: *to, ..*spot });
            matches!(state.action, Action::Branch { .. })
                && state.reads.iter().any(is_moved)
                && exits.iter().any(leaves)
        })
    }
}
