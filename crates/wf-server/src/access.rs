//! Who is calling, and who may.

use axum::http::HeaderMap;
use axum::http::header::{AUTHORIZATION, ORIGIN};
use axum::http::request::Parts;
use subtle::ConstantTimeEq;
use tokio::sync::watch;
use wf_runtime::{Authority, Code, Error, Origin, Sight, Turn};

use crate::address::Address;
use crate::{Api, visitors};

#[derive(Default)]
pub enum Access {
    /// They may change at any time.
    Tokens(watch::Receiver<Tokens>),
    /// Whoever can connect is an admin: for a socket that only the data folder's owner can open.
    #[default]
    Owner,
}

/// No two may be the same. A kind has several while one takes over from another.
#[derive(PartialEq, Eq)]
pub struct Tokens {
    pub admin: Vec<String>,
    /// Without one, client routes are open, which the caller allows only on loopback.
    pub client: Vec<String>,
    pub backend: Vec<String>,
    pub approvers: Vec<Approver>,
}

#[derive(PartialEq, Eq)]
pub struct Approver {
    pub name: String,
    pub roles: Vec<String>,
    pub token: String,
}

#[derive(Clone)]
pub(crate) enum Caller {
    /// With the token of this session.
    Session(String),
    /// Anybody on an allowed site's page: with no token, or with that of a session that was created so.
    Visitor(Address, Option<String>),
    Client,
    Backend,
    /// An admin, or the approver of this name.
    Operator(Authority, String),
}

/// Whom a route is for. An admin may use every route.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Who {
    Anyone,
    /// A client or a backend.
    Client,
    /// Those, or a visitor who has no session yet.
    Creator,
    /// A client, a backend, or the holder of the session's token.
    Session,
    Backend,
    /// An approver too.
    Operator,
    Admin,
}

impl Who {
    pub(crate) fn is_for_pages(self) -> bool {
        matches!(self, Who::Anyone | Who::Client | Who::Creator | Who::Session)
    }

    pub(crate) fn tokens(self) -> &'static str {
        match self {
            Who::Anyone => "no token",
            Who::Client | Who::Creator => "a client, backend or admin token",
            Who::Session => "this session's token, or a client, backend or admin token",
            Who::Backend => "a backend or admin token",
            Who::Operator => "an approver's or the admin token",
            Who::Admin => "the admin token",
        }
    }
}

impl Caller {
    fn admin(name: &str) -> Self {
        Self::Operator(Authority::full(name), name.to_owned())
    }

    pub(crate) fn is_admin(&self) -> bool {
        matches!(self, Self::Operator(authority, _) if authority.is_full())
    }

    pub(crate) fn may(&self, who: Who, session: Option<&str>) -> bool {
        match (self, who) {
            (Self::Session(own) | Self::Visitor(_, Some(own)), Who::Session) => session == Some(own),
            (Self::Visitor(_, None), Who::Creator) => true,
            (Self::Client | Self::Backend, Who::Client | Who::Creator | Who::Session) => true,
            (Self::Backend, Who::Backend) | (Self::Operator(..), Who::Operator) => true,
            _ => self.is_admin(),
        }
    }

    pub(crate) fn origin(&self) -> Origin {
        Origin { backend: self.is_admin() || matches!(self, Self::Backend), in_step: false }
    }

    pub(crate) fn authority(&self) -> Result<&Authority, Error> {
        match self {
            Self::Operator(authority, _) => Ok(authority),
            _ => Err(Error::new(Code::Forbidden, "this is for operators")),
        }
    }

    /// A backend passes its turns on to users, so it sees no more than they do.
    pub(crate) fn view(&self, turn: Turn) -> Turn {
        if self.is_admin() { turn } else { turn.for_client() }
    }

    pub(crate) fn sight(&self, reveal: bool) -> Result<Sight, Error> {
        match reveal {
            false => Ok(Sight::Masked),
            true if self.is_admin() => Ok(Sight::Revealed),
            true => Err(Error::new(Code::Forbidden, "only an admin may reveal sensitive values")),
        }
    }
}

