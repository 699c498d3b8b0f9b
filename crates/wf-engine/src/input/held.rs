//! Messages are held for the lists that a task has yet to load: "the blue bottle" comes before the order is read.

use wf_lang::{Name, Phrase, Type};

use super::admit::{Admitted, Sender, Target};
use crate::step::Engine;
use crate::task::{Heard, Presence, Task, Wait};
use crate::{Command, Doubt, Reading};

const MAX_HELD: usize = 8;
const MAX_HELD_BYTES: usize = 2_000;

/// A message, before it has had its effect.
pub(super) struct Hearing {
    heard: Heard,
    starts: bool,
    fills: bool,
}

/// Of one element, whether the slot takes one or several.
pub(crate) fn kind(ty: &Type) -> String {
    if let Type::List(element) = ty.required() { element.to_string() } else { ty.required().to_string() }
}

impl Task {
    fn hold(&mut self, heard: Heard) {
        self.heard.push(heard);
        self.heard.drain(..self.heard.len().saturating_sub(MAX_HELD));
    }
}

impl Engine<'_> {
    pub(super) fn hearing(&self, commands: &[Admitted<'_>], text: &str) -> Option<Hearing> {
        let is_listening = self.session.tasks.last().is_some_and(|task| task.wait == Some(Wait::Listen));
        let filled =
            || commands.iter().filter_map(|it| if let Admitted::Fill(_, slot, _) = it { Some(slot) } else { None });
        let chose = filled().find(|it| it.chosen).map(|it| kind(&it.ty));
        (text.len() <= MAX_HELD_BYTES).then(|| Hearing {
            heard: Heard { text: text.to_owned(), chose },
            starts: commands.iter().any(|it| matches!(it, Admitted::Start(_))),
            fills: !is_listening && filled().next().is_some(),
        })
    }

    /// `unclear` is the message before this one, if the user was asked what it meant.
    pub(super) fn keep_heard(&mut self, hearing: Option<Hearing>, unclear: Option<String>) {
        let (Some(Hearing { heard, starts, fills }), workflow) = (hearing, self.workflow) else { return };
        let will_choose = |flow: &Name| {
            workflow.flows.get(flow).is_some_and(|flow| workflow.slots_of(flow).iter().any(|it| it.1.chosen))
        };
        if let Some(proposal) = self.session.proposal.as_mut().filter(|it| it.flows.iter().any(will_choose)) {
            proposal.said = unclear.or(Some(heard.text));
            return;
        }
        let count = self.session.tasks.len();
        for (at, task) in self.session.tasks.iter_mut().enumerate().filter(|it| will_choose(&it.1.flow)) {
            let is_new = task.heard.is_empty() && task.wait.is_none();
            let is_running = at + 1 == count;
            if let Some(text) = unclear.clone().filter(|_| is_running && is_new) {
                task.hold(Heard { text, chose: None });
            }
            if is_running && (starts || fills) || starts && is_new && task.standing == Presence::Queued {
                task.hold(heard.clone());
            }
        }
    }

    /// Takes what the messages that were held say of a list that is now there.
    pub(crate) fn description(&mut self, reading: &Reading, slot: &Name, heard: &[String]) {
        self.session.current.awaiting = None;
        let is_about_slot = |command: &&Command| matches!(command, Command::Fill { slot: named, .. } | Command::Doubt { slot: named, .. } if named == slot);
        let admitted =
            reading.commands.iter().find(is_about_slot).map(|it| self.admit(it, Sender::Reader(&heard.join("\n"))));
        let Some(task) = self.session.tasks.last_mut() else { return };
        match admitted {
            Some(Ok(Admitted::Fill(Target::Running, _, values))) => {
                task.answers.extend(values.into_iter().filter_map(|(key, value)| Some((key, value?))));
            }
            // Not even a lone option is then taken unasked.
            Some(Ok(Admitted::Doubt(_, _, key, Doubt::NoSuchOption))) => {
                task.reopened.insert(key);
                self.tell(Phrase::NoSuchOption, &[]);
            }
            Some(Ok(Admitted::Doubt(_, _, key, why))) => self.narrow(&key, why),
            _ => {}
        }
    }
}
