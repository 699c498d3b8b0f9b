//! Everything that comes into the engine. These types are the journal's format.

use std::collections::BTreeMap;

use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wf_lang::{Json, Language, Name, Period, Usage};

use crate::{Attempt, Cause, Query, is_default};

/// Values by the name of their slot.
pub type Fills = BTreeMap<Name, Json>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// A session's first event. Its writes' keys are made from the random `nonce`.
    Open {
        nonce: String,
    },
    /// The session, which has no task in progress, moves to the workflow that this step is given.
    Adopt,
    /// The session is a copy from here on. Its requests get their ids from this `nonce`, so that no decision on one of
    /// the original's is taken for a decision on another.
    Copied {
        nonce: String,
    },
    /// There have been too many wrong guesses at this subject, so the next step is to test no more.
    Slowed {
        subject: String,
    },
    /// Unix milliseconds, and the date in the workflow's time zone.
    Clock(i64, Date),
    Message {
        text: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        after: Option<After>,
        /// Session values, from a backend that relays the message.
        #[serde(default, skip_serializing_if = "Fills::is_empty")]
        facts: Fills,
        /// The session's language from here on.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        language: Option<Language>,
    },
    /// The answer to [`Effect::Understand`](crate::Effect::Understand).
    Reading(Reading),
    /// The most that a call to an LLM can use. It is durable before the call, and comes while a reading is awaited.
    Reserve {
        model: Name,
        usage: Usage,
    },
    /// How that call went. What it used takes the place of its reservation.
    Attempt(Attempt),
    Typed(Typed),
    /// The call that is awaited would go beyond this agent's rate. Its outcome, a refusal, comes next.
    Throttled {
        agent: Name,
    },
    /// The answer to [`Effect::Call`](crate::Effect::Call).
    Outcome(Outcome),
    Approval {
        request: String,
        approve: bool,
        by: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        note: Option<String>,
    },
    /// An operator has found out whether a write with an unknown outcome happened, and if so its result.
    Resolution {
        request: String,
        happened: bool,
        #[serde(default, skip_serializing_if = "Json::is_null")]
        result: Json,
        by: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        note: Option<String>,
    },
    /// The session's [deadline](crate::Session::deadline) has passed.
    Deadline,
    Signal {
        name: Name,
        #[serde(default, skip_serializing_if = "Json::is_null")]
        payload: Json,
    },
    /// An operator acts on the session as a whole.
    Operation {
        operation: Operation,
        by: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        note: Option<String>,
    },
    /// The steps so far are a copy of those of the session `from`. From here on there is no consent and no write.
    Fork {
        from: Name,
        nonce: String,
    },
    /// An input was acknowledged while the session was busy, and was refused when its turn came, for this cause.
    Refusal(Cause),
    /// How an attempt at a write went, from a worker that lost the session before it could record that. It changes
    /// nothing: it is evidence for operators.
    Late {
        tool: Name,
        key: String,
        outcome: Outcome,
    },
}

impl Event {
    /// A message with nothing beside it.
    pub fn message(text: impl Into<String>) -> Self {
        Self::Message { text: text.into(), after: None, facts: Fills::new(), language: None }
    }

    /// The language that it asks for.
    pub fn language(&self) -> Option<Language> {
        match self {
            Self::Message { language, .. } | Self::Typed(Typed { language, .. }) => *language,
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    /// The person who has taken over says this.
    Reply(String),
    /// That person gives the session back to the workflow.
    HandBack {
        /// Allows new guesses.
        #[serde(default, skip_serializing_if = "is_default")]
        reset_counters: bool,
    },
    /// Ends every task.
    Cancel,
    /// Begins every task again, with its answers, on the workflow that this step is given.
    Restart,
}

/// The turn that the user was looking at. Without one, they saw the latest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum After {
    /// The client said so.
    Stated(u64),
    /// The latest turn when the input arrived, which the user may not have seen yet.
    Stamped(u64),
}

/// What a reader made of a message.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub reader: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<Command>,
    /// A yes or a no. It is no [`Command`], so no model can propose a yes: only the fixed reader of consent gives one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agreement: Option<bool>,
    /// No LLM could be asked, because this budget is spent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spent: Option<Period>,
}

