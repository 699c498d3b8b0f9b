//! Tests that drive the real `wf` binary. They are one crate, so that they link once.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod harness;

mod conversations;
