//! `wf init`: a shipped workflow, with its tests and whatever else it names.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValue, PossibleValuesParser};
use include_dir::{Dir, include_dir};

use crate::{Stop, args, print};

/// `triage` is a job, which only a backend starts.
const TICKET: &str =
    r#"{"session": "t1", "start": "triage", "facts": {"amount": "20.00"}, "fill": {"body": "I was charged twice"}}"#;

struct Template {
    name: &'static str,
    about: &'static str,
    workflow: &'static str,
    tests: &'static str,
    /// Under the workflow's name.
    folder: Option<Dir<'static>>,
}

/// `workflows` is a link to the repository's folder, which a package gets a copy of.
macro_rules! template {
    ($name:literal, $about:literal, $folder:expr) => {
        Template {
            name: $name,
            about: $about,
            workflow: include_str!(concat!("../workflows/", $name, ".ron")),
            tests: include_str!(concat!("../workflows/", $name, ".test.txt")),
            folder: $folder,
        }
    };
}

static TEMPLATES: [Template; 7] = [
    template!(
        "minimal",
        "One question, one consent and one write, to start your own from",
        Some(include_dir!("$CARGO_MANIFEST_DIR/workflows/minimal"))
    ),
    template!(
        "refund",
        "Refunds, order status and cancellations for a small shop",
        Some(include_dir!("$CARGO_MANIFEST_DIR/workflows/refund"))
    ),
    template!(
        "triage",
        "A job with no conversation: it labels a ticket and drafts a reply",
        Some(include_dir!("$CARGO_MANIFEST_DIR/workflows/triage"))
    ),
    template!("shop", "A search of a catalogue of laptops", Some(include_dir!("$CARGO_MANIFEST_DIR/workflows/shop"))),
    template!("team", "A planner, a coder and a researcher, with rights and memory", None),
    template!(
        "retail",
        "The policy of tau-bench's retail store, with 43 rules",
        Some(include_dir!("$CARGO_MANIFEST_DIR/workflows/retail"))
    ),
    template!(
        "airline",
        "The policy of tau-bench's airline, with 35 rules",
        Some(include_dir!("$CARGO_MANIFEST_DIR/workflows/airline"))
    ),
];

pub(crate) fn names() -> PossibleValuesParser {
    PossibleValuesParser::new(TEMPLATES.iter().map(|it| PossibleValue::new(it.name).help(it.about)))
}

impl Template {
    fn files(&self, root: &Path) -> Vec<(PathBuf, &[u8])> {
        let base = root.join(self.name);
        let own = [("ron", self.workflow), ("test.txt", self.tests)]
            .map(|(ending, text)| (base.with_extension(ending), text.as_bytes()));
        let others = self.folder.iter().flat_map(Dir::files).map(|file| (base.join(file.path()), file.contents()));
        own.into_iter().chain(others).collect()
    }
}

/// `made` gets each file as soon as it exists.
fn write<'a>(path: &'a Path, content: &[u8], made: &mut Vec<&'a Path>) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut file = File::create_new(path)?;
    made.push(path);
    file.write_all(content)
}

pub(crate) fn init(args: &args::Init) -> Result<(), Stop> {
    let Some(template) = TEMPLATES.iter().find(|it| args.name.as_deref() == Some(it.name)) else {
        TEMPLATES.iter().for_each(|it| print::out(&format!("wf init {:<9}{}", it.name, it.about)));
        return Ok(());
    };
    let files = template.files(args.folder.strip_prefix(".").unwrap_or(&args.folder));
    if let Some((taken, _)) = files.iter().find(|it| it.0.symlink_metadata().is_ok()) {
        return Err(Stop::Failed(format!("{} exists, so nothing was written; name another folder", taken.display())));
    }
    let mut made = Vec::new();
    for (path, content) in &files {
        if let Err(error) = write(path, content, &mut made) {
            // Half a workflow would keep the next try from running.
            made.iter().for_each(|it| _ = fs::remove_file(it));
            return Err(Stop::Failed(format!("cannot write {}: {error}", path.display())));
        }
    }
    files.iter().for_each(|it| print::out(&print::plain(&format!("wrote {}", it.0.display()))));
    let file = print::shell_word(&files.first().map(|it| it.0.display().to_string()).unwrap_or_default());
    let run = match template.name {
        "triage" => format!("echo '{TICKET}' | wf run {file} --json"),
        _ => format!("wf run {file}      talks to it"),
    };
    print::out(&print::plain(&format!(
        "\n{run}\nwf test {file}     runs its tests\nwf check {file}    proves its rules"
    )));
    Ok(())
}
