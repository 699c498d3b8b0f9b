//! The wf worker: it feeds inputs to the engine, carries out the effects, and keeps the journal.
//!
//! It serves the `wf` command and `wf-embed`, and may change in any release. Programs use `wf-embed`.

mod acts;
mod audit;
mod backlog;
mod budget;
mod builder;
mod damage;
mod data;
mod deploy;
mod driver;
mod error;
mod events;
mod guesses;
mod hosts;
mod inbox;
mod inboxes;
mod index;
mod input;
mod inspect;
mod job;
mod journal;
mod late;
mod list;
mod live;
mod load;
mod memory;
mod metrics;
mod outbox;
mod overview;
mod pages;
mod parts;
mod queue;
mod random;
mod rates;
mod read_ahead;
mod restores;
mod schedules;
mod sharing;
mod sign_in;
mod spans;
mod spend;
mod survey;
mod timers;
mod token;
mod transcript;
mod turn;
mod verdicts;
mod webhook;
mod worker;

pub use acts::{Approval, Authority, HANDOFF_ROLE, HandBack, PersonReply, Resolution, TaskOrder};
pub use audit::{Audit, AuditFilter, AuditTotals, MAX_AUDIT_PAGE};
pub use builder::{Builder, DEFAULT_MAX_QUEUE, JOURNAL_FILE};
pub use damage::Damage;
pub use data::{Erased, Erasure, Export, Fork, Import, Imported, Original, Problem, Selection, copy_databases};
pub use deploy::Refusal;
pub use error::{Code, Error, StartError};
pub use events::Turns;
pub use input::{DEFAULT_MAX_MESSAGE_BYTES, DEFAULT_MAX_SESSION_BYTES, Input, Origin};
pub use list::{SessionFilter, SessionList};
pub use load::{Excess, Share};
pub use memory::{MemoryChange, MemoryChoice, MemoryFilter, MemoryList, Remembered};
pub use overview::Overview;
pub use queue::Queue;
pub use random::random_id;
pub use spend::{Allowance, DaySpend, Spend, Spending};
pub use token::{Created, CreationKey, NewSession};
pub use webhook::Webhook;
pub use wf_engine::{Call, Ended, Expects, Fills, Kind, Outcome, Repair, Turn};
pub use wf_history::{
    AuditEntry, Deed, Exchange, History, Moment, Reasons, Replay, Sight, Status, Summary, Survey, Traffic, Transcript,
};
pub use wf_lang::{Llm, Price, Usage, Workflow};
pub use wf_llm::Llms;
pub use wf_reader::Model;
pub use wf_store::MasterKeys;
pub use worker::Worker;

/// A mutex here guards plain data that no panic can leave half-written, so poisoning means nothing.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
