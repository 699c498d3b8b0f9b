//! `/openapi.json`, and the API against it. `.ci/servers` installs the tools in `tests/openapi/requirements.txt`.

use std::path::PathBuf;
use std::process::Command;

use serde_json::json;

use crate::harness::{Deployment, repository};
use crate::service::{ADMIN, Service};
use crate::support::{Exit, large_refund, refund, small_refund, yes};

#[test]
fn the_openapi_document_has_every_schema_that_it_names() {
    let deployment = Deployment::new();
    let document = deployment.serve(refund(), &[]).request("GET /openapi.json", &[], "").1;
    let text = document.to_string();
    let named: Vec<_> = text.split("\"$ref\":\"#").skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
    assert!(named.len() > 50 && named.iter().all(|pointer| document.pointer(pointer).is_some()), "{named:?}");
    let message = &document["paths"]["/v1/sessions/{id}/messages"]["post"];
    assert_eq!(message["requestBody"]["content"]["application/json"]["schema"]["$ref"], "#/components/schemas/Input");
    assert!(message["responses"]["202"].is_object());
}

#[test]
fn what_an_answer_always_has_is_required_and_what_an_input_may_lack_is_not() {
    let deployment = Deployment::new();
    let document = deployment.serve(refund(), &[]).request("GET /openapi.json", &[], "").1;
    let schemas = &document["components"]["schemas"];
    assert_eq!(schemas["Turn"]["required"], json!(["session", "turn", "say", "flow", "state", "expects", "ended"]));
    assert_eq!(schemas["Turn"]["properties"]["listing"]["type"], "integer");
    assert_eq!(schemas["Turn"]["properties"]["flow"]["type"], json!(["string", "null"]));
    assert!(schemas["Code"]["enum"].as_array().unwrap().contains(&json!("contended")));
    assert!(schemas["NewSession"].is_object() && schemas["NewSession"].get("required").is_none());
    assert!(!schemas.to_string().contains("\"default\":"));
    // A number is added to tell two types of one name apart.
    assert!(schemas.as_object().unwrap().keys().all(|name| !name.ends_with(char::is_numeric)));
}

#[test]
fn an_answer_goes_by_a_common_media_type_if_it_is_asked_to() {
    let deployment = Deployment::new();
    let service = deployment.serve(refund(), &[]);
    for (request, exact, common) in [
        ("GET /metrics", "application/openmetrics-text", "text/plain"),
        ("POST /v1/export", "application/x-ndjson", "application/octet-stream"),
    ] {
        assert!(service.raw(request, &[ADMIN]).contains(&format!("content-type: {exact}")));
        assert!(
            service.raw(request, &[ADMIN, &format!("Accept: {common}")]).contains(&format!("content-type: {common}"))
        );
    }
}

/// A program beside that Python, which finds the others there.
fn program(name: &str, deployment: &Deployment) -> Command {
    let python = PathBuf::from(std::env::var("MCP_PYTHON").expect("MCP_PYTHON is not set; run .ci/servers"));
    let mut command = Command::new(python.with_file_name(name));
    command.env("PATH", python.parent().unwrap()).current_dir(deployment.folder.path());
    command
}

/// With the sessions that `tests/openapi` names, so that there is something to answer with.
fn serve(deployment: &Deployment) -> Service {
    let tokens = [("WF_ADMIN_TOKEN", "admin-token"), ("WF_CLIENT_TOKEN", "c")];
    let service = Service::spawn(deployment.command().envs(tokens).args(["run", refund()]));
    let text = |text: &str| json!({"session": "read", "text": text});
    let read = [text("zzz"), small_refund("read"), yes("read"), large_refund("read"), yes("read")];
    let others = [large_refund("changed"), small_refund("erased"), json!({"session": "handed", "repair": "person"})];
    read.into_iter().chain(others).for_each(|input| assert_eq!(service.message(&[ADMIN], input).0, 200));
    service
}

#[test]
#[ignore = "needs openapi-python-client"]
fn real_api_client_is_generated_with_no_warning_and_works() {
    let deployment = Deployment::new();
    let service = serve(&deployment);
    let document = deployment.write("openapi.json", &service.request("GET /openapi.json", &[], "").1.to_string());
    let generate =
        ["generate", "--path", document, "--meta", "none", "--output-path", "generated", "--fail-on-warning"];
    Exit::of(program("openapi-python-client", &deployment).args(generate)).ok();
    let mut python = program("python", &deployment);
    python.env("PYTHONPATH", ".").arg(repository("tests/openapi/generated_client.py"));
    Exit::of(python.arg(format!("http://{}", service.address))).ok();
}

#[test]
#[ignore = "needs schemathesis"]
fn real_api_keeps_to_its_document() {
    let deployment = Deployment::new();
    let service = serve(&deployment);
    let mut schemathesis = program("schemathesis", &deployment);
    schemathesis.arg("--config-file").arg(repository("tests/openapi/schemathesis.toml"));
    let exit = Exit::of(schemathesis.args(["run", &format!("http://{}/openapi.json", service.address)]));
    assert_eq!(exit.code, Some(0), "{}{}", exit.out, exit.err);
}
