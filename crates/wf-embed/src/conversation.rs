use serde_json::{Value, json};

use crate::Error;

/// What a user, or the program on a user's behalf, sends a session.
#[derive(Clone, Debug)]
pub struct Input(pub(crate) wf_runtime::Input);

impl Input {
    pub fn text(text: impl Into<String>) -> Self {
        Self(wf_runtime::Input::text(text))
    }

    /// Any input of the HTTP API, such as `{"start": "refund"}`, `{"confirm": true, "after": 2}` or a signal.
    ///
    /// It has a backend's rights, and may hold `facts`. So never pass on JSON that a user wrote.
    pub fn from_json(input: &Value) -> Result<Self, Error> {
        wf_runtime::Input::parse(input.to_string().as_bytes()).map(Self).map_err(Error::of)
    }

    /// Makes sending it again harmless: it gets the same turn back.
    pub fn id(mut self, id: impl Into<String>) -> Self {
        self.0.id = Some(id.into());
        self
    }

    /// The turn that the user was looking at. Without it, a yes answers whatever is pending when its turn comes.
    pub fn after(mut self, turn: u64) -> Self {
        self.0.after = Some(turn);
        self
    }

    /// The session's language from here on, as a BCP 47 tag such as `es` or `fr-CA`.
    pub fn language(mut self, tag: &str) -> Result<Self, Error> {
        self.0.language = Self::from_json(&json!({"language": tag}))?.0.language;
        Ok(self)
    }

    /// Which workflow a new session belongs to, if the worker has several.
    pub fn workflow(mut self, name: &str) -> Self {
        self.0.workflow = Some(name.into());
        self
    }
}

/// A reply. It is on disk.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Turn {
    pub session: String,
    /// Counted from 1.
    pub number: u64,
    pub say: Vec<String>,
    /// The id of the approval, or of the write with an unknown outcome, that the session waits for.
    pub request: Option<String>,
    whole: Box<wf_engine::Turn>,
}

impl Turn {
    pub(crate) fn of(turn: wf_engine::Turn) -> Self {
        let (session, say, request) = (turn.session.to_string(), turn.say.clone(), turn.expects.request.clone());
        Self { session, number: turn.turn, say, request, whole: turn.into() }
    }

    /// As a client of the HTTP API gets it: with `flow`, `state`, `expects`, `data` and `ended`.
    pub fn for_user(&self) -> Value {
        json!(self.whole.clone().for_client())
    }

    /// Also with `slots` and `calls`, which can hold what the user has no right to see.
    pub fn for_operator(&self) -> Value {
        json!(self.whole)
    }
}
