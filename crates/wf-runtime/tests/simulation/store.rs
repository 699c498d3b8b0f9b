//! A journal in memory. A commit can fail before it is durable, or after.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use wf_store::{Append, Backup, Charge, Marks, Page, Pending, Record, Span, Store, StoreError, Totals};

use crate::restore::Restore;
use crate::world::Sim;

#[derive(Default)]
pub(crate) struct Journal {
    pub(crate) sessions: BTreeMap<Arc<str>, Vec<Append>>,
    /// How many records each session came with, if it is imported.
    pub(crate) imported: BTreeMap<Arc<str>, usize>,
    outbox: BTreeSet<(Arc<str>, u64)>,
    texts: BTreeMap<String, Vec<u8>>,
}

impl Journal {
    fn heads(&self) -> impl Iterator<Item = (Arc<str>, Marks)> {
        self.sessions.iter().filter_map(|(session, records)| Some((session.clone(), records.last()?.marks)))
    }

    pub(crate) fn is_settled(&self) -> bool {
        self.outbox.is_empty() && self.heads().all(|(_, marks)| marks.deadline.is_none() && !marks.open_intent)
    }

    /// The newest first.
    pub(crate) fn records(&self, session: &str) -> impl Iterator<Item = wf_engine::Record> {
        self.sessions.get(session).into_iter().flatten().rev().map(|it| serde_json::from_slice(&it.payload).unwrap())
    }

    fn append(&mut self, record: Append) -> Result<(), StoreError> {
        let (session, position) = (record.session.clone(), record.position);
        let records = self.sessions.entry(session.clone()).or_default();
        if position != records.len() as u64 {
            return Err(StoreError::Conflict { session, position, expected: records.len() as u64 });
        }
        self.outbox.extend(record.is_outgoing.then_some((session, position)));
        records.push(record);
        Ok(())
    }
}

fn fault() -> StoreError {
    StoreError::Io { path: "memory".into(), cause: "simulated".into() }
}

fn unused<T>() -> Pending<'static, T> {
    panic!("the simulation does not get here")
}

impl Sim {
    fn commit<'a>(
        &'a self,
        change: impl FnOnce(&mut Journal) -> Result<(), StoreError> + Send + 'a,
    ) -> Pending<'a, ()> {
        Box::pin(async move {
            if self.boundary("killed before a commit").await {
                self.world().note("a commit failed");
                return Err(fault());
            }
            change(&mut self.world().journal)?;
            if self.boundary("killed after a commit").await {
                self.world().note("a commit failed, and was durable");
                return Err(fault());
            }
            Ok(())
        })
    }

    fn look<T: Send + 'static>(&self, read: impl FnOnce(&Journal) -> T) -> Pending<'static, T> {
        let mut world = self.world();
        let result = if world.is_unlucky(1) && world.roll(4) == 0 { Err(fault()) } else { Ok(read(&world.journal)) };
        Box::pin(async { result })
    }
}

