//! What the tests share.

use std::fs;
use std::path::{Path, PathBuf};

use base64::Engine;
use redb::ReadableDatabase;
use tempfile::TempDir;
use wf_store::{Append, Marks, MasterKeys, Page, RedbStore, StoreError};

pub(crate) const RECORDS: redb::TableDefinition<u64, &[u8]> = redb::TableDefinition::new("records");

pub(crate) fn journal_path() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("journal.redb");
    (folder, path)
}

pub(crate) fn payload(session: &str, position: u64) -> Vec<u8> {
    format!("payload {position} of {session}").into_bytes()
}

pub(crate) fn record(session: &str, position: u64) -> Append {
    marked(session, position, Marks::default())
}

pub(crate) fn marked(session: &str, position: u64, marks: Marks) -> Append {
    let input_id = Some(format!("input {position}"));
    Append {
        session: session.into(),
        position,
        input_id,
        marks,
        payload: payload(session, position),
        ..Append::default()
    }
}

pub(crate) fn every_session() -> Page {
    Page { statuses: Vec::new(), before: None, limit: usize::MAX }
}

/// Each is one byte, 32 times.
pub(crate) fn masters(keys: &[u8]) -> MasterKeys {
    let keys: Vec<_> = keys.iter().map(|it| base64::prelude::BASE64_STANDARD.encode([*it; 32])).collect();
    if keys.is_empty() { MasterKeys::default() } else { MasterKeys::parse(&keys.join(",")).unwrap() }
}

/// Looks through redb at a copy, since opening a file changes it.
pub(crate) fn inspect<T>(path: &Path, look: impl FnOnce(&redb::ReadTransaction) -> T) -> T {
    let copy = tempfile::NamedTempFile::new().unwrap();
    fs::copy(path, &copy).unwrap();
    look(&redb::Database::open(&copy).unwrap().begin_read().unwrap())
}

/// Leaves the file as `kill -9` would have: as it is now, without what closing writes.
pub(crate) fn crash<T>(path: &Path, open: T) {
    let bytes = fs::read(path).unwrap();
    drop(open);
    fs::write(path, bytes).unwrap();
}

/// Changes the file through redb, so that redb's own checksums hold.
pub(crate) fn edit(path: &Path, change: impl FnOnce(&redb::WriteTransaction)) -> redb::Database {
    let database = redb::Database::create(path).unwrap();
    let transaction = database.begin_write().unwrap();
    change(&transaction);
    transaction.commit().unwrap();
    database
}

/// Why the file is refused, having checked that the message names it and that it is unchanged.
pub(crate) fn refusal(path: &Path) -> StoreError {
    let before = fs::read(path).ok();
    let error = RedbStore::open(path, &Default::default()).unwrap_err();
    assert!(error.to_string().contains(path.to_str().unwrap()), "{error}");
    assert!(fs::read(path).ok() == before, "the file changed: {error}");
    error
}

#[track_caller]
pub(crate) fn assert_refused_as_damaged(path: &Path, words: &str) {
    let error = refusal(path);
    assert!(matches!(&error, StoreError::DamagedFile { cause, .. } if cause.contains(words)), "{error}");
}
