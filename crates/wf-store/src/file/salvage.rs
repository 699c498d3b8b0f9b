//! Saves a journal in which a crash and a damaged record have come together.
//!
//! After a crash redb verifies every page, and refuses the whole file for one flipped bit, however old. But records
//! have checksums of their own, and the receipt tells how many there have to be. So the last commit is read unverified,
//! and if it has them all, they are copied to a new file, in which the damaged ones stop only their sessions.

use std::fs::File;
use std::path::Path;

use redb::{ConcurrencyMode, StorageError};

use super::copy;
use super::fault::{Fault, contain};
use super::header::as_if_closed;
use super::open::read_index;
use super::shared::Shared;
use super::verify::{builder, find_damaged_values};
use crate::{MasterKeys, StoreError};

/// False if it is not such a journal, or cannot be saved whole. It is then as it was.
pub(super) fn salvage(path: &Path, masters: &MasterKeys) -> Result<bool, StoreError> {
    match contain(path, || replace(&path.canonicalize()?, masters)) {
        Err(StoreError::DamagedFile { .. } | StoreError::Conflict { .. }) => Ok(false),
        replaced => replaced,
    }
}

fn replace(path: &Path, masters: &MasterKeys) -> Result<bool, Fault> {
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
    copy::replace(&Shared::new(path.to_owned(), masters.clone(), read_index(path, &database, &disk, masters)?.0))?;
    tracing::warn!("the journal has damaged entries, and was copied to recover from a crash");
    Ok(true)
}
