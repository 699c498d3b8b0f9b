//! Which states and edges some conversations got to.

use rustc_hash::FxHashSet;
use serde::Serialize;
use wf_engine::Visit;
use wf_lang::{Action, Exit, Target};

use crate::Analysis;
use crate::paths::Spot;

#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Coverage {
    /// Named `flow.state`. Inline endings count as states.
    pub states: Tally,
    /// Named `flow.state -> edge`.
    pub edges: Tally,
    /// The writes that the workflow may make, and that nothing made.
    pub writes_not_reached: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Tally {
    pub reached: usize,
    pub proved_unreachable: Vec<String>,
    /// Neither reached nor proved unreachable.
    pub not_reached: Vec<String>,
}

impl Coverage {
    /// Everything was reached, or is proved unreachable.
    pub fn is_complete(&self) -> bool {
        self.states.not_reached.is_empty() && self.edges.not_reached.is_empty()
    }
}

impl Analysis<'_> {
    pub fn coverage<'v>(&self, visits: impl IntoIterator<Item = &'v Visit>) -> Coverage {
        let placed = |visit: &Visit| Some((Spot::of(self.workflow, &visit.flow, visit.state)?, visit.exit));
        let visited: FxHashSet<(Spot, Option<Exit>)> = visits.into_iter().filter_map(placed).collect();
        let mut coverage = Coverage::default();
        // Nobody wrote the states that test a flow's `requires`.
        for spot in Spot::all(self.workflow).filter(|spot| !spot.state(self.workflow).name.starts_with("<requires")) {
            let (action, name) = (spot.action(self.workflow), spot.name(self.workflow));
            // Every flow has a fallback state, whether or not it needs one.
            if spot.state != self.workflow.flows[spot.flow].fallback || self.survey.may_reach(spot) {
                coverage.states.count(name.clone(), visited.contains(&(spot, None)), self.survey.may_reach(spot));
            }
            for (exit, _) in action.exits() {
                let (name, is_taken) =
                    (format!("{name} -> {}", action.exit_name(exit)), visited.contains(&(spot, Some(exit))));
                coverage.edges.count(name, is_taken, self.survey.may_take((spot, exit)));
            }
        }
        for tool in self.workflow.tools.values().filter(|tool| tool.write.is_some()) {
            let calls_it =
                |spot: &Spot| matches!(spot.action(self.workflow), Action::Call(call) if call.tool == tool.name);
            let calls: Vec<Spot> =
                Spot::all(self.workflow).filter(calls_it).filter(|it| self.survey.may_reach(*it)).collect();
            let is_made = |spot: &Spot| {
                [Exit::Next, Exit::Refused, Exit::Failed].iter().any(|exit| visited.contains(&(*spot, Some(*exit))))
            };
            let is_forbidden = self.workflow.rules.forbidding(&Target::Tool(tool.name.clone())).is_some();
            if !calls.is_empty() && !is_forbidden && !calls.iter().any(is_made) {
                coverage.writes_not_reached.push(tool.name.to_string());
            }
        }
        coverage
    }
}

impl Tally {
    pub fn total(&self) -> usize {
        self.reached + self.proved_unreachable.len() + self.not_reached.len()
    }

    fn count(&mut self, name: String, is_reached: bool, is_possible: bool) {
        match (is_reached, is_possible) {
            (true, _) => self.reached += 1,
            (false, true) => self.not_reached.push(name),
            (false, false) => self.proved_unreachable.push(name),
        }
    }
}
