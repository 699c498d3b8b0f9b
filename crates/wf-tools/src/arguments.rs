//! A call's arguments as they are sent. A `Decimal` goes as a number with all its digits, also if it is carried as text.

use serde::ser::{Error, Serialize, Serializer};
use serde_json::value::RawValue;
use wf_lang::{Json, Tool, Type};

/// An object with some or all of a tool's arguments.
pub(crate) struct Arguments<'a>(pub(crate) &'a Tool, pub(crate) &'a Json);

/// A value, with its type if that is known.
pub(crate) struct Argument<'a>(pub(crate) Option<&'a Type>, pub(crate) &'a Json);

impl Serialize for Arguments<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(tool, args) = self;
        let typed = |(name, value)| (name, Argument(tool.params.get(String::as_str(name)).map(|it| &it.ty), value));
        serializer.collect_map(args.as_object().into_iter().flatten().map(typed))
    }
}

impl Serialize for Argument<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match (self.0.map(Type::required), self.1) {
            (Some(Type::Decimal(_)), Json::String(digits)) => {
                RawValue::from_string(digits.clone()).map_err(S::Error::custom)?.serialize(serializer)
            }
            (Some(Type::List(element)), Json::Array(all)) => {
                serializer.collect_seq(all.iter().map(|it| Argument(Some(element), it)))
            }
            (Some(Type::Map(inner)), Json::Object(all)) => {
                serializer.collect_map(all.iter().map(|(key, it)| (key, Argument(Some(inner), it))))
            }
            (Some(Type::Record(record)), Json::Object(all)) => {
                let type_of = |name: &str| record.fields.get(name).map(|it| &it.ty);
                serializer.collect_map(all.iter().map(|(name, it)| (name, Argument(type_of(name), it))))
            }
            (_, value) => value.serialize(serializer),
        }
    }
}
