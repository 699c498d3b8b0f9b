//! A session as operators see it.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wf_engine::{Event, Reading, Step, Turn};
use wf_lang::{Json, Name, Usage};

use crate::personal::leaves;
use crate::requests::{self, Closed, ResultType};
use crate::{Recording, Sight, Summary};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct History {
    #[serde(flatten)]
    pub summary: Summary,
    /// While the session is with a person: the summary that it was handed over with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub handoff: Option<String>,
    /// By the id of each request about an unknown outcome: what an operator has to give if the write happened.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub results: BTreeMap<String, ResultType>,
    /// What its spans have as `gen_ai.conversation.id`, in place of its id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alias: Option<Name>,
    /// Of its LLMs, in all.
    pub used: Usage,
    pub turns: Vec<Exchange>,
}

/// A turn with what led to it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Exchange {
    #[schemars(with = "Option<String>")]
    pub at: Option<Timestamp>,
    /// An event of the journal.
    #[schemars(with = "Json")]
    pub input: Option<Event>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<Json>")]
    pub readings: Vec<Reading>,
    /// In a history, the requests that the turn ended.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub closed: Vec<Closed>,
    #[serde(flatten)]
    pub turn: Turn,
}

impl Recording {
    pub fn history(self, sight: Sight) -> History {
        let alias = self.records.first().and_then(|(_, first)| crate::alias(&self.session, first));
        let shown = self.masked(sight);
        let turns = shown.exchanges_for_operators();
        let used = turns.iter().flat_map(|it| &it.turn.models).fold(Usage::default(), |sum, it| sum.plus(it.usage));
        let handoff = crate::brief::handoff(&turns).map(str::to_owned);
        let latest = shown.records.iter().map(|it| &it.1).rfind(|record| !record.steps.is_empty());
        let mut summary = Summary::of(shown.session.clone(), latest);
        summary.updated = summary.updated.or(turns.last().and_then(|it| it.at));
        let version = shown.records.last().map(|it| &it.0);
        let results = version.map(|it| requests::result_types(it, &summary.requests)).unwrap_or_default();
        History { summary, handoff, results, alias, used, turns }
    }

    /// The brief is masked, whatever the `sight`.
    pub fn history_with_brief(self, sight: Sight) -> History {
        let brief = self.brief(&[]);
        let mut history = self.history(sight);
        history.summary.brief = Some(brief);
        history
    }

    /// Its messages, replies, slots and calls' arguments, for a search. They are masked, or a search could guess them.
    pub fn texts(self) -> BTreeSet<String> {
        self.masked(Sight::Masked).texts_as_they_stand()
    }

    /// For a recording that is masked already.
    pub(crate) fn texts_as_they_stand(&self) -> BTreeSet<String> {
        let mut texts = BTreeSet::new();
        for Exchange { input, turn, .. } in self.exchanges() {
            let calls = turn.calls.iter().flatten().map(|it| &it.args);
            turn.slots.iter().flat_map(|it| it.values()).chain(calls).for_each(|it| leaves(it, &mut texts));
            texts.extend(turn.say);
            if let Some(Event::Message { text, .. }) = input {
                texts.insert(text);
            }
        }
        texts
    }

    pub(crate) fn exchanges(&self) -> Vec<Exchange> {
        let reading = |Step(event, _): &Step| if let Event::Reading(it) = event { Some(it.clone()) } else { None };
        let exchanges = self.turns().map(|turn| Exchange {
            at: turn.time(),
            input: turn.input().cloned(),
            readings: turn.steps().filter_map(reading).collect(),
            closed: Vec::new(),
            turn: turn.view(&self.session),
        });
        exchanges.collect()
    }

    /// With what a turn does not tell by itself.
    pub(crate) fn exchanges_for_operators(&self) -> Vec<Exchange> {
        let (mut exchanges, mut pending, mut made) = (self.exchanges(), Vec::new(), BTreeMap::new());
        for exchange in &mut exchanges {
            exchange.close(&pending);
            exchange.writes().for_each(|tool| *made.entry(tool.clone()).or_default() += 1);
            exchange.complete_handoff(&made);
            pending.clone_from(&exchange.turn.requests);
        }
        exchanges
    }
}
