//! A file beside the journal that only holds room, so that sessions can still be erased once the disk is full.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use rustix::fs::{FallocateFlags, fallocate};

const LEAST_BYTES: u64 = 1 << 20;
const MOST_BYTES: u64 = 64 << 20;
/// An erasure of many sessions can write the whole index again, which is less than this part of the file.
const SHARE: u64 = 8;

fn path_of(journal: &Path) -> PathBuf {
    journal.with_added_extension("spare")
}

/// Grows it with the journal, as far as the disk allows.
pub(super) fn keep(journal: &Path) {
    let size = |path: &Path| path.metadata().map_or(0, |it| it.len());
    let (path, mut wanted) = (path_of(journal), (size(journal) / SHARE).clamp(LEAST_BYTES, MOST_BYTES));
    while wanted > size(&path) && wanted >= LEAST_BYTES / SHARE {
        let Ok(file) = File::options().write(true).create(true).truncate(false).open(&path) else { return };
        if fallocate(file, FallocateFlags::empty(), 0, wanted).is_err() {
            wanted /= 2;
        }
    }
}

/// False if there was none.
pub(super) fn give_up(journal: &Path) -> bool {
    fs::remove_file(path_of(journal)).is_ok()
}
