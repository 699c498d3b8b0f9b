//! What a filter asks of one field.

use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::ops::RangeBounds;

use rust_decimal::Decimal;
use serde_json::json;

use super::{Facet, Lean};
use crate::{Json, Type, Value};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Criterion {
    Within(Interval),
    /// The value holds all the words of one of `any`, if there are any, and of none of `none`.
    Text {
        any: Vec<String>,
        none: Vec<String>,
    },
    Is(bool),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub low: Bound<Decimal>,
    pub high: Bound<Decimal>,
}

impl Interval {
    pub const ALL: Self = Self { low: Unbounded, high: Unbounded };

    /// Everything from this bound towards one side.
    pub fn towards(lean: Lean, bound: Bound<Decimal>) -> Self {
        if lean == Lean::Low { Self { high: bound, ..Self::ALL } } else { Self { low: bound, ..Self::ALL } }
    }

    pub fn between(low: Decimal, high: Decimal) -> Self {
        Self { low: Included(low), high: Included(high) }
    }

    /// The numbers of its lower and its upper end.
    pub fn ends(&self) -> [Option<Decimal>; 2] {
        [self.low, self.high].map(|end| if let Included(it) | Excluded(it) = end { Some(it) } else { None })
    }

    /// The side to which it is open, if it has one end.
    pub fn lean(&self) -> Option<Lean> {
        match self.ends() {
            [None, Some(_)] => Some(Lean::Low),
            [Some(_), None] => Some(Lean::High),
            _ => None,
        }
    }

    pub fn contains(&self, number: Decimal) -> bool {
        (self.low, self.high).contains(&number)
    }

    pub fn is_empty(&self) -> bool {
        matches!(self.ends(), [Some(low), Some(high)] if low > high || low == high && !self.contains(low))
    }

    pub fn intersection(self, other: Self) -> Self {
        let [low, high] = other.ends();
        let tightens = |own: Self, end: Option<Decimal>| end.is_some_and(|end| own.contains(end));
        Self {
            low: if tightens(Self { high: Unbounded, ..self }, low) { other.low } else { self.low },
            high: if tightens(Self { low: Unbounded, ..self }, high) { other.high } else { self.high },
        }
    }

    fn describe(&self, field: &Facet) -> String {
        let end = |bound, inclusive, exclusive| match bound {
            Included(it) => Some(format!("{inclusive} {}", field.show(it))),
            Excluded(it) => Some(format!("{exclusive} {}", field.show(it))),
            Unbounded => None,
        };
        match (self.low, self.high) {
            (Included(low), Included(high)) if low == high => field.show(low),
            (Included(low), Included(high)) => format!("from {} to {}", field.show(low), field.show(high)),
            (low, high) => {
                let ends = [end(low, "at least", "over"), end(high, "at most", "under")];
                ends.into_iter().flatten().collect::<Vec<_>>().join(" and ")
            }
        }
    }
}

fn listed(terms: &[String], last: &str) -> String {
    match terms.split_last() {
        Some((end, rest)) if !rest.is_empty() => format!("{} {last} {end}", rest.join(", ")),
        _ => terms.concat(),
    }
}

