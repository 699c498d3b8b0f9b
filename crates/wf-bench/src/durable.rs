//! refund-3-turn, as a closed loop: each client runs whole sessions back to back, and checks every reply.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::task::JoinSet;
use wf_runtime::{JOURNAL_FILE, Worker, random_id};
use wf_server::{Access, Settings, Tokens};

use crate::Failure;
use crate::measure::{Cpu, peak_mib, percentile};
use crate::storage::{Database, compacted_bytes};
use crate::workload::{self, TURNS};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// At once
    #[arg(long, default_value_t = 64)]
    sessions: usize,
    #[arg(long, default_value_t = 6)]
    seconds: u64,
    /// Through the HTTP API on loopback, with a client token
    #[arg(long)]
    http: bool,
    /// A scratch PostgreSQL, in which a database is made and dropped
    #[arg(long, value_name = "URL")]
    store: Option<String>,
    /// Each turn of a session goes to the next of them
    #[arg(long, default_value_t = 1, requires = "store")]
    workers: usize,
}

/// A way to a worker.
pub(crate) enum Door {
    Direct(Worker),
    Http(reqwest::Client, String),
}

#[derive(serde::Deserialize)]
struct Reply {
    say: Vec<String>,
}

impl Door {
    async fn http(worker: Worker) -> Result<Self, Failure> {
        let tokens =
            Tokens { admin: vec![random_id(16)?], client: vec!["client".into()], backend: vec![], approvers: vec![] };
        let router = wf_server::router(
            worker,
            Settings { access: Access::Tokens(tokio::sync::watch::channel(tokens).1), ..Settings::default() },
        );
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
        let url = format!("http://{}/v1/sessions", listener.local_addr()?);
        tokio::spawn(axum::serve(listener, router).into_future());
        Ok(Self::Http(wf_net::http::Clients::default().client(&wf_net::http::parse(&url)?)?.clone(), url))
    }

    async fn take(&self, session: &str, turn: (&'static str, &str)) -> Result<(), Failure> {
        match self {
            Self::Direct(worker) => workload::take(worker, session, turn).await,
            Self::Http(client, url) => {
                let response =
                    client.post(format!("{url}/{session}/messages")).bearer_auth("client").body(turn.0).send().await?;
                workload::check(&response.json::<Reply>().await?.say, turn.1)
            }
        }
    }
}

async fn client(doors: Arc<[Door]>, first: usize, until: Instant) -> Result<Vec<Duration>, Failure> {
    let (mut latencies, mut doors) = (Vec::new(), doors.iter().cycle().skip(first));
    while Instant::now() < until {
        let session = random_id(16)?;
        for (turn, door) in TURNS.into_iter().zip(&mut doors) {
            let began = Instant::now();
            door.take(&session, turn).await?;
            latencies.push(began.elapsed());
        }
    }
    Ok(latencies)
}

/// Gives the time of each turn.
pub(crate) async fn drive(doors: Arc<[Door]>, sessions: usize, duration: Duration) -> Result<Vec<Duration>, Failure> {
    let until = Instant::now() + duration;
    let clients: JoinSet<_> = (0..sessions).map(|index| client(doors.clone(), index, until)).collect();
    Ok(clients.join_all().await.into_iter().collect::<Result<Vec<_>, _>>()?.concat())
}

pub(crate) async fn run(data: &Path, options: Options) -> Result<Value, Failure> {
    let database = if let Some(url) = &options.store { Some(Database::create(url).await?) } else { None };
    let (mut workers, mut doors) = (Vec::new(), Vec::new());
    for _ in 0..options.workers.max(1) {
        let worker = workload::builder(data)?.postgres(database.as_ref().map(|it| it.url.clone())).start().await?;
        doors.push(if options.http { Door::http(worker.clone()).await? } else { Door::Direct(worker.clone()) });
        workers.push(worker);
    }
    let (began, cpu) = (Instant::now(), Cpu::now());
    let mut latencies = drive(doors.into(), options.sessions, Duration::from_secs(options.seconds)).await?;
    let (elapsed, peak, turns) = (began.elapsed(), peak_mib(), latencies.len().max(1) as u64);
    let cpu = Cpu::since(cpu);
    for worker in workers {
        // So that its bytes count.
        worker.update_index().await?;
        worker.stop().await;
    }
    let mut result = json!({
        "benchmark": "refund-3-turn",
        "sessions": options.sessions,
        "turns": turns,
        "turns_per_s": (turns as f64 / elapsed.as_secs_f64()).round() as u64,
        "p50_ms": percentile(&mut latencies, 50),
        "p99_ms": percentile(&mut latencies, 99),
        "peak_mib": peak,
        "own_cpu_us_per_turn": cpu.own.as_micros() as u64 / turns,
        "machine_cpu_us_per_turn": cpu.machine.as_micros() as u64 / turns,
        "idle_percent": (100.0 * cpu.idle.div_duration_f64(cpu.idle + cpu.machine)).round(),
    });
    let bytes = match database {
        Some(database) => database.finish(turns, &mut result).await?,
        None => compacted_bytes(&data.join(JOURNAL_FILE))?,
    };
    result["bytes_per_session"] = (bytes * TURNS.len() as u64 / turns).into();
    Ok(result)
}
