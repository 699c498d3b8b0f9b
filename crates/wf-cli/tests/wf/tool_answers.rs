//! A write is done only if its answer says so, and refused only if it cannot have run.

use std::sync::Mutex;

use serde_json::{Value, json};

use crate::harness::Deployment;
use crate::jobs::came_to;
use crate::mock::{Answer, Mock, Request};
use crate::support::{payment, reached, yes};

/// It answers with its argument `body`, whose bytes are listed so that no word of it is among the arguments.
fn parrot() -> Mock {
    Mock::new(|request| Answer::Http(200, String::from_utf8(body_of(&request.args)).unwrap()))
}

fn body_of(args: &Value) -> Vec<u8> {
    serde_json::from_value(args["body"].clone()).unwrap()
}

fn saying(body: &str) -> Value {
    json!({"body": body.as_bytes()})
}

const BODY: &str = "body: List<Int>";

#[test]
fn a_200_that_reports_an_error_is_not_done_and_not_sent_again() {
    let (deployment, server) = (Deployment::new(), parrot());
    let mut wf =
        deployment.lines(deployment.jobs("", &[("pay", BODY, r#"Write idempotent_for: "1h""#)]), &server.flag());
    let errors = [
        (r#"{"ok": false, "error": "card_declined"}"#, "card_declined"),
        (r#"{"Success": "false"}"#, "Success"),
        (r#"{"error": {"code": 51, "message": "No funds"}}"#, "No funds"),
        (r#"{"errors": [{"message": "locked"}], "data": null}"#, "locked"),
        (r#"{"errorCode": 7}"#, "errorCode"),
        (r#"{"id": "P1", "status": "FAILED"}"#, "FAILED"),
        (r#"{"payment_status": "card_declined"}"#, "card_declined"),
        (r#"{"resultCode": "Refused"}"#, "Refused"),
        (r#"{"statusCode": 500, "body": "oops"}"#, "500"),
        (r#"{"result": {"ok": false}}"#, "`ok` is false"),
        (r#"{"data": {"pay": {"userErrors": [{"message": "too much"}]}}}"#, "too much"),
        (r#"[{"success": true}, {"success": false}]"#, "success"),
        (r#""Error: no such card""#, "no such card"),
        ("false", "false"),
    ];
    for (body, cause) in errors {
        came_to(&wf.call("pay", saying(body)), "unknown", cause);
    }
    assert_eq!(server.count(), errors.len());
    for body in [
        "",
        "true",
        r#"{"ok": true, "error": null, "errors": [], "failed": 0, "failure_reason": ""}"#,
        r#"{"errcode": 0, "errmsg": "ok", "error": {"code": 0, "message": "No error"}}"#,
        r#"{"status": "cancelled", "code": 200, "message": "3 sent, 0 failed"}"#,
        r#"{"status": "paid", "previous_attempt": {"status": "failed"}, "reason": "delivery failed"}"#,
        r#""Errors: none""#,
    ] {
        assert_eq!(wf.call("pay", saying(body))["outcome"], "ok", "{body}");
    }
}

#[test]
fn an_answer_may_repeat_what_the_write_was_for() {
    let (deployment, server) = (Deployment::new(), Mock::answering(&[Answer::ok(json!({"status": "rejected"}))]));
    let tools = [("reject_claim", "", "Write"), ("set", "status: Text", "Write")];
    let mut wf = deployment.lines(deployment.jobs("", &tools), &server.flag());
    wf.result("reject_claim", json!({}));
    wf.result("set", json!({"status": "rejected"}));
    came_to(&wf.call("set", json!({"status": "the first was rejected"})), "unknown", "rejected");
}

#[test]
fn a_declared_field_is_the_workflows_own_business_only_if_it_reads_it() {
    let server = Mock::answering(&[Answer::ok(json!({"id": "P1", "status": "failed", "error": "no funds"}))]);
    for (fields, say, end) in [
        (r#""id": "Text""#, "{{ receipt.id }}", "pay"),
        (r#""id": "Text", "status": "Text""#, "{{ receipt.id }}", "pay"),
        (r#""id": "Text", "status": "Text""#, "{{ receipt.status }}", "done"),
    ] {
        let deployment = Deployment::new();
        let edits = [(r#""id": "Text""#, fields), ("{{ receipt.id }}", say)];
        let file =
            deployment.write("pay.ron", &crate::support::edited(deployment.path(deployment.payment("")), &edits));
        let mut wf = deployment.lines(file, &server.flag());
        wf.send(payment("s"));
        let turn = wf.send(yes("s"));
        assert_eq!((reached(&turn), turn["say"].to_string().contains("PAID")), (end, end == "done"), "{turn}");
    }
}

#[test]
fn a_read_may_find_a_failure_but_an_error_is_no_empty_record() {
    let (deployment, server) = (Deployment::new(), parrot());
    let file = deployment
        .jobs(r#"types: {"Job": Record({"id": "Text?"})},"#, &[("find", BODY, r#"returns: "Job", attempts: 1"#)]);
    let mut wf = deployment.lines(file, &server.flag());
    assert_eq!(wf.result("find", saying(r#"{"id": "J1", "status": "failed"}"#)), json!({"id": "J1"}));
    came_to(&wf.call("find", saying(r#"{"error": "expired token"}"#)), "failed", "expired token");
}

#[test]
fn a_tool_can_say_where_success_is_stated() {
    let (deployment, server) = (Deployment::new(), parrot());
    let tools = [
        ("pay", BODY, r#"Write success: (at: "steps.0.code", is: [0, "00"], refused: [51, false])"#),
        ("log", BODY, r#"Write success: (at: "id")"#),
    ];
    let mut wf = deployment.lines(deployment.jobs("", &tools), &server.flag());
    let mut pay = |code: &str| wf.call("pay", saying(&format!(r#"{{"steps": [{{"code": {code}}}], "card": "4111"}}"#)));
    assert!(pay("0")["outcome"] == "ok" && pay(r#""00""#)["outcome"] == "ok");
    came_to(&pay("false"), "refused", "`steps.0.code` is false");
    came_to(&pay("96"), "unknown", "`steps.0.code` is 96");
    assert!(!pay("51")["error"].to_string().contains("4111"));
    wf.result("log", saying(r#"{"id": 7, "error": "the one that was logged"}"#));
    for body in ["", "{}", r#"{"id": ""}"#, r#"{"id": "ERROR"}"#] {
        came_to(&wf.call("log", saying(body)), "unknown", "`id` is");
    }
    for (declared, cause) in [
        (r#"Write success: (at: "a..b")"#, "names a field"),
        (r#"Write success: (at: "a", is: [1], refused: [1])"#, "in `is` too"),
        (r#"Write success: (at: "a"), via: Sql(db: "d", query: "delete from t")"#, "is for a web service"),
    ] {
        let file = deployment.jobs(r#"databases: {"d": Sqlite(path: "d")},"#, &[("pay", "", declared)]);
        let exit = deployment.wf(&["run", file, "--json"]);
        assert!(exit.code == Some(1) && exit.err.contains(cause), "{exit:?}");
    }
}

#[test]
fn a_proxys_status_for_a_broken_request_is_no_refusal() {
    let (deployment, server) = (Deployment::new(), Mock::answering(&[499, 460, 422].map(Answer::status)));
    let mut wf = deployment.lines(deployment.jobs("", &[("pay", "", "Write")]), &server.flag());
    for outcome in ["unknown", "unknown", "refused"] {
        came_to(&wf.call("pay", json!({})), outcome, "HTTP 4");
    }
}

#[test]
fn a_program_that_exits_with_0_may_still_report_an_error() {
    let deployment = Deployment::new();
    let file = deployment.jobs("", &[("pay", "", r#"Write timeout: "1m", via: Command(run: ["cat", "output"])"#)]);
    let mut wf = deployment.lines(file, &[]);
    for (output, outcome) in [
        ("{\n  \"ok\": false\n}\n", "unknown"),
        ("Connecting\n{\"error\": \"card_declined\"}\n", "unknown"),
        ("Connecting\nPayment failed.\n", "unknown"),
        ("Error: busy, trying again\nPaid.\n", "ok"),
        ("", "ok"),
    ] {
        deployment.write("output", output);
        assert_eq!(wf.call("pay", json!({}))["outcome"], outcome, "{output}");
    }
}

/// An MCP server with sessions, whose tool answers with the fields in its argument `body`. With none, the tool runs and
/// the session ends. Its `session` is the only one that it knows.
fn mcp(request: &Request, session: &Mutex<u32>) -> Answer {
    let (message, mut session) = (&request.args, session.lock().unwrap());
    let mut answer = match message["method"].as_str() {
        None => return Answer::status(405),
        Some(_) if request.headers.get("mcp-session-id").is_some_and(|it| *it != session.to_string()) => {
            return Answer::status(404);
        }
        Some(_) if message["id"].is_null() => return Answer::status(202),
        Some("initialize") => json!({"result": {
            "protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "bank", "version": "1"},
        }}),
        Some("tools/list") => json!({"result": {"tools": [{"name": "pay", "inputSchema": {"type": "object"}}]}}),
        Some("tools/call") => match serde_json::from_slice(&body_of(&message["params"]["arguments"])) {
            Ok(answer) => answer,
            Err(_) => {
                *session += 1;
                return Answer::status(404);
            }
        },
        Some(_) => json!({"error": {"code": -32601, "message": "no such method"}}),
    };
    (answer["jsonrpc"], answer["id"]) = ("2.0".into(), message["id"].clone());
    let headers = format!("Content-Type: application/json\r\nMcp-Session-Id: {session}");
    Answer::Headed(200, headers.leak(), answer.to_string())
}

#[test]
fn an_mcp_write_that_may_have_run_is_neither_refused_nor_done_nor_sent_again() {
    static SESSION: Mutex<u32> = Mutex::new(0);
    let (deployment, server) = (Deployment::new(), Mock::new(|request| mcp(request, &SESSION)));
    let tools = [
        ("pay", BODY, r#"Write timeout: "1m", via: Mcp(server: "bank", errors_refuse: true)"#),
        ("book", BODY, r#"Write returns: "Text", timeout: "1m", via: Mcp(server: "bank", tool: "pay")"#),
        ("find", BODY, r#"returns: "Text", timeout: "1m", via: Mcp(server: "bank", tool: "pay")"#),
    ];
    let file = deployment.jobs(&format!(r#"servers: {{"bank": Http(url: "{}/mcp")}},"#, server.url), &tools);
    let mut wf = deployment.lines(file, &[]);
    let invalid = |code: i32| json!({"error": {"code": code, "message": "it does not fit"}}).to_string();
    let text = |text: &str, is_error: bool| {
        json!({"result": {"content": [{"type": "text", "text": text}], "isError": is_error}}).to_string()
    };
    let structured = json!({"result": {"content": [], "structuredContent": {"ok": false}}}).to_string();
    let calls = [
        ("pay", invalid(-32602), "unknown"),
        ("pay", invalid(-32601), "unknown"),
        ("pay", invalid(-32600), "unknown"),
        ("find", invalid(-32602), "refused"),
        ("pay", text("too much", true), "refused"),
        ("pay", text("Output validation error: 'id' is a required property", true), "unknown"),
        ("pay", text(r#"{"error": "card_declined"}"#, false), "unknown"),
        ("book", text("Error: no seats", false), "unknown"),
        ("pay", structured, "unknown"),
        ("pay", String::new(), "unknown"),
        ("pay", text("Paid.", false), "ok"),
    ];
    for (tool, answer, outcome) in &calls {
        assert_eq!(wf.call(tool, saying(answer))["outcome"], *outcome, "{answer}");
    }
    // A session that expired meanwhile is found out before the write is sent.
    *SESSION.lock().unwrap() += 1;
    assert_eq!(wf.result("book", saying(&text("B1", false))), "B1");
    assert_eq!(server.all().iter().filter(|it| it.args["method"] == "tools/call").count(), calls.len() + 1);
}
