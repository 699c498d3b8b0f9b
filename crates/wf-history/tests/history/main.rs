//! What recorded sessions tell. They are recorded by playing scripts.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

#[path = "../../../wf-test/tests/script/chaos.rs"]
#[allow(dead_code, reason = "only its sessions are needed here")]
mod chaos;
mod export;
mod masking;
mod support;
mod views;
mod what_if;
