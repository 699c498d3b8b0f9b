//! A copy of a session to try things in.

use schemars::JsonSchema;
use serde::Deserialize;
use wf_engine::Turn;

use crate::job::Job;
use crate::{Error, Worker, random_id};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Fork {
    /// The last turn to copy; the latest by default.
    pub at: Option<u64>,
    /// The copy's id; a random one by default.
    pub session: Option<String>,
}

impl Worker {
    /// The copy inherits no consent and sends no write. Its first turn of its own puts the pending question again.
    pub async fn fork(&self, original: &str, Fork { at, session }: Fork) -> Result<Turn, Error> {
        let session = session.map_or_else(|| random_id(4).map(|id| format!("fork-{id}")), Ok)?;
        let (worker, original) = (self.clone(), original.to_owned());
        let copy = async move {
            let _alone = worker.parts.journal.alone().await?;
            let mut recording = worker.parts.journal.recording(&original).await?;
            recording.cut_after(at)?;
            // Neither the original's backlog nor its token is the copy's.
            recording.records.retain(|(_, record)| !record.steps.is_empty());
            recording
                .records
                .iter_mut()
                .for_each(|(_, record)| (record.dequeued, record.copied, record.token) = (false, false, None));
            worker.ask(&session, Ok(Job::Fork(recording))).await
        };
        // In a task of its own, so that the lock is held until the copy is on disk.
        tokio::spawn(copy).await.map_err(Error::internal)?
    }
}
