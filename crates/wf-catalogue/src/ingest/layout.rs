//! Which of a file's headers is which column.

use std::collections::BTreeSet;

use rust_decimal::Decimal;
use wf_text::searchable;

use super::affix::{self, Refusal};
use super::cell::quoted;
use super::export;
use super::scheme::{Column, Scheme};

const MAX_IGNORED: usize = 50;

#[derive(Clone, Copy)]
pub(super) struct SourceCell {
    pub(super) cell: usize,
    /// What the header's unit makes of a bare number.
    pub(super) factor: Decimal,
    /// The cell with each row's unit: "Weight unit".
    pub(super) unit: Option<usize>,
}

pub(super) struct Layout {
    /// By column.
    pub(super) places: Vec<Option<SourceCell>>,
    /// A cell that says which currency the row's amounts are in.
    pub(super) currency: Option<usize>,
    /// Why the file cannot be read without being told more.
    pub(super) doubt: Option<String>,
    pub(super) ignored: Vec<String>,
}

/// How well a header fits a column, where less is better.
type Fit = (u8, usize);

/// The last of its words that is a unit of the column's kind: "Net grams per item". "Size in stock" has no inch.
fn unit_within(header: &str, column: &Column) -> Option<Decimal> {
    let words = column.ty.unit().map(|_| searchable(header))?;
    let units = words.rsplit(' ').enumerate().filter(|(back, word)| *back == 0 || *word != "in");
    units.filter(|it| !it.1.is_empty()).find_map(|it| affix::of_header(it.1, &column.ty).ok())
}

/// By the header itself, or else by what it stands for in a shop's export.
fn fit(header: &str, column: &Column) -> Option<(Fit, Result<Decimal, Refusal>)> {
    let by_alias = || {
        let (at, (_, factor)) =
            export::aliases(header).iter().enumerate().find_map(|(at, it)| Some((at, fit_as_written(it, column)?)))?;
        Some(((3, usize::MAX / 2 + at), factor))
    };
    fit_as_written(header, column).or_else(by_alias)
}

fn fit_as_written(header: &str, column: &Column) -> Option<(Fit, Result<Decimal, Refusal>)> {
    let (words, joined) = (searchable(header), |it: &str| it.replace(' ', ""));
    let symbols: String = header.chars().filter(|c| "$€£¥₹\"".contains(*c)).collect();
    let fits = column.names.iter().enumerate().filter_map(|(at, name)| {
        let rank = (at + 1).saturating_sub(column.ranked_from);
        let (tier, unit) = match words.strip_prefix(name).and_then(|it| it.strip_prefix(' ')) {
            _ if joined(&words) == joined(name) => (if at == 0 { 1 } else { 2 }, ""),
            rest => (3, rest.map(|it| it.strip_prefix("in ").unwrap_or(it))?),
        };
        let factor = affix::of_header(if unit.is_empty() { &symbols } else { unit }, &column.ty);
        (tier < 3 || factor != Err(Refusal::Unknown)).then_some(((tier, rank), factor))
    });
    fits.min_by_key(|it| it.0).map(|(fit, factor)| match factor {
        Err(Refusal::Currency) => ((4, 0), factor),
        // A synonym may have a unit in it.
        _ if fit.0 == 2 && symbols.is_empty() => (fit, Ok(unit_within(header, column).unwrap_or(Decimal::ONE))),
        _ => (fit, factor.or(Ok(Decimal::ONE))),
    })
}

fn unit_cell(headers: &[String], cell: usize, column: &Column) -> Option<usize> {
    let own = column.ty.unit().map(|_| searchable(&headers[cell]))?;
    let is_its = |it: &String| matches!(searchable(it).strip_prefix(&own), Some(" unit" | " units" | " uom"));
    headers.iter().position(is_its)
}

fn rivalry(one: &str, other: &str, field: &str) -> String {
    format!(
        "both {} and {} could be `{field}`; rename one, or choose with --map HEADER={field}",
        quoted(one),
        quoted(other)
    )
}

