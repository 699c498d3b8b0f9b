//! The keys of the notes table.

use std::ops::Range;
use std::sync::Arc;

const SETTING: u8 = b's';
const OUTGOING: u8 = b'w';
/// In no UTF-8 text.
const END_OF_NAME: u8 = 0xfe;

pub(super) fn setting_key(name: &str) -> Vec<u8> {
    [&[SETTING], name.as_bytes()].concat()
}

pub(super) fn outgoing_key(session: &str, position: u64) -> Vec<u8> {
    [&[OUTGOING], session.as_bytes(), &[END_OF_NAME], &position.to_be_bytes()].concat()
}

pub(super) fn outbox_range(session: Option<&str>) -> Range<Vec<u8>> {
    session.map_or(vec![OUTGOING]..vec![OUTGOING + 1], |it| outgoing_key(it, 0)..outgoing_key(it, u64::MAX))
}

/// The session and the position, if it is a key of the outbox.
pub(super) fn outgoing(key: &[u8]) -> Option<(Arc<str>, u64)> {
    let (rest, position) = key.strip_prefix(&[OUTGOING])?.split_last_chunk()?;
    Some((str::from_utf8(rest.strip_suffix(&[END_OF_NAME])?).ok()?.into(), u64::from_be_bytes(*position)))
}
