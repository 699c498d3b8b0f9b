//! The indexes: what their entries mean, and how a record changes them.

use std::sync::Arc;

use super::bytes::{Reader, push_signed, push_varint};
use super::envelope::{Envelope, InputDigest};
use super::fault::Fault;
use super::overlay::Overlay;
use super::tables::{Entry, Order, Snapshot};
use crate::{Marks, Page};

// The first byte of a key. All indexes share one table, and so one overlay.
const DEADLINE: u8 = b'd';
const HEAD: u8 = b'h';
const INPUT: u8 = b'i';
const OPEN_INTENT: u8 = b'o';
const RECENT: u8 = b'r';

/// A session's latest record.
#[derive(Clone, Copy)]
pub(super) struct Head {
    /// The key of the session's first record. Input ids are filed under it, which keeps new ones on a few pages.
    origin: u64,
    pub sequence: u64,
    pub position: u64,
    /// Kept so that the entries they made can be removed without reading the record. `checkpoint` makes none.
    marks: Marks,
}

impl Head {
    pub(super) fn after(previous: Option<Head>, envelope: &Envelope) -> Self {
        let Envelope { sequence, position, marks, .. } = *envelope;
        Self { origin: previous.map_or(sequence, |head| head.origin), sequence, position, marks }
    }

    pub(super) fn next_position(head: Option<Head>) -> u64 {
        head.map_or(0, |head| head.position + 1)
    }

    /// The keys under which the session is listed while this is its head.
    fn listings(&self) -> impl Iterator<Item = Vec<u8>> {
        let deadline = self.marks.deadline.map(|deadline| deadline_key(deadline, self.sequence));
        let intent = self.marks.open_intent.then(|| listing_key(&[OPEN_INTENT], self.sequence));
        [Some(listing_key(&[RECENT, self.marks.status], self.sequence)), deadline, intent].into_iter().flatten()
    }

    fn encode(&self) -> Vec<u8> {
        let mut out = Vec::with_capacity(24);
        out.extend([self.marks.status, self.marks.open_intent.into()]);
        for number in [self.origin, self.sequence, self.position] {
            push_varint(&mut out, number);
        }
        if let Some(deadline) = self.marks.deadline {
            push_signed(&mut out, deadline);
        }
        out
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let mut reader = Reader { rest: bytes };
        let [status, open_intent] = reader.array()?;
        let (origin, sequence, position) = (reader.varint()?, reader.varint()?, reader.varint()?);
        let marks = Marks { deadline: reader.signed(), open_intent: open_intent != 0, checkpoint: false, status };
        Some(Self { origin, sequence, position, marks })
    }
}

/// Where a record is, and whose it should be.
pub(super) struct RecordRef {
    pub session: Arc<str>,
    pub position: u64,
    pub sequence: u64,
}

impl RecordRef {
    fn from_listing((key, value): &Entry) -> Option<Self> {
        let mut reader = Reader { rest: value };
        let position = reader.varint()?;
        let session = str::from_utf8(reader.rest).ok()?.into();
        Some(Self { session, position, sequence: u64::from_be_bytes(*key.last_chunk()?) })
    }
}

fn head_key(session: &str) -> Vec<u8> {
    [&[HEAD], session.as_bytes()].concat()
}

fn input_key(origin: u64, digest: &InputDigest) -> Vec<u8> {
    [&[INPUT], origin.to_be_bytes().as_slice(), digest].concat()
}

fn listing_key(prefix: &[u8], sequence: u64) -> Vec<u8> {
    [prefix, &sequence.to_be_bytes()].concat()
}

/// The sign bit is flipped, so that bytes sort as the numbers do.
fn deadline_key(deadline: i64, sequence: u64) -> Vec<u8> {
    [&[DEADLINE], (deadline ^ i64::MIN).to_be_bytes().as_slice(), &sequence.to_be_bytes()].concat()
}

fn deadline_of(key: &[u8]) -> Option<i64> {
    Some(i64::from_be_bytes(*key.get(1..)?.first_chunk()?) ^ i64::MIN)
}

fn well_formed<T>(decoded: Option<T>) -> Result<T, Fault> {
    decoded.ok_or_else(|| Fault::damage("an entry of its index table is malformed"))
}

