//! Text to commands. Given a message and the engine's [`Menu`](wf_engine::Menu), a [`Reader`] says what the user wants.
//!
//! Parsers own ids, emails, numbers and agreement. A classifier, trained on the workflow's own examples, is asked only
//! about the words that are left. A [`Cascade`] puts those to LLMs first, and holds their answers against the parsers.

mod cascade;
mod classify;
mod llm;
mod minilm;
/// Public for the benchmarks alone: it may change in any release.
#[doc(hidden)]
pub mod parse;
mod prompt;
mod read;
mod reader;
mod search;
mod tidy;
mod words;

pub use cascade::Cascade;
pub use llm::{Ledger, Llms, Shortfall, Tally};
pub use prompt::own;
pub use reader::{Model, Reader};
pub use search::{Stock, searchable};
pub use tidy::tidy;

/// A mutex here guards plain data that no panic can leave half-written, so poisoning means nothing.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
