//! How a command reaches a journal: through the data folder's worker if one is running, otherwise by opening it.
//! Either way it speaks the HTTP API, so both ways behave alike.

use std::time::{Duration, Instant};

use axum::body::{Body, Bytes};
use axum::http::{Method, Request};
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use reqwest::{Client, Url};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tower::ServiceExt;
use wf_lang::Json;
use wf_runtime::{Builder, Code, Error, Imported, StartError, Worker};
use wf_server::Settings;

use crate::args::Data;
use crate::{Stop, control, print, traces};

/// How long to wait for a folder that is held by a command, or by a worker that is starting or stopping.
const PATIENCE: Duration = Duration::from_secs(5);

pub(crate) type Pieces = BoxStream<'static, Result<Bytes, Error>>;

pub(crate) enum Link {
    Remote(Client),
    Local(Worker),
}

impl Link {
    /// `builder` starts a worker of our own, if the folder has none.
    pub(crate) async fn open(data: &Data, builder: Builder) -> Result<Self, Stop> {
        // A database is never in use, so its worker is looked for first.
        match if data.store.is_some() { Self::remote(data).await? } else { None } {
            Some(remote) => Ok(remote),
            None => Self::start(data, builder).await,
        }
    }

    /// It is remote only if another worker has the journal to itself.
    pub(crate) async fn start(data: &Data, builder: Builder) -> Result<Self, Stop> {
        let began = Instant::now();
        loop {
            match builder.clone().start().await {
                Ok(worker) => return Ok(Self::Local(worker)),
                Err(StartError::InUse(_)) if began.elapsed() < PATIENCE => {}
                Err(refuted @ StartError::Refuted { .. }) => {
                    print::err(&print::plain(&format!(
                        "error: {refuted}\n`wf check` shows a conversation that breaks it"
                    )));
                    return Err(Stop::Finding);
                }
                Err(error) => return Err(error.into()),
            }
            if let Some(remote) = Self::remote(data).await? {
                return Ok(remote);
            }
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
    }

    async fn remote(data: &Data) -> Result<Option<Self>, Stop> {
        let socket = control::socket_of(&data.post()?);
        if tokio::net::UnixStream::connect(&socket).await.is_err() {
            return Ok(None);
        }
        // An error only says that a provider is installed already.
        #[allow(deprecated, reason = "reqwest wants a provider, though this connection has no TLS")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        Ok(Some(Self::Remote(Client::builder().unix_socket(socket).no_proxy().tls_certs_only([]).build()?)))
    }

    /// A running worker calls its own tools, so a call that was meant for others must not reach it.
    pub(crate) fn check_tools_at(&self, data: &Data, wanted: Option<&str>) -> Result<(), Stop> {
        match (self, wanted) {
            (Self::Remote(_), Some(url)) if control::Note::read(&data.post()?)?.tools_at.as_deref() != Some(url) => {
                Err(Stop::Failed("the running worker has other tools: leave out --tools-at, or stop the worker".into()))
            }
            _ => Ok(()),
        }
    }

    pub(crate) async fn close(self) {
        if let Self::Local(worker) = self {
            worker.stop().await;
        }
    }

    /// `path` is under `/v1`.
    pub(crate) async fn get<T: DeserializeOwned>(
        &self,
        path: &[&str],
        query: &[(&str, Option<String>)],
    ) -> Result<T, Error> {
        let mut url = url(path)?;
        url.query_pairs_mut().extend_pairs(query.iter().filter_map(|(key, value)| Some((key, value.as_ref()?))));
        parsed(self.send(Method::GET, url, Body::empty()).await?).await
    }

    pub(crate) async fn post<T: DeserializeOwned>(&self, path: &[&str], body: Json) -> Result<T, Error> {
        parsed(self.stream(Method::POST, path, body.to_string().into()).await?).await
    }

    pub(crate) async fn stream(&self, method: Method, path: &[&str], body: Body) -> Result<Pieces, Error> {
        self.send(method, url(path)?, body).await
    }

    pub(crate) async fn import(&self, export: Body, is_moved: bool) -> Result<Imported, Error> {
        let mut url = url(&["import"])?;
        url.set_query(is_moved.then_some("moved=true"));
        parsed(self.send(Method::POST, url, export).await?).await
    }

    async fn send(&self, method: Method, url: Url, body: Body) -> Result<Pieces, Error> {
        #[derive(Deserialize)]
        struct Refusal {
            error: Error,
        }

        let headers = traces::headers_from_environment();
        let (status, pieces) = match self {
            Self::Remote(client) => {
                let body = reqwest::Body::wrap_stream(body.into_data_stream());
                let response = client.request(method, url).headers(headers).body(body).send().await.map_err(gone)?;
                (response.status(), response.bytes_stream().map_err(gone).boxed())
            }
            Self::Local(worker) => {
                let mut request = Request::builder().method(method).uri(url.as_str()).body(body).map_err(broken)?;
                *request.headers_mut() = headers;
                let Ok(response) = wf_server::router(worker.clone(), Settings::default()).oneshot(request).await;
                (response.status(), response.into_body().into_data_stream().map_err(broken).boxed())
            }
        };
        if status.is_success() { Ok(pieces) } else { Err(parsed::<Refusal>(pieces).await?.error) }
    }
}

pub(crate) async fn parsed<T: DeserializeOwned>(pieces: Pieces) -> Result<T, Error> {
    serde_json::from_slice(&pieces.map_ok(Vec::from).try_concat().await?).map_err(broken)
}

fn url(path: &[&str]) -> Result<Url, Error> {
    if path.iter().any(|part| matches!(*part, "" | "." | "..") || part.contains(char::is_control)) {
        return Err(Error::new(Code::InvalidInput, "that is not a session id"));
    }
    let mut url = Url::parse("http://localhost/v1").map_err(broken)?;
    url.path_segments_mut().map_err(|()| broken("the URL has no path"))?.extend(path);
    Ok(url)
}

fn gone(_: reqwest::Error) -> Error {
    Error::new(Code::Unavailable, "the worker stopped before it answered; `wf show` tells how far it got")
}

fn broken(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::Unavailable, format!("no proper answer from the worker: {cause}"))
}
