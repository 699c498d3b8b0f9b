//! `wf memory export`, `import` and `connect`.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use futures_util::TryStreamExt;
use serde_json::json;
use wf_memory::{Address, Home, MAX_VALUE_BYTES, Moved, Query, Record};

use super::super::data::{check_replaceable, read_pieces};
use super::super::{failed, finding_unless};
use super::{check_folder, warn_of};
use crate::args::Report;
use crate::args::memory::{self, Scope};
use crate::{Stop, print};

const PAGE: usize = 1_000;
/// A value may be written with every character escaped.
const MAX_LINE_BYTES: usize = 8 * MAX_VALUE_BYTES;

pub(super) async fn export(scope: Scope, output: Option<PathBuf>, report: Report) -> Result<(), Stop> {
    check_folder(&report)?;
    let (home, mut query) = (Home::at(&Address::read(&report.data.folder)?, &report.data.folder), Query::default());
    (query.workflow, query.memory, query.subject) = (scope.workflow, scope.memory, scope.subject);
    let write = async |out: &mut dyn Write| {
        let mut out = BufWriter::new(out);
        let lines = async |page: Vec<Record>| page.iter().try_for_each(|it| Ok(writeln!(out, "{}", print::json(it)?)?));
        let count = home.each_page::<Stop>(&query, lines).await?;
        Ok::<_, Stop>(out.flush().map(|()| count)?)
    };
    let count = match &output {
        None => write(&mut io::stdout()).await?,
        // A rename would put a file in the place of a device or a pipe.
        Some(path) if path.metadata().is_ok_and(|it| !it.is_file()) => {
            write(&mut std::fs::File::options().write(true).open(path).map_err(|error| failed(path, error))?).await?
        }
        Some(path) => {
            check_replaceable(path)?;
            let folder = path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
            let mut draft = tempfile::NamedTempFile::new_in(folder).map_err(|error| failed(path, error.kind()))?;
            let count = write(&mut draft).await?;
            draft.as_file().sync_all().and_then(|()| Ok(draft.persist(path)?)).map_err(|error| failed(path, error))?;
            count
        }
    };
    let broken = home.broken().await;
    warn_of(&broken);
    if let Some(path) = output {
        let text = format!("Exported {} to {}.", print::count(count, "record"), path.display());
        report.print(&json!({"exported": count, "broken": broken}), |_| print::plain(&text))?;
    }
    finding_unless(broken.is_empty())
}

/// `None` for a blank line.
fn record(line: &[u8]) -> Option<Result<Record, String>> {
    let line = Some(wf_lang::without_bom(line).trim_ascii()).filter(|it| !it.is_empty())?;
    let parsed = serde_json::from_slice::<Record>(line).map_err(|error| match error.to_string() {
        _ if line.contains(&0) || std::str::from_utf8(line).is_err() => "it is not UTF-8".to_owned(),
        cause => cause.replace(" at line 1 column", " at column"),
    });
    Some(parsed.and_then(|it| it.check().map(|()| it)))
}

pub(super) async fn import(file: &Path, report: Report) -> Result<(), Stop> {
    let (home, mut pieces) =
        (Home::at(&Address::read(&report.data.folder)?, &report.data.folder), read_pieces(file).await?);
    let (mut line, mut number, mut records, mut problems) = (Vec::new(), 0, Vec::new(), Vec::new());
    let (mut read, mut imported, mut is_over) = (0, 0, false);
    while !is_over {
        let piece = pieces.try_next().await.map_err(|error| failed(file, error))?;
        is_over = piece.is_none();
        for part in piece.as_deref().unwrap_or(b"\n").split_inclusive(|byte| *byte == b'\n') {
            line.extend_from_slice(part);
            if line.len() > MAX_LINE_BYTES {
                return Err(failed(
                    file,
                    format_args!("line {} is longer than 512 KiB; an export has a record on each line", number + 1),
                ));
            } else if part.ends_with(b"\n") {
                number += 1;
                match record(&std::mem::take(&mut line)) {
                    Some(Ok(record)) => records.push(record),
                    Some(Err(cause)) if read + records.len() == 0 && problems.len() >= 10 => {
                        return Err(failed(file, format_args!("it is no export of memory: line {number}: {cause}")));
                    }
                    Some(Err(cause)) => problems.push(format!("line {number}: {cause}")),
                    None => {}
                }
            }
        }
        if is_over || records.len() >= PAGE {
            read += records.len();
            imported += home.merge(std::mem::take(&mut records)).await?;
        }
    }
    let present =
        Some(read - imported).filter(|it| *it > 0).map(|it| format!("; {it} already there")).unwrap_or_default();
    let total = format!("Imported {}{present}.", print::count(imported, "record"));
    let text = problems.iter().chain([&total]).map(|it| print::plain(it)).collect::<Vec<_>>().join("\n");
    report.print(&json!({"imported": imported, "present": read - imported, "problems": problems}), |_| text)?;
    finding_unless(problems.is_empty())
}

pub(super) async fn connect(home: memory::Home) -> Result<(), Stop> {
    let (address, moving) = match home {
        memory::Home::Embedded(moving) => (Address::Embedded, moving),
        memory::Home::Obsidian { vault, moving } => {
            (Address::Obsidian(vault.canonicalize().map_err(|error| failed(&vault, error))?), moving)
        }
        memory::Home::Postgres { url, moving } => (Address::Postgres(url), moving),
    };
    let mut text = format!("Memory is in {address}.");
    if let Some(Moved { from, records, broken }) =
        wf_memory::connect(&moving.data.folder, &address, !moving.no_copy).await?
    {
        warn_of(&broken);
        if records > 0 {
            text = format!("Memory is in {address}, with {} from {from}.", print::count(records, "record"));
        }
        if records > 0 && from != Address::Embedded {
            text += &format!(" They are still in {from} too, where `wf erase` no longer reaches.");
        }
    }
    print::out(&print::plain(&text));
    Ok(())
}
