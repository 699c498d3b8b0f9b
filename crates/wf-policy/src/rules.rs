//! What a rule's conditions claim.

use std::collections::HashMap;

use indexmap::IndexSet;
use wf_lang::{Action, Before, Flow, Given, Name, Slot, Trigger, Type, Workflow};

use crate::claim::{Claim, Term, Var};
use crate::meaning::{Meaning, Named, list_of};
use crate::nouns;
use crate::routes::{Origins, global, result_of};
use crate::words::listed;

/// The rules on one target. What several of them are `given` alike is one value, and is explained once.
#[derive(Default)]
pub(crate) struct RuleReader {
    givens: IndexSet<Term>,
    pub(crate) origins: Origins,
}

fn subject(workflow: &Workflow, rule: &Before) -> Named {
    match (rule.trigger, workflow.tools.get(&rule.target)) {
        (Trigger::Call, Some(tool)) => {
            let field = |(name, param): (&Name, &wf_lang::Declared)| {
                let noun = nouns::of_value(name, None).replacen("the ", "the submitted ", 1);
                let is_flag = *param.ty.required() == Type::Bool;
                (
                    name.clone(),
                    Term::words(if is_flag { format!("the submitted flag {}", nouns::quoted(name)) } else { noun }),
                )
            };
            (Term::Record(tool.params.iter().map(field).collect()), Some(tool.arguments()))
        }
        _ => {
            let value = workflow.session.get(rule.target.trim_start_matches("session."));
            (Term::words("the new value"), value.map(|it| it.declared.ty.clone()))
        }
    }
}

/// The slots of this name in the flows that can share a task with the rule's target.
fn slots_named<'a>(workflow: &'a Workflow, rule: &Before, name: &Name) -> Vec<&'a Slot> {
    let is_target = |action: &Action| match rule.trigger {
        Trigger::Call => matches!(action, Action::Call(call) if call.tool == rule.target),
        Trigger::Set => action.stores().is_some_and(|it| rule.target.strip_prefix("session.") == Some(it)),
    };
    let family = |flow: &Flow| workflow.family(&flow.name);
    let leads_there = |flow: &&Flow| family(flow).flat_map(|it| &it.states).any(|it| is_target(&it.action));
    workflow.flows.values().filter(leads_there).flat_map(family).filter_map(|it| it.slots.get(name)).collect()
}

fn look_up(workflow: &Workflow, own: &HashMap<Name, Named>, name: &Name) -> Named {
    own.get(name)
        .cloned()
        .or_else(|| global(workflow, name))
        .unwrap_or_else(|| (Term::words(nouns::quoted(name)), None))
}

impl RuleReader {
    pub(crate) fn conditions<'a>(&mut self, workflow: &Workflow, rule: &'a Before) -> Vec<(&'a Name, Claim)> {
        let mut own = HashMap::from([(rule.trigger.subject().into(), subject(workflow, rule))]);
        for (name, given) in &rule.given {
            let (origin, ty) = origin(workflow, rule, given, &mut Meaning::new(&|name| look_up(workflow, &own, name)));
            let term = if let Term::Truth(_) = origin {
                origin
            } else {
                let frame = self.givens.insert_full(origin.clone()).0;
                let var = Var::Local(frame, name.clone());
                self.origins.entry(var.clone()).or_default().insert((frame, None), origin);
                let slots =
                    if let Given::Answer(slot) = given { slots_named(workflow, rule, slot) } else { Vec::new() };
                // It is "chosen" only if it is in all of them.
                let slot = slots.into_iter().min_by_key(|it| it.chosen);
                Term::Var(var, slot.map_or_else(|| nouns::of_value(name, ty.as_ref()), |it| nouns::of_answer(name, it)))
            };
            own.insert(name.clone(), (term, ty));
        }
        let names = |name: &Name| look_up(workflow, &own, name);
        rule.holds.iter().map(|it| (&it.name, Meaning::new(&names).claim(&it.test))).collect()
    }
}

fn origin(workflow: &Workflow, rule: &Before, given: &Given, meaning: &mut Meaning<'_>) -> Named {
    let returns = |tool: &Name| Some(workflow.tools.get(tool)?.returns.as_ref()?.ty.clone());
    match given {
        Given::Read { tool, args } => (result_of(tool, &meaning.terms(&args.values)), returns(tool)),
        Given::EachRead { tool, list } => {
            let parts = [Term::words(nouns::quoted(tool)), meaning.term(list)];
            (Term::phrase("all that {0} returned, asked about each of {1}", parts), returns(tool).map(list_of))
        }
        Given::Answer(name) => {
            let slots = slots_named(workflow, rule, name);
            let called: IndexSet<_> =
                slots.iter().filter_map(|it| it.called.first()).map(|it| nouns::quoted(it)).collect();
            let called = if called.is_empty() { nouns::quoted(name) } else { listed(&Vec::from_iter(called), "or") };
            (Term::words(format!("what the user last gave as {called}")), slots.first().map(|it| it.ty.clone()))
        }
        Given::Consent(who) => {
            let words = ["{0} has agreed to this very change", "{0} has not agreed to this very change"];
            (Term::Truth(Claim::relation(words, [Term::words(nouns::party(who))])), Some(Type::Bool))
        }
        Given::Value(value) => (meaning.term(value), meaning.type_of(value)),
    }
}