impl Store for Sim {
    fn append_all(&self, records: Vec<Append>) -> Pending<'_, ()> {
        let is_importing = matches!(self.world().restore, Restore::ToImport(_));
        self.commit(move |journal| {
            if let Some(first) = records.first().filter(|it| is_importing && it.position == 0) {
                journal.imported.entry(first.session.clone()).or_insert(records.len());
            }
            records.into_iter().try_for_each(|record| journal.append(record))
        })
    }

    fn read<'a>(&'a self, session: &'a str, span: Span) -> Pending<'a, Vec<Record>> {
        self.look(|journal| {
            let records = journal.sessions.get(session).map(Vec::as_slice).unwrap_or_default();
            let start = match span {
                Span::All => 0,
                Span::SinceCheckpoint => records.iter().rposition(|it| it.marks.checkpoint).unwrap_or(0),
                Span::Page(position) => position as usize,
            };
            let stored = |Append { session, position, marks, payload, .. }| Record {
                session,
                position,
                sequence: 0,
                marks,
                payload,
            };
            // The shortest pages that a store may give.
            let count = if let Span::Page(_) = span { 1 } else { usize::MAX };
            records.iter().skip(start).take(count).cloned().map(stored).collect()
        })
    }

    fn find_input<'a>(&'a self, session: &'a str, id: &'a str) -> Pending<'a, Option<u64>> {
        self.look(|journal| {
            Some(journal.sessions.get(session)?.iter().rfind(|it| it.input_id.as_deref() == Some(id))?.position)
        })
    }

    fn due(&self, until: i64, limit: usize) -> Pending<'_, Vec<(i64, Arc<str>)>> {
        self.look(|journal| {
            let all: BTreeSet<_> =
                journal.heads().filter_map(|(session, marks)| Some((marks.deadline?, session))).collect();
            all.into_iter().filter(|it| it.0 <= until).take(limit).collect()
        })
    }

    fn open_intents(&self) -> Pending<'_, Vec<Arc<str>>> {
        self.look(|journal| journal.heads().filter(|it| it.1.open_intent).map(|it| it.0).collect())
    }

    fn put_source<'a>(&'a self, hash: &'a str, bytes: &'a [u8]) -> Pending<'a, ()> {
        self.commit(|journal| Ok(_ = journal.texts.insert(hash.into(), bytes.into())))
    }

    fn source<'a>(&'a self, hash: &'a str) -> Pending<'a, Option<Vec<u8>>> {
        self.look(|journal| journal.texts.get(hash).cloned())
    }

    fn source_hashes<'a>(&'a self, _: &'a str, _: usize) -> Pending<'a, Vec<Arc<str>>> {
        unused()
    }

    fn put_setting<'a>(&'a self, name: &'a str, value: Option<&'a str>) -> Pending<'a, ()> {
        self.put_source(name, value.unwrap().as_bytes())
    }

    fn setting<'a>(&'a self, name: &'a str) -> Pending<'a, Option<String>> {
        self.look(|journal| journal.texts.get(name).map(|it| String::from_utf8(it.clone()).unwrap()))
    }

    fn outbox<'a>(&'a self, session: Option<&'a str>, limit: usize) -> Pending<'a, Vec<(Arc<str>, u64)>> {
        self.look(|journal| {
            let mut firsts: Vec<_> =
                journal.outbox.iter().filter(|it| session.is_none_or(|own| *it.0 == *own)).cloned().collect();
            firsts.dedup_by_key(|it| it.0.clone());
            firsts.into_iter().take(limit).collect()
        })
    }

    fn dismiss<'a>(&'a self, session: &'a str, position: u64) -> Pending<'a, ()> {
        self.commit(move |journal| Ok(_ = journal.outbox.remove(&(session.into(), position))))
    }

    fn health(&self) -> Result<(), StoreError> {
        Ok(())
    }

    fn close(&self) -> Pending<'_, ()> {
        Box::pin(async { Ok(()) })
    }

    fn sessions(&self, _: Page) -> Pending<'_, Vec<Result<Record, StoreError>>> {
        unused()
    }

    fn names<'a>(&'a self, after: Option<&'a str>, limit: usize) -> Pending<'a, Vec<Arc<str>>> {
        self.look(|journal| journal.sessions.keys().filter(|it| Some(&***it) > after).take(limit).cloned().collect())
    }

    fn sessions_at(&self, _: Vec<u64>) -> Pending<'_, Vec<Result<Record, StoreError>>> {
        unused()
    }

    /// There are too few sessions for a segment.
    fn heads(&self, _: std::ops::Range<u64>, _: usize) -> Pending<'_, Vec<(u64, Arc<str>)>> {
        Box::pin(async { Ok(vec![]) })
    }

    fn horizon(&self) -> Pending<'_, u64> {
        unused()
    }

    fn put_segment(&self, _: wf_store::Segment) -> Pending<'_, ()> {
        unused()
    }

    fn segments(&self, _: u8, _: u64, _: usize) -> Pending<'_, Vec<wf_store::SegmentPage>> {
        Box::pin(async { Ok(vec![]) })
    }

    fn count(&self, _: u8, _: usize) -> Pending<'_, usize> {
        unused()
    }

    fn charge(&self, _: Charge) -> Pending<'_, ()> {
        unused()
    }

    fn meter<'a>(&'a self, _: &'a str) -> Pending<'a, Totals> {
        unused()
    }

    fn erase(&self, _: Vec<Arc<str>>) -> Pending<'_, ()> {
        unused()
    }

    fn backup(&self) -> Pending<'_, Backup> {
        unused()
    }
}
