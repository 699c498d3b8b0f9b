//! A session's order, under inputs that come at once or are acknowledged before their turn.

use serde_json::json;

use crate::harness::Deployment;
use crate::mock::{Answer, Mock, shop};
use crate::service::{ASYNC, answer, failure};
use crate::support::{each, eventually, reached, refund, small_refund, with, yes};

#[test]
fn fifty_different_messages_at_once_are_all_in_the_journal() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &[]);
    for (session, headers, status) in [("awaited", &[][..], 200), ("acknowledged", &[ASYNC], 202)] {
        let texts: Vec<String> = (10..60).map(|number| format!("where is order W10000{number}")).collect();
        let sent: Vec<_> = texts
            .iter()
            .map(|text| service.begin_message(headers, json!({"session": session, "text": text})))
            .collect();
        assert!(sent.into_iter().all(|it| answer(it).0 == status));
        let history = eventually(|| Some(deployment.show(session)).filter(|it| it["turn"] == 50));
        let inputs = each(&history["turns"], "input");
        let mut recorded: Vec<_> = inputs.iter().map(|it| it["message"]["text"].as_str().unwrap()).collect();
        recorded.sort_unstable();
        assert_eq!(recorded, texts);
    }
    deployment.wf(&["replay", "--all"]).ok();
}

#[test]
fn a_slow_tool_holds_up_only_its_own_session() {
    let (mock, gate) = Mock::gated(|it| it.path == "issue_refund" && it.earlier == 0, shop);
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &mock.flag());
    service.send(small_refund("slow"));
    let held = service.begin_message(&[], yes("slow"));
    mock.wait_for("issue_refund", 1);
    service.send(small_refund("other"));
    assert_eq!(reached(&service.send(yes("other"))), "done");
    assert_eq!(deployment.sessions(&["--status", "writing"]), ["slow"]);
    drop(gate);
    assert_eq!(reached(&answer(held).1), "done");
}

#[test]
fn what_was_acknowledged_behind_a_slow_write_survives_a_kill_in_order() {
    let mock = Mock::new(|it| if it.path == "issue_refund" && it.earlier == 0 { Answer::Hang } else { shop(it) });
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &mock.flag());
    service.send(with(small_refund("s"), "id", "m1"));
    let inputs = [
        with(yes("s"), "id", "m2"),
        json!({"session": "s", "id": "m3", "start": "nothing"}),
        json!({"session": "s", "id": "m4", "start": "order_status"}),
    ];
    for input in inputs.iter().chain(&inputs) {
        assert_eq!(service.message(&[ASYNC], input.clone()), (202, json!({"session": "s", "id": input["id"]})));
    }
    assert_eq!(failure(service.message(&[ASYNC], with(yes("s"), "id", "m4"))), "409 id_conflict");
    assert_eq!(deployment.sessions(&["--status", "writing"]), ["s"]);
    mock.wait_for("issue_refund", 1);
    drop(service);
    let service = deployment.serve(refund(), &mock.flag());
    assert_eq!(deployment.settled("s", "waiting")["flow"], "order_status");
    let turns = deployment.show("s")["turns"].clone();
    assert_eq!(each(&turns, "id"), ["m1", "m2", "m3", "m4"]);
    assert!(reached(&turns[1]) == "done" && turns[2]["refused"].as_str().unwrap().contains("nothing"), "{turns}");
    assert_eq!(service.send(inputs[2].clone())["turn"], 4);
    assert_eq!(mock.attempts_and_keys("issue_refund"), (2, 1));
    deployment.wf(&["replay", "s"]).ok();
}

#[test]
fn a_session_that_is_free_refuses_a_bad_input_before_acknowledging_it() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &[]);
    assert_eq!(failure(service.message(&[ASYNC], json!({"session": "s", "start": "nothing"}))), "400 unknown_flow");
    assert!(deployment.sessions(&[]).is_empty());
}
