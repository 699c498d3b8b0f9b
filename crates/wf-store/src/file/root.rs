//! The key above all others. It is in the file's first page, the only place that can be overwritten.
//!
//! It is there twice. A new root goes to the first place before the commit that needs it, and to the second afterwards,
//! so whichever commit a crash leaves has its root.

use std::path::Path;

use redb::{StorageBackend, StorageError};

use super::bytes::{seal, unseal};
use super::disk::Disk;
use super::fault::Fault;
use super::header::{ROOT_BYTES, ROOT_OFFSETS};
use super::keyring::Keyring;
use super::tables::SealedTable;
use crate::cipher::{Secret, Unlocked};
use crate::{MasterKeys, StoreError};

const KEY: &[u8] = b"root";

/// What goes into each place: a length, the root as the master key locks it, and a checksum.
pub(super) fn encode(root: &Secret, masters: &MasterKeys) -> Result<Vec<u8>, Fault> {
    let locked = seal(KEY, &masters.lock(root)?);
    let mut bytes = [&[locked.len() as u8], &*locked].concat();
    bytes.resize(ROOT_BYTES, 0);
    Ok(bytes)
}

/// Durably, to the first place or the second.
pub(super) fn write(disk: &Disk, place: usize, encoded: &[u8]) -> Result<(), Fault> {
    Ok(disk.write(ROOT_OFFSETS[place], encoded).and_then(|()| disk.sync_data()).map_err(StorageError::from)?)
}

/// The keyring, and whether its root is locked with the first master key. Both places have that root afterwards.
pub(super) fn open(
    path: &Path,
    disk: &Disk,
    table: &SealedTable,
    masters: &MasterKeys,
) -> Result<(Keyring, bool), Fault> {
    let mut places = [[0; ROOT_BYTES]; 2];
    for (bytes, offset) in places.iter_mut().zip(ROOT_OFFSETS) {
        disk.read(offset, bytes).map_err(StorageError::from)?;
    }
    let mut refusal = Fault::damage("the key in its header is damaged");
    for (place, bytes @ [length, rest @ ..]) in places.iter().enumerate() {
        let Some(locked) = rest.get(..usize::from(*length)).and_then(|it| unseal(KEY, it)) else { continue };
        match masters.unlock(locked) {
            Ok(Unlocked { secret, is_current }) => {
                let Some(keyring) = Keyring::open(&secret, table)? else { continue };
                if places[1 - place] != *bytes {
                    write(disk, 1 - place, bytes)?;
                }
                return Ok((keyring, is_current));
            }
            Err(cause) => refusal = Fault::Store(StoreError::Locked { path: path.to_owned(), cause }),
        }
    }
    Err(refusal)
}
