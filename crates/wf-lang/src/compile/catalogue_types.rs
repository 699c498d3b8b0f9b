//! The types that a catalogue makes, each named after its item: `Laptop`, `LaptopFilter`, and so on.

use std::sync::Arc;

use crate::catalogue::{Catalogue, Facet, Filter, InquiryKind};
use crate::{Bounds, Enum, Field, Name, Record, RecordKind, Type, Variant};

pub(super) const FILTER: &str = "Filter";
pub(super) const PAGE: &str = "Page";
pub(super) const INQUIRY: &str = "Inquiry";
pub(super) const ANSWER: &str = "Answer";

/// The types that a catalogue makes besides its item.
pub fn names(item: &str) -> [String; 4] {
    [FILTER, PAGE, INQUIRY, ANSWER].map(|suffix| format!("{item}{suffix}"))
}

/// Of a criterion's term, or a word that no field knows.
const MAX_TERM_CHARS: usize = 200;

fn fact(name: &str, ty: Type) -> (Name, Field) {
    (name.into(), Field { ty, said: false })
}

fn said(name: &str, ty: Type) -> (Name, Field) {
    (name.into(), Field { ty, said: true })
}

fn record(name: Option<String>, kind: RecordKind, fields: impl IntoIterator<Item = (Name, Field)>) -> Type {
    Type::Record(Arc::new(Record { name: name.map(Name::from), fields: fields.into_iter().collect(), kind }))
}

fn part(fields: impl IntoIterator<Item = (Name, Field)>) -> Type {
    record(None, RecordKind::Plain, fields)
}

fn one_of<'a>(name: String, values: impl Iterator<Item = &'a str>) -> Type {
    let variants = values.map(|it| Variant::new(it.into(), vec![])).collect();
    Type::Enum(Arc::new(Enum { name: name.into(), variants }))
}

/// A user may ask for what is out of range, so the ends have no bounds.
fn criterion(field: &Facet) -> Type {
    let ends = |end: Type| part(["min", "max", "above", "below"].map(|it| fact(it, end.clone().optional())));
    let terms = |term: Type| part(["any", "none"].map(|it| fact(it, term.clone().list().optional())));
    match &field.ty {
        Type::Money(currency, _) => ends(Type::Money(*currency, Bounds::default())),
        Type::Int(bounds) | Type::Decimal(bounds) => ends(Type::Decimal(bounds.unit_only())),
        Type::Text(_) => terms(Type::Text(Some(MAX_TERM_CHARS))),
        Type::Enum(_) => terms(field.ty.clone()),
        other => other.clone(),
    }
}

/// Each with what follows the item's name in its own.
pub(super) fn of(catalogue: &Catalogue, item: &str) -> [(&'static str, Type); 5] {
    let (named, texts) = (|suffix: &str| Some(format!("{item}{suffix}")), Type::TEXT.list());
    let terms = Type::Text(Some(MAX_TERM_CHARS)).list().optional();
    let own = catalogue
        .fields
        .values()
        .map(|it| fact(&it.name, if it.is_required { it.ty.clone() } else { it.ty.clone().optional() }));
    let product = record(named(""), RecordKind::Plain, own);

    let ranks = one_of(format!("{item}Ranking"), catalogue.rankings.keys().map(|it| &**it));
    let criteria = catalogue.filterable().map(|it| fact(&it.name, criterion(it).optional()));
    let rest = [fact(Filter::RANK, ranks.optional()), fact(Filter::UNKNOWN, terms.clone())];
    let filter = record(named(FILTER), RecordKind::Filter(catalogue.name.clone()), criteria.chain(rest));
    let nearest = part([fact("label", Type::TEXT), fact("value", Type::TEXT), said("filter", filter.clone())]);
    let page = [
        fact("items", product.clone().list()),
        fact("total", Type::INT),
        fact("next", Type::INT),
        fact("relaxed", texts.clone()),
        fact("ranking", Type::TEXT),
        said("understood", texts.clone()),
        said("dropped", texts.clone()),
        said("unknown", texts.clone()),
        fact("clamped", texts.clone()),
        fact("nearest", nearest.optional()),
    ];

    let inquiry = [
        fact("kind", one_of(format!("{item}InquiryKind"), InquiryKind::ALL.iter().map(|it| it.name())).optional()),
        fact("ids", terms.clone()),
        fact("names", terms.clone()),
        fact("fields", one_of(format!("{item}Field"), catalogue.fields.keys().map(|it| &**it)).list().optional()),
        fact("test", filter.clone().optional()),
        fact("topic", terms),
        fact("opinion", Type::Bool.optional()),
        fact("text", Type::TEXT.optional()),
    ];
    let quote = part([said("text", Type::TEXT), said("source", Type::TEXT)]);
    let entry = [
        fact("name", Type::TEXT),
        fact("specs", texts.clone()),
        fact("lacks", texts.clone()),
        fact("passes", Type::Bool.optional()),
        fact("reviewed", Type::Bool),
        fact("quotes", quote.list()),
    ];
    let answer = [
        fact("items", product.clone().list()),
        fact("entries", part(entry).list()),
        said("tested", texts.clone()),
        fact("remarks", texts),
    ];
    [
        ("", product),
        (FILTER, filter),
        (PAGE, record(named(PAGE), RecordKind::Plain, page)),
        (INQUIRY, record(named(INQUIRY), RecordKind::Inquiry(catalogue.name.clone()), inquiry)),
        (ANSWER, record(named(ANSWER), RecordKind::Plain, answer)),
    ]
}
