//! What the stores take, and the most that redb can do.

use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use wf_net::postgres::{Pool, Server};
use wf_runtime::random_id;

use crate::Failure;

/// It rewrites the file, which has to be closed.
pub(crate) fn compacted_bytes(journal: &Path) -> Result<u64, Failure> {
    redb::Database::open(journal)?.compact(redb::CompactionMode::Maximum)?;
    Ok(std::fs::metadata(journal)?.len())
}

/// One durable record of 200 bytes a commit, with nothing else to do. refund-3-turn makes four commits in three turns.
pub(crate) fn redb_limit(data: &Path) -> Result<Value, Failure> {
    let (database, began, mut commits) = (redb::Database::create(data.join("limit.redb"))?, Instant::now(), 0);
    while began.elapsed() < Duration::from_secs(6) {
        let transaction = database.begin_write()?;
        transaction.open_table(redb::TableDefinition::<u64, &[u8]>::new("records"))?.insert(commits, &[7; 200][..])?;
        transaction.commit()?;
        commits += 1;
    }
    let rate = commits as f64 / began.elapsed().as_secs_f64();
    Ok(
        json!({"benchmark": "redb-limit", "commits_per_s": rate.round() as u64, "turns_per_s": (rate * 0.75).round() as u64}),
    )
}

/// A new database on a scratch server.
pub(crate) struct Database {
    pub(crate) url: String,
    name: String,
    server: String,
    /// Where the write-ahead log stood at the start.
    log: i64,
}

const LOG: &str = "select (pg_current_wal_lsn() - '0/0')::bigint";

async fn ask(url: &str, sql: &str) -> Result<i64, Failure> {
    let rows = Pool::new(Server::parse(url)?, 1).query(sql, &[], Duration::from_secs(120)).await?;
    Ok(rows.first().map_or(Ok(0), |row| row.try_get(0))?)
}

impl Database {
    pub(crate) async fn create(server: &str) -> Result<Self, Failure> {
        let (name, mut url) = (format!("wf_bench_{}", random_id(4)?), reqwest::Url::parse(server)?);
        ask(server, &format!("create database {name}")).await?;
        url.set_path(&name);
        Ok(Self { url: url.into(), name, server: server.into(), log: ask(server, LOG).await? })
    }

    /// Adds what each turn has cost to `result`, drops the database, and gives its compacted size.
    pub(crate) async fn finish(self, turns: u64, result: &mut Value) -> Result<u64, Failure> {
        let size = "select pg_total_relation_size('wf_records') + pg_total_relation_size('wf_sessions')
            + pg_total_relation_size('wf_segments')";
        result["log_bytes_per_turn"] = ((ask(&self.url, LOG).await? - self.log).unsigned_abs() / turns).into();
        result["table_bytes_per_turn"] = (ask(&self.url, size).await?.unsigned_abs() / turns).into();
        let rows = ask(&self.url, "select count(*) from wf_records").await?;
        result["records_per_turn"] = ((100.0 * rows as f64 / turns as f64).round() / 100.0).into();
        ask(&self.url, "vacuum full wf_records, wf_sessions").await?;
        let bytes = ask(&self.url, size).await?;
        ask(&self.server, &format!("drop database {} with (force)", self.name)).await?;
        Ok(bytes.unsigned_abs())
    }
}
