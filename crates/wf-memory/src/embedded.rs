//! Memory in a SQLite file in the data folder.

use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rusqlite::types::Value as Sql;
use rusqlite::{Connection, OptionalExtension, TransactionBehavior, params_from_iter};

use crate::{Error, Files, Query, Rank, Record, failed};

const FILE: &str = "memory.sqlite";
const FORMAT: i64 = 1;
/// A word's records are counted this far, to find the rarest word of a query.
const COUNTED: i64 = 1_000;
/// `words` has each word's records in the order in which they are given, so a search stops with its last.
const TABLES: &str = "
    create table records (id text primary key, workflow, memory, subject, key, created, validated, json) without rowid;
    create index by_time on records (validated, id);
    create index by_subject on records (subject, workflow, memory, validated, id, created);
    create index by_key on records (subject, workflow, memory, key, validated, id) where key not null;
    create table words (word, subject, validated, id, primary key (word, subject, validated, id)) without rowid;";

pub(crate) struct Embedded {
    path: PathBuf,
    connection: Option<Connection>,
}

type Failure = Box<dyn std::error::Error>;

fn open(path: &Path) -> Result<Connection, Failure> {
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(path.parent().unwrap_or(path))?;
    let mut connection = Connection::open(path)?;
    // With a rollback journal and `secure_delete`, what is forgotten stays in no file.
    connection.execute_batch("pragma secure_delete = on; pragma synchronous = extra")?;
    let format = |it: &Connection| it.pragma_query_value(None, "user_version", |row| row.get::<_, i64>(0));
    if format(&connection)? == 0 {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        if format(&transaction)? == 0 {
            transaction.execute_batch(&format!("{TABLES} pragma user_version = {FORMAT}"))?;
        }
        transaction.commit()?;
    }
    match format(&connection)? {
        FORMAT => Ok(connection),
        other => Err(format!("it is in format {other}, and this wf reads {FORMAT}").into()),
    }
}

fn get(connection: &Connection, id: &str) -> Result<Option<Record>, Failure> {
    let mut select = connection.prepare_cached("select json from records where id = ?")?;
    let json: Option<String> = select.query_row([id], |row| row.get(0)).optional()?;
    Ok(json.map(wf_lang::read_json).transpose()?)
}

fn remove(connection: &Connection, id: &str) -> Result<Option<Record>, Failure> {
    let Some(record) = get(connection, id)? else { return Ok(None) };
    let mut delete =
        connection.prepare_cached("delete from words where (word, subject, validated, id) = (?, ?, ?, ?)")?;
    for word in record.words() {
        delete.execute((word, &record.subject, record.validated.as_millisecond(), id))?;
    }
    connection.prepare_cached("delete from records where id = ?")?.execute([id])?;
    Ok(Some(record))
}

fn insert(connection: &Connection, record: &Record) -> Result<(), Failure> {
    let Record { id, workflow, memory, subject, key, .. } = record;
    let (created, validated) = (record.created.as_millisecond(), record.validated.as_millisecond());
    let row = (id, &**workflow, &**memory, subject, key, created, validated, serde_json::to_string(record)?);
    connection.prepare_cached("insert into records values (?, ?, ?, ?, ?, ?, ?, ?)")?.execute(row)?;
    let mut insert = connection.prepare_cached("insert into words values (?, ?, ?, ?)")?;
    Ok(record.words().into_iter().try_for_each(|word| insert.execute((word, subject, validated, id)).map(drop))?)
}

/// The rarest first.
fn by_rarity(connection: &Connection, query: &Query) -> Result<Vec<String>, Failure> {
    let of_subject = if query.subject.is_some() { "subject = ?2" } else { "?2 is null" };
    let mut count = connection.prepare_cached(&format!(
        "select count(*) from (select 1 from words where word = ?1 and {of_subject} limit ?3)"
    ))?;
    let mut words = Vec::new();
    for word in query.words() {
        words.push((count.query_row((&word, &query.subject, COUNTED), |row| row.get::<_, i64>(0))?, word));
    }
    words.sort();
    Ok(words.into_iter().map(|it| it.1).collect())
}

