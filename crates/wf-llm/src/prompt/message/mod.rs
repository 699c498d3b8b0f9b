//! A user's message, or a list that has just arrived, in the light of the conversation.

mod answer;
mod form;
mod instructions;
mod lists;
mod situation;

use wf_engine::Menu;
use wf_lang::Json;
use wf_reader::{Reader, Verified};

use super::mask::Mask;
use crate::llm::Prompt;
use form::Form;
use lists::Lists;

pub(crate) struct Understanding<'a> {
    menu: &'a Menu<'a>,
    reader: &'a Reader,
    form: Form<'a>,
    lists: Lists<'a>,
    mask: Mask<'a>,
    situation: String,
}

impl<'a> Understanding<'a> {
    pub(crate) fn new(menu: &'a Menu<'a>, reader: &'a Reader) -> Self {
        let (form, lists, mut mask) = (Form::new(menu.workflow), Lists::new(menu), Mask::new(menu));
        let situation = situation::describe(menu, &form, &lists, &mut mask);
        Self { menu, reader, form, lists, mask, situation }
    }

    /// Only `user` differs between the calls for one version of a workflow, so providers can cache the rest.
    pub(crate) fn prompt(&self) -> Prompt {
        let (system, shape) = (instructions::write(&self.form), self.form.shape());
        Prompt { system, user: self.situation.clone(), shape, answer_chars: 0 }
    }

    pub(crate) fn accept(&self, answer: &Json) -> Verified {
        self.reader.verify(self.menu, self.proposal(answer))
    }
}
