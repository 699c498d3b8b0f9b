//! The official SDKs' clients, on both transports. `.ci/servers` installs them.

use std::process::Command;

use serde_json::{Value, json};

use super::QUESTION;
use crate::harness::{Deployment, repository};
use crate::service::Service;
use crate::support::{Exit, refund};

/// The client asks for a refund three times: with no way to elicit, with a user who declines, and with one who agrees.
fn converse(client: impl Fn() -> Command, version: &str) {
    for is_over_http in [true, false] {
        let (deployment, mut client) = (Deployment::new(), client());
        let service = is_over_http
            .then(|| Service::spawn(deployment.command().env("WF_CLIENT_TOKEN", "c").args(["run", refund()])));
        match &service {
            Some(service) => client.args([&format!("http://{}/mcp", service.address), "c"]),
            None => client.args([env!("CARGO_BIN_EXE_wf"), "run", refund(), "--mcp", "--model", "lexical"]),
        };
        let exit = Exit::of(client.current_dir(deployment.folder.path()));
        assert_eq!(exit.err, "");
        let seen: Vec<Value> = exit.ok().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let expected = |asked: &[&str], status: &str, outcome: Option<&str>| json!({"version": version, "tools": 4, "asked": asked, "status": status, "outcome": outcome});
        let (declined, done) = (Some("declined"), Some("done"));
        assert_eq!(
            seen,
            [
                expected(&[], "needs_consent", None),
                expected(&[QUESTION], "finished", declined),
                expected(&[QUESTION], "finished", done)
            ]
        );
        assert_eq!(deployment.refunds(), ["W1000001 49.90"]);
    }
}

fn python(mode: &str) -> Command {
    let mut command = Command::new(std::env::var("MCP_PYTHON").expect("MCP_PYTHON is not set; run .ci/servers"));
    command.arg(repository("tests/mcp/client.py")).arg(mode);
    command
}

#[test]
#[ignore = "needs the MCP SDK for Python"]
fn real_mcp_client_in_python() {
    converse(|| python("auto"), "2026-07-28");
}

#[test]
#[ignore = "needs the MCP SDK for Python"]
fn real_mcp_client_in_python_with_initialize() {
    converse(|| python("legacy"), "2025-11-25");
}

#[test]
#[ignore = "needs the MCP SDK for TypeScript"]
fn real_mcp_client_in_typescript() {
    let node = || {
        let mut command = Command::new("node");
        command.arg(repository("tests/mcp/client.js"));
        command
    };
    converse(node, "2025-11-25");
}
