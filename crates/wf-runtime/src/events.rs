//! A session's turns as they end. They are read from the journal, so a slow reader misses none and holds up nobody.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use tokio::sync::watch;
use wf_engine::Turn;
use wf_lang::Name;

use crate::pages::Pages;
use crate::parts::Parts;
use crate::{Code, Error, Worker, lock};

const MAX_STREAMS_PER_SESSION: usize = 16;
const MAX_STREAMS: i64 = 10_000;
/// A stream whose client reads nothing holds this much of its turns, and one more.
const BATCH_BYTES: usize = 16 << 10;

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
            Turns { parts: parts.clone(), session, after, position: Pages::around_turn(after).position, changed }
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
            let (mut pages, mut turns, mut bytes) = (Pages::from(self.position), Vec::new(), 0);
            while bytes < BATCH_BYTES {
                let stored = pages.next_turn(&self.parts.journal, &self.session).await?;
                let Some(number) = stored.number() else { break };
                self.position = pages.position;
                if number > self.after {
                    (self.after, bytes) = (number, bytes + stored.bytes);
                    turns.push(Turn::of_records(self.session.clone(), stored.records.iter()));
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
