//! Replay, checkpoints, and tasks that outlive their workflow file.

use std::fs;

use proptest::prelude::*;
use serde_json::{Value, json};
use wf_store::{Append, RedbStore, Span, Store};

use crate::harness::Deployment;
use crate::mock::Mock;
use crate::support::{Exit, large_refund, reached, refund, small_refund, yes};

/// A replayed turn, without what led to it.
fn bare(exchange: &Value) -> Value {
    let fields = exchange.as_object().unwrap().clone().into_iter();
    fields.filter(|(key, _)| !["at", "input", "readings"].contains(&key.as_str())).collect()
}

#[test]
fn replay_needs_no_model_no_tools_and_no_files() {
    let (deployment, mock) = (Deployment::new(), Mock::shop());
    let mut wf = deployment.lines(deployment.edited_refund(&[]), &mock.flag());
    let texts = ["my headphones arrived broken, I want my money back", "W1000001", "ana@example.com", "yes"];
    let turns = texts.map(|text| wf.send(json!({"session": "s", "text": text})));
    assert_eq!(reached(&turns[3]), "done");
    wf.finish();
    fs::create_dir(deployment.path("bare")).unwrap();
    fs::rename(deployment.path(".wf/journal.redb"), deployment.path("bare/journal.redb")).unwrap();
    fs::remove_file(deployment.path("refund.ron")).unwrap();
    fs::remove_dir_all(deployment.path("refund")).unwrap();
    let mut command = deployment.command();
    command.env_remove("WF_MODEL").env("HF_ENDPOINT", &mock.url).env("XDG_CACHE_HOME", deployment.path("cache"));
    let exit = Exit::of(command.args(["replay", "s", "--json", "--data", "bare"]));
    assert_eq!(exit.err, "");
    let replay = exit.json();
    assert_eq!(replay["turns"].as_array().unwrap().iter().map(bare).collect::<Vec<_>>(), turns);
    assert_eq!((mock.requests("find_order").len(), mock.requests("issue_refund").len()), (1, 1));
    assert_eq!(fs::read_dir(deployment.path("bare")).unwrap().count(), 1);
}

/// Twenty-four turns and six writes, with a kill in the middle of each task.
fn long_session() -> Deployment {
    let (deployment, mock) = (Deployment::new(), Mock::shop());
    let mut wf = deployment.lines(refund(), &mock.flag());
    for _ in 0..6 {
        wf.send(json!({"session": "s", "text": "I want a refund, it arrived broken"}));
        wf.send(json!({"session": "s", "text": "W1000001"}));
        drop(wf);
        wf = deployment.lines(refund(), &mock.flag());
        wf.send(json!({"session": "s", "text": "ana@example.com"}));
        assert_eq!(reached(&wf.send(yes("s"))), "done");
    }
    assert_eq!(mock.attempts_and_keys("issue_refund"), (6, 6));
    deployment
}

#[test]
fn replay_from_any_turn_equals_replay_from_the_start() {
    let deployment = long_session();
    let _service = deployment.serve(refund(), &[]);
    let whole = deployment.wf(&["replay", "s", "--json"]).json();
    let mut checkpoints = Vec::new();
    for from in 1..=24 {
        let part = deployment.wf(&["replay", "s", "--json", "--from", &from.to_string()]).json();
        assert_eq!(part["turns"].as_array().unwrap()[..], whole["turns"].as_array().unwrap()[from - 1..]);
        checkpoints.extend(part["checkpoint"].as_u64());
    }
    checkpoints.dedup();
    assert!(checkpoints.len() >= 2, "{checkpoints:?}");
    for from in ["0", "25"] {
        deployment.wf(&["replay", "s", "--from", from]).refused("turns 1 to 24");
    }
}

/// Copies session `s` into a new journal, which replaces the old. `edit` changes the record at each position.
fn rewrite(deployment: &Deployment, edit: impl Fn(u64, &mut Value)) {
    let (path, draft) = (deployment.path(".wf/journal.redb"), deployment.path("draft.redb"));
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        let (old, new) = (
            RedbStore::open(&path, &Default::default()).unwrap(),
            RedbStore::open(&draft, &Default::default()).unwrap(),
        );
        for record in old.read("s", Span::All).await.unwrap() {
            let mut payload: Value = serde_json::from_slice(&record.payload).unwrap();
            let version = payload["version"].as_str().unwrap();
            new.put_source(version, &old.source(version).await.unwrap().unwrap()).await.unwrap();
            edit(record.position, &mut payload);
            let (session, position, marks) = (record.session, record.position, record.marks);
            let payload = payload.to_string().into_bytes();
            new.append(Append { session, position, marks, payload, ..Append::default() }).await.unwrap();
        }
        new.close().await.unwrap();
    });
    // A copy has no lock on it, whereas a child that another test is starting may still hold the draft's.
    fs::remove_file(&path).unwrap();
    fs::copy(draft, path).unwrap();
}

