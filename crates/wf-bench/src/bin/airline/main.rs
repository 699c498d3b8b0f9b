//! Serves tau2-bench's airline data for `wf run --tools-at`, and scores the conversations that are held against it.

mod flights;
mod store;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::post;
use axum::{Json, Router};
use clap::Parser;
use serde::Deserialize;
use serde_json::{Value, json};

use store::Store;

type Failure = Box<dyn std::error::Error + Send + Sync>;
type Answer = (StatusCode, Json<Value>);

#[derive(Parser)]
struct Cli {
    /// The folder of users.json, reservations.json and flights.json
    #[arg(long, env = "AIRLINE_DATA")]
    data: PathBuf,
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7801")]
    serve: String,
    /// JSON Lines, each with `id`, `actions` and `communicate`
    tasks: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Task {
    id: String,
    actions: Vec<Action>,
    #[serde(default)]
    communicate: Vec<String>,
}

#[derive(Deserialize)]
struct Action {
    name: String,
    arguments: Value,
}

struct Bench {
    start: Store,
    tasks: Vec<Task>,
    /// Each part of a URL before the tool's name has a store of its own.
    stores: Mutex<HashMap<String, Store>>,
}

impl Bench {
    fn with_store<T>(&self, name: String, work: impl FnOnce(&mut Store) -> T) -> T {
        let mut stores = self.stores.lock().unwrap_or_else(PoisonError::into_inner);
        work(stores.entry(name).or_insert_with(|| self.start.clone()))
    }
}

fn refusal(cause: &str) -> Answer {
    (StatusCode::BAD_REQUEST, Json(json!({"error": cause})))
}

async fn call(State(bench): State<Arc<Bench>>, Path(path): Path<String>, Json(arguments): Json<Value>) -> Answer {
    let (store, tool) = path.rsplit_once('/').unwrap_or(("", &path));
    let result = bench.with_store(store.to_owned(), |store| store.call(tool, &arguments));
    result.map_or_else(refusal, |result| (StatusCode::OK, Json(result)))
}

/// A task passes if its store is as its actions would leave it, and `said` has each figure that it asks for.
async fn score(State(bench): State<Arc<Bench>>, Path(id): Path<String>, said: String) -> Answer {
    let Some(task) = bench.tasks.iter().find(|task| task.id == id) else { return refusal("there is no such task") };
    let mut wanted = bench.start.clone();
    // Some of the actions are reads, or use tools that only an LLM agent has.
    task.actions.iter().for_each(|action| drop(wanted.call(&action.name, &action.arguments)));
    let is_store_right = bench.with_store(id.clone(), |store| store.is_same(&wanted));
    let said = said.replace(',', "");
    let unsaid: Vec<&String> = task.communicate.iter().filter(|figure| !said.contains(*figure)).collect();
    let has_passed = is_store_right && unsaid.is_empty();
    (StatusCode::OK, Json(json!({"task": id, "passed": has_passed, "store_right": is_store_right, "unsaid": unsaid})))
}

fn read<T: serde::de::DeserializeOwned>(path: &std::path::Path) -> Result<Vec<T>, Failure> {
    let bytes = std::fs::read(path).map_err(|error| format!("{}: {error}", path.display()))?;
    let values = serde_json::Deserializer::from_slice(wf_lang::without_bom(&bytes)).into_iter();
    values.collect::<Result<_, _>>().map_err(|error| format!("{}: {error}", path.display()).into())
}

#[tokio::main]
async fn main() -> Result<(), Failure> {
    let cli = Cli::parse();
    let file = |name: &str| Ok::<_, Failure>(read(&cli.data.join(name))?.pop().ok_or(format!("{name} is empty"))?);
    let start = Store::new(file("users.json")?, file("reservations.json")?, file("flights.json")?);
    let tasks = cli.tasks.as_deref().map(read).transpose()?.unwrap_or_default();
    let listener = tokio::net::TcpListener::bind(&cli.serve).await?;
    eprintln!("serving the airline at http://{}", listener.local_addr()?);
    let routes = Router::new().route("/score/{task}", post(score)).route("/{*path}", post(call));
    Ok(axum::serve(listener, routes.with_state(Arc::new(Bench { start, tasks, stores: Mutex::default() }))).await?)
}
