//! What a name is: its type, and whether it was said or is a fact.

use serde_json::{Value, json};
use wf_lang::index::{Held, Kind, Mention, Role};
use wf_lang::{Origin, Type};

use crate::context::unquoted;
use crate::functions;
use crate::project::{Project, contains, noun, written};
use crate::text::{Text, word_at};

/// Of a declaration that is quoted.
const MAX_LINES: usize = 14;
const MAX_LINE_CHARS: usize = 160;

pub(crate) fn at(project: &Project, file: &str, text: &Text, offset: usize) -> Value {
    let (range, markdown) = match project.mentions_at(file, offset).first() {
        Some(mention) => (mention.range.clone(), describe(project, mention)),
        None => {
            let word = word_at(&text.content, offset);
            let is_call =
                text.content[word.end..].starts_with('(') || text.content[..word.start].trim_end().ends_with('|');
            let function = functions::described(&text.content[word.clone()]).filter(|_| is_call);
            let Some((form, meaning)) = function else { return Value::Null };
            (word, format!("{}\n\n{meaning}.", code(form)))
        }
    };
    json!({"range": text.range(&range), "contents": {"kind": "markdown", "value": markdown}})
}

/// Its fence is longer than any in the text, which so stays text.
fn code(text: &str) -> String {
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}wf\n{text}\n{fence}")
}

fn describe(project: &Project, mention: &Mention) -> String {
    let (kind, name) = (mention.symbol.kind, &mention.symbol.name);
    let declaration = project.declarations(mention).first().copied();
    let source = declaration.and_then(|it| written(&project.index, it));
    let held = mention.held.as_ref().filter(|it| it.ty != Type::Unknown);
    let has_type =
        matches!(kind, Kind::Slot | Kind::Value | Kind::Session | Kind::Parameter | Kind::Argument | Kind::Field);
    let declared_type = source.filter(|it| has_type && it.starts_with('"')).and_then(unquoted);
    let title = match (held, declared_type, source) {
        (Some(held), ..) => format!("{} {name}: {}", noun(kind), held.ty),
        (None, Some(ty), _) => format!("{} {name}: {ty}", noun(kind)),
        (None, None, Some(source)) => format!("{} {name}: {}", noun(kind), excerpt(source)),
        (None, None, None) => format!("{} {name}", noun(kind)),
    };
    let mut parts = vec![code(&title)];
    let origin = held.and_then(|it| it.origin).map(meaning);
    parts.extend(origin.or_else(|| declared_origin(project, declaration?, declared_type?)).map(String::from));
    match source {
        Some(source) if held.is_some() && matches!(kind, Kind::Definition | Kind::Given) => {
            parts.push(code(&excerpt(source)));
        }
        _ => parts.extend(held.and_then(contents).map(|it| code(&excerpt(&it)))),
    }
    parts.join("\n\n")
}

fn meaning(origin: Origin) -> &'static str {
    match origin {
        Origin::Fact => "**fact**: neither a user nor a model supplied it.",
        Origin::Chosen => "**chosen**: a fact that the user's words may have picked among facts.",
        Origin::Said => "**said**: a user or a model may have supplied it, so it cannot go where a fact is needed.",
    }
}

/// What the declaration alone tells, for a place that no path of a flow leads to.
fn declared_origin(project: &Project, declaration: &Mention, ty: &str) -> Option<&'static str> {
    let is_marked = |mark| ty.split_whitespace().any(|word| word == mark);
    match declaration.symbol.kind {
        Kind::Parameter | Kind::Value | Kind::Session if is_marked("fact") => {
            Some("**fact**: it takes nothing that was said.")
        }
        Kind::Parameter | Kind::Value | Kind::Session => Some(meaning(Origin::Said)),
        Kind::Field if is_marked("said") => Some(meaning(Origin::Said)),
        Kind::Slot => {
            let flow =
                project.index.mentions.iter().find(|it| it.symbol.kind == Kind::Flow && contains(it, declaration))?;
            let filled =
                project.mentions_of(&declaration.symbol).filter(|it| it.role == Role::Fills && contains(flow, it));
            let origins = filled.map(|it| it.held.as_ref().and_then(|held| held.origin).unwrap_or(Origin::Said));
            Some(meaning(origins.max().unwrap_or(Origin::Said)))
        }
        _ => None,
    }
}

/// A record's fields, or an enum's values.
fn contents(held: &Held) -> Option<String> {
    let mut ty = &held.ty;
    while let Type::List(inner) | Type::Map(inner) | Type::Optional(inner) = ty {
        ty = inner;
    }
    let lines: Vec<String> = match ty {
        Type::Record(record) if record.name.is_some() => {
            let fields = record.fields.iter();
            fields.map(|(name, it)| format!("{name}: {}{}", if it.said { "said " } else { "" }, it.ty)).collect()
        }
        Type::Enum(values) => values.variants.iter().map(|it| format!("'{}'", it.name)).collect(),
        _ => return None,
    };
    Some(lines.join("\n"))
}

/// The first lines, moved to the left.
fn excerpt(source: &str) -> String {
    let indent = source.lines().skip(1).map(|line| line.len() - line.trim_start_matches([' ', '\t']).len()).min();
    let mut lines = Vec::new();
    for (number, line) in source.lines().enumerate().take(MAX_LINES) {
        let line = if number == 0 { line } else { &line[indent.unwrap_or(0)..] };
        let cut = line.char_indices().nth(MAX_LINE_CHARS);
        lines.push(cut.map_or_else(|| line.to_owned(), |(at, _)| format!("{}…", &line[..at])));
    }
    lines.extend(source.lines().nth(MAX_LINES).map(|_| "…".to_owned()));
    lines.join("\n")
}
