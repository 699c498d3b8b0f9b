//! What one commit will hold, and whether a write may join it.

use std::collections::HashMap;
use std::sync::Arc;

use redb::WriteTransaction;

use super::bytes::seal;
use super::envelope::{Envelope, InputDigest};
use super::fault::Fault;
use super::index::{Head, Index};
use super::keyring::{Slot, Supply};
use super::labels::{indexed, label, masked};
use super::notes::outgoing_key;
use super::segments;
use super::tables::{RECORDS, Shelf};
use crate::cipher::{Cipher, Secret};
use crate::packing::pack;
use crate::{Append, Charge, Segment, StoreError, Totals};

/// A record whose payload has been packed.
pub(super) struct Draft {
    record: Append,
    input: Option<InputDigest>,
    /// It stands for a damaged record of another file, and has to fail its checksum too.
    pub is_damaged: bool,
}

impl Draft {
    pub(super) fn new(record: Append, input: Option<InputDigest>) -> Self {
        Self { record: Append { payload: pack(&record.payload), ..record }, input, is_damaged: false }
    }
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
    /// Puts a record in the outbox, or takes it out.
    Outbox {
        session: Arc<str>,
        position: u64,
        is_outgoing: bool,
    },
    Charge(Charge),
    /// With packed pages.
    Segment(Segment),
}

/// A record as it will be stored.
pub(super) struct Filed {
    pub alias: Vec<u8>,
    pub label: Vec<u8>,
    pub indexed_input: Option<InputDigest>,
    /// The head that it replaces.
    pub previous: Option<Head>,
    pub head: Head,
    bytes: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Batch<'a> {
    pub records: Vec<Filed>,
    heads: HashMap<&'a str, (Head, Secret)>,
    meters: HashMap<&'a str, Totals>,
    entries: HashMap<(Shelf, Vec<u8>), Option<Vec<u8>>>,
}

impl<'a> Batch<'a> {
    pub(super) fn is_empty(&self) -> bool {
        self.records.is_empty() && self.entries.is_empty()
    }

    /// Takes all of a write, or nothing.
    pub(super) fn admit(&mut self, write: &'a Write, index: &Index, supply: &mut Supply) -> Result<(), Fault> {
        match write {
            Write::Records(drafts) => self.append(drafts, index, supply)?,
            Write::Source { hash, bytes } => {
                // A damaged source is replaced.
                if !matches!(index.snapshot.shelf(Shelf::Sources).get(hash.as_bytes()), Ok(Some(_))) {
                    self.entries
                        .entry((Shelf::Sources, hash.as_bytes().into()))
                        .or_insert(Some(seal(hash.as_bytes(), bytes)));
                }
            }
            Write::Entry(shelf, key, sealed) => _ = self.entries.insert((*shelf, key.clone()), sealed.clone()),
            Write::Outbox { session, position, is_outgoing } => {
                let alias = index.snapshot.alias(session);
                let key = outgoing_key(&alias, *position);
                match self.head(session, &alias, index)?.filter(|_| *is_outgoing) {
                    Some((Head { slot: Some(slot), .. }, secret)) => {
                        self.put(Shelf::Notes, key, &label(slot, &Cipher::new(&secret), session)?)
                    }
                    _ => _ = self.entries.insert((Shelf::Notes, key), None),
                }
            }
            Write::Charge(Charge { meter, add, release, limits }) => {
                let before = match self.meters.get(&**meter) {
                    Some(totals) => *totals,
                    None => index.snapshot.meter(meter)?,
                };
                let after: Totals =
                    std::array::from_fn(|at| before[at].saturating_sub(release[at]).saturating_add(add[at]));
                if limits.is_some_and(|limits| after.iter().zip(limits).any(|(total, limit)| *total > limit)) {
                    return Err(Fault::Store(StoreError::OverLimit { totals: after }));
                }
                self.meters.insert(meter, after);
                self.put(Shelf::Meters, meter.as_bytes().into(), after.map(u64::to_le_bytes).as_flattened());
            }
            Write::Segment(segment) => {
                let (slot, secret) = self.new_key(index, supply)?;
                for (key, value) in segments::entries(segment, slot, &Cipher::new(&secret))? {
                    self.put(Shelf::Segments, key, &value);
                }
            }
        }
        Ok(())
    }

