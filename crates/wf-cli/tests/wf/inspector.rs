//! The routes that the inspector adds. `tests/inspector` drives the page itself, in a browser.

use serde_json::{Value, json};

use crate::harness::Deployment;
use crate::mock::{Answer, Mock, order};
use crate::service::{ADMIN, Service, failure};
use crate::support::{each, eventually, refund, small_refund, yes};

fn get(service: &Service, path: &str) -> Value {
    let (status, body) = service.request(&format!("GET /v1/{path}"), &[ADMIN], "");
    assert_eq!(status, 200, "{body}");
    body
}

fn text(session: &str, text: &str) -> Value {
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
fn traffic_counts_a_version_s_sessions_once_each_and_leaves_out_forks() {
    let deployment = Deployment::new();
    let file = deployment.edited_refund(&[("customer Email", "sensitive Email")]);
    let service = deployment.serve(file, &[]);
    for input in [
        small_refund("a"),
        text("a", "actually it's W1000002"),
        yes("a"),
        text("b", "refund W1000001"),
        text("b", "secret word"),
    ] {
        service.send(input);
    }
    deployment.wf(&["fork", "b"]).ok();
    let traffic = get(&service, "workflows/refund/traffic");
    assert_eq!((&traffic["sessions"], &traffic["messages"], &traffic["misses"]), (&json!(2), &json!(3), &json!(1)));
    let asking = json!({"entered": 2, "left_by": {"next": 1}, "waiting": 1, "dropped": 0, "misses": 1});
    assert_eq!(traffic["flows"]["refund"]["1"], asking);
    assert_eq!(each(&traffic["missed"], "text"), ["***"]);

    deployment.edited_refund(&[("What is the order number?", "Which order?")]);
    eventually(|| (get(&service, "workflows/refund/traffic")["sessions"] == 0).then_some(()));
    let earlier = format!("version={}", traffic["version"].as_str().unwrap());
    assert_eq!(get(&service, &format!("workflows/refund/traffic?{earlier}"))["sessions"], 2);
    assert_eq!(get(&service, &format!("workflows/refund/graph?{earlier}"))["version"], traffic["version"]);
    for (path, refusal) in [
        ("other/graph".to_owned(), "404 not_found"),
        (format!("other/rules?{earlier}"), "404 not_found"),
        ("refund/rules?version=0".to_owned(), "404 not_found"),
        ("refund/traffic?latest=10001".to_owned(), "400 invalid_input"),
        ("refund/spend?days=0".to_owned(), "400 invalid_input"),
    ] {
        assert_eq!(failure(service.request(&format!("GET /v1/workflows/{path}"), &[ADMIN], "")), refusal, "{path}");
    }
}
