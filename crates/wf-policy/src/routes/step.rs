//! What one state adds to what is known, and what it takes away.

use wf_lang::{
    Action, Arguments, Call, Choice, DONE, Due, Exit, Expr, ExprKind, Flow, Form, Name, Party, Run, Speech, StateId,
    Value, Wait,
};

use super::{Ending, Route, Routes, in_flow};
use crate::claim::{Claim, Frame, Term, Test, Var};
use crate::facts::Facts;
use crate::glossary::{CHOSEN, CHOSEN_OR_NAMED, EXTRACTED, FOR_EACH, RETURNED};
use crate::meaning::{Meaning, Named, element_of};
use crate::nouns;

/// Of the parts of a value that is written out in place of its name.
const MAX_ALIAS_SIZE: usize = 200;

struct Step<'r, 'a> {
    routes: &'r mut Routes<'a>,
    flow: &'a Flow,
    frame: Frame,
    state: StateId,
    /// What `it` is.
    element: Option<Named>,
    /// What `it` is called, which no other element can be called too.
    element_noun: Option<Name>,
    /// What holds once the flow that this state runs is done, if that is known.
    after_run: Option<Facts>,
}

impl<'a> Routes<'a> {
    /// The facts on each edge of a state.
    pub(super) fn step(
        &mut self,
        flow: &'a Flow,
        frame: Frame,
        state: StateId,
        mut facts: Facts,
        endings: &mut Vec<Ending>,
    ) -> Vec<(StateId, Facts)> {
        let Some(action) = flow.state(state).map(|it| &it.action) else { return Vec::new() };
        let exits = self.exits(flow, state);
        let mut step = Step { routes: self, flow, frame, state, element: None, element_noun: None, after_run: None };
        match action {
            Action::End { outcome, result, .. } if **outcome == *DONE => {
                let result = result.as_ref().map(|it| step.term(it, &facts));
                endings.push(Ending { state, facts, result });
                return Vec::new();
            }
            Action::Call(call) => step.before_call(call, &mut facts),
            // Whatever its edges are: a flow that never comes back may still write.
            Action::Run(run) => step.after_run = step.run(run, &facts),
            _ => {}
        }
        let edge = |(exit, next)| {
            let mut leaving = facts.clone();
            step.take(action, exit, &mut leaving);
            (next, leaving)
        };
        exits.into_iter().map(edge).collect()
    }
}

/// Whether a value reads better than a name for it would.
fn is_alias(value: &Term) -> bool {
    use Term::{Field, List, Record, Truth, Value, Var};
    matches!(value, Value(_) | Var(..) | Field(..) | Record(_) | List(_) | Truth(_))
        && !value.is_larger_than(MAX_ALIAS_SIZE)
}

fn that(noun: &str) -> Term {
    Term::words(format!("that {noun}"))
}

fn question(speech: &Speech) -> String {
    speech.say.as_ref().map_or("a question".into(), nouns::of_template)
}

fn happened(words: String) -> Claim {
    Claim::relation(["{0}", "it is not so that {0}"], [Term::words(words)])
}

