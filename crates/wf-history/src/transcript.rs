//! A session as its user saw it.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use wf_engine::{Command, Event, Expects, Record, Repair, Standing, Turn, Typed};
use wf_lang::{Json, Name};

use crate::recording::{is_preamble, time};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Transcript {
    pub session: Name,
    /// Oldest first.
    pub messages: Vec<Message>,
    /// The `after` that gives the next page.
    pub next: Option<u64>,
    /// The session's latest turn, and what that expects.
    pub turn: u64,
    pub expects: Expects,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Message {
    pub turn: u64,
    #[schemars(with = "Option<String>")]
    pub at: Option<Timestamp>,
    pub from: Speaker,
    /// The input's `id`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The text only lists the options that its turn expected.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub listing: bool,
    /// A typed input, without its facts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub typed: Option<Json>,
    /// What a state chose to show.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data: Option<Json>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Speaker {
    User,
    Wf,
    Person,
}

/// In the fields of an input. `None` if it has only facts, or only opens the session.
fn as_sent(typed: &Typed, turn: u64) -> Option<Json> {
    let mut sent = json!({});
    for command in &typed.commands {
        match command {
            Command::Start { flow, fill, .. } => {
                sent["start"] = json!(flow);
                fill.iter().for_each(|(slot, value)| sent["fill"][&**slot] = value.clone());
            }
            Command::Fill { slot, value } => sent["fill"][&**slot] = value.clone(),
            Command::Repair(Repair::Greeting) if turn == 1 => {}
            Command::Repair(Repair::Cancel) => sent["cancel"] = true.into(),
            Command::Repair(repair) => sent["repair"] = json!(repair),
            Command::Label(label) => sent["label"] = json!(label),
            Command::Topic(topic) => sent["topic"] = json!(topic),
            _ => {}
        }
    }
    typed.confirm.into_iter().for_each(|agrees| sent["confirm"] = agrees.into());
    Some(sent).filter(|it| *it != json!({}))
}

impl Transcript {
    /// With no message yet. `latest` is where the session's latest turn left it.
    pub fn new(session: Name, latest: Standing) -> Self {
        Self { session, messages: Vec::new(), next: None, turn: latest.turn, expects: latest.expects }
    }

    /// Adds the messages of a turn, as far as its records have come.
    pub fn add(&mut self, number: u64, records: &[Record]) {
        let turn = Turn::of_records(self.session.clone(), records.iter());
        let from = if turn.from_person { Speaker::Person } else { Speaker::Wf };
        let at = records.iter().filter(|it| !it.steps.is_empty()).find_map(time);
        let blank = Message { turn: number, at, from, id: None, text: None, listing: false, typed: None, data: None };
        let theirs = Message { from: Speaker::User, id: turn.id, ..blank.clone() };
        let input = records.iter().flat_map(|it| &it.steps).map(|step| &step.0).find(|it| !is_preamble(it));
        self.messages.extend(match input {
            Some(Event::Message { text, .. }) => Some(Message { text: Some(text.clone()), ..theirs }),
            Some(Event::Typed(typed)) => as_sent(typed, number).map(|it| Message { typed: Some(it), ..theirs }),
            _ => None,
        });
        // A turn's words are the user's only once it has ended.
        if turn.slots.is_some() {
            for (index, text) in turn.say.into_iter().enumerate() {
                self.messages.push(Message { text: Some(text), listing: turn.listing == Some(index), ..blank.clone() });
            }
            self.messages.extend(turn.data.into_iter().map(|data| Message { data: Some(data), ..blank.clone() }));
        }
    }
}
