//! The line that each erasure leaves in the journal. It names no session and no customer.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use wf_history::{AuditEntry, Deed};

use crate::Error;
use crate::journal::Journal;

const COUNT: &str = "erasures";

#[derive(Serialize, Deserialize)]
pub(crate) struct Line {
    pub(crate) at: Timestamp,
    pub(crate) by: String,
    /// `id`, `customer`, `subject` or `age`.
    pub(crate) chosen_by: String,
    pub(crate) sessions: usize,
    pub(crate) memories: usize,
    pub(crate) is_done: bool,
}

impl Journal {
    async fn count_erasures(&self) -> Result<u64, Error> {
        Ok(self.store.setting(COUNT).await?.and_then(|it| it.parse().ok()).unwrap_or(0))
    }

    /// The line is on disk first, so that not even a crash leaves an erasure without one. The caller is `alone`.
    pub(crate) async fn with_line(
        &self,
        line: Line,
        erase: impl Future<Output = Result<(), Error>>,
    ) -> Result<(), Error> {
        let (number, store) = (self.count_erasures().await?, &self.store);
        let (name, text) = (format!("{COUNT}/{number}"), |line: &Line| serde_json::json!(line).to_string());
        store.put_setting(&name, Some(&text(&line))).await?;
        store.put_setting(COUNT, Some(&(number + 1).to_string())).await?;
        erase.await?;
        Ok(store.put_setting(&name, Some(&text(&Line { is_done: true, ..line }))).await?)
    }

    pub(crate) async fn erasures(&self) -> Result<Vec<AuditEntry>, Error> {
        let mut entries = Vec::new();
        for number in 0..self.count_erasures().await? {
            let text = self.store.setting(&format!("{COUNT}/{number}")).await?.unwrap_or_default();
            let (line, mut entry): (Line, _) =
                (serde_json::from_str(&text).map_err(Error::internal)?, AuditEntry::default());
            (entry.at, entry.kind, entry.by) = (line.at, Deed::Erasure, Some(line.by));
            entry.args =
                serde_json::json!({"chosen_by": line.chosen_by, "sessions": line.sessions, "memories": line.memories});
            entry.outcome = if line.is_done { "ok" } else { "begun" }.into();
            entries.push(entry);
        }
        Ok(entries)
    }
}
