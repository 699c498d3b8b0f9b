//! Erases sessions by destroying their keys, in one commit whose size does not depend on the other sessions' records.

use std::ops::Range;
use std::sync::Arc;

use redb::{ReadableTable, WriteTransaction};

use super::bytes::seal;
use super::fault::{Fault, contain};
use super::keyring::Slot;
use super::notes::outbox_range;
use super::shared::Shared;
use super::tables::{ERASED_KEY, INDEX, META, Order, RECORDS, Shelf};
use super::writer::Writer;
use super::{records, root};
use crate::StoreError;
use crate::cipher::random;

/// How many records one commit deletes. Those that wait for a later one are unreadable already.
pub(super) const DELETED_AT_ONCE: usize = 4096;

/// What the file holds of some sessions.
#[derive(Default)]
pub(super) struct Erasure {
    slots: Vec<Slot>,
    index_keys: Vec<Vec<u8>>,
    shelved_keys: Vec<(Shelf, Vec<u8>)>,
    /// In ascending order.
    pub records: Vec<u64>,
}

impl Erasure {
    pub(super) fn of(shared: &Shared, sessions: &[Arc<str>]) -> Result<Self, StoreError> {
        // `untraced` has the sequences among which the records before a damaged one have to be.
        let (mut erasure, mut untraced) = (Self::default(), Vec::<Range<u64>>::new());
        for session in sessions {
            let _open = shared.keep_open();
            let found = shared.read(|index| {
                let alias = index.snapshot.alias(session);
                let Some(head) = index.head(&alias)? else { return Ok(None) };
                Ok(Some((head, index.keys_of(&alias, head)?, alias, index.snapshot.clone())))
            })?;
            let Some((head, index_keys, alias, snapshot)) = found else { continue };
            erasure.slots.extend(head.slot);
            erasure.index_keys.extend(index_keys);
            contain(&shared.path, || {
                let (outbox, notes) = (outbox_range(Some(&alias)), snapshot.shelf(Shelf::Notes));
                let outgoing = notes.scan(&outbox.start..&outbox.end, Order::Ascending, usize::MAX, |_| true)?;
                erasure.shelved_keys.extend(outgoing.into_iter().map(|it| (Shelf::Notes, it.0)));
                let chain = records::chain(&snapshot, head.sequence)?;
                untraced.extend(chain.last().filter(|last| **last != head.origin).map(|last| head.origin..*last));
                erasure.records.extend(chain);
                Ok(())
            })?;
        }
        erasure.records.sort_unstable();
        let is_touched = |segment: Range<u64>| {
            let next = erasure.records.get(erasure.records.partition_point(|it| *it < segment.start));
            next.is_some_and(|it| *it < segment.end)
                || untraced.iter().any(|it| it.start < segment.end && segment.start < it.end)
        };
        let _open = shared.keep_open();
        let snapshot = shared.snapshot()?;
        let (slots, keys) = contain(&shared.path, || snapshot.segments_where(is_touched))?;
        erasure.slots.extend(slots);
        erasure.shelved_keys.extend(keys.into_iter().map(|key| (Shelf::Segments, key)));
        Ok(erasure)
    }
}

fn delete(transaction: &WriteTransaction, sequences: &[u64]) -> Result<(), Fault> {
    let (mut records, mut meta) = (transaction.open_table(RECORDS)?, transaction.open_table(META)?);
    let mut erased = meta.get(ERASED_KEY)?.map_or(0, |it| it.value());
    for sequence in sequences {
        erased += u64::from(records.remove(sequence)?.is_some());
    }
    meta.insert(ERASED_KEY, erased)?;
    Ok(())
}

impl Writer {
    /// It gives the journal a new root, under the first master key. So an erasure of nothing changes the master key.
    pub(super) fn erase(&mut self, erasure: &Erasure) -> Result<(), StoreError> {
        let (shared, disk) = (self.shared.clone(), self.journal.disk.clone());
        let snapshot = shared.snapshot()?;
        let (encoded, keyring, changes) = contain(&shared.path, || {
            let new_root = random()?;
            let (keyring, changes) =
                snapshot.keyring()?.without(snapshot.shelf(Shelf::Keys), &erasure.slots, &new_root)?;
            Ok((root::encode(&new_root, &shared.masters)?, keyring, changes))
        })?;
        self.journal.keyring = Some(Arc::new(keyring));
        let snapshot = self.commit(|transaction| {
            root::write(&disk, 0, &encoded)?;
            let (mut keys, mut index) = (transaction.open_table(Shelf::Keys.table())?, transaction.open_table(INDEX)?);
            for (key, change) in &changes {
                match change {
                    Some(value) => keys.insert(key.as_slice(), seal(key, value).as_slice())?,
                    None => keys.remove(key.as_slice())?,
                };
            }
            for key in &erasure.index_keys {
                index.remove(key.as_slice())?;
            }
            for (shelf, key) in &erasure.shelved_keys {
                transaction.open_table(shelf.table())?.remove(key.as_slice())?;
            }
            delete(transaction, &erasure.records)
        })?;
        // The overlay is not flushed, which could take more room than a full disk can spare.
        shared.update(|index| {
            erasure.index_keys.iter().for_each(|key| index.overlay.forget(key));
            std::mem::replace(&mut index.snapshot, snapshot)
        });
        contain(&shared.path, || root::write(&disk, 1, &encoded)).inspect_err(|error| shared.fail(error))
    }

    /// Of sessions that have been erased.
    pub(super) fn delete_records(&mut self, sequences: &[u64]) -> Result<(), StoreError> {
        self.commit(|transaction| delete(transaction, sequences)).map(|snapshot| self.shared.publish(snapshot))
    }
}
