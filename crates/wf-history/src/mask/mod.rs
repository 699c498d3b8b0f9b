//! Masking what is sensitive, by its name and wherever else its values turn up.

mod patterns;
mod search;

use std::collections::{BTreeMap, BTreeSet};

use wf_engine::{Cause, Command, Doubt, Effect, Event, Fills, Operation, Outcome, Settled, Step, Verdict};
use wf_lang::{Json, Name};

use crate::Recording;
use crate::personal::{declared, given};
use patterns::Patterns;
pub use search::MemoryMask;
use search::ToolSecrets;

const MASK: &str = "***";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sight {
    Masked,
    Revealed,
}

#[derive(Default)]
pub(crate) struct Secrets {
    names: BTreeSet<Name>,
    tools: BTreeMap<Name, ToolSecrets>,
    patterns: Patterns,
}

fn hide(value: &mut Json) {
    *value = MASK.into();
}

impl Recording {
    pub(crate) fn masked(self, sight: Sight) -> Self {
        let secrets = self.secrets(sight, None);
        self.masked_by(&secrets)
    }

    /// It no longer replays.
    pub(crate) fn masked_by(mut self, secrets: &Secrets) -> Self {
        if secrets.names.is_empty() {
            self.records.iter_mut().flat_map(|it| &mut it.1.steps).for_each(flatten_causes);
            return self;
        }
        let (mut is_asked, mut tool) = (false, None);
        for turn in self.records.split_inclusive_mut(|it| it.1.standing().is_some()) {
            // People write a value in their own way, so a message that may hold one goes whole.
            let events = || turn.iter().flat_map(|it| &it.1.steps).map(|it| &it.0);
            let is_unread = !events().any(|it| matches!(it, Event::Reading(_)));
            let is_telling = is_asked || is_unread || events().any(|it| secrets.is_given_by(it));
            let standing = turn.last().and_then(|it| it.1.standing());
            is_asked = standing.and_then(|it| it.expects.slot.as_ref()).is_some_and(|slot| secrets.is_named(slot));
            for Step(event, effects) in turn.iter_mut().flat_map(|it| &mut it.1.steps) {
                secrets.event(event, is_telling, tool.as_ref());
                for effect in effects {
                    secrets.effect(effect, tool.as_ref());
                    if let Effect::Call(call) = effect {
                        tool = Some(call.tool.clone());
                    }
                }
            }
        }
        self
    }
}

/// Clients are shown a cause as one text.
fn flatten_causes(Step(event, effects): &mut Step) {
    let faults = effects.iter_mut().filter_map(|it| if let Effect::Fault(cause) = it { Some(cause) } else { None });
    let refusal = if let Event::Refusal(cause) = event { Some(cause) } else { None };
    faults.chain(refusal).for_each(|cause| *cause = cause.to_string().into());
}

impl Secrets {
    pub(crate) fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    pub(crate) fn is_named(&self, key: &str) -> bool {
        self.names.contains(declared(key)) || key.rsplit('.').next().is_some_and(|it| self.names.contains(it))
    }

