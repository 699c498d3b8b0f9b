//! `wf graph`: a workflow's picture, to stdout or a file.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use wf_graph::{Detail, Format};
use wf_lang::{Exit, Flow, StateId, Workflow, suggest};
use wf_runtime::{LoadFailure, load_workflow};

use crate::args::{self, GraphFormat};
use crate::{Stop, print, use_colour};

pub(crate) fn graph(args: &args::Graph) -> Result<(), Stop> {
    let workflow = load_workflow(&args.file).map_err(|failure| match failure {
        LoadFailure::Invalid(error) => {
            print::err(&error.render(use_colour(&io::stderr())));
            Stop::Finding
        }
        unreadable => unreadable.into(),
    })?;
    let flows = chosen_flows(&workflow, &args.flows)?;
    let detail = if args.all { Detail::All } else { Detail::Policy };
    let picture = wf_graph::draw(&workflow, &flows, format(args), detail, &unreachable(&workflow));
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

/// The states that no path of edges leads to, and their edges. Guards are not read.
fn unreachable(workflow: &Workflow) -> impl Fn(&Flow, StateId, Option<Exit>) -> bool {
    let mut reached = BTreeMap::<_, BTreeSet<_>>::new();
    for flow in workflow.flows.values() {
        let seen = reached.entry(&flow.name).or_default();
        // A failing expression takes the fallback without an edge.
        let mut waiting = vec![flow.start, flow.fallback];
        while let Some(id) = waiting.pop() {
            if let Some(state) = flow.state(id).filter(|_| seen.insert(id)) {
                waiting.extend(state.action.exits().into_iter().map(|(_, target)| target));
            }
        }
    }
    move |flow, state, _| reached.get(&flow.name).is_some_and(|seen| !seen.contains(&state))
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

fn format(args: &args::Graph) -> Format {
    let extension = args.output.as_deref().and_then(Path::extension).unwrap_or_default().to_ascii_lowercase();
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
