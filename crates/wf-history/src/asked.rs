//! What a reader was asked: the closed menu that its prompt, or its parsers, were made from.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wf_engine::{Menu, Question};
use wf_lang::Name;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Asked {
    /// `request`, `slots`, `listen`, `confirm`, `proposal`, `waiting`, `description`, `extract` or `compose`.
    pub question: Name,
    /// Those that it could start.
    pub flows: Vec<Name>,
    pub slots: Vec<AskedSlot>,
    pub labels: Vec<Name>,
    /// Of an `Extract` or a `Compose`.
    pub instructions: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AskedSlot {
    pub name: Name,
    #[serde(rename = "type")]
    pub ty: String,
    /// The pending question is about it. The others can be given early, or corrected.
    pub pending: bool,
}

impl Asked {
    pub(crate) fn of(menu: &Menu<'_>) -> Self {
        let (question, labels, instructions) = match menu.question {
            Question::Open { .. } => ("request", &[][..], None),
            Question::Slots => ("slots", &[][..], None),
            Question::Listen(labels) => ("listen", labels, None),
            Question::Confirm { .. } => ("confirm", &[][..], None),
            Question::Proposal(_) => ("proposal", &[][..], None),
            Question::Waiting => ("waiting", &[][..], None),
            Question::Description => ("description", &[][..], None),
            Question::Extraction(state) => ("extract", &[][..], Some(&state.instructions)),
            Question::Composition { state, .. } => ("compose", &[][..], Some(&state.instructions)),
        };
        let slots = menu.slots.iter().map(|it| AskedSlot {
            name: it.name.clone(),
            ty: it.slot.ty.to_string(),
            pending: it.asked.is_some(),
        });
        Self {
            question: question.into(),
            flows: menu.flows.iter().map(|it| it.name.clone()).collect(),
            slots: slots.collect(),
            labels: labels.iter().map(|it| it.name.clone()).collect(),
            instructions: instructions.filter(|it| !it.is_empty()).cloned(),
        }
    }
}