/// An input that needs no reader. Unlike a reading, it is refused whole if any part of it is wrong.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Typed {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<Command>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confirm: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<After>,
    /// Session values, and parameters of the flow being started.
    #[serde(skip_serializing_if = "Fills::is_empty")]
    pub facts: Fills,
    /// Sent by a backend, which may give facts and start flows that users cannot.
    #[serde(skip_serializing_if = "is_default")]
    pub backend: bool,
    /// The session's language from here on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<Language>,
}

/// Something that a user wants. Each is checked against the [`Menu`](crate::Menu) before it has any effect.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    Start {
        flow: Name,
        #[serde(default, skip_serializing_if = "Fills::is_empty")]
        fill: Fills,
        /// A further instance, even if one of this flow is in progress.
        #[serde(default, skip_serializing_if = "is_default")]
        another: bool,
        /// It waits for the running task, in place of interrupting it.
        #[serde(default, skip_serializing_if = "is_default")]
        later: bool,
        /// The part of the message that asks for it, by which a reader can tell it from other tasks.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        words: Option<String>,
    },
    /// The user turns away from the running task, to one that this reading starts.
    Leave,
    /// The user does not want the task at this place behind the running one, which has the place 0.
    Drop(usize),
    /// A request for what has just been done, which may or may not be meant as a second one.
    Again {
        flow: Name,
        #[serde(default, skip_serializing_if = "Fills::is_empty")]
        fill: Fills,
    },
    Query(Query),
    /// A model has worked this value out of words that no parser reads, so the user is told.
    TakenAs {
        words: String,
        value: String,
    },
    /// An answer or a correction. `null` takes an answer back, so that it is asked for again; a record is then
    /// made anew, without its `base`.
    Fill {
        slot: Name,
        value: Json,
    },
    /// One of a `Listen` state's labels.
    Label(Name),
    /// A question that the workflow's knowledge answers.
    Topic(Name),
    Repair(Repair),
    /// Asks why this slot is needed, whichever question is pending.
    Why(Name),
    /// It may be one of these flows. `fill` is kept for whichever the user picks.
    Clarify {
        flows: Vec<Name>,
        #[serde(default, skip_serializing_if = "Fills::is_empty")]
        fill: Fills,
    },
    /// The message was about this slot, and gave no value that can be taken.
    Doubt {
        slot: Name,
        why: Doubt,
    },
    /// What a model wrote for a `Compose` state; JSON, if the state has a type. Of a message, the sentence that
    /// acknowledges it.
    Text(String),
}

impl Command {
    pub fn start(flow: Name, fill: Fills, another: bool) -> Self {
        Self::Start { flow, fill, another, later: false, words: None }
    }

    /// The values that it gives, by slot.
    pub fn values(&self) -> Vec<(&Name, &Json)> {
        match self {
            Self::Start { fill, .. } | Self::Clarify { fill, .. } | Self::Again { fill, .. } => fill.iter().collect(),
            Self::Query(query) => query.fill.iter().collect(),
            Self::Fill { slot, value } | Self::Doubt { slot, why: Doubt::Unsure(value) } => vec![(slot, value)],
            _ => vec![],
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Doubt {
    Ambiguous,
    Invalid,
    Currency,
    NoSuchOption,
    /// It may be this value, among words that were not understood. The user is asked whether it is.
    Unsure(Json),
    /// These options fit equally well.
    Between(Vec<Json>),
    /// Of a choice of several, `sure` are meant, and one or more of `between`.
    Partly {
        sure: Vec<Json>,
        between: Vec<Json>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Repair {
    Greeting,
    Thanks,
    Goodbye,
    Help,
    Why,
    Repeat,
    Wait,
    /// Declines to answer.
    Skip,
    Cancel,
    CancelAll,
    Person,
    /// Asks how things stand.
    Status,
    /// A question that the workflow's knowledge does not answer.
    Question,
    /// Says something that asks for nothing.
    Remark,
    /// Asks for something that no flow does.
    Beyond,
    /// Says more than could be understood.
    PartMissed,
    /// Is too long for all of it to be read.
    TooLong,
}

/// How one attempt at a call went.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Ok(Json),
    /// The tool said no, and did nothing.
    Refused(String),
    /// The attempt certainly had no effect.
    Failed(String),
    /// The attempt may have had its effect.
    Lost(String),
    /// It may have had its effect, and must not be sent again, even to a tool that honours keys.
    Unknown(String),
}
