//! A few connections, opened as they are needed.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};

use crate::postgres::server::Connection;
use crate::postgres::{Client, Error, Row, Server, ToSql, Type};

pub struct Pool {
    server: Server,
    idle: Mutex<Vec<Connection>>,
    turns: Semaphore,
}

/// A connection for one user. Dropping it closes it, which rolls back what it has begun.
pub struct Lease<'a> {
    pool: &'a Pool,
    connection: Connection,
    _turn: Option<SemaphorePermit<'a>>,
}

impl Lease<'_> {
    pub fn client(&mut self) -> &mut Client {
        &mut self.connection.client
    }

    /// For one that has answered, and is in no transaction.
    pub fn give_back(self) {
        self.pool.idle().push(self.connection);
    }
}

impl Pool {
    pub fn new(server: Server, connections: usize) -> Self {
        Self { server, idle: Mutex::default(), turns: Semaphore::new(connections) }
    }

    pub fn server(&self) -> &Server {
        &self.server
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Connection>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub async fn lease(&self) -> Result<Lease<'_>, Error> {
        let _turn = self.turns.acquire().await.ok();
        let kept = std::iter::from_fn(|| self.idle().pop()).find(|it| !it.client.is_closed());
        let connection = if let Some(kept) = kept { kept } else { self.server.connect().await? };
        Ok(Lease { pool: self, connection, _turn })
    }

    /// What has cut off one has probably cut off the others, which would each take as long to find that out.
    pub fn close_idle(&self) {
        self.idle().clear();
    }

    /// One unnamed statement, which is a transaction of its own. `patience` includes the wait for a connection.
    pub async fn query(
        &self,
        sql: &str,
        values: &[(&(dyn ToSql + Sync), Type)],
        patience: Duration,
    ) -> Result<Vec<Row>, Error> {
        let work = async {
            let mut lease = self.lease().await?;
            let rows = lease.client().query_typed(sql, values).await?;
            lease.give_back();
            Ok(rows)
        };
        let late = Error { message: format!("no answer within {} s", patience.as_secs()), may_pass: true };
        let rows = tokio::time::timeout(patience, work).await.unwrap_or(Err(late));
        if rows.as_ref().is_err_and(|error| error.may_pass) {
            self.close_idle();
        }
        rows
    }

    /// For a long transaction: a connection that is closed afterwards.
    pub async fn apart<T, E: From<Error>>(&self, work: impl AsyncFnOnce(&mut Client) -> Result<T, E>) -> Result<T, E> {
        work(&mut self.server.connect().await?.client).await
    }
}
