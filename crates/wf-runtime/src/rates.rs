//! How often an agent may call a tool, over all sessions.

use wf_engine::Call;
use wf_lang::{Name, Rate};
use wf_store::{Charge, StoreError};

use crate::Error;
use crate::live::Live;
use crate::worker::Shared;

/// A token bucket in one meter, which holds the time at which the bucket will be full again. Releasing `now` and adding
/// it back brings that time up to the present, so the store decides in one step, and a restart refills nothing.
fn charge(meter: String, Rate { calls, seconds }: Rate, now_micros: u64) -> Charge {
    let interval = (seconds.unsigned_abs() * 1_000_000).div_ceil(calls.into());
    let limit = now_micros + interval * u64::from(calls);
    Charge { meter, release: [now_micros, 0, 0], add: [now_micros + interval, 0, 0], limits: Some([limit, 0, 0]) }
}

impl Shared {
    /// Counts the call against each acting agent's rate, and gives the agent whose rate it would go beyond.
    pub(crate) async fn throttling(&self, live: &Live, call: &Call) -> Result<Option<Name>, Error> {
        for agent in live.session.agents(&live.workflow) {
            // A task keeps its graph across a deploy, but a new rate applies to it at once.
            let current = self.deployed(&live.workflow.name).filter(|it| it.agents.contains_key(agent));
            let declared = current.as_ref().unwrap_or(&live.workflow).agents.get(agent);
            let Some(rate) = declared.and_then(|it| it.rates.get(&call.tool)) else { continue };
            let meter = format!("{}/{agent}/{}/{}/{}", live.workflow.name, call.tool, rate.calls, rate.seconds);
            let now = self.now().as_millisecond().max(0).unsigned_abs() * 1_000;
            match self.journal.store.charge(charge(meter, *rate, now)).await {
                Ok(()) => {}
                // Where the meter is damaged, nobody knows what is left, so nothing is.
                Err(StoreError::OverLimit { .. } | StoreError::DamagedFile { .. }) => return Ok(Some(agent.clone())),
                Err(error) => return Err(error.into()),
            }
        }
        Ok(None)
    }
}
