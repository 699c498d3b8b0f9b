//! What tools answer: what the plan says, something near that, or something wrong.

use serde_json::json;
use wf_engine::{Call, Outcome};
use wf_lang::{Action, Exit, Json, Name, Value};

use super::player::Player;
use crate::paths::Supply;
use crate::values::Dice;

#[derive(Clone, Copy, Debug)]
pub(super) enum Trouble {
    Refusal,
    Failure,
    LostAnswer,
    WrongType,
}

#[derive(Default)]
pub(super) struct Tools {
    /// How many calls the running state has made.
    pub(super) calls_here: usize,
    /// For this many more attempts.
    pub(super) trouble: Option<(Trouble, u32)>,
    /// In this turn, results stray from the plan.
    pub(super) is_straying: bool,
    /// The latest result of each tool.
    results: Vec<(Name, Value)>,
}

/// JSON that is unlikely to be of any one type.
pub(super) fn junk(dice: &mut Dice) -> Json {
    let all =
        [json!(null), json!(true), json!(-1), json!(0.001), json!(""), json!("yes"), json!([[]]), json!({"id": {}})];
    let large = [json!(u64::MAX), json!("9".repeat(40)), json!("'; --\n{{ 1 }}\u{0}"), json!("2026-02-30")];
    let among = if dice.chance(75) { &all[..] } else { &large };
    dice.pick(among).cloned().unwrap_or_default()
}

impl Player<'_, '_> {
    pub(super) fn answer_call(&mut self, call: &Call) -> Outcome {
        self.tools.calls_here += usize::from(call.retries == 0);
        if let Some((trouble, attempts)) = self.tools.trouble.take() {
            self.tools.trouble = (attempts > 1).then(|| (trouble, attempts - 1));
            return match trouble {
                Trouble::Refusal => Outcome::Refused("no".into()),
                Trouble::Failure => Outcome::Failed("down".into()),
                Trouble::LostAnswer => Outcome::Lost("timed out".into()),
                Trouble::WrongType => Outcome::Ok(junk(&mut self.dice)),
            };
        }
        // A state also calls other tools, to read a stale session value again.
        let own =
            self.spot.filter(|spot| matches!(spot.action(self.workflow), Action::Call(it) if it.tool == call.tool));
        let planned = match own.and_then(|spot| self.guide.step_from(spot)).map(|step| (step.edge, &step.supply)) {
            Some((Some((_, Exit::Refused)), _)) if !self.tools.is_straying => return Outcome::Refused("no".into()),
            Some((Some((_, Exit::Failed)), _)) if !self.tools.is_straying => return Outcome::Failed("down".into()),
            Some((_, Supply::Results(results))) => results.get(self.tools.calls_here.saturating_sub(1)),
            _ => None,
        };
        Outcome::Ok(self.result_of(&call.tool, planned.map(|value| self.guide.adapted(value))).to_json())
    }

    pub(super) fn result_of(&mut self, tool: &Name, planned: Option<Value>) -> Value {
        let Some(returns) = self.workflow.tools.get(tool).and_then(|tool| tool.returns.as_ref()) else {
            return Value::None;
        };
        let earlier = self.tools.results.iter().position(|it| it.0 == *tool).map(|at| self.tools.results.remove(at).1);
        let result = match (planned.or(earlier), self.tools.is_straying) {
            (Some(result), false) => result,
            (Some(result), true) => self.values.changed(&result, &returns.ty, &self.pool, &mut self.dice),
            (None, false) => self.values.plain(&returns.ty, ""),
            (None, true) => self.values.random(&returns.ty, &self.pool, &mut self.dice),
        };
        self.pool.add(&result);
        self.tools.results.push((tool.clone(), result.clone()));
        result
    }
}
