//! A journal in PostgreSQL, which any number of workers share.

mod backup;
mod batcher;
mod commit;
mod database;
mod encryption;
mod read;
mod schema;
mod segments;

use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use wf_net::postgres::{Error, Row, Server, Type, failed};

use self::batcher::Batcher;
use self::commit::{Stored, Verdict, Write, signed};
use self::database::{Database, PATIENCE};
use self::encryption::Encryption;
use self::read::{RECORD, key, name, number};
use crate::file::{InputDigest, input_digest};
use crate::limits::{PAGE_BYTES, PAGE_RECORDS, check_key, check_record, check_source};
use crate::{
    Append, Backup, Charge, MasterKeys, Page, Pending, Record, Segment, SegmentPage, Sharing, Sighting, Span, Store,
    StoreError, Tip, Totals,
};

/// Of `wf_sessions`, with this worker's lease as `$1`.
const NOT_ANOTHERS: &str = "(holder is null or holder = $1 or not wf_is_alive(holder))";

/// It reconnects by itself. Its tasks run on the tokio runtime that it is opened in.
pub struct PostgresStore {
    database: Arc<Database>,
    commits: Batcher<Write, Verdict>,
    looks: Batcher<(Arc<str>, Option<Tip>), Sighting>,
    inputs: Batcher<InputDigest, Option<u64>>,
    /// Backups are made beside this file, which need not exist.
    scratch: PathBuf,
    masters: MasterKeys,
}

fn invalid(error: Error) -> StoreError {
    StoreError::Database { server: "that URL".into(), cause: error.to_string() }
}

fn limit(limit: usize) -> i64 {
    signed(limit as u64)
}

fn totals(row: &Row) -> Result<Totals, Error> {
    let totals = <[i64; 3]>::try_from(row.try_get::<_, Vec<i64>>(0)?);
    Ok(totals.map_err(|_| failed("a meter has the wrong size"))?.map(i64::unsigned_abs))
}

impl PostgresStore {
    /// The host, port and database that a URL names, without its user and password.
    pub fn name_of(url: &str) -> Result<String, StoreError> {
        Server::parse(url).map(|it| it.to_string()).map_err(invalid)
    }

    /// Creates the tables if they `may_be_made`, or migrates them. Backups are made beside the path `scratch`.
    pub async fn open(
        url: &str,
        may_be_made: bool,
        scratch: PathBuf,
        masters: &MasterKeys,
    ) -> Result<Self, StoreError> {
        let database = Arc::new(Database::new(url).map_err(invalid)?);
        let prepare = async {
            database.renew().await?;
            let prepared = database.writer.apart(async |client| schema::prepare(client, may_be_made).await);
            match tokio::time::timeout(6 * PATIENCE, prepared).await.map_err(|_| failed("its tables are locked"))?? {
                true => Ok(()),
                false => Err(failed("there is none: run a workflow first, or name another database")),
            }
        };
        prepare.await.map_err(|error: Error| database.error(error))?;
        let encryption = database.writer.apart(async |client| Encryption::open(client, masters).await).await;
        let _ = database.encryption.set(encryption.map_err(|error| database.error(error))?);
        tokio::spawn(Database::keep_alive(Arc::downgrade(&database)));
        let ([committing, looking, finding], mut batch) = ([(); 3].map(|()| database.clone()), 0);
        let commits = Batcher::start(move |writes: Vec<_>| {
            batch += 1;
            let database = committing.clone();
            async move { commit::commit(&database, batch, &writes).await }
        });
        let looks = Batcher::start(move |sessions: Vec<_>| {
            let database = looking.clone();
            async move { read::look(&database, &sessions).await }
        });
        let inputs = Batcher::start(move |digests: Vec<_>| {
            let database = finding.clone();
            async move { read::find_inputs(&database, &digests).await }
        });
        Ok(Self { database, commits, looks, inputs, scratch, masters: masters.clone() })
    }

