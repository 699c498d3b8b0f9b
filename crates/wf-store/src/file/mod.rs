//! A journal in one redb file.

mod batch;
mod bytes;
mod copy;
mod create;
mod disk;
mod envelope;
mod erasure;
mod fault;
mod header;
mod index;
mod keyring;
mod labels;
mod notes;
mod open;
mod overlay;
mod queue;
mod receipt;
mod records;
mod root;
mod salvage;
mod segments;
mod shared;
mod spare;
mod tables;
mod verify;
mod writer;

use std::cell::RefCell;
use std::fmt;
use std::ops::Range;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::sync::atomic::Ordering;
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};

use tokio::sync::oneshot;

use self::batch::{Draft, Write};
pub(crate) use self::envelope::{InputDigest, input_digest};
use self::erasure::{DELETED_AT_ONCE, Erasure};
use self::fault::{Fault, contain};
use self::index::{Index, RecordRef};
use self::open::Opened;
use self::queue::{Job, Task};
use self::shared::Shared;
use self::tables::{Order, Shelf, Snapshot};
use self::writer::Writer;
use crate::limits::{check_key, check_record, check_source};
use crate::packing::pack;
use crate::{
    Append, Backup, Charge, MasterKeys, Page, Pending, Record, Segment, SegmentPage, Span, Store, StoreError, Totals,
};

/// A journal in one redb file, which it keeps locked until it is closed or dropped.
///
/// Writes are queued for a thread of its own when they are called. Reads run on the thread that awaits them.
pub struct RedbStore {
    shared: Arc<Shared>,
    queue: mpsc::Sender<Job>,
    writer: Option<JoinHandle<()>>,
}

impl RedbStore {
    /// Opens the journal at `path`, or creates it in an existing folder. A file that is refused is left as it was.
    ///
    /// One of format 1 is migrated. One that is not yet encrypted under the first of `masters` is so afterwards.
    pub fn open(path: &Path, masters: &MasterKeys) -> Result<Self, StoreError> {
        let (journal, index) = open::open(path, masters)?;
        // Copies are made beside the file itself, and not beside a link to it.
        let path = &path.canonicalize().unwrap_or_else(|_| path.to_owned());
        copy::remove_strays(path, copy::COPY_EXTENSION);
        Self::start(Shared::new(path.to_owned(), masters.clone(), index), journal)
    }

    fn start(shared: Shared, journal: Opened) -> Result<Self, StoreError> {
        let (shared, (queue, jobs)) = (Arc::new(shared), mpsc::channel());
        let mut writer = Writer::new(journal, shared.clone());
        if writer.journal.has_old_master {
            writer.erase(&Erasure::default())?;
        }
        let writer = thread::Builder::new()
            .name("wf-journal".to_owned())
            .spawn(move || queue::serve(writer, &jobs))
            .map_err(|error| StoreError::Io { path: shared.path.clone(), cause: error.to_string() })?;
        Ok(Self { shared, queue, writer: Some(writer) })
    }

    /// An empty journal beside `path`, to copy another store into. No other such copy may be under way.
    pub(crate) fn for_backup(path: &Path, masters: &MasterKeys) -> Result<(Self, Backup), StoreError> {
        let made = std::fs::DirBuilder::new().recursive(true).mode(0o700).create(path.parent().unwrap_or(path));
        made.map_err(|error| StoreError::Unwritable { path: path.to_owned(), cause: error.to_string() })?;
        copy::remove_strays(path, copy::COPY_EXTENSION);
        let file = Backup(create::sibling(path, copy::COPY_EXTENSION));
        Ok((Self::open(file.path(), masters)?, file))
    }

    /// Appends a record of which only the digest of the input id is known.
    pub(crate) fn append_copy(&self, record: Append, input: Option<InputDigest>) -> Pending<'static, ()> {
        self.submit(Ok(Write::Records(vec![Draft::new(record, input)])))
    }

    fn submit(&self, write: Result<Write, StoreError>) -> Pending<'static, ()> {
        match write {
            Ok(write) => awaited(Ok(enqueue(&self.queue, Task::Write(write)))),
            Err(error) => awaited(Err(error)),
        }
    }

    /// Finds something under the index's lock, and reads it outside, so that a long read does not hold up the writer.
    fn look_up<F, T>(
        &self,
        find: impl FnOnce(&Index) -> Result<F, Fault>,
        read: impl FnOnce(&Snapshot, F) -> Result<T, Fault>,
    ) -> Result<T, StoreError> {
        let _open = self.shared.keep_open();
        let (found, snapshot) = self.shared.read(|index| Ok((find(index)?, index.snapshot.clone())))?;
        contain(&self.shared.path, move || read(&snapshot, found))
    }

    /// Runs `work` on a thread of its own, once no other backup or erasure is under way.
    fn copying<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Shared) -> Result<T, StoreError> + Send + 'static,
    ) -> Pending<'static, T> {
        let (shared, (reply, outcome)) = (self.shared.clone(), oneshot::channel());
        let spawned = thread::Builder::new().name("wf-copy".to_owned()).spawn(move || {
            let _alone = shared.begin_copying();
            let _ = reply.send(work(&shared));
        });
        let failed =
            |error: std::io::Error| StoreError::Io { path: self.shared.path.clone(), cause: error.to_string() };
        awaited(spawned.map(|_| outcome).map_err(failed))
    }
}

