//! One ordered inbox for each session. A task drains it while it has jobs, so a slow tool holds up only its own session.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use wf_lang::Name;
use wf_trace::Parent;

use crate::inboxes::Letter;
use crate::job::{Job, Reply};
use crate::live::Live;
use crate::parts::Parts;
use crate::sharing::Contest;
use crate::spans::Occasion;
use crate::{Error, lock};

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
        let bytes = if let Ok(Job::Input(it) | Job::Create(it, _)) = &job { it.input.weight() } else { 0 };
        let (at, parent) = (self.journal.now().as_millisecond(), Parent::current());
        let letter = Letter { job, bytes, at, arrival: 0, parent, reply };
        let mut inboxes = lock(&self.inboxes);
        if let Err(refusal) = inboxes.check_room(&id, &letter, self.max_queue, &self.overload) {
            drop(inboxes);
            return (letter.reply)(Err(refusal));
        }
        if let Some(seat) = inboxes.add(&id, letter, self.journal.sharing().is_some()) {
            drop(inboxes);
            self.runtime.spawn(Box::pin(self.clone().drain(id, seat)));
        }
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
            let letter = if let Next::Backlog(_) = next { None } else { lock(&self.inboxes).take_first(&id) };
            if let Some(Letter { job, bytes, at, arrival, parent, reply }) = letter {
                let again = self.journal.sharing().map(|_| job.clone());
                let span = self.begin_span(&id, seat.as_mut(), Occasion::of_job(&job, &parent)).await;
                let work = async { self.work(&id, &mut seat, job.and_then(|job| ready.map(|()| job))?, arrival).await };
                // A fault in wf must not leave the sender, and every later input of the session, waiting for ever.
                let result = AssertUnwindSafe(span.around(work)).catch_unwind().await.unwrap_or_else(|_| {
                    seat = None;
                    Err(Error::internal("the turn stopped at a fault in wf"))
                });
                span.end(seat.as_ref(), result.as_ref().map(Option::as_ref));
                self.report_late_outcomes();
                if let Some(job) = again.filter(|_| result.as_ref().is_err_and(|error| contest.lose(error))) {
                    lock(&self.inboxes).put_back(&id, Letter { job, bytes, at, arrival, parent, reply });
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
        match inboxes.first(id) {
            Some(Letter { job: Ok(Job::CatchUp), at, .. }) => return Some(Next::Wake(*at)),
            Some(Letter { job: Ok(_), at, .. }) => return Some(Next::Work(*at)),
            Some(_) => return Some(Next::Refuse),
            None => {}
        }
        if let Some(owed) = seat.as_ref().and_then(|live| live.backlog.front()) {
            return Some(Next::Backlog(owed.queued.at));
        }
        let _evicted = inboxes.put_away(id, seat.take());
        if inboxes.is_drained() {
            self.drained.notify_waiters();
        }
        // Before `_evicted`.
        drop(inboxes);
        None
    }

    /// Refuses further jobs, and waits for those that were taken.
    pub(crate) async fn close_inboxes(&self) {
        loop {
            let drained = self.drained.notified();
            {
                let mut inboxes = lock(&self.inboxes);
                inboxes.close();
                if inboxes.is_drained() {
                    return;
                }
            }
            drained.await;
        }
    }
}
