//! `pass: ["id"]` names an argument and a value at once. When one of them is renamed, the entry moves to `args`.

use std::ops::Range;

use wf_lang::index::{Mention, tokens};

use super::Edit;
use crate::context::{Context, Scanner};

/// `None` if the mention is no entry of a `pass`.
pub(super) fn split(text: &str, mention: &Mention, new: &str) -> Option<Vec<Edit>> {
    let context = Context::at(text, mention.range.start)?;
    let (state, _) = context.field().filter(|(_, field)| *field == "pass")?;
    let old = &*mention.symbol.name;
    // Only the value is typed.
    let (argument, value) = if mention.held.is_some() { (old, new) } else { (new, old) };
    let entry = format!("\"{argument}\": \"{value}\"");

    let (pass, args) = (field(text, state.opened_at, "pass"), field(text, state.opened_at, "args"));
    let own = pass.iter().position(|token| token.contains(&mention.range.start))?;
    let is_alone = pass.iter().filter(|token| text[(*token).clone()].contains('"')).count() == 1;
    let removed = with_comma(text, if is_alone { state.key_at..pass.last()?.end } else { pass[own].clone() });
    Some(match &args[..] {
        [] if is_alone => {
            let (opener, closer) = (pass.first()?.clone(), pass.last()?.clone());
            let key = state.key_at..state.key_at + "pass".len();
            vec![(key, "args".into()), (opener, "{".into()), (pass[own].clone(), entry), (closer, "}".into())]
        }
        [] => vec![(state.key_at..state.key_at, format!("args: {{{entry}}}, ")), (removed, String::new())],
        [_, closer] => vec![(closer.start..closer.start, entry), (removed, String::new())],
        [_, first, ..] => vec![(first.start..first.start, entry + ", "), (removed, String::new())],
        [_] => return None,
    })
}

/// The tokens of a field's value, in the state whose bracket is at `opened_at`.
fn field(text: &str, opened_at: usize, name: &str) -> Vec<Range<usize>> {
    let state = &text[opened_at..];
    let (mut scanner, mut found) = (Scanner::new(state), Vec::new());
    for (at, token) in tokens(state) {
        let was_inside = scanner.frames.len() > 1;
        scanner.take(at, token);
        let Some(outermost) = scanner.frames.first() else { break };
        if outermost.key == Some(name) && (was_inside || scanner.frames.len() > 1) {
            found.push(opened_at + at..opened_at + at + token.len());
        }
    }
    found
}

/// With the comma after it, or else with the one before it.
fn with_comma(text: &str, range: Range<usize>) -> Range<usize> {
    let mut after = tokens(&text[range.end..]);
    if let Some((at, ",")) = after.next() {
        let rest = &text[range.end + at + 1..];
        let rest = if rest.trim_start().starts_with([')', ']']) { rest } else { rest.trim_start() };
        return range.start..text.len() - rest.len();
    }
    let same_line = text[..range.start].trim_end_matches(' ');
    same_line.strip_suffix(',').map_or(range.start, str::len)..range.end
}
