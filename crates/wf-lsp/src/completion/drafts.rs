//! Texts that may compile where the author's own does not yet, from the least changed to the most.

use wf_lang::index::tokens;

use super::place::Place;
use crate::context::{Context, Frame};

/// The file with `code` in place of the string at the cursor, which starts at `string_at`.
pub(super) fn with(text: &str, context: &Context<'_>, string_at: usize, place: Place<'_>, code: &str) -> Vec<String> {
    let string = literal(code);
    let mut drafts = Vec::new();
    if let Some((_, written)) = tokens(&text[string_at..]).next() {
        drafts.push([&text[..string_at], &string, &text[string_at + written.len()..]].concat());
    }

    // The map or list whose entry is being written. The rest of that entry is dropped.
    let states = context.map_of("states");
    let depth = states.unwrap_or(if context.section() == "flows" { 3 } else { 1 });
    let (outer, inner) = context.frames.split_at(context.frames.len().min(depth + 1));
    let colon = if context.is_key() { ": \"\"" } else { "" };
    let mut heads = vec![[&text[..string_at], &string, colon, &closers(inner)].concat()];
    if let Some(state) = inner.first().filter(|_| states.is_some()) {
        let start = text[..state.opened_at].rfind(state.kind).unwrap_or(state.opened_at);
        heads.push([&text[..start], &stand_in(context, place, code)].concat());
    }
    let entry_at = inner.first().map_or(string_at, |entry| entry.opened_at);
    let rest = after_entry(text, entry_at, string_at);
    drafts.extend(heads.iter().map(|head| format!("{head},\n{rest}")));
    drafts.extend(heads.iter().map(|head| format!("{head}{}", closers(outer))));
    drafts.retain(|draft| is_balanced(draft));
    drafts
}

fn literal(code: &str) -> String {
    format!("\"{}\"", code.replace('\\', "\\\\").replace('"', "\\\""))
}

fn closers(frames: &[Frame<'_>]) -> String {
    let mut text = String::new();
    for frame in frames.iter().rev() {
        if matches!(frame.kind, "Before" | "Whenever") && frame.key == Some("given") {
            text += ", holds: {}";
        }
        text.push(frame.closer());
    }
    text
}

/// A state that lacks nothing, and in which `code` has the names that it has in the author's.
fn stand_in(context: &Context<'_>, place: Place<'_>, code: &str) -> String {
    let string = literal(code);
    let Some((frame, field)) = context.field() else { return "End()".into() };
    let list = frame.literal("each").or(frame.literal("of")).and_then(|it| it.strip_prefix('"')?.strip_suffix('"'));
    match (field, frame.literal("slot"), frame.literal("signal"), list) {
        ("label" | "key" | "known_by", Some(slot), ..) => {
            format!("Ask(slot: {slot}, from: \"[]\", say: \"\", {field}: {string})")
        }
        ("where", _, Some(signal), _) => format!("Wait(signal: {signal}, where: {string})"),
        ("args", .., Some(list)) => format!("Require(that: \"map({list}, it => {})\")", &string[1..string.len() - 1]),
        _ if matches!(place, Place::Template) => format!("Say(say: {string})"),
        _ => format!("Require(that: {string})"),
    }
}

/// The lines after an entry whose brackets may not be closed. Their indentation tells where it ends.
fn after_entry(text: &str, entry_at: usize, string_at: usize) -> &str {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let own = indent(&text[text[..entry_at].rfind('\n').map_or(0, |at| at + 1)..]);
    let mut rest = &text[string_at..];
    while let Some((_, next)) = rest.split_once('\n') {
        rest = next;
        let line = rest.lines().next().unwrap_or_default();
        let is_outside = indent(line) < own || indent(line) == own && !line.trim_start().starts_with(')');
        if is_outside && !line.trim().is_empty() {
            return rest;
        }
    }
    ""
}

/// A text that is not cannot parse, and is not worth compiling.
fn is_balanced(text: &str) -> bool {
    let mut open = Vec::new();
    for (_, token) in tokens(text) {
        match token {
            "(" => open.push(")"),
            "[" => open.push("]"),
            "{" => open.push("}"),
            ")" | "]" | "}" if open.pop() != Some(token) => return false,
            _ => {}
        }
    }
    open.is_empty()
}
