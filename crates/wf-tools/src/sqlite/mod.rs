//! Tools over SQLite. Arguments are only ever bound, and a write commits together with its idempotency key.

pub(crate) mod copy;
mod open;
mod rows;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rusqlite::fallible_iterator::FallibleIterator;
use rusqlite::{Batch, Connection, ErrorCode, OptionalExtension, Statement, TransactionBehavior};
use tokio::sync::Semaphore;
use wf_engine::{Call, Outcome};
use wf_lang::{Json, Tool, Type, Workflow};

use crate::sql::{self, Stop};

pub(crate) struct Databases {
    data: PathBuf,
    open: tokio::sync::Mutex<HashMap<PathBuf, Database>>,
}

#[derive(Clone)]
pub(crate) struct Database {
    connection: Arc<Mutex<Connection>>,
    /// Calls beyond the one that runs and the next wait here, where they take no thread each.
    places: Arc<Semaphore>,
    limit: Limit,
}

/// Holds a deadline while a tool's own SQL runs. That SQL is also kept from ending the transaction that it is in.
#[derive(Clone, Default)]
struct Limit(Arc<Mutex<Option<Instant>>>);

impl Limit {
    fn get(&self) -> Option<Instant> {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn set(&self, deadline: Option<Instant>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = deadline;
    }
}

impl Databases {
    pub(crate) fn new(data: PathBuf) -> Self {
        Self { data, open: Default::default() }
    }

    pub(crate) async fn open(&self, workflow: &Workflow, name: &str) -> Result<Database, String> {
        let Some(wf_lang::Database::Sqlite { setup, path }) = workflow.databases.get(name) else {
            return Err(format!("there is no database `{name}`"));
        };
        let path = self.data.join(path.clone().unwrap_or_else(|| format!("{}.{name}.sqlite", workflow.name)));
        let mut open = self.open.lock().await;
        if let Some(database) = open.get(&path) {
            return Ok(database.clone());
        }
        let (file, setup) = (path.clone(), setup.clone());
        let opened = tokio::task::spawn_blocking(move || open::open(&file, setup.as_deref()))
            .await
            .map_err(|error| error.to_string());
        let database = opened.flatten().map_err(|cause| format!("database `{name}` ({}): {cause}", path.display()))?;
        open.insert(path, database.clone());
        Ok(database)
    }
}

impl From<rusqlite::Error> for Stop {
    fn from(error: rusqlite::Error) -> Self {
        match (error.sqlite_error_code(), &error) {
            (Some(ErrorCode::ConstraintViolation), _) => Self::Refused(error.to_string()),
            (Some(ErrorCode::OperationInterrupted), _) => Self::Failed("the query did not finish in time".into()),
            (Some(ErrorCode::AuthorizationForStatementDenied), _) => {
                Self::Failed("a tool's SQL cannot begin or end a transaction, attach a database or run a pragma".into())
            }
            (_, rusqlite::Error::SqlInputError { msg, .. }) => Self::Failed(msg.clone()),
            _ => Self::Failed(error.to_string()),
        }
    }
}

impl Database {
    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self, &mut Connection) -> T + Send + 'static,
    ) -> Result<T, String> {
        let (database, place) = (self.clone(), self.places.clone().acquire_owned().await);
        let run = move || {
            let _place = place;
            work(&database, &mut database.connection.lock().unwrap_or_else(PoisonError::into_inner))
        };
        tokio::task::spawn_blocking(run).await.map_err(|error| error.to_string())
    }

    /// Runs `each` on the statements of a tool's SQL, in order.
    fn statements(
        &self,
        connection: &Connection,
        sql: &str,
        is_write: bool,
        timeout: Duration,
        mut each: impl FnMut(Statement<'_>) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        self.limit.set(Some(Instant::now() + timeout));
        let result = Batch::new(connection, sql).map_err(Stop::from).for_each(|statement| {
            match is_write || statement.readonly() {
                true => each(statement),
                false => Err(Stop::Failed("it is a `Read`, and its SQL writes".into())),
            }
        });
        self.limit.set(None);
        result
    }

    pub(crate) async fn validate(&self, tool: &Tool, sql: &str) -> Result<(), String> {
        let (sql, is_write, timeout) = (sql.to_owned(), tool.write.is_some(), crate::timeout(tool));
        let args = rows::parameters(tool, &Json::Null);
        let checked = self.blocking(move |database, connection| {
            // SQLite opens a file that it may not write for reading only, and says nothing.
            if is_write && connection.is_readonly(rusqlite::MAIN_DB)? {
                let path = connection.path().unwrap_or_default();
                return Err(Stop::Failed(format!("it is a `Write`, and {path} cannot be written")));
            }
            database.statements(connection, &sql, is_write, timeout, |mut it| rows::bind(&mut it, &args))
        });
        checked.await?.map_err(|(Stop::Refused(cause) | Stop::Failed(cause))| cause)
    }

    pub(crate) async fn call(&self, tool: &Tool, sql: &str, call: &Call, timeout: Duration) -> Outcome {
        let (sql, call, returns) = (sql.to_owned(), call.clone(), tool.returns.as_ref().map(|it| it.ty.clone()));
        let args = rows::parameters(tool, &call.args);
        let attempt = self.blocking(move |database, connection| {
            database.transact(connection, (&sql, &args), &call, returns.as_ref(), timeout).unwrap_or_else(Outcome::from)
        });
        attempt.await.unwrap_or_else(Outcome::Lost)
    }

    fn transact(
        &self,
        connection: &mut Connection,
        (sql, args): (&str, &rows::Parameters),
        call: &Call,
        returns: Option<&Type>,
        timeout: Duration,
    ) -> Result<Outcome, Stop> {
        let behaviour = if call.key.is_some() { TransactionBehavior::Immediate } else { TransactionBehavior::Deferred };
        let transaction = connection.transaction_with_behavior(behaviour)?;
        if let Some(key) = &call.key {
            transaction.execute_batch("create table if not exists wf_keys (key text primary key, tool text not null, result text not null, at text not null) without rowid")?;
            let earlier: Option<String> = transaction
                .prepare_cached("select result from wf_keys where key = ?1")?
                .query_row([key], |row| row.get(0))
                .optional()?;
            if let Some(result) = earlier {
                return Ok(wf_lang::read_json(&result).map_or_else(
                    |error| Outcome::Lost(format!("the stored result is damaged: {error}")),
                    Outcome::Ok,
                ));
            }
        }
        let (changes, mut last) = (transaction.total_changes(), None);
        self.statements(&transaction, sql, call.key.is_some(), timeout, |mut statement| {
            rows::bind(&mut statement, args)?;
            last = rows::read(&mut statement, returns)?.or(last.take());
            Ok(())
        })?;
        let result = sql::result(last.unwrap_or_default(), returns)?;
        let Some(key) = &call.key else { return Ok(Outcome::Ok(result)) };
        if returns.is_none() && transaction.total_changes() == changes {
            return Err(Stop::Refused("no row was changed".into()));
        }
        let remember = "insert into wf_keys values (?1, ?2, ?3, datetime('now'))";
        transaction.prepare_cached(remember)?.execute((key, &*call.tool, result.to_string()))?;
        Ok(match transaction.commit().map_err(Stop::from) {
            Ok(()) => Outcome::Ok(result),
            Err(Stop::Refused(cause)) => Outcome::Refused(cause),
            // A commit that reports an error may still have reached the disk.
            Err(Stop::Failed(cause)) => Outcome::Lost(cause),
        })
    }
}
