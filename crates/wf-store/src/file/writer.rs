//! Makes commits, and keeps the index in step with them.

use std::mem;
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;

use redb::WriteTransaction;

use super::batch::{Batch, Write};
use super::fault::{Fault, contain};
use super::open::Opened;
use super::receipt;
use super::shared::Shared;
use super::tables::{META, Snapshot, WATERMARK_KEY};
use crate::StoreError;

pub(super) struct Writer {
    pub journal: Opened,
    pub shared: Arc<Shared>,
}

impl Writer {
    /// Makes one commit of the writes that can be made, and tells how each went.
    pub(super) fn write(&mut self, writes: &[Write]) -> Vec<Result<(), StoreError>> {
        let shared = self.shared.clone();
        let mut batch = Batch::new(&shared, self.journal.next_sequence);
        let verdicts: Vec<_> = writes.iter().map(|write| batch.admit(write)).collect();
        let committed = if batch.is_empty() { shared.health() } else { self.commit_batch(&batch) };
        // A conflict waits for the commit too: the record that it lost to may be in this batch.
        verdicts.into_iter().map(|verdict| committed.clone().and(verdict)).collect()
    }

    fn commit_batch(&mut self, batch: &Batch) -> Result<(), StoreError> {
        let snapshot = self.commit(|transaction| batch.fill(transaction))?;
        self.journal.next_sequence = batch.next_sequence;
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

    /// A failure is kept, and the next write reports it.
    pub(super) fn flush_if_full(&mut self) {
        if self.shared.read(|index| Ok(index.overlay.is_full())) == Ok(true) {
            let _ = self.flush();
        }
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
        self.shared.health()?;
        let Opened { database, file, .. } = &self.journal;
        contain(&self.shared.path, || {
            // Commits would succeed, and be gone with the process.
            if file.metadata()?.nlink() == 0 {
                return Err(Fault::damage("it was deleted or replaced while it was open"));
            }
            let transaction = database.begin_write()?;
            fill(&transaction)?;
            transaction.commit()?;
            Snapshot::of(database).map(Arc::new)
        })
        .inspect_err(|error| {
            tracing::error!(%error, "the journal takes no more writes until it is opened again");
            *self.shared.failure() = Some(error.clone());
        })
    }

    /// Readers get `cause` from here on.
    pub(super) fn close(mut self, cause: StoreError) -> Result<(), StoreError> {
        let flushed = self.flush();
        let Self { journal, shared } = self;
        let closed = contain(&shared.path, || {
            drop(shared.replace(Err(cause)));
            Ok(journal.database.close()?)
        });
        flushed.and(closed)
    }
}