    fn is_given_by(&self, event: &Event) -> bool {
        let is_doubted = |it: &Command| matches!(it, Command::Doubt { slot, .. } if self.is_named(slot));
        let names_one =
            |text: &String| text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|it| self.is_named(it));
        match event {
            Event::Reading(reading) => {
                reading.commands.iter().any(is_doubted) || given(event).iter().any(|it| self.is_named(it.0))
            }
            Event::Attempt(attempt) => attempt.dropped.iter().any(names_one),
            _ => false,
        }
    }

    pub(crate) fn text(&self, text: &mut String) {
        self.patterns.text(text);
    }

    pub(crate) fn prose(&self, text: &mut String) {
        self.patterns.prose(text);
    }

    /// What did not fit its type was held by no name, so no search for values would catch it.
    pub(crate) fn cause(&self, cause: &Cause) -> String {
        let mut text = if self.names.is_empty() { cause.to_string() } else { cause.without_found().to_owned() };
        self.patterns.error(&mut text);
        text
    }

    /// A tool's failure may quote the result that it could not give.
    fn failure(&self, text: &mut String, tool: Option<&Name>) {
        let is_secret = |it: &ToolSecrets| it.is_source || it.result.iter().any(|it| !it.is_empty());
        if tool.map_or(self.tools.values().any(is_secret), |it| self.tools.get(it).is_some_and(is_secret)) {
            *text = MASK.into();
        }
        self.patterns.error(text);
    }

    fn outcome(&self, outcome: &mut Outcome, tool: Option<&Name>) {
        match outcome {
            Outcome::Ok(value) => {
                // Without a name, it may be any tool's.
                let tools = self.tools.iter().filter(|it| tool.is_none_or(|tool| tool == it.0));
                tools.flat_map(|it| &it.1.result).for_each(|it| it.edit(value, &mut hide));
                self.json(value);
            }
            Outcome::Refused(text) => self.patterns.error(text),
            Outcome::Failed(text) | Outcome::Lost(text) | Outcome::Unknown(text) => self.failure(text, tool),
        }
    }

    /// One side of a divergence: an effect, an event, or a rejection.
    pub(crate) fn divergent(&self, text: &mut String) {
        if self.names.is_empty() {
            return;
        }
        if let Ok(mut effect) = serde_json::from_str(text) {
            self.effect(&mut effect, None);
            *text = serde_json::to_string(&effect).unwrap_or_default();
        } else if let Ok(mut event) = serde_json::from_str(text) {
            self.event(&mut event, true, None);
            *text = serde_json::to_string(&event).unwrap_or_default();
        } else {
            self.text(text);
        }
    }

    pub(crate) fn named(&self, name: &str, value: &mut Json) {
        if self.is_named(name) && !value.is_null() { *value = MASK.into() } else { self.json(value) }
    }

    pub(crate) fn json(&self, value: &mut Json) {
        match value {
            _ if self.names.is_empty() => {}
            Json::String(text) => self.text(text),
            Json::Number(number) => {
                let mut text = number.to_string();
                self.text(&mut text);
                if text.contains(MASK) {
                    *value = text.into();
                }
            }
            Json::Array(elements) => elements.iter_mut().for_each(|it| self.json(it)),
            Json::Object(fields) => {
                for (mut name, mut field) in std::mem::take(fields) {
                    self.named(&name, &mut field);
                    // A map's keys are values too.
                    self.text(&mut name);
                    fields.insert(name, field);
                }
            }
            Json::Null | Json::Bool(_) => {}
        }
    }

    /// Their names are the workflow's, whatever a user's value looks like.
    pub(crate) fn args(&self, tool: &str, args: &mut Json) {
        self.tools.get(tool).into_iter().flat_map(|it| &it.args).for_each(|it| it.edit(args, &mut hide));
        match args {
            Json::Object(fields) => fields.iter_mut().for_each(|(name, value)| self.named(name, value)),
            Json::Array(calls) => calls.iter_mut().for_each(|it| self.args(tool, it)),
            other => self.json(other),
        }
    }

    fn fills(&self, fills: &mut Fills) {
        fills.iter_mut().for_each(|(name, value)| self.named(name, value));
    }

    fn command(&self, command: &mut Command) {
        match command {
            Command::Start { fill, words, .. } => {
                self.fills(fill);
                // People write a value in their own way.
                words.take_if(|_| !self.is_empty());
            }
            Command::Clarify { fill, .. } | Command::Again { fill, .. } => self.fills(fill),
            Command::Query(query) => {
                self.fills(&mut query.fill);
                query.conditions.iter_mut().flat_map(|it| &mut it.values).for_each(|it| self.json(it));
            }
            Command::TakenAs { words, value } => [words, value].into_iter().for_each(|it| self.prose(it)),
            Command::Fill { slot, value } | Command::Doubt { slot, why: Doubt::Unsure(value) } => {
                self.named(slot, value)
            }
            Command::Doubt { slot, why: Doubt::Between(values) } => {
                values.iter_mut().for_each(|it| self.named(slot, it))
            }
            Command::Doubt { slot, why: Doubt::Partly { sure, between } } => {
                sure.iter_mut().chain(between).for_each(|it| self.named(slot, it))
            }
            Command::Text(text) => self.prose(text),
            Command::Doubt { .. }
            | Command::Leave
            | Command::Drop(_)
            | Command::Label(_)
            | Command::Topic(_)
            | Command::Repair(_)
            | Command::Why(_) => {}
        }
    }

    /// `tool` is that of the latest call.
    fn event(&self, event: &mut Event, is_telling: bool, tool: Option<&Name>) {
        let quote = |text: &mut String| if is_telling { *text = MASK.into() } else { self.prose(text) };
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
            Event::Signal { payload, .. } => self.json(payload),
            Event::Outcome(outcome) => self.outcome(outcome, tool),
            Event::Late { outcome, tool, .. } => self.outcome(outcome, Some(tool)),
            Event::Refusal(cause) => *cause = self.cause(cause).into(),
            Event::Resolution { result, note, .. } => {
                self.json(result);
                note.iter_mut().for_each(|it| self.prose(it));
            }
            Event::Operation { operation: Operation::Reply(text), .. } => self.prose(text),
            Event::Approval { note, .. } | Event::Operation { note, .. } => {
                note.iter_mut().for_each(|it| self.prose(it))
            }
            Event::Open { .. }
            | Event::Adopt
            | Event::Copied { .. }
            | Event::Slowed { .. }
            | Event::Clock(..)
            | Event::Reserve { .. }
            | Event::Throttled { .. }
            | Event::Deadline
            | Event::Fork { .. } => {}
        }
    }

    fn effect(&self, effect: &mut Effect, tool: Option<&Name>) {
        match effect {
            Effect::Say(text) | Effect::Handoff(text) => self.prose(text),
            Effect::Fault(cause) => *cause = self.cause(cause).into(),
            Effect::Show(data) => self.json(data),
            Effect::Call(call) => self.args(&call.tool, &mut call.args),
            Effect::Settled(Settled { outcome: Verdict::Refused, error }) => {
                error.iter_mut().for_each(|it| self.patterns.error(it))
            }
            Effect::Settled(settled) => settled.error.iter_mut().for_each(|it| self.failure(it, tool)),
            Effect::Ended(ended) => self.json(&mut ended.result),
            Effect::Reply(standing) => {
                self.fills(&mut standing.slots);
                standing.requests.iter_mut().for_each(|it| self.args(&it.tool, &mut it.args));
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
