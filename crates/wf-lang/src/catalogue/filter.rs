//! A value of a catalogue's filter type.

use indexmap::IndexMap;
use serde_json::json;

use super::criterion::texts;
use super::{Catalogue, Criterion};
use crate::{Json, Name, Value};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    /// By field.
    pub criteria: IndexMap<Name, Criterion>,
    pub rank: Option<Name>,
    /// What the latest message asked for that no field can express, in its own words.
    pub unknown: Vec<String>,
}

impl Filter {
    /// The names that a filter has beside its fields'.
    pub(crate) const RANK: &str = "rank";
    pub(crate) const UNKNOWN: &str = "unknown";

    pub fn of(catalogue: &Catalogue, value: &Value) -> Self {
        let criteria =
            catalogue.filterable().filter_map(|it| Some((it.name.clone(), Criterion::of(value.field(&it.name)?)?)));
        let rank = if let Some(Value::Text(rank)) = value.field(Self::RANK) { Some(rank.clone()) } else { None };
        Self { criteria: criteria.collect(), rank, unknown: texts(value, Self::UNKNOWN) }
    }

    /// Without what it leaves open.
    pub fn to_json(&self, catalogue: &Catalogue) -> Json {
        let criteria = self.criteria.iter().filter(|it| !it.1.is_void());
        let criteria = criteria.filter_map(|(name, it)| Some((&**name, it.to_json(catalogue.fields.get(name)?))));
        let rank = self.rank.iter().map(|rank| (Self::RANK, json!(rank)));
        criteria.chain(rank).chain((!self.unknown.is_empty()).then(|| (Self::UNKNOWN, json!(self.unknown)))).collect()
    }
}
