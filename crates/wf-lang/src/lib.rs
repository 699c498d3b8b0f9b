//! The wf language: RON text in, a checked [`Workflow`] out.
//!
//! The crate does no IO. [`load`] asks its caller for each file.

mod compile;
mod data;
mod diagnostic;
mod expr;
mod graph;
mod source;
mod syntax;
mod template;
mod wording;
mod workflow;

pub use compile::{load, restore};
pub use data::{
    Bounds, Currency, Enum, Field, Json, Mismatch, Name, Pattern, Record, Type, Value, Variant, is_reserved_key,
    parse_duration,
};
pub use diagnostic::{Diagnostic, LoadError, suggest};
pub use expr::{EvalError, Expr, Fields, Scope, With};
pub use graph::*;
pub use source::{MAX_FILE_BYTES, Sources};
pub use template::Template;
pub use wording::{Phrase, Word, Wording};
pub use workflow::*;

/// The newest `format` that this release reads.
pub const FORMAT: u32 = 1;
