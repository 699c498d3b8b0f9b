//! Annotations, which GitHub Actions reads from stdout and shows beside the lines of a pull request.

use std::path::{Path, PathBuf};

use wf_lang::{Diagnostic, Severity};

use crate::print;

pub(crate) fn annotation(found: &Diagnostic) -> String {
    let Diagnostic { severity, file, line, column, text, message, help, .. } = found;
    let level = if *severity == Severity::Error { "error" } else { "warning" };
    let file = from_root(Path::new(file)).map_or(file.clone(), |it| it.display().to_string());
    let file = escaped(&file).replace(':', "%3A").replace(',', "%2C");
    let end = column + text.chars().count();
    let help = help.as_ref().map(|help| format!("\nhelp: {help}")).unwrap_or_default();
    let message = escaped(&print::plain(&format!("{message}{help}")));
    format!("::{level} file={file},line={line},endLine={line},col={column},endColumn={end}::{message}")
}

fn escaped(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

/// GitHub finds a file only by its path from the root of the repository, wherever the command runs.
fn from_root(file: &Path) -> Option<PathBuf> {
    let file = file.canonicalize().ok()?;
    let root = match file.ancestors().find(|folder| folder.join(".git").exists()) {
        Some(root) => root.to_owned(),
        // A checkout on a runner without git has no `.git`.
        None => Path::new(&std::env::var_os("GITHUB_WORKSPACE")?).canonicalize().ok()?,
    };
    file.strip_prefix(root).ok().map(Path::to_owned)
}

/// A report quotes the workflow, and the runner would obey a `::` at the start of any line, or a `##[` anywhere.
pub(crate) fn without_commands(report: &str) -> String {
    let inert =
        |line: &str| if line.trim_start().starts_with("::") { line.replacen("::", "\\::", 1) } else { line.to_owned() };
    report.split('\n').map(inert).collect::<Vec<_>>().join("\n").replace("##[", "##\\[")
}
