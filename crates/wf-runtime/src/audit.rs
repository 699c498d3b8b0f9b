//! The audit trail of all sessions, in the order of time.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wf_history::{AuditEntry, Deed, Sight, Unreadable};
use wf_lang::{Name, Usage};

use crate::data::Cursor;
use crate::index::Query;
use crate::{Code, Error, Selection, Worker};

const DEFAULT_LIMIT: usize = 1_000;
pub const MAX_AUDIT_PAGE: usize = 100_000;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct AuditFilter {
    pub session: Option<Name>,
    /// What this agent did, and what was done on its behalf.
    pub agent: Option<Name>,
    pub tool: Option<Name>,
    /// From this time on: `2026-03-31T12:00:00Z`, a date in UTC, or an age such as `7d`.
    pub since: Option<String>,
    /// Before this time.
    pub until: Option<String>,
    /// The `next` of the page before.
    pub after: Option<String>,
    /// 1,000 by default, and at most 100,000.
    #[schemars(range(min = 1, max = MAX_AUDIT_PAGE))]
    pub limit: Option<usize>,
    /// Shows the sensitive values.
    pub reveal: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Audit {
    pub entries: Vec<AuditEntry>,
    /// Of all pages.
    pub totals: AuditTotals,
    pub next: Option<String>,
    /// The sessions that are missing from it.
    pub unreadable: Vec<Unreadable>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AuditTotals {
    pub reads: u64,
    pub writes: u64,
    pub denials: u64,
    pub models: Usage,
}

/// A time, a session, and a place among that session's entries.
type Position = (i64, Name, usize);

fn moment(text: &str, now: Timestamp) -> Result<Timestamp, Error> {
    let date = || jiff::tz::Offset::UTC.to_timestamp(text.parse().ok()?).ok();
    let age = || {
        Timestamp::from_second(now.as_second().checked_sub(wf_lang::parse_duration(text).filter(|it| *it >= 0)?)?).ok()
    };
    let found = text.parse().ok().or_else(date).or_else(age);
    found.ok_or_else(|| Error::invalid("a time is like 2026-03-31T12:00:00Z, 2026-03-31 or 7d"))
}

impl AuditFilter {
    fn admits(&self, entry: &AuditEntry) -> bool {
        (self.agent.is_none()
            || self.agent == entry.agent
            || entry.on_behalf_of.iter().any(|it| self.agent.as_ref() == Some(it)))
            && (self.tool.is_none() || self.tool == entry.tool)
    }
}

impl Worker {
    /// It reads every session, unless the filter names one, a tool or a time to begin at.
    pub async fn audit(&self, filter: AuditFilter) -> Result<Audit, Error> {
        let (parts, limit) = (&self.parts, filter.limit.unwrap_or(DEFAULT_LIMIT));
        if !(1..=MAX_AUDIT_PAGE).contains(&limit) {
            return Err(Error::invalid("`limit` is from 1 to 100,000"));
        }
        let time = |text: &Option<String>, usual| {
            text.as_deref().map_or(Ok(usual), |it| moment(it.trim(), parts.journal.now()))
        };
        let period = time(&filter.since, Timestamp::MIN)?..time(&filter.until, Timestamp::MAX)?;
        if period.start > period.end {
            return Err(Error::invalid("`since` is later than `until`"));
        }
        let after = filter.after.as_deref().map(serde_json::from_str::<Position>).transpose();
        let after = after.map_err(|_| Error::invalid("`after` is not the `next` of a page"))?;
        let (mut audit, mut page) = (Audit::default(), BTreeMap::new());
        let mut take = |entries: Vec<AuditEntry>| {
            for (index, entry) in
                entries.into_iter().enumerate().filter(|it| period.contains(&it.1.at) && filter.admits(&it.1))
            {
                let totals = &mut audit.totals;
                totals.reads += u64::from(entry.kind == Deed::Read);
                totals.writes += u64::from(entry.kind == Deed::Write);
                totals.denials += u64::from(entry.kind == Deed::Denial);
                totals.models = totals.models.plus(entry.usage.unwrap_or_default());
                let position = (entry.at.as_millisecond(), entry.session.clone().unwrap_or_default(), index);
                page.extend(after.as_ref().is_none_or(|after| position > *after).then_some((position, entry)));
                // One more than a page tells that there is another.
                (page.len() > limit + 1).then(|| page.pop_last());
            }
        };
        if filter.session.is_none() {
            take(parts.journal.erasures().await?);
        }
        let selection = Selection { sessions: filter.session.clone().map(|it| vec![it]), ..Selection::default() };
        let since = filter.since.as_ref().map(|_| period.start.as_millisecond());
        let mut cursor = match filter.session.is_none() && (filter.tool.is_some() || since.is_some()) {
            true => Cursor::among(parts, &Query::deeds(filter.tool.as_deref(), since)).await?,
            false => Cursor::over(parts, selection).await?,
        };
        let sight = if filter.reveal { Sight::Revealed } else { Sight::Masked };
        while let Some(session) = cursor.next(parts).await? {
            match parts.versions.marked(&session).await.map(|it| it.audit(sight)) {
                Ok(Ok(entries)) => take(entries),
                Ok(Err(unreadable)) => audit.unreadable.push(unreadable),
                Err(Error { code: Code::SessionDamaged, message, .. }) => {
                    audit.unreadable.push(Unreadable { session: Some(session), cause: message })
                }
                // It was erased meanwhile.
                Err(error) if error.code == Code::NotFound => {}
                Err(error) => return Err(error),
            }
        }
        if page.len() > limit {
            page.pop_last();
            audit.next = page.last_key_value().map(|it| serde_json::json!(it.0).to_string());
        }
        Ok(Audit { entries: page.into_values().collect(), ..audit })
    }
}
