//! What is remembered across sessions, in one of three homes that behave alike.

mod address;
mod embedded;
mod moving;
mod postgres;
mod record;
mod vault;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use jiff::Timestamp;

pub use address::{ADDRESS_FILE, Address};
use embedded::Embedded;
pub use moving::{Moved, connect, copy_into};
use postgres::Postgres;
pub use record::{MAX_VALUE_BYTES, Origin, Query, Record, id_of};
use record::{Rank, rounded};
use vault::Vault;

const MAX_PAGE: usize = 4_096;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

fn failed(cause: impl ToString) -> Error {
    Error(cause.to_string())
}

fn lock<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A home on this machine's disk.
trait Files: Send {
    fn page(&mut self, query: &Query, after: Option<&Rank>, limit: usize) -> Result<Vec<Record>, Error>;
    fn get(&mut self, ids: &[String]) -> Result<Vec<Record>, Error>;
    fn put(&mut self, records: &[Record]) -> Result<(), Error>;
    fn validate(&mut self, id: &str, now: Timestamp) -> Result<bool, Error>;
    fn forget(&mut self, ids: &[String]) -> Result<(), Error>;

    /// What the last reading could not make out, each with its place and cause.
    fn broken(&mut self) -> Vec<String> {
        vec![]
    }
}

#[derive(Clone)]
enum Kind {
    Files(Arc<Mutex<dyn Files>>),
    Postgres(Arc<Postgres>),
}

/// Where records are kept. Clones share it.
#[derive(Clone)]
pub struct Home(Kind);

async fn blocking<T: Send + 'static>(
    files: &Arc<Mutex<dyn Files>>,
    work: impl FnOnce(&mut dyn Files) -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    let files = files.clone();
    let run = move || work(&mut *files.lock().unwrap_or_else(PoisonError::into_inner));
    tokio::task::spawn_blocking(run).await.map_err(failed)?
}

impl Home {
    /// Nothing is touched until it is used.
    pub fn at(address: &Address, data: &Path) -> Self {
        Self(match address {
            Address::Embedded => Kind::Files(Arc::new(Mutex::new(Embedded::new(data)))),
            Address::Obsidian(vault) => Kind::Files(Arc::new(Mutex::new(Vault::new(vault.clone())))),
            Address::Postgres(url) => Kind::Postgres(Arc::new(Postgres::new(url.clone()))),
        })
    }

    /// The latest validated first, from the one that follows `after`.
    pub async fn page(&self, query: &Query, after: Option<&Record>, limit: usize) -> Result<Vec<Record>, Error> {
        let (query, after) = (query.clone(), after.map(Record::place));
        // No record has one, and PostgreSQL would refuse it.
        if query.labels().any(|it| it.1.contains('\0')) {
            return Ok(vec![]);
        }
        match &self.0 {
            Kind::Files(files) => blocking(files, move |it| it.page(&query, after.as_ref(), limit)).await,
            Kind::Postgres(database) => database.page(&query, after.as_ref(), limit).await,
        }
    }

    /// What `pick` makes of the first `limit` records that it takes.
    pub async fn find<T>(
        &self,
        query: &Query,
        limit: usize,
        mut pick: impl FnMut(&Record) -> Option<T>,
    ) -> Result<Vec<T>, Error> {
        let (mut found, mut after, mut size) = (Vec::new(), None, limit.saturating_mul(2).clamp(1, MAX_PAGE));
        loop {
            let mut page = self.page(query, after.as_ref(), size).await?;
            found.extend(page.iter().filter_map(&mut pick).take(limit - found.len()));
            if found.len() == limit || page.len() < size {
                return Ok(found);
            }
            (after, size) = (page.pop(), (size * 8).min(MAX_PAGE));
        }
    }

    /// Each takes the place of any with its id.
    pub async fn put(&self, mut records: Vec<Record>) -> Result<(), Error> {
        for record in &mut records {
            record.check().map_err(Error)?;
            (record.created, record.validated) = (rounded(record.created), rounded(record.validated));
        }
        match &self.0 {
            _ if records.is_empty() => Ok(()),
            Kind::Files(files) => blocking(files, move |it| it.put(&records)).await,
            Kind::Postgres(database) => database.put(&records).await,
        }
    }

    /// As [`put`](Self::put), but a record that is there stays unless the other was validated later. Gives how many were put.
    pub async fn merge(&self, records: Vec<Record>) -> Result<usize, Error> {
        let ids: Vec<String> = records.iter().map(|it| it.id.clone()).collect();
        let present = match &self.0 {
            Kind::Files(files) => blocking(files, move |it| it.get(&ids)).await?,
            Kind::Postgres(database) => database.get(&ids).await?,
        };
        let mut latest: HashMap<String, (Timestamp, Option<Record>)> =
            present.into_iter().map(|it| (it.id, (it.validated, None))).collect();
        for record in records {
            if latest.get(&record.id).is_none_or(|it| it.0 < rounded(record.validated)) {
                latest.insert(record.id.clone(), (rounded(record.validated), Some(record)));
            }
        }
        let newer: Vec<Record> = latest.into_values().filter_map(|it| it.1).collect();
        let count = newer.len();
        self.put(newer).await.map(|()| count)
    }

    /// False if there is no such record.
    pub async fn validate(&self, id: &str, now: Timestamp) -> Result<bool, Error> {
        let (id, now) = (id.to_owned(), rounded(now));
        match &self.0 {
            Kind::Files(files) => blocking(files, move |it| it.validate(&id, now)).await,
            Kind::Postgres(database) => database.validate(&id, now).await,
        }
    }

    pub async fn forget(&self, ids: Vec<String>) -> Result<(), Error> {
        match &self.0 {
            _ if ids.is_empty() => Ok(()),
            Kind::Files(files) => blocking(files, move |it| it.forget(&ids)).await,
            Kind::Postgres(database) => database.forget(&ids).await,
        }
    }

    /// The notes that the last reading had to leave out, each with its path and cause.
    pub async fn broken(&self) -> Vec<String> {
        match &self.0 {
            Kind::Files(files) => blocking(files, |it| Ok(it.broken())).await.unwrap_or_default(),
            Kind::Postgres(_) => vec![],
        }
    }
}

/// The memory of a data folder. It follows `wf memory connect` while it is in use.
pub struct Memories {
    data: PathBuf,
    current: Mutex<Option<(Address, Home)>>,
}

impl Memories {
    pub fn in_folder(data: PathBuf) -> Self {
        Self { data, current: Mutex::default() }
    }

    pub fn home(&self) -> Result<Home, Error> {
        let (address, mut current) = (Address::read(&self.data)?, lock(&self.current));
        current.take_if(|it| it.0 != address);
        Ok(current.get_or_insert_with(|| (address.clone(), Home::at(&address, &self.data))).1.clone())
    }
}
