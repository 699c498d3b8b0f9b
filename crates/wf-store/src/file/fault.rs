//! Turns redb's errors and panics into a [`StoreError`] that names the file.

use std::io::ErrorKind;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use crate::StoreError;

/// A failure that has not been given its path yet.
pub(super) enum Fault {
    Damage(String),
    Redb(redb::Error),
    Store(StoreError),
}

impl<E: Into<redb::Error>> From<E> for Fault {
    fn from(error: E) -> Self {
        Self::Redb(error.into())
    }
}

impl Fault {
    pub(super) fn damage(cause: impl Into<String>) -> Self {
        Self::Damage(cause.into())
    }

    fn at(self, path: &Path) -> StoreError {
        use redb::Error::*;
        let path = path.to_owned();
        let cause = match self {
            Self::Store(error) => return error,
            Self::Redb(DatabaseAlreadyOpen | LockProtocolMismatch) => return StoreError::InUse { path },
            Self::Redb(DatabaseClosed) => return StoreError::Closed,
            Self::Redb(Io(error)) => match error.kind() {
                ErrorKind::UnexpectedEof => "it is shorter than its contents say".to_owned(),
                ErrorKind::InvalidData | ErrorKind::InvalidInput => error.to_string(),
                _ => return StoreError::Io { path, cause: error.to_string() },
            },
            Self::Redb(error @ (PreviousIo | Backend(_) | Unsupported)) => {
                return StoreError::Io { path, cause: error.to_string() };
            }
            Self::Redb(Corrupted(cause)) | Self::Damage(cause) => cause,
            Self::Redb(error) => error.to_string(),
        };
        StoreError::DamagedFile { path, cause }
    }
}

/// Runs `work`, which uses redb. redb trusts the pages that it reads, and may panic on a damaged one.
pub(super) fn contain<T>(path: &Path, work: impl FnOnce() -> Result<T, Fault>) -> Result<T, StoreError> {
    panic::catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|panic| {
            let detail = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            tracing::debug!(detail, "redb stopped on a page of the journal");
            Err(Fault::damage("one of its pages is malformed"))
        })
        .map_err(|fault| fault.at(path))
}
