//! Whose turn, and whose message, the worker takes next.
//!
//! A conversation at a person's pace goes straight on. Newcomers and sessions in a hurry queue first, so that only a few
//! of them are ever ahead of it. Long texts have a queue of their own, which leaves half of the cores to the rest.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::Instant;

use super::Overload;
use crate::{Code, Error};

/// Reading takes time in proportion to a text's length, and one of this many bytes as much as five usual ones.
const LONG_BYTES: usize = 400;
/// A person sends no more than one input in this time, after a few at once.
const INTERVAL: Duration = Duration::from_millis(200);
const BURST: Duration = Duration::from_secs(2);
/// How many messages may wait for each thread of the reader: about a second's worth, or several of long ones.
const SHORT_WAITING: usize = 256;
const LONG_WAITING: usize = 32;
/// For each thread: enough turns to share a commit well, and few enough to be through them in milliseconds.
const TURNS_AT_ONCE: usize = 8;

/// Until when a session's inputs so far would have kept a person busy.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pace(Option<Instant>);

impl Pace {
    pub(crate) fn note_input(&mut self) {
        let now = Instant::now();
        self.0 = Some((self.0.unwrap_or(now).max(now) + INTERVAL).min(now + 2 * BURST));
    }

    /// For the input that begins the turn of this number.
    fn is_conversation(self, turn: u64) -> bool {
        turn > 1 && self.0.is_none_or(|until| until <= Instant::now() + BURST)
    }
}

pub(crate) struct Lane {
    places: Semaphore,
    inside: AtomicUsize,
    most: usize,
}

struct Inside<'a>(&'a AtomicUsize);

impl Drop for Inside<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

impl Lane {
    fn new(places: usize, most: usize) -> Self {
        Self { places: Semaphore::new(places), inside: AtomicUsize::new(0), most }
    }

    pub(crate) async fn run<T>(&self, reading: impl Future<Output = T>) -> T {
        self.inside.fetch_add(1, Ordering::Relaxed);
        let (_inside, _place) = (Inside(&self.inside), self.places.acquire().await);
        reading.await
    }
}

pub(crate) struct Lanes {
    conversations: Lane,
    others: Lane,
    long: Lane,
    others_turns: Arc<Semaphore>,
}

impl Lanes {
    pub(crate) fn new(threads: usize) -> Self {
        Self {
            conversations: Lane::new(4 * threads, SHORT_WAITING * threads),
            others: Lane::new(threads, SHORT_WAITING * threads),
            long: Lane::new((threads / 2).max(1), LONG_WAITING * threads),
            others_turns: Arc::new(Semaphore::new(TURNS_AT_ONCE * threads)),
        }
    }

    /// The turn keeps what this gives until it ends, or waits for a reader or a tool.
    pub(crate) async fn wait_to_begin(&self, turn: u64, pace: Pace) -> Option<OwnedSemaphorePermit> {
        if pace.is_conversation(turn) { None } else { self.others_turns.clone().acquire_owned().await.ok() }
    }

    /// For a message of this many bytes, which begins the turn of this number.
    pub(crate) fn for_reading(&self, bytes: usize, turn: u64, pace: Pace) -> &Lane {
        if bytes > LONG_BYTES {
            &self.long
        } else if pace.is_conversation(turn) {
            &self.conversations
        } else {
            &self.others
        }
    }

    /// Before the turn begins, since a turn that has been acknowledged has to wait however long it takes.
    pub(crate) fn check_room(&self, lane: &Lane, overload: &Overload) -> Result<(), Error> {
        if lane.inside.load(Ordering::Relaxed) < lane.most {
            Ok(())
        } else if std::ptr::eq(lane, &self.long) {
            Err(Error::new(Code::Busy, format!("{} long messages are waiting to be read", lane.most)))
        } else {
            Err(overload.refusal(format!("{} messages are waiting to be read", lane.most)))
        }
    }
}
