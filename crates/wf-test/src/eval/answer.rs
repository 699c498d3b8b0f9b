//! What is being scored says this of each text.

use rust_decimal::Decimal;
use serde::{Serialize, Serializer};

#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    pub choice: Choice,
    /// The label that it would give if it had to give exactly one. Where `choice` is one label, that is taken instead.
    pub best_guess: Option<String>,
    /// Which reader answered, such as `embedded`.
    pub reader: String,
    pub usage: Usage,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(tag = "kind", content = "value", rename_all = "snake_case")]
pub enum Choice {
    Label(String),
    /// It acts on all of these, which is wrong even if the text's label is one of them.
    Several(Vec<String>),
    /// It abstains, and asks which of these is meant.
    Clarify(Vec<String>),
    /// It abstains.
    Nothing,
}

impl Choice {
    pub(crate) fn abstains(&self) -> bool {
        matches!(self, Self::Clarify(_) | Self::Nothing)
    }

    pub(crate) fn label(&self) -> Option<&String> {
        if let Self::Label(label) = self { Some(label) } else { None }
    }
}

/// Of LLMs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Usage {
    pub calls: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// `None` if the price is not known.
    #[serde(serialize_with = "as_text")]
    pub cost: Option<Decimal>,
}

impl Usage {
    pub const FREE: Self = Self { calls: 0, input_tokens: 0, output_tokens: 0, cost: Some(Decimal::ZERO) };

    /// One unknown cost makes the sum unknown: a part must not pass for the whole.
    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            calls: self.calls.saturating_add(other.calls),
            input_tokens: self.input_tokens.saturating_add(other.input_tokens),
            output_tokens: self.output_tokens.saturating_add(other.output_tokens),
            cost: self.cost.zip(other.cost).and_then(|(own, other)| own.checked_add(other)),
        }
    }
}

fn as_text<S: Serializer>(cost: &Option<Decimal>, serializer: S) -> Result<S::Ok, S::Error> {
    cost.map(|cost| cost.normalize().to_string()).serialize(serializer)
}
