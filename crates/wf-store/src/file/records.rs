//! Reads records, following each session's chain back from its head.

use super::bytes::unseal;
use super::envelope::Envelope;
use super::fault::Fault;
use super::index::RecordRef;
use super::tables::Snapshot;
use crate::{Record, Span, StoreError};

/// The record at `place`, and the key of the one before it in its session.
pub(super) fn load(snapshot: &Snapshot, place: &RecordRef) -> Result<(Record, Option<u64>), Fault> {
    let &RecordRef { ref session, position, sequence } = place;
    let damaged = |cause| Fault::Store(StoreError::Damaged { session: session.clone(), position, sequence, cause });

    let stored = snapshot.records.get_owned(sequence)?.ok_or_else(|| damaged("it is missing"))?;
    let (envelope, sealed) =
        Envelope::decode(sequence, stored.value()).ok_or_else(|| damaged("its envelope fails its checksum"))?;
    if envelope.session != &**session || envelope.position != position || envelope.previous.is_some() != (position > 0)
    {
        return Err(damaged("another record is in its place"));
    }
    let payload = unseal(&sequence.to_be_bytes(), sealed).ok_or_else(|| damaged("its payload fails its checksum"))?;
    let record =
        Record { session: session.clone(), position, sequence, marks: envelope.marks, payload: payload.to_vec() };
    Ok((record, envelope.previous))
}

/// The records of `span` in the session whose latest record is at `place`, oldest first.
pub(super) fn read(snapshot: &Snapshot, mut place: RecordRef, span: Span) -> Result<Vec<Record>, Fault> {
    let first = if let Span::From(position) = span { position } else { 0 };
    let mut records = Vec::new();
    while place.position >= first {
        let (record, previous) = load(snapshot, &place)?;
        let enough = span == Span::SinceCheckpoint && record.marks.checkpoint;
        records.push(record);
        match previous {
            Some(sequence) if !enough => place = RecordRef { position: place.position - 1, sequence, ..place },
            _ => break,
        }
    }
    records.reverse();
    Ok(records)
}
