//! The form of an answer: as a JSON schema that every provider takes, and checked here whatever they enforce.

use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::json;
use wf_lang::Json;

use super::clip;

pub(crate) enum Shape {
    Text,
    /// In lower case.
    OneOf(Vec<String>),
    Nullable(Box<Shape>),
    /// With the most elements that are used. Not every provider can be told, so more are no error.
    List(Box<Shape>, usize),
    /// Every field is required.
    Object(Vec<(String, Shape)>),
    /// Objects that are told apart by their first field, which is a `OneOf`.
    Tagged(Vec<Shape>),
}

/// JSON as an answer may hold it: no numbers or booleans, and with any repeated key still there.
pub(super) enum Answer {
    Null,
    Text(String),
    List(Vec<Answer>),
    Object(Vec<(String, Answer)>),
}

/// A shape as a JSON schema. Models write fields in the schema's order, so that is kept.
#[derive(Clone, Copy)]
pub(super) struct Schema<'a> {
    pub(super) shape: &'a Shape,
    pub(super) is_bounded: bool,
}

struct Properties<'a>(Vec<(&'a String, Schema<'a>)>);

impl Serialize for Properties<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().copied())
    }
}

impl Serialize for Schema<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (mut map, of) = (serializer.serialize_map(None)?, |shape| Schema { shape, ..*self });
        match self.shape {
            Shape::Text => map.serialize_entry("type", "string")?,
            Shape::OneOf(values) => {
                map.serialize_entry("type", "string")?;
                map.serialize_entry("enum", values)?;
            }
            Shape::Nullable(inner) => map.serialize_entry("anyOf", &(of(inner), json!({"type": "null"})))?,
            Shape::Tagged(all) => map.serialize_entry("anyOf", &all.iter().map(of).collect::<Vec<_>>())?,
            Shape::List(element, most) => {
                map.serialize_entry("type", "array")?;
                map.serialize_entry("items", &of(element))?;
                if self.is_bounded {
                    map.serialize_entry("maxItems", most)?;
                }
            }
            Shape::Object(fields) => {
                map.serialize_entry("type", "object")?;
                map.serialize_entry(
                    "properties",
                    &Properties(fields.iter().map(|(name, it)| (name, of(it))).collect()),
                )?;
                map.serialize_entry("required", &fields.iter().map(|it| &it.0).collect::<Vec<_>>())?;
                map.serialize_entry("additionalProperties", &false)?;
            }
        }
        map.end()
    }
}

impl Shape {
    pub(crate) fn object<'a>(fields: impl IntoIterator<Item = (&'a str, Shape)>) -> Self {
        Self::Object(fields.into_iter().map(|(name, it)| (name.to_owned(), it)).collect())
    }

    fn is_tag_of(&self, given: &[(String, Answer)]) -> bool {
        let Shape::Object(fields) = self else { return false };
        let Some((tag, Shape::OneOf(values))) = fields.first() else { return false };
        given
            .iter()
            .any(|(key, it)| key == tag && matches!(it, Answer::Text(text) if values.contains(&text.to_lowercase())))
    }

    pub(super) fn enum_values(&self) -> usize {
        match self {
            Shape::Text => 0,
            Shape::OneOf(values) => values.len(),
            Shape::Nullable(inner) | Shape::List(inner, _) => inner.enum_values(),
            Shape::Object(fields) => fields.iter().map(|it| it.1.enum_values()).sum(),
            Shape::Tagged(all) => all.iter().map(Shape::enum_values).sum(),
        }
    }

    /// `name` says where in the answer this is.
    pub(super) fn check(&self, answer: Answer, name: &str) -> Result<Json, String> {
        match (self, answer) {
            (Shape::Nullable(_), Answer::Null) => Ok(Json::Null),
            (Shape::Nullable(inner), answer) => inner.check(answer, name),
            (Shape::Text, Answer::Text(text)) => Ok(text.into()),
            // Some of Anthropic's models change the case of a value.
            (Shape::OneOf(values), Answer::Text(text)) => match values.contains(&text.to_lowercase()) {
                true => Ok(text.to_lowercase().into()),
                false => Err(format!("`{}` is not one of the values of `{name}`", clip(&text, 60))),
            },
            (Shape::List(element, _), Answer::List(all)) => all.into_iter().map(|it| element.check(it, name)).collect(),
            (Shape::Object(fields), Answer::Object(given)) => {
                let mut checked = serde_json::Map::new();
                for (key, answer) in given {
                    let unknown = || format!("`{}` is not a field of `{name}`", clip(&key, 60));
                    let (_, shape) = fields.iter().find(|it| it.0 == key).ok_or_else(unknown)?;
                    if checked.insert(key.clone(), shape.check(answer, &key)?).is_some() {
                        return Err(format!("`{key}` is given twice"));
                    }
                }
                let missing = fields.iter().find(|it| !checked.contains_key(&it.0));
                missing.map_or(Ok(checked.into()), |(key, _)| Err(format!("`{name}` lacks `{key}`")))
            }
            (Shape::Tagged(all), Answer::Object(given)) => match all.iter().find(|it| it.is_tag_of(&given)) {
                Some(shape) => shape.check(Answer::Object(given), name),
                None => Err(format!("an element of `{name}` is of no known kind")),
            },
            (Shape::Text | Shape::OneOf(_), _) => Err(format!("`{name}` is not a string")),
            (Shape::List(..), _) => Err(format!("`{name}` is not an array")),
            (Shape::Object(_) | Shape::Tagged(_), _) => Err(format!("`{name}` is not an object")),
        }
    }
}

impl<'de> Deserialize<'de> for Answer {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnswerVisitor)
    }
}

struct AnswerVisitor;

impl<'de> Visitor<'de> for AnswerVisitor {
    type Value = Answer;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string, an array, an object or null")
    }

    fn visit_unit<E: Error>(self) -> Result<Answer, E> {
        Ok(Answer::Null)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Answer, E> {
        Ok(Answer::Text(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut all: A) -> Result<Answer, A::Error> {
        std::iter::from_fn(|| all.next_element().transpose()).collect::<Result<_, _>>().map(Answer::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut all: A) -> Result<Answer, A::Error> {
        std::iter::from_fn(|| all.next_entry().transpose()).collect::<Result<_, _>>().map(Answer::Object)
    }
}
