//! Who is acting in a session, and on whose word.

use wf_lang::{Name, Party, Workflow};

use crate::Session;
use crate::session::Awaiting;
use crate::task::Frame;

impl Session {
    fn frames(&self) -> &[Frame] {
        self.tasks.last().map_or(&[], |task| &task.position.frames)
    }

    /// The innermost of the running task's.
    pub fn flow(&self) -> Option<&Name> {
        self.frames().last().map(|it| &it.flow)
    }

    /// Those of the running flow and of the flows that ran it, the innermost last.
    pub fn agents<'a>(&self, workflow: &'a Workflow) -> Vec<&'a Name> {
        let mut agents = Vec::new();
        for agent in self.frames().iter().filter_map(|it| workflow.flows.get(&it.flow)?.agent.as_ref()) {
            agents.retain(|it| *it != agent);
            agents.push(agent);
        }
        agents
    }

    /// Those that the awaited reading is for. A user's message may be for any flow, so reading it is no agent's work.
    pub fn modelling_agents<'a>(&self, workflow: &'a Workflow) -> Vec<&'a Name> {
        match self.current.awaiting {
            Some(Awaiting::Extraction { .. } | Awaiting::Composition { .. }) => self.agents(workflow),
            _ => vec![],
        }
    }

    /// Who agreed to the write in flight.
    pub fn consent(&self) -> impl Iterator<Item = &Party> {
        let progress = self.frames().last().and_then(|it| it.progress.as_ref());
        progress.into_iter().flat_map(|it| &it.consents).map(|it| &it.by)
    }
}
