//! Numbers, money, dates and durations as whole numbers of a unit, and sums of them.

use jiff::SignedDuration;
use jiff::civil::Date;
use rust_decimal::Decimal;
use wf_lang::{Bounds, Function, Op, Type, Value, seconds_since_midnight, time_after_midnight};

use super::types::is_textual;
use super::{Head, Logic, Term};

const DAY: i128 = 86_400;
const DECIMAL_DIGITS: u32 = 9;
const EPOCH: Date = Date::constant(1970, 1, 1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Unit {
    One,
    /// The currency's minor unit, whatever it is called.
    Cent,
    Day,
    Second,
    /// Seconds since 1970.
    Instant,
    /// Seconds since midnight.
    TimeOfDay,
    /// Unlike the others, a `Decimal` can lie between two of these. Its arithmetic rounds, so it forms no sums.
    Billionth,
}

impl Unit {
    pub(super) fn of(ty: &Type) -> Option<Unit> {
        match ty.required() {
            Type::Int(_) => Some(Unit::One),
            Type::Money(..) => Some(Unit::Cent),
            Type::Date(_) => Some(Unit::Day),
            Type::DateTime(_) => Some(Unit::Instant),
            Type::Time => Some(Unit::TimeOfDay),
            Type::Duration => Some(Unit::Second),
            Type::Decimal(_) => Some(Unit::Billionth),
            _ => None,
        }
    }
}

/// A constant plus a multiple of each of some variables. Every operation gives `None` on overflow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Linear<V> {
    /// Sorted, with no factor of zero.
    pub(super) parts: Vec<(V, i128)>,
    pub(super) constant: i128,
}

impl<V: Copy + Ord> Linear<V> {
    pub(super) fn constant(constant: i128) -> Self {
        Self { parts: vec![], constant }
    }

    pub(super) fn variable(variable: V) -> Self {
        Self { parts: vec![(variable, 1)], constant: 0 }
    }

    /// `self + factor * other`
    pub(super) fn plus(mut self, factor: i128, other: &Self) -> Option<Self> {
        let add = |sum: i128, more: i128| sum.checked_add(more.checked_mul(factor)?).filter(|it| *it != i128::MIN);
        self.constant = add(self.constant, other.constant)?;
        for (variable, more) in &other.parts {
            match self.parts.binary_search_by_key(variable, |it| it.0) {
                Ok(at) => self.parts[at].1 = add(self.parts[at].1, *more)?,
                Err(at) => self.parts.insert(at, (*variable, add(0, *more)?)),
            }
        }
        self.parts.retain(|it| it.1 != 0);
        Some(self)
    }

    pub(super) fn times(&self, factor: i128) -> Option<Self> {
        Self::constant(0).plus(factor, self)
    }

    fn over(&self, divisor: i128) -> Option<Self> {
        let exact = |number: i128| (number % divisor == 0).then(|| number / divisor);
        let parts = self.parts.iter().map(|(variable, factor)| Some((*variable, exact(*factor)?)));
        Some(Self { parts: parts.collect::<Option<_>>()?, constant: exact(self.constant)? })
    }

    fn as_constant(&self) -> Option<i128> {
        self.parts.is_empty().then_some(self.constant)
    }
}

impl Logic {
    fn digits(&self, unit: Unit) -> u32 {
        match unit {
            Unit::Cent => self.currency.digits(),
            Unit::Billionth => DECIMAL_DIGITS,
            Unit::One | Unit::Day | Unit::Second | Unit::Instant | Unit::TimeOfDay => 0,
        }
    }

    /// `None` if the number is not a whole number of units.
    pub(super) fn scaled(&self, number: Decimal, unit: Unit) -> Option<i128> {
        let number = number.normalize();
        number.mantissa().checked_mul(10i128.pow(self.digits(unit).checked_sub(number.scale())?))
    }

    pub(super) fn units_of(&self, value: &Value) -> Option<i128> {
        match value {
            Value::Int(count) | Value::Duration(count) => Some((*count).into()),
            Value::Money(amount) => self.scaled(*amount, Unit::Cent),
            Value::Decimal(number) => self.scaled(*number, Unit::Billionth),
            Value::Date(date) => Some(i128::from(date.duration_since(EPOCH).as_secs()) / DAY),
            Value::DateTime(instant) => Some(instant.second().into()),
            Value::Time(time) => Some(seconds_since_midnight(*time).into()),
            _ => None,
        }
    }

