//! Reading, playing and recording scripts, with no reader but `read as:`.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod chaos;
mod counterexamples;
mod playing;
mod round_trip;
mod support;
mod syntax;
mod waiting;
