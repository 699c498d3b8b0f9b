//! A ranking as a score in SQL, and in words.

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use wf_lang::Value;
use wf_lang::catalogue::{Catalogue, Filter, Ranking};

use crate::column;
use crate::inquire::name_of;
use crate::table::Table;

/// A missing value scores just below the worst, on a scale from 0 to 1.
const MISSING: f64 = -0.001;
/// A score that all items share.
pub(crate) const EQUAL: &str = "null";

/// The one that the filter names, or else the first that is declared.
pub(crate) fn chosen<'a>(catalogue: &'a Catalogue, filter: &Filter) -> Option<&'a Ranking> {
    let default = || catalogue.rankings.values().next().filter(|it| !it.called.is_empty());
    filter.rank.as_ref().and_then(|name| catalogue.rankings.get(name)).or_else(default)
}

pub(crate) fn score(table: &Table<'_>, ranking: Option<&Ranking>) -> String {
    let Some(ranking) = ranking else { return EQUAL.into() };
    let term = |(field, weight): &(_, Decimal)| {
        let (name, weight): (&wf_lang::Name, _) = (field, weight.to_f64()?);
        let (low, high) = table.spans.of(name)?;
        let (worst, step) = (if weight > 0.0 { low } else { high }, weight / (high as f64 - low as f64).max(1.0));
        Some(format!("ifnull(({} - ({worst})) * ({step:e}), {:e})", column::name(name), MISSING * weight.abs()))
    };
    let terms: Vec<_> = ranking.weights.iter().filter_map(term).collect();
    match &ranking.per {
        _ if terms.is_empty() => EQUAL.into(),
        Some(field) => format!("({}) / max({}, 1)", terms.join(" + "), column::name(field)),
        None => format!("({})", terms.join(" + ")),
    }
}

/// The formula, and how the first item fares against the second in each part of it.
pub(crate) fn explain(catalogue: &Catalogue, ranking: Option<&Ranking>, items: &[Value]) -> Vec<String> {
    let Some(ranking) = ranking else { return vec!["They are in the order of their ids.".into()] };
    let total: Decimal = ranking.weights.iter().map(|it| it.1.abs()).sum();
    let label = |field: &str| catalogue.fields.get(field).map_or("", |it| &it.label);
    let share = |(field, weight): &(wf_lang::Name, Decimal)| {
        let low = if weight.is_sign_negative() { "low " } else { "" };
        format!("{low}{} {}%", label(field), (weight.abs() * Decimal::ONE_HUNDRED / total).round())
    };
    let shares = ranking.weights.iter().map(share).collect::<Vec<_>>().join(", ");
    let per = ranking.per.as_ref().map(|it| format!(", divided by {}", label(it))).unwrap_or_default();
    let mut remarks = vec![format!("The order is \"{}\", which weighs {shares}{per}.", ranking.label)];
    let [own, other, ..] = items else { return remarks };
    let (mut ahead, mut behind) = (vec![], vec![]);
    let parts = ranking
        .weights
        .iter()
        .map(|it| (&it.0, it.1.is_sign_positive()))
        .chain(ranking.per.iter().map(|it| (it, false)));
    for (field, prefers_high) in parts.filter_map(|(name, it)| Some((catalogue.fields.get(name)?, it))) {
        let [mine, theirs] =
            [own, other].map(|it| column::number_of(it, &field.name).map(|it| if prefers_high { it } else { -it }));
        let [shown, against] = [own, other].map(|it| column::show(it, field).unwrap_or("unknown".into()));
        let side = if mine > theirs { &mut ahead } else { &mut behind };
        side.extend((mine != theirs).then(|| format!("{} ({shown} against {against})", field.label)));
    }
    let sides = [("ahead", ahead), ("behind", behind)].into_iter().filter(|it| !it.1.is_empty());
    let sides: Vec<_> = sides.map(|(side, fields)| format!("{side} on {}", fields.join(", "))).collect();
    remarks.push(match sides.is_empty() {
        true => format!("{} and {} tie, and ties go by id.", name_of(own), name_of(other)),
        false => format!("Beside {}, {} is {}.", name_of(other), name_of(own), sides.join("; and ")),
    });
    remarks
}
