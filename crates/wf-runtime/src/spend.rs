//! What the LLMs have used on each day, beside the budgets.

use jiff::civil::Date;
use schemars::JsonSchema;
use serde::Serialize;
use wf_lang::{Budget, Cost, Name, Purpose, Workflow};

use crate::budget::day_meter;
use crate::{Error, Worker};

const MAX_DAYS: usize = 366;

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Spend {
    pub version: Name,
    /// Whether the worker would call an LLM for this workflow at all.
    pub has_llm: bool,
    pub turn_budget: Allowance,
    /// The workflow's, then that of each agent with a daily budget.
    pub spending: Vec<Spending>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Spending {
    pub agent: Option<Name>,
    pub session_budget: Allowance,
    pub day_budget: Allowance,
    /// Up to today, in the workflow's time zone. A call that is under way counts with the most that it can use.
    pub days: Vec<DaySpend>,
}

/// Null for no limit.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Allowance {
    pub calls: Option<u64>,
    pub tokens: Option<u64>,
    #[schemars(with = "Option<String>")]
    pub cost: Option<Cost>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct DaySpend {
    #[schemars(with = "String")]
    pub date: Date,
    pub calls: u64,
    pub tokens: u64,
    #[schemars(with = "String")]
    pub cost: Cost,
}

impl From<Budget> for Allowance {
    fn from(Budget { calls, tokens, money }: Budget) -> Self {
        let limit = |limit| Some(limit).filter(|it| *it < u64::MAX);
        Self { calls: limit(calls), tokens: limit(tokens), cost: limit(money.billionths()).map(Cost::from_billionths) }
    }
}

impl Worker {
    pub async fn spend(&self, version: &Workflow, days: usize) -> Result<Spend, Error> {
        let (parts, budgets) = (&self.parts, &version.models.budgets);
        let today = version.time_zone.to_datetime(parts.journal.now()).date();
        let dates = std::iter::successors(Some(today), |day| day.yesterday().ok());
        let dates: Vec<Date> = dates.take(Error::within("days", days, MAX_DAYS)?).collect();
        let of_agents =
            version.agents.iter().filter_map(|(name, it)| Some((Some(name), it.session_budget, it.day_budget?)));
        let mut spending = Vec::new();
        for (agent, session, day) in [(None, Some(budgets.session), budgets.day)].into_iter().chain(of_agents) {
            let mut days = Vec::new();
            for &date in dates.iter().rev() {
                let [calls, tokens, cost] = parts.journal.store.meter(&day_meter(version, agent, date)).await?;
                days.push(DaySpend { date, calls, tokens, cost: Cost::from_billionths(cost) });
            }
            let session_budget = session.map(Allowance::from).unwrap_or_default();
            spending.push(Spending { agent: agent.cloned(), session_budget, day_budget: day.into(), days });
        }
        let models = version.agents.values().map(|it| version.models.of([it].into_iter()));
        let has_llm = models.chain([version.models.of([].into_iter())]).any(|models| {
            [Purpose::Understand, Purpose::Extract, Purpose::Compose]
                .iter()
                .any(|it| parts.readers.has_llm(&models, *it))
        });
        Ok(Spend { version: version.hash.clone(), has_llm, turn_budget: budgets.turn.into(), spending })
    }
}
