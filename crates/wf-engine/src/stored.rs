//! A value with what is needed to keep it across versions, and to read it again.

use serde::{Deserialize, Serialize};
use wf_lang::{Declared, Name, Value};

use crate::is_default;

/// A value that may outlive its version of the workflow: a session value, a parameter or a payload.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stored {
    pub(crate) value: Value,
    /// The read that it came from, so that it can be read again.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) source: Option<Source>,
    /// It was declared `fact` when it was stored. A later version cannot make it one by declaring it so.
    pub(crate) fact: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) is_fixed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Source {
    pub(crate) tool: Name,
    pub(crate) calls: Vec<Value>,
    pub(crate) each: bool,
    /// When it was read, in Unix milliseconds.
    pub(crate) at: i64,
    pub(crate) stale: bool,
}

impl Stored {
    pub(crate) fn new(value: Value, fact: bool) -> Self {
        Self { value, source: None, fact, is_fixed: false }
    }

    /// Converts it to another version's declaration. False if there is none, or it does not fit.
    pub(crate) fn refit(&mut self, declared: Option<&Declared>) -> bool {
        let kept = declared.filter(|it| self.fact || !it.fact).and_then(|it| it.ty.admit(&self.value).ok());
        kept.map(|kept| self.value = kept).is_some()
    }

    /// Marks it to be read again, and says so, if it holds the result of such a read.
    pub(crate) fn outdate(&mut self, is_stale: impl Fn(&Name) -> bool) -> bool {
        self.source.as_mut().filter(|it| is_stale(&it.tool)).map(|source| source.stale = true).is_some()
    }
}
