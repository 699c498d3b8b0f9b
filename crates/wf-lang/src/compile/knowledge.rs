//! What a workflow can answer: its FAQ, and the sections of its Markdown documents.

use indexmap::IndexMap;

use super::files::Files;
use super::{named, strings};
use crate::diagnostic::{Problem, Report};
use crate::syntax::{Answer, Table, Text};
use crate::{Name, Topic};

pub(super) fn compile(
    faq: Table<Answer>,
    documents: &[Text],
    files: &mut Files<'_>,
    report: &mut Report,
) -> IndexMap<Name, Topic> {
    let mut topics = IndexMap::new();
    for (name, (key, entry)) in named(faq, "FAQ entry", report) {
        let Some(Answer { questions, answer, source }) = entry else { continue };
        if questions.is_empty() {
            report.add(
                Problem::new(key.span, format!("`{name}` has no questions"))
                    .help("list a few ways in which people ask it"),
            );
        }
        let source = source.map_or_else(|| "FAQ".to_owned(), |it| it.value);
        topics.insert(name, Topic { questions: strings(questions), answer: unwrapped(&answer), source });
    }
    let mut seen = std::collections::HashMap::new();
    for document in documents {
        let Some(text) = files.text(document, report) else { continue };
        let file = document.rsplit(['/', '\\']).next().unwrap_or_default();
        let found = sections(&text);
        if found.is_empty() {
            report.add(
                Problem::new(document.span, format!("`{file}` has no section to answer from"))
                    .help("put text under `#` headings"),
            );
        }
        for (heading, body) in found {
            let answer = unwrapped(&body);
            // A sentence of the answer is often nearer to the question than the heading is.
            let sentences = answer
                .split_inclusive(['.', '?', '!', '\n'])
                .map(str::trim)
                .filter(|it| it.split_whitespace().count() > 3);
            let questions = [heading.as_str()].into_iter().chain(sentences.take(6)).map(str::to_owned).collect();
            let name = format!("{file}#{heading}");
            let count = seen.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1usize);
            let name = if *count == 1 { name } else { format!("{count}#{name}") };
            topics.insert(name.into(), Topic { questions, answer, source: format!("{file}, {heading}") });
        }
    }
    topics
}

/// Each heading that has text of its own, with that text.
fn sections(markdown: &str) -> Vec<(String, String)> {
    let mut sections: Vec<(String, String)> = Vec::new();
    let (mut fence, mut lines) = (None, markdown.lines().map(str::trim).peekable());
    if lines.next_if_eq(&"---").is_some() {
        lines.find(|line| *line == "---");
    }
    while let Some(line) = lines.next() {
        if let Some(mark) = ["```", "~~~"].into_iter().find(|mark| line.starts_with(mark)) {
            fence = if fence == Some(mark) { None } else { fence.or(Some(mark)) };
        }
        let fenced = fence.is_some();
        let hashed =
            line.strip_prefix('#').map(|it| it.trim_start_matches('#')).filter(|it| it.starts_with([' ', '\t']));
        let underline =
            |next: &&str| next.len() > 2 && (next.bytes().all(|c| c == b'=') || next.bytes().all(|c| c == b'-'));
        match hashed.filter(|_| !fenced) {
            Some(heading) => sections.push((without_closing_hashes(heading).to_owned(), String::new())),
            None if !fenced && !line.is_empty() && lines.next_if(underline).is_some() => {
                sections.push((line.to_owned(), String::new()))
            }
            None => sections.last_mut().into_iter().for_each(|(_, body)| body.extend([line, "\n"])),
        }
    }
    sections.retain(|(_, body)| !body.trim().is_empty());
    sections
}

/// `## Title ##` is "Title", but `# C#` is "C#".
fn without_closing_hashes(heading: &str) -> &str {
    Some(heading.trim_end_matches('#')).filter(|it| it.ends_with([' ', '\t'])).unwrap_or(heading).trim()
}

/// Joins wrapped lines, and keeps paragraphs and list items on lines of their own.
fn unwrapped(text: &str) -> String {
    let (mut joined, mut after_blank) = (String::new(), false);
    for line in text.lines().map(str::trim) {
        let is_item = line.starts_with('|')
            || [". ", "- ", "* "]
                .iter()
                .any(|it| line.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(it));
        if !line.is_empty() && !joined.is_empty() {
            joined.push(if after_blank || is_item { '\n' } else { ' ' });
        }
        joined += line;
        after_blank = line.is_empty();
    }
    joined
}
