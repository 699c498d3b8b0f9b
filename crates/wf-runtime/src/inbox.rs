//! One ordered inbox for each session. A task drains it while it has jobs, so a slow tool holds up only its own session.

use std::collections::{HashMap, HashSet, VecDeque};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use tokio::sync::Notify;
use wf_lang::Name;

use crate::job::{Delivery, Job, Reply};
use crate::live::Live;
use crate::parts::Parts;
use crate::sharing::Contest;
use crate::{Code, Error, lock};

/// In all inboxes together.
const MAX_WAITING: usize = 16_384;
/// Between one and two times this many idle sessions stay in memory.
const CACHED: usize = 2048;

pub(crate) struct Letter<J = Result<Job, Error>> {
    /// An input that was refused still waits its turn, so that a session's answers keep their order.
    pub(crate) job: J,
    /// When it came, in Unix milliseconds. That is its place among the deadlines.
    pub(crate) at: i64,
    /// The session's latest turn when it came.
    pub(crate) arrival: u64,
    pub(crate) reply: Reply,
}

#[derive(Default)]
struct Inbox {
    letters: VecDeque<Letter>,
    /// The session's latest turn; `None` until it is loaded.
    turn: Option<u64>,
    /// How many acknowledged inputs wait in the journal.
    backlog: usize,
    /// Rung for a letter whose sender waits only until it is on disk.
    bell: Arc<Notify>,
}

#[derive(Default)]
pub(crate) struct Inboxes {
    busy: HashMap<Name, Inbox>,
    /// Two generations: when the newer is full, the older is dropped.
    idle: [HashMap<Name, Live>; 2],
    /// The sessions that are being erased.
    frozen: HashSet<Name>,
    /// Letters and backlogs together.
    waiting: usize,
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

    pub(crate) fn waiting(&self) -> usize {
        self.waiting
    }

    /// These sessions take no further jobs until others, or none, are frozen.
    pub(crate) fn freeze(&mut self, sessions: HashSet<Name>) {
        let thawed = std::mem::replace(&mut self.frozen, sessions);
        self.idle.iter_mut().for_each(|generation| generation.retain(|id, _| !thawed.contains(id)));
    }

    pub(crate) fn busy_and_frozen(&self) -> Option<Name> {
        self.busy.keys().find(|id| self.frozen.contains(*id)).cloned()
    }

    fn refusal(&self, id: &Name, job: &Result<Job, Error>, max_queue: usize) -> Option<Error> {
        let queued = self.busy.get(id).map_or(0, |inbox| inbox.letters.len() + inbox.backlog);
        Some(match job {
            _ if self.closed => Error::new(Code::Unavailable, "the worker is stopping"),
            _ if self.frozen.contains(id) => Error::new(Code::Unavailable, "the session is being erased"),
            // No flood of inputs may keep a deadline out.
            Ok(Job::CatchUp) => return None,
            _ if queued >= max_queue => Error::new(Code::Busy, format!("the session has {max_queue} inputs waiting")),
            _ if self.waiting >= MAX_WAITING => {
                Error::new(Code::Busy, format!("the worker has {MAX_WAITING} inputs waiting"))
            }
            _ => return None,
        })
    }

    /// Those that nobody has seen, because a crash cut them short, do not count as turns.
    pub(crate) fn note(&mut self, id: &Name, live: Option<&Live>) {
        let Some(inbox) = self.busy.get_mut(id) else { return };
        let turn = live.map_or(0, |live| live.session.turn() - u64::from(live.session.is_mid_turn()));
        if inbox.turn.replace(turn).is_none() {
            inbox.letters.iter_mut().for_each(|letter| letter.arrival = turn);
        }
        let backlog = live.map_or(0, |live| live.backlog.len());
        self.waiting = self.waiting + backlog - std::mem::replace(&mut inbox.backlog, backlog);
    }

    fn take(&mut self, id: &Name, index: usize) -> Option<Letter> {
        self.busy.get_mut(id)?.letters.remove(index).inspect(|_| self.waiting -= 1)
    }

    fn put_back(&mut self, id: &Name, letter: Letter) {
        let Some(inbox) = self.busy.get_mut(id) else { return };
        inbox.letters.push_front(letter);
        self.waiting += 1;
    }

    /// The next input, if its sender waits only until it is on disk.
    pub(crate) fn take_unhurried(&mut self, id: &Name) -> Option<Letter<Delivery>> {
        let mut letters = self.busy.get(id)?.letters.iter().enumerate();
        let (index, _) =
            letters.find(|it| !matches!(it.1.job, Ok(Job::CatchUp))).filter(|it| wants_receipt(&it.1.job))?;
        let Letter { job: Ok(Job::Input(job)), at, arrival, reply } = self.take(id, index)? else { return None };
        Some(Letter { job, at, arrival, reply })
    }

    pub(crate) fn bell(&self, id: &Name) -> Arc<Notify> {
        self.busy.get(id).map(|inbox| inbox.bell.clone()).unwrap_or_default()
    }
}