    pub(super) fn value_of_units(&self, count: i128, unit: Unit) -> Option<Value> {
        let decimal = || Decimal::try_from_i128_with_scale(count, self.digits(unit)).ok();
        Some(match unit {
            Unit::One => Value::Int(count.try_into().ok()?),
            Unit::Second => Value::Duration(count.try_into().ok()?),
            Unit::Instant => Value::DateTime(self.zone.at_second(count.try_into().ok()?)?),
            Unit::TimeOfDay => Value::Time(time_after_midnight(count.try_into().ok()?)?),
            Unit::Cent => Value::Money(decimal()?),
            Unit::Billionth => Value::Decimal(decimal()?.normalize()),
            Unit::Day => {
                let since = SignedDuration::from_secs(count.checked_mul(DAY)?.try_into().ok()?);
                Value::Date(EPOCH.checked_add(since).ok()?)
            }
        })
    }

    /// The term in its own unit.
    pub(super) fn linear(&self, term: Term) -> Linear<Term> {
        let args = self.args(term);
        let known = match self.head(term) {
            Head::Constant(value) => self.units_of(value).map(Linear::constant),
            Head::Sum(_, factors, constant) => {
                Some(Linear { parts: args.iter().copied().zip(factors.iter().copied()).collect(), constant: *constant })
            }
            Head::Call(Function::Decimal) if Unit::of(self.ty(args[0])) == Some(Unit::One) => {
                self.linear(args[0]).times(10i128.pow(DECIMAL_DIGITS))
            }
            _ => None,
        };
        known.unwrap_or_else(|| Linear::variable(term))
    }

    /// `left - right`, if they have one unit.
    pub(super) fn difference(&self, left: Term, right: Term) -> Option<Linear<Term>> {
        (Unit::of(self.ty(left))? == Unit::of(self.ty(right))?).then_some(())?;
        self.linear(left).plus(-1, &self.linear(right))
    }

    pub(super) fn constant_difference(&self, left: Term, right: Term) -> Option<i128> {
        self.difference(left, right)?.as_constant()
    }

    pub(crate) fn at_most(&mut self, left: Term, right: Term) -> Term {
        let order = self.value(left).zip(self.value(right)).and_then(|(left, right)| left.compare(&right));
        match order.or_else(|| Some(self.constant_difference(left, right)?.cmp(&0))) {
            Some(order) => Term::truth(order.is_le()),
            None => self.make(Head::AtMost, &[left, right], |_| Type::Bool),
        }
    }

    pub(crate) fn less(&mut self, left: Term, right: Term) -> Term {
        let at_least = self.at_most(right, left);
        self.not(at_least)
    }

    pub(crate) fn negated(&mut self, number: Term) -> Term {
        let minus_one = self.constant(&Value::Int(-1));
        self.op(Op::Mul, number, minus_one)
    }

    /// That a number is within the bounds of a type, or is `none`.
    pub(crate) fn within_bounds(&mut self, term: Term, ty: &Type) -> Term {
        let (Type::Int(bounds) | Type::Decimal(bounds) | Type::Money(_, bounds), Some(unit)) =
            (ty.required(), Unit::of(ty))
        else {
            return Term::TRUE;
        };
        let mut limit = |bound: Option<Decimal>| {
            let value = self.value_of_units(self.scaled(bound?, unit)?, unit)?;
            Some(self.constant(&value))
        };
        let (low, high) = (limit(bounds.min), limit(bounds.max));
        let both = [low.map(|low| self.at_most(low, term)), high.map(|high| self.at_most(term, high))];
        let (is_present, within) = (self.is_present(term), self.and(both.into_iter().flatten()));
        self.implies(is_present, within)
    }

