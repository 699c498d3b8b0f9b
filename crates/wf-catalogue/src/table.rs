//! Reading the table of items.

use std::collections::HashMap;

use rusqlite::{Connection, OptionalExtension, params_from_iter};
use wf_lang::catalogue::{Catalogue, ID};
use wf_lang::{Name, Value};

use crate::condition::{Condition, matching};
use crate::{Error, column};

/// The lowest and the highest stored value of each number that any item has.
#[derive(Default)]
pub(crate) struct Spans(HashMap<Name, (i64, i64)>);

impl Spans {
    /// Also checks that what was ingested fits the registry, which may have changed since.
    pub(crate) fn read(connection: &Connection, catalogue: &Catalogue) -> Result<Self, Error> {
        let (mut spans, mut select) =
            (HashMap::new(), connection.prepare("select kind, low, high from fields where name = ?")?);
        for field in catalogue.fields.values() {
            let unfit =
                |cause| Error::Unfit(format!("`{}` {cause}; run `wf ingest` again with this workflow", field.name));
            let stored: Option<(String, Option<i64>, Option<i64>)> =
                select.query_row([&*field.name], |row| row.try_into()).optional()?;
            let (kind, low, high) = stored.ok_or_else(|| unfit("was not ingested".into()))?;
            if kind != column::kind(field) {
                return Err(unfit(format!("was ingested as {kind}, and is now {}", column::kind(field))));
            }
            let (Some(bounds), Some(low), Some(high)) = (field.bounds(), low, high) else { continue };
            if bounds.min.is_some_and(|min| column::number(low) < min)
                || bounds.max.is_some_and(|max| column::number(high) > max)
            {
                return Err(unfit("has values that are now out of its range".into()));
            }
            spans.insert(field.name.clone(), (low, high));
        }
        Ok(Self(spans))
    }

    pub(crate) fn of(&self, field: &str) -> Option<(i64, i64)> {
        self.0.get(field).copied()
    }
}

pub(crate) struct Table<'a> {
    pub(crate) connection: &'a Connection,
    pub(crate) catalogue: &'a Catalogue,
    pub(crate) spans: &'a Spans,
}

impl Table<'_> {
    pub(crate) fn has(&self, field: &str, words: &str) -> Result<bool, Error> {
        let Some(query) = matching(field, [words]) else { return Ok(false) };
        Ok(self.connection.prepare_cached("select 1 from words(?) limit 1")?.exists([query])?)
    }

    /// One value that is computed from the items that meet the condition.
    pub(crate) fn aggregate(&self, what: &str, condition: &Condition) -> Result<Option<i64>, Error> {
        let mut select =
            self.connection.prepare_cached(&format!("select {what} from items where {} limit 1", condition.sql))?;
        Ok(select.query_row(params_from_iter(&condition.values), |row| row.get(0)).optional()?.flatten())
    }

    pub(crate) fn any(&self, condition: &Condition) -> Result<bool, Error> {
        Ok(self.aggregate("1", condition)?.is_some())
    }

    /// The highest `score` first, and equal ones by id.
    pub(crate) fn select(
        &self,
        condition: &Condition,
        score: &str,
        skip: i64,
        count: u32,
    ) -> Result<Vec<Value>, Error> {
        let (fields, id) = (&self.catalogue.fields, column::name(ID));
        let columns = fields.keys().map(|it| column::name(it)).collect::<Vec<_>>().join(", ");
        let sql = format!(
            "select {columns} from items where {} order by {score} desc, +{id} limit ? offset ?",
            condition.sql
        );
        let values = condition.values.iter().cloned().chain([count.into(), skip.into()]);
        let item = |row: &rusqlite::Row<'_>| {
            let values = fields
                .values()
                .enumerate()
                .map(|(at, field)| Ok((field.name.clone(), column::value(field, row.get_ref(at)?))));
            values.collect::<rusqlite::Result<Vec<_>>>().map(Value::record)
        };
        Ok(self
            .connection
            .prepare_cached(&sql)?
            .query_map(params_from_iter(values), item)?
            .collect::<Result<_, _>>()?)
    }
}
