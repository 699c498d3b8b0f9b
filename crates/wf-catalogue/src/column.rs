//! How a field's values are stored.

use rusqlite::types::ValueRef;
use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use wf_lang::catalogue::{Facet, ID};
use wf_lang::{Type, Value};

/// Numbers are stored as whole ten-thousandths, so that comparing them is exact.
pub(crate) const DECIMALS: u32 = 4;

/// The prefix keeps a field's name apart from SQL's own words.
pub(crate) fn name(field: &str) -> String {
    format!("\"f_{field}\"")
}

/// Whether its words are in the full-text index.
pub(crate) fn is_indexed(field: &Facet) -> bool {
    matches!(field.ty, Type::Text(_)) && &*field.name != ID
}

/// All that a stored value's meaning depends on.
pub(crate) fn kind(field: &Facet) -> String {
    let kind = match &field.ty {
        Type::Money(currency, _) => format!("Money in {}", currency.code()),
        Type::Int(_) => "Int".into(),
        Type::Decimal(_) => "Decimal".into(),
        Type::Bool => "Bool".into(),
        Type::Enum(all) => format!("one of {}", all.variants.iter().map(|it| &*it.name).collect::<Vec<_>>().join(", ")),
        _ => "Text".into(),
    };
    let unit = field.ty.unit().map(|it| format!(" in {it}")).unwrap_or_default();
    format!("{}{kind}{unit}", if field.is_required { "" } else { "an optional " })
}

pub(crate) fn scaled(number: Decimal) -> Option<Decimal> {
    number.checked_mul(10_i64.pow(DECIMALS).into())
}

pub(crate) fn stored(number: Decimal) -> Option<i64> {
    scaled(number)?.round().to_i64()
}

pub(crate) fn number(stored: i64) -> Decimal {
    Decimal::new(stored, DECIMALS).normalize()
}

pub(crate) fn value(field: &Facet, stored: ValueRef<'_>) -> Value {
    match (stored, &field.ty) {
        (ValueRef::Integer(it), Type::Bool) => Value::Bool(it != 0),
        (ValueRef::Integer(it), Type::Int(_)) => Value::Int(it / 10_i64.pow(DECIMALS)),
        (ValueRef::Integer(it), Type::Money(currency, _)) => {
            let mut amount = number(it);
            amount.rescale(currency.digits());
            Value::Money(amount)
        }
        (ValueRef::Integer(it), _) => Value::Decimal(number(it)),
        (ValueRef::Text(it), _) => Value::text(String::from_utf8_lossy(it)),
        _ => Value::None,
    }
}

pub(crate) fn number_of(item: &Value, field: &str) -> Option<Decimal> {
    match item.field(field)? {
        Value::Int(number) => Some((*number).into()),
        Value::Decimal(number) | Value::Money(number) => Some(*number),
        _ => None,
    }
}

/// As a user is told it; `None` if the item has no value.
pub(crate) fn show(item: &Value, field: &Facet) -> Option<String> {
    match item.field(&field.name)? {
        Value::Bool(it) => Some(if *it { "yes" } else { "no" }.into()),
        Value::Text(it) if matches!(field.ty, Type::Enum(_)) => Some(it.replace('_', " ")),
        Value::Text(it) => Some(it.to_string()),
        _ => number_of(item, &field.name).map(|it| field.show(it)),
    }
}
