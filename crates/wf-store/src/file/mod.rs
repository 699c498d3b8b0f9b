//! A journal in one redb file.

mod batch;
mod bytes;
mod copy;
mod create;
mod disk;
mod envelope;
mod fault;
mod header;
mod index;
mod notes;
mod open;
mod overlay;
mod queue;
mod receipt;
mod records;
mod salvage;
mod shared;
mod tables;
mod verify;
mod writer;

use std::cell::RefCell;
use std::fmt;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};

use tokio::sync::oneshot;

use self::batch::{Draft, Write};
use self::copy::Replica;
pub(crate) use self::envelope::{InputDigest, input_digest};
use self::fault::contain;
use self::index::{Index, RecordRef};
use self::open::Opened;
use self::queue::{Job, Task};
use self::shared::Shared;
use self::tables::{Order, Shelf};
use self::writer::Writer;
use crate::limits::{check_key, check_record, check_source};
use crate::{Append, Backup, Charge, Page, Pending, Record, Span, Store, StoreError, Totals};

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
    /// The first call wraps the process's panic hook, to keep quiet the panics of redb that become errors here.
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        let (journal, index) = open::open(path)?;
        // An erasure replaces the file itself, and not a link to it.
        let path = &path.canonicalize().unwrap_or_else(|_| path.to_owned());
        copy::remove_strays(path, copy::COPY_EXTENSION);
        Self::start(path, journal, index)
    }

    fn start(path: &Path, journal: Opened, index: Index) -> Result<Self, StoreError> {
        let shared = Arc::new(Shared::new(path.to_owned(), index));
        let (queue, jobs) = mpsc::channel();
        let writer = Writer { journal, shared: shared.clone() };
        let writer = thread::Builder::new()
            .name("wf-journal".to_owned())
            .spawn(move || queue::serve(writer, &jobs))
            .map_err(|error| StoreError::Io { path: path.to_owned(), cause: error.to_string() })?;
        Ok(Self { shared, queue, writer: Some(writer) })
    }

    /// An empty journal beside `path`, to copy another store into. No other such copy may be under way.
    pub(crate) fn for_backup(path: &Path) -> Result<(Self, Backup), StoreError> {
        let made = std::fs::DirBuilder::new().recursive(true).mode(0o700).create(path.parent().unwrap_or(path));
        made.map_err(|error| StoreError::Unwritable { path: path.to_owned(), cause: error.to_string() })?;
        copy::remove_strays(path, copy::COPY_EXTENSION);
        let file = Backup(create::sibling(path, copy::COPY_EXTENSION));
        Ok((Self::open(file.path())?, file))
    }

    /// Appends a record of which only the digest of the input id is known.
    pub(crate) fn append_copy(&self, record: Append, input: Option<InputDigest>) -> Pending<'static, ()> {
        self.submit(Ok(Write::Records(vec![Draft { record, input, is_damaged: false }])))
    }

    fn submit(&self, write: Result<Write, StoreError>) -> Pending<'static, ()> {
        match write {
            Ok(write) => awaited(Ok(enqueue(&self.queue, Task::Write(write)))),
            Err(error) => awaited(Err(error)),
        }
    }

    fn put_note(&self, key: Vec<u8>, value: Option<&[u8]>) -> Pending<'static, ()> {
        let sealed = value.map(|value| bytes::seal(&key, value));
        self.submit(Ok(Write::Entry(Shelf::Notes, key, sealed)))
    }

    /// Runs `work` on a thread of its own, once no other copy is being made.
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

