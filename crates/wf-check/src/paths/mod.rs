//! Running the graph on unknown values.
//!
//! A [`World`](world::World) stands for every run that has come to a state in some way. [`Stepper`] takes one past a
//! state, as the engine would. [`survey`] repeats that until it has covered all runs, which is what proves things.
//! [`search`] follows single paths exactly, to find conversations.

mod calls;
mod compare;
mod flows;
mod hints;
mod live;
mod plan;
mod rules;
mod search;
mod step;
mod store;
mod survey;
mod translate;
mod waits;
mod world;

pub(crate) use live::deciding;
pub(crate) use plan::{Plan, Step, Supply};
pub(crate) use search::{Goal, search};
#[cfg(test)]
pub(crate) use survey::survey_at;
pub(crate) use survey::{Survey, survey};

use wf_lang::{Exit, StateId};

/// A state, by the position of its flow in the workflow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Spot {
    pub(crate) flow: usize,
    pub(crate) state: StateId,
}

pub(crate) type Edge = (Spot, Exit);

impl Spot {
    pub(crate) fn action(self, workflow: &wf_lang::Workflow) -> &wf_lang::Action {
        &self.state(workflow).action
    }

    pub(crate) fn state(self, workflow: &wf_lang::Workflow) -> &wf_lang::State {
        &workflow.flows[self.flow].states[self.state.index()]
    }

    /// `flow.state`
    pub(crate) fn name(self, workflow: &wf_lang::Workflow) -> String {
        format!("{}.{}", workflow.flows[self.flow].name, self.state(workflow).name)
    }

    pub(crate) fn of(workflow: &wf_lang::Workflow, flow: &str, state: StateId) -> Option<Self> {
        Some(Self { flow: workflow.flows.get_index_of(flow)?, state })
    }

    pub(crate) fn all(workflow: &wf_lang::Workflow) -> impl Iterator<Item = Self> {
        let flows = workflow.flows.values().enumerate();
        flows.flat_map(|(flow, declared)| declared.states().map(move |(state, _)| Self { flow, state }))
    }
}
