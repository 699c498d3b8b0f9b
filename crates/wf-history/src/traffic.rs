//! Where many sessions went on one version, where they stopped, and what was not understood.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use wf_engine::{Effect, Event, Kind, Session, Visit};
use wf_lang::{Name, Usage};

use crate::recording::{RecordedStep, Retaker};
use crate::{Place, Recording, Sight};

const MAX_MISSES: usize = 200;
const MAX_SPENDERS: usize = 10;

/// Each count is of sessions, but for `misses`.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Traffic {
    pub version: Name,
    /// Those that have a turn on this version. Forks do not count.
    pub sessions: u64,
    /// Those among them that stop replaying somewhere, and count up to there.
    pub diverging: u64,
    /// By flow, and by a state's index.
    pub flows: BTreeMap<Name, BTreeMap<usize, StateTraffic>>,
    pub messages: u64,
    /// How many of the messages were not understood.
    pub misses: u64,
    /// The latest 200 of them, the latest first.
    pub missed: Vec<Miss>,
    /// The 10 sessions that have used most of their LLMs.
    pub spenders: Vec<Spender>,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct StateTraffic {
    pub entered: u64,
    /// By exit.
    pub left_by: BTreeMap<String, u64>,
    /// The user has not answered it yet.
    pub waiting: u64,
    /// A task ended while it waited here: it was cancelled, went to a person, or ran out of time.
    pub dropped: u64,
    /// Messages that were not understood here.
    pub misses: u64,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Miss {
    pub session: Name,
    pub turn: u64,
    #[schemars(with = "Option<String>")]
    pub at: Option<Timestamp>,
    pub text: String,
    /// Null between tasks.
    pub place: Option<Place>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Spender {
    pub session: Name,
    pub used: Usage,
}

/// What one session adds.
#[derive(Default)]
struct Trip {
    visits: BTreeSet<Visit>,
    drops: BTreeSet<(Name, usize)>,
    messages: u64,
    misses: Vec<(u64, Option<Place>)>,
    waiting: Option<Place>,
    used: Usage,
    diverges: bool,
}

impl Recording {
    fn trip(&self, version: &Name) -> Trip {
        let (mut trip, mut retaker) = (Trip::default(), Retaker::default());
        for turn in self.turns() {
            let is_message = matches!(turn.input(), Some(Event::Message { .. }));
            trip.messages += u64::from(is_message && turn.records.iter().any(|it| it.0.hash == *version));
            for recorded @ RecordedStep { workflow, step, .. } in turn.recorded_steps() {
                let place = |session: &Session| session.places().last().and_then(|it| Place::of(workflow, it.0, it.1));
                let (before, task) = (place(&retaker.session), retaker.session.places().next().map(|it| it.0.clone()));
                let Some(explanation) = retaker.explain(recorded) else {
                    return Trip { diverges: true, waiting: None, ..trip };
                };
                (trip.used, trip.waiting) = (retaker.session.used(), None);
                if workflow.hash != *version {
                    continue;
                }
                let has_left = explanation.visits.iter().any(|it| it.exit.is_some());
                let has_ended =
                    step.1.iter().any(|it| matches!(it, Effect::Ended(it) if Some(&it.flow) == task.as_ref()));
                trip.drops.extend(before.clone().filter(|_| has_ended && !has_left).map(|it| (it.flow, it.index)));
                trip.misses.extend((explanation.is_missed && is_message).then_some((turn.number, before)));
                trip.visits.extend(explanation.visits);
                if let Some(Effect::Reply(standing)) = step.1.last()
                    && matches!(standing.expects.kind, Kind::Request | Kind::Slot | Kind::Confirm | Kind::Choice)
                {
                    trip.waiting = place(&retaker.session);
                }
            }
        }
        trip
    }
}

impl Traffic {
    pub fn new(version: Name) -> Self {
        Self { version, ..Self::default() }
    }

    fn state(&mut self, flow: &Name, index: usize) -> &mut StateTraffic {
        self.flows.entry(flow.clone()).or_default().entry(index).or_default()
    }

    pub fn add(&mut self, recording: Recording) {
        let records = || recording.records.iter().map(|it| &it.1);
        if records().all(|it| it.version != self.version) || records().any(|it| !it.ancestors.is_empty()) {
            return;
        }
        let trip = recording.trip(&self.version);
        self.sessions += 1;
        self.diverging += u64::from(trip.diverges);
        self.messages += trip.messages;
        for Visit { flow, state, exit } in &trip.visits {
            let state = self.state(flow, state.index());
            *exit.map_or(&mut state.entered, |exit| state.left_by.entry(exit.id()).or_default()) += 1;
        }
        trip.drops.iter().for_each(|(flow, index)| self.state(flow, *index).dropped += 1);
        trip.waiting.iter().for_each(|it| self.state(&it.flow, it.index).waiting += 1);
        if trip.used.calls > 0 {
            self.spenders.push(Spender { session: recording.session.clone(), used: trip.used });
            self.spenders.sort_by_key(|it| std::cmp::Reverse((it.used.cost, it.used.tokens())));
            self.spenders.truncate(MAX_SPENDERS);
        }
        if !trip.misses.is_empty() {
            self.add_misses(&recording.masked(Sight::Masked), trip.misses);
        }
    }

    fn add_misses(&mut self, shown: &Recording, misses: Vec<(u64, Option<Place>)>) {
        let mut turns = shown.turns();
        for (number, place) in misses {
            let Some(turn) = turns.find(|it| it.number == number) else { break };
            let Some(Event::Message { text, .. }) = turn.input() else { continue };
            self.misses += 1;
            place.iter().for_each(|it| self.state(&it.flow, it.index).misses += 1);
            let (session, text) = (shown.session.clone(), text.clone());
            self.missed.push(Miss { session, turn: number, at: turn.time(), text, place });
        }
        self.missed.sort_by_key(|it| std::cmp::Reverse((it.at, it.turn)));
        self.missed.truncate(MAX_MISSES);
    }
}
