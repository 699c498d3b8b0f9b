//! Workers that die or stall, and a database that restarts. That would disturb any other test, so `.ci/servers` runs the
//! `real_outage` ones by themselves.

use std::process::Command;
use std::sync::atomic::Ordering;
use std::time::Duration;

use serde_json::json;

use super::machines;
use crate::harness::Deployment;
use crate::load::{Load, bank};
use crate::mock::{Answer, Mock};
use crate::postgres::psql;
use crate::service::{Service, answer, failure};
use crate::support::{Exit, each, edited, eventually, payment, yes};

fn database(order: &str) {
    let program = std::env::var("POSTGRES_CONTROL").expect("POSTGRES_CONTROL is not set; run .ci/servers");
    Exit::of(Command::new(program).arg(order)).ok();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn real_postgres_fences_a_stalled_worker_and_records_what_it_learns_late() {
    let (machines, (bank, gate)) =
        (machines::<2>("POSTGRES_URL"), Mock::gated(|_| true, |_| Answer::ok(json!({"id": "P7"}))));
    let [stalled, _other] = machines.each_ref().map(|it| it.serve(it.payment(r#"timeout: "2m""#), &bank.flag()));
    stalled.send(payment("s"));
    let paying = stalled.begin_message(&[], yes("s"));
    bank.wait_for("pay", 1);
    stalled.signal("STOP");
    drop(gate);
    machines[1].settled("s", "operator");
    // An operator who looked too early.
    machines[1].wf(&["resolve", "s", "--not-done"]).refused("may still take effect");
    stalled.signal("CONT");
    assert_eq!(failure(answer(paying)), "503 unavailable");
    eventually(|| machines[1].wf(&["show", "s"]).ok().contains("a late outcome").then_some(()));
    machines[1].wf(&["resolve", "s", "--not-done"]).refused("a late outcome shows that the write happened");
    let shown = machines[1].wf(&["show", "s"]).ok();
    assert!(shown.contains("a late outcome of `pay`") && shown.contains(r#"{"ok":{"id":"P7"}}"#), "{shown}");
    assert_eq!(each(&machines[1].wf(&["audit", "--json"]).json()["entries"], "kind"), ["write", "late"]);
    assert!(machines[0].wf(&["resolve", "s", "--done", r#"{"id": "P7"}"#]).ok().contains("PAID P7"));
    assert_eq!(bank.count(), 1);
    machines[0].wf(&["replay", "s"]).ok();
    machines[0].write("pay.test.txt", &machines[0].wf(&["show", "s", "--as-test"]).ok());
    machines[0].wf(&["test", "pay.ron", "--cases", "0"]).ok();
    machines[0].wf(&["replay", "s", "--against", "pay.ron"]).ok();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn real_postgres_sends_a_read_that_follows_a_write_however_long_that_took() {
    let [machine] = machines("POSTGRES_URL");
    let (bank, gate) = Mock::gated(|it| it.path == "pay", |_| Answer::ok(json!({"id": "P7"})));
    let read = [
        ("tools: {", r#"tools: {"check": Read(args: {}, returns: "Receipt"), "#),
        (r#""done":"#, r#""check": Call(tool: "check", args: {}, into: "receipt"), "done":"#),
    ];
    let text = edited(machine.path(machine.payment(r#"timeout: "60s""#)), &read);
    let worker = machine.serve(machine.write("pay.ron", &text), &bank.flag());
    worker.send(payment("s"));
    let paying = worker.begin_message(&[], yes("s"));
    bank.wait_for("pay", 1);
    // Beyond the time by which the write had to be sent.
    std::thread::sleep(Duration::from_millis(10_500));
    drop(gate);
    assert_eq!((&answer(paying).1["say"], bank.requests("check").len()), (&json!(["PAID P7"]), 1));
}

/// Gives how many payments were sent again, and how many had an unknown outcome.
fn survive(settings: &str) -> (usize, usize) {
    let (machines, load, bank) = (machines::<3>("POSTGRES_URL"), Load::default(), bank());
    let start = |index: usize| machines[index].serve(machines[index].timed_payment(settings), &bank.flag());
    let route =
        |workers: &[Service]| *load.addresses.write().unwrap() = workers.iter().map(|it| it.address.clone()).collect();
    let goes_on = || bank.wait_for("pay", bank.count() + 30);
    let mut workers = Vec::from_iter((0..3).map(start));
    route(&workers);
    std::thread::scope(|scope| {
        let _running = load.start(scope);
        for _ in 0..3 {
            goes_on();
            let mut addresses = load.addresses.write().unwrap();
            drop((workers.pop(), addresses.pop()));
            drop(addresses);
            workers.push(start(2));
            route(&workers);
        }
        goes_on();
        load.expects_outage.store(true, Ordering::Relaxed);
        workers[1].signal("STOP");
        std::thread::sleep(Duration::from_secs(9));
        workers[1].signal("CONT");
        eventually(|| workers[1].log().contains("lease has run out").then_some(()));
        goes_on();
        database("crash");
        let refusals = workers.iter().map(|it| failure(it.message(&[], payment("refused")))).collect::<Vec<_>>();
        let is_down = eventually(|| Some(workers[0].raw("GET /healthz", &[])).filter(|it| it.contains(" 503 ")));
        database("start");
        assert!(refusals == ["503 unavailable"; 3] && is_down.contains("retry-after"), "{refusals:?}");
        goes_on();
    });
    eventually(|| workers.iter().all(|it| it.request("GET /healthz", &[], "").0 == 200).then_some(()));
    assert!(workers.iter().all(|it| !it.log().contains("test-password")));
    load.check(&machines[0], &workers[0], &bank)
}

#[test]
#[ignore = "restarts PostgreSQL"]
fn real_outage_loses_no_input_and_repeats_a_payment_only_under_its_key() {
    let (repeats, _) = survive(r#"idempotent_for: "24h""#);
    assert!(repeats > 0, "no fault caught a payment in flight");
}

#[test]
#[ignore = "restarts PostgreSQL"]
fn real_outage_never_repeats_a_payment_to_a_tool_without_keys() {
    let (repeats, unknown) = survive("");
    assert!(repeats == 0 && unknown > 0, "{repeats} were sent again, and {unknown} are unknown");
}

#[test]
#[ignore = "replaces PostgreSQL by its standby"]
fn real_failover_loses_no_input_and_repeats_no_payment() {
    database("standby");
    let state = "select sync_state from pg_stat_replication";
    eventually(|| (psql("postgres", state).trim() == "sync").then_some(()));
    let (machines, load, bank) = (machines::<2>("FAILOVER_URL"), Load::default(), bank());
    let workers = machines.each_ref().map(|it| it.serve(it.timed_payment(""), &bank.flag()));
    *load.addresses.write().unwrap() = workers.iter().map(|it| it.address.clone()).collect();
    std::thread::scope(|scope| {
        let _running = load.start(scope);
        bank.wait_for("pay", 60);
        load.expects_outage.store(true, Ordering::Relaxed);
        database("crash");
        database("promote");
        bank.wait_for("pay", bank.count() + 60);
    });
    eventually(|| workers.iter().all(|it| it.request("GET /healthz", &[], "").0 == 200).then_some(()));
    assert_eq!(load.check(&machines[0], &workers[0], &bank).0, 0);

    let url = machines[0].store.as_ref().unwrap();
    let (visitor, without_certificate) = (Deployment::new(), url.split("&sslcert").next().unwrap());
    visitor.wf(&["sessions", "--store", url]).ok();
    visitor.wf(&["sessions", "--store", without_certificate]).refused("client certificate");
    visitor.wf(&["sessions", "--store", &url.replace("both.crt", "root.crt")]).refused("invalid peer certificate");
}
