//! `wf erase` and `--retain`.

use serde_json::json;

use crate::harness::Deployment;
use crate::mock::{Answer, Mock};
use crate::returns::warehouse;
use crate::service::{ADMIN, ASYNC, failure};
use crate::support::{Exit, eventually, large_refund, payment, reached, refund, small_refund, yes};

impl Deployment {
    fn journal_holds(&self, text: &str) -> bool {
        let files = std::fs::read_dir(self.path(".wf")).unwrap().map(|it| it.unwrap().path());
        let mut files = files.filter(|it| it.is_file() && !it.to_string_lossy().contains(".sqlite"));
        files.any(|file| String::from_utf8_lossy(&std::fs::read(file).unwrap()).contains(text))
    }
}

#[test]
fn nothing_of_an_erased_session_or_its_forks_stays_in_any_file() {
    for has_worker in [true, false] {
        let deployment = Deployment::new();
        let service = deployment.serve(refund(), &[]);
        service.send(small_refund("kept"));
        for _ in 0..20 {
            service.send(json!({"session": "zebra-7", "text": "hello, I am Quentin Xylo"}));
        }
        deployment.wf(&["fork", "zebra-7", "--as", "copy"]).ok();
        deployment.wf(&["fork", "copy", "--as", "copy2", "--at", "21"]).ok();
        let service = Some(service).filter(|_| has_worker);
        assert_eq!(
            deployment.wf(&["erase", "zebra-7", "--dry-run"]).ok(),
            "Would erase 3 sessions: copy, copy2, zebra-7\n"
        );
        assert!(deployment.wf(&["export"]).ok().contains("Quentin Xylo"));
        deployment.wf(&["erase", "zebra-7", "nobody"]).refused("no session `nobody`");
        deployment.wf(&["erase", "zebra-7"]).ok();
        assert!(!deployment.journal_holds("Quentin Xylo") && !deployment.journal_holds("zebra-7"));
        assert!(!deployment.wf(&["export"]).ok().contains("Quentin"));
        assert_eq!(deployment.sessions(&[]), ["kept"]);
        let service = service.unwrap_or_else(|| deployment.serve(refund(), &[]));
        assert_eq!(reached(&service.send(yes("kept"))), "done");
        assert_eq!(service.send(json!({"session": "zebra-7", "text": "hello"}))["turn"], 1);
        drop(service);
        assert_eq!(deployment.show("kept")["turn"], 2);
    }
}

/// A fork that was cut before its original's own fork event names only the session that it was copied from.
#[test]
fn a_fork_of_a_fork_goes_too_wherever_it_was_cut() {
    let deployment = Deployment::new();
    deployment.lines(refund(), &[]).send(small_refund("s"));
    deployment.wf(&["fork", "s", "--as", "z"]).ok();
    deployment.wf(&["fork", "z", "--as", "a", "--at", "1"]).ok();
    deployment.wf(&["fork", "a", "--as", "m", "--at", "1"]).ok();
    assert_eq!(deployment.wf(&["erase", "s", "--json"]).json()["erased"], json!(["a", "m", "s", "z"]));
}

#[test]
fn a_customer_is_found_by_the_values_that_the_workflow_marks() {
    let deployment = Deployment::new();
    let mut wf = deployment.lines(refund(), &[]);
    for input in [small_refund("done"), yes("done"), small_refund("corrected"), large_refund("ben")] {
        wf.send(input);
    }
    wf.send(json!({"session": "corrected", "fill": {"email": "other@example.com"}}));
    wf.send(json!({"session": "aside", "id": "via Ana@example.com", "text": "hello"}));
    assert_eq!(deployment.wf(&["export", "--customer", "ana@example.com"]).ok().matches("{\"session\"").count(), 2);
    let report = deployment.wf(&["erase", "--customer", " ANA@example.com", "--json"]).json();
    assert_eq!((&report["erased"], &report["mentioned"]), (&json!(["corrected", "done"]), &json!(["aside"])));
    assert_eq!(deployment.sessions(&[]), ["aside", "ben"]);
    deployment.wf(&["erase", "--customer", " "]).refused("empty");
}

