//! Lists of sessions.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wf_history::{Sight, Status, Summary, folded};
use wf_lang::Name;
use wf_store::{Span, StoreError};

use crate::index::{Query, Walk};
use crate::journal::Journal;
use crate::parts::Parts;
use crate::{Code, Error, Worker};

const DEFAULT_PAGE: usize = 50;
const MAX_PAGE: usize = 1_000;
/// Decoding a record costs about as much as reading this many.
const DECODING: usize = 4;
const MAX_SEARCH_BYTES: usize = 200;
/// Up to this many sessions of the wanted statuses are searched without the index, in which a common word has more.
const FEW: usize = 1_000;
/// Counting takes a while, and no alert needs more.
const MAX_COUNTED: usize = 10_000;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SessionFilter {
    pub status: Option<Status>,
    pub workflow: Option<Name>,
    /// A version's hash, or its beginning.
    pub version: Option<String>,
    /// The flow that a session waits in, or that its latest turn ended.
    pub flow: Option<Name>,
    /// The state that it waits in.
    pub state: Option<Name>,
    /// Words or their beginnings, which all have to be in its id, messages, replies, slots or calls' arguments, in any
    /// case. Sensitive values are not searched.
    pub search: Option<String>,
    /// Ends the page, however short, after about the work of reading this many records. `next` then goes on from there.
    pub scan: Option<usize>,
    /// Only those with a task in progress on a version that is not the current one.
    pub outdated: bool,
    /// Gives each session its `brief`, which takes reading all of it.
    pub brief: bool,
    /// The `next` of the page before.
    pub before: Option<u64>,
    /// From 1 to 1000; 50 by default.
    #[schemars(range(min = 1, max = MAX_PAGE))]
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SessionList {
    /// The most recently active first.
    pub sessions: Vec<Summary>,
    /// The `before` that gives the next page.
    pub next: Option<u64>,
}

impl SessionFilter {
    /// Empty for all. No index knows which records are damaged.
    fn statuses(&self) -> Vec<u8> {
        match self.status {
            Some(Status::Damaged) => vec![],
            Some(status) => vec![status as u8],
            None if self.outdated || self.state.is_some() => {
                Status::STORED.iter().filter(|it| **it != Status::Idle).map(|it| *it as u8).collect()
            }
            None => vec![],
        }
    }

    fn admits(&self, summary: &Summary) -> bool {
        let version = summary.version.as_deref().unwrap_or_default();
        (self.status != Some(Status::Damaged) || summary.status == Status::Damaged)
            && self.workflow.as_ref().is_none_or(|it| summary.workflow.as_ref() == Some(it))
            && self.version.as_ref().is_none_or(|it| version.starts_with(it))
            && (self.flow.is_none() || self.flow == summary.flow.clone().or(summary.ended.clone().map(|it| it.flow)))
            && (self.state.is_none() || self.state == summary.state)
    }

    /// Whether a latest record has the names that are sought. Looking is much quicker than decoding it.
    fn may_admit(&self, wf_store::Record { payload, marks, .. }: &wf_store::Record) -> bool {
        let statuses = self.statuses();
        if !statuses.is_empty() && !statuses.contains(&marks.status) {
            return false;
        }
        let names = [self.workflow.as_deref(), self.version.as_deref(), self.flow.as_deref(), self.state.as_deref()];
        str::from_utf8(payload).is_ok_and(|text| names.into_iter().flatten().all(|name| text.contains(&escaped(name))))
            || self.status == Some(Status::Damaged)
    }
}

/// As it stands within a string of JSON.
pub(crate) fn escaped(text: &str) -> String {
    let quoted = serde_json::json!(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// What stands between the spaces of a search, without the `#` of `#W2000025` or the comma after it.
fn phrases(search: &str) -> Vec<String> {
    let bare = |phrase: &str| {
        Some(phrase.trim_matches(|it: char| !it.is_alphanumeric()))
            .filter(|it| !it.is_empty())
            .unwrap_or(phrase)
            .to_owned()
    };
    folded(search).split_whitespace().map(bare).collect()
}

fn summary(journal: &Journal, stored: &wf_store::Record) -> Summary {
    let record = journal.decode(stored).ok();
    let mut summary = Summary::of(stored.session.clone(), record.as_ref());
    // A record that only queues an input does not tell what the session is busy with.
    let marked = Status::STORED.get(usize::from(stored.marks.status)).filter(|_| record.is_some());
    summary.status = marked.copied().unwrap_or(summary.status);
    summary
}

impl Parts {
    async fn is_outdated(&self, summary: &Summary) -> Result<bool, Error> {
        let Some((workflow, version)) = summary.workflow.as_ref().zip(summary.version.as_ref()) else {
            return Ok(false);
        };
        if self.versions.current(workflow).await?.is_none_or(|current| current.hash == *version) {
            return Ok(false);
        }
        Ok(match summary.status {
            Status::Idle => false,
            Status::Person => {
                matches!(self.journal.resume(&summary.session).await, Ok(Some(it)) if !it.session.is_between_tasks())
            }
            _ => true,
        })
    }

    /// `read` counts the records that it took to find out.
    async fn mentions(
        &self,
        session: &Name,
        phrases: &[String],
        query: &Query,
        read: &mut usize,
    ) -> Result<bool, Error> {
        let id = folded(session);
        if phrases.iter().all(|it| id.contains(it)) && query.may_match(session, &[]) {
            return Ok(true);
        }
        let search = async {
            let stored = self.journal.read(session, Span::All).await?;
            *read += stored.len();
            if !query.may_match(session, &stored) {
                return Ok(false);
            }
            *read += DECODING * stored.len();
            let texts: Vec<_> = self.versions.marked(session).await?.texts().iter().map(|it| folded(it)).collect();
            Ok::<_, Error>(phrases.iter().all(|phrase| texts.iter().chain([&id]).any(|it| it.contains(phrase))))
        };
        match search.await {
            Err(error) if matches!(error.code, Code::SessionDamaged | Code::NotFound) => Ok(false),
            found => found,
        }
    }

    /// Only the whole session tells which of a request's arguments are sensitive.
    async fn mask_requests(&self, summary: &mut Summary) {
        let Some(version) = summary.version.as_ref().filter(|_| !summary.requests.is_empty()) else { return };
        let own = self.journal.version(&summary.session, version).await.ok();
        let current = self.versions.current(summary.workflow.as_deref().unwrap_or_default()).await.ok().flatten();
        if own.is_some() && own.iter().chain(&current).all(|it| it.secrecy().is_empty()) {
            return;
        }
        let recording = self.versions.marked(&summary.session).await;
        summary.requests = recording.map(|it| it.history(Sight::Masked).summary.requests).unwrap_or_default();
    }
}

impl Worker {
    pub async fn sessions(&self, filter: SessionFilter) -> Result<SessionList, Error> {
        let limit = Error::within("limit", filter.limit.unwrap_or(DEFAULT_PAGE), MAX_PAGE)?;
        let search = filter.search.as_deref().unwrap_or_default().trim();
        if search.len() > MAX_SEARCH_BYTES {
            return Err(Error::invalid(format!("`search` is longer than {MAX_SEARCH_BYTES} bytes")));
        }
        if let Some(name) = &filter.workflow
            && self.parts.versions.current(name).await?.is_none()
            && filter.outdated
        {
            return Err(Error::new(Code::UnknownWorkflow, format!("the workflow `{name}` has never run here")));
        }
        let (parts, phrases, mut sessions) = (&self.parts, phrases(search), Vec::new());
        let (query, store) = (Query::phrases(&phrases), &*parts.journal.store);
        let mut walk = Walk::new(store, &query, filter.statuses(), filter.before.unwrap_or(u64::MAX));
        if let Some(status) = filter.status.filter(|it| *it != Status::Damaged && !phrases.is_empty())
            && store.count(status as u8, FEW).await? < FEW
        {
            walk = walk.without_index();
        }
        let (mut read, scan) = (0, filter.scan.unwrap_or(usize::MAX));
        loop {
            // The longer it has to look, the more it takes at once.
            let found = walk.next(read.clamp(limit, MAX_PAGE).max(DEFAULT_PAGE)).await?;
            if found.is_empty() {
                return Ok(SessionList { sessions, next: None });
            }
            for found in found {
                let (summary, sequence) = match found.inspect_err(|error| parts.journal.finds.note_stored(error)) {
                    Ok(stored) => {
                        (filter.may_admit(&stored).then(|| summary(&parts.journal, &stored)), stored.sequence)
                    }
                    Err(StoreError::Damaged { session, sequence, .. }) => (Some(Summary::of(session, None)), sequence),
                    Err(other) => return Err(other.into()),
                };
                read += if summary.is_some() { DECODING } else { 1 };
                if let Some(mut summary) = summary.filter(|it| filter.admits(it))
                    && (!filter.outdated || parts.is_outdated(&summary).await?)
                    && parts.mentions(&summary.session, &phrases, &query, &mut read).await?
                {
                    parts.mask_requests(&mut summary).await;
                    let time = summary.updated.map(|it| it.as_millisecond());
                    let time = parts.journal.last_active(&summary.session, time).await;
                    summary.updated = time.and_then(|it| Timestamp::from_millisecond(it).ok());
                    if filter.brief {
                        let recording = parts.versions.marked_if_readable(&summary.session).await?;
                        summary.brief = recording.map(|it| it.brief(&phrases));
                    }
                    sessions.push(summary);
                }
                if sessions.len() == limit || read >= scan {
                    return Ok(SessionList { sessions, next: Some(sequence) });
                }
            }
            tokio::task::yield_now().await;
        }
    }

    /// How many sessions have each status: of those that need an operator all but forks, and else up to 10,000.
    pub(crate) async fn counts(&self) -> Result<Vec<(Status, usize)>, Error> {
        let mut counts = self.queue_lengths().await?.to_vec();
        for status in Status::STORED {
            if counts.iter().all(|it| it.0 != status) {
                counts.push((status, self.parts.journal.store.count(status as u8, MAX_COUNTED).await?));
            }
        }
        Ok(counts)
    }
}
