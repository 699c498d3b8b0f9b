//! A new journal with the records of another, under keys of its own: a backup, or what replaces an old or damaged file.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use redb::ReadableTable;

use super::batch::{Draft, Write};
use super::bytes::unseal;
use super::create::{DRAFT_EXTENSION, sibling, sync_parent};
use super::envelope::Envelope;
use super::fault::{Fault, contain};
use super::index::Head;
use super::notes::outgoing;
use super::open::open;
use super::shared::Shared;
use super::tables::{Shelf, Snapshot};
use super::writer::Writer;
use crate::{Append, Backup, StoreError};

pub(super) const COPY_EXTENSION: &str = "copy";
/// The most that one commit of a copy takes. Each takes a new snapshot, so that the journal can reuse its pages.
const CHUNK_RECORDS: usize = 4096;
const CHUNK_BYTES: usize = 8 << 20;

struct Replica {
    writer: Writer,
    /// The journal's next record to copy.
    next: u64,
}

/// Deletes the copies that a killed process left behind. They may hold sessions that are erased later.
pub(super) fn remove_strays(journal: &Path, extension: &str) {
    let (Some(folder), Some(name)) = (journal.parent(), journal.file_name()) else { return };
    let prefix = format!("{}.", name.display());
    for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let middle = name.strip_prefix(&prefix).and_then(|it| it.strip_suffix(extension));
        let is_stray = middle.is_some_and(|it| it.matches('-').count() == 2);
        if is_stray && let Err(error) = fs::remove_file(&path) {
            tracing::warn!("cannot delete {}: {error}", path.display());
        }
    }
}

/// The journal as of one commit, made while writes go on.
pub(super) fn copy(source: &Shared) -> Result<Backup, StoreError> {
    let file = Backup(sibling(&source.path, COPY_EXTENSION));
    let (journal, index) = open(file.path(), &source.masters)?;
    let shared = Arc::new(Shared::new(file.path().to_owned(), source.masters.clone(), index));
    let mut replica = Replica { writer: Writer::new(journal, shared), next: 0 };
    let end = source.read(|index| Ok(index.next_sequence))?;
    while replica.next < end {
        let _open = source.keep_open();
        if !replica.copy_chunk(source, &*source.snapshot()?)? {
            break;
        }
    }
    replica.finish(source)?;
    replica.writer.close(StoreError::Closed).map(|()| file)
}

/// Puts a copy in the place of a journal that nobody writes.
pub(super) fn replace(source: &Shared) -> Result<(), Fault> {
    let copy = copy(source).map_err(Fault::Store)?;
    // A draft that a kill left behind can be a second name of the old file.
    remove_strays(&source.path, DRAFT_EXTENSION);
    fs::rename(copy.path(), &source.path)?;
    Ok(sync_parent(&source.path)?)
}

impl Replica {
    /// False if there was nothing left.
    fn copy_chunk(&mut self, source: &Shared, snapshot: &Snapshot) -> Result<bool, StoreError> {
        let (mut drafts, mut bytes, first) = (Vec::new(), 0, self.next);
        contain(&source.path, || {
            for entry in snapshot.records.range(first..)?.take(CHUNK_RECORDS) {
                let (key, record) = entry?;
                drafts.extend(read(source, snapshot, key.value(), record.value())?);
                (self.next, bytes) = (key.value() + 1, bytes + record.value().len());
                if bytes >= CHUNK_BYTES {
                    break;
                }
            }
            Ok(())
        })?;
        let mut writes: Vec<Write> = drafts.into_iter().map(|draft| Write::Records(vec![draft])).collect();
        while !writes.is_empty() {
            let verdicts = self.writer.write(&writes);
            let failed = writes.into_iter().zip(verdicts).filter_map(|(write, verdict)| Some((write, verdict.err()?)));
            writes = self.bridge_gaps(failed.collect())?;
        }
        self.writer.flush_if_full();
        Ok(self.next > first)
    }

    /// A record whose envelope is damaged cannot be told to be a session's until that session's next one is found.
    fn bridge_gaps(&self, failed: Vec<(Write, StoreError)>) -> Result<Vec<Write>, StoreError> {
        let (mut bridged, mut again) = (HashSet::new(), Vec::new());
        for (write, error) in failed {
            let StoreError::Conflict { session, position, .. } = &error else { return Err(error) };
            let expected = Head::next_position(self.writer.shared.read(|index| index.head_of(session))?);
            if *position < expected {
                return Err(error);
            } else if bridged.insert(session.clone()) {
                again.push(Write::Records(
                    (expected..*position).map(|at| damaged(blank(session.clone(), at))).collect(),
                ));
            }
            again.push(write);
        }
        Ok(again)
    }

    /// Copies what is left, as of one commit.
    fn finish(&mut self, source: &Shared) -> Result<(), StoreError> {
        let _open = source.keep_open();
        let snapshot = source.snapshot()?;
        while self.copy_chunk(source, &snapshot)? {}
        let mut writes = Vec::new();
        contain(&source.path, || {
            for shelf in Shelf::PORTABLE {
                for (key, sealed) in snapshot.shelf(shelf).sealed()? {
                    if shelf != Shelf::Notes || outgoing(&key).is_none() {
                        writes.push(Write::Entry(shelf, key, Some(sealed)));
                    } else if let Some(value) = unseal(&key, &sealed)
                        && let Some((session, position)) = snapshot.outgoing(&key, value)?
                    {
                        writes.push(Write::Outbox { session, position, is_outgoing: true });
                    }
                }
            }
            Ok(())
        })?;
        self.writer.write(&writes).into_iter().collect()
    }
}

fn blank(session: Arc<str>, position: u64) -> Append {
    Append { session, position, ..Append::default() }
}

fn damaged(record: Append) -> Draft {
    let mut draft = Draft::new(record, None);
    draft.is_damaged = true;
    draft
}

/// `None` for a record whose session cannot be told yet, or has been erased.
fn read(source: &Shared, snapshot: &Snapshot, sequence: u64, bytes: &[u8]) -> Result<Option<Draft>, Fault> {
    let Some((envelope, sealed)) = Envelope::decode(sequence, bytes) else {
        let place = source.read(|index| index.heads_among(&[sequence])).map_err(Fault::Store)?.pop();
        let Some(place) = place else { return Ok(None) };
        return Ok(Some(damaged(blank(snapshot.listed_owner(&place.label)?.name, place.position))));
    };
    let Some(owner) = snapshot.owner(envelope.label)? else { return Ok(None) };
    let payload = unseal(&sequence.to_be_bytes(), sealed).and_then(|it| owner.payload(envelope.position, it));
    let is_damaged = payload.is_none();
    let payload = payload.unwrap_or_else(|| sealed.to_vec());
    let record = Append { marks: envelope.marks, payload, ..blank(owner.name.clone(), envelope.position) };
    let mut draft = Draft::new(record, owner.input(&envelope));
    draft.is_damaged = is_damaged;
    Ok(Some(draft))
}
