//! The HTTP API: tokens, what clients see, `id` and `after`, and logs.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::harness::Deployment;
use crate::mock::{Answer, Mock, shop};
use crate::service::{ADMIN, Service, answer, failure};
use crate::support::{Exit, reached, refund, small_refund, with, yes};

const CLIENT: &str = "Authorization: Bearer client-token";

#[test]
fn health_is_open_and_errors_have_one_shape() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &[]);
    assert_eq!(service.request("GET /healthz", &[], ""), (200, json!({"status": "ok"})));
    for (request, expected) in [
        ("GET /nowhere", "404 not_found"),
        ("PUT /healthz", "405 method_not_allowed"),
        ("GET /v1/sessions/nobody", "404 not_found"),
        ("GET /v1/sessions/%ff", "400 invalid_input"),
        ("GET /v1/sessions?limit=0", "400 invalid_input"),
        ("GET /v1/sessions?status=happy", "400 invalid_input"),
    ] {
        assert_eq!(failure(service.request(request, &[ADMIN], "")), expected, "{request}");
    }
}

#[test]
fn only_operators_see_slots_and_calls_or_send_facts() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &[]);
    let mut guess = with(small_refund("s"), "id", "m1");
    guess["fill"]["email"] = json!("eve@example.com");
    for turn in [service.send(guess.clone()), service.send(guess.clone())] {
        assert!(turn.get("slots").is_none() && turn.get("calls").is_none(), "{turn}");
        assert!(!["ana@", "headphones", "49.9"].iter().any(|it| turn.to_string().contains(it)), "{turn}");
    }
    assert_eq!(service.message(&[ADMIN], guess).1["calls"][0]["result"]["item"], "headphones");
    let facts = json!({"session": "s", "text": "hello", "facts": {"customer": "ana"}});
    assert_eq!(failure(service.message(&[], facts.clone())), "403 forbidden");
    assert_eq!(failure(service.message(&[ADMIN], facts)), "400 unknown_slot");
}

#[test]
fn the_admin_token_is_made_once_and_kept_out_of_logs() {
    let deployment = Deployment::new();
    let start = || Service::spawn(deployment.command().env("WF_CLIENT_TOKEN", "client-token").args(["run", refund()]));
    drop(start());
    let file = deployment.path(".wf/admin.token");
    let token = fs::read_to_string(&file).unwrap();
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    let (service, admin) = (start(), format!("Authorization: bearer {}", token.trim()));
    for headers in [&[][..], &[ADMIN], &["Authorization: Bearer "], &["Authorization: client-token"]] {
        assert_eq!(failure(service.message(headers, small_refund("s"))), "401 unauthorized");
    }
    assert_eq!(service.message(&[CLIENT], small_refund("s")).1["turn"], 1);
    assert_eq!(service.request("GET /v1/sessions", &[&admin], "").1["sessions"][0]["session"], "s");
    assert!(!service.stop().contains(token.trim()));
}

#[test]
fn without_a_token_web_pages_and_other_hosts_are_turned_away() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &[]);
    for header in ["Origin: https://shop.example", "Origin: null", "Host: shop.example", "Host: localhost.example"] {
        assert_eq!(failure(service.message(&[header], small_refund("s"))), "403 forbidden", "{header}");
    }
    for header in ["Host: localhost:1", "Host: [::1]:1", "Host: 127.0.0.1"] {
        assert_eq!(service.message(&[header], small_refund("s")).0, 200, "{header}");
    }
}

#[test]
fn settings_that_cannot_be_served_are_refused_before_anything_starts() {
    let deployment = Deployment::new();
    // The port is taken, so a worker that tried to bind it would fail with another message.
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    deployment.wf(&["run", refund(), "--listen", &format!("0.0.0.0:{}", address.port())]).refused("WF_CLIENT_TOKEN");
    let run = ["run", refund(), "--listen", &address.to_string()];
    for variable in ["WF_CLIENT_TOKEN", "WF_ADMIN_TOKEN"] {
        Exit::of(deployment.command().env(variable, " ").args(run)).refused(variable);
    }
    Exit::of(deployment.command().envs([("WF_CLIENT_TOKEN", "a"), ("WF_ADMIN_TOKEN", "a")]).args(run)).refused("same");
    assert!(!deployment.path(".wf").exists());
    deployment.wf(&run).refused("--listen");
}

#[test]
fn an_id_gets_the_same_turn_or_a_conflict() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &[]);
    let first = service.send(with(small_refund("s"), "id", "m1"));
    service.send(with(yes("s"), "id", "m2"));
    assert_eq!(service.send(with(small_refund("s"), "id", "m1")), first);
    let (status, body) = service.message(&[], with(yes("s"), "id", "m1"));
    assert_eq!((&body["session"], &body["id"]), (&json!("s"), &json!("m1")));
    assert_eq!(failure((status, body)), "409 id_conflict");
    assert_eq!(service.send(with(yes("t"), "id", "m1"))["turn"], 1);
    assert_eq!(deployment.show("s")["turn"], 2);
}

