//! The indexes: what their entries mean, and how a record changes them.

use std::ops::Range;
use std::sync::Arc;

use super::bytes::{Reader, push_signed, push_varint};
use super::envelope::{Envelope, InputDigest};
use super::fault::Fault;
use super::keyring::Slot;
use super::labels::indexed;
use super::overlay::Overlay;
use super::tables::{Entry, Order, Snapshot};
use crate::cipher::Secret;
use crate::limits::PAGE_RECORDS;
use crate::{Marks, Page, Span};

// The first byte of a key. All indexes share one table, and so one overlay.
const DEADLINE: u8 = b'd';
const HEAD: u8 = b'h';
const INPUT: u8 = b'i';
const OPEN_INTENT: u8 = b'o';
const PAGE_END: u8 = b'p';
const RECENT: u8 = b'r';

const IS_OPEN: u8 = 1;
const HAS_SLOT: u8 = 1 << 1;

/// A session's latest record.
#[derive(Clone, Copy)]
pub(super) struct Head {
    /// The key of the session's first record. Input ids are filed under it, which keeps new ones on a few pages.
    pub origin: u64,
    pub sequence: u64,
    pub position: u64,
    /// Of the session's key; `None` in format 1.
    pub slot: Option<Slot>,
    /// Kept so that the entries they made can be removed without reading the record. `checkpoint` makes none.
    marks: Marks,
}

impl Head {
    pub(super) fn after(previous: Option<Head>, envelope: &Envelope, slot: Option<Slot>) -> Self {
        let Envelope { sequence, position, marks, .. } = *envelope;
        Self { origin: previous.map_or(sequence, |head| head.origin), sequence, position, slot, marks }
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
        out.extend([
            self.marks.status,
            u8::from(self.marks.open_intent) * IS_OPEN + u8::from(self.slot.is_some()) * HAS_SLOT,
        ]);
        for number in [self.origin, self.sequence, self.position].into_iter().chain(self.slot) {
            push_varint(&mut out, number);
        }
        if let Some(deadline) = self.marks.deadline {
            push_signed(&mut out, deadline);
        }
        out
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let mut reader = Reader { rest: bytes };
        let [status, flags] = reader.array()?;
        let (origin, sequence, position) = (reader.varint()?, reader.varint()?, reader.varint()?);
        let slot = if flags & HAS_SLOT != 0 { Some(reader.varint()?) } else { None };
        let marks = Marks { deadline: reader.signed(), open_intent: flags & IS_OPEN != 0, checkpoint: false, status };
        Some(Self { origin, sequence, position, slot, marks })
    }
}

/// Where a record is, and whose it should be.
pub(super) struct RecordRef {
    pub label: Vec<u8>,
    pub position: u64,
    pub sequence: u64,
}

impl RecordRef {
    fn from_listing((key, value): &Entry) -> Option<Self> {
        let mut reader = Reader { rest: value };
        let position = reader.varint()?;
        Some(Self { label: reader.rest.into(), position, sequence: u64::from_be_bytes(*key.last_chunk()?) })
    }
}

fn head_key(alias: &[u8]) -> Vec<u8> {
    [&[HEAD], alias].concat()
}

/// It leads to the last record of a full page, so that no read has to go back from the end of a long session.
fn page_end_key(origin: u64, position: u64) -> Vec<u8> {
    [&[PAGE_END], origin.to_be_bytes().as_slice(), &position.to_be_bytes()].concat()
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
    /// The key of the next record.
    pub next_sequence: u64,
}

impl Index {
    /// Takes in a durable record. It cannot fail, so no commit is ever half indexed.
    pub(super) fn apply(
        &mut self,
        alias: &[u8],
        previous: Option<Head>,
        head: Head,
        label: &[u8],
        input: Option<InputDigest>,
    ) {
        for key in previous.iter().flat_map(Head::listings) {
            self.overlay.remove(key);
        }
        let mut position = Vec::new();
        push_varint(&mut position, head.position);
        for key in head.listings() {
            self.overlay.insert(key, [&position, label].concat());
        }
        if (head.position + 1).is_multiple_of(PAGE_RECORDS) {
            self.overlay.insert(page_end_key(head.origin, head.position), head.sequence.to_be_bytes().into());
        }
        if let Some(digest) = &input {
            self.overlay.insert(input_key(head.origin, digest), position);
        }
        self.overlay.insert(head_key(alias), head.encode());
        self.next_sequence = head.sequence + 1;
    }

