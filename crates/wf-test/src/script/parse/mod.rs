//! From a file's bytes to its lines.

mod assemble;
mod line;
mod parts;
mod values;

pub(crate) use parts::part;
pub(crate) use values::{fields, written};

use crate::script::text::cleaned;
use crate::script::{Script, SyntaxError, SyntaxErrors};
use assemble::Assembly;
use line::Takes;

/// The largest script.
pub const MAX_SCRIPT_BYTES: usize = 4 << 20;
const MAX_ERRORS: usize = 100;

impl Script {
    /// Reads a script in UTF-8, or in UTF-16 with a byte order mark. `file` is its name in messages.
    pub fn parse(file: &str, bytes: &[u8]) -> Result<Self, SyntaxErrors> {
        decode(bytes).map_err(|error| vec![error]).and_then(|text| assemble(file, &text)).map_err(|mut errors| {
            errors.sort_by_key(|it| it.line);
            let omitted = errors.len().saturating_sub(MAX_ERRORS);
            errors.truncate(MAX_ERRORS);
            SyntaxErrors { file: file.to_owned(), errors, omitted }
        })
    }
}

fn decode(bytes: &[u8]) -> Result<String, SyntaxError> {
    if bytes.len() > MAX_SCRIPT_BYTES {
        return Err(SyntaxError {
            line: 1,
            message: format!("the file is larger than {} MiB", MAX_SCRIPT_BYTES >> 20),
        });
    }
    let file = wf_lang::FileText::decode(bytes);
    match file.damaged_line() {
        Some(line) => {
            Err(SyntaxError { line, message: "this is not UTF-8: save the file as plain text in UTF-8".into() })
        }
        None => Ok(file.text),
    }
}

fn assemble(file: &str, text: &str) -> Result<Script, Vec<SyntaxError>> {
    let lines = (1..).zip(text.lines().map(cleaned));
    let mut lines = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')).peekable();
    let mut assembly = Assembly::new(file);
    while let Some((number, mut source)) = lines.next() {
        if matches!(line::takes(&line::split(&source).0), Some(Takes::Values | Takes::MaybeValues)) {
            let opened = |line: &str| values::outside_strings(line).last().map_or(0, |it| it.2);
            let mut open = opened(&source);
            // A keyword ends it regardless, so that a missing bracket is one error and hides no other.
            while (open > 0 || source.ends_with([',', ':']))
                && let Some((_, more)) = lines.next_if(|(_, next)| line::takes(&line::split(next).0).is_none())
            {
                open += opened(&more);
                source.push(' ');
                source.push_str(&more);
            }
        }
        let (keyword, value) = line::split(&source);
        match line::line(&keyword, value) {
            Ok(line) => assembly.add(number, source, line),
            Err(message) => assembly.add_broken(number, message),
        }
    }
    assembly.finish()
}
