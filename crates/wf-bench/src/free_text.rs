//! Whole turns, from text to a durable reply, with messages that the parsers cannot read alone.

use std::path::Path;
use std::time::Instant;

use serde_json::{Value, json};
use wf_runtime::{Input, Origin, Sight, Worker, load_workflow};

use crate::Failure;
use crate::measure::{millis, peak_mib, percentile};

const ROUNDS: usize = 50;
/// Each with the state that it leads to.
const MESSAGES: [(&str, &str); 6] = [
    ("my headphones arrived broken, I want my money back", "refund.ask_order"),
    (
        "Could you refund order #w1000001? It came with a cracked case, and my email is ana@example.com",
        "refund.confirm",
    ),
    ("I'd really like to send these back and be reimbursed", "refund.ask_order"),
    ("don't cancel, I only want to know when it's coming", "order_status.ask_order"),
    ("can you tell me when my lamp will be delivered", "order_status.ask_order"),
    (
        "Hi, I placed an order by accident this morning, please cancel it before it ships. Thanks!",
        "cancel_order.ask_order",
    ),
];

pub(crate) async fn run(data: &Path, workflow: &Path) -> Result<Value, Failure> {
    let began = Instant::now();
    let worker = Worker::builder(data).workflow(load_workflow(workflow)?).start().await?;
    let (mut latencies, mut first_reply) = (Vec::new(), None);
    for (index, (text, expected)) in MESSAGES.iter().cycle().take(ROUNDS * MESSAGES.len() + 1).enumerate() {
        let (session, sent) = (index.to_string(), Instant::now());
        let turn = worker.send(&session, Input::text(*text), Origin::LOCAL).await?;
        match first_reply {
            Some(_) => latencies.push(sent.elapsed()),
            None => first_reply = Some(began.elapsed()),
        }
        let state = format!("{}.{}", turn.flow.unwrap_or_default(), turn.state.unwrap_or_default());
        let readers: Vec<String> = worker
            .history(&session, Sight::Revealed)
            .await?
            .turns
            .into_iter()
            .flat_map(|it| it.readings)
            .map(|it| it.reader)
            .collect();
        if state != *expected || readers != ["embedded"] {
            return Err(
                format!("{text:?} led to {state} by {readers:?}, and not to {expected} by the embedded model").into()
            );
        }
    }
    worker.stop().await;
    Ok(json!({
        "benchmark": "free-text",
        "turns": latencies.len(),
        "p50_ms": percentile(&mut latencies, 50),
        "p99_ms": percentile(&mut latencies, 99),
        "start_to_first_reply_ms": first_reply.map(millis),
        "peak_mib": peak_mib(),
    }))
}
