//! What holds in every home.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use wf_lang::load_workflow;
use wf_runtime::{Input, Origin, Worker};

use super::{HEAD, aged, notes, notes_with};
use crate::harness::Deployment;
use crate::jobs::{came_to, job};
use crate::support::each;
use crate::team::{BUILD, TEAM, coder, text};

pub(super) fn subjects_are_apart(deployment: &Deployment) {
    let mut wf = notes(deployment);
    let subjects = ["ana", "Ana", "ana ", "an_", "%", "../ana", "ana' or '1'='1", "アナ"];
    for subject in subjects {
        wf.result("remember", json!({"subject": subject, "key": "drink", "value": format!("tea for {subject}")}));
    }
    for subject in subjects {
        for narrowing in [json!({}), json!({"query": "tea"}), json!({"key": "drink"})] {
            assert_eq!(wf.recall(crate::support::with(narrowing, "subject", subject)), [format!("tea for {subject}")]);
        }
    }
    let id = wf.result("recall", json!({"subject": "ana"}))[0]["id"].clone();
    came_to(&wf.call("validate", json!({"subject": "ben", "id": id})), "refused", "no such record");
    wf.result("forget", json!({"subject": "ben", "id": id}));
    came_to(&wf.call("remember", json!({"subject": "", "value": "x"})), "refused", "subject");
    assert_eq!((wf.recall(json!({"subject": ""})).len(), wf.recall(json!({"subject": "ana"})).len()), (0, 1));
    wf.result("forget", json!({"subject": "ana", "id": id}));
    assert_eq!(deployment.records(&["list"]).len(), subjects.len() - 1);
}

pub(super) fn words_and_keys_find_records(deployment: &Deployment) {
    let mut wf = notes(deployment);
    ["Likes green tea", "Likes the Café Noir", "Has a green bike"].iter().for_each(|it| wf.remember("ana", it));
    let imported = aged("Faro", 0, 0).replacen('{', r#"{"key": "city", "#, 1);
    deployment.wf(&["memory", "import", deployment.write("old.jsonl", &imported)]).ok();
    for city in ["Porto", "Lisbon"] {
        wf.result("remember", json!({"subject": "ana", "key": "city", "value": city}));
    }
    for (query, found) in [
        ("GREEN", &["Has a green bike", "Likes green tea"][..]),
        ("tea, green?", &["Likes green tea"]),
        ("cafe", &["Likes the Café Noir"]),
        ("city", &["Lisbon"]),
        ("porto", &[]),
        ("tea OR bike*", &[]),
    ] {
        assert_eq!(wf.recall(json!({"subject": "ana", "query": query})), found);
        assert_eq!(deployment.records(&["search", query]).len(), found.len());
    }
    wf.result("record", json!({"subject": "ben", "value": "tier 2"}));
    assert_eq!(
        ["ana", "ben"].map(|it| deployment.records(&["list", "--subject", it])[0]["origin"].take()),
        ["said", "fact"]
    );
}

pub(super) fn any_text_comes_back_whole(deployment: &Deployment) {
    let mut wf = notes(deployment);
    let mut texts = [
        "",
        " a\n\n",
        "a\r\nb",
        "---\nwf_id: x\n---",
        "```\n````text",
        "[[x]] <% y %>",
        "\0\u{2028}😀",
        "'); --",
        "007",
    ];
    texts.iter().for_each(|it| wf.remember("ana", it));
    texts.sort_unstable();
    wf.finish();
    assert_eq!(notes(deployment).recall(json!({"subject": "ana"})), texts);
}

pub(super) fn trust_decays_and_is_restored(deployment: &Deployment) {
    let lines = [
        aged("new", 0, 0),
        aged("checked", 20, 2),
        aged("stale", 10, 10),
        aged("gone", 200, 200),
        aged("ahead", -9, -9),
    ];
    deployment.wf(&["memory", "import", deployment.write("old.jsonl", &lines.concat())]).ok();
    let trusts = |head: &str| -> Vec<f64> {
        let recalled = deployment.lines(notes_with(deployment, head), &[]).result("recall", json!({"subject": "ana"}));
        each(&recalled, "trust").iter().map(|it| it.to_string().trim_matches('"').parse().unwrap()).collect()
    };
    let slower =
        HEAD.replace(r#"holds: "Text""#, r#"holds: "Text", decay: (since_creation: 0, since_validation: 0.001)"#);
    assert_eq!((trusts(&slower), trusts(HEAD)), (vec![1.0, 1.0, 0.998, 0.99, 0.8], vec![1.0, 1.0, 0.7, 0.4, 0.0]));
    let mut wf = notes(deployment);
    assert_eq!(wf.recall(json!({"subject": "ana", "min_trust": "0.7"})), ["ahead", "checked", "new"]);
    wf.result("validate", json!({"subject": "ana", "id": "stale"}));
    deployment.wf(&["memory", "validate", "checked"]).ok();
    assert_eq!(wf.recall(json!({"subject": "ana", "min_trust": "0.81"})), ["ahead", "new", "stale"]);
    assert_eq!(deployment.records(&["list", "--min-trust", "0.8"]).len(), 4);
}

pub(super) fn what_was_built_is_known_after_a_restart(deployment: &Deployment) {
    const QUESTION: &str = "What did we build?";
    let mut wf = deployment.llm_lines(TEAM, &coder());
    wf.send(text("first", BUILD));
    wf.send(text("first", "yes"));
    drop(wf);
    let answer = deployment.wf(&["run", TEAM, "--say", QUESTION]).ok();
    assert!(
        answer.contains("A small API for notes. (app/main.py, README.md)") && !answer.contains("out of date"),
        "{answer}"
    );

    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let days = Arc::new(AtomicI64::new(0));
        let passed = days.clone();
        let builder = Worker::builder(deployment.path(".wf")).workflow(load_workflow(TEAM.as_ref()).unwrap());
        let clock = move || Timestamp::now() + SignedDuration::from_hours(24 * passed.load(Ordering::Relaxed));
        let worker = builder.model(wf_reader::Model::Lexical).clock(clock).start().await.unwrap();
        for (day, session, said, is_doubted) in
            [(8, "a", QUESTION, false), (9, "b", QUESTION, true), (9, "b", "yes", false), (10, "c", QUESTION, false)]
        {
            days.store(day, Ordering::Relaxed);
            let answer = worker.send(session, Input::text(said), Origin::LOCAL).await.unwrap().say.join("\n");
            assert!(answer.contains(if said == QUESTION { BUILD } else { "Noted" }), "{answer}");
            assert_eq!(["out of date", "Is this still so?"].map(|it| answer.contains(it)), [is_doubted; 2], "{answer}");
        }
        worker.stop().await;
    });
    deployment.wf(&["replay", "--all"]).ok();
    deployment.lines(TEAM, &[]).send(json!({"session": "guest", "text": QUESTION, "facts": {"user": "ben"}}));
    deployment.wf(&["erase", "--customer", "owner"]).ok();
    assert_eq!((deployment.sessions(&[]), deployment.records(&["list"]).len()), (vec!["guest".to_owned()], 0));
}

