//! Damage gives an error, never a panic or a wrong answer.

use std::fmt::Debug;
use std::fs;
use std::path::Path;

use redb::{ReadableTable, TableDefinition};
use wf_store::{Marks, RedbStore, Segment, Span, Store, StoreError};

use crate::support::{
    RECORDS, assert_refused_as_damaged, crash, edit, every_session, inspect, journal_path, marked, record,
};

/// Records 0 to 3. The last is the second of "victim".
pub(crate) async fn two_sessions(path: &Path) -> RedbStore {
    let store = RedbStore::open(path, &Default::default()).unwrap();
    for (session, position) in [("other", 0), ("victim", 0), ("other", 1), ("victim", 1)] {
        store.append(record(session, position)).await.unwrap();
    }
    store
}

/// Flips a bit in every copy of `text` in the file, as a bad disk might.
pub(crate) fn rot(path: &Path, text: &[u8]) {
    let mut bytes = fs::read(path).unwrap();
    let places: Vec<_> = (0..bytes.len()).filter(|at| bytes[*at..].starts_with(text)).collect();
    assert!(!places.is_empty());
    places.into_iter().for_each(|at| bytes[at + text.len() - 1] ^= 1);
    fs::write(path, bytes).unwrap();
}

#[derive(Clone, Copy)]
pub(crate) enum Part {
    Envelope,
    Payload,
}

pub(crate) fn rot_record(path: &Path, sequence: u64, part: Part) {
    let bytes = inspect(path, |it| it.open_table(RECORDS).unwrap().get(sequence).unwrap().unwrap().value().to_vec());
    match part {
        // Up to the position, which follows the label.
        Part::Envelope => rot(path, &bytes[..5 + usize::from(bytes[3])]),
        Part::Payload => rot(path, &bytes[..bytes.len() - 8]),
    }
}

const INDEX: TableDefinition<&[u8], &[u8]> = TableDefinition::new("index");

/// The key under which "victim" is filed in [`two_sessions`]. Its value has the session's first sequence.
fn victim_s_head(path: &Path) -> Vec<u8> {
    inspect(path, |it| {
        let index = it.open_table(INDEX).unwrap();
        let mut entries = index.iter().unwrap().map(Result::unwrap);
        entries.find(|(key, head)| key.value()[0] == b'h' && head.value()[2] == 1).unwrap().0.value().to_vec()
    })
}

fn rewrite_record(path: &Path, sequence: u64, change: impl FnOnce(&mut Vec<u8>)) {
    edit(path, |transaction| {
        let mut records = transaction.open_table(RECORDS).unwrap();
        let mut bytes = records.get(sequence).unwrap().unwrap().value().to_vec();
        change(&mut bytes);
        records.insert(sequence, bytes.as_slice()).unwrap();
    });
}

async fn assert_only_the_victim_stops(path: &Path) {
    let store = RedbStore::open(path, &Default::default()).unwrap();
    let error = store.read("victim", Span::All).await.unwrap_err();
    assert!(matches!(&error, StoreError::Damaged { session, position: 1, sequence: 3, .. } if &**session == "victim"));
    let other = store.read("other", Span::All).await.unwrap().pop().unwrap();
    assert_eq!(store.sessions(every_session()).await.unwrap(), [Err(error), Ok(other)]);
    assert!(matches!(store.append(record("victim", 1)).await, Err(StoreError::Conflict { expected: 2, .. })));
    store.append(record("other", 2)).await.unwrap();

    crash(path, store);
    assert_eq!(RedbStore::open(path, &Default::default()).unwrap().read("other", Span::All).await.unwrap().len(), 3);
}

#[tokio::test]
async fn a_damaged_payload_or_envelope_stops_one_session() {
    for part in [Part::Payload, Part::Envelope] {
        let (_folder, path) = journal_path();
        drop(two_sessions(&path).await);
        rot_record(&path, 3, part);
        assert_only_the_victim_stops(&path).await;
    }
}

#[tokio::test]
async fn a_damaged_payload_in_the_tail_stops_one_session() {
    let (_folder, path) = journal_path();
    crash(&path, two_sessions(&path).await);
    rewrite_record(&path, 3, |bytes| *bytes.last_mut().unwrap() ^= 1);
    assert_only_the_victim_stops(&path).await;
}

