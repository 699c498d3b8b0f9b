//! Catalogues: their fields, vague words and rankings.

use indexmap::IndexMap;
use rust_decimal::Decimal;

use super::files::Files;
use super::types::{Types, bounds};
use super::{catalogue_types, check_name, entries, named, strings};
use crate::catalogue::{Catalogue, Criterion, Facet, Filter, ID, Lean, NAME, Ranking, Seed};
use crate::diagnostic::{Problem, Report};
use crate::syntax::{Digits, Table, Text, catalogue as syntax};
use crate::{Name, Type};

const MAX_FIELDS: usize = 64;

/// Also gives `types` the types that each catalogue makes, and says by which name.
pub(super) fn compile(
    table: Table<syntax::Catalogue>,
    types: &mut Types,
    files: &mut Files<'_>,
    report: &mut Report,
) -> (IndexMap<Name, Catalogue>, IndexMap<Name, Option<String>>) {
    let (mut catalogues, mut items) = (IndexMap::new(), IndexMap::new());
    for (name, (key, declared)) in named(table, "catalogue", report) {
        items.insert(name.clone(), declared.as_ref().map(|it| it.item.value.clone()));
        let Some(syntax::Catalogue { item, called, fields, rankings, products, reviews }) = declared else { continue };
        check_name(&item, report);
        let fields = facets(fields, &key, types, report);
        let rankings = self::rankings(rankings, &fields, report);
        let mut seed = |path: Option<Text>| {
            let path = path?;
            Some(Seed { text: files.text(&path, report)?, path: path.value })
        };
        let (products, reviews) = (seed(products), seed(reviews));
        let called = strings(called).into_iter().chain([item.to_lowercase()]).collect();
        let catalogue = Catalogue { name: name.clone(), called, fields, rankings, products, reviews };
        for (suffix, ty) in catalogue_types::of(&catalogue, &item) {
            types.add(&format!("{}{suffix}", &*item), ty, item.span, report);
        }
        catalogues.insert(name, catalogue);
    }
    (catalogues, items)
}

fn plain(name: &str, ty: Type) -> Facet {
    let (also, low, high, words) = Default::default();
    let (label, relax) = (name.replace('_', " "), Some(u32::MAX));
    Facet {
        name: name.into(),
        is_required: !ty.is_optional(),
        ty: ty.required().clone(),
        label,
        also,
        low,
        high,
        prefer: None,
        words,
        relax,
    }
}

/// `id` and `name` come first, whether or not they are declared.
fn facets(table: Table<syntax::Field>, key: &Text, types: &Types, report: &mut Report) -> IndexMap<Name, Facet> {
    let mut fields: IndexMap<Name, Facet> =
        [ID, NAME].into_iter().map(|it| (it.into(), plain(it, Type::TEXT))).collect();
    for (name, (key, declared)) in named(table, "field", report) {
        if [Filter::RANK, Filter::UNKNOWN].contains(&&*name) {
            report.add(Problem::new(key.span, format!("a filter has `{name}` already")).help("choose another name"));
        }
        let facet = declared.map_or_else(|| plain(&name, Type::Unknown), |it| facet(&key, it, types, report));
        fields.insert(name, facet);
    }
    if fields.len() > MAX_FIELDS {
        report.error(key.span, format!("a catalogue has at most {MAX_FIELDS} fields"));
    }
    fields
}

