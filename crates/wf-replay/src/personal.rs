//! The values that a session has given to the names that its workflow marks.

use std::collections::{BTreeSet, HashSet};

use wf_engine::{Command, Effect, Event, Session, Step, step_watched};
use wf_lang::{Currency, Json, Name, Personal, Value, Workflow};

use crate::Recording;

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

fn printed_leaves(value: &Value, currency: Currency, found: &mut BTreeSet<String>) {
    match value {
        Value::None | Value::Bool(_) => {}
        Value::List(elements) => elements.iter().for_each(|it| printed_leaves(it, currency, found)),
        Value::Record(fields) => fields.values().for_each(|it| printed_leaves(it, currency, found)),
        leaf => _ = found.insert(leaf.display(currency)),
    }
}

fn decoded(workflow: &Workflow, name: &str, value: &Json) -> Option<Value> {
    let mut flows = workflow.flows.values();
    let own = flows.find_map(|it| it.slots.get(name).map(|it| &it.ty).or(it.params.get(name).map(|it| &it.ty)));
    own.or(workflow.session.get(name).map(|it| &it.declared.ty))?.decode(value).ok()
}

impl Recording {
    /// A mark counts for the whole session if any of its versions has it, or the current one, or the `other`.
    pub(crate) fn marked(&self, other: Option<&Workflow>, mark: fn(&Personal) -> &BTreeSet<Name>) -> BTreeSet<Name> {
        let versions = self.records.iter().map(|it| &*it.0).chain(self.current.as_deref()).chain(other);
        versions.flat_map(|workflow| mark(&workflow.personal)).cloned().collect()
    }

    /// Every value that one of the names has had, as it is stored and as it is printed. A session value's first
    /// value counts, unless the first turn brought another.
    pub(crate) fn held(&self, names: &BTreeSet<Name>) -> BTreeSet<String> {
        let (mut found, mut session, mut sent) = (BTreeSet::new(), Session::default(), BTreeSet::<Name>::new());
        for (workflow, record) in self.records.iter().filter(|_| !names.is_empty()) {
            let mut values = HashSet::new();
            let events = record.steps.iter().map(|it| &it.0).chain(record.queued.iter().map(|it| &it.event));
            let effects = record.steps.iter().flat_map(|it| &it.1);
            let slots = effects.filter_map(|it| if let Effect::Reply(it) = it { Some(&it.slots) } else { None });
            for (name, value) in events.flat_map(given).chain(slots.flatten()) {
                if names.contains(declared(name)) {
                    sent.insert(declared(name).into());
                    leaves(value, &mut found);
                    values.extend(decoded(workflow, name, value));
                }
            }
            // Only running it shows what tools, signals and expressions have given to the names.
            for Step(event, _) in &record.steps {
                let _ = step_watched(workflow, &mut session, event, |name, value| {
                    names.contains(name).then(|| values.insert(value.clone()));
                });
            }
            let first = workflow.session.iter().filter(|it| names.contains(it.0) && !sent.contains(it.0));
            values.extend(first.filter(|_| session.turn() > 0).map(|it| it.1.initial.clone()));
            for value in &values {
                leaves(&value.to_json(), &mut found);
                printed_leaves(value, workflow.currency, &mut found);
            }
        }
        found
    }

    /// Whether a name marked `customer` has had this value. Case does not count.
    /// `None` if no name is marked.
    pub fn is_about(&self, customer: &str) -> Option<bool> {
        let (names, customer) = (self.marked(None, |it| &it.customer), customer.trim().to_lowercase());
        (!names.is_empty()).then(|| self.held(&names).iter().any(|it| it.trim().to_lowercase() == customer))
    }
}
