//! Wakes the sessions that have work with no input: a deadline, or what a crash or a failed commit left open.

use std::collections::HashMap;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::Instant;
use wf_lang::Name;

use crate::job::Job;
use crate::parts::Parts;
use crate::{Code, Error, lock};

const BATCH: usize = 256;
/// Well under what all inboxes hold, so that overdue deadlines leave room for users.
const MAX_AWAKE: usize = 4096;
/// The wall clock can jump, so no sleep is longer than this.
const LONGEST_SLEEP_MILLIS: i64 = 1000;
/// How long a session that could not be woken is left alone, if the cause may pass, and if it may not.
const SHORT_PAUSE: Duration = Duration::from_secs(1);
const LONG_PAUSE: Duration = Duration::from_secs(60);

/// The sessions being woken, and those that failed to be with the time of their next try.
type Woken = Arc<Mutex<HashMap<Name, Option<Instant>>>>;

#[derive(Default)]
pub(crate) struct Alarm {
    /// When the timers next look at the journal, in Unix milliseconds.
    next: AtomicI64,
    changed: Notify,
}

impl Alarm {
    pub(crate) fn set(&self, deadline: i64) {
        if self.next.fetch_min(deadline, Ordering::SeqCst) > deadline {
            self.changed.notify_one();
        }
    }
}

fn room(woken: &Woken) -> usize {
    MAX_AWAKE.saturating_sub(lock(woken).values().filter(|retry| retry.is_none()).count())
}

impl Parts {
    fn wake(self: &Arc<Self>, session: Name, woken: &Woken) {
        if lock(woken).contains_key(&session) {
            return;
        }
        lock(woken).insert(session.clone(), None);
        let (parts, woken) = (self.clone(), woken.clone());
        let done = {
            let session = session.clone();
            move |result: Result<_, Error>| {
                let Err(error) = result else {
                    lock(&woken).remove(&session);
                    // Its next deadline may have been passed over while it was awake.
                    return parts.alarm.changed.notify_one();
                };
                tracing::error!(session = &*session, "cannot go on: {error}");
                let pause = if error.code == Code::Unavailable { SHORT_PAUSE } else { LONG_PAUSE };
                lock(&woken).insert(session, Some(Instant::now() + pause));
            }
        };
        self.post(session, Ok(Job::CatchUp), Box::new(done));
    }

    /// Queues what a restart owes, then keeps watch in a task.
    pub(crate) async fn start_timers(self: &Arc<Self>) -> Result<tokio::task::AbortHandle, Error> {
        let (parts, woken, mut swept) = (self.clone(), Woken::default(), Instant::now());
        self.wake_interrupted(&woken).await?;
        self.wake_due(&woken).await?;
        let watch = async move {
            loop {
                let pause = parts.alarm.next.load(Ordering::SeqCst) - parts.journal.now().as_millisecond();
                let pause = Duration::from_millis(pause.clamp(0, LONGEST_SLEEP_MILLIS).unsigned_abs());
                // Either way it is time to look.
                let _ = tokio::time::timeout(pause, parts.alarm.changed.notified()).await;
                let mut result = parts.wake_due(&woken).await;
                if swept.elapsed() >= SHORT_PAUSE {
                    (result, swept) = (result.and(parts.wake_interrupted(&woken).await), Instant::now());
                }
                // A journal that is down says so itself, once.
                let failure = result.err().filter(|_| parts.journal.store.health().is_ok());
                failure.into_iter().for_each(|error| tracing::error!("cannot read deadlines: {error}"));
            }
        };
        Ok(tokio::spawn(watch).abort_handle())
    }

    async fn wake_interrupted(self: &Arc<Self>, woken: &Woken) -> Result<(), Error> {
        let mut open = self.journal.store.open_intents().await.inspect_err(|it| self.journal.finds.note_stored(it))?;
        open.retain(|session| !lock(&self.inboxes).is_busy(session));
        open.retain(|session| !lock(woken).contains_key(session));
        open.into_iter().take(room(woken)).for_each(|session| self.wake(session, woken));
        Ok(())
    }

    async fn wake_due(self: &Arc<Self>, woken: &Woken) -> Result<(), Error> {
        lock(woken).retain(|_, retry| retry.is_none_or(|retry| retry > Instant::now()));
        let (now, skipped) = (self.journal.now().as_millisecond(), lock(woken).len());
        // Before the journal is read, so that a deadline which is committed meanwhile lowers it.
        self.alarm.next.store(now + LONGEST_SLEEP_MILLIS, Ordering::SeqCst);
        let due = self.journal.store.due(now + LONGEST_SLEEP_MILLIS, BATCH.min(room(woken)) + skipped).await;
        for (deadline, session) in due.inspect_err(|error| self.journal.finds.note_stored(error))? {
            if deadline > now {
                self.alarm.next.fetch_min(deadline, Ordering::SeqCst);
                break;
            }
            self.wake(session, woken);
        }
        Ok(())
    }
}
