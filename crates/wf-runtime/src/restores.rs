//! A session from a backup or an export knows nothing of what its original went on to write.
//!
//! So for a while its writes are sent only to a tool that is sure to know them by their keys. Any other has an unknown
//! outcome, until an operator has looked.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use wf_engine::{Call, Copied, Event, Outcome, digest};
use wf_history::Recording;
use wf_store::{Page, Store};
use wf_tools::Toolbox;

use crate::Error;
use crate::journal::Journal;
use crate::live::Live;
use crate::random::random_id;

const SETTING: &str = "restores";
const LINEAGE: &str = "lineage";
const LINEAGE_PAUSE: Duration = Duration::from_secs(10);
/// For this long after a restore, a new task may be a customer asking again for what the original did.
const DOUBT_MILLIS: i64 = 24 * 3_600_000;

/// A backup that this journal descends from. Times are Unix milliseconds.
#[derive(Serialize, Deserialize)]
struct Restore {
    made: i64,
    first_turn: Option<i64>,
}

async fn read(store: &dyn Store) -> Result<Vec<Restore>, Error> {
    store.setting(SETTING).await?.map_or(Ok(Vec::new()), |text| serde_json::from_str(&text).map_err(Error::internal))
}

async fn write(store: &dyn Store, restores: &[Restore]) -> Result<(), Error> {
    Ok(store.put_setting(SETTING, Some(&serde_json::json!(restores).to_string())).await?)
}

/// Marks all of a backup's sessions at once. Each finds out at its next turn.
pub(crate) async fn mark_backup(copy: &dyn Store, made: i64) -> Result<(), Error> {
    let mut restores = read(copy).await?;
    restores.push(Restore { made, first_turn: None });
    write(copy, &restores).await
}

/// Marks the last record of a session that is imported at `now`.
pub(crate) fn mark_import(recording: &mut Recording, now: i64) {
    let made = last_turn(recording);
    let Some((_, last)) = recording.records.last_mut() else { return };
    let is_of_format_1 = last.is_of_format_1();
    last.copy = Some(copied_again(
        last.copy.take(),
        Copied { made, until: now + DOUBT_MILLIS, is_of_format_1, ..Copied::default() },
    ));
}

/// Takes out what is this journal's own, and a mark that the next import would only make again.
pub(crate) fn unmark_export(recording: &mut Recording) {
    let made = last_turn(recording);
    for (_, record) in &mut recording.records {
        record.restores = 0;
        record.copy.take_if(|copy| !copy.has_run && copy.made == made);
    }
}

/// Whatever its original wrote that an export lacks, it wrote after this.
fn last_turn(recording: &Recording) -> i64 {
    recording.records.iter().rev().find_map(|(_, record)| record.time()).unwrap_or_default()
}

/// What an operator found out about the earlier original says nothing of the later one.
fn copied_again(earlier: Option<Copied>, later: Copied) -> Copied {
    let Some(earlier) = earlier else { return later };
    Copied {
        made: earlier.made.min(later.made),
        is_of_format_1: earlier.is_of_format_1 || later.is_of_format_1,
        ..later
    }
}

pub(crate) struct Restores {
    journal: Arc<Journal>,
    tools: Arc<Toolbox>,
    count: AtomicUsize,
}

impl Restores {
    pub(crate) fn new(journal: Arc<Journal>, tools: Arc<Toolbox>) -> Self {
        Self { journal, tools, count: AtomicUsize::new(0) }
    }

    /// How many times the journal has been restored from a backup.
    pub(crate) fn count(&self) -> usize {
        self.count.load(Ordering::Relaxed)
    }

    /// Before any turn. A database that was restored by its own means gets the mark that `wf backup` gives a copy.
    pub(crate) async fn read_count(&self) -> Result<(), Error> {
        let store = &*self.journal.store;
        if let Some(sharing) = self.journal.sharing() {
            let lineage = sharing.lineage().await?;
            if store.setting(LINEAGE).await?.as_ref() != Some(&lineage) {
                let _alone = self.journal.alone().await?;
                if store.setting(LINEAGE).await?.is_some_and(|known| known != lineage) {
                    tracing::warn!(
                        "the database has been restored, so writes that may be repeats wait for an operator"
                    );
                    mark_backup(store, self.latest_turn().await?).await?;
                }
                store.put_setting(LINEAGE, Some(&lineage)).await?;
            }
        }
        self.count.store(read(store).await?.len(), Ordering::Relaxed);
        Ok(())
    }

