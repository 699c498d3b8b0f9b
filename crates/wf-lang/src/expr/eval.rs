use std::cell::Cell;
use std::cmp::Ordering;

use super::{Expr, Iteration, Kind, Op};
use crate::{Currency, Style, Value};

/// Work allowed for one expression or template, in nodes visited and elements or bytes made.
const FUEL: usize = 2_000_000;
pub(super) const DAY: i64 = 86_400;

/// The values that an expression can read.
pub trait Scope {
    fn get(&self, name: &str) -> Option<Value>;
    fn currency(&self) -> Currency;

    /// Only a text for the user has another: see [`Template::say`](crate::Template::say).
    fn style(&self) -> Style {
        Style::plain(self.currency())
    }
}

/// The fields of a record as a scope. Any other value gives one with no names.
pub struct Fields<'a>(pub &'a Value, pub Currency);

impl Scope for Fields<'_> {
    fn get(&self, name: &str) -> Option<Value> {
        self.0.field(name).cloned()
    }

    fn currency(&self) -> Currency {
        self.1
    }
}

/// A scope with one more name.
pub struct With<'a>(pub &'a dyn Scope, pub &'a str, pub &'a Value);

impl Scope for With<'_> {
    fn get(&self, name: &str) -> Option<Value> {
        if name == self.1 { Some(self.2.clone()) } else { self.0.get(name) }
    }

    fn currency(&self) -> Currency {
        self.0.currency()
    }

    fn style(&self) -> Style {
        self.0.style()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EvalError {
    #[error("a number or date is out of range")]
    Overflow,
    #[error("division by zero")]
    DivisionByZero,
    #[error("a date can move only by whole days")]
    PartOfDay,
    #[error("`zip` was given lists of different lengths")]
    UnevenLists,
    #[error("the expression takes more than {FUEL} steps")]
    TooMuchWork,
    /// Outside a rule, typing excludes this, unless a session value was emptied while its reader was waiting.
    #[error("a value is missing or has changed its type")]
    Missing,
}

pub(crate) struct Fuel(Cell<usize>);

impl Fuel {
    pub(crate) fn full() -> Self {
        Self(Cell::new(FUEL))
    }

    pub(crate) fn burn(&self, amount: usize) -> Result<(), EvalError> {
        self.0.set(self.0.get().checked_sub(amount).ok_or(EvalError::TooMuchWork)?);
        Ok(())
    }

    /// Pays for a walk over all of `value`. Its parts are shared, so it can be far larger than the work that made it.
    pub(crate) fn weigh(&self, value: &Value) -> Result<(), EvalError> {
        self.burn(1)?;
        match value {
            Value::Text(text) => self.burn(text.len() / 64),
            Value::List(elements) => elements.iter().try_for_each(|it| self.weigh(it)),
            Value::Record(fields) => fields.values().try_for_each(|it| self.weigh(it)),
            _ => Ok(()),
        }
    }
}

impl Expr {
    pub fn eval(&self, scope: &dyn Scope) -> Result<Value, EvalError> {
        let fuel = Fuel::full();
        let value = self.run(scope, &fuel)?;
        fuel.weigh(&value).map(|()| value)
    }

    pub fn holds(&self, scope: &dyn Scope) -> Result<bool, EvalError> {
        self.test(scope, &Fuel::full())
    }

    pub(crate) fn test(&self, scope: &dyn Scope, fuel: &Fuel) -> Result<bool, EvalError> {
        match self.run(scope, fuel)? {
            Value::Bool(truth) => Ok(truth),
            _ => Err(EvalError::Missing),
        }
    }

    pub(crate) fn run(&self, scope: &dyn Scope, fuel: &Fuel) -> Result<Value, EvalError> {
        fuel.burn(1)?;
        let run = |expr: &Expr| expr.run(scope, fuel);
        Ok(match &self.kind {
            Kind::Literal(value) => value.clone(),
            Kind::Var(name) => scope.get(name).ok_or(EvalError::Missing)?,
            Kind::Field(record, name, _) => run(record)?.field(name).ok_or(EvalError::Missing)?.clone(),
            Kind::Index(container, index) => run(container)?.at(&run(index)?).ok_or(EvalError::Missing)?,
            Kind::List(elements) => Value::List(elements.iter().map(run).collect::<Result<_, _>>()?),
            Kind::Record(fields) => Value::record(
                fields.iter().map(|(name, it)| Ok((name.clone(), run(it)?))).collect::<Result<Vec<_>, _>>()?,
            ),
            Kind::Not(inner) => Value::Bool(!inner.test(scope, fuel)?),
            Kind::Negate(inner) => arithmetic(Op::Mul, &run(inner)?, &Value::Int(-1), scope.currency())?,
            Kind::Present(inner) => Some(run(inner)?).filter(|it| *it != Value::None).ok_or(EvalError::Missing)?,
            Kind::Binary(Op::And, left, right) => Value::Bool(left.test(scope, fuel)? && right.test(scope, fuel)?),
            Kind::Binary(Op::Or, left, right) => Value::Bool(left.test(scope, fuel)? || right.test(scope, fuel)?),
            Kind::Binary(Op::Else, left, right) => match run(left)? {
                Value::None => run(right)?,
                value => value,
            },
            Kind::Binary(op, left, right) => binary(*op, &run(left)?, &run(right)?, scope.currency(), fuel)?,
            Kind::If(parts) => run(&parts[if parts[0].test(scope, fuel)? { 1 } else { 2 }])?,
            Kind::Call(function, args) => {
                function.apply(&args.iter().map(run).collect::<Result<Vec<_>, _>>()?, scope.style(), fuel)?
            }
            Kind::Labelled(record, label) => Value::text(label.run(&With(scope, "it", &run(record)?), fuel)?),
            Kind::Unresolved(..) => return Err(EvalError::Missing),
            Kind::Over(order @ (Iteration::SortBy | Iteration::MinBy | Iteration::MaxBy), list, name, key) => {
                let keyed = |element: &Value| Ok((element.clone(), key.run(&With(scope, name, element), fuel)?));
                let sorted = order.ordering(run(list)?.elements().iter().map(keyed).collect::<Result<_, _>>()?);
                match order {
                    Iteration::SortBy => Value::List(sorted.into()),
                    _ => sorted.into_iter().next().unwrap_or(Value::None),
                }
            }
            Kind::Over(iteration, list, name, body) => {
                let mut kept = Vec::new();
                for element in run(list)?.elements() {
                    match (iteration, body.run(&With(scope, name, element), fuel)?) {
                        (Iteration::Any, Value::Bool(true)) => return Ok(Value::Bool(true)),
                        (Iteration::All, Value::Bool(false)) => return Ok(Value::Bool(false)),
                        (Iteration::Filter, Value::Bool(true)) => kept.push(element.clone()),
                        (Iteration::Map, value) => kept.push(value),
                        _ => {}
                    }
                }
                match iteration {
                    Iteration::Any | Iteration::All => Value::Bool(*iteration == Iteration::All),
                    _ => Value::List(kept.into()),
                }
            }
        })
    }
}

impl Op {
    /// Its value for two values. `&&`, `||` and `??` have none here, because they do not evaluate both sides.
    pub fn of(self, left: &Value, right: &Value, currency: Currency) -> Result<Value, EvalError> {
        match self {
            Op::And | Op::Or | Op::Else => Err(EvalError::Missing),
            _ => binary(self, left, right, currency, &Fuel::full()),
        }
    }
}

fn binary(op: Op, left: &Value, right: &Value, currency: Currency, fuel: &Fuel) -> Result<Value, EvalError> {
    let order = |test: fn(Ordering) -> bool| left.compare(right).map(test).map(Value::Bool).ok_or(EvalError::Missing);
    match (op, left, right) {
        (_, Value::None, _) | (_, _, Value::None) | (Op::In, _, Value::Record(_)) => {}
        (Op::Eq | Op::Ne | Op::In, ..) => fuel.weigh(right)?,
        _ => fuel.burn(left.elements().len() + right.elements().len())?,
    }
    match (op, left, right) {
        (Op::Eq | Op::Ne, ..) => Ok(Value::Bool((left == right) == (op == Op::Eq))),
        (Op::Lt, ..) => order(Ordering::is_lt),
        (Op::Le, ..) => order(Ordering::is_le),
        (Op::Gt, ..) => order(Ordering::is_gt),
        (Op::Ge, ..) => order(Ordering::is_ge),
        (Op::In, _, Value::List(elements)) => Ok(Value::Bool(elements.contains(left))),
        (Op::In, Value::Text(key), Value::Record(entries)) => Ok(Value::Bool(entries.contains_key(key))),
        (Op::In, Value::Text(part), Value::Text(whole)) => Ok(Value::Bool(whole.contains(&**part))),
        (Op::Add, Value::List(left), Value::List(right)) => Ok(Value::List([&**left, right].concat().into())),
        (Op::Add, Value::Text(left), Value::Text(right)) => {
            fuel.burn(left.len() + right.len())?;
            Ok(Value::text(format!("{left}{right}")))
        }
        _ => arithmetic(op, left, right, currency),
    }
}

pub(super) fn arithmetic(op: Op, left: &Value, right: &Value, currency: Currency) -> Result<Value, EvalError> {
    use Value::{Date, DateTime, Duration, Int, Money, Time};
    let whole = |left: i64, right: i64| match op {
        Op::Add => left.checked_add(right),
        Op::Sub => left.checked_sub(right),
        _ => left.checked_mul(right),
    };
    let result = match (left, right) {
        (Date(left), Date(right)) => Some(Duration(left.duration_since(*right).as_secs())),
        (Time(left), Time(right)) => Some(Duration(left.duration_since(*right).as_secs())),
        (DateTime(left), DateTime(right)) => Some(Duration(left.second() - right.second())),
        (DateTime(instant), Duration(seconds)) => {
            whole(instant.second(), *seconds).and_then(|moved| instant.zone().at_second(moved)).map(DateTime)
        }
        (Date(_), Duration(seconds)) if seconds % DAY != 0 => return Err(EvalError::PartOfDay),
        (Date(date), Duration(seconds)) => {
            let moved = whole(0, *seconds).map(jiff::SignedDuration::from_secs);
            moved.and_then(|by| date.checked_add(by).ok()).filter(|it| it.year() >= 0).map(Date)
        }
        (Duration(left), Duration(right)) if op == Op::Div => {
            return arithmetic(op, &Int(*left), &Int(*right), currency);
        }
        (Duration(left), Duration(right) | Int(right)) | (Int(left), Duration(right)) => {
            whole(*left, *right).map(Duration)
        }
        (Int(left), Int(right)) if op != Op::Div => whole(*left, *right).map(Int),
        _ => {
            let (first, second) = left.number().zip(right.number()).ok_or(EvalError::Missing)?;
            let exact = match op {
                Op::Add => first.checked_add(second),
                Op::Sub => first.checked_sub(second),
                Op::Mul => first.checked_mul(second),
                _ if second.is_zero() => return Err(EvalError::DivisionByZero),
                _ => first.checked_div(second),
            };
            match (left, right) {
                (Money(_), Money(_)) if op == Op::Div => exact.map(Value::Decimal),
                (Money(_), _) | (_, Money(_)) => exact.and_then(|it| currency.rounded(it)).map(Money),
                _ => exact.map(Value::Decimal),
            }
        }
    };
    result.ok_or(EvalError::Overflow)
}
