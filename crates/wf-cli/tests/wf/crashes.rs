//! `kill -9` between turns and inside a write. Dropping a worker kills it.

use serde_json::{Value, json};

use crate::harness::Deployment;
use crate::mock::{Answer, Mock, shop};
use crate::service::answer;
use crate::support::{eventually, large_refund, outlive, payment, reached, refund, small_refund, with, yes};

/// Kills the worker after every turn. Each new worker is first sent the last input again.
fn refund_across_kills(script: &[(Value, &str)]) {
    let (deployment, mock) = (Deployment::new(), Mock::shop());
    let mut last: Option<(Value, Value)> = None;
    for (index, (input, state)) in script.iter().enumerate() {
        let mut wf = deployment.lines(refund(), &mock.flag());
        if let Some((input, turn)) = last {
            assert_eq!(wf.send(input), turn);
        }
        let input = with(with(input.clone(), "session", "s"), "id", format!("m{index}"));
        let turn = wf.send(input.clone());
        assert_eq!((reached(&turn), &turn["turn"]), (*state, &json!(index + 1)), "{turn}");
        last = Some((input, turn));
    }
    let (input, turn) = last.unwrap();
    assert_eq!(deployment.lines(refund(), &mock.flag()).send(input), turn);
    assert_eq!(mock.attempts_and_keys("issue_refund"), (1, 1));
    assert_eq!(mock.requests("find_order").len(), 1);
    deployment.wf(&["replay", "s"]).ok();
}

#[test]
fn a_typed_refund_survives_a_kill_after_every_turn() {
    refund_across_kills(&[
        (json!({"start": "refund"}), "ask_order"),
        (json!({"fill": {"order_id": "W1000001"}}), "ask_email"),
        (json!({"fill": {"email": "ana@example.com"}}), "ask_reason"),
        (json!({"fill": {"reason": "damaged"}}), "confirm"),
        (json!({"confirm": true}), "done"),
    ]);
}

#[test]
fn a_refund_in_text_survives_a_kill_after_every_turn() {
    refund_across_kills(&[
        (json!({"text": "I want a refund"}), "ask_order"),
        (json!({"text": "W1000001"}), "ask_email"),
        (json!({"text": "ana@example.com"}), "ask_reason"),
        (json!({"text": "it arrived broken"}), "confirm"),
        (json!({"text": "yes"}), "done"),
    ]);
}

#[test]
fn a_pending_approval_survives_a_kill() {
    let (deployment, mock) = (Deployment::new(), Mock::shop());
    deployment.lines(refund(), &mock.flag()).send(large_refund("s"));
    let asked = deployment.lines(refund(), &mock.flag()).send(yes("s"));
    let mut wf = deployment.lines(refund(), &mock.flag());
    assert_eq!(wf.send(yes("s"))["expects"], asked["expects"]);
    assert_eq!(mock.attempts_and_keys("issue_refund"), (0, 0));
    deployment.wf(&["approve", "s", "--request", asked["expects"]["request"].as_str().unwrap()]).ok();
    assert_eq!(reached(&wf.read()), "done");
    assert_eq!(mock.attempts_and_keys("issue_refund"), (1, 1));
}

/// A shop that takes the first `hangs` refunds and never answers them.
fn hanging_shop(hangs: usize) -> Mock {
    Mock::new(move |it| if it.path == "issue_refund" && it.earlier < hangs { Answer::Hang } else { shop(it) })
}

fn kill_inside_refund(deployment: &Deployment, mock: &Mock, consent: &Value) {
    let mut wf = deployment.lines(refund(), &mock.flag());
    wf.send(small_refund("s"));
    wf.write(consent.to_string());
    mock.wait_for("issue_refund", 1);
}

