//! What a journal adds when several workers use it at once.
//!
//! A worker *holds* a session from a record with an open intent, or from a claim, until its next record without one.
//! Nobody else can append to it meanwhile. Whatever a worker holds, it holds under its lease, which ends for good if
//! the worker fails to renew it in time.

use std::collections::HashMap;
use std::sync::Arc;

use crate::{Pending, Record};

/// A session's latest record, as far as it takes to tell whether a copy of the session is up to date.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tip {
    pub position: u64,
    pub digest: u32,
}

impl Tip {
    pub fn of(position: u64, payload: &[u8]) -> Self {
        Self { position, digest: crc32fast::hash(payload) }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Holder {
    #[default]
    Nobody,
    Us,
    Another,
    /// Its lease has ended, or it has let go in the middle of a turn. The session has to be claimed.
    Gone,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sighting {
    pub holder: Holder,
    /// Those since the latest checkpoint, and so none for an unknown session. `None` if the tip is the known one.
    pub records: Option<Vec<Record>>,
}

/// As with an append, dropping the future of a change does not take it back.
pub trait Sharing: Send + Sync {
    fn look(&self, session: Arc<str>, known: Option<Tip>) -> Pending<'static, Sighting>;

    /// False if another worker holds it, or there is no such session.
    fn claim(&self, session: Arc<str>) -> Pending<'static, bool>;

    /// Does nothing unless this worker holds it.
    fn release(&self, session: Arc<str>) -> Pending<'static, ()>;

    /// The sequence of the latest record of each of these that exists.
    fn sequences(&self, sessions: Vec<Arc<str>>) -> Pending<'_, HashMap<Arc<str>, u64>>;

    /// Takes, or keeps, a duty that only one worker may have at a time. False if another has it.
    fn take_duty(&self, name: &str) -> Pending<'static, bool>;

    fn give_up_duty(&self, name: &str) -> Pending<'static, ()>;

    /// It changes when the database is recovered from an archive, loaded from a dump, or taken over by a replica.
    fn lineage(&self) -> Pending<'_, String>;

    /// How far the clock that the workers share is ahead of this machine's, in milliseconds.
    fn clock_offset(&self) -> i64;
}
