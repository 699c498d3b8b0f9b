//! What clients and backends send.

use schemars::JsonSchema;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use sha2::{Digest, Sha256};
use wf_engine::{After, Command, Event, Fills, Repair, Stamp, Typed};
use wf_lang::{Json, Language, Name, Workflow, is_reserved_key};

use crate::{Code, Error};

pub const DEFAULT_MAX_MESSAGE_BYTES: usize = 64 << 10;
/// Some 50,000 usual turns.
pub const DEFAULT_MAX_SESSION_BYTES: usize = 32 << 20;
const MAX_ID_BYTES: usize = 200;
/// Well under serde_json's 128, which the record around a value also has to stay within to be read back.
const MAX_NESTING: usize = 32;

/// Either `text`, or typed commands, or a backend's `signal`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Input {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// Makes a resend harmless: it gets the same turn back.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = MAX_ID_BYTES))]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workflow: Option<Name>,
    /// The turn that the user was looking at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fill: Option<Fills>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confirm: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cancel: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repair: Option<Repair>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub topic: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub facts: Option<Fills>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub payload: Option<Json>,
    /// A BCP 47 tag, such as `es` or `fr-CA`. It holds for the session until another is sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<Language>,
}

/// How an input reached the worker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    /// It may hold `facts` or a signal, and start flows that users cannot.
    pub backend: bool,
    /// Its sender had the session's latest reply. If not, it counts as answering what was pending when it arrived.
    pub in_step: bool,
}

impl Origin {
    /// The program that runs the worker, sending one input at a time.
    pub const LOCAL: Origin = Origin { backend: true, in_step: true };
}

