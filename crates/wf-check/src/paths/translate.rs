//! Expressions as terms.

use wf_lang::{Expr, ExprKind, Iteration, Name, Op};

use crate::logic::{Logic, Term};

/// A value, and the condition under which evaluating it meets no missing one. Outside rules that always holds.
#[derive(Clone, Copy)]
pub(super) struct Partial {
    pub(super) value: Term,
    pub(super) defined: Term,
}

impl From<Term> for Partial {
    fn from(value: Term) -> Self {
        Self { value, defined: Term::TRUE }
    }
}

/// `None` if a name has no term, or the term would be too large.
pub(super) fn translate(logic: &mut Logic, expr: &Expr, names: &mut Vec<(Name, Partial)>) -> Option<Partial> {
    let mut parts = Vec::new();
    if !matches!(expr.kind, ExprKind::Over(..)) {
        parts = expr.children().into_iter().map(|part| translate(logic, part, names)).collect::<Option<_>>()?;
    }
    let values: Vec<Term> = parts.iter().map(|part| part.value).collect();
    let mut needs: Vec<Term> = parts.iter().map(|part| part.defined).collect();
    let mut only_if = |logic: &mut Logic, at: usize, condition: Term| needs[at] = logic.implies(condition, needs[at]);
    let value = match (&expr.kind, &values[..]) {
        (ExprKind::Literal(value), _) => logic.constant(value),
        (ExprKind::Var(name), _) => return names.iter().rfind(|it| it.0 == *name).map(|it| it.1),
        (ExprKind::Field(_, name, _), [record]) => logic.field(*record, name),
        (ExprKind::Index(..), [container, key]) => logic.index(*container, *key),
        (ExprKind::List(_), elements) => logic.list(elements),
        (ExprKind::Record(fields), values) => {
            logic.record(fields.iter().map(|it| it.0.clone()).zip(values.iter().copied()).collect())
        }
        (ExprKind::Not(_), [inner]) => logic.not(*inner),
        (ExprKind::Negate(_), [number]) => logic.negated(*number),
        (ExprKind::Present(_), [value]) => {
            needs.push(logic.is_present(*value));
            *value
        }
        (ExprKind::Binary(op, ..), [left, right]) => {
            let goes_on = match op {
                Op::And => *left,
                Op::Or => logic.not(*left),
                Op::Else => logic.equal(*left, Term::NONE),
                _ => Term::TRUE,
            };
            only_if(logic, 1, goes_on);
            binary(logic, *op, *left, *right)
        }
        (ExprKind::If(_), [condition, then, otherwise]) => {
            let denied = logic.not(*condition);
            only_if(logic, 1, *condition);
            only_if(logic, 2, denied);
            logic.choose(*condition, *then, *otherwise)
        }
        (ExprKind::Call(function, _), args) => logic.call(*function, args),
        (ExprKind::Over(iteration, list, name, body), _) => {
            let list = translate(logic, list, names)?;
            let element = logic.placeholder(list.value);
            names.push((name.clone(), element.into()));
            let body = translate(logic, body, names);
            names.pop();
            needs = vec![list.defined, logic.over(Iteration::All, list.value, element, body?.defined)];
            logic.over(*iteration, list.value, element, body?.value)
        }
        _ => return None,
    };
    let defined = logic.and(needs);
    (!logic.is_unwieldy(value) && !logic.is_unwieldy(defined)).then_some(Partial { value, defined })
}

fn binary(logic: &mut Logic, op: Op, left: Term, right: Term) -> Term {
    match op {
        Op::And => logic.and([left, right]),
        Op::Or => logic.or([left, right]),
        Op::Eq => logic.equal(left, right),
        Op::Ne => {
            let equal = logic.equal(left, right);
            logic.not(equal)
        }
        Op::Le => logic.at_most(left, right),
        Op::Ge => logic.at_most(right, left),
        Op::Lt => logic.less(left, right),
        Op::Gt => logic.less(right, left),
        Op::Else => {
            let is_none = logic.equal(left, Term::NONE);
            logic.choose(is_none, right, left)
        }
        Op::In | Op::Add | Op::Sub | Op::Mul | Op::Div => logic.op(op, left, right),
    }
}