/// The indexes of every durable record: those on disk as of a commit, under the changes since the watermark.
pub(super) struct Index {
    pub snapshot: Arc<Snapshot>,
    pub overlay: Overlay,
}

impl Index {
    /// Takes in a durable record. It cannot fail, so no commit is ever half indexed.
    pub(super) fn apply(&mut self, previous: Option<Head>, envelope: &Envelope) {
        for key in previous.iter().flat_map(Head::listings) {
            self.overlay.remove(key);
        }
        let head = Head::after(previous, envelope);
        let mut position = Vec::new();
        push_varint(&mut position, head.position);
        for key in head.listings() {
            self.overlay.insert(key, [&position, envelope.session.as_bytes()].concat());
        }
        if let Some(digest) = &envelope.input {
            self.overlay.insert(input_key(head.origin, digest), position);
        }
        self.overlay.insert(head_key(envelope.session), head.encode());
    }

    pub(super) fn head(&self, session: &str) -> Result<Option<Head>, Fault> {
        let found = self.overlay.get(&self.snapshot.index, &head_key(session))?;
        found.map(|value| well_formed(Head::decode(&value))).transpose()
    }

    pub(super) fn input(&self, head: Head, digest: &InputDigest) -> Result<Option<u64>, Fault> {
        let found = self.overlay.get(&self.snapshot.index, &input_key(head.origin, digest))?;
        found.map(|value| well_formed(Reader { rest: &value }.varint())).transpose()
    }

    /// Each status has its own range, so that a list of a rare one does not pass over every session.
    pub(super) fn recent(&self, page: &Page) -> Result<Vec<RecordRef>, Fault> {
        let mut places = Vec::new();
        for status in (0..=u8::MAX).filter(|status| page.statuses.is_empty() || page.statuses.contains(status)) {
            let range = vec![RECENT, status]..listing_key(&[RECENT, status], page.before.unwrap_or(u64::MAX));
            for entry in self.overlay.scan(&self.snapshot.index, range, Order::Descending, page.limit)? {
                places.push(well_formed(RecordRef::from_listing(&entry))?);
            }
        }
        places.sort_by_key(|place| std::cmp::Reverse(place.sequence));
        places.truncate(page.limit);
        Ok(places)
    }

    pub(super) fn names(&self, after: Option<&str>, limit: usize) -> Result<Vec<Arc<str>>, Fault> {
        let start = after.map_or(vec![HEAD], |name| [head_key(name), vec![0]].concat());
        let entries = self.overlay.scan(&self.snapshot.index, start..vec![HEAD + 1], Order::Ascending, limit)?;
        well_formed(entries.iter().map(|(key, _)| Some(str::from_utf8(key.get(1..)?).ok()?.into())).collect())
    }

    pub(super) fn count(&self, status: u8, limit: usize) -> Result<usize, Fault> {
        let range = vec![RECENT, status]..listing_key(&[RECENT, status], u64::MAX);
        Ok(self.overlay.scan(&self.snapshot.index, range, Order::Ascending, limit)?.len())
    }

    /// Whose latest record has this key, if anybody's.
    pub(super) fn headed_by(&self, sequence: u64) -> Result<Option<RecordRef>, Fault> {
        for key in (0..=u8::MAX).map(|status| listing_key(&[RECENT, status], sequence)) {
            if let Some(value) = self.overlay.get(&self.snapshot.index, &key)? {
                return well_formed(RecordRef::from_listing(&(key, value))).map(Some);
            }
        }
        Ok(None)
    }

    pub(super) fn due(&self, until: i64, limit: usize) -> Result<Vec<(i64, Arc<str>)>, Fault> {
        let range = vec![DEADLINE]..deadline_key(until, u64::MAX);
        let entries = self.overlay.scan(&self.snapshot.index, range, Order::Ascending, limit)?;
        let decode = |entry: &Entry| Some((deadline_of(&entry.0)?, RecordRef::from_listing(entry)?.session));
        well_formed(entries.iter().map(decode).collect())
    }

    pub(super) fn open_intents(&self) -> Result<Vec<Arc<str>>, Fault> {
        let range = vec![OPEN_INTENT]..vec![OPEN_INTENT + 1];
        let entries = self.overlay.scan(&self.snapshot.index, range, Order::Ascending, usize::MAX)?;
        well_formed(entries.iter().map(|entry| Some(RecordRef::from_listing(entry)?.session)).collect())
    }
}
