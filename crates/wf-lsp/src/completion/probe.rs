//! Half an expression, made into a whole one that has the compiler's [`CURSOR`] where the author is typing. It keeps
//! only what decides the choices there: the functions and loops that bind names, and the value before a dot.

use wf_lang::index::CURSOR;

use crate::text::is_in_word;

const KEYWORDS: [&str; 8] = ["if", "then", "else", "in", "and", "or", "not", "elif"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted<'a> {
    Value,
    /// With the word before the dot.
    Field(&'a str),
    /// After a template's `|`.
    Filter,
    /// In quotes: an enum's value.
    Variant,
    /// In the quotes of `calls('…')` or `called('…')`.
    Tool,
    /// In the quotes of `answer('…')`.
    Slot,
}

pub(super) struct Probe<'a> {
    pub wanted: Wanted<'a>,
    pub code: String,
}

type Token<'a> = (usize, &'a str);

fn tokens(code: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut rest) = (Vec::new(), code.trim_start());
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '\'' | '"' => rest[1..].find(first).map_or(rest.len(), |end| end + 2),
            _ if is_in_word(first) => rest.len() - rest.trim_start_matches(is_in_word).len(),
            _ if ["=>", "==", "!="].iter().any(|it| rest.starts_with(it)) => 2,
            _ => first.len_utf8(),
        };
        tokens.push((code.len() - rest.len(), &rest[..length]));
        rest = rest[length..].trim_start();
    }
    tokens
}

fn is_name(token: &str) -> bool {
    token.starts_with(is_in_word) && !KEYWORDS.contains(&token)
}

fn is_open_quote(token: &str) -> bool {
    token.starts_with(['\'', '"']) && !token[1..].ends_with(&token[..1])
}

/// The value that the tokens end with, such as `orders[0].address`.
fn operand<'a>(code: &'a str, tokens: &[Token<'_>]) -> &'a str {
    let Some((last_at, last)) = tokens.last() else { return "" };
    let (mut start, mut depth, mut after) = (last_at + last.len(), 0, ".");
    for (at, token) in tokens.iter().rev() {
        match *token {
            ")" | "]" | "}" if depth > 0 || matches!(after, "." | "[") => depth += 1,
            "(" | "[" | "{" if depth > 0 => depth -= 1,
            _ if depth > 0 => {}
            "." if is_name(after) => {}
            _ if is_name(token) && matches!(after, "." | "[" | "(") => {}
            _ => break,
        }
        (start, after) = (*at, token);
    }
    &code[start..last_at + last.len()]
}

/// `code` ends where the word at the cursor begins.
pub(super) fn expression(code: &str) -> Probe<'_> {
    let tokens = tokens(code);
    // For each open bracket: where its function's name starts, and where its `=>` ends.
    let mut open: Vec<(usize, Option<usize>)> = Vec::new();
    for (number, (at, token)) in tokens.iter().enumerate() {
        match (*token, open.last_mut()) {
            ("(" | "[" | "{", _) => open.push((tokens[number.saturating_sub(1)].0, None)),
            (")" | "]" | "}", _) => drop(open.pop()),
            ("=>", Some((_, arrow))) => *arrow = Some(at + token.len()),
            _ => {}
        }
    }
    let binders: Vec<&str> = open.iter().filter_map(|(start, arrow)| Some(&code[*start..(*arrow)?])).collect();
    let (wanted, inner) = match tokens.split_last() {
        Some(((_, "."), before)) => {
            (Wanted::Field(before.last().map_or("", |it| it.1)), format!("{}.{CURSOR}", operand(code, before)))
        }
        Some(((_, "|"), before)) if before.last().is_none_or(|it| it.1 != "|") => (Wanted::Filter, CURSOR.into()),
        Some(((_, quote), before)) if is_open_quote(quote) => quoted(code, before),
        _ => (Wanted::Value, CURSOR.into()),
    };
    Probe { wanted, code: format!("{} {inner}{}", binders.join(" "), ")".repeat(binders.len())) }
}

fn quoted<'a>(code: &'a str, mut before: &[Token<'a>]) -> (Wanted<'a>, String) {
    while let [earlier @ .., (_, listed), (_, ",")] = before
        && listed.starts_with(['\'', '"'])
    {
        before = earlier;
    }
    match before {
        [.., (_, "calls" | "called"), (_, "(")] => (Wanted::Tool, String::new()),
        [.., (_, "answer"), (_, "(")] => (Wanted::Slot, String::new()),
        [compared @ .., (_, "==" | "!=")] | [compared @ .., (_, "in"), (_, "[")] => {
            (Wanted::Variant, format!("{} == '{CURSOR}'", operand(code, compared)))
        }
        _ => (Wanted::Variant, format!("'{CURSOR}'")),
    }
}

/// `None` outside a tag.
pub(super) fn template(text: &str) -> Option<Probe<'_>> {
    let (mut loops, mut rest) = (Vec::<String>::new(), text);
    let tag = loop {
        let (_, after) = rest.split_once('{')?;
        let closer = match after.chars().next()? {
            '{' => "}}",
            '%' => "%}",
            '#' => "#}",
            _ => {
                rest = after;
                continue;
            }
        };
        let Some((tag, later)) = after[1..].split_once(closer) else {
            break Some(after[1..].trim_start_matches(['-', '+'])).filter(|_| closer != "#}")?;
        };
        match tag.trim_matches(['-', '+']).split_whitespace().next() {
            Some("for") if closer == "%}" => loops.push(format!("{{%{tag}%}}")),
            Some("endfor") if closer == "%}" => drop(loops.pop()),
            _ => {}
        }
        rest = later;
    };
    // The condition of `for x in xs if …` reads `x`.
    if let Some((head, _)) = tag.split_once(" if ").filter(|_| tag.trim_start().starts_with("for ")) {
        loops.push(format!("{{% {head} %}}"));
    }
    let Probe { wanted, code } = expression(tag);
    Some(Probe { wanted, code: format!("{}{{{{ {code} }}}}{}", loops.concat(), "{% endfor %}".repeat(loops.len())) })
}
