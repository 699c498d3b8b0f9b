use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use regex::{Regex, RegexBuilder};
use rust_decimal::Decimal;

use super::{Currency, Json, Name, Unit, Zone};

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Bool,
    Int(Bounds),
    Decimal(Bounds),
    Money(Currency, Bounds),
    /// With the most characters that it may hold.
    Text(Option<usize>),
    Pattern(Arc<Pattern>),
    Email,
    /// With the zone in which a timestamp has its day.
    Date(Zone),
    /// A time of day.
    Time,
    DateTime(Zone),
    Duration,
    Enum(Arc<Enum>),
    Record(Arc<Record>),
    List(Arc<Type>),
    /// Keyed by text.
    Map(Arc<Type>),
    Optional(Arc<Type>),
    /// Has no values: `none` is `Never?`, and `[]` is `List<Never>`.
    Never,
    /// Stands in after an error, so that one mistake is reported once. No loaded workflow holds it.
    Unknown,
}

/// Inclusive limits of a number, and what it counts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounds {
    pub min: Option<Decimal>,
    pub max: Option<Decimal>,
    pub unit: Option<Unit>,
}

impl Bounds {
    const NONE: Bounds = Bounds { min: None, max: None, unit: None };

    /// A number without a unit goes with any unit.
    pub(crate) fn agrees_in_unit(&self, other: &Bounds) -> bool {
        self.unit.zip(other.unit).is_none_or(|(own, other)| own == other)
    }

    pub(crate) fn unit_only(&self) -> Bounds {
        Bounds { unit: self.unit, ..Self::NONE }
    }
}

#[derive(Debug)]
pub struct Pattern {
    pub name: Name,
    pub source: String,
    whole: Regex,
}

#[derive(Debug, PartialEq)]
pub struct Enum {
    pub name: Name,
    pub variants: Vec<Variant>,
}

#[derive(Debug, PartialEq)]
pub struct Variant {
    pub name: Name,
    /// How people say it. Empty in a `OneOf`.
    pub examples: Vec<String>,
    pub(crate) translated: Option<String>,
}

impl Variant {
    pub(crate) fn new(name: Name, examples: Vec<String>) -> Self {
        Self { name, examples, translated: None }
    }

    /// What a user is shown.
    pub fn label(&self) -> String {
        self.translated.clone().unwrap_or_else(|| self.name.replace('_', " "))
    }
}

#[derive(Debug, PartialEq)]
pub struct Record {
    /// `None` for the type of a record literal.
    pub name: Option<Name>,
    pub fields: IndexMap<Name, Field>,
    pub kind: RecordKind,
}

/// Only a plain record is asked for field by field. The others are given as one value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RecordKind {
    Plain,
    /// Its fields are `min` and `max`.
    Range,
    /// Of the catalogue with this name.
    Filter(Name),
    Inquiry(Name),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub ty: Type,
    /// Holds somebody's words, even in a tool's result.
    pub said: bool,
}

impl Pattern {
    pub(crate) fn new(name: Name, source: &str) -> Result<Self, String> {
        // Checked alone first, so that `a)|(b` cannot escape the anchors.
        compile_regex(source)?;
        Ok(Self { name, source: source.to_owned(), whole: compile_regex(&format!("^(?:{source})$"))? })
    }

    pub fn matches(&self, text: &str) -> bool {
        self.whole.is_match(text)
    }
}

pub(crate) fn compile_regex(source: &str) -> Result<Regex, String> {
    RegexBuilder::new(source).size_limit(1 << 21).nest_limit(32).build().map_err(|error| {
        // The last line has the cause; the others redraw the pattern.
        error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned()
    })
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

impl Enum {
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.variants.iter().map(|variant| &*variant.name)
    }
}

impl Type {
    pub const DATE: Type = Type::Date(Zone::UTC);
    pub const DATE_TIME: Type = Type::DateTime(Zone::UTC);
    pub(crate) const INT: Type = Type::Int(Bounds::NONE);
    pub(crate) const DECIMAL: Type = Type::Decimal(Bounds::NONE);
    pub(crate) const TEXT: Type = Type::Text(None);

    /// How many fields a type may hold in all. Without it, a few records that each hold the last one twice are enormous.
    pub(crate) const MAX_SIZE: usize = 10_000;

    pub(crate) fn optional(self) -> Type {
        match self {
            Type::Optional(_) | Type::Unknown => self,
            other => Type::Optional(Arc::new(other)),
        }
    }

    pub(crate) fn list(self) -> Type {
        Type::List(Arc::new(self))
    }

    /// The type without its `?`.
    pub fn required(&self) -> &Type {
        match self {
            Type::Optional(inner) => inner,
            other => other,
        }
    }

    pub fn is_optional(&self) -> bool {
        matches!(self, Type::Optional(_))
    }

    /// The type of both ends, if this is a `Range`.
    pub fn range_of(&self) -> Option<&Type> {
        match self.required() {
            Type::Record(record) if record.kind == RecordKind::Range => {
                record.fields.get("min").map(|end| end.ty.required())
            }
            _ => None,
        }
    }

    pub fn unit(&self) -> Option<Unit> {
        match self.required() {
            Type::Int(bounds) | Type::Decimal(bounds) => bounds.unit,
            _ => None,
        }
    }

    pub fn is_ordered(&self) -> bool {
        use Type::{Date, DateTime, Decimal, Duration, Int, Money, Time};
        matches!(self, Int(_) | Decimal(_) | Money(..) | Date(_) | Time | DateTime(_) | Duration)
    }

