//! `Sql` tools on PostgreSQL.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Deployment, repository};
use crate::jobs::came_to;
use crate::postgres::{new_database, psql, url};
use crate::service::answer;
use crate::support::{Exit, large_refund, refund, small_refund, yes};

const HEAD: &str = r#"databases: {"db": Postgres(url: "${DB}")}, types: {"Row": Record({
    "id": "Text", "amount": "Money?", "ratio": "Decimal?", "day": "Date?", "at": "DateTime?", "tags": "List<Text>?", "extra": "Map<Int>?", "is_open": "Bool?",
})},"#;

fn sql(head: &str, query: &str) -> String {
    format!(r#"{head} attempts: 1, via: Sql(db: "db", query: {query:?})"#)
}

#[test]
#[ignore = "needs PostgreSQL"]
fn real_postgres_runs_the_refund_workflow_as_it_is_on_several_machines() {
    let database = new_database();
    psql(&database, &fs::read_to_string(repository("workflows/refund/store.postgres.sql")).unwrap());
    let machines: [_; 3] =
        std::array::from_fn(|_| Deployment { store: Some(url("POOLER_URL", &database)), ..Deployment::new() });
    // The second worker and the operator get no flag.
    let workers = [machines[0].serve(refund(), &["--sql-in-store"]), machines[1].serve(refund(), &[])];
    let sessions = (0..8).map(|it| (format!("s{it}"), &workers[it % 2])).collect::<Vec<_>>();
    sessions.iter().for_each(|(session, worker)| drop(worker.send(small_refund(session))));
    let racing: Vec<_> = sessions.iter().map(|(session, worker)| worker.begin_message(&[], yes(session))).collect();
    assert_eq!(racing.into_iter().map(answer).filter(|it| it.1["say"].to_string().contains("R1000")).count(), 1);
    workers[0].send(large_refund("large"));
    workers[1].send(yes("large"));
    machines[2].wf(&["approve", "large"]).ok();
    assert_eq!(
        psql(&database, "select order_id, amount from refunds order by id"),
        "W1000001|49.90\nW1000005|649.00\n"
    );
    assert_eq!(psql(&database, "select count(*) from wf_keys"), "2\n");
    assert!(machines.iter().all(|it| !it.path(".wf/refund.store.sqlite").exists()));
    machines[2].wf(&["replay", "--all"]).ok();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn real_postgres_binds_and_reads_each_type_and_rolls_back_what_it_refuses() {
    let (deployment, database) = (Deployment::new(), new_database());
    let columns = "amount numeric check (amount < 1e9), ratio numeric, day date, at timestamptz, tags text[], extra jsonb, is_open bool";
    psql(&database, &format!("create table rows (id text primary key, {columns}); create table log (id uuid)"));
    let put = "insert into log values (gen_random_uuid()); -- it's :nothing;
        insert into rows select :id, :amount, :ratio, :day::date, :at, array(select jsonb_array_elements_text(:tags)), :extra, :is_open
        where :id <> $q$;:x$q$ returning *";
    let args = "id: Text, amount: Money?, ratio: Decimal?, day: Date?, at: DateTime?, tags: List<Text>?, extra: Map<Int>?, is_open: Bool?";
    let tools = [
        ("put", args, &*sql(r#"Write returns: "Row","#, put)),
        ("number", "text: Text", &sql(r#"returns: "Text","#, "select :text::numeric")),
        ("touch", "id: Text", &sql("Write", "select 1 from rows for update; update rows set ratio = 1 where id = :id")),
        (
            "sneak",
            "",
            &sql(r#"returns: "Int","#, "with gone as (delete from rows returning 1) select count(*) from gone"),
        ),
        ("slow", "", &sql(r#"Write timeout: "1s","#, "delete from rows; select pg_sleep(30)")),
    ];
    let mut wf = deployment.lines_with(deployment.jobs(HEAD, &tools), &[("DB", &url("POSTGRES_URL", &database))]);
    let row = json!({
        "id": "'; drop table rows; --", "amount": "-10000.05", "ratio": 0.25, "day": "1999-12-31", "at": "2026-03-01T09:30:00+00:00",
        "tags": ["a,b", "{ü}"], "extra": {"n": 1}, "is_open": true,
    });
    assert_eq!(wf.result("put", row.clone()), row);
    assert_eq!(wf.result("put", json!({"id": "bare"}))["amount"], Value::Null);
    for text in ["0", "100000000", "0.00000012", "-12345678901234567890.000123", "0.5"] {
        assert_eq!(wf.result("number", json!({"text": text})), text);
    }
    came_to(&wf.call("put", json!({"id": "bare"})), "refused", "duplicate key");
    came_to(&wf.call("put", json!({"id": ";:x"})), "refused", "no row matched");
    came_to(&wf.call("touch", json!({"id": "nobody"})), "refused", "no row was changed");
    wf.result("touch", json!({"id": "bare"}));
    came_to(&wf.call("sneak", json!({})), "failed", "read-only");
    came_to(&wf.call("slow", json!({})), "failed", "");
    let counts = "select (select count(*) from rows), (select count(*) from log), (select count(*) from wf_keys)";
    assert_eq!(psql(&database, counts), "2|2|3\n");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn real_postgres_settles_a_write_whose_commit_got_no_answer_by_its_key() {
    let (deployment, database) = (Deployment::new(), new_database());
    // The commit outlasts the timeout, and then goes through.
    psql(
        &database,
        "create table paid (id serial);
         create function linger() returns trigger language plpgsql as $$ begin perform pg_sleep(2.5); return null; end $$;
         create constraint trigger linger after insert on paid initially deferred for each row when (new.id = 1) execute function linger()",
    );
    let tool = r#"Write returns: "Int", timeout: "2s", idempotent_for: "1h", via: Sql(db: "db", query: "insert into paid default values returning id")"#;
    let mut wf =
        deployment.lines_with(deployment.jobs(HEAD, &[("pay", "", tool)]), &[("DB", &url("POSTGRES_URL", &database))]);
    assert_eq!(wf.result("pay", json!({})), 1);
    assert_eq!(psql(&database, "select id from paid"), "1\n");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn real_postgres_compiles_a_tools_sql_at_the_start() {
    let (deployment, url) = (Deployment::new(), url("POSTGRES_URL", "postgres"));
    for (query, cause) in [
        ("select 1 from nowhere", "does not exist"),
        ("select 1; commit", "cannot `commit`"),
        ("delete from x", "its SQL writes"),
    ] {
        let file = deployment.jobs(HEAD, &[("get", "", &sql(r#"returns: "Int","#, query))]);
        Exit::of(deployment.command().args(["run", file, "--json"]).env("DB", &url)).refused(cause);
    }
}
