//! A `Compose` with a type: the form of its answer, in which everything is a string, and the way back.

use wf_lang::{Currency, Json, Type, Value};

use super::compose::visible;
use crate::llm::Shape;

/// What a provider that bounds lists is told.
const MAX_ELEMENTS: usize = 64;
/// Anthropic's limit for a schema. Each value that may be null is one.
const MAX_UNIONS: usize = 16;

pub(super) fn shape(ty: &Type) -> Shape {
    shape_counting(ty, &mut 0)
}

/// Once the unions are used up, an optional is a list of at most one.
fn shape_counting(ty: &Type, unions: &mut usize) -> Shape {
    match ty {
        Type::Optional(inner) if *unions < MAX_UNIONS => {
            *unions += 1;
            Shape::Nullable(shape_counting(inner, unions).into())
        }
        Type::Optional(inner) => Shape::List(shape_counting(inner, unions).into(), 1),
        Type::List(element) => Shape::List(shape_counting(element, unions).into(), MAX_ELEMENTS),
        Type::Record(record) => Shape::Object(
            record.fields.iter().map(|(name, it)| (name.to_string(), shape_counting(&it.ty, unions))).collect(),
        ),
        Type::Bool => Shape::OneOf(vec!["true".into(), "false".into()]),
        Type::Enum(all) => Shape::OneOf(all.variants.iter().map(|it| it.name.to_lowercase()).collect()),
        _ => Shape::Text,
    }
}

/// An answer in the shape of the required type, as the type reads JSON.
pub(super) fn plain(ty: &Type, answer: &Json) -> Json {
    unshaped(ty.required(), &shape(ty.required()), answer)
}

fn unshaped(ty: &Type, shape: &Shape, answer: &Json) -> Json {
    match (ty, shape, answer) {
        (Type::Optional(inner), Shape::Nullable(shape), _) => unshaped(inner, shape, answer),
        (Type::Optional(inner), Shape::List(shape, _), Json::Array(all)) => match all.as_slice() {
            [] => Json::Null,
            [only] => unshaped(inner, shape, only),
            // The type rejects it, which is better than to pick one.
            _ => answer.clone(),
        },
        (Type::List(element), Shape::List(shape, _), Json::Array(all)) => {
            all.iter().map(|it| unshaped(element, shape, it)).collect()
        }
        (Type::Record(record), Shape::Object(shapes), Json::Object(_)) => {
            let fields = record.fields.values().zip(shapes);
            fields.map(|(field, (name, shape))| (name, unshaped(&field.ty, shape, &answer[name]))).collect()
        }
        (Type::Bool, _, Json::String(text)) => (text == "true").into(),
        (Type::Enum(all), _, Json::String(text)) => {
            all.variants.iter().find(|it| it.name.to_lowercase() == *text).map(|it| &*it.name).into()
        }
        (Type::Int(_), _, Json::String(text)) => text.trim().parse::<i64>().map_or_else(|_| answer.clone(), Json::from),
        (_, _, Json::String(text)) => visible(text).into(),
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
