//! The keys of the notes table. The value of an outgoing record is its session's label, and in format 1 empty.

use std::ops::Range;
use std::sync::Arc;

use super::fault::Fault;
use super::tables::Snapshot;

const SETTING: u8 = b's';
const OUTGOING: u8 = b'w';
const END_OF_ALIAS: u8 = 0xfe;

pub(super) fn setting_key(name: &str) -> Vec<u8> {
    [&[SETTING], name.as_bytes()].concat()
}

pub(super) fn outgoing_key(alias: &[u8], position: u64) -> Vec<u8> {
    [&[OUTGOING], alias, &[END_OF_ALIAS], &position.to_be_bytes()].concat()
}

pub(super) fn outbox_range(alias: Option<&[u8]>) -> Range<Vec<u8>> {
    alias.map_or(vec![OUTGOING]..vec![OUTGOING + 1], |it| outgoing_key(it, 0)..outgoing_key(it, u64::MAX))
}

/// The alias and the position, if it is a key of the outbox.
pub(super) fn outgoing(key: &[u8]) -> Option<(&[u8], u64)> {
    let (rest, position) = key.strip_prefix(&[OUTGOING])?.split_last_chunk()?;
    Some((rest.strip_suffix(&[END_OF_ALIAS])?, u64::from_be_bytes(*position)))
}

impl Snapshot {
    /// The session and the position, if it is an entry of the outbox.
    pub(super) fn outgoing(&self, key: &[u8], value: &[u8]) -> Result<Option<(Arc<str>, u64)>, Fault> {
        let Some((alias, position)) = outgoing(key) else { return Ok(None) };
        Ok(Some((self.listed_owner(if self.keyring.is_some() { value } else { alias })?.name, position)))
    }
}
