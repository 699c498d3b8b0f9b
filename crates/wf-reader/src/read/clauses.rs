//! A message can ask for several things, or deny one and ask for another, so it is classified clause by clause.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;

use wf_engine::{MenuSlot, Question};
use wf_lang::{Type, Word};

use super::Message;
use super::mentions::MAX_MENTIONS;
use crate::classify::{Class, Meaning};
use crate::context::Stance;
use wf_text::words::{Kind, Token, stem, words};

/// Each takes the embedded model some milliseconds. There is room for a clause with each value that is read.
const MAX_CLAUSES: usize = MAX_MENTIONS;
/// As many as the classifiers look at.
const MAX_CLAUSE_TOKENS: usize = 256;
const CODE_DIGITS: usize = 5;

pub(super) struct Clause {
    pub(super) tokens: Range<usize>,
    pub(super) gist: String,
    pub(super) denies: Option<String>,
    pub(super) is_question: bool,
    /// It is the whole message, which is weighed against its clauses.
    pub(super) is_whole: bool,
    /// `None` if it has no content, or is an example word for word.
    pub(super) to_classify: Option<String>,
}

impl Message<'_> {
    pub(super) fn split(&mut self) {
        let names = self.introduced(&self.all_slots(), false);
        self.own_name = names.iter().flat_map(|(_, name)| name.as_str()).flat_map(words).map(|it| it.word).collect();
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
            self.clauses = vec![self.with_any_words(whole)];
            return self.keep_within_limits();
        }
        self.clauses = ranges.into_iter().map(|range| self.clause(range, false)).collect();
        let count = self.clauses.iter().filter(|clause| clause.to_classify.is_some()).count();
        self.keep_within_limits();
        // Its beginning alone must not overrule a later clause.
        let fits = self.tokens.len() <= MAX_CLAUSE_TOKENS || !self.menu.is_about_a_message();
        // Between tasks, even a clause that says nothing by itself may settle what the message asks for.
        let is_open = self.is_bare_request() || count == 1 && matches!(self.menu.question, Question::Open { .. });
        if fits && (count > 1 || is_open && self.clauses.iter().any(|it| !self.is_example(&it.gist))) {
            let whole = self.with_any_words(whole);
            let to_classify = whole.to_classify.as_ref().map(|_| self.masked(&self.without_preamble()));
            self.clauses.push(Clause { is_whole: true, to_classify, ..whole });
        }
    }

    /// "Hi, I'm Ana Silva and my zip code is 10083" asks for nothing, and would draw the whole toward a change of address.
    fn without_preamble(&self) -> Vec<Token> {
        let gives_details = |clause: &Clause| {
            let is_detail = |it: &Token| matches!(it.kind, Kind::Value(_)) || self.own_name.contains(&it.word);
            let is_label = self.tokens.get(clause.tokens.end).is_some_and(|it| it.word == ":");
            clause.to_classify.is_none()
                && !self.is_example(&clause.gist)
                && (is_label || self.tokens[clause.tokens.clone()].iter().any(is_detail))
        };
        let greets = |clause: &Clause| {
            self.words[Word::Greeting].leading(&self.tokens[clause.tokens.clone()]) == clause.tokens.len()
        };
        let idle: Vec<&Clause> = self.clauses.iter().filter(|it| gives_details(it) || greets(it)).collect();
        let kept = self.tokens.iter().enumerate().filter(|(at, _)| !idle.iter().any(|it| it.tokens.contains(at)));
        kept.map(|(_, token)| token.clone()).collect()
    }

    /// Leaves out the clauses that say least about the workflow, and among equals those furthest from the message's ends.
    fn keep_within_limits(&mut self) {
        self.is_skimmed = self.clauses.iter().any(|it| it.tokens.len() > MAX_CLAUSE_TOKENS);
        let count = self.clauses.len();
        if count <= MAX_CLAUSES {
            return;
        }
        let has_value = |clause: &Clause| {
            self.tokens[clause.tokens.clone()].iter().any(|token| matches!(token.kind, Kind::Value(_)))
        };
        let mut ranked: Vec<usize> = (0..count).collect();
        // Saying a thing again adds nothing.
        let mut seen = HashSet::new();
        ranked.retain(|at| has_value(&self.clauses[*at]) || seen.insert(&self.clauses[*at].gist));
        ranked.sort_by_cached_key(|at| {
            let clause = &self.clauses[*at];
            (!has_value(clause), Reverse(self.bearing(clause)), (*at).min(count - 1 - at))
        });
        self.is_skimmed |= ranked.len() > MAX_CLAUSES;
        ranked.truncate(MAX_CLAUSES);
        let all = std::mem::take(&mut self.clauses).into_iter().enumerate();
        self.clauses = all.filter(|(at, _)| ranked.contains(at)).map(|it| it.1).collect();
    }

    /// How many of its words stand for one of the meanings; most if it is an example or matches a pattern.
    fn bearing(&self, clause: &Clause) -> usize {
        let tokens = &self.tokens[clause.tokens.clone()];
        let typed =
            tokens.first().zip(tokens.last()).map(|(first, last)| &self.text[first.range.start..last.range.end]);
        if self.is_example(&clause.gist) || typed.is_some_and(|it| self.patterned(it).is_some()) {
            return usize::MAX;
        }
        let stems: HashSet<String> = tokens.iter().map(|it| stem(&it.word)).collect();
        let of = |class: &Class| {
            stems
                .iter()
                .map(|it| usize::from(class.keywords.contains(it)) + usize::from(class.names.contains(it)))
                .sum()
        };
        self.lexicon.examples.classes.iter().filter(|it| it.meaning != Meaning::Unrelated).map(of).max().unwrap_or(0)
    }

    /// Between tasks, a message that gives no value and corrects none is a request if it is anything.
    fn is_bare_request(&self) -> bool {
        let corrects = self.menu.slots.iter().any(|it| self.is_called_different(it.slot));
        matches!(self.menu.question, Question::Open { .. }) && self.mentions.is_empty() && !corrects
    }

    /// Whether a plain yes or no, which here answers nothing, is left to the classifier.
    pub(super) fn routes_agreement(&self) -> bool {
        self.is_bare_request() && self.lexicon.examples.routes_agreement
    }

    /// "Can I change my address?" has only words that elsewhere go along with an answer.
    fn with_any_words(&self, whole: Clause) -> Clause {
        let is_wanted = self.is_bare_request() && !whole.gist.is_empty() && !self.is_example(&whole.gist);
        Clause { to_classify: whole.to_classify.or_else(|| is_wanted.then(|| self.masked(&self.tokens))), ..whole }
    }

    fn clause(&self, range: Range<usize>, is_whole: bool) -> Clause {
        let tokens = &self.tokens[range.clone()];
        let words: Vec<Token> = tokens.iter().filter(|token| token.kind != Kind::Break).cloned().collect();
        let gist = self.words.gist(tokens);
        let opening = words.iter().position(|token| !self.words[Word::Polite].has(token)).unwrap_or(0);
        let mark = self.tokens.get(range.end).or(tokens.last());
        let mut content = self.words[Word::Negation].removed_from(&self.words.content(&words));
        content.retain(|it| !self.is_counted(it) && !self.own_name.contains(&it.word));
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

    /// The "person" of "just one person", to "How many?". It is no call for a person.
    fn is_counted(&self, token: &Token) -> bool {
        let before = self.tokens[..self.tokens.partition_point(|it| it.range.start < token.range.start)].last();
        let Some(Token { kind: Kind::Value(index), .. }) = before else { return false };
        let mention = &self.mentions[*index];
        let is_count =
            |it: &&MenuSlot<'_>| matches!(it.slot.ty.required(), Type::Int(_)) && mention.slots.contains(&it.name);
        mention.stance == Stance::Gives && self.asked().iter().any(is_count)
    }

    fn is_example(&self, gist: &str) -> bool {
        let mut classes = self.lexicon.examples.classes.iter().filter(|class| self.is_possible(&class.meaning));
        classes.any(|class| class.has_example(gist) && !(class.is_contested && self.yields_to_routes(&class.meaning)))
    }

    /// The clause with each value replaced by what it stands for.
    fn masked(&self, tokens: &[Token]) -> String {
        let mut words: Vec<&str> = Vec::new();
        for token in tokens.iter().take(MAX_CLAUSE_TOKENS) {
            match token.kind {
                // The model would read a long code as many words, which drown the request.
                Kind::Word if token.word.bytes().filter(u8::is_ascii_digit).count() >= CODE_DIGITS => {}
                Kind::Word if self.own_name.contains(&token.word) => {}
                // The model knows "don't" better than "dont".
                Kind::Word => words
                    .push(Some(&self.text[token.range.clone()]).filter(|it| it.contains('\'')).unwrap_or(&token.word)),
                Kind::Value(index) => {
                    let stand_in = &self.mentions[index].stand_in;
                    words.extend(Some(stand_in.as_str()).filter(|it| {
                        !it.is_empty() && !words.iter().rev().take(3).any(|word| word.eq_ignore_ascii_case(it))
                    }));
                }
                Kind::Break => {}
            }
        }
        // In "where do I find that?", "that" is what was asked for.
        let last =
            tokens.iter().rfind(|token| token.kind != Kind::Break).filter(|token| self.words[Word::Same].has(token));
        let is_question = self.words[Word::Question].leading(tokens) > 0 && words.len() > 3;
        let asked = self.asked().into_iter().next().filter(|_| last.is_some() && is_question);
        words.extend(asked.map(|slot| slot.slot.called[0].as_str()));
        words.join(" ")
    }
}
