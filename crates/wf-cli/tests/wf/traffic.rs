//! The figures that operators are shown: where sessions went, and how their tasks ended.

use serde_json::{Value, json};

use crate::harness::{Deployment, repository};
use crate::inspector::{get, text};
use crate::mock::{Answer, Mock};
use crate::service::{ADMIN, Service, failure};
use crate::support::{each, edited, eventually, large_refund, payment, small_refund, yes};

const FATES: [&str; 6] = ["went_on", "waiting", "dropped", "within", "ended", "other"];

/// Each state that has this fate, as `flow.state` with its count. At every state, the fates have to add up.
fn with_fate(service: &Service, workflow: &str, fate: &str) -> Value {
    let traffic = get(service, &format!("workflows/{workflow}/traffic"));
    let mut found = json!({});
    for flow in get(service, &format!("workflows/{workflow}/graph?all=true"))["flows"].as_array().unwrap() {
        for state in flow["states"].as_array().unwrap() {
            let name = flow["flow"].as_str().unwrap();
            let Some(counts) = traffic["flows"][name].get(state["index"].to_string()) else { continue };
            assert_eq!(counts["entered"], FATES.iter().map(|it| counts[it].as_u64().unwrap()).sum::<u64>());
            if counts[fate] != 0 && counts[fate] != json!({}) {
                found[format!("{name}.{}", state["title"].as_str().unwrap())] = counts[fate].clone();
            }
        }
    }
    found
}

/// The counts that are not 0, by flow.
fn overview(service: &Service, workflow: &str) -> Value {
    let mut sums = json!({});
    for tally in get(service, &format!("workflows/{workflow}/overview"))["tallies"].as_array().unwrap() {
        for (name, count) in tally.as_object().unwrap().iter().filter_map(|it| Some((it.0, it.1.as_u64()?))) {
            if count > 0 {
                // A test may run over midnight.
                let sum = &mut sums[tally["flow"].as_str().unwrap_or("")][name];
                *sum = json!(sum.as_u64().unwrap_or(0) + count);
            }
        }
    }
    sums
}

fn refund_of(session: &str, order: &str, email: &str) -> Value {
    json!({"session": session, "start": "refund", "fill": {"order_id": order, "email": email, "reason": "damaged"}})
}

#[test]
fn every_way_in_which_a_task_stops_is_counted_at_its_state() {
    let deployment = Deployment::new();
    let service = deployment.serve(deployment.edited_refund(&[("\"3d\"", "\"1s\"")]), &[]);
    for round in 0..5 {
        let [guessing, expiring, mumbling] = ["g", "e", "m"].map(|it| format!("{it}{round}"));
        for guess in ["a", "b", "c"] {
            service.send(refund_of(&guessing, &format!("W100000{}", round + 1), &format!("{guess}@example.com")));
        }
        service.send(large_refund(&expiring));
        service.send(yes(&expiring));
        service.send(text(&mumbling, "refund"));
        (0..4).for_each(|_| _ = service.send(text(&mumbling, "qwfp zxcv")));
    }
    (0..5).for_each(|round| _ = deployment.settled(&format!("e{round}"), "idle"));
    let left = json!({
        "refund.no_match": {"handoff": 5}, "refund.approve": {"expired": 5}, "refund.ask_order": {"handoff": 5},
    });
    assert_eq!(with_fate(&service, "refund", "dropped_by"), left);

    for input in [
        small_refund("declined"),
        json!({"session": "declined", "confirm": false}),
        small_refund("corrected"),
        json!({"session": "corrected", "fill": {"order_id": "W1000003"}}),
        small_refund("suspended"),
        json!({"session": "suspended", "start": "order_status"}),
        small_refund("paid"),
        yes("paid"),
        json!({"session": "asking", "repair": "person"}),
    ] {
        service.send(input);
    }
    deployment.wf(&["fork", "suspended"]).ok();
    let left = with_fate(&service, "refund", "dropped_by");
    assert_eq!(left["refund.confirm"], json!({"declined": 1}));
    assert_eq!(left["refund.delivered"], json!({"not_delivered": 1}));
    assert_eq!(with_fate(&service, "refund", "other"), json!({"refund.confirm": 1}));
    assert_eq!(with_fate(&service, "refund", "waiting"), json!({"refund.confirm": 1, "order_status.ask_order": 1}));
    let refunds = json!({"finished": 1, "turned_down": 1, "handed_over": 10, "left": 6, "open": 1, "messages": 25, "repeats": 20});
    let expected = json!({"refund": refunds, "order_status": {"open": 1}, "": {"handed_over": 1}});
    assert_eq!(overview(&service, "refund"), expected);

    service.send(json!({"session": "suspended", "cancel": true}));
    deployment.wf(&["erase", "paid"]).ok();
    let later = overview(&service, "refund");
    assert_eq!((&later["order_status"], later["refund"].get("finished")), (&json!({"left": 1}), None));
}

#[test]
fn a_task_that_stops_in_a_sub_flow_is_left_there_once() {
    let deployment = Deployment::new();
    let service = deployment.serve(repository("workflows/retail.ron").to_str().unwrap(), &[]);
    for session in ["waiting", "leaving"] {
        service.send(text(session, "I want to cancel an order"));
    }
    service.send(json!({"session": "leaving", "cancel": true}));
    let counts = |fate| with_fate(&service, "retail", fate).as_object().unwrap().values().cloned().collect::<Vec<_>>();
    assert_eq!(["dropped", "waiting", "within", "other"].map(counts), [vec![1], vec![1], vec![2, 2], vec![]]);
}

