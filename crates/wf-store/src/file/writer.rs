//! Makes commits, and keeps the index in step with them.

use std::mem;
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;

use redb::WriteTransaction;

use super::batch::{Batch, Write};
use super::fault::{Fault, contain};
use super::keyring::Supply;
use super::open::Opened;
use super::receipt;
use super::shared::Shared;
use super::tables::{META, Snapshot, WATERMARK_KEY};
use crate::StoreError;

pub(super) struct Writer {
    pub journal: Opened,
    pub shared: Arc<Shared>,
    supply: Supply,
}

impl Writer {
    pub(super) fn new(journal: Opened, shared: Arc<Shared>) -> Self {
        Self { journal, shared, supply: Supply::default() }
    }

    /// Makes one commit of the writes that can be made, and tells how each went.
    pub(super) fn write(&mut self, writes: &[Write]) -> Vec<Result<(), StoreError>> {
        let mut batch = Batch::default();
        let admit = |write| self.shared.read(|index| batch.admit(write, index, &mut self.supply));
        let verdicts: Vec<_> = writes.iter().map(admit).collect();
        let committed = if batch.is_empty() { self.shared.health() } else { self.commit_batch(&batch) };
        // A conflict waits for the commit too: the record that it lost to may be in this batch.
        verdicts.into_iter().map(|verdict| committed.clone().and(verdict)).collect()
    }

    fn commit_batch(&mut self, batch: &Batch) -> Result<(), StoreError> {
        let snapshot = self.commit(|transaction| batch.fill(transaction))?;
        if let Some(last) = batch.records.last()
            && let Err(error) = receipt::write(&self.journal.disk, last.head.sequence + 1)
        {
            // The records are durable, and a receipt may lag.
            tracing::warn!(%error, "the journal's receipt could not be written");
        }
        self.shared.update(|index| {
            for filed in &batch.records {
                index.apply(&filed.alias, filed.previous, filed.head, &filed.label, filed.indexed_input);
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
        let shared = self.shared.clone();
        let (is_flushed, watermark) = shared.read(|index| Ok((index.overlay.is_empty(), index.next_sequence)))?;
        if is_flushed {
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
    pub(super) fn commit(
        &mut self,
        fill: impl FnOnce(&WriteTransaction) -> Result<(), Fault>,
    ) -> Result<Arc<Snapshot>, StoreError> {
        self.shared.health()?;
        let Opened { database, file, keyring, .. } = &self.journal;
        contain(&self.shared.path, || {
            // Commits would succeed, and be gone with the process.
            if file.metadata()?.nlink() == 0 {
                return Err(Fault::damage("it was deleted or replaced while it was open"));
            }
            let transaction = database.begin_write()?;
            fill(&transaction)?;
            transaction.commit()?;
            Snapshot::of(database, keyring.clone()).map(Arc::new)
        })
        .inspect_err(|error| self.shared.fail(error))
    }

    /// Readers get `cause` from here on.
    pub(super) fn close(mut self, cause: StoreError) -> Result<(), StoreError> {
        self.flush().and(self.close_unflushed(cause))
    }

    pub(super) fn close_unflushed(self, cause: StoreError) -> Result<(), StoreError> {
        let Self { journal, shared, .. } = self;
        contain(&shared.path, || {
            drop(shared.replace(Err(cause)));
            Ok(journal.database.close()?)
        })
    }
}
