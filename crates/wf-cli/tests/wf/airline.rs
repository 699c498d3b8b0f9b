//! The airline workflow, on its own store.

use serde_json::json;

use crate::harness::{Deployment, repository};

#[test]
fn its_rules_are_proved_and_its_tests_pass() {
    let (deployment, file) = (Deployment::new(), repository("workflows/airline.ron").display().to_string());
    deployment.wf(&["check", &file, "--strict"]).ok();
    deployment.wf(&["test", &file, "--cases", "200"]).ok();
}

#[test]
fn a_trip_is_booked_upgraded_and_cancelled() {
    let deployment = Deployment::new();
    let mut wf = deployment.lines(repository("workflows/airline.ron"), &[]);
    let mut send = |mut input: serde_json::Value| {
        input["session"] = "s".into();
        wf.send(input)["say"].to_string()
    };
    let trip = json!({"id": "ravi_menon_1002", "origin": "JFK", "destination": "SEA", "flight_type": "one_way", "date": "2099-01-20"});
    send(json!({"start": "book", "fill": trip}));
    send(json!({"fill": {"cabin": "economy", "headcount": 1, "bags": 2, "insured": false}}));
    assert!(send(json!({"text": "the one that leaves before 8am"})).contains("$195.00"));
    assert!(send(json!({"confirm": true})).contains("NEW104"));
    send(json!({"start": "change_cabin", "fill": {"cabin": "business"}}));
    assert!(send(json!({"fill": {"trip": "NEW104"}})).contains("You pay $415.00"));
    send(json!({"confirm": true}));
    send(json!({"start": "cancel", "fill": {"reason": "other"}}));
    send(json!({"fill": {"trips": ["NEW104"]}}));
    assert!(send(json!({"confirm": true})).contains("$610.00 is on its way back"));
}
