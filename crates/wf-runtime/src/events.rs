//! A session's turns as they end. They are read from the journal, so a slow reader misses none and holds up nobody.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use tokio::sync::watch;
use wf_engine::{Record, Turn};
use wf_lang::Name;
use wf_store::Span;

use crate::parts::Parts;
use crate::{Code, Error, Worker, lock};

const MAX_STREAMS_PER_SESSION: usize = 16;
const MAX_STREAMS: i64 = 10_000;

#[derive(Default)]
pub(crate) struct Watchers(Mutex<HashMap<Name, watch::Sender<()>>>);

impl Watchers {
    pub(crate) fn tell(&self, session: &str) {
        lock(&self.0).get(session).into_iter().for_each(|sender| sender.send_replace(()));
    }

    pub(crate) fn sessions(&self) -> Vec<Name> {
        lock(&self.0).keys().cloned().collect()
    }

    /// Ends the streams of these sessions.
    pub(crate) fn dismiss(&self, is_meant: impl Fn(&Name) -> bool) {
        lock(&self.0).retain(|session, _| !is_meant(session));
    }
}

pub struct Turns {
    parts: Arc<Parts>,
    session: Name,
    /// The latest turn that the reader has.
    after: u64,
    /// No later turn has a record before this position.
    position: u64,
    changed: watch::Receiver<()>,
}

impl Worker {
    /// The turns that follow the turn `after`, past and future.
    pub async fn turns(&self, session: &str, after: u64) -> Result<Turns, Error> {
        let (parts, session) = (self.parts.clone(), Name::from(session));
        let turns = {
            let mut watchers = lock(&parts.watchers.0);
            if watchers.get(&session).is_some_and(|it| it.receiver_count() >= MAX_STREAMS_PER_SESSION) {
                return Err(Error::new(Code::Busy, format!("the session has {MAX_STREAMS_PER_SESSION} event streams")));
            } else if parts.metrics.streams.get() >= MAX_STREAMS {
                return Err(Error::new(Code::Busy, format!("the worker has {MAX_STREAMS} event streams")));
            }
            parts.metrics.streams.inc();
            let changed = watchers.entry(session.clone()).or_insert_with(|| watch::Sender::new(())).subscribe();
            // Every turn has a record, so the turn `after` cannot have ended any earlier.
            Turns { parts: parts.clone(), session, after, position: after.saturating_sub(1), changed }
        };
        parts.journal.latest(&turns.session).await?.ok_or_else(|| Error::no_session(&turns.session))?;
        Ok(turns)
    }
}

impl Turns {
    /// At least one turn, or none once the session is erased or the worker has stopped.
    pub async fn next(&mut self) -> Result<Vec<Turn>, Error> {
        while self.changed.has_changed().is_ok() {
            self.changed.mark_unchanged();
            let stored = self.parts.journal.read(&self.session, Span::From(self.position)).await?;
            let records = stored.iter().map(|it| self.parts.journal.decode(it)).collect::<Result<Vec<Record>, _>>()?;
            let mut turns = Vec::new();
            for records in records.split_inclusive(|it| it.standing().is_some()) {
                let Some(standing) = records.last().and_then(Record::standing) else { break };
                self.position += records.len() as u64;
                if standing.turn > self.after {
                    self.after = standing.turn;
                    turns.push(Turn::of_records(self.session.clone(), records.iter()));
                }
            }
            if !turns.is_empty() || self.changed.changed().await.is_err() {
                return Ok(turns);
            }
        }
        Ok(Vec::new())
    }
}

impl Drop for Turns {
    fn drop(&mut self) {
        self.parts.metrics.streams.dec();
        let mut watchers = lock(&self.parts.watchers.0);
        // Replaced under the lock, so that of two streams that end at once, the second sees that it is the last.
        self.changed = watch::channel(()).1;
        if watchers.get(&self.session).is_some_and(|it| it.receiver_count() == 0) {
            watchers.remove(&self.session);
        }
    }
}
