//! A disk that fails.

use std::sync::atomic::Ordering;
use std::time::Duration;

use super::disk::Faults;
use super::*;
use crate::Marks;

fn record(session: &str, position: u64) -> Append {
    let (marks, input_id) = (Marks { deadline: Some(position as i64), ..Marks::default() }, Some(position.to_string()));
    Append { session: session.into(), position, input_id, marks, payload: vec![1], ..Append::default() }
}

async fn with_one_record(path: &Path) -> (RedbStore, Arc<Faults>) {
    let (journal, index) = open::open(path, &MasterKeys::default()).unwrap();
    let faults = journal.disk.faults.clone();
    let store = RedbStore::start(Shared::new(path.into(), MasterKeys::default(), index), journal).unwrap();
    store.append(record("a", 0)).await.unwrap();
    (store, faults)
}

async fn assert_nothing_is_acknowledged(store: &RedbStore) {
    for pending in [store.append(record("a", 1)), store.append(record("b", 0)), store.append(record("b", 0))] {
        assert!(matches!(pending.await, Err(StoreError::Io { .. })));
    }
    assert!(store.health().is_err());
    assert_only_the_first_record(store).await;
}

async fn assert_only_the_first_record(store: &RedbStore) {
    assert_eq!(store.read("a", Span::All).await.unwrap().len(), 1);
    assert_eq!(store.read("b", Span::All).await.unwrap(), []);
    assert_eq!(store.find_input("a", "1").await.unwrap(), None);
    assert_eq!(store.due(9, 9).await.unwrap(), [(0, "a".into())]);
}

#[tokio::test]
async fn a_full_disk_acknowledges_nothing_loses_nothing_earlier_and_is_used_again_once_it_has_room() {
    let folder = tempfile::tempdir().unwrap();
    let (store, faults) = with_one_record(&folder.path().join("journal.redb")).await;
    faults.is_full.store(true, Ordering::Relaxed);
    assert_nothing_is_acknowledged(&store).await;

    // The fault goes with the file that it was set on.
    let has_recovered = (0..600).any(|_| {
        thread::sleep(Duration::from_millis(100));
        store.health().is_ok()
    });
    assert!(has_recovered);
    assert_only_the_first_record(&store).await;
    store.append(record("a", 1)).await.unwrap();
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[tokio::test]
async fn a_failed_sync_acknowledges_nothing_until_the_journal_is_opened_anew() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("journal.redb");
    let (store, faults) = with_one_record(&path).await;
    faults.fails_to_sync.store(true, Ordering::Relaxed);
    assert_nothing_is_acknowledged(&store).await;
    faults.fails_to_sync.store(false, Ordering::Relaxed);
    thread::sleep(Duration::from_millis(2_200));
    assert_nothing_is_acknowledged(&store).await;
    assert!(matches!(store.erase(vec!["a".into()]).await, Err(StoreError::Io { .. })));
    assert!(matches!(store.close().await, Err(StoreError::Io { .. })));

    let store = RedbStore::open(&path, &Default::default()).unwrap();
    assert_eq!(store.read("a", Span::All).await.unwrap()[0].payload, [1]);
    store.append(record("c", 0)).await.unwrap();
}

#[tokio::test]
async fn a_full_disk_gives_its_spare_room_to_an_erasure_and_takes_it_back() {
    let folder = tempfile::tempdir().unwrap();
    let (store, faults) = with_one_record(&folder.path().join("journal.redb")).await;
    let has_spare_room = || folder.path().join("journal.redb.spare").exists();
    store.keep_spare_room();
    faults.is_full.store(true, Ordering::Relaxed);
    assert!(store.append(record("b", 0)).await.is_err() && has_spare_room());

    store.use_spare_room().await.unwrap();
    assert!(!has_spare_room());
    store.put_setting("line", Some("begun")).await.unwrap();
    store.erase(vec!["a".into()]).await.unwrap();
    assert_eq!(store.names(None, 9).await.unwrap(), []);
    assert!((0..600).inspect(|_| thread::sleep(Duration::from_millis(100))).any(|_| has_spare_room()));
    store.append(record("b", 0)).await.unwrap();
}
