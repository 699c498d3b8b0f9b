//! ron's errors, in the terms of a workflow.

use ron::error::{Error, Position, SpannedError};

use super::{Span, layout};
use crate::diagnostic::Problem;

/// Starts the message for a value that is not a string. The value follows, and a backtick.
pub(super) const NOT_TEXT: &str = "expected text in double quotes, found `";

pub(super) fn explain(source: &str, error: SpannedError) -> Problem {
    let end = offset(source, error.span.end);
    let start = offset(source, error.span.start).min(end);
    let passed = source[start..end].trim();
    let next = layout::first_token(&source[end..]);
    let word =
        |word: &str| source[..end].rfind(word).map_or(Span::of(passed), |at| Span::of(&source[at..at + word.len()]));
    let here = Span::of(if passed.is_empty() { next } else { passed });
    let head = Span::of(source.split_inclusive('(').next().unwrap_or(source));
    match &error.code {
        Error::NoSuchStructField { expected, found, .. } => Problem::unknown(word(found), "field", found, *expected),
        Error::NoSuchEnumVariant { expected, found, outer } => {
            Problem::unknown(word(found), outer.as_deref().unwrap_or("name"), found, *expected)
        }
        Error::DuplicateStructField { field, .. } => {
            Problem::new(word(field), format!("`{field}` is given twice")).help("keep one of them")
        }
        Error::MissingStructField { field, outer } => {
            let owner = outer.as_deref().unwrap_or("this");
            let span =
                source[..end].rfind(&format!("{owner}(")).map_or(head, |at| Span::of(&source[at..at + owner.len()]));
            Problem::new(span, format!("`{owner}` needs `{field}`")).help(format!("add `{field}: …`"))
        }
        Error::ExpectedDifferentStructName { expected, found } => {
            Problem::new(word(found), format!("expected `{expected}(…)`, found `{found}`"))
        }
        Error::ExpectedNamedStructLike("Workflow") => {
            Problem::new(Span::of(next), "this file holds no workflow").help("write it as `Workflow(…)`")
        }
        Error::TrailingCharacters => Problem::new(Span::of(next), "this comes after the closing bracket")
            .help("move it above that bracket, or remove a bracket that closes too early"),
        Error::ExpectedRawValue => Problem::new(here, "expected exactly one value here"),
        Error::Message(message) if message.starts_with(NOT_TEXT) => {
            let found = message[NOT_TEXT.len()..].trim_end_matches('`');
            let problem = Problem::new(word(found), message);
            if found.chars().all(|c| c.is_alphanumeric() || c == '_') {
                problem.help(format!("write `\"{found}\"`"))
            } else {
                problem
            }
        }
        Error::ExpectedComma | Error::ExpectedMapColon if next == "=" => {
            Problem::new(Span::of(next), "unexpected `=`").help("did you mean `:`?")
        }
        Error::ExpectedComma if next == ":" => Problem::new(Span::of(next), "unexpected `:`")
            .help("entries with quoted keys go in `{…}`, and fields with bare names in `(…)`"),
        Error::ExpectedComma => Problem::new(Span::of(next), "expected a comma or a closing bracket before this")
            .help("add `,` after the value before it"),
        Error::ExpectedMapColon => Problem::new(Span::of(next), "expected `:` before this"),
        Error::ExpectedIdentifier if next.starts_with('"') => {
            Problem::new(Span::of(next), "expected a name without quotes")
                .help(format!("a field or a kind has no quotes, and an edge to a state is `Go({next})`"))
        }
        Error::ExpectedChar => Problem::new(word("'"), "text takes double quotes")
            .help("write \"…\"; single quotes are for text inside an expression"),
        Error::InvalidEscape(_) => {
            Problem::new(word("\\"), "unknown escape").help("write a backslash as `\\\\`, or use a raw string: r\"…\"")
        }
        Error::ExpectedAttribute => Problem::new(word("#"), "unexpected `#`").help("a comment starts with `//`"),
        Error::ExpectedInteger => {
            Problem::new(Span::of(next), "expected a whole number").help("write it without quotes")
        }
        Error::ExpectedArray => Problem::new(Span::of(next), "expected a list").help("write it in `[…]`"),
        Error::ExpectedMap => Problem::new(Span::of(next), "expected a map").help("write it as `{\"name\": …}`"),
        Error::Eof => Problem::new(Span::of(&source[source.trim_end().len()..]), "the text ends too early")
            .help("a bracket or a quote is not closed"),
        Error::UnexpectedChar('#') => Problem::new(Span::of(next), "unexpected `#`").help("a comment starts with `//`"),
        Error::UnexpectedChar(quote @ ('“' | '”' | '‘' | '’')) => {
            Problem::new(Span::of(next), format!("unexpected `{quote}`")).help("write straight double quotes: \"…\"")
        }
        other => {
            let message = other.to_string();
            let mut letters = message.chars();
            Problem::new(
                here,
                letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect::<String>(),
            )
        }
    }
}

fn offset(source: &str, position: Position) -> usize {
    let line: usize = source.split_inclusive('\n').take(position.line.saturating_sub(1)).map(str::len).sum();
    source[line..].char_indices().nth(position.col.saturating_sub(1)).map_or(source.len(), |(at, _)| line + at)
}
