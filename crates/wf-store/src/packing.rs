//! Compression, which has to come before encryption.

use lz4_flex::block::{compress_prepend_size_with_dict, decompress_size_prepended_with_dict, uncompressed_size};

use crate::limits::MAX_VALUE_BYTES;

/// What most payloads have in common. It is part of the format, and so never changes.
const DICTIONARY: &[u8] = br#"{"ended":{"flow":"","outcome":"done","result":null}},{"reply":{"turn":1,"expects":{"kind":"request"}}}]]],"send_by":"options":[{"value":"","label":""},"schema":{"pattern":"","type":"string"}},"slots":{"[{"typed":{"confirm":true,"backend":true}},[{"call":{"tool":"","args":{"}}}]],[{"outcome":{"ok":{"}}},[{"settled":{"outcome":"ok"}},{"say":"What is the "},{"reply":{"turn":2,"flow":"","state":"","expects":{"kind":"slot","slot":""]},[]],[{"typed":{"commands":[{"start":{"flow":""]},[]],[{"message":{"text":"","after":{"stamped":}},["understand"]],[{"reading":{"reader":"embedded","commands":[{"fill":{"slot":"","value":"}}}]]],"took":{"semantics":2,"workflow":"","version":"","input":{"id":"","digest":""},"steps":[[{"open":{"nonce":""}},[]],[{"clock":["#;

pub(crate) fn pack(bytes: &[u8]) -> Vec<u8> {
    compress_prepend_size_with_dict(bytes, DICTIONARY)
}

pub(crate) fn unpack(packed: &[u8]) -> Option<Vec<u8>> {
    // Damaged bytes could ask for any amount of memory.
    uncompressed_size(packed).ok().filter(|it| it.0 <= MAX_VALUE_BYTES)?;
    decompress_size_prepended_with_dict(packed, DICTIONARY).ok()
}
