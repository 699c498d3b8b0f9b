//! A damaged record: who is told, and what goes on working.

use redb::{ReadableDatabase, ReadableTable};
use serde_json::json;

use crate::harness::{Deployment, Lines};
use crate::service::{ADMIN, failure};
use crate::support::{eventually, reached, refund, small_refund, yes};

#[test]
fn a_damaged_record_stops_its_session_by_name_and_nothing_else() {
    damage_a_record(Lines::finish);
}

#[test]
fn so_does_one_that_is_found_after_a_kill() {
    damage_a_record(drop);
}

fn first_record(journal: &[u8]) -> Vec<u8> {
    let copy = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&copy, journal).unwrap();
    let (database, records) =
        (redb::Database::open(&copy).unwrap(), redb::TableDefinition::<u64, &[u8]>::new("records"));
    database.begin_read().unwrap().open_table(records).unwrap().get(0).unwrap().unwrap().value().to_vec()
}

fn damage_a_record(stop: fn(Lines)) {
    let deployment = Deployment::new();
    let mut wf = deployment.lines(refund(), &[]);
    for input in [json!({"session": "hurt", "text": "hello Quentin"}), small_refund("hurt"), small_refund("sound")] {
        wf.send(input);
    }
    stop(wf);
    let journal = deployment.path(".wf/journal.redb");
    let mut bytes = std::fs::read(&journal).unwrap();
    let first = first_record(&bytes);
    let places: Vec<_> = (0..bytes.len()).filter(|at| bytes[*at..].starts_with(&first)).collect();
    places.into_iter().for_each(|at| bytes[at + first.len() - 10] ^= 1);
    std::fs::write(&journal, bytes).unwrap();
    let service = deployment.serve(refund(), &[]);
    let (status, body) = service.message(&[], yes("hurt"));
    assert!(body["error"]["message"].as_str().unwrap().contains("hurt"), "{body}");
    assert_eq!(failure((status, body)), "500 session_damaged");
    assert_eq!(service.message(&[], yes("hurt")).0, 500);
    assert_eq!(service.log().matches("a session is damaged").count(), 1, "{}", service.log());
    let health = json!({"status": "session_damaged", "damaged_sessions": 1});
    assert_eq!(service.request("GET /healthz", &[], ""), (503, health.clone()));
    assert_eq!(service.request("GET /readyz", &[], ""), (200, health));
    assert_eq!(reached(&service.send(yes("sound"))), "done");
    assert!(deployment.wf(&["replay", "--all"]).finding().contains("session hurt does not replay"));
    let export = deployment.wf(&["export"]);
    assert!(export.err.contains("hurt") && export.finding().contains("{\"session\":{\"id\":\"sound\""));
    deployment.wf(&["backup", "copy"]).ok();
    deployment.wf(&["show", "hurt", "--data", "copy"]).refused("damaged");
    assert_eq!(service.request("DELETE /v1/sessions/hurt", &[ADMIN], "").0, 200);
    eventually(|| (service.request("GET /healthz", &[], "").0 == 200).then_some(()));
    deployment.wf(&["replay", "--all"]).ok();
}
