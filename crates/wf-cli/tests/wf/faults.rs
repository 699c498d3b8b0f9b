//! A full disk, and a damaged record, under a running worker.

use std::process::Command;

use serde_json::json;

use crate::harness::{Deployment, Lines};
use crate::service::{ADMIN, Service, failure};
use crate::support::{reached, refund, small_refund, yes};

#[test]
fn a_full_disk_acknowledges_nothing_and_loses_nothing_earlier() {
    let deployment = Deployment::new();
    // No file may grow beyond 2 MiB, or with a shell that counts in KiB, 4.
    let (wf, mut limited) = (deployment.command(), Command::new("sh"));
    limited.args(["-c", "ulimit -f 4096 && exec \"$@\"", "sh"]).arg(wf.get_program()).args([
        "run",
        refund(),
        "--log",
        "error",
    ]);
    let service = Service::spawn(limited.current_dir(deployment.path(".")).env("WF_MODEL", "lexical"));
    let long = |number: usize| json!({"session": format!("s{number}"), "id": "m", "text": "?".repeat(60_000)});
    let acknowledged = (0..1000).take_while(|number| service.message(&[], long(*number)).0 == 200).count();
    assert!((1..1000).contains(&acknowledged));
    assert_eq!(failure(service.message(&["Prefer: respond-async"], long(acknowledged))), "503 unavailable");
    assert_eq!(failure(service.request("GET /healthz", &[], "")), "503 unavailable");
    drop(service);
    let service = deployment.serve(refund(), &[]);
    assert_eq!(deployment.sessions(&[]).len(), acknowledged);
    assert_eq!(service.send(long(acknowledged))["turn"], 1);
    deployment.wf(&["replay", "--all"]).ok();
}

#[test]
fn nothing_is_acknowledged_into_a_journal_that_has_been_deleted() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &[]);
    std::fs::remove_file(deployment.path(".wf/journal.redb")).unwrap();
    assert_eq!(failure(service.message(&[], small_refund("s"))), "503 unavailable");
}

#[test]
fn a_damaged_record_stops_its_session_by_name_and_nothing_else() {
    damage_a_record(Lines::finish);
}

#[test]
fn so_does_one_that_is_found_after_a_kill() {
    damage_a_record(drop);
}

fn damage_a_record(stop: fn(Lines)) {
    let deployment = Deployment::new();
    let mut wf = deployment.lines(refund(), &[]);
    for input in [json!({"session": "hurt", "text": "hello Quentin"}), small_refund("hurt"), small_refund("sound")] {
        wf.send(input);
    }
    stop(wf);
    let journal = deployment.path(".wf/journal.redb");
    let mut bytes = std::fs::read(&journal).unwrap();
    let places: Vec<_> = (0..bytes.len()).filter(|at| bytes[*at..].starts_with(b"Quentin")).collect();
    places.into_iter().for_each(|at| bytes[at] = b'q');
    std::fs::write(&journal, bytes).unwrap();
    let service = deployment.serve(refund(), &[]);
    let (status, body) = service.message(&[], yes("hurt"));
    assert!(body["error"]["message"].as_str().unwrap().contains("hurt"), "{body}");
    assert_eq!(failure((status, body)), "500 session_damaged");
    assert_eq!(reached(&service.send(yes("sound"))), "done");
    assert!(deployment.wf(&["replay", "--all"]).finding().contains("session hurt does not replay"));
    let export = deployment.wf(&["export"]);
    assert!(export.err.contains("hurt") && export.finding().contains("{\"session\":{\"id\":\"sound\""));
    deployment.wf(&["backup", "copy"]).ok();
    deployment.wf(&["show", "hurt", "--data", "copy"]).refused("damaged");
    assert_eq!(service.request("DELETE /v1/sessions/hurt", &[ADMIN], "").0, 200);
    deployment.wf(&["replay", "--all"]).ok();
}
