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
mod wishes;

use wf_lang::Workflow;
use wf_lang::catalogue::Catalogue;

pub(crate) use commands::Shopper;
pub(crate) use glossary::Glossary;

/// What catalogues hold, so that a reader can tell a brand or a model's name from any other word.
pub trait Stock: Send + Sync {
    /// Whether some item has all these words in this text field.
    fn has(&self, workflow: &Workflow, catalogue: &Catalogue, field: &str, words: &str) -> bool;
}
