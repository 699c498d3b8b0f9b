//! Opens a journal: checks it, and rebuilds the indexes from its tail, before anything is written.

use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;

use redb::{Database, ReadableDatabase, ReadableTable, ReadableTableMetadata, StorageError, TableError};

use super::copy;
use super::create::create;
use super::disk::Disk;
use super::envelope::Envelope;
use super::fault::{Fault, contain};
use super::index::{Head, Index};
use super::keyring::Keyring;
use super::overlay::Overlay;
use super::salvage::salvage;
use super::shared::Shared;
use super::tables::{ERASED_KEY, FORMAT, FORMAT_KEY, META, SealedTable, Shelf, Snapshot, WATERMARK_KEY};
use super::verify::open_database;
use super::{receipt, root, spare};
use crate::{MasterKeys, StoreError};

/// An open journal, ready for its writer.
pub(super) struct Opened {
    pub database: Database,
    pub disk: Disk,
    /// To tell whether it still has a name.
    pub file: File,
    pub keyring: Option<Arc<Keyring>>,
    /// Its root is not locked with the first master key.
    pub has_old_master: bool,
}

/// The numbers in the table `meta`.
struct Meta {
    format: u64,
    watermark: u64,
    erased: u64,
}

pub(super) fn open(path: &Path, masters: &MasterKeys) -> Result<(Opened, Index), StoreError> {
    loop {
        match open_as_it_is(path, masters) {
            Ok(Some(opened)) => return Ok(opened),
            Ok(None) => {}
            Err(StoreError::DamagedFile { .. }) if salvage(path, masters)? => {
                return open_as_it_is(path, masters)?.ok_or(StoreError::InUse { path: path.to_owned() });
            }
            // Recovering from a crash takes some room too.
            Err(StoreError::Io { .. }) if spare::give_up(path) => {}
            Err(error) => return Err(error),
        }
    }
}

/// `None` if it had an earlier format, and has been replaced.
fn open_as_it_is(path: &Path, masters: &MasterKeys) -> Result<Option<(Opened, Index)>, StoreError> {
    let file = open_or_create(path, masters)
        .map_err(|error| StoreError::Unwritable { path: path.to_owned(), cause: error.to_string() })?;
    contain(path, || {
        // redb would make a new database of it, and whatever emptied the file would go unnoticed.
        if file.metadata()?.len() == 0 {
            return Err(Fault::damage("the file is empty"));
        }
        let (database, disk) = open_database(&file)?;
        // A migration puts a new file at the path, and only then lets go of the old one.
        if file.metadata()?.ino() != path.metadata()?.ino() {
            return Err(Fault::Store(StoreError::InUse { path: path.to_owned() }));
        }
        let (index, has_old_master) = read_index(path, &database, &disk, masters)?;
        let keyring = index.snapshot.keyring.clone();
        if keyring.is_none() {
            // The writes are still held back, so the old file stays as it was if this fails.
            tracing::info!("copying the journal to format {FORMAT}");
            let path = path.canonicalize()?;
            copy::remove_strays(&path, copy::COPY_EXTENSION);
            return copy::replace(&Shared::new(path, masters.clone(), index)).map(|()| None);
        }
        disk.release_writes().map_err(StorageError::from)?;
        Ok(Some((Opened { database, disk, file: file.try_clone()?, keyring, has_old_master }, index)))
    })
}

/// With [`Opened::has_old_master`]. It refuses a file that lacks any record that was acknowledged.
pub(super) fn read_index(
    path: &Path,
    database: &impl ReadableDatabase,
    disk: &Disk,
    masters: &MasterKeys,
) -> Result<(Index, bool), Fault> {
    let meta = read_meta(path, database)?;
    let (keyring, is_current) = if meta.format == FORMAT {
        let (keyring, is_current) =
            root::open(path, disk, &SealedTable::of(&database.begin_read()?, Shelf::Keys)?, masters)?;
        (Some(Arc::new(keyring)), is_current)
    } else {
        (None, true)
    };
    let index = replay_tail(Snapshot::of(database, keyring)?, &meta)?;
    let (acknowledged, found) = (receipt::read(disk).map_err(StorageError::from)?, index.next_sequence);
    if found < acknowledged {
        return Err(Fault::damage(format!("{acknowledged} records were acknowledged, and only {found} can be read")));
    }
    Ok((index, !is_current))
}

