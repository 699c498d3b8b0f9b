//! Creates the tables, or brings them up to date. Workers that start together take turns.

use wf_net::postgres::{Client, Error, IsolationLevel, failed};

/// A format is the number of these that have been applied. One that has been released never changes.
const MIGRATIONS: [&str; 2] = [include_str!("migrations/1.sql"), include_str!("migrations/2.sql")];

/// The timeout frees the lock of a worker that stalls.
const BEGIN: &str = "set local idle_in_transaction_session_timeout = '10s';
    select pg_advisory_xact_lock(hashtext('wf_schema'));
    create table if not exists wf_schema (format int primary key)";
const FORMAT: &str = "select coalesce(max(format), 0) from wf_schema";

/// How many migrations have been applied.
fn applied(format: i32) -> Result<usize, Error> {
    let known = MIGRATIONS.len();
    let newer =
        || failed(format_args!("it has the newer format {format}, and this wf reads format {known}: upgrade wf"));
    usize::try_from(format).ok().filter(|it| *it <= known).ok_or_else(newer)
}

/// False if there is no journal, and none `may_be_made`.
pub(super) async fn prepare(client: &mut Client, may_be_made: bool) -> Result<bool, Error> {
    let look = "select to_regclass('wf_schema') is not null, current_setting('server_encoding')";
    let row = client.query_typed_one(look, &[]).await?;
    match (row.try_get(0)?, row.try_get(1)?) {
        (true, _) if applied(client.query_typed_one(FORMAT, &[]).await?.try_get(0)?)? == MIGRATIONS.len() => {
            return Ok(true);
        }
        (false, _) if !may_be_made => return Ok(false),
        (_, "UTF8" | "SQL_ASCII") => {}
        (_, other) => return Err(failed(format_args!("the database's encoding is {other}, and has to be UTF8"))),
    }
    let transaction = client.build_transaction().isolation_level(IsolationLevel::ReadCommitted).start().await?;
    transaction.batch_execute(BEGIN).await?;
    let done = applied(transaction.query_typed_one(FORMAT, &[]).await?.try_get(0)?)?;
    for (format, migration) in (1..).zip(MIGRATIONS).skip(done) {
        transaction.batch_execute(&format!("{migration}; insert into wf_schema values ({format})")).await?;
    }
    transaction.commit().await?;
    Ok(true)
}
