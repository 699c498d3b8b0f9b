use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::civil::{Date, Time};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::{Currency, Json, Moment, Name, Style, duration, exact_number, moment};

/// A value of some [`Type`](super::Type).
///
/// Its serde form is tagged, so a checkpoint reads back without types. [`Value::to_json`] is the form users see.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Value {
    None,
    Bool(bool),
    Int(i64),
    Decimal(#[serde(with = "digits")] Decimal),
    /// Always has the currency's number of digits.
    Money(#[serde(with = "digits")] Decimal),
    /// Also patterns, emails and enums.
    Text(Arc<str>),
    Date(Date),
    Time(Time),
    DateTime(Moment),
    /// Seconds.
    Duration(i64),
    List(Arc<[Value]>),
    /// Also maps.
    Record(Arc<BTreeMap<Name, Value>>),
}

impl Value {
    pub fn text(text: impl Into<Arc<str>>) -> Self {
        Self::Text(text.into())
    }

    pub fn record(fields: impl IntoIterator<Item = (Name, Value)>) -> Self {
        Self::Record(Arc::new(fields.into_iter().collect()))
    }

    pub fn field(&self, name: &str) -> Option<&Value> {
        match self {
            Self::Record(fields) => fields.get(name),
            _ => None,
        }
    }

    /// The elements of a list; nothing for any other value.
    pub fn elements(&self) -> &[Value] {
        match self {
            Self::List(elements) => elements,
            _ => &[],
        }
    }

    /// A map's entry or a list's element, counted from the end if `index` is negative, or else [`Value::None`].
    /// `None` if `index` is neither text nor a whole number.
    pub fn at(&self, index: &Value) -> Option<Value> {
        let found = match index {
            Self::Text(key) => self.field(key),
            Self::Int(at) => {
                let (elements, distance) = (self.elements(), usize::try_from(at.unsigned_abs()).ok());
                let position = distance.and_then(|it| if *at < 0 { elements.len().checked_sub(it) } else { Some(it) });
                position.and_then(|at| elements.get(at))
            }
            _ => return None,
        };
        Some(found.cloned().unwrap_or(Self::None))
    }

    pub(crate) fn number(&self) -> Option<Decimal> {
        match self {
            Self::Int(number) => Some(Decimal::from(*number)),
            Self::Decimal(number) | Self::Money(number) => Some(*number),
            _ => None,
        }
    }

    /// The order of two numbers, dates, times or durations.
    pub fn compare(&self, other: &Value) -> Option<Ordering> {
        match (self, other) {
            (Self::Date(left), Self::Date(right)) => Some(left.cmp(right)),
            (Self::Time(left), Self::Time(right)) => Some(left.cmp(right)),
            (Self::DateTime(left), Self::DateTime(right)) => Some(left.cmp(right)),
            (Self::Duration(left), Self::Duration(right)) => Some(left.cmp(right)),
            _ => Some(self.number()?.cmp(&other.number()?)),
        }
    }

    /// About how many bytes its JSON has.
    pub fn size(&self) -> usize {
        match self {
            Value::Text(text) => text.len() + 2,
            Value::List(elements) => elements.iter().map(|it| it.size() + 1).sum(),
            Value::Record(fields) => fields.iter().map(|(name, it)| name.len() + it.size() + 4).sum(),
            _ => 8,
        }
    }

    pub fn to_json(&self) -> Json {
        match self {
            Self::None => Json::Null,
            Self::Bool(value) => Json::Bool(*value),
            Self::Int(value) => Json::from(*value),
            Self::Decimal(value) => {
                let digits = value.normalize().to_string();
                exact_number(&digits).map_or(Json::String(digits), Json::Number)
            }
            Self::Money(value) => Json::String(value.to_string()),
            Self::Text(value) => Json::String(value.to_string()),
            Self::Date(value) => Json::String(value.to_string()),
            Self::Time(value) => Json::String(value.to_string()),
            Self::DateTime(value) => Json::String(value.rfc_3339()),
            Self::Duration(value) => Json::String(duration::compact(*value)),
            Self::List(elements) => elements.iter().map(Self::to_json).collect(),
            Self::Record(fields) => fields.iter().map(|(name, value)| (name.to_string(), value.to_json())).collect(),
        }
    }

    /// The value as a person reads it, in the [plain](Style::plain) style.
    pub fn display(&self, currency: Currency) -> String {
        self.print(Style::plain(currency))
    }

    pub fn print(&self, style: Style) -> String {
        if let Some(localised) = style.localised(self) {
            return localised;
        }
        match self {
            Self::None => String::new(),
            Self::Bool(value) => value.to_string(),
            Self::Int(value) => value.to_string(),
            Self::Decimal(value) => value.normalize().to_string(),
            Self::Money(value) => style.currency.format(*value),
            Self::Text(value) => value.to_string(),
            Self::Date(value) => value.to_string(),
            Self::Time(value) => moment::clock_face(*value),
            Self::DateTime(value) => value.to_string(),
            Self::Duration(value) => duration::spoken(*value),
            Self::List(elements) => elements.iter().map(|it| it.print(style)).collect::<Vec<_>>().join(", "),
            Self::Record(fields) => {
                let present = fields.iter().filter(|(_, value)| **value != Self::None);
                let parts = present.map(|(name, value)| format!("{}: {}", name.replace('_', " "), value.print(style)));
                parts.collect::<Vec<_>>().join(", ")
            }
        }
    }
}

mod digits {
    use rust_decimal::Decimal;
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub(super) fn serialize<S: Serializer>(number: &Decimal, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(number)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Decimal, D::Error> {
        Decimal::from_str_exact(&String::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}
