//! How a slot is described to a reader.

use wf_lang::{Slot, Type};
use wf_reader::scalar;

use super::examples;
use crate::llm::clip;

/// Whether its value is stated in words, and not chosen from a list or given field by field.
pub(crate) fn is_stated(slot: &Slot) -> bool {
    let ty = scalar(&slot.ty);
    !slot.chosen && (ty.range_of().is_some() || !matches!(ty, Type::Record(_) | Type::Map(_) | Type::List(_)))
}

/// The values of a type that has few, each with its examples.
pub(crate) fn labels(ty: &Type, examples_each: usize) -> Option<Vec<(&str, String)>> {
    match scalar(ty) {
        Type::Bool => Some(vec![("yes", String::new()), ("no", String::new())]),
        Type::Enum(all) => {
            Some(all.variants.iter().map(|it| (&*it.name, examples(&it.examples, examples_each))).collect())
        }
        _ => None,
    }
}

pub(super) fn kind(ty: &Type) -> String {
    let ty = scalar(ty);
    match ty {
        Type::Pattern(pattern) => format!("a code that matches {}", clip(&pattern.source, 200)),
        Type::Email => "an email address".into(),
        Type::Money(..) => "an amount of money".into(),
        _ if let Some(unit) = ty.unit() => format!("a quantity, such as 2 {}, in any unit", unit.symbol()),
        Type::Int(_) | Type::Decimal(_) => "a number".into(),
        Type::Date(_) => "a date".into(),
        Type::Time => "a time of day, as HH:MM".into(),
        Type::DateTime(_) => "a date with a time of day, as YYYY-MM-DDTHH:MM".into(),
        Type::Duration => "a length of time".into(),
        Type::Bool => "true or false".into(),
        Type::Record(_) if ty.range_of().is_some() => "a limit or a range, with its words such as \"under\"".into(),
        _ => "text".into(),
    }
}
