//! Lists of sessions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wf_lang::Name;
use wf_replay::{Sight, Status, Summary};
use wf_store::{Page, StoreError};

use crate::journal::decode;
use crate::worker::Shared;
use crate::{Code, Error, Worker};

const DEFAULT_PAGE: usize = 50;
const MAX_PAGE: usize = 1_000;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SessionFilter {
    pub status: Option<Status>,
    pub workflow: Option<Name>,
    /// A version's hash, or its beginning.
    pub version: Option<String>,
    /// Only those with a task in progress on a version that is not the current one.
    pub outdated: bool,
    /// The `next` of the page before.
    pub before: Option<u64>,
    /// From 1 to 1000; 50 by default.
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
            None if self.outdated => {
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
    }
}

fn summary(stored: &wf_store::Record) -> Summary {
    let record = decode(stored).ok();
    let mut summary = Summary::of(stored.session.clone(), record.as_ref());
    // A record that only queues an input does not tell what the session is busy with.
    let marked = Status::STORED.get(usize::from(stored.marks.status)).filter(|_| record.is_some());
    summary.status = marked.copied().unwrap_or(summary.status);
    summary
}

impl Shared {
    async fn is_outdated(&self, summary: &Summary) -> Result<bool, Error> {
        let Some((workflow, version)) = summary.workflow.as_ref().zip(summary.version.as_ref()) else {
            return Ok(false);
        };
        if self.current(workflow).await?.is_none_or(|current| current.hash == *version) {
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

    /// Only the whole session tells which of a request's arguments are sensitive.
    async fn mask_requests(&self, summary: &mut Summary) {
        let Some(version) = summary.version.as_ref().filter(|_| !summary.requests.is_empty()) else { return };
        let own = self.journal.version(&summary.session, version).await.ok();
        let current = self.current(summary.workflow.as_deref().unwrap_or_default()).await.ok().flatten();
        if own.is_some() && own.iter().chain(&current).all(|it| it.personal.sensitive.is_empty()) {
            return;
        }
        let recording = self.marked(&summary.session).await;
        summary.requests = recording.map(|it| it.history(Sight::Masked).summary.requests).unwrap_or_default();
    }
}

impl Worker {
    pub async fn sessions(&self, filter: SessionFilter) -> Result<SessionList, Error> {
        let limit = Some(filter.limit.unwrap_or(DEFAULT_PAGE)).filter(|limit| (1..=MAX_PAGE).contains(limit));
        let limit =
            limit.ok_or_else(|| Error::new(Code::InvalidInput, format!("`limit` must be from 1 to {MAX_PAGE}")))?;
        if let Some(name) = &filter.workflow
            && self.shared.current(name).await?.is_none()
            && filter.outdated
        {
            return Err(Error::new(Code::UnknownWorkflow, format!("the workflow `{name}` has never run here")));
        }
        let (shared, mut sessions, mut before) = (&self.shared, Vec::new(), filter.before);
        loop {
            let page = Page { statuses: filter.statuses(), before, limit: limit.max(DEFAULT_PAGE) };
            let found = shared.journal.store.sessions(page).await?;
            if found.is_empty() {
                return Ok(SessionList { sessions, next: None });
            }
            for found in found {
                let (mut summary, sequence) = match found {
                    Ok(stored) => (summary(&stored), stored.sequence),
                    Err(StoreError::Damaged { session, sequence, .. }) => (Summary::of(session, None), sequence),
                    Err(other) => return Err(other.into()),
                };
                before = Some(sequence);
                if filter.admits(&summary) && (!filter.outdated || shared.is_outdated(&summary).await?) {
                    shared.mask_requests(&mut summary).await;
                    sessions.push(summary);
                }
                if sessions.len() == limit {
                    return Ok(SessionList { sessions, next: before });
                }
            }
            tokio::task::yield_now().await;
        }
    }
}
