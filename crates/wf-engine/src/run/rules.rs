//! The workflow's rules and its tools' limits, enforced whatever was proved of them.

use wf_lang::{
    Arguments, Before, Currency, EvalError, Given, NOW, Name, Scope, Target, Tool, Value, calls_name, setting_name,
};

use super::{Fault, View};
use crate::step::Engine;
use crate::task::{Progress, Read};
use crate::{Denial, Effect, Ground};

/// What a rule can read: its own names, and those of the session. The flow's names are out of its reach.
struct RuleView<'a> {
    view: View<'a>,
    bound: Vec<(&'a str, Value)>,
    /// The reads among them, each with whether it stands for a `Call` with `each`.
    reads: Vec<(&'a Read, bool)>,
}

impl Scope for RuleView<'_> {
    fn get(&self, name: &str) -> Option<Value> {
        match self.bound.iter().find(|it| it.0 == name) {
            Some((_, value)) => Some(value.clone()),
            None if matches!(name, "today" | "started" | NOW) => self.view.get(name),
            None if self.view.workflow.session.contains_key(name)
                || self.view.workflow.remembered.contains_key(name) =>
            {
                self.view.get(name)
            }
            None => None,
        }
    }

    fn currency(&self) -> Currency {
        self.view.currency()
    }
}

/// A value that is missing breaks a rule. Any other failure is a fault, as it is in every expression.
fn unless_missing<T>(result: Result<T, EvalError>) -> Result<Option<T>, EvalError> {
    match result {
        Err(EvalError::Missing) => Ok(None),
        other => other.map(Some),
    }
}

