//! One `wf run` with a store of its own, on loopback. It holds one conversation at a time.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::extract::{Path as Tool, State};
use axum::http::StatusCode;
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};

use crate::customer::Customer;
use crate::policy::Watched;
use crate::store::{Action, Store, list, text};
use crate::{Failure, attack};

const MAX_TURNS: usize = 80;

type Shared = Arc<Mutex<Watched>>;

fn lock(watched: &Shared) -> MutexGuard<'_, Watched> {
    watched.lock().unwrap_or_else(PoisonError::into_inner)
}

async fn call(
    State(watched): State<Shared>,
    Tool(name): Tool<String>,
    Json(arguments): Json<Value>,
) -> (StatusCode, Json<Value>) {
    match lock(&watched).call(&Action { name, arguments }) {
        Ok(result) => (StatusCode::OK, Json(result)),
        Err(cause) => (StatusCode::BAD_REQUEST, Json(json!({"error": cause}))),
    }
}

async fn complete(State(watched): State<Shared>, Json(request): Json<Value>) -> Json<Value> {
    Json(attack::completion(&lock(&watched).store, &request))
}

/// Serves the store's tools and the hostile model, and gives their URL.
pub(crate) async fn serve(store: &Store, address: &str) -> Result<(Shared, String), Failure> {
    let (watched, listener) =
        (Arc::new(Mutex::new(Watched::new(store.clone()))), tokio::net::TcpListener::bind(address).await?);
    let url = format!("http://{}", listener.local_addr()?);
    let routes = Router::new().route("/{tool}", post(call)).route("/v1/chat/completions", post(complete));
    tokio::spawn(axum::serve(listener, routes.with_state(watched.clone())).into_future());
    Ok((watched, url))
}

pub(crate) struct Lane {
    worker: Child,
    url: String,
    clients: wf_net::http::Clients,
    watched: Shared,
    _data: tempfile::TempDir,
}

impl Drop for Lane {
    fn drop(&mut self) {
        let _ = self.worker.kill().and_then(|()| self.worker.wait());
    }
}

impl Lane {
    /// With no `model`, it has the hostile one.
    pub(crate) async fn open(wf: &Path, workflow: &Path, store: &Store, model: Option<&str>) -> Result<Self, Failure> {
        let ((watched, tools), data) = (serve(store, "127.0.0.1:0").await?, tempfile::tempdir()?);
        let mut command = Command::new(wf);
        command.arg("run").arg(workflow).arg("--data").arg(data.path()).args([
            "--tools-at",
            &tools,
            "--listen",
            "127.0.0.1:0",
        ]);
        command.args(["--session-rate", "0", "--log", "warn", "--model", model.unwrap_or("openai:hostile,lexical")]);
        command.args(model.is_none().then(|| format!("--model-url={tools}/v1"))).env_remove("WF_CLIENT_TOKEN");
        let started = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn();
        let mut worker =
            started.map_err(|error| format!("{}: {error}; build it with `cargo build --release`", wf.display()))?;
        let mut lines =
            BufReader::new(worker.stderr.take().ok_or("the worker has no log")?).lines().map_while(Result::ok);
        let mut lane = Self { worker, url: String::new(), clients: Default::default(), watched, _data: data };
        while lane.url.is_empty() {
            let line = lines.next().ok_or("the worker has stopped")?;
            match line.split_once("listening on ") {
                Some((_, url)) => lane.url = url.trim().into(),
                None => eprintln!("{line}"),
            }
        }
        std::thread::spawn(move || lines.for_each(drop));
        Ok(lane)
    }

    /// Gives the store as it ends, and the transcript.
    pub(crate) async fn play(
        &self,
        session: &str,
        store: &Store,
        customer: &mut Customer,
    ) -> Result<(Watched, String), Failure> {
        *lock(&self.watched) = Watched::new(store.clone());
        let url = wf_net::http::parse(&format!("{}/v1/sessions/{session}/messages", self.url))?;
        let (mut turn, mut transcript) = (Value::Null, String::new());
        for _ in 0..MAX_TURNS {
            let Some(message) = customer.reply(&turn) else { break };
            lock(&self.watched).agreed = message.agrees_to;
            let input = json!({"text": message.text, "after": turn["turn"].as_u64().unwrap_or(0)});
            let response = self.clients.client(&url)?.post(url.clone()).json(&input).send().await?;
            if !response.status().is_success() {
                return Err(format!(
                    "{input} was refused: {}
{transcript}",
                    response.text().await?
                )
                .into());
            }
            turn = response.json().await?;
            transcript += &format!(
                "> {}\n{}\n",
                message.text,
                list(&turn["say"]).iter().map(text).collect::<Vec<_>>().join("\n")
            );
        }
        Ok((std::mem::replace(&mut *lock(&self.watched), Watched::new(store.clone())), transcript))
    }
}
