//! What can be wrong with a script, and with a test.

use std::fmt;

use serde::Serialize;

use crate::script::text::escaped;

/// How much of a long transcript is printed.
const SHOWN_LINES: usize = 60;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SyntaxError {
    pub line: usize,
    pub message: String,
}

/// Every line of a file that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SyntaxErrors {
    pub file: String,
    pub errors: Vec<SyntaxError>,
    /// How many more there are.
    pub omitted: usize,
}

/// Why a test failed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Failure {
    pub file: String,
    pub line: usize,
    pub message: String,
    pub expected: Vec<String>,
    pub happened: Vec<String>,
    /// Lines that the test could be given, if what happened is right.
    pub add: Vec<String>,
    /// The conversation so far, as the lines of a script.
    pub transcript: Vec<String>,
}

impl Failure {
    pub(crate) fn at(line: usize, message: impl Into<String>) -> Box<Self> {
        Box::new(Self { line, message: message.into(), ..Self::default() })
    }

    pub(crate) fn expected(mut self: Box<Self>, lines: impl IntoIterator<Item = String>) -> Box<Self> {
        self.expected.extend(lines);
        self
    }

    pub(crate) fn happened(mut self: Box<Self>, lines: impl IntoIterator<Item = String>) -> Box<Self> {
        self.happened.extend(lines);
        self
    }

    pub(crate) fn suggesting(mut self: Box<Self>, lines: impl IntoIterator<Item = String>) -> Box<Self> {
        self.add.extend(lines);
        self
    }
}

impl fmt::Display for SyntaxErrors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = |it: &SyntaxError| escaped(&format!("{}:{}: {}", self.file, it.line, it.message));
        let more = (self.omitted > 0).then(|| format!("and {} more", self.omitted));
        f.write_str(&self.errors.iter().map(line).chain(more).collect::<Vec<_>>().join("\n"))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", escaped(&self.file), self.line, escaped(&self.message))?;
        let hidden = self.transcript.len().saturating_sub(SHOWN_LINES);
        let so_far = if hidden == 0 { "so far".to_owned() } else { format!("so far, after {hidden} more lines") };
        let sections = [
            ("expected", &self.expected[..]),
            ("happened", &self.happened),
            ("if that is right, add", &self.add),
            (&so_far, &self.transcript[hidden..]),
        ];
        for (title, lines) in sections.into_iter().filter(|it| !it.1.is_empty()) {
            write!(f, "\n  {title}:")?;
            lines.iter().try_for_each(|line| write!(f, "\n    {}", escaped(line)))?;
        }
        Ok(())
    }
}

impl std::error::Error for SyntaxErrors {}
impl std::error::Error for Failure {}
