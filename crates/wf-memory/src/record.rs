//! One thing that is remembered.

use std::collections::BTreeSet;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use wf_lang::{Decay, Decimal, Json, Name};
use wf_text::searchable;

pub(crate) const DAY_MILLIS: i64 = 86_400_000;
pub const MAX_VALUE_BYTES: usize = 64 << 10;
const MAX_LABEL_BYTES: usize = 256;
const MAX_WORD_CHARS: usize = 40;

/// This is a line of an export.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Record {
    pub id: String,
    pub workflow: Name,
    /// Which of the workflow's memories it is in.
    pub memory: Name,
    /// Whom it is about.
    pub subject: String,
    /// A later record with this key replaces it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    pub value: Json,
    pub origin: Origin,
    /// The session that it came from.
    pub session: Name,
    #[schemars(with = "String")]
    pub created: Timestamp,
    #[schemars(with = "String")]
    pub validated: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "MemoryOrigin")]
pub enum Origin {
    Said,
    Fact,
}

/// Where a record stands among others: the latest validated first, and equal ones by falling id.
pub(crate) type Rank = (i64, String);

/// The same for the same parts, and telling nothing of them.
pub fn id_of(parts: &[&str]) -> String {
    let digest = Sha256::digest(Json::from(parts).to_string());
    digest.iter().take(10).map(|byte| format!("{byte:02x}")).collect()
}

/// Homes keep times to the millisecond.
pub(crate) fn rounded(time: Timestamp) -> Timestamp {
    Timestamp::from_millisecond(time.as_millisecond()).unwrap_or(time)
}

pub(crate) fn words_of(text: &str) -> impl Iterator<Item = String> + use<> {
    let words: Vec<String> =
        searchable(text).split_whitespace().map(|it| it.chars().take(MAX_WORD_CHARS).collect()).collect();
    words.into_iter()
}

fn gather(value: &Json, words: &mut BTreeSet<String>) {
    match value {
        Json::String(text) => words.extend(words_of(text)),
        Json::Number(number) => words.extend(words_of(&number.to_string())),
        Json::Array(all) => all.iter().for_each(|it| gather(it, words)),
        Json::Object(fields) => fields.values().for_each(|it| gather(it, words)),
        Json::Null | Json::Bool(_) => {}
    }
}

impl Record {
    /// A time in the future counts as now.
    pub fn trust(&self, decay: Decay, now: Timestamp) -> Decimal {
        let days =
            |since: Timestamp| ((now.as_millisecond() - since.as_millisecond()) / DAY_MILLIS).try_into().unwrap_or(0);
        decay.trust(days(self.created), days(self.validated))
    }

    /// What keeps it from being stored, in any home.
    pub fn check(&self) -> Result<(), String> {
        let labels = [
            ("workflow", &*self.workflow),
            ("memory", &self.memory),
            ("subject", &self.subject),
            ("session", &self.session),
        ];
        for (name, label) in labels.into_iter().chain(self.key.as_deref().map(|key| ("key", key))) {
            if !(1..=MAX_LABEL_BYTES).contains(&label.len()) || label.contains(char::is_control) {
                return Err(format!("the {name} has to be 1 to {MAX_LABEL_BYTES} bytes, without control characters"));
            }
        }
        if !(1..=64).contains(&self.id.len())
            || !self.id.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_".contains(&it))
        {
            return Err("the id has to be 1 to 64 letters, digits, `-` and `_`".into());
        } else if [self.created, self.validated].iter().any(|it| *it < Timestamp::UNIX_EPOCH) {
            return Err("a time is before 1970".into());
        }
        match self.value.to_string().len() {
            _ if self.value.is_null() => Err("it has no value".into()),
            ..=MAX_VALUE_BYTES => Ok(()),
            _ => Err(format!("the value is larger than {} KiB", MAX_VALUE_BYTES >> 10)),
        }
    }

    pub(crate) fn words(&self) -> BTreeSet<String> {
        let mut words = self.key.as_deref().into_iter().flat_map(words_of).collect();
        gather(&self.value, &mut words);
        words
    }

    pub(crate) fn place(&self) -> Rank {
        (self.validated.as_millisecond(), self.id.clone())
    }
}

/// What a record has to have. The default is every record.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Query {
    pub id: Option<String>,
    pub workflow: Option<String>,
    pub memory: Option<String>,
    pub subject: Option<String>,
    pub key: Option<String>,
    /// All its words, whatever their case and accents.
    pub text: Option<String>,
    /// Unix milliseconds.
    pub(crate) validated_since: i64,
    pub(crate) created_since: i64,
}

impl Query {
    /// Leaves out what is certainly trusted less. Some that is may remain.
    pub fn narrow_to_trust(&mut self, least: Decimal, decay: Decay, now: Timestamp) {
        let since = |rate: Decimal| {
            let days = Decimal::ONE.checked_sub(least)?.checked_div(rate).filter(|_| least > Decimal::ZERO)?;
            let millis = i64::try_from(days.floor()).ok()?.checked_add(1)?.checked_mul(DAY_MILLIS)?;
            now.as_millisecond().checked_sub(millis)
        };
        self.created_since = since(decay.since_creation).unwrap_or(0).max(0);
        self.validated_since = since(decay.since_validation).unwrap_or(0).max(0);
    }

    /// Each column that it names, with its value.
    pub(crate) fn labels(&self) -> impl Iterator<Item = (&'static str, &String)> {
        let all = [
            ("id", &self.id),
            ("workflow", &self.workflow),
            ("memory", &self.memory),
            ("subject", &self.subject),
            ("key", &self.key),
        ];
        all.into_iter().filter_map(|(column, value)| Some((column, value.as_ref()?)))
    }

    pub(crate) fn words(&self) -> BTreeSet<String> {
        self.text.as_deref().into_iter().flat_map(words_of).collect()
    }

    /// Its words apart.
    pub(crate) fn admits(&self, record: &Record) -> bool {
        let has = |wanted: &Option<String>, own: &str| wanted.as_ref().is_none_or(|it| it == own);
        has(&self.subject, &record.subject)
            && has(&self.id, &record.id)
            && has(&self.workflow, &record.workflow)
            && has(&self.memory, &record.memory)
            && (self.key.is_none() || self.key == record.key)
            && record.validated.as_millisecond() >= self.validated_since
            && record.created.as_millisecond() >= self.created_since
    }
}
