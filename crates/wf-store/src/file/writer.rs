//! The one thread that writes. Everything queued while it was busy shares its next commit.

use std::collections::HashMap;
use std::mem;
use std::sync::Arc;
use std::sync::mpsc::Receiver;

use redb::WriteTransaction;
use tokio::sync::oneshot;

use super::bytes::seal;
use super::envelope::{Envelope, InputDigest};
use super::fault::{Fault, contain};
use super::index::Head;
use super::open::Opened;
use super::receipt;
use super::shared::Shared;
use super::tables::{META, METERS, RECORDS, SOURCES, Snapshot, WATERMARK_KEY};
use crate::{Append, Charge, StoreError, Totals};

/// Bounds how far one commit can take the overlay past full.
const MAX_BATCH: usize = 4096;

pub(super) enum Task {
    Append(Append, Option<InputDigest>),
    PutSource { hash: String, bytes: Vec<u8> },
    Charge(Charge),
    Close,
}

pub(super) struct Job {
    pub task: Task,
    pub reply: oneshot::Sender<Result<(), StoreError>>,
}

/// What one commit will hold.
#[derive(Default)]
struct Batch<'a> {
    /// Each record with the head that it replaces.
    records: Vec<(Option<Head>, Envelope<'a>, &'a [u8])>,
    heads: HashMap<&'a str, Head>,
    sources: HashMap<&'a str, &'a [u8]>,
    meters: HashMap<&'a str, Totals>,
}

pub(super) struct Writer {
    journal: Opened,
    shared: Arc<Shared>,
    /// After a failed commit nobody knows what the disk holds, so nothing more is written until the next open.
    failure: Option<StoreError>,
}

impl Writer {
    pub(super) fn new(journal: Opened, shared: Arc<Shared>) -> Self {
        Self { journal, shared, failure: None }
    }

    pub(super) fn run(mut self, queue: Receiver<Job>) {
        let mut closer = None;
        while closer.is_none()
            && let Ok(first) = queue.recv()
        {
            let mut jobs = Vec::new();
            for job in [first].into_iter().chain(queue.try_iter()).take(MAX_BATCH) {
                if let Task::Close = job.task {
                    closer = Some(job.reply);
                    break;
                }
                jobs.push(job);
            }
            self.serve(jobs);
            if self.shared.read(|index| Ok(index.overlay.is_full())) == Ok(true) {
                // A failure is kept, and the next write reports it.
                let _ = self.flush();
            }
        }
        let closed = self.close();
        if let Some(reply) = closer {
            let _ = reply.send(closed);
        }
    }

    fn serve(&mut self, jobs: Vec<Job>) {
        let mut batch = Batch::default();
        let verdicts: Vec<_> = jobs.iter().map(|job| self.admit(&job.task, &mut batch)).collect();
        let committed = self.write(&batch);
        for (job, verdict) in jobs.into_iter().zip(verdicts) {
            // A conflict waits for the commit too: the record that it lost to may be in this batch.
            let _ = job.reply.send(committed.clone().and(verdict));
        }
    }

