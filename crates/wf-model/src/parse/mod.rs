//! Finders of typed values in English text that has been through [`clean`].
//!
//! Each is pure, takes time linear in the text, and returns its finds in order and without overlap. A wrong value is
//! far worse than none, so what has two readings is left out.

mod amount;
mod clean;
mod currency;
mod currency_names;
mod date;
mod digits;
mod duration;
mod email;
mod id;
mod number;
mod numeral;
mod shape;
mod tokens;

use std::ops::Range;

pub use amount::{Denomination, amounts};
pub use clean::clean;
pub use date::dates;
pub use duration::durations;
pub use email::emails;
pub use id::IdFinder;
pub use number::numbers;

/// A value and where it was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found<T> {
    pub value: T,
    /// Bytes of the text that was searched.
    pub range: Range<usize>,
}

/// Whether `range` overlaps one of `taken`, which are in order and apart.
fn overlaps(taken: &[Range<usize>], range: &Range<usize>) -> bool {
    taken.get(taken.partition_point(|other| other.end <= range.start)).is_some_and(|other| other.start < range.end)
}
