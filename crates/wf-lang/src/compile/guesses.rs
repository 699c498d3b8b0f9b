//! Finds where a flow tests a guess, so that guessing is limited whether or not its author thought of that.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

use crate::{
    Action, Arguments, Exit, Expr, ExprKind as Kind, Flow, GuessTest, Name, Op, Retry, StateId, Subject, Type, Value,
    Workflow,
};

/// How many `Set`s and `Say`s are followed, from a guard to its inputs or from an edge to where it leads.
const MAX_HOPS: usize = 16;

pub(super) fn find(workflow: &mut Workflow) {
    let searches = workflow.flows.values().map(|flow| Search::new(workflow, flow));
    let found: Vec<_> = searches.map(|search| (search.tests(), search.inverted_guards())).collect();
    workflow.flows.values_mut().zip(found).for_each(|(flow, found)| (flow.guesses, flow.inverted_guards) = found);
}

/// A state that asks a tool or another flow.
#[derive(Clone, Copy)]
struct Lookup<'a> {
    state: StateId,
    keeper: &'a Name,
    args: &'a Arguments,
    gives_yes_or_no: bool,
}

/// What some expressions are computed from, short of what a lookup was given.
#[derive(Default)]
struct Inputs<'a> {
    /// Those that the user fills in their own words.
    slots: BTreeSet<Name>,
    lookups: IndexMap<StateId, Lookup<'a>>,
    /// Session values, parameters and chosen elements.
    held: BTreeSet<Name>,
    /// The expressions themselves, and those of the `Set`s on the way.
    exprs: Vec<&'a Expr>,
}

struct Search<'a> {
    workflow: &'a Workflow,
    flow: &'a Flow,
    sets: BTreeMap<&'a Name, Vec<&'a Expr>>,
    results: BTreeMap<&'a Name, Vec<Lookup<'a>>>,
    /// It sets a `fixed` value, as a flow does that identifies the user.
    signs_in: bool,
}

impl<'a> Search<'a> {
    fn new(workflow: &'a Workflow, flow: &'a Flow) -> Self {
        let signs_in = flow.fixed_results(workflow).next().is_some();
        let mut search = Self { workflow, flow, sets: BTreeMap::new(), results: BTreeMap::new(), signs_in };
        for (id, state) in flow.states() {
            let into = match &state.action {
                Action::Set { name, to, .. } => {
                    search.sets.entry(name).or_default().push(to);
                    None
                }
                Action::Call(call) => call.into.as_ref(),
                Action::Run(run) => run.into.as_ref(),
                _ => None,
            };
            if let Some((name, lookup)) = into.zip(search.lookup(id)) {
                search.results.entry(name).or_default().push(lookup);
            }
        }
        search
    }

