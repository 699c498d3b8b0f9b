//! A ranking as an order of rows, and in words.

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use wf_lang::Value;
use wf_lang::catalogue::{Catalogue, Filter, ID, Ranking};

use crate::condition::Rows;
use crate::inquire::name_of;
use crate::table::Table;
use crate::{Error, column, stripe};

/// A missing value scores just below the worst, on a scale from 0 to 1.
const MISSING: f64 = -0.001;

/// The one that the filter names, or else the first that is declared.
pub(crate) fn chosen<'a>(catalogue: &'a Catalogue, filter: &Filter) -> Option<&'a Ranking> {
    let default = || catalogue.rankings.values().next().filter(|it| !it.called.is_empty());
    filter.rank.as_ref().and_then(|name| catalogue.rankings.get(name)).or_else(default)
}

/// Of the rows of one stripe.
fn scores(table: &Table<'_>, ranking: Option<&Ranking>, number: usize) -> Result<Vec<f64>, Error> {
    let mut scores = vec![0.0; stripe::ROWS];
    for (field, weight) in ranking.iter().flat_map(|it| &it.weights) {
        let Some(((low, high), weight)) = table.spans.of(field).zip(weight.to_f64()) else { continue };
        let (worst, step) = (if weight > 0.0 { low } else { high }, weight / (high as f64 - low as f64).max(1.0));
        for (score, cell) in scores.iter_mut().zip(table.stripe(field, number)?) {
            *score +=
                if cell == stripe::MISSING { MISSING * weight.abs() } else { (cell as f64 - worst as f64) * step };
        }
    }
    if let Some(field) = ranking.and_then(|it| it.per.as_ref()) {
        for (score, cell) in scores.iter_mut().zip(table.stripe(field, number)?) {
            *score = if cell == stripe::MISSING { f64::NEG_INFINITY } else { *score / cell.max(1) as f64 };
        }
    }
    Ok(scores)
}

/// The first `count` of the rows: the highest score first, and equal ones by id.
pub(crate) fn first(
    table: &Table<'_>,
    rows: &Rows,
    ranking: Option<&Ranking>,
    count: usize,
) -> Result<Vec<usize>, Error> {
    type Entry = (f64, i64, usize);
    let order = |one: &Entry, other: &Entry| other.0.total_cmp(&one.0).then(one.1.cmp(&other.1));
    let mut best: Vec<Entry> = Vec::new();
    for number in 0..table.stripes() {
        let range = number * stripe::ROWS..(number + 1) * stripe::ROWS;
        if !rows.contains_any_in_range(range.clone()) {
            continue;
        }
        let entries = scores(table, ranking, number)?.into_iter().zip(table.stripe(ID, number)?).zip(range);
        best.extend(entries.filter(|it| rows.contains(it.1)).map(|((score, place), row)| (score, place, row)));
        if best.len() > count {
            best.select_nth_unstable_by(count, order);
            best.truncate(count);
        }
    }
    best.sort_unstable_by(order);
    Ok(best.into_iter().map(|it| it.2).collect())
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
