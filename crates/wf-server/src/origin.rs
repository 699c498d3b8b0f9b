//! Which hosts and web pages are served.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::State;
use axum::http::header::{
    ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_METHODS, ACCESS_CONTROL_ALLOW_ORIGIN,
    ACCESS_CONTROL_EXPOSE_HEADERS, ACCESS_CONTROL_MAX_AGE, HOST, ORIGIN, VARY,
};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use wf_runtime::{Code, Error};

use crate::Api;
use crate::access::Who;
use crate::reply::Failure;

const ALLOWED_HEADERS: &str = "Authorization, Content-Type, Idempotency-Key, Last-Event-ID, Prefer, \
    Mcp-Method, Mcp-Name, Mcp-Protocol-Version, Mcp-Session-Id, traceparent, tracestate";

fn is_loopback(host: &HeaderValue) -> bool {
    Authority::try_from(host.as_bytes()).is_ok_and(|host| {
        host.host().eq_ignore_ascii_case("localhost")
            || host.host().trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
    })
}

impl Api {
    pub(crate) fn is_allowed_site(&self, headers: &HeaderMap) -> bool {
        headers.get(ORIGIN).is_some_and(|origin| self.settings.origins.iter().any(|it| it == "*" || it == origin))
    }

    /// Gives the origin to name in the answer, if the request is from another site's page.
    ///
    /// Any page can make a browser post to loopback. It then sends an `Origin`, or by DNS rebinding a foreign `Host`.
    pub(crate) fn check_site(&self, headers: &HeaderMap, who: Who) -> Result<Option<HeaderValue>, Error> {
        let (host, forbidden) = (headers.get(HOST), |message| Err(Error::new(Code::Forbidden, message)));
        if self.is_open() && !host.is_some_and(is_loopback) {
            return forbidden("with no client token, the worker answers only requests for a loopback host");
        }
        let Some(origin) = headers.get(ORIGIN) else { return Ok(None) };
        let site = origin.to_str().unwrap_or_default();
        match self.is_allowed_site(headers) {
            _ if site.split_once("://").is_some_and(|(_, named)| host.is_some_and(|host| host == named)) => Ok(None),
            true if who.is_for_pages() => Ok(Some(origin.clone())),
            true => forbidden("another site's pages may call only the client routes"),
            false => forbidden("this web page's origin is not allowed; see --allow-origin"),
        }
    }
}

pub(crate) fn allow(origin: HeaderValue, response: &mut Response) {
    response.headers_mut().extend([
        (ACCESS_CONTROL_ALLOW_ORIGIN, origin),
        (ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static("Retry-After, Preference-Applied, Mcp-Session-Id")),
        (VARY, HeaderValue::from_static("Origin")),
    ]);
}

/// A browser's preflight, or a mistake. The request that follows a preflight is checked for its own route.
pub(crate) async fn other_method(
    State(api): State<Arc<Api>>,
    method: Method,
    headers: HeaderMap,
) -> Result<Response, Failure> {
    let Some(origin) = api.check_site(&headers, Who::Client)?.filter(|_| method == Method::OPTIONS) else {
        return Err(Error::new(Code::MethodNotAllowed, "this route does not take that method").into());
    };
    let allowed = [
        (ACCESS_CONTROL_ALLOW_METHODS, "GET, POST"),
        (ACCESS_CONTROL_ALLOW_HEADERS, ALLOWED_HEADERS),
        (ACCESS_CONTROL_MAX_AGE, "600"),
    ];
    let mut response = (StatusCode::NO_CONTENT, allowed).into_response();
    allow(origin, &mut response);
    Ok(response)
}
