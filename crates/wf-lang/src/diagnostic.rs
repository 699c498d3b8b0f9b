//! Load errors: where, what, and how to fix it.

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde::Serialize;

use crate::source::Sources;
use crate::syntax::{Span, layout};

/// More than this many are counted and not shown.
const MAX_SHOWN: usize = 100;

#[derive(Clone, Debug, Serialize)]
pub struct Diagnostic {
    /// Relative to the root file's folder, until [`LoadError::within`] is called.
    pub file: String,
    pub line: usize,
    pub column: usize,
    /// The underlined text.
    pub text: String,
    pub message: String,
    pub help: Option<String>,
    #[serde(skip)]
    excerpt: String,
    #[serde(skip)]
    underline: Range<usize>,
}

/// Every error in a workflow, in file order.
#[derive(Clone, Debug)]
pub struct LoadError {
    pub diagnostics: Vec<Diagnostic>,
    pub omitted: usize,
}

impl LoadError {
    /// Makes file names relative to wherever `folder`, the root file's folder, is relative to.
    pub fn within(mut self, folder: &Path) -> Self {
        for diagnostic in &mut self.diagnostics {
            diagnostic.file = folder.join(&diagnostic.file).display().to_string();
        }
        self
    }

    pub fn render(&self, colour: bool) -> String {
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        let mut rendered = String::new();
        for found in &self.diagnostics {
            let snippet = Snippet::source(&found.excerpt).line_start(found.line).path(&found.file);
            let snippet = snippet.annotation(AnnotationKind::Primary.span(found.underline.clone()));
            let group = Level::ERROR.primary_title(&found.message).element(snippet);
            rendered += &renderer.render(&[group.elements(found.help.iter().map(|help| Level::HELP.message(help)))]);
            rendered += "\n\n";
        }
        match self.diagnostics.len() + self.omitted {
            1 => rendered + "1 error",
            count if self.omitted > 0 => format!("{rendered}{count} errors, of which the first {MAX_SHOWN} are shown"),
            count => format!("{rendered}{count} errors"),
        }
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for LoadError {}

#[derive(Clone, Debug)]
pub(crate) struct Problem {
    span: Span,
    message: String,
    help: Option<String>,
    about_a_name: bool,
}

impl Problem {
    pub(crate) fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), help: None, about_a_name: false }
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// A name that is not among `known`.
    pub(crate) fn unknown(span: Span, kind: &str, name: &str, known: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self::misnamed(span, format!("unknown {kind} `{name}`"), name, known)
    }

    pub(crate) fn misnamed(
        span: Span,
        message: String,
        name: &str,
        known: impl IntoIterator<Item: AsRef<str>>,
    ) -> Self {
        Self { span, message, help: suggest(name, known), about_a_name: true }
    }
}

/// "did you mean `x`?" if a known name is close, otherwise what there is to choose from.
pub fn suggest(name: &str, known: impl IntoIterator<Item: AsRef<str>>) -> Option<String> {
    let known: Vec<String> = known.into_iter().map(|it| it.as_ref().to_owned()).collect();
    let wanted: String = name.to_lowercase().chars().take(64).collect();
    let distance = |candidate: &String| strsim::osa_distance(&wanted, &candidate.to_lowercase());
    match known.iter().min_by_key(|it| distance(it)) {
        Some(closest) if distance(closest) <= (wanted.len() / 3).max(1) => Some(format!("did you mean `{closest}`?")),
        Some(_) => {
            let listed: Vec<_> = known.iter().take(16).map(|it| format!("`{it}`")).collect();
            Some(format!("expected one of {}{}", listed.join(", "), if known.len() > 16 { ", …" } else { "" }))
        }
        None => None,
    }
}

/// Collects problems so that all are reported at once.
#[derive(Default)]
pub(crate) struct Report(Vec<Problem>);

impl Report {
    pub(crate) fn add(&mut self, problem: Problem) {
        self.0.push(problem);
    }

    pub(crate) fn error(&mut self, span: Span, message: impl Into<String>) {
        self.add(Problem::new(span, message));
    }

    pub(crate) fn take<T>(&mut self, result: Result<T, Problem>) -> Option<T> {
        result.map_err(|problem| self.add(problem)).ok()
    }

    pub(crate) fn adopt_unknown_names(&mut self, other: Report) {
        self.0.extend(other.0.into_iter().filter(|problem| problem.about_a_name));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn into_error(self, sources: &Sources) -> LoadError {
        let mut placed: Vec<_> = self.0.into_iter().map(|problem| (locate(sources, problem.span), problem)).collect();
        placed.sort_by_key(|((file, range), _)| (*file, range.start));
        let mut seen = HashSet::new();
        placed.retain(|(place, problem)| seen.insert((place.clone(), problem.message.clone())));
        let omitted = placed.len().saturating_sub(MAX_SHOWN);
        let shown = placed.into_iter().take(MAX_SHOWN).filter_map(|((file, range), problem)| {
            let file = sources.files.get(file)?;
            let (before, after) = file.text.split_at_checked(range.start)?;
            let line_start = before.rfind('\n').map_or(0, |at| at + 1);
            let line_end = range.start + after.find('\n').unwrap_or(after.len());
            let end = range.end.clamp(range.start, line_end);
            Some(Diagnostic {
                file: file.path.clone(),
                line: before.matches('\n').count() + 1,
                column: before[line_start..].chars().count() + 1,
                text: file.text[range.start..end].chars().take(200).collect(),
                message: problem.message,
                help: problem.help,
                excerpt: file.text[line_start..line_end].to_owned(),
                underline: range.start - line_start..end - line_start,
            })
        });
        LoadError { diagnostics: shown.collect(), omitted }
    }
}

fn locate(sources: &Sources, span: Span) -> (usize, Range<usize>) {
    for (index, file) in sources.files.iter().enumerate() {
        let Some(whole) = span.range_in(&file.text) else { continue };
        let Some(inner) = span.inner() else { return (index, whole) };
        let offset = |at| whole.start + layout::offset_in_literal(&file.text[whole.clone()], at);
        return (index, offset(inner.start)..offset(inner.end));
    }
    (0, 0..0)
}
