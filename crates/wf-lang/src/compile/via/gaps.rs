//! Texts with `${VARIABLE}` and `{argument}` in them.

use super::super::entries;
use crate::diagnostic::{Problem, Report};
use crate::syntax::{Span, Table, Text};
use crate::{Gapped, Piece, Program, Tool};

fn is_variable(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Braces are plain text unless it `has_arguments`.
pub(super) fn parse(text: &Text, has_arguments: bool) -> Result<Gapped, Problem> {
    let (mut pieces, mut at) = (Vec::new(), 0);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let open = [("${", true), ("{", has_arguments)].into_iter().find(|it| it.1 && rest.starts_with(it.0));
        let Some((open, _)) = open else {
            let length = first.len_utf8();
            let (plain, length) = if rest.starts_with("$${") { ("${", 3) } else { (&rest[..length], length) };
            match pieces.last_mut() {
                Some(Piece::Text(last)) => last.push_str(plain),
                _ => pieces.push(Piece::Text(plain.into())),
            }
            at += length;
            continue;
        };
        let unclosed = || Problem::new(text.span.part(at..at + open.len()), "this is not closed");
        let end = rest.find('}').ok_or_else(unclosed)?;
        let inner = &rest[open.len()..end];
        pieces.push(match inner.split_once(":-").map_or((inner, None), |(name, it)| (name, Some(it.into()))) {
            _ if open == "{" => Piece::Argument(inner.into()),
            (name, default) if is_variable(name) => Piece::Variable { name: name.into(), default },
            _ => {
                let problem = Problem::new(text.span.part(at..at + end + 1), "this is not a variable's name");
                return Err(problem.help("write `${NAME}` or `${NAME:-default}`; `$${` stands for `${`"));
            }
        });
        at += end + 1;
    }
    Ok(Gapped(pieces))
}

pub(super) fn with_variables(text: &Text, report: &mut Report) -> Gapped {
    report.take(parse(text, false)).unwrap_or_default()
}

/// Where braces are plain text, `{id}` would be sent as it stands.
pub(super) fn forbid_arguments<'a>(texts: impl Iterator<Item = &'a Gapped>, tool: &Tool, report: &mut Report) {
    let mut plain =
        texts.flat_map(|it| &it.0).filter_map(|it| if let Piece::Text(text) = it { Some(text) } else { None });
    if let Some(name) = plain.find_map(|text| tool.params.keys().find(|name| text.contains(&format!("{{{name}}}")))) {
        report.error(tool.span, format!("`{{{name}}}` cannot stand in a header, or among a program's words"));
    }
}

pub(super) fn program(run: &[Text], env: Table<Text>, place: Span, report: &mut Report) -> Program {
    match run {
        [] => report.error(place, "`run` names no program"),
        [only] if only.contains(' ') && !only.contains('/') => report
            .add(Problem::new(only.span, "no shell splits this").help("list the words: `[\"python3\", \"tool.py\"]`")),
        _ => {}
    }
    let mut variables = Vec::new();
    for (name, value) in entries(env, "variable", report).into_values() {
        if !is_variable(&name) {
            report.error(name.span, "this is not a variable's name");
        }
        variables.extend(value.map(|it| (name.value, with_variables(&it, report))));
    }
    Program { run: run.iter().map(|it| with_variables(it, report)).collect(), env: variables }
}
