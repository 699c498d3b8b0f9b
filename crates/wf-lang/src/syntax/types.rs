//! A type as it is declared.

use serde::Deserialize;

use super::{Digits, Table, Text};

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
