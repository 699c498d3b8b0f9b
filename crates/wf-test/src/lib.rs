//! `wf test` from Rust. It runs a workflow's scripts, then its property tests. It calls no real tool, and writes nothing.
//!
//! ```no_run
//! // In a `#[test]` or a `#[tokio::test]`:
//! wf_test::Suite::of("workflows/refund.ron").assert_passes();
//! ```
//!
//! What these pages show keeps working in later releases, but for [`eval`]. What is hidden from them is for the `wf` command alone.

pub mod eval;
mod files;
mod properties;
mod report;
#[doc(hidden)]
pub mod script;
mod scripts;
mod suite;

pub use properties::PropertyReport;
pub use report::{Report, ScriptReport, TestReport};
pub use suite::{Error, Suite};
pub use wf_reader::Model;
