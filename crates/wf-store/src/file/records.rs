//! Reads records, following each session's chain back from a later one.

use super::bytes::unseal;
use super::envelope::Envelope;
use super::fault::Fault;
use super::index::RecordRef;
use super::labels::Owner;
use super::tables::Snapshot;
use crate::limits::PAGE_BYTES;
use crate::{Record, Span, StoreError};

fn damaged(owner: &Owner, &RecordRef { position, sequence, .. }: &RecordRef, cause: &'static str) -> Fault {
    Fault::Store(StoreError::Damaged { session: owner.name.clone(), position, sequence, cause })
}

/// Gives `take` the envelope of the record at `place`, and its payload as it is stored.
fn find<T>(
    snapshot: &Snapshot,
    owner: &Owner,
    place: &RecordRef,
    take: impl FnOnce(Envelope<'_>, &[u8]) -> Option<T>,
) -> Result<T, Fault> {
    let damaged = |cause| damaged(owner, place, cause);
    let stored = snapshot.records.get_owned(place.sequence)?.ok_or_else(|| damaged("it is missing"))?;
    let (envelope, sealed) =
        Envelope::decode(place.sequence, stored.value()).ok_or_else(|| damaged("its envelope fails its checksum"))?;
    if (envelope.label, envelope.position, envelope.previous.is_some())
        != (&*place.label, place.position, place.position > 0)
    {
        return Err(damaged("another record is in its place"));
    }
    take(envelope, sealed).ok_or_else(|| damaged("its payload fails its checksum"))
}

/// The record at `place`, and the key of the one before it in its session.
pub(super) fn load(snapshot: &Snapshot, owner: &Owner, place: &RecordRef) -> Result<(Record, Option<u64>), Fault> {
    find(snapshot, owner, place, |Envelope { sequence, position, marks, previous, .. }, sealed| {
        let payload = owner.payload(position, unseal(&sequence.to_be_bytes(), sealed)?)?;
        Some((Record { session: owner.name.clone(), position, sequence, marks, payload }, previous))
    })
}

/// The records of `span` up to the one at `place`, oldest first.
pub(super) fn read(snapshot: &Snapshot, mut place: RecordRef, span: Span) -> Result<Vec<Record>, Fault> {
    let owner = snapshot.listed_owner(&place.label)?;
    if let Span::Page(first) = span {
        return page(snapshot, &owner, place, first);
    }
    let mut records = Vec::new();
    loop {
        let (record, previous) = load(snapshot, &owner, &place)?;
        let enough = span == Span::SinceCheckpoint && record.marks.checkpoint;
        records.push(record);
        match previous {
            Some(sequence) if !enough => (place.position, place.sequence) = (place.position - 1, sequence),
            _ => break,
        }
    }
    records.reverse();
    Ok(records)
}

/// It goes back by the envelopes alone, since most of the records on the way may not fit.
fn page(snapshot: &Snapshot, owner: &Owner, mut place: RecordRef, first: u64) -> Result<Vec<Record>, Fault> {
    let mut later = Vec::new();
    while place.position > first {
        later.push(place.sequence);
        place.sequence = find(snapshot, owner, &place, |envelope, _| envelope.previous)?;
        place.position -= 1;
    }
    let (mut records, mut bytes) = (Vec::new(), 0);
    loop {
        let (record, _) = load(snapshot, owner, &place)?;
        bytes += record.payload.len();
        records.push(record);
        let Some(sequence) = later.pop().filter(|_| bytes < PAGE_BYTES) else { return Ok(records) };
        (place.position, place.sequence) = (place.position + 1, sequence);
    }
}

/// The key of this record and of those before it in its session, as far back as their envelopes can be read.
pub(super) fn chain(snapshot: &Snapshot, latest: u64) -> Result<Vec<u64>, Fault> {
    let (mut chain, mut next) = (Vec::new(), Some(latest));
    while let Some(sequence) = next {
        chain.push(sequence);
        let stored = snapshot.records.get_owned(sequence)?;
        next = stored.and_then(|it| Envelope::decode(sequence, it.value())?.0.previous).filter(|it| *it < sequence);
    }
    Ok(chain)
}