/// What the task of an inbox does next.
#[derive(Clone, Copy)]
enum Next {
    /// Whatever was due by this time, and then the first letter.
    Work(i64),
    /// The same for a letter that only wakes the session, and is done if another worker has that.
    Wake(i64),
    /// There is no letter, but an input that was acknowledged at this time.
    Backlog(i64),
    /// Answers the first letter, which was refused.
    Refuse,
}

impl Parts {
    /// Takes its place in the session's order before it returns.
    pub(crate) fn post(self: &Arc<Self>, id: Name, job: Result<Job, Error>, reply: Reply) {
        let at = self.journal.now().as_millisecond();
        let mut inboxes = lock(&self.inboxes);
        if let Some(refusal) = inboxes.refusal(&id, &job, self.max_queue) {
            drop(inboxes);
            return reply(Err(refusal));
        }
        inboxes.waiting += 1;
        if let Some(inbox) = inboxes.busy.get_mut(&id) {
            wants_receipt(&job).then(|| inbox.bell.notify_one());
            return inbox.letters.push_back(Letter { job, at, arrival: inbox.turn.unwrap_or(0), reply });
        }
        let seat = inboxes.idle.iter_mut().find_map(|generation| generation.remove(&id));
        // Another worker may have taken further turns.
        let turn = seat.as_ref().filter(|_| self.journal.sharing().is_none()).map(|live| live.session.turn());
        let letters = [Letter { job, at, arrival: turn.unwrap_or(0), reply }].into();
        inboxes.busy.insert(id.clone(), Inbox { letters, turn, ..Inbox::default() });
        drop(inboxes);
        self.runtime.spawn(self.clone().drain(id, seat));
    }

    /// `seat` holds the session between jobs, and only ever what is on disk.
    async fn drain(self: Arc<Self>, id: Name, mut seat: Option<Live>) {
        let mut contest = Contest::default();
        while let Some(next) = self.next(&id, &mut seat) {
            // The first letter stays in the inbox meanwhile, so that none behind it reaches the backlog before it.
            let ready = self.get_ready(&id, &mut seat, next, &mut contest).await;
            self.report_late_outcomes();
            let ready = match ready {
                Ok(false) => continue,
                Ok(true) => Ok(()),
                Err(error) if contest.lose(&error) => continue,
                Err(error) => {
                    seat = None;
                    self.metrics.stuck.inc();
                    self.journal.finds.note(&id, &error);
                    Err(error)
                }
            };
            let letter = if let Next::Backlog(_) = next { None } else { lock(&self.inboxes).take(&id, 0) };
            if let Some(Letter { job, at, arrival, reply }) = letter {
                let again = self.journal.sharing().map(|_| job.clone());
                let work = async { self.work(&id, &mut seat, job.and_then(|job| ready.map(|()| job))?, arrival).await };
                // A fault in wf must not leave the sender, and every later input of the session, waiting for ever.
                let result = AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(|_| {
                    seat = None;
                    Err(Error::internal("the turn stopped at a fault in wf"))
                });
                self.report_late_outcomes();
                if let Some(job) = again.filter(|_| result.as_ref().is_err_and(|error| contest.lose(error))) {
                    lock(&self.inboxes).put_back(&id, Letter { job, at, arrival, reply });
                    continue;
                }
                reply(result);
            }
            self.let_go(&id, &seat, std::mem::take(&mut contest)).await;
        }
    }

    /// False after a step towards it: a turn that was owed, or a pause while another worker has the session.
    async fn get_ready(
        &self,
        id: &Name,
        seat: &mut Option<Live>,
        next: Next,
        contest: &mut Contest,
    ) -> Result<bool, Error> {
        let (Next::Work(until) | Next::Wake(until) | Next::Backlog(until)) = next else { return Ok(true) };
        match (self.take_up(id, seat, until, contest).await?, next) {
            (true, _) => Ok(!self.catch_up(id, seat, until).await?),
            (false, Next::Work(_)) => contest.wait().await.map(|()| false),
            (false, _) => Ok(true),
        }
    }

    /// With nothing left, puts the session away under the same lock, so that no letter can slip in between.
    fn next(&self, id: &Name, seat: &mut Option<Live>) -> Option<Next> {
        let mut inboxes = lock(&self.inboxes);
        match inboxes.busy.get(id)?.letters.front() {
            Some(Letter { job: Ok(Job::CatchUp), at, .. }) => return Some(Next::Wake(*at)),
            Some(Letter { job: Ok(_), at, .. }) => return Some(Next::Work(*at)),
            Some(_) => return Some(Next::Refuse),
            None => {}
        }
        if let Some(queued) = seat.as_ref().and_then(|live| live.backlog.front()) {
            return Some(Next::Backlog(queued.at));
        }
        inboxes.waiting -= inboxes.busy.remove(id).map_or(0, |inbox| inbox.backlog);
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
