//! Where many sessions went, where they stopped, and what was not understood.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use wf_engine::Event;
use wf_lang::{Exit, Language, Name, Usage, Workflow};

use crate::meanings::{self, Meaning};
use crate::trip::{Fate, Grasp, Heard, Spot, Trip};
use crate::{Place, Recording, Sight};

const MAX_MISSES: usize = 200;
const MAX_SPENDERS: usize = 10;

/// Each count is of sessions, but for `messages` and `misses`.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Traffic {
    /// The one whose states and edges the counts are given by. Those of other versions count by their names.
    pub version: Name,
    /// Forks do not count.
    pub sessions: u64,
    /// Those among them that stop replaying somewhere, and count up to there.
    pub diverging: u64,
    /// By flow, and by a state's index.
    pub flows: BTreeMap<Name, BTreeMap<usize, StateTraffic>>,
    /// The states that `version` no longer has, by flow and name.
    pub removed: BTreeMap<Name, BTreeMap<Name, StateTraffic>>,
    pub messages: u64,
    /// How many of the messages were not understood.
    pub misses: u64,
    /// The latest 200 of them, the latest first.
    pub missed: Vec<Miss>,
    /// What any message can mean: the flows that users may start, and the `faq` entries.
    pub routes: Vec<Meaning>,
    /// The 10 sessions that have used most of their LLMs. Forks count, since their calls are paid for.
    pub spenders: Vec<Spender>,
}

/// `entered` is the sum of `went_on`, `waiting`, `dropped`, `within`, `ended` and `other`.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct StateTraffic {
    pub entered: u64,
    pub went_on: u64,
    /// A task stands here now.
    pub waiting: u64,
    /// A task stopped short here, while it waited or by an edge to an ending.
    pub dropped: u64,
    /// A task waits or has ended in the sub-flow that this state runs.
    pub within: u64,
    /// The state is an ending.
    pub ended: u64,
    /// A correction or a restart took the task elsewhere, or the session does not replay.
    pub other: u64,
    /// `dropped` by the task's outcome.
    pub dropped_by: BTreeMap<Name, u64>,
    /// How many took each exit, at least once.
    pub left_by: BTreeMap<String, u64>,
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
    /// Null between tasks, and at a state that has been removed.
    pub place: Option<Place>,
    /// The session's, unless that is the one that the workflow is written in.
    pub language: Option<Language>,
    /// What it can mean at its state, beside the `routes`.
    pub labels: Vec<Meaning>,
    /// The meaning that has this text among its examples by now.
    pub example_of: Option<Name>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Spender {
    pub session: Name,
    pub used: Usage,
}

/// Whose sessions are counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Versions {
    All,
    OnlyThis,
}

/// Adds sessions up to their [`Traffic`].
pub struct TrafficCounter {
    workflow: Arc<Workflow>,
    versions: Versions,
    traffic: Traffic,
}

impl StateTraffic {
    fn count(&mut self, fate: Fate) {
        self.entered += 1;
        match fate {
            Fate::Other => self.other += 1,
            Fate::WentOn => self.went_on += 1,
            Fate::Ended => self.ended += 1,
            Fate::Within => self.within += 1,
            Fate::Waiting => self.waiting += 1,
            Fate::Dropped(reason) => {
                self.dropped += 1;
                *self.dropped_by.entry(reason).or_default() += 1;
            }
        }
    }
}

impl TrafficCounter {
    pub fn new(workflow: Arc<Workflow>, versions: Versions) -> Self {
        let (version, routes) = (workflow.hash.clone(), meanings::routes(&workflow));
        Self { workflow, versions, traffic: Traffic { version, routes, ..Traffic::default() } }
    }

    pub fn finish(self) -> Traffic {
        self.traffic
    }

