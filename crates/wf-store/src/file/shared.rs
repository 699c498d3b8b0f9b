//! What the writer publishes to readers.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard};

use super::fault::{Fault, contain};
use super::index::Index;
use super::tables::Snapshot;
use crate::{MasterKeys, StoreError};

/// The snapshot and the overlay change together under one lock, so no reader falls between a flush's two halves. The
/// writer takes that lock only after a commit, never during one.
pub(super) struct Shared {
    pub path: PathBuf,
    pub masters: MasterKeys,
    pub keeps_spare_room: AtomicBool,
    /// An error while no file is open.
    index: RwLock<Result<Index, StoreError>>,
    /// Held for reading by whoever uses a snapshot outside the index's lock, which keeps its file open.
    file: RwLock<()>,
    /// After a failed commit nobody knows what the disk holds, so nothing more is written until the next open.
    failure: Mutex<Option<StoreError>>,
    /// Held for a backup or an erasure, so that no backup has half of an erased session.
    copying: Mutex<()>,
}

impl Shared {
    pub(super) fn new(path: PathBuf, masters: MasterKeys, index: Index) -> Self {
        let (keeps_spare_room, file, failure, copying) = Default::default();
        Self { path, masters, keeps_spare_room, index: RwLock::new(Ok(index)), file, failure, copying }
    }

    pub(super) fn read<T>(&self, query: impl FnOnce(&Index) -> Result<T, Fault>) -> Result<T, StoreError> {
        let index = self.index.read().unwrap_or_else(PoisonError::into_inner);
        let index = index.as_ref().map_err(StoreError::clone)?;
        contain(&self.path, || query(index))
    }

    /// To be used only while the file is [kept open](Self::keep_open), or by the writer.
    pub(super) fn snapshot(&self) -> Result<Arc<Snapshot>, StoreError> {
        self.read(|index| Ok(index.snapshot.clone()))
    }

    /// After a commit that has left the overlay as it was.
    pub(super) fn publish(&self, snapshot: Arc<Snapshot>) {
        self.update(|index| std::mem::replace(&mut index.snapshot, snapshot));
    }

    pub(super) fn keep_open(&self) -> RwLockReadGuard<'_, ()> {
        self.file.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whatever `change` returns is dropped by the caller, outside the lock.
    pub(super) fn update<T>(&self, change: impl FnOnce(&mut Index) -> T) -> Option<T> {
        self.index.write().unwrap_or_else(PoisonError::into_inner).as_mut().ok().map(change)
    }

    /// Gives the old index, once nobody reads its file.
    pub(super) fn replace(&self, index: Result<Index, StoreError>) -> Result<Index, StoreError> {
        let _unread = self.file.write().unwrap_or_else(PoisonError::into_inner);
        std::mem::replace(&mut self.index.write().unwrap_or_else(PoisonError::into_inner), index)
    }

    pub(super) fn failure(&self) -> MutexGuard<'_, Option<StoreError>> {
        self.failure.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn fail(&self, error: &StoreError) {
        tracing::error!(%error, "the journal takes no more writes until it is opened again");
        *self.failure() = Some(error.clone());
    }

    pub(super) fn health(&self) -> Result<(), StoreError> {
        self.failure().clone().map_or(Ok(()), Err)
    }

    pub(super) fn begin_copying(&self) -> MutexGuard<'_, ()> {
        self.copying.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