impl<'a> Step<'_, 'a> {
    fn meaning<T>(&self, facts: &Facts, read: impl FnOnce(&mut Meaning<'_>) -> T) -> T {
        let names = |name: &Name| match &self.element {
            Some(element) if **name == *"it" => element.clone(),
            _ => match in_flow(self.routes.workflow, self.flow, self.frame, name) {
                (Term::Var(var, _), ty) if let Some(value) = facts.value(&var).filter(|it| is_alias(it)) => {
                    (value.clone(), ty)
                }
                named => named,
            },
        };
        read(&mut Meaning::new(&names).without_noun(self.element_noun.clone()))
    }

    fn term(&self, expr: &Expr, facts: &Facts) -> Term {
        self.meaning(facts, |it| it.term(expr))
    }

    /// A field of a record slot counts as the slot.
    fn var(&self, name: &str) -> Option<Var> {
        let name = name.split('.').next().unwrap_or(name).into();
        if let Term::Var(var, _) = in_flow(self.routes.workflow, self.flow, self.frame, &name).0 {
            Some(var)
        } else {
            None
        }
    }

    fn note(&mut self, var: &Var, origin: Term) {
        self.routes.origins.entry(var.clone()).or_default().insert((self.frame, Some(self.state)), origin);
    }

    fn store(&mut self, name: &str, value: Term, facts: &mut Facts) {
        match self.var(name) {
            Some(var @ Var::Local(..)) => {
                self.note(&var, value.clone());
                facts.assign(&var, value);
            }
            // Storing a session value is a barrier too.
            _ => facts.pass_barrier(self.routes.workflow),
        }
    }

    /// A slot that has a value may keep it, so which state gave it one is not known.
    fn fill(&mut self, slot: &str, origin: Term, facts: &mut Facts) {
        let Some(var) = self.var(slot) else { return };
        facts.forget(&var);
        facts.inputs.add(&var, &origin);
        self.note(&var, origin);
    }

    fn choose(&mut self, slot: &str, choice: &Choice, facts: &mut Facts) {
        let from = self.term(&choice.from, facts);
        let origin = match &choice.unlisted {
            Some(others) => Term::phrase(CHOSEN_OR_NAMED, [from, self.term(others, facts)]),
            None => Term::phrase(CHOSEN, [from]),
        };
        self.fill(slot, origin, facts);
    }

    /// "Each order in …" if there is a list, and the arguments. `element` makes a term of the noun for an element.
    fn arguments(
        &mut self,
        args: &Arguments,
        facts: &Facts,
        element: impl FnOnce(&str) -> Term,
    ) -> (Option<Term>, Vec<(Name, Term)>) {
        let each = args.each.as_ref().map(|list| {
            let ty = element_of(self.meaning(facts, |it| it.type_of(list)));
            let takes_it = args.values.iter().find(|it| matches!(&it.1.kind, ExprKind::Var(name) if **name == *"it"));
            let noun = nouns::of_element(takes_it.map_or("it", |it| &it.0), ty.as_ref());
            let each = Term::phrase("each {0} in {1}", [Term::words(&noun), self.term(list, facts)]);
            let element = element(&noun);
            self.element_noun = (element == that(&noun)).then(|| noun.into());
            self.element = Some((element, ty));
            each
        });
        let values = self.meaning(facts, |it| it.terms(&args.values));
        (self.element, self.element_noun) = (None, None);
        (each, values)
    }

    /// For the `it` of this state.
    fn own_var(&self) -> Var {
        Var::Local(self.frame, format!("it {}", self.state.index()).into())
    }

    fn before_call(&mut self, call: &'a Call, facts: &mut Facts) {
        let (workflow, here) = (self.routes.workflow, (self.frame, self.state));
        let Some(state) = self.flow.state(self.state).filter(|it| workflow.writes(&it.action)) else { return };
        let (each, args) = self.arguments(&call.args, facts, that);
        let mut known = facts.clone();
        known.drop_tests(&|claim| claim.consent().is_some_and(|it| it.0 != here));
        let flows = self.routes.flows_to(self.frame);
        self.routes.found.insert(here, Route { flows, state: &state.name, tool: &call.tool, facts: known, each, args });
        facts.drop_tests(&|claim| claim.consent().is_some_and(|it| it.0 == here));
    }

    fn take(&mut self, action: &'a Action, exit: Exit, facts: &mut Facts) {
        match (action, exit) {
            (Action::Branch { cases, .. }, _) => {
                for (at, (guard, _)) in cases.iter().enumerate() {
                    let claim = self.meaning(facts, |it| it.claim(guard));
                    if exit == Exit::Case(at) {
                        return facts.assume(&claim);
                    }
                    facts.assume(&claim.negated());
                }
            }
            (Action::Set { name, to, .. }, _) => self.store(name, self.term(to, facts), facts),
            (Action::Ask(ask), _) => {
                let answer = Term::words(format!("the user’s answer to {}", question(&ask.speech)));
                match &ask.form {
                    Form::Value { slot, .. } | Form::Record { slot, base: None, or_from: None, .. } => {
                        self.fill(slot, answer, facts)
                    }
                    Form::Record { slot, .. } => {
                        self.fill(
                            slot,
                            Term::phrase("{0}, in which details on record may be taken over", [answer]),
                            facts,
                        );
                    }
                    Form::Choice { slot, choice, .. } => self.choose(slot, choice, facts),
                    Form::Any(sets) => {
                        sets.iter().flat_map(|it| &it.0).for_each(|slot| self.fill(slot, answer.clone(), facts))
                    }
                }
            }
            (Action::Listen(listen), _) => {
                listen
                    .changed
                    .iter()
                    .for_each(|(slot, _)| self.fill(slot, Term::words("what the user last said of it"), facts));
                listen.pick.iter().for_each(|(slot, choice, _)| self.choose(slot, choice, facts));
            }
            (Action::Extract(extract), _) => {
                let origin = Term::phrase(EXTRACTED, [self.term(&extract.from, facts)]);
                extract.slots.iter().for_each(|slot| self.fill(slot, origin.clone(), facts));
            }
            (Action::Compose(compose), _) => {
                let origin = Term::words("what a model wrote, or the workflow’s stand-in if no model did");
                compose.into.iter().for_each(|into| self.store(into, origin.clone(), facts));
            }
            (Action::Retry(retry), _) => {
                for name in &retry.clear {
                    let Some(var) = self.var(name) else { continue };
                    // A record keeps its other fields.
                    if name.contains('.') { facts.forget(&var) } else { facts.clear(&var) }
                }
            }
            (Action::Confirm(confirm), _) => self.consent(
                confirm.call,
                &Party::User,
                format!("has said yes to {}", question(&confirm.speech)),
                exit,
                facts,
            ),
            (Action::Approve(approve), _) => {
                let within = Value::Duration(approve.within_seconds).display(self.routes.workflow.currency);
                self.consent(
                    approve.call,
                    &Party::Role(approve.role.clone()),
                    format!("has approved it within {within}"),
                    exit,
                    facts,
                );
            }
            (Action::Wait(wait), _) => self.wait(wait, exit, facts),
            (Action::Call(call), _) => self.after_call(call, exit, facts),
            (Action::Run(_), Exit::Next) if let Some(after) = &self.after_run => facts.clone_from(after),
            (Action::Run(run), _) => self.after_unknown_run(run, exit, facts),
            (Action::Say { .. } | Action::Handoff { .. } | Action::End { .. } | Action::Fallback, _) => {}
        }
    }

    fn consent(&mut self, state: StateId, party: &Party, words: String, exit: Exit, facts: &mut Facts) {
        let (call, party) = ((self.frame, state), nouns::party(party));
        if exit != Exit::Next {
            return facts.drop_tests(&|claim| claim.consent() == Some((call, &*party)));
        }
        let Some(Action::Call(write)) = self.flow.state(state).map(|it| &it.action) else { return };
        let reads = write.args.expressions().flat_map(Expr::names).filter_map(|name| self.var(&name)).collect();
        facts.assume(&Claim::Test(Test::Agreed { call, party, words, reads }.into(), true));
    }

    fn wait(&mut self, wait: &Wait, exit: Exit, facts: &mut Facts) {
        let due = match &wait.due {
            Due::Seconds(seconds) => Term::phrase("for {0}", [Term::Value(Value::Duration(*seconds))]),
            Due::Until(time) => Term::phrase("until {0}", [self.term(time, facts)]),
        };
        let Some(awaited) = wait.signal.as_ref().filter(|_| exit == Exit::Next) else {
            let words = match &wait.signal {
                Some(awaited) => {
                    format!("the workflow has waited in vain for the signal {}", nouns::quoted(&awaited.name))
                }
                None => "the workflow has waited".into(),
            };
            facts.assume(&Claim::relation(["{0} {1}", "it is not so that {0} {1}"], [Term::words(words), due]));
            return facts.pass_barrier(self.routes.workflow);
        };
        let signal = format!("the signal {}", nouns::quoted(&awaited.name));
        facts.assume(&happened(format!("{signal} has come from your own systems")));
        let payload = self.routes.workflow.signals.get(&awaited.name).and_then(|it| it.payload.as_ref());
        // Each `Wait` has a signal of its own, even if two have one name.
        let var = self.own_var();
        facts.forget(&var);
        self.note(&var, Term::words("the details that came with it"));
        let details = Term::Var(var, signal.into());
        self.element = Some((details.clone(), payload.map(|it| it.ty.clone())));
        let guard = awaited.guard.as_ref().map(|guard| self.meaning(facts, |it| it.claim(guard)));
        self.element = None;
        guard.iter().for_each(|guard| facts.assume(guard));
        awaited.into.iter().for_each(|into| self.store(into, details.clone(), facts));
        facts.pass_barrier(self.routes.workflow);
    }

    fn after_call(&mut self, call: &Call, exit: Exit, facts: &mut Facts) {
        let is_write = self.routes.workflow.tools.get(&call.tool).is_some_and(|it| it.write.is_some());
        if exit == Exit::Next {
            let (each, args) = self.arguments(&call.args, facts, that);
            let mut result = result_of(&call.tool, &args);
            if let Some(each) = each.clone() {
                result = Term::phrase(FOR_EACH, [each, result]);
            }
            call.into.iter().for_each(|into| self.store(into, result.clone(), facts));
            if is_write && each.is_none() {
                facts.assume(&happened(format!(
                    "the change {} has been made earlier in this request",
                    nouns::quoted(&call.tool)
                )));
            }
        }
        if is_write {
            facts.pass_barrier(self.routes.workflow);
        }
    }

    /// Follows the flow, and gives what holds once it is done.
    fn run(&mut self, run: &Run, facts: &Facts) -> Option<Facts> {
        let workflow = self.routes.workflow;
        let callee = workflow.flows.get(&run.flow).filter(|_| self.routes.follows_sub_flows)?;
        let (frame, _) = self.routes.frames.insert_full((&callee.name, Some((self.frame, self.state))));
        let mut inside = facts.clone();
        let current = self.own_var();
        let (each, args) =
            self.arguments(&run.args, facts, |noun| Term::Var(current.clone(), format!("the current {noun}").into()));
        if let Some(list) = &run.args.each {
            let origin = Term::phrase("one at a time, {0}", [self.term(list, facts)]);
            self.note(&current, origin.clone());
            inside.assign(&current, origin);
        }
        for name in callee.params.keys() {
            let value = args.iter().find(|it| it.0 == *name).map_or(Term::Value(Value::None), |it| it.1.clone());
            let var = Var::Local(frame, name.clone());
            self.note(&var, value.clone());
            inside.assign(&var, value);
        }
        if each.is_some() {
            // The run for an earlier element may have written.
            inside.pass_barrier(workflow);
        }
        let endings = self.routes.follow(callee, frame, &inside);
        if each.is_some() || endings.is_empty() {
            return None;
        }
        let mut ways = Vec::new();
        for Ending { state, mut facts, result } in endings {
            match (run.into.as_ref().and_then(|it| self.var(it)), result.unwrap_or(Term::Value(Value::None))) {
                (Some(var @ Var::Local(..)), result) => {
                    self.routes.origins.entry(var.clone()).or_default().insert((frame, Some(state)), result.clone());
                    facts.assign(&var, result);
                }
                (Some(_), _) => facts.pass_barrier(workflow),
                (None, _) => {}
            }
            ways.push(facts);
        }
        Some(Facts::join(&ways))
    }

    fn after_unknown_run(&mut self, run: &Run, exit: Exit, facts: &mut Facts) {
        facts.pass_barrier(self.routes.workflow);
        if let Some(into) = run.into.as_ref().filter(|_| exit == Exit::Next) {
            self.store(into, Term::words(format!("what came of the flow {}", nouns::quoted(&run.flow))), facts);
        }
    }
}

pub(crate) fn result_of(tool: &str, args: &[(Name, Term)]) -> Term {
    let tool = Term::words(nouns::quoted(tool));
    let given = match args {
        [] => return Term::phrase("what {0} returned", [tool]),
        [(_, only)] => only.clone(),
        _ => Term::List(args.iter().map(|it| it.1.clone()).collect()),
    };
    Term::phrase(RETURNED, [tool, given])
}
