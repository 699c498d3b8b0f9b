//! A new journal with the records of a live one, for a backup or an erasure.
//!
//! redb leaves what is deleted in free pages. So an erasure copies every other session to a file that never held the
//! erased ones, and puts that file in the journal's place. Writes wait only while the last records are copied.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;
use std::{fs, mem};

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

pub(super) struct Replica {
    writer: Writer,
    file: Backup,
    omitted: HashSet<Arc<str>>,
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

impl Replica {
    /// Has all the records that the journal has now, and perhaps more.
    pub(super) fn of(source: &Shared, omitted: HashSet<Arc<str>>) -> Result<Self, StoreError> {
        let file = Backup(sibling(&source.path, COPY_EXTENSION));
        let (journal, index) = open(file.path())?;
        let writer = Writer { journal, shared: Arc::new(Shared::new(file.path().to_owned(), index)) };
        let mut replica = Self { writer, file, omitted, next: 0 };
        let end = source.read(|index| Ok(index.snapshot.records.last()?.map_or(0, |(key, _)| key.value() + 1)))?;
        while replica.next < end {
            let _open = source.keep_open();
            if !replica.copy_chunk(source, &*source.read(|index| Ok(index.snapshot.clone()))?)? {
                break;
            }
        }
        Ok(replica)
    }

    /// False if there was nothing left.
    fn copy_chunk(&mut self, source: &Shared, snapshot: &Snapshot) -> Result<bool, StoreError> {
        let (mut drafts, mut bytes, first) = (Vec::new(), 0, self.next);
        contain(&source.path, || {
            for entry in snapshot.records.range(first..)?.take(CHUNK_RECORDS) {
                let (key, record) = entry?;
                drafts.extend(read(source, key.value(), record.value()).map_err(Fault::Store)?);
                (self.next, bytes) = (key.value() + 1, bytes + record.value().len());
                if bytes >= CHUNK_BYTES {
                    break;
                }
            }
            Ok(())
        })?;
        drafts.retain(|draft| !self.omitted.contains(&draft.record.session));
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
            let expected = Head::next_position(self.writer.shared.read(|index| index.head(session))?);
            if *position < expected {
                return Err(error);
            } else if bridged.insert(session.clone()) {
                again.push(Write::Records((expected..*position).map(|at| damaged(session.clone(), at)).collect()));
            }
            again.push(write);
        }
        Ok(again)
    }

    /// Copies what is left, as of one commit.
    fn finish(&mut self, source: &Shared) -> Result<(), StoreError> {
        let _open = source.keep_open();
        let snapshot = source.read(|index| Ok(index.snapshot.clone()))?;
        while self.copy_chunk(source, &snapshot)? {}
        let mut writes = Vec::new();
        for shelf in Shelf::ALL {
            let is_omitted =
                |key: &[u8]| shelf == Shelf::Notes && outgoing(key).is_some_and(|it| self.omitted.contains(&it.0));
            let entries = contain(&source.path, || snapshot.shelf(shelf).sealed())?.into_iter();
            writes.extend(
                entries.filter(|it| !is_omitted(&it.0)).map(|(key, sealed)| Write::Entry(shelf, key, Some(sealed))),
            );
        }
        self.writer.write(&writes).into_iter().collect()
    }

    pub(super) fn into_backup(mut self, source: &Shared) -> Result<Backup, StoreError> {
        self.finish(source)?;
        self.writer.close(StoreError::Closed).map(|()| self.file)
    }

    /// On the writer's thread, so that nothing is appended meanwhile.
    pub(super) fn replace(mut self, live: &mut Writer) -> Result<(), StoreError> {
        self.finish(&live.shared)?;
        let path = &live.shared.path;
        let failed = |error: std::io::Error| StoreError::Io { path: path.clone(), cause: error.to_string() };
        // A draft that a kill left behind can be a second name of the old file.
        remove_strays(path, DRAFT_EXTENSION);
        fs::rename(self.file.path(), path).map_err(failed)?;
        let old_index = live.shared.replace(self.writer.shared.replace(Err(StoreError::Closed)));
        let old = mem::replace(&mut live.journal, self.writer.journal);
        // The file has no name any more, so it does not matter how it closes.
        let _ = contain(path, || {
            drop((old_index, old));
            Ok(())
        });
        // Until this, a power cut could bring the old file back, without what is appended to the new one.
        sync_parent(path).map_err(failed).inspect_err(|error| {
            live.journal.disk.note_failed_sync();
            *live.shared.failure() = Some(error.clone());
        })
    }
}

fn damaged(session: Arc<str>, position: u64) -> Draft {
    Draft { record: Append { session, position, ..Append::default() }, input: None, is_damaged: true }
}

/// `None` for a record whose session cannot be told yet.
fn read(source: &Shared, sequence: u64, bytes: &[u8]) -> Result<Option<Draft>, StoreError> {
    let Some((envelope, sealed)) = Envelope::decode(sequence, bytes) else {
        let place = source.read(|index| index.headed_by(sequence))?;
        return Ok(place.map(|place| damaged(place.session, place.position)));
    };
    let (blank, payload) =
        (damaged(envelope.session.into(), envelope.position), unseal(&sequence.to_be_bytes(), sealed));
    let record = Append { marks: envelope.marks, payload: payload.unwrap_or(sealed).to_vec(), ..blank.record };
    Ok(Some(Draft { record, input: envelope.input, is_damaged: payload.is_none() }))
}
