//! A reading within the budgets. Each call to an LLM is reserved on disk first, so neither many sessions at once nor a
//! worker that keeps crashing can spend more.

use std::time::Duration;

use jiff::civil::Date;
use wf_engine::{Attempt, Event, Menu, Reading};
use wf_lang::{Agent, Budget, Cost, Name, Period, Purpose, Usage, Workflow};
use wf_llm::{Ledger, Shortfall};
use wf_store::{Charge, StoreError, Totals};

use crate::Error;
use crate::parts::Parts;
use crate::turn::Progress;

struct Account<'a, 'p> {
    parts: &'a Parts,
    /// The version whose budgets apply.
    workflow: &'a Workflow,
    progress: &'a mut Progress<'p>,
    /// Those that the reading is for.
    agents: Vec<(&'a Name, &'a Agent)>,
    /// The day's meters and what was put on each, for the call that is under way.
    reserved: Vec<(String, Usage)>,
}

/// What a workflow, or one of its agents, has used on one day.
pub(crate) fn day_meter(Workflow { name, .. }: &Workflow, agent: Option<&Name>, day: Date) -> String {
    agent.map_or_else(|| format!("{name}/{day}"), |agent| format!("{name}/{agent}/{day}"))
}

fn totals(usage: Usage) -> Totals {
    [usage.calls, usage.tokens(), usage.cost.billionths()]
}

impl Parts {
    pub(crate) async fn read(&self, progress: &mut Progress<'_>) -> Result<Reading, Error> {
        let pinned = progress.live.workflow.clone();
        // A task keeps its graph across a deploy, but a new model, price or budget applies to it at once.
        let workflow = &self.versions.deployed(&pinned.name).unwrap_or(pinned.clone());
        let Some(menu) = Menu::of(&pinned, &progress.live.session) else { return Ok(Reading::default()) };
        crate::spans::note_purpose(menu.purpose());
        let declared = |name: &Name| workflow.agents.get_key_value(name).or_else(|| pinned.agents.get_key_value(name));
        let agents: Vec<_> = progress.live.session.modelling_agents(&pinned).into_iter().filter_map(declared).collect();
        let models = workflow.models.of(agents.iter().map(|it| it.1));
        if self.readers.is_local(&models, menu.purpose()) {
            let bytes = menu.messages.last().map_or(0, String::len);
            let lane = self.lanes.for_reading(bytes, progress.live.session.turn(), progress.live.pace);
            return Ok(lane.run(self.readers.local().read(&menu)).await);
        }
        let _place = self.wait_to_call(progress, None).await?;
        // The session goes on counting while its menu is read.
        let session = progress.live.session.clone();
        let Some(menu) = Menu::of(&pinned, &session) else { return Ok(Reading::default()) };
        self.readers
            .read(&menu, &models, &mut Account { parts: self, workflow, progress, agents, reserved: vec![] })
            .await
    }
}

impl Account<'_, '_> {
    /// Of the workflow, or of one of its agents.
    async fn charge_day(
        &mut self,
        agent: Option<&Name>,
        day: Budget,
        usage: Usage,
    ) -> Result<Result<(), Shortfall>, Error> {
        let meter =
            day_meter(self.workflow, agent, self.workflow.time_zone.to_datetime(self.parts.journal.now()).date());
        let limits = Some([day.calls, day.tokens, day.money.billionths()]);
        let charge = Charge { meter: meter.clone(), add: totals(usage), release: Totals::default(), limits };
        let limit = match self.parts.journal.store.charge(charge).await {
            Ok(()) => {
                self.reserved.push((meter, usage));
                return Ok(Ok(()));
            }
            Err(StoreError::OverLimit { totals: [calls, input_tokens, cost] }) => {
                let used = Usage { calls, input_tokens, output_tokens: 0, cost: Cost::from_billionths(cost) };
                day.exceeded_by(used).unwrap_or_default()
            }
            // Nobody knows what is left, so nothing is.
            Err(error @ StoreError::DamagedFile { .. }) => {
                tracing::error!("the day's budget counts as spent: {error}");
                "calls"
            }
            Err(error) => return Err(error.into()),
        };
        self.settle(Usage::default());
        Ok(Err(Shortfall { period: Period::Day, limit, agent: agent.cloned() }))
    }

    /// It shares the turn's next commit. If it is lost, the reservation stands.
    fn settle(&mut self, used: Usage) {
        for (meter, reserved) in self.reserved.drain(..) {
            drop(self.parts.journal.store.charge(Charge {
                meter,
                add: totals(used),
                release: totals(reserved),
                limits: None,
            }));
        }
    }

    fn check_session(&self, usage: Usage) -> Result<(), Shortfall> {
        let (session, budgets) = (&self.progress.live.session, &self.workflow.models.budgets);
        Shortfall::of([
            (Period::Session, budgets.session, session.used().plus(usage)),
            (Period::Turn, budgets.turn, session.used_this_turn().plus(usage)),
        ])?;
        self.agents.iter().try_for_each(|(name, agent)| {
            Shortfall::of(agent.session_budget.map(|it| (Period::Session, it, session.used_by(name).plus(usage))))
                .map_err(|shortfall| Shortfall { agent: Some((*name).clone()), ..shortfall })
        })
    }
}

impl Ledger for Account<'_, '_> {
    type Error = Error;

    fn waited(&self, purpose: Purpose) -> Duration {
        self.progress.live.session.waited_for(purpose)
    }

    async fn reserve(&mut self, model: &Name, usage: Usage) -> Result<Result<(), Shortfall>, Error> {
        let of_agents = self.agents.iter().filter_map(|(name, agent)| Some((Some(*name), agent.day_budget?)));
        let (mut granted, days) =
            (self.check_session(usage), Vec::from_iter(of_agents.chain([(None, self.workflow.models.budgets.day)])));
        for (agent, day) in days {
            granted = if granted.is_ok() { self.charge_day(agent, day, usage).await? } else { granted };
        }
        match &granted {
            Ok(()) => {
                self.progress.apply([Event::Reserve { model: model.clone(), usage }])?;
                // The call is not made, so the day need not pay for it.
                self.progress.commit(self.parts).await.inspect_err(|_| self.settle(Usage::default()))?;
            }
            Err(shortfall) => tracing::warn!(model = &**model, "{shortfall} does not cover another call"),
        }
        Ok(granted)
    }

    fn record(&mut self, attempt: Attempt) -> Result<(), Error> {
        self.settle(attempt.usage);
        Ok(self.progress.apply([Event::Attempt(attempt)])?)
    }
}
