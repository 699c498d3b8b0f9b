//! Reading the table of items.

use std::collections::HashMap;

use rusqlite::{Connection, OptionalExtension, Params};
use wf_lang::catalogue::{Catalogue, ID, NAME};
use wf_lang::{Name, Value};

use crate::condition::matching;
use crate::{Error, column, stripe};

/// The lowest and the highest stored value of each number that any item has.
#[derive(Default)]
pub(crate) struct Spans {
    fields: HashMap<Name, (i64, i64)>,
    last_row: u32,
}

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
        let last_row = connection.query_row("select ifnull(max(rowid), 0) from items", [], |row| row.get(0))?;
        Ok(Self { fields: spans, last_row })
    }

    pub(crate) fn of(&self, field: &str) -> Option<(i64, i64)> {
        self.fields.get(field).copied()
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

    pub(crate) fn stripes(&self) -> usize {
        self.spans.last_row as usize / stripe::ROWS + 1
    }

    /// That of `id` has each item's place in the order of the ids.
    pub(crate) fn stripe(&self, field: &str, number: usize) -> Result<Vec<i64>, Error> {
        Ok(stripe::read(self.connection, field, number)?)
    }

    pub(crate) fn at(&self, row: usize) -> Result<Vec<(usize, Value)>, Error> {
        self.select("rowid = ?", [row as i64])
    }

    pub(crate) fn with_id(&self, id: &str) -> Result<Vec<(usize, Value)>, Error> {
        self.select(&format!("{} = ?", column::name(ID)), [id])
    }

    /// Those with all these words in their names, the shortest name first.
    pub(crate) fn named(&self, words: &str, count: u32) -> Result<Vec<(usize, Value)>, Error> {
        let (Some(query), [name, id]) = (matching(NAME, [words]), [NAME, ID].map(column::name)) else {
            return Ok(vec![]);
        };
        self.select(
            &format!("rowid in (select rowid from words(?)) order by length({name}), +{id} limit ?"),
            (query, count),
        )
    }

    /// Each with its row.
    fn select(&self, condition: &str, values: impl Params) -> Result<Vec<(usize, Value)>, Error> {
        let fields = &self.catalogue.fields;
        let columns = fields.keys().map(|it| column::name(it)).collect::<Vec<_>>().join(", ");
        let item = |row: &rusqlite::Row<'_>| {
            let value = |(at, field): (usize, &wf_lang::catalogue::Facet)| {
                Ok((field.name.clone(), column::value(field, row.get_ref(at)?)))
            };
            let values = (1..).zip(fields.values()).map(value).collect::<rusqlite::Result<Vec<_>>>()?;
            Ok((row.get::<_, u32>(0)? as usize, Value::record(values)))
        };
        let mut select =
            self.connection.prepare_cached(&format!("select rowid, {columns} from items where {condition}"))?;
        Ok(select.query_map(values, item)?.collect::<Result<_, _>>()?)
    }
}
