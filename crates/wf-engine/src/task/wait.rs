//! What a task waits for, and the yeses and noes that end a wait.

use serde::{Deserialize, Serialize};
use wf_lang::{Name, StateId, Value};

use super::Path;
use crate::Call;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Wait {
    /// Any of these slots; the first is the one asked for.
    Answer(Vec<Name>),
    Listen,
    Confirm {
        args: Vec<Value>,
        /// The turn that asked it, or `None` while another question stands in front of it.
        since: Option<u64>,
        /// It was asked straight after a yes or a no, so a second click must not answer it.
        follows_agreement: bool,
    },
    Approval {
        request: String,
        tool: Name,
        role: Name,
        args: Vec<Value>,
        deadline: i64,
    },
    /// At a `Wait` state.
    Signal {
        path: Path,
        state: StateId,
        deadline: i64,
    },
    Unknown {
        request: String,
        call: Call,
    },
}

/// A yes or a no that its state has yet to take.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Decision {
    pub(crate) path: Path,
    pub(crate) state: StateId,
    pub(crate) args: Vec<Value>,
    pub(crate) ruling: Ruling,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ruling {
    Yes,
    No,
    Expired,
}
