//! The worker's clock, schedules, and what a worker does to save time.

use std::sync::{Arc, Barrier};

use serde_json::json;

use crate::harness::{Deployment, repository};
use crate::mock::{Answer, Mock};
use crate::postgres::{new_database, url};
use crate::service::Service;

const NIGHTLY: &str = r#"Workflow(format: 1, name: "shop", time_zone: "Europe/Berlin",
    tools: {"sweep": Write(args: {"at": "DateTime", "fee": "Money"}, money: MinorUnits, returns: "Money", consent: [Nobody])},
    schedules: {"nightly": Schedule(flow: "sweep", at: "02:00")},
    flows: {"sweep": Flow(callers: [Backend], states: {
        "call": Call(tool: "sweep", args: {"at": "now", "fee": "1.5"}, into: "swept"), "done": End(say: "Swept {{ swept }}.")})})"#;

#[test]
fn the_banks_scripts_pass() {
    Deployment::new()
        .wf(&["test", &repository("tests/workflows/bank.ron").display().to_string(), "--cases", "200"])
        .ok();
}

#[test]
fn a_schedule_starts_its_flow_once_for_each_time_however_often_workers_start() {
    let (deployment, mock) = (Deployment::new(), Mock::new(|_| Answer::ok(json!(4990))));
    let file = deployment.write("shop.ron", NIGHTLY);
    let at = |time: &str| deployment.lines(file, &[&mock.flag()[..], &["--clock", time]].concat());
    let mut first = at("2026-07-01T00:10:00Z");
    assert_eq!(first.read()["say"], json!(["Swept $49.90."]));
    first.finish();
    let mut again = at("2026-07-01T00:20:00Z");
    again.send(json!({"session": "other", "text": "hello"}));
    again.finish();
    let mut next_night = at("2026-07-01T23:59:59Z");
    assert_eq!(next_night.read()["session"], "schedule-shop-nightly-1782950400");
    let calls = mock.requests("sweep");
    assert_eq!((calls.len(), &calls[0].args["fee"]), (2, &json!(150)));
    let sent = calls[0].args["at"].as_str().unwrap();
    assert!(sent.starts_with("2026-07-01T02:1") && sent.ends_with("+02:00"), "{sent}");
}

#[test]
fn the_reads_of_a_list_are_made_side_by_side_and_come_back_in_order() {
    // None is answered until four are waiting.
    let together = Arc::new(Barrier::new(4));
    let mock = Mock::new(move |request| {
        together.wait();
        Answer::ok(request.args["n"].clone())
    });
    let text = r#"Workflow(format: 1, name: "t", tools: {"echo": Read(args: {"n": "Int"}, returns: "Int", attempts: 1)},
        flows: {"f": Flow(states: {"read": Call(tool: "echo", each: "range(12)", args: {"n": "it"}, into: "all"), "done": End(say: "{{ all }}")})})"#;
    let deployment = Deployment::new();
    let turn =
        deployment.lines(deployment.write("t.ron", text), &mock.flag()).send(json!({"session": "s", "start": "f"}));
    assert_eq!((&turn["say"], mock.count()), (&json!(["0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11"]), 12));
}

/// Its write is behind a product, which the checker cannot follow and no conversation happens to hit.
const HARD: &str = r#"Workflow(format: 1, name: "t", tools: {"log": Write(args: {"n": "Int"}, consent: [Nobody])},
    flows: {"f": Flow(about: "go", slots: {"n": "Int"}, states: {
        "ask": Ask(slot: "n", say: "?"), "guard": Require(that: "GUARD"), "log": Call(tool: "log", pass: ["n"])})},
    rules: [Before(call: "log", holds: {"small": "args.n * args.n >= 0"})])"#;

#[test]
fn unknown_verdicts_are_kept_for_one_version_of_a_workflow() {
    let (deployment, mock) = (Deployment::new(), Mock::shop());
    let start = |guard: &str| {
        let file = deployment.write("t.ron", &HARD.replace("GUARD", guard));
        let exit = deployment.wf(&[&["run", file, "--data", "d", "--say", "hello"], &mock.flag()[..]].concat());
        exit.err
    };
    assert!(start("n > 0").contains("log: small"));
    let kept = deployment.path("d/verdicts/t.json");
    std::fs::write(&kept, std::fs::read_to_string(&kept).unwrap().replace("small", "as kept")).unwrap();
    assert!(start("n > 0").contains("log: as kept"));
    assert!(start("n > 1").contains("log: small"));
}

#[test]
fn a_test_run_that_never_makes_a_write_fails_until_a_script_does() {
    let deployment = Deployment::new();
    let file = deployment.write("t.ron", &HARD.replace("GUARD", "n * n == 15241578750190521"));
    assert!(deployment.wf(&["test", file, "--cases", "50"]).finding().contains("never made: log"));
    deployment
        .write("t.test.txt", "tool: log\n  returns: none\ntest: It logs\nstart: f with n = 123456789\ncalled: log\n");
    deployment.wf(&["test", file, "--cases", "50"]).ok();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn real_postgres_runs_a_schedule_once_among_several_workers() {
    let (store, mock) = (url("POSTGRES_URL", &new_database()), Mock::new(|_| Answer::ok(json!(4990))));
    let machines: [_; 3] = std::array::from_fn(|_| Deployment { store: Some(store.clone()), ..Deployment::new() });
    let flags = [&mock.flag()[..], &["--clock", "2026-06-30T23:59:57Z"]].concat();
    let workers = machines.each_ref().map(|it| it.serve(it.write("shop.ron", NIGHTLY), &flags));
    mock.wait_for("sweep", 1);
    // Time for the others' clocks to get there too.
    std::thread::sleep(std::time::Duration::from_secs(4));
    drop(workers.map(Service::stop));
    assert_eq!((mock.count(), machines[0].sessions(&[]).len()), (1, 1));
}