impl Store for RedbStore {
    fn append_all(&self, records: Vec<Append>) -> Pending<'_, ()> {
        let draft = |record: Append| {
            check_record(&record)?;
            // Hashed here, because the writer's time is what all sessions share.
            let input = record.input_id.as_deref().map(|id| input_digest(&record.session, id));
            Ok(Draft { record, input, is_damaged: false })
        };
        self.submit(records.into_iter().map(draft).collect::<Result<_, _>>().map(Write::Records))
    }

    fn read<'a>(&'a self, session: &'a str, span: Span) -> Pending<'a, Vec<Record>> {
        Box::pin(async move {
            // The records are read outside the lock, so that a long session does not hold up the writer.
            let _open = self.shared.keep_open();
            let found =
                self.shared.read(|index| Ok(index.head(session)?.map(|head| (head, index.snapshot.clone()))))?;
            let Some((head, snapshot)) = found else { return Ok(Vec::new()) };
            let latest = RecordRef { session: session.into(), position: head.position, sequence: head.sequence };
            contain(&self.shared.path, move || records::read(&snapshot, latest, span))
        })
    }

    fn find_input<'a>(&'a self, session: &'a str, id: &'a str) -> Pending<'a, Option<u64>> {
        Box::pin(async move {
            self.shared.read(|index| match index.head(session)? {
                Some(head) => index.input(head, &input_digest(session, id)),
                None => Ok(None),
            })
        })
    }

    fn sessions(&self, page: Page) -> Pending<'_, Vec<Result<Record, StoreError>>> {
        Box::pin(async move {
            let _open = self.shared.keep_open();
            let (places, snapshot) = self.shared.read(|index| Ok((index.recent(&page)?, index.snapshot.clone())))?;
            let load = |place| match contain(&self.shared.path, || records::load(&snapshot, place)) {
                Ok((record, _)) => Ok(Ok(record)),
                Err(error @ StoreError::Damaged { .. }) => Ok(Err(error)),
                Err(error) => Err(error),
            };
            places.iter().map(load).collect()
        })
    }

    fn names<'a>(&'a self, after: Option<&'a str>, limit: usize) -> Pending<'a, Vec<Arc<str>>> {
        Box::pin(async move { self.shared.read(|index| index.names(after, limit)) })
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

    fn charge(&self, charge: Charge) -> Pending<'_, ()> {
        self.submit(check_key("meter's name", &charge.meter).map(|()| Write::Charge(charge)))
    }

    fn meter<'a>(&'a self, name: &'a str) -> Pending<'a, Totals> {
        Box::pin(async move { self.shared.read(|index| index.snapshot.meter(name)) })
    }

    fn put_setting<'a>(&'a self, name: &'a str, value: Option<&'a str>) -> Pending<'a, ()> {
        self.put_note(notes::setting_key(name), value.map(str::as_bytes))
    }

    fn setting<'a>(&'a self, name: &'a str) -> Pending<'a, Option<String>> {
        let stored = self.shared.read(|index| index.snapshot.shelf(Shelf::Notes).get(&notes::setting_key(name)));
        Box::pin(async { Ok(stored?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned())) })
    }

    fn outbox<'a>(&'a self, session: Option<&'a str>, limit: usize) -> Pending<'a, Vec<(Arc<str>, u64)>> {
        Box::pin(async move {
            let (keys, last) = (notes::outbox_range(session), RefCell::new(None));
            let is_first = |key: &[u8]| {
                let session = notes::outgoing(key).map(|it| it.0);
                last.replace(session.clone()) != session
            };
            let entries = self.shared.read(|index| {
                index.snapshot.shelf(Shelf::Notes).scan(&keys.start..&keys.end, Order::Ascending, limit, is_first)
            });
            Ok(entries?.iter().filter_map(|(key, _)| notes::outgoing(key)).collect())
        })
    }

    fn dismiss<'a>(&'a self, session: &'a str, position: u64) -> Pending<'a, ()> {
        self.put_note(notes::outgoing_key(session, position), None)
    }

    fn erase(&self, sessions: Vec<Arc<str>>) -> Pending<'_, ()> {
        let queue = self.queue.clone();
        self.copying(move |shared| {
            let replica = Box::new(Replica::of(shared, sessions.into_iter().collect())?);
            enqueue(&queue, Task::Replace(replica)).blocking_recv().unwrap_or(Err(StoreError::Closed))
        })
    }

    fn backup(&self) -> Pending<'_, Backup> {
        self.copying(|shared| Replica::of(shared, Default::default())?.into_backup(shared))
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
