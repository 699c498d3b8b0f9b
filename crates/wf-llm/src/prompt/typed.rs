//! A `Compose` with a type: the form of its answer, in which everything is a string, and the way back.

use wf_lang::{Currency, Json, Type, Value};

use super::compose::visible;
use crate::llm::Shape;

/// What a provider that bounds lists is told.
const MAX_ELEMENTS: usize = 64;

pub(super) fn shape(ty: &Type) -> Shape {
    match ty {
        Type::Optional(inner) => Shape::Nullable(shape(inner).into()),
        Type::List(element) => Shape::List(shape(element).into(), MAX_ELEMENTS),
        Type::Record(record) => {
            Shape::Object(record.fields.iter().map(|(name, it)| (name.to_string(), shape(&it.ty))).collect())
        }
        Type::Bool => Shape::OneOf(vec!["true".into(), "false".into()]),
        Type::Enum(all) => Shape::OneOf(all.variants.iter().map(|it| it.name.to_lowercase()).collect()),
        _ => Shape::Text,
    }
}

/// An answer of that shape, as the type reads JSON.
pub(super) fn plain(ty: &Type, answer: &Json) -> Json {
    match (ty.required(), answer) {
        (Type::List(element), Json::Array(all)) => all.iter().map(|it| plain(element, it)).collect(),
        (Type::Record(record), Json::Object(_)) => {
            record.fields.iter().map(|(name, it)| (&**name, plain(&it.ty, &answer[&**name]))).collect()
        }
        (Type::Bool, Json::String(text)) => (text == "true").into(),
        (Type::Enum(all), Json::String(text)) => {
            all.variants.iter().find(|it| it.name.to_lowercase() == *text).map(|it| &*it.name).into()
        }
        (Type::Int(_), Json::String(text)) => text.trim().parse::<i64>().map_or_else(|_| answer.clone(), Json::from),
        (_, Json::String(text)) => visible(text).into(),
        _ => answer.clone(),
    }
}

/// What it would state if it were printed.
pub(super) fn stated(value: &Value, currency: Currency) -> String {
    let lines =
        |all: &mut dyn Iterator<Item = &Value>| all.map(|it| stated(it, currency)).collect::<Vec<_>>().join(";\n");
    match value {
        Value::None => String::new(),
        Value::List(all) => lines(&mut all.iter()),
        Value::Record(fields) => lines(&mut fields.values()),
        single => single.display(currency),
    }
}
