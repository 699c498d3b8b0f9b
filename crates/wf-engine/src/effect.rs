//! Everything that goes out of the engine. These types are the journal's format.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wf_lang::{Json, Name};

use crate::{Cause, CauseKind, Fills, is_default};

/// A step that belongs to a turn ends with one of `Understand`, `Call` and `Reply`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Say(String),
    Show(Json),
    /// Put the session's [`Menu`](crate::Menu) to a reader, and answer with its reading.
    Understand,
    /// Make one attempt, and answer with its outcome. A write's step must be durable first.
    Call(Call),
    /// No further attempt at the last call will be made.
    Settled(Settled),
    Ended(Ended),
    /// A person takes over, with this summary.
    Handoff(String),
    /// For operators: why a command was dropped, or the fallback taken.
    Fault(Cause),
    /// A call was not made, or a state not entered.
    Denied(Denial),
    /// The turn is over.
    Reply(Standing),
}

impl Effect {
    /// Whether it is the fault of a task that used up the steps of a turn.
    pub fn is_runaway(&self) -> bool {
        matches!(self, Effect::Fault(cause) if cause.kind() == CauseKind::Runaway)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub tool: Name,
    pub args: Json,
    /// The idempotency key of a write; `None` for a read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// How many attempts came before this one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub retries: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Denial {
    /// A tool, or `flow.state`.
    pub target: Name,
    pub ground: Ground,
    /// The one whose right or rate it was, or else the one that was acting.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<Name>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ground {
    /// The condition of a `Before` that does not hold.
    Rule(Name),
    Never,
    /// The tool's `per_session`.
    Limit(u32),
    /// The session is a fork, and the tool a write.
    Fork,
    /// The tool is not among the agent's.
    Permission,
    /// The agent's rate for the tool.
    Rate,
    /// The condition of a `Before` that does not hold of what was read again.
    Outdated(Name),
    /// All sessions together have guessed wrong too often at what the state tests.
    Guesses,
}

impl std::fmt::Display for Denial {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let agent = self.agent.as_deref().unwrap_or_default();
        match &self.ground {
            Ground::Permission => write!(f, "`{}` was denied: the agent `{agent}` may not call it", self.target),
            Ground::Rate => write!(f, "`{}` was denied by the rate of the agent `{agent}`", self.target),
            Ground::Rule(name) => write!(f, "`{}` was denied by the rule \"{name}\"", self.target),
            Ground::Outdated(name) => {
                write!(f, "`{}` was denied by the rule \"{name}\", on a read that was made again", self.target)
            }
            Ground::Guesses => write!(f, "`{}` was denied after too many wrong guesses in all sessions", self.target),
            Ground::Never => write!(f, "`{}` was denied by a `Never` rule", self.target),
            Ground::Fork => write!(f, "`{}` was not sent, because the session is a fork", self.target),
            Ground::Limit(limit) => write!(f, "`{}` was denied by its limit of {limit} per session", self.target),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settled {
    pub outcome: Verdict,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Ok,
    Refused,
    Failed,
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Ended {
    pub flow: Name,
    pub outcome: Name,
    pub result: Json,
}

/// Where a session waits after a turn.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Standing {
    pub turn: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flow: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<Name>,
    pub expects: Expects,
    /// Which of the turn's texts only lists the options of `expects`, counted from the last. Replay does not compare
    /// it, since older journals lack it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listing: Option<usize>,
    #[serde(skip_serializing_if = "Fills::is_empty")]
    pub slots: Fills,
    /// What operators have to decide, for suspended tasks too.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub requests: Vec<Request>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<wf_lang::Language>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Expects {
    pub kind: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slot: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schema: Option<Json>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<OptionView>,
    /// What a `Listen` state listens for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<String>,
    /// What a `Wait` state waits for, unless that is only a time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<Name>,
    /// When a `Wait` state's time is up, in Unix milliseconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deadline: Option<i64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Request,
    Slot,
    Confirm,
    Choice,
    Approval,
    Signal,
    Person,
    Operator,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OptionView {
    pub value: Json,
    pub label: String,
}

/// A pending approval, or a write whose outcome is unknown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Request {
    pub id: String,
    pub kind: Kind,
    pub tool: Name,
    /// A list, if the call is made for each element of one.
    pub args: Json,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<Name>,
    /// Unix milliseconds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deadline: Option<i64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
}
