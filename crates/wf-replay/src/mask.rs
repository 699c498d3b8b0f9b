//! Masking what is sensitive, by its name and wherever else its values turn up.

use std::collections::BTreeSet;

use regex::{Regex, RegexBuilder};
use wf_engine::{Command, Doubt, Effect, Event, Fills, Operation, Outcome, Step};
use wf_lang::{Json, Name, Workflow};

use crate::Recording;
use crate::personal::{declared, given, leaves};

const MASK: &str = "***";
/// A shorter value is masked only where it stands under its own name. Elsewhere it would match by chance.
const MIN_SOUGHT_CHARS: usize = 3;
/// A longer value is prose, which nobody spaces out, and whose pattern would be large.
const MAX_SPACED_CHARS: usize = 64;
/// What people put between the groups of a number or a code.
const GAP: &str = r"[\s.,/_-]{0,3}";
/// A JSON value, or the flat start of one.
const QUOTED: &str = r#"(?:"(?:[^"\\]|\\.)*"|\[[^\]]*\]|\{[^}]*\}|[^\s,;}]+)"#;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sight {
    Masked,
    Revealed,
}

#[derive(Default)]
pub(crate) struct Secrets {
    names: BTreeSet<Name>,
    /// Each with what replaces it. `Err` if the values are too many for a pattern.
    patterns: Vec<(Result<Regex, regex::Error>, &'static str)>,
}

/// The ways in which a value may be written: as it is, within JSON, and with other gaps.
fn patterns_of(value: &str) -> Vec<String> {
    let mut patterns = vec![regex::escape(Json::from(value).to_string().trim_matches('"')), regex::escape(value)];
    let signs: Vec<String> = value.chars().filter(|it| it.is_alphanumeric()).map(String::from).collect();
    // With gaps, three digits would be found in most amounts.
    patterns.extend((MIN_SOUGHT_CHARS + 1..=MAX_SPACED_CHARS).contains(&signs.len()).then(|| signs.join(GAP)));
    patterns.retain(|it| !it.is_empty());
    patterns.dedup();
    patterns
}

impl Recording {
    /// The marks of `other` count too.
    pub(crate) fn secrets(&self, sight: Sight, other: Option<&Workflow>) -> Secrets {
        let names = if sight == Sight::Masked { self.marked(other, |it| &it.sensitive) } else { BTreeSet::new() };
        let mut held = self.held(&names);
        // Among options that are left readable, the masked one could be told by its absence.
        let expected = self.records.iter().filter_map(|it| it.1.standing()).map(|it| &it.expects);
        for expects in expected.filter(|it| it.slot.as_ref().is_some_and(|slot| names.contains(declared(slot)))) {
            for option in &expects.options {
                leaves(&option.value, &mut held);
                held.insert(option.label.clone());
            }
        }
        let mut values: Vec<&String> = held.iter().filter(|it| it.chars().count() >= MIN_SOUGHT_CHARS).collect();
        values.sort_by_key(|it| std::cmp::Reverse(it.len()));
        let sought = values.into_iter().flat_map(|it| patterns_of(it)).collect::<Vec<_>>().join("|");
        let mut patterns = Vec::new();
        if !held.is_empty() {
            // As summaries and quoted calls have them.
            let names = names.iter().map(|it| regex::escape(it)).collect::<Vec<_>>().join("|");
            let named = format!(r#"(?-u:\b)((?:{names})(?:\.[^\s=]+)? = |(?:{names})":){QUOTED}"#);
            patterns.push((Regex::new(&named), "${1}***"));
        }
        patterns
            .extend((!sought.is_empty()).then(|| (RegexBuilder::new(&sought).case_insensitive(true).build(), MASK)));
        Secrets { names, patterns }
    }

    pub(crate) fn masked(self, sight: Sight) -> Self {
        let secrets = self.secrets(sight, None);
        self.masked_by(&secrets)
    }

    /// It no longer replays.
    pub(crate) fn masked_by(mut self, secrets: &Secrets) -> Self {
        let mut is_asked = false;
        for turn in
            self.records.split_inclusive_mut(|it| it.1.standing().is_some()).filter(|_| !secrets.names.is_empty())
        {
            // People write a value in their own way, so a message that may hold one goes whole.
            let events = || turn.iter().flat_map(|it| &it.1.steps).map(|it| &it.0);
            let is_unread = !events().any(|it| matches!(it, Event::Reading(_)));
            let is_telling = is_asked || is_unread || events().any(|it| secrets.is_given_by(it));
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
        self.patterns.is_empty()
    }

    fn is_named(&self, key: &str) -> bool {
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
        for (pattern, replacement) in &self.patterns {
            *text = pattern.as_ref().map_or(MASK.into(), |it| it.replace_all(text, *replacement).into_owned());
        }
    }

    /// A mismatch quotes the start of what it found, which no search for whole values would catch.
    pub(crate) fn cause(&self, text: &mut String) {
        if let Some(at) = text.find(", found ").filter(|_| !self.names.is_empty()) {
            text.truncate(at);
        }
        self.text(text);
    }

    /// One side of a divergence: an effect, an event, or a rejection.
    pub(crate) fn divergent(&self, text: &mut String) {
        if self.names.is_empty() {
            return;
        }
        if let Ok(mut effect) = serde_json::from_str(text) {
            self.effect(&mut effect);
            *text = serde_json::to_string(&effect).unwrap_or_default();
        } else if let Ok(mut event) = serde_json::from_str(text) {
            self.event(&mut event, true);
            *text = serde_json::to_string(&event).unwrap_or_default();
        } else {
            self.cause(text);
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
    fn args(&self, args: &mut Json) {
        match args {
            Json::Object(fields) => fields.iter_mut().for_each(|(name, value)| self.named(name, value)),
            Json::Array(calls) => calls.iter_mut().for_each(|it| self.args(it)),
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
            Command::TakenAs { words, value } => [words, value].into_iter().for_each(|it| self.text(it)),
            Command::Fill { slot, value } => self.named(slot, value),
            Command::Doubt { slot, why: Doubt::Between(values) } => {
                values.iter_mut().for_each(|it| self.named(slot, it))
            }
            Command::Doubt { slot, why: Doubt::Partly { sure, between } } => {
                sure.iter_mut().chain(between).for_each(|it| self.named(slot, it))
            }
            Command::Text(text) => self.text(text),
            Command::Doubt { .. }
            | Command::Leave
            | Command::Drop(_)
            | Command::Label(_)
            | Command::Topic(_)
            | Command::Repair(_)
            | Command::Why(_) => {}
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
            Event::Signal { payload, .. } => self.json(payload),
            Event::Outcome(outcome) | Event::Late { outcome, .. } => match outcome {
                Outcome::Ok(value) => self.json(value),
                Outcome::Refused(text) | Outcome::Failed(text) | Outcome::Lost(text) | Outcome::Unknown(text) => {
                    self.text(text)
                }
            },
            Event::Refusal(cause) => self.cause(cause),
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
            | Event::Throttled { .. }
            | Event::Deadline
            | Event::Fork { .. } => {}
        }
    }

    fn effect(&self, effect: &mut Effect) {
        match effect {
            Effect::Say(text) | Effect::Handoff(text) => self.text(text),
            Effect::Fault(cause) => self.cause(cause),
            Effect::Show(data) => self.json(data),
            Effect::Call(call) => self.args(&mut call.args),
            Effect::Settled(settled) => settled.error.iter_mut().for_each(|it| self.cause(it)),
            Effect::Ended(ended) => self.json(&mut ended.result),
            Effect::Reply(standing) => {
                self.fills(&mut standing.slots);
                standing.requests.iter_mut().for_each(|it| self.args(&mut it.args));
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
