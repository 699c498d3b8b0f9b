//! Errors and warnings: where, what, and how to fix it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt;
use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde::Serialize;

use crate::Workflow;
use crate::index::Seen;
use crate::source::Sources;
use crate::syntax::{Span, layout};

/// More than this many are counted and not shown.
const MAX_SHOWN: usize = 100;
/// Bytes of a line that are drawn on each side of a mistake.
const MAX_EXCERPT: usize = 1_000;
/// How many known names are compared with an unknown one.
const MAX_CANDIDATES: usize = 1_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, Serialize)]
pub struct Diagnostic {
    pub severity: Severity,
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

impl Diagnostic {
    /// Makes its file's name relative to wherever `folder`, the root file's folder, is relative to.
    pub fn within(self, folder: &Path) -> Self {
        Self { file: folder.join(&self.file).display().to_string(), ..self }
    }

    pub fn render(&self, colour: bool) -> String {
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        let snippet = Snippet::source(&self.excerpt).line_start(self.line).path(&self.file);
        let snippet = snippet.annotation(AnnotationKind::Primary.span(self.underline.clone()));
        let level = if self.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let group = level.primary_title(&self.message).element(snippet);
        renderer.render(&[group.elements(self.help.iter().map(|help| Level::HELP.message(help)))])
    }

    fn at(sources: &Sources, span: Span, severity: Severity, message: String, help: Option<String>) -> Self {
        let (file, whole) = sources.find(span).unwrap_or_default();
        let (path, text) = sources.files.get(file).map_or(("", ""), |file| (&file.path, &file.text));
        let offset = |at| whole.start + layout::offset_in_literal(&text[whole.clone()], at);
        let range = span.inner().map_or(whole.clone(), |inner| offset(inner.start)..offset(inner.end));
        let start = text.floor_char_boundary(range.start);
        let (before, after) = text.split_at(start);
        let line_start = before.rfind('\n').map_or(0, |at| at + 1);
        let line_end = start + after.find('\n').unwrap_or(after.len());
        let end = text.floor_char_boundary(range.end.clamp(start, line_end));
        // Only the neighbourhood of a very long line is kept.
        let from = text.floor_char_boundary(start.saturating_sub(MAX_EXCERPT).max(line_start));
        let to = text.floor_char_boundary(line_end.min(start + MAX_EXCERPT));
        Self {
            severity,
            file: path.to_owned(),
            line: before.matches('\n').count() + 1,
            column: before[line_start..].chars().count() + 1,
            text: text[start..end].chars().take(200).collect(),
            message,
            help,
            excerpt: text[from..to].to_owned(),
            underline: start - from..end.min(to) - from,
        }
    }
}

impl Workflow {
    /// A remark on a place in this workflow's files.
    pub fn diagnostic(&self, span: Span, severity: Severity, message: String, help: Option<String>) -> Diagnostic {
        Diagnostic::at(&self.sources, span, severity, message, help)
    }

    /// The string that a span lies in, such as a guard as its author wrote it.
    pub fn written(&self, span: Span) -> String {
        let literal = self.sources.find(span).map(|(file, range)| &self.sources.files[file].text[range]);
        literal.and_then(|literal| ron::from_str(&layout::dedent(literal)).ok()).unwrap_or_default()
    }
}

impl LoadError {
    /// Makes file names relative to wherever `folder`, the root file's folder, is relative to.
    pub fn within(self, folder: &Path) -> Self {
        Self { diagnostics: self.diagnostics.into_iter().map(|it| it.within(folder)).collect(), ..self }
    }

    pub fn render(&self, colour: bool) -> String {
        let rendered: String = self.diagnostics.iter().map(|found| found.render(colour) + "\n\n").collect();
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
    message: Box<str>,
    help: Option<String>,
    /// The name that was not found.
    missing: Option<Box<str>>,
    /// One mistake causes it at every use of a name.
    recurring: bool,
    /// Names that the unparsed text may declare, which are therefore not reported as unknown.
    hides: Box<[String]>,
}

impl Problem {
    pub(crate) fn new(span: Span, message: impl Into<String>) -> Self {
        Self {
            span,
            message: message.into().into(),
            help: None,
            missing: None,
            recurring: false,
            hides: Box::default(),
        }
    }

    /// Stands for a problem that has been reported already.
    pub(crate) fn reported() -> Self {
        Self::new(Span::default(), "")
    }

    pub(crate) fn span(&self) -> Span {
        self.span
    }

    pub(crate) fn recurring(self) -> Self {
        Self { recurring: true, ..self }
    }

