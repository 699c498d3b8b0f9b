//! Erasures and backups, and what has to come through them.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use wf_store::{Append, Charge, Marks, RedbStore, Span, Store, StoreError};

use crate::damage::{Part, rot_record, two_sessions};
use crate::support::{crash, journal_path, marked, payload, record};

fn holds(folder: &Path, text: &[u8]) -> bool {
    let mut files = fs::read_dir(folder).unwrap().map(|entry| fs::read(entry.unwrap().path()).unwrap());
    files.any(|bytes| bytes.windows(text.len()).any(|it| it == text))
}

async fn payloads(store: &RedbStore, session: &str) -> Vec<Vec<u8>> {
    store.read(session, Span::All).await.unwrap().into_iter().map(|it| it.payload).collect()
}

#[tokio::test]
async fn an_erased_session_leaves_no_byte_and_takes_nothing_else_along() {
    let (folder, path) = journal_path();
    let store = RedbStore::open(&path, &Default::default()).unwrap();
    let marks = Marks { deadline: Some(7), open_intent: true, checkpoint: false, status: 3 };
    for (position, session) in (0..40).flat_map(|position| [(position, "kept"), (position, "victim")]) {
        store.append(Append { is_outgoing: position == 5, ..marked(session, position, marks) }).await.unwrap();
    }
    store.put_source("hash", b"source").await.unwrap();
    store.put_setting("name", Some("value")).await.unwrap();
    store.charge(Charge { meter: "day".into(), add: [1, 2, 3], release: [0; 3], limits: None }).await.unwrap();
    fs::write(folder.path().join("journal.redb.1-2-3.copy"), "the victim, in what a killed backup left").unwrap();
    drop(store);

    let mut store = RedbStore::open(&path, &Default::default()).unwrap();
    store.erase(vec!["victim".into()]).await.unwrap();
    assert!(!holds(folder.path(), b"victim"));
    assert!(matches!(RedbStore::open(&path, &Default::default()), Err(StoreError::InUse { .. })));
    for _ in 0..2 {
        let kept = Arc::from("kept");
        assert_eq!(payloads(&store, "kept").await, (0..40).map(|at| payload("kept", at)).collect::<Vec<_>>());
        assert_eq!(store.find_input("kept", "input 9").await.unwrap(), Some(9));
        assert_eq!(store.due(9, 9).await.unwrap(), [(7, Arc::clone(&kept))]);
        assert_eq!(store.outbox(None, 9).await.unwrap(), [(Arc::clone(&kept), 5)]);
        assert_eq!((store.open_intents().await.unwrap(), store.count(3, 9).await.unwrap()), (vec![kept], 1));
        assert_eq!(store.source("hash").await.unwrap().unwrap(), b"source");
        assert_eq!(store.setting("name").await.unwrap().unwrap(), "value");
        assert_eq!(store.meter("day").await.unwrap(), [1, 2, 3]);
        crash(&path, store);
        store = RedbStore::open(&path, &Default::default()).unwrap();
    }
    store.append(record("victim", 0)).await.unwrap();
}

#[tokio::test]
async fn what_is_appended_during_erasures_and_backups_is_kept() {
    let (_folder, path) = journal_path();
    let store = RedbStore::open(&path, &Default::default()).unwrap();
    let is_done = std::cell::Cell::new(false);
    let appending = async {
        let mut count = 0;
        while !is_done.get() {
            store.append_all(vec![record("busy", count), record("busy", count + 1)]).await.unwrap();
            count += 2;
            assert_eq!(store.read("busy", Span::Page(count - 1)).await.unwrap().len(), 1);
        }
        count
    };
    let copying = async {
        for _ in 0..5 {
            store.append(record("victim", 0)).await.unwrap();
            let before = payloads(&store, "busy").await;
            let (backup, erased) = tokio::join!(store.backup(), store.erase(vec!["victim".into()]));
            erased.unwrap();
            let copied = payloads(&RedbStore::open(backup.unwrap().path(), &Default::default()).unwrap(), "busy").await;
            assert!(copied.starts_with(&before) && copied.len() % 2 == 0);
        }
        is_done.set(true);
    };
    let (count, ()) = tokio::join!(appending, copying);
    crash(&path, store);
    assert_eq!(payloads(&RedbStore::open(&path, &Default::default()).unwrap(), "busy").await.len() as u64, count);
}

#[tokio::test]
async fn damage_stays_damage_in_a_copy_and_can_be_erased() {
    for (sequence, part) in [(1, Part::Payload), (3, Part::Payload), (1, Part::Envelope), (3, Part::Envelope)] {
        let (_folder, path) = journal_path();
        drop(two_sessions(&path).await);
        rot_record(&path, sequence, part);
        let original = RedbStore::open(&path, &Default::default()).unwrap();
        let backup = original.backup().await.unwrap();
        for store in [original, RedbStore::open(backup.path(), &Default::default()).unwrap()] {
            store.erase(vec!["other".into()]).await.unwrap();
            assert!(matches!(store.read("victim", Span::All).await, Err(StoreError::Damaged { .. })));
            assert!(matches!(store.append(record("victim", 0)).await, Err(StoreError::Conflict { expected: 2, .. })));
            store.erase(vec!["victim".into()]).await.unwrap();
            assert_eq!(store.read("victim", Span::All).await, Ok(vec![]));
            let backup = store.backup().await.unwrap();
            assert_eq!(RedbStore::open(backup.path(), &Default::default()).unwrap().horizon().await, Ok(0));
        }
    }
}

#[tokio::test]
async fn a_group_is_appended_whole_or_not_at_all_and_a_name_is_not_its_longer_twin() {
    let (_folder, path) = journal_path();
    let store = RedbStore::open(&path, &Default::default()).unwrap();
    for group in [vec![record("a", 0), record("a", 2)], vec![record("a", 0), record("b", 1)]] {
        assert!(matches!(store.append_all(group).await, Err(StoreError::Conflict { .. })));
    }
    assert_eq!(store.names(None, 9).await.unwrap(), []);
    for session in ["b", "ab", "a"] {
        store.append(Append { is_outgoing: true, ..record(session, 0) }).await.unwrap();
    }
    assert_eq!(store.outbox(Some("a"), 9).await.unwrap(), [("a".into(), 0)]);
    store.dismiss("a", 0).await.unwrap();
    let mut left = store.outbox(None, 9).await.unwrap();
    left.sort();
    assert_eq!(left, [("ab".into(), 0), ("b".into(), 0)]);
}
