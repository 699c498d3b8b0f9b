//! Why something was refused or went wrong, with the data that it quotes kept apart from its own words.

use std::fmt;

use serde::{Deserialize, Serialize};
use wf_lang::Mismatch;

/// Format 1 stored a cause as one text, with this before the value that did not fit.
const FOUND_IN_FORMAT_1: &str = ", found ";

#[derive(Clone, Debug, Eq, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct Cause {
    kind: CauseKind,
    text: String,
    /// The start of a value that does not fit its type. It may be a secret, or a backend's.
    found: Option<String>,
}

/// It is not stored, so a cause from a journal is always `Other`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CauseKind {
    /// A reader's command was not on the menu.
    Dropped,
    /// A task used up the steps of a turn.
    Runaway,
    Other,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Stored {
    Text(String),
    Quoting { text: String, found: String },
}

impl Cause {
    pub fn kind(&self) -> CauseKind {
        self.kind
    }

    pub(crate) fn of_kind(self, kind: CauseKind) -> Self {
        Self { kind, ..self }
    }

    /// With a place before it, as in "refund.pay: …".
    pub fn at(self, place: impl fmt::Display) -> Self {
        Self { text: format!("{place}: {}", self.text), ..self }
    }

    pub fn without_found(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.found {
            Some(found) => write!(f, "{}, found {found}", self.text),
            None => f.write_str(&self.text),
        }
    }
}

/// A cause that has been through a journal is still the same cause.
impl PartialEq for Cause {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }
}

impl From<String> for Cause {
    fn from(text: String) -> Self {
        Self { kind: CauseKind::Other, text, found: None }
    }
}

impl From<&str> for Cause {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<Mismatch> for Cause {
    fn from(mismatch: Mismatch) -> Self {
        Self { found: Some(mismatch.found().to_owned()), ..mismatch.expectation().into() }
    }
}

impl From<Stored> for Cause {
    fn from(stored: Stored) -> Self {
        match stored {
            Stored::Quoting { text, found } => Self { found: Some(found), ..text.into() },
            Stored::Text(whole) => match whole.split_once(FOUND_IN_FORMAT_1) {
                Some((text, found)) => Self { found: Some(found.to_owned()), ..text.into() },
                None => whole.into(),
            },
        }
    }
}

impl From<Cause> for Stored {
    fn from(Cause { text, found, .. }: Cause) -> Self {
        match found {
            Some(found) => Self::Quoting { text, found },
            None => Self::Text(text),
        }
    }
}
