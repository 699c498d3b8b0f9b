//! Places in the source. ron has no spans, but a `RawValue` borrows its text, and the address of that text is a place.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, Range};

use ron::extensions::Extensions;
use ron::value::RawValue;
use serde::de::{DeserializeOwned, Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::{layout, ron_error};
use crate::diagnostic::Problem;

/// A stretch of a source file, by address, and optionally a stretch of the string that it spells.
/// Only diagnostics read it: it must never reach a hash or the journal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    address: usize,
    length: usize,
    inner: Option<(usize, usize)>,
}

impl Span {
    pub(crate) fn of(source: &str) -> Self {
        Self { address: source.as_ptr().addr(), length: source.len(), inner: None }
    }

    /// A part of this string literal's value.
    pub(crate) fn part(self, range: Range<usize>) -> Self {
        let base = self.inner.map_or(0, |(start, _)| start);
        Self { inner: Some((base + range.start, base + range.end)), ..self }
    }

    /// From the start of this part to the end of a later part of the same literal.
    pub(crate) fn to(self, last: Span) -> Self {
        Self { inner: self.inner.zip(last.inner).map(|(first, last)| (first.0, last.1)), ..self }
    }

    pub(crate) fn inner(&self) -> Option<Range<usize>> {
        self.inner.map(|(start, end)| start..end)
    }

    pub(crate) fn range_in(&self, file: &str) -> Option<Range<usize>> {
        let start = self.address.checked_sub(file.as_ptr().addr())?;
        (start + self.length <= file.len()).then(|| start..start + self.length)
    }
}

pub(crate) fn parse<T: DeserializeOwned>(source: &str) -> Result<T, Problem> {
    let options = ron::Options::default().with_default_extension(Extensions::IMPLICIT_SOME);
    options.from_str(source).map_err(|error| ron_error::explain(source, error))
}

pub(super) fn raw<'de, D: Deserializer<'de>>(deserializer: D) -> Result<&'de str, D::Error> {
    Ok(<&RawValue>::deserialize(deserializer)?.trim().get_ron())
}

/// A string and where it was written.
#[derive(Clone, Debug)]
pub(crate) struct Text {
    pub(crate) value: String,
    pub(crate) span: Span,
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.value
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let literal = raw(deserializer)?;
        let plain =
            literal.strip_prefix('"').and_then(|it| it.strip_suffix('"')).filter(|it| !it.contains(['\\', '\n']));
        let value = match plain {
            Some(plain) => plain.to_owned(),
            None => ron::from_str(&layout::dedent(literal)).map_err(|_| {
                let found: String = literal.chars().take_while(|c| *c != '\n').take(30).collect();
                D::Error::custom(format!("{}{found}`", ron_error::NOT_TEXT))
            })?,
        };
        Ok(Self { value, span: Span::of(literal) })
    }
}

/// A number as it was written, with or without quotes, so that no digit is lost.
#[derive(Debug)]
pub(crate) struct Digits(pub(crate) Text);

impl<'de> Deserialize<'de> for Digits {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let literal = raw(deserializer)?;
        Ok(Self(Text { value: literal.trim_matches('"').to_owned(), span: Span::of(literal) }))
    }
}

/// A declaration that is parsed by itself, so that a mistake in it hides no mistake in its neighbours.
#[derive(Clone, Debug)]
pub(crate) struct Item<T> {
    pub(crate) parsed: Result<T, Problem>,
    pub(crate) span: Span,
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Item<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        raw(deserializer).map(Self::of)
    }
}

impl<T: DeserializeOwned> Item<T> {
    pub(super) fn of(source: &str) -> Self {
        let parsed = match source {
            super::mend::BLANK => Err(Problem::reported()),
            _ => parse(source).map_err(|problem| problem.hiding(layout::quoted_names(source))),
        };
        Self { parsed, span: Span::of(source) }
    }
}

/// A map that keeps its order and its duplicate keys, which serde's maps would drop silently.
#[derive(Clone, Debug)]
pub(crate) struct Table<T>(pub(crate) Vec<(Text, Item<T>)>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Table<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Entries<T>(PhantomData<T>);

        impl<'de, T: DeserializeOwned> Visitor<'de> for Entries<T> {
            type Value = Table<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a map")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Table<T>, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Table)
            }
        }

        deserializer.deserialize_map(Entries(PhantomData))
    }
}
