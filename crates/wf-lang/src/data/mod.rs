//! Types, the values that inhabit them, and their JSON form.

mod currency;
mod digits;
mod duration;
mod json;
mod language;
mod locale;
mod mismatch;
mod moment;
mod money_form;
mod style;
mod types;
mod unit;
mod value;

pub use currency::Currency;
pub use digits::{exact_number, is_same_json, read_json};
pub use duration::parse_duration;
pub use json::is_reserved_key;
pub use language::Language;
pub use locale::{DateOrder, Locale};
pub use mismatch::Mismatch;
pub(crate) use moment::time_of_day;
pub use moment::{Moment, Zone, seconds_since_midnight, time_after_midnight};
pub use money_form::MoneyForm;
pub use style::Style;
pub(crate) use types::compile_regex;
pub use types::{Bounds, Enum, Field, Pattern, Record, RecordKind, Type, Variant};
pub use unit::{Dimension, Unit};
pub use value::Value;

pub type Json = serde_json::Value;

/// The name of anything that a workflow declares.
pub type Name = std::sync::Arc<str>;
