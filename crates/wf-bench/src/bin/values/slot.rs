//! A slot of a real workflow, so that types and settings are made as the product makes them.

use jiff::civil::Date;
use wf_lang::{Json, Type};
use wf_text::parse::{self, Setting};

use crate::Failure;
use crate::score::{Case, Taken, number};

pub(crate) struct Slot {
    pub ty: Type,
    pub setting: Setting,
}

impl Slot {
    pub(crate) fn new(declaration: &str, currency: &str, locale: &str, today: Date) -> Result<Self, Failure> {
        let text = format!(
            r#"Workflow(
                format: 1, name: "values", currency: "{currency}", locale: "{locale}",
                types: {{"Asked": {declaration}}},
                flows: {{"ask": Flow(slots: {{"value": "Asked"}}, states: {{"ask": Ask(slot: "value", say: "?")}})}},
            )"#
        );
        let workflow = wf_lang::load("values.ron", text.as_bytes(), &mut |_| Err("there is one file".to_owned()))?;
        let slot = workflow.flows.get("ask").and_then(|flow| flow.slots.get("value")).ok_or("the slot is gone")?;
        Ok(Self { ty: slot.ty.clone(), setting: Setting { today, locale: workflow.locale } })
    }

    /// What the slot would take from a message: the parsers' values that its type admits.
    pub(crate) fn case(&self, text: &str, gold: Vec<Vec<String>>) -> Case {
        let taken = |find: parse::Find<Json>| {
            let value = self.ty.decode(&find.value.ok()?).ok()?.to_json();
            let value = number(&value.as_str().map_or_else(|| value.to_string(), str::to_owned));
            Some(Taken { value, is_distinctive: find.is_distinctive })
        };
        let found = parse::values(&parse::clean(text), &self.ty, self.setting).into_iter().filter_map(taken).collect();
        Case { text: text.to_owned(), gold, found }
    }
}
