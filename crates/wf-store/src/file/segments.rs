//! The table of segments. A key is a page's number and the segment's first sequence, so that one page of every segment
//! is one range. A value is the sequence at which the segment ends, the slot of its key, and the page, encrypted.

use std::ops::Range;

use super::bytes::{Reader, push_varint};
use super::fault::Fault;
use super::keyring::Slot;
use super::tables::{Entry, Shelf, Snapshot};
use crate::cipher::Cipher;
use crate::packing::unpack;
use crate::{Segment, SegmentPage};

fn key(page: u8, start: u64) -> Vec<u8> {
    [&[page], start.to_be_bytes().as_slice()].concat()
}

/// The pages have been packed.
pub(super) fn entries(
    Segment { sequences, pages }: &Segment,
    slot: Slot,
    cipher: &Cipher,
) -> Result<Vec<Entry>, Fault> {
    let entry = |(page, packed): (u8, &Vec<u8>)| {
        let (key, mut value) = (key(page, sequences.start), Vec::new());
        push_varint(&mut value, sequences.end);
        push_varint(&mut value, slot);
        value.extend(cipher.encrypt(&key, packed)?);
        Ok((key, value))
    };
    (0..u8::MAX).zip(pages).map(entry).collect()
}

fn parts((key, value): &Entry) -> Result<(Range<u64>, Slot, &[u8]), Fault> {
    let mut reader = Reader { rest: value };
    let mut parts = || Some((u64::from_be_bytes(*key.last_chunk()?)..reader.varint()?, reader.varint()?, reader.rest));
    parts().ok_or_else(|| Fault::damage("an entry of its segments table is malformed"))
}

impl Snapshot {
    fn segment_entries(&self, page: u8, before: u64, limit: usize) -> Result<Vec<Entry>, Fault> {
        self.shelf(Shelf::Segments).last_intact(&[page]..&key(page, before), limit)
    }

    /// A page that cannot be read is left out, since its sessions can be read in its place.
    pub(super) fn segments(&self, page: u8, before: u64, limit: usize) -> Result<Vec<SegmentPage>, Fault> {
        let read = |entry: &Entry| {
            let (sequences, slot, encrypted) = parts(entry).ok()?;
            Some((sequences, unpack(&Cipher::new(&self.secret(slot).ok()??).decrypt(&entry.0, encrypted)?)?))
        };
        Ok(self.segment_entries(page, before, limit)?.iter().filter_map(read).collect())
    }

    /// The slots and the keys of the segments whose sequences `is_meant` accepts.
    pub(super) fn segments_where(
        &self,
        is_meant: impl Fn(Range<u64>) -> bool,
    ) -> Result<(Vec<Slot>, Vec<Vec<u8>>), Fault> {
        let (mut slots, mut keys) = (Vec::new(), Vec::new());
        // Either page tells, and the other may be damaged.
        for entry in
            [self.segment_entries(0, u64::MAX, usize::MAX)?, self.segment_entries(1, u64::MAX, usize::MAX)?].concat()
        {
            let (sequences, slot, _) = parts(&entry)?;
            if !slots.contains(&slot) && is_meant(sequences.clone()) {
                slots.push(slot);
                keys.extend((0..u8::MAX).map(|page| key(page, sequences.start)));
            }
        }
        Ok((slots, keys))
    }
}
