//! The HTTP API of a wf worker.

mod access;
mod reply;
mod routes;

use std::sync::Arc;

use axum::Router;
use axum::routing::{get, post};
use wf_runtime::Worker;

pub use access::Access;

struct Api {
    worker: Worker,
    access: Access,
}

pub fn router(worker: Worker, access: Access) -> Router {
    Router::new()
        .route("/healthz", get(routes::health))
        .route("/v1/sessions", get(routes::list))
        .route("/v1/sessions/{id}", get(routes::show))
        .route("/v1/sessions/{id}/messages", post(routes::message))
        .route("/v1/sessions/{id}/approval", post(routes::approval))
        .route("/v1/sessions/{id}/resolution", post(routes::resolution))
        .route("/v1/sessions/{id}/replay", get(routes::replay))
        .route("/v1/sessions/{id}/test", get(routes::as_test))
        .fallback(routes::not_found)
        .method_not_allowed_fallback(routes::wrong_method)
        .with_state(Arc::new(Api { worker, access }))
}
