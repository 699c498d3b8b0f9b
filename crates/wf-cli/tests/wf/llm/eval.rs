//! `wf eval` with an LLM, and of an `Extract` state's label.

use serde_json::json;

use super::*;
use crate::harness::repository;
use crate::support::{Exit, refund};

const LABELLED: &str =
    "text,label\nthe gadget is kaput,refund\nwhither my parcel,order_status\nI want a refund,refund\n";

fn eval(deployment: &Deployment, file: &str, server: &Mock, options: &[&str]) -> Exit {
    let mut command = deployment.command();
    command.args(["eval", file, deployment.write("labelled.csv", LABELLED), "--model", "openai:m,lexical"]);
    Exit::of(command.args(["--model-url", &format!("{}/v1", server.url), "--model-within", "60s"]).args(options))
}

#[test]
fn the_report_has_the_calls_and_their_cost_if_that_is_known() {
    let (deployment, server) = (Deployment::new(), refund_model());
    let report = eval(&deployment, refund(), &server, &["--json", "--model-price", "1,10"]).json();
    assert_eq!(report["usage"], json!({"calls": 3, "input_tokens": 300, "output_tokens": 60, "cost": "0.0009"}));
    assert_eq!((&report["readers"], &report["accuracy"]["count"]), (&json!({"openai:m": 3}), &json!(2)));
    assert!(eval(&deployment, refund(), &server, &[]).ok().contains("unknown without a price, for 3 calls"));
}

#[test]
fn a_wrong_key_or_a_spent_day_stops_the_run() {
    let (deployment, server) = (Deployment::new(), Mock::answering(&[Answer::status(401)]));
    eval(&deployment, refund(), &server, &[]).refused("check OPENAI_API_KEY");
    assert_eq!(server.count(), 1);
    let file = deployment.edited_refund(&[("currency: \"USD\",", "budgets: (day: (calls: 1)),")]);
    eval(&deployment, file, &refund_model(), &[]).refused("budget for a day");
}

#[test]
fn figures_that_are_not_the_llms_pass_no_gate() {
    let (deployment, server) = (Deployment::new(), Mock::answering(&[Answer::Http(200, "<html>".into())]));
    for (options, code) in [(&[][..], 0), (&["--min-accuracy", "0"], 2)] {
        let exit = eval(&deployment, refund(), &server, options);
        assert!(exit.code == Some(code) && exit.err.contains("no LLM answered 2 texts"), "{exit:?}");
    }
}

#[test]
fn a_job_is_scored_by_the_label_that_it_extracts() {
    let [file, labelled] =
        ["workflows/triage.ron", "workflows/triage/labelled.jsonl"].map(|it| repository(it).display().to_string());
    let eval = |options: &[&str]| Deployment::new().wf(&[&["eval", &file, &labelled, "--json"], options].concat());
    let report = eval(&[]).json();
    assert_eq!((report["labels"].as_array().unwrap().len(), &report["in_scope"]["right"]["of"]), (5, &json!(40)));
    assert!(report["in_scope"]["right"]["count"].as_u64() > report["in_scope"]["wrong"]["count"].as_u64(), "{report}");
    assert_eq!(eval(&["--slot", "triage.topic"]).json()["accuracy"], report["accuracy"]);
    eval(&["--slot", "order_id"]).refused("--slot must be one of: triage.topic");
}