type Outcome<T> = oneshot::Receiver<Result<T, StoreError>>;

fn enqueue(queue: &mpsc::Sender<Job>, task: Task) -> Outcome<()> {
    let (reply, outcome) = oneshot::channel();
    // If the writer has gone, so has the reply's sender.
    let _ = queue.send(Job { task, reply });
    outcome
}

fn awaited<T: Send + 'static>(outcome: Result<Outcome<T>, StoreError>) -> Pending<'static, T> {
    Box::pin(async move { outcome?.await.unwrap_or(Err(StoreError::Closed)) })
}

/// A damaged record is an error in its place.
fn load_each(snapshot: &Snapshot, places: Vec<RecordRef>) -> Result<Vec<Result<Record, StoreError>>, Fault> {
    let load = |place: &RecordRef| match records::load(snapshot, &snapshot.listed_owner(&place.label)?, place) {
        Ok((record, _)) => Ok(Ok(record)),
        Err(Fault::Store(error @ StoreError::Damaged { .. })) => Ok(Err(error)),
        Err(fault) => Err(fault),
    };
    places.iter().map(load).collect()
}

fn name_each(snapshot: &Snapshot, places: Vec<RecordRef>) -> Result<Vec<(u64, Arc<str>)>, Fault> {
    places.iter().map(|it| Ok((it.sequence, snapshot.listed_owner(&it.label)?.name))).collect()
}

