//! What a workflow can never do, shown in two ways: by reasoning over its graph with the guards, and by attacking it
//! with random conversations on the real engine.
//!
//! The crate has no IO, clock or unseeded randomness. Its searches are bounded by counting work, so a workflow gets
//! the same verdicts on every machine.

mod cost;
mod coverage;
mod findings;
mod logic;
mod paths;
mod play;
#[cfg(test)]
mod soundness;
mod values;
mod verdicts;

use wf_lang::{Before, Exit, Expr, StateId, Workflow};

pub use cost::{Cost, WorstCase};
pub use coverage::{Coverage, Tally};
pub use findings::{Finding, FindingKind};
pub use play::{Campaign, CampaignResult, Failure};
pub use verdicts::{RuleKind, RuleVerdict, Verdict};

use paths::{Spot, Survey};

/// All that may happen in a workflow, for any user, model and tool.
pub struct Analysis<'a> {
    workflow: &'a Workflow,
    survey: Survey,
}

impl<'a> Analysis<'a> {
    pub fn of(workflow: &'a Workflow) -> Self {
        Self { workflow, survey: paths::survey(workflow) }
    }

    /// Whether it is proved that no conversation reaches this state, or with an `exit` takes that edge of it.
    pub fn is_unreachable(&self, flow: &str, state: StateId, exit: Option<Exit>) -> bool {
        Spot::of(self.workflow, flow, state).is_some_and(|spot| match exit {
            Some(exit) => !self.survey.may_take((spot, exit)),
            None => !self.survey.may_reach(spot),
        })
    }
}

/// Every expression that decides where a task goes, what it calls, or whether it may.
fn expressions(workflow: &Workflow) -> impl Iterator<Item = &Expr> {
    let states = workflow.flows.values().flat_map(|flow| &flow.states);
    let in_rules = workflow.rules.before.iter().flat_map(Before::expressions);
    states.flat_map(|state| paths::deciding(&state.action)).chain(in_rules)
}

/// "`a`, `b` and 3 more"
fn listed(names: impl IntoIterator<Item: std::fmt::Display>) -> String {
    const MOST: usize = 12;
    let mut names: Vec<String> = names.into_iter().map(|name| format!("`{name}`")).collect();
    if names.len() > MOST + 1 {
        let more = format!("{} more", names.len() - MOST);
        names.splice(MOST.., [more]);
    }
    match names.split_last() {
        Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
        _ => names.concat(),
    }
}
