//! The states that test a `customer` value: those that look it up, and those that compare it or what it found.

use std::collections::BTreeSet;

use wf_engine::Glimpse;
use wf_lang::{Action, Consent, Exit, Expr, ExprKind, Flow, Name, Op, Scope, StateId, Value, Workflow};

pub(super) type Spot = (Name, StateId);

/// Of one name, in a flow and the flows that it can run.
pub(super) struct Checks {
    name: Name,
    /// It, what it is copied from, and all that is computed or looked up by those.
    related: BTreeSet<Name>,
    spots: BTreeSet<Spot>,
}

/// The names that a state gives a value, each with the names that the value comes from.
fn assignments<'a>(workflow: &'a Workflow, action: &'a Action) -> Vec<(&'a Name, Vec<Name>)> {
    match action {
        Action::Set { name, to, .. } => vec![(name, to.names())],
        Action::Call(call) => {
            let args = call.args.values.iter().map(|it| &it.1).chain(&call.args.each);
            call.into.as_ref().map(|into| (into, args.flat_map(Expr::names).collect())).into_iter().collect()
        }
        Action::Run(run) => {
            let result = |action: &Action| match action {
                Action::End { result: Some(result), .. } => result.names(),
                _ => vec![],
            };
            let states = workflow.flows.get(&run.flow).into_iter().flat_map(|it| &it.states);
            let returned = run.into.as_ref().map(|into| (into, states.flat_map(|it| result(&it.action)).collect()));
            run.args.values.iter().map(|(param, value)| (param, value.names())).chain(returned).collect()
        }
        _ => vec![],
    }
}

impl Checks {
    pub(super) fn of(workflow: &Workflow, task: &str, name: &Name) -> Self {
        let actions = || workflow.family(task).flat_map(|it| &it.states).map(|it| &it.action);
        let mut checks = Self { name: name.clone(), related: [name.clone()].into(), spots: BTreeSet::new() };
        let copies = actions().filter(|it| !matches!(it, Action::Call(_))).flat_map(|it| assignments(workflow, it));
        checks.related.extend(copies.filter(|it| it.0 == name).flat_map(|it| it.1));
        let all: Vec<_> = actions().flat_map(|it| assignments(workflow, it)).collect();
        while let Some((next, _)) =
            all.iter().find(|(to, from)| !checks.related.contains(*to) && checks.is_related(from))
        {
            checks.related.insert((*next).clone());
        }
        for flow in workflow.family(task) {
            for (at, state) in flow.states() {
                let is_check = match &state.action {
                    Action::Branch { cases, .. } => cases.iter().any(|it| !checks.comparisons(&it.0).is_empty()),
                    // A write that needs consent comes after the checks. Another may be one, as a sign-in is.
                    Action::Call(call) => {
                        let write = workflow.tools.get(&call.tool).and_then(|it| it.write.as_ref());
                        checks.is_related(&state.reads) && write.is_none_or(|it| it.consent == Consent::Nobody)
                    }
                    _ => false,
                };
                checks.spots.extend(is_check.then(|| (flow.name.clone(), at)));
            }
        }
        checks
    }

    pub(super) fn is_empty(&self) -> bool {
        self.spots.is_empty()
    }

    fn is_related(&self, names: &[Name]) -> bool {
        names.iter().any(|it| self.related.contains(it))
    }

