//! What was said in a session, a page at a time. Any user may ask for it, so no page costs much.

use wf_engine::{Standing, Turn};
use wf_history::Transcript;
use wf_store::Span;

use crate::journal::Journal;
use crate::pages::Pages;
use crate::{Error, Worker};

/// A page ends with the turn that takes its messages past this,
const MAX_TEXT_BYTES: usize = 256 << 10;
/// or the records that they were read from past this.
const MAX_RECORD_BYTES: usize = 2 << 20;

impl Journal {
    /// Where the latest turn to have ended left the session.
    async fn standing(&self, session: &str) -> Result<Standing, Error> {
        let stored = self.read(session, Span::SinceCheckpoint).await?;
        for stored in stored.iter().rev() {
            if let Some(standing) = self.decode(stored)?.standing() {
                return Ok(standing.clone());
            }
        }
        if stored.is_empty() { Err(Error::no_session(session)) } else { Ok(Standing::default()) }
    }
}

impl Worker {
    /// The last `count` turns to have ended, oldest first.
    pub async fn latest_turns(&self, session: &str, count: u64) -> Result<Vec<Turn>, Error> {
        let journal = &self.parts.journal;
        let latest = journal.standing(session).await?.turn;
        let after = latest.saturating_sub(count);
        let (mut pages, mut turns) = (Pages::around_turn(after), Vec::new());
        loop {
            let stored = pages.next_turn(journal, session).await?;
            match stored.number().filter(|number| *number <= latest) {
                Some(number) if number > after => turns.push(Turn::of_records(session.into(), stored.records.iter())),
                Some(_) => {}
                None => return Ok(turns),
            }
        }
    }

    /// What was said in up to `limit` turns that follow the turn `after`.
    pub async fn transcript(&self, session: &str, after: u64, limit: u64) -> Result<Transcript, Error> {
        let journal = &self.parts.journal;
        let mut transcript = Transcript::new(session.into(), journal.standing(session).await?);
        let (mut pages, mut last, mut text_bytes, mut record_bytes) = (Pages::around_turn(after), after, 0, 0);
        while after <= transcript.turn {
            let stored = pages.next_turn(journal, session).await?;
            let number = stored.number().unwrap_or(transcript.turn + 1);
            // A turn that has ended since would not fit what the page says is expected.
            if stored.records.iter().all(|it| it.steps.is_empty()) || stored.number() > Some(transcript.turn) {
                break;
            } else if number <= after {
                continue;
            } else if last - after >= limit || text_bytes > MAX_TEXT_BYTES || record_bytes > MAX_RECORD_BYTES {
                transcript.next = Some(last);
                break;
            }
            let known = transcript.messages.len();
            transcript.add(number, &stored.records);
            text_bytes += serde_json::to_vec(&transcript.messages[known..]).map_or(0, |it| it.len());
            (last, record_bytes) = (number, record_bytes + stored.bytes);
            if stored.number().is_none() {
                break;
            }
        }
        Ok(transcript)
    }
}
