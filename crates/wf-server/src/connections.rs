//! Accepting connections. Unlike `axum::serve`, it closes those that send nothing, and says when it cannot take more.

use std::io;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::watch;

/// For a request's headers, and so for an idle connection. Longer than the minute for which proxies keep theirs.
const HEADER_TIMEOUT: Duration = Duration::from_secs(75);
const PAUSE: Duration = Duration::from_secs(1);

/// Until `stopping` is set, and then until the requests in progress have been answered.
pub async fn serve<S: AsyncRead + AsyncWrite + Send + Unpin + 'static>(
    accept: impl AsyncFn() -> io::Result<S>,
    router: Router,
    mut stopping: watch::Receiver<bool>,
) {
    let (connections, mut http) = (GracefulShutdown::new(), http1::Builder::new());
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
    let accepting = async {
        loop {
            match accept().await {
                Ok(stream) => {
                    let connection =
                        http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router.clone()));
                    tokio::spawn(connections.watch(connection));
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
