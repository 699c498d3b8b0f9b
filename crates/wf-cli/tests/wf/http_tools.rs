//! What each answer of an HTTP tool means.

use serde_json::{Value, json};

use crate::harness::Deployment;
use crate::mock::{Answer, Mock, order, shop};
use crate::support::{large_refund, payment, reached, refund, small_refund, yes};

const IDEMPOTENT: &str = r#"idempotent_for: "24h", attempts: 3"#;

fn paid() -> Answer {
    Answer::ok(json!({"id": "P1", "undeclared": true}))
}

/// The turn in which a payment is confirmed.
fn pay(settings: &str, args: &[&str]) -> Value {
    let deployment = Deployment::new();
    let mut wf = deployment.lines(deployment.payment(settings), args);
    wf.send(payment("s"));
    wf.send(yes("s"))
}

/// Pays once at a tool that gives these answers, and checks the call's outcome and the number of attempts.
#[track_caller]
fn check(settings: &str, answers: &[Answer], outcome: &str, attempts: usize) {
    let mock = Mock::answering(answers);
    let turn = pay(settings, &mock.flag());
    let case: String = format!("{answers:?}").chars().take(200).collect();
    assert_eq!(turn["calls"][0]["outcome"], outcome, "{case}: {turn}");
    assert_eq!(turn["expects"]["kind"], if outcome == "unknown" { "operator" } else { "request" }, "{case}");
    assert_eq!(mock.attempts_and_keys("pay"), (attempts, 1), "{case}");
    assert!(mock.requests("elsewhere").is_empty(), "a redirect was followed");
}

fn ambiguous() -> Vec<Answer> {
    let statuses = [202, 408, 409, 500, 503].map(Answer::status);
    let others = [
        Answer::Close,
        Answer::CutShort,
        Answer::ok(json!({"id": [7]})),
        Answer::ok(Value::Null),
        Answer::Http(200, "<html>".into()),
        Answer::Redirect(302, "/elsewhere"),
        Answer::Redirect(307, "/elsewhere"),
        Answer::ok(json!({"id": "P0", "padding": "x".repeat(4 << 20)})),
    ];
    statuses.into_iter().chain(others).collect()
}

#[test]
fn a_write_carries_its_arguments_and_a_key_and_a_read_no_key() {
    let (deployment, mock) = (Deployment::new(), Mock::shop());
    let mut wf = deployment.lines(refund(), &mock.flag());
    for session in ["a", "b"] {
        wf.send(small_refund(session));
        wf.send(yes(session));
    }
    let (read, write) = (&mock.requests("find_order")[0], &mock.requests("issue_refund")[0]);
    assert_eq!((&read.args, &read.key), (&json!({"order_id": "W1000001"}), &None));
    assert_eq!(write.args, json!({"order_id": "W1000001", "amount": "49.90", "reason": "damaged"}));
    assert_eq!(mock.attempts_and_keys("issue_refund"), (2, 2));
    assert!(!deployment.path(".wf/refund.store.sqlite").exists());
}

#[test]
fn a_tool_is_reached_at_its_own_url_unless_tools_at_is_given() {
    let mock = Mock::answering(&[paid()]);
    let via = format!(r#"via: Http(url: "{}/own")"#, mock.url);
    assert_eq!(pay(&via, &[])["calls"][0]["result"], json!({"id": "P1"}));
    for base in ["v1", "v1/"] {
        pay(&via, &["--tools-at", &format!("{}/{base}", mock.url)]);
    }
    assert_eq!((mock.requests("own").len(), mock.requests("v1/pay").len()), (1, 2));
}

#[test]
fn a_tool_that_cannot_be_reached_stops_the_start() {
    let deployment = Deployment::new();
    let file = deployment.payment("");
    deployment.wf(&["run", file, "--json"]).refused("tool `pay`");
    deployment.wf(&["run", file, "--json", "--tools-at", "nonsense"]).refused("--tools-at");
}

#[test]
fn a_4xx_is_a_refusal() {
    for status in [400, 403, 404, 422] {
        check(IDEMPOTENT, &[Answer::status(status), paid()], "refused", 1);
    }
}

#[test]
fn a_429_or_a_401_has_had_no_effect() {
    let scope = Answer::Headed(403, "WWW-Authenticate: Bearer error=\"insufficient_scope\"", String::new());
    for answer in [Answer::status(429), Answer::status(401), scope] {
        check("", &[answer.clone(), paid()], "ok", 2);
        check("attempts: 2", &[answer], "failed", 2);
    }
}

#[test]
fn an_ambiguous_answer_is_retried_with_the_same_key() {
    for answer in ambiguous() {
        check(IDEMPOTENT, &[answer, paid()], "ok", 2);
    }
}

#[test]
fn an_ambiguous_answer_is_final_for_a_write_that_is_not_idempotent() {
    for answer in ambiguous() {
        check("", &[answer, paid()], "unknown", 1);
    }
}

#[test]
fn a_timeout_is_ambiguous() {
    check(r#"idempotent_for: "24h", timeout: "2s""#, &[Answer::Hang, paid()], "ok", 2);
    check(r#"timeout: "2s""#, &[Answer::Hang, paid()], "unknown", 1);
}

#[test]
fn after_an_ambiguous_attempt_only_success_settles_a_write() {
    check(IDEMPOTENT, &[Answer::status(500), Answer::status(400), paid()], "unknown", 2);
    check(IDEMPOTENT, &[Answer::status(500)], "unknown", 3);
}

#[test]
fn no_attempt_may_outlast_the_key() {
    check(r#"idempotent_for: "10s", timeout: "10s""#, &[Answer::status(500), paid()], "unknown", 1);
}

#[test]
fn a_refused_connection_is_a_failure_and_not_unknown() {
    // Bound, so that the port is nobody else's, and not listening.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let turn = pay("attempts: 2", &["--tools-at", &format!("http://user:hunter2@{}", socket.local_addr().unwrap())]);
    assert_eq!((reached(&turn), &turn["calls"][0]["outcome"]), ("failed", &json!("failed")));
    assert!(!turn.to_string().contains("hunter2"));
}

#[test]
fn a_read_is_retried_and_then_has_failed() {
    let found = Answer::ok(order(&json!("W1000001"), 5));
    for (answers, outcome, attempts) in [
        (vec![Answer::Close, Answer::ok(json!({"id": 1})), found], "ok", 3),
        (vec![Answer::status(503)], "failed", 4),
        (vec![Answer::status(404)], "refused", 1),
    ] {
        let (deployment, mock) = (Deployment::new(), Mock::answering(&answers));
        let turn = deployment.lines(refund(), &mock.flag()).send(small_refund("s"));
        assert_eq!((&turn["calls"][0]["outcome"], mock.requests("find_order").len()), (&json!(outcome), attempts));
        assert_eq!(turn["expects"]["kind"], if outcome == "ok" { "confirm" } else { "person" });
    }
}

#[test]
fn a_slow_tool_holds_up_only_its_own_session() {
    let (release, gate) = std::sync::mpsc::channel::<()>();
    let gate = std::sync::Mutex::new(gate);
    let mock = Mock::new(move |request| {
        if request.args["order_id"] == "W1000005" {
            let _ = gate.lock().unwrap().recv();
        }
        shop(request)
    });
    let deployment = Deployment::new();
    let mut wf = deployment.lines(refund(), &mock.flag());
    wf.write(large_refund("slow").to_string());
    assert_eq!(wf.send(small_refund("quick"))["session"], "quick");
    drop(release);
    assert_eq!(wf.read()["session"], "slow");
}
