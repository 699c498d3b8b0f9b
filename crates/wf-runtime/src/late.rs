//! A write whose worker stalls. Fencing stops that worker's commits, and cannot stop what it sends.
//!
//! So a write is sent only by a time that its intent names, an operator's verdict waits until that time and the tool's
//! timeout have passed, and whatever the worker still learns goes into the journal as a late outcome.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::oneshot;
use wf_engine::{Call, Effect, Event, Outcome, Step};
use wf_lang::Name;
use wf_replay::Recording;
use wf_store::Span;

use crate::driver::INTERRUPTED;
use crate::job::{Act, Job};
use crate::journal::decode;
use crate::worker::Shared;
use crate::{Authority, Code, Error, lock};

/// From an intent's commit. It covers the pause before a retry, which the commit may precede.
pub(crate) const SEND_WITHIN_MILLIS: i64 = 10_000;
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const PAUSE: Duration = Duration::from_secs(1);

pub(crate) struct Late {
    session: Name,
    /// Of the latest record when the write was sent.
    position: u64,
    tool: Name,
    key: String,
    outcome: Outcome,
}

impl Late {
    /// `None` if it would tell nothing.
    pub(crate) fn of(session: &Name, position: u64, call: &Call, outcome: &Outcome) -> Option<Self> {
        let key = call.key.clone().filter(|_| !matches!(outcome, Outcome::Lost(_) | Outcome::Unknown(_)))?;
        Some(Self { session: session.clone(), position, tool: call.tool.clone(), key, outcome: outcome.clone() })
    }
}

/// The key of the write that an unknown outcome's request is about.
fn key_of(recording: &Recording, request: &str) -> Option<String> {
    let standing = recording.records.iter().rev().find_map(|it| it.1.standing())?;
    standing.requests.iter().find(|it| it.id == request)?.key.clone()
}

/// The time after which no attempt at this write can be under way on a worker that lost the session.
fn quiet_from(recording: &Recording, key: &str) -> Option<i64> {
    let (mut attempt, mut quiet) = (None, None);
    for (workflow, record) in &recording.records {
        for Step(event, effects) in &record.steps {
            if let Event::Outcome(outcome) = event {
                quiet = quiet
                    .max(attempt.take().filter(|_| matches!(outcome, Outcome::Lost(cause) if cause == INTERRUPTED)));
            }
            if let Some(Effect::Call(call)) = effects.last() {
                let timeout = workflow.tools.get(&call.tool).map_or(0, |it| it.timeout_seconds * 1000);
                attempt = record.send_by.filter(|_| call.key.as_deref() == Some(key)).map(|it| it + timeout);
            }
        }
    }
    quiet
}

impl Shared {
    /// Each in a task that keeps trying, since the database may be what failed.
    pub(crate) fn report_late_outcomes(self: &Arc<Self>) {
        for late in self.sharing().into_iter().flat_map(|_| std::mem::take(&mut *lock(&self.late))) {
            let shared = self.clone();
            self.runtime.spawn(async move {
                while let Err(error) = shared.report(&late).await {
                    if error.code.http_status() != 503 && error.code != Code::Busy || lock(&shared.inboxes).is_closed()
                    {
                        let happened = matches!(late.outcome, Outcome::Ok(_));
                        return tracing::error!(
                            session = &*late.session,
                            key = late.key,
                            happened,
                            "a late outcome is not recorded: {error}"
                        );
                    }
                    tokio::time::sleep(PAUSE).await;
                }
            });
        }
    }

    async fn report(self: &Arc<Self>, Late { session, position, tool, key, outcome }: &Late) -> Result<(), Error> {
        let stored = self.journal.store.read(session, Span::From(position + 1)).await?;
        let records = stored.iter().map(decode).collect::<Result<Vec<_>, _>>()?;
        let mut events = records.iter().flat_map(|it| &it.steps).map(|it| &it.0);
        let event = Event::Late { tool: tool.clone(), key: key.clone(), outcome: outcome.clone() };
        // The turn's commit, or an earlier report, may have been made and only its answer lost.
        let recorded = events.find(|it| matches!(it, Event::Outcome(_)));
        if recorded == Some(&Event::Outcome(outcome.clone())) || events.any(|it| *it == event) {
            return Ok(());
        }
        let (sender, answer) = oneshot::channel();
        let job = Job::Act(Act { event, stamp: None, authority: Authority::full("worker"), version: None });
        self.post(session.clone(), Ok(job), Box::new(|result| _ = sender.send(result)));
        answer.await.map_err(Error::internal)?.map(drop)
    }

    /// Waits until a stalled worker can no longer be sending the write that a request is about.
    pub(crate) async fn wait_for_quiet(&self, session: &str, request: &str) -> Result<(), Error> {
        let recording = self.journal.recording(session).await?;
        // The engine refuses a request that is not pending.
        let quiet = key_of(&recording, request).and_then(|key| quiet_from(&recording, &key));
        let Some(left) = quiet.and_then(|it| u64::try_from(it - self.now().as_millisecond()).ok()) else {
            return Ok(());
        };
        let left = Duration::from_millis(left);
        let warning = format!("a worker that has stalled may still send this write for {} s", left.as_secs() + 1);
        if left > LONGEST_WAIT {
            return Err(Error::new(Code::WriteInFlight, format!("{warning}; look again after that")));
        }
        tracing::warn!("{warning}; waiting");
        tokio::time::sleep(left).await;
        Ok(())
    }

    /// Refuses to call a write not done that a late outcome shows done. It runs in the session's turn, so that none
    /// can be recorded between this and the verdict.
    pub(crate) async fn check_not_done(&self, session: &str, request: &str) -> Result<(), Error> {
        let recording = self.journal.recording(session).await?;
        let key = key_of(&recording, request);
        let mut events = recording.records.iter().flat_map(|it| &it.1.steps).map(|it| &it.0);
        if events.any(
            |it| matches!(it, Event::Late { key: late, outcome: Outcome::Ok(_), .. } if Some(late) == key.as_ref()),
        ) {
            let message = "a late outcome shows that the write happened; `wf show` has its result";
            return Err(Error::new(Code::WrongState, message));
        }
        Ok(())
    }
}