    /// This problem, where it is a declaration that did not parse and that holds `names`.
    pub(crate) fn hiding(self, names: Vec<String>) -> Self {
        Self { hides: names.into(), missing: None, ..self }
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
        Self { help: suggest(name, known), missing: Some(name.into()), ..Self::new(span, message) }
    }
}

/// "did you mean `x`?" if a known name is close, otherwise what there is to choose from.
pub fn suggest(name: &str, known: impl IntoIterator<Item: AsRef<str>>) -> Option<String> {
    let known: Vec<String> = known.into_iter().take(MAX_CANDIDATES).map(|it| it.as_ref().to_owned()).collect();
    let wanted: String = name.to_lowercase().chars().take(64).collect();
    let near = (wanted.len() / 3).max(1);
    let distance = |candidate: &String| match candidate.len().abs_diff(wanted.len()) {
        far if far > near => far,
        _ => strsim::osa_distance(&wanted, &candidate.to_lowercase()),
    };
    match known.iter().min_by_key(|it| distance(it)) {
        Some(closest) if distance(closest) <= near => Some(format!("did you mean `{closest}`?")),
        Some(_) => {
            let listed: Vec<_> = known.iter().take(16).map(|it| format!("`{it}`")).collect();
            Some(format!("expected one of {}{}", listed.join(", "), if known.len() > 16 { ", …" } else { "" }))
        }
        None => None,
    }
}

/// Collects problems so that all are reported at once.
#[derive(Default)]
pub(crate) struct Report {
    problems: Vec<Problem>,
    /// The fields that expressions read, each after the name of its record's type.
    pub(crate) fields_read: BTreeSet<[crate::Name; 2]>,
    /// What a translation has to cover: the templates that users are shown, and each declared enum with its values.
    pub(crate) texts: Vec<(String, Span)>,
    pub(crate) enums: Vec<(crate::Name, Vec<crate::Name>)>,
    /// `None` unless an index is being made.
    pub(crate) seen: Option<Vec<Seen>>,
}

impl Report {
    pub(crate) fn new(is_indexing: bool) -> Self {
        Self { seen: is_indexing.then(Vec::new), ..Self::default() }
    }

    pub(crate) fn is_indexing(&self) -> bool {
        self.seen.is_some()
    }

    pub(crate) fn see(&mut self, what: impl FnOnce() -> Seen) {
        if let Some(seen) = &mut self.seen {
            seen.push(what());
        }
    }

    pub(crate) fn add(&mut self, problem: Problem) {
        self.problems.push(problem);
    }

    pub(crate) fn error(&mut self, span: Span, message: impl Into<String>) {
        self.add(Problem::new(span, message));
    }

    pub(crate) fn take<T>(&mut self, result: Result<T, Problem>) -> Option<T> {
        result.map_err(|problem| self.add(problem)).ok()
    }

    /// Replaces the help of the latest problem, if that is about the unknown `name`.
    pub(crate) fn explain_last(&mut self, name: &str, help: String) {
        if let Some(problem) = self.problems.last_mut().filter(|it| it.missing.as_deref() == Some(name)) {
            problem.help = Some(help);
        }
    }

    /// Takes over one flow's problems. Of those that recur it keeps the first, and counts the others in its help.
    pub(crate) fn adopt(&mut self, mut flow: Report) {
        flow.settle();
        self.fields_read.extend(flow.fields_read);
        self.texts.extend(flow.texts);
        if let Some(seen) = &mut self.seen {
            seen.extend(flow.seen.unwrap_or_default());
        }
        let mut counts: HashMap<Box<str>, usize> = HashMap::new();
        flow.problems
            .iter()
            .filter(|it| it.recurring)
            .for_each(|it| *counts.entry(it.message.clone()).or_default() += 1);
        for mut problem in flow.problems {
            if problem.recurring {
                let Some(count) = counts.remove(&problem.message) else { continue };
                if count > 1 {
                    let advice = problem.help.map_or(String::new(), |help| help + " ");
                    problem.help = Some(format!("{advice}(the first of {count} such uses in this flow)"));
                }
            }
            self.add(problem);
        }
    }

    /// Puts the problems of each file in order, each once.
    fn settle(&mut self) {
        self.problems.sort_by_key(|problem| problem.span);
        let mut seen = HashSet::new();
        self.problems.retain(|problem| seen.insert((problem.span, problem.message.clone())));
    }

    pub(crate) fn len(&self) -> usize {
        self.problems.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.problems.is_empty()
    }

    pub(crate) fn into_error(mut self, sources: &Sources) -> LoadError {
        let hidden: HashSet<String> = self.problems.iter_mut().flat_map(|it| std::mem::take(&mut it.hides)).collect();
        self.problems
            .retain(|it| !it.message.is_empty() && it.missing.as_ref().is_none_or(|name| !hidden.contains(&**name)));
        self.settle();
        let mut placed: Vec<_> =
            self.problems.into_iter().map(|it| (sources.find(it.span).unwrap_or_default(), it)).collect();
        placed.sort_by_key(|((file, range), problem)| (*file, range.start, problem.span.inner().map(|it| it.start)));
        let omitted = placed.len().saturating_sub(MAX_SHOWN);
        let place =
            |(_, it): (_, Problem)| Diagnostic::at(sources, it.span, Severity::Error, it.message.into(), it.help);
        let shown = placed.into_iter().take(MAX_SHOWN).map(place);
        LoadError { diagnostics: shown.collect(), omitted }
    }
}
