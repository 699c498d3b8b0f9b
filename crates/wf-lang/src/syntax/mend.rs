//! Getting past a syntax error, at which ron stops: finding its real place, and setting its declaration aside.

use std::ops::Range;

use super::Span;
use super::layout::{Piece, pieces};
use crate::diagnostic::Problem;

/// Stands in for a declaration that was set aside.
pub(super) const BLANK: &str = "__";

/// The strings and the visible characters outside comments, with their offsets.
pub fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let code = pieces(text).filter(|(piece, _)| *piece != Piece::Comment);
    code.map(|(_, range)| (range.start, &text[range])).filter(|(_, token)| !token.trim().is_empty())
}

fn closer(opener: &str) -> Option<&'static str> {
    [("(", ")"), ("[", "]"), ("{", "}")].into_iter().find(|it| it.0 == opener).map(|it| it.1)
}

/// A lost quote or bracket, which ron notices only some way further on, at `noticed`.
pub(crate) fn unclosed(text: &str, noticed: usize) -> Option<Problem> {
    unclosed_quote(text, noticed).or_else(|| unclosed_bracket(text))
}

fn unclosed_quote(text: &str, noticed: usize) -> Option<Problem> {
    let (at, string) =
        tokens(text).take_while(|(at, _)| *at <= noticed).filter(|it| it.1.contains('"')).find(|(at, string)| {
            // What follows is the inside of the next string.
            let after = text[at + string.len()..].chars().next();
            after.is_none_or(|c| !c.is_whitespace() && !",:)]}/".contains(c))
        })?;
    let problem = Problem::new(Span::of(&text[at..at + string.len()]), "this text does not end where it should");
    Some(problem.help("close it with a straight `\"`, and write a quote inside it as `\\\"`"))
}

fn unclosed_bracket(text: &str) -> Option<Problem> {
    // Each open bracket with the indentation of its line. One that is closed further left has lost its own closer.
    let (mut open, mut suspect) = (Vec::<(&str, usize)>::new(), None);
    let (mut indent, mut end) = (0, 0);
    let unclosed = |bracket: &str| {
        let help = format!("add the missing `{}`", closer(bracket).unwrap_or_default());
        Problem::new(Span::of(bracket), format!("this `{bracket}` is not closed")).help(help)
    };
    for (at, token) in tokens(text) {
        let starts_line = text[end..at].rsplit_once('\n').map(|(_, blanks)| blanks.len());
        (indent, end) = (starts_line.unwrap_or(indent), at + token.len());
        let is_closer = matches!(token, ")" | "]" | "}");
        if let Some((bracket, depth)) = open.last().filter(|_| starts_line.is_some())
            && (indent < *depth || indent == *depth && !is_closer)
        {
            suspect = suspect.or(Some(*bracket));
        }
        if closer(token).is_some() {
            open.push((token, indent));
        } else if is_closer {
            match open.pop() {
                Some((bracket, _)) if closer(bracket) == Some(token) => {}
                Some((bracket, _)) if suspect.is_some() || surplus(text) > 0 => {
                    return Some(unclosed(suspect.unwrap_or(bracket)));
                }
                Some((bracket, _)) if surplus(text) == 0 => {
                    let problem = Problem::new(Span::of(bracket), format!("this `{bracket}` is closed by `{token}`"));
                    return Some(problem.help("make the two match"));
                }
                _ => {
                    let problem = Problem::new(Span::of(token), format!("this `{token}` closes nothing"));
                    return Some(problem.help("remove it, or make it match the bracket that is open"));
                }
            }
        }
    }
    open.last().map(|(bracket, _)| unclosed(suspect.unwrap_or(bracket)))
}

/// How many more brackets are opened than closed.
fn surplus(text: &str) -> isize {
    tokens(text).map(|(_, it)| isize::from(closer(it).is_some()) - isize::from(matches!(it, ")" | "]" | "}"))).sum()
}

/// The innermost `Kind(…)` that is the value of a map's entry and holds the byte `at`.
pub(crate) fn declaration_at(text: &str, at: usize) -> Option<Range<usize>> {
    let (mut open, mut colon) = (Vec::<(&str, Option<usize>)>::new(), None);
    for (offset, token) in tokens(text) {
        match token {
            ":" => colon = Some(offset + 1),
            "(" | "[" | "{" => {
                let in_map = token == "(" && open.last().is_some_and(|(bracket, _)| *bracket == "{");
                open.push((token, colon.take().filter(|_| in_map)));
            }
            ")" | "]" | "}" => match open.pop()? {
                (_, Some(start)) if (start..=offset).contains(&at) => return Some(start..offset + 1),
                _ => colon = None,
            },
            _ if token.chars().all(char::is_alphanumeric) => {}
            _ => colon = None,
        }
    }
    None
}

/// The text with [`BLANK`] in place of `range`, and every other byte where it was.
pub(crate) fn blanked(text: &str, range: Range<usize>) -> String {
    let padding = " ".repeat(range.len().saturating_sub(BLANK.len()));
    [&text[..range.start], BLANK, &padding, &text[range.end..]].concat()
}

/// The list after the outermost `include:`, for a file that does not parse as a whole.
pub(crate) fn include_list(text: &str) -> Option<&str> {
    let start = tokens(text).find(|(at, token)| *token == "[" && text[..*at].trim_end().ends_with("include:"))?.0;
    let length = tokens(&text[start..]).find(|(_, token)| *token == "]")?.0 + 1;
    Some(&text[start..start + length])
}
