//! One ordered inbox for each session. A task drains it while it has jobs, so a slow tool holds up only its own session.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use wf_engine::{Event, Turn};
use wf_lang::Name;

use crate::journal::Live;
use crate::worker::Shared;
use crate::{Code, Error, Input, Origin, lock};

const MAX_QUEUED: usize = 1024;
/// Between one and two times this many idle sessions stay in memory.
const CACHED: usize = 2048;

pub(crate) enum Job {
    Input(Input, Origin),
    /// An approval or a resolution.
    Operator(Event),
    /// Nothing but what comes before every job: an interrupted turn, and deadlines.
    CatchUp,
}

pub(crate) type Reply = Box<dyn FnOnce(Result<Option<Turn>, Error>) + Send>;

struct Letter {
    /// An input that was refused still waits its turn, so that a session's answers keep their order.
    job: Result<Job, Error>,
    /// The session's latest turn on arrival; `None` if it was not loaded yet.
    arrival: Option<u64>,
    reply: Reply,
}

#[derive(Default)]
struct Inbox {
    letters: VecDeque<Letter>,
    turn: Option<u64>,
}

#[derive(Default)]
pub(crate) struct Inboxes {
    busy: HashMap<Name, Inbox>,
    /// Two generations: when the newer is full, the older is dropped.
    idle: [HashMap<Name, Live>; 2],
    closed: bool,
}

impl Shared {
    /// Takes its place in the session's order before it returns.
    pub(crate) fn post(self: &Arc<Self>, id: Name, job: Result<Job, Error>, reply: Reply) {
        let mut inboxes = lock(&self.inboxes);
        let refusal = match inboxes.busy.get(&id) {
            _ if inboxes.closed => Some(Error::new(Code::Unavailable, "the worker is stopping")),
            Some(inbox) if inbox.letters.len() >= MAX_QUEUED => {
                Some(Error::new(Code::Busy, format!("the session has {MAX_QUEUED} inputs waiting")))
            }
            _ => None,
        };
        if let Some(refusal) = refusal {
            drop(inboxes);
            return reply(Err(refusal));
        }
        if let Some(inbox) = inboxes.busy.get_mut(&id) {
            return inbox.letters.push_back(Letter { job, arrival: inbox.turn, reply });
        }
        let seat = inboxes.idle.iter_mut().find_map(|generation| generation.remove(&id));
        let turn = seat.as_ref().map(|live| live.session.turn());
        inboxes.busy.insert(id.clone(), Inbox { letters: [Letter { job, arrival: turn, reply }].into(), turn });
        drop(inboxes);
        self.runtime.spawn(self.clone().drain(id, seat));
    }

    async fn drain(self: Arc<Self>, id: Name, mut seat: Option<Live>) {
        let mut turn_when_loaded = None;
        while let Some(Letter { job, arrival, reply }) = self.next_letter(&id, &mut seat) {
            let result = async {
                let job = job?;
                if seat.is_none() {
                    seat = self.journal.resume(&id).await?;
                }
                // A turn that was cut short was never shown to anybody.
                let shown = seat.as_ref().map_or(0, |live| live.session.turn() - u64::from(live.session.is_mid_turn()));
                let arrival = arrival.unwrap_or(*turn_when_loaded.get_or_insert(shown));
                self.work(&id, &mut seat, job, arrival).await
            };
            let result = result.await;
            if let (Some(inbox), Some(live)) = (lock(&self.inboxes).busy.get_mut(&id), &seat) {
                inbox.turn = Some(live.session.turn());
            }
            reply(result);
        }
    }

    /// With no letter left, puts the session away under the same lock, so that none can slip in between.
    fn next_letter(&self, id: &Name, seat: &mut Option<Live>) -> Option<Letter> {
        let mut inboxes = lock(&self.inboxes);
        if let Some(letter) = inboxes.busy.get_mut(id)?.letters.pop_front() {
            return Some(letter);
        }
        inboxes.busy.remove(id);
        let mut evicted = HashMap::new();
        if inboxes.idle[0].len() >= CACHED {
            inboxes.idle.swap(0, 1);
            std::mem::swap(&mut inboxes.idle[0], &mut evicted);
        }
        inboxes.idle[0].extend(seat.take().map(|live| (id.clone(), live)));
        if inboxes.closed && inboxes.busy.is_empty() {
            self.drained.notify_waiters();
        }
        // Before `evicted`, whose sessions take a while to free.
        drop(inboxes);
        None
    }

    /// Refuses further jobs, and waits for those that were taken.
    pub(crate) async fn close_inboxes(&self) {
        loop {
            let drained = self.drained.notified();
            {
                let mut inboxes = lock(&self.inboxes);
                inboxes.closed = true;
                if inboxes.busy.is_empty() {
                    return;
                }
            }
            drained.await;
        }
    }
}
