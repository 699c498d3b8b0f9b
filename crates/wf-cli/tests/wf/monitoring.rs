//! Metrics, JSON logs and the OpenAPI document.

use serde_json::{Value, json};

use crate::harness::Deployment;
use crate::service::ADMIN;
use crate::support::{large_refund, refund, small_refund, yes};

#[test]
fn metrics_count_what_happened() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &[]);
    for input in [small_refund("a"), yes("a"), large_refund("b"), yes("b")] {
        service.send(input);
    }
    service.message(&[], json!({"session": "a", "start": "nothing"}));
    let metrics = service.raw("GET /metrics", &[ADMIN]);
    for line in [
        r#"wf_turns_total{workflow="refund"} 4"#,
        r#"wf_tool_calls_total{workflow="refund",tool="issue_refund",outcome="ok"} 1"#,
        r#"wf_flows_ended_total{workflow="refund",flow="refund",outcome="done"} 1"#,
        r#"wf_sessions{status="approval"} 1"#,
        r#"wf_http_requests_total{operation="sendMessage",status="400"} 1"#,
        "wf_turn_duration_seconds_count 4",
        "wf_commit_duration_seconds_count 5",
        "wf_journal_up 1",
        "# EOF",
    ] {
        assert!(metrics.lines().any(|it| it == line), "no {line} in {metrics}");
    }
}

#[test]
fn every_line_of_a_json_log_is_json() {
    let deployment = Deployment::new();
    let service = deployment.serve(deployment.edited_refund(&[]), &["--log-format", "json"]);
    service.send(small_refund("s"));
    deployment.write("refund.ron", "Workflow(");
    crate::support::eventually(|| service.log().contains("refused").then_some(()));
    let lines: Vec<Value> = service.stop().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(
        lines.iter().all(|it| ["timestamp", "level", "message"].iter().all(|key| it[key].is_string())),
        "{lines:?}"
    );
    let replied = lines.iter().find(|it| it["message"] == "replied").unwrap();
    assert_eq!([&replied["span"]["session"], &replied["state"]], ["s", "confirm"]);
    let failed = deployment.wf(&["show", "nobody", "--log-format", "json"]);
    assert_eq!(serde_json::from_str::<Value>(&failed.err).unwrap()["level"], "ERROR");
}
