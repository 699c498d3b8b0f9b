//! What a message asks for beside a yes or a no. The answer has its effect first, and then the rest is handled.

use serde::{Deserialize, Serialize};

use super::Grasp;
use crate::step::Engine;
use crate::task::{Presence, Wait};
use crate::{Command, Reading, Repair};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rest {
    commands: Vec<Command>,
    text: String,
    /// How many tasks there were at the answer. With fewer, the one that it was for has ended.
    tasks: usize,
}

/// Whether it leaves the pending question as it was.
fn is_beside(command: &Command) -> bool {
    match command {
        Command::Fill { .. } | Command::Doubt { .. } | Command::Label(_) | Command::Leave => false,
        Command::Repair(repair) => !matches!(repair, Repair::Cancel | Repair::CancelAll | Repair::Wait | Repair::Skip),
        _ => true,
    }
}

impl Engine<'_> {
    /// Keeps the commands for later, if the reading answers a `Confirm` and asks for something else too.
    pub(super) fn rest_of(&self, reading: &Reading, text: &str) -> Option<Rest> {
        let task = self.session.tasks.last()?;
        let is_answer = matches!(task.wait, Some(Wait::Confirm { .. }))
            && self.session.person.is_none()
            && self.session.proposal.is_none();
        // Asking for the task that is being agreed to is part of the yes.
        let restates = |it: &&Command| matches!(it, Command::Start { flow, another: false, .. } if *flow == task.flow);
        let changes = reading.commands.iter().filter(restates).any(|it| !it.values().is_empty());
        let is_kept = |it: &&Command| !restates(it) && !matches!(it, Command::Text(_));
        let commands: Vec<Command> = reading.commands.iter().filter(is_kept).cloned().collect();
        let follows = match reading.agreement? {
            true => !reading.commands.is_empty(),
            false => commands.iter().any(|it| !matches!(it, Command::Topic(_))),
        };
        let rest = Rest { commands, text: text.to_owned(), tasks: self.session.tasks.len() };
        (is_answer && follows && !changes && rest.commands.iter().all(is_beside)).then_some(rest)
    }

    pub(crate) fn has_rest(&self) -> bool {
        self.session.current.rest.is_some()
    }

    pub(crate) fn is_rest_due(&self) -> bool {
        self.session.current.rest.as_ref().is_some_and(|it| self.session.tasks.len() < it.tasks)
    }

    pub(crate) fn take_rest(&mut self) {
        let Some(Rest { mut commands, text, tasks }) = self.session.current.rest.take() else { return };
        if commands.is_empty() || self.session.person.is_some() {
            return;
        }
        // A further request waits for those that were made before it.
        let goes_on = self.session.tasks.len() >= tasks;
        let is_busy = self.session.tasks.last().is_some_and(|it| goes_on || it.attention.presence == Presence::Queued);
        for command in &mut commands {
            if let Command::Start { later, .. } = command {
                *later = is_busy;
            }
        }
        self.hear(&Reading { commands, ..Reading::default() }, &text, None, Grasp::Aside);
        self.session.current.was_agreement = true;
    }
}
