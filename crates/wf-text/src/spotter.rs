//! Finding what may be a `sensitive` value in words that no slot has taken.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use jiff::civil::Date;
use regex::Regex;
use wf_lang::{Json, Locale, Name, Type, Word, Workflow};

use crate::parse::{self, Found, IdFinder, Setting, is_common};
use crate::words::{Kind, Phrases, Token, stem, tokens, words};

/// A card's or an account's number as people type it: in groups, and perhaps with a digit too few.
static LONG_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\d(?:[ .-]?\d){8,}").expect("the pattern is a constant"));
/// Punctuation within a word may be part of a password.
static CLAUSE_END: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[,.;!?]+(?:\s|$)|\n|$").expect("the pattern is a constant"));

/// It goes by the types of the sensitive names, and by what people call them.
#[derive(Default)]
pub struct Spotter {
    types: Vec<Type>,
    finders: Vec<IdFinder>,
    /// Of slots that take any text, which only these words can give away.
    text_names: Phrases,
    other_names: Phrases,
    /// The stems of the words that the workflow is asked in.
    own_words: HashSet<String>,
    locale: Option<Locale>,
    /// Those of a language other than English.
    small_words: HashSet<String>,
    /// Between a value and its name.
    verbs: Phrases,
}

fn add_scalars(ty: &Type, found: &mut Vec<Type>) {
    match ty.required() {
        Type::List(element) | Type::Map(element) => add_scalars(element, found),
        Type::Record(record) if ty.required().range_of().is_none() => {
            record.fields.values().for_each(|it| add_scalars(&it.ty, found))
        }
        scalar if !found.contains(scalar) => found.push(scalar.clone()),
        _ => {}
    }
}

impl Spotter {
    pub fn new(workflow: &Workflow, locale: Option<Locale>, sensitive: &BTreeSet<Name>) -> Self {
        if sensitive.is_empty() {
            return Self::default();
        }
        let (mut types, mut text_names, mut other_names) = (Vec::new(), Vec::new(), Vec::new());
        let is_sensitive = |name: &str| name.split('.').next().is_some_and(|it| sensitive.contains(it));
        let flows = || workflow.flows.values();
        for (_, slot) in flows().flat_map(|it| &it.slots).filter(|it| is_sensitive(it.0)) {
            add_scalars(&slot.ty, &mut types);
            let is_text = matches!(slot.ty.required(), Type::Text(_));
            if is_text { &mut text_names } else { &mut other_names }.extend(&slot.called);
        }
        let session = workflow.session.iter().map(|(name, it)| (name, &it.declared));
        for (_, declared) in flows().flat_map(|it| &it.params).chain(session).filter(|it| is_sensitive(it.0)) {
            add_scalars(&declared.ty, &mut types);
        }
        let finder = |ty: &Type| if let Type::Pattern(it) = ty { IdFinder::new(&it.source) } else { None };
        let called = flows().flat_map(|it| it.slots.values()).flat_map(|it| &it.called);
        let written = flows().flat_map(|it| it.examples.iter().chain([&it.about])).chain(called);
        let small = [Word::Filler, Word::Becomes].into_iter().filter(|_| !workflow.is_english());
        let small = small.flat_map(|it| workflow.wording.words(it));
        Self {
            finders: types.iter().filter_map(finder).collect(),
            types,
            text_names: Phrases::new(text_names),
            other_names: Phrases::new(other_names),
            own_words: written.flat_map(|it| words(it)).map(|it| stem(&it.word)).collect(),
            locale,
            small_words: small.flat_map(|it| words(it)).map(|it| it.word).collect(),
            verbs: if workflow.is_english() {
                Phrases::new(["is", "was"])
            } else {
                Phrases::new(workflow.wording.words(Word::Becomes))
            },
        }
    }

