//! A registry's words, ready to be found in a message.

use std::collections::{BTreeSet, HashMap, HashSet};

use wf_lang::catalogue::{Catalogue, Criterion, Lean};
use wf_lang::{Name, Type};

use super::english::{self, Degree};
use super::sentence::tokens;

/// Fields are given by their place in the registry.
#[derive(Clone, Debug)]
pub(super) enum Sense {
    Ranking(Name),
    /// One word can mean something for several fields.
    Vague(Vec<(usize, Criterion)>),
    Field(usize),
    Variant(usize, Name),
    Adjective(usize, Lean, Degree),
    /// What the items are called.
    Noun,
}

pub(crate) struct Glossary {
    senses: HashMap<String, Sense>,
    /// In words.
    pub(super) longest: usize,
    /// What a misspelt word may be.
    spellings: BTreeSet<String>,
    empty: HashSet<&'static str>,
}

/// Without the ending of a plural.
fn singular(word: &str) -> &str {
    word.strip_suffix('s').filter(|rest| rest.len() > 2 && !rest.ends_with('s')).unwrap_or(word)
}

fn key<'a>(words: impl Iterator<Item = &'a str>) -> String {
    words.filter(|it| it.starts_with(char::is_alphanumeric)).map(singular).collect::<Vec<_>>().join(" ")
}

/// "Light" and "lighter", "heavy" and "heavier", "large" and "larger", "big" and "bigger". The others never occur.
fn stems(adjective: &str) -> [String; 2] {
    let stem =
        adjective.strip_suffix('y').map_or(adjective.trim_end_matches('e').to_owned(), |rest| format!("{rest}i"));
    [stem, adjective.chars().chain(adjective.chars().last()).collect()]
}

impl Glossary {
    /// Where a phrase has two senses, the one that is added first stands.
    pub(crate) fn new(catalogue: &Catalogue) -> Self {
        let spellings = "under below above dollars bucks pounds inches hours terabyte gigabytes thousand hundred between minimum maximum around anything";
        let spellings = spellings.split(' ').map(str::to_owned).collect();
        let mut all =
            Self { senses: HashMap::new(), longest: 1, spellings, empty: english::EMPTY.split('|').collect() };
        for (name, ranking) in &catalogue.rankings {
            ranking.called.iter().for_each(|phrase| all.add(phrase, Sense::Ranking(name.clone())));
        }
        let fields = || catalogue.fields.values().enumerate().skip(1);
        for (index, (phrases, meaning)) in
            fields().flat_map(|(index, it)| it.words.iter().map(move |word| (index, word)))
        {
            phrases.iter().for_each(|phrase| all.add(phrase, Sense::Vague(vec![(index, meaning.clone())])));
        }
        for (index, field) in fields() {
            field.names().for_each(|phrase| all.add(phrase, Sense::Field(index)));
            for variant in if let Type::Enum(values) = &field.ty { values.variants.as_slice() } else { &[] } {
                let phrases = variant.examples.iter().map(String::as_str).chain([&*variant.name]);
                phrases.for_each(|phrase| all.add(phrase, Sense::Variant(index, variant.name.clone())));
            }
            for (lean, adjective) in
                field.low.iter().map(|it| (Lean::Low, it)).chain(field.high.iter().map(|it| (Lean::High, it)))
            {
                all.add(adjective, Sense::Adjective(index, lean, Degree::Plain));
                for stem in stems(adjective) {
                    all.add(&format!("{stem}er"), Sense::Adjective(index, lean, Degree::Comparative));
                    all.add(&format!("{stem}est"), Sense::Adjective(index, lean, Degree::Superlative));
                }
            }
        }
        catalogue.called.iter().for_each(|phrase| all.add(phrase, Sense::Noun));
        all
    }

    fn add(&mut self, phrase: &str, sense: Sense) {
        let words = tokens(phrase);
        self.longest = self.longest.max(words.len());
        self.spellings.extend(words.iter().map(|it| it.word.clone()).filter(|it| it.len() > 4));
        match (self.senses.entry(key(words.iter().map(|it| &*it.word))).or_insert(Sense::Vague(vec![])), sense) {
            (Sense::Vague(meanings), Sense::Vague(more)) => meanings.extend(more),
            (first, sense) if matches!(&*first, Sense::Vague(none) if none.is_empty()) => *first = sense,
            _ => {}
        }
    }

    pub(super) fn sense<'a>(&self, words: impl Iterator<Item = &'a str>) -> Option<&Sense> {
        self.senses.get(&key(words))
    }

    pub(super) fn is_empty_word(&self, word: &str) -> bool {
        self.empty.contains(word)
    }

    /// The known word that this one misses by a slip. Another letter in a short word makes another word: "prize".
    pub(super) fn respelt(&self, word: &str) -> Option<&str> {
        let is_known =
            self.is_empty_word(word) || english::grade(word).is_some() || self.spellings.contains(singular(word));
        let is_slip = |known: &&String| {
            let is_substitution = known.len() == word.len() && strsim::levenshtein(known, word) == 1;
            known.chars().next() == word.chars().next()
                && strsim::osa_distance(known, word) == 1
                && (word.len() > 6 || !is_substitution && known.len() >= word.len())
        };
        self.spellings
            .iter()
            .filter(|_| word.len() > 3 && !is_known && !self.spellings.contains(word))
            .find(is_slip)
            .map(String::as_str)
    }
}