    pub(super) fn head(&self, alias: &[u8]) -> Result<Option<Head>, Fault> {
        let found = self.overlay.get(&self.snapshot.index, &head_key(alias))?;
        found.map(|value| well_formed(Head::decode(&value))).transpose()
    }

    pub(super) fn head_of(&self, session: &str) -> Result<Option<Head>, Fault> {
        self.head(&self.snapshot.alias(session))
    }

    pub(super) fn key(&self, head: Head) -> Result<(Slot, Secret), Fault> {
        let secret = head.slot.map_or(Ok(None), |slot| self.snapshot.secret(slot))?;
        head.slot.zip(secret).ok_or_else(|| Fault::damage("a session's key is missing"))
    }

    fn listed(&self, status: u8, sequence: u64) -> Result<Option<RecordRef>, Fault> {
        let key = listing_key(&[RECENT, status], sequence);
        let value = self.overlay.get(&self.snapshot.index, &key)?;
        value.map(|value| well_formed(RecordRef::from_listing(&(key, value)))).transpose()
    }

    fn latest(&self, head: Head) -> Result<RecordRef, Fault> {
        well_formed(self.listed(head.marks.status, head.sequence)?)
    }

    fn name(&self, entry: &Entry) -> Result<Arc<str>, Fault> {
        Ok(self.snapshot.listed_owner(&well_formed(RecordRef::from_listing(entry))?.label)?.name)
    }

    /// The last record that a span can have. `None` if it has none.
    pub(super) fn end_of(&self, session: &str, span: Span) -> Result<Option<RecordRef>, Fault> {
        let Some(head) = self.head_of(session)? else { return Ok(None) };
        let Span::Page(first) = span else { return self.latest(head).map(Some) };
        if first > head.position {
            return Ok(None);
        }
        let (latest, position) = (self.latest(head)?, (first + 1).next_multiple_of(PAGE_RECORDS) - 1);
        if position >= head.position {
            return Ok(Some(latest));
        }
        let stored = self.overlay.get(&self.snapshot.index, &page_end_key(head.origin, position))?;
        let sequence = u64::from_be_bytes(well_formed(stored.and_then(|it| it.try_into().ok()))?);
        Ok(Some(RecordRef { position, sequence, ..latest }))
    }

    /// Every key that a session has in the overlay or in the table, where it may still have an earlier head.
    pub(super) fn keys_of(&self, alias: &[u8], head: Head) -> Result<Vec<Vec<u8>>, Fault> {
        let mut keys: Vec<_> = head.listings().chain([head_key(alias)]).collect();
        let flushed = self.snapshot.index.get(&head_key(alias))?.and_then(|it| Head::decode(&it));
        keys.extend(flushed.iter().flat_map(Head::listings));
        for kind in [INPUT, PAGE_END] {
            let range = listing_key(&[kind], head.origin)..listing_key(&[kind], head.origin + 1);
            let entries = self.overlay.scan(&self.snapshot.index, range, Order::Ascending, usize::MAX)?;
            keys.extend(entries.into_iter().map(|it| it.0));
        }
        Ok(keys)
    }

    pub(super) fn input(&self, head: Head, digest: InputDigest) -> Result<Option<u64>, Fault> {
        let found =
            self.overlay.get(&self.snapshot.index, &input_key(head.origin, &indexed(&self.key(head)?.1, digest)))?;
        found.map(|value| well_formed(Reader { rest: &value }.varint())).transpose()
    }

