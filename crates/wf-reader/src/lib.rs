//! Text to commands. Any reader says what a message wants as a [`Proposal`], and one verifier holds that against the
//! engine's [`Menu`](wf_engine::Menu) and the user's own words.
//!
//! [`Reader`] is the local reader: parsers, and a classifier that is trained on the workflow's examples. Consent is
//! found apart from all readers, by fixed rules.

mod classify;
mod consent;
mod context;
mod figures;
mod length;
mod lexicon;
mod minilm;
mod plain;
mod proposal;
mod read;
mod reader;
mod search;
mod verify;

pub use length::MAX_RECALLED_BYTES;
pub use lexicon::scalar;
pub use minilm::threads;
pub use proposal::{Act, Claim, Condition, Edit, Given, Inquiry, Proposal, Request, When, Wish};
pub use read::{as_read, text_kind};
pub use reader::{Model, Reader};
pub use search::Stock;
pub use verify::Verified;