#[tokio::test]
async fn a_damaged_envelope_in_the_tail_is_refused() {
    let (_folder, path) = journal_path();
    crash(&path, two_sessions(&path).await);
    rewrite_record(&path, 3, |bytes| bytes[5] ^= 1);
    assert_refused_as_damaged(&path, "record 3 is unreadable");
}

#[tokio::test]
async fn a_record_missing_from_the_tail_is_refused() {
    for sequence in [2, 3] {
        let (_folder, path) = journal_path();
        crash(&path, two_sessions(&path).await);
        edit(&path, |transaction| drop(transaction.open_table(RECORDS).unwrap().remove(sequence).unwrap()));
        assert_refused_as_damaged(&path, "record");
    }
}

#[tokio::test]
async fn a_damaged_record_stops_one_session_after_a_crash_too() {
    // In the last commit, which redb takes for an unfinished one, and in both of those that it could go back to.
    for is_in_last_commit in [true, false] {
        let (_folder, path) = journal_path();
        let store = two_sessions(&path).await;
        for _ in 0..if is_in_last_commit { 0 } else { 2 } {
            store.put_setting("later", Some("on")).await.unwrap();
        }
        crash(&path, store);
        rot_record(&path, 3, Part::Payload);
        assert_only_the_victim_stops(&path).await;
    }
}

#[tokio::test]
async fn a_last_commit_that_is_damaged_beyond_its_payloads_is_not_taken_for_an_unfinished_one() {
    let (_folder, path) = journal_path();
    let store = two_sessions(&path).await;
    store.append(record("latecomer", 0)).await.unwrap();
    crash(&path, store);
    rot_record(&path, 4, Part::Envelope);
    assert_refused_as_damaged(&path, "5 records were acknowledged, and only 4");
}

#[tokio::test]
async fn damage_outside_the_records_is_refused() {
    for also_a_record in [false, true] {
        let (_folder, path) = journal_path();
        drop(two_sessions(&path).await);
        let head = victim_s_head(&path);
        if also_a_record {
            rot_record(&path, 3, Part::Payload);
        }
        rot(&path, &head);
        assert_refused_as_damaged(&path, "pages fail their checksums");
    }
}

/// A large file is not verified when it is opened, so its lookups have to notice.
#[tokio::test]
async fn a_damaged_index_key_does_not_make_a_session_unknown() {
    let (_folder, path) = journal_path();
    drop(two_sessions(&path).await);
    let mut key = victim_s_head(&path);
    edit(&path, |transaction| {
        let mut index = transaction.open_table(INDEX).unwrap();
        let head = index.remove(key.as_slice()).unwrap().unwrap().value().to_vec();
        *key.last_mut().unwrap() ^= 1;
        index.insert(key.as_slice(), head.as_slice()).unwrap();
    });
    let store = RedbStore::open(&path, &Default::default()).unwrap();
    assert!(matches!(store.read("victim", Span::All).await, Err(StoreError::DamagedFile { .. })));
    assert!(matches!(store.append(record("victim", 0)).await, Err(StoreError::DamagedFile { .. })));
    store.append(record("other", 2)).await.unwrap();
}

#[tokio::test]
async fn a_damaged_source_is_an_error_until_it_is_put_again() {
    let (_folder, path) = journal_path();
    RedbStore::open(&path, &Default::default()).unwrap().put_source("hash", b"the workflow").await.unwrap();
    rot(&path, b"the workflow");
    let store = RedbStore::open(&path, &Default::default()).unwrap();
    assert!(matches!(store.source("hash").await, Err(StoreError::DamagedFile { .. })));
    store.put_source("hash", b"the workflow").await.unwrap();
    assert_eq!(store.source("hash").await, Ok(Some(b"the workflow".to_vec())));
}

