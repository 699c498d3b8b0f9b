//! Fitting an expression to the type that its place wants. Literals are rewritten to that type, so that
//! `total > 500` compares money with money.

use super::{Checker, Expr, Function, Kind, Op, Origin, Typed};
use crate::diagnostic::Problem;
use crate::syntax::Span;
use crate::{Type, Value};

impl Checker<'_> {
    pub(super) fn convert(&mut self, expr: &mut Expr, found: Typed, wanted: &Type) -> Typed {
        let found = if wanted.is_optional() { found } else { self.demand(expr, found) };
        let hidden = wanted.hides_said(&found.ty);
        if !self.coerce(expr, &found.ty, wanted) {
            let is_none = found.ty == Type::Never.optional();
            if found.ty.is_optional() && !is_none && self.coerce(expr, found.ty.required(), wanted) {
                self.can_be_none(expr);
                return Typed { ty: wanted.clone(), origin: found.origin };
            }
            // An untested optional may be inside it.
            if self.doubtful && matches!(found.ty, Type::List(_) | Type::Record(_)) {
                return Typed::UNKNOWN;
            }
            let problem = Problem::new(expr.span, format!("expected {wanted}, found {}", found.ty));
            return self.fail(match wanted {
                Type::Bool if found.ty.is_optional() => problem.help(format!("write `{expr} != none`")),
                Type::List(inner) | Type::Optional(inner) if **inner == Type::Never => {
                    problem.help("give the first `Set` of this name a `type`")
                }
                _ => problem,
            });
        }
        self.note_fit(&found.ty, wanted);
        let ty = if found.ty.is_optional() { wanted } else { wanted.required() };
        Typed { ty: ty.clone(), origin: if hidden { Origin::Said } else { found.origin } }
    }

    /// The one type that all of `parts` can take.
    pub(super) fn unify(&mut self, parts: Vec<&mut Expr>, found: Vec<Typed>, span: Span) -> Typed {
        self.unify_towards(None, parts, found, span)
    }

    /// `towards` is that type if it takes every part that is no constant.
    pub(super) fn unify_towards(
        &mut self,
        towards: Option<Type>,
        mut parts: Vec<&mut Expr>,
        found: Vec<Typed>,
        span: Span,
    ) -> Typed {
        let optional = found.iter().any(|it| it.ty.is_optional());
        let widen = |ty: &Type| match ty.required() {
            Type::Int(bounds) => Type::Int(bounds.unit_only()),
            Type::Decimal(bounds) => Type::Decimal(bounds.unit_only()),
            Type::Money(..) => self.money(),
            Type::Text(_) => Type::TEXT,
            other => other.clone(),
        };
        // Constants yield to the other side: `status == 'delivered'` is about the enum, not about text.
        let mut candidates: Vec<_> =
            found.iter().zip(&parts).map(|(it, part)| (part.paths().is_empty(), widen(&it.ty))).collect();
        candidates.sort_by_key(|(constant, _)| *constant);
        let takes_all = |ty: &Type| candidates.iter().all(|(is_constant, it)| *is_constant || ty.accepts(it));
        towards.filter(takes_all).into_iter().for_each(|ty| candidates.insert(0, (false, ty)));
        candidates.dedup();
        candidates.push((true, Type::Never));
        for (_, candidate) in candidates {
            let wanted = if optional { candidate.optional() } else { candidate };
            let mut tried: Vec<Expr> = parts.iter().map(|it| (**it).clone()).collect();
            if tried.iter_mut().zip(&found).all(|(part, it)| self.coerce(part, &it.ty, &wanted)) {
                parts.iter_mut().zip(tried).for_each(|(part, converted)| **part = converted);
                found.iter().for_each(|it| self.note_fit(&it.ty, &wanted));
                let origin = |it: &Typed| if wanted.hides_said(&it.ty) { Origin::Said } else { it.origin };
                return Typed { origin: found.iter().map(origin).max().unwrap_or(Origin::Fact), ty: wanted };
            }
        }
        let mut names: Vec<_> = found.iter().map(|it| it.ty.to_string()).collect();
        names.dedup();
        let problem = Problem::new(span, format!("these do not have one type: {}", names.join(" and ")));
        self.fail(with_advice_on_time(problem, &found.iter().map(|it| &it.ty).collect::<Vec<_>>()))
    }

    /// Makes a number money if a literal in it can be, and else leaves it as it is.
    fn price(&mut self, expr: &mut Expr, found: &Type) -> bool {
        let mut tried = expr.clone();
        let is_money = self.coerce(&mut tried, found, &self.money());
        if is_money {
            *expr = tried;
        }
        is_money
    }

    /// Makes `expr` a `wanted` if it can be one. A constant that has the right form but a wrong value is reported here.
    fn coerce(&mut self, expr: &mut Expr, found: &Type, wanted: &Type) -> bool {
        let span = expr.span;
        // A definition has its declared type, whatever it is made of.
        let mut opaque = Kind::Var(Default::default());
        let kind = if expr.written_as.is_some() { &mut opaque } else { &mut expr.kind };
        match (kind, found, wanted.required()) {
            (Kind::Literal(value @ Value::Int(_)), _, Type::Int(_))
            | (Kind::Literal(value @ (Value::Int(_) | Value::Decimal(_))), _, Type::Decimal(_) | Type::Money(..))
            | (
                Kind::Literal(value @ Value::Text(_)),
                _,
                Type::Text(_)
                | Type::Pattern(_)
                | Type::Email
                | Type::Enum(_)
                | Type::Date(_)
                | Type::Time
                | Type::DateTime(_)
                | Type::Duration,
            ) => {
                if let (Value::Text(name), Type::Enum(of)) = (&*value, wanted.required()) {
                    self.note_variant(span, name, of);
                }
                match (wanted.admit(value), wanted.required(), &*value) {
                    (Ok(converted), ..) => *value = converted,
                    (Err(_), Type::Enum(variants), Value::Text(text)) => {
                        self.report.add(Problem::unknown(span, &variants.name, text, variants.names()));
                    }
                    (Err(mismatch), ..) => self.report.error(span, mismatch.to_string()),
                }
                true
            }
            (Kind::Literal(Value::None), ..) if wanted.is_optional() => true,
            (Kind::List(elements), Type::List(from), Type::List(to)) => {
                elements.iter_mut().all(|it| self.coerce(it, from, to))
            }
            (Kind::If(parts), ..) => parts[1..].iter_mut().all(|it| self.coerce(it, found, wanted)),
            // In `50 * bags`, the 50 is the price.
            (Kind::Binary(Op::Mul, left, right), Type::Int(_) | Type::Decimal(_), Type::Money(..)) => {
                self.price(left, found) || self.price(right, found)
            }
            (Kind::Binary(Op::Add | Op::Sub, left, right), Type::Int(_) | Type::Decimal(_), Type::Money(..)) => {
                self.price(left, found) && self.price(right, found)
            }
            (Kind::Record(given), Type::Record(from), Type::Record(to)) => {
                let missing: Vec<_> = to.fields.iter().filter(|(name, _)| !from.fields.contains_key(*name)).collect();
                let fits = missing.iter().all(|(_, field)| field.ty.is_optional())
                    && given.iter_mut().all(|(name, value)| match (from.fields.get(name), to.fields.get(name)) {
                        (Some(from), Some(to)) => self.coerce(value, &from.ty, &to.ty),
                        _ => false,
                    });
                given.extend(
                    missing.into_iter().map(|(name, _)| (name.clone(), Expr::new(Kind::Literal(Value::None), span))),
                );
                fits
            }
            (_, Type::Int(from), Type::Decimal(to)) if from.agrees_in_unit(to) => {
                *expr = Expr::new(Kind::Call(Function::Decimal, vec![expr.clone()]), span);
                true
            }
            _ => wanted.accepts(found),
        }
    }
}

/// For types that do not go together.
pub(super) fn with_advice_on_time(problem: Problem, types: &[&Type]) -> Problem {
    let has = |wanted: &Type| types.iter().any(|ty| ty.required() == wanted);
    let has_number = types.iter().any(|ty| matches!(ty.required(), Type::Int(_) | Type::Decimal(_)));
    if has(&Type::DATE_TIME) && (has(&Type::DATE) || has(&Type::Time)) {
        problem.help("take `date(…)` or `time(…)` of the instant, or make one with `at(date, time)`")
    } else if has_number && (has(&Type::Duration) || has(&Type::DATE) || has(&Type::DATE_TIME)) {
        problem.help("write a number of days as `days(30)`")
    } else {
        problem
    }
}
