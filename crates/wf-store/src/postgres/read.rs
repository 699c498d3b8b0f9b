//! Rows as records, and the two reads that nearly every turn makes.

use std::sync::Arc;

use wf_net::postgres::{Error, Row, Type};

use super::commit::signed;
use super::database::Database;
use crate::file::InputDigest;
use crate::{Holder, Marks, Record, Sighting, StoreError, Tip};

/// The columns that [`Database::record`] reads, of `wf_records` as `r`.
pub(super) const RECORD: &str =
    "r.session, r.position, r.sequence, r.deadline, r.status, r.open_intent, r.is_checkpoint, r.payload";

pub(super) fn number(row: &Row, column: usize) -> Result<u64, Error> {
    Ok(row.try_get::<_, i64>(column)?.unsigned_abs())
}

pub(super) fn name(row: &Row) -> Result<Arc<str>, Error> {
    Ok(row.try_get::<_, &str>(0)?.into())
}

impl Database {
    pub(super) fn record(&self, row: &Row) -> Result<Record, Error> {
        let (session, position, status) = (name(row)?, number(row, 1)?, row.try_get::<_, i16>(4)? as u8);
        let marks =
            Marks { deadline: row.try_get(3)?, status, open_intent: row.try_get(5)?, checkpoint: row.try_get(6)? };
        let payload = self.encryption().decrypt(Some(&session), position, row.try_get(7)?);
        Ok(Record { session, position, sequence: number(row, 2)?, marks, payload })
    }
}

/// PostgreSQL refuses a statement with a NUL in its text. No name has one, and null matches nothing.
pub(super) fn key(name: &str) -> Option<&str> {
    Some(name).filter(|it| !it.contains('\0'))
}

pub(super) async fn look(
    database: &Database,
    sessions: &[(Arc<str>, Option<Tip>)],
) -> Result<Vec<Sighting>, StoreError> {
    // `offset 0` has each session looked up by its key, whatever the planner believes of the tables' sizes.
    let sql = format!(
        "select {RECORD}, given.index, s.holder, case when s.holder is not null then wf_is_alive(s.holder) end
        from unnest($1, $2, $3) with ordinality as given (session, position, digest, index)
        cross join lateral (select * from wf_sessions where session = given.session offset 0) s
        left join lateral (select * from wf_records where session = s.session and position >= s.checkpoint
            and (s.position, s.digest) is distinct from (given.position, given.digest) order by position) r on true"
    );
    let names: Vec<_> = sessions.iter().map(|it| key(&it.0)).collect();
    let positions: Vec<_> = sessions.iter().map(|it| it.1.map(|it| signed(it.position))).collect();
    let digests: Vec<_> =
        sessions.iter().map(|it| it.1.map(|it| i64::from(database.encryption().digest(it.digest)))).collect();
    let take = |row: &Row| {
        let holder = match (row.try_get::<_, Option<i64>>(9)?, row.try_get(10)?) {
            (None, _) => Holder::Nobody,
            (Some(lease), Some(true)) if lease == database.lease() => Holder::Us,
            (_, Some(true)) => Holder::Another,
            _ => Holder::Gone,
        };
        let has_record = row.try_get::<_, Option<i64>>(1)?.is_some();
        Ok((number(row, 8)? as usize - 1, holder, has_record.then(|| database.record(row)).transpose()?))
    };
    let rows = database
        .read(&sql, &[(&names, Type::TEXT_ARRAY), (&positions, Type::INT8_ARRAY), (&digests, Type::INT8_ARRAY)], take)
        .await?;
    let mut sightings = vec![Sighting { holder: Holder::Nobody, records: Some(vec![]) }; sessions.len()];
    for (index, holder, record) in rows {
        let Some(sighting) = sightings.get_mut(index) else { continue };
        sighting.holder = holder;
        sighting.records = record.map(|record| {
            let mut records = sighting.records.take().unwrap_or_default();
            records.insert(records.partition_point(|it| it.position < record.position), record);
            records
        });
    }
    Ok(sightings)
}

/// A digest covers the session's name too.
pub(super) async fn find_inputs(database: &Database, digests: &[InputDigest]) -> Result<Vec<Option<u64>>, StoreError> {
    let sql = "select (select position from wf_records where input = given.digest order by position desc limit 1)
        from unnest($1) with ordinality as given (digest, index) order by index";
    let digests: Vec<&[u8]> = digests.iter().map(|it| &it[..]).collect();
    database
        .read(sql, &[(&digests, Type::BYTEA_ARRAY)], |row| Ok(row.try_get::<_, Option<i64>>(0)?.map(i64::unsigned_abs)))
        .await
}
