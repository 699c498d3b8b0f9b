//! Who is calling.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::HeaderMap;
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use subtle::ConstantTimeEq;
use wf_runtime::{Code, Error};

use crate::Api;
use crate::reply::Failure;

pub enum Access {
    Tokens {
        admin: String,
        /// Without one, client routes are open, which the caller allows only on loopback.
        client: Option<String>,
    },
    /// Whoever can connect is an operator: for a socket that only the data folder's owner can open.
    Owner,
}

/// Anybody who may send messages.
pub(crate) struct Client {
    /// The name that the journal records, if the caller is also an operator.
    pub(crate) operator: Option<&'static str>,
}

pub(crate) struct Operator(pub(crate) &'static str);

fn unauthorized(message: &str) -> Failure {
    Error::new(Code::Unauthorized, message).into()
}

impl FromRequestParts<Arc<Api>> for Client {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, api: &Arc<Api>) -> Result<Self, Failure> {
        let Access::Tokens { admin, client } = &api.access else { return Ok(Self { operator: Some("local") }) };
        let is = |given: &str, token: &String| bool::from(given.as_bytes().ct_eq(token.as_bytes()));
        match (parts.headers.get(AUTHORIZATION).map(|header| bearer(header.to_str().unwrap_or_default())), client) {
            (Some(given), _) if is(given, admin) => Ok(Self { operator: Some("admin") }),
            (Some(given), Some(client)) if is(given, client) => Ok(Self { operator: None }),
            (Some(_), _) => Err(unauthorized("the bearer token is not valid")),
            (None, Some(_)) => Err(unauthorized("send the client token as `Authorization: Bearer TOKEN`")),
            (None, None) if is_from_this_machine(&parts.headers) => Ok(Self { operator: None }),
            (None, None) => Err(Error::new(
                Code::Forbidden,
                "without a token, a request must be for a loopback host and not from a web page",
            )
            .into()),
        }
    }
}

impl FromRequestParts<Arc<Api>> for Operator {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, api: &Arc<Api>) -> Result<Self, Failure> {
        if matches!(api.access, Access::Tokens { .. }) && !parts.headers.contains_key(AUTHORIZATION) {
            return Err(unauthorized("send the operator token as `Authorization: Bearer TOKEN`"));
        }
        let operator = Client::from_request_parts(parts, api).await?.operator;
        operator.map(Self).ok_or_else(|| Error::new(Code::Forbidden, "this route is for operators").into())
    }
}

fn bearer(header: &str) -> &str {
    header
        .split_once(' ')
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map_or("", |(_, token)| token.trim())
}

/// Any web page can make a browser post to loopback. It then sends an `Origin`, or by DNS rebinding a foreign `Host`.
fn is_from_this_machine(headers: &HeaderMap) -> bool {
    let host = headers.get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let is_loopback = |host: &str| {
        host.eq_ignore_ascii_case("localhost")
            || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
    };
    !headers.contains_key(ORIGIN) && host.is_some_and(|host| is_loopback(host.host()))
}
