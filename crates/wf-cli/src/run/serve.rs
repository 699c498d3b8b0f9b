//! The worker's listeners: a socket in the data folder for other commands, and the HTTP API.

use std::net::SocketAddr;
use std::time::Duration;

use axum::serve::{Listener, ListenerExt};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;
use wf_runtime::Worker;
use wf_server::Access;

use crate::Stop;
use crate::args::Run;
use crate::control::{self, Note, Socket};

/// How long requests in progress get to finish. Their turns are carried out regardless.
const GRACE: Duration = Duration::from_secs(10);

pub(super) struct Server {
    address: Option<SocketAddr>,
    stopping: watch::Sender<bool>,
    listeners: JoinSet<std::io::Result<()>>,
    _socket: Socket,
}

impl Server {
    pub(super) async fn start(worker: &Worker, args: &Run, address: Option<&str>) -> Result<Self, Stop> {
        let data = &args.data.folder;
        let api = match address {
            Some(address) => {
                let client = control::token_from("WF_CLIENT_TOKEN")?;
                Some((
                    bind(address, client.is_some()).await?,
                    Access::Tokens { admin: control::admin_token(data)?, client },
                ))
            }
            None => None,
        };
        let (socket, control) = Socket::open(data, Note::new(args.tools_at.clone()))?;
        let mut server =
            Self { address: None, stopping: watch::Sender::new(false), listeners: JoinSet::new(), _socket: socket };
        server.serve(control, worker, Access::Owner);
        if let Some((listener, access)) = api {
            let address = listener.local_addr()?;
            server.address = Some(address);
            // Failing to set it costs only latency.
            server.serve(listener.tap_io(|stream| _ = stream.set_nodelay(true)), worker, access);
            if args.mode() != super::Mode::Prompt {
                // Not a log line: with port 0 it is the only way to find the worker, whatever the log level.
                crate::print::err(&format!("listening on http://{address}"));
            }
        }
        Ok(server)
    }

    fn serve(&mut self, listener: impl Listener<Addr: std::fmt::Debug>, worker: &Worker, access: Access) {
        let mut stopping = self.stopping.subscribe();
        let stopped = async move { _ = stopping.wait_for(|stopping| *stopping).await };
        self.listeners.spawn(
            axum::serve(listener, wf_server::router(worker.clone(), access))
                .with_graceful_shutdown(stopped)
                .into_future(),
        );
    }

    pub(super) fn address(&self) -> Option<SocketAddr> {
        self.address
    }

    pub(super) async fn stop(self) {
        self.stopping.send_replace(true);
        if tokio::time::timeout(GRACE, self.listeners.join_all()).await.is_err() {
            tracing::warn!("closing connections that were still busy after {} s", GRACE.as_secs());
        }
    }
}

async fn bind(address: &str, has_client_token: bool) -> Result<TcpListener, Stop> {
    let failed =
        |error| Stop::Failed(format!("cannot listen on {address}: {error}; name another address with --listen"));
    let candidates: Vec<SocketAddr> = tokio::net::lookup_host(address).await.map_err(failed)?.collect();
    if !has_client_token && !candidates.iter().all(|it| it.ip().is_loopback()) {
        return Err(Stop::Failed(format!(
            "{address} can be reached from other machines: set WF_CLIENT_TOKEN, or listen on loopback"
        )));
    }
    TcpListener::bind(candidates.as_slice()).await.map_err(failed)
}
