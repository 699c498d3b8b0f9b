//! Slips of the finger in the few words that decide a route: "cancle", "refnd", "dammaged".

use std::collections::{HashMap, HashSet};

use wf_lang::Workflow;

use crate::classify::{Examples, Meaning};
use wf_text::words::{stem, words};

/// A slip in a shorter word is too often another word.
const MIN_LETTERS: usize = 5;

/// Each misspelling with its word. Two letters are swapped, or one is doubled or left out. A wrong letter is not among
/// them, because that is how "cancel" differs from "cancer".
pub(crate) fn misspellings(workflow: &Workflow, examples: &Examples) -> HashMap<String, String> {
    let (mut known, mut key_words) = (HashSet::new(), Vec::new());
    for class in &examples.classes {
        for token in class.examples.iter().flat_map(|example| words(&example.text)) {
            let is_key = match &class.meaning {
                Meaning::Flow(_) => class.names.contains(&stem(&token.word)),
                Meaning::Variant(_, value) => **value == token.word,
                _ => false,
            };
            key_words.extend(is_key.then(|| token.word.clone()));
            known.insert(token.word);
        }
    }
    let called = workflow.flows.values().flat_map(|flow| flow.slots.values()).flat_map(|slot| &slot.called);
    key_words.extend(called.flat_map(|name| words(name)).map(|token| token.word));
    known.extend(key_words.iter().cloned());
    let mut found = HashMap::new();
    for word in key_words {
        let letters: Vec<char> = word.chars().collect();
        // A slip at either end too often makes another word: "rack" is not "track".
        for at in (1..letters.len() - 1).filter(|_| letters.len() >= MIN_LETTERS) {
            let (before, letter, after) = (&letters[..at], letters[at], &letters[at + 1..]);
            let slips = [
                [before, after].concat(),
                [before, &[letter, letter], after].concat(),
                [before, &[after[0], letter], &after[1..]].concat(),
            ];
            found.extend(
                slips
                    .map(String::from_iter)
                    .into_iter()
                    .filter(|slip| !known.contains(slip))
                    .map(|slip| (slip, word.clone())),
            );
        }
    }
    found
}
