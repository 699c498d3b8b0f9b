//! What the writer publishes to readers.

use std::path::PathBuf;
use std::sync::{PoisonError, RwLock};

use super::fault::{Fault, contain};
use super::index::Index;
use crate::StoreError;

/// The snapshot and the overlay change together under one lock, so no reader falls between a flush's two halves. The
/// writer takes that lock only after a commit, never during one.
pub(super) struct Shared {
    pub path: PathBuf,
    /// `None` once closed.
    index: RwLock<Option<Index>>,
}

impl Shared {
    pub(super) fn new(path: PathBuf, index: Index) -> Self {
        Self { path, index: RwLock::new(Some(index)) }
    }

    pub(super) fn read<T>(&self, query: impl FnOnce(&Index) -> Result<T, Fault>) -> Result<T, StoreError> {
        let index = self.index.read().unwrap_or_else(PoisonError::into_inner);
        let index = index.as_ref().ok_or(StoreError::Closed)?;
        contain(&self.path, || query(index))
    }

    /// Whatever `change` returns is dropped by the caller, outside the lock.
    pub(super) fn update<T>(&self, change: impl FnOnce(&mut Index) -> T) -> Option<T> {
        self.index.write().unwrap_or_else(PoisonError::into_inner).as_mut().map(change)
    }

    pub(super) fn close(&self) {
        *self.index.write().unwrap_or_else(PoisonError::into_inner) = None;
    }
}
