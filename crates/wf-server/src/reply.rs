//! Every error leaves in one shape, axum's own included.

use std::time::Duration;

use axum::Json;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Serialize;
use wf_runtime::{Code, Error};

use crate::causes::concealed;

pub(crate) type Answer<T> = Result<Json<T>, Failure>;

#[derive(Clone, Serialize, JsonSchema)]
pub(crate) struct Failure {
    pub(crate) error: Error,
    #[serde(skip_serializing_if = "Option::is_none")]
    session: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<String>,
    /// How long its sender has to wait, if that is known.
    #[serde(skip)]
    wait: Duration,
}

impl Failure {
    pub(crate) fn about(error: Error, session: &str, id: Option<String>) -> Self {
        Self { id, ..Self::from(error).of_session(session) }
    }

    pub(crate) fn of_session(self, session: &str) -> Self {
        Self { session: Some(session.to_owned()), ..self }
    }

    pub(crate) fn rate_limited(message: String, wait: Duration) -> Self {
        Self { wait, ..Error::new(Code::RateLimited, message).into() }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, session: None, id: None, wait: Duration::ZERO }
    }
}

impl From<PathRejection> for Failure {
    fn from(rejection: PathRejection) -> Self {
        Error::new(Code::InvalidInput, rejection.body_text()).into()
    }
}

impl From<QueryRejection> for Failure {
    fn from(rejection: QueryRejection) -> Self {
        Error::new(Code::InvalidInput, rejection.body_text()).into()
    }
}

/// The whole failure goes along with a concealed one, for the guard, which knows who is asking.
impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let Some(error) = concealed(&self.error, self.session.as_deref()) else { return self.revealed() };
        let mut response = Self { error, ..self.clone() }.revealed();
        response.extensions_mut().insert(self);
        response
    }
}

impl Failure {
    /// With its message as it is.
    pub(crate) fn revealed(self) -> Response {
        let status = StatusCode::from_u16(self.error.code.http_status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let mut response = (status, Json(&self)).into_response();
        response.headers_mut().extend(match self.error.code {
            Code::Unauthorized => Some((WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))),
            Code::Busy | Code::RateLimited | Code::Unavailable | Code::Contended => {
                Some((RETRY_AFTER, HeaderValue::from(self.wait.as_secs() + 1)))
            }
            _ => None,
        });
        response
    }
}
