//! Tools at an MCP server that is built on the official Python SDK. `.ci/servers` installs it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::harness::{Deployment, Lines, repository};
use crate::jobs::{Job, all_end, came_to, job};

const TYPES: &str = r#"types: {
    "Status": OneOf(["open", "shipped"]),
    "Order": Record({"id": "Text", "total": "Money", "status": "Status", "note": "Text?"}),
    "Wrong": Record({"total": "Bool"}), "Sure": Record({"note": "Text"}), "Few": OneOf(["open"]), "Short": Record({"status": "Few"}),
},"#;
const TOOLS: [Job<'_>; 8] = [
    ("split", "text: Text", r#"returns: "List<Text>", timeout: "1m", via: Mcp(server: "shop")"#),
    ("find_order", "id: Text", r#"returns: "Order", timeout: "1m", via: Mcp(server: "shop")"#),
    (
        "sum",
        "amounts: List<Decimal>, times: Int?",
        r#"returns: "Decimal", timeout: "1m", via: Mcp(server: "shop", tool: "add")"#,
    ),
    ("variable", "name: Text", r#"returns: "Text?", timeout: "1m", via: Mcp(server: "shop")"#),
    ("pay", "amount: Money", r#"Write returns: "Text", timeout: "1m", via: Mcp(server: "shop", key: "request_id")"#),
    (
        "pay_whole",
        "amount: Money",
        r#"Write timeout: "1m", via: Mcp(server: "shop", tool: "pay", key: "request_id", errors_refuse: true)"#,
    ),
    ("misbehave", "how: Text", r#"returns: "Text", attempts: 1, timeout: "1m", via: Mcp(server: "shop")"#),
    (
        "briefly",
        "how: Text",
        r#"returns: "Text", attempts: 1, timeout: "3s", via: Mcp(server: "shop", tool: "misbehave")"#,
    ),
];

fn program() -> [String; 2] {
    let python = std::env::var("MCP_PYTHON").expect("MCP_PYTHON names no Python with the SDK; run .ci/servers");
    [python, repository("tests/mcp/server.py").to_str().unwrap().to_owned()]
}

fn over_stdio(deployment: &Deployment, tools: &[Job<'_>]) -> &'static str {
    deployment
        .jobs(&format!(r#"{TYPES} servers: {{"shop": Stdio(run: {:?}, env: {{"GIVEN": "yes"}})}},"#, program()), tools)
}

/// Killed when dropped.
struct HttpServer(Child);

impl Drop for HttpServer {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn over_http(deployment: &Deployment, form: &str) -> (HttpServer, Lines) {
    let ([python, script], mut port) = (program(), String::new());
    let mut child = Command::new(python).args([&script, form]).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut port).unwrap();
    let server = format!(r#"{TYPES} servers: {{"shop": Http(url: "http://127.0.0.1:{}/mcp")}},"#, port.trim());
    (HttpServer(child), deployment.lines(deployment.jobs(&server, &TOOLS), &[]))
}

fn works(wf: &mut Lines) {
    let order = wf.result("find_order", json!({"id": "W1"}));
    assert_eq!(order, json!({"id": "W1", "total": "49.90", "status": "open", "note": null}));
    assert_eq!(wf.result("sum", json!({"amounts": ["0.25", 2]})).to_string().trim_matches('"'), "2.25");
    came_to(&wf.call("find_order", json!({"id": "absent"})), "refused", "no such order");
    let lists = ["", "a", "a b"].map(|text| wf.result("split", json!({"text": text})));
    assert_eq!(lists, [json!([]), json!(["a"]), json!(["a", "b"])]);
    let paid = wf.call("pay", json!({"amount": "19.90"}));
    assert_eq!(paid["result"], format!("19.9 under {}", paid["key"].as_str().unwrap()));
    came_to(&wf.call("pay", json!({"amount": 500})), "unknown", "too much");
    came_to(&wf.call("pay_whole", json!({"amount": 500})), "refused", "too much");
}

#[test]
#[ignore = "needs the MCP SDK"]
fn real_mcp_over_stdio() {
    let deployment = Deployment::new();
    let mut wf = deployment.lines_with(over_stdio(&deployment, &TOOLS), &[("SECRET", "kept")]);
    works(&mut wf);
    assert_eq!(
        ["GIVEN", "SECRET"].map(|name| wf.result("variable", json!({"name": name}))),
        [json!("yes"), Value::Null]
    );
    wf.finish();
    deployment.wf(&["replay", "--all"]).ok();
}

#[test]
#[ignore = "needs the MCP SDK"]
fn real_mcp_over_http() {
    for form in ["json", "sse"] {
        let deployment = Deployment::new();
        let (server, mut wf) = over_http(&deployment, form);
        came_to(&wf.call("misbehave", json!({"how": "bulk"})), "failed", "");
        works(&mut wf);
        drop(server);
        came_to(&wf.call("find_order", json!({"id": "W1"})), "failed", "the server failed");
    }
}

#[test]
#[ignore = "needs the MCP SDK"]
fn real_mcp_schemas_are_checked_at_the_start() {
    let deployment = Deployment::new();
    for (tool, args, returns, cause) in [
        ("find_ordr", "id: Text", "Order", "did you mean `find_order`"),
        ("find_order", "id: Int", "Order", "`id` is \"string\" at the server"),
        ("find_order", "number: Text", "Order", "has no `number`"),
        ("find_order", "", "Order", "always needs `id`"),
        ("find_order", "id: Text", "Wrong", "`total` is \"number\""),
        ("find_order", "id: Text", "Sure", "may be null"),
        ("find_order", "id: Text", "Short", "can be \"shipped\""),
    ] {
        let file =
            over_stdio(&deployment, &[(tool, args, &format!(r#"returns: {returns:?}, via: Mcp(server: "shop")"#))]);
        deployment.wf(&["run", file, "--json"]).refused(cause);
    }
}

#[test]
#[ignore = "needs the MCP SDK"]
fn real_mcp_that_hangs_dies_or_floods_fails_that_call_and_leaves_no_process() {
    let deployment = Deployment::new();
    let mut wf = deployment.lines(over_stdio(&deployment, &TOOLS), &[]);
    // This call stays under way through all that follows.
    wf.write(job("patient", "misbehave", json!({"how": "hang"})).to_string());
    let patient = deployment.pids(2);
    let faults = [
        ("briefly", "hang", "no answer within 3 s"),
        ("misbehave", "die", "out of luck"),
        ("misbehave", "flood", "16 MiB"),
    ];
    for (count, (tool, how, cause)) in (2..).zip(faults) {
        came_to(&wf.call(tool, json!({"how": how})), "failed", cause);
        all_end(&deployment.pids(2 * count)[2..]);
        assert_eq!(wf.result("find_order", json!({"id": "W1"}))["id"], "W1");
    }
    drop(wf);
    all_end(&patient);
}

#[test]
fn a_server_that_does_not_start_fails_only_its_own_calls() {
    let deployment = Deployment::new();
    let server = r#"servers: {"shop": Stdio(run: ["sh", "-c", "echo no module named mcp >&2"])},"#;
    let tools = [
        ("pay", "", r#"Write attempts: 1, via: Mcp(server: "shop")"#),
        ("other", "", r#"returns: "Int", via: Command(run: ["echo", "7"])"#),
    ];
    let mut wf = deployment.lines(deployment.jobs(server, &tools), &[]);
    came_to(&wf.call("pay", json!({})), "failed", "the server failed");
    assert_eq!(wf.result("other", json!({})), 7);
}