#[tokio::test]
async fn a_damaged_key_or_segment_loses_no_session_and_stops_no_erasure() {
    for (table, entries) in [("keys", 10), ("segments", 2)] {
        for entry in 0..entries {
            let (_folder, path) = journal_path();
            let store = two_sessions(&path).await;
            store.put_segment(Segment { sequences: 0..4, pages: vec![vec![0], vec![1]] }).await.unwrap();
            drop(store);
            edit(&path, |transaction| {
                let mut table = transaction.open_table(TableDefinition::<&[u8], &[u8]>::new(table)).unwrap();
                let (key, value) = table.iter().unwrap().nth(entry).unwrap().unwrap();
                let (owned_key, mut bytes) = (key.value().to_vec(), value.value().to_vec());
                drop((key, value));
                bytes[3] ^= 1;
                table.insert(&*owned_key, &*bytes).unwrap();
            });
            let store = RedbStore::open(&path, &Default::default()).unwrap();
            store.erase(vec!["victim".into()]).await.unwrap();
            assert_eq!([store.segments(0, 9, 9).await, store.segments(1, 9, 9).await], [Ok(vec![]), Ok(vec![])]);
            assert_eq!(store.read("other", Span::All).await.unwrap().len(), 2, "{table} {entry}");
        }
    }
}

const SESSIONS: u32 = 40;

/// The answer to each of many questions, or `None` for an error.
async fn answers(store: &RedbStore) -> Vec<Option<String>> {
    fn text(answer: Result<impl Debug, StoreError>) -> Option<String> {
        answer.ok().map(|answer| format!("{answer:?}"))
    }
    let list = store.sessions(every_session()).await.and_then(|list| list.into_iter().collect::<Result<Vec<_>, _>>());
    let mut answers = vec![text(list), text(store.due(i64::MAX, 99).await), text(store.open_intents().await)];
    for number in 0..SESSIONS {
        let session = format!("session {number}");
        answers.push(text(store.read(&session, Span::All).await));
        answers.push(text(store.find_input(&session, "input 1").await));
    }
    answers
}

/// `WF_MUTATIONS` raises the count for a long run.
#[tokio::test]
async fn a_mutated_file_is_refused_unchanged_or_gives_no_wrong_answer() {
    let (_folder, path) = journal_path();
    let store = RedbStore::open(&path, &Default::default()).unwrap();
    for position in 0..3 {
        for number in 0..SESSIONS {
            let marks = Marks { deadline: Some(number.into()), open_intent: number % 2 == 0, ..Marks::default() };
            store.append(marked(&format!("session {number}"), position, marks)).await.unwrap();
        }
    }
    let expected = answers(&store).await;
    let crashed = fs::read(&path).unwrap();
    drop(store);
    let originals = [fs::read(&path).unwrap(), crashed].map(|bytes| {
        let used: Vec<_> = (0..bytes.len() / 4096).filter(|page| bytes[page * 4096] != 0).collect();
        (bytes, used)
    });

    let mut state = 1u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    };
    for round in 0..std::env::var("WF_MUTATIONS").map_or(200, |count| count.parse().unwrap()) {
        let (original, used) = &originals[usize::from(round % 4 == 0)];
        let mut bytes = original.clone();
        // The start of a page holds its structure.
        let reach = [8, 64, 400, 4096][below(4)];
        let at = used[below(used.len())] * 4096 + below(reach);
        match below(4) {
            0 => bytes.iter_mut().skip(at).take(1 + below(600)).for_each(|byte| *byte = below(256) as u8),
            1 => bytes.iter_mut().skip(at).take(1 + below(4096)).for_each(|byte| *byte = 0),
            _ => bytes[at] ^= 1 << below(8),
        }
        fs::write(&path, &bytes).unwrap();
        match RedbStore::open(&path, &Default::default()) {
            Err(error) => {
                assert!(matches!(error, StoreError::DamagedFile { .. } | StoreError::NewerFormat { .. }), "{error}");
                assert!(fs::read(&path).unwrap() == bytes, "round {round} changed the file");
            }
            Ok(store) => {
                for (answer, expected) in answers(&store).await.iter().zip(&expected) {
                    assert!(answer.is_none() || answer == expected, "round {round}, byte {at}: {answer:?}");
                }
                // Writing and closing meet other pages, and may fail too.
                let _ = store.append(record("session 0", 3)).await;
            }
        }
    }
}
