//! SIGINT and SIGTERM: the first asks the worker to stop, and a later one not to wait for that.

use std::time::{Duration, Instant};

use tokio::signal::unix::{Signal, SignalKind, signal};

/// Wrappers such as `timeout` deliver one signal twice, to the process and to its group.
const ECHO: Duration = Duration::from_millis(500);

pub(super) struct Signals {
    interrupt: Signal,
    terminate: Signal,
    first: Option<Instant>,
}

impl Signals {
    pub(super) fn listen() -> std::io::Result<Self> {
        let (interrupt, terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        Ok(Self { interrupt, terminate, first: None })
    }

    pub(super) async fn next(&mut self) {
        tokio::select! { _ = self.interrupt.recv() => {}, _ = self.terminate.recv() => {} }
        self.first.get_or_insert_with(Instant::now);
    }

    /// A signal that follows an earlier one.
    pub(super) async fn repeated(&mut self) {
        loop {
            self.next().await;
            if self.first.is_some_and(|first| first.elapsed() > ECHO) {
                return;
            }
        }
    }
}
