//! The redb tables, and lookups that notice damage instead of giving a wrong answer.

use std::ops::{Bound, Range};
use std::sync::Arc;

use redb::{AccessGuard, Cursor, ReadOnlyTable, ReadTransaction, ReadableDatabase, ReadableTable, TableDefinition};

use super::bytes::unseal;
use super::fault::Fault;
use super::keyring::Keyring;
use crate::Totals;

type Bytes = &'static [u8];

pub(super) const META: TableDefinition<&str, u64> = TableDefinition::new("meta");
pub(super) const RECORDS: TableDefinition<u64, Bytes> = TableDefinition::new("records");
pub(super) const INDEX: TableDefinition<Bytes, Bytes> = TableDefinition::new("index");

/// The tables that are written with the records, and not lazily as the index is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Shelf {
    Sources,
    Meters,
    /// Settings and the outbox.
    Notes,
    Keys,
    Segments,
}

impl Shelf {
    pub(super) const ALL: [Self; 5] = [Self::Sources, Self::Meters, Self::Notes, Self::Keys, Self::Segments];
    /// Those that format 1 has too, and that mean the same in another file.
    pub(super) const PORTABLE: [Self; 3] = [Self::Sources, Self::Meters, Self::Notes];

    fn name(self) -> &'static str {
        ["sources", "meters", "notes", "keys", "segments"][self as usize]
    }

    pub(super) fn table(self) -> TableDefinition<'static, Bytes, Bytes> {
        TableDefinition::new(self.name())
    }
}

pub(super) const FORMAT_KEY: &str = "format";
pub(super) const FORMAT: u64 = 2;
/// The index table reflects exactly the records with a lower key than this.
pub(super) const WATERMARK_KEY: &str = "watermark";
/// How many records have been deleted.
pub(super) const ERASED_KEY: &str = "erased";

/// The tables as of one commit.
pub(super) struct Snapshot {
    pub records: ReadOnlyTable<u64, Bytes>,
    pub index: SealedTable,
    shelves: Vec<SealedTable>,
    /// `None` in format 1.
    pub keyring: Option<Arc<Keyring>>,
}

impl Snapshot {
    pub(super) fn of(database: &impl ReadableDatabase, keyring: Option<Arc<Keyring>>) -> Result<Self, Fault> {
        let transaction = database.begin_read()?;
        let shelves = if keyring.is_some() { &Shelf::ALL[..] } else { &Shelf::PORTABLE };
        Ok(Self {
            records: transaction.open_table(RECORDS)?,
            index: SealedTable { table: transaction.open_table(INDEX)?, name: "index" },
            shelves: shelves.iter().map(|it| SealedTable::of(&transaction, *it)).collect::<Result<_, _>>()?,
            keyring,
        })
    }

    pub(super) fn shelf(&self, shelf: Shelf) -> &SealedTable {
        &self.shelves[shelf as usize]
    }

    pub(super) fn keyring(&self) -> Result<&Keyring, Fault> {
        self.keyring.as_deref().ok_or_else(|| Fault::damage("it has no keys"))
    }

    pub(super) fn meter(&self, name: &str) -> Result<Totals, Fault> {
        let Some(bytes) = self.shelf(Shelf::Meters).get(name.as_bytes())? else { return Ok(Totals::default()) };
        let totals: Vec<u64> = bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
        totals.try_into().map_err(|_| Fault::damage("a meter has the wrong size"))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    Ascending,
    Descending,
}

/// A key and its value.
pub(super) type Entry = (Vec<u8>, Vec<u8>);

type RawEntry<'a> = (AccessGuard<'a, Bytes>, AccessGuard<'a, Bytes>);

/// A table whose values end in a checksum of key and value.
pub(super) struct SealedTable {
    table: ReadOnlyTable<Bytes, Bytes>,
    name: &'static str,
}

impl SealedTable {
    pub(super) fn of(transaction: &ReadTransaction, shelf: Shelf) -> Result<Self, Fault> {
        Ok(Self { table: transaction.open_table(shelf.table())?, name: shelf.name() })
    }

    pub(super) fn is_empty(&self) -> Result<bool, Fault> {
        Ok(self.table.first()?.is_none())
    }

    /// Every entry as it is stored, damaged or not.
    pub(super) fn sealed(&self) -> Result<Vec<Entry>, Fault> {
        let entry = |(key, value): RawEntry<'_>| (key.value().to_vec(), value.value().to_vec());
        Ok(self.table.iter()?.map(|found| found.map(entry)).collect::<Result<_, _>>()?)
    }

    pub(super) fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, Fault> {
        let mut cursor = self.table.lower_bound(Bound::Included(key))?;
        match cursor.peek_next()? {
            Some(entry) if entry.0.value() == key => Ok(Some(self.value(&entry)?.to_vec())),
            _ => self.check_gap(&mut cursor, key).map(|()| None),
        }
    }

    /// The first `limit` entries of `range` whose keys `wanted` accepts.
    pub(super) fn scan(
        &self,
        range: Range<&[u8]>,
        order: Order,
        limit: usize,
        wanted: impl Fn(&[u8]) -> bool,
    ) -> Result<Vec<Entry>, Fault> {
        let start = if order == Order::Ascending { range.start } else { range.end };
        let mut cursor = self.table.lower_bound(Bound::Included(start))?;
        self.check_gap(&mut cursor, start)?;
        let mut found = Vec::new();
        while found.len() < limit {
            let Some(entry) = (if order == Order::Ascending { cursor.next() } else { cursor.prev() })? else { break };
            // Checked before it is compared, or a damaged key could end the scan early.
            let (key, value) = (entry.0.value(), self.value(&entry)?);
            if !range.contains(&key) {
                break;
            }
            if wanted(key) {
                found.push((key.to_vec(), value.to_vec()));
            }
        }
        Ok(found)
    }

    /// The last `limit` entries of `range` that are not damaged, for a table that can do without the others.
    pub(super) fn last_intact(&self, range: Range<&[u8]>, limit: usize) -> Result<Vec<Entry>, Fault> {
        let mut found = Vec::new();
        for entry in self.table.range(range)?.rev() {
            let entry = entry?;
            found.extend(self.value(&entry).ok().map(|value| (entry.0.value().to_vec(), value.to_vec())));
            if found.len() >= limit {
                break;
            }
        }
        Ok(found)
    }

    /// A damaged key hides an entry, and a session with no entry would start again from nothing. A search that went
    /// astray ends beside the damaged key or among the wrong keys, so absence is believed only between sound neighbours.
    fn check_gap(&self, cursor: &mut Cursor<'_, Bytes, Bytes>, key: &[u8]) -> Result<(), Fault> {
        for (neighbour, below) in [(cursor.peek_prev()?, true), (cursor.peek_next()?, false)] {
            let Some(entry) = neighbour else { continue };
            self.value(&entry)?;
            if (entry.0.value() < key) != below {
                return Err(Fault::damage(format!("its {} table is out of order", self.name)));
            }
        }
        Ok(())
    }

    fn value<'a>(&self, (key, sealed): &'a RawEntry<'_>) -> Result<&'a [u8], Fault> {
        unseal(key.value(), sealed.value())
            .ok_or_else(|| Fault::damage(format!("an entry of its {} table fails its checksum", self.name)))
    }
}
