//! More of what the release of format 1 stored in `tests/format-1`: conversations in free text, a PostgreSQL journal, a
//! memory and a catalogue. Those files never change.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{Deployment, Lines, repository};
use crate::postgres::{new_database, url};
use crate::support::{Exit, each, refund};

fn fixture(name: &str) -> String {
    repository("tests/format-1").join(name).display().to_string()
}

/// It has just these sessions, with so many turns each, and all of them replay.
#[track_caller]
fn is_whole(deployment: &Deployment, sessions: &[(&str, usize)]) {
    let turns = |session: &str| deployment.show(session)["turns"].as_array().unwrap().len();
    let found: Vec<_> = deployment.sessions(&[]).iter().map(|it| (it.clone(), turns(it))).collect();
    assert_eq!(json!(found), json!(sessions));
    assert_eq!(deployment.wf(&["replay", "--all", "--json"]).json()["same"], sessions.len());
}

fn imported(export: &str) -> Deployment {
    let deployment = Deployment::new();
    deployment.wf(&["import", &fixture(export)]).ok();
    deployment
}

/// The writes that these messages lead to, each as its tool and arguments.
#[track_caller]
fn writes(wf: &mut Lines, session: &str, messages: &[&str]) -> Value {
    let mut writes = vec![];
    for text in messages {
        let turn = wf.send(json!({"session": session, "text": text}));
        let calls = turn["calls"].as_array().unwrap_or_else(|| panic!("{turn}"));
        for call in calls.iter().filter(|call| call["key"].is_string()) {
            assert_eq!(call["outcome"], "ok", "{turn}");
            writes.push(json!([call["tool"], call["args"]]));
        }
    }
    writes.into()
}

#[test]
fn retail_conversations_go_on_to_their_writes() {
    let deployment = imported("retail.jsonl");
    is_whole(&deployment, &[("choosing", 2), ("confirming", 11), ("exchanged", 13), ("queued", 8), ("suspended", 9)]);
    let mut wf = deployment.lines(repository("workflows/retail.ron"), &[]);
    let cancelled = |order: &str, reason: &str| json!(["cancel_pending_order", {"order_id": order, "reason": reason}]);
    let moved = |user: &str, street: &str, city: &str, state: &str, zip: &str| {
        json!(["modify_user_address", {
            "user_id": user, "address1": street, "address2": "", "city": city, "state": state, "country": "USA", "zip": zip,
        }])
    };
    assert_eq!(
        writes(&mut wf, "choosing", &["the second one", "I ordered it by mistake", "yes"]),
        json!([cancelled("#W2000005", "ordered by mistake")])
    );
    // Both the item and the method were corrected.
    let returned = json!({"order_id": "#W2000002", "item_ids": ["1000000004"], "payment_method_id": "paypal_1100002"});
    assert_eq!(writes(&mut wf, "confirming", &["yes"]), json!([["return_delivered_order_items", returned]]));
    assert_eq!(
        writes(&mut wf, "suspended", &["the first one", "yes", "yes"]),
        json!([
            moved("mia_okafor", "7 Harbor Walk", "San Diego", "CA", "92101"),
            ["modify_pending_order_payment", {"order_id": "#W2000004", "payment_method_id": "paypal_1100002"}],
        ])
    );
    assert_eq!(
        writes(&mut wf, "queued", &["I no longer need it", "yes", "5 Bay Road, Reno, Nevada 89501", "yes"]),
        json!([cancelled("#W2000006", "no longer needed"), moved("leo_brown", "5 Bay Road", "Reno", "NV", "89501")])
    );
    wf.finish();
    is_whole(&deployment, &[("choosing", 5), ("confirming", 12), ("exchanged", 13), ("queued", 12), ("suspended", 12)]);
}

/// Those of `refund.jsonl`. `journal.sql` has the same conversations.
const REFUND_SESSIONS: [(&str, usize); 5] = [
    ("refund-choosing", 1),
    ("refund-confirming", 12),
    ("refund-queued", 2),
    ("refund-suspended", 11),
    ("refunded", 13),
];

fn refunds_go_on(deployment: &Deployment) {
    let mut wf = deployment.lines(refund(), &[]);
    let refunded = |order: &str, amount: &str, reason: &str| json!(["issue_refund", {"order_id": order, "amount": amount, "reason": reason}]);
    // It was offered three flows. With no task it takes the current version, which drops the offer, so this names one.
    assert_eq!(
        writes(&mut wf, "refund-choosing", &["I want a refund for W1000001", "ana@example.com", "damaged", "yes"]),
        json!([refunded("W1000001", "49.90", "damaged")])
    );
    assert_eq!(writes(&mut wf, "refund-confirming", &["yes"]), json!([refunded("W1000006", "120.00", "wrong_item")]));
    assert_eq!(
        writes(&mut wf, "refund-suspended", &["yes", "damaged", "yes"]),
        json!([["cancel_order", {"order_id": "W1000003"}], refunded("W1000002", "89.00", "damaged")])
    );
    assert_eq!(
        writes(&mut wf, "refund-queued", &["damaged", "yes"]),
        json!([refunded("W1000008", "500.00", "damaged")])
    );
    let status = wf.send(json!({"session": "refund-queued", "text": "cho@example.com"}));
    assert_eq!(status["calls"][0]["args"], json!({"order_id": "W1000009"}), "{status}");
    wf.finish();
    assert_eq!(deployment.refunds(), ["W1000001 49.90", "W1000006 120.00", "W1000002 89.00", "W1000008 500.00"]);
    deployment.wf(&["replay", "--all"]).ok();
}

