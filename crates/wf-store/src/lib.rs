//! The wf journal: opaque payloads, in order within each session, durable before they are acknowledged.
//!
//! [`Store`] is the interface, [`RedbStore`] keeps a journal in one file, and [`PostgresStore`] one that several
//! workers share. This crate's `README.md` describes both formats.

mod cipher;
mod error;
mod file;
mod limits;
mod packing;
mod postgres;
mod sharing;
mod store;

pub use cipher::MasterKeys;
pub use error::StoreError;
pub use file::RedbStore;
pub use postgres::PostgresStore;
pub use sharing::{Holder, Sharing, Sighting, Tip};
pub use store::{Append, Backup, Charge, Marks, Page, Pending, Record, Segment, SegmentPage, Span, Store, Totals};