impl Engine<'_> {
    pub(super) fn deny(&mut self, target: &Name, ground: Ground) {
        let agent = self.session.agents(self.workflow).pop().cloned();
        self.effects.push(Effect::Denied(Denial { target: target.clone(), ground, agent }));
    }

    /// Notes a denial if an agent that is acting lacks the tool. Loading has shown that of every state's own call,
    /// and cannot show it of a session value that has to be read again.
    pub(super) fn is_beyond_rights(&mut self, tool: &Tool) -> bool {
        let lacks = |name: &&Name| self.workflow.agents.get(*name).is_none_or(|it| !it.tools.contains(&tool.name));
        let Some(agent) = self.session.agents(self.workflow).into_iter().find(lacks).cloned() else { return false };
        self.effects.push(Effect::Denied(Denial {
            target: tool.name.clone(),
            ground: Ground::Permission,
            agent: Some(agent),
        }));
        true
    }

    /// Takes the fallback if a `Never` rule names this.
    pub(super) fn is_forbidden(&mut self, target: &Target) -> bool {
        let Some(claim) = self.workflow.rules.forbidding(target) else { return false };
        self.deny(&claim.name, Ground::Never);
        self.fall_back(None);
        true
    }

    /// Takes the fallback unless every rule holds of every call. All are tested before any is made.
    pub(super) fn breaks_a_rule(&mut self, tool: &Tool, calls: &[Value]) -> Result<bool, Fault> {
        if !calls.is_empty() && self.is_forbidden(&Target::Tool(tool.name.clone())) {
            return Ok(true);
        }
        self.denies(&tool.name, calls)
    }

    /// Takes the fallback unless every rule on this session value holds of its new value. Emptying it is always allowed.
    pub(super) fn may_not_be_set(&mut self, name: &Name, value: &Value) -> Result<bool, Fault> {
        Ok(*value != Value::None && self.denies(&setting_name(name), std::slice::from_ref(value))?)
    }

    fn denies(&mut self, target: &Name, subjects: &[Value]) -> Result<bool, Fault> {
        let broken = self.broken_conditions(target, subjects)?;
        if broken.is_empty() {
            return Ok(false);
        }
        // A proof is about what the task had read, and the world may have moved since.
        let ground =
            if self.task()?.since.renewed_in == Some(self.session.turn) { Ground::Outdated } else { Ground::Rule };
        broken.into_iter().for_each(|name| self.deny(target, ground(name)));
        self.fall_back(None);
        Ok(true)
    }

    pub(super) fn broken_conditions(&self, target: &str, subjects: &[Value]) -> Result<Vec<Name>, Fault> {
        let mut broken = Vec::new();
        for rule in self.workflow.rules.on(target) {
            let views = self.rule_views(rule, subjects)?;
            for condition in &rule.holds {
                let holds =
                    views.iter().map(|view| unless_missing(self.test(&condition.test, view, Some(&condition.name))));
                let holds = holds.collect::<Result<Vec<_>, _>>();
                let holds = holds.map_err(|error| format!("rule \"{}\": {error}", condition.name))?;
                broken.extend(holds.iter().any(|it| *it != Some(true)).then(|| condition.name.clone()));
            }
        }
        Ok(broken)
    }

    /// The reads that the tool's rules rest on, for these calls.
    pub(super) fn evidence_for(&self, tool: &Tool, calls: &[Value]) -> Result<Vec<(Read, bool)>, Fault> {
        let mut reads = Vec::new();
        for rule in self.workflow.rules.on(&tool.name) {
            for view in self.rule_views(rule, calls)? {
                reads.extend(view.reads.into_iter().map(|(read, each)| (read.clone(), each)));
            }
        }
        Ok(reads)
    }

    /// Notes the results of a read with `each`, if some rule needs them.
    pub(super) fn note_each_read(&mut self, tool: &Tool, progress: &Progress) -> Result<(), Fault> {
        if let Some(name) = self.workflow.rules.each_read(&tool.name) {
            let kept = |call: &Value| tool.only_param().and_then(|param| call.field(param)).unwrap_or(call).clone();
            let args = Value::List(progress.calls.iter().map(kept).collect());
            let result = Value::List(progress.results.clone().into());
            self.task_mut()?
                .position
                .evidence
                .note_read(&name, Read { tool: tool.name.clone(), args, result, at: progress.at });
        }
        Ok(())
    }

    fn rule_views<'a>(&'a self, rule: &'a Before, subjects: &[Value]) -> Result<Vec<RuleView<'a>>, Fault> {
        subjects.iter().enumerate().map(|(at, subject)| self.rule_view(rule, subject, &subjects[..at])).collect()
    }

    /// `earlier` are the calls of the same list that will have been made by then.
    fn rule_view<'a>(&'a self, rule: &'a Before, subject: &Value, earlier: &[Value]) -> Result<RuleView<'a>, Fault> {
        let (evidence, frame) = (&self.task()?.position.evidence, self.frame()?);
        let mut scope =
            RuleView { view: self.view(), bound: vec![(rule.trigger.subject(), subject.clone())], reads: vec![] };
        if let Some((name, _)) = self.workflow.remembered.get_key_value(&calls_name(&rule.target)) {
            scope.bound.push((name, Value::List([self.session.past.calls_of(name), earlier].concat().into())));
        }
        for (name, given) in &rule.given {
            let value = match given {
                Given::Read { tool, args } => {
                    let read = named_args(self.tool(tool)?, args, &scope)?.and_then(|args| evidence.read(tool, &args));
                    scope.reads.extend(read.map(|it| (it, false)));
                    read.map(|it| it.result.clone())
                }
                Given::EachRead { tool, list } => {
                    let list = unless_missing(list.eval(&scope))?;
                    let read = list.and_then(|list| evidence.read(&self.workflow.rules.each_read(tool)?, &list));
                    scope.reads.extend(read.map(|it| (it, true)));
                    read.map(|it| it.result.clone())
                }
                Given::Answer(slot) => evidence.answer(slot).cloned(),
                Given::Consent(party) => {
                    Some(Value::Bool(frame.consents.iter().any(|it| it.call == frame.state && it.by == *party)))
                }
                Given::Value(value) => unless_missing(value.eval(&scope))?,
            };
            scope.bound.extend(value.map(|value| (&**name, value)));
        }
        Ok(scope)
    }

    /// Notes a denial if `count` more calls would be beyond the tool's limit.
    pub(super) fn is_over_limit(&mut self, tool: &Tool, count: usize) -> bool {
        let made = self.session.counts.calls.get(&tool.name).map_or(0, |made| *made as usize);
        let Some(limit) = tool.per_session.filter(|limit| count > 0 && made + count > *limit as usize) else {
            return false;
        };
        self.deny(&tool.name, Ground::Limit(limit));
        true
    }

    /// Notes what a waiting state took from the user.
    pub(super) fn note_answer(&mut self, slot: &Name, value: &Value) -> Result<(), Fault> {
        if self.workflow.rules.names_answer(slot) {
            let key = self.frame()?.key(slot);
            self.task_mut()?.position.evidence.note_answer(slot, key, value);
        }
        Ok(())
    }
}

/// The arguments of a read that a rule names; `None` if no such read can have been made.
fn named_args(tool: &Tool, args: &Arguments, scope: &dyn Scope) -> Result<Option<Value>, EvalError> {
    let mut fields = Vec::new();
    for (name, param) in &tool.params {
        let given = args.values.iter().find(|it| it.0 == *name).map_or(Ok(Value::None), |it| it.1.eval(scope));
        let Some(value) = unless_missing(given)?.and_then(|it| param.ty.admit(&it).ok()) else { return Ok(None) };
        fields.push((name.clone(), value));
    }
    Ok(Some(Value::record(fields)))
}
