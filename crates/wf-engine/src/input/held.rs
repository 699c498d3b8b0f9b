//! Messages are held for the lists that a task has yet to load: "the blue bottle" comes before the order is read.

use wf_lang::{Name, Phrase, Type};

use super::admit::{Admitted, Sender, Target};
use crate::step::Engine;
use crate::task::{Heard, Presence, Task, Wait, slot_of};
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
        self.choices.heard.push(heard);
        self.choices.heard.drain(..self.choices.heard.len().saturating_sub(MAX_HELD));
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
            starts: commands.iter().any(|it| matches!(it, Admitted::Start(_) | Admitted::Query(_, Some(_)))),
            fills: !is_listening && filled().next().is_some(),
        })
    }

    /// `unclear` is the message before this one, if the user was asked what it meant.
    pub(super) fn keep_heard(&mut self, hearing: Option<Hearing>, unclear: Option<String>) {
        let (Some(Hearing { heard, starts, fills }), workflow) = (hearing, self.workflow) else { return };
        let will_choose = |flow: &Name| {
            workflow.flows.get(flow).is_some_and(|flow| workflow.slots_of(flow).iter().any(|(_, slot)| slot.chosen))
        };
        if let Some(proposal) = self.session.proposal.as_mut().filter(|it| it.flows.iter().any(will_choose)) {
            proposal.said = unclear.or(Some(heard.text));
            return;
        }
        // Only a reader that follows the conversation can tell which record "make that my default" means.
        let may_copy = |task: &Task| {
            let slots = workflow.flows.get(&task.flow).map(|flow| workflow.slots_of(flow)).unwrap_or_default();
            task.origin.words.is_some() && slots.iter().any(|(_, slot)| slot.has_fields())
        };
        let count = self.session.tasks.len();
        for (at, task) in
            self.session.tasks.iter_mut().enumerate().filter(|(_, task)| will_choose(&task.flow) || may_copy(task))
        {
            let is_new = task.choices.heard.is_empty() && task.wait.is_none();
            let is_running = at + 1 == count;
            if is_running
                && is_new
                && let Some(text) = unclear.clone()
            {
                task.hold(Heard { text, chose: None });
            }
            let has_yet_to_run = is_new && matches!(task.attention.presence, Presence::Queued | Presence::Recalled);
            if is_running && (starts || fills) || starts && has_yet_to_run {
                task.hold(heard.clone());
            }
        }
    }

    /// Takes what the conversation has said of a list that is now there.
    pub(crate) fn description(&mut self, reading: &Reading, slot: &Name, heard: &[String]) {
        self.session.current.awaiting = None;
        let is_about_slot = |command: &&Command| matches!(command, Command::Fill { slot: named, .. } | Command::Doubt { slot: named, .. } if slot_of(named) == &**slot);
        let words = self.users_words(&heard.join("\n"));
        for command in reading.commands.iter().take(super::MAX_COMMANDS).filter(is_about_slot) {
            let admitted = self.admit(command, Sender::Reader(&words));
            let Some(task) = self.session.tasks.last_mut() else { return };
            match admitted {
                Ok(Admitted::Fill(Target::Running, slot, values)) => {
                    for (key, value) in values {
                        match value {
                            Some(value) => _ = task.answers.latest.insert(key, value),
                            None if slot.has_fields() => _ = task.answers.reopened.insert(key),
                            None => {}
                        }
                    }
                }
                // Not even a lone option is then taken unasked.
                Ok(Admitted::Doubt(_, _, key, Doubt::NoSuchOption)) => {
                    task.answers.reopened.insert(key);
                    self.tell(Phrase::NoSuchOption, &[]);
                }
                Ok(Admitted::Doubt(_, _, key, why)) => self.narrow(&key, why),
                _ => {}
            }
        }
    }
}
