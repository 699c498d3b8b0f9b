//! No write is made twice, or on the strength of what no longer holds: after a restore, in a list, or past a verdict.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::harness::Deployment;
use crate::mock::{Answer, Mock, Request};
use crate::service::{ADMIN, Service, failure};
use crate::support::{edited, eventually, outlive, payment, reached, with, yes};

const KEYED: &str = r#"idempotent_for: "24h""#;

fn bank() -> Mock {
    Mock::new(|_| Answer::ok(json!({"id": "R"})))
}

/// What a tool that honours keys has done: one argument of each write that it had not seen.
fn made(mock: &Mock, tool: &str, argument: &str) -> Vec<String> {
    let mut by_key = BTreeMap::new();
    let is_new = |request: &&Request| {
        let earlier = by_key.insert(request.key.clone(), request.args.clone());
        assert!(earlier.as_ref().is_none_or(|it| *it == request.args), "two writes had one key");
        earlier.is_none()
    };
    mock.requests(tool).iter().filter(is_new).map(|it| it.args[argument].as_str().unwrap().to_owned()).collect()
}

#[derive(Clone, Copy)]
enum Copying {
    Backup,
    Export,
}

/// Each session is copied at the question whether to pay $20, and then pays in the original.
fn copy_and_pay(copying: Copying, settings: &str, mock: &Mock, sessions: &[&str]) -> (Deployment, Service) {
    let (original, copy) = (Deployment::new(), Deployment::new());
    let service = original.serve(original.payment(settings), &mock.flag());
    sessions.iter().for_each(|it| _ = service.send(payment(it)));
    match copying {
        Copying::Backup => original.wf(&["backup", copy.path(".wf").to_str().unwrap()]).ok(),
        Copying::Export => copy.wf(&["import", copy.write("all.jsonl", &original.wf(&["export"]).ok())]).ok(),
    };
    sessions.iter().for_each(|it| assert_eq!(reached(&service.send(yes(it))), "done"));
    let restored = copy.serve(copy.payment(settings), &mock.flag());
    (copy, restored)
}

#[test]
fn in_a_copy_the_same_write_keeps_its_key_and_another_never_gets_it() {
    for copying in [Copying::Backup, Copying::Export] {
        let mock = bank();
        let (copy, service) = copy_and_pay(copying, KEYED, &mock, &["same", "other"]);
        assert_eq!(reached(&service.send(yes("same"))), "done");
        service.send(json!({"session": "other", "fill": {"amount": "35.00"}}));
        assert_eq!(reached(&service.send(yes("other"))), "done");
        // The original's write, now in another place in the order.
        service.send(payment("other"));
        assert_eq!(reached(&service.send(yes("other"))), "done");
        assert_eq!(made(&mock, "pay", "amount"), ["20.00", "20.00", "35.00"]);
        copy.wf(&["replay", "--all"]).ok();
    }
}

