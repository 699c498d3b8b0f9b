//! A flow's states as written, to its graph: names resolved, expressions parsed, every edge made explicit.

mod asking;
mod calling;
mod consenting;
mod modelling;
mod waiting;

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::flows::{Context, Heads};
use super::{check_name, check_variable, entries, expression, named, template};
use crate::diagnostic::{Problem, Report};
use crate::syntax::{self, Edge, Span, Text};
use crate::{Action, Arguments, DONE, Expr, Flow, Name, Phrase, Retry, Run, Speech, State, StateId, Template, Type};

const DEFAULT_RETRIES: u32 = 2;
const DEFAULT_WITHIN_SECONDS: i64 = 7 * 86_400;
/// Typing keeps what is known of every name at every state, which grows with the square of this.
const MAX_STATES: usize = 2_000;

pub(super) struct Lowered {
    pub(super) states: Vec<State>,
    pub(super) start: StateId,
    pub(super) fallback: StateId,
    /// The type of every name that is known before typing. A `Set` without a type adds its own.
    pub(super) declared: BTreeMap<Name, Type>,
    pub(super) chosen: Vec<Name>,
    extracted: Vec<Text>,
    pub(super) runs: Vec<RunSite>,
    pub(super) undos: Vec<Text>,
    /// A state could not be built, so the flow may have outcomes that its graph lacks.
    pub(super) broken: bool,
}

pub(super) struct RunSite {
    pub(super) flow: Text,
    pub(super) outcomes: Vec<Text>,
}

/// What a `Confirm` or `Approve` needs to know of the state that it names.
enum Role {
    Calls(Name),
    Other,
    Broken,
}

struct Lowering<'a> {
    flow: &'a Flow,
    heads: &'a Heads,
    context: &'a Context<'a>,
    report: &'a mut Report,
    agent: Option<(&'a Name, &'a Vec<Name>)>,
    named: IndexMap<Name, Role>,
    current: usize,
    out: Lowered,
}

pub(super) fn flow(
    flow: &Flow,
    key: &Text,
    body: syntax::Flow,
    heads: &Heads,
    context: &Context<'_>,
    report: &mut Report,
) -> Lowered {
    let mut written = named(body.states, "state", report);
    let is_too_long = written.len() > MAX_STATES;
    if is_too_long {
        let message = format!("`{}` has more than {MAX_STATES} states", flow.name);
        report.add(Problem::new(key.span, message).help("move some into a flow that this one runs"));
        written.clear();
    } else if written.is_empty() {
        report
            .add(Problem::new(key.span, format!("`{}` has no states", flow.name)).help("add `states: {\"name\": …}`"));
    }
    let agent = body.agent.and_then(|agent| {
        let found = context
            .agents
            .get_key_value(&*agent)
            .ok_or_else(|| Problem::unknown(agent.span, "agent", &agent, context.agents.keys()));
        report.take(found).and_then(|(name, agent)| Some((name, &agent.as_ref()?.tools)))
    });
    let session = context.session.iter().map(|(name, it)| (name.clone(), it.declared.ty.clone()));
    let params = flow.params.iter().map(|(name, it)| (name.clone(), it.ty.clone()));
    let slots =
        flow.slots.iter().filter(|(name, _)| !name.contains('.')).map(|(name, it)| (name.clone(), it.ty.clone()));
    let out = Lowered {
        states: written
            .iter()
            .map(|(name, (key, _))| State {
                name: name.clone(),
                action: Action::Fallback,
                reads: vec![],
                is_dated: false,
                known: vec![],
                span: key.span,
            })
            .collect(),
        start: StateId(0),
        fallback: StateId(written.len()),
        declared: session
            .chain(params)
            .chain(slots)
            .chain(["today", "started"].map(|name| (name.into(), Type::Date(context.types.globals.zone.clone()))))
            .collect(),
        chosen: vec![],
        extracted: vec![],
        runs: vec![],
        undos: vec![],
        broken: is_too_long,
    };
    let role = |state: &Option<_>| match state {
        Some(syntax::State::Call { tool, .. }) => Role::Calls(Name::from(&**tool)),
        Some(_) => Role::Other,
        None => Role::Broken,
    };
    let named = written.iter().map(|(name, (_, state))| (name.clone(), role(state))).collect();
    let mut lowering = Lowering { flow, heads, context, report, agent, named, current: 0, out };
    lowering.add("<fallback>".into(), Action::Fallback, key.span);
    for (index, (_, state)) in written.into_values().enumerate() {
        lowering.current = index;
        match state.and_then(|state| lowering.action(state)) {
            Some(action) => lowering.out.states[index].action = action,
            None => lowering.out.broken = true,
        }
    }
    lowering.requirements(body.requires);
    for slot in lowering.out.extracted.iter().filter(|slot| lowering.out.chosen.iter().any(|it| **it == ***slot)) {
        lowering.report.error(slot.span, format!("`{}` is chosen from a list, so it cannot be extracted", &**slot));
    }
    lowering.out
}

