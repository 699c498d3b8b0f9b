//! Criteria as SQL.

use std::ops::Bound::{Excluded, Included, Unbounded};

use rusqlite::types::Value as Sql;
use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use wf_lang::Type;
use wf_lang::catalogue::{Criterion, Facet, Interval};
use wf_model::searchable;

use crate::column;

/// A `where` clause and its parameters. An item with no value in a field meets no criterion of that field.
pub(crate) struct Condition {
    pub(crate) sql: String,
    pub(crate) values: Vec<Sql>,
}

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

impl Condition {
    pub(crate) fn of<'a>(criteria: impl IntoIterator<Item = (&'a Facet, &'a Criterion)>) -> Self {
        let mut all = Self { sql: "1".into(), values: vec![] };
        for (field, criterion) in criteria {
            let column = column::name(&field.name);
            match criterion {
                Criterion::Is(wanted) => all.and(&format!("{column} = ?"), [(*wanted).into()]),
                Criterion::Within(interval) => all.within(&column, interval),
                Criterion::Text { any, none } => {
                    all.terms(field, any, "in");
                    all.terms(field, none, "not in");
                }
            }
        }
        all
    }

    pub(crate) fn and(&mut self, sql: &str, values: impl IntoIterator<Item = Sql>) {
        self.sql = format!("{} and {sql}", self.sql);
        self.values.extend(values);
    }

    fn within(&mut self, column: &str, interval: &Interval) {
        let (up, down) = (|it| whole(it, Decimal::ceil), |it| whole(it, Decimal::floor));
        match interval.low {
            Included(it) => self.and(&format!("{column} >= ?"), [up(it).into()]),
            Excluded(it) => self.and(&format!("{column} > ?"), [down(it).into()]),
            Unbounded => {}
        }
        match interval.high {
            Included(it) => self.and(&format!("{column} <= ?"), [down(it).into()]),
            Excluded(it) => self.and(&format!("{column} < ?"), [up(it).into()]),
            Unbounded => {}
        }
    }

    fn terms(&mut self, field: &Facet, terms: &[String], operator: &str) {
        let column = column::name(&field.name);
        match &field.ty {
            _ if terms.is_empty() => {}
            Type::Enum(_) => {
                let names = Sql::from(serde_json::json!(terms).to_string());
                self.and(
                    &format!("{column} not null and {column} {operator} (select value from json_each(?))"),
                    [names],
                );
            }
            _ => match matching(&field.name, terms.iter().map(String::as_str)) {
                Some(query) => {
                    self.and(
                        &format!("{column} not null and rowid {operator} (select rowid from words(?))"),
                        [query.into()],
                    );
                }
                None => self.and(&format!("rowid {operator} ()"), []),
            },
        }
    }
}