fn page(connection: &Connection, query: &Query, after: Option<&Rank>, limit: usize) -> Result<Vec<Record>, Failure> {
    let mut words = by_rarity(connection, query)?.into_iter();
    let (mut tests, mut values) = (Vec::new(), Vec::<Sql>::new());
    let mut test = |sql: String, given: &[Sql]| (tests.push(sql), values.extend_from_slice(given)).0;
    let (from, led) = match words.next() {
        Some(rarest) => {
            test("w.word = ?".into(), &[rarest.into()]);
            query.subject.iter().for_each(|it| test("w.subject = ?".into(), &[it.clone().into()]));
            ("words w cross join records r on r.id = w.id", "w")
        }
        None => ("records r", "r"),
    };
    if words.len() > 0 {
        let lacked = "select 1 from json_each(?) other where not exists
            (select 1 from words where (word, subject, validated, id) = (other.value, w.subject, w.validated, w.id))";
        test(format!("not exists ({lacked})"), &[serde_json::to_string(words.as_slice())?.into()]);
    }
    query.labels().for_each(|(column, value)| test(format!("r.{column} = ?"), &[value.clone().into()]));
    test(
        format!("{led}.validated >= ? and r.created >= ?"),
        &[query.validated_since.into(), query.created_since.into()],
    );
    after
        .iter()
        .for_each(|it| test(format!("({led}.validated, {led}.id) < (?, ?)"), &[it.0.into(), it.1.clone().into()]));
    let tests = tests.join(" and ");
    let sql =
        format!("select r.json from {from} where {tests} order by {led}.validated desc, {led}.id desc limit {limit}");
    let mut select = connection.prepare_cached(&sql)?;
    let rows = select.query_map(params_from_iter(values), |row| row.get::<_, String>(0))?;
    rows.map(|json| Ok(wf_lang::read_json(json?)?)).collect()
}

impl Embedded {
    pub(crate) fn new(data: &Path) -> Self {
        Self { path: data.join(FILE), connection: None }
    }

    fn transact<T>(
        &mut self,
        is_write: bool,
        work: impl FnOnce(&Connection) -> Result<T, Failure>,
    ) -> Result<T, Error> {
        let run = || {
            let mut connection = self.connection.take().map_or_else(|| open(&self.path), Ok)?;
            let behaviour = if is_write { TransactionBehavior::Immediate } else { TransactionBehavior::Deferred };
            let transaction = connection.transaction_with_behavior(behaviour)?;
            let result = work(&transaction)?;
            transaction.commit()?;
            self.connection = Some(connection);
            Ok::<_, Failure>(result)
        };
        run().map_err(|cause| failed(format_args!("{}: {cause}", self.path.display())))
    }

    /// Only a first record makes the file.
    fn if_present<T: Default>(
        &mut self,
        is_write: bool,
        work: impl FnOnce(&Connection) -> Result<T, Failure>,
    ) -> Result<T, Error> {
        match self.connection.is_some() || self.path.try_exists().map_err(failed)? {
            true => self.transact(is_write, work),
            false => Ok(T::default()),
        }
    }
}

impl Files for Embedded {
    fn page(&mut self, query: &Query, after: Option<&Rank>, limit: usize) -> Result<Vec<Record>, Error> {
        self.if_present(false, |it| page(it, query, after, limit))
    }

    fn get(&mut self, ids: &[String]) -> Result<Vec<Record>, Error> {
        self.if_present(false, |it| ids.iter().filter_map(|id| get(it, id).transpose()).collect())
    }

    fn put(&mut self, records: &[Record]) -> Result<(), Error> {
        self.transact(true, |it| {
            records.iter().try_for_each(|record| remove(it, &record.id).and_then(|_| insert(it, record)))
        })
    }

    fn validate(&mut self, id: &str, validated: Timestamp) -> Result<bool, Error> {
        self.if_present(true, |it| {
            remove(it, id)?.map_or(Ok(false), |record| insert(it, &Record { validated, ..record }).map(|()| true))
        })
    }

    fn forget(&mut self, ids: &[String]) -> Result<(), Error> {
        self.if_present(true, |it| ids.iter().try_for_each(|id| remove(it, id).map(drop)))
    }
}