impl Lowering<'_> {
    fn add(&mut self, name: Name, action: Action, span: Span) -> StateId {
        self.out.states.push(State { name, action, reads: vec![], is_dated: false, known: vec![], span });
        StateId(self.out.states.len() - 1)
    }

    fn here(&self) -> Span {
        self.out.states[self.current].span
    }

    /// A state that stands on one of the current state's edges.
    fn inline(&mut self, edge: &str, action: Action) -> StateId {
        self.add(format!("{}.{edge}", self.out.states[self.current].name).into(), action, self.here())
    }

    fn edge(&mut self, name: &str, edge: Edge) -> StateId {
        let action = match edge {
            Edge::Go(target) => return self.state(&target).unwrap_or(self.out.fallback),
            Edge::End { say, outcome, result, show } => self.end(say, outcome, result, show),
            Edge::Handoff { say, summary } => self.handoff(say, summary),
        };
        self.inline(name, action)
    }

    fn state(&mut self, name: &Text) -> Option<StateId> {
        let found = self.named.get_index_of(&**name).map(StateId);
        self.report.take(found.ok_or_else(|| Problem::unknown(name.span, "state", name, self.named.keys())))
    }

    /// The state below, unless the edge says otherwise. Below the last state the flow ends.
    fn next(&mut self, edge: Option<Edge>) -> StateId {
        match edge {
            Some(edge) => self.edge("next", edge),
            None if self.current + 1 < self.named.len() => StateId(self.current + 1),
            None => self.inline("next", Action::End { speech: Speech::default(), outcome: DONE.into(), result: None }),
        }
    }

    fn or_fallback(&mut self, name: &str, edge: Option<Edge>) -> StateId {
        edge.map_or(self.out.fallback, |edge| self.edge(name, edge))
    }

    /// By default an ending whose outcome is the edge's name.
    fn or_end(&mut self, name: &str, edge: Option<Edge>, say: Template) -> StateId {
        match edge {
            Some(edge) => self.edge(name, edge),
            None => self.inline(
                name,
                Action::End {
                    speech: Speech { say: Some(say), ..Speech::default() },
                    outcome: name.into(),
                    result: None,
                },
            ),
        }
    }

    fn phrase(&self, phrase: Phrase) -> Template {
        self.context.wording.template(phrase).clone()
    }

    fn expr(&mut self, text: Option<Text>) -> Option<Expr> {
        text.map(|text| expression(&text, self.report))
    }

    fn template(&mut self, text: Option<Text>) -> Option<Template> {
        text.map(|text| template(&text, self.report))
    }

    fn speech(&mut self, say: Option<Text>, show: Option<Text>) -> Speech {
        Speech { say: self.template(say), show: self.expr(show), ..Speech::default() }
    }

    fn answers(&mut self, table: crate::syntax::Table<Text>) -> Vec<(Name, Template)> {
        let declared = super::named(table, "answer", self.report);
        let answer = |(name, (key, text)): (Name, (Text, Option<Text>))| {
            if !self.heads.contains_key(&name) {
                self.report.add(Problem::unknown(key.span, "flow", &name, self.heads.keys()));
            }
            Some((name, self.template(text)?))
        };
        declared.into_iter().filter_map(answer).collect()
    }

    fn end(&mut self, say: Option<Text>, outcome: Option<Text>, result: Option<Text>, show: Option<Text>) -> Action {
        outcome.iter().for_each(|outcome| check_name(outcome, self.report));
        Action::End {
            speech: self.speech(say, show),
            outcome: outcome.as_deref().unwrap_or(DONE).into(),
            result: self.expr(result),
        }
    }

    fn handoff(&mut self, say: Option<Text>, summary: Option<Text>) -> Action {
        let say = self.template(say).or_else(|| Some(self.phrase(Phrase::Person)));
        Action::Handoff {
            speech: Speech { say, ..Speech::default() },
            summary: self.template(summary).map(Template::untranslated),
        }
    }

    fn slot(&mut self, name: &Text) -> Option<Name> {
        let slots = self.flow.slots.keys().filter(|it| !it.contains('.'));
        let found = self.flow.slots.get_key_value(&**name).filter(|_| !name.contains('.')).map(|it| it.0.clone());
        self.report.take(found.ok_or_else(|| Problem::unknown(name.span, "slot", name, slots)))
    }

    /// Declares the name that a result goes into, or checks the result against its declaration.
    fn target(&mut self, name: &Text, ty: Option<Type>) -> Name {
        check_name(name, self.report);
        check_variable(name, self.report);
        match (self.out.declared.get(&**name), ty) {
            (Some(declared), Some(ty)) if !declared.accepts(&ty) || declared.hides_said(&ty) => {
                self.report.error(name.span, format!("`{}` holds {declared}, and this is {ty}", &**name));
            }
            (None, Some(ty)) => drop(self.out.declared.insert(Name::from(&**name), ty)),
            _ => {}
        }
        Name::from(&**name)
    }

    fn action(&mut self, state: syntax::State) -> Option<Action> {
        use syntax::State as Written;
        Some(match state {
            Written::Ask { .. } | Written::Listen { .. } => self.question(state)?,
            Written::Confirm { .. } | Written::Approve { .. } => self.consent(state)?,
            Written::Do { .. } => self.ask_and_write(state)?,
            Written::Wait { .. } => self.wait(state)?,
            Written::Call { .. } | Written::Run { .. } | Written::Each { .. } => self.call(state)?,
            Written::Extract { .. } | Written::Compose { .. } => self.model_state(state)?,
            Written::Branch { cases, otherwise } => {
                let case = |(number, (guard, edge))| {
                    (expression(&guard, self.report), self.edge(&format!("case{number}"), edge))
                };
                let cases = (1..).zip(cases).map(case).collect();
                let otherwise = match otherwise {
                    Some(edge) => self.edge("otherwise", edge),
                    None => self.next(None),
                };
                Action::Branch { cases, otherwise, is_requirement: false }
            }
            Written::Require { that, otherwise, next } => Action::Branch {
                cases: vec![(expression(&that, self.report), self.next(next))],
                otherwise: self.or_fallback("otherwise", otherwise),
                is_requirement: true,
            },
            Written::Set { name, to, ty, next } => {
                let ty = ty.map(|ty| self.context.types.plain(&ty, self.report));
                Action::Set {
                    name: self.target(&name, ty),
                    to: expression(&to, self.report),
                    ty: Type::Unknown,
                    next: self.next(next),
                }
            }
            Written::Say { say, show, next } => {
                Action::Say { speech: self.speech(Some(say), show), next: self.next(next) }
            }
            Written::Retry { say, clear, counter, guess, times, exhausted, next } => {
                counter.iter().for_each(|counter| check_name(counter, self.report));
                Action::Retry(Retry {
                    speech: self.speech(say, None),
                    clear: clear.iter().filter_map(|slot| self.slot(slot)).collect(),
                    counter: counter.map(|it| Name::from(&*it)),
                    is_guess: guess,
                    times: times.unwrap_or(DEFAULT_RETRIES),
                    next: self.edge("next", next),
                    exhausted: self.or_fallback("exhausted", exhausted),
                })
            }
            Written::Handoff { say, summary } => self.handoff(say, summary),
            Written::End { say, outcome, result, show } => self.end(say, outcome, result, show),
        })
    }

    /// Each requirement becomes states before the first: test it, run the flow that establishes it, test it again.
    fn requirements(&mut self, requires: syntax::Table<Text>) {
        for (index, (condition, helper)) in
            entries(requires, "requirement", self.report).into_values().enumerate().rev()
        {
            let Some(helper) = helper else { continue };
            let Some(callee) = self.callee(&helper) else {
                self.out.broken = true;
                continue;
            };
            if callee.params.values().any(|param| !param.ty.is_optional()) {
                self.report.error(
                    helper.span,
                    format!("`{}` needs parameters, so it cannot establish a requirement", callee.name),
                );
            }
            let name = |part: &str| Name::from(format!("<requires {}>{part}", index + 1));
            let (guard, met, span) = (expression(&condition, self.report), self.out.start, condition.span);
            let speech = Speech { say: Some(self.phrase(Phrase::Unmet)), ..Speech::default() };
            let unmet = self.add(name(".unmet"), Action::End { speech, outcome: "unmet".into(), result: None }, span);
            let again = self.add(
                name(".again"),
                Action::Branch { cases: vec![(guard.clone(), met)], otherwise: unmet, is_requirement: true },
                span,
            );
            let run = Run {
                flow: callee.name.clone(),
                args: Arguments { each: None, values: vec![] },
                into: None,
                on: vec![],
                next: again,
            };
            let run = self.add(name(".run"), Action::Run(run), span);
            self.out.start = self.add(
                name(""),
                Action::Branch { cases: vec![(guard, met)], otherwise: run, is_requirement: true },
                span,
            );
            self.out.runs.push(RunSite { flow: helper, outcomes: vec![] });
        }
    }
}
