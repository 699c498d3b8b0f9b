//! The worker as a whole.

use std::sync::LazyLock;

use axum::Json;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use prometheus_client::encoding::text::encode;
use prometheus_client::registry::Registry;
use schemars::JsonSchema;
use serde::Serialize;
use wf_runtime::{Code, Error};

use super::App;
use crate::reply::{Answer, Failure};
use crate::routes::OPEN_METRICS;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Health {
    /// `ok`, or `model_misconfigured`.
    status: &'static str,
}

pub(crate) async fn health(api: App) -> Answer<Health> {
    api.worker.health()?;
    // Not a 503: the worker still answers, and a load balancer would take every worker with the same key away.
    Ok(Json(Health { status: if api.worker.model_error().is_some() { "model_misconfigured" } else { "ok" } }))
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
