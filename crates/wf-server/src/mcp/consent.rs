//! A confirmation as a form for the client's user, and what counts as their answer.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::json;
use subtle::ConstantTimeEq;
use wf_lang::Json;
use wf_runtime::{Code, Error, Worker};

use super::conversation::Place;

/// The name of the form's one field, and of the form among a result's requests.
pub(super) const KEY: &str = "confirm";

pub(super) struct Question {
    /// The turn that put it. An answer counts for nothing that was asked later.
    pub(super) turn: u64,
    pub(super) text: String,
}

/// Why there is neither a yes nor a no.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Unanswered {
    CannotAsk,
    Dismissed,
    TooLate,
    Stopping,
}

impl Question {
    /// Some clients accept a form with no field unseen, or fill in its defaults. This one needs a choice.
    pub(super) fn form(&self) -> Json {
        let field = json!({"type": "boolean", "title": "Yes, go ahead"});
        json!({"message": self.text, "requestedSchema": {"type": "object", "properties": {KEY: field}, "required": [KEY]}})
    }
}

/// Whether the user agrees, by the result of that form.
pub(super) fn read(result: &Json) -> Result<bool, Unanswered> {
    match (result["action"].as_str(), &result["content"][KEY]) {
        (Some("accept"), Json::Bool(agrees)) => Ok(*agrees),
        (Some("decline"), _) => Ok(false),
        _ => Err(Unanswered::Dismissed),
    }
}

/// An open question, which the client holds for the worker. It is signed, so the client cannot make it another's.
#[derive(Serialize, Deserialize)]
pub(super) struct Ticket {
    pub(super) place: Place,
    pub(super) turn: u64,
    /// In Unix milliseconds.
    expires: u64,
}

fn millis_from_now(later: Duration) -> u64 {
    let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    now.saturating_add(later).as_millis().try_into().unwrap_or(u64::MAX)
}

async fn signature(content: &str, sender: &str, worker: &Worker) -> Result<String, Error> {
    worker.signature(&json!({"mcp_question": content, "sender": sender})).await
}

impl Ticket {
    pub(super) fn new(place: Place, turn: u64, lasts: Duration) -> Self {
        Self { place, turn, expires: millis_from_now(lasts) }
    }

    pub(super) fn has_expired(&self) -> bool {
        millis_from_now(Duration::ZERO) > self.expires
    }

    pub(super) async fn seal(&self, sender: &str, worker: &Worker) -> Result<String, Error> {
        let content = json!(self).to_string();
        Ok(format!("{}.{content}", signature(&content, sender, worker).await?))
    }

    pub(super) async fn open(sealed: &str, sender: &str, worker: &Worker) -> Result<Self, Error> {
        let (given, content) = sealed.split_once('.').unwrap_or_default();
        let is_signed = signature(content, sender, worker).await?.as_bytes().ct_eq(given.as_bytes());
        match serde_json::from_str(content) {
            Ok(ticket) if is_signed.into() => Ok(ticket),
            _ => Err(Error::new(Code::InvalidInput, "this `requestState` was not given to this client")),
        }
    }
}
