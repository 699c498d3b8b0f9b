//! `wf graph`: a workflow's picture, to stdout or a file.

use std::fs;
use std::io;
use std::path::Path;

use wf_graph::{Detail, Format};
use wf_lang::{Flow, Workflow, suggest};

use crate::args::{self, GraphFormat};
use crate::replace::replace;
use crate::{Stop, load, print};

pub(crate) fn graph(args: &args::Graph) -> Result<(), Stop> {
    let extension = args.output.as_deref().and_then(Path::extension).unwrap_or_default().to_ascii_lowercase();
    if args.format.is_none() && ["png", "jpg", "jpeg", "gif", "webp", "pdf"].iter().any(|it| extension == *it) {
        return Err(Stop::Failed("a picture is SVG, DOT or Mermaid: name a .svg file".into()));
    }
    let workflow = load(&args.file)?;
    let flows = chosen_flows(&workflow, &args.flows)?;
    let detail = if args.all { Detail::All } else { Detail::Policy };
    let analysis = wf_check::Analysis::of(&workflow);
    // A failing expression takes the fallback without an edge.
    let is_unreachable =
        |flow: &Flow, state, exit| state != flow.fallback && analysis.is_unreachable(&flow.name, state, exit);
    let picture = wf_graph::draw(&workflow, &flows, format(args, &extension), detail, &is_unreachable);
    let Some(path) = &args.output else {
        return print::file(picture.as_bytes());
    };
    let written = if is_same_file(path, &args.file) {
        Err(io::Error::other("it is the workflow itself"))
    } else {
        replace(path, picture.as_bytes())
    };
    written.map_err(|error| Stop::Failed(format!("cannot write {}: {error}", path.display())))
}

fn chosen_flows<'a>(workflow: &'a Workflow, names: &[String]) -> Result<Vec<&'a Flow>, Stop> {
    if names.is_empty() {
        return Ok(workflow.flows.values().collect());
    }
    let find = |name: &String| {
        workflow.flows.get(name.as_str()).ok_or_else(|| {
            let help = suggest(name, workflow.flows.keys()).unwrap_or_default();
            Stop::Failed(format!("unknown flow `{name}`; {help}"))
        })
    };
    names.iter().map(find).collect()
}

fn format(args: &args::Graph, extension: &std::ffi::OsStr) -> Format {
    match (args.format, extension.to_str()) {
        (Some(GraphFormat::Dot), _) | (None, Some("dot" | "gv")) => Format::Dot,
        (Some(GraphFormat::Mermaid), _) | (None, Some("mmd" | "mermaid")) => Format::Mermaid,
        (Some(GraphFormat::Svg) | None, _) => Format::Svg,
    }
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    matches!((fs::canonicalize(one), fs::canonicalize(other)), (Ok(one), Ok(other)) if one == other)
}
