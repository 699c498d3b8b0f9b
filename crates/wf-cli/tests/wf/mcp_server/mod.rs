//! The worker as an MCP server. The clients here send exactly what they are given; `sdks` has the official ones.

mod consent;
mod protocol;
mod sdks;
mod tasks;

use serde_json::{Value, json};

use crate::harness::{Deployment, Lines};
use crate::service::Service;
use crate::support::{small_refund, with};

const CONTINUE: &str = "wf-continue";
const QUESTION: &str = "Refund $49.90 for order W1000001 (headphones, damaged)?";

fn request(id: u64, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

fn initialize(version: &str, capabilities: Value) -> Value {
    let client = json!({"name": "test", "version": "1"});
    request(0, "initialize", json!({"protocolVersion": version, "capabilities": capabilities, "clientInfo": client}))
}

fn tool(name: &str, arguments: Value) -> Value {
    json!({"name": name, "arguments": arguments})
}

/// Leads to [`QUESTION`].
fn refund_call() -> Value {
    tool("refund", small_refund("")["fill"].take())
}

/// Goes on from a result.
fn next_call(result: &Value, arguments: Value) -> Value {
    tool(CONTINUE, with(arguments, "wf_session", result["structuredContent"]["wf_session"].clone()))
}

fn accept() -> Value {
    json!({"action": "accept", "content": {"confirm": true}})
}

/// A result's status, or its error's code.
#[track_caller]
fn status(result: &Value) -> &str {
    let content = &result["structuredContent"];
    content["status"].as_str().or(content["error"]["code"].as_str()).unwrap_or_else(|| panic!("{result}"))
}

/// A client of 2025-11-25, on stdio.
struct Stdio(Lines);

impl Stdio {
    fn start(deployment: &Deployment, args: &[&str], capabilities: Value) -> Self {
        let mut lines = Lines::spawn(deployment.command().args(["run", "--mcp"]).args(args));
        assert_eq!(lines.send(initialize("2025-11-25", capabilities))["result"]["protocolVersion"], "2025-11-25");
        lines.write(r#"{"jsonrpc": "2.0", "method": "notifications/initialized"}"#);
        Self(lines)
    }

    /// A call that asks the user nothing.
    #[track_caller]
    fn call(&mut self, call: Value) -> Value {
        let mut answer = self.0.send(request(1, "tools/call", call));
        assert!(answer["result"].is_object(), "{answer}");
        answer["result"].take()
    }

    /// A call that asks the user. Gives that request.
    #[track_caller]
    fn call_that_asks(&mut self, id: u64, call: Value) -> Value {
        let asked = self.0.send(request(id, "tools/call", call));
        assert_eq!(asked["method"], "elicitation/create", "{asked}");
        asked
    }

    /// Gives the next message.
    fn answer(&mut self, asked: &Value, result: Value) -> Value {
        self.0.send(json!({"jsonrpc": "2.0", "id": asked["id"], "result": result}))
    }
}

impl Service {
    /// A request of 2026-07-28, from a client that can elicit.
    fn mcp(&self, headers: &[&str], method: &str, params: Value) -> (u16, Value) {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {"elicitation": {"form": {}}},
        });
        let named = [format!("Mcp-Method: {method}"), format!("Mcp-Name: {}", params["name"].as_str().unwrap_or("-"))];
        let headers = [headers, &["MCP-Protocol-Version: 2026-07-28", &named[0], &named[1]]].concat();
        self.request("POST /mcp", &headers, request(1, method, with(params, "_meta", meta)).to_string())
    }

    #[track_caller]
    fn call(&self, headers: &[&str], call: Value) -> Value {
        let (status, mut answer) = self.mcp(headers, "tools/call", call);
        assert!(status == 200 && answer["result"].is_object(), "{answer}");
        answer["result"].take()
    }

    /// Answers the question that is the result `asked`.
    #[track_caller]
    fn answer(&self, headers: &[&str], asked: &Value, answer: Value) -> Value {
        assert_eq!(asked["resultType"], "input_required", "{asked}");
        let call = with(refund_call(), "requestState", asked["requestState"].clone());
        self.call(headers, with(call, "inputResponses", json!({"confirm": answer})))
    }
}
