//! The lock under which sessions are copied or erased, among all the workers that share a journal.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::MutexGuard;
use tokio::time::Instant;
use wf_store::Sharing;

use crate::journal::Journal;
use crate::{Code, Error};

const COPYING: &str = "copying";
const PATIENCE: Duration = Duration::from_secs(120);
const PAUSE: Duration = Duration::from_millis(100);
const STRAY_DUTY_PAUSE: Duration = Duration::from_secs(10);

/// See [`Journal::alone`].
pub(crate) struct Alone<'a> {
    sharing: Option<&'a dyn Sharing>,
    _here: MutexGuard<'a, ()>,
}

impl Drop for Alone<'_> {
    fn drop(&mut self) {
        // If this is lost, `give_up_stray_duty` makes up for it.
        drop(self.sharing.map(|it| it.give_up_duty(COPYING)));
    }
}

impl Journal {
    /// Held while sessions are copied or erased, so that no copy outlives the erasure of its original unseen.
    pub(crate) async fn alone(&self) -> Result<Alone<'_>, Error> {
        let alone = Alone { _here: self.copying.lock().await, sharing: self.sharing() };
        let began = Instant::now();
        while let Some(sharing) = alone.sharing
            && !sharing.take_duty(COPYING).await?
        {
            if began.elapsed() > PATIENCE {
                return Err(Error::new(Code::Busy, "another worker is still importing, forking or erasing"));
            }
            tokio::time::sleep(PAUSE).await;
        }
        Ok(alone)
    }

    /// A lease can outlast the outage in which giving up failed, and would keep every other worker from copying.
    pub(crate) async fn give_up_stray_duty(self: Arc<Self>) {
        while let Some(sharing) = self.sharing() {
            tokio::time::sleep(STRAY_DUTY_PAUSE).await;
            let _here = self.copying.lock().await;
            let _ = sharing.give_up_duty(COPYING).await;
        }
    }
}
