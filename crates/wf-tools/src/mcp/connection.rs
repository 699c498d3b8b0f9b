//! One connection to an MCP server. This is the only module that knows the client library.

use std::collections::HashMap;
use std::io;
use std::pin::Pin;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ClientCapabilities, ClientConfig, ErrorCode, Implementation,
    ProtocolVersion, RequestParamsMeta,
};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransport, StreamableHttpClientTransportConfig, StreamableHttpError,
};
use rmcp::{RoleClient, ServiceError};
use serde_json::Map;
use tokio::io::{AsyncRead, AsyncReadExt, ReadBuf};
use tokio::process::{ChildStderr, ChildStdout};
use wf_lang::Json;

use super::schema::Offer;
use crate::lock;
use crate::process::{self, Group, Process, last_words};
use crate::service::Pass;

/// For one call. A result comes twice, once as escaped text.
const MAX_OUTPUT_BYTES: usize = 4 * crate::MAX_RESULT_BYTES;
const KEPT_STDERR_BYTES: usize = 4 << 10;
const MAX_TOOL_PAGES: usize = 100;

pub(super) enum Answer {
    Result {
        structured: Option<Json>,
        texts: Vec<String>,
    },
    /// The tool ran, and says that it failed.
    Error(String),
    /// The server says that the request is not valid.
    Invalid(String),
    /// No connection could be made, or the server asked for other credentials.
    NotTaken(String),
}

/// Where a server is.
pub(super) enum Place<'a> {
    Program(Box<tokio::process::Command>),
    Http(&'a Pass),
}

/// What is known of a server that is a program.
struct Watch {
    group: Group,
    /// Since the last call began.
    written: AtomicUsize,
    stderr: Mutex<Vec<u8>>,
}

/// Ends the server when dropped.
struct Leash(Arc<Watch>);

impl Drop for Leash {
    fn drop(&mut self) {
        self.0.group.kill();
    }
}

struct Metered(ChildStdout, Leash);

impl AsyncRead for Metered {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.1.0.written.load(Relaxed) > MAX_OUTPUT_BYTES {
            return Poll::Ready(Err(io::ErrorKind::FileTooLarge.into()));
        }
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.0).poll_read(context, buffer))?;
        self.1.0.written.fetch_add(buffer.filled().len() - before, Relaxed);
        Poll::Ready(Ok(()))
    }
}

async fn keep_stderr(mut stderr: ChildStderr, watch: Arc<Watch>) {
    let mut piece = [0; KEPT_STDERR_BYTES];
    while let Ok(count @ 1..) = stderr.read(&mut piece).await {
        {
            let mut kept = lock(&watch.stderr);
            kept.extend_from_slice(&piece[..count]);
            let surplus = kept.len().saturating_sub(KEPT_STDERR_BYTES);
            kept.drain(..surplus);
        }
        // So that a flood takes no core.
        tokio::time::sleep(Duration::from_millis((count == piece.len()).into())).await;
    }
}

/// A program's own last words say more than the library's. Its own could hold a URL, and so a password.
async fn explain(cause: impl ToString, leash: Option<&Leash>) -> String {
    let Some(Leash(watch)) = leash else { return format!("the server failed: {}", without_urls(&cause.to_string())) };
    if watch.written.load(Relaxed) > MAX_OUTPUT_BYTES {
        return format!("the server wrote more than {} MiB", MAX_OUTPUT_BYTES >> 20);
    }
    tokio::time::sleep(Duration::from_millis(20)).await;
    let words = Some(last_words(&lock(&watch.stderr))).filter(|it| !it.is_empty());
    format!("the server failed{}", words.unwrap_or_else(|| format!(": {}", cause.to_string())))
}

fn without_urls(text: &str) -> String {
    let is_plain = |word: &&str| !word.contains("://") && !word.contains("::");
    text.split(' ').filter(is_plain).collect::<Vec<_>>().join(" ")
}

fn was_not_taken(error: &ServiceError) -> bool {
    let ServiceError::TransportSend(sent) = error else { return false };
    match sent.error.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
        Some(StreamableHttpError::Client(error)) => error.is_connect(),
        Some(StreamableHttpError::AuthRequired(_) | StreamableHttpError::InsufficientScope(_)) => true,
        _ => false,
    }
}

pub(super) struct Connection {
    service: RunningService<RoleClient, ClientConfig>,
    leash: Option<Leash>,
    pub(super) offers: HashMap<String, Offer>,
    /// What it was opened with, and goes on sending.
    pub(super) credential: Option<String>,
}

