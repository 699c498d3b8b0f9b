//! The wf journal: opaque payloads, in order within each session, durable before they are acknowledged.
//!
//! [`Store`] is the interface, and [`RedbStore`] keeps a journal in one file, described in `docs/journal-file.md`.

mod error;
mod file;
mod store;

pub use error::StoreError;
pub use file::RedbStore;
pub use store::{Append, Backup, Charge, Marks, Page, Pending, Record, Span, Store, Totals};
