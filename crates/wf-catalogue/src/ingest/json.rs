//! JSON Lines, a JSON array, or an object that holds the array. None is ever in memory whole.

use std::cell::Cell;
use std::collections::HashMap;
use std::fmt;
use std::io::{self, BufRead, Read};
use std::ops::ControlFlow::{self, Break, Continue};

use serde::de::{self, Deserialize, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use wf_lang::Json;

use super::layout::{Layout, Seen};
use super::rows::{Content, Row, Sink};
use super::scheme::Scheme;
use super::text::Gauge;
use crate::Error;

const MAX_LAYOUTS: usize = 256;
/// Products are told from reviews by so many first rows.
const FIRST_ROWS: usize = 30;

#[derive(Clone, Copy)]
pub(super) enum Shape {
    Lines,
    Document,
}

impl Shape {
    pub(super) fn of(sample: &str) -> Option<Self> {
        let mut lines = sample.lines().map(str::trim_end).filter(|it| !it.is_empty());
        let (first, second) = (lines.next()?.trim_start(), lines.next().unwrap_or_default());
        let opens_array =
            first.strip_prefix('[').is_some_and(|it| it.trim_start().chars().next().is_none_or(|c| "{]".contains(c)));
        match first.starts_with('{') {
            true if second.trim_start().starts_with('{') && !first.ends_with('[') => Some(Self::Lines),
            is_object => (is_object || opens_array).then_some(Self::Document),
        }
    }
}

type Each<'a> = dyn FnMut(u64, Result<Json, String>) -> Result<ControlFlow<()>, Error> + 'a;

struct Counted<'a, R> {
    text: R,
    line: &'a Cell<u64>,
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.text.read(buffer)?;
        self.line.set(self.line.get() + buffer[..count].iter().filter(|it| **it == b'\n').count() as u64);
        Ok(count)
    }
}

struct Walk<'a, 'b> {
    line: &'a Cell<u64>,
    wrappers: &'a [String],
    each: &'a mut Each<'b>,
    /// Why it stopped before the end.
    stop: Option<Result<(), Error>>,
}

/// An element, with the line on which it begins.
struct Element<'a>(&'a Cell<u64>);

impl<'de> DeserializeSeed<'de> for Element<'_> {
    type Value = (u64, Json);

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        Ok((self.0.get(), Json::deserialize(deserializer)?))
    }
}

impl Walk<'_, '_> {
    fn emit<E: de::Error>(&mut self, line: u64, row: Json) -> Result<(), E> {
        self.stop = (self.each)(line, Ok(row)).map(ControlFlow::break_value).transpose();
        if self.stop.is_some() { Err(E::custom("stopped")) } else { Ok(()) }
    }
}

impl<'de> DeserializeSeed<'de> for &mut Walk<'_, '_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for &mut Walk<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array of rows")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut rows: A) -> Result<(), A::Error> {
        while let Some((line, row)) = rows.next_element_seed(Element(self.line))? {
            self.emit(line, row)?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let (line, mut own, mut wrapper) = (self.line.get(), serde_json::Map::new(), None);
        while let Some(key) = entries.next_key::<String>()? {
            match (self.wrappers.contains(&key.to_lowercase()), &wrapper) {
                (true, Some(first)) => {
                    return Err(de::Error::custom(format!("both `{first}` and `{key}` could be the rows; keep one")));
                }
                (true, None) => wrapper = Some(entries.next_value_seed(&mut *self).map(|()| key)?),
                (false, Some(_)) => drop(entries.next_value::<IgnoredAny>()?),
                (false, None) => drop(own.insert(key, entries.next_value()?)),
            }
        }
        if wrapper.is_some() { Ok(()) } else { self.emit(line, own.into()) }
    }
}

fn walk(text: impl BufRead, shape: Shape, wrappers: &[String], each: &mut Each<'_>) -> Result<(), Error> {
    if let Shape::Lines = shape {
        for (line, text) in (1..).zip(text.lines()) {
            let text = text.map_err(|error| Error::Unfit(format!("line {line}: {error}")))?;
            let (text, broken) = (text.trim().trim_end_matches(','), |error: serde_json::Error| {
                format!("it is not JSON from column {}", error.column())
            });
            if !text.is_empty() && each(line, serde_json::from_str(text).map_err(broken))?.is_break() {
                break;
            }
        }
        return Ok(());
    }
    let line = Cell::new(1);
    let (mut parser, mut walk) = (
        serde_json::Deserializer::from_reader(Counted { text, line: &line }),
        Walk { line: &line, wrappers, each, stop: None },
    );
    let walked = de::Deserializer::deserialize_any(&mut parser, &mut walk).and_then(|()| parser.end());
    walk.stop.unwrap_or_else(|| walked.map_err(|error| Error::Unfit(format!("its JSON cannot be read: {error}"))))
}

/// The fields of an object within the row, such as `specs`, count as the row's own.
fn flattened(row: &serde_json::Map<String, Json>) -> impl Iterator<Item = (&String, &Json)> {
    let inner = row.values().filter_map(Json::as_object).flatten().filter(|it| !row.contains_key(it.0));
    row.iter().chain(inner).filter(|it| !it.1.is_object() && !it.1.is_array())
}

pub(super) fn first_keys(text: impl BufRead, shape: Shape, schemes: &[Scheme]) -> Result<Vec<Vec<String>>, Error> {
    let mut all = Vec::new();
    walk(text, shape, schemes.first().map_or(&[], |it| &it.wrappers), &mut |_, row| {
        all.push(
            row.ok()
                .as_ref()
                .and_then(Json::as_object)
                .map(|it| flattened(it).map(|it| it.0.clone()).collect())
                .unwrap_or_default(),
        );
        Ok(if all.len() < FIRST_ROWS { Continue(()) } else { Break(()) })
    })?;
    Ok(all)
}

pub(super) fn read(
    text: impl BufRead,
    shape: Shape,
    gauge: &Gauge,
    scheme: &Scheme,
    sink: &mut Sink<'_>,
) -> Result<Seen, Error> {
    let (mut layouts, mut seen) = (HashMap::<Vec<String>, Layout>::new(), Seen::default());
    walk(text, shape, &scheme.wrappers, &mut |line, row| {
        let offset = gauge.end_row();
        let row = match row {
            Ok(Json::Object(row)) => row,
            other => {
                return sink(Row { line, offset, content: Err(other.err().unwrap_or("it is not an object".into())) });
            }
        };
        let (mut keys, mut cells, mut numbers) = (Vec::new(), csv::StringRecord::new(), Vec::new());
        for (key, value) in flattened(&row) {
            numbers.extend(value.is_number().then_some(keys.len()));
            keys.push(key.clone());
            match value {
                Json::String(text) => cells.push_field(text),
                Json::Null => cells.push_field(""),
                other => cells.push_field(&other.to_string()),
            }
        }
        if layouts.len() >= MAX_LAYOUTS {
            layouts.clear();
        }
        let layout = layouts.entry(keys).or_insert_with_key(|keys| {
            let layout = Layout::new(keys, scheme);
            seen.add(&layout);
            layout
        });
        layout.doubt.as_ref().map_or(Ok(()), |doubt| Err(Error::Unfit(format!("line {line}: {doubt}"))))?;
        sink(Row { line, offset, content: Ok(Content { layout, cells: &cells, numbers: &numbers }) })
    })?;
    Ok(seen)
}
