//! `wf replay --against`, `wf why` and `wf fork`.

use serde_json::{Value, json};

use crate::harness::Deployment;
use crate::mock::Mock;
use crate::support::{each, large_refund, reached, refund, small_refund, yes};

/// A small refund, a large one that was approved, and a greeting.
fn recorded() -> (Deployment, Mock) {
    let (deployment, mock) = (Deployment::new(), Mock::shop());
    let mut wf = deployment.lines(refund(), &mock.flag());
    for input in [
        small_refund("small"),
        yes("small"),
        large_refund("large"),
        yes("large"),
        json!({"session": "hi", "text": "hello"}),
    ] {
        wf.send(input);
    }
    deployment.wf(&["approve", "large"]).ok();
    (deployment, mock)
}

fn differences(deployment: &Deployment, edit: (&str, &str), args: &[&str]) -> Value {
    let replay = ["replay", "--json", "--against", deployment.edited_refund(&[edit])];
    serde_json::from_str::<Value>(&deployment.wf(&[&replay, args].concat()).finding()).unwrap()["different"].clone()
}

#[test]
fn a_renamed_state_changes_nothing() {
    let (deployment, _mock) = recorded();
    let file = deployment.edited_refund(&[("\"confirm\": Confirm(", "\"sure\": Confirm(")]);
    assert!(deployment.wf(&["replay", "--all", "--against", file]).ok().contains("3 went as recorded"));
    deployment
        .wf(&["replay", "--all", "--against", deployment.payment("")])
        .refused("no session to replay is a run of `pay`");
    deployment.wf(&["replay", "--all", "--against", deployment.write("bad.ron", "Workflow(")]).finding();
}

#[test]
fn a_changed_policy_names_its_sessions_turns_and_writes_and_calls_no_tool() {
    let (deployment, mock) = recorded();
    let calls = mock.count();
    let shorter = differences(&deployment, ("then 30 else 90", "then 1 else 1"), &["--all"]);
    assert_eq!(each(&shorter, "session"), ["large", "small"]);
    assert_eq!((&shorter[1]["difference"]["turn"], &shorter[1]["writes"][0]["change"]), (&json!(1), &json!("removed")));
    let halved =
        differences(&deployment, ("\"amount\": \"order.total\"", "\"amount\": \"order.total / 2\""), &["small"]);
    // The user agreed to another amount.
    let write = &halved[0]["writes"][0];
    assert_eq!(
        [&write["change"], &write["recorded"]["amount"], &write["now"]["amount"]],
        ["undecided", "49.90", "24.95"]
    );
    let stricter = differences(&deployment, ("order.total > 500", "order.total > 10"), &["--all"]);
    assert_eq!((each(&stricter, "session"), &stricter[0]["difference"]["turn"]), (vec![json!("small")], &json!(2)));
    assert!(stricter[0]["needs"].as_str().unwrap().contains("supervisor"), "{stricter}");
    assert_eq!(stricter[0]["writes"][0]["change"], "undecided");
    deployment.wf(&["export", "-o", "all.jsonl"]).ok();
    let from_export = ["--all", "--export", "all.jsonl", "--data", "nowhere"];
    assert_eq!(differences(&deployment, ("order.total > 500", "order.total > 10"), &from_export), stricter);
    assert_eq!(mock.count(), calls);
}

#[test]
fn why_gives_the_reading_the_guards_with_their_values_and_the_edges() {
    let (deployment, mock) = (Deployment::new(), Mock::shop());
    let mut wf = deployment.lines(refund(), &mock.flag());
    for text in ["refund W1000005, ben@example.com, it arrived broken", "yes"] {
        wf.send(json!({"session": "s", "text": text}));
    }
    let steps = deployment.wf(&["why", "s", "--turn", "2", "--json"]).json()["turns"][0]["steps"].clone();
    assert_eq!(steps[1]["event"]["reading"]["agreement"], true);
    let size = steps[1]["states"].as_array().unwrap().iter().find(|it| it["state"] == "size").unwrap();
    assert_eq!(
        size["guards"],
        json!([{"guard": "order.total > 500", "holds": true, "values": {"order.total": "649.00"}}])
    );
    assert_eq!(size["to"], "approve");
    let text = deployment.wf(&["why", "s"]).ok();
    assert!(
        ["start refund", "refund.size, by", "order.total = \"649.00\""].iter().all(|it| text.contains(it)),
        "{text}"
    );
    deployment.wf(&["why", "s", "--turn", "3"]).refused("turns 1 to 2");
}

#[test]
fn a_fork_inherits_no_consent_and_sends_no_write() {
    let (deployment, mock) = recorded();
    let (original, service) = (deployment.show("large"), deployment.serve(refund(), &mock.flag()));
    let forked = deployment.wf(&["fork", "large", "--at", "2", "--as", "copy", "--json"]).json();
    assert_eq!((reached(&forked), &forked["turn"], forked.get("requests")), ("confirm", &json!(3), None));
    assert_eq!(reached(&service.send(json!({"session": "copy", "confirm": true, "after": 3}))), "approve");
    let last = deployment.wf(&["approve", "copy", "--json"]).json();
    assert_eq!((reached(&last), &last["denied"][0]["ground"]), ("not_sent", &json!("fork")));
    assert_eq!((mock.attempts_and_keys("issue_refund"), deployment.show("large")), ((2, 2), original));
    assert_eq!(deployment.show("copy")["fork_of"], "large");
    deployment.wf(&["fork", "large", "--as", "small"]).refused("already");
    deployment.wf(&["fork", "large", "--at", "9"]).refused("turns 1 to 3");
    deployment.wf(&["replay", "--all"]).ok();
}
