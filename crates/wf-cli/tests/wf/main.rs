//! Tests that drive the real `wf` binary. They are one crate, so that they link once.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod dice;
mod harness;
mod mock;
mod returns;
mod service;
mod support;

mod approvals;
mod bad_input;
mod catalogues;
mod conversations;
mod crashes;
mod data;
mod data_folder;
mod deploys;
mod erasure;
mod eval;
mod events;
mod faults;
mod format_1;
mod graph;
mod handoffs;
mod http_api;
mod http_tools;
mod inbox;
mod kills;
mod limits;
mod llm;
mod masking;
mod missing_model;
mod monitoring;
mod operating;
mod policy;
mod prompt;
mod proof;
mod replay;
mod roles;
mod scripts;
mod sql_tools;
mod values;
mod waits;
mod webhooks;
mod what_if;
