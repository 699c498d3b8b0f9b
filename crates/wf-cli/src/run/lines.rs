//! `wf run --json`: an input per line in, a turn per line out.

use std::io::{BufRead, Read, Write};
use std::sync::{Arc, mpsc};

use tokio::runtime::Handle;
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore, oneshot};
use wf_runtime::{Code, Error, Input, Origin, Turn, Worker};

use crate::{Stop, print, traces};

/// Inputs that have been read and whose answers are not written yet.
const MAX_IN_FLIGHT: usize = 512;

enum Entry {
    Line(String, Option<OwnedSemaphorePermit>),
    Flush(oneshot::Sender<()>),
}

/// Stdout, written by a thread of its own so that a slow reader holds up no session.
#[derive(Clone)]
pub(super) struct Output {
    entries: mpsc::Sender<Entry>,
    closed: Arc<Notify>,
}

impl Default for Output {
    fn default() -> Self {
        let (entries, queue) = mpsc::channel();
        let output = Self { entries, closed: Arc::default() };
        let closed = output.closed.clone();
        std::thread::spawn(move || {
            for entry in queue {
                match entry {
                    Entry::Line(line, _permit)
                        if std::io::stdout().write_all(format!("{line}\n").as_bytes()).is_err() =>
                    {
                        return closed.notify_one();
                    }
                    Entry::Line(..) => {}
                    Entry::Flush(done) => _ = done.send(()),
                }
            }
        });
        output
    }
}

impl Output {
    pub(super) fn write(&self, line: serde_json::Result<String>, permit: Option<OwnedSemaphorePermit>) {
        // It fails only once stdout is closed, which `closed` has announced.
        let _ = self.entries.send(Entry::Line(line.unwrap_or_default(), permit));
    }

    pub(super) fn announcer(&self) -> impl Fn(&Turn) + use<> {
        let output = self.clone();
        move |turn| output.write(print::json(turn), None)
    }

    pub(super) async fn flush(&self) {
        let (done, flushed) = oneshot::channel();
        let _ = self.entries.send(Entry::Flush(done));
        let _ = flushed.await;
    }

    /// Until `read` comes to the end of input, or a signal.
    pub(super) async fn reading(
        &self,
        read: impl FnOnce() -> std::io::Result<()> + Send + 'static,
        signalled: impl Future<Output = ()>,
    ) -> Result<(), Stop> {
        tokio::select! {
            read = tokio::task::spawn_blocking(read) => read?.map_err(|error| Stop::Failed(format!("cannot read stdin: {error}"))),
            () = self.closed.notified() => Err(Stop::Failed("stdout was closed".into())),
            () = signalled => Ok(()),
        }
    }

    /// The caller then stops the worker, which answers what it has taken.
    pub(super) async fn converse(
        &self,
        worker: &Worker,
        max_queue: usize,
        signalled: impl Future<Output = ()>,
    ) -> Result<(), Stop> {
        let (output, worker, runtime) = (self.clone(), worker.clone(), Handle::current());
        self.reading(move || output.read(&worker, max_queue, &runtime), signalled).await
    }

    fn read(&self, worker: &Worker, max_queue: usize, runtime: &Handle) -> std::io::Result<()> {
        // Reading pauses before a session's inbox is full, even with a deadline in it.
        let (room, limit) =
            (Arc::new(Semaphore::new((max_queue / 2).clamp(1, MAX_IN_FLIGHT))), worker.max_input_bytes());
        let mut latest = String::new();
        each_line(limit, |line, fits| {
            let input = fits.and_then(|()| traces::input_with_parent(line));
            let parent = input.as_ref().map(|it| it.1.clone()).unwrap_or_default();
            let input = input.map(|it| it.0);
            let (session, id) =
                input.as_ref().map_or_else(|_| Input::address(line), |input| (input.session.clone(), input.id.clone()));
            let input = input.and_then(|input| {
                session
                    .as_ref()
                    .map(|_| input)
                    .ok_or_else(|| Error::new(Code::InvalidInput, "the input has no `session`"))
            });
            // A line that names no session is answered in order with the line before it.
            latest = session.clone().unwrap_or(std::mem::take(&mut latest));
            let (output, permit) = (self.clone(), runtime.block_on(room.clone().acquire_owned()).ok());
            let reply = move |result: Result<Turn, Error>| match result {
                Ok(turn) => output.write(print::json(&turn), permit),
                Err(error) => output.write(print::json(&error.to_json(session.as_deref(), id.as_deref())), permit),
            };
            parent.during(|| worker.send_with(&latest, input, Origin::LOCAL, reply));
        })
    }
}

/// Gives `take` each line of stdin that is not blank. Of one that is too long it gets the beginning, and an error.
pub(super) fn each_line(limit: usize, mut take: impl FnMut(&[u8], Result<(), Error>)) -> std::io::Result<()> {
    let (mut stdin, mut line) = (std::io::stdin().lock(), Vec::new());
    while stdin.by_ref().take(limit as u64 + 1).read_until(b'\n', &mut line)? > 0 {
        if line.len() > limit && !line.ends_with(b"\n") {
            stdin.skip_until(b'\n')?;
            take(&line, Err(Error::new(Code::TooLarge, format!("the line is longer than {limit} bytes"))));
        } else if !wf_lang::without_bom(&line).trim_ascii().is_empty() {
            take(&line, Ok(()));
        }
        line.clear();
    }
    Ok(())
}
