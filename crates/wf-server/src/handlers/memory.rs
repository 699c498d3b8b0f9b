//! What is remembered across sessions.

use axum::Json;
use wf_runtime::{MemoryChange, MemoryChoice, MemoryFilter, MemoryList};

use super::{App, By};
use crate::extract::{Params, Sent};
use crate::reply::Answer;

pub(crate) async fn list(api: App, Params(filter): Params<MemoryFilter>) -> Answer<MemoryList> {
    Ok(Json(api.worker.memories(filter).await?))
}

pub(crate) async fn validate(api: App, Sent(choice): Sent<MemoryChoice>) -> Answer<MemoryChange> {
    Ok(Json(api.worker.validate_memories(choice).await?))
}

pub(crate) async fn forget(api: App, caller: By, Sent(choice): Sent<MemoryChoice>) -> Answer<MemoryChange> {
    Ok(Json(api.worker.forget_memories(choice, caller.authority()?).await?))
}
