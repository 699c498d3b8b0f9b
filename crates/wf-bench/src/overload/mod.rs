//! Ordinary conversations with a real `wf` under a cap on its memory: in calm, and beside each kind of abuse.

mod abuses;
mod client;
mod stage;

use std::path::Path;
use std::time::{Duration, Instant};

use clap::ValueEnum;
use serde_json::{Value, json};
use tokio::task::JoinSet;

pub(crate) use abuses::Abuse;
use client::{Client, Tally};
use stage::Stage;

use crate::Failure;
use crate::free_text::MESSAGES;
use crate::measure::percentile;

const ORDINARY_SESSIONS: u32 = 12;
/// Between the messages of each.
const PAUSE: Duration = Duration::from_millis(400);
/// For an abuse to build up.
const LEAD: Duration = Duration::from_secs(2);

/// It asks after an order in its own words, and then gives the details, which leads to a call.
async fn converse(client: Client, session: String, first: Instant, until: Instant) -> Result<Vec<Duration>, Failure> {
    let details = json!({"text": "W1000001, ana@example.com"});
    let turns = [(json!({"text": MESSAGES[4].0}), "order number"), (details, "headphones")];
    let mut latencies = Vec::new();
    tokio::time::sleep_until(first.into()).await;
    while Instant::now() < until {
        for (input, reply) in &turns {
            let began = Instant::now();
            let (status, body) = client.send(&session, input.clone(), false).await?;
            latencies.push(began.elapsed());
            if status != 200 || !body.contains(reply) {
                return Err(format!("an ordinary session got {status}: {body}").into());
            }
            tokio::time::sleep_until((began + PAUSE).into()).await;
        }
    }
    Ok(latencies)
}

async fn ordinary(client: &Client, duration: Duration) -> Result<Value, Failure> {
    let (now, each) = (Instant::now(), 0..ORDINARY_SESSIONS);
    let begin = |it| {
        converse(client.clone(), format!("ordinary-{it}"), now + 2 * PAUSE * it / ORDINARY_SESSIONS, now + duration)
    };
    let all = each.map(begin).collect::<JoinSet<_>>().join_all().await;
    let mut latencies = all.into_iter().collect::<Result<Vec<_>, _>>()?.concat();
    Ok(json!({"p50_ms": percentile(&mut latencies, 50), "p99_ms": percentile(&mut latencies, 99)}))
}

async fn withstand(data: &Path, abuse: Abuse, duration: Duration) -> Result<Value, Failure> {
    let stage = Stage::start(data, abuse.files()).await?;
    let client = Client::new(stage.address)?;
    let calm = ordinary(&client, duration).await?;
    let (abuser, (stop, stopped)) = (Client::new(stage.address)?, tokio::sync::watch::channel(false));
    // On a thread of its own, so that the ordinary sessions' times are not those of a busy client.
    let (own, runtime) = (abuser.clone(), tokio::runtime::Builder::new_current_thread().enable_all().build()?);
    let (abusing, began) = (std::thread::spawn(move || runtime.block_on(abuse.commit(own, stopped))), Instant::now());
    tokio::time::sleep(LEAD).await;
    let beside = ordinary(&client, duration).await;
    let readiness = client.get("/readyz").await?;
    let (Tally { taken, refused }, seconds) = (abuser.tally(), began.elapsed().as_secs_f64());
    stop.send_replace(true);
    tokio::task::block_in_place(|| abusing.join()).map_err(|_| "the abuse stopped at a panic")??;
    let acknowledged = [client.acknowledged(), abuser.acknowledged()].concat();
    let (peak_mib, lost) = stage.kill_and_count_lost(&acknowledged)?;
    Ok(json!({
        "calm": calm,
        "beside": beside?,
        "taken_per_s": (taken as f64 / seconds).round(),
        "refused_per_s": (refused as f64 / seconds).round(),
        "readyz": readiness,
        "peak_mib": peak_mib,
        "acknowledged": acknowledged.len(),
        "lost": lost,
    }))
}

pub(crate) async fn run(data: &Path, only: Option<Abuse>, seconds: u64) -> Result<Value, Failure> {
    let mut result = json!({"benchmark": "overload"});
    for abuse in Abuse::value_variants().iter().filter(|it| only.is_none_or(|only| only == **it)) {
        let name = abuse.to_possible_value().map(|it| it.get_name().to_owned()).unwrap_or_default();
        let outcome = withstand(&data.join(&name), *abuse, Duration::from_secs(seconds)).await;
        result[&name] = outcome.map_err(|error| format!("{name}: {error}"))?;
        eprintln!("{name} {}", result[&name]);
    }
    Ok(result)
}
