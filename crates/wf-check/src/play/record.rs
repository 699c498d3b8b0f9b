//! What happened in a conversation.

use wf_engine::{Denial, Effect, Ground, Step, Visit};
use wf_lang::Workflow;

use crate::paths::{Goal, Spot};

pub(crate) struct Played<'a> {
    pub(super) workflow: &'a Workflow,
    pub(super) steps: Vec<Step>,
    pub(super) visits: Vec<Visit>,
    /// For each step, how many visits there were after it.
    pub(super) visited: Vec<usize>,
}

/// A conversation up to the end of the turn that met a goal.
#[derive(Clone)]
pub(crate) struct Witness {
    pub(crate) steps: Vec<Step>,
    /// The state at which the engine denied a call.
    pub(crate) site: Option<Spot>,
}

impl Played<'_> {
    pub(crate) fn goals(&self) -> impl Iterator<Item = Goal> {
        (0..self.steps.len()).flat_map(|step| self.goals_of(step))
    }

    pub(crate) fn ran_away(&self) -> bool {
        self.steps.iter().flat_map(|step| &step.1).any(Effect::is_runaway)
    }

    pub(super) fn visits_of(&self, step: usize) -> &[Visit] {
        &self.visits[step.checked_sub(1).map_or(0, |before| self.visited[before])..self.visited[step]]
    }

    pub(super) fn spot(&self, visit: &Visit) -> Option<Spot> {
        Spot::of(self.workflow, &visit.flow, visit.state)
    }

    fn goals_of(&self, step: usize) -> impl Iterator<Item = Goal> {
        let places = self.visits_of(step).iter().filter_map(|visit| {
            let spot = self.spot(visit)?;
            Some(visit.exit.map_or(Goal::State(spot), |exit| Goal::Edge((spot, exit))))
        });
        places.chain(self.steps[step].1.iter().filter_map(|effect| match effect {
            Effect::Call(call) => Some(Goal::Call(call.tool.clone())),
            Effect::Denied(Denial { target, ground: Ground::Never, .. }) => Some(Goal::Call(target.clone())),
            Effect::Denied(Denial { target, ground: Ground::Rule(name), .. }) => {
                Some(Goal::Breach(target.clone(), name.clone()))
            }
            _ => None,
        }))
    }

    pub(crate) fn until(&self, goal: &Goal) -> Witness {
        let met = (0..self.steps.len()).find(|step| self.goals_of(*step).any(|it| it == *goal)).unwrap_or(0);
        let is_reply = |step: &usize| matches!(self.steps[*step].1.last(), Some(Effect::Reply(_)));
        let end = (met..self.steps.len()).find(is_reply).map_or(self.steps.len(), |last| last + 1);
        let visits = if met < self.steps.len() { self.visits_of(met) } else { &[] };
        let is_site = |spot: &Spot| matches!((spot.action(self.workflow), goal), (wf_lang::Action::Call(call), Goal::Breach(tool, _)) if call.tool == *tool);
        let site = visits.iter().filter(|it| it.exit.is_none()).filter_map(|it| self.spot(it)).rfind(is_site);
        Witness { steps: self.steps[..end].to_vec(), site }
    }
}
