//! A type as it is declared.

use serde::{Deserialize, Deserializer};

use super::spanned::raw;
use super::{Digits, Item, Table, Text};
use crate::diagnostic::Problem;

#[derive(Debug, Deserialize)]
#[serde(rename = "kind of type", deny_unknown_fields)]
pub(crate) enum TypeDecl {
    Int { min: Option<Digits>, max: Option<Digits>, unit: Option<Text> },
    Decimal { min: Option<Digits>, max: Option<Digits>, unit: Option<Text> },
    Money { min: Option<Digits>, max: Option<Digits> },
    Text { max: usize },
    Pattern(Text),
    OneOf(Vec<Text>),
    Labels(Table<Vec<Text>>),
    Record(Table<Text>),
    Range(Text),
    Alias(Text),
}

/// How a record is shown, and what people know it by.
#[derive(Clone, Debug, Default)]
pub(crate) struct Looks {
    pub label: Option<Text>,
    pub key: Option<Text>,
    pub known_by: Option<Text>,
}

/// ron's enums cannot have two forms of one name, as `Record({…})` and `Record(fields: {…}, label: …)` are.
#[derive(Debug)]
pub(crate) struct WrittenType(pub Result<(TypeDecl, Looks), Problem>);

#[derive(Deserialize)]
#[serde(rename = "Record", deny_unknown_fields)]
struct RecordWithLooks {
    fields: Table<Text>,
    label: Option<Text>,
    key: Option<Text>,
    known_by: Option<Text>,
}

impl<'de> Deserialize<'de> for WrittenType {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let source = raw(deserializer)?;
        let plain = Item::<TypeDecl>::of(source).parsed;
        if plain.is_ok() || !source.starts_with("Record") || !source.contains("fields:") {
            return Ok(Self(plain.map(|declared| (declared, Looks::default()))));
        }
        let parts = |RecordWithLooks { fields, label, key, known_by }| {
            (TypeDecl::Record(fields), Looks { label, key, known_by })
        };
        Ok(Self(Item::of(source).parsed.map(parts)))
    }
}
