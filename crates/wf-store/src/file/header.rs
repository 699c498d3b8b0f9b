//! The places in redb's first page that wf uses behind redb's back.
//!
//! None is in redb's API. So its version is pinned, and the tests below fail if another lays the page out otherwise.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use redb::{BackendError, StorageBackend};

use super::disk::Disk;

// The header itself takes the first 320 bytes, and the rest of the page is padding.
pub(super) const RECEIPT_OFFSET: u64 = 4080;
/// In two sectors, so that one torn write cannot take both.
pub(super) const ROOT_OFFSETS: [u64; 2] = [1024, 2048];
pub(super) const ROOT_BYTES: usize = 80;
/// The byte of flags, and the flag that a writer clears when it closes the file.
const FLAGS_OFFSET: u64 = 9;
const LEFT_OPEN: u8 = 2;

fn flags(file: &File) -> io::Result<u8> {
    let mut flags = [0];
    file.read_exact_at(&mut flags, FLAGS_OFFSET).map(|()| flags[0])
}

/// A file that a crash left open, as if it had been closed: redb then reads its last commit without verifying it.
/// The change stays in memory. `None` if the file was closed.
pub(super) fn as_if_closed(file: File) -> Result<Option<Disk>, BackendError> {
    let flags = flags(&file)?;
    if flags & LEFT_OPEN == 0 {
        return Ok(None);
    }
    let disk = Disk::holding_writes(file);
    disk.write(FLAGS_OFFSET, &[flags & !LEFT_OPEN])?;
    Ok(Some(disk))
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    use redb::{ConcurrencyMode, Database, ReadableDatabase, ReadableTableMetadata};

    use super::*;
    use crate::file::tables::RECORDS;
    use crate::file::verify::builder;

    fn open(path: &Path) -> File {
        File::options().read(true).write(true).open(path).unwrap()
    }

    fn commit(database: &Database, key: u64, bytes: usize) {
        let transaction = database.begin_write().unwrap();
        transaction.open_table(RECORDS).unwrap().insert(key, &*vec![1; bytes]).unwrap();
        transaction.commit().unwrap();
    }

    #[test]
    fn redb_neither_writes_nor_checks_the_spare_bytes() {
        let folder = tempfile::tempdir().unwrap();
        let (path, crashed) = (folder.path().join("live"), folder.path().join("crashed"));
        let spare = |path: &Path| fs::read(path).unwrap()[ROOT_OFFSETS[0] as usize..4096].to_vec();
        let database = builder().create(&path).unwrap();
        commit(&database, 0, 1);
        assert!(fs::read(&path).unwrap()[320..4096].iter().all(|it| *it == 0), "the header has grown");
        open(&path).write_all_at(&[0xA5; 3072], ROOT_OFFSETS[0]).unwrap();
        // The last ones make the file grow.
        (1..24).for_each(|key| commit(&database, key, 1 << key.min(20)));
        fs::copy(&path, &crashed).unwrap();
        drop(database);
        for path in [path, crashed] {
            let mut database = builder().set_check_integrity_on_open(true).create(&path).unwrap();
            commit(&database, 24, 1);
            database.check_integrity().unwrap();
            assert_eq!(database.begin_read().unwrap().open_table(RECORDS).unwrap().len().unwrap(), 25);
            drop(database);
            assert_eq!(spare(&path), [0xA5; 3072]);
        }
    }

    #[test]
    fn the_flag_tells_a_crash_and_without_it_the_last_commit_is_read() {
        let folder = tempfile::tempdir().unwrap();
        let (path, crashed) = (folder.path().join("live"), folder.path().join("crashed"));
        let database = builder().create(&path).unwrap();
        (0..3).for_each(|key| commit(&database, key, 1));
        fs::copy(&path, &crashed).unwrap();
        drop(database);
        assert!(as_if_closed(open(&path)).unwrap().is_none());

        let before = fs::read(&crashed).unwrap();
        assert!(builder().open_read_only(&crashed).is_err());
        let disk = as_if_closed(open(&crashed)).unwrap().unwrap();
        let database =
            builder().set_concurrency_mode(ConcurrencyMode::SingleWriter).open_read_only_with_backend(disk).unwrap();
        assert_eq!(database.begin_read().unwrap().open_table(RECORDS).unwrap().len().unwrap(), 3);
        drop(database);
        assert!(fs::read(&crashed).unwrap() == before);
    }
}
