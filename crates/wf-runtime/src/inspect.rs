//! Reading the journal: lists, histories and replay. None of it needs a model, a tool or a workflow file.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use wf_engine::{Divergence, Event, Kind, Reading, Record, Request, Session, Step, Turn};
use wf_lang::{Name, Usage};
use wf_store::{Page, Span, StoreError};

use crate::journal::decode;
use crate::{Code, Error, Worker};

/// Who a session is waiting for. The numbers are stored in the journal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    /// A call to an LLM is in flight.
    Reading = 6,
    Damaged = 255,
}

impl Status {
    pub(crate) fn of(record: &Record) -> Self {
        let Some(standing) = record.standing() else {
            let is_reading = matches!(record.steps.last(), Some(Step(Event::Reserve { .. }, _)));
            return if is_reading { Status::Reading } else { Status::Writing };
        };
        let has = |kind| standing.requests.iter().any(|request| request.kind == kind);
        match standing.expects.kind {
            _ if has(Kind::Operator) => Status::Operator,
            _ if has(Kind::Approval) => Status::Approval,
            Kind::Person => Status::Person,
            _ if standing.flow.is_some() => Status::Waiting,
            _ => Status::Idle,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    pub session: Name,
    pub status: Status,
    pub workflow: Option<Name>,
    pub version: Option<Name>,
    pub flow: Option<Name>,
    pub state: Option<Name>,
    /// The number of the latest turn; `None` while one is under way.
    pub turn: Option<u64>,
    pub updated: Option<Timestamp>,
    pub requests: Vec<Request>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SessionList {
    pub sessions: Vec<Summary>,
    /// The `before` that gives the next page.
    pub next: Option<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct History {
    #[serde(flatten)]
    pub summary: Summary,
    /// Of its LLMs, in all.
    pub used: Usage,
    pub turns: Vec<Exchange>,
}

/// A turn with what led to it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Exchange {
    pub at: Option<Timestamp>,
    pub input: Option<Event>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub readings: Vec<Reading>,
    #[serde(flatten)]
    pub turn: Turn,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Replay {
    pub session: Name,
    pub matches: bool,
    /// The turn whose checkpoint it started from; `None` if from the start.
    pub checkpoint: Option<u64>,
    /// The turns that came out as recorded.
    pub turns: Vec<Exchange>,
    pub divergence: Option<Divergence>,
}

fn time(record: &Record) -> Option<Timestamp> {
    Timestamp::from_millisecond(record.time()?).ok()
}

fn summary(session: Name, latest: Option<&Record>) -> Summary {
    let standing = latest.and_then(Record::standing);
    Summary {
        session,
        status: latest.map_or(Status::Damaged, Status::of),
        workflow: latest.map(|it| it.workflow.clone()),
        version: latest.map(|it| it.version.clone()),
        flow: standing.and_then(|it| it.flow.clone()),
        state: standing.and_then(|it| it.state.clone()),
        turn: standing.map(|it| it.turn),
        updated: latest.and_then(time),
        requests: standing.map(|it| it.requests.clone()).unwrap_or_default(),
    }
}

/// `records` start a session or follow the end of a turn. The last turn may be unfinished.
fn exchanges(session: &Name, records: &[(u64, Record)], mut last_turn: u64) -> Vec<Exchange> {
    let exchange = |records: &[(u64, Record)]| {
        let steps = || records.iter().flat_map(|(_, record)| &record.steps);
        let events = || steps().map(|Step(event, _)| event);
        let first = records.first().map(|(_, record)| record);
        let mut turn =
            Turn::of(session.clone(), first.and_then(|it| it.input.as_ref()).map(|it| it.id.clone()), steps());
        last_turn += 1;
        turn.turn = last_turn;
        Exchange {
            at: first.and_then(time),
            input: events().find(|it| !matches!(it, Event::Open { .. } | Event::Adopt | Event::Clock(..))).cloned(),
            readings: events()
                .filter_map(|it| if let Event::Reading(reading) = it { Some(reading.clone()) } else { None })
                .collect(),
            turn,
        }
    };
    records.split_inclusive(|(_, record)| record.standing().is_some()).map(exchange).collect()
}

impl Worker {
    /// The most recently active first.
    pub async fn sessions(
        &self,
        status: Option<Status>,
        before: Option<u64>,
        limit: usize,
    ) -> Result<SessionList, Error> {
        let page = Page { statuses: status.iter().map(|it| *it as u8).collect(), before, limit };
        let (mut sessions, mut last) = (Vec::new(), None);
        for found in self.shared.journal.store.sessions(page).await? {
            let (session, sequence, latest) = match found {
                Ok(stored) => (stored.session.clone(), stored.sequence, decode(&stored).ok()),
                Err(StoreError::Damaged { session, sequence, .. }) => (session, sequence, None),
                Err(other) => return Err(other.into()),
            };
            sessions.push(summary(session, latest.as_ref()));
            last = Some(sequence);
        }
        Ok(SessionList { next: last.filter(|_| sessions.len() == limit), sessions })
    }

    pub(crate) async fn records(&self, session: &str) -> Result<Vec<(u64, Record)>, Error> {
        Some(self.shared.journal.read(session, Span::All).await?)
            .filter(|it| !it.is_empty())
            .ok_or_else(|| Error::no_session(session))
    }

    pub async fn history(&self, session: &str) -> Result<History, Error> {
        let (records, session) = (self.records(session).await?, Name::from(session));
        let turns = exchanges(&session, &records, 0);
        let used = turns.iter().flat_map(|it| &it.turn.models).fold(Usage::default(), |sum, it| sum.plus(it.usage));
        Ok(History { turns, used, summary: summary(session, records.last().map(|it| &it.1)) })
    }

    /// Runs a session's journal through the engine again. With `from`, it starts at the last checkpoint before that turn.
    pub async fn replay(&self, id: &str, from: Option<u64>) -> Result<Replay, Error> {
        let (records, id, from) = (self.records(id).await?, Name::from(id), from.unwrap_or(1));
        let turns = records.split_inclusive(|(_, record)| record.standing().is_some()).count() as u64;
        if !(1..=turns).contains(&from) {
            return Err(Error::new(
                Code::InvalidInput,
                format!("session `{id}` has turns 1 to {turns}, and no turn {from}"),
            ));
        }
        let mut checkpoints = records
            .iter()
            .enumerate()
            .filter_map(|(index, (_, record))| Some((index + 1, record.checkpoint.as_deref()?)));
        let (start, mut session) =
            checkpoints.rfind(|(_, it)| it.turn() < from).map_or((0, Session::default()), |(at, it)| (at, it.clone()));
        let (checkpoint, mut end, mut divergence) = (session.turn(), start, None);
        for (position, record) in &records[start..] {
            let workflow = self.shared.journal.version(&id, &record.version).await?;
            divergence = wf_engine::replay(&workflow, &mut session, record, *position).err();
            if divergence.is_some() {
                break;
            }
            end += 1;
        }
        let mut turns = exchanges(&id, &records[start..end], checkpoint);
        turns.retain(|it| it.turn.turn >= from);
        Ok(Replay {
            session: id,
            matches: divergence.is_none(),
            checkpoint: Some(checkpoint).filter(|turn| *turn > 0),
            turns,
            divergence,
        })
    }
}