    /// One name that PostgreSQL refuses would fail the whole batch.
    fn submit(&self, name: &str, write: Write, bytes: usize) -> Pending<'static, Verdict> {
        let named = key(name).ok_or_else(|| self.database.error(failed("a name cannot hold a NUL")));
        match self.database.check_open().and(named).and(check_key("name", name)) {
            Ok(()) => self.commits.ask(write, bytes),
            Err(error) => Box::pin(async { Err(error) }),
        }
    }

    fn write(&self, name: &str, write: Write, bytes: usize) -> Pending<'static, ()> {
        let verdict = self.submit(name, write, bytes);
        Box::pin(async { verdict.await?.check(Arc::default(), 0) })
    }

    fn attempt(&self, name: &str, write: Write) -> Pending<'static, bool> {
        let verdict = self.submit(name, write, 0);
        Box::pin(async { verdict.await.map(Verdict::is_made) })
    }

    async fn bytes(&self, sql: &str, name: &str) -> Result<Option<Vec<u8>>, StoreError> {
        Ok(self.database.read(sql, &[(&key(name), Type::TEXT)], |row| Ok(row.try_get(0)?)).await?.pop())
    }
}

impl Store for PostgresStore {
    fn append_all(&self, records: Vec<Append>) -> Pending<'_, ()> {
        let Some(Append { session, position, .. }) = records.first() else { return Box::pin(async { Ok(()) }) };
        let (session, first) = (session.clone(), *position);
        let checked = records.iter().zip(0..).try_for_each(|(record, offset)| match first.saturating_add(offset) {
            expected if record.position == expected && record.session == session => check_record(record),
            expected => Err(StoreError::Conflict { session: session.clone(), position: record.position, expected }),
        });
        let bytes = records.iter().map(|it| it.payload.len()).sum();
        let stored = checked.and_then(|()| {
            let stored = records.into_iter().map(|it| Stored::of(it, self.database.encryption()));
            stored.collect::<Result<_, _>>().map_err(|error| self.database.error(failed(error)))
        });
        let verdict = stored.map(|stored| self.submit(&session, Write::Append(stored), bytes));
        Box::pin(async move { verdict?.await?.check(session, first) })
    }

    fn read<'a>(&'a self, session: &'a str, span: Span) -> Pending<'a, Vec<Record>> {
        Box::pin(async move {
            let (from, sql) = match span {
                Span::SinceCheckpoint => return Ok(self.look(session.into(), None).await?.records.unwrap_or_default()),
                Span::All => (0, format!("select {RECORD} from wf_records r where session = $1 and position >= $2 order by position")),
                Span::Page(position) => (signed(position), format!(
                    "select {RECORD} from (
                        select *, sum(octet_length(payload)) over (order by position) - octet_length(payload) as before
                        from (select * from wf_records where session = $1 and position >= $2 order by position limit {PAGE_RECORDS}) r) r
                    where before < {PAGE_BYTES} order by position"
                )),
            };
            self.database
                .read(&sql, &[(&key(session), Type::TEXT), (&from, Type::INT8)], |row| self.database.record(row))
                .await
        })
    }

    fn find_input<'a>(&'a self, session: &'a str, id: &'a str) -> Pending<'a, Option<u64>> {
        self.inputs.ask(input_digest(session, id), 0)
    }

    fn sessions(&self, Page { statuses, before, limit: most }: Page) -> Pending<'_, Vec<Result<Record, StoreError>>> {
        Box::pin(async move {
            let statuses: Vec<i16> =
                (0..=u8::MAX).filter(|it| statuses.is_empty() || statuses.contains(it)).map(i16::from).collect();
            let sql = format!(
                "select {RECORD} from (
                    select s.* from unnest($1) as wanted cross join lateral (
                        select * from wf_sessions where status = wanted and sequence < $2 order by sequence desc limit $3) s
                    order by sequence desc limit $3) s
                cross join lateral (select * from wf_records where (session, position) = (s.session, s.position) offset 0) r
                order by s.sequence desc"
            );
            let before = before.map_or(i64::MAX, signed);
            self.database
                .read(
                    &sql,
                    &[(&statuses, Type::INT2_ARRAY), (&before, Type::INT8), (&limit(most), Type::INT8)],
                    |row| self.database.record(row).map(Ok),
                )
                .await
        })
    }

    fn sessions_at(&self, sequences: Vec<u64>) -> Pending<'_, Vec<Result<Record, StoreError>>> {
        Box::pin(self.database.sessions_at(sequences))
    }

    fn heads(&self, sequences: Range<u64>, most: usize) -> Pending<'_, Vec<(u64, Arc<str>)>> {
        Box::pin(self.database.heads(sequences, limit(most)))
    }

    fn horizon(&self) -> Pending<'_, u64> {
        Box::pin(self.database.horizon())
    }

    fn put_segment(&self, segment: Segment) -> Pending<'_, ()> {
        Box::pin(self.database.put_segment(segment))
    }

    fn segments(&self, page: u8, before: u64, most: usize) -> Pending<'_, Vec<SegmentPage>> {
        Box::pin(self.database.segments(page, before, limit(most)))
    }

    fn names<'a>(&'a self, after: Option<&'a str>, most: usize) -> Pending<'a, Vec<Arc<str>>> {
        let sql = "select session from wf_sessions where $1::text is null or session > $1 order by session limit $2";
        Box::pin(
            async move { self.database.read(sql, &[(&after, Type::TEXT), (&limit(most), Type::INT8)], name).await },
        )
    }

    fn count(&self, status: u8, most: usize) -> Pending<'_, usize> {
        let sql =
            "select count(*) from (select from wf_sessions where status = $1 order by sequence limit $2) some_of_them";
        Box::pin(async move {
            let counts = self
                .database
                .read(sql, &[(&i16::from(status), Type::INT2), (&limit(most), Type::INT8)], |row| number(row, 0))
                .await?;
            Ok(counts.first().map_or(0, |it| *it as usize))
        })
    }

    fn due(&self, until: i64, most: usize) -> Pending<'_, Vec<(i64, Arc<str>)>> {
        Box::pin(async move {
            let sql = format!(
                "select session, deadline from wf_sessions where deadline <= $2 and {NOT_ANOTHERS} order by deadline limit $3"
            );
            let lease = self.database.lease();
            self.database
                .read(&sql, &[(&lease, Type::INT8), (&until, Type::INT8), (&limit(most), Type::INT8)], |row| {
                    Ok((row.try_get(1)?, name(row)?))
                })
                .await
        })
    }

    fn open_intents(&self) -> Pending<'_, Vec<Arc<str>>> {
        Box::pin(async move {
            let sql =
                format!("select session from wf_sessions where holder is not null and {NOT_ANOTHERS} order by holder");
            self.database.read(&sql, &[(&self.database.lease(), Type::INT8)], name).await
        })
    }

    fn put_source<'a>(&'a self, hash: &'a str, bytes: &'a [u8]) -> Pending<'a, ()> {
        let written =
            check_source(hash, bytes).map(|()| self.write(hash, Write::Source(hash.into(), bytes.into()), bytes.len()));
        Box::pin(async { written?.await })
    }

    fn source<'a>(&'a self, hash: &'a str) -> Pending<'a, Option<Vec<u8>>> {
        Box::pin(self.bytes("select source from wf_sources where hash = $1", hash))
    }

    fn source_hashes<'a>(&'a self, prefix: &'a str, most: usize) -> Pending<'a, Vec<Arc<str>>> {
        let sql = "select hash from wf_sources where starts_with(hash, $1) limit $2";
        Box::pin(async move {
            self.database.read(sql, &[(&key(prefix), Type::TEXT), (&limit(most), Type::INT8)], name).await
        })
    }

    fn charge(&self, charge: Charge) -> Pending<'_, ()> {
        self.write(&charge.meter.clone(), Write::Charge(charge), 0)
    }

    fn meter<'a>(&'a self, name: &'a str) -> Pending<'a, Totals> {
        let sql = "select totals::bigint[] from wf_meters where name = $1";
        Box::pin(async move {
            Ok(self.database.read(sql, &[(&key(name), Type::TEXT)], totals).await?.pop().unwrap_or_default())
        })
    }

    fn put_setting<'a>(&'a self, name: &'a str, value: Option<&'a str>) -> Pending<'a, ()> {
        self.write(name, Write::Setting(name.into(), value.map(Into::into)), 0)
    }

    fn setting<'a>(&'a self, name: &'a str) -> Pending<'a, Option<String>> {
        let stored = self.bytes("select value from wf_settings where name = $1", name);
        Box::pin(async { Ok(stored.await?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned())) })
    }

    fn outbox<'a>(&'a self, session: Option<&'a str>, most: usize) -> Pending<'a, Vec<(Arc<str>, u64)>> {
        let sql = "select session, min(position) from wf_outbox where $1::text is null or session = $1
            group by session order by session limit $2";
        Box::pin(async move {
            self.database
                .read(sql, &[(&session, Type::TEXT), (&limit(most), Type::INT8)], |row| {
                    Ok((name(row)?, number(row, 1)?))
                })
                .await
        })
    }

    fn dismiss<'a>(&'a self, session: &'a str, position: u64) -> Pending<'a, ()> {
        self.write(session, Write::Dismiss(session.into(), position), 0)
    }

    fn erase(&self, mut sessions: Vec<Arc<str>>) -> Pending<'_, ()> {
        sessions.retain(|it| key(it).is_some());
        self.write("", Write::Erase(sessions), 0)
    }

    fn backup(&self) -> Pending<'_, Backup> {
        Box::pin(backup::backup(&self.database, self.scratch.clone(), self.masters.clone()))
    }

    fn sharing(&self) -> Option<&dyn Sharing> {
        Some(self)
    }

    fn health(&self) -> Result<(), StoreError> {
        self.database.failure().clone().map_or(Ok(()), Err)
    }

    fn close(&self) -> Pending<'_, ()> {
        let earlier = self.write("", Write::Nothing, 0);
        self.database.is_closed.store(true, Ordering::SeqCst);
        Box::pin(async { earlier.await.and(self.database.end_lease().await) })
    }
}

