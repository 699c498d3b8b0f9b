//! PostgreSQL, directly and behind PgBouncer in transaction mode, both over TLS only. `.ci/servers` starts them.

use serde_json::json;

use super::notes;
use crate::harness::Deployment;
use crate::jobs::came_to;
use crate::postgres::{new_database, psql, url};

/// With the name of its own database.
pub(super) fn connected(variable: &str) -> (Deployment, String) {
    let (deployment, database) = (Deployment::new(), new_database());
    let said = deployment.wf(&["memory", "connect", "postgres", &url(variable, &database)]).ok();
    assert!(
        said.starts_with("Memory is in PostgreSQL at localhost:") && said.ends_with(&format!("/{database}.\n")),
        "{said}"
    );
    (deployment, database)
}

#[test]
#[ignore = "needs PostgreSQL"]
fn real_postgres_has_to_prove_who_it_is_and_no_password_is_printed() {
    let (deployment, good) = (Deployment::new(), url("POSTGRES_URL", "postgres"));
    let (plain, _) = good.split_once('?').unwrap();
    for (url, cause) in [
        (format!("{plain}?sslmode=require"), "sslrootcert"),
        (good.replace("localhost", "127.0.0.1"), "certificate"),
        (format!("{plain}?sslmode=disable"), "no encryption"),
        (good.replace("test-password", "wrong-password"), "authentication failed"),
    ] {
        let exit = deployment.wf(&["memory", "connect", "postgres", &url]);
        assert!(!exit.err.contains("-password"), "{exit:?}");
        exit.refused(cause);
    }
    assert!(!deployment.path(".wf/memory.json").exists());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn real_postgres_that_goes_away_fails_calls_until_it_is_back() {
    let (deployment, database) = connected("POSTGRES_URL");
    let mut wf = notes(&deployment);
    wf.remember("ana", "tea");
    assert_eq!(psql(&database, "select relrowsecurity from pg_class where relname = 'wf_memories'").trim(), "t");
    psql("postgres", &format!("alter database {database} allow_connections false"));
    psql(
        "postgres",
        &format!("select pg_terminate_backend(pid, 60000) from pg_stat_activity where datname = '{database}'"),
    );
    came_to(&wf.call("recall", json!({"subject": "ana"})), "failed", "PostgreSQL");
    came_to(&wf.call("remember", json!({"subject": "ana", "value": "rum"})), "failed", "PostgreSQL");
    psql("postgres", &format!("alter database {database} allow_connections true"));
    assert_eq!(wf.recall(json!({"subject": "ana"})), ["tea"]);
}
