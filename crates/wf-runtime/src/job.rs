//! What a session's inbox holds.

use tokio::sync::mpsc;
use wf_engine::{Event, Stamp, Turn};
use wf_history::Recording;
use wf_lang::Name;

use crate::{Authority, Error, Input, Origin};

/// It is done again from a clone if another worker gets to the session first.
#[derive(Clone)]
pub(crate) enum Job {
    Input(Delivery),
    /// Opens a session that has a token of its own, with this digest.
    Create(Delivery, String),
    Act(Act),
    /// Opens a session as a copy of this one.
    Fork(Recording),
    /// Nothing but what comes before every job: an interrupted turn, the backlog, and deadlines.
    CatchUp,
}

#[derive(Clone)]
pub(crate) struct Delivery {
    pub(crate) input: Input,
    pub(crate) origin: Origin,
    /// Its sender waits only until it is on disk, and is told so here.
    pub(crate) receipt: Option<Receipt>,
}

pub(crate) type Receipt = mpsc::Sender<()>;

/// What an operator does.
#[derive(Clone)]
pub(crate) struct Act {
    pub(crate) event: Event,
    pub(crate) stamp: Option<Stamp>,
    pub(crate) authority: Authority,
    /// It is meant only for a session that is on this version.
    pub(crate) version: Option<Name>,
    /// When it came, in Unix milliseconds.
    pub(crate) at: i64,
}

/// `None` if the job has no turn, or none yet.
pub(crate) type Reply = Box<dyn FnOnce(Result<Option<Turn>, Error>) + Send>;
