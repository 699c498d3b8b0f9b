//! Erasing sessions, on request or by age. A fork holds its original's text, and goes with it, as do memory and its copies.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::try_join_all;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;
use wf_engine::{Kind, Record};
use wf_history::{Status, customer_key};
use wf_lang::Name;
use wf_store::Marks;

use super::Line;
use super::copies::Spread;
use super::select::{Cursor, Traces};
use crate::index::Query;
use crate::parts::Parts;
use crate::{Authority, Code, Error, Worker, lock};

/// How long an erasure waits for the turns that its sessions have begun.
const PATIENCE: Duration = Duration::from_secs(10);
const DAY: Duration = Duration::from_secs(86_400);

/// One of `sessions`, `customer` and `older_than` says what to erase.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Erasure {
    pub sessions: Vec<Name>,
    /// The sessions that have accepted this value, and no other, for a name that is marked `customer`.
    pub customer: Option<String>,
    /// The sessions that have been at rest for this long, such as `90d`.
    pub older_than: Option<String>,
    /// Only tells what would be erased.
    pub dry_run: bool,
    /// The person behind the token, for the audit trail.
    pub by: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Erased {
    /// Forks included, and sessions that had recalled what these stored.
    pub erased: Vec<Name>,
    pub dry_run: bool,
    /// Sessions that stay, though they hold the customer's value somewhere.
    pub mentioned: Vec<Name>,
    /// Those of them that may be the customer's: the value was not accepted, or another customer's was too.
    #[serde(default)]
    pub doubtful: Vec<Name>,
    /// Those among the erased that went because they had recalled an erased record of memory.
    #[serde(default)]
    pub recalled: Vec<Name>,
    /// Sessions that stay with such a copy, because they are another customer's or have something pending.
    #[serde(default)]
    pub copies_left: Vec<Name>,
    /// Damaged sessions that stay, because nobody can tell whose or how old they are.
    pub unreadable: Vec<Name>,
    /// How many records of memory went with them.
    pub memories: usize,
    /// The notes of a vault that stay, because they cannot be read.
    pub broken_notes: Vec<String>,
}

enum Target {
    Sessions(Vec<Name>),
    Customer(String),
    /// Whatever has been at rest since before this time, in Unix milliseconds.
    Before(i64),
}

impl Target {
    fn kind(&self) -> &'static str {
        match self {
            Self::Sessions(_) => "id",
            Self::Customer(_) => "customer",
            Self::Before(_) => "age",
        }
    }

    /// Memory is meant to outlive its session, so by age a record goes by its own.
    fn takes(&self, record: &wf_memory::Record, sessions: &BTreeSet<Name>) -> bool {
        match self {
            Self::Before(since) => record.validated.as_millisecond() < *since,
            Self::Customer(customer) if customer_key(&record.subject) == customer_key(customer) => true,
            Self::Customer(_) | Self::Sessions(_) => sessions.contains(&record.session),
        }
    }
}

/// A fork that was cut early names only the session that it was copied from, and not that one's ancestors.
fn with_forks(sessions: &[Name], forks: &[(Name, Vec<Name>)]) -> BTreeSet<Name> {
    let mut all: BTreeSet<Name> = sessions.iter().cloned().collect();
    loop {
        let theirs =
            forks.iter().filter(|(fork, ancestors)| !all.contains(fork) && ancestors.iter().any(|it| all.contains(it)));
        let theirs: Vec<Name> = theirs.map(|it| it.0.clone()).collect();
        if theirs.is_empty() {
            return all;
        }
        all.extend(theirs);
    }
}

/// All that an erasure takes.
struct Plan {
    sessions: BTreeSet<Name>,
    /// Their ids.
    records: Vec<String>,
    spread: Spread,
}

/// Thaws when dropped.
struct Frozen<'a>(&'a Parts, Vec<Name>);

impl Drop for Frozen<'_> {
    fn drop(&mut self) {
        self.0.journal.sharing().iter().for_each(|sharing| self.1.drain(..).for_each(|it| drop(sharing.release(it))));
        lock(&self.0.inboxes).freeze(HashSet::new());
    }
}

