//! What one commit will hold, and whether a write may join it.

use std::collections::HashMap;

use redb::WriteTransaction;

use super::bytes::seal;
use super::envelope::{Envelope, InputDigest};
use super::fault::Fault;
use super::index::Head;
use super::notes::outgoing_key;
use super::shared::Shared;
use super::tables::{RECORDS, Shelf};
use crate::{Append, Charge, StoreError, Totals};

pub(super) struct Draft {
    pub record: Append,
    pub input: Option<InputDigest>,
    /// It stands for a damaged record of another file, and has to fail its checksum too.
    pub is_damaged: bool,
}

pub(super) enum Write {
    /// Of one session.
    Records(Vec<Draft>),
    Source {
        hash: String,
        bytes: Vec<u8>,
    },
    /// A key, and its sealed value or `None`.
    Entry(Shelf, Vec<u8>, Option<Vec<u8>>),
    Charge(Charge),
}

pub(super) struct Batch<'a> {
    shared: &'a Shared,
    pub next_sequence: u64,
    /// Each record with the head that it replaces.
    pub records: Vec<(Option<Head>, Envelope<'a>, &'a Draft)>,
    heads: HashMap<&'a str, Head>,
    meters: HashMap<&'a str, Totals>,
    entries: HashMap<(Shelf, Vec<u8>), Option<Vec<u8>>>,
}

impl<'a> Batch<'a> {
    pub(super) fn new(shared: &'a Shared, next_sequence: u64) -> Self {
        let (records, heads, meters, entries) = Default::default();
        Self { shared, next_sequence, records, heads, meters, entries }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.records.is_empty() && self.entries.is_empty()
    }

    /// Takes all of a write, or nothing.
    pub(super) fn admit(&mut self, write: &'a Write) -> Result<(), StoreError> {
        match write {
            Write::Records(drafts) => self.append(drafts)?,
            Write::Source { hash, bytes } => {
                // A damaged source is replaced.
                let stored = self.shared.read(|index| index.snapshot.shelf(Shelf::Sources).get(hash.as_bytes()));
                if !matches!(stored, Ok(Some(_))) {
                    self.entries
                        .entry((Shelf::Sources, hash.as_bytes().into()))
                        .or_insert(Some(seal(hash.as_bytes(), bytes)));
                }
            }
            Write::Entry(shelf, key, sealed) => _ = self.entries.insert((*shelf, key.clone()), sealed.clone()),
            Write::Charge(Charge { meter, add, release, limits }) => {
                let before = match self.meters.get(&**meter) {
                    Some(totals) => *totals,
                    None => self.shared.read(|index| index.snapshot.meter(meter))?,
                };
                let after: Totals =
                    std::array::from_fn(|at| before[at].saturating_sub(release[at]).saturating_add(add[at]));
                if limits.is_some_and(|limits| after.iter().zip(limits).any(|(total, limit)| *total > limit)) {
                    return Err(StoreError::OverLimit { totals: after });
                }
                self.meters.insert(meter, after);
                self.put(Shelf::Meters, meter.as_bytes().into(), after.map(u64::to_le_bytes).as_flattened());
            }
        }
        Ok(())
    }

    fn put(&mut self, shelf: Shelf, key: Vec<u8>, value: &[u8]) {
        let sealed = seal(&key, value);
        self.entries.insert((shelf, key), Some(sealed));
    }

    fn append(&mut self, drafts: &'a [Draft]) -> Result<(), StoreError> {
        let Some(session) = drafts.first().map(|it| &it.record.session) else { return Ok(()) };
        let mut head = match self.heads.get(&**session) {
            Some(head) => Some(*head),
            None => self.shared.read(|index| index.head(session))?,
        };
        for (expected, Draft { record, .. }) in (Head::next_position(head)..).zip(drafts) {
            if record.position != expected || record.session != *session {
                return Err(StoreError::Conflict { session: session.clone(), position: record.position, expected });
            }
        }
        for draft in drafts {
            let (Append { position, marks, is_outgoing, .. }, input) = (&draft.record, draft.input);
            let (sequence, previous) = (self.next_sequence, head.map(|head| head.sequence));
            let envelope = Envelope { sequence, session, position: *position, previous, marks: *marks, input };
            self.records.push((head, envelope, draft));
            (head, self.next_sequence) = (Some(Head::after(head, &envelope)), sequence + 1);
            if *is_outgoing {
                self.put(Shelf::Notes, outgoing_key(session, *position), &[]);
            }
        }
        self.heads.extend(head.map(|head| (&**session, head)));
        Ok(())
    }

    pub(super) fn fill(&self, transaction: &WriteTransaction) -> Result<(), Fault> {
        let mut records = transaction.open_table(RECORDS)?;
        let mut bytes = Vec::new();
        for (_, envelope, draft) in &self.records {
            envelope.encode(&draft.record.payload, &mut bytes);
            bytes.last_mut().filter(|_| draft.is_damaged).into_iter().for_each(|byte| *byte = !*byte);
            records.insert(envelope.sequence, bytes.as_slice())?;
        }
        for ((shelf, key), sealed) in &self.entries {
            let mut table = transaction.open_table(shelf.table())?;
            match sealed {
                Some(sealed) => table.insert(key.as_slice(), sealed.as_slice())?,
                None => table.remove(key.as_slice())?,
            };
        }
        Ok(())
    }
}