#[test]
fn a_customer_can_be_a_backend_s_fact_and_has_to_be_marked() {
    let (deployment, mock) = (Deployment::new(), warehouse());
    let mut wf = deployment.lines(deployment.returns(&[("customer fact", "fact")]), &mock.flag());
    for member in ["m-1", "m-17"] {
        wf.send(json!({"session": member, "facts": {"member": member}}));
    }
    drop(wf);
    deployment.wf(&["erase", "--customer", "m-1"]).refused("mark");
    // The mark reaches back to sessions of the versions before it.
    deployment.lines(deployment.returns(&[]), &mock.flag()).finish();
    assert_eq!(deployment.wf(&["erase", "--customer", "m-1", "--json"]).json()["erased"], json!(["m-1"]));
}

#[test]
fn a_write_that_is_in_flight_or_unknown_is_not_erased() {
    let (deployment, mock) = (Deployment::new(), Mock::answering(&[Answer::Hang]));
    let service = deployment.serve(deployment.payment(r#"timeout: "1h""#), &mock.flag());
    for input in [payment("s"), payment("other")] {
        service.send(input);
    }
    let _held = service.begin_message(&[], yes("s"));
    mock.wait_for("pay", 1);
    assert_eq!(failure(service.request("DELETE /v1/sessions/s", &[ADMIN], "")), "409 write_in_flight");
    drop(service);
    deployment.wf(&["erase", "other", "s"]).refused("in flight");
    let service = deployment.serve("pay.ron", &mock.flag());
    deployment.settled("s", "operator");
    deployment.wf(&["erase", "s"]).refused("wf resolve");
    assert_eq!(
        deployment.wf(&["erase", "--older-than", "0s", "--dry-run", "--json"]).json()["erased"],
        json!(["other"])
    );
    deployment.wf(&["resolve", "s", "--done", r#"{"id": "P1"}"#]).ok();
    assert_eq!(service.request("DELETE /v1/sessions/s", &[ADMIN], "").1["erased"], json!(["s"]));
    assert_eq!(deployment.sessions(&[]), ["other"]);
}

#[test]
fn retention_erases_what_is_old_and_at_rest() {
    let deployment = Deployment::new();
    let mut wf = deployment.lines(refund(), &[]);
    for input in [large_refund("pending"), yes("pending"), json!({"session": "old", "text": "hello, Quentin here"})] {
        wf.send(input);
    }
    drop(wf);
    assert_eq!(deployment.wf(&["erase", "--older-than", "1h"]).ok(), "Erased 0 sessions.\n");
    deployment.wf(&["erase", "--older-than", "90"]).refused("such as 90d");
    let service = deployment.serve(refund(), &[]);
    // Its turn is committed in two parts, of which only the first has the time.
    service.message(&[ASYNC], json!({"session": "widget", "text": "I want a refund"}));
    deployment.settled("widget", "waiting");
    let listed = deployment.wf(&["sessions", "--json"]).json()["sessions"][0]["updated"].take();
    assert!(listed.is_string() && listed == deployment.show("widget")["updated"], "{listed}");
    service.stop();
    let _service = deployment.serve(refund(), &["--retain", "1s"]);
    eventually(|| (deployment.sessions(&[]) == ["pending"]).then_some(()));
}

#[test]
fn a_journal_with_a_key_opens_only_with_that_key() {
    let (deployment, [old, new]) = (Deployment::new(), ["A", "Q"].map(|it| it.repeat(43) + "="));
    let with_key = |key: &str, args: &[&str]| Exit::of(deployment.command().env("WF_JOURNAL_KEY", key).args(args));
    deployment.lines(refund(), &[]).send(small_refund("s"));
    with_key("hunter2", &["sessions"]).refused("32 bytes in base64");
    with_key(&old, &["backup", "copy"]).ok();
    for folder in [".wf", "copy"] {
        deployment.wf(&["show", "s", "--data", folder]).refused("set WF_JOURNAL_KEY");
        with_key(&new, &["show", "s", "--data", folder]).refused("not in WF_JOURNAL_KEY");
    }
    with_key(&format!("{new},{old}"), &["sessions"]).ok();
    assert!(with_key(&new, &["run", refund(), "--session", "s", "--say", "yes"]).ok().contains("on its way"));
}