#[test]
fn a_service_finishes_an_interrupted_refund_by_itself() {
    let (deployment, mock, consent) = (Deployment::new(), hanging_shop(2), with(yes("s"), "id", "m2"));
    kill_inside_refund(&deployment, &mock, &consent);
    assert_eq!(deployment.show("s")["status"], "writing");
    assert_eq!(mock.attempts_and_keys("issue_refund"), (1, 1), "looking at a session sends nothing");
    let killed_again = deployment.serve(refund(), &mock.flag());
    mock.wait_for("issue_refund", 2);
    drop(killed_again);
    let service = deployment.serve(refund(), &mock.flag());
    assert_eq!(reached(&deployment.settled("s", "idle")), "done");
    let turn = service.send(consent);
    assert_eq!((reached(&turn), &turn["turn"], &turn["id"]), ("done", &json!(2), &json!("m2")));
    assert_eq!(mock.attempts_and_keys("issue_refund"), (3, 1));
    deployment.wf(&["replay", "s"]).ok();
}

#[test]
fn json_lines_announce_the_end_of_an_interrupted_refund() {
    let (deployment, mock) = (Deployment::new(), hanging_shop(1));
    kill_inside_refund(&deployment, &mock, &json!({"session": "s", "text": "yes"}));
    let mut wf = deployment.lines(refund(), &mock.flag());
    assert_eq!(reached(&wf.read()), "done");
    assert_eq!(wf.send(yes("s"))["calls"], json!([]));
    wf.finish();
    assert_eq!(mock.attempts_and_keys("issue_refund"), (2, 1));
}

#[test]
fn an_interrupted_input_that_is_sent_again_gets_one_line() {
    let (deployment, mock, consent) = (Deployment::new(), hanging_shop(1), with(yes("s"), "id", "m2"));
    kill_inside_refund(&deployment, &mock, &consent);
    let mut wf = deployment.lines(refund(), &mock.flag());
    let turn = wf.send(consent);
    assert_eq!((reached(&turn), turn["calls"].as_array().unwrap().len()), ("done", 1));
    wf.finish();
    assert_eq!(mock.attempts_and_keys("issue_refund"), (2, 1));
}

#[test]
fn a_kill_inside_an_approved_refund_needs_no_second_approval() {
    let (deployment, mock) = (Deployment::new(), hanging_shop(1));
    let service = deployment.serve(refund(), &mock.flag());
    service.send(large_refund("s"));
    service.send(yes("s"));
    std::thread::scope(|scope| {
        let approval = scope.spawn(|| deployment.wf(&["approve", "s"]));
        mock.wait_for("issue_refund", 1);
        drop(service);
        approval.join().unwrap().refused("wf show");
    });
    assert_eq!(reached(&deployment.lines(refund(), &mock.flag()).read()), "done");
    assert_eq!(mock.attempts_and_keys("issue_refund"), (2, 1));
}

