//! Files of labelled texts, as programs write them and as people save them.

mod json;
mod table;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

const MAX_FILE_BYTES: usize = 32 << 20;
const MAX_CASES: usize = 100_000;
/// The longest message that a worker takes by default.
const MAX_TEXT_BYTES: usize = 65_536;

/// At least one text, each with a valid label or none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Labelled(Vec<Case>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Case {
    /// Where it starts in its file, from 1.
    pub line: usize,
    pub text: String,
    /// `None` is out of scope.
    pub label: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{}: {problem}", path.display())]
    Invalid { path: PathBuf, problem: Problem },
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{message}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
pub struct Problem {
    line: Option<usize>,
    message: String,
}

impl Problem {
    fn at(line: usize, message: impl Into<String>) -> Self {
        Self { line: Some(line), message: message.into() }
    }

    fn of_file(message: impl Into<String>) -> Self {
        Self { line: None, message: message.into() }
    }
}

impl Labelled {
    /// Reads a file in which every label is one of `labels`.
    pub fn read(path: &Path, labels: &[String]) -> Result<Self, FileError> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|cause| FileError::Unreadable { path: path.to_owned(), cause })?;
        Self::parse(&bytes, labels).map_err(|problem| FileError::Invalid { path: path.to_owned(), problem })
    }

    /// The content decides between JSON and a table, whatever the file is called.
    pub fn parse(bytes: &[u8], labels: &[String]) -> Result<Self, Problem> {
        if bytes.len() > MAX_FILE_BYTES {
            return Err(Problem::of_file(format!("it is over {} MiB; split it", MAX_FILE_BYTES >> 20)));
        }
        let (text, mut cases) = (decode(bytes)?, Cases { labels, found: Vec::new() });
        match text.trim_start().chars().next() {
            Some('{' | '[') => json::read(&text, &mut cases)?,
            Some(_) => table::read(&text, &mut cases)?,
            None => {}
        }
        if cases.found.is_empty() { Err(Problem::of_file("it has no texts")) } else { Ok(Self(cases.found)) }
    }

    pub fn cases(&self) -> &[Case] {
        &self.0
    }
}

fn decode(bytes: &[u8]) -> Result<String, Problem> {
    let wf_lang::FileText { text, damaged_at } = wf_lang::FileText::decode(bytes);
    match damaged_at {
        Some(at) if text[at..].starts_with('\0') => Err(Problem::at(
            Lines::of(&text).at(at),
            "there is a NUL byte, as in a workbook or in UTF-16 with no BOM; save the file as CSV or JSON in UTF-8",
        )),
        Some(at) => Err(Problem::at(
            Lines::of(&text).at(at),
            "this is not UTF-8 text, and its bytes mean other letters in each older encoding, such as Windows-1252; \
             save the file as UTF-8 (in a spreadsheet, as \"CSV UTF-8\")",
        )),
        None => Ok(text),
    }
}

/// The cases so far.
struct Cases<'a> {
    labels: &'a [String],
    found: Vec<Case>,
}

impl Cases<'_> {
    fn is_label(&self, text: &str) -> bool {
        self.labels.iter().any(|label| label == text.trim())
    }

    fn add(&mut self, line: usize, text: &str, label: &str) -> Result<(), Problem> {
        let (text, label) = (text.trim(), label.trim());
        let refuse = |message: String| Err(Problem::at(line, message));
        if self.found.len() == MAX_CASES {
            return refuse(format!("there are over {MAX_CASES} texts; split the file"));
        } else if text.is_empty() {
            return refuse("the text is empty".into());
        } else if text.len() > MAX_TEXT_BYTES {
            return refuse(format!("the text is over {MAX_TEXT_BYTES} bytes"));
        }
        let label = match label {
            _ if self.is_label(label) => Some(label.to_owned()),
            // The second is how databases export an empty cell.
            _ if label.is_empty() || label.eq_ignore_ascii_case("null") => None,
            _ => {
                let shown: String = label.chars().take(64).collect();
                let help = wf_lang::suggest(label, self.labels).unwrap_or("there are no labels".into());
                return refuse(format!(
                    "unknown label `{shown}`: {help} (a text that is out of scope has an empty label)"
                ));
            }
        };
        self.found.push(Case { line, text: text.to_owned(), label });
        Ok(())
    }
}

/// Whether a column or a key has this name, however it is capitalised or padded.
fn is_named(found: &str, name: &str) -> bool {
    found.trim().eq_ignore_ascii_case(name)
}

/// Line numbers for offsets that never decrease.
struct Lines<'a> {
    text: &'a [u8],
    offset: usize,
    line: usize,
}

impl<'a> Lines<'a> {
    fn of(text: &'a str) -> Self {
        Self { text: text.as_bytes(), offset: 0, line: 1 }
    }

    fn at(&mut self, offset: usize) -> usize {
        let passed = self.text.get(self.offset..offset).unwrap_or_default();
        self.line += passed.iter().filter(|byte| **byte == b'\n').count();
        self.offset += passed.len();
        self.line
    }
}
