//! A person takes a session over, and gives it back.

use serde_json::json;

use crate::harness::Deployment;
use crate::support::{each, reached, refund, small_refund};

#[test]
fn a_person_reads_the_summary_replies_and_hands_back() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &[]);
    let guess = || {
        service.send(
            json!({"session": "s", "start": "refund", "fill": {"order_id": "W1000001", "email": "eve@example.com"}}),
        )
    };
    guess();
    deployment.wf(&["reply", "s", "Hello"]).refused("not with a person");
    assert_eq!([guess(), guess()][1]["expects"]["kind"], "person");
    assert_eq!(deployment.sessions(&["--status", "person"]), ["s"]);
    assert!(deployment.show("s")["handoff"].as_str().unwrap().contains("W1000001"));
    deployment.wf(&["reply", "s", " "]).refused("empty");
    deployment.wf(&["reply", "s", "Dee here. {{ 1 + 1 }} addresses?", "--by", "dee"]).ok();
    assert_eq!(service.send(json!({"session": "s", "text": "I want a refund"}))["say"], json!([]));
    let said = service.request("GET /v1/sessions/s/messages?after=3", &[], "").1["messages"].clone();
    assert_eq!(each(&said, "from"), ["person", "user"]);
    assert_eq!(said[0]["text"], "Dee here. {{ 1 + 1 }} addresses?");
    deployment.wf(&["hand-back", "s", "--reset-counters"]).ok();
    assert_eq!(deployment.show("s").get("handoff"), None);
    assert_eq!(reached(&service.send(small_refund("s"))), "confirm");
    deployment.wf(&["hand-back", "s"]).refused("not with a person");
    assert!(deployment.wf(&["show", "s"]).ok().contains("local:dee replied"));
    deployment.wf(&["replay", "s"]).ok();
}
