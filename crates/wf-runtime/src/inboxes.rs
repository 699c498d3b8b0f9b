//! The inboxes of the sessions that have work, what they may hold, and the sessions that stay in memory without any.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use tokio::sync::Notify;
use wf_lang::Name;
use wf_trace::Parent;

use crate::job::{Delivery, Job, Reply};
use crate::live::Live;
use crate::load::{Excess, Overload, Share};
use crate::{Code, Error};

const INPUTS: Share = Share { all: 16_384, each: 0, modest: 4 };
const BYTES: Share = Share { all: 32 << 20, each: 4 << 20, modest: 4 << 10 };
const MAX_BUSY_SESSIONS: usize = 8_192;
/// Beyond its queue, a session has room for this many signals, and for as many acts of operators again.
const RESERVED: usize = 16;
/// Between one and two times this many idle sessions stay in memory, and this many bytes of their records.
const CACHED: usize = 2048;
const CACHED_BYTES: usize = 16 << 20;

pub(crate) struct Letter<J = Result<Job, Error>> {
    /// An input that was refused still waits its turn, so that a session's answers keep their order.
    pub(crate) job: J,
    pub(crate) bytes: usize,
    /// When it came, in Unix milliseconds. That is its place among the deadlines.
    pub(crate) at: i64,
    /// The session's latest turn when it came.
    pub(crate) arrival: u64,
    pub(crate) parent: Parent,
    pub(crate) reply: Reply,
}

#[derive(Clone, Copy, Default)]
struct Load {
    inputs: usize,
    bytes: usize,
}

#[derive(Default)]
struct Inbox {
    letters: VecDeque<Letter>,
    letter_bytes: usize,
    /// The acknowledged inputs that wait in the journal.
    backlog: Load,
    /// Of the letter that was taken last, which its turn holds.
    taken_bytes: usize,
    /// The session's latest turn; `None` until it is loaded.
    turn: Option<u64>,
    /// Rung for a letter whose sender waits only until it is on disk.
    bell: Arc<Notify>,
}

impl Inbox {
    fn load(&self) -> Load {
        let bytes = self.letter_bytes + self.backlog.bytes + self.taken_bytes;
        Load { inputs: self.letters.len() + self.backlog.inputs, bytes }
    }

    fn remove(&mut self, index: usize) -> Option<Letter> {
        self.letters.remove(index).inspect(|letter| self.letter_bytes -= letter.bytes)
    }
}

#[derive(Default)]
pub(crate) struct Inboxes {
    busy: HashMap<Name, Inbox>,
    /// Of them all.
    load: Load,
    /// Two generations: when the newer is full, the older is dropped.
    idle: [HashMap<Name, Live>; 2],
    newer_bytes: usize,
    /// The sessions that are being erased.
    frozen: HashSet<Name>,
    closed: bool,
}

fn wants_receipt(job: &Result<Job, Error>) -> bool {
    matches!(job, Ok(Job::Input(Delivery { receipt: Some(_), .. })))
}

impl Inboxes {
    pub(crate) fn is_busy(&self, id: &str) -> bool {
        self.busy.contains_key(id) || self.frozen.contains(id)
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.closed
    }

    /// It takes no further letter.
    pub(crate) fn close(&mut self) {
        self.closed = true;
    }

    pub(crate) fn is_drained(&self) -> bool {
        self.closed && self.busy.is_empty()
    }

    pub(crate) fn waiting(&self) -> usize {
        self.load.inputs
    }

    pub(crate) fn sessions_in_a_turn(&self) -> usize {
        self.busy.len()
    }

    /// These sessions take no further jobs until others, or none, are frozen.
    pub(crate) fn freeze(&mut self, sessions: HashSet<Name>) {
        let thawed = std::mem::replace(&mut self.frozen, sessions);
        self.idle.iter_mut().for_each(|generation| generation.retain(|id, _| !thawed.contains(id)));
    }

    pub(crate) fn busy_and_frozen(&self) -> Option<Name> {
        self.busy.keys().find(|id| self.frozen.contains(*id)).cloned()
    }

    pub(crate) fn check_room(
        &self,
        id: &Name,
        letter: &Letter,
        max_queue: usize,
        overload: &Overload,
    ) -> Result<(), Error> {
        if self.closed {
            return Err(Error::new(Code::Unavailable, "the worker is stopping"));
        } else if self.frozen.contains(id) {
            return Err(Error::new(Code::Unavailable, "the session is being erased"));
        }
        let own = self.busy.get(id).map(Inbox::load);
        let (is_new, own) = (own.is_none(), own.unwrap_or_default());
        let too_many = || Error::new(Code::Busy, format!("the session has {} inputs waiting", own.inputs));
        let (mut inputs, mut bytes) = (Share { each: max_queue, ..INPUTS }, BYTES);
        let mut holds_itself_back = false;
        match &letter.job {
            // No flood of inputs may keep a deadline or an operator out.
            Ok(Job::CatchUp) => return Ok(()),
            Ok(Job::Act(_) | Job::Fork(_)) if own.inputs < max_queue + 2 * RESERVED => return Ok(()),
            Ok(Job::Input(Delivery { input, .. })) if input.signal.is_some() => {
                (inputs.each, inputs.modest) = (max_queue + RESERVED, max_queue + RESERVED);
                (bytes.each, bytes.modest) = (2 * BYTES.each, 2 * BYTES.each);
            }
            Ok(Job::Input(delivery)) => holds_itself_back = delivery.origin.in_step,
            _ => {}
        }
        inputs.check(self.load.inputs, own.inputs, 1).map_err(|excess| match excess {
            Excess::Own => too_many(),
            Excess::All => overload.refusal(format!("the worker has {} inputs waiting", INPUTS.all)),
        })?;
        if holds_itself_back {
            return Ok(());
        } else if is_new && self.busy.len() >= MAX_BUSY_SESSIONS {
            return Err(overload.refusal(format!("the worker has {MAX_BUSY_SESSIONS} sessions in a turn")));
        }
        bytes.check(self.load.bytes, own.bytes, letter.bytes).map_err(|excess| match excess {
            Excess::Own => Error::new(Code::Busy, "there is no room now for so many bytes of one session's inputs"),
            Excess::All => overload.refusal(format!("the worker has {} MiB of inputs waiting", BYTES.all >> 20)),
        })
    }

