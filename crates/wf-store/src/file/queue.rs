//! The one thread that writes. Everything queued while it was busy shares its next commit.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use tokio::sync::oneshot;

use super::batch::Write;
use super::copy::{COPY_EXTENSION, Replica};
use super::create::sibling;
use super::open::open;
use super::shared::Shared;
use super::writer::Writer;
use crate::{Backup, StoreError};

/// Bounds how far one commit can take the overlay past full.
const MAX_BATCH: usize = 4096;
const REOPEN_PAUSE: Duration = Duration::from_secs(1);
/// The room that a full disk has to have again.
const PROBE_BYTES: usize = 4 << 20;

pub(super) enum Task {
    Write(Write),
    /// Brings the copy up to date, and makes it the journal.
    Replace(Box<Replica>),
    Close,
}

pub(super) struct Job {
    pub task: Task,
    pub reply: oneshot::Sender<Result<(), StoreError>>,
}

pub(super) fn serve(writer: Writer, queue: &Receiver<Job>) {
    // There is no writer while the file cannot be opened again.
    let (shared, mut writer, mut tried) = (writer.shared.clone(), Some(writer), Instant::now());
    loop {
        let first = match queue.recv_timeout(REOPEN_PAUSE) {
            Err(RecvTimeoutError::Disconnected) => return,
            received => received.ok(),
        };
        match shared.health() {
            Ok(()) => tried = Instant::now(),
            Err(failure) if tried.elapsed() >= REOPEN_PAUSE => {
                (writer, tried) = (reopen(&shared, writer, failure), Instant::now())
            }
            Err(_) => {}
        }
        let (mut writes, mut replies, mut last) = (Vec::new(), Vec::new(), None);
        for Job { task, reply } in first.into_iter().chain(queue.try_iter()).take(MAX_BATCH) {
            let Task::Write(write) = task else {
                last = Some((task, reply));
                break;
            };
            writes.push(write);
            replies.push(reply);
        }
        let verdicts = writer.as_mut().map_or_else(|| vec![shared.health(); writes.len()], |it| it.write(&writes));
        replies.into_iter().zip(verdicts).for_each(|(reply, verdict)| _ = reply.send(verdict));
        writer.iter_mut().for_each(Writer::flush_if_full);
        match last {
            Some((Task::Replace(copy), reply)) => {
                _ = reply.send(shared.health().and_then(|()| writer.as_mut().map_or(Ok(()), |it| copy.replace(it))))
            }
            Some((_, reply)) => {
                _ = reply.send(writer.map_or_else(|| shared.health(), |it| it.close(StoreError::Closed)));
                return;
            }
            None => {}
        }
    }
}

/// After a write has failed, opening the file again recovers it as after a crash. After a failed sync it would not.
fn reopen(shared: &Arc<Shared>, writer: Option<Writer>, failure: StoreError) -> Option<Writer> {
    let probe = Backup(sibling(&shared.path, COPY_EXTENSION));
    let may_pass = matches!(failure, StoreError::Io { .. })
        && writer.as_ref().is_none_or(|it| !it.journal.disk.has_failed_to_sync())
        && std::fs::write(probe.path(), vec![1; PROBE_BYTES]).is_ok();
    drop(probe);
    if !may_pass {
        return writer;
    }
    // It can only report the same failure.
    let _ = writer.map(|writer| writer.close(failure));
    // A journal that has vanished must not start again from nothing.
    shared.path.exists().then_some(())?;
    let (journal, index) = open(&shared.path).inspect_err(|error| tracing::error!("{error}")).ok()?;
    drop(shared.replace(Ok(index)));
    *shared.failure() = None;
    tracing::warn!("the journal takes writes again");
    Some(Writer { journal, shared: shared.clone() })
}