impl Sharing for PostgresStore {
    fn look(&self, session: Arc<str>, known: Option<Tip>) -> Pending<'static, Sighting> {
        self.looks.ask((session, known), 0)
    }

    fn claim(&self, session: Arc<str>) -> Pending<'static, bool> {
        self.attempt(&session, Write::Claim(session.clone()))
    }

    fn release(&self, session: Arc<str>) -> Pending<'static, ()> {
        self.write(&session, Write::Release(session.clone()), 0)
    }

    fn sequences(&self, sessions: Vec<Arc<str>>) -> Pending<'_, HashMap<Arc<str>, u64>> {
        Box::pin(async move {
            let (sql, names) = (
                "select session, sequence from wf_sessions where session = any($1)",
                Vec::from_iter(sessions.iter().map(|it| key(it))),
            );
            let found =
                self.database.read(sql, &[(&names, Type::TEXT_ARRAY)], |row| Ok((name(row)?, number(row, 1)?))).await?;
            Ok(found.into_iter().collect())
        })
    }

    fn take_duty(&self, name: &str) -> Pending<'static, bool> {
        self.attempt(name, Write::TakeDuty(name.into()))
    }

    fn give_up_duty(&self, name: &str) -> Pending<'static, ()> {
        self.write(name, Write::GiveUpDuty(name.into()), 0)
    }

    fn lineage(&self) -> Pending<'_, String> {
        let place =
            "select oid || '/' || 'wf_records'::regclass::oid from pg_database where datname = current_database()";
        let timeline = "select left(pg_walfile_name(pg_current_wal_lsn()), 8)";
        Box::pin(async move {
            let place = self.database.read(place, &[], name).await?.concat();
            // Some hosted servers do not show their write-ahead log.
            let timeline = self.database.read(timeline, &[], name).await.unwrap_or_default().concat();
            Ok(format!("{place}/{timeline}"))
        })
    }

    fn clock_offset(&self) -> i64 {
        self.database.clock_offset.load(Ordering::Relaxed)
    }
}
