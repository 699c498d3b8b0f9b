//! The file under redb. It holds back every write until the journal has been accepted.
//!
//! Opening a redb file for writing changes its header, and only such an open can repair it after a crash. With the
//! writes held in memory, a file can be locked, repaired and examined, and still be refused exactly as it was found.

use std::fs::File;
use std::io;
use std::ops::Bound;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use redb::backends::FileBackend;
use redb::{BackendError, StorageBackend};

#[derive(Debug)]
enum Change {
    Write(u64, Vec<u8>),
    SetLen(u64),
    Sync,
}

#[derive(Clone, Debug)]
pub(super) struct Disk {
    file: Arc<FileBackend>,
    /// `None` once writes go to the file.
    held: Arc<Mutex<Option<Vec<Change>>>>,
    /// The system may have dropped pages that it still shows to readers, so the file cannot be trusted as it reads.
    has_failed_to_sync: Arc<AtomicBool>,
    #[cfg(test)]
    pub faults: Arc<Faults>,
}

#[cfg(test)]
#[derive(Debug, Default)]
pub(super) struct Faults {
    pub is_full: AtomicBool,
    pub fails_to_sync: AtomicBool,
}

impl Disk {
    pub(super) fn holding_writes(file: File) -> Self {
        Self {
            file: Arc::new(FileBackend::new(file)),
            held: Arc::new(Mutex::new(Some(Vec::new()))),
            has_failed_to_sync: Arc::default(),
            #[cfg(test)]
            faults: Arc::default(),
        }
    }

    pub(super) fn has_failed_to_sync(&self) -> bool {
        self.has_failed_to_sync.load(Ordering::Relaxed)
    }

    fn sync(&self) -> Result<(), BackendError> {
        #[cfg(test)]
        if self.faults.fails_to_sync.load(Ordering::Relaxed) {
            return Err(io::Error::other("the sync failed").into());
        }
        self.file.sync_data()
    }

    /// Makes the held changes in their order, syncs included, so that a crash here is one that redb is built for.
    pub(super) fn release_writes(&self) -> Result<(), BackendError> {
        let mut held = self.held();
        for change in held.iter().flatten() {
            match change {
                Change::Write(offset, data) => self.file.write(*offset, data)?,
                Change::SetLen(len) => self.file.set_len(*len)?,
                Change::Sync => self.file.sync_data()?,
            }
        }
        *held = None;
        Ok(())
    }

    fn held(&self) -> MutexGuard<'_, Option<Vec<Change>>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether the change was held back.
    fn hold(&self, change: impl FnOnce() -> Change) -> bool {
        self.held().as_mut().map(|held| held.push(change())).is_some()
    }

    fn len_after(&self, changes: &[Change]) -> Result<u64, BackendError> {
        Ok(changes.iter().fold(self.file.len()?, |len, change| match change {
            Change::Write(offset, data) => len.max(offset + data.len() as u64),
            Change::SetLen(len) => *len,
            Change::Sync => len,
        }))
    }

    fn read_after(&self, changes: &[Change], offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        let end = offset.saturating_add(out.len() as u64);
        if end > self.len_after(changes)? {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
        }
        let in_out = |at: u64| (at.clamp(offset, end) - offset) as usize;
        let (stored, beyond) = out.split_at_mut(in_out(self.file.len()?));
        self.file.read(offset, stored)?;
        beyond.fill(0);
        for change in changes {
            match change {
                Change::Write(at, data) => {
                    let overlap = &mut out[in_out(*at)..in_out(at + data.len() as u64)];
                    let source = data.iter().skip(offset.saturating_sub(*at) as usize);
                    overlap.iter_mut().zip(source).for_each(|(byte, new)| *byte = *new);
                }
                Change::SetLen(len) => out[in_out(*len)..].fill(0),
                Change::Sync => {}
            }
        }
        Ok(())
    }
}

impl StorageBackend for Disk {
    fn len(&self) -> Result<u64, BackendError> {
        self.len_after(self.held().as_deref().unwrap_or_default())
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        if let Some(changes) = &*self.held() {
            return self.read_after(changes, offset, out);
        }
        self.file.read(offset, out)
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        #[cfg(test)]
        if self.faults.is_full.load(Ordering::Relaxed) {
            return Err(io::Error::from(io::ErrorKind::StorageFull).into());
        }
        if self.hold(|| Change::Write(offset, data.to_vec())) { Ok(()) } else { self.file.write(offset, data) }
    }

    fn set_len(&self, len: u64) -> Result<(), BackendError> {
        if self.hold(|| Change::SetLen(len)) { Ok(()) } else { self.file.set_len(len) }
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        if self.hold(|| Change::Sync) {
            return Ok(());
        }
        self.sync().inspect_err(|_| self.has_failed_to_sync.store(true, Ordering::Relaxed))
    }

    fn close(&self) -> Result<(), BackendError> {
        self.file.close()
    }

    fn try_lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Result<bool, BackendError> {
        self.file.try_lock_range(start, end)
    }

    fn try_lock_shared_range(&self, start: Bound<u64>, end: Bound<u64>) -> Result<bool, BackendError> {
        self.file.try_lock_shared_range(start, end)
    }

    fn lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Result<(), BackendError> {
        self.file.lock_range(start, end)
    }

    fn lock_shared_range(&self, start: Bound<u64>, end: Bound<u64>) -> Result<(), BackendError> {
        self.file.lock_shared_range(start, end)
    }

    fn unlock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Result<(), BackendError> {
        self.file.unlock_range(start, end)
    }

    fn query_lock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Result<bool, BackendError> {
        self.file.query_lock_range(start, end)
    }
}
