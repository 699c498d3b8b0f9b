//! Who a flow acts as.

use std::borrow::Cow;

use indexmap::IndexMap;

use crate::{Budget, Llm, Models, Name};

/// Its limits bind its flows, and every flow that those run.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Agent {
    pub tools: Vec<Name>,
    /// For its `Extract` and `Compose` states, in place of the workflow's.
    pub models: Option<Vec<Llm>>,
    /// For those states, beside the workflow's budgets.
    pub session_budget: Option<Budget>,
    pub day_budget: Option<Budget>,
    /// By tool, over all the workflow's sessions.
    pub rates: IndexMap<Name, Rate>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rate {
    pub calls: u32,
    pub seconds: i64,
}

impl Models {
    /// As they are for a state of these agents, of which the last is the innermost.
    pub fn of<'a>(&self, agents: impl Iterator<Item = &'a Agent>) -> Cow<'_, Self> {
        match agents.filter_map(|it| it.models.as_ref()).last() {
            Some(own) => Cow::Owned(Self { extract: own.clone(), compose: own.clone(), ..self.clone() }),
            None => Cow::Borrowed(self),
        }
    }
}
