//! A client that remembers which of its inputs were acknowledged.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::Value;

use crate::Failure;

static INPUTS: AtomicU64 = AtomicU64::new(0);

#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub(super) taken: u64,
    pub(super) refused: u64,
}

#[derive(Clone)]
pub(super) struct Client {
    pub(super) address: SocketAddr,
    http: reqwest::Client,
    log: Arc<Mutex<(Tally, Vec<String>)>>,
}

impl Client {
    pub(super) fn new(address: SocketAddr) -> Result<Self, Failure> {
        let http =
            wf_net::http::Clients::default().client(&wf_net::http::parse(&format!("http://{address}"))?)?.clone();
        Ok(Self { address, http, log: Arc::default() })
    }

    fn log(&self) -> MutexGuard<'_, (Tally, Vec<String>)> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn tally(&self) -> Tally {
        self.log().0
    }

    /// The inputs' ids.
    pub(super) fn acknowledged(&self) -> Vec<String> {
        self.log().1.clone()
    }

    pub(super) async fn get(&self, path: &str) -> Result<u16, Failure> {
        Ok(self.http.get(format!("http://{}{path}", self.address)).send().await?.status().as_u16())
    }

    /// Gives the status and the body.
    pub(super) async fn send(&self, session: &str, mut input: Value, is_async: bool) -> Result<(u16, String), Failure> {
        let id = format!("input-{}", INPUTS.fetch_add(1, Ordering::Relaxed));
        input["id"] = id.clone().into();
        let request = self.http.post(format!("http://{}/v1/sessions/{session}/messages", self.address));
        let request = if is_async { request.header("prefer", "respond-async") } else { request };
        let response = request.body(input.to_string()).send().await?;
        let (status, body) = (response.status(), response.text().await?);
        let (tally, acknowledged) = &mut *self.log();
        if status.is_success() {
            tally.taken += 1;
            acknowledged.push(id);
        } else {
            tally.refused += 1;
        }
        Ok((status.as_u16(), body))
    }
}
