//! `workflows/retail.ron`: its proofs notice a missing guard, and it works with a store that it does not own.

use std::fs;

use serde_json::{Value, json};

use crate::dice::Dice;
use crate::harness::{Deployment, repository};
use crate::mock::{Answer, Mock};
use crate::support::edited;

fn copy(deployment: &Deployment, file: &str, edit: (&str, &str)) -> &'static str {
    fs::create_dir_all(deployment.path("retail")).unwrap();
    for entry in fs::read_dir(repository("workflows/retail")).unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), deployment.path("retail").join(entry.file_name())).unwrap();
    }
    let path = deployment.path("retail").join(file);
    fs::write(&path, edited(&path, &[edit])).unwrap();
    deployment.write("retail.ron", &edited(repository("workflows/retail.ron"), &[]))
}

#[test]
fn its_rules_are_proved_and_its_tests_pass() {
    let (deployment, file) = (Deployment::new(), repository("workflows/retail.ron").display().to_string());
    deployment.wf(&["check", &file, "--strict"]).ok();
    deployment.wf(&["test", &file, "--cases", "200"]).ok();
}

#[test]
fn each_guard_is_needed_for_its_proof() {
    let guards = [
        ("orders.ron", "id in user.orders", "nobody else's order is read"),
        ("orders.ron", "order.user_id == user_id", "cancel_pending_order: nobody else's order"),
        ("orders.ron", "\"order.status in statuses\"", "return_delivered_order_items: only a delivered order"),
        ("orders.ron", "method in allowed", "refunded to the original method or a gift card"),
        ("exchange.ron", "covers(own, due)", "a gift card covers the difference"),
        ("exchange.ron", "other.available", "another available variant of the same product"),
    ];
    for (file, guard, rule) in guards {
        let deployment = Deployment::new();
        let always = if guard.starts_with('"') { "\"true\"" } else { "true" };
        let workflow = wf_lang::load_workflow(&deployment.path(copy(&deployment, file, (guard, always)))).unwrap();
        let open = wf_check::Analysis::of(&workflow).unproved();
        assert!(open.iter().any(|it| it.contains(rule)), "without `{guard}`: {open:?}");
    }
}

#[test]
fn prices_that_were_added_as_floats_are_exact() {
    let order = r##"{
        "order_id": "#W1", "user_id": "u", "status": "delivered", "address": ADDRESS, "fulfillments": [],
        "items": [
            {"name": "Mug", "product_id": "p", "item_id": "1", "price": 0.1, "options": {}},
            {"name": "Cup", "product_id": "q", "item_id": "2", "price": 0.2, "options": {}}
        ],
        "payment_history": [{"transaction_type": "payment", "amount": 0.30000000000000004, "payment_method_id": "g"}]
    }"##;
    let user = r##"{
        "name": {"first_name": "A", "last_name": "B"}, "email": "a@b.example", "address": ADDRESS, "orders": ["#W1"],
        "payment_methods": {"g": {"id": "g", "source": "gift_card", "balance": -5.684341886080802e-14}}
    }"##;
    let store = Mock::new(move |request| {
        let address = r#"{"address1": "1 A St", "city": "C", "state": "TX", "zip": "78701"}"#;
        let body =
            [("get_user_details", user), ("get_order_details", order)].into_iter().find(|it| it.0 == request.path);
        Answer::Http(200, body.map_or("\"u\"", |it| it.1).replace("ADDRESS", address))
    });
    let deployment = Deployment::new();
    let mut wf = deployment.lines(repository("workflows/retail.ron"), &store.flag());
    let mut say = |text: &str| -> Value { wf.send(json!({"session": "s", "text": text})) };
    assert_eq!(say("I want to return everything, a@b.example")["data"][0]["refund"], "0.30");
    say("yes");
    let sent = &store.requests("return_delivered_order_items")[0].args;
    assert_eq!(*sent, json!({"order_id": "#W1", "item_ids": ["1", "2"], "payment_method_id": "g"}));
}

#[test]
fn words_in_any_order_get_a_turn_and_write_nothing_unasked() {
    const WORDS: &str = "the my a one all both last second 2 10 750ml 16GB 1.5 for to into with but in and or not no without except \
        also keep add instead actually , , . : ? / % + order item bottle keyboard lamp boots sunglasses blue black frame lens size \
        waterproof backlight none cheapest largest ending 0002 #W2000001 #W9999999 1000000002 visa gift card paypal Suite 4 Oak St \
        Austin TX 78701 I'm name is Mia İ 5İ ß 東京 😀 default address the same it exchange return cancel";
    let leads: [&[&str]; 7] = [
        &[],
        &["I want to return something"],
        &["mia@example.com", "I want to exchange something"],
        &["mia@example.com", "exchange something in order #W2000001"],
        &["mia@example.com", "exchange the keyboard"],
        &["mia@example.com", "swap the keyboard for a clicky one and the lamp for the cheapest, on my visa"],
        &["mia@example.com", "I have moved"],
    ];
    let (deployment, mut dice, words) = (Deployment::new(), Dice::new(9), WORDS.split(' ').collect::<Vec<_>>());
    let mut wf = deployment.lines(repository("workflows/retail.ron"), &[]);
    for session in 0..210 {
        let salad: Vec<String> =
            (0..5).map(|_| (0..=dice.below(14)).map(|_| dice.pick(&words)).collect::<Vec<_>>().join(" ")).collect();
        for text in leads[session % leads.len()].iter().copied().chain(salad.iter().map(String::as_str)) {
            let turn = wf.send(json!({"session": session.to_string(), "text": text}));
            assert!(turn["say"].is_array() && turn["denied"].is_null(), "{text}: {turn}");
        }
    }
    wf.finish();
    let audit = deployment.wf(&["audit", "--json", "--tool", "exchange_delivered_order_items"]).json();
    assert_eq!(audit["entries"], json!([]));
}
