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
    /// With the versions that were current, since a later one may mask more.
    shown: Option<(Vec<Name>, Box<Summary>)>,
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
                    let (session, status) = (stored.session.clone(), stored.marks.status);
                    is_real.then_some(Entry { session, status, wait: None, shown: None })
                });
            }
        }
        self.entries.retain(|sequence, _| listed.contains(sequence));
        self.good_until = (listed.len() > PAGE).then(|| Instant::now() + began.elapsed() * REST);
        Ok(())
    }

    fn entry(&mut self, sequence: u64) -> Option<&mut Entry> {
        self.entries.get_mut(&sequence)?.as_mut()
    }

    fn real(&self) -> impl Iterator<Item = (&u64, &Entry)> {
        self.entries.iter().filter_map(|(sequence, entry)| Some((sequence, entry.as_ref()?)))
    }

    fn with(&self, status: Status) -> impl Iterator<Item = (&u64, &Entry)> {
        self.real().filter(move |it| it.1.status == status as u8)
    }

    /// Their sequences, and how many others there are.
    fn longest_waiting(&self, limit: usize) -> (Vec<u64>, usize) {
        let (mut chosen, mut unlisted) = (Vec::new(), 0);
        for status in STATUSES {
            let mut entries: Vec<_> = self.with(status).collect();
            // One that has only just been listed has the shortest wait.
            entries.sort_by_key(|(sequence, entry)| (entry.wait.is_none(), &entry.wait, **sequence));
            unlisted += entries.len().saturating_sub(limit);
            chosen.extend(entries.iter().take(limit).map(|it| *it.0));
        }
        (chosen, unlisted)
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
        let limit = Error::within("limit", limit, MAX_LISTED)?;
        self.find_waits().await?;
        let (chosen, unlisted) = self.parts.waiting.0.lock().await.longest_waiting(limit);
        // A long queue's listing may have sessions that have been dealt with, or erased.
        let latest = self.parts.journal.store.sessions_at(chosen.clone()).await?;
        let current: HashSet<u64> = latest.into_iter().flatten().map(|it| it.sequence).collect();
        let mut sessions = Vec::new();
        for sequence in chosen.into_iter().filter(|it| current.contains(it)) {
            sessions.extend(self.summary_in_queue(sequence).await?);
        }
        Ok(Queue { sessions, unlisted })
    }

    /// The lock is free while sessions are read, so that counting never waits for that.
    async fn find_waits(&self) -> Result<(), Error> {
        let mut listing = self.parts.waiting.0.lock().await;
        listing.refresh(&self.parts.journal).await?;
        let unknown = listing.real().filter(|it| it.1.wait.is_none());
        let unknown: Vec<_> = unknown.map(|(sequence, entry)| (*sequence, entry.session.clone())).collect();
        drop(listing);
        for (sequence, session) in unknown {
            let wait = self.parts.versions.marked_if_readable(&session).await?.map(|it| it.wait());
            if let Some(entry) = self.parts.waiting.0.lock().await.entry(sequence) {
                entry.wait = Some(wait.unwrap_or_default());
            }
        }
        Ok(())
    }

    async fn summary_in_queue(&self, sequence: u64) -> Result<Option<Summary>, Error> {
        let versions: Vec<Name> = self.parts.versions.all().iter().map(|it| it.hash.clone()).collect();
        let session = match self.parts.waiting.0.lock().await.entry(sequence) {
            Some(Entry { shown: Some((masked_by, summary)), .. }) if *masked_by == versions => {
                return Ok(Some(Summary::clone(summary)));
            }
            Some(entry) => entry.session.clone(),
            None => return Ok(None),
        };
        let Some(recording) = self.parts.versions.marked_if_readable(&session).await? else { return Ok(None) };
        let summary = recording.history_with_brief(Sight::Masked).summary;
        if let Some(entry) = self.parts.waiting.0.lock().await.entry(sequence) {
            entry.shown = Some((versions, Box::new(summary.clone())));
        }
        Ok(STATUSES.contains(&summary.status).then_some(summary))
    }
}