    /// Keeps the total in step with a change to one inbox.
    fn change<T>(&mut self, id: &Name, change: impl FnOnce(&mut Inbox) -> T) -> Option<T> {
        let inbox = self.busy.get_mut(id)?;
        let (before, result, after) = (inbox.load(), change(inbox), inbox.load());
        self.load.inputs = self.load.inputs + after.inputs - before.inputs;
        self.load.bytes = self.load.bytes + after.bytes - before.bytes;
        Some(result)
    }

    /// For a session that had no work, gives what its task begins with: the session, if it is in memory.
    ///
    /// If the journal `is_shared`, another worker may have taken turns that the one in memory lacks.
    pub(crate) fn add(&mut self, id: &Name, letter: Letter, is_shared: bool) -> Option<Option<Live>> {
        let seat = (!self.busy.contains_key(id)).then(|| self.idle.iter_mut().find_map(|it| it.remove(id)));
        if let Some(seat) = &seat {
            let turn = seat.as_ref().filter(|_| !is_shared).map(|live| live.session.turn());
            self.busy.insert(id.clone(), Inbox { turn, ..Inbox::default() });
        }
        self.change(id, |inbox| {
            if seat.is_none() && wants_receipt(&letter.job) {
                inbox.bell.notify_one();
            }
            inbox.letter_bytes += letter.bytes;
            inbox.letters.push_back(Letter { arrival: inbox.turn.unwrap_or(0), ..letter });
        });
        seat
    }

    /// Those that nobody has seen, because a crash cut them short, do not count as turns.
    pub(crate) fn note(&mut self, id: &Name, live: Option<&Live>) {
        let turn = live.map_or(0, |live| live.session.turn() - u64::from(live.session.is_mid_turn()));
        let backlog = live.iter().flat_map(|live| &live.backlog);
        self.change(id, |inbox| {
            if inbox.turn.replace(turn).is_none() {
                inbox.letters.iter_mut().for_each(|letter| letter.arrival = turn);
            }
            inbox.backlog = Load { inputs: backlog.clone().count(), bytes: backlog.map(|it| it.bytes).sum() };
        });
    }

    pub(crate) fn first(&self, id: &Name) -> Option<&Letter> {
        self.busy.get(id)?.letters.front()
    }

    pub(crate) fn take_first(&mut self, id: &Name) -> Option<Letter> {
        self.change(id, |inbox| inbox.remove(0).inspect(|letter| inbox.taken_bytes = letter.bytes))?
    }

    pub(crate) fn put_back(&mut self, id: &Name, letter: Letter) {
        self.change(id, |inbox| {
            (inbox.letter_bytes, inbox.taken_bytes) = (inbox.letter_bytes + letter.bytes, 0);
            inbox.letters.push_front(letter);
        });
    }

    /// The next input, if its sender waits only until it is on disk.
    pub(crate) fn take_unhurried(&mut self, id: &Name) -> Option<Letter<Delivery>> {
        let mut letters = self.busy.get(id)?.letters.iter().enumerate();
        let (index, _) =
            letters.find(|it| !matches!(it.1.job, Ok(Job::CatchUp))).filter(|it| wants_receipt(&it.1.job))?;
        let letter = self.change(id, |inbox| inbox.remove(index))??;
        let Letter { job: Ok(Job::Input(job)), bytes, at, arrival, parent, reply } = letter else { return None };
        Some(Letter { job, bytes, at, arrival, parent, reply })
    }

    pub(crate) fn bell(&self, id: &Name) -> Arc<Notify> {
        self.busy.get(id).map(|inbox| inbox.bell.clone()).unwrap_or_default()
    }

    /// For a session that has no work left. Gives the sessions that have had to make room, which take a while to free.
    pub(crate) fn put_away(&mut self, id: &Name, live: Option<Live>) -> HashMap<Name, Live> {
        let load = self.busy.remove(id).map(|inbox| inbox.load()).unwrap_or_default();
        self.load = Load { inputs: self.load.inputs - load.inputs, bytes: self.load.bytes - load.bytes };
        let mut evicted = HashMap::new();
        if self.idle[0].len() >= CACHED || self.newer_bytes >= CACHED_BYTES {
            self.idle.swap(0, 1);
            (evicted, self.newer_bytes) = (std::mem::take(&mut self.idle[0]), 0);
        }
        self.newer_bytes += live.as_ref().map_or(0, |it| it.size.since_checkpoint);
        self.idle[0].extend(live.map(|live| (id.clone(), live)));
        evicted
    }
}
