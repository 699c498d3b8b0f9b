//! A message can ask for several things, or deny one and ask for another, so it is classified clause by clause.

use std::ops::Range;

use wf_lang::Word;

use super::Message;
use crate::words::{Kind, Token};

/// Of a longer message, the first and the last clauses are classified, where people put what they want.
const MAX_CLASSIFIED: usize = 8;

pub(super) struct Clause {
    pub(super) tokens: Range<usize>,
    pub(super) gist: String,
    pub(super) denies: Option<String>,
    pub(super) is_question: bool,
    /// It is the whole message, which is tried if no clause of it means anything.
    pub(super) is_whole: bool,
    /// `None` if it has no content, or is an example word for word.
    pub(super) to_classify: Option<String>,
}

impl Message<'_> {
    pub(super) fn split(&mut self) {
        let whole = self.clause(0..self.tokens.len(), false);
        let (mut ranges, mut start, mut at) = (Vec::new(), 0, 0);
        while at <= self.tokens.len() {
            let divider = match self.tokens.get(at) {
                Some(token) if token.kind != Kind::Break => self.words[Word::Joiner].leading(&self.tokens[at..]),
                _ => 1,
            };
            if divider > 0 {
                ranges.extend(Some(start..at).filter(|range| !range.is_empty()));
                start = at + divider;
            }
            at += divider.max(1);
        }
        if ranges.len() < 2 || self.is_example(&whole.gist) {
            self.clauses = vec![whole];
            return;
        }
        let has_value =
            |range: &Range<usize>| self.tokens[range.clone()].iter().any(|token| matches!(token.kind, Kind::Value(_)));
        let count = ranges.len();
        let kept = ranges
            .into_iter()
            .enumerate()
            .filter(|(index, range)| *index < 32 || index + 32 >= count || has_value(range));
        self.clauses = kept.map(|(_, range)| self.clause(range, false)).collect();
        let count = self.clauses.iter().filter(|clause| clause.to_classify.is_some()).count();
        let middle = self.clauses.iter_mut().filter(|clause| clause.to_classify.is_some()).skip(MAX_CLASSIFIED / 2);
        middle.take(count.saturating_sub(MAX_CLASSIFIED)).for_each(|clause| clause.to_classify = None);
        if count > 1 {
            self.clauses.push(Clause { is_whole: true, ..whole });
        }
    }

    fn clause(&self, range: Range<usize>, is_whole: bool) -> Clause {
        let tokens = &self.tokens[range.clone()];
        let words: Vec<Token> = tokens.iter().filter(|token| token.kind != Kind::Break).cloned().collect();
        let gist = self.words.gist(tokens);
        let opening = words.iter().position(|token| !self.words[Word::Polite].has(token)).unwrap_or(0);
        let mark = self.tokens.get(range.end).or(tokens.last());
        let content = self.words[Word::Negation].removed_from(&self.words.content(&words));
        // "I don't want it" has no content words, and still says something.
        let says_something = !content.is_empty()
            || words.len() > 2 && self.words.denial(&words).is_some() && words.iter().all(|it| it.kind == Kind::Word);
        Clause {
            to_classify: (says_something && !self.is_example(&gist)).then(|| self.masked(tokens)),
            denies: self.words.denial(&words),
            is_question: self.words[Word::Question].leading(&words[opening..]) > 0
                || mark.is_some_and(|token| token.word == "?"),
            tokens: range,
            gist,
            is_whole,
        }
    }

    fn is_example(&self, gist: &str) -> bool {
        let mut classes = self.lexicon.examples.classes.iter().filter(|class| self.is_possible(&class.meaning));
        classes.any(|class| class.examples.iter().any(|example| example.gist == gist))
    }

    /// The clause with each value replaced by what it stands for.
    fn masked(&self, tokens: &[Token]) -> String {
        let mut words: Vec<&str> = Vec::new();
        for token in tokens.iter().take(256) {
            match token.kind {
                Kind::Word => words.push(&self.text[token.range.clone()]),
                Kind::Value(index) => {
                    let stand_in = &self.mentions[index].stand_in;
                    words.extend(Some(stand_in.as_str()).filter(|it| {
                        !it.is_empty() && !words.iter().rev().take(3).any(|word| word.eq_ignore_ascii_case(it))
                    }));
                }
                Kind::Break => {}
            }
        }
        words.join(" ")
    }
}
