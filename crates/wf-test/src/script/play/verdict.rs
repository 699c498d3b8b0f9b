//! Judging an exchange: what the test expects has to happen, and what matters has to be expected.

use std::cmp::Reverse;

use wf_engine::{Call, Denial, Effect, Ground, Step};

use super::Checked;
use crate::script::Failure;
use crate::script::meaning::Context;
use crate::script::text::{folded, mentions, quoted};
use crate::script::tree::{Check, Exchange, Expectation};
use crate::script::wording::ground;

pub(super) struct Happened<'a> {
    pub(super) context: Context<'a, 'a>,
    pub(super) effects: Vec<&'a Effect>,
    pub(super) refusal: Option<&'a str>,
}

fn breaks_a_rule(effect: &Effect) -> bool {
    matches!(effect, Effect::Denied(Denial { ground: Ground::Rule(_) | Ground::Never, .. }))
}

/// Whether a `denied:` or a `fault:` line is about this effect.
pub(super) fn foresees(expectation: &Expectation, effect: &Effect) -> bool {
    match (expectation, effect) {
        (Expectation::Denied { target, ground: named }, Effect::Denied(denial)) => {
            *denial.target == **target && named.as_ref().is_none_or(|it| folded(it) == folded(ground(denial)))
        }
        (Expectation::Fault(part), Effect::Fault(cause)) => mentions(&cause.to_string(), part),
        _ => false,
    }
}

impl<'a> Happened<'a> {
    pub(super) fn new(context: Context<'a, 'a>, steps: &'a [Step], refusal: Option<&'a str>) -> Self {
        Self { context, effects: steps.iter().flat_map(|step| &step.1).collect(), refusal }
    }

    pub(super) fn lines(&self, is_wanted: impl Fn(&Effect) -> bool) -> Vec<String> {
        self.effects.iter().filter(|it| is_wanted(it)).filter_map(|it| self.context.effect_line(it)).collect()
    }

    pub(super) fn said(&self) -> impl Iterator<Item = &'a String> {
        self.effects.iter().filter_map(|it| if let Effect::Say(text) = it { Some(text) } else { None })
    }

    /// A retry is not another call.
    pub(super) fn calls(&self) -> impl Iterator<Item = &'a Call> {
        self.effects
            .iter()
            .filter_map(|it| if let Effect::Call(call @ Call { retries: 0, .. }) = it { Some(call) } else { None })
    }

    pub(super) fn check_rules(&self, line: usize) -> Checked {
        let is_wrong = |effect: &Effect| breaks_a_rule(effect) || effect.is_runaway();
        match self.effects.iter().find(|it| is_wrong(it)) {
            Some(Effect::Denied(denial)) => Err(Failure::at(line, denial.to_string()).happened(self.lines(is_wrong))),
            Some(_) => Err(Failure::at(line, "the turn ran out of steps").happened(self.lines(is_wrong))),
            None => Ok(()),
        }
    }

    pub(super) fn check(&self, exchange: &Exchange) -> Checked {
        let checks = &exchange.checks;
        checks
            .iter()
            .try_for_each(|it| self.check_names(&it.expectation).map_err(|cause| Failure::at(it.line, cause)))?;
        // These come first, because they are why the rest went wrong.
        self.check_surprises(exchange)?;
        let (missing, unmentioned) = self.pair_calls(checks);
        let first_says = checks.iter().position(|it| matches!(it.expectation, Expectation::Says(_)));
        for (index, check) in checks.iter().enumerate() {
            match &check.expectation {
                Expectation::Says(_) if first_says == Some(index) => self.check_whole_reply(checks)?,
                Expectation::Called(_) if missing.contains(&check.line) => return Err(self.unmet(check)),
                later if later.is_about_whole_test() => {}
                _ => self.check_one(check, checks[..index].last())?,
            }
        }
        let writes = unmentioned.into_iter().filter(|it| it.key.is_some());
        let writes: Vec<_> =
            writes.map(|it| format!("called: {}", self.context.call_text(&it.tool, &it.args))).collect();
        match writes.is_empty() {
            true => Ok(()),
            false => {
                Err(Failure::at(exchange.line, "this led to a write that the test does not mention").suggesting(writes))
            }
        }
    }

    pub(super) fn check_what_never_happens(&self, checks: &[Check]) -> Checked {
        checks.iter().filter(|it| it.expectation.is_about_whole_test()).try_for_each(|it| self.check_one(it, None))
    }

    fn check_surprises(&self, exchange: &Exchange) -> Checked {
        let mut expectations = exchange.checks.iter().map(|it| &it.expectation);
        let is_surprise = |effect: &Effect| {
            (breaks_a_rule(effect) || matches!(effect, Effect::Fault(_)))
                && !expectations.clone().any(|it| foresees(it, effect))
        };
        let problem = match self.effects.iter().find(|it| is_surprise(it)) {
            Some(Effect::Denied(denial)) => Some(denial.to_string()),
            Some(Effect::Fault(cause)) => Some(format!("the engine reports a fault: {cause}")),
            _ => None,
        };
        if let Some(problem) = problem {
            return Err(Failure::at(exchange.line, problem).suggesting(self.lines(is_surprise)));
        }
        match self.refusal {
            Some(cause) if !expectations.any(|it| matches!(it, Expectation::InputRefused(_))) => {
                Err(Failure::at(exchange.line, format!("the input was refused: {cause}"))
                    .suggesting(["input refused".into()]))
            }
            _ => Ok(()),
        }
    }

    /// Gives each `called:` line a call of its own, the most exacting first. Returns the lines and the calls left over.
    fn pair_calls(&self, checks: &[Check]) -> (Vec<usize>, Vec<&'a Call>) {
        let matcher = |check: &Check| match &check.expectation {
            Expectation::Called(pattern) => Some((check.line, self.context.matcher(pattern).ok()?)),
            _ => None,
        };
        let mut wanted: Vec<_> = checks.iter().filter_map(matcher).collect();
        wanted.sort_by_key(|(_, matcher)| Reverse(matcher.args.len()));
        let mut calls: Vec<_> = self.calls().collect();
        wanted.retain(|(_, matcher)| {
            calls.iter().position(|it| matcher.matches(&it.tool, &it.args)).map(|at| calls.remove(at)).is_none()
        });
        (wanted.into_iter().map(|it| it.0).collect(), calls)
    }

    /// The `wf:` lines together are all that was said.
    fn check_whole_reply(&self, checks: &[Check]) -> Checked {
        let says = |it: &'_ Check| {
            if let Expectation::Says(text) = &it.expectation { Some((it.line, text.clone())) } else { None }
        };
        let (wanted, said): (Vec<_>, Vec<_>) = (checks.iter().filter_map(says).collect(), self.said().collect());
        let differs = |at: &usize| wanted.get(*at).map(|it| folded(&it.1)) != said.get(*at).map(|it| folded(it));
        let Some(at) = (0..wanted.len().max(said.len())).find(differs) else { return Ok(()) };
        Err(Failure::at(wanted.get(at).or(wanted.last()).map_or(0, |it| it.0), "the reply is different")
            .expected(wanted.iter().map(|it| format!("wf: {}", quoted(&it.1))))
            .happened(self.reply()))
    }
}
