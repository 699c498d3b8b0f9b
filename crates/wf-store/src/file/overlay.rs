//! Changes to the index table that are still only in memory.

use std::collections::BTreeMap;
use std::ops::Range;

use redb::WriteTransaction;

use super::bytes::seal;
use super::fault::Fault;
use super::tables::{Entry, INDEX, Order, SealedTable};

/// Roughly 30,000 records: enough for a flush to be rare, few enough to replay quickly after a crash.
const FULL_BYTES: usize = 12 << 20;
/// About what the map and the allocator spend on an entry besides its bytes.
const ENTRY_OVERHEAD_BYTES: usize = 128;

#[derive(Default)]
pub(super) struct Overlay {
    /// `None` hides an entry of the table.
    changes: BTreeMap<Vec<u8>, Option<Vec<u8>>>,
    /// Never reduced, so that it bounds the tail of unindexed records as well as memory.
    bytes: usize,
}

impl Overlay {
    pub(super) fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    pub(super) fn is_full(&self) -> bool {
        self.bytes >= FULL_BYTES
    }

    pub(super) fn insert(&mut self, key: Vec<u8>, value: Vec<u8>) {
        self.bytes += ENTRY_OVERHEAD_BYTES + key.len() + value.len();
        self.changes.insert(key, Some(value));
    }

    /// Only for a key that is inserted once: if the overlay has it, the table does not.
    pub(super) fn remove(&mut self, key: Vec<u8>) {
        if self.changes.remove(&key).is_none() {
            self.bytes += ENTRY_OVERHEAD_BYTES + key.len();
            self.changes.insert(key, None);
        }
    }

    /// For a key that the table does not have.
    pub(super) fn forget(&mut self, key: &[u8]) {
        self.changes.remove(key);
    }

    pub(super) fn get(&self, table: &SealedTable, key: &[u8]) -> Result<Option<Vec<u8>>, Fault> {
        match self.changes.get(key) {
            Some(change) => Ok(change.clone()),
            None => table.get(key),
        }
    }

    /// The first `limit` entries of `range`, as they will be once the overlay is written to `table`.
    pub(super) fn scan(
        &self,
        table: &SealedTable,
        range: Range<Vec<u8>>,
        order: Order,
        limit: usize,
    ) -> Result<Vec<Entry>, Fault> {
        let mut found = table.scan(&range.start..&range.end, order, limit, |key| !self.changes.contains_key(key))?;
        let added = self.changes.range(range).filter_map(|(key, value)| Some((key.clone(), value.clone()?)));
        match order {
            Order::Ascending => {
                found.extend(added.take(limit));
                found.sort();
            }
            Order::Descending => {
                found.extend(added.rev().take(limit));
                found.sort_by(|a, b| b.cmp(a));
            }
        }
        found.truncate(limit);
        Ok(found)
    }

    pub(super) fn write(&self, transaction: &WriteTransaction) -> Result<(), Fault> {
        let mut table = transaction.open_table(INDEX)?;
        for (key, change) in &self.changes {
            match change {
                Some(value) => table.insert(key.as_slice(), seal(key, value).as_slice())?,
                None => table.remove(key.as_slice())?,
            };
        }
        Ok(())
    }
}
