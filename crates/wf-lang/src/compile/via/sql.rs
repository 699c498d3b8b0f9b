//! A tool's SQL, whose parameters have to be its arguments.

use super::super::files::Files;
use crate::Tool;
use crate::diagnostic::{Problem, Report};
use crate::syntax::{Span, Text};

pub(super) fn text(
    tool: &Tool,
    db: &Text,
    query: Option<Text>,
    file: Option<Text>,
    files: &mut Files<'_>,
    report: &mut Report,
) -> Option<String> {
    let (sql, span_of): (String, Box<dyn Fn(_) -> _>) = match (query, file) {
        (Some(query), None) => (query.value, Box::new(move |range| query.span.part(range))),
        (None, Some(file)) => {
            let text = files.text(&file, report)?;
            (text.to_string(), Box::new(move |range| Span::of(&text[range])))
        }
        _ => return report.take(Err(Problem::new(db.span, "`Sql` takes either `query` or `file`"))),
    };
    for range in parameters(&sql) {
        let name = &sql[range.start + 1..range.end];
        if !tool.params.contains_key(name) {
            report.add(Problem::unknown(span_of(range), "argument", name, tool.params.keys()));
        }
    }
    Some(sql)
}

/// Each `:name` outside strings and comments.
fn parameters(sql: &str) -> impl Iterator<Item = std::ops::Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let rest = &sql[at..];
            let first = rest.chars().next()?;
            let quoted = [("'", "'"), ("\"", "\""), ("`", "`"), ("--", "\n"), ("/*", "*/")]
                .into_iter()
                .find(|it| rest.starts_with(it.0));
            let length = match (quoted, first) {
                (Some((open, close)), _) => {
                    rest[open.len()..].find(close).map_or(rest.len(), |end| open.len() + end + close.len())
                }
                (None, ':') => {
                    rest[1..].find(|c: char| !c.is_alphanumeric() && c != '_').map_or(rest.len(), |end| end + 1)
                }
                (None, _) => first.len_utf8(),
            };
            at += length;
            if first == ':' && length > 1 {
                return Some(at - length..at);
            }
        }
    })
}
