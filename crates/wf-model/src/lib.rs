//! Text to commands. Given a message and the engine's [`Menu`](wf_engine::Menu), a [`Reader`] says what the user wants.
//!
//! Parsers own ids, emails, numbers and agreement. A classifier, trained on the workflow's own examples, is asked only
//! about the words that are left.

mod classify;
mod minilm;
/// Public for the benchmarks alone: it may change in any release.
#[doc(hidden)]
pub mod parse;
mod read;
mod reader;
mod tidy;
mod words;

pub use reader::{Model, Reader};
pub use tidy::tidy;
