//! Whole turns, from text to a durable reply, with messages that the parsers cannot read alone.

use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::task::JoinSet;
use wf_lang::load_workflow;
use wf_runtime::{Input, Model, Origin, Worker, random_id};

use crate::Failure;
use crate::durable::{Door, drive};
use crate::measure::{Cpu, millis, peak_mib, percentile};
use crate::passes::Passes;
use crate::workload;

const RUN: Duration = Duration::from_secs(4);
const WRITERS: usize = 16;
/// Each with the state that it leads to.
pub(crate) const MESSAGES: [(&str, &str); 6] = [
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

/// One message at a time. Gives their times.
async fn write(worker: Worker, until: Instant, most: usize) -> Result<Vec<Duration>, Failure> {
    let mut latencies = Vec::new();
    for (text, expected) in MESSAGES.iter().cycle().take(most).take_while(|_| Instant::now() < until) {
        let (mut input, sent) = (Input::text(*text), Instant::now());
        input.workflow = Some("refund".into());
        let turn = worker.send(&random_id(8)?, input, Origin::LOCAL).await?;
        latencies.push(sent.elapsed());
        let (state, readers) =
            (format!("{}.{}", turn.flow.unwrap_or_default(), turn.state.unwrap_or_default()), turn.readers);
        if state != *expected || readers != ["embedded"] {
            return Err(
                format!("{text:?} led to {state} by {readers:?}, and not to {expected} by the embedded model").into()
            );
        }
    }
    Ok(latencies)
}

fn summary(mut latencies: Vec<Duration>) -> Value {
    let rate = latencies.len() as u64 / RUN.as_secs();
    json!({"turns_per_s": rate, "p50_ms": percentile(&mut latencies, 50), "p99_ms": percentile(&mut latencies, 99)})
}

pub(crate) async fn run(data: &Path, workflow: &Path) -> Result<Value, Failure> {
    let worker = workload::builder(data)?.model(Model::default()).workflow(load_workflow(workflow)?).start().await?;
    worker.warm_up().await;
    let crowd = async || {
        let writers: JoinSet<_> =
            (0..WRITERS).map(|_| write(worker.clone(), Instant::now() + RUN, usize::MAX)).collect();
        writers.join_all().await.into_iter().collect::<Result<Vec<_>, _>>().map(|it| it.concat())
    };
    let typed = || drive([Door::Direct(worker.clone())].into(), 1, RUN);
    let passes = Passes::watch()?;
    write(worker.clone(), Instant::now() + RUN, MESSAGES.len()).await?;
    let tokens = passes.stop();
    let cpu = Cpu::now();
    let alone = write(worker.clone(), Instant::now() + RUN, usize::MAX).await?;
    let cpu = Cpu::since(cpu).own / alone.len().max(1) as u32;
    let (crowded, typed_alone) = (crowd().await?, typed().await?);
    let (typed_beside, beside_typed) = tokio::try_join!(typed(), crowd())?;
    worker.stop().await;
    Ok(json!({
        "benchmark": "free-text",
        "messages": MESSAGES.map(|it| it.0),
        "tokens_of_each_pass": tokens,
        "cpu_ms_per_turn": millis(cpu),
        "alone": summary(alone),
        "16_at_once": summary(crowded),
        "typed_alone": summary(typed_alone),
        "typed_beside_16": summary(typed_beside),
        "16_beside_typed": summary(beside_typed),
        "peak_mib": peak_mib(),
    }))
}
