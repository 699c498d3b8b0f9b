//! A tool's SQL, whose parameters have to be its arguments.

use super::super::files::Files;
use crate::diagnostic::{Problem, Report};
use crate::syntax::{Span, Text};
use crate::{SqlPart, Tool, sql_parts};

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
    for (_, range) in sql_parts(&sql).filter(|it| it.0 == SqlPart::Parameter) {
        let name = &sql[range.start + 1..range.end];
        if !tool.params.contains_key(name) {
            report.add(Problem::unknown(span_of(range), "argument", name, tool.params.keys()));
        }
    }
    Some(sql)
}