impl Store for RedbStore {
    fn append_all(&self, records: Vec<Append>) -> Pending<'_, ()> {
        let draft = |record: Append| {
            check_record(&record)?;
            // Hashed and packed here, because the writer's time is what all sessions share.
            let input = record.input_id.as_deref().map(|id| input_digest(&record.session, id));
            Ok(Draft::new(record, input))
        };
        self.submit(records.into_iter().map(draft).collect::<Result<_, _>>().map(Write::Records))
    }

    fn read<'a>(&'a self, session: &'a str, span: Span) -> Pending<'a, Vec<Record>> {
        let read =
            move |snapshot: &Snapshot, end: Option<_>| end.map_or(Ok(vec![]), |end| records::read(snapshot, end, span));
        Box::pin(async move { self.look_up(|index| index.end_of(session, span), read) })
    }

    fn find_input<'a>(&'a self, session: &'a str, id: &'a str) -> Pending<'a, Option<u64>> {
        Box::pin(async move {
            self.shared.read(|index| match index.head_of(session)? {
                Some(head) => index.input(head, input_digest(session, id)),
                None => Ok(None),
            })
        })
    }

    fn sessions(&self, page: Page) -> Pending<'_, Vec<Result<Record, StoreError>>> {
        Box::pin(async move { self.look_up(|index| index.recent(&page), load_each) })
    }

    fn sessions_at(&self, sequences: Vec<u64>) -> Pending<'_, Vec<Result<Record, StoreError>>> {
        Box::pin(async move { self.look_up(|index| index.heads_among(&sequences), load_each) })
    }

    fn heads(&self, sequences: Range<u64>, limit: usize) -> Pending<'_, Vec<(u64, Arc<str>)>> {
        Box::pin(async move { self.look_up(|index| index.heads(sequences, limit), name_each) })
    }

    fn horizon(&self) -> Pending<'_, u64> {
        Box::pin(async move { self.shared.read(|index| Ok(index.next_sequence)) })
    }

    fn put_segment(&self, Segment { sequences, pages }: Segment) -> Pending<'_, ()> {
        self.submit(Ok(Write::Segment(Segment { sequences, pages: pages.iter().map(|it| pack(it)).collect() })))
    }

    fn segments(&self, page: u8, before: u64, limit: usize) -> Pending<'_, Vec<SegmentPage>> {
        Box::pin(async move { self.look_up(|_| Ok(()), |snapshot, ()| snapshot.segments(page, before, limit)) })
    }

    fn names<'a>(&'a self, after: Option<&'a str>, limit: usize) -> Pending<'a, Vec<Arc<str>>> {
        Box::pin(async move {
            let found = self.look_up(|index| index.in_filed_order(after, limit), name_each)?;
            Ok(found.into_iter().map(|it| it.1).collect())
        })
    }

    fn count(&self, status: u8, limit: usize) -> Pending<'_, usize> {
        Box::pin(async move { self.shared.read(|index| index.count(status, limit)) })
    }

    fn due(&self, until: i64, limit: usize) -> Pending<'_, Vec<(i64, Arc<str>)>> {
        Box::pin(async move { self.shared.read(|index| index.due(until, limit)) })
    }

    fn open_intents(&self) -> Pending<'_, Vec<Arc<str>>> {
        Box::pin(async move { self.shared.read(Index::open_intents) })
    }

    fn put_source<'a>(&'a self, hash: &'a str, bytes: &'a [u8]) -> Pending<'a, ()> {
        self.submit(check_source(hash, bytes).map(|()| Write::Source { hash: hash.to_owned(), bytes: bytes.to_vec() }))
    }

    fn source<'a>(&'a self, hash: &'a str) -> Pending<'a, Option<Vec<u8>>> {
        Box::pin(async move { self.shared.read(|index| index.snapshot.shelf(Shelf::Sources).get(hash.as_bytes())) })
    }

    fn source_hashes<'a>(&'a self, prefix: &'a str, limit: usize) -> Pending<'a, Vec<Arc<str>>> {
        Box::pin(async move {
            // No text has this byte.
            let end = [prefix.as_bytes(), &[0xff]].concat();
            let found = self.shared.read(|index| {
                index.snapshot.shelf(Shelf::Sources).scan(prefix.as_bytes()..&end, Order::Ascending, limit, |_| true)
            })?;
            Ok(found.iter().map(|(hash, _)| String::from_utf8_lossy(hash).into()).collect())
        })
    }

    fn charge(&self, charge: Charge) -> Pending<'_, ()> {
        self.submit(check_key("meter's name", &charge.meter).map(|()| Write::Charge(charge)))
    }

    fn meter<'a>(&'a self, name: &'a str) -> Pending<'a, Totals> {
        Box::pin(async move { self.shared.read(|index| index.snapshot.meter(name)) })
    }

    fn put_setting<'a>(&'a self, name: &'a str, value: Option<&'a str>) -> Pending<'a, ()> {
        let key = notes::setting_key(name);
        let sealed = value.map(|value| bytes::seal(&key, value.as_bytes()));
        self.submit(Ok(Write::Entry(Shelf::Notes, key, sealed)))
    }

    fn setting<'a>(&'a self, name: &'a str) -> Pending<'a, Option<String>> {
        let stored = self.shared.read(|index| index.snapshot.shelf(Shelf::Notes).get(&notes::setting_key(name)));
        Box::pin(async { Ok(stored?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned())) })
    }

    fn outbox<'a>(&'a self, session: Option<&'a str>, limit: usize) -> Pending<'a, Vec<(Arc<str>, u64)>> {
        let read = move |snapshot: &Snapshot, ()| {
            let (keys, last) =
                (notes::outbox_range(session.map(|it| snapshot.alias(it)).as_deref()), RefCell::new(None));
            let is_first = |key: &[u8]| {
                let alias = notes::outgoing(key).map(|it| it.0.to_vec());
                last.replace(alias.clone()) != alias
            };
            let entries =
                snapshot.shelf(Shelf::Notes).scan(&keys.start..&keys.end, Order::Ascending, limit, is_first)?;
            entries.iter().filter_map(|(key, value)| snapshot.outgoing(key, value).transpose()).collect()
        };
        Box::pin(async move { self.look_up(|_| Ok(()), read) })
    }

    fn dismiss<'a>(&'a self, session: &'a str, position: u64) -> Pending<'a, ()> {
        self.submit(Ok(Write::Outbox { session: session.into(), position, is_outgoing: false }))
    }

    fn keep_spare_room(&self) {
        self.shared.keeps_spare_room.store(true, Ordering::Relaxed);
        spare::keep(&self.shared.path);
    }

    fn use_spare_room(&self) -> Pending<'_, ()> {
        awaited(Ok(enqueue(&self.queue, Task::UseSpareRoom)))
    }

    fn erase(&self, sessions: Vec<Arc<str>>) -> Pending<'_, ()> {
        let queue = self.queue.clone();
        self.copying(move |shared| {
            let run = |task| enqueue(&queue, task).blocking_recv().unwrap_or(Err(StoreError::Closed));
            let mut erasure = Erasure::of(shared, &sessions)?;
            let later = erasure.records.split_off(erasure.records.len().min(DELETED_AT_ONCE));
            run(Task::Erase(Box::new(erasure)))?;
            if let Err(error) = later.chunks(DELETED_AT_ONCE).try_for_each(|it| run(Task::DeleteRecords(it.into()))) {
                tracing::warn!("some erased records, which nobody can read, still take room: {error}");
            }
            Ok(())
        })
    }

    fn backup(&self) -> Pending<'_, Backup> {
        self.copying(copy::copy)
    }

    fn health(&self) -> Result<(), StoreError> {
        self.shared.health()
    }

    fn close(&self) -> Pending<'_, ()> {
        awaited(Ok(enqueue(&self.queue, Task::Close)))
    }
}

impl Drop for RedbStore {
    fn drop(&mut self) {
        drop(self.close());
        if let Some(writer) = self.writer.take() {
            let _ = writer.join();
        }
    }
}

impl fmt::Debug for RedbStore {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("RedbStore").field("path", &self.shared.path).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests;
