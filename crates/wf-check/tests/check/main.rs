//! What the checker says of workflows that are written for the purpose.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod cost;
mod findings;
mod history;
mod limits;
mod mutants;
mod rules;
mod support;
mod waiting;
