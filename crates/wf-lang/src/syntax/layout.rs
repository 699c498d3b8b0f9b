//! What RON text means apart from its layout. This needs no parse, only where strings and comments are.

use std::ops::Range;

use crate::source::Hashing;

/// Brackets nested deeper than this are refused before the parser sees them.
pub(crate) const MAX_NESTING: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Piece {
    String,
    Comment,
    /// One character, or a run of blanks.
    Other,
}

/// RON takes the two marks of writing direction for blanks too.
pub fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200e}' | '\u{200f}')
}

/// All of any text, in order. The hash and the formatter both go by these, and so agree on what layout is.
pub fn pieces(text: &str) -> impl Iterator<Item = (Piece, Range<usize>)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let rest = &text[at..];
        let first = rest.chars().next()?;
        let (piece, length) = if rest.starts_with("//") {
            (Piece::Comment, rest.find('\n').unwrap_or(rest.len()))
        } else if rest.starts_with("/*") {
            (Piece::Comment, block_comment_length(rest.as_bytes()))
        } else if let Some(opening) = opening_length(rest) {
            (Piece::String, string_length(rest, opening))
        } else {
            // A run of blanks is one piece.
            (Piece::Other, first.len_utf8().max(rest.len() - rest.trim_start().len()))
        };
        at += length;
        Some((piece, at - length..at))
    })
}

/// The length of `"` or `r##"`, if `text` starts a string.
fn opening_length(text: &str) -> Option<usize> {
    let quoted = text.strip_prefix('r').map_or(text, |raw| raw.trim_start_matches('#'));
    quoted.starts_with('"').then(|| text.len() - quoted.len() + 1)
}

fn string_length(text: &str, opening: usize) -> usize {
    if opening > 1 {
        let closing = format!("\"{}", "#".repeat(opening - 2));
        return text[opening..].find(&closing).map_or(text.len(), |at| opening + at + closing.len());
    }
    let mut escaped = false;
    let closes = |byte| {
        let closes = byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        closes
    };
    text.bytes().skip(1).position(closes).map_or(text.len(), |at| at + 2)
}

fn block_comment_length(bytes: &[u8]) -> usize {
    let (mut depth, mut at) = (1, 2);
    while depth > 0 && at < bytes.len() {
        match bytes[at..] {
            [b'/', b'*', ..] => (depth, at) = (depth + 1, at + 2),
            [b'*', b'/', ..] => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    at
}

/// Drops the blanks around each line break, so that a string may be indented with the text around it.
pub fn dedent(literal: &str) -> String {
    literal.split('\n').map(|line| line.trim_matches([' ', '\t'])).collect::<Vec<_>>().join("\n")
}

/// The text without the white space and the commas that have no meaning.
pub(crate) fn essence(text: &str, hashing: Hashing) -> String {
    let mut essence = String::with_capacity(text.len());
    // A comma waits for the next token, since one before a closing bracket is only layout.
    let mut has_comma = false;
    for (piece, range) in pieces(text) {
        let part = &text[range];
        if hashing == Hashing::AnyLayout && piece != Piece::Comment {
            if part.chars().all(is_blank) {
                continue;
            }
            if has_comma && !matches!(part, ")" | "]" | "}") {
                essence.push(',');
            }
            has_comma = part == ",";
            if has_comma {
                continue;
            }
        }
        match piece {
            Piece::String => essence += &dedent(part),
            Piece::Comment => essence.extend(part.split_whitespace().chain(["\n"])),
            Piece::Other => essence += part.trim(),
        }
    }
    essence
}

/// The string, word or other character with which `text` starts, after blanks and comments.
pub(crate) fn first_token(text: &str) -> &str {
    let mut visible =
        pieces(text).filter(|(piece, range)| *piece != Piece::Comment && !text[range.clone()].trim().is_empty());
    let Some((piece, range)) = visible.next() else { return &text[text.len()..] };
    let rest = &text[range.start..];
    match rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len()) {
        word if word > 0 && piece == Piece::Other => &rest[..word],
        _ => &text[range],
    }
}

/// The strings that could be names.
pub(crate) fn quoted_names(text: &str) -> Vec<String> {
    // By quotes alone, because a lost quote turns the strings after it inside out.
    let is_name = |it: &&str| !it.is_empty() && it.chars().all(|c| c.is_alphanumeric() || c == '_');
    text.split(['"', '“', '”']).filter(is_name).map(str::to_owned).collect()
}

/// The first bracket beyond [`MAX_NESTING`].
pub(crate) fn too_deep(text: &str) -> Option<&str> {
    let mut depth = 0usize;
    let mut others = pieces(text).filter(|(piece, _)| *piece == Piece::Other).map(|(_, range)| &text[range]);
    others.find(|character| {
        match *character {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > MAX_NESTING
    })
}

/// Where byte `wanted` of a string's value stands in the string's literal.
pub(crate) fn offset_in_literal(literal: &str, wanted: usize) -> usize {
    let opening = opening_length(literal).unwrap_or(0);
    let (mut at, mut produced) = (opening, 0);
    loop {
        let rest = &literal[at..];
        let visible = rest.trim_start_matches([' ', '\t']);
        if visible.len() < rest.len() && (visible.starts_with('\n') || literal[..at].ends_with('\n')) {
            at += rest.len() - visible.len();
            continue;
        }
        let Some(first) = rest.chars().next().filter(|_| produced < wanted) else { return at };
        let (length, value) = match rest.as_bytes() {
            [b'\\', b'u', b'{', ..] if opening == 1 => {
                let end = rest.find('}').unwrap_or(rest.len() - 1);
                let character =
                    rest.get(3..end).and_then(|hex| u32::from_str_radix(hex, 16).ok()).and_then(char::from_u32);
                (end + 1, character.map_or(1, char::len_utf8))
            }
            [b'\\', b'x', ..] if opening == 1 => (4, 1),
            [b'\\', ..] if opening == 1 => (2, 1),
            _ => (first.len_utf8(), first.len_utf8()),
        };
        if !literal.is_char_boundary(at + length) {
            return at;
        }
        (at, produced) = (at + length, produced + value);
    }
}
