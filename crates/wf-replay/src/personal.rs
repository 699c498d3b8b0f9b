//! The values that a workflow marks: finding a customer's sessions, and masking what is sensitive.

use std::collections::BTreeSet;

use regex::{Regex, RegexBuilder};
use wf_engine::{Command, Doubt, Effect, Event, Fills, Operation, Outcome, Session, Step};
use wf_lang::{Json, Name, Personal, Workflow};

use crate::Recording;

const MASK: &str = "***";
/// A shorter value is masked only where it stands under its own name. Elsewhere it would match by chance.
const MIN_SOUGHT_CHARS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sight {
    Masked,
    Revealed,
}

#[derive(Default)]
pub(crate) struct Secrets {
    names: BTreeSet<Name>,
    /// Every value that those names have had, as it is stored and as it is printed. `Err` if they are too many.
    values: Option<Result<Regex, regex::Error>>,
}

/// The declared name in a key such as `verify/address.zip`.
fn declared(key: &str) -> &str {
    let name = key.rsplit('/').next().unwrap_or(key);
    name.split('.').next().unwrap_or(name)
}

/// The values that a step gives to names.
fn given(Step(event, effects): &Step) -> Vec<(&Name, &Json)> {
    let (commands, facts): (&[Command], _) = match event {
        Event::Message { facts, .. } => (&[], Some(facts)),
        Event::Typed(typed) => (&typed.commands, Some(&typed.facts)),
        Event::Reading(reading) => (&reading.commands, None),
        _ => (&[], None),
    };
    let mut given: Vec<_> = facts.into_iter().flatten().collect();
    for command in commands {
        match command {
            Command::Start { fill, .. } | Command::Clarify { fill, .. } => given.extend(fill),
            Command::Fill { slot, value } => given.push((slot, value)),
            _ => {}
        }
    }
    if let Some(Effect::Reply(standing)) = effects.last() {
        given.extend(&standing.slots);
    }
    given
}

fn leaves(value: &Json, found: &mut BTreeSet<String>) {
    match value {
        Json::String(text) => _ = found.insert(text.clone()),
        Json::Number(number) => _ = found.insert(number.to_string()),
        Json::Array(elements) => elements.iter().for_each(|it| leaves(it, found)),
        Json::Object(fields) => fields.values().for_each(|it| leaves(it, found)),
        Json::Null | Json::Bool(_) => {}
    }
}

fn printed(workflow: &Workflow, name: &str, value: &Json) -> Option<String> {
    let mut flows = workflow.flows.values();
    let own = flows.find_map(|it| it.slots.get(name).map(|it| &it.ty).or(it.params.get(name).map(|it| &it.ty)));
    let ty = own.or(workflow.session.get(name).map(|it| &it.declared.ty))?;
    Some(ty.decode(value).ok().filter(|_| !value.is_boolean())?.display(workflow.currency))
}

impl Recording {
    /// A mark counts for the whole session if any of its versions has it, or one of the `others`.
    fn marked(&self, others: &[&Workflow], mark: fn(&Personal) -> &BTreeSet<Name>) -> BTreeSet<Name> {
        let versions = self.records.iter().map(|it| &*it.0).chain(others.iter().copied());
        versions.flat_map(|workflow| mark(&workflow.personal)).cloned().collect()
    }

    /// Every value that one of the names has had.
    fn held(&self, names: &BTreeSet<Name>) -> BTreeSet<String> {
        let (mut found, mut session) = (BTreeSet::new(), Session::default());
        for (workflow, record) in self.records.iter().filter(|_| !names.is_empty()) {
            let mut note = |name: &str, value: &Json| {
                leaves(value, &mut found);
                found.extend(printed(workflow, name, value));
            };
            let queued = record.queued.as_ref().map(|it| Step(it.event.clone(), vec![]));
            for (name, value) in record.steps.iter().chain(&queued).flat_map(given) {
                names.contains(declared(name)).then(|| note(name, value));
            }
            // Only running it shows what tools have put into session values.
            for step in record.steps.iter().filter(|_| names.iter().any(|it| workflow.session.contains_key(it))) {
                let _ = wf_engine::step(workflow, &mut session, &step.0);
                names.iter().for_each(|name| session.value(name).into_iter().for_each(|it| note(name, &it.to_json())));
            }
        }
        found
    }

