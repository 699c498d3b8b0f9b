//! What an LLM is asked for each purpose, and what is made of its answer.

mod claims;
mod compose;
mod extract;
mod fields;
mod glossing;
mod grounding;
mod intents;
pub mod own;
mod typed;
mod understand;

pub(crate) use compose::Composing;
pub(crate) use extract::Extracting;
pub(crate) use glossing::Glossing;
pub(crate) use understand::Understanding;

use crate::llm::clip;

const MAX_EXAMPLE_CHARS: usize = 120;

/// A name as a field or a value of a schema: in lower case, and unlike those that are taken.
fn key<'a>(name: &str, taken: impl Iterator<Item = &'a String> + Clone) -> String {
    let lower = name.to_lowercase();
    let plain: String = lower.chars().take(56).map(|c| if c.is_alphanumeric() { c } else { '_' }).collect();
    let numbered = (2..).map(|number| format!("{plain}_{number}"));
    std::iter::once(plain.clone()).chain(numbered).find(|it| taken.clone().all(|other| other != it)).unwrap_or_default()
}

/// Up to `most` examples from across a list, to follow a description.
fn examples(all: &[String], most: usize) -> String {
    let spread = all.iter().step_by((all.len() / most.max(1)).max(1)).take(most);
    let quoted: Vec<String> = spread.map(|it| format!("{:?}", clip(it, MAX_EXAMPLE_CHARS))).collect();
    if quoted.is_empty() { String::new() } else { format!(" (as in {})", quoted.join(", ")) }
}
