//! Accepting connections. Unlike `axum::serve`, it closes those that send nothing, and bounds what the others hold.

use std::io;
use std::net::IpAddr;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::watch;
use tokio_io_timeout::TimeoutStream;

use crate::address::Peer;
use crate::seats::Seats;

/// For a request's headers, and so for an idle connection. Longer than the minute for which proxies keep theirs.
const HEADER_TIMEOUT: Duration = Duration::from_secs(75);
/// What is buffered of a request, and so the most that its headers may take.
const BUFFER_BYTES: usize = 32 << 10;
const PAUSE: Duration = Duration::from_millis(100);

/// Who is at the other end of a listener.
#[derive(Clone, Copy)]
pub enum Peers {
    /// The owner's commands, whose output may wait in a pager.
    Commands,
    /// Anybody. The process may open this many files.
    Network { files: usize },
}

impl Peers {
    fn files(self) -> usize {
        if let Self::Network { files } = self { files } else { usize::MAX }
    }

    /// How long one may leave its answer unread.
    fn patience(self) -> Option<Duration> {
        matches!(self, Self::Network { .. }).then_some(Duration::from_secs(60))
    }
}

/// Until `stopping` is set, and then until the requests in progress have been answered. `accept` gives a
/// connection with its peer's address, if it has one.
pub async fn serve<S: AsyncRead + AsyncWrite + Send + Unpin + 'static>(
    accept: impl AsyncFn() -> io::Result<(S, Option<IpAddr>)>,
    router: Router,
    peers: Peers,
    mut stopping: watch::Receiver<bool>,
) {
    let (connections, mut http) = (GracefulShutdown::new(), http1::Builder::new());
    // With `writev`, an answer is dropped only once it has been sent, and what it was admitted with goes with it.
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT).max_buf_size(BUFFER_BYTES).writev(true);
    let (seats, service) = (Seats::new(peers.files()), TowerToHyperService::new(router));
    let accepting = async {
        loop {
            match accept().await {
                Ok((stream, peer)) => {
                    seats.make_room().await;
                    let (seat, service, mut stream) = (seats.seat(), service.clone(), TimeoutStream::new(stream));
                    stream.set_write_timeout(peers.patience());
                    let own = seat.clone();
                    let service = service_fn(move |mut request: hyper::Request<_>| {
                        request.extensions_mut().insert(own.clone());
                        request.extensions_mut().insert(Peer(peer));
                        service.call(request)
                    });
                    let connection = connections.watch(http.serve_connection(TokioIo::new(Box::pin(stream)), service));
                    tokio::spawn(async move {
                        tokio::select! { _ = connection => {}, () = seat.dismissed() => {} }
                    });
                }
                Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
                Err(error) => {
                    tracing::error!("cannot take a connection: {error}");
                    tokio::time::sleep(PAUSE).await;
                }
            }
        }
    };
    tokio::select! { () = accepting => {}, _ = stopping.wait_for(|it| *it) => {} }
    // It owns the listener, and clients should be refused from here on.
    drop(accept);
    connections.shutdown().await;
}
