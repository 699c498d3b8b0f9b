//! A record as a Markdown note. Its value is in a code block, so that nothing a user said is a link, an embed or a script.
//!
//! Its properties are `wf_id`, `workflow`, `memory`, `subject`, `session`, `origin`, `created`, `validated` and any
//! `key`. Below the value come links to the subject and the memory. A note without `wf_id` is left alone.

use std::collections::HashMap;
use std::fmt::Write;
use std::ops::Range;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use wf_lang::Json;
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

use crate::record::rounded;
use crate::{Origin, Record};

/// The property that makes a note ours.
const ID: &str = "wf_id";
const MAX_TITLE_CHARS: usize = 48;

/// JSON that is YAML too, and in which the Templater plugin finds nothing to run.
fn escaped(json: &str) -> String {
    let is_odd = |c: char| {
        c.is_control() && c != '\n' || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
    };
    let plain = |c: char| if is_odd(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() };
    json.chars().map(plain).collect::<String>().replace("<%", "\\u003c%")
}

fn quoted(text: &str) -> String {
    escaped(&Json::from(text).to_string())
}

/// Fit for a file's name and for a link.
pub(super) fn title(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty());
    let title: String = words.collect::<Vec<_>>().join(" ").chars().take(MAX_TITLE_CHARS).collect();
    if title.is_empty() { "unnamed".into() } else { title.trim_end().into() }
}

fn block(value: &Json) -> String {
    let is_plain =
        |text: &&str| !text.contains("<%") && !text.contains(|c: char| c.is_control() && !"\n\t".contains(c));
    let (language, text) = match value.as_str().filter(is_plain) {
        Some(text) => ("text", text.to_owned()),
        None => ("json", escaped(&format!("{value:#}"))),
    };
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{text}\n{fence}\n")
}

fn properties(record: &Record) -> Vec<(&'static str, String)> {
    let origin = if record.origin == Origin::Fact { "fact" } else { "said" };
    let texts =
        [(ID, &*record.id), ("workflow", &record.workflow), ("memory", &record.memory), ("subject", &record.subject)];
    let texts =
        texts.into_iter().chain(record.key.as_deref().map(|it| ("key", it))).chain([("session", &*record.session)]);
    let rest = [
        ("origin", origin.into()),
        ("created", record.created.to_string()),
        ("validated", record.validated.to_string()),
    ];
    texts.map(|(name, it)| (name, quoted(it))).chain(rest).collect()
}

pub(super) fn new(record: &Record) -> String {
    let mut note = String::from("---\n");
    properties(record).iter().for_each(|(name, value)| _ = writeln!(note, "{name}: {value}"));
    let [subject, memory] = [&*record.subject, &record.memory].map(title);
    format!("{note}---\n{}\nAbout [[{subject}]], among [[{memory}]].\n", block(&record.value))
}

/// The note with this record in it. What its owner has added stays.
pub(super) fn rewritten(note: &str, record: &Record) -> String {
    let note = tidy(note);
    let Some((head, value)) =
        front_matter(&note).and_then(|head| Some((head.clone(), value_block(&note, head.end)?.0)))
    else {
        return new(record);
    };
    let (own, mut text, mut is_ours) = (properties(record), String::from("---\n"), false);
    own.iter().for_each(|(name, value)| _ = writeln!(text, "{name}: {value}"));
    for line in note[head.clone()].split_inclusive('\n') {
        // An indented line goes on with the property above it.
        if !line.starts_with([' ', '\t']) {
            let name = line.split(':').next().unwrap_or_default().trim_matches(['"', '\'', ' ']);
            is_ours = name == "key" || own.iter().any(|it| it.0 == name);
        }
        text.push_str(if is_ours { "" } else { line });
    }
    [&text, &note[head.end..value.start], &block(&record.value), &note[value.end..]].concat()
}

fn tidy(note: &str) -> String {
    wf_lang::FileText::decode(note.as_bytes()).text
}

/// Each line, with where it begins.
fn lines(note: &str, from: usize) -> impl Iterator<Item = (usize, &str)> {
    note[from..].split_inclusive('\n').scan(from, |at, line| Some((std::mem::replace(at, *at + line.len()), line)))
}

