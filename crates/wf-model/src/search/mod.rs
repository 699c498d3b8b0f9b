//! Reading a message about a catalogue: an edit to its filter, or an inquiry about its items.
//!
//! The registry gives the fields and the vague words, and the catalogue itself the brands and names. No model is needed.

mod commands;
mod edit;
mod english;
mod figures;
mod glossary;
mod inquiry;
mod leftovers;
mod limits;
mod qualities;
mod references;
mod sentence;
mod shorthand;
mod terms;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use wf_lang::Workflow;
use wf_lang::catalogue::Catalogue;

pub(crate) use commands::Shopper;
pub(crate) use glossary::Glossary;

/// What catalogues hold, so that a reader can tell a brand or a model's name from any other word.
pub trait Stock: Send + Sync {
    /// Whether some item has all these words in this text field.
    fn has(&self, workflow: &Workflow, catalogue: &Catalogue, field: &str, words: &str) -> bool;
}

/// The words by which a text is found: in lower case, without accents or marks, with letters and digits apart.
pub fn searchable(text: &str) -> String {
    let (mut words, mut previous) = (String::with_capacity(text.len() + 4), None);
    let mut add = |c: char| {
        let kind = c.is_alphanumeric().then(|| c.is_numeric());
        words.extend((kind.is_some() && kind != previous && !words.is_empty()).then_some(' '));
        words.extend(c.to_lowercase().filter(|_| kind.is_some()));
        previous = kind;
    };
    match text.is_ascii() {
        true => text.chars().for_each(&mut add),
        false => text.nfkd().filter(|c| !is_combining_mark(*c)).for_each(&mut add),
    }
    words
}
