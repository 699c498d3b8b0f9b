//! Finding and reading a workflow's scripts.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use crate::script::MAX_SCRIPT_BYTES;

use crate::Error;

const ENDING: &str = ".test.txt";

fn unreadable(path: &Path) -> impl Fn(io::Error) -> Error {
    |cause| Error::Unreadable { path: path.to_owned(), cause }
}

/// Where the scripts of `refund.ron` are looked for: `refund.test.txt`, and the folder `refund`.
pub(crate) fn places(workflow: &Path) -> (PathBuf, PathBuf) {
    (workflow.with_extension(&ENDING[1..]), workflow.with_extension(""))
}

pub(crate) fn find(workflow: &Path) -> Result<Vec<PathBuf>, Error> {
    let (beside, folder) = places(workflow);
    let mut found: Vec<PathBuf> = match fs::read_dir(&folder) {
        Ok(entries) => entries.map(|it| Ok(it?.path())).collect::<Result<_, _>>().map_err(unreadable(&folder))?,
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => vec![],
        Err(error) => return Err(unreadable(&folder)(error)),
    };
    found.retain(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        // Editors keep their locks and drafts under such names.
        name.ends_with(ENDING) && !name.starts_with(['.', '~'])
    });
    found.sort();
    // A broken link counts, so that it is reported.
    Ok(beside.symlink_metadata().is_ok().then_some(beside).into_iter().chain(found).collect())
}

/// One byte over the limit is enough for the parser to refuse the file.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_SCRIPT_BYTES as u64 + 1).read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(unreadable(path))
}