impl Parts {
    async fn erase(&self, target: Target, by: String, dry_run: bool) -> Result<Erased, Error> {
        let _alone = self.journal.alone().await?;
        // A file that could not be written cannot be read either, until it has been opened again.
        if self.journal.store.health().is_err() {
            self.journal.store.use_spare_room().await?;
        }
        let (mut found, forks) = self.find(&target).await?;
        self.check_erasable(&mut found.theirs, &target).await?;
        let mut plan = self.plan(&found.theirs, &forks, &target).await?;
        let mut frozen = None;
        // A turn may have begun or ended since, and another session may have recalled something.
        while !dry_run
            && frozen.as_ref().is_none_or(|it: &Frozen<'_>| !plan.sessions.is_subset(&it.1.iter().cloned().collect()))
        {
            drop(frozen.take());
            frozen = Some(self.freeze(&plan.sessions).await?);
            self.check_erasable(&mut found.theirs, &target).await?;
            plan = self.plan(&found.theirs, &forks, &target).await?;
        }
        let (home, Plan { sessions: erased, records: ids, spread }) = (self.home()?, plan);
        let (sessions, memories) = (erased.len(), ids.len());
        if !dry_run && sessions + memories > 0 {
            let line = Line {
                at: self.journal.now(),
                by,
                chosen_by: target.kind().into(),
                sessions,
                memories,
                is_done: false,
            };
            // Memory first: once the sessions are gone, a second try could not find what came from them.
            let erase = async {
                home.forget(ids).await?;
                match sessions {
                    0 => Ok(()),
                    _ => Ok(self.journal.store.erase(erased.iter().cloned().collect()).await?),
                }
            };
            self.journal.store.use_spare_room().await?;
            self.journal.with_line(line, erase).await?;
            self.watchers.dismiss(|session| erased.contains(session));
            self.metrics.erased.inc_by(sessions as u64);
            tracing::info!(sessions, memories, "erased");
        }
        let (Traces { mut mentioned, mut doubtful, mut unreadable, .. }, mut copies_left) = (found, spread.left);
        for left in [&mut mentioned, &mut doubtful, &mut unreadable, &mut copies_left] {
            left.retain(|it| !erased.contains(it));
        }
        let (erased, recalled, broken_notes) = (erased.into_iter().collect(), spread.taken, home.broken().await);
        Ok(Erased { erased, dry_run, mentioned, doubtful, recalled, copies_left, unreadable, memories, broken_notes })
    }

    async fn plan(&self, chosen: &[Name], forks: &[(Name, Vec<Name>)], target: &Target) -> Result<Plan, Error> {
        let sessions = with_forks(chosen, forks);
        let taken = |it: &wf_memory::Record| target.takes(it, &sessions).then(|| it.clone());
        let records = self.home()?.find(&wf_memory::Query::default(), usize::MAX, taken).await?;
        let spread = match target {
            Target::Sessions(_) => self.spread(&sessions, &records, None).await?,
            Target::Customer(customer) => self.spread(&sessions, &records, Some(customer)).await?,
            // A copy goes when its own session is old enough.
            Target::Before(_) => Spread::default(),
        };
        let ids: BTreeSet<String> = records.into_iter().map(|it| it.id).chain(spread.records.iter().cloned()).collect();
        Ok(Plan {
            sessions: with_forks(&[chosen, &spread.taken].concat(), forks),
            records: ids.into_iter().collect(),
            spread,
        })
    }

    /// What the target means, and every fork with its ancestors.
    async fn find(&self, target: &Target) -> Result<(Traces, Vec<(Name, Vec<Name>)>), Error> {
        let (mut found, mut forks) = (Traces::default(), Vec::new());
        let mut cursor = match target {
            Target::Before(_) => Cursor::all(),
            _ => Cursor::among(self, &Query::forks()).await?,
        };
        match target {
            Target::Sessions(sessions) => {
                found.theirs.clone_from(sessions);
                self.check_sessions(&mut found.theirs).await?;
            }
            Target::Customer(customer) => found = self.traces(customer).await?,
            Target::Before(_) => {}
        }
        while let Some(session) = cursor.next(self).await? {
            match self.journal.latest(&session).await {
                Ok(Some((marks, record))) => {
                    if let Target::Before(since) = target
                        && self.is_at_rest(&session, marks, &record, *since).await
                    {
                        found.theirs.push(session.clone());
                    }
                    forks.extend(Some((session, record.ancestors)).filter(|it| !it.1.is_empty()));
                }
                Err(error) if error.code != Code::SessionDamaged => return Err(error),
                Err(_) if !found.unreadable.contains(&session) => found.unreadable.push(session),
                Ok(None) | Err(_) => {}
            }
        }
        Ok((found, forks))
    }

    /// The journal may be the only trace of money that has moved. By age, such a session is left; otherwise it is refused.
    async fn check_erasable(&self, sessions: &mut Vec<Name>, target: &Target) -> Result<(), Error> {
        for session in std::mem::take(sessions) {
            tokio::task::yield_now().await;
            let latest = match self.journal.latest(&session).await {
                Err(error) if error.code == Code::SessionDamaged => None,
                latest => latest?,
            };
            let cause = match (latest, target) {
                (Some((marks, record)), Target::Before(since))
                    if !self.is_at_rest(&session, marks, &record, *since).await =>
                {
                    continue;
                }
                (Some((marks, _)), _) if marks.status == Status::Writing as u8 => "has a write in flight",
                (Some((marks, record)), _)
                    if record.ancestors.is_empty() && self.has_unknown_write(&session, marks).await =>
                {
                    "has a write whose outcome is unknown; settle it with `wf resolve`"
                }
                _ => {
                    sessions.push(session);
                    continue;
                }
            };
            return Err(Error::new(Code::WriteInFlight, format!("nothing was erased: session `{session}` {cause}")));
        }
        Ok(())
    }

    /// No timer, write or operator has yet to act on it.
    async fn is_at_rest(&self, session: &str, marks: Marks, latest: &Record, since: i64) -> bool {
        let is_owed = marks.open_intent || marks.deadline.is_some() || marks.status == Status::Operator as u8;
        !is_owed && self.journal.last_active(session, latest.time()).await.is_some_and(|time| time < since)
    }

    async fn has_unknown_write(&self, session: &Name, marks: Marks) -> bool {
        if !marks.open_intent {
            return marks.status == Status::Operator as u8;
        }
        // The status of a turn under way tells of that turn alone.
        let requests = self.journal.resume(session).await.ok().flatten().map(|live| live.session.requests());
        requests.iter().flatten().any(|it| it.kind == Kind::Operator)
    }

    /// Keeps further jobs from the sessions, on every worker, and waits for those that they have taken.
    async fn freeze(&self, sessions: &BTreeSet<Name>) -> Result<Frozen<'_>, Error> {
        lock(&self.inboxes).freeze(sessions.iter().cloned().collect());
        let (frozen, began) = (Frozen(self, sessions.iter().cloned().collect()), Instant::now());
        let mut unclaimed = frozen.1.clone();
        loop {
            let mut busy = lock(&self.inboxes).busy_and_frozen();
            if let Some(sharing) = self.journal.sharing().filter(|_| busy.is_none()) {
                let mut claimed = try_join_all(unclaimed.iter().map(|it| sharing.claim(it.clone()))).await?.into_iter();
                unclaimed.retain(|_| claimed.next() == Some(false));
                busy = unclaimed.first().cloned();
            }
            let Some(busy) = busy else { return Ok(frozen) };
            if began.elapsed() > PATIENCE {
                return Err(Error::new(Code::Busy, format!("nothing was erased: session `{busy}` is in a turn")));
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }

    fn before(&self, age: Duration) -> Target {
        Target::Before(
            self.journal.now().as_millisecond().saturating_sub(age.as_millis().try_into().unwrap_or(i64::MAX)),
        )
    }

    /// Finding them reads every session, so sessions are left to outstay their age by up to a thirtieth of it.
    pub(crate) async fn retain(self: Arc<Self>, age: Duration) {
        let every = (age / 30).clamp(Duration::from_secs(1), DAY);
        // A worker that is restarted daily has to get round to it too.
        tokio::time::sleep(every.min(Duration::from_secs(60))).await;
        loop {
            if let Err(error) = self.clone().erase_to_the_end(self.before(age), "retention".into(), false).await {
                tracing::error!("old sessions were not erased: {error}");
            }
            tokio::time::sleep(every).await;
        }
    }

    /// In a task of its own: were it dropped, its sessions would thaw while the store is still erasing them.
    async fn erase_to_the_end(self: Arc<Self>, target: Target, by: String, dry_run: bool) -> Result<Erased, Error> {
        tokio::spawn(async move { self.erase(target, by, dry_run).await }).await.map_err(Error::internal)?
    }
}

impl Worker {
    /// Afterwards nothing of the sessions can be read from the journal's file. It erases all of them, or none.
    pub async fn erase(&self, erasure: Erasure, authority: &Authority) -> Result<Erased, Error> {
        let Erasure { sessions, customer, older_than, dry_run, by } = erasure;
        let target = match (sessions.is_empty(), customer, older_than) {
            (false, None, None) => Target::Sessions(sessions),
            (true, Some(customer), None) => Target::Customer(customer),
            (true, None, Some(age)) => {
                let seconds = wf_lang::parse_duration(&age)
                    .filter(|it| *it >= 0)
                    .ok_or_else(|| Error::invalid("the age is not a time such as 90d or 12h"))?;
                self.parts.before(Duration::from_secs(seconds.unsigned_abs()))
            }
            _ => return Err(Error::invalid("give one of `sessions`, `customer` and `older_than`")),
        };
        self.parts.clone().erase_to_the_end(target, authority.checked_signature(by)?, dry_run).await
    }
}
