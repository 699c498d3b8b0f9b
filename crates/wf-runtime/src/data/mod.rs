//! Sessions as data: copying them out, in and aside, and erasing them.

mod alone;
mod backup;
mod copies;
mod erase;
mod erasures;
mod export;
mod fork;
mod import;
mod select;

pub use backup::copy_databases;
pub use erase::{Erased, Erasure};
pub(crate) use erasures::Line;
pub use export::Export;
pub use fork::Fork;
pub use import::{Import, Imported, Original, Problem};
pub(crate) use select::Cursor;
pub use select::Selection;
