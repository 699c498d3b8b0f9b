//! One state: checks it against what is known on entry, and says what is known on each of its edges.

mod calls;
mod modelling;

use std::collections::{BTreeMap, BTreeSet};

use super::Facts;
use crate::compile::consent;
use crate::compile::flows::{Context, Heads};
use crate::diagnostic::{Problem, Report};
use crate::expr::{Checker, Origin, Typed};
use crate::syntax::Span;
use crate::{
    Action, Ask, Choice, DONE, Due, Expr, Flow, Form, Name, Party, Speech, State, StateId, Template, Type, Wait,
};
use calls::Receiver;

pub(super) struct Typing<'a> {
    pub(super) flow: &'a Flow,
    pub(super) heads: &'a Heads,
    pub(super) context: &'a Context<'a>,
    pub(super) states: &'a [State],
    pub(super) declared: BTreeMap<Name, Type>,
    /// The `fact` session values in which some flow stores a choice.
    pub(super) chosen: &'a BTreeSet<Name>,
}

type Edges = Vec<(StateId, Facts)>;

impl Typing<'_> {
    /// The state with its expressions elaborated, and its edges.
    pub(super) fn state(&mut self, id: StateId, facts: &Facts, report: &mut Report) -> (State, Edges) {
        let mut state = self.states[id.0].clone();
        if let Action::Set { name, to, .. } = &state.action
            && self.declared.get(name).is_none_or(|ty| *ty == Type::Unknown)
        {
            let found = Checker::new(&self.declared, &facts.known, &self.context.types.globals, &mut Report::default())
                .check(&mut to.clone());
            self.declared.insert(name.clone(), found.ty);
        }
        let checker = Checker::new(&self.declared, &facts.known, &self.context.types.globals, report);
        let mut visit = Visit { typing: self, id, facts, checker, reads: Vec::new() };
        let edges = visit.action(&mut state.action);
        state.reads = visit.reads;
        state.is_dated = matches!(state.action, Action::Branch { .. } | Action::Set { .. })
            && state.reads.iter().any(|name| &**name == "today");
        // `now` and the lists of earlier calls end in a bracket.
        state.reads.retain(|name| self.declared.contains_key(name) || name.ends_with(')'));
        state.reads.sort();
        state.reads.dedup();
        (state, edges)
    }
}

struct Visit<'a> {
    typing: &'a Typing<'a>,
    id: StateId,
    facts: &'a Facts,
    checker: Checker<'a>,
    reads: Vec<Name>,
}

