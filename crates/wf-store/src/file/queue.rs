//! The one thread that writes. Everything queued while it was busy shares its next commit.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use tokio::sync::oneshot;

use super::batch::Write;
use super::copy::COPY_EXTENSION;
use super::create::sibling;
use super::erasure::Erasure;
use super::open::open;
use super::shared::Shared;
use super::spare;
use super::writer::Writer;
use crate::{Backup, StoreError};

/// Bounds how far one commit can take the overlay past full.
const MAX_BATCH: usize = 4096;
/// How often it tries to open a journal that has failed, or sees to the spare room of one that has not.
const TICK: Duration = Duration::from_secs(1);
/// The room that a full disk has to have again.
const PROBE_BYTES: usize = 4 << 20;
/// How long the spare room waits for its erasure.
const LOAN: Duration = Duration::from_secs(60);

pub(super) enum Task {
    Write(Write),
    UseSpareRoom,
    Erase(Box<Erasure>),
    DeleteRecords(Vec<u64>),
    Close,
}

pub(super) struct Job {
    pub task: Task,
    pub reply: oneshot::Sender<Result<(), StoreError>>,
}

/// The spare room, while an erasure has it.
struct Loan {
    until: Instant,
    /// Why the journal took no writes before. New records still get it, or they would use up the room.
    failure: Option<StoreError>,
}

struct Clerk {
    shared: Arc<Shared>,
    /// `None` while the file cannot be opened again.
    writer: Option<Writer>,
    loan: Option<Loan>,
}

pub(super) fn serve(writer: Writer, queue: &Receiver<Job>) {
    let mut clerk = Clerk { shared: writer.shared.clone(), writer: Some(writer), loan: None };
    let mut ticked = Instant::now();
    loop {
        let first = match queue.recv_timeout(TICK) {
            Err(RecvTimeoutError::Disconnected) => return,
            received => received.ok(),
        };
        if ticked.elapsed() >= TICK {
            clerk.tick();
            ticked = Instant::now();
        }
        let (mut writes, mut replies, mut last) = (Vec::new(), Vec::new(), None);
        for Job { task, reply } in first.into_iter().chain(queue.try_iter()).take(MAX_BATCH) {
            match (task, clerk.loan.as_ref().and_then(|it| it.failure.as_ref())) {
                (Task::Write(Write::Records(_) | Write::Segment(_)), Some(failure)) => {
                    _ = reply.send(Err(failure.clone()))
                }
                (Task::Write(write), _) => {
                    writes.push(write);
                    replies.push(reply);
                }
                (task, _) => {
                    last = Some((task, reply));
                    break;
                }
            }
        }
        let had_failed = clerk.shared.health().is_err();
        let verdicts = match &mut clerk.writer {
            Some(writer) => writer.write(&writes),
            None => vec![clerk.shared.health(); writes.len()],
        };
        replies.into_iter().zip(verdicts).for_each(|(reply, verdict)| _ = reply.send(verdict));
        clerk.writer.iter_mut().for_each(Writer::flush_if_full);
        if !had_failed && clerk.shared.health().is_err() {
            ticked = Instant::now();
        }
        match last {
            Some((Task::UseSpareRoom, reply)) => _ = reply.send(clerk.lend_spare_room()),
            Some((Task::Erase(erasure), reply)) => _ = reply.send(clerk.erasing(|it| it.erase(&erasure))),
            Some((Task::DeleteRecords(records), reply)) => {
                _ = reply.send(clerk.erasing(|it| it.delete_records(&records)))
            }
            Some((Task::Close | Task::Write(_), reply)) => {
                _ = reply.send(clerk.close());
                return;
            }
            None => {}
        }
    }
}

impl Clerk {
    fn tick(&mut self) {
        self.loan.take_if(|it| it.until <= Instant::now());
        if self.may_recover() {
            let probe = Backup(sibling(&self.shared.path, COPY_EXTENSION));
            let has_room = std::fs::write(probe.path(), vec![1; PROBE_BYTES]).is_ok();
            drop(probe);
            if has_room {
                self.reopen();
            }
        } else if self.loan.is_none() && self.shared.keeps_spare_room.load(Ordering::Relaxed) {
            spare::keep(&self.shared.path);
        }
    }

    fn lend_spare_room(&mut self) -> Result<(), StoreError> {
        let failure = self.shared.health().err().or(self.loan.take().and_then(|it| it.failure));
        self.loan = Some(Loan { until: Instant::now() + LOAN, failure });
        if spare::give_up(&self.shared.path) {
            self.shared.keeps_spare_room.store(true, Ordering::Relaxed);
        }
        if self.may_recover() {
            self.reopen();
        }
        self.shared.health()
    }

    fn close(self) -> Result<(), StoreError> {
        let Some(writer) = self.writer else { return self.shared.health() };
        if self.loan.is_none() || !self.shared.keeps_spare_room.load(Ordering::Relaxed) {
            return writer.close(StoreError::Closed);
        }
        // A flush could use up the room that the next erasure needs, and the next open can do without it.
        let closed = writer.close_unflushed(StoreError::Closed);
        spare::keep(&self.shared.path);
        closed
    }

    fn erasing(&mut self, step: impl FnOnce(&mut Writer) -> Result<(), StoreError>) -> Result<(), StoreError> {
        let done = self.shared.health().and_then(|()| self.writer.as_mut().map_or(Ok(()), step));
        self.loan.iter_mut().for_each(|it| it.until = Instant::now() + TICK);
        done
    }

    /// After a write has failed, opening the file again recovers it as after a crash. After a failed sync it would not.
    fn may_recover(&self) -> bool {
        matches!(self.shared.health(), Err(StoreError::Io { .. }))
            && self.writer.as_ref().is_none_or(|it| !it.journal.disk.has_failed_to_sync())
    }

    fn reopen(&mut self) {
        let shared = &self.shared;
        // It can only report the same failure.
        let _ = self.writer.take().zip(shared.health().err()).map(|(writer, failure)| writer.close(failure));
        // A journal that has vanished must not start again from nothing.
        if !shared.path.exists() {
            return;
        }
        match open(&shared.path, &shared.masters) {
            Ok((journal, index)) => {
                drop(shared.replace(Ok(index)));
                *shared.failure() = None;
                tracing::warn!("the journal takes writes again");
                self.writer = Some(Writer::new(journal, shared.clone()));
            }
            Err(error) => tracing::error!("{error}"),
        }
    }
}