impl Criterion {
    /// A vague word's meaning as it is declared: `< 800`, `13 to 14`, `RTX, GTX`, `not integrated` or `true`.
    pub fn parse(text: &str, ty: &Type) -> Result<Self, &'static str> {
        let number = |text: &str| {
            Decimal::from_str_exact(text.trim())
                .map_err(|_| "write a limit such as \"< 800\", \">= 16\" or \"13 to 14\"")
        };
        let terms = |text: &str| text.split(',').map(|it| it.trim().to_owned()).filter(|it| !it.is_empty()).collect();
        let text = text.trim();
        let criterion = match ty {
            Type::Bool => Self::Is(text.parse().map_err(|_| "write \"true\" or \"false\"")?),
            Type::Text(_) | Type::Enum(_) => match text.strip_prefix("not ") {
                Some(rest) => Self::Text { any: vec![], none: terms(rest) },
                None => Self::Text { any: terms(text), none: vec![] },
            },
            _ => Self::Within(match text.split_at(text.find(|c| !"<>=".contains(c)).unwrap_or(0)) {
                ("<", rest) => Interval::towards(Lean::Low, Excluded(number(rest)?)),
                ("<=", rest) => Interval::towards(Lean::Low, Included(number(rest)?)),
                (">", rest) => Interval::towards(Lean::High, Excluded(number(rest)?)),
                (">=", rest) => Interval::towards(Lean::High, Included(number(rest)?)),
                _ => {
                    let (low, high) = text.split_once(" to ").unwrap_or((text, text));
                    Interval::between(number(low)?, number(high)?)
                }
            }),
        };
        match (&criterion, ty) {
            (Self::Within(interval), _) if interval.is_empty() => Err("no value is in this range"),
            (Self::Text { any, none }, Type::Enum(all))
                if !any.iter().chain(none).all(|it| all.names().any(|name| name == it)) =>
            {
                Err("these are not all values of the field's type")
            }
            _ if criterion.is_void() => Err("it names no value"),
            _ => Ok(criterion),
        }
    }

    /// It asks nothing.
    pub fn is_void(&self) -> bool {
        matches!(self, Self::Text { any, none } if any.is_empty() && none.is_empty())
            || *self == Self::Within(Interval::ALL)
    }

    pub(super) fn of(value: &Value) -> Option<Self> {
        if let Value::Bool(wanted) = value {
            return Some(Self::Is(*wanted));
        }
        let end = |name, bound: fn(Decimal) -> Bound<Decimal>| {
            value.field(name).and_then(Value::number).map_or(Unbounded, bound)
        };
        let inclusive = Interval { low: end("min", Included), high: end("max", Included) };
        let criterion = match value.field("any") {
            Some(_) => Self::Text { any: texts(value, "any"), none: texts(value, "none") },
            None => Self::Within(
                inclusive.intersection(Interval { low: end("above", Excluded), high: end("below", Excluded) }),
            ),
        };
        Some(criterion).filter(|it| !it.is_void())
    }

    pub(super) fn to_json(&self, field: &Facet) -> Json {
        let number = |number| match field.ty {
            Type::Money(currency, _) => json!(currency.exact(number).unwrap_or(number).to_string()),
            _ => Value::Decimal(number).to_json(),
        };
        let end = |bound, inclusive, exclusive| match bound {
            Included(it) => Some((inclusive, number(it))),
            Excluded(it) => Some((exclusive, number(it))),
            Unbounded => None,
        };
        match self {
            Self::Within(it) => {
                [end(it.low, "min", "above"), end(it.high, "max", "below")].into_iter().flatten().collect()
            }
            Self::Text { any, none } => [("any", any), ("none", none)]
                .into_iter()
                .filter(|it| !it.1.is_empty())
                .map(|(key, it)| (key, json!(it)))
                .collect(),
            Self::Is(wanted) => json!(wanted),
        }
    }

    /// As a user is told it: "price under $500.00".
    pub fn describe(&self, field: &Facet) -> String {
        let label = &field.label;
        let described = match self {
            Self::Within(interval) => format!("{label} {}", interval.describe(field)),
            Self::Text { any, none } if none.is_empty() => format!("{label} {}", listed(any, "or")),
            Self::Text { any, none } if any.is_empty() => format!("{label} not {}", listed(none, "or")),
            Self::Text { any, none } => format!("{label} {} but not {}", listed(any, "or"), listed(none, "or")),
            Self::Is(wanted) => format!("{label}: {}", if *wanted { "yes" } else { "no" }),
        };
        if let Type::Enum(_) = field.ty { described.replace('_', " ") } else { described }
    }
}

pub(super) fn texts(record: &Value, field: &str) -> Vec<String> {
    let elements = record.field(field).map(Value::elements).unwrap_or_default();
    elements.iter().filter_map(|it| if let Value::Text(text) = it { Some(text.to_string()) } else { None }).collect()
}