impl Visit<'_> {
    fn here(&self) -> Span {
        self.typing.states[self.id.0].span
    }

    fn same(&self, next: StateId) -> (StateId, Facts) {
        (next, self.facts.clone())
    }

    fn type_of(&self, name: &Name) -> Type {
        self.typing.declared.get(name).cloned().unwrap_or(Type::Unknown)
    }

    fn expect(&mut self, expr: &mut Expr, wanted: &Type) -> Typed {
        let found = self.checker.expect(expr, wanted);
        // Only now does it show what its definitions read.
        self.reads.extend(expr.names());
        found
    }

    fn template(&mut self, template: &mut Option<Template>) {
        if let Some(template) = template {
            template.check(&mut self.checker);
            self.reads.extend(template.names());
        }
    }

    fn speech(&mut self, speech: &mut Speech) {
        [&mut speech.say, &mut speech.again, &mut speech.why].into_iter().for_each(|it| self.template(it));
        for (_, answer) in &mut speech.answers {
            answer.check(&mut self.checker);
            self.reads.extend(answer.names());
        }
        if let Some(show) = &mut speech.show {
            self.checker.check(show);
            self.reads.extend(show.names());
        }
    }

    fn action(&mut self, action: &mut Action) -> Edges {
        match action {
            Action::Ask(ask) => self.ask(ask),
            Action::Listen(listen) => {
                self.speech(&mut listen.speech);
                let mut edges = vec![self.same(listen.exhausted)];
                edges.extend(listen.labels.iter().map(|label| self.same(label.next)));
                edges.extend(
                    listen
                        .changed
                        .iter()
                        .map(|(slot, next)| (*next, self.facts.clone().assign(slot, Origin::Said, true))),
                );
                // One message can change several slots, whichever edge it then takes.
                for (_, facts) in edges.iter_mut().skip(1 + listen.labels.len()) {
                    for (slot, _) in &listen.changed {
                        facts.known.filled.entry(slot.clone()).and_modify(|origin| *origin = Origin::Said);
                        facts.known.present.retain(|path, names| **path == **slot || !names.contains(slot));
                        facts.consented.retain(|_, names| !names.contains(slot));
                    }
                }
                if let Some((slot, choice, next)) = &mut listen.pick {
                    let origin = self.choice(slot, choice);
                    self.checker.note_filled(self.here(), slot, &Typed { ty: self.type_of(slot), origin });
                    edges.push((*next, self.facts.clone().assign(slot, origin, true)));
                }
                edges
            }
            Action::Confirm(confirm) => {
                self.speech(&mut confirm.speech);
                let (consented, call) = self.consent(confirm.call, &Party::User);
                if let Some((args, origins)) = call {
                    consent::check_shown(confirm, &args, &origins, &mut self.checker);
                }
                vec![
                    (confirm.next, consented),
                    self.without_consent(confirm.call, confirm.declined),
                    self.without_consent(confirm.call, confirm.exhausted),
                ]
            }
            Action::Approve(approve) => {
                self.speech(&mut approve.speech);
                let (consented, _) = self.consent(approve.call, &Party::Role(approve.role.clone()));
                let counts = self.is_asked_of(approve.call, &Party::Role(approve.role.clone()));
                let refusal = |next| if counts { self.without_consent(approve.call, next) } else { self.same(next) };
                vec![(approve.next, consented), refusal(approve.rejected), refusal(approve.expired)]
            }
            Action::Wait(wait) => self.wait(wait),
            Action::Call(call) => self.call(call),
            Action::Extract(extract) => self.extract(extract),
            Action::Compose(compose) => self.compose(compose),
            Action::Branch { cases, otherwise, .. } => {
                let (mut edges, mut rest) = (Edges::new(), self.facts.clone());
                for (guard, next) in cases {
                    let globals = &self.typing.context.types.globals;
                    let mut checker = Checker::new(&self.typing.declared, &rest.known, globals, self.checker.report);
                    checker.expect(guard, &Type::Bool);
                    rest.known.doubtful = checker.doubtful;
                    self.reads.extend(guard.names());
                    let mut taken = rest.clone();
                    taken.known.assume(guard, true);
                    rest.known.assume(guard, false);
                    edges.push((*next, taken));
                }
                edges.push((*otherwise, rest));
                edges
            }
            Action::Set { name, to, ty, next } => {
                *ty = self.type_of(name);
                let found = self.expect(to, ty);
                vec![(*next, self.stored(self.facts.clone(), name, &found, to.span))]
            }
            Action::Say { speech, next } => {
                self.speech(speech);
                vec![self.same(*next)]
            }
            Action::Retry(retry) => {
                self.speech(&mut retry.speech);
                let mut cleared = self.facts.clone();
                for slot in &retry.clear {
                    cleared.forget(slot);
                    cleared.known.filled.remove(slot);
                }
                vec![(retry.next, cleared), self.same(retry.exhausted)]
            }
            Action::Run(run) => {
                let Some(Some(callee)) = self.typing.heads.get(&run.flow) else { return vec![] };
                self.arguments(&mut run.args, &callee.params, Receiver::Flow);
                let mut after = self.facts.clone();
                for (name, value) in self.typing.context.session {
                    if !value.fixed || !after.known.present.contains_key(&**name) {
                        after.forget(name);
                    }
                }
                let mut edges: Edges = run.on.iter().map(|(_, next)| (*next, after.clone())).collect();
                edges.push((
                    run.next,
                    self.returned(after, run.into.as_ref(), callee.returns.as_ref(), &run.args, Origin::Chosen),
                ));
                edges
            }
            Action::Handoff { speech, summary } => {
                self.speech(speech);
                self.template(summary);
                vec![]
            }
            Action::End { speech, outcome, result } => {
                self.speech(speech);
                match (result, &self.typing.flow.returns) {
                    (Some(result), Some(returns)) => {
                        let found = self.expect(result, &returns.ty);
                        consent::check_fact(
                            returns,
                            found.origin,
                            "the flow's result",
                            result.span,
                            self.checker.report,
                        );
                    }
                    (Some(result), None) => self
                        .checker
                        .report
                        .add(Problem::new(result.span, "the flow returns nothing").help("declare its `returns`")),
                    (None, Some(returns)) if &**outcome == DONE && !returns.ty.is_optional() => {
                        let problem =
                            Problem::new(self.here(), format!("the flow ends here without its result, {}", returns.ty));
                        self.checker
                            .report
                            .add(problem.help("end with a `result`, or with an `outcome` other than `done`"));
                    }
                    (None, _) => {}
                }
                vec![]
            }
            Action::Fallback => vec![],
        }
    }

    fn wait(&mut self, wait: &mut Wait) -> Edges {
        self.speech(&mut wait.speech);
        if let Due::Until(time) = &mut wait.due {
            self.checker.expect_day_or_instant(time);
            self.reads.extend(time.names());
        }
        let Some(awaited) = &mut wait.signal else { return vec![self.same(wait.next)] };
        let declared = self.typing.context.signals.get(&awaited.name).and_then(|it| it.payload.as_ref());
        let mut payload = declared.map_or(Typed::UNKNOWN, |it| Typed {
            ty: it.ty.clone(),
            origin: if it.fact { Origin::Fact } else { Origin::Said },
        });
        if let Some(guard) = &mut awaited.guard {
            let test = self.checker.with(&"it".into(), payload.clone(), guard.span, |it| it.expect(guard, &Type::Bool));
            self.reads.extend(guard.names());
            // As with `filter`, a said condition selects among facts.
            payload.origin = payload.origin.max(test.origin.min(Origin::Chosen));
        }
        let mut arrived = self.facts.clone();
        if let Some(into) = &awaited.into {
            arrived = self.stored(arrived, into, &payload, self.here());
        }
        vec![(wait.next, arrived), self.same(awaited.expired)]
    }

    fn ask(&mut self, ask: &mut Ask) -> Edges {
        self.speech(&mut ask.speech);
        let mut edges: Edges = ask.declined.into_iter().chain([ask.exhausted]).map(|next| self.same(next)).collect();
        // An optional slot may be declined, or may already hold `none`.
        let answered = |facts: &Facts, slot: &Name, origin| facts.clone().assign(slot, origin, false);
        match &mut ask.form {
            Form::Value { slot, next } => edges.push((*next, answered(self.facts, slot, Origin::Said))),
            Form::Choice { slot, choice, empty, next } => {
                let origin = self.choice(slot, choice);
                self.checker.note_filled(self.here(), slot, &Typed { ty: self.type_of(slot), origin });
                edges.extend([self.same(*empty), (*next, answered(self.facts, slot, origin))]);
            }
            Form::Record { slot, base, or_from, next } => {
                base.iter_mut().for_each(|base| drop(self.expect(base, &self.type_of(slot).optional())));
                if let Some(choice) = or_from {
                    self.choice(slot, choice);
                }
                edges.push((*next, answered(self.facts, slot, Origin::Said)));
            }
            Form::Any(sets) => {
                for (slots, next) in sets {
                    // Which edge is taken depends on them all.
                    self.reads.extend(slots.iter().cloned());
                    edges.push((
                        *next,
                        slots.iter().fold(self.facts.clone(), |facts, slot| answered(&facts, slot, Origin::Said)),
                    ));
                }
            }
        }
        edges
    }

    fn choice(&mut self, slot: &Name, choice: &mut Choice) -> Origin {
        let wanted = match self.type_of(slot).required() {
            list if choice.many => list.clone(),
            element => element.clone().list(),
        };
        let mut list = self.expect(&mut choice.from, &wanted);
        if let Some(unlisted) = &mut choice.unlisted {
            list.origin = list.origin.max(self.expect(unlisted, &wanted).origin);
        }
        let element = Typed {
            ty: if let Type::List(element) = &wanted { (**element).clone() } else { Type::Unknown },
            origin: list.origin,
        };
        choice.earlier.iter_mut().for_each(|earlier| drop(self.expect(earlier, &wanted)));
        choice.like.iter_mut().for_each(|like| drop(self.expect(like, &element.ty)));
        self.checker.with(&"it".into(), element, choice.from.span, |checker| {
            choice.label.iter_mut().for_each(|label| label.check(checker));
            choice.key.iter_mut().for_each(|key| drop(checker.value(key)));
            choice.known_by.iter_mut().for_each(|traits| drop(checker.check(traits)));
        });
        self.reads.extend(
            choice
                .label
                .iter()
                .flat_map(Template::names)
                .chain(choice.key.iter().chain(&choice.known_by).flat_map(Expr::names)),
        );
        list.origin.max(Origin::Chosen)
    }

    fn stored(&mut self, facts: Facts, name: &Name, found: &Typed, span: Span) -> Facts {
        let mut origin = found.origin;
        if let Some(value) = self.typing.context.session.get(name) {
            // Only the value as a whole: its `said` fields keep their mark in the session too.
            consent::check_fact(&value.declared, origin, &format!("`{name}`"), span, self.checker.report);
            // Another flow can write it while this one waits.
            origin = origin.max(super::session_origin(name, value, self.typing.chosen));
        }
        self.checker.note_filled(self.here(), name, &Typed { ty: self.type_of(name), origin });
        facts.assign(name, origin, self.type_of(name).is_optional() && !found.ty.is_optional())
    }
}
