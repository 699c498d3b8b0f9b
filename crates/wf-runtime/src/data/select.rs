//! Going through the sessions that a request means.

use schemars::JsonSchema;
use serde::Deserialize;
use wf_history::{LeftOut, Ownership, Recording};
use wf_lang::Name;
use wf_store::Span;

use crate::index::Query;
use crate::list::escaped;
use crate::parts::Parts;
use crate::{Code, Error};

/// A store gives names in an order of its own, so up to this many come sorted.
const PAGE: usize = 100_000;
const NAMES_AT_ONCE: usize = 256;

/// With neither field, every session.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Selection {
    /// At least one.
    pub sessions: Option<Vec<Name>>,
    /// The sessions that have accepted this value, and no other, for a name that is marked `customer`.
    pub customer: Option<String>,
}

#[derive(Default)]
pub(crate) struct Cursor {
    page: std::vec::IntoIter<Name>,
    /// Where the store's next page begins; `None` once there is none.
    after: Option<Option<Name>>,
    pub(super) left_out: LeftOut,
}

/// What a search of every session found out about a customer.
#[derive(Default)]
pub(super) struct Traces {
    pub(super) theirs: Vec<Name>,
    /// They are not theirs, and hold the text.
    pub(super) mentioned: Vec<Name>,
    /// Those of them that hold it under a marked name.
    pub(super) doubtful: Vec<Name>,
    pub(super) unreadable: Vec<Name>,
}

impl Cursor {
    pub(super) fn all() -> Self {
        Self { after: Some(None), ..Self::default() }
    }

    /// The sessions that may match.
    pub(crate) async fn among(parts: &Parts, query: &Query) -> Result<Self, Error> {
        Ok(Self { page: Vec::from_iter(parts.journal.candidates(query).await?).into_iter(), ..Self::default() })
    }

    pub(crate) async fn over(parts: &Parts, Selection { sessions, customer }: Selection) -> Result<Self, Error> {
        let sessions = match (sessions, customer) {
            (None, None) => return Ok(Self::all()),
            (Some(_), Some(_)) => return Err(Error::invalid("name either `sessions` or a `customer`")),
            // A search that found nobody must not hand over everybody.
            (Some(sessions), None) if sessions.is_empty() => {
                return Err(Error::invalid("`sessions` is empty; leave it out for all"));
            }
            (Some(mut sessions), None) => parts.check_sessions(&mut sessions).await.map(|()| sessions)?,
            (None, Some(customer)) => {
                let Traces { theirs, doubtful, unreadable, .. } = parts.traces(&customer).await?;
                return Ok(Self { page: theirs.into_iter(), after: None, left_out: LeftOut { doubtful, unreadable } });
            }
        };
        Ok(Self { page: sessions.into_iter(), ..Self::default() })
    }

    pub(crate) async fn next(&mut self, parts: &Parts) -> Result<Option<Name>, Error> {
        // Reading the journal never waits, so a long walk would keep turns from its thread.
        tokio::task::yield_now().await;
        if let Some(after) = self.after.take_if(|_| self.page.len() == 0) {
            let (mut page, mut last) = (Vec::new(), after);
            while page.len() < PAGE
                && let names = parts.journal.store.names(last.as_deref(), NAMES_AT_ONCE).await?
                && !names.is_empty()
            {
                last = names.last().cloned();
                page.extend(names);
                tokio::task::yield_now().await;
            }
            page.sort_unstable();
            (self.after, self.page) = ((page.len() >= PAGE).then_some(last), page.into_iter());
        }
        Ok(self.page.next())
    }

    /// Up to `most` sessions, and none only at the end.
    pub(crate) async fn next_few(&mut self, parts: &Parts, most: usize) -> Result<Vec<Name>, Error> {
        Ok(self.next(parts).await?.into_iter().chain(&mut self.page).take(most).collect())
    }
}

impl Parts {
    /// Refuses a name that no session has, and drops repeats. A damaged session exists too.
    pub(super) async fn check_sessions(&self, sessions: &mut Vec<Name>) -> Result<(), Error> {
        sessions.sort();
        sessions.dedup();
        for session in sessions {
            match self.journal.latest(session).await {
                Ok(None) => return Err(Error::no_session(session)),
                Err(error) if error.code != Code::SessionDamaged => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) async fn traces(&self, customer: &str) -> Result<Traces, Error> {
        let sought = Some(escaped(&customer.trim().to_lowercase())).filter(|it| !it.is_empty());
        let sought = &sought.ok_or_else(|| Error::invalid("`customer` is empty"))?;
        let (query, mut is_marked) = Query::customer(self, customer).await?;
        let (mut cursor, mut traces) = (Cursor::among(self, &query).await?, Traces::default());
        while let Some(session) = cursor.next(self).await? {
            let read = async {
                let stored = self.journal.store.read(&session, Span::All).await?;
                Ok::<_, Error>((self.journal.decode_all(&stored).await?, stored))
            };
            let (records, stored) = match read.await {
                Err(error) if error.code == Code::SessionDamaged => {
                    traces.unreadable.push(session);
                    continue;
                }
                read => read?,
            };
            let Some((workflow, _)) = records.last() else { continue };
            let current = self.versions.current(&workflow.name).await?;
            let verdict =
                Recording { session: session.clone(), records, current }.customers().map(|it| it.ownership(customer));
            is_marked = is_marked.max(Some(verdict.is_some()));
            if verdict == Some(Ownership::Theirs) {
                traces.theirs.push(session);
            } else if verdict == Some(Ownership::Doubtful) {
                traces.doubtful.push(session.clone());
                traces.mentioned.push(session);
            } else if stored.iter().any(|it| String::from_utf8_lossy(&it.payload).to_lowercase().contains(sought)) {
                traces.mentioned.push(session);
            }
        }
        if is_marked == Some(false) {
            let message =
                "no workflow says who the customer is: mark a slot or a session value, as in \"customer Email\"";
            return Err(Error::invalid(message));
        }
        Ok(traces)
    }
}
