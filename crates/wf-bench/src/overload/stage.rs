//! The worker under test, and the shop that its tools call.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};

use super::client::Client;
use crate::Failure;
use crate::measure::peak_mib_of;

const MEMORY_BYTES: u64 = 512 << 20;
/// The shop never answers about it.
pub(super) const HUNG_ORDER: &str = "W7000001";

pub(super) struct Stage {
    worker: Child,
    data: PathBuf,
    pub(super) address: SocketAddr,
}

fn wf() -> Result<PathBuf, Failure> {
    Ok(std::env::current_exe()?.with_file_name("wf"))
}

async fn find_order(Json(args): Json<Value>) -> Json<Value> {
    if args["order_id"] == HUNG_ORDER {
        std::future::pending::<()>().await;
    }
    let id = &args["order_id"];
    Json(json!({"id": id, "email": "ana@example.com", "item": "headphones", "total": "49.90", "status": "shipped"}))
}

impl Stage {
    /// The worker may open this many `files`.
    pub(super) async fn start(data: &Path, files: usize) -> Result<Self, Failure> {
        let (shop, log) = (tokio::net::TcpListener::bind("127.0.0.1:0").await?, data.with_extension("log"));
        let worker = Command::new("prlimit")
            .args([format!("--data={MEMORY_BYTES}"), format!("--nofile={files}")])
            .arg(wf()?)
            .args(["run", "workflows/refund.ron", "--listen", "127.0.0.1:0", "--tools-at"])
            .args([format!("http://{}", shop.local_addr()?), format!("--data={}", data.display())])
            .stdin(Stdio::null())
            .stderr(File::create(&log)?)
            .spawn()
            .map_err(|error| format!("prlimit: {error}"))?;
        let mut stage = Self { worker, data: data.to_owned(), address: shop.local_addr()? };
        tokio::spawn(axum::serve(shop, Router::new().route("/find_order", post(find_order))).into_future());
        while stage.worker.try_wait()?.is_none() {
            tokio::time::sleep(Duration::from_millis(50)).await;
            let log = fs::read_to_string(&log)?;
            let Some(address) = log.lines().find_map(|it| it.strip_prefix("listening on http://")) else { continue };
            stage.address = address.parse()?;
            if Client::new(stage.address)?.get("/readyz").await? == 200 {
                return Ok(stage);
            }
        }
        Err(format!("wf has exited: {}", fs::read_to_string(&log)?).into())
    }

    /// Gives its peak memory, and how many of these inputs its journal lacks.
    pub(super) fn kill_and_count_lost(mut self, ids: &[String]) -> Result<(u64, usize), Failure> {
        let peak = peak_mib_of(self.worker.id()).ok_or("the worker has died")?;
        self.worker.kill().and_then(|()| self.worker.wait())?;
        let mut export =
            Command::new(wf()?).arg("export").arg("--data").arg(&self.data).stdout(Stdio::piped()).spawn()?;
        let mut lost: HashSet<&str> = ids.iter().map(String::as_str).collect();
        for line in BufReader::new(export.stdout.take().ok_or("it has no stdout")?).lines() {
            line?.split('"').filter(|it| it.starts_with("input-")).for_each(|it| _ = lost.remove(it));
        }
        export.wait()?;
        Ok((peak, lost.len()))
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        let _ = self.worker.kill().and_then(|()| self.worker.wait());
    }
}
