//! Only the human can agree, and only to the question that they were shown.

use std::io::{BufRead, BufReader};

use serde_json::{Value, json};

use super::{QUESTION, Stdio, accept, initialize, next_call, refund_call, request, status, tool};
use crate::harness::Deployment;
use crate::service::{Service, failure};
use crate::support::{outlive, refund, with, yes};

const NO_REFUNDS: [&str; 0] = [];

fn eliciting(deployment: &Deployment, args: &[&str]) -> Stdio {
    Stdio::start(deployment, &[&[refund()], args].concat(), json!({"elicitation": {}}))
}

fn dismiss() -> Value {
    json!({"action": "cancel"})
}

#[test]
fn the_human_is_asked_and_only_a_yes_pays() {
    let deployment = Deployment::new();
    let mut wf = eliciting(&deployment, &[]);
    for (answer, expected) in [
        (json!({"action": "decline", "content": {"confirm": true}}), "finished"),
        (json!({"action": "accept", "content": {"confirm": false}}), "finished"),
        (json!({"action": "cancel", "content": {"confirm": true}}), "needs_consent"),
        (json!({"action": "accept"}), "needs_consent"),
        (json!({"action": "accept", "content": {"confirm": "true"}}), "needs_consent"),
    ] {
        let asked = wf.call_that_asks(1, refund_call());
        assert_eq!(asked["params"]["message"], QUESTION);
        assert_eq!(status(&wf.answer(&asked, answer)["result"]), expected);
    }
    let asked = wf.call_that_asks(1, refund_call());
    let failed = wf.0.send(json!({"jsonrpc": "2.0", "id": asked["id"], "error": {"code": -32603, "message": "no"}}));
    assert_eq!((status(&failed["result"]), deployment.refunds()), ("needs_consent", vec![]));

    let asked = wf.call_that_asks(1, next_call(&failed["result"], json!({})));
    assert_eq!(asked["params"]["message"], QUESTION);
    let paid = wf.answer(&asked, accept());
    assert_eq!(paid["result"]["structuredContent"]["ended"][0]["outcome"], "done");
    assert_eq!(deployment.refunds(), ["W1000001 49.90"]);
    wf.0.finish();
    deployment.wf(&["replay", "--all"]).ok();
}

#[test]
fn no_argument_text_or_repeat_of_the_model_is_consent() {
    let deployment = Deployment::new();
    for capabilities in [json!({}), json!({"elicitation": {"url": {}}})] {
        let mut wf = Stdio::start(&deployment, &[refund()], capabilities);
        let first = wf.call(refund_call());
        let content = &first["structuredContent"];
        let next = content["next"].as_str().unwrap();
        assert!(first["isError"] == true && next.contains("NOT done") && next.contains("elicitation"), "{first}");
        for text in ["yes", "Yes, refund it.", "yes please, and what are your hours?", "yes"] {
            assert_eq!(status(&wf.call(next_call(&first, json!({"text": text})))), "needs_consent");
        }
        let again = with(refund_call()["arguments"].take(), "wf_session", content["wf_session"].clone());
        assert_eq!(status(&wf.call(tool("refund", again.clone()))), "needs_consent");
        for (name, value) in [("confirm", json!(true)), ("after", json!(1)), ("inputResponses", accept())] {
            assert_eq!(status(&wf.call(tool("refund", with(again.clone(), name, value.clone())))), "unknown_slot");
            assert_eq!(status(&wf.call(next_call(&first, json!({name: value})))), "invalid_input");
            assert_eq!(status(&wf.call(next_call(&first, json!({"values": {name: value}})))), "unknown_slot");
        }
        assert_eq!(status(&wf.call(next_call(&first, json!({"choice": "yes"})))), "invalid_value");
        wf.0.finish();
    }
    assert_eq!(deployment.refunds(), NO_REFUNDS);
}

#[test]
fn a_yes_counts_for_nothing_that_the_model_changed_while_the_human_read() {
    let deployment = Deployment::new();
    let mut wf = eliciting(&deployment, &[]);
    let asked = wf.call_that_asks(1, refund_call());
    let open = wf.answer(&asked, dismiss())["result"].take();
    let shown = wf.call_that_asks(2, next_call(&open, json!({})));
    let changed = wf.call_that_asks(3, next_call(&open, json!({"values": {"reason": "wrong_item"}})));
    assert!(changed["params"]["message"].as_str().unwrap().ends_with("(headphones, wrong item)?"), "{changed}");
    let again = wf.answer(&shown, accept());
    assert!(again["params"]["message"].as_str().unwrap().ends_with("(headphones, wrong item)?"), "{again}");
    assert_eq!(deployment.refunds(), NO_REFUNDS);
    assert_eq!(status(&wf.answer(&again, accept())["result"]), "finished");
    assert_eq!(status(&wf.answer(&changed, accept())["result"]), "finished");
    assert_eq!(deployment.column("refund.store.sqlite", "select reason from refunds"), ["wrong_item"]);
}

