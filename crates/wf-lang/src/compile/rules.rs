//! A workflow's rules: their names resolved, and their expressions typed.

use std::collections::{BTreeMap, HashSet};

use indexmap::IndexMap;

use super::flows::Context;
use super::types::Types;
use super::{check_variable, entries, named};
use crate::diagnostic::{Problem, Report};
use crate::expr::{self, Checker, Kind, Known, Origin};
use crate::index::{self, Seen, Symbol};
use crate::syntax::{self, Item, Span, Table, Text};
use crate::{
    Action, Arguments, Before, Claim, Condition, Expr, Flow, Given, Iteration, Name, Party, Rules, State, StateId,
    Target, Tool, Trigger, Type, Value, calls_name, setting_name,
};

struct Compiler<'a> {
    flows: &'a IndexMap<Name, Flow>,
    context: &'a Context<'a>,
    report: &'a mut Report,
    /// The flows loaded without a mistake, so a state or slot that they lack is not just lost.
    is_whole: bool,
    /// The tools and names of the conditions so far.
    taken: HashSet<(Name, Name)>,
}

pub(super) fn compile(
    written: Vec<Item<syntax::Rule>>,
    flows: &mut IndexMap<Name, Flow>,
    context: &Context<'_>,
    report: &mut Report,
) -> Rules {
    let mut compiler = Compiler { flows, context, is_whole: report.is_empty(), report, taken: HashSet::new() };
    let mut rules = Rules::default();
    for item in written {
        match compiler.report.take(item.parsed) {
            Some(syntax::Rule::Before { call, calls, .. }) if call.is_some() != calls.is_empty() => {
                compiler.report.error(item.span, "`Before` takes either `call` or `calls`");
            }
            Some(syntax::Rule::Before { call, calls, given, holds }) => {
                for call in call.iter().chain(&calls) {
                    let scope = compiler.before(call);
                    rules
                        .before
                        .extend(scope.map(|it| compiler.conditions(it, call.span, given.clone(), holds.clone())));
                }
            }
            Some(syntax::Rule::Whenever { sets, given, holds }) => {
                let scope = compiler.whenever(&sets);
                rules.before.extend(scope.map(|it| compiler.conditions(it, sets.span, given, holds)));
            }
            Some(syntax::Rule::Reachable(name)) => rules.reachable.extend(compiler.claim(&name)),
            Some(syntax::Rule::Never(name)) => rules.never.extend(compiler.claim(&name)),
            None => {}
        }
    }
    // A state reads what its rules read, so that a stale session value is read again before they are tested.
    for state in flows.values_mut().flat_map(|flow| &mut flow.states) {
        let tested = rules.before.iter().filter(|rule| is_tested_at(&rule.target, state));
        let read: Vec<Name> = tested.flat_map(Before::expressions).flat_map(Expr::names).collect();
        let is_history = |name: &Name| context.tools.keys().any(|tool| calls_name(tool) == *name);
        state.reads.extend(read.into_iter().filter(|name| context.session.contains_key(name) || is_history(name)));
        state.reads.sort();
        state.reads.dedup();
    }
    rules
}

fn is_tested_at(target: &Name, state: &State) -> bool {
    matches!(&state.action, Action::Call(call) if call.tool == *target)
        || state.action.stores().is_some_and(|name| setting_name(name) == *target)
}

/// The lists of earlier calls that a session has to keep.
pub(super) fn remembered(flows: &IndexMap<Name, Flow>, rules: &Rules, types: &Types) -> IndexMap<Name, Type> {
    let in_states = flows.values().flat_map(|flow| &flow.states).flat_map(|state| state.reads.iter().cloned());
    let read: HashSet<Name> =
        rules.before.iter().flat_map(Before::expressions).flat_map(Expr::names).chain(in_states).collect();
    let lists = types.globals.writes.iter().map(|(tool, args)| (calls_name(tool), args.clone().list()));
    lists.filter(|(name, _)| read.contains(name)).collect()
}