    /// For a fact that bounds a term by a constant: the term, whether from above, and a key by which tighter is less.
    pub(crate) fn as_bound(&self, fact: Term) -> Option<(Term, bool, (i128, bool))> {
        let (atom, holds) = self.signed(fact);
        let (Head::AtMost, [left, right]) = (self.head(atom), &*self.args(atom)) else { return None };
        let (term, limit, is_upper) = match (self.head(*left), self.head(*right)) {
            (_, Head::Constant(limit)) => (*left, limit, holds),
            (Head::Constant(limit), _) => (*right, limit, !holds),
            _ => return None,
        };
        let limit = self.units_of(limit)?;
        Some((term, is_upper, (if is_upper { limit } else { -limit }, holds)))
    }

    pub(super) fn arithmetic(&mut self, op: Op, left: Term, right: Term) -> Term {
        use Unit::{Billionth, Cent, Day, Instant, One, Second, TimeOfDay};
        let units = Unit::of(self.ty(left)).zip(Unit::of(self.ty(right)));
        let unit = units.map(|units| match (op, units) {
            (Op::Sub, (Day, Day) | (Instant, Instant) | (TimeOfDay, TimeOfDay)) => Second,
            (_, (Instant, _)) => Instant,
            (_, (Day, _)) => Day,
            (Op::Div, (Cent, Cent) | (Second, _)) => Billionth,
            (_, (Second, _) | (_, Second)) => Second,
            (_, (Cent, _) | (_, Cent)) => Cent,
            (Op::Add | Op::Sub | Op::Mul, (One, One)) => One,
            _ => Billionth,
        });
        let (first, second, sign) = (self.linear(left), self.linear(right), if op == Op::Sub { -1 } else { 1 });
        let exact =
            units.filter(|(left, right)| ![*left, *right].contains(&Billionth)).and_then(|units| match (op, units) {
                (Op::Sub, (Day, Day)) => first.plus(-1, &second)?.times(DAY),
                (Op::Add | Op::Sub, (Day, _)) => first.plus(sign, &second.over(DAY)?),
                (Op::Add | Op::Sub, _) => first.plus(sign, &second),
                (Op::Mul, _) => {
                    second.as_constant().map_or_else(|| second.times(first.as_constant()?), |it| first.times(it))
                }
                _ => None,
            });
        if let Some((exact, unit)) = exact.zip(unit) {
            return self.sum(unit, exact);
        }
        let ty = match unit {
            Some(unit) => self.type_of_unit(unit),
            None if is_textual(self.ty(left).required()) => Type::Text(None),
            None => Type::Unknown,
        };
        let commutes = op == Op::Mul && right < left;
        self.make(Head::Op(op), &if commutes { [right, left] } else { [left, right] }, |_| ty)
    }

    fn type_of_unit(&self, unit: Unit) -> Type {
        match unit {
            Unit::One => Type::Int(Bounds::default()),
            Unit::Cent => Type::Money(self.currency, Bounds::default()),
            Unit::Day => Type::DATE,
            Unit::Instant => Type::DateTime(self.zone.clone()),
            Unit::TimeOfDay => Type::Time,
            Unit::Second => Type::Duration,
            Unit::Billionth => Type::Decimal(Bounds::default()),
        }
    }

    pub(super) fn sum(&mut self, unit: Unit, sum: Linear<Term>) -> Term {
        match (&sum.parts[..], sum.constant) {
            ([], count) if let Some(value) = self.value_of_units(count, unit) => self.constant(&value),
            ([(only, 1)], 0) if Unit::of(self.ty(*only)) == Some(unit) => *only,
            _ => self.plain_sum(unit, sum),
        }
    }

    fn plain_sum(&mut self, unit: Unit, sum: Linear<Term>) -> Term {
        let (args, factors): (Vec<Term>, Vec<i128>) = sum.parts.into_iter().unzip();
        self.make(Head::Sum(unit, factors.into(), sum.constant), &args, |logic| logic.type_of_unit(unit))
    }

    pub(super) fn resum(&mut self, unit: Unit, factors: &[i128], constant: i128, args: &[Term]) -> Term {
        let mut parts = args.iter().zip(factors);
        match parts.try_fold(Linear::constant(constant), |sum, (arg, factor)| sum.plus(*factor, &self.linear(*arg))) {
            Some(sum) => self.sum(unit, sum),
            None => self.make(Head::Sum(unit, factors.into(), constant), args, |logic| logic.type_of_unit(unit)),
        }
    }
}