    fn put(&mut self, shelf: Shelf, key: Vec<u8>, value: &[u8]) {
        let sealed = seal(&key, value);
        self.entries.insert((shelf, key), Some(sealed));
    }

    fn new_key(&mut self, Index { snapshot, .. }: &Index, supply: &mut Supply) -> Result<(Slot, Secret), Fault> {
        let (slot, secret, entries) = supply.take(snapshot.keyring()?, snapshot.shelf(Shelf::Keys))?;
        entries.into_iter().for_each(|(key, value)| self.put(Shelf::Keys, key, &value));
        Ok((slot, secret))
    }

    /// With the session's key.
    fn head(&self, session: &str, alias: &[u8], index: &Index) -> Result<Option<(Head, Secret)>, Fault> {
        if let Some(known) = self.heads.get(session) {
            return Ok(Some(*known));
        }
        let Some(head) = index.head(alias)? else { return Ok(None) };
        Ok(Some((head, index.key(head)?.1)))
    }

    fn append(&mut self, drafts: &'a [Draft], index: &Index, supply: &mut Supply) -> Result<(), Fault> {
        let Some(session) = drafts.first().map(|it| &it.record.session) else { return Ok(()) };
        let alias = index.snapshot.alias(session);
        let known = self.head(session, &alias, index)?;
        let mut previous = known.map(|it| it.0);
        for (expected, Draft { record, .. }) in (Head::next_position(previous)..).zip(drafts) {
            if record.position != expected || record.session != *session {
                let (session, position) = (session.clone(), record.position);
                return Err(Fault::Store(StoreError::Conflict { session, position, expected }));
            }
        }
        let (slot, secret) = match known {
            Some((Head { slot: Some(slot), .. }, secret)) => (slot, secret),
            _ => self.new_key(index, supply)?,
        };
        let cipher = Cipher::new(&secret);
        let encrypt = |Draft { record, .. }: &Draft| cipher.encrypt(&record.position.to_be_bytes(), &record.payload);
        let (label, payloads) =
            (label(slot, &cipher, session)?, drafts.iter().map(encrypt).collect::<Result<Vec<_>, _>>()?);
        for (Draft { record, input, is_damaged }, encrypted) in drafts.iter().zip(payloads) {
            let envelope = Envelope {
                sequence: index.next_sequence + self.records.len() as u64,
                label: &label,
                position: record.position,
                previous: previous.map(|head| head.sequence),
                marks: record.marks,
                input: input.map(|digest| masked(&secret, record.position, digest)),
            };
            let (head, mut bytes) =
                (Head::after(previous, &envelope, Some(slot)), Vec::with_capacity(encrypted.len() + 128));
            envelope.encode(&encrypted, &mut bytes);
            bytes.last_mut().filter(|_| *is_damaged).into_iter().for_each(|byte| *byte = !*byte);
            if record.is_outgoing {
                self.put(Shelf::Notes, outgoing_key(&alias, head.position), &label);
            }
            let indexed_input = input.map(|digest| indexed(&secret, digest));
            self.records.push(Filed {
                alias: alias.clone(),
                label: label.clone(),
                indexed_input,
                previous,
                head,
                bytes,
            });
            previous = Some(head);
        }
        self.heads.extend(previous.map(|head| (&**session, (head, secret))));
        Ok(())
    }

    pub(super) fn fill(&self, transaction: &WriteTransaction) -> Result<(), Fault> {
        let mut records = transaction.open_table(RECORDS)?;
        for filed in &self.records {
            records.insert(filed.head.sequence, filed.bytes.as_slice())?;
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
