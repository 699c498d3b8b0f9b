//! LLMs as readers. A [`Cascade`] puts a message to each in turn, within the budgets, and to the local reader last.

mod cascade;
mod llm;
pub mod own;
mod prompt;
mod repairs;

pub use cascade::Cascade;
pub use llm::{Ledger, Llms, Shortfall, Tally};

/// A mutex here guards plain data that no panic can leave half-written, so poisoning means nothing.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
