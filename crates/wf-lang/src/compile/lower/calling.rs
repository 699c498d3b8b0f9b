//! The states that call a tool or a flow.

use indexmap::IndexMap;

use super::{Lowering, RunSite};
use crate::compile::{entries, expression, named};
use crate::diagnostic::Problem;
use crate::syntax::{Item, State, Table, Text};
use crate::{Action, Arguments, Call, Caller, Declared, Expr, Flow, Name, Run, Tool, WHAT};

/// The arguments, with those that are only named: each is given the value of its own name.
fn with_passed(mut args: Table<Text>, pass: Vec<Text>) -> Table<Text> {
    args.0.splice(0..0, pass.into_iter().map(|name| (name.clone(), Item { span: name.span, parsed: Ok(name) })));
    args
}

impl<'a> Lowering<'a> {
    pub(super) fn call(&mut self, state: State) -> Option<Action> {
        match state {
            State::Call { tool: name, args, pass, each, into, amounts, undo, refused, failed, next } => {
                let tool = self.tool(&name).or_else(|| self.lose(into.as_ref()))?;
                let args = self.arguments(&name, &tool.params, with_passed(args, pass), each);
                if let Some(undo) = undo.as_ref().filter(|_| tool.write.is_none()) {
                    self.report.error(undo.flow.span, "a read has nothing to undo");
                }
                let amounts = self.amounts(amounts, tool.write.is_some() && args.each.is_none());
                let undo = undo.and_then(|undo| {
                    let flow = self.callee(&undo.flow)?;
                    self.out.undos.push(undo.flow.clone());
                    Some((flow.name.clone(), self.arguments(&undo.flow, &flow.params, undo.args, None)))
                });
                Some(Action::Call(Call {
                    tool: tool.name.clone(),
                    into: self.result(into, &name, tool.returns.as_ref(), &args),
                    args,
                    amounts,
                    undo,
                    next: self.next(next),
                    refused: self.or_fallback("refused", refused),
                    failed: self.or_fallback("failed", failed),
                }))
            }
            State::Run { flow, args, pass, into, on, next } => {
                self.run(flow, with_passed(args, pass), None, into, on, next)
            }
            State::Each { of, flow, args, pass, into, on, next } => {
                self.run(flow, with_passed(args, pass), Some(of), into, on, next)
            }
            _ => None,
        }
    }

    fn amounts(&mut self, table: Table<Text>, is_one_write: bool) -> Vec<(Name, Expr)> {
        let mut amounts = Vec::new();
        for (name, (key, text)) in named(table, "amount", self.report) {
            if !is_one_write {
                self.report.error(key.span, "`amounts` are for a write without `each`");
            } else if *name == *WHAT {
                self.report.error(key.span, format!("`{WHAT}` is the field that tells what was done"));
            }
            amounts.extend(text.map(|text| (name, expression(&text, self.report))));
        }
        amounts
    }

    fn run(
        &mut self,
        name: Text,
        args: Table<Text>,
        each: Option<Text>,
        into: Option<Text>,
        on: Table<crate::syntax::Edge>,
        next: Option<crate::syntax::Edge>,
    ) -> Option<Action> {
        let flow = self.callee(&name).or_else(|| self.lose(into.as_ref()))?;
        let args = self.arguments(&name, &flow.params, args, each);
        let into = self.result(into, &name, flow.returns.as_ref(), &args);
        let on = entries(on, "outcome", self.report);
        self.out.runs.push(RunSite { flow: name, outcomes: on.values().map(|(key, _)| key.clone()).collect() });
        let on = on
            .into_iter()
            .map(|(outcome, (_, edge))| Some((outcome.clone(), self.edge(&outcome, edge?))))
            .collect::<Option<_>>()?;
        Some(Action::Run(Run { flow: flow.name.clone(), args, into, on, next: self.next(next) }))
    }

    /// Declares the result of a call that cannot be built, so that its readers are not reported too.
    pub(super) fn lose<T>(&mut self, into: Option<&Text>) -> Option<T> {
        self.target(into?, Some(crate::Type::Unknown));
        None
    }

    fn tool(&mut self, name: &Text) -> Option<&'a Tool> {
        let tools = self.context.tools;
        let found = tools.get(&**name);
        match (found, self.agent) {
            (None, _) if self.context.broken_tools.iter().any(|it| **it == **name) => {}
            (None, _) => self.report.add(Problem::unknown(name.span, "tool", name, tools.keys())),
            (Some(tool), Some((agent, granted))) if !granted.contains(&tool.name) => {
                let problem = Problem::new(name.span, format!("the agent `{agent}` may not call `{}`", tool.name));
                self.report.add(problem.help("add it to the agent's `tools`, or give the flow another agent"));
            }
            _ => {}
        }
        found
    }

    pub(super) fn callee(&mut self, name: &Text) -> Option<&'a Flow> {
        let found = self.heads.get(&**name).ok_or_else(|| Problem::unknown(name.span, "flow", name, self.heads.keys()));
        let flow = self.report.take(found)?.as_ref()?;
        if !flow.callers.contains(&Caller::Flow) {
            self.report.add(
                Problem::new(name.span, format!("flows may not run `{}`", flow.name))
                    .help("add `Flow` to its `callers`"),
            );
        }
        Some(flow)
    }

    fn arguments(
        &mut self,
        callee: &Text,
        params: &IndexMap<Name, Declared>,
        given: Table<Text>,
        each: Option<Text>,
    ) -> Arguments {
        let given = entries(given, "argument", self.report);
        let unknown: Vec<_> =
            given.values().map(|(key, _)| key).filter(|key| !params.contains_key(&*key.value)).collect();
        unknown.iter().for_each(|key| self.report.add(Problem::unknown(key.span, "argument", key, params.keys())));
        // A misspelt argument is one mistake, not also a missing one.
        for (name, _) in
            params.iter().filter(|(name, it)| unknown.is_empty() && !it.ty.is_optional() && !given.contains_key(*name))
        {
            self.report.add(
                Problem::new(callee.span, format!("`{}` needs the argument `{name}`", &**callee))
                    .help(format!("add `\"{name}\": \"…\"` to `args`")),
            );
        }
        let values =
            given.into_iter().filter_map(|(name, (_, text))| Some((name, expression(&text?, self.report)))).collect();
        Arguments { each: self.expr(each), values }
    }

    fn result(
        &mut self,
        into: Option<Text>,
        callee: &Text,
        returns: Option<&Declared>,
        args: &Arguments,
    ) -> Option<Name> {
        let into = into?;
        if returns.is_none() {
            self.report
                .add(Problem::new(into.span, format!("`{}` returns nothing", &**callee)).help("declare its `returns`"));
        }
        let ty = returns.map_or(crate::Type::Unknown, |it| it.ty.clone());
        Some(self.target(&into, Some(if args.each.is_some() { ty.list() } else { ty })))
    }
}