    pub fn add(&mut self, recording: Recording) {
        let only = (self.versions == Versions::OnlyThis).then(|| self.workflow.hash.clone());
        let counts = |it: &Workflow| it.name == self.workflow.name && only.as_ref().is_none_or(|only| it.hash == *only);
        if !recording.records.iter().any(|it| counts(&it.0)) {
            return;
        }
        self.add_spender(&recording);
        if recording.is_fork() {
            return;
        }
        let Trip { states, edges, mut messages, diverges, .. } = Trip::of(&recording, only.as_ref());
        self.traffic.sessions += 1;
        self.traffic.diverging += u64::from(diverges);
        self.traffic.messages += messages.len() as u64;
        states.into_iter().for_each(|(spot, fate)| self.state(&spot).count(fate));
        let exits: BTreeSet<_> = edges.iter().filter_map(|it| Some((&it.0, self.exit(&it.0, it.1, &it.2)?))).collect();
        exits.into_iter().for_each(|(spot, exit)| *self.state(spot).left_by.entry(exit.id()).or_default() += 1);
        messages.retain(|it| it.grasp != Grasp::Understood);
        if !messages.is_empty() {
            self.add_misses(&recording.masked(Sight::Masked), messages);
        }
    }

    fn state(&mut self, spot: &Spot) -> &mut StateTraffic {
        let Traffic { flows, removed, .. } = &mut self.traffic;
        match spot.find(&self.workflow) {
            Some((id, _)) => flows.entry(spot.flow.clone()).or_default().entry(id.index()).or_default(),
            None => removed.entry(spot.flow.clone()).or_default().entry(spot.state.clone()).or_default(),
        }
    }

    /// The edge of this version that stands for one which led to `target`. Cases may have changed their places.
    fn exit(&self, spot: &Spot, taken: Exit, target: &Name) -> Option<Exit> {
        let (flow, (_, state)) = (self.workflow.flows.get(&spot.flow)?, spot.find(&self.workflow)?);
        let mut exits = state.action.exits();
        exits.sort_by_key(|(exit, _)| *exit != taken);
        let leads_there = exits.iter().find(|(_, to)| flow.state(*to).is_some_and(|it| it.name == *target));
        let is_listed = matches!(taken, Exit::Case(_) | Exit::Any(_) | Exit::Changed(_) | Exit::Label(_) | Exit::On(_));
        leads_there.or(exits.first().filter(|it| it.0 == taken && !is_listed)).map(|it| it.0)
    }

    fn add_spender(&mut self, recording: &Recording) {
        let mut used = Usage::default();
        for turn in recording.turns() {
            // What came before a fork was paid for by its original.
            if matches!(turn.input(), Some(Event::Fork { .. })) {
                used = Usage::default();
            }
            used = turn.view(&recording.session).models.iter().fold(used, |sum, it| sum.plus(it.usage));
        }
        if used.calls > 0 {
            let spenders = &mut self.traffic.spenders;
            spenders.push(Spender { session: recording.session.clone(), used });
            spenders.sort_by_key(|it| std::cmp::Reverse((it.used.cost, it.used.tokens())));
            spenders.truncate(MAX_SPENDERS);
        }
    }

    fn add_misses(&mut self, shown: &Recording, misses: Vec<Heard>) {
        let (mut turns, workflow) = (shown.turns(), self.workflow.clone());
        for Heard { turn: number, spot, language, .. } in misses {
            let Some(turn) = turns.find(|it| it.number == number) else { break };
            let Some(Event::Message { text, .. }) = turn.input() else { continue };
            self.traffic.misses += 1;
            spot.iter().for_each(|it| self.state(it).misses += 1);
            let at = spot.as_ref().and_then(|it| Some((&it.flow, it.find(&workflow)?.0)));
            let edition = workflow.edition(language);
            self.traffic.missed.push(Miss {
                session: shown.session.clone(),
                turn: number,
                at: turn.time(),
                text: text.clone(),
                place: at.and_then(|(flow, id)| Place::of(&workflow, flow, id)),
                language: language.filter(|_| !std::ptr::eq(edition, &*workflow)),
                labels: at.map(|(flow, id)| meanings::labels(&workflow, flow, id)).unwrap_or_default(),
                example_of: meanings::example_of(edition, at, text),
            });
        }
        self.traffic.missed.sort_by_key(|it| std::cmp::Reverse((it.at, it.turn)));
        self.traffic.missed.truncate(MAX_MISSES);
    }
}
