//! What every journal offers, wherever it is kept.

use std::future::Future;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::Arc;

use crate::{Sharing, StoreError};

/// The result of a store call, once awaited.
pub type Pending<'a, T> = Pin<Box<dyn Future<Output = Result<T, StoreError>> + Send + 'a>>;

/// What the indexes must know about a session after a record.
///
/// It lives in the envelope, so indexes can be rebuilt without reading payloads. Each record's marks replace those of
/// the record before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Marks {
    /// When the session next needs attention, in Unix milliseconds.
    pub deadline: Option<i64>,
    /// A write or a call to a model was announced, and has no outcome yet.
    pub open_intent: bool,
    /// The session can be resumed from this record alone.
    pub checkpoint: bool,
    /// Opaque to the store; lists are filtered by it.
    pub status: u8,
}

/// A record to add to a session.
#[derive(Clone, Debug, Default)]
pub struct Append {
    pub session: Arc<str>,
    /// Counted from 0. It must equal the number of records that the session has.
    pub position: u64,
    /// The [digest](crate::Tip) of the record before it. With it, a shared store notices a session that another worker
    /// has erased and begun again.
    pub follows: Option<u32>,
    /// Makes the record known to [`Store::find_input`].
    pub input_id: Option<String>,
    pub marks: Marks,
    /// Puts the record in the [outbox](Store::outbox), in the same commit.
    pub is_outgoing: bool,
    pub payload: Vec<u8>,
}

/// A durable record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub session: Arc<str>,
    pub position: u64,
    /// The record's key among those of all sessions, and the cursor for [`Store::sessions`]. A backup has others.
    pub sequence: u64,
    pub marks: Marks,
    pub payload: Vec<u8>,
}

/// Which of a session's records to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Span {
    All,
    /// From the latest checkpoint inclusive, or from the start if there is none.
    SinceCheckpoint,
    /// The record at this position, and as many after it as are cheap to hold. Read on until there are none.
    Page(u64),
}

/// Which sessions to list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Page {
    /// Empty means any status.
    pub statuses: Vec<u8>,
    /// Only sessions whose latest record has a lower sequence.
    pub before: Option<u64>,
    pub limit: usize,
}

/// A part of an index of sessions: opaque pages about those whose latest records had these sequences.
///
/// It may tell what they said, so erasing a session erases each segment that covers any of its records.
#[derive(Clone, Debug)]
pub struct Segment {
    pub sequences: Range<u64>,
    /// At most 255.
    pub pages: Vec<Vec<u8>>,
}

/// The sequences of a [`Segment`], and one of its pages.
pub type SegmentPage = (Range<u64>, Vec<u8>);

/// A change to a meter: running totals that many sessions share, such as a day's calls, tokens and money.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Charge {
    pub meter: String,
    pub add: Totals,
    /// Taken off first. No total goes below zero.
    pub release: Totals,
    /// With these, a charge that would leave any total above its limit changes nothing.
    pub limits: Option<Totals>,
}

pub type Totals = [u64; 3];

/// A journal file that nobody has open. It is deleted when this is dropped.
#[derive(Debug)]
pub struct Backup(pub(crate) PathBuf);

impl Backup {
    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Backup {
    fn drop(&mut self) {
        // One that stays behind is deleted when the journal is next opened.
        let _ = std::fs::remove_file(&self.0);
    }
}

/// A journal of opaque payloads, in order within each session.
///
/// Readers see only durable records, and every record whose append has resolved.
pub trait Store: Send + Sync {
    /// Resolves once the record is durable, or with [`StoreError::Conflict`] if its position is not the next.
    ///
    /// Dropping the future does not take the record back.
    fn append(&self, record: Append) -> Pending<'_, ()> {
        self.append_all(vec![record])
    }

    /// Appends all of one session's `records`, or none.
    fn append_all(&self, records: Vec<Append>) -> Pending<'_, ()>;

    /// The records of `span`, oldest first. An unknown session has none.
    fn read<'a>(&'a self, session: &'a str, span: Span) -> Pending<'a, Vec<Record>>;

