//! The journal, through its public interface.

// Helpers outside `#[test]` functions are test code too.
#![allow(clippy::unwrap_used)]

mod conformance;
mod copies;
mod damage;
mod file;
mod keys;
mod model;
mod postgres;
mod refusals;
mod support;

conformance::suite!(on_redb, async |folder: &std::path::Path| wf_store::RedbStore::open(
    &folder.join("journal.redb"),
    &Default::default()
)
.unwrap());
conformance::suite!(
    #[ignore = "needs PostgreSQL"]
    real_postgres,
    async |folder| crate::postgres::fresh("POSTGRES_URL", folder).await
);
conformance::suite!(
    #[ignore = "needs PgBouncer"]
    real_postgres_pooled,
    async |folder| crate::postgres::fresh("POOLER_URL", folder).await
);
