//! Inputs that are acknowledged before their turn: while a session is busy, they wait in its journal.

use std::pin::pin;

use wf_engine::{Event, Queued, Record};
use wf_lang::Name;
use wf_trace::Parent;

use crate::inboxes::Letter;
use crate::job::Delivery;
use crate::live::{Live, Owed};
use crate::parts::Parts;
use crate::turn::{Audience, Opening, Progress};
use crate::{Code, Error, lock};

impl Parts {
    /// Awaits something slow, and until then keeps acknowledging.
    pub(crate) async fn meanwhile<T>(
        &self,
        progress: &mut Progress<'_>,
        slow: impl Future<Output = T>,
    ) -> Result<T, Error> {
        let (bell, mut slow) = (lock(&self.inboxes).bell(progress.id), pin!(slow));
        loop {
            tokio::select! {
                biased;
                result = &mut slow => return Ok(result),
                () = bell.notified() => {}
            }
            if let Err(error) = self.fill_backlog(progress).await {
                // A write is not broken off, even though its outcome cannot be recorded.
                slow.await;
                return Err(error);
            }
        }
    }

    /// Journals and acknowledges the inputs at the head of the inbox whose senders ask no more than that.
    pub(crate) async fn fill_backlog(&self, progress: &mut Progress<'_>) -> Result<(), Error> {
        loop {
            let Some(Letter { job, at, arrival, parent, reply, .. }) = lock(&self.inboxes).take_unhurried(progress.id)
            else {
                return Ok(());
            };
            let stored = self.enqueue(progress, job, at, arrival, parent).await;
            reply(stored.clone().flatten().map(|()| None));
            stored.map(drop)?;
        }
    }

    /// The outer error ends the turn under way, and the inner refuses only this input.
    async fn enqueue(
        &self,
        progress: &mut Progress<'_>,
        Delivery { input, origin, .. }: Delivery,
        at: i64,
        arrival: u64,
        parent: Parent,
    ) -> Result<Result<(), Error>, Error> {
        // The turn's own input came first, and has to stay first after a crash.
        progress.commit(self).await?;
        let (id, live, stamp) = (progress.id, &mut progress.live, input.stamp());
        if let Some(stamp) = &stamp
            && let Some(seen) = self.journal.answered(id, stamp, live.tip).await.transpose()
        {
            return Ok(seen.map(drop));
        }
        if let Err(refusal) = self.check_fit(live, &input) {
            return Ok(Err(refusal));
        }
        let queued = Queued { input: stamp, event: input.into_event(&live.workflow, origin, arrival), at };
        live.backlog.push_back(Owed::new(queued.clone(), parent));
        let (append, _) = live.seal(id, Record { queued: Some(queued), ..live.record(vec![]) })?;
        self.journal.store.append(append).await?;
        lock(&self.inboxes).note(id, Some(live));
        Ok(Ok(()))
    }

    /// Begins the turn of the oldest input in the backlog. It has been acknowledged, so even a refusal is a turn.
    pub(crate) async fn dequeue<'a>(&self, id: &'a Name, mut live: Live) -> Result<Progress<'a>, Error> {
        let owed = live.backlog.pop_front().ok_or_else(|| Error::internal("the backlog is empty"))?;
        let queued = &owed.queued;
        live.pace.note_input();
        let taken = async {
            let (live, mut events) = self.up_to_date(live.clone(), true).await?;
            events.push(queued.event.clone());
            self.begin(id, live, events, Audience::All).await
        };
        let progress = match taken.await {
            Err(error) if error.code != Code::Unavailable => {
                self.begin(id, live, vec![Event::Refusal(error.into_cause())], Audience::All).await?
            }
            taken => taken?,
        };
        Ok(progress.opened(Opening { is_dequeued: true, ..Opening::of(queued.input.clone()) }))
    }
}
