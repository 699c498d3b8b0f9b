//! The parts of a request, with errors in the API's own shape.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::body::{BodyDataStream, HttpBody};
use axum::extract::{FromRequest, FromRequestParts, Path, Query, Request};
use axum::http::HeaderMap;
use axum::http::header::EXPECT;
use axum::http::request::Parts;
use futures_util::StreamExt;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use wf_runtime::{Code, Error, Input};

use crate::Api;
use crate::reply::{Answer, Failure};

pub(crate) const BODY_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_DISCARDED_BYTES: usize = 64 << 20;

/// The session that the path names, and the signal if it names one.
#[derive(Deserialize)]
pub(crate) struct Session {
    pub(crate) id: String,
    #[serde(default)]
    pub(crate) name: String,
}

impl Session {
    pub(crate) fn answer<T>(&self, result: Result<T, Error>) -> Answer<T> {
        result.map(Json).map_err(|error| Failure::about(error, &self.id, None))
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Session {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Failure> {
        Ok(Path::from_request_parts(parts, state).await?.0)
    }
}

/// The workflow that the path names.
#[derive(Deserialize)]
pub(crate) struct Named {
    pub(crate) name: String,
}

impl<S: Send + Sync> FromRequestParts<S> for Named {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Failure> {
        Ok(Path::from_request_parts(parts, state).await?.0)
    }
}

/// The `Idempotency-Key` header, which may be in quotes.
pub(crate) struct Key(pub(crate) Option<String>);

impl<S: Send + Sync> FromRequestParts<S> for Key {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Failure> {
        let key = parts.headers.get("idempotency-key").map(|it| str::from_utf8(it.as_bytes())).transpose();
        // Were it mended, two keys could become one.
        let key = key.map_err(|_| Error::new(Code::InvalidUtf8, "`Idempotency-Key` is not UTF-8"))?;
        Ok(Self(key.map(|it| it.trim_matches('"').to_owned())))
    }
}

pub(crate) struct Params<T>(pub(crate) T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequestParts<S> for Params<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Failure> {
        Ok(Self(Query::try_from_uri(&parts.uri)?.0))
    }
}

/// A JSON object. No body stands for an empty one.
pub(crate) struct Sent<T>(pub(crate) T);

impl<T: DeserializeOwned> FromRequest<Arc<Api>> for Sent<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, api: &Arc<Api>) -> Result<Self, Failure> {
        Ok(Self(parse(&receive(request, api.worker.max_input_bytes()).await?)?))
    }
}

pub(crate) fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    Input::parse(if bytes.trim_ascii().is_empty() { b"{}" } else { bytes })
}

pub(crate) fn cut_short() -> Error {
    Error::new(Code::InvalidInput, "the body is cut short")
}

pub(crate) fn late() -> Error {
    Error::new(Code::InvalidInput, format!("the body did not arrive within {} s", BODY_TIMEOUT.as_secs()))
}

/// A body that says it is too long is refused before any of it is read.
pub(crate) async fn receive(request: Request, limit: usize) -> Result<Vec<u8>, Error> {
    let (parts, body) = request.into_parts();
    let (declared, mut stream, mut bytes) = (body.size_hint().lower(), body.into_data_stream(), Vec::new());
    let fits = async {
        while let Some(piece) = stream.next().await {
            let piece = piece.map_err(|_| cut_short())?;
            if bytes.len() + piece.len() > limit {
                return Ok(false);
            }
            bytes.extend_from_slice(&piece);
        }
        Ok::<_, Error>(true)
    };
    if declared <= limit as u64 && tokio::time::timeout(BODY_TIMEOUT, fits).await.map_err(|_| late())?? {
        return Ok(bytes);
    }
    discard(&parts.headers, stream);
    Err(Error::new(Code::TooLarge, format!("the body is longer than {limit} bytes")))
}

/// Reads on while the answer goes out. Closing on a client that is still sending resets the connection, and the
/// client never sees why.
pub(crate) fn discard(headers: &HeaderMap, mut stream: BodyDataStream) {
    // That client sends nothing until it is asked to.
    if headers.contains_key(EXPECT) {
        return;
    }
    tokio::spawn(tokio::time::timeout(BODY_TIMEOUT, async move {
        let mut size = 0;
        while size <= MAX_DISCARDED_BYTES
            && let Some(Ok(piece)) = stream.next().await
        {
            size += piece.len();
        }
    }));
}
