//! A full disk, and a deleted journal, under a running worker.

use std::process::Command;

use serde_json::json;

use crate::harness::Deployment;
use crate::service::{Service, failure};
use crate::support::{refund, small_refund};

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
    // Digits that hardly compress.
    let text: String = (1..3_000_u64).map(|it| it.wrapping_mul(0x9e37_79b9_7f4a_7c15).to_string()).collect();
    let long = |number: usize| json!({"session": format!("s{number}"), "id": "m", "text": text});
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
    let (status, body) = service.message(&[], small_refund("s"));
    assert!(!body.to_string().contains(".wf") && !body.to_string().contains("redb"), "{body}");
    assert_eq!(failure((status, body)), "503 unavailable");
}
