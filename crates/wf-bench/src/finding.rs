//! Finding and erasing one session among many, each with an order and a customer of its own.

use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::task::JoinSet;
use wf_lang::load_workflow;
use wf_runtime::{Authority, Call, Input, Model, Origin, Outcome, Worker};

use crate::Failure;
use crate::measure::{peak_mib, percentile};
use crate::storage::Database;

const CLIENTS: usize = 256;
/// One session in this many is refunded.
const REFUNDED: usize = 20_000;
const ROUNDS: usize = 9;

fn name(index: usize) -> String {
    format!("{:016x}", (index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

fn order(index: usize) -> String {
    format!("W{}", 1_000_000 + index)
}

fn email(order: &str) -> String {
    format!("{}.buyer@example.com", order.replace('W', "c"))
}

async fn find_order(call: Call) -> Outcome {
    let (id, today) = (
        call.args["order_id"].as_str().unwrap_or_default(),
        jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date(),
    );
    Outcome::Ok(
        json!({"id": id, "email": email(id), "item": "headphones", "total": "49.90", "status": "delivered", "delivered_on": today}),
    )
}

async fn fill(worker: Worker, sessions: impl Iterator<Item = usize>) -> Result<(), Failure> {
    for index in sessions {
        let fill = json!({"order_id": order(index), "email": email(&order(index)), "reason": "damaged"});
        let inputs = [json!({"start": "refund", "fill": fill}), json!({"confirm": true})];
        for input in inputs.into_iter().take(if index % REFUNDED == 0 { 2 } else { 1 }) {
            worker.send(&name(index), serde_json::from_value::<Input>(input)?, Origin::LOCAL).await?;
        }
    }
    Ok(())
}

/// Each round asks about another session, and has to find `expected` things.
async fn time(
    sessions: usize,
    expected: usize,
    ask: impl AsyncFn(usize) -> Result<usize, Failure>,
) -> Result<Value, Failure> {
    let mut times: Vec<Duration> = Vec::new();
    for round in 0..ROUNDS {
        let (began, found) = (Instant::now(), ask(round * sessions / ROUNDS + 1).await?);
        times.push(began.elapsed());
        if found != expected {
            return Err(format!("found {found}, and not {expected}").into());
        }
    }
    Ok(json!({"p50_ms": percentile(&mut times, 50), "most_ms": percentile(&mut times, 100)}))
}

pub(crate) async fn run(data: &Path, sessions: usize, store: Option<String>) -> Result<Value, Failure> {
    let database = if let Some(url) = &store { Some(Database::create(url).await?) } else { None };
    let builder =
        Worker::builder(data).workflow(load_workflow(Path::new("workflows/refund.ron"))?).model(Model::Lexical);
    let builder =
        builder.tool("find_order", find_order).tool("issue_refund", async |_| Outcome::Ok(json!({"refund_id": "R1"})));
    let (worker, began) = (builder.postgres(database.as_ref().map(|it| it.url.clone())).start().await?, Instant::now());
    let clients: JoinSet<_> = (0..CLIENTS).map(|it| fill(worker.clone(), (it..sessions).step_by(CLIENTS))).collect();
    clients.join_all().await.into_iter().collect::<Result<(), _>>()?;
    let filling = began.elapsed();
    worker.update_index().await?;
    let lag = began.elapsed() - filling;
    let search = async |text: String| {
        Ok(worker.sessions(serde_json::from_value(json!({"search": text}))?).await?.sessions.len())
    };
    let erase = async |erasure: Value| {
        Ok(worker.erase(serde_json::from_value(erasure)?, &Authority::full("bench")).await?.erased.len())
    };
    let audit =
        async |_| Ok(worker.audit(serde_json::from_value(json!({"tool": "issue_refund"}))?).await?.entries.len());
    let mut result = json!({
        "benchmark": "finding",
        "sessions": sessions,
        "filling_s": filling.as_secs(),
        "index_behind_s": lag.as_secs(),
        "common_word": time(sessions, 50, async |_| search("headphones".into()).await).await?,
        "order": time(sessions, 1, async |it| search(order(it)).await).await?,
        "email": time(sessions, 1, async |it| search(email(&order(it))).await).await?,
        "customer": time(sessions, 1, async |it| erase(json!({"customer": email(&order(it)), "dry_run": true})).await).await?,
        "audit_by_tool": time(sessions, sessions.div_ceil(REFUNDED), audit).await?,
        "erase": time(sessions, 1, async |it| erase(json!({"sessions": [name(it)]})).await).await?,
        "peak_mib": peak_mib(),
    });
    worker.stop().await;
    if let Some(database) = database {
        database.finish(sessions as u64, &mut result).await?;
    }
    Ok(result)
}
