//! The worker's listeners: a socket in the data folder for other commands, and the HTTP API.

use std::io::IsTerminal;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::num::{NonZeroU32, NonZeroU64};
use std::time::Duration;

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;
use wf_runtime::Worker;
use wf_server::{Access, Inspector, Peers, Rates, Settings};

use super::tokens::Sources;
use crate::Stop;
use crate::args::Run;
use crate::control::{Lock, Note, Socket};

/// How long requests in progress get to finish. Their turns are carried out regardless.
const GRACE: Duration = Duration::from_secs(10);

pub(super) struct Server {
    address: Option<SocketAddr>,
    inspector: Option<Inspector>,
    stopping: watch::Sender<bool>,
    listeners: JoinSet<()>,
    _socket: Option<(Socket, Lock)>,
}

impl Server {
    pub(super) async fn start(worker: &Worker, args: &Run, api: Option<Api>) -> Result<Self, Stop> {
        let lock = Lock::take(&args.data)?;
        let (stopping, mut listeners) = (watch::Sender::new(false), JoinSet::new());
        let api = match api {
            Some(api) => Some(api.bind(args, &mut listeners, stopping.subscribe()).await?),
            None => None,
        };
        let inspector = api.as_ref().and_then(|it| it.1.inspector.clone());
        let mut server = Self { address: None, inspector, stopping, listeners, _socket: None };
        if let Some(lock) = lock {
            let (socket, control) = Socket::open(&args.data.post()?, &lock, Note::new(args.tools_at.clone()))?;
            let (router, stopping) = server.routes(worker, Settings::default());
            server.listeners.spawn(wf_server::serve(
                async move || Ok((control.accept().await?.0, None)),
                router,
                Peers::Commands,
                stopping,
            ));
            server._socket = Some((socket, lock));
        }
        if let Some((listener, settings)) = api {
            let address = listener.local_addr()?;
            server.address = Some(address);
            let accept = async move || {
                let (stream, peer) = listener.accept().await?;
                // Failing to set it costs only latency.
                let _ = stream.set_nodelay(true);
                Ok((stream, Some(peer.ip())))
            };
            let (router, stopping) = server.routes(worker, settings);
            let peers = Peers::Network { files: allow_many_files() };
            server.listeners.spawn(wf_server::serve(accept, router, peers, stopping));
            if args.mode() != super::Mode::Prompt {
                // Not a log line: with port 0 it is the only way to find the worker, whatever the log level.
                crate::print::err(&format!("listening on http://{address}"));
                if let Some(inspector) = &server.inspector {
                    crate::print::err(&format!("inspector: {}", way_in(inspector, worker, &std::io::stderr()).await));
                }
            }
        }
        Ok(server)
    }

    fn routes(&self, worker: &Worker, settings: Settings) -> (axum::Router, watch::Receiver<bool>) {
        let settings = Settings { stopping: self.stopping.clone(), inspector: self.inspector.clone(), ..settings };
        (wf_server::router(worker.clone(), settings), self.stopping.subscribe())
    }

    /// What the prompt's banner ends with.
    pub(super) async fn addresses(&self, worker: &Worker) -> String {
        let api = self.address.map(|address| format!(", API at http://{address}")).unwrap_or_default();
        match &self.inspector {
            Some(inspector) => format!("{api}\nInspector: {}", way_in(inspector, worker, &std::io::stdout()).await),
            None => api,
        }
    }

    pub(super) async fn stop(self) {
        self.stopping.send_replace(true);
        if tokio::time::timeout(GRACE, self.listeners.join_all()).await.is_err() {
            tracing::warn!("closing connections that were still busy after {} s", GRACE.as_secs());
        }
    }
}

/// Each connection is an open file, and the usual soft limit is 1024. Gives the limit as it is afterwards.
fn allow_many_files() -> usize {
    // Where the hard limit is "unlimited", the system takes only a number.
    let raise = |wanted: u64| {
        let (soft, hard) = getrlimit(Resource::RLIMIT_NOFILE).ok()?;
        let most = wanted.min(hard).max(soft);
        setrlimit(Resource::RLIMIT_NOFILE, most, hard).ok().and_then(|()| most.try_into().ok())
    };
    [1 << 20, 10_240, 0].into_iter().find_map(raise).unwrap_or(256)
}

/// A link that signs in is for a person's eyes. Whatever is not a terminal may be a log, which many can read.
async fn way_in(inspector: &Inspector, worker: &Worker, shown_on: &impl IsTerminal) -> String {
    // On a full disk there is no link, and the worker starts all the same.
    if shown_on.is_terminal()
        && let Ok(link) = inspector.link(worker).await
    {
        return link;
    }
    format!("{}/ (`wf inspector` prints a link that signs in)", inspector.url)
}

/// Where and for whom to serve the HTTP API. It is checked before the worker starts, so a refusal has no effects.
pub(super) struct Api {
    address: String,
    candidates: Vec<SocketAddr>,
    tokens: Sources,
}

/// As a browser on this machine reaches it.
fn url_of(mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    format!("http://{address}")
}

fn cannot_listen(address: &str, error: &std::io::Error) -> Stop {
    Stop::Failed(format!("cannot listen on {address}: {error}; name another address with --listen"))
}

impl Api {
    pub(super) async fn check(address: &str, args: &Run) -> Result<Self, Stop> {
        let tokens = Sources::open(args)?;
        let is_open = tokens.given()?.client.is_empty();
        let found = tokio::net::lookup_host(address).await.map_err(|error| cannot_listen(address, &error))?;
        let candidates: Vec<SocketAddr> = found.collect();
        if is_open && !candidates.iter().all(|it| it.ip().is_loopback()) {
            return Err(Stop::Failed(format!(
                "{address} can be reached from other machines: set WF_CLIENT_TOKEN, or listen on loopback"
            )));
        } else if is_open && args.origins.iter().any(|it| it == "*") {
            return Err(Stop::Failed("--allow-origin '*' would let any web page in: set WF_CLIENT_TOKEN".into()));
        } else if args.visitors && args.origins.is_empty() {
            return Err(Stop::Failed("--visitors needs --allow-origin, to name the site that they visit".into()));
        }
        Ok(Self { address: address.to_owned(), candidates, tokens })
    }

    /// One of `tasks` keeps the tokens up to date, until `stopping` is set.
    async fn bind(
        mut self,
        args: &Run,
        tasks: &mut JoinSet<()>,
        mut stopping: watch::Receiver<bool>,
    ) -> Result<(TcpListener, Settings), Stop> {
        let listener =
            TcpListener::bind(&*self.candidates).await.map_err(|error| cannot_listen(&self.address, &error))?;
        let ((sender, tokens), url) = (watch::channel(self.tokens.take(false)?), url_of(listener.local_addr()?));
        tasks.spawn(async move {
            tokio::select! { () = self.tokens.watch(sender) => {}, _ = stopping.wait_for(|it| *it) => {} }
        });
        let inspector = (!args.no_inspector).then(|| Inspector { url, tokens: tokens.clone() });
        let access = Access::Tokens(tokens);
        let rates = Rates {
            session: NonZeroU32::new(args.session_rate),
            other: NonZeroU32::new(args.rate),
            daily_mib: NonZeroU64::new(args.daily_mib),
            visitor_sessions: args.visitor_sessions,
            visitor_mib: args.visitor_mib,
        };
        let (origins, admits_visitors) = (args.origins.clone(), args.visitors);
        let (consent_within, stopping) = (args.consent_within(), Default::default());
        Ok((listener, Settings { access, origins, admits_visitors, rates, consent_within, inspector, stopping }))
    }
}
