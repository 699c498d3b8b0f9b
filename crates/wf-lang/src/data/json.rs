//! The border between JSON and typed values. Everything from a user, a model or a tool crosses it.

use std::fmt;
use std::sync::Arc;

use rust_decimal::Decimal;
use serde_json::json;

use super::digits::{NUMBERS_KEEP_DIGITS, decimal};
use super::{Bounds, Json, Mismatch, Type, Value, parse_duration, time_of_day};

impl Type {
    /// Reads a value of this type. A record ignores extra fields, and a missing field counts as `null`.
    pub fn decode(&self, json: &Json) -> Result<Value, Mismatch> {
        let value = match (self, json) {
            (Type::Optional(_), Json::Null) => Some(Value::None),
            (Type::Optional(inner), _) => return inner.decode(json),
            (Type::Bool, Json::Bool(value)) => Some(Value::Bool(*value)),
            (Type::Int(bounds), Json::Number(_)) => {
                let whole = number(json, bounds).filter(Decimal::is_integer);
                whole.and_then(|it| i64::try_from(it).ok()).map(Value::Int)
            }
            (Type::Decimal(bounds), _) => number(json, bounds).map(Value::Decimal),
            (Type::Money(currency, bounds), _) => number(without_noise(json).as_ref().unwrap_or(json), bounds)
                .and_then(|it| currency.exact(it))
                .map(Value::Money),
            (Type::Text(most), Json::String(text)) => {
                most.is_none_or(|most| text.chars().count() <= most).then(|| Value::text(&**text))
            }
            (Type::Pattern(pattern), Json::String(text)) => pattern.matches(text).then(|| Value::text(&**text)),
            (Type::Email, Json::String(text)) => {
                Some(text.trim().to_lowercase()).filter(|it| is_email(it)).map(Value::text)
            }
            (Type::Date(zone), Json::String(text)) => zone.day(text).map(Value::Date),
            (Type::Time, Json::String(text)) => time_of_day(text).map(Value::Time),
            (Type::DateTime(zone), _) => zone.moment(json).map(Value::DateTime),
            (Type::Duration, Json::String(text)) => parse_duration(text).map(Value::Duration),
            (Type::Enum(variants), Json::String(text)) => {
                variants.variants.iter().find(|it| *it.name == **text).map(|it| Value::Text(it.name.clone()))
            }
            (Type::List(inner), Json::Array(elements)) => {
                let decode = |(index, it)| inner.decode(it).map_err(|error| error.under(format_args!("[{index}]")));
                Some(Value::List(elements.iter().enumerate().map(decode).collect::<Result<_, _>>()?))
            }
            (Type::Map(inner), Json::Object(entries)) if !entries.keys().any(|key| is_reserved_key(key)) => {
                let entries = entries.iter().map(|(key, it)| entry(&key.as_str().into(), inner, it));
                Some(Value::Record(Arc::new(entries.collect::<Result<_, _>>()?)))
            }
            (Type::Record(record), Json::Object(given)) => {
                let fields = record.fields.iter();
                let fields =
                    fields.map(|(name, field)| entry(name, &field.ty, given.get(&**name).unwrap_or(&Json::Null)));
                Some(Value::Record(Arc::new(fields.collect::<Result<_, _>>()?)))
            }
            _ => None,
        };
        value.ok_or_else(|| Mismatch::new(self.describe(), json))
    }

    /// Checks a computed value against the bounds and lengths that static typing leaves open.
    pub fn admit(&self, value: &Value) -> Result<Value, Mismatch> {
        self.decode(&value.to_json())
    }

    fn describe(&self) -> String {
        match self {
            Type::Bool => "true or false".into(),
            Type::Int(bounds) => format!("a whole number{bounds}"),
            Type::Decimal(bounds) => format!("a number{bounds}"),
            Type::Money(currency, bounds) => {
                format!("an amount in {} with at most {} decimals{bounds}", currency.code(), currency.digits())
            }
            Type::Text(None) => "text".into(),
            Type::Text(Some(most)) => format!("text of at most {most} characters"),
            Type::Pattern(pattern) => format!("text that matches {}", pattern.source),
            Type::Email => "an email address".into(),
            Type::Date(_) => "a date such as \"2026-03-31\"".into(),
            Type::Time => "a time of day such as \"09:30\"".into(),
            Type::DateTime(_) => "a date and time such as \"2026-03-31T09:30:00Z\"".into(),
            Type::Duration => "a duration such as \"3d\" or \"1h30m\"".into(),
            Type::Enum(variants) => format!("one of {}", variants.names().collect::<Vec<_>>().join(", ")),
            Type::Record(_) | Type::Map(_) => format!("an object ({self})"),
            Type::List(_) => format!("a list ({self})"),
            Type::Optional(inner) => inner.describe(),
            Type::Never | Type::Unknown => "nothing".into(),
        }
    }

