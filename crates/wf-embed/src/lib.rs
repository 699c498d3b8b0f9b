//! Runs wf workflows in a Rust program, on tokio.
//!
//! The worker is that of `wf run`, with the same journal and the same promises. What is public here keeps working in
//! later releases, which may add fields, variants and methods.
//!
//! ```no_run
//! use wf_embed::{Input, Outcome, Worker, Workflow, json};
//!
//! # async fn example() -> Result<(), wf_embed::Error> {
//! let worker = Worker::builder(".wf")
//!     .workflow(Workflow::load("refund.ron")?)
//!     .tool("issue_refund", async |call| Outcome::Done(json!({"refund_id": call.key})))
//!     .start()
//!     .await?;
//! let turn = worker.send("s1", Input::text("I want my money back")).await?;
//! println!("{}", turn.say.join("\n"));
//! worker.stop().await;
//! # Ok(())
//! # }
//! ```

mod conversation;
mod error;
mod request;
mod tool;
mod worker;
mod workflow;

pub use conversation::{Input, Turn};
pub use error::Error;
pub use request::{Finding, Need, Request};
pub use serde_json::{Value, json};
pub use tool::{Call, Outcome};
pub use wf_llm::own::{Choice, Proposal, Question, Slot};
pub use worker::{Builder, Worker};
pub use workflow::Workflow;
