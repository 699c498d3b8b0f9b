use std::collections::BTreeMap;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use wf_lang::{Json, Language, Name, Usage, Value};

use crate::input::Rest;
use crate::run::Guessing;
use crate::spend::Spending;
use crate::stored::Stored;
use crate::task::{Deeds, Task, Undo, Vars, Wait, Written};
use crate::{After, Call, Fills, Request, Transcript, is_default};

/// All that the engine knows of one conversation. Serialised, it is a checkpoint.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub(crate) ids: Ids,
    pub(crate) turn: u64,
    pub(crate) now: i64,
    pub(crate) today: Date,
    /// The latest that was asked for, even if this version lacks it.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) language: Option<Language>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) values: BTreeMap<Name, Stored>,
    /// The `fixed` values that earlier versions held, and this one cannot.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) former: Vars,
    /// The last is running. Below it are those that are suspended or have not begun.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) tasks: Vec<Task>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) proposal: Option<Proposal>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) suggestion: Option<Suggestion>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) person: Option<Handed>,
    /// Those that no `Wait` has taken yet, oldest first.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) signals: Vec<Kept>,
    /// When the tasks that wait for the user are given up.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) idle_at: Option<i64>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) counts: Counts,
    pub(crate) past: Past,
    /// The turn in progress.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) current: Current,
}

/// What its keys and the ids of its requests are made from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Ids {
    pub(crate) nonce: String,
    /// A restored copy's, so that its requests are not taken for its original's.
    pub(crate) copy_nonce: String,
    pub(crate) writes: u64,
    pub(crate) requests: u64,
    /// By a digest of a tool and its arguments, how many keys that write has used up.
    pub(crate) keys: BTreeMap<String, u32>,
    /// The session that it is a fork of, last, after those that that one is a fork of.
    pub(crate) ancestors: Vec<Name>,
}

/// What it has used of its limits.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Counts {
    /// Those that `Retry` states share.
    pub(crate) counters: BTreeMap<Name, u32>,
    /// How often each tool that has a limit was called.
    pub(crate) calls: BTreeMap<Name, u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) guessing: Guessing,
    /// Messages in a row that were not understood, between tasks.
    pub(crate) misses: u32,
    /// Of its models.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) used: Usage,
    /// Of that, by agent.
    pub(crate) used_by: BTreeMap<Name, Usage>,
}

/// What has been said and done.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Past {
    pub(crate) transcript: Transcript,
    pub(crate) finished: Option<Finished>,
    /// The rows of the view `done`.
    pub(crate) done: Vec<Value>,
    /// The arguments of each write that the workflow remembers, under the name that expressions read them by.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) calls: BTreeMap<Name, Vec<Value>>,
    /// What ended tasks wrote of lists that they did not finish, and until when that counts.
    pub(crate) written: Vec<(Written, i64)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Kept {
    pub(crate) name: Name,
    pub(crate) payload: Stored,
    /// Unix milliseconds.
    pub(crate) until: i64,
}

/// The last task to end, so that a late correction gets an honest answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Finished {
    pub(crate) flow: Name,
    pub(crate) answers: Fills,
    pub(crate) deeds: Deeds,
}

/// Flows that the engine has offered, in a clarifying question or as an undo.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Proposal {
    pub(crate) flows: Vec<Name>,
    pub(crate) kind: Proposed,
    /// The message that was unclear, for the task that it turns out to mean.
    pub(crate) said: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Proposed {
    /// With the values that the user has given for it.
    Start(Fills),
    Undo(Undo),
    /// To go on with the task in front, which the user had walked away from.
    Resume,
}

impl Proposal {
    pub(crate) fn new(flows: Vec<Name>, kind: Proposed) -> Self {
        Self { flows, kind, said: None }
    }

    pub(crate) fn fill(&self) -> Fills {
        if let Proposed::Start(fill) = &self.kind { fill.clone() } else { Fills::new() }
    }

    pub(crate) fn undo(&self) -> Option<&Undo> {
        if let Proposed::Undo(undo) = &self.kind { Some(undo) } else { None }
    }
}

