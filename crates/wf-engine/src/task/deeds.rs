//! What a task has done that cannot be run again.

use serde::{Deserialize, Serialize};
use wf_lang::{Name, StateId, Value};

use super::{Path, Vars};

/// What a task has written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Deeds {
    /// In the words of each tool's `did`.
    pub(crate) done: Vec<String>,
    /// For the latest write that has one, until it is used.
    pub(crate) undo: Option<Undo>,
    /// It has computed a session value or passed a `Wait`, so running it again is not harmless.
    pub(crate) has_set: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Undo {
    /// The write's ordinal in the session.
    pub(crate) write: u64,
    pub(crate) flow: Name,
    pub(crate) params: Vars,
}

/// An element that went through, of a list that did not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Written {
    /// The tool, or the flow of an `Each`.
    pub(crate) target: Name,
    pub(crate) args: Value,
    /// It is the same element even if an argument changes, as when the user gives another card.
    pub(crate) element: Option<Element>,
    pub(crate) result: Value,
    pub(crate) did: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Element {
    pub(crate) path: Path,
    pub(crate) state: StateId,
    pub(crate) id: Value,
}
