//! One page of a search, and what is done when a filter finds nothing.

use std::ops::Bound::{Included, Unbounded};

use rust_decimal::Decimal;
use serde_json::json;
use wf_lang::Json;
use wf_lang::catalogue::{Criterion, Facet, Filter, Interval, Lean};

use crate::condition::Rows;
use crate::table::Table;
use crate::{Error, column, rank, stripe};

/// One criterion of the filter, and how much of it is in force.
struct Wish<'a> {
    field: &'a Facet,
    asked: &'a Criterion,
    /// As asked, unless that was wholly beyond the field's range.
    clamped: Criterion,
    /// What is left when it is relaxed: nobody is shown what they ruled out.
    least: Criterion,
    /// The rows that meet `clamped`, and those that meet `least`. `None` is all of them.
    rows: [Option<Rows>; 2],
    is_dropped: bool,
}

impl<'a> Wish<'a> {
    fn new(table: &Table<'_>, field: &'a Facet, asked: &'a Criterion) -> Result<Self, Error> {
        let least = match asked {
            _ if field.relax.is_none() => asked.clone(),
            Criterion::Text { none, .. } => Criterion::Text { any: vec![], none: none.clone() },
            _ => Criterion::Within(Interval::ALL),
        };
        let clamped = clamp(field, asked).unwrap_or_else(|| asked.clone());
        let whole = table.meeting(field, &clamped)?;
        let relaxed = if least == clamped { whole.clone() } else { table.meeting(field, &least)? };
        Ok(Self { field, asked, clamped, least, rows: [whole, relaxed], is_dropped: false })
    }

    fn in_force(&self) -> &Criterion {
        if self.is_dropped { &self.least } else { &self.clamped }
    }
}

/// The end of the field's range, for a criterion that is wholly beyond it.
fn clamp(field: &Facet, asked: &Criterion) -> Option<Criterion> {
    let (Criterion::Within(interval), Some(bounds), Some(_)) = (asked, field.bounds(), field.relax) else {
        return None;
    };
    let is_beyond = |end: &Decimal, lean| {
        !interval.is_empty() && interval.intersection(Interval::towards(lean, Included(*end))).is_empty()
    };
    let to_max =
        bounds.max.filter(|max| is_beyond(max, Lean::Low)).map(|max| Interval::towards(Lean::High, Included(max)));
    let to_min =
        bounds.min.filter(|min| is_beyond(min, Lean::High)).map(|min| Interval::towards(Lean::Low, Included(min)));
    to_max.or(to_min).map(Criterion::Within)
}

/// Those of `among` that meet what is in force.
fn found(among: &Rows, wishes: &[Wish<'_>]) -> Rows {
    let mut rows = among.clone();
    wishes.iter().flat_map(|it| &it.rows[usize::from(it.is_dropped)]).for_each(|it| rows.intersect_with(it));
    rows
}

/// Drops every wish that can go, and takes back each that leaves something to find, the last in their order first.
/// If nothing helps, nothing is dropped.
fn relax(among: &Rows, wishes: &mut [Wish<'_>]) -> Rows {
    let mut order: Vec<usize> = (0..wishes.len()).filter(|at| wishes[*at].least != wishes[*at].clamped).collect();
    order.sort_by_key(|at| wishes[*at].field.relax);
    order.iter().for_each(|at| wishes[*at].is_dropped = true);
    let is_hopeless = found(among, wishes).is_clear();
    for at in order.into_iter().rev() {
        wishes[at].is_dropped = false;
        wishes[at].is_dropped = !is_hopeless && found(among, wishes).is_clear();
    }
    found(among, wishes)
}

fn extreme(table: &Table<'_>, field: &Facet, rows: &Rows, lean: Lean) -> Result<Option<Decimal>, Error> {
    let mut best = None;
    for number in 0..table.stripes() {
        let cells = (number * stripe::ROWS..).zip(table.stripe(&field.name, number)?);
        let cells = cells.filter(|it| rows.contains(it.0)).map(|it| it.1).chain(best);
        best = if lean == Lean::Low { cells.min() } else { cells.max() };
    }
    Ok(best.map(column::number))
}

/// The least change to a hard number that would find something, keeping as many other wishes as can be kept.
fn nearest(table: &Table<'_>, filter: &Filter, wishes: &mut [Wish<'_>]) -> Result<Option<Json>, Error> {
    for at in 0..wishes.len() {
        let (field, &Criterion::Within(asked), None) = (wishes[at].field, wishes[at].asked, wishes[at].field.relax)
        else {
            continue;
        };
        let sides =
            [(Interval { high: Unbounded, ..asked }, Lean::Low), (Interval { low: Unbounded, ..asked }, Lean::High)];
        for (open, lean) in sides.into_iter().filter(|it| it.0 != asked) {
            let own = std::mem::take(&mut wishes[at].rows);
            let rows = relax(&table.within(field, &open)?, wishes);
            wishes[at].rows = own;
            wishes.iter_mut().for_each(|it| it.is_dropped = false);
            let Some(value) = extreme(table, field, &rows, lean)? else { continue };
            let widened = match lean {
                Lean::Low => Interval { high: Included(value), ..asked },
                Lean::High => Interval { low: Included(value), ..asked },
            };
            let mut filter = Filter { unknown: vec![], ..filter.clone() };
            filter.criteria.insert(field.name.clone(), Criterion::Within(widened));
            return Ok(Some(
                json!({"label": field.label, "value": field.show(value), "filter": filter.to_json(table.catalogue)}),
            ));
        }
    }
    Ok(None)
}

pub(crate) fn page(table: &Table<'_>, filter: &Filter, skip: usize, size: u32) -> Result<Json, Error> {
    let wish = |field| Some(Wish::new(table, field, filter.criteria.get(&field.name)?));
    let mut wishes = table.catalogue.filterable().filter_map(wish).collect::<Result<Vec<_>, _>>()?;
    let rows = relax(&table.all()?, &mut wishes);
    let (total, ranking) = (rows.count_ones(..), rank::chosen(table.catalogue, filter));
    let nearest = if total == 0 { nearest(table, filter, &mut wishes)? } else { None };
    let (next, mut items) = (skip.saturating_add(size as usize).min(total), Vec::new());
    for row in rank::first(table, &rows, ranking, next)?.into_iter().skip(skip) {
        items.extend(table.at(row)?.into_iter().map(|it| it.1.to_json()));
    }

    let asked = |it: &Wish<'_>| it.asked.describe(it.field);
    let given_up = |it: &Wish<'_>| match it.asked {
        Criterion::Text { any, .. } => Criterion::Text { any: any.clone(), none: vec![] }.describe(it.field),
        _ => asked(it),
    };
    let changed = || wishes.iter().filter(|it| total > 0 && it.in_force() != it.asked);
    Ok(json!({
        "items": items,
        "total": total,
        "next": next,
        "relaxed": changed().map(|it| &*it.field.name).collect::<Vec<_>>(),
        "ranking": ranking.map_or("id", |it| &it.label),
        "understood": wishes.iter().map(asked).collect::<Vec<_>>(),
        "dropped": changed().filter(|it| it.is_dropped).map(given_up).collect::<Vec<_>>(),
        "clamped": changed().filter(|it| !it.is_dropped).map(|it| it.clamped.describe(it.field)).collect::<Vec<_>>(),
        "unknown": filter.unknown,
        "nearest": nearest,
    }))
}
