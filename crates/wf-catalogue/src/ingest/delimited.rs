//! CSV and TSV, as spreadsheets save them.

use std::io::Read;

use csv::{ReaderBuilder, StringRecord};

use super::export::{Export, Listing};
use super::layout::{Layout, Seen};
use super::rows::{Content, Row, Sink, likeliest};
use super::scheme::Scheme;
use super::text::Gauge;
use crate::Error;

const DELIMITERS: [u8; 4] = *b",;\t|";
/// The header is among so many first rows.
const MAX_TITLE_ROWS: usize = 30;
const MAX_COLUMNS: usize = 500;
/// Put after the file. It is a row of its own unless a quote was left open.
const END: &str = "\n\0\n";

pub(super) struct Header {
    pub(super) delimiter: u8,
    /// The rows above it.
    place: usize,
    cells: Vec<String>,
}

fn reader<R: Read>(text: R, delimiter: u8) -> csv::Reader<R> {
    ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text)
}

fn is_blank(cell: &str) -> bool {
    cell.trim_matches(|c: char| c.is_whitespace() || c == '\x1a').is_empty()
}

impl Header {
    pub(super) fn find(sample: &str, schemes: &[Scheme]) -> Result<(Scheme, Self), Error> {
        let rows = DELIMITERS.into_iter().flat_map(|delimiter| {
            let rows = reader(sample.as_bytes(), delimiter).into_records().map_while(Result::ok).enumerate();
            let rows = rows.filter(|it| !it.1.iter().all(is_blank)).take(MAX_TITLE_ROWS);
            rows.map(move |(place, row)| {
                (delimiter, place, row.iter().take(MAX_COLUMNS).map(str::to_owned).collect::<Vec<_>>())
            })
        });
        likeliest(rows.flat_map(|(delimiter, place, cells)| {
            schemes.iter().map(move |scheme| (scheme, cells.clone(), Self { delimiter, place, cells: cells.clone() }))
        }))
    }

    pub(super) fn read(
        &self,
        text: impl Read,
        gauge: &Gauge,
        scheme: &Scheme,
        sink: &mut Sink<'_>,
    ) -> Result<Seen, Error> {
        let (mut layout, mut seen) = (Layout::new(&self.cells, scheme), Seen::default());
        layout.doubt.clone().map_or(Ok(()), |doubt| Err(Error::Unfit(doubt)))?;
        let mut export = Export::of(&self.cells, &layout, scheme).filter(|_| scheme.part == super::Part::Products);
        layout.ignored.retain(|header| !export.as_ref().is_some_and(|it| it.reads(header)));
        seen.add(&layout);
        let (mut reader, mut cells, mut width) =
            (reader(text.chain(END.as_bytes()), self.delimiter), StringRecord::new(), None);
        for place in 0.. {
            let next = reader.position().line();
            if !reader.read_record(&mut cells).map_err(|error| Error::Unfit(format!("line {next}: {error}")))? {
                break;
            }
            let breaks = cells.as_slice().matches('\n').count() as u64;
            let (offset, is_open) = (gauge.end_row(), cells.as_slice().ends_with(END));
            let line = reader.position().line().saturating_sub(breaks + u64::from(!is_open));
            if is_open || breaks > 0 && place > self.place && cells.len() != width.unwrap_or(self.cells.len()) {
                return Err(Error::Unfit(format!("line {line}: a quote is left open, and takes in the lines below")));
            }
            let is_header = cells.iter().eq(self.cells.iter().map(String::as_str));
            if place <= self.place || is_header || cells.iter().all(is_blank) || cells.as_slice() == "\0" {
                continue;
            }
            // Some programs end every row but the header with a delimiter.
            let is_padded = cells.iter().take(MAX_COLUMNS).skip(self.cells.len()).all(is_blank);
            let width =
                *width.get_or_insert(if is_padded { cells.len().max(self.cells.len()) } else { self.cells.len() });
            let listing = if cells.len() > width || !is_padded {
                Err(format!(
                    "it has {} cells, and the header {}; a value with {:?} in it needs quotes",
                    cells.len(),
                    self.cells.len(),
                    char::from(self.delimiter)
                ))
            } else if let Some(export) = &mut export {
                export.complete(&mut cells)
            } else {
                Ok(Listing::Offered)
            };
            let content = match listing {
                Ok(Listing::Offered) => Ok(Content { layout: &layout, cells: &cells, numbers: &[] }),
                Ok(Listing::NoProduct) => continue,
                Ok(Listing::Hidden) => {
                    seen.hidden += 1;
                    continue;
                }
                Err(cause) => Err(cause),
            };
            if sink(Row { line, offset, content })?.is_break() {
                break;
            }
        }
        Ok(seen)
    }
}