#[test]
fn refund_conversations_go_on_to_their_writes() {
    let deployment = imported("refund.jsonl");
    is_whole(&deployment, &REFUND_SESSIONS);
    refunds_go_on(&deployment);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn real_postgres_opens_its_journal_and_goes_on() {
    let store = url("POSTGRES_URL", &new_database());
    Exit::of(Command::new("psql").args([&store, "-Xq", "-v", "ON_ERROR_STOP=1", "-f", &fixture("journal.sql")])).ok();
    let deployment = Deployment { store: Some(store), ..Deployment::new() };
    is_whole(&deployment, &[&[("once", 1)], &REFUND_SESSIONS[..]].concat());
    refunds_go_on(&deployment);
    let again = deployment.lines(refund(), &[]).send(json!({"session": "once", "id": "m1", "text": "I want a refund"}));
    assert_eq!(again["turn"], 1, "the input's id is still known");
}

/// A data folder with these files in it.
fn holding(files: &[&str]) -> Deployment {
    let deployment = Deployment::new();
    fs::create_dir(deployment.path(".wf")).unwrap();
    for file in files {
        fs::copy(fixture(file), deployment.path(".wf").join(file)).unwrap();
    }
    deployment
}

#[test]
fn a_memory_is_whole_and_can_be_searched_and_changed() {
    let deployment = holding(&["memory.sqlite"]);
    let records = |lines: String| {
        let mut all: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        all.sort_by_key(|record| record["id"].to_string());
        all
    };
    let stored = records(fs::read_to_string(fixture("memory.jsonl")).unwrap());
    assert_eq!((records(deployment.wf(&["memory", "export"]).ok()), 5), (stored.clone(), stored.len()));

    let mut wf = deployment.lines(fixture("kettles.ron"), &[]);
    let notes = |wf: &mut Lines, query: &str| wf.result("notes", json!({"subject": "ana", "query": query}));
    assert_eq!(notes(&mut wf, "cafe"), json!([{"value": "runs a café in 東京", "origin": "said"}]));
    assert_eq!(notes(&mut wf, "tier"), json!([{"value": "tier 2", "origin": "fact"}]));
    assert_eq!(
        wf.result("wishes", json!({"subject": "ana"})),
        json!([{"value": {"body": "glass", "budget": "60.00"}}])
    );
    assert_eq!(each(&notes(&mut wf, "tea"), "value"), ["green tea"]);
    wf.result("note", json!({"subject": "ana", "key": "drink", "value": "white tea"}));
    assert_eq!(each(&notes(&mut wf, "tea"), "value"), ["white tea"], "the key replaces the stored record");
}

#[test]
fn a_catalogue_is_whole_and_can_be_searched_and_quoted() {
    let deployment = holding(&["kettles.stock.products.sqlite", "kettles.stock.reviews.sqlite"]);
    let mut wf = deployment.lines(fixture("kettles.ron"), &[]);
    let mut found = |filter: Value| wf.result("search", json!({"filter": filter}))["items"].take();
    let fields = ["id", "name", "brand", "price", "watts", "weight", "cordless", "body"];
    let rows: Value =
        found(json!({})).as_array().unwrap().iter().map(|it| json!(fields.map(|name| &it[name]))).collect();
    assert_eq!(
        rows,
        json!([
            ["K4", "Plain Kettle", null, "12.50", 1800, null, false, "glass"],
            ["K3", "Tamsin Travel", "Tamsin", "19.99", 1000, 0.55, false, "steel"],
            ["K1", "Brühl Classic", "Brühl", "39.90", 2200, 1.15, true, "steel"],
            ["K2", "Brühl Clear", "Brühl", "54.00", 2400, 1.4, true, "glass"],
        ])
    );
    assert_eq!(each(&found(json!({"brand": {"any": ["bruhl"]}, "price": {"below": "50.00"}})), "id"), ["K1"]);
    assert_eq!(each(&found(json!({"body": {"any": ["glass"]}, "cordless": true})), "id"), ["K2"]);
    for (id, topic, text, source) in [
        ("K1", "lid", "The lid rattles.", "review on line 2 by Ana, rated 4"),
        ("K3", "handle", "The handle gets hot.", "review on line 3 by Ben, rated 2"),
    ] {
        let inquiry = json!({
            "kind": "question", "ids": [id], "names": [], "fields": [], "topic": [topic], "opinion": true,
            "text": format!("how is the {topic}?"),
        });
        let answer = wf.result("inquire", json!({"inquiry": inquiry}));
        assert_eq!(answer["entries"][0]["quotes"], json!([{"text": text, "source": source}]));
    }
}
