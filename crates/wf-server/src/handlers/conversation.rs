//! Creating a session, sending it inputs, and reading what was said.

use axum::Json;
use axum::extract::Request;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wf_runtime::{Code, Created, CreationKey, Error, Input, NewSession, Transcript};

use super::{App, By};
use crate::access::{Caller, sender};
use crate::extract::{Key, Params, Session, parse, receive};
use crate::reply::{Answer, Failure};
use crate::visitors;

const DEFAULT_TURNS: u64 = 100;
const MAX_TURNS: u64 = 1_000;

/// The input is on disk, and will have its turn.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Accepted {
    session: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Paging {
    /// The page begins after this turn.
    after: Option<u64>,
    /// How many turns, from 1 to 1000; 100 by default.
    #[schemars(range(min = 1, max = MAX_TURNS))]
    limit: Option<u64>,
}

/// What the headers say of an input.
struct Handling {
    id: Option<String>,
    is_async: bool,
}

impl Handling {
    fn of(headers: &HeaderMap, Key(key): Key) -> Self {
        let preferences =
            headers.get_all("prefer").iter().flat_map(|it| it.as_bytes().split(|byte| b",;".contains(byte)));
        Self {
            id: key,
            is_async: preferences.into_iter().any(|it| it.trim_ascii().eq_ignore_ascii_case(b"respond-async")),
        }
    }

    async fn deliver(self, api: App, caller: By, session: String, mut input: Input) -> Result<Response, Failure> {
        input.id = input.id.or(self.id);
        let id = input.id.clone();
        let answer = if self.is_async {
            let accepted = Json(Accepted { session: session.clone(), id: id.clone() });
            let answer = (StatusCode::ACCEPTED, [("preference-applied", "respond-async")], accepted);
            api.worker.submit(&session, input, caller.origin()).await.map(|()| answer.into_response())
        } else {
            api.worker.send(&session, input, caller.origin()).await.map(|turn| Json(caller.view(turn)).into_response())
        };
        answer.map_err(|error| Failure::about(error, &session, id))
    }
}

async fn receive_input(api: &App, caller: &By, request: Request) -> Result<Vec<u8>, Failure> {
    let bytes = receive(request, api.worker.max_input_bytes()).await?;
    api.limiter.admit_bytes(caller, bytes.len(), api.settings.rates).map(|()| bytes)
}

pub(crate) async fn create(api: App, caller: By, Key(key): Key, request: Request) -> Answer<Created> {
    let key = key.map(|key| CreationKey { key, sender: sender(request.headers()) });
    let new: NewSession = parse(&receive_input(&api, &caller, request).await?)?;
    let mut created = match caller.0 {
        // Nothing tells one visitor from another, so a key would give a session to whoever else sent it.
        Caller::Visitor(..) => api.worker.create_with_prefix(visitors::PREFIX, new, caller.origin()).await?,
        _ => api.worker.create(new, key, caller.origin()).await?,
    };
    created.turn = caller.view(created.turn);
    Ok(Json(created))
}

pub(crate) async fn message(
    api: App,
    caller: By,
    session: Session,
    key: Key,
    request: Request,
) -> Result<Response, Failure> {
    let handling = Handling::of(request.headers(), key);
    let bytes = receive_input(&api, &caller, request).await.map_err(|it| it.of_session(&session.id))?;
    let input = Input::parse(&bytes).map_err(|error| Failure::about(error, &session.id, Input::address(&bytes).1))?;
    handling.deliver(api, caller, session.id, input).await
}

pub(crate) async fn signal(
    api: App,
    caller: By,
    session: Session,
    key: Key,
    request: Request,
) -> Result<Response, Failure> {
    let handling = Handling::of(request.headers(), key);
    let bytes = receive_input(&api, &caller, request).await.map_err(|it| it.of_session(&session.id))?;
    let payload = match wf_lang::without_bom(&bytes).trim_ascii() {
        [] => Ok(wf_lang::Json::Null),
        bytes => serde_json::from_slice(bytes)
            .map_err(|it| Error::new(Code::InvalidJson, format!("the payload is not JSON: {it}"))),
    };
    let input = Input::signal(&session.name, session.answer(payload)?.0);
    handling.deliver(api, caller, session.id, input).await
}

pub(crate) async fn transcript(api: App, session: Session, Params(paging): Params<Paging>) -> Answer<Transcript> {
    let limit = Some(paging.limit.unwrap_or(DEFAULT_TURNS)).filter(|limit| (1..=MAX_TURNS).contains(limit));
    let limit =
        limit.ok_or_else(|| Error::new(Code::InvalidInput, format!("`limit` must be from 1 to {MAX_TURNS}")))?;
    session.answer(api.worker.transcript(&session.id, paging.after.unwrap_or(0), limit).await)
}
