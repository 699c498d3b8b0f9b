//! Turns redb's errors and panics into a [`StoreError`] that names the file.

use std::cell::Cell;
use std::io::ErrorKind;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Once;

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

thread_local! {
    static CONTAINING: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work`, which uses redb. redb trusts the pages that it reads, and may panic on a damaged one.
pub(super) fn contain<T>(path: &Path, work: impl FnOnce() -> Result<T, Fault>) -> Result<T, StoreError> {
    let outer = CONTAINING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    CONTAINING.set(outer);
    outcome
        .unwrap_or_else(|panic| {
            let detail = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            tracing::debug!(detail, "redb stopped on a page of the journal");
            Err(Fault::damage("one of its pages is malformed"))
        })
        .map_err(|fault| fault.at(path))
}

/// Keeps contained panics off stderr. Every other panic goes to the hook that was there before.
pub(super) fn silence_contained_panics() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !CONTAINING.get() {
                previous(info);
            }
        }));
    });
}