/// What is between the dashes.
fn front_matter(note: &str) -> Option<Range<usize>> {
    let mut lines = lines(note, 0).skip_while(|it| it.1.trim().is_empty());
    let start = lines.next().filter(|it| it.1.trim_end() == "---").map(|it| it.0 + it.1.len())?;
    Some(start..lines.find(|it| it.1.trim_end() == "---")?.0)
}

/// The first code block of text or JSON: where it is, its language, and what it holds.
fn value_block(note: &str, from: usize) -> Option<(Range<usize>, &str, &str)> {
    let ticks = |line: &str| line.len() - line.trim_start_matches('`').len();
    let mut lines = lines(note, from);
    loop {
        let (start, open) = lines.find(|it| ticks(it.1) >= 3)?;
        let (end, close) = lines.find(|it| ticks(it.1) >= ticks(open) && ticks(it.1) == it.1.trim_end().len())?;
        let (language, text) = (open[ticks(open)..].trim(), &note[start + open.len()..end]);
        if matches!(language, "text" | "json") {
            return Some((start..end + close.len(), language, text.strip_suffix('\n').unwrap_or(text)));
        }
    }
}

/// The properties that are single values, as they are written: 007 is no number. An alias is never expanded.
fn scalars(yaml: &str) -> Result<HashMap<String, String>, String> {
    let (mut parser, mut found, mut depth, mut name) = (Parser::new_from_str(yaml), HashMap::new(), 0, None::<String>);
    loop {
        match parser.next_token().map_err(|it| format!("line {}: {}", it.marker().line() + 1, it.info()))?.0 {
            Event::StreamEnd => return Ok(found),
            Event::MappingStart(..) | Event::SequenceStart(..) => (depth, name) = (depth + 1, None),
            Event::MappingEnd | Event::SequenceEnd => depth -= 1,
            Event::Alias(_) => name = None,
            Event::Scalar(text, style, ..) if depth == 1 => match name.take() {
                None => name = Some(text),
                Some(_) if style == TScalarStyle::Plain && matches!(&*text, "" | "~" | "null") => {}
                Some(name) if found.contains_key(&name) => return Err(format!("`{name}` is given twice")),
                Some(name) => _ = found.insert(name, text),
            },
            _ => {}
        }
    }
}

/// Obsidian's editor writes a time without a zone, or a date alone. Those count as UTC.
fn time(text: &str) -> Option<Timestamp> {
    text.parse().ok().or_else(|| Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok()).map(rounded)
}

/// Whether it was ours before it became unreadable.
pub(super) fn has_mark(note: &str) -> bool {
    note.lines().any(|line| line.trim_start_matches(['\u{feff}', '"', '\'']).starts_with(ID))
}

/// `None` for somebody else's note.
pub(super) fn parse(note: &str) -> Option<Result<Record, String>> {
    let note = tidy(note);
    let head = front_matter(&note);
    if !has_mark(head.clone().map_or(&*note, |head| &note[head])) {
        return None;
    }
    let read = || {
        let head = head.ok_or("its properties are not between two lines of ---")?;
        let mut properties = scalars(&note[head.clone()])?;
        let key = properties.remove("key");
        let mut take = |name: &str| properties.remove(name).ok_or_else(|| format!("it has no `{name}`"));
        let [created, validated] = ["created", "validated"].map(|name| {
            time(&take(name)?).ok_or_else(|| format!("`{name}` is not a time such as 2026-03-31T12:00:00Z"))
        });
        let origin = match &*take("origin")? {
            "said" => Origin::Said,
            "fact" => Origin::Fact,
            _ => return Err("`origin` is neither said nor fact".to_owned()),
        };
        let value = match value_block(&note, head.end).ok_or("it has no code block of text or json")? {
            (_, "text", text) => text.into(),
            (.., json) => wf_lang::read_json(json)
                .map_err(|it| format!("its JSON is broken in line {} of the block", it.line()))?,
        };
        let (id, subject, created, validated) = (take(ID)?, take("subject")?, created?, validated?);
        let (workflow, memory, session) = (take("workflow")?.into(), take("memory")?.into(), take("session")?.into());
        let record = Record { id, workflow, memory, subject, key, value, origin, session, created, validated };
        record.check().map(|()| record)
    };
    Some(read())
}
