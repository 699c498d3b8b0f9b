//! The reads of a `Call` with `each` are made side by side. The engine still takes their outcomes one at a time and in
//! order, so the journal is the same either way.

use futures_util::future::{join, join_all};
use wf_engine::Call;
use wf_tools::{Attempted, Occasion};

use crate::live::Live;
use crate::parts::Parts;

/// Of one session, at one time.
const MAX_READS: usize = 8;

/// Outcomes that the engine has yet to ask for.
#[derive(Default)]
pub(crate) struct ReadAhead(Vec<(Call, Attempted)>);

impl ReadAhead {
    pub(crate) fn take(&mut self, call: &Call) -> Option<Attempted> {
        // A retry comes between them. After any other call, their list has been given up.
        if call.retries == 0 && self.0.first().is_some_and(|(next, _)| next != call) {
            self.0.clear();
        }
        (call.retries == 0 && !self.0.is_empty()).then(|| self.0.remove(0).1)
    }
}

impl Parts {
    /// The reads that may be made beside this call. A limit has to be asked for each, and a fork answers from its past.
    pub(crate) fn reads_beside(&self, live: &Live, call: &Call) -> Vec<Call> {
        let is_limited = live.workflow.tools.get(&call.tool).is_none_or(|tool| tool.per_session.is_some());
        if call.retries > 0 || is_limited || self.rates.applies(live, call) || !live.session.ancestors().is_empty() {
            return Vec::new();
        }
        live.session.coming_reads().take(MAX_READS - 1).collect()
    }

    pub(crate) async fn call_beside(
        &self,
        workflow: &std::sync::Arc<wf_lang::Workflow>,
        call: &Call,
        others: Vec<Call>,
        occasion: Occasion<'_>,
    ) -> (Attempted, ReadAhead) {
        let ahead = join_all(others.iter().map(|other| self.tools.call(workflow, other, occasion)));
        let (own, ahead) = join(self.tools.call(workflow, call, occasion), ahead).await;
        (own, ReadAhead(others.into_iter().zip(ahead).collect()))
    }
}
