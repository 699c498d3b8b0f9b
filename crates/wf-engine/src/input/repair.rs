//! Inputs that are about the conversation itself. None of them uses up a re-ask.

use wf_lang::{Action, Phrase, State, Value};

use super::Grasp;
use crate::session::Prompt;
use crate::step::{Engine, texts};
use crate::task::Wait;
use crate::{Effect, Repair};

impl Engine<'_> {
    pub(super) fn answer_question(&mut self, topic: &str) -> Grasp {
        let Some(topic) = self.workflow.topics.get(topic) else { return Grasp::Nothing };
        self.tell(Phrase::Answer, &[Value::text(topic.answer.as_str()), Value::text(topic.source.as_str())]);
        Grasp::Aside
    }

    pub(super) fn small_talk(&mut self, repair: Repair) -> Grasp {
        match (repair, self.session.tasks.last()) {
            (Repair::Greeting, None) => self.tell(Phrase::Greeting, &[self.tasks_on_offer()]),
            (Repair::Greeting, Some(_)) => self.tell(Phrase::Hello, &[]),
            (Repair::Thanks, _) => self.tell(Phrase::Thanks, &[]),
            (Repair::Goodbye, task) => {
                // Whoever leaves at a question may believe that it is all done.
                if let Some(task) = task.filter(|it| matches!(it.wait, Some(Wait::Answer(_) | Wait::Confirm { .. }))) {
                    self.tell(Phrase::LeftOpen, &[self.describe(task)]);
                }
                self.fall_silent(Phrase::Goodbye);
            }
            (Repair::Wait, _) => self.fall_silent(Phrase::Wait),
            (Repair::Help, _) => {
                self.tell(Phrase::Help, &[self.tasks_on_offer()]);
                // A question's second wording is the one that spells out its answers.
                self.session.current.prompt = Prompt::Again;
            }
            (Repair::Question, _) => self.tell(Phrase::NoAnswer, &[]),
            (Repair::Beyond, _) => self.tell(Phrase::Beyond, &[]),
            (Repair::PartMissed, _) => self.tell(Phrase::PartMissed, &[]),
            (Repair::TooLong, _) => self.tell(Phrase::TooLong, &[]),
            (Repair::Remark, _) => {
                // A model may have acknowledged it already.
                if !self.effects.iter().any(|it| matches!(it, Effect::Say(_))) {
                    self.tell(Phrase::Remark, &[]);
                }
                self.idle_prompt();
            }
            (Repair::Why, _) => return self.explain(None),
            (Repair::Repeat, Some(_)) => self.session.current.prompt = Prompt::Repeat,
            (Repair::Status, Some(_)) => _ = self.tell_deeds(),
            (Repair::Repeat | Repair::Status, None) => {
                self.tell_last_deeds();
                self.idle_prompt();
            }
            (Repair::Skip | Repair::Cancel | Repair::CancelAll | Repair::Person, _) => return Grasp::Nothing,
        }
        Grasp::Aside
    }

    /// Says why a slot is asked for, or else why the pending question is.
    pub(super) fn explain(&mut self, slot: Option<&str>) -> Grasp {
        let flow =
            self.session.tasks.last().map(|task| &task.flow).or(self.session.past.finished.as_ref().map(|it| &it.flow));
        let mut states = flow.into_iter().flat_map(|flow| self.workflow.family(flow)).flat_map(|flow| &flow.states);
        let asks_for_it =
            |state: &&State| matches!((&state.action, slot), (Action::Ask(ask), Some(slot)) if ask.form.asks_for(slot));
        let state = if slot.is_some() { states.find(asks_for_it) } else { self.state().ok() };
        match (state.and_then(|state| self.reason(state)), flow) {
            (Some(reason), _) => self.say(reason),
            (None, Some(flow)) if state.is_some() => self.tell(Phrase::Why, &[self.about(flow)]),
            (None, _) => self.tell(Phrase::NoAnswer, &[]),
        }
        Grasp::Aside
    }

    fn fall_silent(&mut self, phrase: Phrase) {
        self.tell(phrase, &[]);
        self.session.current.prompt = Prompt::Silent;
    }

    pub(super) fn tell_last_deeds(&mut self) -> bool {
        self.tell_done(texts(self.session.past.finished.iter().flat_map(|it| &it.deeds.done)))
    }

    /// Between tasks there is no pending question to come back to, so this asks the open one.
    pub(super) fn idle_prompt(&mut self) -> Grasp {
        if self.session.tasks.is_empty() {
            self.tell(Phrase::Ready, &[]);
        }
        Grasp::Aside
    }

    /// `moving_on` says that the same message starts something else.
    pub(super) fn cancel_asked(&mut self, all: bool, moving_on: bool) {
        let declines_proposal = self.session.proposal.take().is_some();
        if !self.session.tasks.is_empty() {
            return self.cancel(all);
        }
        if moving_on {
            return;
        }
        if !declines_proposal && self.tell_last_deeds() {
            let deeds = self.session.past.finished.as_ref().map(|it| it.deeds.clone()).unwrap_or_default();
            self.offer_remedy(&deeds);
        } else {
            self.tell(Phrase::NothingToCancel, &[]);
        }
    }
}
