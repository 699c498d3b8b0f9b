//! The wf journal: opaque payloads, in order within each session, durable before they are acknowledged.

mod error;
mod store;

pub use error::StoreError;
pub use store::{Append, Marks, Page, Pending, Record, Span, Store};