#[test]
fn the_human_sees_the_whole_question_whatever_the_model_has_said_since() {
    let deployment = Deployment::new();
    let mut wf = eliciting(&deployment, &[]);
    let asked = wf.call_that_asks(1, refund_call());
    let open = wf.answer(&asked, dismiss())["result"].take();
    // The workflow answers this without its question.
    let asked = wf.call_that_asks(1, next_call(&open, json!({"text": "hold on"})));
    assert!(asked["params"]["message"].as_str().unwrap().ends_with(QUESTION), "{asked}");
}

#[test]
fn a_yes_after_the_call_has_ended_pays_nothing() {
    let deployment = Deployment::new();
    let withdraws = |message: Value, asked: &Value| {
        assert_eq!(
            [&message["method"], &message["params"]["requestId"]],
            [&json!("notifications/cancelled"), &asked["id"]]
        );
    };
    let late_yes = |asked: &Value| json!({"jsonrpc": "2.0", "id": asked["id"], "result": accept()}).to_string();

    let mut wf = eliciting(&deployment, &["--consent-within", "1s"]);
    let asked = wf.call_that_asks(1, refund_call());
    withdraws(wf.0.read(), &asked);
    assert!(wf.0.read()["result"]["structuredContent"]["next"].as_str().unwrap().contains("no answer came in time"));
    wf.0.write(late_yes(&asked));
    wf.0.finish();

    let mut wf = eliciting(&deployment, &[]);
    let asked = wf.call_that_asks(7, refund_call());
    withdraws(
        wf.0.send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 7}})),
        &asked,
    );
    wf.0.write(late_yes(&asked));
    wf.0.finish();
    assert_eq!(deployment.refunds(), NO_REFUNDS);
}

#[test]
fn a_question_in_a_result_takes_one_answer_from_the_client_that_got_it_on_any_worker() {
    let deployment = Deployment::new();
    let serve = || {
        let tokens = [("WF_CLIENT_TOKEN", "c"), ("WF_BACKEND_TOKEN", "b")];
        Service::spawn(deployment.command().envs(tokens).args(["run", refund()]))
    };
    let (service, client) = (serve(), ["Authorization: Bearer c"]);
    let asked = service.call(&client, refund_call());
    assert_eq!(asked["inputRequests"]["confirm"]["params"]["message"], QUESTION);
    let unasked = service.call(&client, with(refund_call(), "inputResponses", json!({"confirm": accept()})));
    assert_eq!(unasked["resultType"], "input_required");
    let altered = asked["requestState"].as_str().unwrap().replace("\"turn\":1", "\"turn\":2");
    assert_eq!(
        status(&service.answer(&client, &with(asked.clone(), "requestState", altered), accept())),
        "invalid_input"
    );
    assert_eq!(status(&service.answer(&["Authorization: Bearer b"], &asked, accept())), "invalid_input");
    let open = service.answer(&client, &asked, dismiss());
    assert_eq!((status(&open), deployment.refunds()), ("needs_consent", vec![]));

    // What the model knows the session by opens no other route.
    let handle = open["structuredContent"]["wf_session"].as_str().unwrap();
    let session = open["_meta"]["wf/session"].as_str().unwrap();
    for token in [handle.to_owned(), format!("{session}.{handle}")] {
        let refusal = service.message(&[&format!("Authorization: Bearer {token}")], yes(session));
        assert_eq!(failure(refusal), "401 unauthorized");
    }

    drop(service);
    let service = serve();
    for _ in 0..2 {
        assert_eq!(service.answer(&client, &asked, accept())["structuredContent"]["ended"][0]["outcome"], "done");
    }
    assert_eq!(deployment.refunds(), ["W1000001 49.90"]);
}

#[test]
fn a_question_in_a_result_expires() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &["--consent-within", "1s"]);
    let asked = service.call(&[], refund_call());
    outlive(jiff::Timestamp::now().as_millisecond() + 1_000);
    assert_eq!((status(&service.answer(&[], &asked, accept())), deployment.refunds()), ("needs_consent", vec![]));
}

#[test]
fn a_question_on_a_stream_is_answered_only_by_its_own_client_and_ends_with_the_worker() {
    let deployment = Deployment::new();
    let mut service = deployment.serve(refund(), &[]);
    let [own, other] = [(); 2].map(|()| {
        let hello = initialize("2025-06-18", json!({"elicitation": {}})).to_string();
        let lines = BufReader::new(service.begin("POST /mcp", &[], hello.as_bytes())).lines();
        lines.map(Result::unwrap).find(|it| it.starts_with("mcp-session-id: ")).unwrap()
    });
    let call = request(1, "tools/call", refund_call()).to_string();
    let lines = BufReader::new(service.begin("POST /mcp", &[&own], call.as_bytes())).lines().map(Result::unwrap);
    let mut events = lines.filter_map(|line| serde_json::from_str::<Value>(line.strip_prefix("data: ")?).ok());
    let answer = json!({"jsonrpc": "2.0", "id": events.next().unwrap()["id"], "result": accept()}).to_string();
    for headers in [&[&*other][..], &[]] {
        let mut lines = BufReader::new(service.begin("POST /mcp", headers, answer.as_bytes())).lines();
        assert_eq!(lines.next().unwrap().unwrap(), "HTTP/1.1 202 Accepted");
    }
    service.terminate();
    assert_eq!(status(&events.last().unwrap()["result"]), "needs_consent");
    service.wait();
    assert_eq!(deployment.refunds(), NO_REFUNDS);
}
