//! The damage that a worker has come across in its journal. Each find is logged once, and counted until it is mended.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::Instant;
use wf_lang::Name;
use wf_store::StoreError;

use crate::journal::Journal;
use crate::{Code, Error, Worker, lock};

const MAX_COUNTED: usize = 10_000;
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Damage {
    /// How many have a record that cannot be read or does not replay, up to 10,000.
    pub sessions: usize,
    /// The file that holds them all is damaged, which no erasure mends.
    pub is_in_file: bool,
}

#[derive(Default)]
pub(crate) struct Finds {
    sessions: Mutex<HashSet<Name>>,
    is_in_file: AtomicBool,
}

impl Finds {
    /// Takes any error that a session gave, and notes it if it is damage.
    pub(crate) fn note(&self, session: &str, error: &Error) {
        if error.code != Code::SessionDamaged {
            return;
        }
        let mut sessions = lock(&self.sessions);
        if sessions.contains(session) {
            return;
        }
        if sessions.len() < MAX_COUNTED {
            sessions.insert(session.into());
        }
        drop(sessions);
        tracing::error!(session, "a session is damaged; erase it, and import it from a backup's export: {error}");
    }

    /// The same for any error of the store.
    pub(crate) fn note_stored(&self, error: &StoreError) {
        match error {
            StoreError::Damaged { session, .. } => self.note(session, &error.clone().into()),
            StoreError::DamagedFile { .. } if !self.is_in_file.swap(true, Ordering::Relaxed) => {
                tracing::error!("{error}; export what can be read before the worker stops, and restore a backup");
            }
            _ => {}
        }
    }
}

impl Journal {
    async fn is_mended(&self, session: &Name) -> bool {
        match self.recording(session).await {
            Ok(_) => self.resume(session).await.is_ok(),
            Err(error) => error.code == Code::NotFound,
        }
    }

    /// It looks again and again, because another worker may be the one that erases a session.
    pub(crate) async fn forget_mended(self: Arc<Self>) {
        let mut pause = SHORTEST_PAUSE;
        loop {
            tokio::time::sleep(pause).await;
            let (sessions, began) = (lock(&self.finds.sessions).clone(), Instant::now());
            for session in sessions {
                if self.is_mended(&session).await {
                    lock(&self.finds.sessions).remove(&session);
                    tracing::info!(session = &*session, "a damaged session has been erased or replaced");
                }
                tokio::task::yield_now().await;
            }
            // However many there are, it keeps to a small share of the worker's time.
            pause = SHORTEST_PAUSE.max(50 * began.elapsed());
        }
    }
}

impl Worker {
    /// What it has come across since it started.
    pub fn damage(&self) -> Damage {
        let finds = &self.parts.journal.finds;
        Damage { sessions: lock(&finds.sessions).len(), is_in_file: finds.is_in_file.load(Ordering::Relaxed) }
    }
}
