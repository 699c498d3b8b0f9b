//! A workflow's rules: their names resolved, and their expressions typed.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use indexmap::IndexMap;

use super::flows::Context;
use super::{check_variable, entries, named};
use crate::diagnostic::{Problem, Report};
use crate::expr::{self, Checker, Kind, Known, Origin};
use crate::syntax::{self, Item, Span, Table, Text};
use crate::{
    ARGS, Action, Arguments, Before, Claim, Condition, Expr, Field, Flow, Given, Name, Party, Record, RecordKind,
    Rules, StateId, Target, Tool, Type, Value,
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
                    rules.before.extend(compiler.before(call, given.clone(), holds.clone()));
                }
            }
            Some(syntax::Rule::Reachable(name)) => rules.reachable.extend(compiler.claim(&name)),
            Some(syntax::Rule::Never(name)) => rules.never.extend(compiler.claim(&name)),
            None => {}
        }
    }
    // A call reads what its rules read, so that a stale session value is read again before they are tested.
    for state in flows.values_mut().flat_map(|flow| &mut flow.states) {
        let Action::Call(call) = &state.action else { continue };
        let read = rules.on(&call.tool).flat_map(Before::expressions).flat_map(Expr::names);
        state.reads.extend(read.filter(|name| context.session.contains_key(name)));
        state.reads.sort();
        state.reads.dedup();
    }
    rules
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

    fn before(&mut self, call: &Text, given: Table<Text>, holds: Table<Text>) -> Option<Before> {
        let tool = self.tool(call, call.span)?;
        let fields = tool.params.iter().map(|(name, it)| (name.clone(), Field { ty: it.ty.clone(), said: false }));
        let args = Record {
            name: Some(format!("the call of `{}`", tool.name).into()),
            fields: fields.collect(),
            kind: RecordKind::Plain,
        };
        let session = self.context.session.iter().map(|(name, it)| (name.clone(), it.declared.ty.clone()));
        let mut scope = Scope {
            tool,
            declared: session
                .chain(["today", "started"].map(|name| (name.into(), Type::Date)))
                .chain([(ARGS.into(), Type::Record(Arc::new(args)))])
                .collect(),
            given: Vec::new(),
        };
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
            let problem = Problem::new(call.span, "this rule has no conditions");
            self.report.add(problem.help("add `holds: {\"what it means\": \"a condition\"}`"));
        }
        let mut conditions = Vec::new();
        for (name, (key, text)) in entries(holds, "condition", self.report) {
            if !self.taken.insert((tool.name.clone(), name.clone())) {
                self.report.error(key.span, format!("another rule on `{}` has a condition of this name", tool.name));
            }
            let Some((mut test, parties)) = text.and_then(|it| self.report.take(expr::parse_in_rule(&it))) else {
                continue;
            };
            self.consents(parties, &mut scope, test.span);
            self.checking(&scope, |checker| checker.expect(&mut test, &Type::Bool));
            conditions.push(Condition { name, test, span: key.span });
        }
        Some(Before { tool: tool.name.clone(), given: scope.given, holds: conditions })
    }

    /// Gives each `approved(…)` and `confirmed()` that an expression holds its meaning.
    fn consents(&mut self, parties: Vec<(Name, Party)>, scope: &mut Scope<'_>, span: Span) {
        if !parties.is_empty() && scope.tool.write.is_none() {
            self.report.error(span, format!("`{}` is a read, and nobody is asked to agree to one", scope.tool.name));
        }
        for (name, party) in parties {
            if scope.declared.insert(name.clone(), Type::Bool).is_none() {
                scope.given.push((name, Given::Consent(party)));
            }
        }
    }

    fn checking<T>(&mut self, scope: &Scope<'_>, check: impl FnOnce(&mut Checker<'_>) -> T) -> T {
        let filled = scope.declared.keys().map(|name| (name.clone(), Origin::Fact)).collect();
        let known = Known { filled, ..Known::default() };
        check(&mut Checker::new(&scope.declared, &known, self.context.types.currency, self.report).demanding_presence())
    }

    fn given(&mut self, text: &Text, scope: &mut Scope<'_>) -> Option<(Given, Type)> {
        let Context { tools, broken_tools, .. } = self.context;
        let is_tool = |name: &str| tools.contains_key(name) || broken_tools.iter().any(|it| **it == *name);
        let Some(call) = self.report.take(expr::parse_lookup(text, is_tool))? else {
            let (mut value, parties) = self.report.take(expr::parse_in_rule(text))?;
            self.consents(parties, scope, value.span);
            let ty = self.checking(scope, |checker| checker.check(&mut value)).ty;
            return Some((Given::Value(value), ty));
        };
        if call.name == "answer" && !is_tool(call.name) {
            return self.answer(&call.args, scope.tool, text.span);
        }
        let read = self.tool(call.name, call.span)?;
        let needed = read.params.values().rposition(|it| !it.ty.is_optional()).map_or(0, |last| last + 1);
        if read.write.is_some() {
            return self.report.take(Err(Problem::new(call.span, format!("`{}` is a write, not a read", read.name))));
        } else if !(needed..=read.params.len()).contains(&call.args.len()) {
            let params = read.params.keys().map(|it| &**it).collect::<Vec<_>>().join(", ");
            let problem = Problem::new(text.span, format!("`{}` is given {} arguments", read.name, call.args.len()));
            return self.report.take(Err(problem.help(format!("write `{}({params})`", read.name))));
        }
        let mut values: Vec<(Name, Expr)> = read.params.keys().cloned().zip(call.args).collect();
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

    /// Its mistakes are reported when it is checked in earnest.
    fn is_list(&mut self, value: &Expr, scope: &Scope<'_>) -> bool {
        let reported = std::mem::take(self.report);
        let ty = self.checking(scope, |checker| checker.check(&mut value.clone())).ty;
        *self.report = reported;
        matches!(ty, Type::List(_))
    }

    /// The slot must have one type in all the flows that can share a task with a call of `tool`.
    fn answer(&mut self, args: &[Expr], tool: &Tool, span: Span) -> Option<(Given, Type)> {
        let [Expr { kind: Kind::Literal(Value::Text(name)), .. }] = args else {
            let problem = Problem::new(span, "`answer` takes the name of a slot");
            return self.report.take(Err(problem.help("write `answer('email')`")));
        };
        let flows = self.flows;
        let family = |flow: &'a Flow| flow.family.iter().filter_map(|name| flows.get(name));
        let calls = |flow: &Flow| {
            flow.states.iter().any(|it| matches!(&it.action, Action::Call(call) if call.tool == tool.name))
        };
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

/// What one `Before` can read so far.
struct Scope<'a> {
    tool: &'a Tool,
    declared: BTreeMap<Name, Type>,
    given: Vec<(Name, Given)>,
}
