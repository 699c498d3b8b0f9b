//! Taking turns with other workers on one journal.
//!
//! A turn begins from the session as the journal has it, and its first commit fails if another worker has appended
//! since. Nothing has been written or paid for by then, so it is taken again, this time with a claim. A turn that no
//! input asks for is claimed from the start, because every worker finds it at once.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;
use wf_lang::Name;
use wf_store::{Holder, Sighting};

use crate::live::Live;
use crate::parts::Parts;
use crate::{Code, Error, lock};

/// How long an input waits while other workers hold its session.
const PATIENCE: Duration = Duration::from_secs(120);
const SHORTEST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(100);
const MAX_LOSSES: u32 = 16;

/// How an inbox's first letter has fared against other workers.
#[derive(Default)]
pub(crate) struct Contest {
    losses: u32,
    waiting_since: Option<Instant>,
    /// This worker has held the session, and a commit may not have ended that.
    has_held: bool,
}

impl Contest {
    /// Whether it is worth another try.
    pub(crate) fn lose(&mut self, error: &Error) -> bool {
        self.losses += 1;
        error.code == Code::Contended && self.losses < MAX_LOSSES
    }

    /// Most turns are short, so it looks again soon at first.
    pub(crate) async fn wait(&mut self) -> Result<(), Error> {
        let waited = self.waiting_since.get_or_insert_with(Instant::now).elapsed();
        if waited > PATIENCE {
            return Err(Error::new(
                Code::Busy,
                format!("another worker has had the session for {} s", PATIENCE.as_secs()),
            ));
        }
        tokio::time::sleep((waited / 2).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)).await;
        Ok(())
    }
}

impl Parts {
    /// Puts the session in `seat` as the journal has it. False, with the seat empty, while another worker holds it.
    pub(crate) async fn take_up(
        &self,
        id: &Name,
        seat: &mut Option<Live>,
        until: i64,
        contest: &mut Contest,
    ) -> Result<bool, Error> {
        let Some(sharing) = self.journal.sharing() else {
            if seat.is_none() {
                *seat = self.journal.resume(id).await?;
                lock(&self.inboxes).note(id, seat.as_ref());
            }
            return Ok(true);
        };
        loop {
            let Sighting { holder, records } = sharing.look(id.clone(), seat.as_ref().and_then(|it| it.tip)).await?;
            contest.has_held |= holder == Holder::Us;
            if let Some(records) = records {
                *seat = self.journal.resume_from(id, &records).await?;
            }
            lock(&self.inboxes).note(id, seat.as_ref());
            let wants_claim =
                |it: &Live| contest.losses > 0 || it.is_busy() || it.session.deadline().is_some_and(|due| due <= until);
            match holder {
                Holder::Us => return Ok(true),
                Holder::Nobody if !seat.as_ref().is_some_and(wants_claim) => return Ok(true),
                Holder::Nobody | Holder::Gone if sharing.claim(id.clone()).await? => {}
                _ => {
                    *seat = None;
                    return Ok(false);
                }
            }
        }
    }

    /// After each letter. If it fails, the timers find the session and let go of it.
    pub(crate) async fn let_go(&self, id: &Name, seat: &Option<Live>, contest: Contest) {
        let is_done = seat.as_ref().is_none_or(|it| !it.is_busy());
        if let Some(sharing) = self.journal.sharing().filter(|_| contest.has_held && is_done) {
            let _ = sharing.release(id.clone()).await;
        }
    }

    /// Wakes this worker's event streams for the turns that others take.
    ///
    /// It asks, because `NOTIFY` would make commits wait for each other, and does not pass through a pooler.
    pub(crate) async fn follow_others(self: Arc<Self>) {
        let (mut seen, mut pause) = (HashMap::new(), LONGEST_PAUSE);
        while let Some(sharing) = self.journal.sharing() {
            tokio::time::sleep(pause).await;
            let (watched, began) = (self.watchers.sessions(), Instant::now());
            if watched.is_empty() {
                seen.clear();
                continue;
            }
            let Ok(now) = sharing.sequences(watched.clone()).await else { continue };
            // With thousands of streams, it keeps to a tenth of one connection's time.
            pause = (10 * began.elapsed()).clamp(LONGEST_PAUSE, 10 * LONGEST_PAUSE);
            for session in &watched {
                match now.get(session) {
                    None => self.watchers.dismiss(|it| it == session),
                    latest if latest != seen.get(session) => self.watchers.tell(session),
                    Some(_) => {}
                }
            }
            seen = now;
        }
    }
}
