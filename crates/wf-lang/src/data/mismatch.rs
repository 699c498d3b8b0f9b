use std::fmt;

use super::Json;

/// Why some JSON is not a value of a type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    path: String,
    expected: String,
    found: String,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, found {}", self.expectation(), self.found)
    }
}

impl std::error::Error for Mismatch {}

impl Mismatch {
    /// What was expected and where, with nothing of the value.
    pub fn expectation(&self) -> String {
        if self.path.is_empty() {
            return format!("expected {}", self.expected);
        }
        format!("at `{}`: expected {}", self.path.trim_start_matches('.'), self.expected)
    }

    /// The start of the value, as JSON.
    pub fn found(&self) -> &str {
        &self.found
    }

    pub(super) fn new(expected: String, json: &Json) -> Self {
        Self { path: String::new(), expected, found: excerpt(json) }
    }

    pub(super) fn under(mut self, step: impl fmt::Display) -> Self {
        self.path = format!("{step}{}", self.path);
        self
    }
}

fn excerpt(json: &Json) -> String {
    let text = json.to_string();
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}
