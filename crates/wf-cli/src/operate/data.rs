//! `wf export`, `import` and `erase`.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use axum::body::Body;
use axum::http::Method;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tempfile::NamedTempFile;
use tokio::io::{AsyncRead, AsyncReadExt};
use wf_history::LeftOut;
use wf_runtime::{Erased, Imported, JOURNAL_FILE};

use super::{failed, finding_unless};
use crate::link::{Link, Pieces};
use crate::{Stop, args, print};

const PIECE_BYTES: usize = 256 << 10;

/// A file, or for `-` stdin.
pub(super) async fn read_pieces(file: &Path) -> Result<BoxStream<'static, io::Result<Vec<u8>>>, Stop> {
    let source: Box<dyn AsyncRead + Send + Unpin> = match file == Path::new("-") {
        true if io::stdin().is_terminal() => return Err(Stop::Failed("name an export's file, or pipe one in".into())),
        true => Box::new(tokio::io::stdin()),
        false if file.is_dir() => return Err(failed(file, "it is a folder, and an export is a file")),
        false => Box::new(tokio::fs::File::open(file).await.map_err(|error| failed(file, error))?),
    };
    let pieces = stream::try_unfold(source, async |mut source| {
        let mut piece = Vec::with_capacity(PIECE_BYTES);
        source.read_buf(&mut piece).await.map(|read| (read > 0).then_some((piece, source)))
    });
    Ok(pieces.boxed())
}

#[derive(Default, Serialize)]
struct Exported {
    exported: u64,
    damaged: Vec<String>,
    #[serde(flatten)]
    left_out: LeftOut,
}

/// The lines of an export that tell how it went.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Remark {
    Damaged {
        cause: String,
    },
    End {
        sessions: u64,
        #[serde(default)]
        left_out: LeftOut,
    },
}

async fn copy_export(mut pieces: Pieces, out: &mut impl Write, to: &Path) -> Result<Exported, Stop> {
    let (mut exported, mut line) = (Exported::default(), Vec::new());
    while let Some(piece) = pieces.try_next().await? {
        let mut whole_lines = Vec::new();
        for part in piece.split_inclusive(|byte| *byte == b'\n') {
            line.extend_from_slice(part);
            if !part.ends_with(b"\n") {
                continue;
            }
            match serde_json::from_slice(&line) {
                Ok(Remark::Damaged { cause }) => exported.damaged.push(cause),
                // The file may go to the customer, and the sessions that were left out may be other people's.
                Ok(Remark::End { sessions, left_out }) => {
                    (exported.exported, exported.left_out) = (sessions, left_out);
                    line = format!("{}\n", json!({"end": {"sessions": sessions}})).into_bytes();
                }
                Err(_) => {}
            }
            whole_lines.append(&mut line);
        }
        out.write_all(&whole_lines).map_err(|error| failed(to, error))?;
    }
    out.flush().map(|()| exported).map_err(|error| failed(to, error))
}

/// In a data folder, a slip must not replace the journal or a database.
pub(super) fn check_replaceable(path: &Path) -> Result<(), Stop> {
    let is_export = path.extension().is_some_and(|it| it == "jsonl");
    match path.exists() && !is_export && path.with_file_name(JOURNAL_FILE).exists() {
        true => Err(failed(path, "it belongs to a data folder; name another file")),
        false => Ok(()),
    }
}

/// Whole or not at all, and for its owner's eyes only.
async fn save_export(pieces: Pieces, path: &Path) -> Result<Exported, Stop> {
    let folder = path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut draft = NamedTempFile::new_in(folder)
        .map_err(|error| failed(path, format_args!("its folder cannot be written to ({})", error.kind())))?;
    let exported = copy_export(pieces, &mut draft, path).await?;
    let saved = draft.as_file().sync_all().and_then(|()| Ok(draft.persist(path)?));
    saved.map(|_| exported).map_err(|error| failed(path, error))
}

pub(crate) async fn export(args: args::Export) -> Result<(), Stop> {
    args.output.as_deref().map_or(Ok(()), check_replaceable)?;
    let body =
        json!({"sessions": Some(&args.sessions).filter(|it| !it.is_empty()), "customer": args.customer}).to_string();
    let work = async |link: &Link| {
        let pieces = link.stream(Method::POST, &["export"], body.into()).await?;
        match &args.output {
            // A rename would put a file in the place of a device or a pipe.
            Some(path) if path.metadata().is_ok_and(|it| !it.is_file()) => {
                let mut out = std::fs::File::options().write(true).open(path).map_err(|error| failed(path, error))?;
                copy_export(pieces, &mut out, path).await
            }
            Some(path) => save_export(pieces, path).await,
            None => copy_export(pieces, &mut io::stdout(), Path::new("stdout")).await,
        }
    };
    let exported = args.report.linked(work).await?;
    exported.damaged.iter().for_each(|cause| print::err(&print::plain(&format!("error: left out: {cause}"))));
    print::left_out(&exported.left_out).for_each(|line| print::err(&line));
    if let Some(path) = &args.output {
        let count = print::count(exported.exported as usize, "session");
        args.report.print(&exported, |_| print::plain(&format!("Exported {count} to {}.", path.display())))?;
    }
    finding_unless(exported.damaged.is_empty())
}

pub(crate) async fn import(args: args::Import) -> Result<(), Stop> {
    let mut pieces = read_pieces(&args.file).await?;
    // First, so that what is no export makes no data folder.
    let first = pieces.try_next().await.map_err(|error| failed(&args.file, error))?.unwrap_or_default();
    let mut reader = wf_history::ExportReader::default();
    let mut head = reader.feed(first.split_inclusive(|byte| *byte == b'\n').next().unwrap_or_default());
    head.extend(first.is_empty().then(|| reader.finish()).into_iter().flatten());
    if let Some(Err(bad)) = head.pop() {
        return Err(failed(&args.file, bad));
    }
    let body = Body::from_stream(stream::iter([Ok(first)]).chain(pieces));
    let work = async |link: &Link| Ok(link.import(body, args.moved).await?);
    let imported: Imported = args.report.linked_anyway(work).await?;
    args.report.print(&imported, print::imported)?;
    finding_unless(imported.problems.is_empty())
}

pub(crate) async fn erase(args: args::Erase) -> Result<(), Stop> {
    let body = json!({"sessions": args.sessions, "customer": args.customer, "older_than": args.older_than, "dry_run": args.dry_run,
        "by": args.by.filter(|it| !it.is_empty())});
    let erased: Erased = args.report.linked(async |link| Ok(link.post(&["erase"], body).await?)).await?;
    args.report.print(&erased, print::erased)
}
