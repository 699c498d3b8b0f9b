//! Finds the parameters and the ends of statements in a tool's SQL.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SqlPart {
    /// `:name`
    Parameter,
    Semicolon,
    Comment,
    Other,
}

/// The whole text, piece by piece. Nothing within quotes is a parameter, and nor is a cast such as `::date`.
pub fn sql_parts(sql: &str) -> impl Iterator<Item = (SqlPart, Range<usize>)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let (part, length) = first_part(&sql[at..])?;
        at += length;
        Some((part, at - length..at))
    })
}

fn word_length(text: &str) -> usize {
    text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len())
}

fn first_part(sql: &str) -> Option<(SqlPart, usize)> {
    let enclosed =
        |open: &str, close: &str| sql[open.len()..].find(close).map_or(sql.len(), |end| open.len() + end + close.len());
    let first = sql.chars().next()?;
    let word = word_length(&sql[first.len_utf8()..]);
    Some(match first {
        '\'' | '"' | '`' => (SqlPart::Other, enclosed(&sql[..1], &sql[..1])),
        // PostgreSQL's `$tag$…$tag$`.
        '$' if sql[1 + word..].starts_with('$') => (SqlPart::Other, enclosed(&sql[..word + 2], &sql[..word + 2])),
        '-' if sql.starts_with("--") => (SqlPart::Comment, enclosed("--", "\n")),
        '/' if sql.starts_with("/*") => (SqlPart::Comment, enclosed("/*", "*/")),
        ':' if sql.starts_with("::") => (SqlPart::Other, 2),
        ':' if word > 0 => (SqlPart::Parameter, 1 + word),
        ';' => (SqlPart::Semicolon, 1),
        _ => (SqlPart::Other, first.len_utf8()),
    })
}