fn is_same(given: &str, token: &str) -> bool {
    given.as_bytes().ct_eq(token.as_bytes()).into()
}

impl Tokens {
    pub(crate) fn is_admin(&self, given: &str) -> bool {
        self.admin.iter().any(|it| is_same(given, it))
    }

    fn holder(&self, given: &str) -> Option<Caller> {
        let is = |token: &String| is_same(given, token);
        if self.is_admin(given) {
            Some(Caller::admin("admin"))
        } else if self.client.iter().any(is) {
            Some(Caller::Client)
        } else if self.backend.iter().any(is) {
            Some(Caller::Backend)
        } else {
            let Approver { name, roles, .. } = self.approvers.iter().find(|it| is(&it.token))?;
            Some(Caller::Operator(Authority::with_roles(name, roles.clone()), name.clone()))
        }
    }
}

/// Empty if the header is of another kind.
pub(crate) fn bearer(headers: &HeaderMap) -> Option<&str> {
    let parts = headers.get(AUTHORIZATION)?.to_str().unwrap_or_default().split_once(' ');
    Some(parts.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map_or("", |(_, token)| token.trim()))
}

/// What tells an admitted caller from the others: its token, or without one the site whose page it is.
pub(crate) fn sender(headers: &HeaderMap) -> String {
    match bearer(headers) {
        Some(token) => format!("token {token}"),
        None => format!("site {}", headers.get(ORIGIN).and_then(|it| it.to_str().ok()).unwrap_or_default()),
    }
}

/// Whoever is behind a proxy is not on this machine, though the proxy is.
fn is_forwarded(headers: &HeaderMap) -> bool {
    let is_proxy_s = |name: &str| name.starts_with("x-forwarded-") || ["forwarded", "via", "x-real-ip"].contains(&name);
    headers.keys().any(|name| is_proxy_s(name.as_str()))
}

impl Api {
    /// Whether a request with no token is a client's.
    pub(crate) fn is_open(&self) -> bool {
        matches!(&self.settings.access, Access::Tokens(tokens) if tokens.borrow().client.is_empty())
    }

    /// URLs end up in logs, so the token `in_url` can only be a session's.
    pub(crate) async fn identify(&self, request: &Parts, in_url: Option<&str>, who: Who) -> Result<Caller, Error> {
        let headers = &request.headers;
        let Access::Tokens(tokens) = &self.settings.access else { return Ok(Caller::admin("local")) };
        let unauthorized = |message: String| Error::new(Code::Unauthorized, message);
        let in_header = bearer(headers);
        if let Some(holder) = in_header.and_then(|given| tokens.borrow().holder(given)) {
            return Ok(holder);
        }
        if let Some((given, inspector)) = in_header.zip(self.settings.inspector.as_ref())
            && inspector.is_pass(&self.worker, given).await?
        {
            return Ok(Caller::admin("admin"));
        }
        match in_header.or(in_url) {
            Some(given) => match self.worker.session_of(given).await? {
                Some(session) if session.starts_with(visitors::PREFIX) => {
                    Ok(Caller::Visitor(Address::of(request), Some(session.to_owned())))
                }
                Some(session) => Ok(Caller::Session(session.to_owned())),
                None if in_header.is_some() => Err(unauthorized("the bearer token is not valid".into())),
                None => Err(unauthorized("`token` is not a session's token; send any other in a header".into())),
            },
            None if who == Who::Creator && self.settings.admits_visitors && self.is_allowed_site(headers) => {
                Ok(Caller::Visitor(Address::of(request), None))
            }
            None if self.is_open() && who.is_for_pages() && !is_forwarded(headers) => Ok(Caller::Client),
            None => Err(unauthorized(format!("send {} as `Authorization: Bearer TOKEN`", who.tokens()))),
        }
    }
}
