//! A copy of the journal that a worker can be started on.

use std::fs::File;
use std::sync::Arc;

use wf_store::RedbStore;

use crate::journal::Journal;
use crate::restores::mark_backup;
use crate::worker::Shared;
use crate::{Code, Error, Worker};

impl Shared {
    async fn prepare_copy(&self, copy: &Journal, made: i64) -> Result<(), Error> {
        mark_backup(&*copy.store, made).await?;
        for session in copy.store.open_intents().await? {
            let live = match copy.resume(&session).await {
                // It will send nothing in any case.
                Err(error) if error.code == Code::SessionDamaged => None,
                live => live?,
            };
            if let Some(append) = live.map_or(Ok(None), |mut live| live.disown(&session, self.now()))? {
                copy.store.append(append).await?;
            }
        }
        Ok(())
    }
}

impl Worker {
    /// The journal as of one commit, in a file that has no name. A write that was in flight has an unknown outcome in it.
    pub async fn backup(&self) -> Result<File, Error> {
        let _alone = self.shared.alone().await?;
        let made = self.shared.now().as_millisecond();
        let backup = self.shared.journal.store.backup().await?;
        let path = backup.path().to_owned();
        let store = tokio::task::spawn_blocking(move || RedbStore::open(&path)).await.map_err(Error::internal)??;
        let copy = Journal::new(Arc::new(store));
        self.shared.prepare_copy(&copy, made).await?;
        copy.store.close().await?;
        File::open(backup.path())
            .map_err(|error| Error::new(Code::Unavailable, format!("the copy cannot be read: {error}")))
    }
}
