//! The verbs with which one flow's examples open, and which the others' seldom have: "swap", "return".

use std::collections::HashSet;

use wf_text::words::{stem, words};

use super::Class;
use crate::read::Vocabulary;

/// A key opens this many of the flow's examples, and is in this many times as many of them as of all the others together.
const LEAD: usize = 3;

/// One set of stems for each of these flows.
pub(super) fn keys(flows: &[&mut Class], vocabulary: &Vocabulary) -> Vec<HashSet<String>> {
    let stems = |class: &Class| -> Vec<String> {
        class.examples.iter().flat_map(|it| words(&it.text)).map(|token| stem(&token.word)).collect()
    };
    let all: Vec<String> = flows.iter().flat_map(|class| stems(class)).collect();
    let count = |among: &[String], word: &String| among.iter().filter(|it| *it == word).count();
    let keys_of = |class: &Class| {
        let openings: Vec<String> =
            class.examples.iter().filter_map(|it| vocabulary.opening(&words(&it.text))).collect();
        let own = stems(class);
        let is_key = |word: &&String| {
            count(&openings, word) >= LEAD && count(&own, word) >= LEAD * (count(&all, word) - count(&own, word))
        };
        openings.iter().filter(is_key).cloned().collect()
    };
    flows.iter().map(|class| keys_of(class)).collect()
}
