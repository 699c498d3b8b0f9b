//! Where a session stands, from its latest record alone.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wf_engine::{Effect, Kind, Record, Request, Step};
use wf_lang::Name;

use crate::Brief;
use crate::recording::time;

/// What a session is waiting for. The numbers are stored in the journal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// Between tasks.
    Idle = 0,
    /// For the user, in a task.
    Waiting = 1,
    Approval = 2,
    Person = 3,
    /// A write's outcome is unknown.
    Operator = 4,
    /// A write is in flight.
    Writing = 5,
    /// An input is being read, or a read is in flight.
    Reading = 6,
    /// For a signal or a time.
    Signal = 7,
    Damaged = 255,
}

impl Status {
    /// Those that a record can have, in the order of their numbers.
    pub const STORED: [Self; 8] = {
        use Status::{Approval, Idle, Operator, Person, Reading, Signal, Waiting, Writing};
        [Idle, Waiting, Approval, Person, Operator, Writing, Reading, Signal]
    };

    pub fn of(record: &Record) -> Self {
        let Some(standing) = record.standing() else {
            let is_writing = matches!(record.steps.last(), Some(Step(_, effects))
                if matches!(effects.last(), Some(Effect::Call(call)) if call.key.is_some()));
            return if is_writing { Status::Writing } else { Status::Reading };
        };
        let has = |kind| standing.requests.iter().any(|request| request.kind == kind);
        match standing.expects.kind {
            _ if has(Kind::Operator) => Status::Operator,
            _ if has(Kind::Approval) => Status::Approval,
            Kind::Person => Status::Person,
            Kind::Signal => Status::Signal,
            _ if standing.flow.is_some() => Status::Waiting,
            _ => Status::Idle,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Summary {
    pub session: Name,
    pub status: Status,
    pub workflow: Option<Name>,
    pub version: Option<Name>,
    pub flow: Option<Name>,
    pub state: Option<Name>,
    /// The number of the latest turn; null while one is under way.
    pub turn: Option<u64>,
    #[schemars(with = "Option<String>")]
    pub updated: Option<Timestamp>,
    pub requests: Vec<Request>,
    /// The last flow to end in the latest turn.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ended: Option<Ending>,
    /// The session that this one is a fork of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fork_of: Option<Name>,
    /// In the queue, in a session's history, and in a list that asks for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub brief: Option<Brief>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Ending {
    pub flow: Name,
    pub outcome: Name,
}

fn ending(record: &Record) -> Option<Ending> {
    record.steps.iter().flat_map(|it| &it.1).rev().find_map(|effect| match effect {
        Effect::Ended(it) => Some(Ending { flow: it.flow.clone(), outcome: it.outcome.clone() }),
        _ => None,
    })
}

impl Summary {
    /// Without a record, the session is damaged.
    pub fn of(session: Name, latest: Option<&Record>) -> Self {
        let standing = latest.and_then(Record::standing);
        Self {
            session,
            status: latest.map_or(Status::Damaged, Status::of),
            workflow: latest.map(|it| it.workflow.clone()),
            version: latest.map(|it| it.version.clone()),
            flow: standing.and_then(|it| it.flow.clone()),
            state: standing.and_then(|it| it.state.clone()),
            turn: standing.map(|it| it.turn),
            updated: latest.and_then(time),
            requests: standing.map(|it| it.requests.clone()).unwrap_or_default(),
            ended: latest.and_then(ending),
            fork_of: latest.and_then(|it| it.ancestors.last().cloned()),
            brief: None,
        }
    }
}
