//! What no journal takes.

use crate::{Append, StoreError};

const MAX_KEY_BYTES: usize = 1024;
pub(crate) const MAX_VALUE_BYTES: usize = 64 << 20;
/// A [`Span::Page`](crate::Span::Page) has no more records than this, and ends with the one that fills it.
pub(crate) const PAGE_RECORDS: u64 = 64;
pub(crate) const PAGE_BYTES: usize = 128 << 10;

fn check_size(what: &'static str, size: usize, limit: usize) -> Result<(), StoreError> {
    if size > limit { Err(StoreError::TooLarge { what, size, limit }) } else { Ok(()) }
}

pub(crate) fn check_key(what: &'static str, key: &str) -> Result<(), StoreError> {
    check_size(what, key.len(), MAX_KEY_BYTES)
}

pub(crate) fn check_record(record: &Append) -> Result<(), StoreError> {
    check_key("session id", &record.session).and(check_size("record", record.payload.len(), MAX_VALUE_BYTES))
}

pub(crate) fn check_source(hash: &str, bytes: &[u8]) -> Result<(), StoreError> {
    check_key("source's hash", hash).and(check_size("source", bytes.len(), MAX_VALUE_BYTES))
}
