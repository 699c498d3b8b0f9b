//! The connections, and this worker's lease, which one of them keeps alive.

use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};
use std::time::{Duration, Instant, UNIX_EPOCH};

use wf_net::postgres::{Error, Pool, Row, Server, ToSql, Type, failed};

use super::encryption::Encryption;
use crate::StoreError;

/// For reads. Commits and the lease have one more each, so that no slow read holds them up.
const READERS: usize = 4;
const RENEW_EVERY: Duration = Duration::from_secs(1);
/// With the second that it takes another worker to look, a dead worker's work is taken over within ten.
const LEASE: &str = "6 s";
pub(super) const PATIENCE: Duration = Duration::from_secs(10);
/// No lease has this id.
pub(super) const NO_LEASE: i64 = -1;

/// A worker that began before the journal was encrypted gets none, or it would write in the clear.
const ACQUIRE: &str = "
    with old as (delete from wf_workers where id in (
        select id from wf_workers where expires < now() - interval '1 hour' for update skip locked))
    insert into wf_workers (expires) select clock_timestamp() + $1::interval
    where exists (select from wf_key) = $2 returning id";
/// A lease that has ended stays ended, because others may have acted on that.
const RENEW: &str = "
    with renewed as (update wf_workers set expires = clock_timestamp() + $2::interval
        where id = $1 and expires > clock_timestamp() returning 1)
    select exists (select from renewed), (extract(epoch from clock_timestamp()) * 1000)::bigint";
const CLOCK: &str = "select true, (extract(epoch from clock_timestamp()) * 1000)::bigint";

pub(super) type Values<'a> = &'a [(&'a (dyn ToSql + Sync), Type)];

pub(super) struct Database {
    pub readers: Pool,
    pub writer: Pool,
    keeper: Pool,
    /// It is acquired with the first write, so a command that only reads writes nothing.
    lease: AtomicI64,
    pub clock_offset: AtomicI64,
    pub is_closed: AtomicBool,
    failure: Mutex<Option<StoreError>>,
    /// It is set when the store is opened.
    pub encryption: OnceLock<Encryption>,
}

impl Database {
    pub(super) fn new(url: &str) -> Result<Self, Error> {
        let pool = |connections| Server::parse(url).map(|server| Pool::new(server, connections));
        let (clock_offset, is_closed, failure, encryption) = Default::default();
        let lease = NO_LEASE.into();
        Ok(Self {
            readers: pool(READERS)?,
            writer: pool(1)?,
            keeper: pool(1)?,
            lease,
            clock_offset,
            is_closed,
            failure,
            encryption,
        })
    }

    pub(super) fn encryption(&self) -> &Encryption {
        self.encryption.get_or_init(Encryption::default)
    }

    pub(super) fn error(&self, cause: impl Into<Error>) -> StoreError {
        StoreError::Database { server: self.readers.server().to_string(), cause: cause.into().to_string() }
    }

    pub(super) fn failure(&self) -> MutexGuard<'_, Option<StoreError>> {
        self.failure.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn check_open(&self) -> Result<(), StoreError> {
        if self.is_closed.load(Ordering::SeqCst) { Err(StoreError::Closed) } else { Ok(()) }
    }

    pub(super) async fn read<T>(
        &self,
        sql: &str,
        values: Values<'_>,
        take: impl Fn(&Row) -> Result<T, Error>,
    ) -> Result<Vec<T>, StoreError> {
        self.check_open()?;
        let began = Instant::now();
        let rows = match self.readers.query(sql, values, PATIENCE).await {
            // A connection that broke while it was idle says nothing of the server.
            Err(error) if error.may_pass && began.elapsed() < RENEW_EVERY => {
                self.readers.query(sql, values, PATIENCE).await
            }
            rows => rows,
        };
        rows.and_then(|rows| rows.iter().map(take).collect()).map_err(|error| self.error(error))
    }

    pub(super) fn lease(&self) -> i64 {
        self.lease.load(Ordering::SeqCst)
    }

    /// Only for the task that commits.
    pub(super) async fn leased(&self) -> Result<i64, Error> {
        let held = self.lease();
        if held != NO_LEASE {
            return Ok(held);
        }
        let rows = self
            .writer
            .query(ACQUIRE, &[(&LEASE, Type::TEXT), (&self.encryption().is_on(), Type::BOOL)], PATIENCE)
            .await?;
        let new = rows
            .first()
            .ok_or_else(|| failed("it has been encrypted since: restart with WF_JOURNAL_KEY"))?
            .try_get(0)?;
        self.lease.store(new, Ordering::SeqCst);
        Ok(new)
    }

    pub(super) fn note_ended(&self, lease: i64) {
        if self.lease.compare_exchange(lease, NO_LEASE, Ordering::SeqCst, Ordering::SeqCst).is_ok() {
            tracing::warn!("this worker's lease has run out: what it had under way is taken up from the journal");
        }
    }

    /// Others need not wait for it to run out.
    pub(super) async fn end_lease(&self) -> Result<(), StoreError> {
        let lease = self.lease.swap(NO_LEASE, Ordering::SeqCst);
        if lease == NO_LEASE {
            return Ok(());
        }
        let ended =
            self.keeper.query("delete from wf_workers where id = $1", &[(&lease, Type::INT8)], RENEW_EVERY).await;
        ended.map(drop).map_err(|error| self.error(error))
    }

    /// Also reads the server's clock.
    pub(super) async fn renew(&self) -> Result<(), Error> {
        let (lease, began) = (self.lease(), Instant::now());
        let rows = match lease {
            NO_LEASE => self.keeper.query(CLOCK, &[], 3 * RENEW_EVERY).await?,
            _ => self.keeper.query(RENEW, &[(&lease, Type::INT8), (&LEASE, Type::TEXT)], 3 * RENEW_EVERY).await?,
        };
        let (ours, took) =
            (UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64, began.elapsed().as_millis() as i64);
        let Some(row) = rows.first() else { return Ok(()) };
        if !row.try_get(0)? {
            self.note_ended(lease);
        }
        // The server read its clock at some time during the call. An offset that fits that is left alone.
        let least = row.try_get::<_, i64>(1)? - ours;
        let offset = self.clock_offset.load(Ordering::Relaxed);
        self.clock_offset.store(offset.clamp(least - 2, least + took + 2), Ordering::Relaxed);
        Ok(())
    }

    /// Until the store is closed or dropped.
    pub(super) async fn keep_alive(database: Weak<Self>) {
        loop {
            tokio::time::sleep(RENEW_EVERY).await;
            let Some(database) = database.upgrade().filter(|it: &Arc<Self>| it.check_open().is_ok()) else { return };
            let failure = database.renew().await.err().map(|error| database.error(error));
            match (std::mem::replace(&mut *database.failure(), failure.clone()), failure) {
                (None, Some(error)) => tracing::error!("{error}; trying again every second"),
                (Some(_), None) => tracing::warn!("the journal answers again"),
                _ => {}
            }
        }
    }
}
