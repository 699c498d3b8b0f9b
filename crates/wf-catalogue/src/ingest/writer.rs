//! Building a catalogue's file. Rows are appended, and sorted and indexed afterwards, so memory stays flat.

use std::path::Path;

use rusqlite::types::Value as Sql;
use rusqlite::{Connection, Statement, params_from_iter};
use sha2::{Digest, Sha256};
use wf_lang::catalogue::{Catalogue, ID};
use wf_model::searchable;

use super::Part;
use super::cell::quoted;
use super::scheme::{PRODUCT, Scheme};
use crate::shelf::FORMAT;
use crate::{Error, column};

pub(super) struct Writer<'a> {
    connection: &'a Connection,
    scheme: &'a Scheme,
    insert: Statement<'a>,
}

fn listed<'a>(fields: impl Iterator<Item = &'a str>, prefix: &str) -> String {
    fields.map(|it| format!("{prefix}{}", column::name(it))).collect::<Vec<_>>().join(", ")
}

/// The same for the same values.
fn derived_id(values: &[Sql]) -> String {
    let mut hash = Sha256::new();
    for value in values {
        match value {
            Sql::Integer(number) => hash.update(number.to_string()),
            Sql::Text(text) => hash.update(text),
            _ => {}
        }
        hash.update([0]);
    }
    hash.finalize().iter().take(8).map(|byte| format!("{byte:02x}")).collect()
}

pub(super) fn orphans(reviews: &Connection, products: &Path) -> rusqlite::Result<u64> {
    reviews.execute("attach ? as products", [products.to_string_lossy()])?;
    let count = "select count(*) from main.items where f_product not in (select f_id from products.items union all select f_name from products.items)";
    reviews.query_row(count, [], |row| row.get(0).map(i64::unsigned_abs))
}

impl<'a> Writer<'a> {
    pub(super) fn new(connection: &'a Connection, scheme: &'a Scheme) -> Result<Self, Error> {
        // Numbers come first, where a scan reaches them soonest.
        let mut stored: Vec<_> = scheme.columns.iter().collect();
        stored.sort_by_key(|it| matches!(it.ty, wf_lang::Type::Text(_)));
        connection.execute_batch(&format!(
            "pragma journal_mode = off; pragma synchronous = off; pragma page_size = 16384; pragma cache_size = -8000;
            pragma user_version = {FORMAT}; create table items ({}, line); begin",
            listed(stored.iter().map(|it| &*it.name), "")
        ))?;
        let (columns, marks) = (listed(scheme.columns.iter().map(|it| &*it.name), ""), "?, ".repeat(stored.len()));
        Ok(Self {
            connection,
            scheme,
            insert: connection.prepare(&format!("insert into items ({columns}, line) values ({marks}?)"))?,
        })
    }

    pub(super) fn insert(&mut self, line: u64, mut values: Vec<Sql>) -> Result<(), Error> {
        if self.scheme.part == Part::Products && values[0] == Sql::Null {
            values[0] = derived_id(&values).into();
        }
        values.push(line.cast_signed().into());
        Ok(self.insert.execute(params_from_iter(values)).map(drop)?)
    }

    /// Gives how many rows are stored, and how many were the same as an earlier one.
    pub(super) fn finish(self, catalogue: &Catalogue, reject: &mut dyn FnMut(u64, &str)) -> Result<(u64, u64), Error> {
        let (key, all) = (column::name(&self.scheme.columns[PRODUCT].name), |prefix| {
            listed(self.scheme.columns.iter().map(|it| &*it.name), prefix)
        });
        self.connection.execute_batch(&format!("create index by_key on items ({key})"))?;
        let duplicates = match self.scheme.part {
            Part::Reviews => self.connection.execute(
                &format!("delete from items where rowid not in (select min(rowid) from items group by {})", all("")),
                [],
            )? as u64,
            Part::Products => {
                let duplicates = self.keep_first(&all("a."), &all("b."), reject)?;
                self.index(catalogue)?;
                duplicates
            }
        };
        self.connection.execute_batch("commit")?;
        Ok((
            self.connection.query_row("select count(*) from items", [], |row| row.get(0).map(i64::unsigned_abs))?,
            duplicates,
        ))
    }

    /// Of rows with one id, the first stays. A later one that differs from it is rejected.
    fn keep_first(&self, first: &str, later: &str, reject: &mut dyn FnMut(u64, &str)) -> Result<u64, Error> {
        let id = column::name(ID);
        self.connection.execute_batch(&format!(
            "create temp table repeats as select b.rowid as later, b.line as line, a.line as first, a.{id} as id, ({first}) is ({later}) as same
            from (select min(rowid) as kept from items group by {id} having count(*) > 1)
            cross join items a on a.rowid = kept cross join items b on b.{id} = a.{id} and b.rowid > kept;
            delete from items where rowid in (select later from repeats)"
        ))?;
        let mut select =
            self.connection.prepare("select line, first, id from repeats where not same order by later")?;
        for row in select.query_map([], |row| <(i64, i64, String)>::try_from(row))? {
            let (line, first, id) = row?;
            reject(line.unsigned_abs(), &format!("id {} is on line {first} already, with other values", quoted(&id)));
        }
        Ok(self
            .connection
            .query_row("select count(*) from repeats where same", [], |row| row.get(0).map(i64::unsigned_abs))?)
    }

    fn index(&self, catalogue: &Catalogue) -> Result<(), Error> {
        let texts: Vec<_> = catalogue.fields.values().filter(|it| column::is_indexed(it)).map(|it| &*it.name).collect();
        let (columns, marks) = (listed(texts.iter().copied(), ""), ", ?".repeat(texts.len()));
        self.connection.execute_batch(&format!(
            "create virtual table words using fts5({columns}, content = '', columnsize = 0, detail = column, tokenize = 'ascii');
            create table fields (name primary key, kind, low, high)"
        ))?;
        let mut insert = self.connection.prepare(&format!("insert into words (rowid, {columns}) values (?{marks})"))?;
        let mut select = self.connection.prepare(&format!("select rowid, {columns} from items"))?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            let words =
                (1..=texts.len()).map(|at| row.get_ref(at).ok().and_then(|it| it.as_str().ok()).map(searchable).into());
            insert.execute(params_from_iter([row.get::<_, Sql>(0)?].into_iter().chain(words)))?;
        }
        for field in catalogue.fields.values() {
            let name = column::name(&field.name);
            let span = if field.bounds().is_some() {
                format!("min({name}), max({name}) from items")
            } else {
                "null, null".into()
            };
            self.connection
                .execute(&format!("insert into fields select ?, ?, {span}"), (&*field.name, column::kind(field)))?;
        }
        Ok(())
    }
}
