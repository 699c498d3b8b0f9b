//! Tools on FastAPI, oidc-provider and the TypeScript MCP SDK, and the Standard Webhooks library. `.ci/servers` installs them.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::harness::{Deployment, repository};
use crate::jobs::came_to;
use crate::service::{ASYNC, Service};
use crate::support::{Exit, eventually, refund, small_refund};

const SECRET: &str = "s3cret/+ &x";

/// Killed when dropped.
struct Server {
    child: Child,
    url: String,
}

impl Server {
    fn start(command: &mut Command) -> Self {
        let (mut child, mut port) = (command.stdout(Stdio::piped()).spawn().unwrap(), String::new());
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut port).unwrap();
        Self { child, url: format!("http://127.0.0.1:{}", port.trim()) }
    }

    fn get(&self, path: &str) -> String {
        Exit::of(Command::new("curl").args(["-sf", "--noproxy", "*", &format!("{}{path}", self.url)])).ok()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn issuer() -> Server {
    Server::start(Command::new("node").arg(repository("tests/api/issuer.js")))
}

fn shop() -> Command {
    let mut command = Command::new(std::env::var("MCP_PYTHON").expect("MCP_PYTHON is not set; run .ci/servers"));
    command.arg(repository("tests/api/shop.py"));
    command
}

#[test]
#[ignore = "needs FastAPI and oidc-provider"]
fn real_api_is_called_with_the_tools_of_its_own_document() {
    let (issuer, deployment) = (issuer(), Deployment::new());
    let shop = Server::start(shop().env("ISSUER", &issuer.url));
    deployment.write("openapi.json", &shop.get("/openapi.json"));
    let tools = deployment.wf(&["tools", "openapi.json", "get_order", "refund", "POST /notes", "revoke_tokens"]).ok();
    deployment.write("api.ron", &tools.replace("Write(", "Write(consent: [Nobody],"));
    let flow = |name: &str, params: &str, pass: &str| {
        format!(
            r#"{name:?}: Flow(params: {{{params}}}, states: {{"call": Call(tool: {name:?}, {pass} refused: End(), failed: End())}}),"#
        )
    };
    let flows = [
        flow("get_order", r#""order_id": "Int""#, r#"pass: ["order_id"],"#),
        flow("refund", r#""amount": "fact Money""#, r#"args: {"order_id": "7", "amount_cents": "amount"},"#),
        flow("add_note", r#""text": "Text""#, r#"pass: ["text"], args: {"tags": "['x', 'y']"},"#),
        flow("revoke_tokens", "", ""),
    ];
    let file = deployment.write(
        "w.ron",
        &format!(r#"Workflow(format: 1, name: "w", include: ["api.ron"], flows: {{{}}})"#, flows.concat()),
    );
    let variables = |secret| [("API_URL", &*shop.url), ("API_CLIENT_ID", "wf"), ("API_CLIENT_SECRET", secret)];
    Exit::of(deployment.command().args(["run", file, "--json"]).envs(variables("wrong-one"))).refused("invalid_client");

    let mut wf = deployment.lines_with(file, &variables(SECRET));
    let order = wf.result("get_order", json!({"order_id": 7}));
    assert_eq!([&order["total"], &order["lines"][0]["price"], &order["lines"][0]["sku"]], ["49.90", "49.90", "ü"]);
    assert_eq!(wf.result("get_order", json!({"order_id": 8})), Value::Null);
    wf.result("add_note", json!({"text": "a&b=ü"}));
    assert_eq!(wf.result("revoke_tokens", json!({})), 1, "the token was not kept");
    assert_eq!(wf.result("refund", json!({"amount": "12.30"})), json!({"amount_cents": "12.30", "notify": true}));
    assert_eq!(wf.result("revoke_tokens", json!({})), 2);
    wf.finish();
    assert!(!deployment.wf(&["export"]).ok().contains("s3cret"));
    deployment.wf(&["replay", "--all"]).ok();
}

#[test]
#[ignore = "needs FastAPI"]
fn real_api_takes_a_client_certificate_under_a_private_authority() {
    let deployment = Deployment::new();
    let leaf = "-CA root.crt -CAkey root.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";
    for (name, rest) in [("root", ""), ("server", leaf), ("client", leaf)] {
        let words =
            format!("req -x509 -newkey rsa:2048 -nodes -subj /CN={name} -keyout {name}.key -out {name}.crt {rest}");
        assert!(
            Command::new("openssl")
                .args(words.split_whitespace())
                .current_dir(deployment.path(""))
                .output()
                .unwrap()
                .status
                .success()
        );
    }
    let shop = Server::start(shop().arg(deployment.path("")));
    let call = |tls: &str| {
        let service = format!(r#"services: {{"api": Service(url: "{}", {tls})}},"#, shop.url.replace("http", "https"));
        let tool = r#"returns: "List<Text>", attempts: 1, via: Http(service: "api", method: Get, url: "/hooks")"#;
        deployment.lines(deployment.jobs(&service, &[("get", "", tool)]), &[]).call("get", json!({}))
    };
    assert_eq!(call(r#"ca: "root.crt", certificate: "client.crt", key: "client.key""#)["outcome"], "ok");
    came_to(&call(r#"certificate: "client.crt", key: "client.key""#), "failed", "UnknownIssuer");
    came_to(&call(r#"ca: "root.crt""#), "failed", "");
}

#[test]
#[ignore = "needs the TypeScript MCP SDK and oidc-provider"]
fn real_api_of_an_mcp_server_gets_a_new_token_and_a_wrong_one_stops_the_start() {
    let (issuer, deployment) = (issuer(), Deployment::new());
    let workflow = |auth: &str| {
        let head = format!(
            r#"services: {{"bank": Service(url: "{}", auth: {auth})}}, servers: {{"bank": Http(service: "bank", url: "/mcp")}},"#,
            issuer.url
        );
        let write = r#"Write returns: "Text", attempts: 1, via: Mcp(server: "bank")"#;
        deployment.jobs(&head, &[("pay", "amount: Money", write), ("revoke", "", write)])
    };
    let file = workflow(r#"Bearer(token: "${KEY}")"#);
    Exit::of(deployment.command().args(["run", file, "--json"]).env("KEY", SECRET)).refused("HTTP 401");

    let file =
        workflow(&format!(r#"OAuth2(token_url: "{}/token", client_id: "wf", client_secret: "${{KEY}}")"#, issuer.url));
    let mut wf = deployment.lines_with(file, &[("KEY", SECRET)]);
    assert_eq!(wf.result("pay", json!({"amount": 5})), "1: 5");
    wf.result("revoke", json!({}));
    assert_eq!(wf.result("pay", json!({"amount": 6})), "2: 6");
    drop(issuer);
    came_to(&wf.call("pay", json!({"amount": 7})), "failed", "");
}

#[test]
#[ignore = "needs FastAPI and the Standard Webhooks library"]
fn real_api_verifies_webhooks_with_or_without_the_prefix() {
    for secret in
        ["whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", "0123456789abcdef0123456789abcdef", "MDEyMzQ1Njc4OWFiY2RlZg"]
    {
        let (deployment, shop) = (Deployment::new(), Server::start(shop().env("WF_WEBHOOK_SECRET", secret)));
        let run = ["run", refund(), "--webhook", &format!("{}/hook", shop.url)];
        let service = Service::spawn(deployment.command().env("WF_WEBHOOK_SECRET", secret).args(run));
        service.message(&[ASYNC], small_refund("s"));
        eventually(|| (shop.get("/hooks") == r#"["s"]"#).then_some(()));
    }
}