    fn lookup(&self, state: StateId) -> Option<Lookup<'a>> {
        let (keeper, args, returns) = match &self.flow.state(state)?.action {
            Action::Call(call) => (&call.tool, &call.args, &self.workflow.tools.get(&call.tool)?.returns),
            Action::Run(run) => (&run.flow, &run.args, &self.workflow.flows.get(&run.flow)?.returns),
            _ => return None,
        };
        let gives_yes_or_no = returns.as_ref().is_some_and(|it| *it.ty.required() == Type::Bool);
        args.each.is_none().then_some(Lookup { state, keeper, args, gives_yes_or_no })
    }

    fn inputs(&self, exprs: impl IntoIterator<Item = &'a Expr>) -> Inputs<'a> {
        let (mut inputs, mut seen) = (Inputs::default(), BTreeSet::new());
        let mut open: Vec<&Expr> = exprs.into_iter().collect();
        for _ in 0..MAX_HOPS {
            let names: Vec<Name> = open.iter().flat_map(|it| it.names()).filter(|it| seen.insert(it.clone())).collect();
            inputs.exprs.append(&mut open);
            for name in names {
                let (sets, lookups) = (self.sets.get(&name), self.results.get(&name));
                open.extend(sets.into_iter().flatten());
                inputs.lookups.extend(lookups.into_iter().flatten().map(|it| (it.state, *it)));
                let slot = self.flow.slots.get(&name);
                if slot.is_some_and(|it| !it.chosen) {
                    inputs.slots.insert(name);
                } else if sets.is_none() && lookups.is_none() && !matches!(&*name, "today" | "started" | crate::NOW) {
                    inputs.held.insert(name);
                }
            }
        }
        inputs
    }

    fn given_to(&self, lookup: &Lookup<'a>) -> BTreeSet<Name> {
        self.inputs(lookup.args.values.iter().map(|it| &it.1)).slots
    }

    /// The user's side of a comparison with something that they did not say, and the other side.
    fn comparison(&self, expr: &'a Expr) -> Option<(BTreeSet<Name>, &'a Expr)> {
        let Kind::Binary(op @ (Op::Eq | Op::Ne | Op::In), left, right) = &expr.kind else { return None };
        [(left, right), (right, left)].into_iter().find_map(|(said, known)| {
            let (mut slots, other) = (self.inputs([&**said]).slots, self.inputs([&**known]));
            // Whether a product is in a list is seldom a secret.
            slots.retain(|slot| *op != Op::In || self.is_sensitive(slot));
            let is_known = other.slots.is_empty() && !(other.lookups.is_empty() && other.held.is_empty());
            (is_known && !slots.is_empty()).then_some((slots, &**known))
        })
    }

    fn comparisons(&self, expr: &'a Expr) -> Vec<(BTreeSet<Name>, &'a Expr)> {
        match self.comparison(expr) {
            Some(found) => vec![found],
            None => expr.children().into_iter().flat_map(|it| self.comparisons(it)).collect(),
        }
    }

    /// `Some(true)` if the guard holds only for a right guess, and `Some(false)` if it fails only for one.
    fn sense(&self, guard: &'a Expr, hops: usize) -> Option<bool> {
        let is_result = |expr: &Expr| expr.path().is_some_and(|path| self.results.contains_key(&path[0]));
        match &guard.kind {
            Kind::Not(inner) => self.sense(inner, hops).map(|it| !it),
            Kind::Binary(op @ (Op::And | Op::Or), left, right) => {
                let wanted = *op == Op::And;
                [left, right].into_iter().filter_map(|it| self.sense(it, hops)).find(|it| *it == wanted)
            }
            Kind::Binary(op, ..) if self.comparison(guard).is_some() => Some(*op != Op::Ne),
            Kind::Binary(op @ (Op::Eq | Op::Ne), left, right) if is_result(left) => match right.kind {
                Kind::Literal(Value::None | Value::Bool(false)) => Some(*op == Op::Ne),
                Kind::Literal(Value::Bool(true)) => Some(*op == Op::Eq),
                _ => None,
            },
            Kind::Over(crate::Iteration::Any, .., body) => self.sense(body, hops).filter(|it| *it),
            Kind::Var(name) if let Some([only]) = self.sets.get(name).map(Vec::as_slice) => {
                self.sense(only, hops.checked_sub(1)?)
            }
            _ => is_result(guard).then_some(true),
        }
    }

    /// The first state from here on that does more than speak or compute.
    fn destination(&self, mut id: StateId) -> Option<(StateId, &'a Action)> {
        for _ in 0..MAX_HOPS {
            match &self.flow.state(id)?.action {
                Action::Say { next, .. } | Action::Set { next, .. } => id = *next,
                action => return Some((id, action)),
            }
        }
        None
    }

    /// Whether the graph's shape says that this edge is the one for a wrong guess.
    fn is_for_wrong(&self, action: &'a Action, exit: Exit) -> bool {
        match (action, exit) {
            (Action::Branch { cases, .. }, Exit::Case(at)) => self.sense(&cases[at].0, 2) == Some(false),
            (Action::Branch { cases, .. }, _) => cases.iter().any(|it| self.sense(&it.0, 2) == Some(true)),
            (_, exit) => exit == Exit::Refused,
        }
    }

    /// Whether a `fixed` value is set from here on, with nothing asked or tested first.
    fn signs_in_from(&self, id: StateId) -> bool {
        let is_fixed = |name: &Name| self.workflow.session.get(name).is_some_and(|it| it.fixed);
        let goes_on = |action: &&'a Action| match action {
            Action::Say { .. } | Action::Set { .. } | Action::Call(_) => {
                Some(&self.flow.state(action.target(Exit::Next)?)?.action)
            }
            _ => None,
        };
        let ahead = std::iter::successors(self.flow.state(id).map(|it| &it.action), goes_on);
        ahead.take(MAX_HOPS).any(|action| action.stores().is_some_and(is_fixed))
    }

    fn inverted_guards(&self) -> Vec<StateId> {
        let is_secret =
            |slot: &Name| self.is_sensitive(slot) || matches!(self.type_of(slot), Some(Type::Pattern(_) | Type::Email));
        let is_inverted = |action: &'a Action| {
            let Action::Branch { cases, .. } = action else { return false };
            let compared = cases.iter().flat_map(|(guard, _)| self.comparisons(guard));
            let signing_in: Vec<_> = action.exits().into_iter().filter(|(_, next)| self.signs_in_from(*next)).collect();
            compared.flat_map(|(slots, _)| slots).any(|slot| is_secret(&slot))
                && !signing_in.is_empty()
                && signing_in.iter().all(|(exit, _)| self.is_for_wrong(action, *exit))
        };
        self.flow.states().filter(|(_, state)| self.signs_in && is_inverted(&state.action)).map(|(id, _)| id).collect()
    }

    fn tests(&self) -> Vec<GuessTest> {
        let mut tests: Vec<GuessTest> = Vec::new();
        for (id, state) in self.flow.states() {
            for (exit, target) in state.action.exits() {
                let may_tell = matches!(exit, Exit::Case(_) | Exit::Otherwise | Exit::Refused | Exit::On(_));
                let retry = match self.destination(target).filter(|_| may_tell) {
                    Some((_, Action::Retry(Retry { is_guess: Some(false), .. }))) | None => continue,
                    Some((at, Action::Retry(retry))) => Some((at, retry)),
                    Some((_, Action::End { .. } | Action::Handoff { .. } | Action::Fallback))
                        if self.is_for_wrong(&state.action, exit) =>
                    {
                        None
                    }
                    Some(_) => continue,
                };
                let Some(test) = self.test(id, exit, retry) else { continue };
                match tests.last_mut().filter(|it| (it.state, it.retry) == (test.state, test.retry)) {
                    Some(same) => same.wrong.push(exit),
                    None => tests.push(test),
                }
            }
        }
        tests
    }

    fn test(&self, state: StateId, wrong: Exit, retry: Option<(StateId, &Retry)>) -> Option<GuessTest> {
        let inputs = match &self.flow.state(state)?.action {
            Action::Branch { cases, .. } => self.inputs(cases.iter().map(|it| &it.0)),
            _ => Inputs { lookups: [(state, self.lookup(state)?)].into(), ..Inputs::default() },
        };
        let is_asked_again = |slot: &Name| retry.is_none_or(|(_, it)| it.clear.contains(slot));
        let is_declared = retry.is_some_and(|(_, it)| it.is_guess == Some(true) || it.counter.is_some());
        let given: Vec<_> = inputs.lookups.values().map(|it| (it, self.given_to(it))).collect();
        let is_given = |slot: &Name| given.iter().any(|it| it.1.contains(slot));

        let mut compared: Vec<_> = inputs.exprs.iter().flat_map(|it| self.comparisons(it)).collect();
        for (slots, _) in &mut compared {
            slots.retain(|it| is_asked_again(it) && !is_given(it) && (is_declared || self.has_many_values(it)));
        }
        compared.retain(|it| !it.0.is_empty());

        let mut passed = BTreeSet::new();
        for (lookup, slots) in &given {
            let is_a_code = |slot: &Name| match self.type_of(slot) {
                Some(Type::Pattern(_) | Type::Email) => retry.is_some(),
                Some(Type::Text(_)) => retry.is_some() && lookup.gives_yes_or_no,
                _ => false,
            };
            let may_be_secret =
                |slot: &Name| is_declared || self.signs_in || self.is_sensitive(slot) || is_a_code(slot);
            passed.extend(slots.iter().filter(|it| is_asked_again(it) && may_be_secret(it)).cloned());
        }
        // Where one slot is plainly the secret, the others say whose it is.
        if !compared.is_empty() || passed.iter().any(|it| self.is_sensitive(it)) {
            passed.retain(|it| self.is_sensitive(it));
        }

        let mut subjects = Vec::new();
        for (_, known) in &compared {
            // In `any(cards, c => c.pin == pin)` the other side is an element, and tells nothing of where it is from.
            let own = self.inputs([*known]);
            let is_element = own.held.iter().any(|it| !inputs.held.contains(it));
            let source = if is_element { &inputs } else { &own };
            subjects.extend(source.lookups.values().filter_map(|it| self.subject(it, None)));
            subjects.extend(source.held.iter().filter(|_| source.lookups.is_empty()).map(|name| Subject {
                keeper: name.clone(),
                parts: vec![Expr::new(Kind::Var(name.clone()), known.span)],
            }));
        }
        let mut passed_at = Vec::new();
        for (lookup, slots) in given.iter().filter(|it| !it.1.is_disjoint(&passed)) {
            passed_at.push(lookup.state);
            subjects.extend(slots.intersection(&passed).filter_map(|secret| self.subject(lookup, Some(secret))));
        }
        let slots: Vec<Name> = compared.into_iter().flat_map(|it| it.0).chain(passed).collect();
        let retry = retry.map(|it| it.0);
        (!slots.is_empty()).then_some(GuessTest { state, wrong: vec![wrong], retry, passed_at, slots, subjects })
    }

    /// The arguments of a lookup that can tell one customer from another, apart from the secret.
    fn subject(&self, lookup: &Lookup<'a>, secret: Option<&Name>) -> Option<Subject> {
        let params = match &self.flow.state(lookup.state)?.action {
            Action::Call(call) => &self.workflow.tools.get(&call.tool)?.params,
            _ => &self.workflow.flows.get(lookup.keeper)?.params,
        };
        let identifies = |(name, value): &&'a (Name, Expr)| {
            let inputs = self.inputs([value]);
            let is_constant = inputs.slots.is_empty() && inputs.lookups.is_empty() && inputs.held.is_empty();
            let ty = params.get(name).map(|it| it.ty.required());
            matches!(ty, Some(Type::Pattern(_) | Type::Email | Type::Text(_) | Type::Int(_) | Type::Record(_)))
                && !is_constant
                && secret.is_none_or(|secret| !inputs.slots.contains(secret))
        };
        let mut args: Vec<_> = lookup.args.values.iter().filter(identifies).collect();
        // Two flows may write the same arguments in another order.
        args.sort_by_key(|it| &it.0);
        let parts: Vec<Expr> = args.into_iter().map(|it| it.1.clone()).collect();
        // One limit for all customers would let a stranger shut everybody out.
        (!parts.is_empty()).then(|| Subject { keeper: lookup.keeper.clone(), parts })
    }

    fn type_of(&self, slot: &Name) -> Option<&'a Type> {
        self.flow.slots.get(slot).map(|it| it.ty.required())
    }

    fn is_sensitive(&self, slot: &Name) -> bool {
        self.workflow.personal.sensitive.contains(slot)
    }

    fn has_many_values(&self, slot: &Name) -> bool {
        self.is_sensitive(slot) || !matches!(self.type_of(slot), Some(Type::Bool | Type::Enum(_) | Type::List(_)))
    }
}
