//! ron's errors, in the terms of a workflow.

use ron::error::{Error, Position, SpannedError};

use super::Span;
use crate::diagnostic::Problem;

pub(super) fn explain(source: &str, error: SpannedError) -> Problem {
    let end = offset(source, error.span.end);
    let start = offset(source, error.span.start).min(end);
    let passed = source[start..end].trim();
    let next = source[end..].trim_start();
    let next = &next[..next.chars().next().map_or(0, char::len_utf8)];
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
        Error::ExpectedRawValue => Problem::new(here, "expected exactly one value here"),
        Error::ExpectedComma => Problem::new(Span::of(next), "expected a comma or a closing bracket before this"),
        Error::Eof => Problem::new(Span::of(&source[source.trim_end().len()..]), "the text ends too early")
            .help("a bracket or a quote is not closed"),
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
