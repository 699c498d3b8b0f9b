//! Going through the sessions that may match a query, the most recently active first.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::ops::Range;

use fixedbitset::FixedBitSet;
use wf_lang::Name;
use wf_store::{Record, Span, Store, StoreError};

use super::Query;
use super::segment::{Page, SESSIONS, Stamp};
use super::terms::{SEQUENCES, TAGS};
use crate::Error;
use crate::journal::Journal;

/// How many segments are read at once: few at first, since a common word is in the first of them.
const WINDOWS: Range<usize> = 4..256;
/// How many sessions are taken at once when all are wanted.
const BATCH: usize = 128;

/// Each session's latest record, or why that cannot be read.
type Latest = Vec<Result<Record, StoreError>>;

enum Stretch {
    /// Every session in it has to be read.
    Gap(Range<u64>),
    /// Only these of the segment's sessions.
    Segment { sequences: Range<u64>, stamp: Stamp, sessions: FixedBitSet },
    /// Their sequences, in ascending order.
    Found(Vec<u64>),
}

pub(crate) struct Walk<'a> {
    store: &'a dyn Store,
    query: &'a Query,
    /// A gap gives only sessions with one of these; with none, any.
    statuses: Vec<u8>,
    ahead: VecDeque<Stretch>,
    /// The sequences below this are in no stretch yet.
    before: u64,
    window: usize,
}

impl<'a> Walk<'a> {
    pub(crate) fn new(store: &'a dyn Store, query: &'a Query, statuses: Vec<u8>, before: u64) -> Self {
        let walk = Self { store, query, statuses, ahead: VecDeque::new(), before, window: WINDOWS.start };
        if query.probes.is_empty() { walk.without_index() } else { walk }
    }

    pub(crate) fn without_index(mut self) -> Self {
        self.ahead.extend((self.before > 0).then_some(Stretch::Gap(0..self.before)));
        Self { before: 0, ..self }
    }

    /// Up to `limit`, and none only at the end.
    pub(crate) async fn next(&mut self, limit: usize) -> Result<Latest, Error> {
        loop {
            let found = match self.ahead.pop_front() {
                None if self.before == 0 => return Ok(Vec::new()),
                None => self.look_further().await.map(|()| Vec::new())?,
                Some(Stretch::Gap(gap)) => self.take_from_gap(gap, limit).await?,
                Some(Stretch::Segment { sequences, stamp, sessions }) => {
                    let read = self.store.segments(SEQUENCES, sequences.start + 1, 1).await?;
                    let page = read.first().and_then(|it| Page::of(&it.1)).filter(|it| it.stamp == stamp);
                    self.ahead.push_front(match page.map(|it| it.sequences(&sessions)) {
                        Some(all) => Stretch::Found(all.into_iter().filter(|it| sequences.contains(it)).collect()),
                        None => Stretch::Gap(sequences),
                    });
                    Vec::new()
                }
                Some(Stretch::Found(mut sequences)) => {
                    let latest = sequences.split_off(sequences.len().saturating_sub(limit));
                    if !sequences.is_empty() {
                        self.ahead.push_front(Stretch::Found(sequences));
                    }
                    self.store.sessions_at(latest).await?
                }
            };
            if !found.is_empty() {
                return Ok(found);
            }
        }
    }

    async fn take_from_gap(&mut self, gap: Range<u64>, limit: usize) -> Result<Latest, Error> {
        let page = wf_store::Page { statuses: self.statuses.clone(), before: Some(gap.end), limit };
        let mut found = self.store.sessions(page).await?;
        let sequence = |it: &Result<Record, StoreError>| match it {
            Ok(Record { sequence, .. }) | Err(StoreError::Damaged { sequence, .. }) => *sequence,
            Err(_) => gap.start,
        };
        found.retain(|it| sequence(it) >= gap.start);
        if let Some(last) = found.last().filter(|_| found.len() == limit) {
            self.ahead.push_front(Stretch::Gap(gap.start..sequence(last)));
        }
        Ok(found)
    }

