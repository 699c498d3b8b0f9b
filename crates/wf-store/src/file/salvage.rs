//! Saves a journal in which a crash and a damaged record have come together.
//!
//! After a crash redb verifies every page, and refuses the whole file for one flipped bit, however old. But records
//! have checksums of their own, and the receipt tells how many there have to be. So the last commit is read unverified,
//! and if it has them all, they are copied to a new file, in which the damaged ones stop only their sessions.

use std::fs::{self, File};
use std::path::Path;

use redb::{ConcurrencyMode, StorageError};

use super::copy::Replica;
use super::create::sync_parent;
use super::fault::{Fault, contain};
use super::header::as_if_closed;
use super::open::read_index;
use super::shared::Shared;
use super::verify::{builder, find_damaged_values};
use crate::StoreError;

/// False if it is not such a journal, or cannot be saved whole. It is then as it was.
pub(super) fn salvage(path: &Path) -> Result<bool, StoreError> {
    match contain(path, || replace(&path.canonicalize()?)) {
        Err(StoreError::DamagedFile { .. } | StoreError::Conflict { .. }) => Ok(false),
        replaced => replaced,
    }
}

fn replace(path: &Path) -> Result<bool, Fault> {
    // Readers do not keep each other out, and a second copy would replace the first after it had taken writes.
    let folder = File::open(path.parent().unwrap_or(path))?;
    folder.lock()?;
    let file = File::options().read(true).write(true).open(path)?;
    let Some(disk) = as_if_closed(file).map_err(StorageError::from)? else { return Ok(false) };
    // In this mode a reader needs none of the bookkeeping that a repair would have rebuilt.
    let database =
        builder().set_concurrency_mode(ConcurrencyMode::SingleWriter).open_read_only_with_backend(disk.clone())?;
    // If no value explains the failed checksum, nobody knows what else is wrong.
    if find_damaged_values(&database)?.is_empty() {
        return Ok(false);
    }
    let source = Shared::new(path.to_owned(), read_index(path, &database, &disk)?.0);
    let copy = Replica::of(&source, Default::default()).and_then(|it| it.into_backup(&source)).map_err(Fault::Store)?;
    fs::rename(copy.path(), path)?;
    sync_parent(path)?;
    tracing::warn!("the journal has damaged entries, and was copied to recover from a crash");
    Ok(true)
}
