//! Each `run` panics if its input shows a fault.

pub mod checker;
pub mod expressions;
pub mod inputs;
pub mod journal;
pub mod loader;
pub mod texts;
