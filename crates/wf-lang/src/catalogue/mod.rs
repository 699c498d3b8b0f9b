//! A catalogue's registry. Its table, its types, its parsers and its validation are all made from this.

mod criterion;
mod filter;
mod inquiry;

use std::sync::Arc;

use indexmap::IndexMap;
use rust_decimal::Decimal;
use serde::Deserialize;

use crate::{Bounds, Name, Type};
pub use criterion::{Criterion, Interval};
pub use filter::Filter;
pub use inquiry::{Inquiry, InquiryKind};

/// The fields that every catalogue has.
pub const ID: &str = "id";
pub const NAME: &str = "name";

#[derive(Debug)]
#[non_exhaustive]
pub struct Catalogue {
    pub name: Name,
    /// What people call one of its items.
    pub called: Vec<String>,
    pub fields: IndexMap<Name, Facet>,
    /// The declared ones, the default first, and then the lowest and the highest of each number.
    pub rankings: IndexMap<Name, Ranking>,
    /// What it holds until something is ingested.
    pub products: Option<Seed>,
    pub reviews: Option<Seed>,
}

#[derive(Clone, Debug)]
pub struct Seed {
    pub path: String,
    pub text: Arc<str>,
}

/// One field of the registry.
#[derive(Debug)]
#[non_exhaustive]
pub struct Facet {
    pub name: Name,
    /// A number with its unit and range, `Text`, `Bool` or an enum.
    pub ty: Type,
    pub is_required: bool,
    pub label: String,
    pub also: Vec<String>,
    /// Adjectives for a low and for a high value: "light", "heavy".
    pub low: Vec<String>,
    pub high: Vec<String>,
    /// Which values are the better ones, if any are.
    pub prefer: Option<Lean>,
    /// Vague words, each in all its spellings, and what they mean.
    pub words: Vec<(Vec<String>, Criterion)>,
    /// The lowest is relaxed first. `None` for a hard field.
    pub relax: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename = "preference")]
pub enum Lean {
    Low,
    High,
}

/// A weighted sum of fields, each scaled from the catalogue's lowest value to its highest.
#[derive(Debug)]
#[non_exhaustive]
pub struct Ranking {
    pub label: String,
    /// How people ask for it. Empty for one that was not declared.
    pub called: Vec<String>,
    /// A negative weight prefers low values.
    pub weights: Vec<(Name, Decimal)>,
    /// The sum is divided by this field.
    pub per: Option<Name>,
}

impl Lean {
    pub fn opposite(self) -> Self {
        if self == Lean::Low { Lean::High } else { Lean::Low }
    }

    /// The name of the ranking by this field alone.
    pub fn ranking(self, field: &str) -> Name {
        format!("{}_{field}", self.superlative()).into()
    }

    pub fn superlative(self) -> &'static str {
        if self == Lean::Low { "lowest" } else { "highest" }
    }
}

impl Facet {
    /// `None` unless it is a number.
    pub fn bounds(&self) -> Option<Bounds> {
        match self.ty {
            Type::Int(bounds) | Type::Decimal(bounds) | Type::Money(_, bounds) => Some(bounds),
            _ => None,
        }
    }

    pub fn is_money(&self) -> bool {
        matches!(self.ty, Type::Money(..))
    }

    /// Its name, its label and its synonyms.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        [&*self.name, &self.label].into_iter().chain(self.also.iter().map(String::as_str))
    }

    /// One of its numbers, with its currency or unit.
    pub fn show(&self, number: Decimal) -> String {
        match (&self.ty, self.ty.unit()) {
            (Type::Money(currency, _), _) if let Some(amount) = currency.exact(number) => currency.format(amount),
            (_, Some(unit)) => format!("{} {unit}", number.normalize()),
            _ => number.normalize().to_string(),
        }
    }
}

impl Catalogue {
    /// The fields that a filter can have.
    pub fn filterable(&self) -> impl Iterator<Item = &Facet> {
        self.fields.values().filter(|it| &*it.name != ID)
    }
}
