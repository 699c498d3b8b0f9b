//! refund-3-turn: start a refund, give the order id (one read, one guard), confirm (one write).

use std::path::Path;

use serde_json::json;
use wf_runtime::{Builder, Input, Model, Origin, Outcome, Worker, Workflow};

use crate::Failure;

/// Each input with its reply.
pub(crate) const TURNS: [(&str, &str); 3] = [
    (r#"{"start": "refund"}"#, "What is your order id?"),
    (r#"{"fill": {"order_id": "A-1001"}}"#, "Refund $42.50 for order A-1001?"),
    (r#"{"confirm": true}"#, "Refund R-A-1001 issued."),
];

pub(crate) fn workflow() -> Result<Workflow, Failure> {
    let text = include_bytes!("../refund-3-turn.ron");
    Ok(wf_lang::load("refund-3-turn.ron", text, &mut |_| Err("it has no other files".into()))?)
}

pub(crate) fn builder(data: &Path) -> Result<Builder, Failure> {
    let builder = Worker::builder(data).workflow(workflow()?).model(Model::Lexical);
    Ok(builder
        .tool("lookup_order", async |call| {
            Outcome::Ok(json!({"id": call.args["order_id"], "amount": "42.50", "age_days": 3, "status": "delivered"}))
        })
        .tool("issue_refund", async |call| {
            Outcome::Ok(json!(format!("R-{}", call.args["order_id"].as_str().unwrap_or_default())))
        }))
}

pub(crate) fn check(say: &[String], expected: &str) -> Result<(), Failure> {
    if say == [expected] { Ok(()) } else { Err(format!("expected {expected:?}, got {say:?}").into()) }
}

pub(crate) async fn take(worker: &Worker, session: &str, (line, expected): (&str, &str)) -> Result<(), Failure> {
    let mut input: Input = Input::parse(line.as_bytes())?;
    input.workflow = Some("refund-3-turn".into());
    check(&worker.send(session, input, Origin::LOCAL).await?.say, expected)
}