#[test]
fn a_signal_lets_a_write_finish() {
    let (mock, release) = Mock::gated(|_| true, |_| Answer::ok(json!({"id": "P1"})));
    let deployment = Deployment::new();
    let mut service = deployment.serve(deployment.payment(r#"timeout: "1h""#), &mock.flag());
    service.send(payment("s"));
    let pending = service.begin_message(&[], yes("s"));
    mock.wait_for("pay", 1);
    service.terminate();
    eventually(|| service.log().contains("stopping").then_some(()));
    drop(release);
    assert_eq!(reached(&answer(pending).1), "done");
    service.wait();
}

#[test]
fn a_second_signal_does_not_wait_for_a_write() {
    let (deployment, mock) = (Deployment::new(), Mock::answering(&[Answer::Hang]));
    let mut service = deployment.serve(deployment.payment(r#"timeout: "1h""#), &mock.flag());
    service.send(payment("s"));
    let _pending = service.begin_message(&[], yes("s"));
    mock.wait_for("pay", 1);
    assert_eq!(eventually(|| service.terminate()), 2);
    assert_eq!(deployment.lines("pay.ron", &mock.flag()).read()["expects"]["kind"], "operator");
}

/// Kills the worker inside `pay`, and checks that the next one asks an operator. `pause` comes between the two.
fn leave_unknown(settings: &str, pause: impl FnOnce()) -> (Deployment, Mock) {
    let (deployment, mock) = (Deployment::new(), Mock::answering(&[Answer::Hang, Answer::ok(json!({"id": "P2"}))]));
    let file = deployment.payment(settings);
    let mut wf = deployment.lines(file, &mock.flag());
    wf.send(payment("s"));
    wf.write(yes("s").to_string());
    mock.wait_for("pay", 1);
    drop(wf);
    pause();
    let mut wf = deployment.lines(file, &mock.flag());
    let first = wf.read();
    assert_eq!(first["calls"][0]["outcome"], "unknown");
    assert_eq!(first["requests"][0]["key"], json!(mock.requests("pay")[0].key));
    for turn in [first, wf.send(yes("s")), wf.send(json!({"session": "s", "text": "yes"}))] {
        assert_eq!((&turn["expects"]["kind"], &turn["ended"]), (&json!("operator"), &json!([])), "{turn}");
        let said = turn["say"].to_string();
        assert!(said != "[]" && !["PAID", "FAILED", "REFUSED"].iter().any(|it| said.contains(it)), "{said}");
    }
    wf.finish();
    assert_eq!(mock.attempts_and_keys("pay"), (1, 1));
    (deployment, mock)
}

#[test]
fn an_operator_finds_that_an_interrupted_write_happened() {
    let (deployment, mock) = leave_unknown("", || ());
    deployment.wf(&["approve", "s"]).refused("has no pending approval");
    deployment.wf(&["resolve", "s", "--done"]).refused("the result of `pay`");
    deployment.wf(&["resolve", "s", "--done", "{"]).refused("JSON");
    let turn = deployment.wf(&["resolve", "s", "--done", r#"{"id": "P1"}"#, "--json"]).json();
    assert_eq!((reached(&turn), &turn["say"]), ("done", &json!(["PAID P1"])));
    deployment.wf(&["resolve", "s", "--not-done"]).refused("has no write whose outcome is unknown");
    assert_eq!(mock.attempts_and_keys("pay"), (1, 1));
    deployment.wf(&["replay", "s"]).ok();
}

#[test]
fn an_operator_finds_that_an_interrupted_write_did_not_happen() {
    let (deployment, mock) = leave_unknown("", || ());
    let service = deployment.serve("pay.ron", &mock.flag());
    let verdict = || Some(deployment.wf(&["resolve", "s", "--not-done", "--json"]));
    let taken = eventually(|| verdict().filter(|it| !it.err.contains("may still take effect")));
    assert_eq!(reached(&taken.json()), "failed");
    assert_eq!(mock.attempts_and_keys("pay"), (1, 1));
    service.send(payment("s"));
    assert_eq!(reached(&service.send(with(yes("s"), "after", 6))), "done");
    assert_eq!(mock.attempts_and_keys("pay"), (2, 2), "a key is never used for another write");
}

#[test]
fn a_key_that_expired_while_the_worker_was_down_is_not_sent_again() {
    // The next attempt would have to end within 31 s of the first, and may take 30.
    let pause = || outlive(jiff::Timestamp::now().as_millisecond() + 1000);
    leave_unknown(r#"idempotent_for: "31s", timeout: "30s""#, pause);
}

#[test]
fn the_shop_refunds_an_order_once_whichever_session_asks() {
    let deployment = Deployment::new();
    let mut wf = deployment.lines(refund(), &[]);
    wf.send(small_refund("a"));
    wf.send(small_refund("b"));
    assert_eq!(reached(&wf.send(yes("a"))), "done");
    drop(wf);
    let mut wf = deployment.lines(refund(), &[]);
    assert_eq!(reached(&wf.send(yes("b"))), "refused");
    assert_eq!(reached(&wf.send(small_refund("c"))), "not_delivered");
    assert_eq!(deployment.refunds(), ["W1000001 49.90"]);
}

#[test]
fn sqlite_answers_a_key_that_it_has_seen_with_the_first_result() {
    let deployment = Deployment::new();
    let (journal, copy) = (deployment.path(".wf/journal.redb"), deployment.path("copy"));
    deployment.lines(refund(), &[]).send(small_refund("s"));
    std::fs::copy(&journal, &copy).unwrap();
    let first = deployment.lines(refund(), &[]).send(yes("s"));
    // With its journal set back, the session makes the same write under the same key.
    std::fs::copy(&copy, &journal).unwrap();
    assert_eq!(deployment.lines(refund(), &[]).send(yes("s")), first);
    assert_eq!((reached(&first), deployment.refunds()), ("done", vec!["W1000001 49.90".to_owned()]));
}
