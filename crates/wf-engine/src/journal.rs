//! The payload of a journal record, and replay.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;
use wf_lang::{Name, Workflow, is_same_json};

use crate::{Effect, Event, FORMAT_1_SEMANTICS, SEMANTICS, Session, Standing, is_default};

/// The steps of one commit: a whole turn, or the part of one up to a write or a call to an LLM.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The [`SEMANTICS`] that its steps were made under.
    pub semantics: u32,
    pub workflow: Name,
    /// The workflow's hash.
    pub version: Name,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<Stamp>,
    pub steps: Vec<Step>,
    /// By a step's index, the milliseconds that its reading or its attempt at a call took, unless that is 0.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub took: BTreeMap<usize, u64>,
    /// By when the write that it ends with is sent, in Unix milliseconds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub send_by: Option<i64>,
    /// Until when an attempt at a write that got no answer may still take effect, in Unix milliseconds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lands_by: Option<i64>,
    /// An input that was acknowledged while the session was busy. Such a record has no steps.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub queued: Option<Queued>,
    /// Its turn is that of the oldest input in the queue.
    #[serde(default, skip_serializing_if = "is_default")]
    pub dequeued: bool,
    /// The user is not waiting for its turn, which therefore has to be announced.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unprompted: bool,
    /// The journal was copied here, with a turn or a backlog that its original went on to finish.
    #[serde(default, skip_serializing_if = "is_default")]
    pub copied: bool,
    /// The session is a copy, whose original may have made writes that it knows nothing of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub copy: Option<Copied>,
    /// How many times the journal had been restored from a backup.
    #[serde(default, skip_serializing_if = "is_default")]
    pub restores: usize,
    /// The SHA-256 of the session's own token, in its first record.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
    /// [`Session::ancestors`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ancestors: Vec<Name>,
    /// With a checkpoint: the bytes of the session's earlier records.
    #[serde(default, skip_serializing_if = "is_default")]
    pub bytes_before: usize,
    /// The session after the last step, as a cache. See [`Record::cached`].
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "if_readable")]
    pub checkpoint: Option<Box<Session>>,
}

/// Times are Unix milliseconds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Copied {
    /// Whatever the original wrote that the copy lacks, it wrote after this.
    pub made: i64,
    /// A task that begins after this is no repeat of the original's.
    pub until: i64,
    /// It has had a turn as a copy.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_run: bool,
    /// Its original may have gone on under format 1, which numbered a session's keys.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_of_format_1: bool,
    /// Digests of the writes that an operator has found the original not to have made.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cleared: Vec<String>,
}

/// Another release's checkpoint may have another shape, and the record is whole without it.
fn if_readable<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Box<Session>>, D::Error> {
    Ok(serde_json::from_str(Box::<RawValue>::deserialize(deserializer)?.get()).ok())
}

/// The id that a client gave an input, and a digest of the input, to tell a resend from a reuse of the id.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub id: String,
    pub digest: String,
    /// It is a signal's or an operator's. Those are kept apart from users' ids, so that no user can use one up.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_backend: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Queued {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<Stamp>,
    pub event: Event,
    /// Unix milliseconds.
    pub at: i64,
}

/// An event, and the effects that it had.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step(pub Event, pub Vec<Effect>);

/// The first place where a replay differs from its journal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error(
    "the journal does not match at position {position}, step {step} (turn {turn})\n  recorded:  {recorded}\n  attempted: {attempted}{}",
    if *.is_old { "\n  An earlier release made this turn, and did what this one would not. The session can go on." } else { "" }
)]
pub struct Divergence {
    pub position: u64,
    pub step: usize,
    pub turn: u64,
    pub recorded: String,
    pub attempted: String,
    /// An earlier release made the turn.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_old: bool,
}

impl Record {
    pub fn new(workflow: &Workflow) -> Self {
        Self {
            semantics: SEMANTICS,
            workflow: workflow.name.clone(),
            version: workflow.hash.clone(),
            input: None,
            steps: vec![],
            took: BTreeMap::new(),
            send_by: None,
            lands_by: None,
            queued: None,
            dequeued: false,
            unprompted: false,
            copied: false,
            copy: None,
            restores: 0,
            token: None,
            ancestors: vec![],
            bytes_before: 0,
            checkpoint: None,
        }
    }

    /// The checkpoint, if this release wrote it. Without one, the session is rebuilt from its records.
    pub fn cached(&self) -> Option<&Session> {
        if self.semantics == SEMANTICS { self.checkpoint.as_deref() } else { None }
    }

    /// Whether an earlier release made it, which may have done what this one would not.
    pub fn is_old(&self) -> bool {
        self.semantics < SEMANTICS
    }

    pub fn is_of_format_1(&self) -> bool {
        self.semantics == FORMAT_1_SEMANTICS
    }

    /// Where the session stood afterwards; `None` if the record ends in the middle of a turn.
    pub fn standing(&self) -> Option<&Standing> {
        match self.steps.last()?.1.last()? {
            Effect::Reply(standing) => Some(standing),
            _ => None,
        }
    }

    /// When it was made, in Unix milliseconds.
    pub fn time(&self) -> Option<i64> {
        let clock = |Step(event, _): &Step| if let Event::Clock(now, _) = event { Some(*now) } else { None };
        self.steps.iter().find_map(clock).or(self.queued.as_ref().map(|it| it.at))
    }
}

impl Effect {
    /// Whether it reaches a user, a tool or an operator who has to act. The others are the engine's own business.
    fn is_seen(&self) -> bool {
        !matches!(self, Effect::Understand | Effect::Fault(_))
    }

    fn looks_like(&self, other: &Effect) -> bool {
        let (Effect::Reply(one), Effect::Reply(other)) = (self, other) else { return is_same_json(self, other) };
        (one.turn, &one.flow, &one.state) == (other.turn, &other.flow, &other.state)
            && is_same_json(&(&one.expects, &one.requests), &(&other.expects, &other.requests))
    }
}

/// The first pair of effects in which two runs of a step differ for users or tools.
pub fn first_difference<'a>(recorded: &'a [Effect], attempted: &'a [Effect]) -> Option<[Option<&'a Effect>; 2]> {
    let [mut recorded, mut attempted] = [recorded, attempted].map(|all| all.iter().filter(|it| it.is_seen()));
    loop {
        match [recorded.next(), attempted.next()] {
            [None, None] => return None,
            [Some(one), Some(other)] if one.looks_like(other) => {}
            pair => return Some(pair),
        }
    }
}
