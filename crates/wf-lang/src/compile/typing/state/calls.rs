//! Calls of tools and flows: their arguments, their consent and their results.

use indexmap::IndexMap;

use super::{Edges, Facts, Visit};
use crate::compile::consent;
use crate::diagnostic::{Problem, Report};
use crate::expr::{Checker, Origin, Typed};
use crate::{Action, Arguments, Call, Declared, Expr, Name, Party, StateId, Type};

/// A field keeps its `said` mark inside another flow, but not inside a tool.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Receiver {
    Tool,
    Flow,
}

impl Visit<'_> {
    /// Checks each argument, and gives their origins.
    pub(super) fn arguments(
        &mut self,
        args: &mut Arguments,
        params: &IndexMap<Name, Declared>,
        receiver: Receiver,
    ) -> Vec<Origin> {
        let mut check = |checker: &mut Checker<'_>| {
            let one = |(name, value): &mut (Name, Expr)| {
                let Some(param) = params.get(name) else { return checker.check(value).origin };
                let found = checker.expect(value, &param.ty);
                let origin = if receiver == Receiver::Tool { found.whole() } else { found.origin };
                consent::check_fact(param, origin, &format!("`{name}`"), value.span, checker.report);
                found.whole()
            };
            args.values.iter_mut().map(one).collect()
        };
        let origins = match &mut args.each {
            Some(list) => {
                let element = self.checker.element(list);
                self.checker.with(&"it".into(), element, list.span, check)
            }
            None => check(&mut self.checker),
        };
        self.reads.extend(args.expressions().flat_map(Expr::names));
        origins
    }

    /// What is known once `party` has agreed, and the call's arguments with their origins at this state.
    pub(super) fn consent(&mut self, id: StateId, party: &Party) -> (Facts, Option<(Arguments, Vec<Origin>)>) {
        let mut facts = self.facts.clone();
        let Action::Call(call) = &self.typing.states[id.0].action else { return (facts, None) };
        let Some(tool) = self.typing.context.tools.get(&call.tool) else { return (facts, None) };
        let (mut args, before) = (call.args.clone(), self.reads.len());
        let origins = self.arguments(&mut args, &tool.params, Receiver::Tool);
        if let Some(moving) = args.expressions().find(|it| it.carries_now()) {
            let problem =
                Problem::new(moving.span, "this moves with `now`, so it would have changed by the time of a yes");
            self.checker.report.add(problem.help("`Set` a name to it before the question, and pass that"));
        }
        if self.is_asked_of(id, party) {
            facts.consented.insert(id, self.reads[before..].to_vec());
        }
        (facts, Some((args, origins)))
    }

    /// Whether the write at `call` can be made on `party`'s consent.
    pub(super) fn is_asked_of(&self, call: StateId, party: &Party) -> bool {
        let Action::Call(call) = &self.typing.states[call.0].action else { return false };
        let write = self.typing.context.tools.get(&call.tool).and_then(|tool| tool.write.as_ref());
        write.is_some_and(|write| write.consent.is_given_by(party))
    }

    /// A no takes back an earlier yes.
    pub(super) fn without_consent(&self, call: StateId, next: StateId) -> (StateId, Facts) {
        let mut facts = self.facts.clone();
        facts.consented.remove(&call);
        (next, facts)
    }

    pub(super) fn call(&mut self, call: &mut Call) -> Edges {
        let Some(tool) = self.typing.context.tools.get(&call.tool) else { return vec![] };
        self.arguments(&mut call.args, &tool.params, Receiver::Tool);
        for (_, amount) in &mut call.amounts {
            self.expect(amount, &Type::Money(self.typing.context.types.globals.currency, Default::default()));
        }
        let mut after = self.facts.clone();
        if after.consented.remove(&self.id).is_none() && !self.facts.unreached {
            consent::report_missing(tool, &self.typing.states[self.id.0].name, self.here(), self.checker.report);
        }
        let done = self.returned(after.clone(), call.into.as_ref(), tool.returns.as_ref(), &call.args, Origin::Fact);
        if let Some((flow, args)) = &mut call.undo
            && let Some(Some(flow)) = self.typing.heads.get(flow)
        {
            let checker = Checker::new(
                &self.typing.declared,
                &done.known,
                &self.typing.context.types.globals,
                self.checker.report,
            );
            let mut visit = Visit { typing: self.typing, id: self.id, facts: &done, checker, reads: Vec::new() };
            visit.arguments(args, &flow.params, Receiver::Flow);
            self.reads.append(&mut visit.reads);
        }
        vec![(call.next, done), (call.refused, after.clone()), (call.failed, after)]
    }

    pub(super) fn returned(
        &mut self,
        facts: Facts,
        into: Option<&Name>,
        returns: Option<&Declared>,
        args: &Arguments,
        trusted: Origin,
    ) -> Facts {
        let Some(into) = into else { return facts };
        let mut found = returns.map_or(Typed::UNKNOWN, |it| Typed {
            ty: it.ty.clone(),
            origin: if it.fact { trusted } else { Origin::Said },
        });
        if let Some(list) = &args.each {
            // Whoever made the list decided how often each result appears.
            let mut muted = Report::default();
            let mut checker =
                Checker::new(&self.typing.declared, &self.facts.known, &self.typing.context.types.globals, &mut muted);
            found = Typed { ty: found.ty.list(), origin: found.origin.max(checker.check(&mut list.clone()).origin) };
        }
        self.stored(facts, into, &found, self.here())
    }
}
