//! Tokens, and lists of phrases to find among them.

use std::collections::HashSet;
use std::ops::Range;

use rust_stemmers::{Algorithm, Stemmer};

use crate::parse::clean;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    /// In lower case and without apostrophes, so that "dont" is "don't".
    pub word: String,
    pub range: Range<usize>,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Also a symbol that may mean something, such as an emoji.
    Word,
    /// Punctuation that ends a clause.
    Break,
    /// Something that a parser has read, by its index among the message's mentions.
    Value(usize),
}

/// The tokens of `text[range]`.
pub fn tokens(text: &str, range: Range<usize>) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut at = range.start;
    while let Some(first) = text[at..range.end].chars().next() {
        let length = if first.is_alphanumeric() { word_length(&text[at..range.end]) } else { first.len_utf8() };
        let kind = match first {
            ',' | '.' | ';' | ':' | '!' | '?' | '\n' | '¿' | '¡' | '。' | '、' => Some(Kind::Break),
            '-' if text[..at].ends_with(' ') => Some(Kind::Break),
            ' ' | '\'' | '"' | '(' | ')' | '<' | '>' | '-' | '_' | '#' | '*' | '\u{1f3fb}'..='\u{1f3ff}' => None,
            _ => Some(Kind::Word),
        };
        tokens.extend(kind.map(|kind| Token {
            word: text[at..at + length].replace('\'', "").to_lowercase(),
            range: at..at + length,
            kind,
        }));
        at += length;
    }
    tokens
}

/// Takes in the apostrophe of "don't" and the point of "1.5".
fn word_length(text: &str) -> usize {
    let mut letters = text.char_indices().peekable();
    let mut previous = ' ';
    while let Some((at, letter)) = letters.next() {
        let next = letters.peek().map_or(' ', |it| it.1);
        let joins = letter == '\'' && next.is_alphabetic()
            || letter == '.' && previous.is_ascii_digit() && next.is_ascii_digit();
        if !letter.is_alphanumeric() && !joins {
            return at;
        }
        previous = letter;
    }
    text.len()
}

/// The words of text that has not been cleaned yet.
pub fn words(text: &str) -> Vec<Token> {
    let text = clean(text);
    tokens(&text, 0..text.len()).into_iter().filter(|token| token.kind == Kind::Word).collect()
}

/// Enough of a word to tell it from others, whatever its English ending.
pub fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

#[derive(Debug, Default)]
pub struct Phrases {
    /// Words joined by spaces.
    known: HashSet<String>,
    longest: usize,
}

impl Phrases {
    pub fn new(phrases: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let mut list = Self::default();
        for phrase in phrases.into_iter().map(|it| words(it.as_ref())).filter(|it| !it.is_empty()) {
            list.longest = list.longest.max(phrase.len());
            list.known.insert(joined(&phrase));
        }
        list
    }

    /// The length in tokens of each phrase that `tokens` start with, shortest first.
    pub fn openings<'a>(&'a self, tokens: &'a [Token]) -> impl Iterator<Item = usize> + 'a {
        let mut phrase = String::new();
        let words = (1..=self.longest).zip(tokens).take_while(|(_, token)| token.kind == Kind::Word);
        words.filter_map(move |(count, token)| {
            phrase.extend([if count > 1 { " " } else { "" }, &token.word]);
            self.known.contains(&phrase).then_some(count)
        })
    }

    /// The length of the longest of them; 0 for none.
    pub fn leading(&self, tokens: &[Token]) -> usize {
        self.openings(tokens).last().unwrap_or(0)
    }

    /// Whether this token alone is one of the phrases.
    pub fn has(&self, token: &Token) -> bool {
        token.kind == Kind::Word && self.known.contains(&token.word)
    }

    /// Each occurrence, as a range of tokens.
    pub fn find<'a>(&'a self, tokens: &'a [Token]) -> impl Iterator<Item = Range<usize>> + 'a {
        (0..tokens.len()).map(|at| at..at + self.leading(&tokens[at..])).filter(|range| !range.is_empty())
    }

    pub fn occurs_in(&self, tokens: &[Token]) -> bool {
        self.find(tokens).next().is_some()
    }

    /// The tokens that are in no occurrence.
    pub fn removed_from(&self, tokens: &[Token]) -> Vec<Token> {
        let mut covered = 0;
        let keeps = |(at, _): &(usize, &Token)| {
            covered = covered.max(at + self.leading(&tokens[*at..]));
            covered <= *at
        };
        tokens.iter().enumerate().filter(keeps).map(|(_, token)| token.clone()).collect()
    }
}

pub fn joined(tokens: &[Token]) -> String {
    tokens.iter().map(|token| token.word.as_str()).collect::<Vec<_>>().join(" ")
}
