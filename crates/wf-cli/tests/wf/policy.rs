//! The edges of the refund policy, with orders from a mock.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::harness::Deployment;
use crate::mock::{Answer, Mock, order, shop};
use crate::support::{reached, refund, small_refund, with, yes};

/// Asks for a refund of each order and agrees if asked. Checks where that leads, and gives the amounts refunded.
fn refunded(cases: &[(Value, &str, &str)]) -> Vec<Value> {
    let current = Arc::new(Mutex::new(Value::Null));
    let found = current.clone();
    let mock =
        Mock::new(move |it| if it.path == "find_order" { Answer::ok(found.lock().unwrap().clone()) } else { shop(it) });
    let deployment = Deployment::new();
    let mut wf = deployment.lines(refund(), &mock.flag());
    for (index, (order, reason, expected)) in cases.iter().enumerate() {
        *current.lock().unwrap() = order.clone();
        let session = index.to_string();
        let mut input = small_refund(&session);
        input["fill"]["reason"] = json!(reason);
        let mut turn = wf.send(input);
        if turn["expects"]["kind"] == "confirm" {
            turn = wf.send(yes(&session));
        }
        assert_eq!(reached(&turn), *expected, "{order}, {reason}");
    }
    mock.requests("issue_refund").iter().map(|it| it.args["amount"].clone()).collect()
}

fn aged(days: i64) -> Value {
    order(&json!("W1000001"), days)
}

#[test]
fn thirty_days_if_unwanted_and_otherwise_ninety() {
    let amounts = refunded(&[
        (aged(0), "unwanted", "done"),
        (aged(30), "unwanted", "done"),
        (aged(31), "unwanted", "too_late"),
        (aged(31), "damaged", "done"),
        (aged(90), "damaged", "done"),
        (aged(91), "damaged", "too_late"),
        (aged(90), "wrong_item", "done"),
        (aged(91), "wrong_item", "too_late"),
    ]);
    assert_eq!(amounts.len(), 5);
}

#[test]
fn a_cent_over_five_hundred_needs_a_supervisor() {
    let costing = |json: &str| with(aged(5), "total", serde_json::from_str::<Value>(json).unwrap());
    let amounts = refunded(&[
        (costing(r#""500.00""#), "damaged", "done"),
        (costing(r#""500.01""#), "damaged", "approve"),
        (costing("500"), "damaged", "done"),
        (costing("500.01"), "damaged", "approve"),
        (costing("19.99"), "damaged", "done"),
        (costing("4.35e1"), "damaged", "done"),
    ]);
    assert_eq!(amounts, ["500.00", "500.00", "19.99", "43.50"]);
}

#[test]
fn a_json_number_keeps_digits_that_a_float_would_lose() {
    let total: Value = serde_json::from_str("90071992547409.93").unwrap();
    let (deployment, mock) = (Deployment::new(), Mock::answering(&[Answer::ok(with(aged(5), "total", total))]));
    let mut wf = deployment.lines(refund(), &mock.flag());
    wf.send(small_refund("s"));
    assert_eq!(wf.send(yes("s"))["requests"][0]["args"]["amount"], "90071992547409.93");
}

#[test]
fn only_a_delivered_order_is_refunded() {
    let statuses = ["pending", "shipped", "cancelled", "refunded"].map(|status| with(aged(5), "status", status));
    let orders = statuses.into_iter().chain([with(aged(5), "delivered_on", Value::Null)]);
    assert!(refunded(&orders.map(|order| (order, "damaged", "not_delivered")).collect::<Vec<_>>()).is_empty());
}

#[test]
fn the_order_has_to_be_the_users_own() {
    let amounts = refunded(&[
        (with(aged(5), "email", "Ana@Example.COM"), "damaged", "done"),
        (with(aged(5), "email", "anna@example.com"), "damaged", "ask_order"),
        (with(aged(5), "id", "W1000002"), "damaged", "ask_order"),
        (Value::Null, "damaged", "ask_order"),
    ]);
    assert_eq!(amounts.len(), 1);
}
