//! Why a store call failed.

use std::path::PathBuf;
use std::sync::Arc;

/// Why a store call failed. It is `Clone` because one failed commit is reported to everyone who shared it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StoreError {
    #[error("the journal {} is in use by another process", path.display())]
    InUse { path: PathBuf },

    #[error("the journal {} cannot be opened for writing: {cause}", path.display())]
    Unwritable { path: PathBuf, cause: String },

    #[error(
        "the journal {} has the newer format {found}, and this wf reads format {supported}: upgrade wf",
        path.display()
    )]
    NewerFormat { path: PathBuf, found: u64, supported: u64 },

    #[error("the journal {} cannot be opened: {cause}", path.display())]
    Locked { path: PathBuf, cause: &'static str },

    /// Damage that cannot be put down to one session, or a file that never was a journal.
    #[error("{} is damaged or is not a wf journal: {cause}", path.display())]
    DamagedFile { path: PathBuf, cause: String },

    /// One record is damaged. Its `sequence` lets a list of sessions go on past it.
    #[error("record {position} of session {session} is damaged: {cause}")]
    Damaged { session: Arc<str>, position: u64, sequence: u64, cause: &'static str },

    #[error("cannot append to session {session} at position {position}: its next position is {expected}")]
    Conflict { session: Arc<str>, position: u64, expected: u64 },

    /// With the totals that the meter would have had.
    #[error("the charge would take its meter past a limit")]
    OverLimit { totals: crate::Totals },

    #[error("the {what} takes {size} bytes, and the journal's limit is {limit}")]
    TooLarge { what: &'static str, size: usize, limit: usize },

    #[error("the journal {} could not be read or written: {cause}", path.display())]
    Io { path: PathBuf, cause: String },

    /// Another worker holds the session, or this one's lease ran out while it did.
    #[error("session {session} is no longer this worker's to go on with")]
    Fenced { session: Arc<str> },

    /// A write that ends so may have been made.
    #[error("the journal in PostgreSQL at {server}: {cause}")]
    Database { server: String, cause: String },

    #[error("the journal is closed")]
    Closed,
}