#[test]
fn a_question_that_the_client_has_not_shown_is_in_every_reply_that_a_yes_could_answer() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &[]);
    let asks = |turn: Value| turn["say"].to_string().contains("Refund $49.90");
    for aside in ["one moment", "goodbye", "help", "thanks", "qwfp zxcv"] {
        service.send(small_refund("s"));
        assert!(asks(service.send(json!({"session": "s", "text": aside, "after": 0}))), "{aside}");
        service.send(json!({"session": "s", "cancel": true}));
    }
    service.send(small_refund("seen"));
    assert!(!asks(service.send(json!({"session": "seen", "text": "one moment", "after": 1}))));
}

#[test]
fn consent_counts_only_for_a_question_that_had_been_asked() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &[]);
    service.send(small_refund("s"));
    service.send(json!({"session": "s", "fill": {"order_id": "W1000002"}}));
    for after in [0, 1, 99] {
        assert_eq!(reached(&service.send(with(yes("s"), "after", after))), "confirm", "{after}");
    }
    assert_eq!(reached(&service.send(with(yes("s"), "after", 2))), "done");
    assert_eq!(deployment.refunds(), ["W1000002 89.00"]);
}

#[test]
fn a_yes_that_arrives_before_its_question_is_asked_does_not_count() {
    // The look-up times out once, so the question is not asked until long after the yes has arrived.
    let mock = Mock::new(|it| if it.path == "find_order" && it.earlier == 0 { Answer::Hang } else { shop(it) });
    let deployment = Deployment::new();
    let file = deployment.edited_refund(&[(r#"returns: "Order?","#, r#"returns: "Order?", timeout: "2s","#)]);
    let service = deployment.serve(file, &mock.flag());
    let _asking = service.begin_message(&[], small_refund("s"));
    mock.wait_for("find_order", 1);
    assert_eq!(reached(&service.send(yes("s"))), "confirm");
    assert_eq!(deployment.show("s")["turns"][1]["input"]["typed"]["after"], json!({"stamped": 0}));
    assert_eq!(reached(&service.send(yes("s"))), "done");
}

const TWO_QUESTIONS: &str = r#"Workflow(
    format: 1, name: "two",
    tools: {"one": Write(), "two": Write()},
    flows: {"both": Flow(about: "do both", examples: ["do both"], states: {
        "first": Confirm(call: "one", say: "One?"), "one": Call(tool: "one"),
        "second": Confirm(call: "two", say: "Two?"), "two": Call(tool: "two"),
        "done": End(say: "Done."),
    })},
)"#;

#[test]
fn a_double_click_confirms_one_of_two_questions_in_a_row() {
    let (deployment, mock) = (Deployment::new(), Mock::answering(&[Answer::ok(Value::Null)]));
    let service = deployment.serve(deployment.write("two.ron", TWO_QUESTIONS), &mock.flag());
    for click in [yes("stamped"), with(yes("stated"), "after", 1), json!({"session": "text", "text": "yes"})] {
        service.send(json!({"session": click["session"], "start": "both"}));
        let at_once = [service.begin_message(&[], click.clone()), service.begin_message(&[], click.clone())];
        assert!(at_once.map(answer).iter().all(|(_, turn)| reached(turn) == "second"));
        assert_eq!(reached(&service.send(click)), "second");
    }
    assert_eq!((mock.requests("one").len(), mock.requests("two").len()), (3, 0));
    assert_eq!(reached(&service.send(with(yes("stamped"), "after", 2))), "done");
}

#[test]
fn fifty_yeses_at_once_make_one_refund() {
    let (deployment, mock) = (Deployment::new(), Mock::shop());
    let service = deployment.serve(refund(), &mock.flag());
    service.send(small_refund("s"));
    let sent: Vec<_> = (0..50).map(|_| service.begin_message(&[], json!({"session": "s", "text": "yes"}))).collect();
    let mut turns: Vec<u64> = sent.into_iter().map(|it| answer(it).1["turn"].as_u64().unwrap()).collect();
    turns.sort_unstable();
    assert_eq!(turns, (2..52).collect::<Vec<_>>());
    assert_eq!(mock.attempts_and_keys("issue_refund"), (1, 1));
}

#[test]
fn logs_have_a_span_for_each_turn_and_nothing_that_a_user_wrote() {
    // Tools quote their arguments, in errors and in results of the wrong type.
    let mock = Mock::new(|request| match request.earlier {
        0 => Answer::Http(500, request.args.to_string()),
        1 => Answer::ok(request.args["order_id"].clone()),
        _ => shop(request),
    });
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &["--log", "debug", "--tools-at", &mock.url]);
    for text in ["my zeppelin arrived broken, I want my money back", "W1000001", "ana@example.com", "yes"] {
        service.send(json!({"session": "s", "text": text}));
    }
    service.message(&[], json!({"session": "s", "start": "zeppelin"}));
    let log = service.stop();
    assert!((1..=4).all(|turn| log.contains(&format!("turn{{session=\"s\" turn={turn}}}"))), "{log}");
    assert!(log.contains("HTTP 500") && log.contains("wrong type"), "{log}");
    assert!(!["zeppelin", "W1000001", "ana@"].iter().any(|it| log.contains(it)), "{log}");
}
