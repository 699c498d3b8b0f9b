//! The figures of a run. As JSON, these types are the output of `wf eval --json`.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::eval::{Choice, Usage};

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// Of all texts, those that got their label, or were out of scope and got none.
    pub accuracy: Share,
    pub in_scope: InScope,
    pub out_of_scope: OutOfScope,
    /// Each label that some text has, the worst first.
    pub labels: Vec<Recall>,
    /// The commonest first. Abstentions are not among them.
    pub confusions: Vec<Confusion>,
    pub latency_ms: Latency,
    /// How many texts each reader answered.
    pub readers: BTreeMap<String, usize>,
    pub usage: Usage,
    /// Every text that `accuracy` does not count, in the file's order. It is long, so callers serialise it if asked to.
    #[serde(skip)]
    pub mistakes: Vec<Mistake>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Share {
    pub count: usize,
    pub of: usize,
    /// From 0 to 1; `None` of no texts.
    pub rate: Option<f64>,
}

impl Share {
    pub(crate) fn new(count: usize, of: usize) -> Self {
        Self { count, of, rate: (of > 0).then(|| count as f64 / of as f64) }
    }
}

/// Of the texts that have a label. Each is right, abstained on, or wrong.
#[derive(Clone, Debug, Serialize)]
pub struct InScope {
    pub right: Share,
    pub abstained: Share,
    pub wrong: Share,
    /// Of the abstentions that were clarifying questions, those that offered the right label.
    pub offered: Share,
    /// Right if the best guess took the place of every answer that is not one label. `None` if there was no guess.
    pub forced: Option<Share>,
}

/// Of the texts that have no label.
#[derive(Clone, Debug, Serialize)]
pub struct OutOfScope {
    pub rejected: Share,
    /// Of those rejected, the ones that got a clarifying question.
    pub clarified: Share,
}

#[derive(Clone, Debug, Serialize)]
pub struct Recall {
    pub label: String,
    pub recall: Share,
}

#[derive(Clone, Debug, Serialize)]
pub struct Confusion {
    pub count: usize,
    /// The first text that was confused in this way.
    #[serde(flatten)]
    pub example: Mistake,
}

#[derive(Clone, Debug, Serialize)]
pub struct Mistake {
    pub line: usize,
    pub text: String,
    /// `None` is out of scope.
    pub label: Option<String>,
    pub answer: Choice,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Latency {
    pub p50: f64,
    pub p95: f64,
    pub p99: f64,
}
