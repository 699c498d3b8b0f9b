//! Scripted conversations: tests of a workflow that read like a transcript. `docs/guides/scripts.md` describes the format.
//!
//! [`Script::parse`] reads a file, and [`Test::play`] runs one of its tests through the engine with stubs for tools.
//! [`record`] and [`counterexample`] write a test from the engine's steps. This module has no IO, clock or randomness.

mod clock;
mod failure;
mod meaning;
mod parse;
mod play;
mod record;
mod text;
mod tree;
mod wording;

pub use clock::DEFAULT_DATE;
pub use failure::{Failure, SyntaxError, SyntaxErrors};
pub use parse::MAX_SCRIPT_BYTES;
pub use play::{NONCE, Played, Tidy};
pub use record::{Recording, counterexample, record};
pub use text::escaped;
pub use tree::{Script, Test};
