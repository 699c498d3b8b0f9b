//! `wf ingest`.

use std::fs::File;
use std::io;
use std::path::Path;

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;
use wf_catalogue::ingest::{self, Options, Part, Progress, Report};
use wf_lang::Workflow;
use wf_lang::catalogue::Catalogue;

use crate::{Stop, args, print};

pub(crate) fn parse_mapping(text: &str) -> Result<(String, String), &'static str> {
    let (header, field) = text.rsplit_once('=').ok_or("give a header and a field, as in \"Unit cost=price\"")?;
    Ok((header.into(), field.trim().into()))
}

fn chosen<'a>(workflow: &'a Workflow, name: Option<&str>) -> Result<&'a Catalogue, Stop> {
    let all = &workflow.catalogues;
    let found = name.map_or(all.values().next().filter(|_| all.len() == 1), |name| all.get(name));
    found.ok_or_else(|| {
        Stop::Failed(match all.keys().map(|it| &**it).collect::<Vec<_>>().join(", ") {
            names if names.is_empty() => format!("`{}` declares no catalogue", workflow.name),
            names => format!("name a catalogue with --catalogue: {names}"),
        })
    })
}

/// It is read more than once, so a pipe is copied first.
fn open(path: &Path) -> io::Result<File> {
    let mut input = File::open(if path == Path::new("-") { Path::new("/dev/stdin") } else { path })?;
    if input.metadata()?.is_file() {
        return Ok(input);
    }
    let mut copy = tempfile::tempfile()?;
    io::copy(&mut input, &mut copy).map(|_| copy)
}

fn summary(report: &Report, catalogue: &Catalogue) -> String {
    let count = |count: u64, noun| print::count(count as usize, noun);
    let (name, noun) = (&catalogue.name, report.part.name().trim_end_matches('s'));
    let outcome = match (report.is_replaced, report.stored) {
        (true, stored) => format!("`{name}` now has {}.", count(stored, noun)),
        (false, 0) => format!("`{name}` is unchanged: the file has no {noun} that can be stored."),
        (false, _) => format!("`{name}` is unchanged, because of --strict."),
    };
    let notes = [
        (report.duplicates > 0).then(|| format!("Removed {}.", count(report.duplicates, "duplicate"))),
        (report.rejected > 0).then(|| format!("Rejected {}.", count(report.rejected, "row"))),
        (report.hidden > 0)
            .then(|| format!("Left out {} that the shop hides or has not published.", count(report.hidden, "row"))),
        (report.orphans > 0).then(|| format!("The catalogue has no product for {}.", count(report.orphans, "review"))),
        (!report.ignored.is_empty()).then(|| format!("Columns that are no field: {}.", report.ignored.join(", "))),
        (!report.absent.is_empty() && report.part == Part::Products)
            .then(|| format!("Fields with no column: {}.", report.absent.join(", "))),
    ];
    [outcome].into_iter().chain(notes.into_iter().flatten()).collect::<Vec<_>>().join("\n")
}

pub(crate) fn ingest(args: &args::Ingest) -> Result<(), Stop> {
    let (workflow, file) = (crate::load(&args.workflow)?, args.file.display());
    let catalogue = chosen(&workflow, args.catalogue.as_deref())?;
    let input = open(&args.file).map_err(|error| Stop::Failed(format!("cannot read {file}: {error}")))?;
    let mut options = Options::default();
    (options.part, options.map, options.is_strict) =
        (args.reviews.then_some(Part::Reviews), args.map.clone(), args.strict);
    options.decimal_mark = args.decimal.as_ref().and_then(|it| it.chars().next());

    let bar = ProgressBar::new(input.metadata()?.len())
        .with_style(ProgressStyle::with_template("{wide_bar} {percent}% read")?);
    let mut tell = |progress: Progress<'_>| match progress {
        Progress::Read(bytes) if bytes != bar.position() => bar.set_position(bytes),
        Progress::Read(_) => {}
        Progress::Rejected { line, cause } if args.json => {
            bar.suspend(|| print::out(&json!({"line": line, "cause": cause}).to_string()))
        }
        Progress::Rejected { line, cause } => {
            bar.suspend(|| print::err(&print::plain(&format!("{file}: line {line}: {cause}"))))
        }
    };
    let report = ingest::ingest(&args.data.folder, (&workflow, catalogue), input, &options, &mut tell);
    bar.finish_and_clear();
    let report =
        report.map_err(|error| Stop::Failed(format!("{file}: {error}\n`{}` is unchanged.", catalogue.name)))?;
    let Report { part, stored, duplicates, rejected, hidden, orphans, ignored, absent, is_replaced, .. } = &report;
    let result = json!({
        "catalogue": catalogue.name, "part": part.name(), "replaced": is_replaced, "stored": stored, "duplicates": duplicates,
        "rejected": rejected, "hidden": hidden, "orphans": orphans, "ignored": ignored, "absent": absent,
    });
    print::out(&if args.json { result.to_string() } else { print::plain(&summary(&report, catalogue)) });
    if *is_replaced { Ok(()) } else { Err(Stop::Finding) }
}
