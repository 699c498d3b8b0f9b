//! A workflow for those who do not program: each write, whose consent it needs, the conditions on it, and each rule's
//! verdict, as Markdown. The crate does no IO.
//!
//! `meaning` turns expressions into claims, `routes` finds those that hold on every path to a write, `words` puts them
//! in English, and `document` lays them out.

mod claim;
mod document;
mod earlier;
mod facts;
mod glossary;
mod markdown;
mod meaning;
mod nouns;
mod routes;
mod rules;
mod words;

pub use document::document;
