//! What the writer publishes to readers.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard};

use super::fault::{Fault, contain};
use super::index::Index;
use crate::StoreError;

/// The snapshot and the overlay change together under one lock, so no reader falls between a flush's two halves. The
/// writer takes that lock only after a commit, never during one.
pub(super) struct Shared {
    pub path: PathBuf,
    /// An error while no file is open.
    index: RwLock<Result<Index, StoreError>>,
    /// Held for reading by whoever uses a snapshot outside the index's lock, which keeps its file open.
    file: RwLock<()>,
    /// After a failed commit nobody knows what the disk holds, so nothing more is written until the next open.
    failure: Mutex<Option<StoreError>>,
    /// One copy is made at a time, since an erasure changes the keys that a copy goes by.
    copying: Mutex<()>,
}

impl Shared {
    pub(super) fn new(path: PathBuf, index: Index) -> Self {
        let (file, failure, copying) = Default::default();
        Self { path, index: RwLock::new(Ok(index)), file, failure, copying }
    }

    pub(super) fn read<T>(&self, query: impl FnOnce(&Index) -> Result<T, Fault>) -> Result<T, StoreError> {
        let index = self.index.read().unwrap_or_else(PoisonError::into_inner);
        let index = index.as_ref().map_err(StoreError::clone)?;
        contain(&self.path, || query(index))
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

    pub(super) fn health(&self) -> Result<(), StoreError> {
        self.failure().clone().map_or(Ok(()), Err)
    }

    pub(super) fn begin_copying(&self) -> MutexGuard<'_, ()> {
        self.copying.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
