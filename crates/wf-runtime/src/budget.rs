//! A reading within the budgets. Each call to an LLM is reserved on disk first, so neither many sessions at once nor a
//! worker that keeps crashing can spend more.

use std::time::Duration;

use wf_engine::{Attempt, Event, Menu, Reading};
use wf_lang::{Cost, Name, Period, Purpose, Usage, Workflow};
use wf_model::{Ledger, Shortfall};
use wf_store::{Charge, StoreError, Totals};

use crate::Error;
use crate::turn::Progress;
use crate::worker::Shared;

struct Account<'a, 'p> {
    shared: &'a Shared,
    /// The version whose budgets apply.
    workflow: &'a Workflow,
    progress: &'a mut Progress<'p>,
    /// The day's meter and what was put on it, for the call that is under way.
    reserved: Option<(String, Usage)>,
}

fn totals(usage: Usage) -> Totals {
    [usage.calls, usage.tokens(), usage.cost.billionths()]
}

impl Shared {
    pub(crate) async fn read(&self, progress: &mut Progress<'_>) -> Result<Reading, Error> {
        let pinned = progress.live.workflow.clone();
        // A task keeps its graph across a deploy, but a new model, price or budget applies to it at once.
        let workflow = &self.deployed(&pinned.name).unwrap_or(pinned.clone());
        let Some(menu) = Menu::of(&pinned, &progress.live.session) else { return Ok(Reading::default()) };
        if !self.readers.has_llm(&workflow.models, menu.purpose()) {
            return Ok(self.readers.local().read(&menu).await);
        }
        // The session goes on counting while its menu is read.
        let session = progress.live.session.clone();
        let Some(menu) = Menu::of(&pinned, &session) else { return Ok(Reading::default()) };
        self.readers
            .read(&menu, &workflow.models, &mut Account { shared: self, workflow, progress, reserved: None })
            .await
    }
}

impl Account<'_, '_> {
    async fn charge_day(&mut self, usage: Usage) -> Result<Result<(), Shortfall>, Error> {
        let Workflow { name, time_zone, models, .. } = self.workflow;
        let (meter, day) = (format!("{name}/{}", time_zone.to_datetime(self.shared.now()).date()), models.budgets.day);
        let limits = Some([day.calls, day.tokens, day.money.billionths()]);
        let charge = Charge { meter: meter.clone(), add: totals(usage), release: Totals::default(), limits };
        match self.shared.journal.store.charge(charge).await {
            Ok(()) => self.reserved = Some((meter, usage)),
            Err(StoreError::OverLimit { totals: [calls, input_tokens, cost] }) => {
                let used = Usage { calls, input_tokens, output_tokens: 0, cost: Cost::from_billionths(cost) };
                return Ok(Err(Shortfall(Period::Day, day.exceeded_by(used).unwrap_or_default())));
            }
            // Nobody knows what is left, so nothing is.
            Err(error @ StoreError::DamagedFile { .. }) => {
                tracing::error!("the day's budget counts as spent: {error}");
                return Ok(Err(Shortfall(Period::Day, "calls")));
            }
            Err(error) => return Err(error.into()),
        }
        Ok(Ok(()))
    }
}

impl Ledger for Account<'_, '_> {
    type Error = Error;

    fn waited(&self, purpose: Purpose) -> Duration {
        self.progress.live.session.waited_for(purpose)
    }

    async fn reserve(&mut self, model: &Name, usage: Usage) -> Result<Result<(), Shortfall>, Error> {
        let (session, budgets) = (&self.progress.live.session, &self.workflow.models.budgets);
        let own = Shortfall::of([
            (Period::Session, budgets.session, session.used().plus(usage)),
            (Period::Turn, budgets.turn, session.used_this_turn().plus(usage)),
        ]);
        let granted = if own.is_ok() { self.charge_day(usage).await? } else { own };
        match granted {
            Ok(()) => {
                self.progress.apply([Event::Reserve { model: model.clone(), usage }])?;
                self.progress.commit(self.shared).await?;
            }
            Err(Shortfall(period, limit)) => {
                tracing::warn!(model = &**model, "the {period}'s budget for {limit} does not cover another call")
            }
        }
        Ok(granted)
    }

    fn record(&mut self, attempt: Attempt) -> Result<(), Error> {
        if let Some((meter, reserved)) = self.reserved.take() {
            // It shares the turn's next commit. If it is lost, the reservation stands.
            let charge = Charge { meter, add: totals(attempt.usage), release: totals(reserved), limits: None };
            drop(self.shared.journal.store.charge(charge));
        }
        Ok(self.progress.apply([Event::Attempt(attempt)])?)
    }
}
