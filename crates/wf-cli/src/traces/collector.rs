//! The exporter's HTTP client. It is the one that tools use, and so follows no redirect with a key in its headers.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use opentelemetry_http::{Bytes, HttpClient, HttpError, Request, Response};
use reqwest::header::HeaderMap;
use reqwest::{Client, RequestBuilder, Url};
use tokio::runtime::Handle;
use wf_net::http::describe;

/// An outage fails every batch in the same way.
const REPEAT_AFTER: Duration = Duration::from_secs(60);
/// A collector answers with a count and a sentence.
const MAX_ANSWER_BYTES: usize = 64 << 10;

pub(super) struct Destination {
    pub(super) url: Url,
    pub(super) client: Client,
    pub(super) headers: HeaderMap,
    pub(super) timeout: Duration,
}

pub(super) struct Collector {
    destination: Destination,
    runtime: Handle,
    complained: Mutex<Option<Instant>>,
}

/// The URL and the headers may hold a key.
impl std::fmt::Debug for Collector {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Collector")
    }
}

async fn exchange(request: RequestBuilder) -> Result<Response<Bytes>, String> {
    let answer = request.send().await.map_err(describe)?;
    let (status, headers) = (answer.status(), answer.headers().clone());
    let body = wf_net::http::body(answer, MAX_ANSWER_BYTES).await.map_err(describe)?;
    let mut response = Response::new(Bytes::from(body.unwrap_or_default()));
    (*response.status_mut(), *response.headers_mut()) = (status, headers);
    Ok(response)
}

impl Collector {
    pub(super) fn new(destination: Destination, runtime: Handle) -> Self {
        Self { destination, runtime, complained: Mutex::default() }
    }

    fn complain(&self, cause: &str) {
        let mut complained = self.complained.lock().unwrap_or_else(PoisonError::into_inner);
        if complained.is_none_or(|at| at.elapsed() >= REPEAT_AFTER) {
            *complained = Some(Instant::now());
            let collector = self.destination.url.origin().ascii_serialization();
            tracing::warn!("the collector at {collector} does not take spans: {cause}");
        }
    }
}

#[async_trait::async_trait]
impl HttpClient for Collector {
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let (Destination { url, client, headers, timeout }, (head, body)) = (&self.destination, request.into_parts());
        let request = client.post(url.clone()).headers(head.headers).headers(headers.clone()).timeout(*timeout);
        // The exporter's thread has no runtime.
        let answer = self.runtime.spawn(exchange(request.body(body))).await?;
        match &answer {
            Ok(response) if response.status().is_success() => {}
            Ok(response) => self.complain(&format!("HTTP {}", response.status())),
            Err(cause) => self.complain(cause),
        }
        Ok(answer?)
    }
}
