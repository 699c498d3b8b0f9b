//! What is particular to a journal in a file.

use std::fs;
use std::sync::Arc;

use redb::{ReadableDatabase, ReadableTable};
use wf_store::{RedbStore, Span, Store, StoreError};

use crate::support::{crash, journal_path, record};

#[test]
fn a_new_journal_is_one_private_file() {
    let (folder, path) = journal_path();
    let _store = RedbStore::open(&path, &Default::default()).unwrap();
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777, 0o600);
}

#[test]
fn of_racing_creators_one_gets_the_journal() {
    let (folder, path) = journal_path();
    let outcomes = std::thread::scope(|scope| {
        [(); 4]
            .map(|()| scope.spawn(|| RedbStore::open(&path, &Default::default())))
            .map(|opener| opener.join().unwrap())
    });
    let in_use = outcomes.iter().filter(|outcome| matches!(outcome, Err(StoreError::InUse { .. }))).count();
    assert!(in_use == 3 && outcomes.iter().any(Result::is_ok), "{outcomes:?}");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[tokio::test]
async fn closing_finishes_queued_appends_and_releases_the_file() {
    let (_folder, path) = journal_path();
    let store = RedbStore::open(&path, &Default::default()).unwrap();
    (0..100).for_each(|position| drop(store.append(record("a", position))));
    store.close().await.unwrap();
    assert_eq!(RedbStore::open(&path, &Default::default()).unwrap().read("a", Span::All).await.unwrap().len(), 100);
}

#[tokio::test]
async fn a_source_survives_a_crash_and_is_written_once() {
    let (_folder, path) = journal_path();
    let store = RedbStore::open(&path, &Default::default()).unwrap();
    store.put_source("hash", b"source").await.unwrap();
    crash(&path, store);

    let store = RedbStore::open(&path, &Default::default()).unwrap();
    let before = fs::read(&path).unwrap();
    store.put_source("hash", b"other").await.unwrap();
    assert!(fs::read(&path).unwrap() == before);
    assert_eq!(store.source("hash").await, Ok(Some(b"source".to_vec())));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn acknowledged_records_stay_visible_while_a_full_overlay_is_flushed() {
    const LENGTH: u64 = 160;
    // Long ids fill the overlay in some 9,000 records.
    let session = |number: u32| format!("{number:01000}");
    let (_folder, path) = journal_path();
    let store = Arc::new(RedbStore::open(&path, &Default::default()).unwrap());
    let converse = |number| {
        let (store, session) = (store.clone(), session(number));
        tokio::spawn(async move {
            for position in 0..LENGTH {
                store.append(record(&session, position)).await.unwrap();
                assert_eq!(store.read(&session, Span::Page(position)).await.unwrap().len(), 1);
                assert_eq!(store.find_input(&session, "input 0").await, Ok(Some(0)));
            }
        })
    };
    for task in (0..64).map(converse).collect::<Vec<_>>() {
        task.await.unwrap();
    }
    crash(&path, store);

    let meta = redb::TableDefinition::<&str, u64>::new("meta");
    let database = redb::Database::open(&path).unwrap();
    let watermark = database.begin_read().unwrap().open_table(meta).unwrap().get("watermark").unwrap().unwrap().value();
    assert!((1..64 * LENGTH).contains(&watermark), "the test needs a flush and a tail, and got {watermark}");
    drop(database);

    let store = RedbStore::open(&path, &Default::default()).unwrap();
    for number in 0..64 {
        assert_eq!(store.read(&session(number), Span::All).await.unwrap().len() as u64, LENGTH);
    }
}
