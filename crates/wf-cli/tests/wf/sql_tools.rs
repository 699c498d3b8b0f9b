//! Tools over SQLite.

use serde_json::{Value, json};

use crate::harness::Deployment;
use crate::support::reached;

const SETUP: &str = "create table notes (text text unique); insert into notes values ('first');";
const WORKFLOW: &str = r#"Workflow(
    format: 1, name: "sql", currency: "USD",
    types: {"Row": Record({
        "flag": "Bool", "count": "Int", "code": "Text", "price": "Money", "sum": "Money", "whole": "Money",
        "day": "Date", "nothing": "Text?", "tags": "List<Text>",
    })},
    databases: {"db": Sqlite(setup: "setup.sql")},
    tools: {"tool": KIND args: {"text": "Text"}, attempts: 1, via: Sql(db: "db", file: "tool.sql"))},
    flows: {"go": Flow(
        about: "go", examples: ["go"], slots: {"text": "Text"},
        states: {
            "ask": Ask(slot: "text", say: "What?"),
            "call": Call(
                tool: "tool", args: {"text": "text"},
                refused: End(outcome: "refused", say: "No."), failed: End(outcome: "failed", say: "Oops."),
            ),
            "done": End(say: "Done."),
        },
    )},
)"#;
const READ: &str = r#"Read(returns: "Text","#;
const WRITE: &str = "Write(consent: [Nobody],";

/// `kind` is the start of the tool's declaration.
fn deploy(kind: &str, sql: &str) -> Deployment {
    let deployment = Deployment::new();
    deployment.write("sql.ron", &WORKFLOW.replace("KIND", kind));
    deployment.write("setup.sql", SETUP);
    deployment.write("tool.sql", sql);
    deployment
}

fn call(deployment: &Deployment, text: &str) -> Value {
    deployment.lines("sql.ron", &[]).send(json!({"session": "s", "start": "go", "fill": {"text": text}}))
}

fn notes(deployment: &Deployment) -> Vec<String> {
    deployment.column("sql.db.sqlite", "select text from notes order by rowid")
}

#[test]
fn sql_in_an_argument_stays_text() {
    let (deployment, text) = (deploy(WRITE, "insert into notes values (:text)"), "x'); drop table notes; -- :text");
    assert_eq!(reached(&call(&deployment, text)), "done");
    assert_eq!(notes(&deployment), ["first", text]);
    let deployment = deploy(READ, "select text from notes where text = :text");
    assert_eq!(reached(&call(&deployment, "' or '1' = '1")), "refused");
}

#[test]
fn sql_that_cannot_be_run_stops_the_start() {
    for (kind, sql, cause) in [
        (READ, "delete from notes where text = :text returning text", "its SQL writes"),
        (READ, "select :text; delete from notes", "its SQL writes"),
        (WRITE, "insert into notes values (:text); commit", "transaction"),
        (WRITE, "rollback; insert into notes values (:text)", "transaction"),
        (WRITE, "attach ':memory:' as other; insert into notes values (:text)", "attach"),
        (WRITE, "pragma synchronous = off; insert into notes values (:text)", "pragma"),
        (READ, "selec :text", "syntax error"),
        (READ, "select :text from missing", "no such table: missing"),
        (READ, "select :text, ?", "not an argument"),
    ] {
        let deployment = deploy(kind, sql);
        deployment.wf(&["run", "sql.ron", "--json"]).refused(cause);
        assert_eq!(notes(&deployment), ["first"]);
    }
}

#[test]
fn a_setup_that_fails_names_its_line_and_leaves_no_database() {
    let deployment = deploy(READ, "select :text");
    deployment.write("setup.sql", "create table a (b);\n\ncreate tabel c (d);");
    deployment.wf(&["run", "sql.ron", "--json"]).refused("line 3");
    assert!(!deployment.path(".wf/sql.db.sqlite").exists());
    deployment.write("setup.sql", SETUP);
    assert_eq!(reached(&call(&deployment, "a")), "done");
}

#[test]
fn cells_take_the_declared_types() {
    let sql = r#"select 1 as flag, 7 as count, 42 as code, '19.90' as price, 0.1 + 0.2 as sum, 5 as whole,
        '2026-02-28' as day, null as "nothing", '["a"]' as tags, :text as undeclared"#;
    let turn = call(&deploy(r#"Read(returns: "List<Row>","#, sql), "a");
    let row = json!({
        "flag": true, "count": 7, "code": "42", "price": "19.90", "sum": "0.30", "whole": "5.00",
        "day": "2026-02-28", "nothing": null, "tags": ["a"],
    });
    assert_eq!(turn["calls"][0]["result"], json!([row]), "{turn}");
}

#[test]
fn a_write_that_does_not_succeed_is_rolled_back_whole() {
    let returning = r#"Write(consent: [Nobody], returns: "Int","#;
    for (kind, sql, outcome) in [
        (WRITE, "insert into notes values (:text); insert into notes values ('first')", "refused"),
        (WRITE, "insert into notes values (:text); insert or fail into notes values ('first')", "refused"),
        (WRITE, "delete from notes where text = :text", "refused"),
        (returning, "insert into notes values (:text); select 1 where false", "refused"),
        (returning, "insert into notes values (:text) returning text", "failed"),
        (returning, "insert into notes values (:text); select rowid from notes", "failed"),
    ] {
        let deployment = deploy(kind, sql);
        assert_eq!(reached(&call(&deployment, "new")), outcome, "{sql}");
        assert_eq!(notes(&deployment), ["first"], "{sql}");
    }
}

#[test]
fn a_query_that_never_ends_times_out() {
    let sql = "with recursive n(i) as (select 1 union all select i + 1 from n) select max(i) || :text from n";
    assert_eq!(reached(&call(&deploy(r#"Read(returns: "Text", timeout: "1s","#, sql), "a")), "failed");
}
