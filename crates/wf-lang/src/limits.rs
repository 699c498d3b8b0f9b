//! The bounds that a workflow keeps to.

use crate::Rate;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// How often a question is asked again before its way out is taken.
    pub reasks: u32,
    /// States and calls in one turn.
    pub steps: u32,
    /// Tasks that one session may have running, suspended or queued.
    pub tasks: u32,
    /// How long a task waits for its user before it is given up.
    pub idle_seconds: Option<i64>,
    /// Wrong guesses at one subject, over all sessions.
    pub guesses: Rate,
}
