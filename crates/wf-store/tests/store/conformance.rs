//! What every `Store` must do. Each case starts from an empty one.

use std::sync::Arc;

use wf_store::{Append, Charge, Marks, Page, RedbStore, Segment, Span, Store, StoreError};

use crate::support::{every_session, marked, payload, record};

/// Makes a module with a test per case. `$open` gives an empty store, and gets an empty folder that it may use.
macro_rules! suite {
    ($(#[$mark:meta])? $name:ident, $open:expr) => {
        mod $name {
            crate::conformance::suite!(@cases [$(#[$mark])?] $open;
                records_come_back_as_they_were_appended,
                a_wrong_position_is_a_conflict_and_changes_nothing,
                of_racing_appends_one_wins,
                concurrent_sessions_each_keep_their_order,
                spans_start_at_a_checkpoint_or_a_position,
                input_ids_belong_to_their_session,
                sessions_are_listed_newest_first_in_pages,
                only_the_latest_marks_count,
                the_first_source_is_kept,
                racing_charges_stop_at_the_limit,
                several_records_go_in_together_or_not_at_all,
                names_and_counts_cover_every_session,
                settings_are_kept_until_they_are_forgotten,
                the_outbox_gives_each_session_s_first,
                an_erased_session_leaves_nothing_and_can_begin_again,
                a_backup_is_a_journal_file_with_everything,
                a_long_session_is_read_in_pages,
                latest_records_are_found_by_their_sequences,
                a_segment_goes_with_any_session_that_it_has_covered,
                an_oversized_record_is_refused,
                a_closed_store_says_so
            );
        }
    };
    (@cases $marks:tt $open:expr; $($case:ident),*) => {$(
        crate::conformance::suite!(@case $marks $open; $case);
    )*};
    (@case [$(#[$mark:meta])?] $open:expr; $case:ident) => {
        $(#[$mark])?
        #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
        async fn $case() {
            let folder = tempfile::tempdir().unwrap();
            crate::conformance::$case(std::sync::Arc::new($open(folder.path()).await)).await;
        }
    };
}
pub(crate) use suite;

type AnyStore = Arc<dyn Store>;

async fn positions(store: &AnyStore, session: &str, span: Span) -> Vec<u64> {
    store.read(session, span).await.unwrap().iter().map(|record| record.position).collect()
}

async fn listed(store: &AnyStore, page: Page) -> Vec<String> {
    store.sessions(page).await.unwrap().into_iter().map(|record| record.unwrap().session.to_string()).collect()
}

pub(crate) async fn records_come_back_as_they_were_appended(store: AnyStore) {
    let marks = Marks { deadline: Some(i64::MIN), open_intent: true, checkpoint: true, status: 255 };
    let payloads = [Vec::new(), vec![0, 255], vec![7; 100_000]];
    for (position, payload) in (0..).zip(&payloads) {
        store.append(Append { payload: payload.clone(), ..marked("é 会", position, marks) }).await.unwrap();
    }
    let records = store.read("é 会", Span::All).await.unwrap();
    assert!(records.iter().map(|record| &record.payload).eq(&payloads));
    assert!(records.iter().all(|record| &*record.session == "é 会" && record.marks == marks));
    assert!(records.is_sorted_by(|a, b| a.sequence < b.sequence));
    assert_eq!(store.read("é", Span::All).await.unwrap(), []);
}

pub(crate) async fn a_wrong_position_is_a_conflict_and_changes_nothing(store: AnyStore) {
    store.append(record("a", 0)).await.unwrap();
    for (session, position, expected) in [("a", 0, 1), ("a", 2, 1), ("a", u64::MAX, 1), ("b", 1, 0)] {
        let conflict = StoreError::Conflict { session: session.into(), position, expected };
        assert_eq!(store.append(record(session, position)).await, Err(conflict));
    }
    assert_eq!(positions(&store, "a", Span::All).await, [0]);
    assert_eq!(store.find_input("a", "input 2").await, Ok(None));
    assert_eq!(listed(&store, every_session()).await, ["a"]);
}

pub(crate) async fn of_racing_appends_one_wins(store: AnyStore) {
    let race = |racer: u8| {
        let store = store.clone();
        tokio::spawn(
            async move { store.append(Append { payload: vec![racer], ..record("a", 0) }).await.map(|()| racer) },
        )
    };
    let mut winners = Vec::new();
    for racer in (0..50).map(race).collect::<Vec<_>>() {
        match racer.await.unwrap() {
            Ok(racer) => winners.push(racer),
            Err(error) => assert!(matches!(error, StoreError::Conflict { .. })),
        }
    }
    assert_eq!(store.read("a", Span::All).await.unwrap()[0].payload, winners);
}

pub(crate) async fn concurrent_sessions_each_keep_their_order(store: AnyStore) {
    let converse = |number: u32| {
        let (store, session) = (store.clone(), number.to_string());
        tokio::spawn(async move {
            for position in 0..8 {
                store.append(record(&session, position)).await.unwrap();
                let seen = store.read(&session, Span::All).await.unwrap().into_iter().map(|record| record.payload);
                assert!(seen.eq((0..=position).map(|position| payload(&session, position))));
            }
        })
    };
    for task in (0..64).map(converse).collect::<Vec<_>>() {
        task.await.unwrap();
    }
}

pub(crate) async fn spans_start_at_a_checkpoint_or_a_position(store: AnyStore) {
    for position in 0..5 {
        store.append(marked("a", position, Marks { checkpoint: position % 2 == 1, ..Marks::default() })).await.unwrap();
        store.append(record("b", position)).await.unwrap();
    }
    assert_eq!(positions(&store, "a", Span::SinceCheckpoint).await, [3, 4]);
    assert_eq!(positions(&store, "b", Span::SinceCheckpoint).await, [0, 1, 2, 3, 4]);
    assert_eq!(positions(&store, "a", Span::Page(2)).await, [2, 3, 4]);
    assert_eq!(positions(&store, "a", Span::Page(5)).await, [0u64; 0]);
}

pub(crate) async fn input_ids_belong_to_their_session(store: AnyStore) {
    let with_id = |session, position, id: &str| Append { input_id: Some(id.to_owned()), ..record(session, position) };
    store.append(Append { input_id: None, ..record("a", 0) }).await.unwrap();
    store.append(with_id("a", 1, "bc")).await.unwrap();
    store.append(with_id("ab", 0, "x")).await.unwrap();
    assert_eq!(store.find_input("a", "bc").await, Ok(Some(1)));
    for (session, id) in [("a", "x"), ("a", ""), ("ab", "c"), ("ab", "bc"), ("unknown", "bc")] {
        assert_eq!(store.find_input(session, id).await, Ok(None));
    }
}

pub(crate) async fn sessions_are_listed_newest_first_in_pages(store: AnyStore) {
    for (session, position, status) in [("a", 0, 1), ("b", 0, 1), ("c", 0, 2), ("d", 0, 255), ("a", 1, 2)] {
        store.append(marked(session, position, Marks { status, ..Marks::default() })).await.unwrap();
    }
    let first = store.sessions(Page { limit: 2, ..every_session() }).await.unwrap();
    let [Ok(a), Ok(d)] = first.as_slice() else { panic!("{first:?}") };
    assert_eq!((&a.payload, &d.payload), (&payload("a", 1), &payload("d", 0)));
    assert_eq!(listed(&store, Page { before: Some(d.sequence), ..every_session() }).await, ["c", "b"]);
    assert_eq!(listed(&store, Page { statuses: vec![1], ..every_session() }).await, ["b"]);
    assert_eq!(listed(&store, Page { statuses: vec![2, 255, 2], ..every_session() }).await, ["a", "d", "c"]);
    assert!(listed(&store, Page { limit: 0, ..every_session() }).await.is_empty());
}

pub(crate) async fn only_the_latest_marks_count(store: AnyStore) {
    let waiting = |deadline| Marks { deadline: Some(deadline), open_intent: true, ..Marks::default() };
    for (session, deadline) in [("a", 30), ("b", -5), ("c", 20), ("d", 10)] {
        store.append(marked(session, 0, waiting(deadline))).await.unwrap();
    }
    store.append(record("d", 1)).await.unwrap();
    store.append(marked("c", 1, Marks { open_intent: false, ..waiting(31) })).await.unwrap();

    assert_eq!(store.due(30, 9).await.unwrap(), [(-5, "b".into()), (30, "a".into())]);
    assert_eq!(store.due(i64::MAX, 1).await.unwrap(), [(-5, "b".into())]);
    let mut intents = store.open_intents().await.unwrap();
    intents.sort();
    assert_eq!(intents, ["a".into(), "b".into()]);
}

pub(crate) async fn the_first_source_is_kept(store: AnyStore) {
    assert_eq!(store.source("hash").await, Ok(None));
    store.put_source("hash", b"first").await.unwrap();
    store.put_source("hash", b"second").await.unwrap();
    assert_eq!(store.source("hash").await, Ok(Some(b"first".to_vec())));
}

pub(crate) async fn racing_charges_stop_at_the_limit(store: AnyStore) {
    let charge = Charge { meter: "day".into(), add: [1, 10, 0], release: [0; 3], limits: Some([99, 75, 0]) };
    let racing = (0..50).map(|_| (store.clone(), charge.clone()));
    let racing: Vec<_> =
        racing.map(|(store, charge)| tokio::spawn(async move { store.charge(charge).await })).collect();
    let mut granted = 0;
    for racer in racing {
        match racer.await.unwrap() {
            Ok(()) => granted += 1,
            Err(error) => assert_eq!(error, StoreError::OverLimit { totals: [8, 80, 0] }),
        }
    }
    assert_eq!((granted, store.meter("day").await), (7, Ok([7, 70, 0])));
    store.charge(Charge { add: [0, 500, 0], release: [9, 10, 0], limits: None, ..charge }).await.unwrap();
    assert_eq!((store.meter("day").await, store.meter("other").await), (Ok([0, 560, 0]), Ok([0; 3])));
}

pub(crate) async fn several_records_go_in_together_or_not_at_all(store: AnyStore) {
    let checkpoint = marked("a", 1, Marks { checkpoint: true, ..Marks::default() });
    store.append_all(vec![record("a", 0), checkpoint, record("a", 2)]).await.unwrap();
    for bad in [
        vec![record("a", 3), record("a", 5)],
        vec![record("a", 3), record("b", 4)],
        vec![record("a", 2), record("a", 3)],
    ] {
        assert!(matches!(store.append_all(bad).await, Err(StoreError::Conflict { .. })));
    }
    assert_eq!(positions(&store, "a", Span::SinceCheckpoint).await, [1, 2]);
    assert_eq!(store.find_input("a", "input 1").await, Ok(Some(1)));
}

pub(crate) async fn names_and_counts_cover_every_session(store: AnyStore) {
    for (session, status) in [("b", 1), ("é", 2), ("B", 1), ("a'; --", 1)] {
        store.append(marked(session, 0, Marks { status, ..Marks::default() })).await.unwrap();
    }
    let first = store.names(None, 2).await.unwrap();
    let mut names = [first.clone(), store.names(Some(&first[1]), 9).await.unwrap()].concat();
    names.sort();
    assert_eq!((first.len(), names), (2, ["B", "a'; --", "b", "é"].map(Arc::from).into()));
    assert_eq!([store.count(1, 9).await, store.count(1, 2).await, store.count(3, 9).await], [Ok(3), Ok(2), Ok(0)]);
    assert_eq!(
        (store.read("\0", Span::All).await, store.read("\0", Span::SinceCheckpoint).await),
        (Ok(vec![]), Ok(vec![]))
    );
}

pub(crate) async fn settings_are_kept_until_they_are_forgotten(store: AnyStore) {
    for value in [Some("one"), Some(""), Some("two\0"), None] {
        store.put_setting("name", value).await.unwrap();
        assert_eq!(store.setting("name").await.unwrap().as_deref(), value);
    }
    assert_eq!(store.setting("\0").await, Ok(None));
}

fn outgoing(session: &str, position: u64) -> Append {
    Append { is_outgoing: true, ..record(session, position) }
}

pub(crate) async fn the_outbox_gives_each_session_s_first(store: AnyStore) {
    for record in [record("a", 0), outgoing("a", 1), outgoing("a", 2), outgoing("b", 0), record("c", 0)] {
        store.append(record).await.unwrap();
    }
    let mut firsts = store.outbox(None, 9).await.unwrap();
    firsts.sort();
    assert_eq!(firsts, [("a".into(), 1), ("b".into(), 0)]);
    store.dismiss("a", 1).await.unwrap();
    assert_eq!(store.outbox(Some("a"), 9).await.unwrap(), [("a".into(), 2)]);
    assert_eq!(store.outbox(Some("c"), 9).await.unwrap(), []);
}

pub(crate) async fn an_erased_session_leaves_nothing_and_can_begin_again(store: AnyStore) {
    let marks = Marks { deadline: Some(1), open_intent: true, ..Marks::default() };
    for record in [outgoing("a", 0), marked("a", 1, marks), record("b", 0)] {
        store.append(record).await.unwrap();
    }
    if let Some(sharing) = store.sharing() {
        assert_eq!(sharing.claim("a".into()).await, Ok(true));
    }
    store.erase(vec!["a".into(), "unknown".into()]).await.unwrap();
    assert_eq!(listed(&store, every_session()).await, ["b"]);
    assert_eq!((store.due(9, 9).await, store.outbox(None, 9).await), (Ok(vec![]), Ok(vec![])));
    assert_eq!((store.open_intents().await, store.find_input("a", "input 1").await), (Ok(vec![]), Ok(None)));
    assert!(matches!(store.append(record("a", 2)).await, Err(StoreError::Conflict { expected: 0, .. })));
    store.append(record("a", 0)).await.unwrap();
}

pub(crate) async fn a_backup_is_a_journal_file_with_everything(store: AnyStore) {
    store.append_all((0..600).map(|position| record("a", position)).collect()).await.unwrap();
    store.append(outgoing("b", 0)).await.unwrap();
    store.append(marked("a", 600, Marks { deadline: Some(5), ..Marks::default() })).await.unwrap();
    store.put_source("hash", b"source").await.unwrap();
    store.put_setting("name", Some("value")).await.unwrap();
    store.charge(Charge { meter: "day".into(), add: [1, 2, 3], release: [0; 3], limits: None }).await.unwrap();
    let backup = store.backup().await.unwrap();
    let copy: AnyStore = Arc::new(RedbStore::open(backup.path(), &Default::default()).unwrap());
    assert!(positions(&copy, "a", Span::All).await.into_iter().eq(0..=600));
    assert_eq!(
        (listed(&copy, every_session()).await, copy.find_input("a", "input 7").await),
        (vec!["a".into(), "b".into()], Ok(Some(7)))
    );
    assert_eq!(
        (copy.due(9, 9).await, copy.outbox(None, 9).await),
        (Ok(vec![(5, "a".into())]), Ok(vec![("b".into(), 0)]))
    );
    assert_eq!(
        (copy.source("hash").await, copy.setting("name").await),
        (Ok(Some(b"source".to_vec())), Ok(Some("value".into())))
    );
    assert_eq!(copy.meter("day").await, Ok([1, 2, 3]));
}

pub(crate) async fn an_oversized_record_is_refused(store: AnyStore) {
    for oversized in [record(&"a".repeat(1025), 0), Append { payload: vec![0; (64 << 20) + 1], ..record("a", 0) }] {
        assert!(matches!(store.append(oversized).await, Err(StoreError::TooLarge { .. })));
    }
    store.append(record("a", 0)).await.unwrap();
}

pub(crate) async fn a_closed_store_says_so(store: AnyStore) {
    store.close().await.unwrap();
    let errors = [
        store.append(record("a", 0)).await.err(),
        store.read("a", Span::All).await.err(),
        store.find_input("a", "id").await.err(),
        store.sessions(every_session()).await.err(),
        store.due(0, 1).await.err(),
        store.open_intents().await.err(),
        store.put_source("hash", b"").await.err(),
        store.source("hash").await.err(),
        store.meter("day").await.err(),
        store.close().await.err(),
    ];
    assert!(errors.iter().all(|error| *error == Some(StoreError::Closed)), "{errors:?}");
}

pub(crate) async fn a_long_session_is_read_in_pages(store: AnyStore) {
    let sized =
        |at| Append { payload: vec![at as u8; if (70..80).contains(&at) { 100_000 } else { 9 }], ..record("a", at) };
    store.append_all((0..200).map(sized).collect()).await.unwrap();
    for first in [0, 63, 64, 75, 199] {
        let mut next = first;
        while let page = store.read("a", Span::Page(next)).await.unwrap()
            && !page.is_empty()
        {
            assert!(page.len() <= 64 && page.iter().map(|it| it.payload.len()).sum::<usize>() < 250_000);
            assert!((next..).zip(&page).all(|(at, it)| it.position == at && it.payload == sized(at).payload));
            next += page.len() as u64;
        }
        assert_eq!(next, 200);
    }
}

pub(crate) async fn latest_records_are_found_by_their_sequences(store: AnyStore) {
    for (session, position, status) in [("a", 0, 1), ("b", 0, 255), ("c", 0, 0), ("a", 1, 2)] {
        store.append(marked(session, position, Marks { status, ..Marks::default() })).await.unwrap();
    }
    let (horizon, heads) = (store.horizon().await.unwrap(), store.heads(0..u64::MAX, 9).await.unwrap());
    assert_eq!(heads.iter().map(|it| &*it.1).collect::<Vec<_>>(), ["b", "c", "a"]);
    assert_eq!(store.heads(heads[0].0 + 1..horizon, 1).await.unwrap(), heads[1..2]);
    assert_eq!(store.sessions_at((0..horizon).collect()).await, store.sessions(every_session()).await);
    store.append(record("d", 0)).await.unwrap();
    assert_eq!(store.heads(horizon..u64::MAX, 9).await.unwrap()[0].1, "d".into());
}

pub(crate) async fn a_segment_goes_with_any_session_that_it_has_covered(store: AnyStore) {
    let mut all = Vec::new();
    for (session, position) in [("a", 0), ("b", 0), ("a", 1), ("c", 0)] {
        let start = store.horizon().await.unwrap();
        store.append(record(session, position)).await.unwrap();
        let sequences = start..store.horizon().await.unwrap();
        store.put_segment(Segment { sequences: sequences.clone(), pages: vec![vec![], session.into()] }).await.unwrap();
        all.insert(0, (sequences, Vec::from(session)));
    }
    assert_eq!(store.segments(1, u64::MAX, 9).await.unwrap(), all);
    assert_eq!(store.segments(1, all[0].0.start, 2).await.unwrap(), all[1..3]);
    if let Some(sharing) = store.sharing() {
        assert!(sharing.claim("a".into()).await.unwrap());
    }
    store.erase(vec!["a".into()]).await.unwrap();
    all.retain(|it| it.1 != b"a");
    assert_eq!(
        (store.segments(0, u64::MAX, 9).await.unwrap().len(), store.segments(1, u64::MAX, 9).await.unwrap()),
        (2, all)
    );
}
