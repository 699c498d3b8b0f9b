//! LLMs over HTTP: one prompt, put to a cascade of models within the budgets, until an answer can be used.

mod anthropic;
mod breaker;
mod consult;
mod effort;
mod endpoint;
mod ledger;
mod ollama;
mod openai;
mod options;
mod secret;
mod shape;
mod spans;
mod status;
mod unwrap;

use wf_engine::{Failure, FailureKind};
pub(crate) use wf_text::clip;

pub(crate) use consult::{Consulted, Remote};
pub use ledger::{Ledger, Shortfall, Tally};
pub use options::Llms;
pub(crate) use shape::Shape;
use status::{Next, Setback};

pub(crate) struct Prompt {
    /// The workflow's words and ours.
    pub(crate) system: String,
    /// JSON, and the only place for what users and tools wrote.
    pub(crate) user: String,
    pub(crate) shape: Shape,
    /// The most that a long answer may take, and otherwise 0.
    pub(crate) answer_chars: usize,
}

/// What a provider's 200 holds.
struct Completion {
    text: String,
    /// Why it is not a whole answer.
    stop: Option<Setback>,
    /// If the provider counted them.
    tokens: Option<Tokens>,
}

#[derive(Clone, Copy, Default)]
struct Tokens {
    input: u64,
    /// The part of `input` that went into the provider's cache.
    cache_writes: u64,
    output: u64,
}

pub(crate) fn failure(kind: FailureKind, detail: impl Into<String>) -> Failure {
    Failure { kind, detail: detail.into() }
}

/// `None` for a normal stop. Providers add reasons, so one that is not known is not taken for normal.
fn stop(reason: Option<&str>, normal: &str) -> Option<Setback> {
    let billed = |kind, detail: &str| Setback::billed(kind, detail.to_owned());
    Some(match reason.unwrap_or("none").to_ascii_lowercase().as_str() {
        reason if reason == normal => return None,
        "length" | "max_tokens" => billed(
            FailureKind::Truncated,
            "the answer was cut off; raise `max_tokens`, or lower the model's `reasoning_effort`",
        ),
        "model_context_window_exceeded" => billed(FailureKind::TooLarge, "the model's context is full"),
        "schema_enforcement_failed" => Setback {
            next: Next::Resample,
            ..billed(FailureKind::Invalid, "the provider could not hold the answer to the schema")
        },
        reason if reason == "refusal" || reason.starts_with("content_filter") => {
            billed(FailureKind::Refused, "the model would not answer")
        }
        other => billed(FailureKind::Garbled, &format!("the answer ended with the reason `{other}`")),
    })
}
