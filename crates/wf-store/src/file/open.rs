//! Opens a journal: checks it, and rebuilds the indexes from its tail, before anything is written.

use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;

use redb::{Database, ReadableDatabase, ReadableTable, StorageError, TableError};

use super::create::create;
use super::disk::Disk;
use super::envelope::Envelope;
use super::fault::{Fault, contain};
use super::index::{Head, Index};
use super::overlay::Overlay;
use super::receipt;
use super::salvage::salvage;
use super::tables::{FORMAT, FORMAT_KEY, META, Snapshot, WATERMARK_KEY};
use super::verify::open_database;
use crate::StoreError;

/// An open journal, ready for its writer.
pub(super) struct Opened {
    pub database: Database,
    pub disk: Disk,
    /// To tell whether it still has a name.
    pub file: File,
    pub next_sequence: u64,
}

pub(super) fn open(path: &Path) -> Result<(Opened, Index), StoreError> {
    match open_as_it_is(path) {
        Err(StoreError::DamagedFile { .. }) if salvage(path)? => open_as_it_is(path),
        opened => opened,
    }
}

fn open_as_it_is(path: &Path) -> Result<(Opened, Index), StoreError> {
    let file = open_or_create(path)
        .map_err(|error| StoreError::Unwritable { path: path.to_owned(), cause: error.to_string() })?;
    contain(path, || {
        // redb would make a new database of it, and whatever emptied the file would go unnoticed.
        if file.metadata()?.len() == 0 {
            return Err(Fault::damage("the file is empty"));
        }
        let (database, disk) = open_database(&file)?;
        // An erasure puts a new file at the path, and only then lets go of the old one.
        if file.metadata()?.ino() != path.metadata()?.ino() {
            return Err(Fault::Store(StoreError::InUse { path: path.to_owned() }));
        }
        let (index, next_sequence) = read_index(path, &database, &disk)?;
        disk.release_writes().map_err(StorageError::from)?;
        Ok((Opened { database, disk, file: file.try_clone()?, next_sequence }, index))
    })
}

/// With the next free key. It refuses a file that lacks any record that was acknowledged.
pub(super) fn read_index(path: &Path, database: &impl ReadableDatabase, disk: &Disk) -> Result<(Index, u64), Fault> {
    let watermark = read_meta(path, database)?;
    let (index, next_sequence) = replay_tail(Snapshot::of(database)?, watermark)?;
    let acknowledged = receipt::read(disk).map_err(StorageError::from)?;
    if next_sequence < acknowledged {
        let cause = format!("{acknowledged} records were acknowledged, and only {next_sequence} can be read");
        return Err(Fault::damage(cause));
    }
    Ok((index, next_sequence))
}

fn open_or_create(path: &Path) -> io::Result<File> {
    match path.metadata() {
        Ok(metadata) if metadata.is_file() => {}
        Ok(metadata) if metadata.is_dir() => return Err(io::Error::other("it is a folder")),
        Ok(_) => return Err(io::Error::other("it is not a regular file")),
        Err(error) if error.kind() == ErrorKind::NotFound => create(path)?,
        Err(error) => return Err(error),
    }
    OpenOptions::new().read(true).write(true).open(path)
}

/// Checks the format and gives the watermark.
fn read_meta(path: &Path, database: &impl ReadableDatabase) -> Result<u64, Fault> {
    let foreign = || Fault::damage("it is a redb file with no wf format number, perhaps another program's");
    let meta = database.begin_read()?.open_table(META).map_err(|error| match error {
        TableError::Storage(error) => error.into(),
        _ => foreign(),
    })?;
    match meta.get(FORMAT_KEY)?.map(|format| format.value()) {
        Some(FORMAT) => {}
        Some(found) if found > FORMAT => {
            return Err(Fault::Store(StoreError::NewerFormat { path: path.to_owned(), found, supported: FORMAT }));
        }
        _ => return Err(foreign()),
    }
    Ok(meta.get(WATERMARK_KEY)?.ok_or_else(|| Fault::damage("it has no watermark"))?.value())
}

/// Indexes the records from the watermark on, and gives the next free key.
///
/// A damaged payload is indexed like any other, and stops its session when it is read. A record with no readable
/// envelope might be any session's latest, and to pass over it would set that session back.
fn replay_tail(snapshot: Snapshot, watermark: u64) -> Result<(Index, u64), Fault> {
    let snapshot = Arc::new(snapshot);
    if snapshot.index.is_empty()? != (watermark == 0) {
        return Err(Fault::damage("its index does not match its watermark"));
    }
    let mut index = Index { snapshot: snapshot.clone(), overlay: Overlay::default() };
    let mut next = watermark;
    for entry in snapshot.records.range(watermark..)? {
        let (key, record) = entry?;
        let decoded = Envelope::decode(next, record.value()).filter(|_| key.value() == next);
        let Some((envelope, _)) = decoded else {
            return Err(Fault::damage(format!("record {next} is unreadable, and its session cannot be told")));
        };
        let head = index.head(envelope.session)?;
        if envelope.position != Head::next_position(head) || envelope.previous != head.map(|head| head.sequence) {
            let session = envelope.session;
            return Err(Fault::damage(format!("record {next} does not follow the others of session {session}")));
        }
        index.apply(head, &envelope);
        next += 1;
    }
    if snapshot.records.last()?.map(|(key, _)| key.value()) != next.checked_sub(1) {
        return Err(Fault::damage("its records do not reach its watermark"));
    }
    Ok((index, next))
}
