//! The words and pairs of words that one flow's examples have, and the others' lack: "swap", "send back".

use std::collections::{HashMap, HashSet};

use wf_lang::Word;
use wf_text::words::{Token, stem, words};

use super::Class;
use crate::read::Vocabulary;

/// A key is in this many of the flow's examples, and in this many times as many as of all the others together.
const LEAD: usize = 3;

/// The stems and pairs of stems, less those made of words that say nothing.
pub(crate) fn phrases(tokens: &[Token], vocabulary: &Vocabulary) -> HashSet<String> {
    let content = vocabulary[Word::Question].removed_from(&vocabulary.content(tokens));
    let runs = tokens.windows(1).chain(tokens.windows(2)).filter(|run| run.iter().any(|word| content.contains(word)));
    runs.map(|run| run.iter().map(|token| stem(&token.word)).collect::<Vec<_>>().join(" ")).collect()
}

/// One set for each of these flows.
pub(super) fn keys(flows: &[&mut Class], vocabulary: &Vocabulary) -> Vec<HashSet<String>> {
    let count = |class: &Class| {
        let mut counts = HashMap::<String, usize>::new();
        for example in &class.examples {
            // A lone word counts only where a verb would stand: not the "back" of "I want my money back".
            let tokens = words(&example.text);
            let first = vocabulary.content(&tokens).first().map(|token| stem(&token.word));
            for phrase in phrases(&tokens, vocabulary) {
                if phrase.contains(' ') || Some(&phrase) == first.as_ref() {
                    *counts.entry(phrase).or_default() += 1;
                }
            }
        }
        counts
    };
    let counts: Vec<HashMap<String, usize>> = flows.iter().map(|class| count(class)).collect();
    let mut totals = HashMap::<&String, usize>::new();
    counts.iter().flatten().for_each(|(phrase, count)| *totals.entry(phrase).or_default() += count);
    let is_key = |phrase: &String, own: usize| own >= LEAD * (totals[phrase] - own).max(1);
    counts.iter().map(|own| own.keys().filter(|phrase| is_key(phrase, own[*phrase])).cloned().collect()).collect()
}
