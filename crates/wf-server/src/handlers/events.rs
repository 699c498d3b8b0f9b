//! A session's turns as server-sent events.

use std::sync::Arc;
use std::time::Duration;

use axum::http::request::Parts;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::{StreamExt, stream};
use schemars::JsonSchema;
use serde::Deserialize;
use wf_runtime::{Code, Error};

use super::{App, By};
use crate::access::{Caller, Who};
use crate::extract::{Params, Session};
use crate::reply::Failure;

const RECONNECT: Duration = Duration::from_secs(1);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Resumption {
    /// The stream begins after this turn, unless `Last-Event-ID` names another.
    after: Option<u64>,
    /// The session's token, for a client that can send no header.
    #[serde(rename = "token")]
    _token: Option<String>,
}

pub(crate) async fn events(
    api: App,
    caller: By,
    session: Session,
    Params(query): Params<Resumption>,
    request: Parts,
) -> Result<impl IntoResponse, Failure> {
    let last = request.headers.get("last-event-id").filter(|it| !it.is_empty()).map(|id| {
        let turn = id.to_str().ok().and_then(|id| id.parse().ok());
        turn.ok_or_else(|| Error::new(Code::InvalidInput, "`Last-Event-ID` is not the number of a turn"))
    });
    let turns = session.answer(api.worker.turns(&session.id, last.transpose()?.or(query.after).unwrap_or(0)).await)?.0;
    // After an error it just ends: the client connects again, and is told then.
    let batches = stream::unfold(turns, async |mut turns| {
        Some((stream::iter(turns.next().await.ok().filter(|batch| !batch.is_empty())?), turns))
    });
    let (mut stopping, is_own) =
        (api.settings.stopping.subscribe(), matches!(caller.0, Caller::Session(_) | Caller::Visitor(..)));
    // A session's token ends only with the session, and so with the stream. Any other may be withdrawn meanwhile.
    let (was_admin, request) = (caller.is_admin(), Arc::new(request));
    let batches = batches.take_while(move |_| {
        let (api, request) = (api.clone(), request.clone());
        let is_alike = move |now: Caller| now.may(Who::Session, None) && now.is_admin() == was_admin;
        async move { is_own || api.identify(&request, None, Who::Session).await.is_ok_and(is_alike) }
    });
    let events =
        batches.flatten().map(move |turn| Event::default().id(turn.turn.to_string()).json_data(caller.view(turn)));
    // The first lets the headers through proxies that wait for a body.
    let events = stream::iter([Ok(Event::default().retry(RECONNECT))])
        .chain(events)
        .take_until(async move { _ = stopping.wait_for(|it| *it).await });
    Ok(([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::new())))
}
