//! Where in a file's brackets a place is. It reads only the text before that place, which need not parse.

use wf_lang::index::{CURSOR, tokens};

use crate::text::is_in_word;

/// A bracket that is open.
#[derive(Clone, Default)]
pub(crate) struct Frame<'a> {
    pub bracket: &'a str,
    pub opened_at: usize,
    /// The word before it, such as `Ask`.
    pub kind: &'a str,
    /// The field or the entry that is being written, once its colon is there.
    pub key: Option<&'a str>,
    pub key_at: usize,
    pub commas: usize,
    /// The earlier fields that are strings.
    strings: Vec<(&'a str, &'a str)>,
}

impl<'a> Frame<'a> {
    /// With its quotes.
    pub(crate) fn literal(&self, field: &str) -> Option<&'a str> {
        self.strings.iter().find(|(key, _)| *key == field).map(|(_, literal)| *literal)
    }

    pub(crate) fn closer(&self) -> char {
        match self.bracket {
            "(" => ')',
            "[" => ']',
            _ => '}',
        }
    }
}

/// What is between a string's quotes. `None` if the token is no string.
pub(crate) fn unquoted(token: &str) -> Option<&str> {
    let (_, rest) = token.split_once('"')?;
    Some(rest.rsplit_once('"').map_or(rest, |(inside, _)| inside))
}

pub(crate) struct Scanner<'a> {
    text: &'a str,
    pub frames: Vec<Frame<'a>>,
    /// The latest word or string.
    last: std::ops::Range<usize>,
}

impl<'a> Scanner<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self { text, frames: Vec::new(), last: 0..0 }
    }

    /// Takes one of the text's [`tokens`].
    pub(crate) fn take(&mut self, at: usize, token: &'a str) {
        let before = std::mem::replace(&mut self.last, 0..0);
        let last = &self.text[before.clone()];
        match (token, self.frames.last_mut()) {
            ("(" | "[" | "{", _) => {
                let kind = if unquoted(last).is_some() { "" } else { last };
                self.frames.push(Frame { bracket: token, opened_at: at, kind, ..Frame::default() });
            }
            (")" | "]" | "}", _) => drop(self.frames.pop()),
            (":", Some(frame)) => (frame.key, frame.key_at) = (Some(unquoted(last).unwrap_or(last)), before.start),
            (",", Some(frame)) => (frame.key, frame.commas) = (None, frame.commas + 1),
            (_, frame) if token.contains('"') => {
                if let Some(frame) = frame.filter(|it| it.bracket == "(") {
                    frame.strings.extend(frame.key.map(|key| (key, token)));
                }
                self.last = at..at + token.len();
            }
            _ if token.chars().all(is_in_word) => {
                let continues = before.end == at && !last.ends_with(['"', '#']);
                self.last = if continues { before.start } else { at }..at + token.len();
            }
            _ => {}
        }
    }
}

pub(crate) struct Context<'a> {
    /// The outermost first.
    pub frames: Vec<Frame<'a>>,
    /// Where the string starts that the place is in.
    pub string_at: Option<usize>,
}

impl<'a> Context<'a> {
    /// `None` in a comment.
    pub(crate) fn at(text: &'a str, offset: usize) -> Option<Self> {
        // A string or a comment that is open there swallows what is put after it.
        let marked = [&text[..offset], CURSOR].concat();
        let (mut scanner, mut string_at, mut end) = (Scanner::new(text), None, 0);
        for (at, token) in tokens(&marked) {
            end = at + token.len();
            if end <= offset {
                scanner.take(at, &text[at..end]);
            } else if at < offset {
                string_at = Some(at);
            }
        }
        (end == marked.len()).then_some(Self { frames: scanner.frames, string_at })
    }

    /// The field of the file that the place is under, such as `flows`.
    pub(crate) fn section(&self) -> &'a str {
        self.frames.first().and_then(|file| file.key).unwrap_or_default()
    }

    /// The innermost `Kind(field: …` that the place is in.
    pub(crate) fn field(&self) -> Option<(&Frame<'a>, &'a str)> {
        self.frames.iter().rev().find_map(|frame| Some((frame, frame.key.filter(|_| frame.bracket == "(")?)))
    }

    /// The depth of the map that is the value of `field`.
    pub(crate) fn map_of(&self, field: &str) -> Option<usize> {
        let is_it = |pair: &[Frame<'_>]| pair[0].bracket == "(" && pair[0].key == Some(field) && pair[1].bracket == "{";
        self.frames.windows(2).rposition(is_it).map(|at| at + 1)
    }

    pub(crate) fn flow(&self) -> &'a str {
        self.map_of("flows").and_then(|depth| self.frames[depth].key).unwrap_or_default()
    }

    pub(crate) fn is_key(&self) -> bool {
        self.frames.last().is_some_and(|frame| frame.bracket == "{" && frame.key.is_none())
    }
}
