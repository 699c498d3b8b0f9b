//! Tools over PostgreSQL. Arguments are only ever bound, and a write commits together with its idempotency key.

mod statements;

use std::collections::HashMap;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::TryStreamExt;
use tokio::time::{Instant, timeout_at};
use wf_engine::{Call, Outcome};
use wf_lang::{Json, Tool};
use wf_net::postgres::{self, Client, DriverError, Pool, Server, Type};

use crate::service::Obstacle;
use crate::sql::{self, Stop};
use crate::{MAX_RESULT_BYTES, late, lock};
use statements::Statement;

const CONNECTIONS: usize = 8;
const MAX_PAUSE: Duration = Duration::from_millis(200);
/// Under a lock, since workers start together. Without row security, Supabase would publish the table.
const CREATE_KEYS: &str = "do $$ begin
    perform pg_advisory_xact_lock(hashtext('wf_keys'));
    if to_regclass('wf_keys') is null then
        create table wf_keys (key text primary key, tool text not null, result text not null, at timestamptz not null default now());
        alter table wf_keys enable row level security;
    end if;
end $$";

/// By URL.
#[derive(Default)]
pub(crate) struct Databases(Mutex<HashMap<String, Arc<Database>>>);

pub(crate) struct Database {
    pool: Pool,
    has_keys: tokio::sync::OnceCell<()>,
}

/// Why a transaction was not committed.
enum Break {
    Stop(Stop),
    /// Another got in its way, so it is run again.
    Conflict,
    Connection(String),
}

impl From<DriverError> for Break {
    fn from(error: DriverError) -> Self {
        let code = error.code().map_or("", |it| it.code()).to_owned();
        let is_about_keys = error.as_db_error().is_some_and(|it| it.table() == Some("wf_keys"));
        let error = postgres::Error::from(error);
        match &*code {
            "40001" | "40P01" => Self::Conflict,
            "23505" if is_about_keys => Self::Conflict,
            // A constraint, or a trigger's `raise exception`.
            _ if code.starts_with("23") || code == "P0001" => Self::Stop(Stop::Refused(error.to_string())),
            _ if error.may_pass => Self::Connection(error.to_string()),
            _ => Self::Stop(Stop::Failed(error.to_string())),
        }
    }
}

impl From<Stop> for Break {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

impl Databases {
    pub(crate) fn open(&self, url: &str) -> Result<Arc<Database>, String> {
        let mut all = lock(&self.0);
        if let Some(database) = all.get(url) {
            return Ok(database.clone());
        }
        let pool = Pool::new(Server::parse(url).map_err(|error| error.to_string())?, CONNECTIONS);
        Ok(all.entry(url.into()).or_insert(Database { pool, has_keys: Default::default() }.into()).clone())
    }
}

impl Database {
    async fn make_keys(&self, tool: &Tool) -> Result<(), postgres::Error> {
        if tool.write.is_some() {
            let create = || async { self.pool.query(CREATE_KEYS, &[], crate::timeout(tool)).await.map(drop) };
            self.has_keys.get_or_try_init(create).await?;
        }
        Ok(())
    }

    pub(crate) async fn validate(&self, tool: &Tool, sql: &str) -> Result<(), Obstacle> {
        let (statements, limit) = (statements::of(sql, tool, &Json::Null)?, crate::timeout(tool));
        let compiled = async {
            self.make_keys(tool).await?;
            let mut lease = self.pool.lease().await?;
            // Within a transaction, a pooler keeps to one connection.
            let transaction = lease.client().transaction().await?;
            for statement in &statements {
                transaction.prepare_typed(&statement.sql, &statement.types()).await?;
            }
            transaction.rollback().await?;
            lease.give_back();
            Ok::<_, postgres::Error>(())
        };
        match tokio::time::timeout(limit, compiled).await.map_err(|_| Obstacle::Down(late(limit)))? {
            Err(error) if error.may_pass => Err(Obstacle::Down(error.to_string())),
            compiled => compiled.map_err(|error| Obstacle::Unfit(error.to_string())),
        }
    }