    /// Visits each part of `json` that the type declares and that holds no further parts, with its required type.
    pub fn each_single_value(&self, json: &mut Json, visit: &dyn Fn(&Type, &mut Json)) {
        match (self.required(), json) {
            (Type::List(element), Json::Array(all)) => {
                all.iter_mut().for_each(|it| element.each_single_value(it, visit))
            }
            (Type::Map(element), Json::Object(all)) => {
                all.values_mut().for_each(|it| element.each_single_value(it, visit))
            }
            (Type::Record(record), Json::Object(given)) => {
                for (name, field) in &record.fields {
                    if let Some(part) = given.get_mut(&**name) {
                        field.ty.each_single_value(part, visit);
                    }
                }
            }
            (single, json) => visit(single, json),
        }
    }

    pub(crate) fn is_textual(&self) -> bool {
        matches!(self, Type::Text(_) | Type::Pattern(_) | Type::Email | Type::Enum(_))
    }

    /// Whether it is nested at most `depth` deep, and within [`Type::MAX_SIZE`].
    pub(crate) fn fits(&self, depth: usize) -> bool {
        fn fits(ty: &Type, depth: usize, size: &mut usize) -> bool {
            *size = size.saturating_sub(1);
            *size > 0
                && match ty {
                    Type::Optional(inner) => fits(inner, depth, size),
                    Type::List(inner) | Type::Map(inner) => depth > 0 && fits(inner, depth - 1, size),
                    Type::Record(record) => {
                        depth > 0 && record.fields.values().all(|field| fits(&field.ty, depth - 1, size))
                    }
                    _ => true,
                }
        }

        fits(self, depth, &mut { Self::MAX_SIZE })
    }

    /// The record that this is, or that its elements are.
    pub(crate) fn innermost_record(&self) -> Option<&Record> {
        match self {
            Type::Record(record) => Some(record),
            Type::List(inner) | Type::Optional(inner) => inner.innermost_record(),
            _ => None,
        }
    }

    /// Whether some field, at any depth, is declared `said`.
    pub(crate) fn holds_said(&self) -> bool {
        match self {
            Type::Record(record) => record.fields.values().any(|field| field.said || field.ty.holds_said()),
            Type::List(inner) | Type::Map(inner) | Type::Optional(inner) => inner.holds_said(),
            _ => false,
        }
    }

    /// Whether every value of `other` has this shape. Bounds and lengths are checked when a value is stored or sent.
    pub(crate) fn accepts(&self, other: &Type) -> bool {
        match (self, other) {
            (Type::Unknown, _) | (_, Type::Unknown | Type::Never) => true,
            (Type::Optional(inner), _) => inner.accepts(other.required()),
            (Type::Int(own), Type::Int(other)) | (Type::Decimal(own), Type::Decimal(other)) => {
                own.agrees_in_unit(other)
            }
            (Type::Money(..), Type::Money(..)) => true,
            (Type::Text(_), _) => other.is_textual(),
            (Type::Enum(wide), Type::Enum(narrow)) => {
                Arc::ptr_eq(wide, narrow) || narrow.names().collect::<HashSet<_>>().is_subset(&wide.names().collect())
            }
            (Type::List(wide), Type::List(narrow)) | (Type::Map(wide), Type::Map(narrow)) => wide.accepts(narrow),
            (Type::Record(wide), Type::Record(narrow)) => {
                Arc::ptr_eq(wide, narrow)
                    || wide.fields.len() == narrow.fields.len()
                        && wide.fields.iter().all(|(name, field)| {
                            narrow.fields.get(name).is_some_and(|other| field.ty.accepts(&other.ty))
                        })
            }
            _ => self == other,
        }
    }

    /// Whether moving a value of `other` into this type would lose a field's `said` mark.
    pub(crate) fn hides_said(&self, other: &Type) -> bool {
        match (self.required(), other.required()) {
            (Type::List(wide), Type::List(narrow)) | (Type::Map(wide), Type::Map(narrow)) => wide.hides_said(narrow),
            (Type::Record(wide), Type::Record(narrow)) if !Arc::ptr_eq(wide, narrow) => {
                narrow.fields.iter().any(|(name, from)| {
                    wide.fields.get(name).is_some_and(|to| !to.said && (from.said || to.ty.hides_said(&from.ty)))
                })
            }
            _ => false,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Bool => f.write_str("Bool"),
            Type::Int(Bounds { unit: Some(unit), .. }) => write!(f, "Int in {unit}"),
            Type::Decimal(Bounds { unit: Some(unit), .. }) => write!(f, "Decimal in {unit}"),
            Type::Int(_) => f.write_str("Int"),
            Type::Decimal(_) => f.write_str("Decimal"),
            Type::Money(..) => f.write_str("Money"),
            Type::Text(_) => f.write_str("Text"),
            Type::Pattern(pattern) => f.write_str(&pattern.name),
            Type::Email => f.write_str("Email"),
            Type::Date(_) => f.write_str("Date"),
            Type::Time => f.write_str("Time"),
            Type::DateTime(_) => f.write_str("DateTime"),
            Type::Duration => f.write_str("Duration"),
            Type::Enum(variants) => f.write_str(&variants.name),
            Type::Record(record) => match &record.name {
                Some(name) => f.write_str(name),
                None => {
                    let fields: Vec<_> = record.fields.iter().map(|(name, it)| format!("{name}: {}", it.ty)).collect();
                    write!(f, "{{{}}}", fields.join(", "))
                }
            },
            Type::List(inner) => write!(f, "List<{inner}>"),
            Type::Map(inner) => write!(f, "Map<{inner}>"),
            Type::Optional(inner) if **inner == Type::Never => f.write_str("none"),
            Type::Optional(inner) => write!(f, "{inner}?"),
            Type::Never | Type::Unknown => f.write_str("_"),
        }
    }
}
