//! refund-3-turn, as a closed loop: each client runs whole sessions back to back, and checks every reply.

use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::task::JoinSet;
use wf_runtime::{Input, JOURNAL_FILE, Model, Origin, Outcome, Worker, random_id};

use crate::Failure;
use crate::measure::{peak_mib, percentile};

const TURNS: [(&str, &str); 3] = [
    (r#"{"start": "refund"}"#, "What is your order id?"),
    (r#"{"fill": {"order_id": "A-1001"}}"#, "Refund $42.50 for order A-1001?"),
    (r#"{"confirm": true}"#, "Refund R-A-1001 issued."),
];

pub(crate) async fn run(data: &Path, sessions: usize, duration: Duration) -> Result<Value, Failure> {
    let workflow = wf_lang::load("refund-3-turn.ron", include_bytes!("../refund-3-turn.ron"), &mut |_| {
        Err("it has no other files".into())
    })?;
    let worker = Worker::builder(data)
        .workflow(workflow)
        .model(Model::Lexical)
        .tool("lookup_order", async |call| {
            Outcome::Ok(json!({"id": call.args["order_id"], "amount": "42.50", "age_days": 3, "status": "delivered"}))
        })
        .tool("issue_refund", async |call| {
            Outcome::Ok(json!(format!("R-{}", call.args["order_id"].as_str().unwrap_or_default())))
        })
        .start()
        .await?;
    let began = Instant::now();
    let clients: JoinSet<_> = (0..sessions).map(|_| client(worker.clone(), began + duration)).collect();
    let mut latencies = clients.join_all().await.into_iter().collect::<Result<Vec<_>, _>>()?.concat();
    let elapsed = began.elapsed();
    worker.stop().await;
    let finished = (latencies.len() / TURNS.len()).max(1) as u64;
    Ok(json!({
        "benchmark": "refund-3-turn",
        "sessions": sessions,
        "turns": latencies.len(),
        "turns_per_s": (latencies.len() as f64 / elapsed.as_secs_f64()).round() as u64,
        "p50_ms": percentile(&mut latencies, 50),
        "p99_ms": percentile(&mut latencies, 99),
        "peak_mib": peak_mib(),
        "file_bytes_per_session": std::fs::metadata(data.join(JOURNAL_FILE))?.len() / finished,
    }))
}

async fn client(worker: Worker, until: Instant) -> Result<Vec<Duration>, Failure> {
    let mut latencies = Vec::new();
    while Instant::now() < until {
        let session = random_id(16)?;
        for (line, expected) in TURNS {
            let began = Instant::now();
            let turn = worker.send(&session, Input::parse(line.as_bytes())?, Origin::LOCAL).await?;
            latencies.push(began.elapsed());
            if turn.say != [expected] {
                return Err(format!("expected {expected:?}, got {:?}", turn.say).into());
            }
        }
    }
    Ok(latencies)
}
