//! A worker's parts. Each of the first has one job, and knows nothing of sessions' inboxes. The methods of [`Parts`]
//! itself put them to work on sessions: see `inbox`, `driver` and `turn`.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use tokio::sync::Notify;
use wf_engine::Turn;
use wf_llm::Cascade;
use wf_store::MasterKeys;
use wf_tools::Toolbox;

use crate::deploy::Versions;
use crate::events::Watchers;
use crate::guesses::Guesses;
use crate::inboxes::Inboxes;
use crate::journal::Journal;
use crate::late::Late;
use crate::load::{Calls, Lanes, Overload};
use crate::metrics::Metrics;
use crate::outbox::Outbox;
use crate::overview::Counted;
use crate::queue::Waiting;
use crate::rates::Rates;
use crate::restores::Restores;
use crate::timers::Alarm;

pub(crate) type Announce = Arc<dyn Fn(&Turn) + Send + Sync>;

pub(crate) struct Parts {
    pub(crate) data: std::path::PathBuf,
    pub(crate) journal: Arc<Journal>,
    pub(crate) versions: Arc<Versions>,
    pub(crate) readers: Cascade,
    pub(crate) tools: Arc<Toolbox>,
    pub(crate) rates: Rates,
    pub(crate) guesses: Guesses,
    pub(crate) restores: Arc<Restores>,
    pub(crate) outbox: Arc<Outbox>,
    pub(crate) watchers: Watchers,
    pub(crate) alarm: Alarm,
    pub(crate) waiting: Waiting,
    pub(crate) counted: Counted,
    pub(crate) metrics: Arc<Metrics>,
    pub(crate) announce: Announce,
    pub(crate) inboxes: Mutex<Inboxes>,
    pub(crate) drained: Notify,
    pub(crate) lanes: Lanes,
    pub(crate) calls: Calls,
    pub(crate) overload: Overload,
    pub(crate) is_warming_up: AtomicBool,
    pub(crate) masters: MasterKeys,
    /// Outcomes that a failed commit has left out of the journal.
    pub(crate) late: Mutex<Vec<Late>>,
    pub(crate) max_message_bytes: usize,
    pub(crate) max_session_bytes: usize,
    pub(crate) max_queue: usize,
    pub(crate) runtime: tokio::runtime::Handle,
}
