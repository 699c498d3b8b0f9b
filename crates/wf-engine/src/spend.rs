//! What a session has used of its models. The worker decides whether a call fits the budgets; the journal keeps count.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wf_lang::{Name, Purpose, Usage};

use crate::session::Awaiting;
use crate::step::Engine;
use crate::{Session, is_default};

/// One call to an LLM, or with no `usage.calls` the reason why it was passed over.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Attempt {
    pub model: Name,
    #[serde(default, skip_serializing_if = "is_default")]
    pub usage: Usage,
    /// How long the turn waited for it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub millis: u64,
    /// The model's own words, cut if they are long.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer: Option<String>,
    /// Why the answer, if there was one, was not used.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    /// Each value of a used answer that was dropped or replaced, and why.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dropped: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ModelFailure")]
pub struct Failure {
    pub kind: FailureKind,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FailureKind {
    /// A wrong key, model name, URL or setting. Only a person can mend it.
    Misconfigured,
    /// The account at the provider has run out.
    Quota,
    RateLimited,
    Unavailable,
    Timeout,
    /// The request is too large for the model.
    TooLarge,
    /// The model, or a filter in front of it, would not answer.
    Refused,
    Truncated,
    /// What came back is not in the provider's protocol.
    Garbled,
    /// The answer is empty, or does not fit the schema.
    Invalid,
    /// A composed text states something that is not among its facts.
    Ungrounded,
    /// One of the workflow's own budgets does not cover the call.
    OverBudget,
}

impl Attempt {
    /// What somebody has to mend, if it failed for that.
    pub fn misconfiguration(&self) -> Option<String> {
        let failure = self.failure.as_ref().filter(|it| it.kind == FailureKind::Misconfigured)?;
        Some(format!("the model {} cannot be used: {}", self.model, failure.detail))
    }
}

/// The part of a turn's state that counts its calls to models.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Spending {
    used: Usage,
    /// For the call that is under way. If the worker stops before its outcome, this stays counted.
    reserved: Usage,
    reading_millis: u64,
    composing_millis: u64,
}

impl Session {
    /// What the whole session has used, with the reservations that were never settled.
    pub fn used(&self) -> Usage {
        self.counts.used
    }

    pub fn used_by(&self, agent: &str) -> Usage {
        self.counts.used_by.get(agent).copied().unwrap_or_default()
    }

    /// The same for the turn in progress.
    pub fn used_this_turn(&self) -> Usage {
        self.current.spending.used
    }

    /// How long the turn in progress has waited for models. `Compose` has a time of its own.
    pub fn waited_for(&self, purpose: Purpose) -> Duration {
        let Spending { reading_millis, composing_millis, .. } = self.current.spending;
        Duration::from_millis(if purpose == Purpose::Compose { composing_millis } else { reading_millis })
    }
}

impl Engine<'_> {
    pub(crate) fn reserve(&mut self, usage: Usage) {
        let spending = &mut self.session.current.spending;
        (spending.used, spending.reserved) = (spending.used.plus(usage), usage);
        self.count_for_session(Usage::default(), usage);
    }

    pub(crate) fn count(&mut self, attempt: &Attempt) {
        let current = &mut self.session.current;
        let spending = &mut current.spending;
        // A model that was passed over says nothing of a call that an earlier worker left open.
        let reserved = if attempt.usage.calls > 0 { std::mem::take(&mut spending.reserved) } else { Usage::default() };
        spending.used = spending.used.minus(reserved).plus(attempt.usage);
        let waited = match current.awaiting {
            Some(Awaiting::Composition { .. }) => &mut spending.composing_millis,
            _ => &mut spending.reading_millis,
        };
        *waited = waited.saturating_add(attempt.millis);
        self.count_for_session(reserved, attempt.usage);
    }

    fn count_for_session(&mut self, released: Usage, used: Usage) {
        self.session.counts.used = self.session.counts.used.minus(released).plus(used);
        for agent in self.session.modelling_agents(self.workflow) {
            let total = self.session.counts.used_by.entry(agent.clone()).or_default();
            *total = total.minus(released).plus(used);
        }
    }
}
