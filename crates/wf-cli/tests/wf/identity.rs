//! Nobody becomes somebody else: by guessing, by a deploy, or by a restart.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::harness::Deployment;
use crate::mock::{Answer, Mock};
use crate::service::Service;
use crate::support::{eventually, reached, refund, small_refund, yes};

const BANK: &str = r#"Workflow(
    format: 1, name: "bank", LIMITS
    types: {"Pin": Pattern("[0-9]{4}"), "Account": Pattern("A[0-9]")},
    tools: {"check": Read(args: {"account": "Account", "pin": "Pin"}, returns: "Bool")},
    flows: {"login": Flow(about: "sign in", slots: {"account": "Account", "pin": "sensitive Pin"}, states: {
        "account": Ask(slot: "account", say: "Account?"),
        "pin": Ask(slot: "pin", say: "PIN?"),
        "check": Call(tool: "check", args: {"account": "account", "pin": "pin"}, into: "is_right"),
        "right": Require(that: "is_right", otherwise: Go("wrong")),
        "welcome": End(outcome: "in"),
        "wrong": Retry(say: "Wrong.", clear: ["pin"], next: Go("pin"), times: 2, exhausted: End(outcome: "locked")),
    })},
)"#;
const RIGHT: u32 = 9999;

fn bank(deployment: &Deployment, limits: &str) -> (Service, Mock) {
    let mock = Mock::new(|request| Answer::ok(json!(request.args["pin"].as_str() == Some(&RIGHT.to_string()))));
    (deployment.serve(deployment.write("bank.ron", &BANK.replace("LIMITS", limits)), &mock.flag()), mock)
}

fn login(session: &str, account: &str, pin: u32) -> Value {
    json!({"session": session, "start": "login", "fill": {"account": account, "pin": format!("{pin:04}")}})
}

fn pins_tested(mock: &Mock, account: &str) -> usize {
    let requests = mock.requests("check").into_iter().filter(|it| it.args["account"] == account);
    requests.map(|it| it.args["pin"].to_string()).collect::<BTreeSet<_>>().len()
}

#[test]
fn cancelling_correcting_or_signing_in_elsewhere_gives_no_further_guesses() {
    let deployment = Deployment::new();
    let (service, mock) = bank(&deployment, "");
    let cancel = |session| json!({"session": session, "cancel": true});
    for pin in 0..8 {
        service.send(login("cancels", "A1", pin));
        service.send(cancel("cancels"));

        service.send(login("corrects", "A2", pin));
        service.send(json!({"session": "corrects", "fill": {"account": null}}));

        service.send(login("alternates", "A3", pin));
        service.send(cancel("alternates"));
        service.send(login("alternates", "A4", RIGHT));
    }
    assert_eq!(["A1", "A2", "A3"].map(|it| pins_tested(&mock, it)), [3; 3]);
}

#[test]
fn guesses_at_one_account_are_limited_over_sessions_and_restarts_and_a_person_lets_the_owner_in() {
    let deployment = Deployment::new();
    let (service, mock) = bank(&deployment, "");
    std::thread::scope(|scope| {
        for pin in 0..40 {
            let service = &service;
            scope.spawn(move || service.send(login(&format!("s{pin}"), "A1", pin)));
        }
    });
    assert_eq!(pins_tested(&mock, "A1"), 10);
    assert!(service.stop().contains("too many wrong guesses"));

    let service = deployment.serve("bank.ron", &mock.flag());
    assert_eq!(reached(&service.send(login("neighbour", "A2", RIGHT))), "in");
    assert_eq!(service.send(login("owner", "A1", RIGHT))["expects"]["kind"], "person");
    assert_eq!(pins_tested(&mock, "A1"), 10);
    deployment.wf(&["hand-back", "owner", "--reset-counters"]).ok();
    assert_eq!(reached(&service.send(login("owner", "A1", RIGHT))), "in");
    deployment.wf(&["replay", "--all"]).ok();
}