#[test]
fn sessions_count_across_versions_by_the_names_of_their_states() {
    let deployment = Deployment::new();
    let sensitive = ("customer Email", "sensitive Email");
    let service = deployment.serve(deployment.edited_refund(&[sensitive]), &[]);
    for input in [
        small_refund("a"),
        text("a", "actually it's W1000002"),
        yes("a"),
        text("b", "refund W1000001"),
        text("b", "secret word"),
        json!({"session": "c", "start": "refund", "fill": {"order_id": "W1000001", "email": "ana@example.com"}}),
        text("c", "qwfp  Zxcv"),
    ] {
        service.send(input);
    }
    deployment.wf(&["fork", "b"]).ok();
    let traffic = get(&service, "workflows/refund/traffic");
    assert_eq!((&traffic["sessions"], &traffic["messages"], &traffic["misses"]), (&json!(3), &json!(4), &json!(2)));
    assert_eq!(traffic["flows"]["refund"]["1"]["left_by"], json!({"next": 2}));
    assert_eq!(each(&traffic["missed"], "text"), ["qwfp  Zxcv", "***"]);
    assert_eq!(each(&traffic["missed"][0]["labels"], "name"), ["damaged", "wrong_item", "unwanted"]);

    let welcome = ("\"ask_order\": Ask(", "\"hello\": Say(say: \"Hello.\"), \"ask_order\": Ask(");
    deployment.edited_refund(&[sensitive, welcome, ("\"ask_email\"", "\"mail\""), ("\"leaks\"", "\"qwfp zxcv\"")]);
    let later =
        eventually(|| Some(get(&service, "workflows/refund/traffic")).filter(|it| it["version"] != traffic["version"]));
    assert_eq!((&later["sessions"], &later["misses"]), (&json!(3), &json!(2)));
    assert_eq!(with_fate(&service, "refund", "waiting"), json!({"refund.ask_reason": 1}));
    assert_eq!(later["removed"]["refund"]["ask_email"]["waiting"], 1);
    assert_eq!(each(&later["missed"], "example_of"), [json!("damaged"), json!(null)]);

    let [earlier, current] = [&traffic, &later].map(|it| format!("version={}", &it["version"].as_str().unwrap()[..8]));
    assert_eq!(get(&service, &format!("workflows/refund/traffic?{earlier}")), traffic);
    assert_eq!(get(&service, &format!("workflows/refund/traffic?{current}"))["sessions"], 0);
    assert_eq!(get(&service, &format!("workflows/refund/graph?{earlier}"))["version"], traffic["version"]);
    for (path, refusal) in [
        ("other/graph".to_owned(), "404 not_found"),
        (format!("other/rules?{earlier}"), "404 not_found"),
        ("refund/rules?version=x".to_owned(), "404 not_found"),
        ("refund/rules?version=".to_owned(), "400 invalid_input"),
        ("refund/traffic?latest=10001".to_owned(), "400 invalid_input"),
        ("refund/overview?days=93".to_owned(), "400 invalid_input"),
        ("refund/spend?days=0".to_owned(), "400 invalid_input"),
    ] {
        assert_eq!(failure(service.request(&format!("GET /v1/workflows/{path}"), &[ADMIN], "")), refusal, "{path}");
    }
}

#[test]
fn every_call_to_an_llm_is_some_session_s_on_any_version_and_in_a_fork() {
    let deployment = Deployment::new();
    let usage = json!({"prompt_tokens": 100, "completion_tokens": 5});
    let answer =
        json!({"choices": [{"finish_reason": "stop", "message": {"content": "{\"acts\": []}"}}], "usage": usage});
    let llm = Mock::new(move |_| Answer::ok(answer.clone()));
    let service = deployment.serve(deployment.edited_refund(&[]), &["--model", "openai:x", "--model-url", &llm.url]);
    (0..2).for_each(|_| _ = service.send(text("s", "what a strange day it has been")));
    deployment.wf(&["fork", "s", "--as", "fork"]).ok();
    service.send(text("fork", "and what a night"));
    let first = get(&service, "workflows")["workflows"][0]["version"].take();
    deployment.edited_refund(&[("Workflow(", "// A comment.\nWorkflow(")]);
    let traffic = eventually(|| Some(get(&service, "workflows/refund/traffic")).filter(|it| it["version"] != first));
    assert_eq!(each(&traffic["spenders"], "session"), ["s", "fork"]);
    let calls = each(&traffic["spenders"], "used").iter().map(|it| it["calls"].as_u64().unwrap()).sum::<u64>();
    assert_eq!(calls, llm.count() as u64);
}

#[test]
fn a_task_is_judged_by_what_happened_and_not_by_the_name_of_its_outcome() {
    let deployment = Deployment::new();
    let edits = [
        (
            r#""confirm": Confirm"#,
            r#""fits": Require(that: "amount < 100", otherwise: End(say: "No.")), "confirm": Confirm"#,
        ),
        (r#""done": End("#, r#""size": Branch(cases: [("amount > 10", End(outcome: "paid"))]), "done": End("#),
    ];
    let file = deployment.write("pay.ron", &edited(deployment.path(deployment.payment("")), &edits));
    let tools = Mock::answering(&[Answer::ok(json!({"id": "P1"})), Answer::Close]);
    let service = deployment.serve(file, &tools.flag());
    for input in [
        payment("paid"),
        yes("paid"),
        json!({"session": "large", "start": "pay", "fill": {"amount": "200.00"}}),
        payment("unknown"),
        yes("unknown"),
        json!({"session": "unknown", "repair": "person"}),
    ] {
        service.send(input);
    }
    assert_eq!(overview(&service, "pay"), json!({"pay": {"finished": 1, "turned_down": 1, "open": 1}}));
}
