//! `POST /mcp`: the streamable HTTP transport.

use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::StreamExt;
use wf_runtime::random_id;

use super::Client;
use super::rpc::{self, Message, Request, RpcError};
use crate::Api;
use crate::access::{Caller, sender};
use crate::extract::receive;
use crate::reply::Failure;

pub(crate) const OPERATION: &str = "callMcp";
const SESSION_ID: &str = "mcp-session-id";
const VERSION: &str = "mcp-protocol-version";
/// A client that can elicit gets a session id that begins so, and no other client gets one. The worker stores none.
const ELICITING: &str = "elicit-";

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// Proxies may route and admit by these headers, so they have to say what the body does.
fn check_headers(headers: &HeaderMap, request: &Request) -> Result<(), RpcError> {
    let Some(version) = request.own_version() else {
        return match header(headers, VERSION) {
            _ if request.method == "initialize" => Ok(()),
            Some(rpc::WITHOUT_INITIALIZE) => Err(RpcError::header_mismatch(VERSION)),
            Some(named) if !rpc::versions().contains(&named) => Err(RpcError::unknown_version(named)),
            _ => Ok(()),
        };
    };
    let tool = request.params["name"].as_str().filter(|_| request.method == "tools/call");
    for (name, expected) in [(VERSION, Some(version)), ("mcp-method", Some(&request.method)), ("mcp-name", tool)] {
        let is_sent = |value: &str| {
            header(headers, name)
                .is_some_and(|it| it == value || it == format!("=?base64?{}?=", BASE64_STANDARD.encode(value)))
        };
        if !expected.is_none_or(is_sent) {
            return Err(RpcError::header_mismatch(name));
        }
    }
    request.own_capabilities().map(drop)
}

fn refusal(error: RpcError, id: &wf_lang::Json) -> Response {
    (StatusCode::BAD_REQUEST, Json(error.answering(id))).into_response()
}

pub(crate) async fn post(
    State(api): State<Arc<Api>>,
    Extension(caller): Extension<Caller>,
    headers: HeaderMap,
    request: axum::extract::Request,
) -> Result<Response, Failure> {
    let bytes = receive(request, api.worker.max_input_bytes()).await?;
    let sender = sender(&headers);
    let session_id = header(&headers, SESSION_ID).filter(|it| it.starts_with(ELICITING));
    let connection = session_id.map(|it| format!("{it} {sender}"));
    let client = Client { can_elicit: connection.is_some(), connection, sender };
    let request = match Message::parse(&bytes) {
        Ok(Message::Request(request)) => request,
        Ok(other) => {
            api.mcp.receive(client, other).count().await;
            return Ok(StatusCode::ACCEPTED.into_response());
        }
        Err(error) => return Ok(refusal(error, &wf_lang::Json::Null)),
    };
    if let Err(error) = check_headers(&headers, &request) {
        return Ok(refusal(error, &request.id));
    }
    let (is_call, is_self_contained) = (request.method == "tools/call", request.own_version().is_some());
    if is_call {
        api.limiter.admit_bytes(&caller, bytes.len(), api.settings.rates)?;
    }
    let may_ask = is_call && client.can_elicit && !is_self_contained;
    let needs_id = request.method == "initialize" && rpc::can_elicit(&request.params["capabilities"]);
    let new_id = needs_id.then(|| random_id(16)).transpose()?.map(|it| [(SESSION_ID, format!("{ELICITING}{it}"))]);
    let mut messages = api.mcp.receive(client, Message::Request(request));
    if may_ask {
        let events = Sse::new(messages.map(|it| Event::default().json_data(it))).keep_alive(KeepAlive::new());
        return Ok(([("x-accel-buffering", "no")], events).into_response());
    }
    Ok(match messages.next().await {
        Some(answer) if is_self_contained && answer["error"]["code"] == RpcError::NO_METHOD => {
            (StatusCode::NOT_FOUND, Json(answer)).into_response()
        }
        Some(answer) => (new_id, Json(answer)).into_response(),
        // It was cancelled.
        None => StatusCode::ACCEPTED.into_response(),
    })
}
