//! A journal in one redb file.

mod bytes;
mod create;
mod disk;
mod envelope;
mod fault;
mod index;
mod open;
mod overlay;
mod receipt;
mod records;
mod shared;
mod tables;
mod verify;
mod writer;

use std::fmt;
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};

use tokio::sync::oneshot;

use self::envelope::input_digest;
use self::fault::contain;
use self::index::{Index, Place};
use self::open::Opened;
use self::shared::Shared;
use self::writer::{Job, Task, Writer};
use crate::{Append, Charge, Page, Pending, Record, Span, Store, StoreError, Totals};

const MAX_KEY_BYTES: usize = 1024;
const MAX_VALUE_BYTES: usize = 64 << 20;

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
        fault::silence_contained_panics();
        let (journal, index) = open::open(path)?;
        Self::start(path, journal, index)
    }

    fn start(path: &Path, journal: Opened, index: Index) -> Result<Self, StoreError> {
        let shared = Arc::new(Shared::new(path.to_owned(), index));
        let (queue, jobs) = mpsc::channel();
        let writer = Writer::new(journal, shared.clone());
        let writer = thread::Builder::new()
            .name("wf-journal".to_owned())
            .spawn(|| writer.run(jobs))
            .map_err(|error| StoreError::Io { path: path.to_owned(), cause: error.to_string() })?;
        Ok(Self { shared, queue, writer: Some(writer) })
    }

    fn submit(&self, task: Result<Task, StoreError>) -> Pending<'static, ()> {
        let (reply, outcome) = oneshot::channel();
        let queued = task.and_then(|task| self.queue.send(Job { task, reply }).map_err(|_| StoreError::Closed));
        Box::pin(async move {
            queued?;
            outcome.await.unwrap_or(Err(StoreError::Closed))
        })
    }
}

fn check_size(what: &'static str, size: usize, limit: usize) -> Result<(), StoreError> {
    if size > limit { Err(StoreError::TooLarge { what, size, limit }) } else { Ok(()) }
}

impl Store for RedbStore {
    fn append(&self, record: Append) -> Pending<'_, ()> {
        let fits = check_size("session id", record.session.len(), MAX_KEY_BYTES).and(check_size(
            "record",
            record.payload.len(),
            MAX_VALUE_BYTES,
        ));
        // Hashed here, because the writer's time is what all sessions share.
        let input = record.input_id.as_deref().map(|id| input_digest(&record.session, id));
        self.submit(fits.map(|()| Task::Append(record, input)))
    }

    fn read<'a>(&'a self, session: &'a str, span: Span) -> Pending<'a, Vec<Record>> {
        Box::pin(async move {
            // The records are read outside the lock, so that a long session does not hold up the writer.
            let found =
                self.shared.read(|index| Ok(index.head(session)?.map(|head| (head, index.snapshot.clone()))))?;
            let Some((head, snapshot)) = found else { return Ok(Vec::new()) };
            let latest = Place { session: session.into(), position: head.position, sequence: head.sequence };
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
            let (places, snapshot) = self.shared.read(|index| Ok((index.recent(&page)?, index.snapshot.clone())))?;
            let load = |place| match contain(&self.shared.path, || records::load(&snapshot, place)) {
                Ok((record, _)) => Ok(Ok(record)),
                Err(error @ StoreError::Damaged { .. }) => Ok(Err(error)),
                Err(error) => Err(error),
            };
            places.iter().map(load).collect()
        })
    }

    fn due(&self, until: i64, limit: usize) -> Pending<'_, Vec<(i64, Arc<str>)>> {
        Box::pin(async move { self.shared.read(|index| index.due(until, limit)) })
    }

    fn open_intents(&self) -> Pending<'_, Vec<Arc<str>>> {
        Box::pin(async move { self.shared.read(Index::open_intents) })
    }

    fn put_source<'a>(&'a self, hash: &'a str, bytes: &'a [u8]) -> Pending<'a, ()> {
        let fits = check_size("source's hash", hash.len(), MAX_KEY_BYTES).and(check_size(
            "source",
            bytes.len(),
            MAX_VALUE_BYTES,
        ));
        self.submit(fits.map(|()| Task::PutSource { hash: hash.to_owned(), bytes: bytes.to_vec() }))
    }

    fn source<'a>(&'a self, hash: &'a str) -> Pending<'a, Option<Vec<u8>>> {
        Box::pin(async move { self.shared.read(|index| index.snapshot.sources.get(hash.as_bytes())) })
    }

    fn charge(&self, charge: Charge) -> Pending<'_, ()> {
        self.submit(check_size("meter's name", charge.meter.len(), MAX_KEY_BYTES).map(|()| Task::Charge(charge)))
    }

    fn meter<'a>(&'a self, name: &'a str) -> Pending<'a, Totals> {
        Box::pin(async move { self.shared.read(|index| index.snapshot.meter(name)) })
    }

    fn close(&self) -> Pending<'_, ()> {
        self.submit(Ok(Task::Close))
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
mod tests {
    use std::sync::atomic::Ordering;

    use super::*;
    use crate::Marks;

    fn record(session: &str, position: u64) -> Append {
        let marks = Marks { deadline: Some(position as i64), ..Marks::default() };
        Append { session: session.into(), position, input_id: Some(position.to_string()), marks, payload: vec![1] }
    }

    async fn assert_only_the_first_record(store: &RedbStore) {
        assert_eq!(store.read("a", Span::All).await.unwrap().len(), 1);
        assert_eq!(store.read("b", Span::All).await.unwrap(), []);
        assert_eq!(store.find_input("a", "1").await.unwrap(), None);
        assert_eq!(store.due(9, 9).await.unwrap(), [(0, "a".into())]);
    }

    #[tokio::test]
    async fn a_full_disk_acknowledges_nothing_and_loses_nothing_earlier() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal.redb");
        let (journal, index) = open::open(&path).unwrap();
        let full = journal.disk.full.clone();
        let store = RedbStore::start(&path, journal, index).unwrap();
        store.append(record("a", 0)).await.unwrap();

        full.store(true, Ordering::Relaxed);
        for pending in [store.append(record("a", 1)), store.append(record("b", 0)), store.append(record("b", 0))] {
            assert!(matches!(pending.await, Err(StoreError::Io { .. })));
        }
        assert_only_the_first_record(&store).await;
        assert!(matches!(store.close().await, Err(StoreError::Io { .. })));

        let store = RedbStore::open(&path).unwrap();
        assert_only_the_first_record(&store).await;
        store.append(record("a", 1)).await.unwrap();
    }
}
