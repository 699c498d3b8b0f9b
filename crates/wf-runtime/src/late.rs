//! A write that may still take effect after its worker has stalled, died or got no answer.
//!
//! A write is sent only by a time that its intent names. Until that time and the tool's timeout have passed, no operator
//! can call it not done. Whatever a stalled worker still learns goes into the journal as a late outcome.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::oneshot;
use wf_engine::{Call, Event, Outcome};
use wf_history::Recording;
use wf_lang::Name;
use wf_store::Span;

use crate::job::{Act, Job};
use crate::journal::decode;
use crate::parts::Parts;
use crate::{Authority, Code, Error, lock};

/// From an intent's commit. It covers the pause before a retry, which the commit may precede.
pub(crate) const SEND_WITHIN_MILLIS: i64 = 10_000;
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

impl Parts {
    /// Each in a task that keeps trying, since the database may be what failed.
    pub(crate) fn report_late_outcomes(self: &Arc<Self>) {
        for late in self.journal.sharing().into_iter().flat_map(|_| std::mem::take(&mut *lock(&self.late))) {
            let parts = self.clone();
            self.runtime.spawn(async move {
                while let Err(error) = parts.report(&late).await {
                    if error.code.http_status() != 503 && error.code != Code::Busy || lock(&parts.inboxes).is_closed() {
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
        let stored = self.journal.store.read(session, Span::All).await?;
        let records = stored.iter().filter(|it| it.position > *position).map(decode).collect::<Result<Vec<_>, _>>()?;
        let mut events = records.iter().flat_map(|it| &it.steps).map(|it| &it.0);
        let event = Event::Late { tool: tool.clone(), key: key.clone(), outcome: outcome.clone() };
        // The turn's commit, or an earlier report, may have been made and only its answer lost.
        let recorded = events.find(|it| matches!(it, Event::Outcome(_)));
        if recorded == Some(&Event::Outcome(outcome.clone())) || events.any(|it| *it == event) {
            return Ok(());
        }
        let (sender, answer) = oneshot::channel();
        let (authority, at) = (Authority::full("worker"), self.journal.now().as_millisecond());
        let job = Job::Act(Act { event, stamp: None, authority, version: None, at });
        self.post(session.clone(), Ok(job), Box::new(|result| _ = sender.send(result)));
        answer.await.map_err(Error::internal)?.map(drop)
    }

    /// Refuses a verdict of "not done", formed by the time `at`, if the write could land after that or has been seen to.
    /// It runs in the session's turn, so that no late outcome can be recorded between this and the verdict.
    pub(crate) async fn check_not_done(&self, session: &str, request: &str, at: i64) -> Result<(), Error> {
        let recording = self.journal.recording(session).await?;
        let key = key_of(&recording, request);
        let mut events = recording.records.iter().flat_map(|it| &it.1.steps).map(|it| &it.0);
        if events.any(
            |it| matches!(it, Event::Late { key: late, outcome: Outcome::Ok(_), .. } if Some(late) == key.as_ref()),
        ) {
            let message = "a late outcome shows that the write happened; `wf show` has its result";
            return Err(Error::new(Code::WrongState, message));
        }
        // The engine refuses a request that is not pending.
        let lands_by = key.and_then(|_| recording.records.iter().filter_map(|it| it.1.lands_by).max());
        let Some(lands_by) = lands_by.filter(|it| at < *it) else { return Ok(()) };
        let seconds = (lands_by - self.journal.now().as_millisecond()).max(0) / 1000 + 1;
        let message = format!("this write may still take effect for {seconds} s; look again after that");
        Err(Error::new(Code::WriteInFlight, message))
    }
}
