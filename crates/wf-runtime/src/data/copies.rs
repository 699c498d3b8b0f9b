//! The sessions that hold a copy of what is being taken out of memory.

use std::collections::BTreeSet;

use wf_history::{MemoryCopy, Status, customer_key};
use wf_lang::Name;
use wf_memory::Record;

use super::Cursor;
use crate::Error;
use crate::index::Query;
use crate::parts::Parts;

/// A session that has stored or recalled something.
struct Holder {
    session: Name,
    copies: Vec<MemoryCopy>,
    /// Nobody waits for it, and it is the same customer's or nobody's.
    can_go: bool,
}

/// What an erasure takes beyond the sessions that were named.
#[derive(Default)]
pub(super) struct Spread {
    /// They hold a copy, and go too.
    pub(super) taken: Vec<Name>,
    /// They hold a copy, but are another customer's or have something pending.
    pub(super) left: Vec<Name>,
    /// The ids of the records in which the taken ones stored a copy again.
    pub(super) records: Vec<String>,
}

fn original(record: &Record) -> MemoryCopy {
    let Record { workflow, memory, subject, value, .. } = record.clone();
    MemoryCopy { workflow, memory, subject, value, is_recalled: false }
}

impl Parts {
    /// No timer, write, operator or person has yet to act on it.
    async fn is_unattended(&self, session: &Name) -> Result<bool, Error> {
        let latest = self.journal.latest(session).await?;
        Ok(latest.is_some_and(|(marks, _)| {
            let is_quiet = [Status::Idle, Status::Waiting].iter().any(|it| *it as u8 == marks.status);
            is_quiet && !marks.open_intent && (marks.deadline.is_none() || marks.status == Status::Waiting as u8)
        }))
    }

    /// The sessions that have stored or recalled one of these records.
    pub(crate) async fn holders_of(&self, records: &[Record]) -> Result<Vec<Name>, Error> {
        if records.is_empty() {
            return Ok(vec![]);
        }
        let (originals, mut found) = (records.iter().map(original).collect::<Vec<_>>(), vec![]);
        let mut cursor = Cursor::among(self, &Query::users_of_memory()).await?;
        while let Some(session) = cursor.next(self).await? {
            let copies =
                self.versions.marked_if_readable(&session).await?.map(|it| it.memory_copies()).unwrap_or_default();
            found.extend(copies.iter().any(|copy| originals.iter().any(|it| copy.is_of(it))).then_some(session));
        }
        Ok(found)
    }

    /// `records` go with the `erased` sessions. What those stored counts too, though it may have been replaced since.
    pub(super) async fn spread(
        &self,
        erased: &BTreeSet<Name>,
        records: &[Record],
        customer: Option<&str>,
    ) -> Result<Spread, Error> {
        let customer = customer.map(customer_key);
        let mut originals: Vec<MemoryCopy> = records.iter().map(original).collect();
        let mut owners: BTreeSet<String> = customer.iter().cloned().collect();
        for session in erased {
            tokio::task::yield_now().await;
            // What a fork has stored, its original did.
            let recording = self
                .versions
                .marked_if_readable(session)
                .await?
                .filter(|it| it.records.iter().all(|it| it.1.ancestors.is_empty()));
            let Some(recording) = recording else { continue };
            let stored: Vec<_> = recording.memory_copies().into_iter().filter(|it| !it.is_recalled).collect();
            if !stored.is_empty() {
                owners.extend(recording.customers().unwrap_or_default().owners());
            }
            originals.extend(stored);
        }
        if originals.is_empty() && customer.is_none() {
            return Ok(Spread::default());
        }
        owners.extend(originals.iter().map(|it| customer_key(&it.subject)));
        let (mut holders, mut spread) = (self.holders(erased, &owners).await?, Spread::default());
        let home = self.home()?;
        loop {
            let is_erased = |copy: &MemoryCopy| {
                customer == Some(customer_key(&copy.subject))
                    || copy.is_recalled && originals.iter().any(|it| copy.is_of(it))
            };
            let mut taken = Vec::new();
            for Holder { session, mut copies, can_go } in holders.extract_if(.., |it| it.copies.iter().any(is_erased)) {
                copies.retain(is_erased);
                if can_go { taken.push((session, copies)) } else { spread.left.push(session) }
            }
            if taken.is_empty() {
                return Ok(spread);
            }
            let repeats = |record: &Record| {
                let copies = &taken.iter().find(|it| it.0 == record.session)?.1;
                copies.iter().any(|it| it.is_repeated_in(&record.value)).then(|| record.clone())
            };
            for record in home.find(&wf_memory::Query::default(), usize::MAX, repeats).await? {
                originals.push(original(&record));
                spread.records.push(record.id);
            }
            spread.taken.extend(taken.into_iter().map(|it| it.0));
        }
    }

    async fn holders(&self, erased: &BTreeSet<Name>, owners: &BTreeSet<String>) -> Result<Vec<Holder>, Error> {
        let (mut cursor, mut holders) = (Cursor::among(self, &Query::users_of_memory()).await?, Vec::new());
        while let Some(session) = cursor.next(self).await? {
            let Some(recording) =
                self.versions.marked_if_readable(&session).await?.filter(|_| !erased.contains(&session))
            else {
                continue;
            };
            let copies = recording.memory_copies();
            if copies.is_empty() {
                continue;
            }
            let is_theirs =
                recording.customers().is_none_or(|it| it.is_anonymous() || !it.owners().is_disjoint(owners));
            holders.push(Holder { can_go: is_theirs && self.is_unattended(&session).await?, session, copies });
        }
        Ok(holders)
    }
}
