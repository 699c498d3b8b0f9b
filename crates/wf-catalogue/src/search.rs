//! One page of a search, and what is done when a filter finds nothing.

use std::ops::Bound::{Included, Unbounded};

use rust_decimal::Decimal;
use serde_json::json;
use wf_lang::catalogue::{Criterion, Facet, Filter, Interval, Lean};
use wf_lang::{Json, Value};

use crate::condition::Condition;
use crate::table::Table;
use crate::{Error, column, rank};

/// One criterion of the filter, and how much of it is in force.
struct Wish<'a> {
    field: &'a Facet,
    asked: &'a Criterion,
    /// As asked, unless that was wholly beyond the field's range.
    clamped: Criterion,
    /// What is left when it is relaxed: nobody is shown what they ruled out.
    least: Criterion,
    is_dropped: bool,
}

impl<'a> Wish<'a> {
    fn new(field: &'a Facet, asked: &'a Criterion) -> Self {
        let least = match asked {
            _ if field.relax.is_none() => asked.clone(),
            Criterion::Text { none, .. } => Criterion::Text { any: vec![], none: none.clone() },
            _ => Criterion::Within(Interval::ALL),
        };
        Self { field, asked, clamped: clamp(field, asked).unwrap_or_else(|| asked.clone()), least, is_dropped: false }
    }

    fn in_force(&self) -> (&Facet, &Criterion) {
        (self.field, if self.is_dropped { &self.least } else { &self.clamped })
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

fn condition(wishes: &[Wish<'_>]) -> Condition {
    Condition::of(wishes.iter().map(Wish::in_force))
}

/// Drops wishes in their order until something is found, then takes back each that need not have gone.
/// If nothing helps, nothing is dropped.
fn relax(table: &Table<'_>, wishes: &mut [Wish<'_>]) -> Result<bool, Error> {
    let mut order: Vec<usize> = (0..wishes.len()).filter(|at| wishes[*at].least != wishes[*at].clamped).collect();
    order.sort_by_key(|at| wishes[*at].field.relax);
    order.iter().for_each(|at| wishes[*at].is_dropped = true);
    if order.is_empty() || !table.any(&condition(wishes))? {
        order.iter().for_each(|at| wishes[*at].is_dropped = false);
        return Ok(false);
    }
    for at in order.into_iter().rev() {
        wishes[at].is_dropped = false;
        wishes[at].is_dropped = !table.any(&condition(wishes))?;
    }
    Ok(true)
}

/// The least change to a hard number that would find something, keeping as many other wishes as can be kept.
fn nearest(table: &Table<'_>, filter: &Filter, wishes: &mut [Wish<'_>]) -> Result<Option<Json>, Error> {
    for at in 0..wishes.len() {
        let (field, &Criterion::Within(asked), None) = (wishes[at].field, wishes[at].asked, wishes[at].field.relax)
        else {
            continue;
        };
        let name = column::name(&field.name);
        let sides = [(Interval { high: Unbounded, ..asked }, "min"), (Interval { low: Unbounded, ..asked }, "max")];
        for (open, extreme) in sides.into_iter().filter(|it| it.0 != asked) {
            (wishes[at].clamped, wishes[at].least) = (Criterion::Within(open), Criterion::Within(open));
            let is_found = table.any(&condition(wishes))? || relax(table, wishes)?;
            let found =
                if is_found { table.aggregate(&format!("{extreme}({name})"), &condition(wishes))? } else { None };
            wishes.iter_mut().for_each(|it| *it = Wish::new(it.field, it.asked));
            let Some(value) = found.map(column::number) else { continue };
            let widened = if extreme == "min" {
                Interval { high: Included(value), ..asked }
            } else {
                Interval { low: Included(value), ..asked }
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

pub(crate) fn page(table: &Table<'_>, filter: &Filter, skip: i64, size: u32) -> Result<Json, Error> {
    let wish = |field| Some(Wish::new(field, filter.criteria.get(&field.name)?));
    let mut wishes: Vec<_> = table.catalogue.filterable().filter_map(wish).collect();
    let count = |wishes: &[Wish<'_>]| table.aggregate("count(*)", &condition(wishes)).map(Option::unwrap_or_default);
    let mut total = count(&wishes)?;
    if total == 0 && relax(table, &mut wishes)? {
        total = count(&wishes)?;
    }
    let nearest = if total == 0 { nearest(table, filter, &mut wishes)? } else { None };
    let ranking = rank::chosen(table.catalogue, filter);
    let items = if skip < total {
        table.select(&condition(&wishes), &rank::score(table, ranking), skip, size)?
    } else {
        vec![]
    };

    let asked = |it: &Wish<'_>| it.asked.describe(it.field);
    let given_up = |it: &Wish<'_>| match it.asked {
        Criterion::Text { any, .. } => Criterion::Text { any: any.clone(), none: vec![] }.describe(it.field),
        _ => asked(it),
    };
    let changed = || wishes.iter().filter(|it| total > 0 && it.in_force().1 != it.asked);
    Ok(json!({
        "items": items.iter().map(Value::to_json).collect::<Vec<_>>(),
        "total": total,
        "next": skip.saturating_add(size.into()).min(total),
        "relaxed": changed().map(|it| &*it.field.name).collect::<Vec<_>>(),
        "ranking": ranking.map_or("id", |it| &it.label),
        "understood": wishes.iter().map(asked).collect::<Vec<_>>(),
        "dropped": changed().filter(|it| it.is_dropped).map(given_up).collect::<Vec<_>>(),
        "clamped": changed().filter(|it| !it.is_dropped).map(|it| it.clamped.describe(it.field)).collect::<Vec<_>>(),
        "unknown": filter.unknown,
        "nearest": nearest,
    }))
}
