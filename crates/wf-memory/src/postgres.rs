//! Memory in PostgreSQL. Each operation is one unnamed statement, so a pooler may give every one another connection.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::json;
use tokio::sync::OnceCell;
use wf_net::postgres::{Pool, Row, Server, ToSql, Type};

use crate::{Error, Query, Rank, Record, failed};

const CONNECTIONS: usize = 4;
const PATIENCE: Duration = Duration::from_secs(30);
const FORMAT: &str = "wf memory, format 1";
/// Row security without a policy keeps out all but the owner. Supabase serves any other table to its public API.
const TABLE: &str = r#"
    perform pg_advisory_xact_lock(hashtext('wf_memories'));
    create table if not exists wf_memories (
        id text collate "C" primary key, workflow text not null, memory text not null, subject text not null, key text,
        value json not null, origin text not null check (origin in ('said', 'fact')), session text not null,
        created timestamptz(3) not null, validated timestamptz(3) not null, words text[] not null
    );
    create index if not exists wf_memories_by_time on wf_memories (validated, id);
    create index if not exists wf_memories_by_subject on wf_memories (subject, workflow, memory, validated, id);
    create index if not exists wf_memories_by_word on wf_memories using gin (words);
    alter table wf_memories enable row level security;
    comment on table wf_memories is 'wf memory, format 1'"#;
const SELECT: &str = "select json_build_object(
    'id', id, 'workflow', workflow, 'memory', memory, 'subject', subject, 'key', key, 'value', value, 'origin', origin,
    'session', session, 'created', created, 'validated', validated)::text from wf_memories";
const PUT: &str = "insert into wf_memories
    select id, workflow, memory, subject, key, value::json, origin, session, created, validated, words
    from jsonb_to_recordset($1::jsonb) as given (
        id text, workflow text, memory text, subject text, key text, value text, origin text, session text,
        created timestamptz, validated timestamptz, words text[])
    on conflict (id) do update set (workflow, memory, subject, key, value, origin, session, created, validated, words) = (
        excluded.workflow, excluded.memory, excluded.subject, excluded.key, excluded.value, excluded.origin,
        excluded.session, excluded.created, excluded.validated, excluded.words)";
const IDS: &str = "id = any(array(select jsonb_array_elements_text($1::jsonb)))";

pub(crate) struct Postgres {
    url: String,
    /// Once the table is known to be there.
    pool: OnceCell<Pool>,
}

fn describe(error: impl Into<wf_net::postgres::Error>) -> Error {
    failed(format_args!("PostgreSQL: {}", error.into()))
}

fn time(millis: i64) -> String {
    Timestamp::from_millisecond(millis).unwrap_or(Timestamp::MAX).to_string()
}

fn record(row: Row) -> Result<Record, Error> {
    wf_lang::read_json(row.try_get::<_, &str>(0).map_err(describe)?)
        .map_err(|_| failed("a row of wf_memories is no record"))
}

async fn open(url: &str) -> Result<Pool, Error> {
    let pool = Pool::new(Server::parse(url).map_err(describe)?, CONNECTIONS);
    let described = "select obj_description(to_regclass('wf_memories'), 'pg_class')";
    let rows = pool.query(described, &[], PATIENCE).await.map_err(describe)?;
    match rows.first().and_then(|row| row.try_get(0).ok()) {
        None => {
            let create = format!("do $$ begin {TABLE}; end $$");
            pool.query(&create, &[], PATIENCE).await.map_err(describe)?;
        }
        Some(FORMAT) => {}
        Some(other) => {
            return Err(failed(format_args!("the table wf_memories is \"{other}\", and this wf reads \"{FORMAT}\"")));
        }
    }
    Ok(pool)
}

impl Postgres {
    pub(crate) fn new(url: String) -> Self {
        Self { url, pool: OnceCell::new() }
    }

    async fn run(&self, sql: &str, values: &[String]) -> Result<Vec<Row>, Error> {
        let values: Vec<_> = values.iter().map(|it| (it as &(dyn ToSql + Sync), Type::TEXT)).collect();
        self.pool.get_or_try_init(|| open(&self.url)).await?.query(sql, &values, PATIENCE).await.map_err(describe)
    }

    pub(crate) async fn page(&self, query: &Query, after: Option<&Rank>, limit: usize) -> Result<Vec<Record>, Error> {
        let mut values = Vec::new();
        let mut bound = |value: String| (values.push(value), format!("${}", values.len())).1;
        let mut tests: Vec<_> =
            query.labels().map(|(column, it)| format!("{column} = {}", bound(it.clone()))).collect();
        tests.push(format!("validated >= {}::timestamptz", bound(time(query.validated_since))));
        tests.push(format!("created >= {}::timestamptz", bound(time(query.created_since))));
        let words = Some(Vec::from_iter(query.words()).join(" ")).filter(|it| !it.is_empty());
        tests.extend(words.map(|it| format!("words @> string_to_array({}, ' ')", bound(it))));
        tests.extend(
            after.map(|it| format!("(validated, id) < ({}::timestamptz, {})", bound(time(it.0)), bound(it.1.clone()))),
        );
        let sql = format!("{SELECT} where {} order by validated desc, id desc limit {limit}", tests.join(" and "));
        self.run(&sql, &values).await?.into_iter().map(record).collect()
    }

    pub(crate) async fn get(&self, ids: &[String]) -> Result<Vec<Record>, Error> {
        self.run(&format!("{SELECT} where {IDS}"), &[json!(ids).to_string()]).await?.into_iter().map(record).collect()
    }

    pub(crate) async fn put(&self, records: &[Record]) -> Result<(), Error> {
        let row = |record: &Record| {
            let mut row = json!(record);
            // As text, because `jsonb` has no NUL and respells numbers.
            (row["value"], row["words"]) = (record.value.to_string().into(), json!(record.words()));
            row
        };
        self.run(PUT, &[records.iter().map(row).collect::<serde_json::Value>().to_string()]).await.map(drop)
    }

    pub(crate) async fn validate(&self, id: &str, now: Timestamp) -> Result<bool, Error> {
        let update = "update wf_memories set validated = $2::timestamptz where id = $1 returning 1";
        Ok(!self.run(update, &[id.into(), now.to_string()]).await?.is_empty())
    }

    pub(crate) async fn forget(&self, ids: &[String]) -> Result<(), Error> {
        self.run(&format!("delete from wf_memories where {IDS}"), &[json!(ids).to_string()]).await.map(drop)
    }
}