fn open_or_create(path: &Path, masters: &MasterKeys) -> io::Result<File> {
    match path.metadata() {
        Ok(metadata) if metadata.is_file() => {}
        Ok(metadata) if metadata.is_dir() => return Err(io::Error::other("it is a folder")),
        Ok(_) => return Err(io::Error::other("it is not a regular file")),
        Err(error) if error.kind() == ErrorKind::NotFound => create(path, masters)?,
        Err(error) => return Err(error),
    }
    OpenOptions::new().read(true).write(true).open(path)
}

fn read_meta(path: &Path, database: &impl ReadableDatabase) -> Result<Meta, Fault> {
    let foreign = || Fault::damage("it is a redb file with no wf format number, perhaps another program's");
    let meta = database.begin_read()?.open_table(META).map_err(|error| match error {
        TableError::Storage(error) => error.into(),
        _ => foreign(),
    })?;
    let number = |key| Ok::<_, Fault>(meta.get(key)?.map(|it| it.value()));
    let format = match number(FORMAT_KEY)? {
        Some(format @ 1..=FORMAT) => format,
        Some(found) if found > FORMAT => {
            return Err(Fault::Store(StoreError::NewerFormat { path: path.to_owned(), found, supported: FORMAT }));
        }
        _ => return Err(foreign()),
    };
    let watermark = number(WATERMARK_KEY)?.ok_or_else(|| Fault::damage("it has no watermark"))?;
    Ok(Meta { format, watermark, erased: number(ERASED_KEY)?.unwrap_or(0) })
}

/// Indexes the records from the watermark on.
///
/// A damaged payload is indexed like any other, and stops its session when it is read. A record with no readable
/// envelope might be any session's latest, and to pass over it would set that session back.
fn replay_tail(snapshot: Snapshot, &Meta { watermark, erased, .. }: &Meta) -> Result<Index, Fault> {
    let snapshot = Arc::new(snapshot);
    if erased == 0 && snapshot.index.is_empty()? != (watermark == 0) {
        return Err(Fault::damage("its index does not match its watermark"));
    }
    let mut index = Index { snapshot: snapshot.clone(), overlay: Overlay::default(), next_sequence: watermark };
    for entry in snapshot.records.range(watermark..)? {
        let (key, record) = entry?;
        let next = key.value();
        // Only an erasure leaves gaps.
        let is_in_order = next.checked_sub(index.next_sequence).is_some_and(|gap| gap <= erased);
        let Some((envelope, _)) = Envelope::decode(next, record.value()).filter(|_| is_in_order) else {
            let next = if is_in_order { next } else { index.next_sequence };
            return Err(Fault::damage(format!("record {next} is unreadable, and its session cannot be told")));
        };
        let Some(owner) = snapshot.owner(envelope.label)? else {
            index.next_sequence = next.saturating_add(1);
            continue;
        };
        let (alias, session) = (snapshot.alias(&owner.name), &owner.name);
        let previous = index.head(&alias)?;
        if envelope.position != Head::next_position(previous) || envelope.previous != previous.map(|it| it.sequence) {
            return Err(Fault::damage(format!("record {next} does not follow the others of session {session}")));
        }
        let head = Head::after(previous, &envelope, owner.slot());
        index.apply(&alias, previous, head, envelope.label, owner.indexed_input(&envelope));
    }
    // The latest records may have been erased.
    let appended = snapshot.records.len()?.saturating_add(erased);
    if !(index.next_sequence..=index.next_sequence.saturating_add(erased)).contains(&appended) {
        return Err(Fault::damage("its records do not reach its watermark"));
    }
    Ok(Index { next_sequence: appended, ..index })
}