    /// The names of the sensitive choices. Each list is of one type.
    pub fn choices(&self) -> impl Iterator<Item = Vec<String>> {
        self.types.iter().filter_map(|ty| match ty {
            Type::Enum(values) => Some(values.variants.iter().map(|it| it.label()).collect()),
            _ => None,
        })
    }

    /// In cleaned text, and in no order. A find that no parser has read has `null` for its value.
    pub fn find(&self, text: &str, today: Date) -> Vec<Found<Json>> {
        let ids = self.finders.iter().flat_map(|it| it.find(text, true));
        let mut found: Vec<_> = ids.map(|it| Found { value: it.value.into(), range: it.range }).collect();
        for ty in self.types.iter().filter(|it| !matches!(it, Type::Pattern(_))) {
            let finds = parse::values(text, ty, Setting { today, locale: self.locale }).into_iter();
            let values = finds.filter_map(|it| Some(Found { value: it.value.ok()?, range: it.range }));
            found.extend(values.filter(|it| ty.decode(&it.value).is_ok()));
        }
        let mut unread = Vec::new();
        if self.types.iter().any(|ty| matches!(ty, Type::Pattern(_) | Type::Int(_))) {
            unread.extend(LONG_NUMBER.find_iter(text).map(|it| it.range()));
        }
        let mut from = 0;
        for end in CLAUSE_END.find_iter(text).filter(|_| !self.types.is_empty()) {
            unread.extend(self.beside_names(text, from..end.start()));
            from = end.end();
        }
        let parsed: HashSet<Range<usize>> = found.iter().map(|it| it.range.clone()).collect();
        found.extend(
            unread.into_iter().filter(|it| !parsed.contains(it)).map(|range| Found { value: Json::Null, range }),
        );
        found
    }

    /// "my password is swordfish", "swordfish is my password", and a mistyped "pin 739".
    fn beside_names(&self, text: &str, clause: Range<usize>) -> Vec<Range<usize>> {
        let tokens = tokens(text, clause.clone());
        let is_filler = |it: &&Token| it.kind == Kind::Break || it.word == "=" || self.is_small(&it.word);
        let mut found = Vec::new();
        if let Some(name) = self.text_names.find(&tokens).next() {
            found.extend(self.strange_runs(text, tokens[name.end - 1].range.end..clause.end));
            let mut before = tokens[..name.start].iter().rev().take_while(is_filler);
            if let Some(verb) = before.find(|it| self.verbs.has(it)) {
                found.extend(self.strange_runs(text, clause.start..verb.range.start));
            }
        }
        for name in self.other_names.find(&tokens) {
            let after = tokens[name.end..].iter().skip_while(is_filler);
            let figures: Vec<&Token> = after.take_while(|it| it.word.contains(char::is_numeric)).collect();
            found.extend(figures.first().zip(figures.last()).map(|(first, last)| first.range.start..last.range.end));
        }
        found
    }

    fn is_small(&self, word: &str) -> bool {
        is_common(word) || self.small_words.contains(word)
    }

    /// Each run of words that are neither common nor the workflow's own, so that the request around it stays readable.
    fn strange_runs(&self, text: &str, within: Range<usize>) -> Vec<Range<usize>> {
        let (mut runs, mut is_in_run, mut at) = (Vec::<Range<usize>>::new(), false, within.start);
        for piece in text[within].split_inclusive(char::is_whitespace) {
            let bare = piece.trim_start_matches([':', '=', '"', '\'']);
            let start = at + piece.len() - bare.len();
            let range = start..start + bare.trim_end().trim_end_matches([':', '"', '\'']).len();
            at += piece.len();
            let is_plain = |it: &Token| self.is_small(&it.word) || self.own_words.contains(&stem(&it.word));
            let is_strange = !tokens(text, range.clone()).iter().all(is_plain);
            match runs.last_mut() {
                Some(run) if is_strange && is_in_run => run.end = range.end,
                _ => runs.extend(is_strange.then_some(range)),
            }
            is_in_run = is_strange;
        }
        runs
    }
}
