//! What the rules want of an argument. A value that is about to be generalised may well become one, so these are the
//! claims about it that are most worth keeping.

use wf_lang::{ARGS, Expr, ExprKind, Name, Op, Type, Workflow};

use super::translate::translate;
use crate::logic::{Logic, Term, widest};

/// More would cost every join.
const MAX_HINTS: usize = 32;

/// A part of a condition that speaks of one argument, and of nothing else but `started`.
pub(super) struct Hint<'a> {
    test: &'a Expr,
    argument: &'a Name,
    ty: &'a Type,
}

fn conjuncts(expr: &Expr) -> Vec<&Expr> {
    match &expr.kind {
        ExprKind::Binary(Op::And, left, right) => [conjuncts(left), conjuncts(right)].concat(),
        _ => vec![expr],
    }
}

fn arguments(expr: &Expr) -> Vec<&Name> {
    match &expr.kind {
        ExprKind::Field(record, name, _) if matches!(&record.kind, ExprKind::Var(it) if &**it == ARGS) => vec![name],
        _ => expr.children().into_iter().flat_map(arguments).collect(),
    }
}

pub(super) fn hints(workflow: &Workflow) -> Vec<Hint<'_>> {
    let mut hints = Vec::new();
    for (rule, tool) in workflow.rules.before.iter().filter_map(|rule| Some((rule, workflow.tools.get(&rule.target)?)))
    {
        for test in rule.holds.iter().flat_map(|condition| conjuncts(&condition.test)) {
            let mut named = arguments(test);
            named.dedup();
            if let ([argument], true) =
                (&named[..], test.names().iter().all(|name| [ARGS, "started"].contains(&&**name)))
            {
                hints.extend(tool.params.get(*argument).map(|param| Hint { test, argument, ty: &param.ty }));
            }
        }
    }
    hints.truncate(MAX_HINTS);
    hints
}

impl Hint<'_> {
    /// The claim, made of a value that could be the argument.
    pub(super) fn about(&self, logic: &mut Logic, value: Term, started: Option<Term>) -> Option<Term> {
        (widest(self.ty, logic.ty(value)) != Type::Unknown).then_some(())?;
        let args = logic.record(vec![(self.argument.clone(), value)]);
        let names = [(ARGS, Some(args)), ("started", started)].into_iter();
        let mut names = names.filter_map(|(name, term)| Some((name.into(), term?.into()))).collect();
        Some(translate(logic, self.test, &mut names)?.value)
    }
}
