//! A sensitive value reaches its user and its tool, and nothing that operators read.

use serde_json::json;

use crate::harness::Deployment;
use crate::returns::{ACCOUNT, PARCEL, send_back, warehouse};
use crate::service::ADMIN;

#[test]
fn a_mark_that_a_deploy_adds_covers_older_sessions() {
    let (deployment, mock) = (Deployment::new(), warehouse());
    deployment.lines(deployment.returns(&[("sensitive Account", "Account")]), &mock.flag()).send(send_back("s"));
    deployment.wf(&["signal", "s", "arrived", PARCEL]).ok();
    let shows = |command: &[&str]| deployment.wf(command).ok().contains(ACCOUNT);
    assert!(shows(&["show", "s"]) && shows(&["sessions", "--json"]));
    deployment.lines(deployment.returns(&[]), &mock.flag()).finish();
    assert!(!shows(&["show", "s"]) && !shows(&["sessions", "--json"]) && !shows(&["cancel", "--outdated"]));
}

#[test]
fn a_sensitive_slot_is_masked_in_logs_and_traces_unless_it_is_asked_for() {
    let (deployment, mock) = (Deployment::new(), warehouse());
    let service = deployment.serve(deployment.returns(&[]), &["--log", "debug", "--tools-at", &mock.url]);
    service.send(json!({"session": "s", "text": "return my parcel"}));
    service.send(json!({"session": "s", "text": "it is ac 12345678"}));
    let mut read = vec![deployment.wf(&["signal", "s", "arrived", PARCEL, "--json"]).ok()];
    read.push(deployment.wf(&["sessions", "--json"]).ok());
    read.push(deployment.wf(&["fork", "s", "--json"]).ok());
    read.push(deployment.wf(&["approve", "s"]).ok());
    for command in [&["show", "s"][..], &["show", "s", "--as-test"], &["why", "s"], &["replay", "s"]] {
        read.push(deployment.wf(&[command, &["--json"]].concat()).ok());
        assert!(deployment.wf(&[command, &["--reveal"]].concat()).ok().contains(ACCOUNT), "{command:?}");
    }
    let stingy = crate::support::edited(deployment.path("returns.ron"), &[("parcel.worth > 0", "parcel.worth > 50")]);
    read.push(deployment.wf(&["replay", "--all", "--against", deployment.write("new.ron", &stingy)]).finding());
    assert!(read.iter().all(|text| text.contains("***")), "{read:#?}");
    assert_eq!(mock.requests("pay_out")[0].args["account"], ACCOUNT);
    assert!(service.raw("GET /v1/sessions/s/messages", &[]).contains(ACCOUNT));
    read.extend([service.raw("GET /metrics", &[ADMIN]), service.stop()]);
    assert_eq!(read.iter().find(|text| text.contains("12345678")), None);
}
