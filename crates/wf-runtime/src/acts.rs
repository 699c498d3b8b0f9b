//! What operators do to a session. Each act is a turn, and the journal records whose it was.

use schemars::JsonSchema;
use serde::Deserialize;
use wf_engine::{Event, Operation, Turn};
use wf_lang::{Json, Name};

use crate::input::{check_id, check_storable, stamp};
use crate::job::{Act, Job};
use crate::live::Live;
use crate::{Code, Error, Input, Origin, Worker};

const MAX_NOTE_BYTES: usize = 8 << 10;
/// The role of those who may reply in a session that is with a person, and hand it back.
pub const HANDOFF_ROLE: &str = "handoff";

/// Who acts, as the caller has established.
#[derive(Clone, Debug)]
pub struct Authority {
    name: String,
    /// `None` for every role.
    roles: Option<Vec<String>>,
}

impl Authority {
    /// May do everything.
    pub fn full(name: impl Into<String>) -> Self {
        Self { name: name.into(), roles: None }
    }

    /// May decide the approvals of these roles, and with [`HANDOFF_ROLE`] take handoffs.
    pub fn with_roles(name: impl Into<String>, roles: Vec<String>) -> Self {
        Self { name: name.into(), roles: Some(roles) }
    }

    pub fn is_full(&self) -> bool {
        self.roles.is_none()
    }

    /// `None` for every role.
    pub fn roles(&self) -> Option<&[String]> {
        self.roles.as_deref()
    }

    pub(crate) fn has(&self, role: &str) -> bool {
        self.roles.as_ref().is_none_or(|roles| roles.iter().any(|it| it == role))
    }

    pub(crate) fn checked_signature(&self, by: Option<String>) -> Result<String, Error> {
        by.as_deref().map_or(Ok(()), |by| check_id("`by`", by)).map(|()| self.signed(by))
    }

    /// The authority is checked, and a person's name only claimed, so the journal keeps both.
    fn signed(&self, by: Option<String>) -> String {
        by.map_or(self.name.clone(), |by| format!("{}:{by}", self.name))
    }
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Approval {
    pub request: String,
    pub approve: bool,
    /// Makes a resend harmless: it gets the same turn back.
    pub id: Option<String>,
    /// The person behind the token, for the journal.
    pub by: Option<String>,
    pub note: Option<String>,
}

/// What an operator found out about a write whose outcome was unknown.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Resolution {
    pub request: String,
    pub happened: bool,
    #[serde(default)]
    pub result: Json,
    pub id: Option<String>,
    pub by: Option<String>,
    pub note: Option<String>,
}

/// What the person who has taken over says to the user.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct PersonReply {
    pub text: String,
    pub id: Option<String>,
    pub by: Option<String>,
    pub note: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct HandBack {
    /// Allows new guesses, and new tries at the `Retry`s with shared counters.
    pub reset_counters: bool,
    pub id: Option<String>,
    pub by: Option<String>,
    pub note: Option<String>,
}

/// To cancel or restart a session's tasks.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct TaskOrder {
    /// Only if the session is still on this version: its hash, or the beginning of that.
    pub version: Option<Name>,
    pub id: Option<String>,
    pub by: Option<String>,
    pub note: Option<String>,
}

impl Act {
    /// Against the session as it stands when the act's turn has come.
    pub(crate) fn check(&self, live: &Live) -> Result<(), Error> {
        if let Some(version) =
            self.version.as_ref().filter(|it| it.is_empty() || !live.workflow.hash.starts_with(&***it))
        {
            let message = format!("the session is on version {}, not {version}", live.workflow.hash);
            return Err(Error::new(Code::WrongState, message));
        }
        let Authority { name, roles: Some(_) } = &self.authority else { return Ok(()) };
        let needed: Name = match &self.event {
            Event::Approval { request, .. } => {
                // The engine refuses a request that is not pending.
                let pending = live.session.requests().into_iter().find(|it| it.id == *request);
                let Some(role) = pending.and_then(|it| it.role) else { return Ok(()) };
                role
            }
            Event::Operation { operation: Operation::Reply(_) | Operation::HandBack { .. }, .. } => HANDOFF_ROLE.into(),
            _ => return Err(Error::new(Code::Forbidden, "only an admin may do this")),
        };
        match self.authority.has(&needed) {
            true => Ok(()),
            false => Err(Error::new(Code::Forbidden, format!("this needs the role `{needed}`, which `{name}` lacks"))),
        }
    }
}

impl Worker {
    pub async fn approve(&self, session: &str, approval: Approval, authority: &Authority) -> Result<Turn, Error> {
        let Approval { request, approve, id, by, note } = approval;
        self.act(session, Event::Approval { request, approve, by: authority.signed(by), note }, id, None, authority)
            .await
    }

    pub async fn resolve(&self, session: &str, resolution: Resolution, authority: &Authority) -> Result<Turn, Error> {
        let Resolution { request, happened, result, id, by, note } = resolution;
        check_storable(&result)?;
        let event = Event::Resolution { request, happened, result, by: authority.signed(by), note };
        self.act(session, event, id, None, authority).await
    }

    pub async fn reply(&self, session: &str, reply: PersonReply, authority: &Authority) -> Result<Turn, Error> {
        let PersonReply { text, id, by, note } = reply;
        Input::text(text.as_str()).check(session, Origin::LOCAL, self.parts.max_message_bytes)?;
        let event = Event::Operation { operation: Operation::Reply(text), by: authority.signed(by), note };
        self.act(session, event, id, None, authority).await
    }

    pub async fn hand_back(&self, session: &str, hand_back: HandBack, authority: &Authority) -> Result<Turn, Error> {
        let HandBack { reset_counters, id, by, note } = hand_back;
        self.order(
            session,
            Operation::HandBack { reset_counters },
            TaskOrder { version: None, id, by, note },
            authority,
        )
        .await
    }

    /// Ends the session's tasks, and tells the user.
    pub async fn cancel(&self, session: &str, order: TaskOrder, authority: &Authority) -> Result<Turn, Error> {
        self.order(session, Operation::Cancel, order, authority).await
    }

    /// Begins the session's tasks again on the current version, with their answers and without consent.
    pub async fn restart(&self, session: &str, order: TaskOrder, authority: &Authority) -> Result<Turn, Error> {
        self.order(session, Operation::Restart, order, authority).await
    }

    async fn order(
        &self,
        session: &str,
        operation: Operation,
        order: TaskOrder,
        authority: &Authority,
    ) -> Result<Turn, Error> {
        let TaskOrder { version, id, by, note } = order;
        self.act(session, Event::Operation { operation, by: authority.signed(by), note }, id, version, authority).await
    }

    async fn act(
        &self,
        session: &str,
        event: Event,
        id: Option<String>,
        version: Option<Name>,
        authority: &Authority,
    ) -> Result<Turn, Error> {
        id.as_deref().map_or(Ok(()), |id| check_id("`id`", id))?;
        if let Event::Approval { by, note, .. }
        | Event::Resolution { by, note, .. }
        | Event::Operation { by, note, .. } = &event
        {
            check_id("`by`", by)?;
            if note.as_ref().is_some_and(|note| note.len() > MAX_NOTE_BYTES) {
                return Err(Error::new(Code::TooLarge, format!("`note` is longer than {MAX_NOTE_BYTES} bytes")));
            }
        }
        let (stamp, at) = (id.map(|id| stamp(id, &event, true)), self.parts.journal.now().as_millisecond());
        self.ask(session, Ok(Job::Act(Act { event, stamp, authority: authority.clone(), version, at }))).await
    }
}
