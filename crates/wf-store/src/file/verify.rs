//! Opens the redb database, having verified its pages where that is affordable.
//!
//! redb checks its page checksums after a crash, but trusts a cleanly closed file. Damage to its own bookkeeping can then
//! overwrite good pages, or abort the process by a panic in a destructor, which nothing can contain.

use std::fs::File;

use redb::backends::FileBackend;
use redb::{
    Builder, Database, DatabaseError, ReadOnlyDatabase, ReadableDatabase, ReadableTable, StorageError, TableError,
};

use super::bytes::unseal;
use super::disk::Disk;
use super::envelope::Envelope;
use super::fault::Fault;
use super::tables::{ERASED_KEY, META, RECORDS, Shelf};

const CACHE_BYTES: usize = 32 << 20;
/// Verifying reads the whole file, which a start must not do however large the journal grows.
const MAX_VERIFIED_BYTES: u64 = 128 << 20;

/// The disk is still holding its writes back.
pub(super) fn open_database(file: &File) -> Result<(Database, Disk), Fault> {
    let verify = file.metadata()?.len() <= MAX_VERIFIED_BYTES;
    let disk = Disk::holding_writes(file.try_clone()?);
    match builder().set_check_integrity_on_open(verify).create_with_backend(disk.clone()) {
        Ok(database) => Ok((database, disk)),
        Err(DatabaseError::Storage(StorageError::Corrupted(detail))) if verify => {
            tracing::debug!(detail, "the journal failed redb's integrity check");
            open_despite_damaged_values(file)
        }
        Err(error) => Err(error.into()),
    }
}

pub(super) fn builder() -> Builder {
    let mut builder = Builder::new();
    builder.set_cache_size(CACHE_BYTES);
    builder
}

fn unconfined() -> Fault {
    Fault::damage("it is cut short, or its pages fail their checksums")
}

/// One damaged record must not stop every session. Written again as it is, it gets a sound page and still fails its own
/// checksum. If the file then verifies, nothing else was wrong with it.
fn open_despite_damaged_values(file: &File) -> Result<(Database, Disk), Fault> {
    let damaged = find_damaged_values(&open_read_only(file)?)?;
    if damaged.is_empty() {
        return Err(unconfined());
    }
    let disk = Disk::holding_writes(file.try_clone()?);
    let mut database = builder().create_with_backend(disk.clone())?;
    let transaction = database.begin_write()?;
    for (sequence, record) in &damaged.records {
        transaction.open_table(RECORDS)?.insert(sequence, record.as_slice())?;
    }
    for (table, entries) in Shelf::ALL.map(Shelf::table).into_iter().zip(&damaged.others) {
        for (key, value) in entries {
            transaction.open_table(table)?.insert(key.as_slice(), value.as_slice())?;
        }
    }
    transaction.commit()?;
    database.check_integrity().map_err(|_| unconfined())?;
    let [sources, meters, notes, keys, segments] = damaged.others.map(|entries| entries.len());
    tracing::warn!(
        records = damaged.records.len(),
        sources,
        meters,
        notes,
        keys,
        segments,
        "the journal has damaged entries"
    );
    Ok((database, disk))
}

#[derive(Default)]
pub(super) struct DamagedValues {
    records: Vec<(u64, Vec<u8>)>,
    /// By shelf.
    others: [Vec<(Vec<u8>, Vec<u8>)>; Shelf::ALL.len()],
}

impl DamagedValues {
    pub(super) fn is_empty(&self) -> bool {
        self.records.is_empty() && self.others.iter().all(Vec::is_empty)
    }
}

/// Even closing a writable database commits, and so relies on redb's bookkeeping.
fn open_read_only(file: &File) -> Result<ReadOnlyDatabase, Fault> {
    builder().open_read_only_with_backend(FileBackend::new(file.try_clone()?)).map_err(|error| match error {
        DatabaseError::RepairAborted | DatabaseError::Storage(StorageError::Corrupted(_)) => unconfined(),
        error => error.into(),
    })
}

pub(super) fn find_damaged_values(database: &ReadOnlyDatabase) -> Result<DamagedValues, Fault> {
    let transaction = database.begin_read()?;
    let mut damaged = DamagedValues::default();
    let (mut next, mut gaps) = (0, 0);
    for entry in transaction.open_table(RECORDS)?.iter()? {
        let (key, record) = entry?;
        let sequence = key.value();
        gaps += sequence.checked_sub(next).ok_or_else(unconfined)?;
        next = sequence.checked_add(1).ok_or_else(unconfined)?;
        let decoded = Envelope::decode(sequence, record.value());
        if decoded.and_then(|(_, sealed)| unseal(&sequence.to_be_bytes(), sealed)).is_none() {
            damaged.records.push((sequence, record.value().to_vec()));
        }
    }
    // Only an erasure leaves gaps. Any other comes from a damaged key.
    if gaps > transaction.open_table(META)?.get(ERASED_KEY)?.map_or(0, |it| it.value()) {
        return Err(unconfined());
    }
    for (table, found) in Shelf::ALL.map(Shelf::table).into_iter().zip(&mut damaged.others) {
        let table = match transaction.open_table(table) {
            // Format 1 has fewer.
            Err(TableError::TableDoesNotExist(_)) => continue,
            table => table?,
        };
        for entry in table.iter()? {
            let (key, value) = entry?;
            if unseal(key.value(), value.value()).is_none() {
                found.push((key.value().to_vec(), value.value().to_vec()));
            }
        }
    }
    Ok(damaged)
}
