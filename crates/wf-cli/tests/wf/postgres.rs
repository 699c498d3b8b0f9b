//! The PostgreSQL and PgBouncer that `.ci/servers` starts.

use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::support::Exit;

/// The variable's URL, with another database in it.
pub(crate) fn url(variable: &str, database: &str) -> String {
    let url = std::env::var(variable).unwrap_or_else(|_| panic!("{variable} is not set; run .ci/servers"));
    url.replace("/postgres?", &format!("/{database}?"))
}

pub(crate) fn psql(database: &str, sql: &str) -> String {
    Exit::of(Command::new("psql").args([&url("POSTGRES_URL", database), "-XAtc", sql])).ok()
}

pub(crate) fn new_database() -> String {
    static DATABASES: AtomicUsize = AtomicUsize::new(0);
    let database = format!("wf_{}_{}", std::process::id(), DATABASES.fetch_add(1, Ordering::Relaxed));
    psql("postgres", &format!("create database {database}"));
    database
}