    /// The parts of a guard that tell whether something matched, each with the truth that means that it did.
    fn comparisons<'a>(&self, guard: &'a Expr) -> Vec<(&'a Expr, bool)> {
        let is_itself = |it: &Expr| matches!(&it.kind, ExprKind::Var(name) if *name == self.name);
        let is_literal = |it: &Expr| it.names().is_empty();
        match &guard.kind {
            _ if !self.is_related(&guard.names()) => vec![],
            ExprKind::Not(_) | ExprKind::Binary(Op::And | Op::Or, ..) => {
                guard.children().into_iter().flat_map(|it| self.comparisons(it)).collect()
            }
            ExprKind::Binary(op @ (Op::Eq | Op::Ne | Op::In), left, right) => {
                let is_none = |it: &Expr| matches!(it.kind, ExprKind::Literal(Value::None));
                let is_name = |it: &Expr| matches!(it.kind, ExprKind::Var(_));
                let sides = [(left, right), (right, left)];
                if sides.iter().any(|(one, other)| is_name(one) && is_none(other)) {
                    vec![(guard, *op == Op::Ne)]
                } else if sides.iter().any(|(one, other)| is_literal(one) && !is_itself(other)) {
                    // Such as the status of the order that was found.
                    vec![]
                } else {
                    vec![(guard, *op != Op::Ne)]
                }
            }
            ExprKind::Binary(..) => vec![],
            _ => vec![(guard, true)],
        }
    }

    /// How the value fared, if the edge that is being taken tells. Once it `has_matched`, a requirement that compares
    /// nothing is about something else.
    pub(super) fn verdict(&self, glimpse: &Glimpse<'_>, has_matched: bool) -> Option<Verdict> {
        let (exit, is_check) = (glimpse.exit?, self.spots.contains(&(glimpse.flow.name.clone(), glimpse.at)));
        let passes = match &glimpse.state.action {
            Action::Branch { is_requirement: true, .. } if is_check => exit != Exit::Otherwise,
            Action::Branch { cases, .. } if is_check => {
                let tested = if let Exit::Case(at) = exit { at + 1 } else { cases.len() };
                let mut comparisons = cases.iter().take(tested).flat_map(|it| self.comparisons(&it.0));
                comparisons.all(|(test, matched)| test.holds(glimpse.scope) == Ok(matched))
            }
            Action::Branch { is_requirement, .. } if !has_matched && self.is_related(&glimpse.state.reads) => {
                return (*is_requirement && exit == Exit::Otherwise).then_some(Verdict::Failed);
            }
            Action::Call(call) if is_check => {
                let is_found =
                    exit == Exit::Next && !call.into.as_ref().is_some_and(|it| is_nothing(glimpse.scope, it));
                return Some(if is_found { Verdict::Found } else { Verdict::Failed });
            }
            // The user gave up, or was sent back, before the value had been accepted.
            Action::Ask(_) if matches!(exit, Exit::Exhausted | Exit::Declined) => false,
            Action::Retry(_) => false,
            _ => return None,
        };
        Some(if passes { Verdict::Matched } else { Verdict::Failed })
    }

    /// Whether the task can still get to a check that the value has not passed.
    pub(super) fn is_ahead(&self, workflow: &Workflow, glimpse: &Glimpse<'_>, passed: &BTreeSet<Spot>) -> bool {
        let next = |flow: &Flow, at: StateId| -> Vec<Spot> {
            let exits = flow.state(at).into_iter().flat_map(|it| it.action.exits());
            exits.map(|(_, to)| (flow.name.clone(), to)).collect()
        };
        let places = glimpse.session.places().filter_map(|(flow, at)| Some((workflow.flows.get(flow)?, at)));
        let mut open: Vec<Spot> = places.flat_map(|(flow, at)| next(flow, at)).collect();
        open.push((glimpse.flow.name.clone(), glimpse.at));
        let mut seen = BTreeSet::new();
        while let Some(spot) = open.pop() {
            if self.spots.contains(&spot) && !passed.contains(&spot) {
                return true;
            }
            let Some(flow) = workflow.flows.get(&spot.0).filter(|_| seen.insert(spot.clone())) else { continue };
            match flow.state(spot.1).map(|it| &it.action) {
                // That is the way of a value that has failed.
                Some(Action::Retry(_)) => continue,
                Some(Action::Run(run)) => {
                    open.extend(workflow.flows.get(&run.flow).map(|it| (it.name.clone(), it.start)))
                }
                _ => {}
            }
            open.extend(next(flow, spot.1));
        }
        false
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    /// A tool took it.
    Found,
    /// A guard took it.
    Matched,
    Failed,
}

fn is_nothing(scope: &dyn Scope, name: &str) -> bool {
    matches!(scope.get(name), Some(Value::None | Value::Bool(false)))
}