    /// Each status has its own range, so that a list of a rare one does not pass over every session.
    fn by_sequence(
        &self,
        statuses: &[u8],
        sequences: Range<u64>,
        order: Order,
        limit: usize,
    ) -> Result<Vec<RecordRef>, Fault> {
        let mut places = Vec::new();
        for status in self.statuses()?.into_iter().filter(|it| statuses.is_empty() || statuses.contains(it)) {
            let [start, end] = [sequences.start, sequences.end].map(|it| listing_key(&[RECENT, status], it));
            for entry in self.overlay.scan(&self.snapshot.index, start..end, order, limit)? {
                places.push(well_formed(RecordRef::from_listing(&entry))?);
            }
        }
        places.sort_by_key(|it| if order == Order::Ascending { it.sequence } else { !it.sequence });
        places.truncate(limit);
        Ok(places)
    }

    /// Those that some session has.
    fn statuses(&self) -> Result<Vec<u8>, Fault> {
        let (mut statuses, mut next) = (Vec::new(), Some(0));
        while let Some(from) = next {
            let range = vec![RECENT, from]..vec![RECENT + 1];
            let first = self.overlay.scan(&self.snapshot.index, range, Order::Ascending, 1)?.pop();
            let status = first.and_then(|(key, _)| key.get(1).copied());
            statuses.extend(status);
            next = status.and_then(|it| it.checked_add(1));
        }
        Ok(statuses)
    }

    pub(super) fn recent(&self, page: &Page) -> Result<Vec<RecordRef>, Fault> {
        self.by_sequence(&page.statuses, 0..page.before.unwrap_or(u64::MAX), Order::Descending, page.limit)
    }

    pub(super) fn heads(&self, sequences: Range<u64>, limit: usize) -> Result<Vec<RecordRef>, Fault> {
        if sequences.is_empty() { Ok(Vec::new()) } else { self.by_sequence(&[], sequences, Order::Ascending, limit) }
    }

    /// In the order of their aliases.
    pub(super) fn in_filed_order(&self, after: Option<&str>, limit: usize) -> Result<Vec<RecordRef>, Fault> {
        let start = after.map_or(vec![HEAD], |name| [head_key(&self.snapshot.alias(name)), vec![0]].concat());
        let entries = self.overlay.scan(&self.snapshot.index, start..vec![HEAD + 1], Order::Ascending, limit)?;
        entries.iter().map(|(_, head)| self.latest(well_formed(Head::decode(head))?)).collect()
    }

    pub(super) fn count(&self, status: u8, limit: usize) -> Result<usize, Fault> {
        let range = vec![RECENT, status]..listing_key(&[RECENT, status], u64::MAX);
        Ok(self.overlay.scan(&self.snapshot.index, range, Order::Ascending, limit)?.len())
    }

    /// Those of these records that are the latest of their sessions, the latest first.
    pub(super) fn heads_among(&self, sequences: &[u64]) -> Result<Vec<RecordRef>, Fault> {
        let (statuses, mut places) = (self.statuses()?, Vec::new());
        for sequence in sequences {
            let found = statuses.iter().find_map(|status| self.listed(*status, *sequence).transpose());
            places.extend(found.transpose()?);
        }
        places.sort_by_key(|it| !it.sequence);
        Ok(places)
    }

    pub(super) fn due(&self, until: i64, limit: usize) -> Result<Vec<(i64, Arc<str>)>, Fault> {
        let range = vec![DEADLINE]..deadline_key(until, u64::MAX);
        let entries = self.overlay.scan(&self.snapshot.index, range, Order::Ascending, limit)?;
        entries.iter().map(|entry| Ok((well_formed(deadline_of(&entry.0))?, self.name(entry)?))).collect()
    }

    pub(super) fn open_intents(&self) -> Result<Vec<Arc<str>>, Fault> {
        let range = vec![OPEN_INTENT]..vec![OPEN_INTENT + 1];
        let entries = self.overlay.scan(&self.snapshot.index, range, Order::Ascending, usize::MAX)?;
        entries.iter().map(|entry| self.name(entry)).collect()
    }
}
