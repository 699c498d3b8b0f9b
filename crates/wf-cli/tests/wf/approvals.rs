//! Approvals and their deadlines.

use serde_json::{Value, json};

use crate::harness::{Deployment, Lines};
use crate::mock::Mock;
use crate::service::{ADMIN, failure};
use crate::support::{large_refund, outlive, reached, refund, small_refund, yes};

/// Brings session `s` to a pending approval, and gives the request.
fn ask(wf: &mut Lines) -> Value {
    wf.send(large_refund("s"));
    let turn = wf.send(yes("s"));
    assert_eq!(turn["expects"]["kind"], "approval");
    turn["requests"][0].clone()
}

fn decision(deployment: &Deployment) -> Value {
    deployment.settled("s", "idle")["input"]["approval"].clone()
}

#[test]
fn an_approval_reaches_a_json_worker_and_records_who_gave_it() {
    let deployment = Deployment::new();
    let mut wf = deployment.lines(refund(), &[]);
    let request = ask(&mut wf);
    assert!(deployment.refunds().is_empty());
    let printed = deployment.wf(&["approve", "s", "--by", "dee", "--note", "photo seen", "--json"]).json();
    assert_eq!((reached(&printed), wf.read()), ("done", printed.clone()));
    let recorded = json!({"request": request["id"], "approve": true, "by": "local:dee", "note": "photo seen"});
    assert_eq!(decision(&deployment), recorded);
    deployment.wf(&["approve", "s"]).refused("has no pending approval");
    assert_eq!(deployment.refunds(), ["W1000005 649.00"]);
}

#[test]
fn an_approval_reaches_a_service() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &[]);
    service.send(large_refund("s"));
    service.send(yes("s"));
    assert!(deployment.wf(&["approve", "s"]).ok().contains("649.00"));
    assert_eq!(deployment.refunds(), ["W1000005 649.00"]);
}

#[test]
fn with_the_worker_stopped_an_approval_reaches_the_same_tools() {
    let (deployment, mock) = (Deployment::new(), Mock::shop());
    ask(&mut deployment.lines(refund(), &mock.flag()));
    assert_eq!(reached(&deployment.wf(&["approve", "s", "--json"]).json()), "done");
    assert_eq!(mock.attempts_and_keys("issue_refund"), (1, 1));
    assert!(!deployment.path(".wf/refund.store.sqlite").exists());
}

#[test]
fn a_command_that_names_other_tools_than_the_running_workers_is_refused() {
    let (deployment, mock) = (Deployment::new(), Mock::shop());
    let mut wf = deployment.lines(refund(), &[]);
    ask(&mut wf);
    wf.send(small_refund("t"));
    deployment.wf(&["approve", "s", "--tools-at", &mock.url]).refused("--tools-at");
    deployment.wf(&["run", refund(), "--say", "yes", "--session", "t", "--tools-at", &mock.url]).refused("--tools-at");
    assert!(deployment.refunds().is_empty());
}

#[test]
fn a_rejection_refunds_nothing() {
    let deployment = Deployment::new();
    ask(&mut deployment.lines(refund(), &[]));
    let turn = deployment.wf(&["approve", "s", "--reject", "--json"]).json();
    assert_eq!((reached(&turn), &decision(&deployment)["approve"]), ("rejected", &json!(false)));
    assert!(deployment.refunds().is_empty());
}

#[test]
fn a_request_is_stale_once_it_is_corrected_or_decided() {
    let (deployment, route) = (Deployment::new(), "POST /v1/sessions/s/approval");
    let service = deployment.serve(refund(), &[]);
    let body = |turn: &Value| json!({"request": turn["expects"]["request"], "approve": true}).to_string();
    service.send(large_refund("s"));
    let old = body(&service.send(yes("s")));
    service.send(json!({"session": "s", "fill": {"reason": "unwanted"}}));
    let new = body(&service.send(yes("s")));
    assert_eq!(failure(service.request(route, &[ADMIN], &old)), "409 stale_request");
    assert_eq!(failure(service.request(route, &[], &new)), "401 unauthorized");
    assert_eq!(failure(service.request("POST /v1/sessions/t/approval", &[ADMIN], &new)), "404 not_found");
    assert!(deployment.refunds().is_empty());
    assert_eq!(reached(&service.request(route, &[ADMIN], &new).1), "done");
    assert_eq!(failure(service.request(route, &[ADMIN], &new)), "409 stale_request");
    assert_eq!((&decision(&deployment)["by"], deployment.refunds().len()), (&json!("admin"), 1));
}

fn hasty(deployment: &Deployment) -> &'static str {
    deployment.edited_refund(&[(r#"within: "3d""#, r#"within: "2s""#)])
}

#[test]
fn a_running_worker_expires_an_approval() {
    let deployment = Deployment::new();
    let mut wf = deployment.lines(hasty(&deployment), &[]);
    let request = ask(&mut wf);
    assert_eq!(reached(&wf.read()), "expired");
    deployment.wf(&["approve", "s", "--request", request["id"].as_str().unwrap()]).refused("not pending");
    assert!(deployment.refunds().is_empty());
    deployment.wf(&["replay", "s"]).ok();
}

fn expired_while_down() -> Deployment {
    let deployment = Deployment::new();
    let request = ask(&mut deployment.lines(hasty(&deployment), &[]));
    outlive(request["deadline"].as_i64().unwrap());
    deployment
}

#[test]
fn a_restarted_worker_expires_an_approval_by_itself() {
    let deployment = expired_while_down();
    let _service = deployment.serve("refund.ron", &[]);
    assert_eq!(reached(&deployment.settled("s", "idle")), "expired");
}

#[test]
fn a_deadline_is_checked_before_an_approval() {
    let deployment = expired_while_down();
    assert_eq!(deployment.wf(&["approve", "s"]).code, Some(2));
    assert_eq!(reached(&deployment.settled("s", "idle")), "expired");
    assert!(deployment.refunds().is_empty());
}

#[test]
fn a_deadline_is_checked_before_a_message() {
    // `--say` runs no timers.
    let deployment = expired_while_down();
    let printed = deployment.wf(&["run", "refund.ron", "--say", "yes", "--session", "s"]).ok();
    let turns = deployment.show("s")["turns"].clone();
    assert_eq!((&turns[2]["input"], reached(&turns[2])), (&json!("deadline"), "expired"));
    assert_eq!(turns[3]["input"]["message"]["text"], "yes");
    assert!(printed.starts_with(turns[2]["say"][0].as_str().unwrap()), "{printed}");
}