    /// Adds the stretches of the next segments. One that is erased or replaced meanwhile counts as a gap.
    async fn look_further(&mut self) -> Result<(), Error> {
        let tags = self.store.segments(TAGS, self.before, self.window).await?;
        let mut everybody = FixedBitSet::with_capacity(SESSIONS);
        everybody.insert_range(..);
        let mut matches: HashMap<Stamp, FixedBitSet> =
            tags.iter().filter_map(|it| Some((Page::of(&it.1)?.stamp, everybody.clone()))).collect();
        for (probe, number) in self.query.probes.iter().filter_map(|it| Some((it, it.page()?))) {
            if matches.values().all(FixedBitSet::is_clear) {
                break;
            }
            let (pages, mut earlier) = (self.store.segments(number, self.before, self.window).await?, matches);
            let narrowed = |page: Page<'_>| {
                let mut sessions = earlier.remove(&page.stamp)?;
                if !sessions.is_clear() {
                    sessions.intersect_with(&page.sessions(|term| probe.accepts(term)));
                }
                Some((page.stamp, sessions))
            };
            matches = pages.iter().filter_map(|it| Page::of(&it.1)).filter_map(narrowed).collect();
        }
        for (covered, bytes) in &tags {
            let Some((page, mut sessions)) = Page::of(bytes).and_then(|it| Some((it, matches.remove(&it.stamp)?)))
            else {
                self.ahead.push_back(Stretch::Gap(covered.start..std::mem::replace(&mut self.before, covered.start)));
                continue;
            };
            if covered.end < self.before {
                self.ahead.push_back(Stretch::Gap(covered.end..self.before));
            }
            sessions.union_with(&page.sessions(|tag| self.query.is_in_doubt(tag)));
            if !sessions.is_clear() {
                let sequences = covered.start..covered.end.min(self.before);
                self.ahead.push_back(Stretch::Segment { sequences, stamp: page.stamp, sessions });
            }
            self.before = covered.start;
        }
        if tags.len() < self.window && self.before > 0 {
            self.ahead.push_back(Stretch::Gap(0..std::mem::take(&mut self.before)));
        }
        self.window = WINDOWS.end.min(4 * self.window);
        tokio::task::yield_now().await;
        Ok(())
    }
}

impl Journal {
    /// Every session that may match, damaged ones included, even if it takes turns meanwhile.
    pub(crate) async fn candidates(&self, query: &Query) -> Result<BTreeSet<Name>, Error> {
        let (mut later, mut found) = (self.store.horizon().await?, BTreeSet::new());
        let mut walk = Walk::new(&*self.store, query, vec![], later);
        while let latest = walk.next(BATCH).await?
            && !latest.is_empty()
        {
            for latest in latest {
                match latest {
                    Ok(Record { session, .. }) | Err(StoreError::Damaged { session, .. }) => {
                        self.sift(query, session, &mut found).await?
                    }
                    Err(other) => return Err(other.into()),
                }
            }
        }
        // A session that has moved out of the walk's way is among these.
        loop {
            let heads = self.store.heads(later..u64::MAX, BATCH).await?;
            let is_last = heads.len() < BATCH;
            for (sequence, session) in heads {
                later = sequence + 1;
                self.sift(query, session, &mut found).await?;
            }
            if is_last {
                return Ok(found);
            }
        }
    }

    async fn sift(&self, query: &Query, session: Name, found: &mut BTreeSet<Name>) -> Result<(), Error> {
        tokio::task::consume_budget().await;
        let is_out = query.has_sieve()
            && match self.store.read(&session, Span::All).await {
                Err(StoreError::Damaged { .. }) => false,
                records => !query.may_match(&session, &records?),
            };
        found.extend((!is_out).then_some(session));
        Ok(())
    }
}