    /// The position of the session's latest record that was appended with this input id.
    fn find_input<'a>(&'a self, session: &'a str, id: &'a str) -> Pending<'a, Option<u64>>;

    /// The latest record of each session, most recently written first.
    ///
    /// A damaged one is a [`StoreError::Damaged`] in its place in the list.
    fn sessions(&self, page: Page) -> Pending<'_, Vec<Result<Record, StoreError>>>;

    /// As [`sessions`](Self::sessions), of those whose latest record has one of these sequences.
    fn sessions_at(&self, sequences: Vec<u64>) -> Pending<'_, Vec<Result<Record, StoreError>>>;

    /// The sessions whose latest record has a sequence in this range, with that sequence, lowest first.
    fn heads(&self, sequences: Range<u64>, limit: usize) -> Pending<'_, Vec<(u64, Arc<str>)>>;

    /// A sequence below which no further record can appear.
    fn horizon(&self) -> Pending<'_, u64>;

    /// Its sequences may be in no other segment, and no erasure may be under way.
    fn put_segment(&self, segment: Segment) -> Pending<'_, ()>;

    /// This page of each segment that begins below `before`, the latest first.
    fn segments(&self, page: u8, before: u64, limit: usize) -> Pending<'_, Vec<SegmentPage>>;

    /// Sessions in an order that no append changes, from the one that follows `after`.
    fn names<'a>(&'a self, after: Option<&'a str>, limit: usize) -> Pending<'a, Vec<Arc<str>>>;

    /// How many sessions have this status, up to `limit`.
    fn count(&self, status: u8, limit: usize) -> Pending<'_, usize>;

    /// Deadlines up to and including `until`, with their sessions, earliest first. None that another worker holds.
    fn due(&self, until: i64, limit: usize) -> Pending<'_, Vec<(i64, Arc<str>)>>;

    /// The sessions whose latest record has an open intent. In a shared store: all that this worker or a dead one holds.
    fn open_intents(&self) -> Pending<'_, Vec<Arc<str>>>;

    /// Keeps a workflow's source durably. Writes nothing if an intact source is there under this hash.
    fn put_source<'a>(&'a self, hash: &'a str, bytes: &'a [u8]) -> Pending<'a, ()>;

    /// The source kept under this hash.
    fn source<'a>(&'a self, hash: &'a str) -> Pending<'a, Option<Vec<u8>>>;

    /// The hashes of kept sources that begin with `prefix`, up to `limit`.
    fn source_hashes<'a>(&'a self, prefix: &'a str, limit: usize) -> Pending<'a, Vec<Arc<str>>>;

    /// Resolves once the charge is durable, or with [`StoreError::OverLimit`]. A meter starts at zero.
    ///
    /// Dropping the future does not take the charge back.
    fn charge(&self, charge: Charge) -> Pending<'_, ()>;

    fn meter<'a>(&'a self, name: &'a str) -> Pending<'a, Totals>;

    /// Keeps a small text durably, or with `None` forgets it.
    fn put_setting<'a>(&'a self, name: &'a str, value: Option<&'a str>) -> Pending<'a, ()>;

    fn setting<'a>(&'a self, name: &'a str) -> Pending<'a, Option<String>>;

    /// The position of the first outgoing record that has not been dismissed, of one session or of each.
    fn outbox<'a>(&'a self, session: Option<&'a str>, limit: usize) -> Pending<'a, Vec<(Arc<str>, u64)>>;

    fn dismiss<'a>(&'a self, session: &'a str, position: u64) -> Pending<'a, ()>;

    /// From now on, holds back some room on the disk, if it has one of its own.
    fn keep_spare_room(&self) {}

    /// Gives that room to the erasure that follows, and to the settings that go with it.
    fn use_spare_room(&self) -> Pending<'_, ()> {
        Box::pin(async { Ok(()) })
    }

    /// Removes sessions, and in a file destroys their keys. Nobody may append to them meanwhile, so in a shared store
    /// this worker has to hold them all.
    fn erase(&self, sessions: Vec<Arc<str>>) -> Pending<'_, ()>;

    /// A copy of the journal as of one commit, made while writes go on.
    fn backup(&self) -> Pending<'_, Backup>;

    /// `None` if this process has the journal to itself.
    fn sharing(&self) -> Option<&dyn Sharing> {
        None
    }

    /// An error while writes fail.
    fn health(&self) -> Result<(), StoreError>;

    /// Finishes queued writes and releases the journal. Later calls give [`StoreError::Closed`].
    fn close(&self) -> Pending<'_, ()>;
}
