//! The segments of the index, and the lists of sessions that they are made from.

use std::ops::Range;
use std::sync::Arc;

use wf_net::postgres::{Row, Type, failed};

use super::commit::signed;
use super::database::Database;
use super::read::{RECORD, name, number};
use crate::packing::{pack, unpack};
use crate::{Record, Segment, SegmentPage, StoreError};

/// Every status, since the index of sessions by sequence begins with that.
const STATUSES: &str = "generate_series(0, 255) as wanted";

impl Database {
    pub(super) async fn sessions_at(&self, sequences: Vec<u64>) -> Result<Vec<Result<Record, StoreError>>, StoreError> {
        let sql = format!(
            "select {RECORD} from {STATUSES}
            cross join lateral (select from wf_sessions where status = wanted::smallint order by sequence limit 1) in_use
            cross join lateral (select * from wf_sessions where status = wanted::smallint and sequence = any($1) offset 0) s
            cross join lateral (select * from wf_records where (session, position) = (s.session, s.position) offset 0) r
            order by s.sequence desc"
        );
        let sequences: Vec<i64> = sequences.into_iter().map(signed).collect();
        self.read(&sql, &[(&sequences, Type::INT8_ARRAY)], |row| self.record(row).map(Ok)).await
    }

    pub(super) async fn heads(&self, sequences: Range<u64>, limit: i64) -> Result<Vec<(u64, Arc<str>)>, StoreError> {
        let sql = format!(
            "select s.* from {STATUSES} cross join lateral (select session, sequence from wf_sessions
                where status = wanted::smallint and sequence >= $1 and sequence < $2 order by sequence limit $3) s
            order by sequence limit $3"
        );
        let (start, end) = (signed(sequences.start), signed(sequences.end));
        let take = |row: &Row| Ok((number(row, 1)?, name(row)?));
        self.read(&sql, &[(&start, Type::INT8), (&end, Type::INT8), (&limit, Type::INT8)], take).await
    }

    /// A commit takes its sequences while it locks its worker's row, so waiting for those rows waits for such commits.
    pub(super) async fn horizon(&self) -> Result<u64, StoreError> {
        let next = self.read("select last_value + is_called::int from wf_sequence", &[], |row| number(row, 0)).await?;
        self.read("select from wf_workers for key share", &[], |_| Ok(())).await?;
        Ok(next.first().copied().unwrap_or(0))
    }

    pub(super) async fn put_segment(&self, Segment { sequences, pages }: Segment) -> Result<(), StoreError> {
        let encrypt = |page: &Vec<u8>| self.encryption().encrypt(None, sequences.start, pack(page));
        let pages = pages.iter().map(encrypt).collect::<Result<Vec<_>, _>>().map_err(|it| self.error(failed(it)))?;
        let sql = "insert into wf_segments select $1, $2, number - 1, content
            from unnest($3) with ordinality as given (content, number) on conflict do nothing";
        let (start, end) = (signed(sequences.start), signed(sequences.end));
        self.read(sql, &[(&start, Type::INT8), (&end, Type::INT8), (&pages, Type::BYTEA_ARRAY)], |_| Ok(()))
            .await
            .map(drop)
    }

    pub(super) async fn segments(&self, page: u8, before: u64, limit: i64) -> Result<Vec<SegmentPage>, StoreError> {
        let sql = "select first, beyond, content from wf_segments where page = $1 and first < $2 order by first desc limit $3";
        let take = |row: &Row| {
            let (start, end) = (number(row, 0)?, number(row, 1)?);
            let page = unpack(&self.encryption().decrypt(None, start, row.try_get(2)?));
            Ok(page.map(|page| (start..end, page)))
        };
        // One that cannot be read is left out, since its sessions can be read in its place.
        Ok(self
            .read(sql, &[(&i16::from(page), Type::INT2), (&signed(before), Type::INT8), (&limit, Type::INT8)], take)
            .await?
            .into_iter()
            .flatten()
            .collect())
    }
}
