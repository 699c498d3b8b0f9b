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
mod fraction;
mod id;
mod number;
mod numeral;
mod ordinal;
mod points;
mod power;
mod quantity;
mod range;
mod shape;
#[cfg(test)]
mod tests;
mod time;
mod tokens;
mod typed;
mod unit_names;

use std::ops::Range;

use jiff::civil::Date;
use wf_engine::Doubt;
use wf_lang::Locale;

pub use clean::clean;
pub use date::names_a_moving_feast;
use email::emails;
pub use id::IdFinder;
pub use ordinal::{Ordinal, ordinals};
pub use range::{Interval, ranges};
pub use time::stretches_of_day;
pub(crate) use tokens::is_common;
pub use typed::values;

/// A value and where it was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found<T> {
    pub value: T,
    /// Bytes of the text that was searched.
    pub range: Range<usize>,
}

/// Something that was written as a value of a workflow's type.
#[derive(Clone, Debug, PartialEq)]
pub struct Find<T> {
    /// Or why it cannot be taken: it is in another currency, say, or has two readings.
    pub value: Result<T, Doubt>,
    /// Bytes of the text that was searched.
    pub range: Range<usize>,
    /// Its form alone shows what it is: "$50", but not "50".
    pub is_distinctive: bool,
}

impl<T> Find<T> {
    fn and_then<U>(self, convert: impl FnOnce(T) -> Result<U, Doubt>) -> Find<U> {
        Find { value: self.value.and_then(convert), range: self.range, is_distinctive: self.is_distinctive }
    }
}

/// When and where a text was written.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    pub today: Date,
    pub locale: Option<Locale>,
}

/// Whether `range` overlaps one of `taken`, which are in order and apart.
fn overlaps(taken: &[Range<usize>], range: &Range<usize>) -> bool {
    taken.get(taken.partition_point(|other| other.end <= range.start)).is_some_and(|other| other.start < range.end)
}
