//! Signing in to the inspector, and what an operator has to attend to.

use axum::Json;
use axum::extract::Request;
use axum::http::HeaderMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wf_runtime::{Code, Error, Queue, Status};

use super::{App, By};
use crate::access::{Caller, bearer};
use crate::extract::{Params, parse, receive};
use crate::reply::Answer;
use crate::{Access, Inspector};

/// Anybody may send it.
const MAX_SIGN_IN_BYTES: usize = 1 << 10;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Link {
    /// It signs in the first to open it within 15 minutes.
    link: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SignIn {
    /// What follows `#code=` in a link.
    code: String,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Pass {
    /// It stands for the admin token for 12 hours, or until it signs out.
    token: String,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct SignedOut {
    /// False if the token is not a link's pass, and so still holds.
    ended: bool,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Operator {
    name: String,
    /// Null for an admin, who has them all.
    roles: Option<Vec<String>>,
    /// How many sessions wait for an approval, are with a person, or have an unknown outcome. Forks do not count.
    approval: usize,
    person: usize,
    operator: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct QueueQuery {
    /// The most sessions of each status, up to 1,000; 100 by default.
    #[schemars(range(min = 1, max = 1_000))]
    limit: Option<usize>,
}

fn inspector(api: &App) -> Result<&Inspector, Error> {
    api.settings.inspector.as_ref().ok_or_else(|| Error::new(Code::NotFound, "no worker serves the inspector here"))
}

pub(crate) async fn link(api: App, headers: HeaderMap) -> Answer<Link> {
    let inspector = inspector(&api)?;
    let link = match &api.settings.access {
        Access::Owner => inspector.link(&api.worker).await?,
        Access::Tokens(_) => inspector.link_by(&api.worker, bearer(&headers).unwrap_or_default()).await?,
    };
    Ok(Json(Link { link }))
}

pub(crate) async fn sign_in(api: App, request: Request) -> Answer<Pass> {
    let SignIn { code } = parse(&receive(request, MAX_SIGN_IN_BYTES).await?)?;
    Ok(Json(Pass { token: inspector(&api)?.sign_in(&api.worker, &code).await? }))
}

pub(crate) async fn sign_out(api: App, headers: HeaderMap) -> Answer<SignedOut> {
    Ok(Json(SignedOut { ended: inspector(&api)?.sign_out(&api.worker, bearer(&headers).unwrap_or_default()).await? }))
}

pub(crate) async fn operator(api: App, caller: By) -> Answer<Operator> {
    let roles = caller.authority()?.roles().map(<[String]>::to_vec);
    let name = if let Caller::Operator(_, name) = caller.0 { name } else { String::new() };
    let lengths = api.worker.queue_lengths().await?;
    let [approval, person, operator] = [Status::Approval, Status::Person, Status::Operator]
        .map(|status| lengths.iter().find(|it| it.0 == status).map_or(0, |it| it.1));
    Ok(Json(Operator { name, roles, approval, person, operator }))
}

pub(crate) async fn queue(api: App, Params(query): Params<QueueQuery>) -> Answer<Queue> {
    Ok(Json(api.worker.queue(query.limit.unwrap_or(100)).await?))
}
