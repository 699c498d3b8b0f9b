//! Reading a session. None of it needs a model, a tool or a workflow file.

use std::sync::Arc;

use wf_engine::Turn;
use wf_history::{History, Moment, Reasons, Replay, Sight, TestDraft, Traffic, TrafficCounter, Versions};
use wf_lang::Workflow;
use wf_store::Page;

use crate::{Authority, Code, Error, Worker};

/// The most sessions that traffic is counted over.
const MAX_SAMPLE: usize = 10_000;

impl Worker {
    pub async fn history(&self, session: &str, sight: Sight) -> Result<History, Error> {
        Ok(self.parts.versions.marked(session).await?.history_with_brief(sight))
    }

    /// The masked history, but with the true arguments of the approvals that `authority` may decide.
    pub async fn history_to_decide(&self, session: &str, authority: &Authority) -> Result<History, Error> {
        let recording = self.parts.versions.marked(session).await?;
        let mut theirs = recording.clone().history(Sight::Revealed).summary.requests;
        theirs.retain(|it| it.role.as_ref().is_some_and(|role| authority.has(role)));
        if theirs.is_empty() {
            return Err(Error::new(Code::Forbidden, "an approver may reveal only a request that is theirs to decide"));
        }
        let mut history = recording.history(Sight::Masked);
        for request in &mut history.summary.requests {
            theirs.iter().filter(|it| it.id == request.id).for_each(|it| request.args.clone_from(&it.args));
        }
        Ok(history)
    }

    /// A turn as the session's history has it, or if that cannot be read, as its user saw it.
    pub async fn masked(&self, turn: Turn) -> Turn {
        let history = self.parts.versions.marked(&turn.session).await.map(|it| it.history(Sight::Masked));
        let mut turns = history.into_iter().flat_map(|it| it.turns).map(|it| it.turn);
        turns.rfind(|it| it.turn == turn.turn).unwrap_or_else(|| turn.for_client())
    }

    /// Runs a session's journal through the engine again. With `from`, it starts at the last checkpoint before that turn.
    pub async fn replay(&self, session: &str, from: Option<u64>, sight: Sight) -> Result<Replay, Error> {
        Ok(self.parts.versions.marked(session).await?.replay(from, sight)?)
    }

    /// The reasons for each step, of one turn or of all.
    pub async fn why(&self, session: &str, turn: Option<u64>, sight: Sight) -> Result<Reasons, Error> {
        Ok(self.parts.versions.marked(session).await?.why(turn, sight)?)
    }

    /// The steps of one turn, with the way so far and the values.
    pub async fn moment(&self, session: &str, turn: u64, sight: Sight) -> Result<Moment, Error> {
        Ok(self.parts.versions.marked(session).await?.moment(turn, sight)?)
    }

    /// Of a workflow's sessions among the `latest` to be active, by the states of `version`.
    pub async fn traffic(&self, version: Arc<Workflow>, versions: Versions, latest: usize) -> Result<Traffic, Error> {
        let mut page = Page { statuses: vec![], before: None, limit: Error::within("latest", latest, MAX_SAMPLE)? };
        let mut counter = TrafficCounter::new(version, versions);
        for stored in self.parts.journal.latest_records(&mut page).await?.unwrap_or_default() {
            tokio::task::yield_now().await;
            if let Some(recording) = self.parts.versions.marked_if_readable(&stored.session).await? {
                counter.add(recording);
            }
        }
        Ok(counter.finish())
    }

    pub async fn as_test(&self, session: &str, sight: Sight) -> Result<TestDraft, Error> {
        self.parts.versions.marked(session).await?.as_test(sight).ok_or_else(|| Error::no_session(session))
    }
}
