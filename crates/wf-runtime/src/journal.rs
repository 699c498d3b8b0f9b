//! The store, seen as the engine's records and the workflow versions that they name.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use jiff::{SignedDuration, Timestamp};
use wf_engine::{Record, Stamp, Turn};
use wf_history::Recording;
use wf_lang::{Name, Sources, Workflow};
use wf_store::{Marks, Page, Sharing, Span, Store, StoreError, Tip};

use crate::damage::Finds;
use crate::live::{Live, Size, input_key, stamp_of};
use crate::pages::Pages;
use crate::{Code, Error, lock};

pub(crate) type Clock = Arc<dyn Fn() -> Timestamp + Send + Sync>;

pub(crate) struct Journal {
    pub(crate) store: Arc<dyn Store>,
    pub(crate) finds: Finds,
    versions: Mutex<HashMap<Name, Arc<Workflow>>>,
    pub(crate) clock: Clock,
    /// See [`Journal::alone`].
    pub(crate) copying: tokio::sync::Mutex<()>,
}

fn damaged(session: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(Code::SessionDamaged, format!("session `{session}` cannot be read: {cause}"))
}

fn home_setting(workflow: &Workflow) -> String {
    format!("home/{}", workflow.name)
}

pub(crate) fn decode(stored: &wf_store::Record) -> Result<Record, Error> {
    // serde's own message quotes the record.
    wf_lang::read_json(&stored.payload).map_err(|error| {
        let (position, byte) = (stored.position, error.column());
        damaged(&stored.session, format_args!("position {position}, byte {byte} is not in a format that this wf reads"))
    })
}

impl Journal {
    pub(crate) fn new(store: Arc<dyn Store>, clock: Clock) -> Self {
        Self { store, finds: Finds::default(), versions: Mutex::default(), clock, copying: Default::default() }
    }

    /// `None` unless other workers may use it too.
    pub(crate) fn sharing(&self) -> Option<&dyn Sharing> {
        self.store.sharing()
    }

    /// Workers that share a journal go by its clock, so that they agree on deadlines, days and rates.
    pub(crate) fn now(&self) -> Timestamp {
        let (now, offset) = ((self.clock)(), self.sharing().map(|it| it.clock_offset()));
        offset.and_then(|it| now.checked_add(SignedDuration::from_millis(it)).ok()).unwrap_or(now)
    }

    /// As the store's, but damage is noted.
    pub(crate) async fn read(&self, session: &str, span: Span) -> Result<Vec<wf_store::Record>, Error> {
        Ok(self.store.read(session, span).await.inspect_err(|error| self.finds.note_stored(error))?)
    }

    /// As the store's, but damage is noted.
    pub(crate) async fn find_input(&self, session: &str, id: &str) -> Result<Option<u64>, Error> {
        Ok(self.store.find_input(session, id).await.inspect_err(|error| self.finds.note_stored(error))?)
    }

    /// As [`decode`], but damage is noted.
    pub(crate) fn decode(&self, stored: &wf_store::Record) -> Result<Record, Error> {
        decode(stored).inspect_err(|error| self.finds.note(&stored.session, error))
    }

    /// Stores a version's source, which has to be durable before any record names it.
    pub(crate) async fn keep(&self, workflow: &Arc<Workflow>) -> Result<(), Error> {
        let source = serde_json::to_vec(&workflow.sources).map_err(Error::internal)?;
        self.store.put_source(&workflow.hash, &source).await?;
        // A command that finishes a task with no worker has no file to find the folder by.
        if let Some(home) = workflow.home.as_ref().filter(|_| workflow.uses_home()) {
            self.set(&home_setting(workflow), home.to_str()).await?;
        }
        lock(&self.versions).insert(workflow.hash.clone(), workflow.clone());
        Ok(())
    }

    pub(crate) fn has(&self, workflow: &Workflow) -> bool {
        lock(&self.versions).contains_key(&workflow.hash)
    }

    /// Writes only a change, so that most starts commit nothing.
    pub(crate) async fn set(&self, name: &str, value: Option<&str>) -> Result<(), Error> {
        if self.store.setting(name).await.is_ok_and(|stored| stored.as_deref() == value) {
            return Ok(());
        }
        Ok(self.store.put_setting(name, value).await?)
    }

    pub(crate) async fn version(&self, session: &str, hash: &Name) -> Result<Arc<Workflow>, Error> {
        if let Some(known) = lock(&self.versions).get(hash) {
            return Ok(known.clone());
        }
        let broken = |cause: &dyn std::fmt::Display| {
            damaged(session, format_args!("the stored source of version {hash}: {cause}"))
        };
        let source = self.store.source(hash).await.inspect_err(|error| self.finds.note_stored(error))?;
        let source = source.ok_or_else(|| broken(&"it is missing"))?;
        let sources: Sources = serde_json::from_slice(&source).map_err(|error| broken(&error))?;
        let mut workflow = wf_lang::restore(&sources).map_err(|error| broken(&error))?;
        workflow.hash = hash.clone();
        if workflow.uses_home() {
            workflow.home = self.store.setting(&home_setting(&workflow)).await?.map(Into::into);
        }
        Ok(lock(&self.versions).entry(hash.clone()).or_insert(Arc::new(workflow)).clone())
    }

    pub(crate) async fn decode_all(&self, stored: &[wf_store::Record]) -> Result<Vec<(Arc<Workflow>, Record)>, Error> {
        let mut records = Vec::with_capacity(stored.len());
        for stored in stored {
            let record = self.decode(stored)?;
            let version = self.version(&stored.session, &record.version).await;
            records.push((version.inspect_err(|error| self.finds.note(&stored.session, error))?, record));
        }
        Ok(records)
    }

