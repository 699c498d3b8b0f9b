//! Reading a session forward, with little of it in memory at a time.

use std::collections::VecDeque;

use wf_engine::Record;
use wf_store::Span;

use crate::Error;
use crate::journal::Journal;

pub(crate) struct Pages {
    /// Of the next record.
    pub(crate) position: u64,
    ahead: VecDeque<wf_store::Record>,
}

/// The records of a turn, as far as it has come.
#[derive(Default)]
pub(crate) struct StoredTurn {
    pub(crate) records: Vec<Record>,
    pub(crate) bytes: usize,
}

impl StoredTurn {
    /// `None` until it has ended.
    pub(crate) fn number(&self) -> Option<u64> {
        Some(self.records.last()?.standing()?.turn)
    }
}

impl Pages {
    pub(crate) fn from(position: u64) -> Self {
        Self { position, ahead: VecDeque::new() }
    }

    /// Every turn has a record, so the turn `after` cannot have ended before this.
    pub(crate) fn around_turn(after: u64) -> Self {
        Self::from(after.saturating_sub(1))
    }

    pub(crate) async fn next(&mut self, journal: &Journal, session: &str) -> Result<Option<wf_store::Record>, Error> {
        if self.ahead.is_empty() {
            self.ahead = journal.read(session, Span::Page(self.position)).await?.into();
            // Reading the journal never waits, so a long session would keep turns from its thread.
            tokio::task::consume_budget().await;
        }
        Ok(self.ahead.pop_front().inspect(|_| self.position += 1))
    }

    pub(crate) async fn next_turn(&mut self, journal: &Journal, session: &str) -> Result<StoredTurn, Error> {
        let mut turn = StoredTurn::default();
        while turn.number().is_none()
            && let Some(stored) = self.next(journal, session).await?
        {
            turn.bytes += stored.payload.len();
            turn.records.push(journal.decode(&stored)?);
        }
        Ok(turn)
    }
}
