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
#[cfg(test)]
mod tests;
mod tokens;

use std::ops::Range;

pub(crate) use amount::{Denomination, amounts};
pub(crate) use clean::clean;
pub(crate) use date::dates;
pub(crate) use duration::durations;
pub(crate) use email::emails;
pub(crate) use id::IdFinder;
pub(crate) use number::numbers;

/// A value and where it was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Found<T> {
    pub(crate) value: T,
    /// Bytes of the text that was searched.
    pub(crate) range: Range<usize>,
}

/// Whether `range` overlaps one of `taken`, which are in order and apart.
fn overlaps(taken: &[Range<usize>], range: &Range<usize>) -> bool {
    taken.get(taken.partition_point(|other| other.end <= range.start)).is_some_and(|other| other.start < range.end)
}
