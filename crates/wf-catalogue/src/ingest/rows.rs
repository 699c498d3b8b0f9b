//! A file of any supported format as rows.

use std::io::{Read, Seek};
use std::ops::ControlFlow;

use encoding_rs::Encoding;
use rust_decimal::Decimal;

use super::layout::{Layout, Seen};
use super::scheme::Scheme;
use super::text::{self, Gauge};
use super::{delimited, json};
use crate::Error;

/// The format and the header are told from this much.
const SAMPLE_BYTES: u64 = 256 << 10;

pub(super) struct Row<'a> {
    pub(super) line: u64,
    pub(super) offset: u64,
    /// Or why it is no row.
    pub(super) content: Result<Content<'a>, String>,
}

pub(super) struct Content<'a> {
    pub(super) layout: &'a Layout,
    pub(super) cells: &'a csv::StringRecord,
    /// The cells that were JSON numbers, whose decimal mark is certain.
    pub(super) numbers: &'a [usize],
}

pub(super) type Sink<'a> = dyn FnMut(Row<'_>) -> Result<ControlFlow<()>, Error> + 'a;

impl Content<'_> {
    pub(super) fn text(&self, column: usize) -> &str {
        self.layout.places[column].and_then(|it| self.cells.get(it.cell)).unwrap_or_default().trim()
    }

    pub(super) fn currency(&self) -> &str {
        self.layout.currency.and_then(|cell| self.cells.get(cell)).unwrap_or_default().trim()
    }

    pub(super) fn factor(&self, column: usize) -> Decimal {
        self.layout.places[column].map_or(Decimal::ONE, |it| it.factor)
    }

    /// From a cell of its own.
    pub(super) fn unit(&self, column: usize) -> &str {
        self.layout.places[column].and_then(|it| self.cells.get(it.unit?)).unwrap_or_default().trim()
    }

    pub(super) fn is_number(&self, column: usize) -> bool {
        self.layout.places[column].is_some_and(|it| self.numbers.contains(&it.cell))
    }
}

enum Format {
    Delimited(delimited::Header),
    Json(json::Shape),
}

pub(super) struct Source<R> {
    input: R,
    encoding: &'static Encoding,
    format: Format,
    pub(super) scheme: Scheme,
}

/// The scheme and the header that go together best; of equals, the first.
pub(super) fn likeliest<'a, T>(all: impl Iterator<Item = (&'a Scheme, Vec<String>, T)>) -> Result<(Scheme, T), Error> {
    let all = all.map(|(scheme, headers, with)| (Layout::new(&headers, scheme), scheme, headers, with));
    let merit = |it: &(Layout, &Scheme, _, _)| {
        (it.0.merit(it.1).0, it.0.merit(it.1).0 && it.1.part == super::Part::Products, it.0.merit(it.1).1)
    };
    let best = all.reduce(|best, next| if merit(&next) > merit(&best) { next } else { best });
    let (layout, scheme, headers, with) = best.ok_or_else(|| Error::Unfit("it has no rows".into()))?;
    let Some(first) = layout.lacking(scheme).first().copied() else { return Ok((scheme.clone(), with)) };
    let headers = headers.iter().take(30).map(|it| super::cell::quoted(it)).collect::<Vec<_>>().join(", ");
    let lacking = layout.lacking(scheme).join("`, `");
    Err(Error::Unfit(format!("no column is `{lacking}` among {headers}; name one with --map HEADER={first}")))
}

impl<R: Read + Seek> Source<R> {
    pub(super) fn new(mut input: R, schemes: Vec<Scheme>) -> Result<Self, Error> {
        let (encoding, mut sample) = (text::encoding(&mut input)?, Vec::new());
        text::open(&mut input, encoding, &Gauge::default())?.take(SAMPLE_BYTES).read_to_end(&mut sample)?;
        let sample = String::from_utf8_lossy(&sample);
        let (scheme, format) = match json::Shape::of(&sample) {
            Some(shape) => {
                let keys = json::first_keys(text::open(&mut input, encoding, &Gauge::default())?, shape, &schemes)?;
                likeliest(
                    schemes
                        .iter()
                        .flat_map(|scheme| keys.iter().map(move |it| (scheme, it.clone(), Format::Json(shape)))),
                )?
            }
            None => delimited::Header::find(&sample, &schemes)
                .map(|(scheme, header)| (scheme, Format::Delimited(header)))?,
        };
        Ok(Self { input, encoding, format, scheme })
    }

    /// A spreadsheet that writes decimal commas does not put commas between cells.
    pub(super) fn usual_mark(&self) -> Option<char> {
        (!matches!(&self.format, Format::Delimited(header) if header.delimiter != b',')).then_some('.')
    }

    /// From the start, each time.
    pub(super) fn read(&mut self, sink: &mut Sink<'_>) -> Result<Seen, Error> {
        let gauge = Gauge::default();
        let text = text::open(&mut self.input, self.encoding, &gauge)?;
        match &self.format {
            Format::Delimited(header) => header.read(text, &gauge, &self.scheme, sink),
            Format::Json(shape) => json::read(text, *shape, &gauge, &self.scheme, sink),
        }
    }
}
