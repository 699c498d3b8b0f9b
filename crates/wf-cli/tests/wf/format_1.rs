//! What earlier releases stored in `tests/format-*` opens, replays and goes on. Once released, those files never change.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::harness::{Deployment, repository};
use crate::mock::{Answer, Mock, shop};
use crate::returns::{PARCEL, remind, send_back};
use crate::service::{ASYNC, Service, bearer};
use crate::support::{each, eventually, large_refund, payment, reached, refund, small_refund, with, yes};

fn said(deployment: &Deployment, session: &str) -> Vec<Value> {
    let mut turns = deployment.wf(&["show", session, "--json", "--reveal"]).json()["turns"].clone();
    turns.as_array_mut().unwrap().retain(|turn| turn["slots"].is_object());
    each(&turns, "say")
}

/// Sessions with every kind of event, as a worker that is killed leaves them.
fn record(folder: &Path) {
    let mock = Mock::new(|request| match &*request.path {
        "label" | "pay_out" => Answer::ok(json!("L1")),
        "pay" if request.earlier == 0 => Answer::Close,
        "pay" => Answer::Hang,
        _ => shop(request),
    });
    let deployment = Deployment::new();
    let mut wf = deployment.lines(deployment.edited_refund(&[("OK, I won't", "Fine, I won't")]), &mock.flag());
    for input in [small_refund("restarted"), json!({"session": "adopted", "text": "hello"})] {
        wf.send(input);
    }
    wf.finish();
    let llm = ["--model", "openai:x,lexical", "--model-url", &mock.url, "--tools-at", &mock.url];
    deployment.lines(refund(), &llm).send(json!({"session": "adopted", "text": "what a strange day it has been"}));

    let files = [deployment.returns(&[("\"1d\"", "\"3s\"")]), deployment.payment(r#"timeout: "1h""#)];
    let mut command = deployment.command();
    command.env("WF_WEBHOOK_SECRET", "MDEyMzQ1Njc4OWFiY2RlZg==").args(["run", refund(), "--webhook", &mock.url]);
    let service = Service::spawn(command.args(files).args(mock.flag()));
    let send = |workflow: &str, input| service.send(with(input, "workflow", workflow));
    let texts =
        ["I want a refund", "W1000001", "why?", "ana@example.com", "do you ship abroad?", "it broke", "yes", "thanks"];
    for (number, text) in (1..).zip(texts) {
        send("refund", json!({"session": "refunded", "id": format!("m{number}"), "text": text}));
    }
    for input in [small_refund("confirming"), small_refund("cancelled"), large_refund("approved"), yes("approved")] {
        send("refund", input);
    }
    send("refund", json!({"session": "handed", "repair": "person"}));
    send("returns", send_back("returned"));
    for input in [payment("resolved"), yes("resolved"), payment("interrupted")] {
        send("pay", input);
    }
    for command in [
        &["restart", "restarted"][..],
        &["cancel", "cancelled"],
        &["fork", "approved", "--as", "forked"],
        &["approve", "approved", "--by", "dee", "--note", "fine"],
        &["reply", "handed", "Hello"],
        &["hand-back", "handed"],
        &["signal", "returned", "ping", "--id", "e1"],
        &["signal", "returned", "arrived", PARCEL],
        &["approve", "returned"],
        &["resolve", "resolved", "--done", r#"{"id": "P1"}"#],
    ] {
        deployment.wf(&[command, &["--json"]].concat()).ok();
    }
    let created = service.request("POST /v1/sessions", &[], r#"{"workflow": "refund"}"#).1;
    service.message(&[ASYNC], yes("interrupted"));
    service.message(&[ASYNC], json!({"session": "interrupted", "id": "queued", "start": "nothing"}));
    send("returns", remind("reminded"));
    let said: Value = deployment.sessions(&[]).iter().map(|it| (it, said(&deployment, it))).collect();
    fs::write(folder.join("export.jsonl"), deployment.wf(&["export"]).ok()).unwrap();
    drop(service);
    fs::copy(deployment.path(".wf/journal.redb"), folder.join("journal.redb")).unwrap();
    let expected = json!({"said": said, "session": created["session"], "token": created["token"]});
    fs::write(folder.join("expected.json"), format!("{expected:#}\n")).unwrap();
}

fn check(folder: &Path) {
    let expected: Value = serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
    let (opened, imported, export) = (Deployment::new(), Deployment::new(), folder.join("export.jsonl"));
    let survey = imported.wf(&["replay", "--all", "--json", "--export", export.to_str().unwrap()]).json();
    assert_eq!(survey["same"], expected["said"].as_object().unwrap().len());
    imported.wf(&["import", "--moved", export.to_str().unwrap()]).ok();
    fs::create_dir(opened.path(".wf")).unwrap();
    fs::copy(folder.join("journal.redb"), opened.path(".wf/journal.redb")).unwrap();
    for deployment in [opened, imported] {
        is_whole(&deployment, expected["said"].as_object().unwrap());
        goes_on(&deployment, &expected);
    }
}

fn is_whole(deployment: &Deployment, expected: &serde_json::Map<String, Value>) {
    assert_eq!(deployment.sessions(&[]), expected.keys().cloned().collect::<Vec<_>>());
    for (session, turns) in expected {
        assert!(said(deployment, session).starts_with(turns.as_array().unwrap()), "{session}");
    }
    assert_eq!(deployment.wf(&["replay", "--all", "--json"]).json()["same"], expected.len());
}

fn goes_on(deployment: &Deployment, expected: &Value) {
    let mock = Mock::shop();
    let service = deployment.serve(refund(), &mock.flag());
    assert_eq!(reached(&service.send(with(yes("confirming"), "after", 1))), "done");
    assert_eq!(service.send(json!({"session": "refunded", "id": "m1", "text": "I want a refund"}))["turn"], 1);
    let hello = json!({"session": expected["session"], "text": "hello"});
    assert_eq!(service.message(&[&bearer(&expected["token"])], hello).1["turn"], 2);
    assert_eq!(deployment.settled("reminded", "idle")["say"], json!(["Here is your reminder."]));
    let last = eventually(|| Some(deployment.settled("interrupted", "operator")).filter(|turn| turn["id"] == "queued"));
    assert!(last["refused"].is_string() && mock.requests("pay").is_empty(), "{last}");
    deployment.wf(&["replay", "--all"]).ok();
}

#[test]
fn what_format_1_stored() {
    check(&repository("tests/format-1"));
}

#[test]
fn what_format_2_stored() {
    check(&repository("tests/format-2"));
}

/// That release answered "one moment" without the question, though the client had not shown it.
#[test]
fn a_turn_that_left_out_an_unseen_question_is_reported_and_its_session_goes_on() {
    let deployment = Deployment::new();
    let export = repository("tests/format-2/unseen.jsonl");
    deployment.wf(&["import", "--moved", export.to_str().unwrap()]).ok();
    let report = deployment.wf(&["replay", "asked"]).out;
    assert!(report.contains("An earlier release made this turn") && report.contains("Refund $49.90"), "{report}");
    let service = deployment.serve(refund(), &[]);
    assert_eq!(service.send(with(yes("paid"), "after", 3))["ended"], json!([]));
    assert_eq!(reached(&service.send(with(yes("asked"), "after", 1))), "done");
    assert_eq!(deployment.refunds(), ["W1000001 49.90"]);
}

/// With `WF_KEEP_IN`, the files stay in that folder, to stand for a new format.
#[test]
fn what_this_version_stores() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = std::env::var_os("WF_KEEP_IN").map_or(scratch.path().to_owned(), Into::into);
    record(&folder);
    check(&folder);
}
