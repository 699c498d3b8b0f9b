//! What a workflow claims of itself. `wf-check` proves these, and the engine enforces them.

use crate::{Arguments, Expr, Name, Party, Span, StateId};

/// The name under which a rule reads its call's arguments.
pub const ARGS: &str = "args";
/// The name under which a `Whenever` reads what is being stored.
pub(crate) const VALUE: &str = "value";
/// After a read's name, for its calls with `each`.
pub(crate) const EACH: &str = "[]";

#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Rules {
    pub before: Vec<Before>,
    pub reachable: Vec<Claim>,
    pub never: Vec<Claim>,
}

/// The name under which checked expressions read the session's earlier calls of a write.
pub fn calls_name(tool: &str) -> Name {
    format!("calls('{tool}')").into()
}

/// The target of the rules on a session value. No tool can have this name.
pub fn setting_name(value: &str) -> Name {
    format!("session.{value}").into()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trigger {
    Call,
    Set,
}

impl Trigger {
    /// The name under which a rule reads what it is about.
    pub fn subject(self) -> &'static str {
        if self == Trigger::Call { ARGS } else { VALUE }
    }
}

/// Conditions on every call of a tool, or on every value that a flow gives a session value.
#[derive(Debug)]
pub struct Before {
    pub trigger: Trigger,
    /// The tool's name, or the value's [`setting_name`].
    pub target: Name,
    /// Each may read those before it. One that has no value breaks the conditions that read it.
    pub given: Vec<(Name, Given)>,
    pub holds: Vec<Condition>,
}

#[derive(Debug)]
pub enum Given {
    /// The task's latest result of this read with these arguments, unless a write has made it stale.
    Read {
        tool: Name,
        args: Arguments,
    },
    /// The results of the task's latest `Call` of this read with `each`, for just these calls. Each is a record of
    /// arguments, or the argument itself if the read has only one.
    EachRead {
        tool: Name,
        list: Expr,
    },
    /// What the task last took from the user for a slot of this name.
    Answer(Name),
    /// Whether this party has agreed to the call.
    Consent(Party),
    Value(Expr),
}

#[derive(Debug)]
pub struct Condition {
    /// No other condition on the same target has it.
    pub name: Name,
    pub test: Expr,
    pub span: Span,
}

#[derive(Debug)]
pub struct Claim {
    pub target: Target,
    /// The target as it was written.
    pub name: Name,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// Any call of it.
    Tool(Name),
    /// A flow, and one of its states.
    State(Name, StateId),
}

impl Before {
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let given = self.given.iter().flat_map(|(_, given)| match given {
            Given::Read { args, .. } => args.values.iter().map(|it| &it.1).collect(),
            Given::Value(value) | Given::EachRead { list: value, .. } => vec![value],
            Given::Answer(_) | Given::Consent(_) => vec![],
        });
        given.chain(self.holds.iter().map(|it| &it.test))
    }
}

impl Rules {
    pub fn is_empty(&self) -> bool {
        self.before.is_empty() && self.reachable.is_empty() && self.never.is_empty()
    }

    pub fn on<'a>(&'a self, target: &'a str) -> impl Iterator<Item = &'a Before> {
        self.before.iter().filter(move |rule| *rule.target == *target)
    }

    fn givens(&self) -> impl Iterator<Item = &Given> {
        self.before.iter().flat_map(|rule| &rule.given).map(|(_, given)| given)
    }

    /// Whether some rule needs this tool's results kept.
    pub fn names_read(&self, read: &str) -> bool {
        self.givens().any(|given| matches!(given, Given::Read { tool, .. } if **tool == *read))
    }

    /// If some rule needs the results of this tool's calls with `each`, the name that they are kept under.
    pub fn each_read(&self, read: &str) -> Option<Name> {
        let is_named = self.givens().any(|given| matches!(given, Given::EachRead { tool, .. } if **tool == *read));
        is_named.then(|| format!("{read}{EACH}").into())
    }

    pub fn names_answer(&self, slot: &str) -> bool {
        self.givens().any(|given| matches!(given, Given::Answer(named) if **named == *slot))
    }

    pub fn forbidding(&self, target: &Target) -> Option<&Claim> {
        self.never.iter().find(|claim| claim.target == *target)
    }
}
