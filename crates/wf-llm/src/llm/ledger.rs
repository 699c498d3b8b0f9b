//! Who keeps count of calls to LLMs.

use std::convert::Infallible;
use std::time::Duration;

use wf_engine::Attempt;
use wf_lang::{Budget, Budgets, Name, Period, Purpose, Usage};

/// The budget that does not cover a call, and which of its limits.
#[derive(Clone, Debug)]
pub struct Shortfall {
    pub period: Period,
    pub limit: &'static str,
    /// Whose budget it is, unless it is the workflow's.
    pub agent: Option<Name>,
}

impl std::fmt::Display for Shortfall {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the {}'s budget for {}", self.period, self.limit)?;
        self.agent.iter().try_for_each(|agent| write!(f, " of the agent `{agent}`"))
    }
}

impl Shortfall {
    /// `Err` for the first budget that would be exceeded, given what each period has used with the call.
    pub fn of(periods: impl IntoIterator<Item = (Period, Budget, Usage)>) -> Result<(), Self> {
        periods.into_iter().try_for_each(|(period, budget, used)| {
            budget.exceeded_by(used).map_or(Ok(()), |limit| Err(Self { period, limit, agent: None }))
        })
    }
}

pub trait Ledger: Send {
    type Error;

    /// How long this turn has waited for models already.
    fn waited(&self, purpose: Purpose) -> Duration;

    /// Sets aside the most that a call can use, or names the budget that does not cover it.
    fn reserve(
        &mut self,
        model: &Name,
        usage: Usage,
    ) -> impl Future<Output = Result<Result<(), Shortfall>, Self::Error>> + Send;

    /// Follows each reservation that was granted, and each model that was passed over.
    fn record(&mut self, attempt: Attempt) -> Result<(), Self::Error>;
}

/// For runs without a journal. Each reading is a turn, and the whole run a day.
pub struct Tally<'a> {
    budgets: &'a Budgets,
    earlier: Usage,
    attempts: Vec<Attempt>,
}

impl<'a> Tally<'a> {
    pub fn new(budgets: &'a Budgets) -> Self {
        Self { budgets, earlier: Usage::default(), attempts: vec![] }
    }

    /// What the turn has used.
    pub fn usage(&self) -> Usage {
        self.attempts.iter().fold(Usage::default(), |sum, it| sum.plus(it.usage))
    }

    pub fn end_turn(&mut self) -> Vec<Attempt> {
        self.earlier = self.earlier.plus(self.usage());
        std::mem::take(&mut self.attempts)
    }
}

impl Ledger for Tally<'_> {
    type Error = Infallible;

    fn waited(&self, _: Purpose) -> Duration {
        Duration::ZERO
    }

    async fn reserve(&mut self, _: &Name, usage: Usage) -> Result<Result<(), Shortfall>, Infallible> {
        let turn = self.usage().plus(usage);
        let periods =
            [(Period::Turn, self.budgets.turn, turn), (Period::Day, self.budgets.day, turn.plus(self.earlier))];
        Ok(Shortfall::of(periods))
    }

    fn record(&mut self, attempt: Attempt) -> Result<(), Infallible> {
        self.attempts.push(attempt);
        Ok(())
    }
}
