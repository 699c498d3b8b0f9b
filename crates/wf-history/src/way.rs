//! The way that a conversation has gone through the graphs of its flows.

use schemars::JsonSchema;
use serde::Serialize;
use wf_engine::{Effect, Session, Step, Visit, step_traced};
use wf_lang::{Name, StateId, Workflow};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Place {
    pub flow: Name,
    pub state: Name,
    /// What to show for the state.
    pub title: String,
    /// The state's among those of its flow. Two inline endings can share a name.
    pub index: usize,
}

/// A state that has run, or with an `exit` an edge that was taken from it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Hop {
    pub flow: Name,
    pub index: usize,
    pub exit: Option<String>,
    /// The latest turn to go this way.
    pub turn: u64,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Way {
    /// Each once. Of a flow that has been run several times as a task, only the latest.
    pub hops: Vec<Hop>,
    /// Where it waits, after the states that have run that one's flow; or else the state that ran last.
    pub at: Vec<Place>,
    /// No task is in progress.
    pub ended: bool,
    /// The flows whose hops belong to a task that has ended.
    #[serde(skip)]
    past: Vec<Name>,
}

impl Place {
    pub(crate) fn of(workflow: &Workflow, flow: &Name, id: StateId) -> Option<Self> {
        let state = workflow.flows.get(flow)?.state(id)?;
        Some(Self { flow: flow.clone(), state: state.name.clone(), title: state.title(), index: id.index() })
    }
}

impl Way {
    /// Of steps from the start of a session, as far as they can be taken.
    pub fn of(workflow: &Workflow, steps: &[Step]) -> Self {
        let (mut way, mut session) = (Self::default(), Session::default());
        for Step(event, _) in steps {
            let mut visits = Vec::new();
            let Ok(effects) = step_traced(workflow, &mut session, event, &mut visits) else { break };
            way.follow(workflow, &session, &visits, &effects);
        }
        way
    }

    /// `session` is as the step has left it.
    pub(crate) fn follow(&mut self, workflow: &Workflow, session: &Session, visits: &[Visit], effects: &[Effect]) {
        for Visit { flow, state, exit } in visits {
            if self.past.contains(flow) {
                self.past.retain(|it| it != flow);
                self.hops.retain(|it| it.flow != *flow);
            }
            let (index, exit, turn) = (state.index(), exit.map(|it| it.id()), session.turn());
            match self.hops.iter_mut().find(|it| (it.index, &it.flow, &it.exit) == (index, flow, &exit)) {
                Some(known) => known.turn = turn,
                None => self.hops.push(Hop { flow: flow.clone(), index, exit, turn }),
            }
        }
        let places: Vec<_> = session.places().filter_map(|(flow, id)| Place::of(workflow, flow, id)).collect();
        for effect in effects {
            if let Effect::Ended(ended) = effect {
                let family = workflow.family(&ended.flow).map(|it| it.name.clone());
                self.past.extend(family.filter(|flow| places.iter().all(|it| it.flow != *flow)));
            }
        }
        self.ended = places.is_empty();
        match visits.last() {
            _ if !self.ended => self.at = places,
            Some(last) => self.at = Place::of(workflow, &last.flow, last.state).into_iter().collect(),
            None => {}
        }
    }
}
