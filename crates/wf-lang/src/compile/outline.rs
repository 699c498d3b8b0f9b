//! One file by itself, read no further than a formatter needs.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::files::{Files, parse};
use crate::LoadError;
use crate::diagnostic::{Problem, Report};
use crate::source::resolve;
use crate::syntax::layout::{self, Piece};
use crate::syntax::{Span, Text, mend};

/// A workflow's file or a translation that is well-formed RON. It may have any other mistake.
pub struct Outline {
    /// With `\n` for every line end.
    pub text: String,
    /// The files that it includes, and its translations. Their paths start where its own does.
    pub named: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename = "Workflow", default)]
struct Named {
    include: Vec<Text>,
    translations: Vec<Text>,
}

pub fn outline(path: &str, bytes: &[u8]) -> Result<Outline, LoadError> {
    let mut nothing = |_: &str| Err(String::new());
    let (mut files, mut report) = (Files::new(&mut nothing, None), Report::default());
    let text = files.add(path, bytes, &mut report);
    let Some(text) = text.filter(|text| report.take(check_syntax(text)).is_some()) else {
        return Err(report.into_error(&files.sources));
    };
    let Named { include, translations } = parse(&text).unwrap_or_default();
    let named = include.iter().chain(&translations).filter_map(|named| resolve(path, named)).collect();
    Ok(Outline { text: text.to_string(), named })
}

fn check_syntax(text: &str) -> Result<(), Problem> {
    // Much JSON is RON too, and would not be JSON afterwards.
    let first = layout::first_token(text);
    if !["Workflow", "Translation", "(", "#"].contains(&first) {
        let problem = Problem::new(Span::of(first), "this file holds no workflow");
        return Err(problem.help("write it as `Workflow(…)`, or as `Translation(…)`"));
    }
    if let Err(problem) = parse::<IgnoredAny>(text) {
        let at = problem.span().range_in(text).map_or(0, |range| range.start);
        let lost = layout::too_deep(text).is_none().then(|| mend::unclosed(text, at)).flatten();
        return Err(lost.unwrap_or(problem));
    }
    // RON has characters in single quotes. No workflow has, and `layout` would take a `'('` for a bracket.
    match layout::pieces(text).find(|(piece, range)| *piece == Piece::Other && text[range.clone()] == *"'") {
        Some((_, quote)) => Err(Problem::new(Span::of(&text[quote]), "text takes double quotes")
            .help("write \"…\"; single quotes are for text inside an expression")),
        None => Ok(()),
    }
}
