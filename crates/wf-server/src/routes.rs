use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::body::{Body, HttpBody};
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use wf_runtime::{Code, Error, History, Input, Origin, Replay, SessionList, SessionTest, Status, Turn};

use crate::Api;
use crate::access::{Client, Operator};
use crate::reply::Failure;

const BODY_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_DISCARDED_BYTES: usize = 64 << 20;
const DEFAULT_PAGE: usize = 50;
const MAX_PAGE: usize = 1_000;

type Answer<T> = Result<Json<T>, Failure>;
type Id = Result<Path<String>, PathRejection>;

async fn read<T: DeserializeOwned>(api: &Api, session: &str, body: Body) -> Result<T, Failure> {
    let mut bytes = Vec::new();
    let received = tokio::time::timeout(BODY_TIMEOUT, receive(body, api.worker.max_input_bytes(), &mut bytes)).await;
    let late =
        |_| Error::new(Code::InvalidInput, format!("the body did not arrive within {} s", BODY_TIMEOUT.as_secs()));
    let parsed = received.map_err(late).flatten().and_then(|()| Input::parse(&bytes));
    parsed.map_err(|error| Failure::about(error, session, Input::address(&bytes).1))
}

/// Keeps the first `limit` bytes. It reads on past them, because closing the connection on a client that is still
/// sending resets it, and the client never sees why.
async fn receive(mut body: Body, limit: usize, kept: &mut Vec<u8>) -> Result<(), Error> {
    let mut size = 0;
    while size <= limit.saturating_add(MAX_DISCARDED_BYTES)
        && let Some(frame) = poll_fn(|context| Pin::new(&mut body).poll_frame(context)).await
    {
        let frame = frame.map_err(|_| Error::new(Code::InvalidInput, "the body is cut short"))?;
        let data = frame.into_data().unwrap_or_default();
        size += data.len();
        kept.extend_from_slice(&data[..data.len().min(limit - kept.len())]);
    }
    if size > limit {
        Err(Error::new(Code::TooLarge, format!("the body is longer than {limit} bytes")))
    } else {
        Ok(())
    }
}

fn about<T>(session: &str, result: Result<T, Error>) -> Answer<T> {
    result.map(Json).map_err(|error| Failure::about(error, session, None))
}

pub(crate) async fn health(State(api): State<Arc<Api>>) -> Answer<serde_json::Value> {
    api.worker.health()?;
    // Not a 503: the worker still answers, and a load balancer would take every worker with the same key away.
    let status = if api.worker.model_error().is_some() { "model_misconfigured" } else { "ok" };
    Ok(Json(serde_json::json!({"status": status})))
}

pub(crate) async fn message(State(api): State<Arc<Api>>, client: Client, session: Id, body: Body) -> Answer<Turn> {
    let Path(session) = session?;
    let input: Input = read(&api, &session, body).await?;
    let (id, is_operator) = (input.id.clone(), client.operator.is_some());
    let turn = api.worker.send(&session, input, Origin { backend: is_operator, in_step: false }).await;
    turn.map(|turn| Json(if is_operator { turn } else { turn.for_client() }))
        .map_err(|error| Failure::about(error, &session, id))
}

pub(crate) async fn approval(
    State(api): State<Arc<Api>>,
    Operator(name): Operator,
    session: Id,
    body: Body,
) -> Answer<Turn> {
    let Path(session) = session?;
    about(&session, api.worker.approve(&session, read(&api, &session, body).await?, name).await)
}

pub(crate) async fn resolution(
    State(api): State<Arc<Api>>,
    Operator(name): Operator,
    session: Id,
    body: Body,
) -> Answer<Turn> {
    let Path(session) = session?;
    about(&session, api.worker.resolve(&session, read(&api, &session, body).await?, name).await)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ListQuery {
    status: Option<Status>,
    before: Option<u64>,
    limit: Option<usize>,
}

pub(crate) async fn list(
    State(api): State<Arc<Api>>,
    _: Operator,
    query: Result<Query<ListQuery>, QueryRejection>,
) -> Answer<SessionList> {
    let Query(ListQuery { status, before, limit }) = query?;
    let limit = Some(limit.unwrap_or(DEFAULT_PAGE)).filter(|limit| (1..=MAX_PAGE).contains(limit));
    let limit = limit.ok_or_else(|| Error::new(Code::InvalidInput, format!("`limit` must be from 1 to {MAX_PAGE}")))?;
    Ok(Json(api.worker.sessions(status, before, limit).await?))
}

pub(crate) async fn show(State(api): State<Arc<Api>>, _: Operator, session: Id) -> Answer<History> {
    let Path(session) = session?;
    about(&session, api.worker.history(&session).await)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ReplayQuery {
    from: Option<u64>,
}

pub(crate) async fn replay(
    State(api): State<Arc<Api>>,
    _: Operator,
    session: Id,
    query: Result<Query<ReplayQuery>, QueryRejection>,
) -> Answer<Replay> {
    let Path(session) = session?;
    about(&session, api.worker.replay(&session, query?.from).await)
}

pub(crate) async fn as_test(State(api): State<Arc<Api>>, _: Operator, session: Id) -> Answer<SessionTest> {
    let Path(session) = session?;
    about(&session, api.worker.as_test(&session).await)
}

pub(crate) async fn not_found() -> Failure {
    Error::new(Code::NotFound, "there is no such route").into()
}

pub(crate) async fn wrong_method() -> Failure {
    Error::new(Code::MethodNotAllowed, "this route does not take that method").into()
}
