//! Each field again, as runs of whole numbers by row. Reading one is a copy, where a scan of the table decodes every row.

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OptionalExtension};
use sha2::{Digest, Sha256};
use wf_lang::Type;
use wf_lang::catalogue::Facet;

pub(crate) const ROWS: usize = 8_192;
/// Also for a row that was removed.
pub(crate) const MISSING: i64 = i64::MIN;
pub(crate) const TABLE: &str = "create table stripes (field, number, data, unique (field, number))";

/// An enum's value.
pub(crate) fn code(name: &[u8]) -> i64 {
    Sha256::digest(name).first_chunk().map_or(0, |bytes| i64::from_le_bytes(*bytes) | 1)
}

/// Of text, only that there is some.
pub(crate) fn cell(field: &Facet, stored: ValueRef<'_>) -> i64 {
    match (stored, &field.ty) {
        (ValueRef::Integer(number), _) => number,
        (ValueRef::Text(name), Type::Enum(_)) => code(name),
        (ValueRef::Text(_), _) => 0,
        _ => MISSING,
    }
}

/// The rows from `number * ROWS` on.
pub(crate) fn read(connection: &Connection, field: &str, number: usize) -> rusqlite::Result<Vec<i64>> {
    let mut select = connection.prepare_cached("select data from stripes where field = ? and number = ?")?;
    let decode = |row: &rusqlite::Row<'_>| {
        Ok(row.get_ref(0)?.as_blob()?.as_chunks().0.iter().map(|it| i64::from_le_bytes(*it)).collect())
    };
    let mut cells: Vec<i64> = select.query_row((field, number as i64), decode).optional()?.unwrap_or_default();
    cells.resize(ROWS, MISSING);
    Ok(cells)
}

/// Takes a field's cells in the order of their rows.
pub(crate) struct Writer<'a> {
    connection: &'a Connection,
    field: &'a str,
    number: usize,
    cells: Vec<i64>,
    /// The lowest and the highest cell.
    span: Option<(i64, i64)>,
}

impl<'a> Writer<'a> {
    pub(crate) fn new(connection: &'a Connection, field: &'a str) -> Self {
        Self { connection, field, number: 0, cells: Vec::new(), span: None }
    }

    pub(crate) fn push(&mut self, row: usize, cell: i64) -> rusqlite::Result<()> {
        if row / ROWS != self.number {
            self.flush()?;
            self.number = row / ROWS;
        }
        self.cells.resize(row % ROWS, MISSING);
        self.cells.push(cell);
        if cell != MISSING {
            self.span = Some(self.span.map_or((cell, cell), |(low, high)| (low.min(cell), high.max(cell))));
        }
        Ok(())
    }

    fn flush(&mut self) -> rusqlite::Result<()> {
        let data: Vec<u8> = self.cells.drain(..).flat_map(i64::to_le_bytes).collect();
        let mut insert = self.connection.prepare_cached("insert into stripes values (?, ?, ?)")?;
        insert.execute((self.field, self.number as i64, data)).map(drop)
    }

    /// Gives the lowest and the highest cell.
    pub(crate) fn finish(mut self) -> rusqlite::Result<Option<(i64, i64)>> {
        self.flush().map(|()| self.span)
    }
}
