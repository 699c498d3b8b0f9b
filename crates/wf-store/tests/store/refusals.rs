//! Files that cannot be opened, and are left as they were.

use std::fs;

use redb::TableDefinition;
use wf_store::{RedbStore, Store, StoreError};

use crate::support::{assert_refused_as_damaged, crash, edit, journal_path, record, refusal};

#[tokio::test]
async fn a_journal_in_use() {
    let (_folder, path) = journal_path();
    let store = RedbStore::open(&path, &Default::default()).unwrap();
    assert!(matches!(refusal(&path), StoreError::InUse { .. }));
    assert!(matches!(refusal(&path), StoreError::InUse { .. }), "a refusal released the owner's lock");
    store.append(record("a", 0)).await.unwrap();
}

#[test]
fn a_folder_or_a_path_with_no_parent() {
    let (folder, _) = journal_path();
    assert!(matches!(refusal(folder.path()), StoreError::Unwritable { .. }));
    assert!(matches!(refusal(&folder.path().join("absent/journal.redb")), StoreError::Unwritable { .. }));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn an_empty_file() {
    let (_folder, path) = journal_path();
    fs::write(&path, "").unwrap();
    assert_refused_as_damaged(&path, "empty");
}

#[test]
fn a_file_that_is_not_redb() {
    let (_folder, path) = journal_path();
    for contents in [b"x".to_vec(), b"some text\n".repeat(1000), vec![0; 1 << 16]] {
        fs::write(&path, contents).unwrap();
        assert_refused_as_damaged(&path, "");
    }
}

#[tokio::test]
async fn a_truncated_journal() {
    let (_folder, path) = journal_path();
    let store = RedbStore::open(&path, &Default::default()).unwrap();
    store.append(record("a", 0)).await.unwrap();
    drop(store);
    let whole = fs::read(&path).unwrap();
    for length in [1, 9, 319, 320, 4096, 8192, whole.len() / 2, whole.len() - 4096, whole.len() - 1] {
        fs::write(&path, &whole[..length]).unwrap();
        assert_refused_as_damaged(&path, "");
    }
}

#[test]
fn a_redb_file_of_another_program() {
    for table in ["theirs", "meta"] {
        let (_folder, path) = journal_path();
        edit(&path, |change| drop(change.open_table(TableDefinition::<u64, u64>::new(table)).unwrap()));
        assert_refused_as_damaged(&path, "another program");
    }
}

#[test]
fn a_newer_format_even_after_a_crash() {
    for crashed in [false, true] {
        let (_folder, path) = journal_path();
        let database = edit(&path, |change| {
            change.open_table(TableDefinition::<&str, u64>::new("meta")).unwrap().insert("format", 3).unwrap();
        });
        if crashed {
            crash(&path, database);
        } else {
            drop(database);
        }
        assert_eq!(refusal(&path), StoreError::NewerFormat { path, found: 3, supported: 2 });
    }
}
