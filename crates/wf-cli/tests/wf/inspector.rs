//! The routes that the inspector adds. `tests/inspector` drives the page itself, in a browser.

use serde_json::{Value, json};

use crate::harness::{Deployment, repository};
use crate::mock::{Answer, Mock, order, shop};
use crate::service::{ADMIN, ASYNC, Service, failure};
use crate::support::{each, eventually, refund, small_refund, yes};

pub(crate) fn get(service: &Service, path: &str) -> Value {
    let (status, body) = service.request(&format!("GET /v1/{path}"), &[ADMIN], "");
    assert_eq!(status, 200, "{body}");
    body
}

pub(crate) fn text(session: &str, text: &str) -> Value {
    json!({"session": session, "text": text})
}

#[test]
fn a_search_finds_what_was_said_but_not_what_is_masked_and_a_scan_misses_nothing() {
    let deployment = Deployment::new();
    let service = deployment.serve(deployment.edited_refund(&[("customer Email", "sensitive Email")]), &[]);
    service.send(small_refund("first"));
    service.send(text("quoted", "my \"Überraschung\" box"));
    (0..8).for_each(|index| _ = service.send(json!({"session": format!("s{index}"), "start": "order_status"})));
    for (search, found) in [
        ("w1000001", &["first"][..]),
        ("\"ÜBERRASCHUNG\"", &["quoted"]),
        ("S7", &["s7"]),
        ("ana@", &[]),
        ("nonce", &[]),
    ] {
        assert_eq!(deployment.sessions(&["--search", search]), found, "{search}");
    }
    assert_eq!(deployment.sessions(&["--flow", "refund", "--state", "confirm"]), ["first"]);
    assert_eq!(deployment.sessions(&["--flow", "order_status", "--state", "confirm"]), [""; 0]);

    let (mut pages, mut page) = (Vec::new(), get(&service, "sessions?search=headphones&scan=1"));
    while !page["next"].is_null() {
        pages.push(each(&page["sessions"], "session"));
        page = get(&service, &format!("sessions?search=headphones&scan=1&before={}", page["next"]));
    }
    assert_eq!((pages.len(), pages.concat()), (10, vec![json!("first")]));
}

#[test]
fn a_moment_has_the_way_the_values_and_how_long_a_call_took() {
    let deployment = Deployment::new();
    let tools = Mock::new(|request| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        Answer::ok(order(&request.args["order_id"], 5))
    });
    let service = deployment.serve(refund(), &tools.flag());
    service.send(small_refund("s"));
    service.send(json!({"session": "s", "confirm": false}));
    let moment = get(&service, "sessions/s/moment?turn=1");
    assert_eq!(each(&moment["way"]["at"], "state"), ["confirm"]);
    assert_eq!(each(&moment["values"], "name"), ["email", "order", "order_id", "reason"]);
    assert_eq!(each(&moment["values"], "origin"), ["said", "fact", "said", "said"]);
    assert!(moment["steps"][1]["millis"].as_u64().unwrap() >= 19, "{moment}");
    let way = &get(&service, "sessions/s/moment?turn=2")["way"];
    assert_eq!((&way["ended"], each(&way["at"], "state")), (&json!(true), vec![json!("confirm.declined")]));
    assert_eq!(failure(service.request("GET /v1/sessions/s/moment?turn=3", &[ADMIN], "")), "400 invalid_input");
}

#[test]
fn a_call_in_flight_is_told_from_one_whose_outcome_is_unknown() {
    let deployment = Deployment::new();
    let (tools, gate) = Mock::gated(|it| it.path == "issue_refund", shop);
    let service = deployment.serve(refund(), &tools.flag());
    service.send(small_refund("s"));
    service.message(&[ASYNC], yes("s"));
    tools.wait_for("issue_refund", 1);
    assert_eq!(get(&service, "sessions/s")["turns"][1]["calls"][0]["in_flight"], true);
    assert!(deployment.wf(&["show", "s"]).ok().contains("is under way"));
    drop(gate);
    let call = &deployment.settled("s", "idle")["calls"][0];
    assert_eq!((&call["outcome"], call.get("in_flight")), (&json!("ok"), None));
}

#[test]
fn saved_tests_can_be_appended_to_one_file() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &[]);
    let saved = ["a", "b"].map(|session| {
        service.send(small_refund(session));
        get(&service, &format!("sessions/{session}/test"))["script"].as_str().unwrap().to_owned()
    });
    let file = deployment.write("saved.txt", &saved.concat());
    assert!(deployment.wf(&["test", refund(), "--script", file, "--cases", "0"]).ok().contains("2 passed"));
}

#[test]
fn no_name_that_the_compiler_made_is_shown() {
    let deployment = Deployment::new();
    let service = deployment.serve(repository("workflows/retail.ron").to_str().unwrap(), &[]);
    service.send(text("s", "I want to cancel an order"));
    service.send(text("s", "mia@example.com"));
    let why = deployment.wf(&["why", "s"]).ok();
    assert!(why.contains(".requires, by otherwise to ") && why.contains(", by email to "), "{why}");
    let flows = get(&service, "workflows/retail/graph?all=true")["flows"].take();
    let states = flows.as_array().unwrap().iter().flat_map(|it| it["states"].as_array().unwrap());
    let drawn: String = states.map(|it| format!("{} {}", it["title"], it["tooltip"])).collect();
    for internal in ["<requires", "<fallback", "any1", "case1"] {
        assert!(!why.contains(internal), "{why}");
        assert!(internal == "case1" || !drawn.contains(internal), "{internal}");
    }
}

#[test]
fn a_change_that_is_refused_is_reported_with_its_cause_until_one_is_deployed() {
    let deployment = Deployment::new();
    let service = deployment.serve(deployment.edited_refund(&[]), &[]);
    let deployed = || get(&service, "workflows")["workflows"][0].take();
    let refused = |edit, cause: &str| {
        deployment.edited_refund(&[edit]);
        eventually(|| Some(deployed()).filter(|it| it["refused"].as_str().is_some_and(|it| it.contains(cause))))
    };
    let refuted = refused(("> 500", "> 600"), "large refunds need a supervisor")["refuted"].take();
    let short = &refuted.as_str().unwrap()[..8];
    assert_eq!(get(&service, &format!("workflows/refund/rules?version={short}"))["version"], refuted);
    assert_eq!(refused(("Workflow(", "Workflow(("), "refund.ron:").get("refuted"), None);
    refused((r#"otherwise: Go("no_match")"#, r#"otherwise: Go("pay")"#), "consent");
    refused((r#"name: "refund""#, r#"name: "other""#), "takes a restart");
    deployment.edited_refund(&[]);
    eventually(|| deployed().get("refused").is_none().then_some(()));
}
