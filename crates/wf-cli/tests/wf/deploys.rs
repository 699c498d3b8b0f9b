//! Files that change under a running worker.

use serde_json::{Value, json};

use crate::harness::Deployment;
use crate::mock::Mock;
use crate::service::{ADMIN, Service, failure};
use crate::support::{each, eventually, large_refund, reached, small_refund, with, yes};

const RENAMED: (&str, &str) = ("\"confirm\": Confirm(", "\"sure\": Confirm(");
const STRICTER: (&str, &str) = ("order.total > 500", "order.total > 10");

fn version(service: &Service) -> Value {
    service.request("GET /v1/workflows", &[ADMIN], "").1["workflows"][0]["version"].clone()
}

fn deploy(service: &Service, change: impl FnOnce()) {
    let before = version(service);
    change();
    eventually(|| (version(service) != before).then_some(()));
}

#[test]
fn a_session_that_waits_at_a_renamed_state_finishes_on_its_own_version() {
    let (deployment, mock) = (Deployment::new(), Mock::shop());
    let service = deployment.serve(deployment.edited_refund(&[]), &mock.flag());
    for session in ["hot", "cold"] {
        service.send(small_refund(session));
    }
    deploy(&service, || _ = deployment.edited_refund(&[RENAMED]));
    assert_eq!(reached(&service.send(small_refund("new"))), "sure");
    assert_eq!(deployment.sessions(&["--outdated"]), ["cold", "hot"]);
    assert_eq!(reached(&service.send(yes("hot"))), "done");
    assert_eq!(reached(&service.send(small_refund("hot"))), "sure");
    drop(service);
    assert_eq!(deployment.sessions(&["--outdated"]), ["cold"]);
    assert_eq!(reached(&deployment.serve("refund.ron", &mock.flag()).send(yes("cold"))), "done");
    deployment.wf(&["replay", "--all"]).ok();
}

#[test]
fn a_broken_version_is_refused_while_the_old_one_runs_on() {
    let deployment = Deployment::new();
    let service = deployment.serve(deployment.edited_refund(&[]), &[]);
    let (first, is_refused) =
        (version(&service), || service.raw("GET /metrics", &[ADMIN]).contains("\nwf_deploy_refused 1\n"));
    for (edit, cause) in [
        (("Go(\"no_match\")", "Go(\"nowhere\")"), "nowhere"),
        (("order.total > 500", "order.total > 5000"), "large refunds need a supervisor"),
        (("select * from orders", "select * from lost"), "no such table"),
        (("name: \"refund\"", "name: \"other\""), "takes a restart"),
    ] {
        deployment.edited_refund(&[edit]);
        eventually(|| (service.log().contains(cause) && is_refused()).then_some(()));
        assert_eq!(
            (reached(&service.send(small_refund(cause.split(' ').next().unwrap()))), version(&service)),
            ("confirm", first.clone())
        );
    }
    std::fs::remove_file(deployment.path("refund.ron")).unwrap();
    eventually(|| service.log().contains("cannot read").then_some(()));
    deploy(&service, || _ = deployment.edited_refund(&[RENAMED]));
    eventually(|| (!is_refused()).then_some(()));
}

#[test]
fn a_change_to_an_included_file_is_a_deploy() {
    let deployment = Deployment::new();
    let service = deployment.serve(deployment.edited_refund(&[]), &[]);
    let text = crate::support::edited(deployment.path("refund/order_status.ron"), &[("order number?", "order id?")]);
    deploy(&service, || _ = deployment.write("refund/order_status.ron", &text));
    let asked = service.send(json!({"session": "s", "start": "order_status"}));
    assert!(asked["say"][0].as_str().unwrap().contains("order id?"), "{asked}");
}

#[test]
fn an_urgent_fix_reaches_the_tasks_in_progress_by_a_restart() {
    let (deployment, mock) = (Deployment::new(), Mock::shop());
    let service = deployment.serve(deployment.edited_refund(&[]), &mock.flag());
    let old = version(&service);
    service.send(small_refund("asked"));
    service.send(large_refund("pending"));
    let request = service.send(yes("pending"))["expects"]["request"].clone();
    service.send(json!({"session": "idle", "text": "hello"}));
    deploy(&service, || _ = deployment.edited_refund(&[STRICTER]));
    assert_eq!(deployment.sessions(&["--version", &old.as_str().unwrap()[..8]]), ["asked", "idle", "pending"]);
    let restarted = deployment.wf(&["restart", "--outdated", "--json"]).json();
    assert_eq!(each(&restarted["done"], "state"), ["confirm", "confirm"]);
    assert!(deployment.sessions(&["--outdated"]).is_empty());
    // Neither a yes to the old question nor the old request counts.
    assert_eq!(service.send(with(yes("asked"), "after", 1))["state"], "confirm");
    deployment.wf(&["approve", "pending", "--request", request.as_str().unwrap()]).refused("not pending");
    assert_eq!(reached(&service.send(with(yes("asked"), "after", 3))), "approve");
    let stale = json!({"version": old}).to_string();
    assert_eq!(failure(service.request("POST /v1/sessions/asked/cancel", &[ADMIN], stale)), "409 wrong_state");
    assert_eq!(mock.attempts_and_keys("issue_refund"), (0, 0));
    deployment.wf(&["replay", "--all"]).ok();
}

#[test]
fn old_tasks_can_be_cancelled_with_no_worker_running() {
    let (deployment, mock) = (Deployment::new(), Mock::shop());
    deployment.lines(deployment.edited_refund(&[]), &mock.flag()).send(small_refund("old"));
    deployment.lines(deployment.edited_refund(&[STRICTER]), &mock.flag()).send(small_refund("new"));
    let cancelled = deployment.wf(&["cancel", "--outdated", "--json"]).json();
    assert_eq!((each(&cancelled["done"], "session"), reached(&cancelled["done"][0])), (vec![json!("old")], "stopped"));
    deployment.wf(&["cancel", "--outdated", "--workflow", "refnud"]).refused("never run");
    deployment.wf(&["cancel", "new", "--by", "a\nb"]).refused("`by`");
    deployment.wf(&["cancel", "old"]).refused("no task");
    assert!(
        deployment.wf(&["cancel", "old", "new"]).finding().contains("Cancelled the tasks of 1 session, and left 1.")
    );
}
