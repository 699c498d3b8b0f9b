//! `wf fmt`.

use std::collections::{HashSet, VecDeque};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use wf_format::{Formatted, format_file};
use wf_lang::{FileText, read_source};

use crate::replace::replace;
use crate::{Stop, args, print, use_colour};

const STDIN: &str = "<stdin>";

#[derive(Default)]
struct Run {
    only_checks: bool,
    /// Each file is taken once, however many workflows include it.
    seen: HashSet<PathBuf>,
    has_finding: bool,
    /// How many files could not be read or written.
    failed: usize,
}

pub(crate) fn fmt(args: &args::Fmt) -> Result<(), Stop> {
    let mut run = Run { only_checks: args.check, ..Run::default() };
    if args.files.iter().any(|it| it.as_os_str() == "-") {
        if args.files.len() > 1 {
            return Err(Stop::Failed("- stands for stdin, and cannot be given with files".into()));
        }
        run.stdin()?;
    } else {
        args.files.iter().for_each(|file| run.workflow(file));
    }
    match run {
        Run { failed: 1.., .. } => {
            Err(Stop::Failed(format!("{} could not be formatted", print::count(run.failed, "file"))))
        }
        Run { has_finding: true, .. } => Err(Stop::Finding),
        _ => Ok(()),
    }
}

impl Run {
    fn stdin(&mut self) -> Result<(), Stop> {
        let bytes = read_source(io::stdin())?;
        match self.formatted(Path::new(""), STDIN, &bytes) {
            Some(new) if !self.only_checks => print::file(&new.bytes)?,
            Some(new) if new.bytes != bytes => self.report_difference(Path::new(STDIN), &bytes, &new.bytes),
            _ => {}
        }
        Ok(())
    }

    /// The file, and all that it names. One that fails does not stop the others.
    fn workflow(&mut self, root: &Path) {
        let folder = root.parent().unwrap_or(Path::new(""));
        let mut waiting =
            VecDeque::from([(root.to_owned(), root.file_name().unwrap_or_default().to_string_lossy().into_owned())]);
        while let Some((path, name)) = waiting.pop_front() {
            match self.file(&path, folder, &name) {
                Ok(named) => waiting.extend(named.into_iter().map(|name| (folder.join(&name), name))),
                Err(cause) => {
                    print::err(&print::plain(&format!("error: {cause}")));
                    self.failed += 1;
                }
            }
        }
    }

    /// Gives the files that it names. `name` is its path from `folder`, as theirs are.
    fn file(&mut self, path: &Path, folder: &Path, name: &str) -> Result<Vec<String>, String> {
        let cannot = |verb: &str, cause: io::Error| format!("cannot {verb} {}: {cause}", path.display());
        if !self.seen.insert(fs::canonicalize(path).map_err(|cause| cannot("read", cause))?) {
            return Ok(Vec::new());
        }
        let bytes = File::open(path).and_then(read_source).map_err(|cause| cannot("read", cause))?;
        let Some(new) = self.formatted(folder, name, &bytes) else { return Ok(Vec::new()) };
        if new.bytes != bytes && self.only_checks {
            self.report_difference(path, &bytes, &new.bytes);
        } else if new.bytes != bytes {
            replace(path, &new.bytes).map_err(|cause| cannot("write", cause))?;
            print::out(&print::plain(&format!("formatted {}", path.display())));
        }
        Ok(new.named)
    }

    fn formatted(&mut self, folder: &Path, name: &str, bytes: &[u8]) -> Option<Formatted> {
        let result = format_file(name, bytes);
        self.has_finding |= result.is_err();
        result.map_err(|error| print::err(&error.within(folder).render(use_colour(&io::stderr())))).ok()
    }

    fn report_difference(&mut self, path: &Path, old: &[u8], new: &[u8]) {
        let [old, new] = [old, new].map(|bytes| FileText::decode(bytes).text);
        let same = old.split_inclusive('\n').zip(new.split_inclusive('\n')).take_while(|(old, new)| old == new).count();
        // If only line ends differ, no line is to blame.
        let line = if old == new { 1 } else { same + 1 };
        print::out(&print::plain(&format!("{}:{line}: not formatted", path.display())));
        self.has_finding = true;
    }
}
