//! A copy of the data folder that a worker can be started on.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wf_store::RedbStore;

use crate::journal::Journal;
use crate::parts::Parts;
use crate::restores::mark_backup;
use crate::{Code, Error, JOURNAL_FILE, Worker};

impl Parts {
    async fn prepare_copy(&self, copy: &Journal, made: i64) -> Result<(), Error> {
        mark_backup(&*copy.store, made).await?;
        for session in copy.store.open_intents().await? {
            let live = match copy.resume(&session).await {
                // It will send nothing in any case.
                Err(error) if error.code == Code::SessionDamaged => None,
                live => live?,
            };
            if let Some(append) = live.map_or(Ok(None), |mut live| live.disown(&session, self.journal.now()))? {
                copy.store.append(append).await?;
            }
        }
        Ok(())
    }
}

impl Worker {
    /// The journal as of one commit, in a file that has no name. A write that was in flight has an unknown outcome in it.
    pub async fn backup(&self) -> Result<File, Error> {
        let _alone = self.parts.journal.alone().await?;
        let made = self.parts.journal.now().as_millisecond();
        let backup = self.parts.journal.store.backup().await?;
        let (path, masters) = (backup.path().to_owned(), self.parts.masters.clone());
        let store =
            tokio::task::spawn_blocking(move || RedbStore::open(&path, &masters)).await.map_err(Error::internal)??;
        let copy = Journal::new(Arc::new(store), self.parts.journal.clock.clone());
        self.parts.prepare_copy(&copy, made).await?;
        copy.store.close().await?;
        File::open(backup.path())
            .map_err(|error| Error::new(Code::Unavailable, format!("the copy cannot be read: {error}")))
    }
}

fn is_database(path: &Path) -> bool {
    let mut header = [0; 16];
    File::open(path).and_then(|mut file| file.read_exact(&mut header)).is_ok() && header == *b"SQLite format 3\0"
}

/// By their paths within `data`. A folder with a journal of its own is an earlier backup.
fn databases(data: &Path, within: &Path) -> io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(data.join(within))? {
        let entry = entry?;
        let (path, name) = (entry.path(), within.join(entry.file_name()));
        if entry.file_type()?.is_dir() && !path.join(JOURNAL_FILE).exists() {
            found.extend(databases(data, &name)?);
        } else if path.is_file() && is_database(&path) && path.extension().is_none_or(|it| it != "draft") {
            found.push(name);
        }
    }
    found.sort();
    Ok(found)
}

/// Copies the SQLite files of a data folder, also while a worker writes them. Gives their paths within it.
pub fn copy_databases(data: &Path, to: &Path) -> Result<Vec<PathBuf>, Error> {
    let failed = |path: &Path, cause: String| Error::new(Code::Unavailable, format!("{}: {cause}", path.display()));
    let names = databases(data, Path::new("")).map_err(|error| failed(data, error.to_string()))?;
    for name in &names {
        let (source, copy) = (data.join(name), to.join(name));
        copy.parent().map_or(Ok(()), fs::create_dir_all).map_err(|error| failed(to, error.to_string()))?;
        wf_tools::copy_database(&source, &copy).map_err(|cause| failed(&source, cause.to_string()))?;
    }
    Ok(names)
}
