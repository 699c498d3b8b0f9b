//! How a workflow's tasks went in the last days.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use jiff::civil::Date;
use jiff::{Timestamp, ToSpan};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::Mutex;
use wf_history::{Tallies, Tally};
use wf_lang::{Name, Workflow};
use wf_store::Page;

use crate::{Error, Worker};

const MAX_DAYS: usize = 92;
/// Of all the worker's workflows together. Each is replayed once, and again when it has had another turn.
const MAX_SESSIONS: usize = 100_000;
const PAGE: usize = 1_000;

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Overview {
    /// The first and the last day, in the workflow's time zone.
    #[schemars(with = "String")]
    pub from: Date,
    #[schemars(with = "String")]
    pub to: Date,
    /// Only the latest 100,000 sessions are counted. If there are more, this day and those before it lack some.
    #[schemars(with = "Option<String>")]
    pub incomplete_until: Option<Date>,
    /// One for each day and flow on which something happened, on any version. Forks do not count.
    pub tallies: Vec<Tally>,
}

/// What each session adds, by the sequence of its latest record.
#[derive(Default)]
pub(crate) struct Counted(Mutex<HashMap<u64, Session>>);

struct Session {
    workflow: Name,
    last_active: Option<Timestamp>,
    /// `None` until it has been asked for, since it takes a replay.
    tallies: Option<Vec<Tally>>,
}

impl Worker {
    pub async fn overview(&self, workflow: &Workflow, days: usize) -> Result<Overview, Error> {
        let (journal, day_of) = (&self.parts.journal, |time| workflow.time_zone.to_datetime(time).date());
        let to = day_of(journal.now());
        let from = to.saturating_sub((Error::within("days", days, MAX_DAYS)? as i64 - 1).days());
        let mut counted = self.parts.counted.0.lock().await;
        let (mut sums, mut listed, mut reached) = (Tallies::default(), HashSet::new(), None);
        let mut page = Page { statuses: vec![], before: None, limit: PAGE };
        // An old session does not end the search, since an import puts such ones first.
        while listed.len() < MAX_SESSIONS
            && let Some(found) = journal.latest_records(&mut page).await?
        {
            for stored in found {
                listed.insert(stored.sequence);
                let session = match counted.entry(stored.sequence) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(place) => {
                        let Ok(latest) = journal.decode(&stored) else { continue };
                        let last_active = journal
                            .last_active(&stored.session, latest.time())
                            .await
                            .and_then(|it| Timestamp::from_millisecond(it).ok());
                        place.insert(Session { workflow: latest.workflow, last_active, tallies: None })
                    }
                };
                reached = session.last_active.map(day_of);
                if session.workflow != workflow.name || reached.is_some_and(|it| it < from) {
                    continue;
                }
                if session.tallies.is_none() {
                    let recording = self.parts.versions.marked_if_readable(&stored.session).await?;
                    session.tallies = recording.map(|it| it.tallies());
                    tokio::task::yield_now().await;
                }
                session.tallies.iter().flatten().filter(|it| it.date >= from).for_each(|it| sums.add(it));
            }
            tokio::task::yield_now().await;
        }
        counted.retain(|sequence, _| listed.contains(sequence));
        let incomplete_until = reached.filter(|it| listed.len() >= MAX_SESSIONS && *it >= from);
        Ok(Overview { from, to, incomplete_until, tallies: sums.finish() })
    }
}
