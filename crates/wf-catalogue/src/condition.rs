//! The rows that meet a criterion. An item with no value in a field meets no criterion of that field.

use std::ops::Bound::{Excluded, Included, Unbounded};

use fixedbitset::FixedBitSet;
use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use wf_lang::Type;
use wf_lang::catalogue::{Criterion, Facet, ID, Interval};
use wf_text::searchable;

use crate::table::Table;
use crate::{Error, column, stripe};

pub(crate) type Rows = FixedBitSet;

/// A full-text query for the items that have all the words of any term. Words are letters or digits, so none is syntax.
pub(crate) fn matching<'a>(field: &str, terms: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let terms = terms.into_iter().map(searchable).filter(|it| !it.is_empty());
    let terms: Vec<_> = terms.map(|it| format!("(\"{}\")", it.replace(' ', "\" AND \""))).collect();
    (!terms.is_empty()).then(|| format!("{}: ({})", column::name(field), terms.join(" OR ")))
}

/// A number beyond what can be stored is as good as the nearest that can.
fn whole(number: Decimal, round: fn(&Decimal) -> Decimal) -> i64 {
    let beyond = if number.is_sign_negative() { i64::MIN } else { i64::MAX };
    column::scaled(number).and_then(|it| round(&it).to_i64()).unwrap_or(beyond)
}

fn stored(interval: &Interval) -> std::ops::RangeInclusive<i64> {
    let low = match interval.low {
        Included(it) => whole(it, Decimal::ceil),
        Excluded(it) => whole(it, Decimal::floor).saturating_add(1),
        Unbounded => i64::MIN,
    };
    let high = match interval.high {
        Included(it) => whole(it, Decimal::floor),
        Excluded(it) => whole(it, Decimal::ceil).saturating_sub(1),
        Unbounded => i64::MAX,
    };
    low..=high
}

impl Table<'_> {
    pub(crate) fn all(&self) -> Result<Rows, Error> {
        self.having(ID, |_| true)
    }

    /// `None` if it asks for nothing.
    pub(crate) fn meeting(&self, field: &Facet, criterion: &Criterion) -> Result<Option<Rows>, Error> {
        let rows = match criterion {
            _ if criterion.is_void() => return Ok(None),
            Criterion::Is(wanted) => self.having(&field.name, |cell| cell == i64::from(*wanted))?,
            Criterion::Within(interval) => self.within(field, interval)?,
            Criterion::Text { any, none } if matches!(field.ty, Type::Enum(_)) => {
                let [any, none] =
                    [any, none].map(|all| all.iter().map(|it| stripe::code(it.as_bytes())).collect::<Vec<_>>());
                self.having(&field.name, |cell| (any.is_empty() || any.contains(&cell)) && !none.contains(&cell))?
            }
            Criterion::Text { any, none } => {
                let mut rows =
                    if any.is_empty() { self.having(&field.name, |_| true)? } else { self.worded(field, any)? };
                rows.difference_with(&self.worded(field, none)?);
                rows
            }
        };
        Ok(Some(rows))
    }

    pub(crate) fn within(&self, field: &Facet, interval: &Interval) -> Result<Rows, Error> {
        let range = stored(interval);
        self.having(&field.name, |cell| range.contains(&cell))
    }

    fn having(&self, field: &str, test: impl Fn(i64) -> bool) -> Result<Rows, Error> {
        let mut rows = Rows::with_capacity(self.stripes() * stripe::ROWS);
        for number in 0..self.stripes() {
            let cells = (number * stripe::ROWS..).zip(self.stripe(field, number)?);
            cells.for_each(|(row, cell)| rows.set(row, cell != stripe::MISSING && test(cell)));
        }
        Ok(rows)
    }

    fn worded(&self, field: &Facet, terms: &[String]) -> Result<Rows, Error> {
        let mut rows = Rows::with_capacity(self.stripes() * stripe::ROWS);
        let Some(query) = matching(&field.name, terms.iter().map(String::as_str)) else { return Ok(rows) };
        let mut select = self.connection.prepare_cached("select rowid from words(?)")?;
        for row in select.query_map([query], |row| row.get(0).map(|it: u32| it as usize))? {
            let row = row?;
            (row < rows.len()).then(|| rows.insert(row));
        }
        Ok(rows)
    }
}
