//! The wf worker: it feeds inputs to the engine, carries out the effects, and keeps the journal.
//!
//! ```no_run
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! use wf_runtime::{Input, Origin, Worker, load_workflow};
//!
//! let worker = Worker::builder(".wf").workflow(load_workflow("refund.ron".as_ref())?).start().await?;
//! let turn = worker.send("s1", Input::text("I want my money back"), Origin::LOCAL).await?;
//! println!("{}", turn.say.join("\n"));
//! worker.stop().await;
//! # Ok(())
//! # }
//! ```

mod as_test;
mod budget;
mod builder;
mod driver;
mod error;
mod inbox;
mod input;
mod inspect;
mod journal;
mod load;
mod timers;
mod worker;

pub use as_test::SessionTest;
pub use builder::{Builder, JOURNAL_FILE, StartError};
pub use error::{Code, Error};
pub use input::{Approval, DEFAULT_MAX_MESSAGE_BYTES, Input, Origin, Resolution};
pub use inspect::{Exchange, History, Replay, SessionList, Status, Summary};
pub use load::{LoadFailure, load_workflow};
pub use wf_engine::{Call, Outcome, Turn};
pub use wf_lang::{Llm, Price, Usage, Workflow};
pub use wf_model::{Llms, Model};
pub use worker::{Worker, random_id};

/// A mutex here guards plain data that no panic can leave half-written, so poisoning means nothing.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
