//! Building a catalogue's file. Rows are appended, and sorted and indexed afterwards, so memory stays flat.

use std::path::Path;

use rusqlite::types::Value as Sql;
use rusqlite::{Connection, Statement, params_from_iter};
use sha2::{Digest, Sha256};
use wf_lang::catalogue::{Catalogue, ID};
use wf_text::searchable;

use super::Part;
use super::cell::quoted;
use super::scheme::{PRODUCT, Scheme};
use crate::shelf::FORMAT;
use crate::{Error, column, stripe};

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
        let (columns, marks) =
            (listed(scheme.columns.iter().map(|it| &*it.name), ""), "?, ".repeat(scheme.columns.len()));
        connection.execute_batch(&format!(
            "pragma journal_mode = off; pragma synchronous = off; pragma page_size = 16384; pragma cache_size = -8000;
            pragma user_version = {FORMAT}; create table items ({columns}, line); begin"
        ))?;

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
                self.index_words(catalogue)?;
                self.stripe(catalogue)?;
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

    fn index_words(&self, catalogue: &Catalogue) -> Result<(), Error> {
        let texts: Vec<_> = catalogue.fields.values().filter(|it| column::is_indexed(it)).map(|it| &*it.name).collect();
        let (columns, marks) = (listed(texts.iter().copied(), ""), ", ?".repeat(texts.len()));
        self.connection.execute_batch(&format!(
            "create virtual table words using fts5({columns}, content = '', columnsize = 0, detail = column, tokenize = 'ascii')"
        ))?;
        let mut insert = self.connection.prepare(&format!("insert into words (rowid, {columns}) values (?{marks})"))?;
        let mut select = self.connection.prepare(&format!("select rowid, {columns} from items"))?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            let words =
                (1..=texts.len()).map(|at| row.get_ref(at).ok().and_then(|it| it.as_str().ok()).map(searchable).into());
            insert.execute(params_from_iter([row.get::<_, Sql>(0)?].into_iter().chain(words)))?;
        }
        Ok(())
    }

    fn stripe(&self, catalogue: &Catalogue) -> Result<(), Error> {
        let (connection, id) = (self.connection, column::name(ID));
        connection
            .execute_batch(&format!("{}; create table fields (name primary key, kind, low, high)", stripe::TABLE))?;
        let (ids, others): (Vec<_>, Vec<_>) = catalogue.fields.values().partition(|it| &*it.name == ID);
        let of_others =
            format!("select rowid, {} from items order by rowid", listed(others.iter().map(|it| &*it.name), ""));
        let of_ids = format!("select rowid, row_number() over (order by {id}) from items order by +rowid");
        for (fields, sql) in [(ids, of_ids), (others, of_others)] {
            let mut writers: Vec<_> = fields.iter().map(|it| stripe::Writer::new(connection, &it.name)).collect();
            let mut select = connection.prepare(&sql)?;
            let mut rows = select.query([])?;
            while let Some(row) = rows.next()? {
                let number = row.get::<_, u32>(0)? as usize;
                for (at, (field, writer)) in (1..).zip(fields.iter().zip(&mut writers)) {
                    writer.push(number, stripe::cell(field, row.get_ref(at)?))?;
                }
            }
            for (field, writer) in fields.into_iter().zip(writers) {
                let (low, high) = writer.finish()?.filter(|_| field.bounds().is_some()).unzip();
                connection.execute(
                    "insert into fields values (?, ?, ?, ?)",
                    (&*field.name, column::kind(field), low, high),
                )?;
            }
        }
        Ok(())
    }
}
