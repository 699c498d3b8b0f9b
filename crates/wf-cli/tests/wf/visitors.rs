//! Sessions that anybody on an allowed site's page may create. The tests stand where a proxy would.

use serde_json::{Value, json};

use crate::events::Events;
use crate::harness::Deployment;
use crate::service::{Service, bearer, failure};
use crate::support::{reached, refund, small_refund, yes};

const SHOP: &str = "Origin: https://shop.example";
const CLIENT: &str = "Authorization: Bearer c";

fn serve(deployment: &Deployment, args: &[&str]) -> Service {
    let run = ["run", refund(), "--allow-origin", "https://shop.example"];
    Service::spawn(deployment.command().env("WF_CLIENT_TOKEN", "c").args(run).args(args))
}

fn at(address: &str) -> String {
    format!("X-Forwarded-For: {address}")
}

fn create(service: &Service, address: &str) -> (u16, Value) {
    service.request("POST /v1/sessions", &[SHOP, &at(address)], "")
}

/// The message of the 429 that it has to be.
#[track_caller]
fn limit((status, body): (u16, Value)) -> String {
    assert_eq!(status, 429, "{body}");
    body["error"]["message"].as_str().unwrap().to_owned()
}

#[test]
fn a_visitor_can_create_a_session_and_use_that_one_alone() {
    let deployment = Deployment::new();
    let service = serve(&deployment, &["--visitors"]);
    let created = create(&service, "192.0.2.1").1;
    let (session, token) = (created["session"].as_str().unwrap(), bearer(&created["token"]));
    assert_eq!(reached(&service.message(&[SHOP, &token], small_refund(session)).1), "confirm");
    assert_eq!(reached(&service.message(&[SHOP, &token], yes(session)).1), "done");

    let create_with = |headers: &[&str], body| failure(service.request("POST /v1/sessions", headers, body));
    assert_eq!(create_with(&[], ""), "401 unauthorized");
    assert_eq!(create_with(&["Origin: https://other.example"], ""), "403 forbidden");
    assert_eq!(create_with(&[SHOP, &token], ""), "403 forbidden");
    assert_eq!(create_with(&[SHOP], r#"{"facts": {"user": "ana"}}"#), "403 forbidden");
    assert_eq!(create_with(&[SHOP], r#"{"session": "mine"}"#), "400 invalid_input");
    for other in [session, "mine"] {
        assert_eq!(failure(service.message(&[SHOP], yes(other))), "401 unauthorized");
        for path in ["messages", "events"] {
            let refusal = service.raw(&format!("GET /v1/sessions/{other}/{path}"), &[SHOP]);
            assert!(refusal.starts_with("HTTP/1.1 401") && refusal.contains("allow-origin: https://shop.example"));
        }
    }
    assert_eq!(failure(service.message(&[SHOP, &token], yes("mine"))), "403 forbidden");
    assert_eq!(deployment.sessions(&[]), [session]);
}

#[test]
fn there_are_no_visitors_unless_they_are_asked_for() {
    let deployment = Deployment::new();
    deployment.wf(&["run", refund(), "--visitors"]).refused("--visitors needs --allow-origin");
    assert_eq!(failure(create(&serve(&deployment, &[]), "192.0.2.1")), "401 unauthorized");
}

#[test]
fn a_key_does_not_give_a_visitor_the_session_of_another() {
    let deployment = Deployment::new();
    let service = serve(&deployment, &["--visitors"]);
    let [one, other] = [(); 2].map(|()| service.request("POST /v1/sessions", &[SHOP, "Idempotency-Key: 1"], "").1);
    assert!(one["session"].is_string() && other["session"].is_string() && one["session"] != other["session"]);
}

#[test]
fn new_sessions_are_limited_for_an_address_and_for_its_network() {
    let deployment = Deployment::new();
    let service = serve(&deployment, &["--visitors", "--visitor-sessions", "1"]);
    for (first, same) in [("192.0.2.1", "198.51.100.7, 192.0.2.1"), ("2001:db8:0:1::1", "2001:db8:0:1::2")] {
        assert_eq!(create(&service, first).0, 200);
        assert_eq!(limit(create(&service, same)), "the visitors at one address may create 1 sessions an hour");
    }
    let refusal = service.raw("POST /v1/sessions", &[SHOP, &at("192.0.2.1")]);
    let wait: u32 = refusal.lines().find_map(|line| line.strip_prefix("retry-after: ")).unwrap().parse().unwrap();
    assert!((3_000..=3_600).contains(&wait) && refusal.contains("allow-origin: https://shop.example"), "{refusal}");
    // The refusals have cost the network nothing.
    (2..=10).for_each(|number| assert_eq!(create(&service, &format!("2001:db8:0:{number}::1")).0, 200));
    assert!(limit(create(&service, "2001:db8:0:11::1")).contains("one network"));
    assert_eq!(create(&service, "2001:db8:1::1").0, 200);
    assert_eq!(service.request("POST /v1/sessions", &[CLIENT, &at("192.0.2.1")], "").0, 200);
}

#[test]
fn new_sessions_are_limited_for_all_visitors_together() {
    let deployment = Deployment::new();
    let service = serve(&deployment, &["--visitors", "--visitor-sessions", "1"]);
    // One that is refused for its body counts too, and takes no time.
    let attempt = |number| service.request("POST /v1/sessions", &[SHOP, &at(&format!("2001:db8:{number}::1"))], "x");
    let (number, refusal) = (0..600).map(|it| (it, attempt(it))).find(|it| it.1.0 != 400).unwrap();
    assert!(number >= 500 && limit(refusal).contains("all visitors"), "{number}");
}

#[test]
fn what_visitors_send_is_limited_for_an_address_and_in_all() {
    let deployment = Deployment::new();
    let created = create(&serve(&deployment, &["--visitors"]), "192.0.2.1").1;
    // Another worker knows the token for a visitor's too.
    let service = serve(&deployment, &["--visitors", "--daily-mib", "1", "--session-rate", "0"]);
    let input = json!({"session": created["session"], "repair": "thanks"}).to_string() + &" ".repeat(40_000);
    let path = format!("POST /v1/sessions/{}/messages", created["session"].as_str().unwrap());
    let send =
        |number| service.request(&path, &[&bearer(&created["token"]), &at(&format!("2001:db8:{number}::1"))], &input);
    assert_eq!(send(0).0, 200);
    assert!(limit(send(0)).contains("one address"));
    (1..23).for_each(|number| assert_eq!(send(number).0, 200));
    assert_eq!(limit(send(23)), "all visitors together may send 1 MiB a day");
    assert_eq!(service.request(&path, &[CLIENT], &input).0, 200);
}

#[test]
fn one_address_cannot_hold_all_event_streams() {
    let deployment = Deployment::new();
    let service = serve(&deployment, &["--visitors", "--session-rate", "0"]);
    let (mut streams, here) = (Vec::new(), at("192.0.2.1"));
    for _ in 0..8 {
        let created = create(&service, "192.0.2.1").1;
        let path = format!("{}/events", created["session"].as_str().unwrap());
        streams.extend((0..16).map(|_| Events::open(&service, &path, &[&bearer(&created["token"]), &here])));
    }
    assert!(limit(create(&service, "192.0.2.1")).contains("too many requests open"));
    assert_eq!(create(&service, "192.0.2.2").0, 200);
    streams.pop();
    let other = create(&service, "192.0.2.3").1;
    let read = format!("GET /v1/sessions/{}/messages", other["session"].as_str().unwrap());
    crate::support::eventually(|| {
        (service.request(&read, &[&bearer(&other["token"]), &here], "").0 == 200).then_some(())
    });
}