impl<'a> Compiler<'a> {
    fn tool(&mut self, name: &str, span: Span) -> Option<&'a Tool> {
        let tools = self.context.tools;
        if !tools.contains_key(name) && !self.context.broken_tools.iter().any(|it| **it == *name) {
            self.report.add(Problem::unknown(span, "tool", name, tools.keys()));
        }
        tools.get(name)
    }

    fn claim(&mut self, name: &Text) -> Option<Claim> {
        let target = match name.split_once('.') {
            None if self.flows.contains_key(&**name) && !self.context.tools.contains_key(&**name) => {
                let problem = Problem::new(name.span, format!("`{}` is a flow, and not a state or a tool", &**name));
                return self.report.take(Err(problem.help(format!("name one of its states: \"{}.done\"", &**name))));
            }
            None => Target::Tool(self.tool(name, name.span)?.name.clone()),
            Some(_) if !self.is_whole => return None,
            Some((flow, state)) => {
                let unknown = || Problem::unknown(name.span, "flow", flow, self.flows.keys());
                let flow = self.report.take(self.flows.get(flow).ok_or_else(unknown))?;
                let names = || flow.states.iter().map(|it| &it.name);
                let found = names().position(|it| **it == *state);
                let unknown = || Problem::unknown(name.span, "state", state, names());
                Target::State(flow.name.clone(), StateId(self.report.take(found.ok_or_else(unknown))?))
            }
        };
        Some(Claim { target, name: Name::from(&**name), span: name.span })
    }

    fn before(&mut self, call: &Text) -> Option<Scope> {
        let tool = self.tool(call, call.span)?;
        Some(Scope {
            takes_consent: tool.write.is_some(),
            ..self.scope(Trigger::Call, tool.name.clone(), tool.arguments())
        })
    }

    fn whenever(&mut self, sets: &Text) -> Option<Scope> {
        let session = self.context.session;
        let value =
            session.get(&**sets).ok_or_else(|| Problem::unknown(sets.span, "session value", sets, session.keys()));
        let ty = self.report.take(value)?.declared.ty.required().clone();
        Some(self.scope(Trigger::Set, setting_name(sets), ty))
    }

    fn scope(&self, trigger: Trigger, target: Name, subject: Type) -> Scope {
        let session = self.context.session.iter().map(|(name, it)| (name.clone(), it.declared.ty.clone()));
        let days = ["today", "started"].map(|name| (name.into(), Type::Date(self.context.types.globals.zone.clone())));
        let declared = session.chain(days).chain([(trigger.subject().into(), subject)]).collect();
        Scope { trigger, target, takes_consent: false, declared, given: Vec::new() }
    }

    fn conditions(&mut self, mut scope: Scope, span: Span, given: Table<Text>, holds: Table<Text>) -> Before {
        for (name, (key, text)) in named(given, "name", self.report) {
            check_variable(&key, self.report);
            if scope.declared.contains_key(&name) {
                let problem = Problem::new(key.span, format!("`{name}` already means something here"));
                self.report.add(problem.help("choose another name"));
            }
            let (given, ty) = text.and_then(|text| self.given(&text, &mut scope)).unzip();
            scope.declared.insert(name.clone(), ty.unwrap_or(Type::Unknown));
            scope.given.extend(given.map(|given| (name, given)));
        }
        if holds.0.is_empty() {
            let problem = Problem::new(span, "this rule has no conditions");
            self.report.add(problem.help("add `holds: {\"what it means\": \"a condition\"}`"));
        }
        let mut conditions = Vec::new();
        for (name, (key, text)) in entries(holds, "condition", self.report) {
            if !self.taken.insert((scope.target.clone(), name.clone())) {
                self.report.error(key.span, format!("another rule on `{}` has a condition of this name", scope.target));
            }
            let Some((mut test, parties)) = text.and_then(|it| self.report.take(expr::parse_in_rule(&it, &[]))) else {
                continue;
            };
            self.consents(parties, &mut scope, test.span);
            self.checking(&scope, |checker| checker.expect(&mut test, &Type::Bool));
            conditions.push(Condition { name, test, span: key.span });
        }
        Before { trigger: scope.trigger, target: scope.target, given: scope.given, holds: conditions }
    }

    /// Gives each `approved(…)` and `confirmed()` that an expression holds its meaning.
    fn consents(&mut self, parties: Vec<(Name, Party)>, scope: &mut Scope, span: Span) {
        if !parties.is_empty() && !scope.takes_consent {
            let kind = if scope.trigger == Trigger::Call { "a read" } else { "a value" };
            self.report.error(span, format!("`{}` is {kind}, and nobody is asked to agree to one", scope.target));
        }
        for (name, party) in parties {
            if scope.declared.insert(name.clone(), Type::Bool).is_none() {
                scope.given.push((name, Given::Consent(party)));
            }
        }
    }

    fn checking<T>(&mut self, scope: &Scope, check: impl FnOnce(&mut Checker<'_>) -> T) -> T {
        let filled = scope.declared.keys().map(|name| (name.clone(), Origin::Fact)).collect();
        let known = Known { filled, ..Known::default() };
        check(&mut Checker::new(&scope.declared, &known, &self.context.types.globals, self.report).demanding_presence())
    }

    fn given(&mut self, text: &Text, scope: &mut Scope) -> Option<(Given, Type)> {
        let Context { tools, broken_tools, types, .. } = self.context;
        let names: Vec<Name> = tools.keys().chain(*broken_tools).cloned().collect();
        let (mut value, parties) = self.report.take(expr::parse_in_rule(text, &names))?;
        self.consents(parties, scope, value.span);
        let is_lookup = |name: &Name| {
            names.contains(name) || !types.globals.definitions.contains_key(name) && !expr::is_built_in(name)
        };
        match value.kind {
            Kind::Unresolved(name, args) if &*name == "answer" && !names.contains(&name) => {
                self.answer(&args, scope, text.span)
            }
            Kind::Unresolved(name, args) if is_lookup(&name) => self.read(&name, args, value.span, scope),
            Kind::Over(Iteration::Map, list, element, body) if matches!(&body.kind, Kind::Unresolved(name, _) if is_lookup(name)) => {
                self.read_for_each(list, element, *body, scope)
            }
            _ if let Some(within) = lookup_within(&value, &names) => {
                let problem = Problem::new(within.span, "a read has to stand by itself here");
                self.report.take(Err(problem.help("bind the result to a name of its own, and use that name")))
            }
            _ => {
                let ty = self.checking(scope, |checker| checker.check(&mut value)).ty;
                Some((Given::Value(value), ty))
            }
        }
    }

    /// The read, and its arguments by name.
    fn lookup(&mut self, name: &Name, args: Vec<Expr>, span: Span) -> Option<(&'a Tool, Vec<(Name, Expr)>)> {
        self.report.see(|| Seen::Symbol(span, Symbol::new(index::Kind::Tool, "", name)));
        let read = self.tool(name, span.part(0..name.len()))?;
        let needed = read.params.values().rposition(|it| !it.ty.is_optional()).map_or(0, |last| last + 1);
        if read.write.is_some() {
            let problem = Problem::new(span.part(0..name.len()), format!("`{name}` is a write, not a read"));
            return self.report.take(Err(problem.help(format!("ask for its earlier calls with `calls('{name}')`"))));
        } else if !(needed..=read.params.len()).contains(&args.len()) {
            let params = read.params.keys().map(|it| &**it).collect::<Vec<_>>().join(", ");
            let problem = Problem::new(span, format!("`{name}` is given {} arguments", args.len()));
            return self.report.take(Err(problem.help(format!("write `{name}({params})`"))));
        }
        Some((read, read.params.keys().cloned().zip(args).collect()))
    }

    fn read(&mut self, name: &Name, args: Vec<Expr>, span: Span, scope: &Scope) -> Option<(Given, Type)> {
        let (read, mut values) = self.lookup(name, args, span)?;
        if let ([(_, list)], [param]) = (&mut values[..], &read.params.values().collect::<Vec<_>>()[..])
            && self.is_list(list, scope)
            && !matches!(param.ty.required(), Type::List(_))
        {
            self.checking(scope, |checker| checker.expect(list, &param.ty.clone().list()));
            let given = Given::EachRead { tool: read.name.clone(), list: list.clone() };
            return Some((given, read.returns.as_ref()?.ty.clone().list()));
        }
        for ((_, value), param) in values.iter_mut().zip(read.params.values()) {
            self.checking(scope, |checker| checker.expect(value, &param.ty));
        }
        let given = Given::Read { tool: read.name.clone(), args: Arguments { each: None, values } };
        Some((given, read.returns.as_ref()?.ty.clone()))
    }

    /// `map(list, element => read(…))`
    fn read_for_each(
        &mut self,
        mut list: Box<Expr>,
        element: Name,
        call: Expr,
        scope: &Scope,
    ) -> Option<(Given, Type)> {
        let (Kind::Unresolved(name, args), span) = (call.kind, call.span) else { return None };
        let (read, mut values) = self.lookup(&name, args, span)?;
        let left_out = read.params.keys().skip(values.len());
        values.extend(left_out.map(|param| (param.clone(), Expr::new(Kind::Literal(Value::None), span))));
        self.checking(scope, |checker| {
            let typed = checker.element(&mut list);
            checker.with(&element, typed, span, |checker| {
                values
                    .iter_mut()
                    .zip(read.params.values())
                    .for_each(|((_, value), param)| drop(checker.expect(value, &param.ty)));
            });
        });
        let call = if values.len() == 1 { values.pop()?.1 } else { Expr::new(Kind::Record(values), span) };
        let list = Expr::new(Kind::Over(Iteration::Map, list, element, Box::new(call)), span);
        Some((Given::EachRead { tool: name, list }, read.returns.as_ref()?.ty.clone().list()))
    }

    /// Its mistakes are reported when it is checked in earnest.
    fn is_list(&mut self, value: &Expr, scope: &Scope) -> bool {
        let reported = std::mem::take(self.report);
        let ty = self.checking(scope, |checker| checker.check(&mut value.clone())).ty;
        *self.report = reported;
        matches!(ty, Type::List(_))
    }

    /// The slot must have one type in all the flows that can share a task with the rule's target.
    fn answer(&mut self, args: &[Expr], scope: &Scope, span: Span) -> Option<(Given, Type)> {
        let [Expr { kind: Kind::Literal(Value::Text(name)), span: quoted, .. }] = args else {
            let problem = Problem::new(span, "`answer` takes the name of a slot");
            return self.report.take(Err(problem.help("write `answer('email')`")));
        };
        self.report.see(|| Seen::Symbol(*quoted, Symbol::new(index::Kind::Slot, "", name)));
        let flows = self.flows;
        let family = |flow: &'a Flow| flow.family.iter().filter_map(|name| flows.get(name));
        let calls = |flow: &Flow| flow.states.iter().any(|state| is_tested_at(&scope.target, state));
        let near = flows.values().filter(|flow| family(flow).any(calls)).flat_map(family);
        let slot_of = |flow: &'a Flow| Some((flow, &flow.slots.get(name).filter(|_| !name.contains('.'))?.ty));
        let mut found: Vec<_> = near.filter_map(slot_of).collect();
        if found.is_empty() {
            found.extend(flows.values().find_map(slot_of));
        }
        let Some((first, ty)) = found.first() else {
            let slots = flows.values().flat_map(|flow| flow.slots.keys()).filter(|it| !it.contains('.'));
            let problem = if self.is_whole { Problem::unknown(span, "slot", name, slots) } else { Problem::reported() };
            return self.report.take(Err(problem));
        };
        if let Some((other, differing)) = found.iter().find(|it| it.1 != *ty) {
            let message = format!("`{name}` is {ty} in `{}`, and {differing} in `{}`", first.name, other.name);
            self.report.add(Problem::new(span, message).help("give these slots one type, or different names"));
        }
        Some((Given::Answer(name.clone()), (*ty).clone()))
    }
}

fn lookup_within<'e>(expr: &'e Expr, tools: &[Name]) -> Option<&'e Expr> {
    match &expr.kind {
        Kind::Unresolved(name, _) if tools.contains(name) || &**name == "answer" => Some(expr),
        _ => expr.children().into_iter().find_map(|part| lookup_within(part, tools)),
    }
}

/// What one rule can read so far.
struct Scope {
    trigger: Trigger,
    target: Name,
    takes_consent: bool,
    declared: BTreeMap<Name, Type>,
    given: Vec<(Name, Given)>,
}
