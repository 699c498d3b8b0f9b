//! Replacing a catalogue's products or reviews with those in a file, in one step and in constant memory.

mod affix;
mod cell;
mod delimited;
mod export;
mod json;
mod layout;
mod numeral;
mod rows;
mod scheme;
mod text;
mod writer;

use std::fs::{self, File};
use std::io::{Cursor, Read, Seek, Write};
use std::ops::ControlFlow;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use rusqlite::Connection;
use wf_lang::Workflow;
use wf_lang::catalogue::{Catalogue, Seed};

pub use crate::shelf::Part;
use crate::{Error, shelf};
use cell::Cells;
use rows::Source;
use scheme::Scheme;
use writer::Writer;

/// How many rows are read ahead for what shows each column's decimal mark.
const PREVIEW_ROWS: usize = 2_000;

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// By default, the file's header tells.
    pub part: Option<Part>,
    /// Headers and their fields. With no field, the column is left out.
    pub map: Vec<(String, String)>,
    /// By default, the file's numbers tell.
    pub decimal_mark: Option<char>,
    /// One rejected row leaves the catalogue as it was.
    pub is_strict: bool,
}

pub enum Progress<'a> {
    /// So many bytes of text have been read.
    Read(u64),
    Rejected {
        line: u64,
        cause: &'a str,
    },
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    pub part: Part,
    pub stored: u64,
    pub duplicates: u64,
    pub rejected: u64,
    /// Rows of a shop's export that the shop does not offer.
    pub hidden: u64,
    /// Headers that are no field's.
    pub ignored: Vec<String>,
    /// Fields that no header is for.
    pub absent: Vec<String>,
    /// Reviews of what the catalogue does not have. They are kept, for when it does.
    pub orphans: u64,
    /// If not, the catalogue is as it was.
    pub is_replaced: bool,
}

/// A worker that is running finds the new file at its next call.
pub fn ingest(
    data: &Path,
    (workflow, catalogue): (&Workflow, &Catalogue),
    input: impl Read + Seek,
    options: &Options,
    tell: &mut dyn FnMut(Progress<'_>),
) -> Result<Report, Error> {
    let mut source = Source::new(input, Scheme::candidates(workflow, catalogue, options)?)?;
    let path = source.scheme.part.path(data, workflow, catalogue);
    fs::DirBuilder::new().recursive(true).mode(0o700).create(data)?;
    let mut marker = File::options().create(true).append(true).open(shelf::marker(&path))?;
    marker.lock()?;
    let draft = path.with_extension("draft");
    let mut build = || {
        fs::write(&draft, [])?;
        let connection = Connection::open(&draft)?;
        let mut report = fill(&connection, catalogue, &mut source, options, tell)?;
        let products = Part::Products.path(data, workflow, catalogue);
        if report.part == Part::Reviews && products.exists() {
            // Products that cannot be read are no reason to refuse reviews.
            report.orphans = writer::orphans(&connection, &products).unwrap_or(0);
        }
        connection.close().map_err(|it| it.1)?;
        if report.is_replaced {
            File::open(&draft)?.sync_all()?;
            fs::rename(&draft, &path)?;
            File::open(data)?.sync_all()?;
            marker.write_all(if marker.metadata()?.len() == 0 { b"ingested\n" } else { b"" })?;
        }
        Ok(report)
    };
    let report = build();
    // It is gone if it was put in place, and otherwise the next ingest overwrites it.
    let _ = fs::remove_file(&draft);
    report
}

/// A workflow's own sample has no rows to reject, or it is refused.
pub(crate) fn in_memory(
    workflow: &Workflow,
    catalogue: &Catalogue,
    part: Part,
    seed: Option<&Seed>,
) -> Result<Connection, Error> {
    let (connection, options) = (Connection::open_in_memory()?, Options { part: Some(part), ..Options::default() });
    let schemes = Scheme::candidates(workflow, catalogue, &options)?;
    let Some(seed) = seed else {
        schemes.iter().try_for_each(|scheme| Writer::new(&connection, scheme).map(drop))?;
        return Ok(connection);
    };
    let mut first = None;
    let mut tell = |progress: Progress<'_>| {
        if let Progress::Rejected { line, cause } = progress {
            first.get_or_insert(format!("line {line}: {cause}"));
        }
    };
    let filled = Source::new(Cursor::new(seed.text.as_bytes()), schemes)
        .and_then(|mut it| fill(&connection, catalogue, &mut it, &options, &mut tell));
    match filled.err().map(|it| it.to_string()).or(first) {
        Some(cause) => Err(Error::Unfit(format!("{}: {cause}", seed.path))),
        None => Ok(connection),
    }
}

fn fill(
    connection: &Connection,
    catalogue: &Catalogue,
    source: &mut Source<impl Read + Seek>,
    options: &Options,
    tell: &mut dyn FnMut(Progress<'_>),
) -> Result<Report, Error> {
    let scheme = source.scheme.clone();
    let (mut cells, mut previewed) = (Cells::new(&scheme, options.decimal_mark, source.usual_mark()), 0);
    source.read(&mut |row| {
        row.content.iter().for_each(|content| cells.observe(content));
        previewed += 1;
        Ok(if previewed < PREVIEW_ROWS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    })?;
    let (mut writer, mut rejected) = (Writer::new(connection, &scheme)?, 0);
    let seen = source.read(&mut |row| {
        tell(Progress::Read(row.offset));
        let values = match &row.content {
            Ok(content) => {
                cells.values(content).map_err(|doubt| Error::Unfit(format!("line {}: {doubt}", row.line)))?
            }
            Err(cause) => Err(cause.clone()),
        };
        match values {
            Ok(values) => writer.insert(row.line, values)?,
            Err(cause) => {
                rejected += 1;
                tell(Progress::Rejected { line: row.line, cause: &cause });
            }
        }
        Ok(ControlFlow::Continue(()))
    })?;
    let (stored, duplicates) = writer.finish(catalogue, &mut |line, cause| {
        rejected += 1;
        tell(Progress::Rejected { line, cause });
    })?;
    let is_replaced = stored > 0 && !(options.is_strict && rejected > 0);
    let (hidden, (ignored, absent)) = (seen.hidden, seen.gaps(&scheme));
    Ok(Report { part: scheme.part, stored, duplicates, rejected, hidden, ignored, absent, orphans: 0, is_replaced })
}
