//! A catalogue as it is declared.

use serde::Deserialize;

use super::{Digits, Table, Text};
use crate::catalogue::Lean;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Catalogue {
    pub item: Text,
    #[serde(default)]
    pub called: Vec<Text>,
    pub fields: Table<Field>,
    #[serde(default)]
    pub rankings: Table<Ranking>,
    pub products: Option<Text>,
    pub reviews: Option<Text>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Field {
    #[serde(rename = "type")]
    pub ty: Text,
    pub unit: Option<Text>,
    pub range: Option<(Digits, Digits)>,
    pub label: Option<Text>,
    #[serde(default)]
    pub also: Vec<Text>,
    #[serde(default)]
    pub low: Vec<Text>,
    #[serde(default)]
    pub high: Vec<Text>,
    pub prefer: Option<Lean>,
    #[serde(default)]
    pub words: Table<Text>,
    #[serde(default)]
    pub hard: bool,
    pub relax: Option<u32>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Ranking {
    #[serde(default)]
    pub also: Vec<Text>,
    pub weights: Table<Digits>,
    pub per: Option<Text>,
}