    /// Whether a name marked `customer`, here or in the `current` version, has had this value. Case does not count.
    /// `None` if no name is marked.
    pub fn is_about(&self, customer: &str, current: Option<&Workflow>) -> Option<bool> {
        let (names, customer) = (self.marked(current.as_slice(), |it| &it.customer), customer.trim().to_lowercase());
        (!names.is_empty()).then(|| self.held(&names).iter().any(|it| it.trim().to_lowercase() == customer))
    }

    pub(crate) fn secrets(&self, sight: Sight) -> Secrets {
        if sight == Sight::Revealed {
            return Secrets::default();
        }
        let names = self.marked(&[], |it| &it.sensitive);
        let mut values: Vec<String> =
            self.held(&names).into_iter().filter(|it| it.chars().count() >= MIN_SOUGHT_CHARS).collect();
        values.sort_by_key(|it| std::cmp::Reverse(it.len()));
        // Also as they stand within JSON, which summaries and errors quote.
        let forms =
            values.iter().flat_map(|it| [Json::from(&**it).to_string().trim_matches('"').to_owned(), it.clone()]);
        let pattern = forms.map(|it| regex::escape(&it)).collect::<Vec<_>>().join("|");
        Secrets {
            names,
            values: (!values.is_empty()).then(|| RegexBuilder::new(&pattern).case_insensitive(true).build()),
        }
    }

    pub(crate) fn masked(self, sight: Sight) -> Self {
        let secrets = self.secrets(sight);
        self.masked_by(&secrets)
    }

    /// It no longer replays.
    pub(crate) fn masked_by(mut self, secrets: &Secrets) -> Self {
        let mut is_asked = false;
        for turn in
            self.records.split_inclusive_mut(|it| it.1.standing().is_some()).filter(|_| !secrets.names.is_empty())
        {
            // People write a value in their own way, so a message that may hold one goes whole.
            let steps = || turn.iter().flat_map(|it| &it.1.steps);
            let is_telling = is_asked || steps().any(|Step(event, _)| secrets.is_given_by(event));
            let standing = turn.last().and_then(|it| it.1.standing());
            is_asked = standing.and_then(|it| it.expects.slot.as_ref()).is_some_and(|slot| secrets.is_named(slot));
            for Step(event, effects) in turn.iter_mut().flat_map(|it| &mut it.1.steps) {
                secrets.event(event, is_telling);
                effects.iter_mut().for_each(|effect| secrets.effect(effect));
            }
        }
        self
    }
}

impl Secrets {
    pub(crate) fn is_empty(&self) -> bool {
        self.values.is_none()
    }

    fn is_named(&self, key: &str) -> bool {
        self.names.contains(declared(key)) || key.rsplit('.').next().is_some_and(|it| self.names.contains(it))
    }

    fn is_given_by(&self, event: &Event) -> bool {
        let is_doubted = |it: &Command| matches!(it, Command::Doubt { slot, .. } if self.is_named(slot));
        matches!(event, Event::Reading(reading)
            if reading.commands.iter().any(is_doubted) || given(&Step(event.clone(), vec![])).iter().any(|it| self.is_named(it.0)))
    }

    pub(crate) fn text(&self, text: &mut String) {
        match &self.values {
            Some(Ok(values)) => *text = values.replace_all(text, MASK).into_owned(),
            Some(Err(_)) => *text = MASK.into(),
            None => {}
        }
    }

