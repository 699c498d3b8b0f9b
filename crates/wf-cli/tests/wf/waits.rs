//! Signals and deadlines, with a worker and without.

use std::io::{BufRead, BufReader};

use serde_json::json;

use crate::harness::Deployment;
use crate::mock::{Answer, Mock};
use crate::returns::{PARCEL, remind, send_back, warehouse};
use crate::service::{ADMIN, ASYNC, failure};
use crate::support::{each, outlive, reached};

const ARRIVED: &str = "POST /v1/sessions/s/signals/arrived";

#[test]
fn a_signal_moves_a_session_on_once() {
    let (deployment, mock) = (Deployment::new(), warehouse());
    let service = deployment.serve(deployment.returns(&[]), &mock.flag());
    let waiting = service.send(send_back("s"));
    assert_eq!((&waiting["expects"]["kind"], &waiting["expects"]["signal"]), (&json!("signal"), &json!("arrived")));
    assert_eq!(deployment.sessions(&["--status", "signal"]), ["s"]);
    assert_eq!(reached(&service.request(ARRIVED, &[ADMIN], PARCEL.replace("L1", "L2")).1), "await");
    let first = service.request(ARRIVED, &[ADMIN, "Idempotency-Key: e1"], PARCEL);
    assert_eq!((first.0, reached(&first.1)), (200, "approve"));
    assert_eq!(service.request(ARRIVED, &[ADMIN, "Idempotency-Key: e1"], PARCEL), first);
    let other = PARCEL.replace("30", "31");
    assert_eq!(failure(service.request(ARRIVED, &[ADMIN, "Idempotency-Key: e1"], other)), "409 id_conflict");
    assert_eq!(deployment.show("s")["turn"], 3);
}

#[test]
fn a_user_cannot_send_a_signal_or_use_up_its_id() {
    let (deployment, mock) = (Deployment::new(), warehouse());
    let service = deployment.serve(deployment.returns(&[]), &mock.flag());
    service.send(send_back("s"));
    assert_eq!(failure(service.request(ARRIVED, &[], PARCEL)), "401 unauthorized");
    assert_eq!(failure(service.message(&[], json!({"session": "s", "signal": "ping"}))), "403 forbidden");
    service.send(json!({"session": "s", "id": "e1", "text": "hello"}));
    assert_eq!(reached(&service.request(ARRIVED, &[ADMIN, "Idempotency-Key: e1"], PARCEL).1), "approve");
    assert_eq!(failure(service.message(&[], json!({"session": "s", "id": "e1", "signal": "ping"}))), "403 forbidden");
}

#[test]
fn a_signal_that_was_acknowledged_in_time_beats_a_deadline_that_passed_before_its_turn() {
    let (deployment, label) = (Deployment::new(), Answer::ok(json!("L1")));
    let mock = Mock::answering(&[label.clone(), Answer::Hang, label]);
    let file = deployment.returns(&[
        ("\"14d\"", "\"5s\""),
        ("\"pause\": Wait(for: \"1d\", say: \"I will.\")", "\"look\": Call(tool: \"label\")"),
    ]);
    let service = deployment.serve(file, &mock.flag());
    let deadline = service.send(send_back("s"))["expects"]["deadline"].as_i64().unwrap();
    for input in [remind("s"), json!({"session": "s", "text": "hello"})] {
        assert_eq!(service.message(&[ASYNC], input).0, 202);
    }
    for payload in [r#"{"label": "L1", "worth": "secret"}"#, PARCEL] {
        assert_eq!(service.request(ARRIVED, &[ADMIN, ASYNC], payload).0, 202);
    }
    mock.wait_for("label", 2);
    drop(service);
    outlive(deadline);
    let service = deployment.serve(file, &mock.flag());
    assert_eq!(reached(&deployment.settled("s", "approval")), "approve");
    let mut events = BufReader::new(service.begin("GET /v1/sessions/s/events", &[], b"")).lines().map(Result::unwrap);
    assert!(!events.find(|line| line.contains("refused")).unwrap().contains("secret"));
}

#[test]
fn a_bad_signal_changes_nothing() {
    let (deployment, mock) = (Deployment::new(), warehouse());
    let service = deployment.serve(deployment.returns(&[]), &mock.flag());
    service.send(send_back("s"));
    for (request, payload, expected) in [
        (ARRIVED, "{", "400 invalid_json"),
        (ARRIVED, "", "400 invalid_value"),
        (ARRIVED, r#"{"label": "L1", "worth": "lots"}"#, "400 invalid_value"),
        ("POST /v1/sessions/s/signals/arived", PARCEL, "400 unknown_signal"),
        ("POST /v1/sessions/t/signals/arrived", PARCEL, "404 not_found"),
    ] {
        assert_eq!(failure(service.request(request, &[ADMIN], payload)), expected, "{request} {payload}");
    }
    deployment.wf(&["signal", "s", "arrived", "L1"]).refused("not JSON");
    assert_eq!((deployment.show("s")["turn"].clone(), deployment.sessions(&[])), (json!(1), vec!["s".to_owned()]));
}

#[test]
fn an_early_signal_is_kept_across_a_restart() {
    let (deployment, mock) = (Deployment::new(), warehouse());
    let file = deployment.returns(&[]);
    deployment.lines(file, &mock.flag()).send(json!({"session": "s", "start": "return"}));
    assert_eq!(reached(&deployment.wf(&["signal", "s", "arrived", PARCEL, "--json"]).json()), "ask");
    let mut wf = deployment.lines(file, &mock.flag());
    assert_eq!(reached(&wf.send(json!({"session": "s", "fill": {"account": "AC12345678"}}))), "approve");
    // One line answers a signal that came as a line.
    assert_eq!(wf.send(json!({"session": "s", "signal": "ping"}))["say"], json!([]));
    wf.finish();
}

#[test]
fn deadlines_that_fall_due_while_no_worker_runs_fire_once() {
    let (deployment, mock) = (Deployment::new(), warehouse());
    let file = deployment.returns(&[("\"14d\"", "\"2s\""), ("\"1d\"", "\"2s\""), ("\"30d\"", "\"2s\"")]);
    let service = deployment.serve(file, &mock.flag());
    service.send(json!({"session": "idle", "start": "return"}));
    service.send(remind("time"));
    let deadline = service.send(send_back("s"))["expects"]["deadline"].as_i64().unwrap();
    drop(service);
    outlive(deadline);
    for _ in 0..2 {
        let _service = deployment.serve(file, &mock.flag());
        for (session, outcome) in [("s", "expired"), ("time", "done"), ("idle", "idle")] {
            let turn = deployment.settled(session, "idle");
            assert_eq!((reached(&turn), &turn["turn"], &turn["input"]), (outcome, &json!(2), &json!("deadline")));
        }
    }
    deployment.wf(&["replay", "--all"]).ok();
}

#[test]
fn a_signal_that_comes_after_the_deadline_is_too_late_though_no_timer_ran() {
    let (deployment, mock) = (Deployment::new(), warehouse());
    let file = deployment.returns(&[("\"14d\"", "\"1s\"")]);
    let waiting = deployment.lines(file, &mock.flag()).send(send_back("s"));
    outlive(waiting["expects"]["deadline"].as_i64().unwrap());
    assert_eq!(deployment.wf(&["signal", "s", "arrived", PARCEL, "--json"]).json()["flow"], json!(null));
    assert_eq!(each(&deployment.show("s")["turns"], "say")[1], json!(["The parcel never came."]));
}
