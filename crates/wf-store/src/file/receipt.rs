//! How many records have been acknowledged, noted outside redb's commits.
//!
//! After a crash, redb takes a damaged last commit for an unfinished one and goes back to the commit before. The receipt
//! tells the two apart without the second fsync of a two-phase commit. It is written after a commit and reaches the
//! disk with the next, so it may lag behind the records but is never ahead of them.

use redb::{BackendError, StorageBackend};

use super::bytes::{CHECKSUM_BYTES, seal, unseal};
use super::disk::Disk;
use super::header::RECEIPT_OFFSET;

const KEY: &[u8] = b"receipt";

pub(super) fn write(disk: &Disk, records: u64) -> Result<(), BackendError> {
    disk.write(RECEIPT_OFFSET, &seal(KEY, &records.to_le_bytes()))
}

/// A receipt that is absent or torn vouches for nothing.
pub(super) fn read(disk: &Disk) -> Result<u64, BackendError> {
    let mut sealed = [0; size_of::<u64>() + CHECKSUM_BYTES];
    disk.read(RECEIPT_OFFSET, &mut sealed)?;
    Ok(unseal(KEY, &sealed).and_then(|bytes| bytes.try_into().ok()).map_or(0, u64::from_le_bytes))
}
