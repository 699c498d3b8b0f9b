//! Well-formed RON as entries in brackets, with its comments where they stand.

use std::ops::Range;

use wf_lang::layout::{Piece, is_blank, pieces};

#[derive(Default)]
pub(crate) struct Group<'a> {
    pub(crate) open: &'a str,
    pub(crate) close: &'a str,
    /// On the line of the opening bracket.
    pub(crate) comments: Vec<&'a str>,
    pub(crate) entries: Vec<Entry<'a>>,
}

/// What stands between two commas, or a line of comments, which has no parts.
#[derive(Default)]
pub(crate) struct Entry<'a> {
    pub(crate) follows_blank_line: bool,
    pub(crate) parts: Vec<Part<'a>>,
    /// At the end of its line.
    pub(crate) comments: Vec<&'a str>,
}

pub(crate) enum Part<'a> {
    /// A name, a number or an attribute.
    Word(&'a str),
    String(&'a str),
    Colon,
    Comment(&'a str),
    Group(Group<'a>),
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Word,
    String,
    Comment,
    Colon,
    Open,
    Close,
}

/// Commas are no tokens. Each only marks the next code as the start of an entry.
#[derive(Clone, Copy)]
struct Token<'a> {
    kind: Kind,
    text: &'a str,
    starts_line: bool,
    follows_blank_line: bool,
    follows_comma: bool,
}

/// The whole file, as a group without brackets.
pub(crate) fn parse(text: &str) -> Group<'_> {
    Parser { tokens: tokens(text), at: 0 }.group("")
}

/// Where `#![enable(…)]` ends.
fn attribute_end(text: &str, rest: &mut impl Iterator<Item = (Piece, Range<usize>)>) -> usize {
    rest.find(|(_, range)| text[range.clone()] == *"]").map_or(text.len(), |(_, range)| range.end)
}

fn tokens(text: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut rest) = (Vec::<Token<'_>>::new(), pieces(text));
    let (mut starts_line, mut follows_blank_line, mut follows_comma) = (true, false, false);
    // Line breaks since the last character that shows.
    let mut breaks = 0;
    let mut last = 0..0;
    while let Some((piece, mut range)) = rest.next() {
        let touches = |kind| last.end == range.start && tokens.last().is_some_and(|it| it.kind == kind);
        let kind = match (piece, &text[range.clone()]) {
            (Piece::Comment, _) => Kind::Comment,
            (Piece::String, _) => Kind::String,
            (_, "(" | "[" | "{") => Kind::Open,
            (_, ")" | "]" | "}") => Kind::Close,
            (_, ":") => Kind::Colon,
            (_, ",") => {
                (follows_comma, breaks) = (true, 0);
                continue;
            }
            (_, blanks) if blanks.chars().all(is_blank) => {
                breaks += blanks.matches('\n').count();
                starts_line |= breaks > 0;
                follows_blank_line |= breaks > 1;
                continue;
            }
            (_, "#") if !touches(Kind::Word) => {
                range.end = attribute_end(text, &mut rest);
                tokens.push(Token {
                    kind: Kind::Word,
                    text: &text[range],
                    starts_line,
                    follows_blank_line,
                    follows_comma,
                });
                // What follows an attribute starts a line, as after a comma.
                (starts_line, follows_blank_line, follows_comma, breaks) = (false, false, true, 0);
                continue;
            }
            _ => Kind::Word,
        };
        if kind == Kind::Word
            && touches(Kind::Word)
            && let Some(word) = tokens.last_mut()
        {
            last.end = range.end;
            word.text = &text[last.clone()];
            continue;
        }
        tokens.push(Token { kind, text: &text[range.clone()], starts_line, follows_blank_line, follows_comma });
        (starts_line, follows_blank_line, breaks, last) = (false, false, 0, range);
        follows_comma &= kind == Kind::Comment;
    }
    tokens
}

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    at: usize,
}

impl<'a> Parser<'a> {
    /// The comments up to the next code, and that code.
    fn next(&mut self) -> (Vec<Token<'a>>, Option<Token<'a>>) {
        let rest = self.tokens.get(self.at..).unwrap_or_default();
        let comments: Vec<_> = rest.iter().take_while(|it| it.kind == Kind::Comment).copied().collect();
        let code = rest.get(comments.len()).copied();
        self.at += comments.len() + 1;
        (comments, code)
    }

    fn group(&mut self, open: &'a str) -> Group<'a> {
        let (mut group, mut is_first) = (Group { open, ..Group::default() }, true);
        loop {
            let (mut comments, code) = self.next();
            let Some(code) = code.filter(|it| it.kind != Kind::Close) else {
                group.add_comments(&comments);
                group.close = code.map_or("", |it| it.text);
                return group;
            };
            if std::mem::take(&mut is_first) || code.follows_comma {
                let own = comments.split_off(first_on_line_of(&comments, code));
                group.add_comments(&comments);
                let follows_blank_line = own.first().unwrap_or(&code).follows_blank_line;
                group.entries.push(Entry { follows_blank_line, ..Entry::default() });
                comments = own;
            }
            let part = match code.kind {
                Kind::Open => Part::Group(self.group(code.text)),
                Kind::String => Part::String(code.text),
                Kind::Colon => Part::Colon,
                _ => Part::Word(code.text),
            };
            if let Some(entry) = group.entries.last_mut() {
                entry.parts.extend(comments.iter().map(|it| Part::Comment(it.text)).chain([part]));
            }
        }
    }
}

/// Where the comments begin that lead up to an entry on its own line, as in `1, /* two */ 2`.
fn first_on_line_of(comments: &[Token<'_>], code: Token<'_>) -> usize {
    let (mut first, mut after) = (comments.len(), code);
    while first > 0 && !after.starts_line && comments[first - 1].follows_comma == code.follows_comma {
        first -= 1;
        after = comments[first];
    }
    first
}

impl<'a> Group<'a> {
    fn add_comments(&mut self, comments: &[Token<'a>]) {
        for comment in comments {
            if comment.starts_line {
                self.entries.push(Entry { follows_blank_line: comment.follows_blank_line, ..Entry::default() });
            }
            self.entries.last_mut().map_or(&mut self.comments, |it| &mut it.comments).push(comment.text);
        }
    }
}
