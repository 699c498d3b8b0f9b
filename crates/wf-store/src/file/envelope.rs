//! The bytes of one record: an envelope and a payload, each with its own checksum.

use sha2::{Digest, Sha256};

use super::bytes::{CHECKSUM_BYTES, Reader, checksum, push_signed, push_varint};
use crate::Marks;

const VERSION: u8 = 1;

const HAS_PREVIOUS: u8 = 1;
const HAS_DEADLINE: u8 = 1 << 1;
const HAS_INPUT: u8 = 1 << 2;
const OPEN_INTENT: u8 = 1 << 3;
const CHECKPOINT: u8 = 1 << 4;

/// Stands for an input id, whose text may be long or personal and would outlive an erased payload.
pub(crate) type InputDigest = [u8; 16];

pub(crate) fn input_digest(session: &str, id: &str) -> InputDigest {
    // 0xFF is in no UTF-8 text, so no two pairs run together into the same bytes.
    let hash = Sha256::new().chain_update(session).chain_update([0xff]).chain_update(id).finalize();
    std::array::from_fn(|index| hash[index])
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Envelope<'a> {
    /// The record's key. It is not among the record's bytes, but both checksums cover it.
    pub sequence: u64,
    /// Whose it is. See `labels.rs`.
    pub label: &'a [u8],
    pub position: u64,
    /// The key of the session's record before this one; always less than `sequence`.
    pub previous: Option<u64>,
    pub marks: Marks,
    pub input: Option<InputDigest>,
}

impl<'a> Envelope<'a> {
    /// Replaces `out` with the whole record.
    pub(super) fn encode(&self, payload: &[u8], out: &mut Vec<u8>) {
        let flag = |bit, set| if set { bit } else { 0 };
        let flags = flag(HAS_PREVIOUS, self.previous.is_some())
            | flag(HAS_DEADLINE, self.marks.deadline.is_some())
            | flag(HAS_INPUT, self.input.is_some())
            | flag(OPEN_INTENT, self.marks.open_intent)
            | flag(CHECKPOINT, self.marks.checkpoint);
        out.clear();
        out.extend([VERSION, flags, self.marks.status]);
        push_varint(out, self.label.len() as u64);
        out.extend(self.label);
        push_varint(out, self.position);
        if let Some(previous) = self.previous {
            push_varint(out, self.sequence - previous);
        }
        if let Some(deadline) = self.marks.deadline {
            push_signed(out, deadline);
        }
        if let Some(input) = self.input {
            out.extend(input);
        }
        let key = self.sequence.to_be_bytes();
        out.extend(checksum(&key, out));
        out.extend(payload);
        out.extend(checksum(&key, payload));
    }

    /// The envelope, if it is intact, and the payload, still sealed.
    pub(super) fn decode(sequence: u64, record: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let mut reader = Reader { rest: record };
        let [VERSION, flags, status] = reader.array()? else { return None };
        let has = |bit| flags & bit != 0;
        let length = usize::try_from(reader.varint()?).ok()?;
        let label = reader.take(length)?;
        let position = reader.varint()?;
        let previous = if has(HAS_PREVIOUS) { Some(sequence.checked_sub(reader.varint()?)?) } else { None };
        let deadline = if has(HAS_DEADLINE) { Some(reader.signed()?) } else { None };
        let input = if has(HAS_INPUT) { Some(reader.array()?) } else { None };

        let covered = record.get(..record.len() - reader.rest.len())?;
        if reader.array::<CHECKSUM_BYTES>()? != checksum(&sequence.to_be_bytes(), covered) {
            return None;
        }
        let marks = Marks { deadline, open_intent: has(OPEN_INTENT), checkpoint: has(CHECKPOINT), status };
        Some((Self { sequence, label, position, previous, marks, input }, reader.rest))
    }
}

#[cfg(test)]
mod tests {
    use super::super::bytes::unseal;
    use super::*;

    fn sample() -> (Envelope<'static>, Vec<u8>) {
        let marks = Marks { deadline: Some(-2), open_intent: true, checkpoint: true, status: 7 };
        let input = Some(input_digest("ab", "id"));
        let envelope = Envelope { sequence: 300, label: b"ab", position: 1, previous: Some(100), marks, input };
        let mut record = Vec::new();
        envelope.encode(b"hi", &mut record);
        (envelope, record)
    }

    #[test]
    fn the_bytes_of_version_one_are_fixed() {
        let (envelope, record) = sample();
        let hex: String = record.iter().map(|byte| format!("{byte:02x}")).collect();
        assert_eq!(hex, "011f0702616201c80103fe68603a4469cd5d2627700d5a8fc95de2464d056869c4882bf3");
        assert_eq!(Envelope::decode(300, &record).unwrap().0, envelope);
    }

    #[test]
    fn every_flipped_bit_cut_and_wrong_key_is_noticed() {
        let (_, record) = sample();
        let intact = |key: u64, record: &[u8]| {
            Envelope::decode(key, record).is_some_and(|(_, sealed)| unseal(&key.to_be_bytes(), sealed).is_some())
        };
        assert!(intact(300, &record) && !intact(301, &record));
        for bit in 0..record.len() * 8 {
            let mut flipped = record.clone();
            flipped[bit / 8] ^= 1 << (bit % 8);
            assert!(!intact(300, &flipped) && !intact(300, &record[..bit / 8]), "bit {bit}");
        }
    }
}