    fn admit<'a>(&self, task: &'a Task, batch: &mut Batch<'a>) -> Result<(), StoreError> {
        match task {
            Task::Append(Append { session, position, marks, payload, .. }, input) => {
                let head = match batch.heads.get(&**session) {
                    Some(head) => Some(*head),
                    None => self.shared.read(|index| index.head(session))?,
                };
                let expected = Head::next_position(head);
                if *position != expected {
                    return Err(StoreError::Conflict { session: session.clone(), position: *position, expected });
                }
                let envelope = Envelope {
                    sequence: self.journal.next_sequence + batch.records.len() as u64,
                    session,
                    position: *position,
                    previous: head.map(|head| head.sequence),
                    marks: *marks,
                    input: *input,
                };
                batch.heads.insert(session, Head::after(head, &envelope));
                batch.records.push((head, envelope, payload));
            }
            Task::PutSource { hash, bytes } => {
                // A damaged source is replaced.
                if !matches!(self.shared.read(|index| index.snapshot.sources.get(hash.as_bytes())), Ok(Some(_))) {
                    batch.sources.entry(hash).or_insert(bytes);
                }
            }
            Task::Charge(Charge { meter, add, release, limits }) => {
                let before = match batch.meters.get(&**meter) {
                    Some(totals) => *totals,
                    None => self.shared.read(|index| index.snapshot.meter(meter))?,
                };
                let after: Totals =
                    std::array::from_fn(|at| before[at].saturating_sub(release[at]).saturating_add(add[at]));
                if limits.is_some_and(|limits| after.iter().zip(limits).any(|(total, limit)| *total > limit)) {
                    return Err(StoreError::OverLimit { totals: after });
                }
                batch.meters.insert(meter, after);
            }
            Task::Close => {}
        }
        Ok(())
    }

    fn write(&mut self, batch: &Batch) -> Result<(), StoreError> {
        if batch.records.is_empty() && batch.sources.is_empty() && batch.meters.is_empty() {
            return self.failure.clone().map_or(Ok(()), Err);
        }
        let snapshot = self.commit(|transaction| {
            let mut records = transaction.open_table(RECORDS)?;
            let mut bytes = Vec::new();
            for (_, envelope, payload) in &batch.records {
                envelope.encode(payload, &mut bytes);
                records.insert(envelope.sequence, bytes.as_slice())?;
            }
            for (hash, source) in &batch.sources {
                transaction.open_table(SOURCES)?.insert(hash.as_bytes(), seal(hash.as_bytes(), source).as_slice())?;
            }
            for (name, totals) in &batch.meters {
                let sealed = seal(name.as_bytes(), totals.map(u64::to_le_bytes).as_flattened());
                transaction.open_table(METERS)?.insert(name.as_bytes(), sealed.as_slice())?;
            }
            Ok(())
        })?;
        self.journal.next_sequence += batch.records.len() as u64;
        if let Err(error) = receipt::write(&self.journal.disk, self.journal.next_sequence) {
            // The records are durable, and a receipt may lag.
            tracing::warn!(%error, "the journal's receipt could not be written");
        }
        self.shared.update(|index| {
            for (previous, envelope, _) in &batch.records {
                index.apply(*previous, envelope);
            }
            mem::replace(&mut index.snapshot, snapshot)
        });
        Ok(())
    }

    /// Moves the overlay to disk, in one commit with the watermark.
    fn flush(&mut self) -> Result<(), StoreError> {
        let (shared, watermark) = (self.shared.clone(), self.journal.next_sequence);
        if shared.read(|index| Ok(index.overlay.is_empty()))? {
            return Ok(());
        }
        let snapshot = self.commit(|transaction| {
            shared.read(|index| index.overlay.write(transaction)).map_err(Fault::Store)?;
            transaction.open_table(META)?.insert(WATERMARK_KEY, watermark)?;
            Ok(())
        })?;
        shared.update(|index| (mem::replace(&mut index.snapshot, snapshot), mem::take(&mut index.overlay)));
        Ok(())
    }

    /// Makes one durable commit, and gives the tables as it left them.
    fn commit(
        &mut self,
        fill: impl FnOnce(&WriteTransaction) -> Result<(), Fault>,
    ) -> Result<Arc<Snapshot>, StoreError> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        let database = &self.journal.database;
        contain(&self.shared.path, || {
            let transaction = database.begin_write()?;
            fill(&transaction)?;
            transaction.commit()?;
            Snapshot::of(database).map(Arc::new)
        })
        .inspect_err(|error| {
            tracing::error!(%error, "the journal takes no more writes until it is opened again");
            self.failure = Some(error.clone());
        })
    }

    fn close(mut self) -> Result<(), StoreError> {
        let flushed = self.flush();
        let Self { journal, shared, .. } = self;
        let closed = contain(&shared.path, || {
            shared.close();
            Ok(journal.database.close()?)
        });
        flushed.and(closed)
    }
}