impl Connection {
    pub(super) async fn open(place: Place<'_>) -> Result<Self, String> {
        let client =
            ClientConfig::new(ClientCapabilities::default(), Implementation::new("wf", env!("CARGO_PKG_VERSION")));
        let lifecycle = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::LATEST],
            legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
        };
        let (mut leash, mut credential) = (None, None);
        let served = match place {
            Place::Program(command) => {
                let Process { group, mut child, stdin, stdout, stderr } = process::start(*command)?;
                let watch = Arc::new(Watch { group, written: 0.into(), stderr: Mutex::default() });
                let (pipes, ended) = ((Metered(stdout, Leash(watch.clone())), stdin), Leash(watch.clone()));
                leash = Some(Leash(watch.clone()));
                tokio::spawn(keep_stderr(stderr, watch));
                // What it left running would keep the pipes open.
                tokio::spawn(async move { drop((child.wait().await, ended)) });
                client.serve_with_lifecycle(pipes, lifecycle).await
            }
            Place::Http(Pass { client: http, url, headers, credential: sent }) => {
                credential.clone_from(sent);
                let config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
                    .custom_headers(headers.iter().map(|(name, value)| (name.clone(), value.clone())).collect())
                    // Or the library would send a write again by itself after a 404.
                    .reinit_on_expired_session(false)
                    .max_sse_event_size(MAX_OUTPUT_BYTES)
                    .max_json_response_size(MAX_OUTPUT_BYTES);
                let transport = StreamableHttpClientTransport::with_client(http.clone(), config);
                client.serve_with_lifecycle(transport, lifecycle).await
            }
        };
        let listed = async {
            let service = served.map_err(|error| error.to_string())?;
            let tools =
                service.list_all_tools_with_max_pages(MAX_TOOL_PAGES).await.map_err(|error| error.to_string())?;
            let offer = |it: rmcp::model::Tool| {
                let [input, output] =
                    [Some(it.input_schema), it.output_schema].map(|it| it.map(|it| Json::from((*it).clone())));
                (it.name.into_owned(), Offer { input: input.unwrap_or_default(), output })
            };
            Ok::<_, String>((service, tools.items.into_iter().map(offer).collect()))
        };
        match listed.await {
            Ok((service, offers)) => Ok(Self { service, leash, offers, credential }),
            Err(cause) => Err(explain(cause, leash.as_ref()).await),
        }
    }

    pub(super) fn is_closed(&self) -> bool {
        self.service.is_transport_closed()
    }

    /// Over HTTP, nothing tells of a server that has restarted or has let the session expire.
    pub(super) async fn is_known(&self) -> bool {
        self.leash.is_some() || self.service.list_tools(None).await.is_ok()
    }

    /// After an error, the call may have had its effect, and the connection is of no further use.
    pub(super) async fn call(&self, name: &str, args: Map<String, Json>) -> Result<Answer, String> {
        const INVALID: [ErrorCode; 3] =
            [ErrorCode::INVALID_REQUEST, ErrorCode::METHOD_NOT_FOUND, ErrorCode::INVALID_PARAMS];
        self.leash.iter().for_each(|it| it.0.written.store(0, Relaxed));
        let mut request = CallToolRequestParams::new(name.to_owned()).with_arguments(args);
        for (field, value) in wf_trace::fields_to_pass_on() {
            request.meta_or_default().insert(field, value.into());
        }
        match self.service.call_tool_once(request).await {
            Ok(CallToolResponse::Complete(result)) => {
                let texts: Vec<String> =
                    result.content.iter().filter_map(|it| Some(it.as_text()?.text.clone())).collect();
                Ok(match result.is_error {
                    Some(true) => Answer::Error(texts.join("\n")),
                    _ => Answer::Result { structured: result.structured_content, texts },
                })
            }
            Ok(_) => Err("the server asks for more input, or answers later; wf does neither".into()),
            Err(ServiceError::McpError(error)) if INVALID.contains(&error.code) => {
                Ok(Answer::Invalid(error.message.into()))
            }
            Err(ServiceError::McpError(error)) => Err(format!("the server failed: {}", error.message)),
            Err(error) if was_not_taken(&error) => Ok(Answer::NotTaken(explain(error, None).await)),
            Err(error) => Err(explain(error, self.leash.as_ref()).await),
        }
    }
}
