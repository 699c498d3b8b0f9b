//! Text to commands. Given a message and the engine's [`Menu`](wf_engine::Menu), a [`Reader`] says what the user wants.

mod classify;
mod minilm;
pub mod read;
mod reader;
mod search;

pub use reader::{Model, Reader};
pub use search::{Shopper, Stock};
