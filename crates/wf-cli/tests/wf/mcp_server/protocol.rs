//! Versions, bad messages and limits.

use serde_json::json;

use super::{Stdio, initialize, refund_call, request, status, tool};
use crate::harness::Deployment;
use crate::service::{Service, failure};
use crate::support::refund;

#[test]
fn each_version_is_spoken_and_an_unknown_one_is_told_which_are() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &[]);
    let post = |headers: &[&str], body: serde_json::Value| service.request("POST /mcp", headers, body.to_string());
    let discovered = service.mcp(&[], "server/discover", json!({})).1;
    let versions = discovered["result"]["supportedVersions"].as_array().unwrap();
    assert_eq!(versions[..], ["2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"]);
    for version in &versions[1..] {
        assert_eq!(
            post(&[], initialize(version.as_str().unwrap(), json!({}))).1["result"]["protocolVersion"],
            *version
        );
    }
    assert_eq!(post(&[], initialize("2099-01-01", json!({}))).1["result"]["protocolVersion"], "2025-11-25");
    let later = request(1, "tools/list", json!({"_meta": {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}}));
    let (code, refusal) = post(&["MCP-Protocol-Version: 2099-01-01", "Mcp-Method: tools/list"], later);
    assert_eq!((code, &refusal["error"]["data"]["supported"]), (400, &json!(versions)));
    let (code, refusal) = service.mcp(&["Mcp-Name: order_status"], "tools/call", refund_call());
    assert_eq!((code, &refusal["error"]["code"]), (400, &json!(-32020)));
    assert_eq!(service.mcp(&[], "resources/list", json!({})).0, 404);
    assert_eq!(failure(service.request("GET /mcp", &[], "")), "405 method_not_allowed");
}

#[test]
fn a_bad_line_gets_an_error_and_the_next_is_served() {
    let deployment = Deployment::new();
    let mut wf = Stdio::start(&deployment, &[refund(), "--max-message", "100"], json!({}));
    let call = |params| request(1, "tools/call", params).to_string().into_bytes();
    for (line, code) in [
        (b"{\"jsonrpc\": \"2.0\", \"id\": 1, \"method\": \"\xff\"}".to_vec(), -32700),
        (b"[]".to_vec(), -32700),
        (format!("{{\"params\": {}", "[".repeat(1_000)).into_bytes(), -32700),
        (br#"{"id": 1, "method": "ping"}"#.to_vec(), -32600),
        (br#"{"jsonrpc": "2.0", "id": {}, "method": "ping"}"#.to_vec(), -32600),
        (br#"{"jsonrpc": "2.0", "id": 1, "method": "prompts/list"}"#.to_vec(), -32601),
        (call(json!(7)), -32602),
        (call(tool("refund", json!([]))), -32602),
        (call(tool("refund", json!({"email": "x".repeat(10_000)}))), -32600),
    ] {
        wf.0.write(&line);
        assert_eq!(wf.0.read()["error"]["code"], code, "{}", String::from_utf8_lossy(&line));
    }
    assert_eq!(status(&wf.call(tool("refund", json!({"email": "x".repeat(200)})))), "too_large");
    assert_eq!(status(&wf.call(tool("refund", json!({})))), "needs_input");
    wf.0.finish();
}

#[test]
fn a_client_can_have_only_so_many_questions_open() {
    let deployment = Deployment::new();
    let mut wf = Stdio::start(&deployment, &[refund()], json!({"elicitation": {}}));
    let asked: Vec<_> = (1..=64).map(|id| wf.call_that_asks(id, refund_call())).collect();
    assert_eq!(wf.0.send(request(64, "tools/call", refund_call()))["error"]["code"], -32600);
    assert_eq!(wf.0.send(request(65, "tools/call", refund_call()))["error"]["code"], -32000);
    assert_eq!(wf.answer(&asked[0], json!({"action": "decline"}))["id"], 1);
    wf.call_that_asks(65, refund_call());
}

#[test]
fn the_route_has_the_checks_and_limits_of_the_other_client_routes() {
    let deployment = Deployment::new();
    let run = ["run", refund(), "--allow-origin", "https://shop.example", "--visitors", "--daily-mib", "1"];
    let service = Service::spawn(deployment.command().env("WF_CLIENT_TOKEN", "c").args(run));
    let client = "Authorization: Bearer c";
    let list = |headers: &[&str]| failure(service.mcp(headers, "tools/list", json!({})));
    assert_eq!(list(&["Origin: https://shop.example"]), "401 unauthorized");
    assert_eq!(list(&[client, "Origin: https://other.example"]), "403 forbidden");
    assert_eq!(failure(service.request("POST /mcp", &[client], " ".repeat(400_000))), "413 too_large");
    let long = request(1, "tools/call", tool("refund", json!({}))).to_string() + &" ".repeat(390_000);
    assert_eq!([(); 3].map(|()| service.request("POST /mcp", &[client], &long).0), [200, 200, 429]);
}
