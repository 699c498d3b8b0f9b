//! The engine of wf: one pure function, [`step`], that serves running and replay alike.
//!
//! Time, what a reader understood, tool results and approvals come in as [`Event`]s. What to say and what to call go out
//! as [`Effect`]s. The crate has no IO, clock or randomness.
//!
//! # How repair works
//!
//! A task keeps the user's latest answers apart from its position in the graph, and remembers where it stood after its last
//! write. A correction changes an answer and runs the plain graph again from there, reusing the reads whose
//! arguments are the same. Whatever a user does, every write is therefore reached along a path of the plain graph.

mod acting;
mod cause;
mod digest;
mod effect;
mod event;
mod fixed;
mod follow;
mod input;
mod journal;
mod menu;
mod operation;
mod query;
mod run;
mod session;
mod spend;
mod step;
mod stored;
mod task;
mod trace;
mod transcript;
mod turn;

pub use cause::{Cause, CauseKind};
pub use digest::digest;
pub use effect::{Call, Denial, Effect, Ended, Expects, Ground, Kind, OptionView, Request, Settled, Standing, Verdict};
pub use event::{After, Command, Doubt, Event, Fills, Operation, Outcome, Reading, Repair, Typed};
pub use follow::{Difference, Follower};
pub use journal::{Copied, Divergence, Queued, Record, Stamp, Step, first_difference};
pub use menu::{Menu, MenuSlot, MenuTask, Question};
pub use query::{Comparison, Condition, MAX_CONDITIONS, Query, Take};
pub use run::Guess;
pub use session::Session;
pub use spend::{Attempt, Failure, FailureKind};
pub use step::{Rejection, step, step_explained, step_guessing, step_traced, step_watched};
pub use task::{MAX_ROUNDS, Offer, Offered};
pub use trace::{Explanation, Glimpse, TaskEnd, TaskPlace, Test, Visit};
pub use transcript::{Line, Transcript};
pub use turn::{CallView, Turn};

/// The version of [`step`]'s rules and of the shape of a [`Session`]. A checkpoint of another version is not used.
pub const SEMANTICS: u32 = 3;
/// That of the first release, which numbered a session's idempotency keys.
const FORMAT_1_SEMANTICS: u32 = 1;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
