//! What keeps one session, or a crowd of them, from taking what the others need.

mod calls;
mod lanes;
mod share;

use std::sync::Mutex;
use std::sync::atomic::Ordering;
use std::time::Duration;

use tokio::time::Instant;

pub(crate) use calls::Calls;
pub(crate) use lanes::{Lanes, Pace};
pub use share::{Excess, Share};

use crate::{Code, Error, Worker, lock};

/// For this long after it has turned a newcomer away, a worker counts as overloaded.
const MEMORY: Duration = Duration::from_secs(2);

/// When the worker last refused what it would have refused to anybody.
#[derive(Default)]
pub(crate) struct Overload(Mutex<Option<Instant>>);

impl Overload {
    pub(crate) fn refusal(&self, message: impl Into<String>) -> Error {
        let is_news = lock(&self.0).replace(Instant::now()).is_none_or(|last| last.elapsed() > MEMORY);
        let error = Error::new(Code::Busy, message);
        if is_news {
            tracing::warn!("overloaded, and turning requests away: {error}");
        }
        error
    }
}

impl Worker {
    /// Whether an ordinary input to a new session has just been refused, or would have been.
    pub fn is_overloaded(&self) -> bool {
        lock(&self.parts.overload.0).is_some_and(|last| last.elapsed() <= MEMORY)
    }

    /// The error for a request that the whole worker has no room for.
    pub fn refuse_as_overloaded(&self, message: &str) -> Error {
        self.parts.overload.refusal(message)
    }

    /// Whether it is still [getting its model](Self::warm_up).
    pub fn is_warming_up(&self) -> bool {
        self.parts.is_warming_up.load(Ordering::Relaxed)
    }
}
