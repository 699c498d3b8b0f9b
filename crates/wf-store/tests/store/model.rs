//! Random appends, reopens and crashes, compared with a list of records.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use wf_store::{Append, Marks, Page, Record, RedbStore, Span, Store};

use crate::support::{crash, journal_path};

const SESSIONS: [&str; 4] = ["", "a", "ab", "b"];
const INPUTS: [&str; 3] = ["", "b", "x"];

#[derive(Clone, Debug)]
enum Step {
    /// Queued together, so that they tend to share a commit. `false` gives the record a wrong position.
    Append(Vec<(Append, bool)>),
    Reopen,
    Crash,
}

fn step() -> impl Strategy<Value = Step> {
    let marks = (prop::option::of(-3..3i64), any::<bool>(), any::<bool>(), 0..3u8)
        .prop_map(|(deadline, open_intent, checkpoint, status)| Marks { deadline, open_intent, checkpoint, status });
    let input = prop::option::of(prop::sample::select(&INPUTS[..]).prop_map(str::to_owned));
    let append = (prop::sample::select(&SESSIONS[..]), input, marks, any::<Vec<u8>>()).prop_map(
        |(session, input_id, marks, payload)| Append {
            session: session.into(),
            position: 0,
            input_id,
            marks,
            follows: None,
            is_outgoing: false,
            payload,
        },
    );
    let appends = prop::collection::vec((append, prop::bool::weighted(0.9)), 1..5).prop_map(Step::Append);
    prop_oneof![4 => appends, 1 => Just(Step::Reopen), 1 => Just(Step::Crash)]
}

/// Every record in order, with its input id.
#[derive(Default)]
struct Model(Vec<(Record, Option<String>)>);

impl Model {
    fn records(&self, session: &str) -> Vec<Record> {
        self.0.iter().map(|(record, _)| record).filter(|record| &*record.session == session).cloned().collect()
    }

    fn push(&mut self, Append { session, position, input_id, marks, payload, .. }: Append) {
        self.0.push((Record { session, position, sequence: self.0.len() as u64, marks, payload }, input_id));
    }

    async fn compare(&self, store: &impl Store) {
        for session in SESSIONS {
            let records = self.records(session);
            let checkpoint = records.iter().rposition(|record| record.marks.checkpoint).unwrap_or(0);
            for (span, skip) in [(Span::All, 0), (Span::SinceCheckpoint, checkpoint), (Span::Page(2), 2)] {
                assert_eq!(store.read(session, span).await.unwrap(), records.get(skip..).unwrap_or_default());
            }
            for id in INPUTS {
                let found = self.0.iter().rfind(|(r, input)| &*r.session == session && input.as_deref() == Some(id));
                assert_eq!(store.find_input(session, id).await.unwrap(), found.map(|(record, _)| record.position));
            }
        }

        let mut heads: Vec<_> = SESSIONS.iter().filter_map(|session| self.records(session).pop()).collect();
        heads.sort_by_key(|head| head.sequence);
        let recent = self.0.len().saturating_sub(1) as u64;
        for (statuses, before, limit) in [(vec![], None, 9), (vec![0, 2], Some(recent), 2), (vec![1], None, 1)] {
            let wanted = |head: &&Record| {
                (statuses.is_empty() || statuses.contains(&head.marks.status))
                    && before.is_none_or(|b| head.sequence < b)
            };
            let expected: Vec<_> = heads.iter().rev().filter(wanted).take(limit).cloned().map(Ok).collect();
            assert_eq!(store.sessions(Page { statuses, before, limit }).await.unwrap(), expected);
        }

        let intents: Vec<_> = heads.iter().filter(|head| head.marks.open_intent).map(|h| h.session.clone()).collect();
        assert_eq!(store.open_intents().await.unwrap(), intents);
        let mut deadlines: Vec<_> = heads.iter().filter_map(|h| Some((h.marks.deadline?, h.session.clone()))).collect();
        deadlines.sort_by_key(|(deadline, _)| *deadline);
        for (until, limit) in [(i64::MAX, 9), (0, 2), (-1, 1)] {
            let expected: Vec<_> = deadlines.iter().filter(|(at, _)| *at <= until).take(limit).cloned().collect();
            assert_eq!(store.due(until, limit).await.unwrap(), expected);
        }
    }
}

async fn run(steps: Vec<Step>) {
    let (_folder, path) = journal_path();
    let mut store = RedbStore::open(&path, &Default::default()).unwrap();
    let mut model = Model::default();
    for step in steps {
        match step {
            Step::Append(appends) => {
                let mut queued = Vec::new();
                for (mut append, right) in appends {
                    append.position = model.records(&append.session).len() as u64 + u64::from(!right);
                    if right {
                        model.push(append.clone());
                    }
                    queued.push((store.append(append), right));
                }
                for (pending, right) in queued {
                    assert_eq!(pending.await.is_ok(), right);
                }
            }
            Step::Reopen => {
                drop(store);
                store = RedbStore::open(&path, &Default::default()).unwrap();
            }
            Step::Crash => {
                crash(&path, store);
                store = RedbStore::open(&path, &Default::default()).unwrap();
            }
        }
        model.compare(&store).await;
    }
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_store_agrees_with_a_list_of_records(steps in prop::collection::vec(step(), 1..20)) {
        tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(run(steps));
    }
}