    /// An error means that nothing was done.
    pub(crate) async fn call(&self, tool: &Tool, sql: &str, call: &Call) -> Result<Outcome, String> {
        let (statements, limit) = (statements::of(sql, tool, &call.args)?, crate::timeout(tool));
        let (deadline, mut pause) = (Instant::now() + limit, Duration::from_millis(2));
        self.make_keys(tool).await.map_err(|error| error.to_string())?;
        let lease = timeout_at(deadline, self.pool.lease()).await.map_err(|_| late(limit))?;
        let mut lease = lease.map_err(|error| error.to_string())?;
        loop {
            let mut is_committing = false;
            let work = transact(lease.client(), &statements, tool, call, &mut is_committing);
            match timeout_at(deadline, work).await.unwrap_or_else(|_| Err(Break::Connection(late(limit)))) {
                Ok(outcome) => {
                    lease.give_back();
                    return Ok(outcome);
                }
                Err(Break::Connection(cause)) => {
                    self.pool.close_idle();
                    return if is_committing { Ok(Outcome::Lost(cause)) } else { Err(cause) };
                }
                Err(Break::Stop(Stop::Failed(cause))) if is_committing => return Ok(Outcome::Lost(cause)),
                Err(Break::Stop(stop)) => {
                    if let Ok(Ok(())) = timeout_at(deadline, lease.client().batch_execute("rollback")).await {
                        lease.give_back();
                    }
                    return Ok(stop.into());
                }
                Err(Break::Conflict) => {
                    tokio::time::sleep(pause).await;
                    pause = MAX_PAUSE.min(pause * 2);
                    let undone = timeout_at(deadline, lease.client().batch_execute("rollback")).await;
                    if !matches!(undone, Ok(Ok(()))) || Instant::now() >= deadline {
                        return Err("other transactions kept getting in its way".into());
                    }
                }
            }
        }
    }
}

/// Serializable, so that SQL which is right on SQLite, where writes take turns, is right here.
async fn transact(
    client: &Client,
    statements: &[Statement],
    tool: &Tool,
    call: &Call,
    is_committing: &mut bool,
) -> Result<Outcome, Break> {
    let mode = if call.key.is_some() { "serializable" } else { "repeatable read read only" };
    let (limit, returns) = (crate::timeout(tool).as_millis(), tool.returns.as_ref().map(|it| &it.ty));
    // A worker that is cut off must not keep its locks.
    let limits =
        format!("set local statement_timeout = {limit}; set local idle_in_transaction_session_timeout = {limit}");
    client.batch_execute(&format!("begin isolation level {mode}; {limits}")).await?;
    if let Some(key) = &call.key
        && let Some(row) =
            client.query_typed("select result from wf_keys where key = $1", &[(key, Type::TEXT)]).await?.pop()
    {
        let damaged = |error| Outcome::Lost(format!("the stored result is damaged: {error}"));
        client.batch_execute("rollback").await?;
        return Ok(wf_lang::read_json(row.try_get::<_, &str>(0)?).map_or_else(damaged, Outcome::Ok));
    }
    let (mut last, mut changed) = (Vec::new(), None);
    for statement in statements {
        let prepared = client.prepare_typed(&statement.sql, &statement.types()).await?;
        let mut rows = pin!(client.query_raw(&prepared, statement.values.iter().map(|it| &it.0)).await?);
        let (mut found, mut size) = (Vec::new(), 0);
        while let Some(row) = rows.try_next().await? {
            let Some(returns) = returns else { continue };
            let json = statements::read(&row, sql::row_type(returns)).map_err(|it| Stop::Failed(it.to_string()))?;
            size += json.to_string().len();
            if size > MAX_RESULT_BYTES {
                return Err(Stop::Failed(crate::too_large()).into());
            }
            found.push(json);
        }
        if statement.counts_changes {
            *changed.get_or_insert(0) += rows.rows_affected().unwrap_or(0);
        }
        if !prepared.columns().is_empty() {
            last = found;
        }
    }
    let result = sql::result(last, returns)?;
    if let Some(key) = &call.key {
        if returns.is_none() && !has_written(client, changed).await? {
            return Err(Stop::Refused("no row was changed".into()).into());
        }
        let (name, stored) = (&*call.tool, result.to_string());
        let remember = "insert into wf_keys (key, tool, result) values ($1, $2, $3)";
        client.query_typed(remember, &[(key, Type::TEXT), (&name, Type::TEXT), (&stored, Type::TEXT)]).await?;
        *is_committing = true;
    }
    client.batch_execute("commit").await?;
    Ok(Outcome::Ok(result))
}

/// A function or a `with` reports no changed rows, but a transaction gets an id only when it changes or locks one.
async fn has_written(client: &Client, changed: Option<u64>) -> Result<bool, DriverError> {
    match changed {
        Some(rows) => Ok(rows > 0),
        None => client.query_typed_one("select pg_current_xact_id_if_assigned() is not null", &[]).await?.try_get(0),
    }
}
