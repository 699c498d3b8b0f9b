//! The worker as a whole.

use std::sync::LazyLock;

use axum::Json;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use prometheus_client::encoding::text::encode;
use prometheus_client::registry::Registry;
use schemars::JsonSchema;
use serde::Serialize;
use wf_runtime::{Code, Error};

use super::App;
use crate::reply::Failure;
use crate::routes::OPEN_METRICS;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Health {
    /// `ok`, `session_damaged` or `model_misconfigured`.
    status: &'static str,
    /// How many the worker has come across that are still damaged. Absent if none.
    #[serde(skip_serializing_if = "Option::is_none")]
    damaged_sessions: Option<usize>,
}

pub(crate) async fn health(api: App) -> Response {
    let damage = api.worker.damage();
    let in_file = damage.is_in_file.then(|| Error::new(Code::Unavailable, "the journal's file is damaged"));
    if let Some(error) = api.worker.health().err().or(in_file) {
        return Failure::from(error).revealed();
    }
    // Not a 503: the worker still serves the others, and a load balancer would take away every worker that has the
    // same session or the same key.
    let status = match api.worker.model_error() {
        _ if damage.sessions > 0 => "session_damaged",
        Some(_) => "model_misconfigured",
        None => "ok",
    };
    Json(Health { status, damaged_sessions: Some(damage.sessions).filter(|it| *it > 0) }).into_response()
}

pub(crate) async fn openapi() -> impl IntoResponse {
    static DOCUMENT: LazyLock<String> = LazyLock::new(|| crate::openapi::document().to_string());
    ([(CONTENT_TYPE, "application/json")], DOCUMENT.as_str())
}

pub(crate) async fn metrics(api: App) -> Result<impl IntoResponse, Failure> {
    let (mut text, mut registry) = (api.worker.metrics().await?, Registry::with_prefix("wf"));
    registry.register("http_requests", "Requests by operation and status", api.answers.clone());
    encode(&mut text, &registry).map_err(|error| Error::new(Code::Internal, error.to_string()))?;
    Ok(([(CONTENT_TYPE, OPEN_METRICS)], text))
}