    /// The JSON Schema of what [`Type::decode`] takes.
    pub fn schema(&self) -> Json {
        let bounded = |kind: &str, bounds: &Bounds| {
            let limits = [("minimum", bounds.min), ("maximum", bounds.max)];
            let limits = limits.into_iter().filter_map(|(key, it)| Some((key, Value::Decimal(it?).to_json())));
            let unit = bounds.unit.map(|unit| ("unit", json!(unit.symbol())));
            limits.chain([("type", json!(kind))]).chain(unit).collect::<Json>()
        };
        match self {
            Type::Bool => json!({"type": "boolean"}),
            Type::Int(bounds) => bounded("integer", bounds),
            Type::Decimal(bounds) => bounded("number", bounds),
            Type::Money(currency, _) => json!({"type": "string", "format": "decimal", "currency": currency.code()}),
            Type::Text(None) => json!({"type": "string"}),
            Type::Text(Some(most)) => json!({"type": "string", "maxLength": most}),
            Type::Pattern(pattern) => json!({"type": "string", "pattern": format!("^(?:{})$", pattern.source)}),
            Type::Email => json!({"type": "string", "format": "email"}),
            Type::Date(_) => json!({"type": "string", "format": "date"}),
            Type::Time => json!({"type": "string", "pattern": "^[0-9]{2}:[0-9]{2}(:[0-9]{2})?$"}),
            Type::DateTime(_) => json!({"type": "string", "format": "date-time"}),
            Type::Duration => json!({"type": "string", "pattern": "^-?([0-9]+[dhms] ?)+$"}),
            Type::Enum(variants) => json!({"type": "string", "enum": variants.names().collect::<Vec<_>>()}),
            Type::Record(record) => {
                let properties: Json = record.fields.iter().map(|(name, it)| (&**name, it.ty.schema())).collect();
                let required: Vec<_> =
                    record.fields.iter().filter(|(_, it)| !it.ty.is_optional()).map(|it| it.0).collect();
                json!({"type": "object", "properties": properties, "required": required})
            }
            Type::List(inner) => json!({"type": "array", "items": inner.schema()}),
            Type::Map(inner) => json!({"type": "object", "additionalProperties": inner.schema()}),
            Type::Optional(inner) => inner.schema(),
            Type::Never | Type::Unknown => json!(false),
        }
    }
}

impl fmt::Display for Bounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(unit) = self.unit {
            write!(f, " of {unit}")?;
        }
        match (self.min, self.max) {
            (Some(min), Some(max)) => write!(f, ", from {min} to {max}"),
            (Some(min), None) => write!(f, ", at least {min}"),
            (None, Some(max)) => write!(f, ", at most {max}"),
            (None, None) => Ok(()),
        }
    }
}

/// serde_json takes an object that begins with such a key for something else, so one could be stored and never read back.
pub fn is_reserved_key(key: &str) -> bool {
    key.starts_with("$serde_json::")
}

fn entry(name: &Arc<str>, ty: &Type, json: &Json) -> Result<(Arc<str>, Value), Mismatch> {
    Ok((name.clone(), ty.decode(json).map_err(|error| error.under(format_args!(".{name}")))?))
}

/// A sum of binary floats, such as 536.6500000000001, as it was meant. Nobody writes that many digits.
fn without_noise(json: &Json) -> Option<Json> {
    let text = match json {
        Json::Number(number) => number.to_string(),
        Json::String(text) if !*NUMBERS_KEEP_DIGITS => text.clone(),
        _ => return None,
    };
    let digits = text.split(['e', 'E']).next()?.trim_start_matches(['-', '0', '.']);
    let float = text.parse::<f64>().ok().filter(|it| digits.len() > 15 && it.abs() < 1e9)?;
    Some(format!("{:.6}", (float * 1e6).round() / 1e6 + 0.0).into())
}

fn number(json: &Json, bounds: &Bounds) -> Option<Decimal> {
    let number = match json {
        Json::Number(number) => decimal(&number.to_string())?,
        Json::String(text) => decimal(text.trim())?,
        _ => return None,
    };
    (bounds.min.is_none_or(|min| number >= min) && bounds.max.is_none_or(|max| number <= max)).then_some(number)
}

fn is_email(text: &str) -> bool {
    let Some((local, domain)) = text.split_once('@') else { return false };
    let label = |label: &str| !label.is_empty() && label.chars().all(|c| c.is_alphanumeric() || c == '-');
    text.len() <= 254
        && !local.is_empty()
        && local.chars().all(|c| c.is_alphanumeric() || ".!#$%&'*+/=?^_`{|}~-".contains(c))
        && domain.contains('.')
        && domain.split('.').all(label)
}
