//! A turn as clients see it. It is read off the journal's steps, so it cannot disagree with them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wf_lang::{Json, Name};

use crate::{
    Attempt, Denial, Effect, Ended, Event, Expects, Failure, FailureKind, Fills, Ground, Operation, Outcome, Record,
    Request, Step, Verdict, is_default,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Turn {
    pub session: Name,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    pub turn: u64,
    pub say: Vec<String>,
    /// The index of the entry of `say` that only lists `expects.options`. A client that shows buttons leaves it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listing: Option<usize>,
    /// A person, and not the workflow, wrote `say`.
    #[serde(skip_serializing_if = "is_default")]
    pub from_person: bool,
    /// Why an input that had been acknowledged was not carried out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refused: Option<String>,
    /// What the turn's states chose to `show`, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub data: Vec<Json>,
    pub flow: Option<Name>,
    pub state: Option<Name>,
    pub expects: Expects,
    pub ended: Vec<Ended>,
    /// The language that the engine spoke, if the session or its workflow has named one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<wf_lang::Language>,
    /// This and the fields below are for operators only. See [`Turn::for_client`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slots: Option<Fills>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calls: Option<Vec<CallView>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub requests: Vec<Request>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub handoff: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub denied: Vec<Denial>,
    /// Who gave each of the turn's readings: `parsers`, `embedded`, `multilingual`, `lexical`, `template` or an LLM.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub readers: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub models: Vec<Attempt>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CallView {
    pub tool: Name,
    pub args: Json,
    pub outcome: Verdict,
    /// It has not been answered yet, which is the only reason why its outcome is unknown.
    #[serde(default, skip_serializing_if = "is_default")]
    pub in_flight: bool,
    pub result: Json,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl Turn {
    /// The turn that these steps make. A call that they do not settle is in flight.
    pub fn of<'a>(session: Name, id: Option<String>, steps: impl IntoIterator<Item = &'a Step>) -> Self {
        let (mut turn, mut calls) = (Turn { session, id, ..Turn::default() }, Vec::new());
        let mut is_reserved = false;
        for Step(event, effects) in steps {
            turn.note_model(event, &mut is_reserved);
            match event {
                Event::Operation { operation: Operation::Reply(_), .. } => turn.from_person = true,
                // The value that was found may be a backend's.
                Event::Refusal(cause) => turn.refused = Some(cause.without_found().to_owned()),
                Event::Throttled { agent } => turn.denied.extend(calls.last().map(|call: &CallView| Denial {
                    target: call.tool.clone(),
                    ground: Ground::Rate,
                    agent: Some(agent.clone()),
                })),
                _ => {}
            }
            for effect in effects {
                match effect.clone() {
                    Effect::Say(text) => turn.say.push(text),
                    Effect::Show(data) => turn.data.push(data),
                    Effect::Ended(ended) => turn.ended.push(ended),
                    Effect::Handoff(summary) => turn.handoff = Some(summary),
                    Effect::Fault(cause) => turn.faults.push(cause.to_string()),
                    Effect::Denied(denial) => turn.denied.push(denial),
                    Effect::Call(call) if call.retries == 0 => {
                        calls.push(CallView {
                            tool: call.tool,
                            args: call.args,
                            outcome: Verdict::Unknown,
                            in_flight: true,
                            result: Json::Null,
                            key: call.key,
                            error: None,
                        });
                    }
                    Effect::Settled(settled) => {
                        let Some(call) = calls.last_mut() else { continue };
                        (call.outcome, call.error, call.in_flight) = (settled.outcome, settled.error, false);
                        if let (Verdict::Ok, Event::Outcome(Outcome::Ok(result))) = (settled.outcome, event) {
                            call.result = result.clone();
                        }
                    }
                    Effect::Reply(standing) => {
                        turn.language = standing.language;
                        turn.listing = standing.listing.and_then(|from_last| (0..turn.say.len()).nth_back(from_last));
                        (turn.turn, turn.flow, turn.state) = (standing.turn, standing.flow, standing.state);
                        (turn.expects, turn.slots, turn.requests) =
                            (standing.expects, Some(standing.slots), standing.requests);
                    }
                    Effect::Call(_) | Effect::Understand => {}
                }
            }
        }
        Turn { calls: Some(calls), ..turn }
    }

    /// The turn that these records make.
    pub fn of_records<'a>(session: Name, records: impl Iterator<Item = &'a Record> + Clone) -> Self {
        let id = records.clone().find_map(|record| record.input.as_ref()).map(|stamp| stamp.id.clone());
        Self::of(session, id, records.flat_map(|record| &record.steps))
    }

    /// A reservation stands for its call until the attempt is recorded, which after a crash it never is.
    fn note_model(&mut self, event: &Event, is_reserved: &mut bool) {
        match event {
            Event::Reading(reading) => self.readers.push(reading.reader.clone()),
            Event::Reserve { model, usage } => {
                let failure = Failure { kind: FailureKind::Unavailable, detail: "no outcome is recorded".into() };
                self.models.push(Attempt {
                    model: model.clone(),
                    usage: *usage,
                    failure: Some(failure),
                    ..Attempt::default()
                });
            }
            Event::Attempt(attempt) => {
                self.models.pop_if(|_| *is_reserved && attempt.usage.calls > 0);
                self.models.push(attempt.clone());
            }
            _ => {}
        }
        *is_reserved = matches!(event, Event::Reserve { .. });
    }

    /// Without the data that the user may not have earned the right to see.
    pub fn for_client(self) -> Self {
        let Self {
            session,
            id,
            turn,
            say,
            listing,
            from_person,
            refused,
            data,
            flow,
            state,
            expects,
            ended,
            language,
            ..
        } = self;
        let blank = Self::default();
        Self {
            session,
            id,
            turn,
            say,
            listing,
            from_person,
            refused,
            data,
            flow,
            state,
            expects,
            ended,
            language,
            ..blank
        }
    }
}