impl Input {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: Some(text.into()), ..Self::default() }
    }

    pub fn signal(name: &str, payload: Json) -> Self {
        Self { signal: Some(name.into()), payload: Some(payload).filter(|it| !it.is_null()), ..Self::default() }
    }

    /// Reads a JSON object as an [`Input`], or as the body of any other request.
    pub fn parse<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
        let text = std::str::from_utf8(wf_lang::without_bom(bytes)).map_err(|error| {
            Error::new(Code::InvalidUtf8, format!("the input is not UTF-8 at byte {}", error.valid_up_to()))
        })?;
        // serde would take an array as the fields in order.
        if !text.trim_start().starts_with('{') {
            return Err(Error::new(
                Code::InvalidJson,
                "an input is a JSON object, such as {\"session\": \"s1\", \"text\": \"hello\"}",
            ));
        }
        serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text))
            .map_err(|error| {
                let (path, error) = (error.path().to_string(), error.into_inner());
                let cause: String = error.to_string().chars().take(400).collect();
                match error.is_data() {
                    true if path == "." || cause.starts_with("unknown field") => Error::invalid(cause),
                    true => Error::invalid(format!("`{path}`: {cause}")),
                    false if cause.starts_with("recursion limit") => too_deep(),
                    false => Error::new(Code::InvalidJson, format!("the input is not JSON: {cause}")),
                }
            })
            .and_then(|parsed| match serde_json::from_str::<serde::de::IgnoredAny>(text) {
                Ok(_) => Ok(parsed),
                Err(error) => Err(Error::new(Code::InvalidJson, format!("the input is not one JSON object: {error}"))),
            })
    }

    /// The `session` and `id` of an input that cannot be read whole, as far as they come before the damage.
    pub fn address(bytes: &[u8]) -> (Option<String>, Option<String>) {
        struct Scan<'a>(&'a mut [Option<String>; 2]);

        impl<'de> Visitor<'de> for Scan<'_> {
            type Value = ();

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
                while let Some((key, value)) = map.next_entry::<String, Json>()? {
                    if let Some(index) = ["session", "id"].iter().position(|it| *it == key) {
                        self.0[index] = value
                            .as_str()
                            .filter(|it| check_id("", it).is_ok() && !it.contains('\u{fffd}'))
                            .map(str::to_owned);
                    }
                }
                Ok(())
            }
        }

        let (mut found, text) = ([None, None], String::from_utf8_lossy(wf_lang::without_bom(bytes)));
        // It is known to be broken somewhere.
        let _ = serde_json::Deserializer::from_str(&text).deserialize_map(Scan(&mut found));
        found.into()
    }

    /// Each with the length of its name.
    fn values(&self) -> impl Iterator<Item = (usize, &Json)> {
        let named = self.fill.iter().chain(&self.facts).flatten().map(|(name, value)| (name.len(), value));
        named.chain(self.payload.iter().map(|payload| (0, payload)))
    }

    /// The bytes of its message.
    fn size(&self) -> usize {
        let values = self.values().map(|(name, value)| name + value.to_string().len());
        self.text.as_ref().map_or(0, String::len) + values.sum::<usize>()
    }

    /// About what it takes in memory.
    pub(crate) fn weight(&self) -> usize {
        fn parts(value: &Json) -> usize {
            let inner =
                value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|it| it.values()));
            1 + inner.map(parts).sum::<usize>()
        }
        let names = [&self.workflow, &self.start, &self.label, &self.topic, &self.signal].into_iter().flatten();
        let values = self.values().map(|(_, value)| 2 * size_of::<Json>() * parts(value));
        self.size() + names.map(|it| it.len()).chain(values).sum::<usize>()
    }

    pub(crate) fn check(&self, session: &str, origin: Origin, max_bytes: usize) -> Result<(), Error> {
        let invalid = |message: &str| Err(Error::invalid(message));
        self.id.as_deref().map_or(Ok(()), |id| check_id("`id`", id))?;
        let (size, storable) = (self.size(), self.values().try_for_each(|it| check_storable(it.1)));
        let has_command = self.start.is_some()
            || self.fill.as_ref().is_some_and(|it| !it.is_empty())
            || self.confirm.is_some()
            || self.cancel == Some(true)
            || self.repair.is_some()
            || self.label.is_some()
            || self.topic.is_some();
        match &self.text {
            _ if size > max_bytes => {
                Err(Error::new(Code::TooLarge, format!("the message is {size} bytes, and the limit is {max_bytes}")))
            }
            _ if storable.is_err() => storable,
            _ if !origin.backend && (self.signal.is_some() || self.facts.iter().any(|it| !it.is_empty())) => {
                Err(Error::new(Code::Forbidden, "only a backend or an admin may send `facts` or a signal"))
            }
            _ if self.session.as_ref().is_some_and(|named| named != session) => {
                invalid("`session` is not the session that the input was sent to")
            }
            text if self.signal.is_some()
                && (text.is_some() || has_command || self.facts.is_some() || self.language.is_some()) =>
            {
                invalid("a `signal` comes with a `payload`, and nothing else")
            }
            _ if self.signal.is_some() => Ok(()),
            _ if self.payload.is_some() => invalid("`payload` needs a `signal`"),
            Some(_) if has_command => invalid("an input holds either `text` or typed commands"),
            Some(text) if text.trim().is_empty() => invalid("`text` is empty"),
            None if !has_command && self.language.is_none() && self.facts.as_ref().is_none_or(Fills::is_empty) => {
                invalid("the input has no `text`, `start`, `fill`, `confirm` or `cancel`")
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn stamp(&self) -> Option<Stamp> {
        let id = self.id.clone()?;
        // Where it was addressed and what its sender had seen are no part of its content.
        let content = Input { session: None, id: None, workflow: None, after: None, ..self.clone() };
        Some(stamp(id, &content, self.signal.is_some()))
    }

    /// `arrival` is the session's latest turn when the input came.
    pub(crate) fn into_event(self, workflow: &Workflow, origin: Origin, arrival: u64) -> Event {
        let after = self.after.map(After::Stated).or((!origin.in_step).then_some(After::Stamped(arrival)));
        let (facts, language) = (self.facts.unwrap_or_default(), self.language);
        if let Some(name) = self.signal {
            return Event::Signal { name, payload: self.payload.unwrap_or_default() };
        }
        if let Some(text) = self.text {
            return Event::Message { text, after, facts, language };
        }
        let fill: Fills = self
            .fill
            .into_iter()
            .flatten()
            .map(|(slot, value)| (slot.clone(), wf_text::tidy(workflow, &slot, value)))
            .collect();
        let mut commands: Vec<Command> = match self.start {
            Some(flow) => vec![Command::start(flow, fill, false)],
            None => fill.into_iter().map(|(slot, value)| Command::Fill { slot, value }).collect(),
        };
        commands.extend(
            self.cancel.filter(|it| *it).map(|_| Repair::Cancel).into_iter().chain(self.repair).map(Command::Repair),
        );
        commands.extend(self.label.map(Command::Label).into_iter().chain(self.topic.map(Command::Topic)));
        Event::Typed(Typed { commands, confirm: self.confirm, after, facts, backend: origin.backend, language })
    }
}

pub(crate) fn stamp(id: String, content: &impl Serialize, is_backend: bool) -> Stamp {
    let digest = Sha256::digest(serde_json::to_vec(content).unwrap_or_default());
    Stamp { id, digest: crate::random::hex(&digest[..8]), is_backend }
}

fn too_deep() -> Error {
    Error::new(Code::TooLarge, format!("a value is nested more than {MAX_NESTING} deep"))
}

pub(crate) fn check_id(what: &str, id: &str) -> Result<(), Error> {
    // The dots could not be the last part of a URL.
    if (1..=MAX_ID_BYTES).contains(&id.len()) && !id.contains(char::is_control) && id != "." && id != ".." {
        return Ok(());
    }
    Err(Error::new(
        Code::InvalidInput,
        format!("{what} must be 1 to {MAX_ID_BYTES} bytes without control characters, and not `.` or `..`"),
    ))
}

/// Refuses a value that the journal could write and not read back.
pub(crate) fn check_storable(value: &Json) -> Result<(), Error> {
    fn check(value: &Json, depth: usize) -> Result<(), Error> {
        match value {
            Json::Array(_) | Json::Object(_) if depth == 0 => Err(too_deep()),
            Json::Array(elements) => elements.iter().try_for_each(|it| check(it, depth - 1)),
            Json::Object(entries) if entries.keys().any(|key| is_reserved_key(key)) => {
                Err(Error::invalid("keys that start with `$serde_json::` are reserved"))
            }
            Json::Object(entries) => entries.values().try_for_each(|it| check(it, depth - 1)),
            _ => Ok(()),
        }
    }
    check(value, MAX_NESTING)
}
