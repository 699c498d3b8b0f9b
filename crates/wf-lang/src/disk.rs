//! Loading a workflow from its files. Nothing else in this crate does IO.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::{LoadError, MAX_FILE_BYTES, Workflow};

#[derive(Debug, thiserror::Error)]
pub enum LoadFailure {
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Invalid(LoadError),
}

/// Loads and checks a workflow file and all that it names.
pub fn load_workflow(path: &Path) -> Result<Workflow, LoadFailure> {
    Files::default().load(path)
}

/// The files that loading a workflow read or looked for, as they were just before.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Files(Vec<(PathBuf, Option<[i64; 4]>)>);

/// It follows links, so a deploy that swaps one is a change too.
fn state(path: &Path) -> Option<[i64; 4]> {
    let file = std::fs::metadata(path).ok()?;
    Some([file.ino() as i64, file.len() as i64, file.ctime(), file.ctime_nsec()])
}

impl Files {
    /// [`load_workflow`], which also notes the files here.
    pub fn load(&mut self, path: &Path) -> Result<Workflow, LoadFailure> {
        self.0.clear();
        let mut read = |path: PathBuf| {
            self.0.push((path.clone(), state(&path)));
            read_source(File::open(path)?)
        };
        let bytes = read(path.to_owned()).map_err(|cause| LoadFailure::Unreadable { path: path.to_owned(), cause })?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let loaded =
            crate::load(&name, &bytes, &mut |named| read(folder.join(named)).map_err(|error| error.to_string()));
        let mut workflow = loaded.map_err(|error| LoadFailure::Invalid(error.within(folder)))?;
        workflow.home = std::path::absolute(Path::new(".").join(folder)).ok();
        Ok(workflow)
    }

    /// The same files as they are now.
    pub fn now(&self) -> Self {
        Self(self.0.iter().map(|(path, _)| (path.clone(), state(path))).collect())
    }
}

/// Stops one byte over [`MAX_FILE_BYTES`], which is enough for the file to be refused.
pub fn read_source(from: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    from.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
