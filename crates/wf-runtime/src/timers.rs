//! Wakes the sessions that have work with no input: a deadline, or a write that a crash left open.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use wf_lang::Name;

use crate::inbox::Job;
use crate::worker::Shared;
use crate::{Code, Error, lock};

const BATCH: usize = 256;
/// The wall clock can jump, so no sleep is longer than this.
const LONGEST_SLEEP: Duration = Duration::from_secs(1);
/// How long a session that could not be woken is left alone.
const PAUSE: Duration = Duration::from_secs(60);

/// The sessions being woken, or that failed to be, and since when.
type Woken = Arc<Mutex<HashMap<Name, Instant>>>;

impl Shared {
    fn wake(self: &Arc<Self>, session: Name, woken: &Woken) {
        lock(woken).insert(session.clone(), Instant::now());
        let (shared, woken) = (self.clone(), woken.clone());
        self.post(
            session.clone(),
            Ok(Job::CatchUp),
            Box::new(move |result| match result {
                Ok(_) => {
                    lock(&woken).remove(&session);
                    shared.deadlines_changed.notify_one();
                }
                Err(error) if error.code == Code::Unavailable => {
                    tracing::warn!(session = &*session, "cannot go on for now: {error}")
                }
                Err(error) => tracing::error!(session = &*session, "cannot go on: {error}"),
            }),
        );
    }

    /// Queues what a restart owes, then keeps watch in a task.
    pub(crate) async fn start_timers(self: &Arc<Self>) -> Result<tokio::task::AbortHandle, Error> {
        let (shared, woken) = (self.clone(), Woken::default());
        self.journal.store.open_intents().await?.into_iter().for_each(|session| self.wake(session, &woken));
        let mut pause = self.wake_due(&woken).await?;
        let watch = async move {
            loop {
                // Either way it is time to look.
                let _ = tokio::time::timeout(pause, shared.deadlines_changed.notified()).await;
                pause = shared
                    .wake_due(&woken)
                    .await
                    .inspect_err(|error| tracing::error!("cannot read deadlines: {error}"))
                    .unwrap_or(PAUSE);
            }
        };
        Ok(tokio::spawn(watch).abort_handle())
    }

    /// Gives the time until the next deadline.
    async fn wake_due(self: &Arc<Self>, woken: &Woken) -> Result<Duration, Error> {
        let overdue: Vec<Name> = lock(woken).extract_if(|_, since| since.elapsed() > PAUSE).map(|it| it.0).collect();
        overdue.into_iter().for_each(|session| self.wake(session, woken));
        let (now, skipped) = (Timestamp::now().as_millisecond(), lock(woken).len());
        for (deadline, session) in
            self.journal.store.due(now + LONGEST_SLEEP.as_millis() as i64, BATCH + skipped).await?
        {
            if deadline > now {
                return Ok(Duration::from_millis((deadline - now).unsigned_abs()));
            }
            if !lock(woken).contains_key(&session) {
                self.wake(session, woken);
            }
        }
        Ok(LONGEST_SLEEP)
    }
}
