//! The sessions that wait for an operator, the longest wait first.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::Mutex;
use tokio::time::Instant;
use wf_history::{Sight, Status, Summary, Wait};
use wf_lang::Name;
use wf_store::Page;

use crate::journal::Journal;
use crate::{Error, Worker};

/// The most urgent first.
const STATUSES: [Status; 3] = [Status::Operator, Status::Approval, Status::Person];
const PAGE: usize = 1_000;
const MAX_LISTED: usize = 1_000;
/// A queue of more than a page is listed again only after this many times the time that it took.
const REST: u32 = 10;

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Queue {
    /// Unknown outcomes, then approvals, then handoffs. Of each the longest wait is first, and a handoff whose user
    /// has been answered last. No forks.
    pub sessions: Vec<Summary>,
    /// How many more wait.
    pub unlisted: usize,
}

/// The journal knows which sessions have a status, but not which are forks or how long each has waited. Every
/// operator's page asks every few seconds, so that is kept.
#[derive(Default)]
pub(crate) struct Waiting(Mutex<Listing>);

#[derive(Default)]
struct Listing {
    /// By the sequence of the session's latest record. `None` for a fork.
    entries: HashMap<u64, Option<Entry>>,
    good_until: Option<Instant>,
}

struct Entry {
    session: Name,
    status: u8,
    /// It takes the whole session to find, and counting does without it.
    wait: Option<Wait>,
}

impl Listing {
    async fn refresh(&mut self, journal: &Journal) -> Result<(), Error> {
        let began = Instant::now();
        if self.good_until.is_some_and(|it| began < it) {
            return Ok(());
        }
        let mut page = Page { statuses: STATUSES.map(|it| it as u8).into(), before: None, limit: PAGE };
        let mut listed = HashSet::new();
        while let Some(found) = journal.latest_records(&mut page).await? {
            for stored in &found {
                listed.insert(stored.sequence);
                self.entries.entry(stored.sequence).or_insert_with(|| {
                    let is_real = journal.decode(stored).is_ok_and(|it| it.ancestors.is_empty());
                    is_real.then(|| Entry { session: stored.session.clone(), status: stored.marks.status, wait: None })
                });
            }
        }
        self.entries.retain(|sequence, _| listed.contains(sequence));
        self.good_until = (listed.len() > PAGE).then(|| Instant::now() + began.elapsed() * REST);
        Ok(())
    }

    fn with(&self, status: Status) -> impl Iterator<Item = (&u64, &Entry)> {
        let entries = self.entries.iter().filter_map(|(sequence, entry)| Some((sequence, entry.as_ref()?)));
        entries.filter(move |it| it.1.status == status as u8)
    }
}

impl Worker {
    /// How many sessions wait with each status, without forks.
    pub async fn queue_lengths(&self) -> Result<[(Status, usize); 3], Error> {
        let mut listing = self.parts.waiting.0.lock().await;
        listing.refresh(&self.parts.journal).await?;
        Ok(STATUSES.map(|status| (status, listing.with(status).count())))
    }

    /// With up to `limit` sessions of each status.
    pub async fn queue(&self, limit: usize) -> Result<Queue, Error> {
        let (chosen, unlisted) = self.longest_waiting(Error::within("limit", limit, MAX_LISTED)?).await?;
        let mut sessions = Vec::new();
        for session in chosen {
            let Some(recording) = self.parts.versions.marked_if_readable(&session).await? else { continue };
            let brief = Some(recording.brief(&[]));
            let mut summary = recording.history(Sight::Masked).summary;
            summary.brief = brief;
            // It may have been dealt with since it was listed.
            sessions.extend(STATUSES.contains(&summary.status).then_some(summary));
            tokio::task::yield_now().await;
        }
        Ok(Queue { sessions, unlisted })
    }

    /// With how many others there are.
    async fn longest_waiting(&self, limit: usize) -> Result<(Vec<Name>, usize), Error> {
        let mut listing = self.parts.waiting.0.lock().await;
        listing.refresh(&self.parts.journal).await?;
        for entry in listing.entries.values_mut().flatten().filter(|it| it.wait.is_none()) {
            let recording = self.parts.versions.marked_if_readable(&entry.session).await?;
            entry.wait = Some(recording.map(|it| it.wait()).unwrap_or_default());
            tokio::task::yield_now().await;
        }
        let (mut chosen, mut unlisted) = (Vec::new(), 0);
        for status in STATUSES {
            let mut entries: Vec<_> = listing.with(status).collect();
            entries.sort_by_key(|(sequence, entry)| (&entry.wait, **sequence));
            unlisted += entries.len().saturating_sub(limit);
            chosen.extend(entries.iter().take(limit).map(|it| it.1.session.clone()));
        }
        Ok((chosen, unlisted))
    }
}