#[test]
fn a_journal_that_does_not_match_is_a_finding_and_stops_only_its_session() {
    let deployment = Deployment::new();
    let mut wf = deployment.lines(refund(), &[]);
    wf.send(small_refund("s"));
    wf.send(yes("s"));
    wf.finish();
    rewrite(&deployment, |position, record| {
        if position == 1 {
            *record = serde_json::from_str(&record.to_string().replace("49.90", "94.90")).unwrap();
        }
    });
    let exit = deployment.wf(&["replay", "s"]);
    let line = |label| exit.out.lines().find(|it| it.contains(label)).unwrap_or_else(|| panic!("{exit:?}"));
    assert_eq!(exit.code, Some(1));
    assert!(line("does not match").contains("position 1, step 1 (turn 2)"));
    assert!(line("recorded:").contains("94.90") && line("attempted:").contains("49.90"));
    let exit = deployment.wf(&["replay", "s", "--json"]);
    let replay: Value = serde_json::from_str(&exit.out).unwrap();
    assert_eq!((exit.code, &replay["matches"], &replay["divergence"]["position"]), (Some(1), &json!(false), &json!(1)));
    let mut wf = deployment.lines(refund(), &[]);
    let error = wf.send(yes("s"))["error"].clone();
    assert_eq!(error["code"], "session_damaged");
    assert!(!error.to_string().contains("W1000001"), "a client would see the journal: {error}");
    assert_eq!(wf.send(json!({"session": "t", "start": "refund"}))["turn"], 1);
}

#[test]
fn a_checkpoint_of_another_shape_is_rebuilt_from_the_records() {
    let deployment = long_session();
    rewrite(&deployment, |_, record| {
        if let Some(checkpoint) = record.get_mut("checkpoint") {
            checkpoint["tasks"] = json!("as a later engine might keep them");
        }
    });
    for from in ["1", "20"] {
        deployment.wf(&["replay", "s", "--from", from]).ok();
    }
    let turn = deployment.lines(refund(), &Mock::shop().flag()).send(json!({"session": "s", "start": "refund"}));
    assert_eq!((&turn["turn"], reached(&turn)), (&json!(25), "ask_order"));
}

#[test]
fn a_task_finishes_on_its_own_version_and_the_next_takes_the_new() {
    let (deployment, mock) = (Deployment::new(), Mock::shop());
    let start = |session| json!({"session": session, "start": "refund", "fill": {"order_id": "W1000001"}});
    assert_eq!(reached(&deployment.lines(deployment.edited_refund(&[]), &mock.flag()).send(start("s"))), "ask_email");
    let before = deployment.show("s")["version"].clone();
    let file = deployment.edited_refund(&[("\"ask_email\"", "\"get_email\""), ("\"ask_reason\"", "\"get_reason\"")]);
    let mut wf = deployment.lines(file, &mock.flag());
    assert_eq!(reached(&wf.send(start("new"))), "get_email");
    assert_eq!(reached(&wf.send(json!({"session": "s", "text": "ana@example.com"}))), "ask_reason");
    wf.send(json!({"session": "s", "fill": {"reason": "damaged"}}));
    assert_eq!(reached(&wf.send(yes("s"))), "done");
    assert_eq!(deployment.show("s")["version"], before);
    assert_eq!(reached(&wf.send(start("s"))), "get_email");
    assert_eq!(deployment.show("s")["version"], deployment.show("new")["version"]);
    drop(wf);
    deployment.wf(&["replay", "s"]).ok();
}

fn any_input() -> impl Strategy<Value = Value> {
    let texts = ["I want a refund", "W1000001", "ana@example.com", "it is broken", "yes", "no", "cancel", "why?"];
    let others = [
        small_refund("s"),
        large_refund("s"),
        yes("s"),
        yes("s"),
        json!({"session": "s", "start": "order_status"}),
        json!({"session": "s", "fill": {"order_id": "W1000002"}}),
    ];
    let texts = texts.map(|text| json!({"session": "s", "text": text}));
    prop::sample::select([&texts[..], &others].concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 8, max_shrink_iters: 50, failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn any_conversation_replays_from_any_turn_as_it_was_lived(
        lives in prop::collection::vec(prop::collection::vec(any_input(), 5..20), 2),
        from in any::<prop::sample::Index>(),
    ) {
        let (deployment, mut lived) = (Deployment::new(), Vec::new());
        for inputs in lives {
            let mut wf = deployment.lines(refund(), &[]);
            let answers = [small_refund("s")].into_iter().chain(inputs).map(|input| wf.send(input));
            lived.extend(answers.filter(|it| it.get("error").is_none()));
        }
        for skipped in [0, from.index(lived.len()), lived.len() - 1] {
            let replay = deployment.wf(&["replay", "s", "--json", "--from", &(skipped + 1).to_string()]).json();
            let turns: Vec<_> = replay["turns"].as_array().unwrap().iter().map(bare).collect();
            prop_assert_eq!(&turns[..], &lived[skipped..]);
        }
    }
}
