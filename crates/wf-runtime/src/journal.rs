//! The store, seen as the engine's records and the workflow versions that they name.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use wf_engine::{Record, Session, Stamp, Step, Turn};
use wf_lang::{Name, Sources, Workflow};
use wf_store::{Append, Marks, Span, Store};

use crate::{Code, Error, Status, lock};

/// A checkpoint is written with the first turn to end this many records after the last.
const CHECKPOINT_EVERY: u64 = 8;

pub(crate) struct Journal {
    pub(crate) store: Box<dyn Store>,
    versions: Mutex<HashMap<Name, Arc<Workflow>>>,
    /// The latest commit failed, and the store was at fault.
    pub(crate) is_down: AtomicBool,
}

/// A session as its journal leaves it.
#[derive(Clone)]
pub(crate) struct Live {
    pub(crate) session: Session,
    pub(crate) workflow: Arc<Workflow>,
    /// Of the next record.
    pub(crate) position: u64,
    since_checkpoint: u64,
    /// The committed part of a turn that stopped at a write or an LLM: its input's id, and its steps.
    pub(crate) unfinished: (Option<String>, Vec<Step>),
}

impl Live {
    pub(crate) fn new(workflow: Arc<Workflow>) -> Self {
        Self { session: Session::default(), workflow, position: 0, since_checkpoint: 0, unfinished: Default::default() }
    }

    /// Counts a record that `session` already reflects. Gives the turn that it ends, if it ends one.
    fn advance(&mut self, id: &Name, record: Record) -> Option<Turn> {
        self.position += 1;
        self.since_checkpoint = if record.checkpoint.is_some() { 0 } else { self.since_checkpoint + 1 };
        let is_over = record.standing().is_some();
        self.unfinished.0 = self.unfinished.0.take().or(record.input.map(|stamp| stamp.id));
        self.unfinished.1.extend(record.steps);
        is_over.then(|| std::mem::take(&mut self.unfinished)).map(|(input, steps)| Turn::of(id.clone(), input, &steps))
    }
}

pub(crate) fn damaged(session: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(Code::SessionDamaged, format!("session `{session}` cannot be read: {cause}"))
}

pub(crate) fn decode(stored: &wf_store::Record) -> Result<Record, Error> {
    // serde's own message quotes the record.
    serde_json::from_slice(&stored.payload).map_err(|error| {
        let (position, byte) = (stored.position, error.column());
        damaged(&stored.session, format_args!("position {position}, byte {byte} is not in a format that this wf reads"))
    })
}

impl Journal {
    pub(crate) fn new(store: Box<dyn Store>) -> Self {
        Self { store, versions: Mutex::default(), is_down: AtomicBool::default() }
    }

    /// Stores a version's source, which has to be durable before any record names it.
    pub(crate) async fn keep(&self, workflow: &Arc<Workflow>) -> Result<(), Error> {
        let source =
            serde_json::to_vec(&workflow.sources).map_err(|error| Error::new(Code::Internal, error.to_string()))?;
        self.store.put_source(&workflow.hash, &source).await?;
        lock(&self.versions).insert(workflow.hash.clone(), workflow.clone());
        Ok(())
    }

    pub(crate) async fn version(&self, session: &str, hash: &Name) -> Result<Arc<Workflow>, Error> {
        if let Some(known) = lock(&self.versions).get(hash) {
            return Ok(known.clone());
        }
        let broken = |cause: &dyn std::fmt::Display| {
            damaged(session, format_args!("the stored source of version {hash}: {cause}"))
        };
        let source = self.store.source(hash).await?.ok_or_else(|| broken(&"it is missing"))?;
        let sources: Sources = serde_json::from_slice(&source).map_err(|error| broken(&error))?;
        let mut workflow = wf_lang::restore(&sources).map_err(|error| broken(&error))?;
        workflow.hash = hash.clone();
        Ok(lock(&self.versions).entry(hash.clone()).or_insert(Arc::new(workflow)).clone())
    }

    /// Records with their positions.
    pub(crate) async fn read(&self, session: &str, span: Span) -> Result<Vec<(u64, Record)>, Error> {
        self.store.read(session, span).await?.iter().map(|stored| Ok((stored.position, decode(stored)?))).collect()
    }

    /// From the latest checkpoint and the records after it. `None` if the session has no record.
    pub(crate) async fn resume(&self, id: &Name) -> Result<Option<Live>, Error> {
        let mut live: Option<Live> = None;
        for (position, record) in self.read(id, Span::SinceCheckpoint).await? {
            let workflow = self.version(id, &record.version).await?;
            let is_first = live.is_none();
            let live = live.get_or_insert_with(|| Live { position, ..Live::new(workflow.clone()) });
            match record.checkpoint.as_deref().filter(|_| is_first) {
                Some(checkpoint) => live.session = checkpoint.clone(),
                // What differs is for operators alone, and this error reaches clients and logs.
                None => wf_engine::replay(&workflow, &mut live.session, &record, position).map_err(|_| {
                    damaged(id, format_args!("its journal does not match at position {position}; see `wf replay`"))
                })?,
            }
            live.workflow = workflow;
            live.advance(id, record);
        }
        Ok(live)
    }

    /// Makes steps durable. Gives the turn, if they end it.
    pub(crate) async fn commit(
        &self,
        id: &Name,
        live: &mut Live,
        input: Option<Stamp>,
        steps: Vec<Step>,
    ) -> Result<Option<Turn>, Error> {
        let mut record = Record { input, steps, ..Record::new(&live.workflow) };
        if record.standing().is_some() && live.since_checkpoint + 1 >= CHECKPOINT_EVERY {
            record.checkpoint = Some(Box::new(live.session.clone()));
        }
        let marks = Marks {
            deadline: live.session.deadline(),
            open_intent: record.standing().is_none(),
            checkpoint: record.checkpoint.is_some(),
            status: Status::of(&record) as u8,
        };
        let payload = serde_json::to_vec(&record).map_err(|error| Error::new(Code::Internal, error.to_string()))?;
        let input_id = record.input.as_ref().map(|stamp| stamp.id.clone());
        let appended = self
            .store
            .append(Append {
                session: id.clone(),
                position: live.position,
                input_id,
                marks,
                is_outgoing: false,
                payload,
            })
            .await
            .map_err(Error::from);
        self.is_down.store(appended.as_ref().is_err_and(|error| error.code == Code::Unavailable), Ordering::Relaxed);
        appended?;
        Ok(live.advance(id, record))
    }

    /// The turn that an input with this id got.
    pub(crate) async fn answered(&self, session: &Name, stamp: &Stamp) -> Result<Option<Turn>, Error> {
        let Some(position) = self.store.find_input(session, &stamp.id).await? else { return Ok(None) };
        let mut steps = Vec::new();
        for stored in self.store.read(session, Span::From(position)).await? {
            let record = decode(&stored)?;
            if steps.is_empty() && record.input.as_ref() != Some(stamp) {
                return Err(Error::new(
                    Code::IdConflict,
                    format!("the id `{}` was used for another input in this session", stamp.id),
                ));
            }
            let is_over = record.standing().is_some();
            steps.extend(record.steps);
            if is_over {
                break;
            }
        }
        Ok(Some(Turn::of(session.clone(), Some(stamp.id.clone()), &steps)))
    }
}