    /// The time of the journal's latest record, or 0 if that cannot be told.
    async fn latest_turn(&self) -> Result<i64, Error> {
        let latest = self.journal.store.sessions(Page { statuses: vec![], before: None, limit: 1 }).await?;
        let Some(stored) = latest.into_iter().flatten().next() else { return Ok(0) };
        let time = self.journal.decode(&stored).ok().and_then(|it| it.time());
        Ok(self.journal.last_active(&stored.session, time).await.unwrap_or(0))
    }

    /// A database that changes under running workers has failed over, and the next to start must not take that for a restore.
    pub(crate) async fn follow_failovers(self: Arc<Self>) {
        while let Some(sharing) = self.journal.sharing() {
            tokio::time::sleep(LINEAGE_PAUSE).await;
            if let Ok(lineage) = sharing.lineage().await {
                let _ = self.journal.set(LINEAGE, Some(&lineage)).await;
            }
        }
    }

    /// Brings up to date whether the session is a copy. Gives the event that goes before a copy's first turn.
    pub(crate) async fn note(&self, live: &mut Live) -> Result<Option<Event>, Error> {
        let now = self.journal.now().as_millisecond();
        if live.session.is_open() && live.restores < self.count() {
            let copied = Box::pin(self.copied_since(live.restores, now)).await?;
            live.copy = Some(copied_again(live.copy.take(), copied));
        }
        live.restores = live.restores.max(self.count());
        let is_first_turn = live.copy.as_mut().is_some_and(|copy| !std::mem::replace(&mut copy.has_run, true));
        live.copy.take_if(|copy| now > copy.until && live.session.is_between_tasks());
        is_first_turn.then(|| Ok(Event::Copied { nonce: random_id(16)? })).transpose()
    }

    /// For a session that has had no turn since the journal had been restored `known` times.
    async fn copied_since(&self, known: usize, now: i64) -> Result<Copied, Error> {
        let mut restores = read(&*self.journal.store).await?;
        let first_turn = restores.last().and_then(|it| it.first_turn);
        if let (None, Some(last)) = (first_turn, restores.last_mut()) {
            last.first_turn = Some(now);
            write(&*self.journal.store, &restores).await?;
        }
        let made = restores.get(known).map_or(0, |it| it.made);
        Ok(Copied { made, until: first_turn.unwrap_or(now) + DOUBT_MILLIS, ..Copied::default() })
    }

    /// The outcome that a write gets without being sent, if the session's original may have made it unknown to the tool.
    pub(crate) fn doubted_outcome(&self, live: &Live, call: &Call) -> Option<Outcome> {
        let (copy, key, tool) = (live.copy.as_ref()?, call.key.as_ref()?, live.workflow.tools.get(&call.tool)?);
        let ends = self.journal.now().as_millisecond() + tool.timeout_seconds * 1000;
        let remembers_key =
            tool.write.as_ref()?.idempotent_for.is_some_and(|seconds| ends <= copy.made + seconds * 1000);
        let has_same_key = !copy.is_of_format_1 || live.session.is_format_1_key(key);
        let is_safe = remembers_key && has_same_key
            || self.tools.is_copied_with_journal(&live.workflow, tool)
            || copy.cleared.contains(&digest(&(&call.tool, &call.args)));
        let cause =
            "it was not sent, since the session is from a backup or an export, and its original may have made it";
        (!is_safe).then(|| Outcome::Unknown(cause.into()))
    }
}

impl Live {
    /// An operator has found that nobody made this request's write, so the copy may.
    pub(crate) fn clear_doubt(&mut self, request: &str) {
        let request = self.session.requests().into_iter().find(|it| it.id == request);
        if let Some((copy, request)) = self.copy.as_mut().zip(request) {
            copy.cleared.push(digest(&(&request.tool, &request.args)));
        }
    }
}
