//! `wf graph`: a workflow's picture, to stdout or a file.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use wf_graph::{Detail, Format};
use wf_lang::{Flow, Workflow, suggest};

use crate::args::{self, GraphFormat};
use crate::{Stop, load};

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
        let mut stdout = io::stdout();
        return match stdout.write_all(picture.as_bytes()).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(Stop::Failed(format!("cannot write to stdout: {error}")))
            }
            _ => Ok(()),
        };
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

/// Renames a finished file into place, so that a failure leaves the old one whole.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Opening it first respects a read-only file, which a rename would not.
    let (path, permissions) = match File::options().write(true).open(path) {
        Ok(mut pipe_or_device) if !pipe_or_device.metadata()?.is_file() => return pipe_or_device.write_all(bytes),
        Ok(old) => (fs::canonicalize(path)?, Some(old.metadata()?.permissions())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => (path.to_owned(), None),
        Err(error) => return Err(error),
    };
    let folder = path.parent().unwrap_or(Path::new("."));
    // Only the kind is kept, because tempfile's message names a file that the user never asked for.
    let new = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder);
    let new = new.map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => io::Error::other("its folder does not exist"),
        kind => kind.into(),
    })?;
    let mut file = new.as_file();
    permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
    file.write_all(bytes)?;
    file.sync_all()?;
    new.persist(&path)?;
    Ok(())
}
