//! What a rule's conditions claim.

use std::collections::HashMap;

use indexmap::IndexSet;
use wf_lang::{Before, Given, Name, Slot, Trigger, Type, Workflow};

use crate::claim::{Claim, Term, Var};
use crate::meaning::{Meaning, Named, list_of};
use crate::nouns;
use crate::routes::{Origins, global, result_of};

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

fn slot_named<'a>(workflow: &'a Workflow, name: &Name) -> Option<&'a Slot> {
    workflow.flows.values().find_map(|it| it.slots.get(name))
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
            let (origin, ty) = origin(workflow, given, &mut Meaning::new(&|name| look_up(workflow, &own, name)));
            let term = if let Term::Truth(_) = origin {
                origin
            } else {
                let frame = self.givens.insert_full(origin.clone()).0;
                let var = Var::Local(frame, name.clone());
                self.origins.entry(var.clone()).or_default().insert((frame, None), origin);
                let slot = if let Given::Answer(slot) = given { slot_named(workflow, slot) } else { None };
                Term::Var(var, slot.map_or_else(|| nouns::of_value(name, ty.as_ref()), |it| nouns::of_answer(name, it)))
            };
            own.insert(name.clone(), (term, ty));
        }
        let names = |name: &Name| look_up(workflow, &own, name);
        rule.holds.iter().map(|it| (&it.name, Meaning::new(&names).claim(&it.test))).collect()
    }
}

fn origin(workflow: &Workflow, given: &Given, meaning: &mut Meaning<'_>) -> Named {
    let returns = |tool: &Name| Some(workflow.tools.get(tool)?.returns.as_ref()?.ty.clone());
    match given {
        Given::Read { tool, args } => (result_of(tool, &meaning.terms(&args.values)), returns(tool)),
        Given::EachRead { tool, list } => {
            let parts = [Term::words(nouns::quoted(tool)), meaning.term(list)];
            (Term::phrase("all that {0} returned, asked about each of {1}", parts), returns(tool).map(list_of))
        }
        Given::Answer(name) => {
            let slot = slot_named(workflow, name);
            let called = slot.and_then(|it| it.called.first()).map_or(&**name, |it| it);
            (Term::words(format!("what the user last gave as {}", nouns::quoted(called))), slot.map(|it| it.ty.clone()))
        }
        Given::Consent(who) => {
            let words = ["{0} has agreed to this very change", "{0} has not agreed to this very change"];
            (Term::Truth(Claim::relation(words, [Term::words(nouns::party(who))])), Some(Type::Bool))
        }
        Given::Value(value) => (meaning.term(value), meaning.type_of(value)),
    }
}
