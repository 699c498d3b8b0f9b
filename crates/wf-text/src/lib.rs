//! Text as wf reads it: its words, and the typed values in it. Nothing here knows of a conversation.

mod clip;
mod mail;
pub mod parse;
mod searchable;
mod spotter;
mod tidy;
pub mod words;

pub use clip::clip;
pub use mail::own_words;
pub use searchable::searchable;
pub use spotter::Spotter;
pub use tidy::tidy;
