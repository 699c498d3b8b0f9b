//! Reading a session. None of it needs a model, a tool or a workflow file.

use wf_engine::Turn;
use wf_history::{History, Moment, Reasons, Replay, Sight, TestDraft, Traffic};
use wf_lang::Workflow;
use wf_store::{Page, StoreError};

use crate::{Authority, Code, Error, Worker};

/// The most sessions that traffic is counted over.
const MAX_SAMPLE: usize = 10_000;

impl Worker {
    pub async fn history(&self, session: &str, sight: Sight) -> Result<History, Error> {
        Ok(self.parts.versions.marked(session).await?.history(sight))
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
        let history = self.history(&turn.session, Sight::Masked).await;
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

    /// Of those among the `latest` sessions to be active that have run on this version.
    pub async fn traffic(&self, version: &Workflow, latest: usize) -> Result<Traffic, Error> {
        let limit = Error::within("latest", latest, MAX_SAMPLE)?;
        let mut traffic = Traffic::new(version.hash.clone());
        for found in self.parts.journal.store.sessions(Page { statuses: vec![], before: None, limit }).await? {
            tokio::task::yield_now().await;
            let session = match found {
                Err(StoreError::Damaged { .. }) => continue,
                found => found?.session,
            };
            match self.parts.versions.marked(&session).await {
                Err(error) if matches!(error.code, Code::SessionDamaged | Code::NotFound) => {}
                recording => traffic.add(recording?),
            }
        }
        Ok(traffic)
    }

    pub async fn as_test(&self, session: &str, sight: Sight) -> Result<TestDraft, Error> {
        self.parts.versions.marked(session).await?.as_test(sight).ok_or_else(|| Error::no_session(session))
    }
}
