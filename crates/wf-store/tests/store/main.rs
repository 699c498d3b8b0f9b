//! The journal, through its public interface.

// Helpers outside `#[test]` functions are test code too.
#![allow(clippy::unwrap_used)]

mod conformance;
mod copies;
mod damage;
mod file;
mod model;
mod refusals;
mod support;

conformance::suite!(on_redb, |folder: &std::path::Path| wf_store::RedbStore::open(&folder.join("journal.redb"))
    .unwrap());
