//! The reasons for each step: what was read, which guards held with which values, and which edge was taken.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wf_engine::{Effect, Event, Explanation, Menu, Session, Step};
use wf_lang::{Json, Name, Workflow};

use crate::mask::Secrets;
use crate::recording::{RecordedStep, Retaker};
use crate::{Asked, NoSuchTurn, Recording, Sight};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Reasons {
    pub session: Name,
    pub turns: Vec<ReasonedTurn>,
    /// The turn from which the session does not replay, so that no reasons can be given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diverges_at: Option<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ReasonedTurn {
    pub turn: u64,
    #[schemars(with = "Option<String>")]
    pub at: Option<Timestamp>,
    pub steps: Vec<ReasonedStep>,
}

/// An event of the journal, the states that it made run, and its effects.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ReasonedStep {
    #[schemars(with = "Json")]
    pub event: Event,
    pub states: Vec<Passage>,
    #[schemars(with = "Vec<Json>")]
    pub effects: Vec<Effect>,
    /// What it put to a reader.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub asked: Option<Asked>,
    /// How long the reading, or the attempt at a call, took.
    #[serde(default)]
    pub millis: u64,
    /// The input was not understood, or was a question without an answer.
    #[serde(default)]
    pub missed: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Passage {
    pub flow: Name,
    pub state: Name,
    /// The state's among those of its flow.
    #[serde(default)]
    pub index: usize,
    pub guards: Vec<Guard>,
    /// Null if the state waits, calls or ends.
    pub edge: Option<String>,
    pub to: Option<Name>,
    /// What to show for `state`, `edge` and `to`, which may be names that the compiler made.
    pub title: String,
    pub edge_label: Option<String>,
    pub to_title: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Guard {
    /// If it is a rule's condition, its name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<Name>,
    pub guard: String,
    /// Null if it could not be evaluated.
    pub holds: Option<bool>,
    pub values: BTreeMap<String, Json>,
}

fn passages(workflow: &Workflow, Explanation { visits, tests, .. }: Explanation, secrets: &Secrets) -> Vec<Passage> {
    // Tests that come before any visit only found the task that a signal is for.
    let (mut passages, mut tests) = (Vec::<Passage>::new(), tests.into_iter().filter(|it| it.after > 0).peekable());
    for (count, visit) in (1..).zip(visits) {
        let Some((flow, state)) = workflow.flows.get(&visit.flow).and_then(|it| Some((it, it.state(visit.state)?)))
        else {
            continue;
        };
        if passages.last().is_none_or(|it| it.edge.is_some() || (&it.flow, &it.state) != (&flow.name, &state.name)) {
            passages.push(Passage {
                flow: visit.flow,
                state: state.name.clone(),
                index: visit.state.index(),
                guards: vec![],
                edge: None,
                to: None,
                title: state.title(),
                edge_label: None,
                to_title: None,
            });
        }
        let Some(passage) = passages.last_mut() else { continue };
        passage.edge = visit.exit.map(|exit| state.action.exit_name(exit));
        passage.edge_label = visit.exit.map(|exit| state.action.exit_label(exit, &|it| workflow.written(it.span)));
        passage.edge_label.iter_mut().for_each(|label| secrets.text(label));
        let target = visit.exit.and_then(|exit| flow.state(state.action.target(exit)?));
        (passage.to, passage.to_title) = target.map(|it| (it.name.clone(), it.title())).unzip();
        while let Some(mut test) = tests.next_if(|it| it.after == count) {
            let mut values: BTreeMap<_, _> = test.values.into_iter().map(|(name, it)| (name, it.to_json())).collect();
            values.iter_mut().for_each(|(name, value)| secrets.named(name, value));
            secrets.text(&mut test.guard);
            passage.guards.push(Guard { rule: test.rule, guard: test.guard, holds: test.holds, values });
        }
    }
    passages
}

impl ReasonedStep {
    /// `session` is as the step has left it, and the step has its secrets masked. `None` for bookkeeping.
    pub(crate) fn of(
        (workflow, session): (&Workflow, &Session),
        (Step(event, effects), millis): (&Step, u64),
        explanation: Explanation,
        secrets: &Secrets,
    ) -> Option<Self> {
        if matches!(event, Event::Open { .. } | Event::Clock(..) | Event::Reserve { .. }) {
            return None;
        }
        let menu = effects.contains(&Effect::Understand).then(|| Menu::of(workflow, session)).flatten();
        let (asked, missed) = (menu.as_ref().map(Asked::of), explanation.is_missed);
        let states = passages(workflow, explanation, secrets);
        Some(Self { event: event.clone(), states, effects: effects.clone(), asked, millis, missed })
    }
}

impl Recording {
    /// Of one turn, or of all.
    pub fn why(&self, only: Option<u64>, sight: Sight) -> Result<Reasons, NoSuchTurn> {
        only.map_or(Ok(()), |turn| self.check_turn(turn))?;
        let (secrets, mut retaker) = (self.secrets(sight, None), Retaker::default());
        let shown = self.clone().masked_by(&secrets);
        let mut reasons = Reasons { session: self.session.clone(), turns: vec![], diverges_at: None };
        for (turn, shown) in
            self.turns().zip(shown.turns()).take_while(|it| only.is_none_or(|only| it.0.number <= only))
        {
            let mut steps = Vec::new();
            for (recorded @ RecordedStep { workflow, millis, .. }, shown) in turn.recorded_steps().zip(shown.steps()) {
                let Some(explanation) = retaker.explain(recorded) else {
                    return Ok(Reasons { diverges_at: Some(turn.number), ..reasons });
                };
                steps.extend(ReasonedStep::of((workflow, &retaker.session), (shown, millis), explanation, &secrets));
            }
            if only.is_none_or(|only| turn.number == only) {
                reasons.turns.push(ReasonedTurn { turn: turn.number, at: turn.time(), steps });
            }
        }
        Ok(reasons)
    }
}
