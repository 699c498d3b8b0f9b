//! Reads text: parsers for typed values, and the embedded sentence model.

pub mod minilm;
pub mod parse;
