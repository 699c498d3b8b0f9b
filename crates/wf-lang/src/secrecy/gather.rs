//! The secret values that a state can read, and those that it is about to compute.

use super::{Holder, Known, Secrecy};
use crate::expr::{Fuel, Kind};
use crate::{Action, Arguments, Call, Choice, Expr, Fields, Flow, Form, Op, Product, Scope, Value, With, Workflow};

pub(crate) struct Gatherer {
    found: Vec<Value>,
}

impl Secrecy {
    /// What is about to be printed or sent is held by no name, so it is computed here as the state will compute it.
    pub fn values_at(&self, workflow: &Workflow, flow: &Flow, action: &Action, scope: &dyn Scope) -> Vec<Value> {
        let mut gatherer = Gatherer { found: self.marked.iter().filter_map(|name| scope.get(name)).collect() };
        for (holder, parts) in &self.held {
            let value = match holder {
                Holder::Local(own, name) if *own == flow.name => scope.get(name),
                Holder::Session(name) => scope.get(name),
                _ => None,
            };
            value.iter().for_each(|it| parts.pick(it, &mut gatherer.found));
        }
        self.in_flow(workflow, flow, |known| gatherer.action(flow, action, known, scope));
        if let Action::Call(call) = action {
            self.gather_deeds(workflow, call, scope, &mut gatherer);
        }
        gatherer.found
    }

    /// A write's `did` reads its arguments.
    fn gather_deeds(&self, workflow: &Workflow, call: &Call, scope: &dyn Scope, gatherer: &mut Gatherer) {
        let did = workflow.tools.get(&call.tool).and_then(|it| it.write.as_ref()?.did.as_ref());
        let parts = self.of_arguments(&call.tool);
        let Some(did) = did.filter(|_| !parts.is_empty()) else { return };
        let list = call.args.each.as_ref().and_then(|it| it.eval(scope).ok());
        for element in list.as_ref().map_or(&[Value::None][..], Value::elements) {
            let with = With(scope, "it", element);
            let args = call.args.values.iter().filter_map(|(name, it)| Some((name.clone(), it.eval(&with).ok()?)));
            let known = Known { marked: &self.marked, variable: &|name| parts.field(name) };
            did.gather(gatherer, known, &Fields(&Value::record(args), workflow.currency));
        }
    }
}

impl Gatherer {
    /// What cannot be computed will not be shown either.
    pub(crate) fn expr(&mut self, expr: &Expr, known: Known<'_>, scope: &dyn Scope, fuel: &Fuel) {
        let parts = known.of(expr);
        match &expr.kind {
            _ if parts.is_empty() => {}
            // The plain text that stands in for a secret, or beside it, is none.
            Kind::If(_) | Kind::List(_) | Kind::Record(_) | Kind::Binary(Op::Else, ..) => {
                expr.children().into_iter().for_each(|it| self.expr(it, known, scope, fuel))
            }
            _ => {
                let value = expr.run(scope, fuel).ok().filter(|it| fuel.weigh(it).is_ok());
                value.iter().for_each(|it| parts.pick(it, &mut self.found));
            }
        }
    }

    fn each(
        &mut self,
        list: &Expr,
        known: Known<'_>,
        scope: &dyn Scope,
        work: impl Fn(&mut Self, Known<'_>, &dyn Scope),
    ) {
        let Ok(elements) = list.eval(scope) else { return };
        self.expr(list, known, scope, &Fuel::full());
        known.within("it", list, |known| {
            elements.elements().iter().for_each(|it| work(self, known, &With(scope, "it", it)))
        });
    }

    fn all<'a>(&mut self, exprs: impl IntoIterator<Item = &'a Expr>, known: Known<'_>, scope: &dyn Scope) {
        exprs.into_iter().for_each(|it| self.expr(it, known, scope, &Fuel::full()));
    }

    fn arguments(&mut self, args: &Arguments, known: Known<'_>, scope: &dyn Scope) {
        let values = || args.values.iter().map(|it| &it.1);
        match &args.each {
            Some(list) => self.each(list, known, scope, |own, known, scope| own.all(values(), known, scope)),
            None => self.all(values(), known, scope),
        }
    }

    fn choice(&mut self, choice: &Choice, known: Known<'_>, scope: &dyn Scope) {
        self.each(&choice.from, known, scope, |own, known, scope| {
            own.all(choice.key.iter().chain(&choice.known_by), known, scope);
            choice.label.iter().for_each(|it| it.gather(own, known, scope));
        });
    }

    fn action(&mut self, flow: &Flow, action: &Action, known: Known<'_>, scope: &dyn Scope) {
        if let Some(speech) = action.speech() {
            let answers = speech.answers.iter().map(|it| &it.1);
            let templates = [&speech.say, &speech.again, &speech.why].into_iter().flatten().chain(answers);
            templates.for_each(|it| it.gather(self, known, scope));
            self.all(&speech.show, known, scope);
        }
        let call_at = |at| flow.state(at).map(|it| &it.action);
        match action {
            Action::Ask(ask) => {
                if let Form::Choice { choice, .. } | Form::Record { or_from: Some(choice), .. } = &ask.form {
                    self.choice(choice, known, scope);
                }
            }
            Action::Listen(listen) => listen.pick.iter().for_each(|it| self.choice(&it.1, known, scope)),
            Action::Confirm(confirm) => {
                call_at(confirm.call).into_iter().for_each(|it| self.action(flow, it, known, scope))
            }
            Action::Approve(approve) => {
                call_at(approve.call).into_iter().for_each(|it| self.action(flow, it, known, scope))
            }
            Action::Call(call) => {
                self.arguments(&call.args, known, scope);
                self.all(call.amounts.iter().map(|it| &it.1), known, scope);
            }
            Action::Run(run) => self.arguments(&run.args, known, scope),
            Action::Set { to, .. } => self.all([to], known, scope),
            Action::Extract(extract) => self.all([&extract.from], known, scope),
            Action::Compose(compose) => {
                self.all(compose.facts.iter().chain(&compose.context).map(|it| &it.1), known, scope);
                if let Product::Text(template) = &compose.product {
                    template.gather(self, known, scope);
                }
            }
            Action::Handoff { summary, .. } => summary.iter().for_each(|it| it.gather(self, known, scope)),
            Action::End { result, .. } => self.all(result, known, scope),
            Action::Wait(_) | Action::Branch { .. } | Action::Say { .. } | Action::Retry(_) | Action::Fallback => {}
        }
    }
}
