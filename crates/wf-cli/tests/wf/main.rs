//! Tests that drive the real `wf` binary. They are one crate, so that they link once.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod harness;
mod mock;
mod service;
mod support;

mod approvals;
mod bad_input;
mod conversations;
mod crashes;
mod data_folder;
mod eval;
mod graph;
mod http_api;
mod http_tools;
mod llm;
mod missing_model;
mod operating;
mod policy;
mod prompt;
mod proof;
mod replay;
mod scripts;
mod sql_tools;
mod values;