    pub(crate) fn named(&self, name: &str, value: &mut Json) {
        if self.is_named(name) && !value.is_null() { *value = MASK.into() } else { self.json(value) }
    }

    pub(crate) fn json(&self, value: &mut Json) {
        match value {
            Json::String(text) => self.text(text),
            Json::Number(number) => {
                let mut text = number.to_string();
                self.text(&mut text);
                if text.contains(MASK) {
                    *value = text.into();
                }
            }
            Json::Array(elements) => elements.iter_mut().for_each(|it| self.json(it)),
            Json::Object(fields) => fields.iter_mut().for_each(|(name, it)| self.named(name, it)),
            Json::Null | Json::Bool(_) => {}
        }
    }

    fn fills(&self, fills: &mut Fills) {
        fills.iter_mut().for_each(|(name, value)| self.named(name, value));
    }

    fn command(&self, command: &mut Command) {
        match command {
            Command::Start { fill, .. } | Command::Clarify { fill, .. } => self.fills(fill),
            Command::Fill { slot, value } => self.named(slot, value),
            Command::Doubt { slot, why: Doubt::Between(values) } => {
                values.iter_mut().for_each(|it| self.named(slot, it))
            }
            Command::Text(text) => self.text(text),
            Command::Doubt { .. } | Command::Label(_) | Command::Topic(_) | Command::Repair(_) | Command::Why(_) => {}
        }
    }

    fn event(&self, event: &mut Event, is_telling: bool) {
        let quote = |text: &mut String| if is_telling { *text = MASK.into() } else { self.text(text) };
        match event {
            Event::Message { text, facts, .. } => {
                quote(text);
                self.fills(facts);
            }
            Event::Typed(typed) => {
                typed.commands.iter_mut().for_each(|it| self.command(it));
                self.fills(&mut typed.facts);
            }
            Event::Reading(reading) => reading.commands.iter_mut().for_each(|it| self.command(it)),
            Event::Attempt(attempt) => {
                let detail = attempt.failure.iter_mut().map(|it| &mut it.detail);
                attempt.answer.iter_mut().chain(&mut attempt.dropped).chain(detail).for_each(quote);
            }
            Event::Outcome(Outcome::Ok(value)) | Event::Signal { payload: value, .. } => self.json(value),
            Event::Outcome(
                Outcome::Refused(text) | Outcome::Failed(text) | Outcome::Lost(text) | Outcome::Unknown(text),
            ) => self.text(text),
            Event::Refusal(cause) => *cause = cause.split(", found ").next().unwrap_or_default().to_owned(),
            Event::Resolution { result, note, .. } => {
                self.json(result);
                note.iter_mut().for_each(|it| self.text(it));
            }
            Event::Operation { operation: Operation::Reply(text), .. } => self.text(text),
            Event::Approval { note, .. } | Event::Operation { note, .. } => {
                note.iter_mut().for_each(|it| self.text(it))
            }
            Event::Open { .. }
            | Event::Adopt
            | Event::Clock(..)
            | Event::Reserve { .. }
            | Event::Deadline
            | Event::Fork { .. } => {}
        }
    }

    fn effect(&self, effect: &mut Effect) {
        match effect {
            Effect::Say(text) | Effect::Handoff(text) | Effect::Fault(text) => self.text(text),
            Effect::Show(data) => self.json(data),
            Effect::Call(call) => self.json(&mut call.args),
            Effect::Settled(settled) => settled.error.iter_mut().for_each(|it| self.text(it)),
            Effect::Ended(ended) => self.json(&mut ended.result),
            Effect::Reply(standing) => {
                self.fills(&mut standing.slots);
                standing.requests.iter_mut().for_each(|it| self.json(&mut it.args));
                standing.expects.schema.iter_mut().for_each(|it| self.json(it));
                for option in &mut standing.expects.options {
                    self.json(&mut option.value);
                    self.text(&mut option.label);
                }
            }
            Effect::Understand | Effect::Denied(_) => {}
        }
    }
}
