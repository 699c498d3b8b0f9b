//! The worker as a whole.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use axum::Json;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use prometheus_client::encoding::text::encode;
use prometheus_client::registry::Registry;
use schemars::JsonSchema;
use serde::Serialize;
use wf_runtime::{Code, Error};

use super::App;
use crate::reply::Failure;
use crate::routes::OPEN_METRICS;

/// A model that is in the cache loads sooner, so a worker that has just started need not be asked twice.
const WARM_UP_PATIENCE: Duration = Duration::from_millis(900);

#[derive(Serialize, JsonSchema)]
pub(crate) struct Health {
    /// `ok`, `session_damaged`, `overloaded`, `starting`, `model_misconfigured` or `tool_unauthorized`.
    status: &'static str,
    /// How many the worker has come across that are still damaged. Absent if none.
    #[serde(skip_serializing_if = "Option::is_none")]
    damaged_sessions: Option<usize>,
}

fn state(api: &App) -> Result<Health, Error> {
    api.worker.health()?;
    let damage = api.worker.damage();
    if damage.is_in_file {
        return Err(Error::new(Code::Unavailable, "the journal's file is damaged"));
    }
    let status = match api.worker.model_error() {
        _ if damage.sessions > 0 => "session_damaged",
        _ if api.worker.is_overloaded() => "overloaded",
        Some(_) => "model_misconfigured",
        None if api.worker.is_denied_by_a_service() => "tool_unauthorized",
        None => "ok",
    };
    Ok(Health { status, damaged_sessions: Some(damage.sessions).filter(|it| *it > 0) })
}

/// For monitoring: it also fails for a loss that leaves the other sessions working.
pub(crate) async fn health(api: App) -> Response {
    match state(&api) {
        Ok(health) if health.damaged_sessions.is_some() => {
            (StatusCode::SERVICE_UNAVAILABLE, Json(health)).into_response()
        }
        state => answer(state),
    }
}

/// For a load balancer, which must not take away every worker that has met the same damaged session.
pub(crate) async fn readiness(api: App) -> Response {
    let began = Instant::now();
    while api.worker.is_warming_up() && began.elapsed() < WARM_UP_PATIENCE {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    let status = match state(&api) {
        Ok(_) if api.worker.is_overloaded() => "overloaded",
        Ok(_) if api.worker.is_warming_up() => "starting",
        state => return answer(state),
    };
    (StatusCode::SERVICE_UNAVAILABLE, [(RETRY_AFTER, "1")], Json(Health { status, damaged_sessions: None }))
        .into_response()
}

fn answer(state: Result<Health, Error>) -> Response {
    state.map_or_else(|error| Failure::from(error).revealed(), |health| Json(health).into_response())
}

pub(crate) async fn openapi() -> impl IntoResponse {
    static DOCUMENT: LazyLock<String> = LazyLock::new(|| crate::openapi::document().to_string());
    ([(CONTENT_TYPE, "application/json")], DOCUMENT.as_str())
}

pub(crate) async fn metrics(api: App, headers: HeaderMap) -> Result<impl IntoResponse, Failure> {
    let (mut text, mut registry) = (api.worker.metrics().await?, Registry::with_prefix("wf"));
    registry.register("http_requests", "Requests by operation and status", api.answers.clone());
    encode(&mut text, &registry).map_err(|error| Error::new(Code::Internal, error.to_string()))?;
    Ok(([(CONTENT_TYPE, OPEN_METRICS.accepted_by(&headers))], text))
}
