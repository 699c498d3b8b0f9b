//! The places where a flow tests something that only the right person would know.

use crate::{Exit, Expr, Name, StateId};

/// One state that tells a right guess from a wrong one.
#[derive(Debug)]
pub struct GuessTest {
    pub state: StateId,
    /// The edges that a wrong guess takes.
    pub wrong: Vec<Exit>,
    /// The `Retry` that those lead to, if they do not end the flow.
    pub retry: Option<StateId>,
    /// The states before it that pass the guess to a tool or a flow.
    pub passed_at: Vec<StateId>,
    /// The slots that hold the guess.
    pub slots: Vec<Name>,
    /// There are none for a lone code, and several if any of its slots may be the secret.
    pub subjects: Vec<Subject>,
}

/// What is being guessed at: the account whose PIN is tried, or the order whose email is.
#[derive(Debug)]
pub struct Subject {
    /// The tool, flow or session value that knows the secret.
    pub keeper: Name,
    /// What tells one of its secrets from another.
    pub parts: Vec<Expr>,
}

impl GuessTest {
    /// Whether running this state puts the guess to the test.
    pub fn is_made_at(&self, state: StateId) -> bool {
        self.state == state || self.passed_at.contains(&state)
    }
}
