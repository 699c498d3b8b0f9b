//! Signing in to the inspector, and what an operator has to attend to.

use axum::Json;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wf_runtime::{Code, Error, Status};

use super::{App, By};
use crate::Inspector;
use crate::access::Caller;
use crate::extract::Sent;
use crate::reply::Answer;
use crate::sign_in::Ticket;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Link {
    /// It signs in whoever opens it within 15 minutes.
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
    /// It stands for the admin token for 12 hours.
    token: String,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Operator {
    name: String,
    /// Null for an admin, who has them all.
    roles: Option<Vec<String>>,
    /// How many sessions wait for an approval, are with a person, or have an unknown outcome; each up to 10,000.
    approval: usize,
    person: usize,
    operator: usize,
}

fn inspector(api: &App) -> Result<&Inspector, Error> {
    api.settings.inspector.as_ref().ok_or_else(|| Error::new(Code::NotFound, "no worker serves the inspector here"))
}

pub(crate) async fn link(api: App) -> Answer<Link> {
    Ok(Json(Link { link: inspector(&api)?.link() }))
}

pub(crate) async fn sign_in(api: App, Sent(SignIn { code }): Sent<SignIn>) -> Answer<Pass> {
    let key = &inspector(&api)?.admin_token;
    if !Ticket::Link.is_valid(key, &code) {
        return Err(Error::new(Code::Unauthorized, "the link has expired, or is not this worker's").into());
    }
    Ok(Json(Pass { token: Ticket::Pass.issue(key) }))
}

pub(crate) async fn operator(api: App, caller: By) -> Answer<Operator> {
    let roles = caller.authority()?.roles().map(<[String]>::to_vec);
    let name = if let Caller::Operator(_, name) = caller.0 { name } else { String::new() };
    let count = |status| api.worker.count(status);
    let (approval, person) = (count(Status::Approval).await?, count(Status::Person).await?);
    Ok(Json(Operator { name, roles, approval, person, operator: count(Status::Operator).await? }))
}
