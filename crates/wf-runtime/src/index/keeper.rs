//! Fills the gaps in the index, apart from the turns and a little behind them.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;
use wf_history::Recording;
use wf_lang::Name;
use wf_store::Span;

use super::segment::{Draft, SESSIONS};
use super::terms::{TAGS, UNKNOWN, each_tag, each_term};
use crate::list::escaped;
use crate::parts::Parts;
use crate::{Code, Error, Worker, lock};

const PAUSE: Duration = Duration::from_millis(500);
/// Only an erasure leaves a gap between segments, so those are looked for after this many pauses.
const THOROUGH_EVERY: u32 = 20;
/// Long enough for another worker that waits to erase or import.
const SHARED_PAUSE: Duration = Duration::from_millis(110);
/// With more sessions than this in a turn, indexing rests for this many times as long as it has worked.
const CROWD: usize = 8;
const REST: u32 = 15;
const LONGEST_REST: Duration = Duration::from_secs(2);
/// A longer session is not indexed, or it would be read whole again for each segment in which it takes a turn.
const MAX_SESSION_BYTES: usize = 1 << 20;

impl Parts {
    pub(crate) async fn keep_index(self: Arc<Self>) {
        let mut has_failed = false;
        for round in 0.. {
            tokio::time::sleep(PAUSE).await;
            let filled = self.fill_gaps(if round % THOROUGH_EVERY == 0 { usize::MAX } else { 1 }).await;
            // A journal that is down says so itself.
            if let Some(error) = filled.as_ref().err().filter(|_| !has_failed && self.journal.store.health().is_ok()) {
                tracing::warn!("sessions cannot be indexed, and so searches get slower: {error}");
            }
            has_failed = filled.is_err();
        }
    }

    /// Those that follow the latest `depth` segments, the latest first. The first has no end.
    async fn gaps(&self, depth: usize) -> Result<Vec<Range<u64>>, Error> {
        let segments = self.journal.store.segments(TAGS, u64::MAX, depth).await?;
        let ends = [u64::MAX].into_iter().chain(segments.iter().map(|it| it.0.start));
        let starts = segments.iter().map(|it| it.0.end).chain((segments.len() < depth).then_some(0));
        Ok(starts.zip(ends).map(|(start, end)| start..end).filter(|it| !it.is_empty()).collect())
    }

    async fn fill_gaps(&self, depth: usize) -> Result<(), Error> {
        for mut gap in self.gaps(depth).await? {
            while !gap.is_empty()
                && (gap.end < u64::MAX || self.journal.store.heads(gap.clone(), SESSIONS).await?.len() == SESSIONS)
            {
                let began = Instant::now();
                gap.start = self.index_from(gap.clone()).await?;
                if lock(&self.inboxes).sessions_in_a_turn() > CROWD {
                    tokio::time::sleep(LONGEST_REST.min(REST * began.elapsed())).await;
                } else if self.journal.sharing().is_some() {
                    tokio::time::sleep(SHARED_PAUSE).await;
                }
            }
        }
        Ok(())
    }

    /// Makes a segment at the start of a gap. Gives the sequence at which what is left of the gap begins.
    async fn index_from(&self, gap: Range<u64>) -> Result<u64, Error> {
        // Or an erasure could miss a segment that is being made of its sessions.
        let (_alone, store) = (self.journal.alone().await?, &self.journal.store);
        if let Some((theirs, _)) = store.segments(TAGS, gap.end, 1).await?.pop().filter(|it| it.0.end > gap.start) {
            return Ok(theirs.end);
        }
        let (mut sequences, mut draft) = (gap.start..gap.end.min(store.horizon().await?), Draft::default());
        for (sequence, session) in store.heads(sequences.clone(), SESSIONS).await? {
            tokio::task::yield_now().await;
            draft.begin_session(sequence);
            match self.index(&session, &mut draft).await {
                Err(error) if error.code == Code::SessionDamaged => draft.add(UNKNOWN),
                indexed => indexed?,
            }
            if draft.is_full() {
                sequences.end = sequence + 1;
                break;
            }
        }
        if sequences.is_empty() {
            return Ok(gap.end);
        }
        let (end, stamp) = (sequences.end, getrandom::u64().map_err(Error::internal)?.to_le_bytes());
        Ok(store.put_segment(draft.finish(sequences, stamp)).await.map(|()| end)?)
    }

    async fn index(&self, session: &Name, draft: &mut Draft) -> Result<(), Error> {
        let (mut stored, mut bytes) = (Vec::new(), 0);
        while let page = self.journal.read(session, Span::Page(stored.len() as u64)).await?
            && !page.is_empty()
        {
            bytes += page.iter().map(|it| it.payload.len()).sum::<usize>();
            stored.extend(page);
            if bytes > MAX_SESSION_BYTES {
                draft.add(UNKNOWN);
                return Ok(());
            }
        }
        each_term(&escaped(session), |term| draft.add(term));
        stored.iter().for_each(|it| each_term(&String::from_utf8_lossy(&it.payload), |term| draft.add(term)));
        let records = self.journal.decode_all(&stored).await?;
        let Some((workflow, _)) = records.last() else { return Ok(()) };
        let current = self.versions.current(&workflow.name).await?;
        each_tag(&Recording { session: session.clone(), records, current }, |tag| draft.add(tag));
        Ok(())
    }
}

impl Worker {
    /// Does now what the worker would do within seconds.
    pub async fn update_index(&self) -> Result<(), Error> {
        self.parts.fill_gaps(usize::MAX).await
    }
}