#[test]
fn right_guesses_are_never_slowed_and_wrong_ones_are_forgotten() {
    let deployment = Deployment::new();
    let (service, _mock) = bank(&deployment, r#"limits: (guesses: (wrong: 2, per: "2s")),"#);
    std::thread::scope(|scope| {
        for number in 0..20 {
            let service = &service;
            scope.spawn(move || assert_eq!(reached(&service.send(login(&format!("s{number}"), "A1", RIGHT))), "in"));
        }
    });
    let mut sessions = (0..).map(|number| format!("t{number}"));
    let mut kind_after = |pin| service.send(login(&sessions.next().unwrap(), "A1", pin))["expects"]["kind"].clone();
    eventually(|| (kind_after(0) == "person").then_some(()));
    eventually(|| (kind_after(RIGHT) == "request").then_some(()));
}

#[test]
fn an_order_s_email_is_not_found_by_trying_in_new_sessions_or_other_flows() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &[]);
    let is_tested = |number: &usize| {
        let fill = json!({"order_id": "W1000001", "email": format!("x{number}@example.com")});
        let input =
            json!({"session": format!("s{number}"), "start": (["refund", "order_status"][number % 2]), "fill": fill});
        service.send(input)["expects"]["kind"] != "person"
    };
    assert_eq!((0..30).filter(is_tested).count(), 10);
    // The right one is not told apart either.
    assert_eq!(service.send(small_refund("last"))["expects"]["kind"], "person");
}

fn deploy(deployment: &Deployment, service: &Service, text: &str) {
    deployment.write("w.ron", text);
    eventually(|| service.log().contains("deployed").then_some(()));
}

#[test]
fn a_fixed_value_whose_type_has_grown_is_set_again_only_to_the_same_person() {
    let text = r#"Workflow(format: 1, name: "w",
        types: {"Who": Record({"id": "Text"})}, session: {"user": "fixed fact Who?"},
        tools: {"find": Read(args: {"email": "Email"}, returns: "Who")},
        flows: {"login": Flow(about: "sign in", slots: {"email": "Email"}, states: {
            "email": Ask(slot: "email", say: "Email?"),
            "find": Call(tool: "find", args: {"email": "email"}, into: "user"),
            "welcome": End(say: "You are {{ user.id }}."),
        })})"#;
    let mock = Mock::new(|request| Answer::ok(json!({"id": request.args["email"], "tier": "gold"})));
    let deployment = Deployment::new();
    let service = deployment.serve(deployment.write("w.ron", text), &mock.flag());
    let signs_in = |email: &str| {
        let turn = service.send(json!({"session": "s", "start": "login", "fill": {"email": email}}));
        turn["say"].to_string().contains("You are")
    };
    assert!(signs_in("ana@example.com"));
    deploy(&deployment, &service, &text.replace(r#""id": "Text""#, r#""id": "Text", "tier": "Text""#));
    assert!(!signs_in("ben@example.com") && signs_in("ana@example.com") && !signs_in("ben@example.com"));
}

#[test]
fn a_restart_does_not_carry_a_user_into_a_flow_for_backends() {
    let text = r#"Workflow(format: 1, name: "w", tools: {"credit": Write()}, flows: {
        "credit": Flow(about: "get a credit", callers: [User, Backend], states: {
            "ok": Confirm(call: "credit", say: "Credit?"),
            "credit": Call(tool: "credit"),
        }),
        "greet": Flow(about: "say hello", states: {"done": End(say: "Hello.")}),
    })"#;
    let (deployment, mock) = (Deployment::new(), Mock::answering(&[Answer::ok(Value::Null)]));
    let service = deployment.serve(deployment.write("w.ron", text), &mock.flag());
    service.send(json!({"session": "s", "start": "credit"}));
    deploy(&deployment, &service, &text.replace("[User, Backend]", "[Backend]"));
    deployment.wf(&["restart", "s"]).refused("only a backend");
    deployment.wf(&["cancel", "--outdated"]).ok();
    service.send(yes("s"));
    assert_eq!(mock.count(), 0);
}

#[test]
fn a_typed_request_for_a_person_goes_through_the_transfer_flow() {
    let text = r#"Workflow(format: 1, name: "w", tools: {"transfer": Write(consent: [Nobody])}, flows: {
        "transfer": Flow(about: "reach the team", examples: ["get me a person"], states: {
            "note": Call(tool: "transfer"),
            "over": Handoff(say: "Transferring you."),
        }),
    })"#;
    let (deployment, mock) = (Deployment::new(), Mock::answering(&[Answer::ok(Value::Null)]));
    let mut wf = deployment.lines(deployment.write("w.ron", text), &mock.flag());
    let turn = wf.send(json!({"session": "s", "repair": "person"}));
    assert_eq!((&turn["say"][0], mock.count()), (&json!("Transferring you."), 1));
}
