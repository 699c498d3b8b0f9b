//! What operators do with memory.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use wf_history::MemoryMask;
use wf_lang::Name;
use wf_memory::{Home, Query, Record};

use crate::data::Line;
use crate::parts::Parts;
use crate::{Authority, Code, Error, Worker};

const DEFAULT_LIMIT: usize = 50;
const MAX_LIMIT: usize = 10_000;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct MemoryFilter {
    pub workflow: Option<String>,
    pub memory: Option<String>,
    pub subject: Option<String>,
    /// Only records that have all these words.
    pub query: Option<String>,
    /// From 0 to 1.
    pub min_trust: Option<String>,
    /// 50 by default, and at most 10,000.
    #[schemars(range(min = 1, max = MAX_LIMIT))]
    pub limit: Option<usize>,
    /// Shows the sensitive values.
    pub reveal: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct MemoryList {
    /// The latest validated first.
    pub records: Vec<Remembered>,
    /// More fit than the limit.
    pub has_more: bool,
    /// The notes of a vault that cannot be read, each with its cause.
    pub broken: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Remembered {
    pub record: Record,
    /// A decimal from 0 to 1, by the rates of the workflow's current version.
    pub trust: String,
}

/// Either `ids` or `subject`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct MemoryChoice {
    pub ids: Vec<String>,
    pub subject: Option<String>,
    /// The person behind the token.
    pub by: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct MemoryChange {
    pub ids: Vec<String>,
    /// After forgetting: the sessions that stored or recalled the records, and so still hold them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sessions: Vec<Name>,
    /// The notes of a vault that cannot be read, and so were left as they are.
    pub broken: Vec<String>,
}

impl From<wf_memory::Error> for Error {
    fn from(error: wf_memory::Error) -> Self {
        Self::new(Code::Unavailable, format!("memory: {error}"))
    }
}

impl Parts {
    pub(crate) fn home(&self) -> Result<Home, Error> {
        Ok(self.tools.memories().home()?)
    }
}

async fn chosen(home: &Home, choice: &MemoryChoice) -> Result<Vec<Record>, Error> {
    if choice.ids.is_empty() == choice.subject.is_none() {
        return Err(Error::invalid("give either `ids` or a `subject`"));
    }
    let (mut query, mut records) = (Query::default(), Vec::new());
    if choice.subject.is_some() {
        query.subject.clone_from(&choice.subject);
        return Ok(home.find(&query, usize::MAX, |it| Some(it.clone())).await?);
    }
    for id in &choice.ids {
        query.id = Some(id.clone());
        let unknown = || Error::new(Code::NotFound, format!("nothing was changed: there is no record `{id}`"));
        records.push(home.page(&query, None, 1).await?.pop().ok_or_else(unknown)?);
    }
    Ok(records)
}

fn ids_of(records: &[Record]) -> Vec<String> {
    records.iter().map(|it| it.id.clone()).collect()
}

fn mask(mask: &MemoryMask, record: &mut Record) {
    let mut shown = json!({"subject": record.subject, "key": record.key, "value": record.value});
    mask.apply(&record.memory, &mut shown);
    let text = |field: &str| shown[field].as_str().map(str::to_owned);
    (record.subject, record.key) = (text("subject").unwrap_or_default(), text("key"));
    record.value = shown["value"].take();
}

impl Worker {
    pub async fn memories(&self, filter: MemoryFilter) -> Result<MemoryList, Error> {
        let limit = Some(filter.limit.unwrap_or(DEFAULT_LIMIT)).filter(|it| (1..=MAX_LIMIT).contains(it));
        let limit = limit.ok_or_else(|| Error::invalid("`limit` is from 1 to 10,000"))?;
        let least = filter
            .min_trust
            .as_deref()
            .unwrap_or("0")
            .parse()
            .ok()
            .filter(|it| (0.into()..=wf_lang::Decimal::ONE).contains(it));
        let least = least.ok_or_else(|| Error::invalid("the least trust is from 0 to 1"))?;
        let (home, mut query, now) = (self.parts.home()?, Query::default(), self.parts.journal.now());
        (query.workflow, query.memory, query.subject, query.text) =
            (filter.workflow, filter.memory, filter.subject, filter.query);
        let (mut records, mut after, mut masks) = (Vec::new(), None, HashMap::new());
        while records.len() <= limit {
            let page = home.page(&query, after.as_ref(), limit.max(1_000) + 1).await?;
            let Some(last) = page.last().cloned() else { break };
            for mut record in page {
                let workflow = self.parts.versions.current(&record.workflow).await?;
                if let Some(workflow) = workflow.as_ref().filter(|it| !filter.reveal && !it.secrecy().is_empty()) {
                    mask(masks.entry(workflow.hash.clone()).or_insert_with(|| MemoryMask::new(workflow)), &mut record);
                }
                let decay = workflow.and_then(|it| Some(it.memories.get(&record.memory)?.decay)).unwrap_or_default();
                let trust = Some(record.trust(decay, now)).filter(|it| *it >= least);
                records.extend(trust.map(|it| Remembered { record, trust: it.to_string() }));
            }
            after = Some(last);
        }
        let has_more = records.len() > limit;
        records.truncate(limit);
        Ok(MemoryList { records, has_more, broken: home.broken().await })
    }

    /// Says that the records still hold.
    pub async fn validate_memories(&self, choice: MemoryChoice) -> Result<MemoryChange, Error> {
        let home = self.parts.home()?;
        let ids = ids_of(&chosen(&home, &choice).await?);
        for id in &ids {
            home.validate(id, self.parts.journal.now()).await?;
        }
        Ok(MemoryChange { ids, sessions: vec![], broken: home.broken().await })
    }

    /// It leaves a line in the audit trail, as an erasure does.
    pub async fn forget_memories(&self, choice: MemoryChoice, authority: &Authority) -> Result<MemoryChange, Error> {
        let (parts, by) = (&self.parts, authority.checked_signature(choice.by.clone())?);
        let (home, _alone) = (parts.home()?, parts.journal.alone().await?);
        let records = chosen(&home, &choice).await?;
        let (ids, sessions) = (ids_of(&records), parts.holders_of(&records).await?);
        if !ids.is_empty() {
            let chosen_by = if choice.subject.is_some() { "subject" } else { "id" }.into();
            let line =
                Line { at: parts.journal.now(), by, chosen_by, sessions: 0, memories: ids.len(), is_done: false };
            parts.journal.with_line(line, async { Ok(home.forget(ids.clone()).await?) }).await?;
        }
        Ok(MemoryChange { ids, sessions, broken: home.broken().await })
    }
}
