//! Keys that are destroyed, and master keys.

use std::fs;
use std::ops::Range;
use std::path::Path;

use redb::{ReadableTable, ReadableTableMetadata, TableDefinition};
use wf_store::{RedbStore, Span, Store, StoreError};

use crate::damage::two_sessions;
use crate::support::{
    RECORDS, assert_refused_as_damaged, crash, edit, inspect, journal_path, masters, payload, record, refusal,
};

const ROOTS: [Range<usize>; 2] = [1024..1104, 2048..2128];

fn open(path: &Path) -> RedbStore {
    RedbStore::open(path, &masters(&[])).unwrap()
}

/// The file, with the roots that the others have: one for each of its two places.
fn with_roots(file: &[u8], others: [&[u8]; 2]) -> Vec<u8> {
    let mut file = file.to_vec();
    ROOTS.into_iter().zip(others).for_each(|(place, other)| file[place.clone()].copy_from_slice(&other[place]));
    file
}

async fn before_and_after_an_erasure(path: &Path) -> [Vec<u8>; 2] {
    drop(two_sessions(path).await);
    let before = fs::read(path).unwrap();
    open(path).erase(vec!["victim".into()]).await.unwrap();
    [before, fs::read(path).unwrap()]
}

#[tokio::test]
async fn no_page_from_before_an_erasure_can_be_read_with_what_is_left() {
    let (_folder, path) = journal_path();
    let [before, after] = before_and_after_an_erasure(&path).await;
    let old_root = &before[ROOTS[0].start + 1..][..32];
    assert!(!after.windows(32).any(|it| it == old_root));
    // The worst case, in which every old page has stayed.
    fs::write(&path, with_roots(&before, [&after, &after])).unwrap();
    assert_refused_as_damaged(&path, "the key in its header");
}

#[tokio::test]
async fn a_key_is_destroyed_and_not_only_unlisted() {
    let (_folder, path) = journal_path();
    let [before, after] = before_and_after_an_erasure(&path).await;
    let keys = TableDefinition::<&[u8], &[u8]>::new("keys");
    let entry = |(key, value): (redb::AccessGuard<&[u8]>, redb::AccessGuard<&[u8]>)| {
        (key.value().to_vec(), value.value().to_vec())
    };
    let left: Vec<_> =
        inspect(&path, |it| it.open_table(keys).unwrap().iter().unwrap().map(|it| entry(it.unwrap())).collect());
    // Somebody has pieced the old records and their index together from free pages.
    fs::write(&path, with_roots(&before, [&after, &after])).unwrap();
    drop(edit(&path, |it| {
        left.iter().for_each(|(key, value)| _ = it.open_table(keys).unwrap().insert(&**key, &**value).unwrap())
    }));
    let store = open(&path);
    assert_eq!(store.read("other", Span::All).await.unwrap().len(), 2);
    assert!(store.read("victim", Span::All).await.unwrap_err().to_string().contains("key is missing"));
}

#[tokio::test]
async fn a_crash_on_either_side_of_an_erasure_s_commit_loses_no_other_session() {
    let (_folder, path) = journal_path();
    let [before, after] = before_and_after_an_erasure(&path).await;
    for (file, records) in [(&before, 2), (&after, 0)] {
        fs::write(&path, with_roots(file, [&after, &before])).unwrap();
        let store = open(&path);
        assert_eq!(store.read("victim", Span::All).await.unwrap().len(), records);
        assert_eq!(store.read("other", Span::All).await.unwrap().len(), 2);
        let healed = fs::read(&path).unwrap();
        assert_eq!(ROOTS.map(|it| &healed[it]), ROOTS.map(|it| &file[it]));
    }
}

#[tokio::test]
async fn an_erasure_leaves_the_other_records_where_they_are_and_frees_its_own() {
    let (_folder, path) = journal_path();
    let store = open(&path);
    let names: Vec<String> = (0..600).map(|it| format!("s{it}")).collect();
    for appended in names.iter().map(|it| store.append(record(it, 0))).collect::<Vec<_>>() {
        appended.await.unwrap();
    }
    store.append_all((0..5000).map(|position| record("long", position)).collect()).await.unwrap();
    let last = || inspect(&path, |it| it.open_table(RECORDS).unwrap().get(599).unwrap().unwrap().value().to_vec());
    let stored = last();
    store.erase(names[..500].iter().map(|it| it.as_str().into()).chain(["long".into()]).collect()).await.unwrap();
    store.append(record("new", 0)).await.unwrap();
    assert_eq!((last(), inspect(&path, |it| it.open_table(RECORDS).unwrap().len().unwrap())), (stored, 101));
    crash(&path, store);
    let store = open(&path);
    for name in names[500..].iter().map(String::as_str).chain(["new"]) {
        assert_eq!(store.read(name, Span::All).await.unwrap()[0].payload, payload(name, 0));
    }
}

#[tokio::test]
async fn a_journal_that_gets_a_master_key_needs_it_as_do_its_backups() {
    let (_folder, path) = journal_path();
    drop(two_sessions(&path).await);
    let bare_root = fs::read(&path).unwrap()[ROOTS[0].start + 1..][..32].to_vec();
    for (position, keys) in (2..).zip([&[1][..], &[2, 1], &[2]]) {
        let store = RedbStore::open(&path, &masters(keys)).unwrap();
        store.append(record("other", position)).await.unwrap();
        assert_eq!(store.read("victim", Span::All).await.unwrap()[1].payload, payload("victim", 1));
        let backup = store.backup().await.unwrap();
        assert!(matches!(refusal(backup.path()), StoreError::Locked { .. }));
        assert_eq!(
            RedbStore::open(backup.path(), &masters(&keys[..1])).unwrap().names(None, 9).await.unwrap().len(),
            2
        );
        crash(&path, store);
    }
    assert!(!fs::read(&path).unwrap().windows(32).any(|it| it == bare_root));
    assert!(refusal(&path).to_string().contains("set WF_JOURNAL_KEY"));
    assert!(RedbStore::open(&path, &masters(&[1])).unwrap_err().to_string().contains("not in WF_JOURNAL_KEY"));
}

#[tokio::test]
async fn a_session_that_is_partly_in_the_flushed_index_stays_erased_after_a_crash() {
    let (_folder, path) = journal_path();
    drop(two_sessions(&path).await);
    let store = open(&path);
    for (session, position) in [("victim", 2), ("other", 2), ("victim", 3)] {
        store.append(record(session, position)).await.unwrap();
    }
    store.erase(vec!["victim".into()]).await.unwrap();
    crash(&path, store);
    let store = open(&path);
    assert_eq!((store.heads(0..99, 9).await, store.horizon().await), (Ok(vec![(5, "other".into())]), Ok(7)));
    store.append(record("victim", 0)).await.unwrap();
    assert_eq!(store.find_input("victim", "input 1").await, Ok(None));
    crash(&path, store);
    assert_eq!(open(&path).heads(0..99, 9).await.unwrap(), [(5, "other".into()), (7, "victim".into())]);
}
