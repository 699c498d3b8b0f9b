//! An author's text, made fit to show: on one line, without control characters, and wrapped.

use unicode_width::UnicodeWidthChar;

const MAX_LINES: usize = 6;

/// Joins lines with a space, and spells out what XML forbids or what would reorder the text around it.
pub(crate) fn visible(text: &str) -> String {
    let mut shown = String::new();
    for c in text.trim().chars() {
        match c {
            '\n' | '\r' | '\t' => shown.push(' '),
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => {
                shown.extend(c.escape_unicode());
            }
            c if c.is_control() => shown.extend(c.escape_unicode()),
            c => shown.push(c),
        }
    }
    shown
}

/// The width in a monospaced font. A combining mark counts too, since a font may lack it.
pub(crate) fn columns(text: &str) -> usize {
    text.chars().map(char_columns).sum()
}

fn char_columns(c: char) -> usize {
    c.width().unwrap_or(1).max(1)
}

/// Lines of at most `width` columns. Text beyond a few lines is cut, and ends in `…`.
pub(crate) fn wrap(text: &str, width: usize) -> Vec<String> {
    let text = visible(text);
    let (mut lines, mut rest) = (Vec::new(), text.as_str());
    while !rest.is_empty() {
        let fitting = prefix(rest, width);
        if fitting.len() < rest.len() && lines.len() + 1 == MAX_LINES {
            lines.push(format!("{}…", prefix(rest, width - 1)));
            break;
        }
        let (line, after) = rest.split_at(line_end(rest, fitting));
        lines.push(line.trim_end().to_owned());
        rest = after.trim_start();
    }
    lines
}

fn prefix(text: &str, width: usize) -> &str {
    let mut used = 0;
    let overflow = text.char_indices().find(|(_, c)| {
        used += char_columns(*c);
        used > width
    });
    overflow.map_or(text, |(at, _)| &text[..at])
}

/// A guard reads best with one condition to a line.
fn line_end(text: &str, fitting: &str) -> usize {
    if fitting.len() == text.len() {
        return text.len();
    }
    let condition = fitting.rfind(" &&").max(fitting.rfind(" ||"));
    let word = if text[fitting.len()..].starts_with(' ') { None } else { fitting.rfind(' ') };
    let is_worth_it = |at: &usize| *at >= fitting.len() / 4;
    condition.filter(is_worth_it).or(word.filter(is_worth_it)).unwrap_or(fitting.len())
}