fn facet(key: &Text, declared: syntax::Field, types: &Types, report: &mut Report) -> Facet {
    let syntax::Field { ty: written, unit, range, label, also, low, high, prefer, words, hard, relax } = declared;
    let mut facet = plain(key, types.plain(&written, report));
    let has_measure = unit.is_some() || range.is_some();
    let (min, max) = range.unzip();
    let given = bounds(min, max, unit, key, report);
    let is_number = facet.bounds().is_some();
    let mistakes = [
        (
            "a field is a number, `Text`, `Bool` or an enum",
            !is_number && !matches!(facet.ty, Type::Text(_) | Type::Bool | Type::Enum(_) | Type::Unknown),
        ),
        (
            "`id` and `name` are `Text`",
            [ID, NAME].contains(&&**key) && !(facet.is_required && matches!(facet.ty, Type::Text(_))),
        ),
        (
            "`unit`, `range`, `low`, `high` and `prefer` are for numbers",
            !is_number && (has_measure || prefer.is_some() || !low.is_empty() || !high.is_empty()),
        ),
        ("money is in the workflow's currency, and has no `unit`", facet.is_money() && given.unit.is_some()),
        ("a hard field is never relaxed, and has no `relax`", hard && relax.is_some()),
    ];
    let mistake = mistakes.into_iter().find(|it| it.1 && facet.ty != Type::Unknown);
    mistake.into_iter().for_each(|(message, _)| report.error(written.span, message));
    if let Type::Int(own) | Type::Decimal(own) | Type::Money(_, own) = &mut facet.ty {
        (own.min, own.max, own.unit) = (given.min.or(own.min), given.max.or(own.max), given.unit.or(own.unit));
    }
    for (spellings, (_, meaning)) in entries(words, "word", report) {
        let meaning = meaning.filter(|_| facet.ty != Type::Unknown).and_then(|text| {
            report.take(Criterion::parse(&text, &facet.ty).map_err(|cause| Problem::new(text.span, cause)))
        });
        facet.words.extend(meaning.map(|it| (spellings.split('|').map(|it| it.trim().to_owned()).collect(), it)));
    }
    let relax = (!hard).then_some(relax.unwrap_or(u32::MAX));
    let (label, prefer) =
        (label.map_or(facet.label.clone(), |it| it.value), prefer.or(facet.is_money().then_some(Lean::Low)));
    Facet { label, also: strings(also), low: strings(low), high: strings(high), prefer, relax, ..facet }
}

fn rankings(
    table: Table<syntax::Ranking>,
    fields: &IndexMap<Name, Facet>,
    report: &mut Report,
) -> IndexMap<Name, Ranking> {
    let numbers = || fields.values().filter(|it| it.bounds().is_some() || it.ty == Type::Unknown);
    let number = |name: &Text| match numbers().find(|it| *it.name == **name) {
        Some(field) => Ok(field.name.clone()),
        None => Err(Problem::unknown(name.span, "numeric field", name, numbers().map(|it| &it.name))),
    };
    let mut rankings = IndexMap::new();
    for (name, (key, declared)) in named(table, "ranking", report) {
        let Some(syntax::Ranking { also, weights, per }) = declared else { continue };
        if weights.0.is_empty() {
            report.error(key.span, "a ranking needs at least one weight");
        }
        let mut checked = Vec::new();
        for (field, Digits(weight)) in
            entries(weights, "weight", report).into_values().filter_map(|(key, it)| Some((key, it?)))
        {
            let value =
                Decimal::from_str_exact(&weight).ok().filter(|it| !it.is_zero() && it.abs() <= Decimal::ONE_THOUSAND);
            let value = value.ok_or_else(|| Problem::new(weight.span, "a weight is from -1000 to 1000, and not 0"));
            checked.extend(report.take(number(&field)).zip(report.take(value)));
        }
        let (label, per) = (name.replace('_', " "), per.and_then(|field| report.take(number(&field))));
        let called = [label.clone()].into_iter().chain(strings(also)).collect();
        rankings.insert(name, Ranking { label, called, weights: checked, per });
    }
    for (field, (lean, weight)) in numbers().flat_map(|it| [(it, (Lean::Low, -1)), (it, (Lean::High, 1))]) {
        let (label, weights) =
            (format!("{} {}", lean.superlative(), field.label), vec![(field.name.clone(), weight.into())]);
        rankings.entry(lean.ranking(&field.name)).or_insert(Ranking { label, called: vec![], weights, per: None });
    }
    rankings
}
