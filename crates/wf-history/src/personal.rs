//! What masking and finding a customer share: a session's versions, the values in its events, and watching it run.

use std::collections::BTreeSet;

use wf_engine::{Command, Event, Glimpse};
use wf_lang::{Json, Name, Workflow};

use crate::Recording;
use crate::recording::{RecordedTurn, Retaker};

/// The declared name in a key such as `verify/address.zip`.
pub(crate) fn declared(key: &str) -> &str {
    let name = key.rsplit('/').next().unwrap_or(key);
    name.split('.').next().unwrap_or(name)
}

/// The values that an event gives to names, whether or not they are taken.
pub(crate) fn given(event: &Event) -> Vec<(&Name, &Json)> {
    let (commands, facts): (&[Command], _) = match event {
        Event::Message { facts, .. } => (&[], Some(facts)),
        Event::Typed(typed) => (&typed.commands, Some(&typed.facts)),
        Event::Reading(reading) => (&reading.commands, None),
        _ => (&[], None),
    };
    facts.into_iter().flatten().chain(commands.iter().flat_map(Command::values)).collect()
}

pub(crate) fn leaves(value: &Json, found: &mut BTreeSet<String>) {
    match value {
        Json::String(text) => _ = found.insert(text.clone()),
        Json::Number(number) => _ = found.insert(number.to_string()),
        Json::Array(elements) => elements.iter().for_each(|it| leaves(it, found)),
        Json::Object(fields) => fields.values().for_each(|it| leaves(it, found)),
        Json::Null | Json::Bool(_) => {}
    }
}

impl Recording {
    /// Its own versions and the current one, each once. A mark in any of them counts for the whole session.
    pub(crate) fn versions(&self) -> Vec<&Workflow> {
        let mut seen = BTreeSet::new();
        self.records.iter().map(|it| &*it.0).chain(self.current.as_deref()).filter(|it| seen.insert(&it.hash)).collect()
    }

    /// Also those that were acknowledged and have not had their turn.
    pub(crate) fn events(&self) -> impl Iterator<Item = (&Workflow, &Event)> {
        self.records.iter().flat_map(|(workflow, record)| {
            let events = record.steps.iter().map(|it| &it.0).chain(record.queued.iter().map(|it| &it.event));
            events.map(move |event| (&**workflow, event))
        })
    }

    /// Only running it shows what tools, signals and expressions have given to its names.
    pub(crate) fn watch(&self, mut watch: impl FnMut(&Workflow, &Glimpse<'_>)) {
        let mut retaker = Retaker::default();
        for recorded in self.turns().flat_map(RecordedTurn::recorded_steps) {
            retaker.watch(recorded, |glimpse| watch(recorded.workflow, glimpse));
        }
    }
}