/// How a session has come to be with a person.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Handed {
    /// The user asked, or the engine gave up. The user can come back by cancelling.
    Loosely,
    /// The workflow decided, so the user cannot undo it.
    ByPolicy,
    /// The person has spoken, so the engine keeps quiet.
    Attended,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Current {
    pub(crate) awaiting: Option<Awaiting>,
    pub(crate) steps: u32,
    pub(crate) prompt: Prompt,
    /// The input was a yes or a no.
    pub(crate) was_agreement: bool,
    /// The input's `after` is from before the question that waits for consent.
    pub(crate) has_missed_question: bool,
    pub(crate) rest: Option<Rest>,
    pub(crate) spending: Spending,
    /// The deadline that began the turn, if one did.
    pub(crate) due: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Awaiting {
    Reading {
        text: String,
        after: Option<After>,
    },
    /// A reading of what the user said earlier, now that this slot's options are known.
    Description(Name, Vec<String>),
    /// `request` is what the answer is remembered by.
    Extraction {
        text: String,
        request: u32,
    },
    Composition {
        facts: Value,
        context: Value,
        request: u32,
    },
    Outcome(Flight),
}

/// A call that has been decided on and not settled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Flight {
    pub(crate) call: Call,
    pub(crate) since: i64,
    /// Some attempt may have had its effect.
    pub(crate) ambiguous: bool,
}

/// How the pending question is put when the turn comes back to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Prompt {
    #[default]
    Normal,
    /// The answer was not understood.
    Again,
    /// In full, even where a reminder would do.
    Repeat,
    Silent,
}

/// Values that were said back in this turn. A yes in the next takes them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Suggestion {
    /// By slot.
    pub(crate) values: Vec<(Name, Json)>,
    pub(crate) turn: u64,
}

impl Session {
    /// The number of the latest turn; 0 before the first.
    pub fn turn(&self) -> u64 {
        self.turn
    }

    /// The latest time that it was given, in Unix milliseconds.
    pub fn now(&self) -> i64 {
        self.now
    }

    pub fn is_open(&self) -> bool {
        !self.ids.nonce.is_empty()
    }

    /// No task is in progress, so the session may adopt another version of its workflow.
    pub fn is_between_tasks(&self) -> bool {
        self.tasks.is_empty()
            && self.current.awaiting.is_none()
            && self.proposal.as_ref().is_none_or(|it| it.undo().is_none())
    }

    /// When [`Event::Deadline`](crate::Event::Deadline) is due, in Unix milliseconds.
    pub fn deadline(&self) -> Option<i64> {
        self.task_deadlines().chain(self.idle_at).min()
    }

    /// When each pending `Wait` and `Approve` expires.
    pub fn task_deadlines(&self) -> impl Iterator<Item = i64> {
        self.tasks.iter().filter_map(Task::deadline)
    }

    /// Empty unless it is a fork. The session that it was copied from is the last.
    pub fn ancestors(&self) -> &[Name] {
        &self.ids.ancestors
    }

    pub fn value(&self, name: &str) -> Option<&Value> {
        self.values.get(name).map(|it| &it.value)
    }

    /// What operators have to decide, the running task's first.
    pub fn requests(&self) -> Vec<Request> {
        self.tasks.iter().rev().filter_map(Task::request).collect()
    }

    /// A turn has begun, and waits for a reading or an outcome.
    pub fn is_mid_turn(&self) -> bool {
        self.current.awaiting.is_some()
    }

    /// The call whose outcome the turn in progress is waiting for.
    pub fn in_flight(&self) -> Option<&Call> {
        match &self.current.awaiting {
            Some(Awaiting::Outcome(flight)) => Some(&flight.call),
            _ => None,
        }
    }

    /// The reads that follow the one in flight, in a `Call` with `each`, unless one of them fails.
    pub fn coming_reads(&self) -> impl Iterator<Item = Call> {
        let coming = || {
            let (call, task) = (self.in_flight().filter(|call| call.key.is_none())?, self.tasks.last()?);
            let progress = task.position.frames.last()?.progress.as_ref()?;
            let is_new =
                |args: &&Value| !task.since.results.reads.has_spare(|it| it.tool == call.tool && it.args == **args);
            let calls = progress.calls.iter().skip(progress.results.len() + 1).filter(is_new);
            Some(calls.map(|args| Call { tool: call.tool.clone(), args: args.to_json(), key: None, retries: 0 }))
        };
        coming().into_iter().flatten()
    }

    /// The arguments of each call that the running task's pending `Confirm` is about.
    pub fn confirming(&self) -> Option<&[Value]> {
        if let Some(Wait::Confirm { args, .. }) = &self.tasks.last()?.wait { Some(args) } else { None }
    }

    pub(crate) fn has_unknown_outcome(&self) -> bool {
        self.tasks.iter().any(Task::has_unknown_outcome)
    }
}
