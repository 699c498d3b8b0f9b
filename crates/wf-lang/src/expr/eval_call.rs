//! The values of the built-in functions.

use std::cmp::Ordering;

use rust_decimal::RoundingStrategy;

use super::eval::{DAY, arithmetic};
use super::{EvalError, Fuel, Function, Iteration, Op};
use crate::{Currency, Style, Value, WEEKDAYS};

impl Function {
    pub fn of(self, args: &[Value], currency: Currency) -> Result<Value, EvalError> {
        self.apply(args, Style::plain(currency), &Fuel::full())
    }

    pub(super) fn apply(self, args: &[Value], style: Style, fuel: &Fuel) -> Result<Value, EvalError> {
        let currency = style.currency;
        let count = |count: usize| i64::try_from(count).map(Value::Int).map_err(|_| EvalError::Overflow);
        let times = |count: &i64, unit| count.checked_mul(unit).map(Value::Duration).ok_or(EvalError::Overflow);
        if matches!(self, Function::Distinct | Function::Flatten | Function::Text | Function::Join) {
            args.iter().try_for_each(|it| fuel.weigh(it))?;
        }
        let result = match (self, args) {
            (Function::Len, [Value::Text(text)]) => count(text.chars().count())?,
            (Function::Len, [Value::List(elements)]) => count(elements.len())?,
            (Function::Len, [Value::Record(entries)]) => count(entries.len())?,
            (Function::Sum, [Value::List(elements), zero]) => {
                fuel.burn(elements.len())?;
                elements.iter().try_fold(zero.clone(), |sum, it| arithmetic(Op::Add, &sum, it, currency))?
            }
            (Function::Zip, [Value::List(left), Value::List(right)]) if left.len() != right.len() => {
                return Err(EvalError::UnevenLists);
            }
            (Function::Zip, [Value::List(left), Value::List(right)]) => {
                let pair = |(first, second): (&Value, &Value)| {
                    Value::record([("first".into(), first.clone()), ("second".into(), second.clone())])
                };
                Value::List(left.iter().zip(right.iter()).map(pair).collect())
            }
            (Function::Keys, [Value::Record(entries)]) => {
                Value::List(entries.keys().cloned().map(Value::Text).collect())
            }
            (Function::Values, [Value::Record(entries)]) => Value::List(entries.values().cloned().collect()),
            (Function::Flatten, [Value::List(lists)]) => {
                Value::List(lists.iter().flat_map(Value::elements).cloned().collect())
            }
            (Function::Distinct, [Value::List(elements)]) => {
                let mut seen = std::collections::HashSet::new();
                Value::List(elements.iter().filter(|it| seen.insert(it.to_json().to_string())).cloned().collect())
            }
            (Function::Min | Function::Max, _) => {
                let among = if let [Value::List(elements)] = args { &**elements } else { args };
                fuel.burn(among.len())?;
                let better = if self == Function::Min { Ordering::Less } else { Ordering::Greater };
                among
                    .iter()
                    .reduce(|best, it| if it.compare(best) == Some(better) { it } else { best })
                    .cloned()
                    .unwrap_or(Value::None)
            }
            (Function::Abs, [number]) => {
                let negated = arithmetic(Op::Mul, number, &Value::Int(-1), currency)?;
                if negated.compare(number) == Some(Ordering::Greater) { negated } else { number.clone() }
            }
            (Function::Round, [Value::Decimal(number)]) => {
                let whole = number.round_dp_with_strategy(0, RoundingStrategy::MidpointAwayFromZero);
                Value::Int(whole.try_into().map_err(|_| EvalError::Overflow)?)
            }
            (Function::Decimal, [number]) => number.number().map_or(Value::None, Value::Decimal),
            (Function::Days, [Value::Int(count)]) => times(count, DAY)?,
            (Function::Hours, [Value::Int(count)]) => times(count, 3_600)?,
            (Function::Minutes, [Value::Int(count)]) => times(count, 60)?,
            (Function::Range, [Value::Int(start), Value::Int(end)]) => {
                fuel.burn(usize::try_from(end.saturating_sub(*start)).unwrap_or(0))?;
                Value::List((*start..*end).map(Value::Int).collect())
            }
            (Function::Split, [Value::Money(amount), Value::List(limits)]) => {
                let mut left = *amount;
                let share = |limit: &Value| {
                    let share = limit.number().map_or(left, |limit| limit.min(left)).max(0.into());
                    left -= share;
                    currency.exact(share).map(Value::Money).ok_or(EvalError::Overflow)
                };
                Value::List(limits.iter().map(share).collect::<Result<_, _>>()?)
            }
            (Function::Date, [Value::DateTime(instant)]) => Value::Date(instant.date()),
            (Function::Time, [Value::DateTime(instant)]) => Value::Time(instant.time()),
            (Function::At, [Value::Date(date), Value::Time(time), Value::DateTime(here)]) => {
                Value::DateTime(here.zone().at_local(date.to_datetime(*time)).ok_or(EvalError::Overflow)?)
            }
            (Function::Weekday, [Value::Date(date)]) => weekday(*date),
            (Function::Weekday, [Value::DateTime(instant)]) => weekday(instant.date()),
            (Function::Text, [value]) => Value::text(value.print(style)),
            (Function::Lower, [Value::Text(text)]) => Value::text(text.to_lowercase()),
            (Function::Upper, [Value::Text(text)]) => Value::text(text.to_uppercase()),
            (Function::Capitalize, [Value::Text(text)]) => {
                let mut letters = text.chars();
                Value::text(letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>())
            }
            (Function::Join, [Value::List(elements), separators @ ..]) => {
                let mut joined = String::new();
                for (index, element) in elements.iter().enumerate() {
                    let separator = if index + 1 == elements.len() { separators.last() } else { separators.first() };
                    for part in separator.filter(|_| index > 0).into_iter().chain([element]) {
                        let part = part.print(style);
                        fuel.burn(part.len())?;
                        joined += &part;
                    }
                }
                Value::text(joined)
            }
            _ => return Err(EvalError::Missing),
        };
        fuel.burn(if let Value::Text(text) = &result { text.len() } else { result.elements().len() })?;
        Ok(result)
    }
}

fn weekday(date: jiff::civil::Date) -> Value {
    Value::text(WEEKDAYS[usize::from(date.weekday().to_monday_zero_offset().unsigned_abs())])
}

impl Iteration {
    /// The result of `sort_by`, `min_by` or `max_by`, from each element with its key. Ties keep their order.
    pub fn ordering<T>(self, mut keyed: Vec<(T, Value)>) -> Vec<T> {
        let order = |left: &Value, right: &Value| match (left, right) {
            (Value::Text(left), Value::Text(right)) => left.cmp(right),
            _ => left.compare(right).unwrap_or(Ordering::Equal),
        };
        keyed.sort_by(
            |(_, left), (_, right)| if self == Iteration::MaxBy { order(right, left) } else { order(left, right) },
        );
        keyed.into_iter().map(|(element, _)| element).collect()
    }
}