    pub(crate) async fn recording(&self, session: &str) -> Result<Recording, Error> {
        let records = self.decode_all(&self.read(session, Span::All).await?).await?;
        if records.is_empty() {
            Err(Error::no_session(session))
        } else {
            Ok(Recording { session: session.into(), records, current: None })
        }
    }

    /// The latest record of each session on a page that is not damaged, after which `page` is the next one. `None` at
    /// the end.
    pub(crate) async fn latest_records(&self, page: &mut Page) -> Result<Option<Vec<wf_store::Record>>, Error> {
        let (before, mut records) = (page.before, Vec::new());
        for found in self.store.sessions(page.clone()).await? {
            page.before = Some(match found {
                Ok(record) => records.push_mut(record).sequence,
                Err(StoreError::Damaged { sequence, .. }) => sequence,
                Err(other) => return Err(other.into()),
            });
        }
        Ok((page.before != before).then_some(records))
    }

    /// `None` if the session has no record.
    pub(crate) async fn latest(&self, session: &str) -> Result<Option<(Marks, Record)>, Error> {
        let stored = self.read(session, Span::SinceCheckpoint).await?;
        stored.last().map(|stored| Ok((stored.marks, self.decode(stored)?))).transpose()
    }

    /// In Unix milliseconds. A turn that was committed in parts, as before a 202 or a call to an LLM, may have its time
    /// only in an earlier record than the `latest`.
    pub(crate) async fn last_active(&self, session: &str, latest: Option<i64>) -> Option<i64> {
        if latest.is_some() {
            return latest;
        }
        for span in [Span::SinceCheckpoint, Span::All] {
            let stored = self.read(session, span).await.ok()?;
            if let Some(time) = stored.iter().rev().find_map(|it| self.decode(it).ok()?.time()) {
                return Some(time);
            }
        }
        None
    }

    /// From the latest checkpoint and the records after it. `None` if the session has no record.
    pub(crate) async fn resume(&self, id: &Name) -> Result<Option<Live>, Error> {
        self.resume_from(id, &self.read(id, Span::SinceCheckpoint).await?).await
    }

    pub(crate) async fn resume_from(&self, id: &Name, stored: &[wf_store::Record]) -> Result<Option<Live>, Error> {
        let (position, records) = (stored.first().map_or(0, |it| it.position), self.decode_all(stored).await?);
        let before_checkpoint = records.first().map_or(0, |it| it.1.bytes_before);
        let has_start = position == 0 || records.first().is_some_and(|(_, record)| record.cached().is_some());
        let resumed = match has_start.then(|| Live::resumed(id, position, records)) {
            Some(resumed) if resumed.is_ok() || position == 0 => resumed,
            // A checkpoint is only a cache. This one is another release's, or does not lead to the records after it.
            _ => {
                let mut all = self.read(id, Span::All).await?;
                all.retain(|it| stored.last().is_some_and(|last| it.position <= last.position));
                Live::resumed(id, 0, self.decode_all(&all).await?)
            }
        };
        // What differs is for operators alone, and this error reaches clients and logs.
        let live = resumed.map_err(|it| {
            damaged(id, format_args!("its journal does not match at position {}; see `wf replay`", it.position))
        });
        let mut live = live.inspect_err(|error| self.finds.note(id, error))?;
        if let Some(live) = &mut live {
            live.tip = stored.last().map(|it| Tip::of(it.position, &it.payload));
            live.size = Size { before_checkpoint, since_checkpoint: stored.iter().map(|it| it.payload.len()).sum() };
        }
        Ok(live)
    }

    /// The turn that an input with this id got, as far as it has come. `known` is where the caller has the session.
    pub(crate) async fn answered(
        &self,
        session: &Name,
        stamp: &Stamp,
        known: Option<Tip>,
    ) -> Result<Option<Turn>, Error> {
        let Some(position) = self.find_input(session, &input_key(stamp)).await? else { return Ok(None) };
        // Another worker has begun that turn since, and may be in the middle of it.
        if known.is_some_and(|tip| position > tip.position) {
            return Err(Error::contended());
        }
        let records = self.turn_from(session, position).await?;
        if records.first().and_then(stamp_of) != Some(stamp) {
            let message = format!("the id `{}` was used for another input in this session", stamp.id);
            return Err(Error::new(Code::IdConflict, message));
        }
        Ok(Some(Turn::of_records(session.clone(), records.iter())))
    }

    /// The records from this position to the end of their turn, as far as it has come.
    pub(crate) async fn turn_from(&self, session: &str, position: u64) -> Result<Vec<Record>, Error> {
        Ok(Pages::from(position).next_turn(self, session).await?.records)
    }

    /// The records of the turn that ends at this position. None if the session has been erased.
    pub(crate) async fn turn_ending_at(&self, session: &str, end: u64) -> Result<Vec<Record>, Error> {
        let mut reach = 4;
        loop {
            let start = end.saturating_sub(reach);
            let (mut pages, mut records) = (Pages::from(start), Vec::new());
            for _ in start..=end {
                let Some(stored) = pages.next(self, session).await? else { return Ok(Vec::new()) };
                records.push(self.decode(&stored)?);
            }
            match records.iter().rev().skip(1).position(|it| it.standing().is_some()) {
                Some(back) => return Ok(records.split_off(records.len() - 1 - back)),
                None if start == 0 => return Ok(records),
                None => reach *= 4,
            }
        }
    }
}
