//! How often an agent may call a tool, over all sessions.

use std::sync::Arc;

use wf_engine::Call;
use wf_lang::{Name, Rate};
use wf_store::{Charge, StoreError};

use crate::Error;
use crate::deploy::Versions;
use crate::journal::Journal;
use crate::live::Live;

pub(crate) fn now_micros(journal: &Journal) -> u64 {
    journal.now().as_millisecond().max(0).unsigned_abs() * 1_000
}

pub(crate) fn interval_micros(Rate { calls, seconds }: Rate) -> u64 {
    (seconds.unsigned_abs() * 1_000_000).div_ceil(calls.into())
}

/// A token bucket in one meter, which holds the time at which the bucket will be full again. Releasing `now` and adding
/// it back brings that time up to the present, so the store decides in one step, and a restart refills nothing.
pub(crate) fn charge(meter: String, rate: Rate, now_micros: u64) -> Charge {
    let interval = interval_micros(rate);
    let limit = now_micros + interval * u64::from(rate.calls);
    Charge { meter, release: [now_micros, 0, 0], add: [now_micros + interval, 0, 0], limits: Some([limit, 0, 0]) }
}

pub(crate) struct Rates {
    pub(crate) journal: Arc<Journal>,
    pub(crate) versions: Arc<Versions>,
}

impl Rates {
    pub(crate) fn applies(&self, live: &Live, call: &Call) -> bool {
        !self.rates(live, call).is_empty()
    }

    /// Each acting agent that has a rate for the call, with its meter.
    fn rates(&self, live: &Live, call: &Call) -> Vec<(Name, String, Rate)> {
        let rate_of = |agent: &Name| {
            // A task keeps its graph across a deploy, but a new rate applies to it at once.
            let current = self.versions.deployed(&live.workflow.name).filter(|it| it.agents.contains_key(agent));
            let rate = *current.as_ref().unwrap_or(&live.workflow).agents.get(agent)?.rates.get(&call.tool)?;
            let meter = format!("{}/{agent}/{}/{}/{}", live.workflow.name, call.tool, rate.calls, rate.seconds);
            Some((agent.clone(), meter, rate))
        };
        live.session.agents(&live.workflow).into_iter().filter_map(rate_of).collect()
    }

    /// Counts the call against each acting agent's rate, and gives the agent whose rate it would go beyond.
    pub(crate) async fn throttling(&self, live: &Live, call: &Call) -> Result<Option<Name>, Error> {
        for (agent, meter, rate) in self.rates(live, call) {
            match self.journal.store.charge(charge(meter, rate, now_micros(&self.journal))).await {
                Ok(()) => {}
                // Where the meter is damaged, nobody knows what is left, so nothing is.
                Err(StoreError::OverLimit { .. } | StoreError::DamagedFile { .. }) => return Ok(Some(agent)),
                Err(error) => return Err(error.into()),
            }
        }
        Ok(None)
    }

    /// For a call that was counted and not made. If this fails, the rate is only stricter for a while.
    pub(crate) async fn give_back(&self, live: &Live, call: &Call) {
        for (_, meter, rate) in self.rates(live, call) {
            let release = [interval_micros(rate), 0, 0];
            let _ = self.journal.store.charge(Charge { meter, release, add: [0; 3], limits: None }).await;
        }
    }
}
