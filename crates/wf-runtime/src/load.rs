use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use wf_lang::{LoadError, MAX_FILE_BYTES, Workflow};

#[derive(Debug, thiserror::Error)]
pub enum LoadFailure {
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Invalid(LoadError),
}

/// Loads and checks a workflow file and all that it names.
pub fn load_workflow(path: &Path) -> Result<Workflow, LoadFailure> {
    let bytes = read(path).map_err(|cause| LoadFailure::Unreadable { path: path.to_owned(), cause })?;
    let folder = path.parent().unwrap_or(Path::new(""));
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    wf_lang::load(&name, &bytes, &mut |named| read(&folder.join(named)).map_err(|error| error.to_string()))
        .map_err(|error| LoadFailure::Invalid(error.within(folder)))
}

/// One byte over the limit is enough for the loader to refuse the file.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