#[test]
fn a_copy_sends_nothing_to_a_tool_that_may_not_know_the_key_until_an_operator_has_looked() {
    for (copying, settings) in
        [(Copying::Backup, ""), (Copying::Export, ""), (Copying::Backup, r#"idempotent_for: "5s""#)]
    {
        let mock = bank();
        let (copy, service) = copy_and_pay(copying, settings, &mock, &["paid", "unpaid"]);
        for session in ["paid", "unpaid"] {
            assert_eq!(service.send(yes(session))["expects"]["kind"], "operator");
        }
        assert_eq!(mock.count(), 2);
        assert!(copy.wf(&["resolve", "paid", "--done", r#"{"id": "R"}"#]).ok().contains("PAID R"));
        copy.wf(&["resolve", "unpaid", "--not-done"]).ok();
        drop(service);
        let service = copy.serve("pay.ron", &mock.flag());
        for session in ["unpaid", "new"] {
            service.send(payment(session));
            assert_eq!(reached(&service.send(yes(session))), "done");
        }
        assert_eq!(mock.count(), 4);
        copy.wf(&["replay", "--all"]).ok();
    }
}

#[test]
fn sessions_that_have_moved_write_as_before() {
    let (original, copy, mock) = (Deployment::new(), Deployment::new(), bank());
    original.lines(original.payment(""), &mock.flag()).send(payment("s"));
    copy.wf(&["import", "--moved", copy.write("all.jsonl", &original.wf(&["export"]).ok())]).ok();
    assert_eq!(reached(&copy.lines(copy.payment(""), &mock.flag()).send(yes("s"))), "done");
}

fn call_not_done(deployment: &Deployment, service: &Service) -> (u16, Value) {
    let request = eventually(|| deployment.show("s")["requests"].get(0).map(|it| it["id"].clone()));
    let verdict = json!({"request": request, "happened": false}).to_string();
    service.request("POST /v1/sessions/s/resolution", &[ADMIN], verdict)
}

#[test]
fn a_write_that_may_still_land_cannot_be_called_not_done() {
    for answer in [Answer::Hang, Answer::Close, Answer::status(504), Answer::status(202)] {
        let (deployment, is_killed) = (Deployment::new(), matches!(answer, Answer::Hang));
        let (mock, file) = (Mock::answering(&[answer]), deployment.payment(r#"timeout: "2m""#));
        let mut service = deployment.serve(file, &mock.flag());
        service.send(payment("s"));
        let _sent = service.begin_message(&[], yes("s"));
        mock.wait_for("pay", 1);
        if is_killed {
            drop(service);
            service = deployment.serve(file, &mock.flag());
        }
        assert_eq!(failure(call_not_done(&deployment, &service)), "409 write_in_flight");
        // What has been seen to happen stays so.
        deployment.wf(&["resolve", "s", "--done", r#"{"id": "R"}"#]).ok();
    }
}

#[test]
fn once_its_time_is_up_it_can() {
    let (deployment, mock) = (Deployment::new(), Mock::answering(&[Answer::Close, Answer::ok(json!({"id": "R"}))]));
    let service = deployment.serve(deployment.payment(r#"timeout: "1s""#), &mock.flag());
    service.send(payment("s"));
    service.send(yes("s"));
    eventually(|| (call_not_done(&deployment, &service).0 == 200).then_some(()));
    service.send(payment("s"));
    assert_eq!(reached(&service.send(yes("s"))), "done");
    assert_eq!(mock.attempts_and_keys("pay"), (2, 2));
}

const BILLS: &str = r#"Workflow(
    format: 1, name: "bills", session: {"frozen": "fact Bool = false"},
    types: {"Bill": Record({"id": "Text", "amount": "Money"})},
    tools: {
        "bills": Read(returns: "List<Bill>"),
        "pay": Write(args: {"id": "fact Text", "amount": "fact Money"}, did: "paid {{ id }}"),
    },
    flows: {"pay": Flow(about: "pay bills", states: {
        "list": Call(tool: "bills", into: "due"),
        "ok": Confirm(call: "pay", say: "Pay your bills?"),
        "open": Require(that: "!frozen", otherwise: End(outcome: "frozen")),
        "pay": Call(tool: "pay", each: "due", args: {"id": "it.id", "amount": "it.amount"}, refused: Go("again")),
        "done": End(say: "All paid."),
        "again": Retry(say: "That did not go through.", next: Go("ok")),
    })},
    rules: [Before(call: "pay", holds: {"never while frozen": "!frozen"})],
)"#;

/// It has the bills A, B and C, and answers the second payment with this status.
fn biller(status: u16) -> Mock {
    Mock::new(move |request| match (&*request.path, request.earlier) {
        ("bills", _) => Answer::ok(json!(["A", "B", "C"].map(|id| json!({"id": id, "amount": "10.00"})))),
        (_, 1) => Answer::status(status),
        _ => Answer::ok(Value::Null),
    })
}

fn sent(mock: &Mock) -> String {
    mock.requests("pay").iter().map(|it| it.args["id"].as_str().unwrap()).collect()
}

fn start() -> Value {
    json!({"session": "s", "start": "pay"})
}

#[test]
fn a_list_that_is_entered_again_skips_what_went_through() {
    for between in [vec![], vec![json!({"session": "s", "cancel": true}), start()]] {
        let (deployment, mock) = (Deployment::new(), biller(402));
        let mut wf = deployment.lines(deployment.write("bills.ron", BILLS), &mock.flag());
        [start(), yes("s")].into_iter().chain(between).for_each(|input| _ = wf.send(input));
        let turn = wf.send(yes("s"));
        assert_eq!((reached(&turn), &*sent(&mock)), ("done", "ABBC"));
        assert!(turn["say"].to_string().contains("paid A"), "{turn}");
    }
}

#[test]
fn the_rest_of_a_list_meets_its_guards_again_after_an_unknown_outcome() {
    for (is_frozen, outcome, paid) in [(true, "frozen", "AB"), (false, "done", "ABC")] {
        let (deployment, mock) = (Deployment::new(), biller(500));
        let service = deployment.serve(deployment.write("bills.ron", BILLS), &mock.flag());
        service.send(start());
        service.send(yes("s"));
        let news = json!({"session": "s", "repair": "status", "facts": {"frozen": is_frozen}});
        assert_eq!(service.message(&[ADMIN], news).0, 200);
        let turn = deployment.wf(&["resolve", "s", "--done", "--json"]).json();
        assert_eq!((reached(&turn), &*sent(&mock)), (outcome, paid));
    }
}

const TRIPS: &str = r#"Workflow(
    format: 1, name: "trips",
    types: {"Trip": Record({"is_free_to_cancel": "Bool", "price": "Money"})},
    tools: {
        "trip": Read(returns: "Trip", fresh_for: "1s"),
        "refund": Write(args: {"amount": "fact Money"}),
    },
    flows: {"pay": Flow(about: "cancel a trip", states: {
        "look": Call(tool: "trip", into: "trip"),
        "free": Require(that: "trip.is_free_to_cancel", otherwise: End(outcome: "too_late")),
        "ok": Confirm(call: "refund", say: "Refund {{ trip.price }}?"),
        "refund": Call(tool: "refund", args: {"amount": "trip.price"}),
    })},
)"#;

#[test]
fn a_late_yes_rests_on_a_new_read_and_holds_only_for_the_same_arguments() {
    let trip = |is_free: bool, price: &str| json!({"is_free_to_cancel": is_free, "price": price});
    for (later, outcome, refunds) in
        [(trip(true, "90.00"), "done", 1), (trip(false, "90.00"), "too_late", 0), (trip(true, "70.00"), "ok", 0)]
    {
        let (deployment, is_later) = (Deployment::new(), Arc::new(AtomicBool::new(false)));
        let has_changed = is_later.clone();
        let mock = Mock::new(move |_| {
            Answer::ok(if has_changed.load(Ordering::SeqCst) { later.clone() } else { trip(true, "90.00") })
        });
        let mut wf = deployment.lines(deployment.write("trips.ron", TRIPS), &mock.flag());
        wf.send(start());
        is_later.store(true, Ordering::SeqCst);
        outlive(jiff::Timestamp::now().as_millisecond() + 1_000);
        let turn = wf.send(yes("s"));
        assert_eq!((reached(&turn), mock.requests("refund").len()), (outcome, refunds), "{turn}");
        assert_eq!(mock.requests("trip").len(), 2);
    }
}

#[test]
fn reads_get_an_age_limit_with_no_setting() {
    let deployment = Deployment::new();
    let file = deployment.write("trips.ron", TRIPS);
    deployment.write(file, &edited(deployment.path(file), &[(r#", fresh_for: "1s""#, "")]));
    let script = r#"test: A yes three days late
tool: trip
  returns: is_free_to_cancel = true, price = $90.00
start: pay
wait: 3 days
tool: trip
  returns: is_free_to_cancel = false, price = $90.00
user: yes
ended: pay as too_late
"#;
    deployment.wf(&["test", file, "--script", deployment.write("late.test.txt", script)]).ok();
}

#[test]
fn results_that_outgrow_a_record_do_not_undo_the_answer_to_a_payment() {
    let flow = r#"Workflow(format: 1, name: "big",
        tools: {"page": Read(args: {"n": "Int"}, returns: "Text"), "pay": Write(), "numbers": Read(returns: "List<Int>")},
        flows: {"pay": Flow(about: "pay", states: {
            "ok": Confirm(call: "pay", say: "Pay?"),
            "pay": Call(tool: "pay"),
            "numbers": Call(tool: "numbers", into: "numbers"),
            "pages": Call(tool: "page", each: "numbers", args: {"n": "it"}, into: "pages"),
            "done": End(say: "{{ len(pages) }} pages."),
        })})"#;
    let mock = Mock::new(|request| match &*request.path {
        "page" => Answer::Http(200, format!("\"{}\"", "a".repeat(3_500_000))),
        _ => Answer::ok(json!((0..20).collect::<Vec<_>>())),
    });
    let deployment = Deployment::new();
    let service = deployment.serve(deployment.write("big.ron", flow), &mock.flag());
    service.send(start());
    assert_eq!(service.send(with(yes("s"), "id", "y"))["say"], json!(["20 pages."]));
    assert_eq!(mock.requests("pay").len(), 1);
}