pub(super) fn records_move_out_and_in(deployment: &Deployment) {
    let lines: String = (0..1_050).map(|number| aged(&format!("r{number}"), 9, number % 3)).collect();
    let file = deployment.write("in.jsonl", &format!("\u{feff}{}\r\n{{\"id\": 7}}\n", lines.replace('\n', "\r\n")));
    let report = deployment.wf(&["memory", "import", file]).finding();
    assert!(report.contains("line 1052") && report.contains("Imported 1050 records"), "{report}");
    let (export, other) = (deployment.wf(&["memory", "export"]).ok(), Deployment::new());
    other.wf(&["memory", "import", other.write("all.jsonl", &export)]).ok();
    assert!(export.lines().count() == 1_050 && other.wf(&["memory", "export"]).ok() == export);

    deployment.wf(&["memory", "validate", "r2"]).ok();
    deployment.wf(&["memory", "forget", "r1", "absent"]).refused("no record `absent`");
    deployment.wf(&["memory", "forget", "r1"]).ok();
    let again = deployment.wf(&["memory", "import", deployment.write("all.jsonl", &export), "--json"]).json();
    assert_eq!((&again["imported"], &deployment.records(&["list"])[0]["id"]), (&json!(1), &json!("r2")));
}

pub(super) fn erasing_covers_memory(deployment: &Deployment) {
    let mut wf = notes(deployment);
    for (session, subject, value) in
        [("a", "ana", "zebra"), ("b", "Ben", "yak"), ("c", "cy", "newt"), ("d", "dee", "owl")]
    {
        wf.send(job(session, "remember", json!({"subject": subject, "value": value})));
    }
    deployment.wf(&["memory", "import", deployment.write("old.jsonl", &aged("ancient", 99, 99))]).ok();
    for target in [&["c", "--dry-run"][..], &["a"], &["--customer", "ben"], &["--older-than", "30d"]] {
        assert_eq!(deployment.wf(&[&["erase", "--json"], target].concat()).json()["memories"], 1, "{target:?}");
    }
    deployment.wf(&["memory", "forget", "--subject", "dee"]).ok();
    assert_eq!(each(&deployment.records(&["list"]).into(), "value"), ["newt"]);
    let bytes = std::fs::read(deployment.path(".wf/memory.sqlite")).unwrap_or_default();
    assert!(["zebra", "yak", "owl", "ancient"].iter().all(|it| !String::from_utf8_lossy(&bytes).contains(it)));
    let audit = deployment.wf(&["audit", "--json"]).json();
    assert_eq!(each(&audit["entries"], "kind").iter().filter(|it| *it == "erasure").count(), 4);
}

pub(super) fn a_backup_has_its_own_records_and_a_replay_needs_none(deployment: &Deployment) {
    let mut wf = notes(deployment);
    wf.remember("ana", "tea");
    assert_eq!(wf.recall(json!({"subject": "ana"})), ["tea"]);
    deployment.wf(&["backup", "copy"]).ok();
    assert_eq!(deployment.wf(&["erase", "--customer", "ana", "--data", "copy", "--json"]).json()["memories"], 1);
    assert_eq!(wf.recall(json!({"subject": "ana"})), ["tea"]);
    deployment.wf(&["replay", "--all", "--data", "copy"]).ok();
}