impl Layout {
    pub(super) fn new(headers: &[String], scheme: &Scheme) -> Self {
        let mut claims = Vec::new();
        for (cell, header) in headers.iter().enumerate() {
            let told = scheme.map.iter().find(|it| it.0 == searchable(header)).map(|it| it.1);
            for (at, column) in scheme.columns.iter().enumerate() {
                let found = match told {
                    Some(told) if told == Some(at) => {
                        let factor = fit(header, column).and_then(|it| it.1.ok()).or(unit_within(header, column));
                        Some(((0, 0), Ok(factor.unwrap_or(Decimal::ONE))))
                    }
                    Some(_) => None,
                    None => fit(header, column),
                };
                claims.extend(found.map(|(fit, factor)| (fit, at, cell, factor)));
            }
        }
        claims.sort_by_key(|it| (it.0, it.1, it.2));
        let (mut places, mut fits, mut doubt) =
            (vec![None::<SourceCell>; scheme.columns.len()], vec![None; scheme.columns.len()], None);
        for (fit, at, cell, factor) in claims {
            let (header, field) = (quoted(&headers[cell]), &scheme.columns[at].name);
            match places[at] {
                _ if places.iter().flatten().any(|it| it.cell == cell) => {}
                Some(first) if fits[at] == Some(fit) => {
                    doubt.get_or_insert(rivalry(&headers[first.cell], &headers[cell], field));
                }
                Some(_) => {}
                None => {
                    if factor.is_err() {
                        let currency = scheme.currency.code();
                        doubt.get_or_insert(format!(
                            "{header} is not in {currency}, the workflow's currency; convert it, or take its numbers as they are with --map {header}={field}"
                        ));
                    }
                    let unit = unit_cell(headers, cell, &scheme.columns[at]);
                    places[at] = Some(SourceCell { cell, factor: factor.unwrap_or(Decimal::ONE), unit });
                    fits[at] = Some(fit);
                }
            }
        }
        let is_free = |cell: &usize| {
            let is_taken = places.iter().flatten().any(|it| it.cell == *cell || it.unit == Some(*cell));
            !is_taken && !headers[*cell].trim().is_empty()
        };
        // "Cost" may be what the shop pays, if there is also "Our price".
        for (at, column) in scheme.columns.iter().enumerate().filter(|it| matches!(it.1.ty, wf_lang::Type::Money(..))) {
            let Some(place) = places[at].filter(|_| fits[at].is_some_and(|(tier, _)| tier > 1)) else { continue };
            let has_name =
                |cell: &usize| format!(" {} ", searchable(&headers[*cell])).contains(&format!(" {} ", column.names[0]));
            let is_untold = |cell: &usize| scheme.map.iter().all(|it| it.0 != searchable(&headers[*cell]));
            if let Some(rival) =
                (0..headers.len()).filter(is_free).filter(is_untold).find(has_name).filter(|_| !has_name(&place.cell))
            {
                doubt.get_or_insert(rivalry(&headers[place.cell], &headers[rival], &column.name));
            }
        }
        let is_currency =
            |cell: &usize| searchable(&headers[*cell]) == "currency" && scheme.map.iter().all(|it| it.0 != "currency");
        let currency = (0..headers.len()).filter(is_free).find(is_currency);
        let ignored = (0..headers.len())
            .filter(is_free)
            .filter(|it| Some(*it) != currency)
            .map(|it| headers[it].trim().to_owned())
            .collect();
        Self { places, currency, doubt, ignored }
    }

    /// The required columns that it has no header for.
    pub(super) fn lacking<'a>(&self, scheme: &'a Scheme) -> Vec<&'a str> {
        scheme
            .columns
            .iter()
            .zip(&self.places)
            .filter(|it| it.0.is_required && it.1.is_none())
            .map(|it| &*it.0.name)
            .collect()
    }

    /// Greater for the likelier header.
    pub(super) fn merit(&self, scheme: &Scheme) -> (bool, usize) {
        (self.lacking(scheme).is_empty(), self.places.iter().flatten().count())
    }
}

/// What all of a file's layouts had.
#[derive(Default)]
pub(super) struct Seen {
    ignored: BTreeSet<String>,
    placed: BTreeSet<usize>,
    pub(super) hidden: u64,
}

impl Seen {
    pub(super) fn add(&mut self, layout: &Layout) {
        self.ignored.extend(layout.ignored.iter().take(MAX_IGNORED - self.ignored.len()).cloned());
        self.placed.extend((0..layout.places.len()).filter(|at| layout.places[*at].is_some()));
    }

    /// The headers with no field, and the fields with no header.
    pub(super) fn gaps(self, scheme: &Scheme) -> (Vec<String>, Vec<String>) {
        let absent = scheme.columns.iter().enumerate().filter(|it| !self.placed.contains(&it.0));
        let absent = absent.map(|it| it.1.name.to_string()).collect();
        (self.ignored.into_iter().collect(), absent)
    }
}
