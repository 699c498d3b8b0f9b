//! `wf tools`.

use std::fs;

use crate::harness::{Deployment, repository};

fn document() -> String {
    fs::read_to_string(repository("tests/api/openapi.yaml")).unwrap()
}

#[test]
fn a_document_becomes_tools_that_load_and_what_is_left_out_is_named() {
    let deployment = Deployment::new();
    let tools = deployment.wf(&["tools", deployment.write("api.yaml", &document()), "--service", "pets"]).ok();
    assert_eq!(tools, fs::read_to_string(repository("tests/api/openapi.ron")).unwrap());
    deployment.write("pets.ron", &tools);
    let flows = r#"flows: {"main": Flow(states: {"done": End()})}"#;
    deployment
        .wf(&[
            "check",
            deployment.write("w.ron", &format!(r#"Workflow(format: 1, name: "w", include: ["pets.ron"], {flows})"#)),
        ])
        .ok();
}

#[test]
fn operations_are_chosen_by_id_name_or_route() {
    let deployment = Deployment::new();
    let file = deployment.write("api.yaml", &format!("\u{feff}{}", document().replace('\n', "\r\n")));
    for name in ["getOrder", "get_order", "get /orders/{order-id}"] {
        assert_eq!(
            deployment.wf(&["tools", file, name, "--list"]).ok(),
            "get_order  GET /orders/{order-id}  One order\n"
        );
    }
    deployment.wf(&["tools", file, "get_ordr"]).refused("did you mean `get_order`");
    assert!(deployment.wf(&["tools", file, "upload"]).finding().contains("multipart/form-data"));
}

#[test]
fn a_whole_number_is_money_only_if_it_is_said_to_be_cents() {
    let deployment = Deployment::new();
    let file = deployment.write("api.yaml", &document().replace("In the smallest currency unit.", "In percents."));
    assert!(deployment.wf(&["tools", file, "charge"]).ok().contains(r#""amount": "fact Int""#));
    assert!(deployment.wf(&["tools", file, "charge", "--minor-units"]).ok().contains("money: MinorUnits"));
}

#[test]
fn what_is_no_such_document_is_refused_quickly() {
    let deployment = Deployment::new();
    let laughs: String = (1..40).map(|it| format!("a{it}: &a{it} [*a{0}, *a{0}]\n", it - 1)).collect();
    for (text, cause) in [
        ("", "not an OpenAPI 3 document"),
        ("swagger: '2.0'", "Swagger 2.0"),
        ("{\"openapi\": ", "not JSON"),
        ("openapi: 3.1.0", "no operations"),
        (&format!("a0: &a0 x\n{laughs}"), "values"),
        (&"- ".repeat(100_000), "nests deeper"),
    ] {
        deployment.wf(&["tools", deployment.write("api.yaml", text)]).refused(cause);
    }
}
