//! CSV and its relatives. The header says which: it is the first row that has both column names.

use csv::{ReaderBuilder, StringRecord};

use super::{Cases, Lines, Problem, is_named};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// How far down the header may be, under a title and notes.
const HEADER_ROWS: usize = 20;

struct Row<'a> {
    line: usize,
    cells: StringRecord,
    /// As it is in the file.
    source: &'a str,
}

struct Header {
    line: usize,
    separator: u8,
    width: usize,
    text: usize,
    label: usize,
}

pub(super) fn read(text: &str, cases: &mut Cases<'_>) -> Result<(), Problem> {
    let header = Header::find(text)?;
    let mut rows = rows(text, header.separator).skip_while(|row| row.line <= header.line).peekable();
    let mut has_bare_texts = false;
    while let Some(row) = rows.next() {
        let cell = |column| row.cells.get(column).unwrap_or_default();
        let (text, label) = (cell(header.text), cell(header.label));
        // Files that were joined end to end repeat their header.
        if !(is_named(text, "text") && is_named(label, "label")) {
            header.check(&row, cases)?;
            let is_bare = row.cells.len() == 1;
            if is_bare && !has_bare_texts && rows.peek().is_none() {
                let fix = format!("remove it, or give it an empty label with {:?}", char::from(header.separator));
                return Err(Problem::at(row.line, format!("this last row may be a footer or a text; {fix}")));
            }
            has_bare_texts |= is_bare;
            cases.add(row.line, text, label)?;
        }
    }
    Ok(())
}

/// The rows that are not blank. Rows of any length, read from a string, leave the parser nothing to fail on.
fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row<'_>> {
    let mut reader =
        ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let mut lines = Lines::of(text);
    let all = std::iter::from_fn(move || {
        let (start, mut cells) = (reader.position().byte() as usize, StringRecord::new());
        reader.read_record(&mut cells).ok().filter(|is_read| *is_read)?;
        let end = reader.position().byte() as usize;
        let source = text.get(start..end)?.trim_start_matches('\n');
        Some(Row { line: lines.at(end - source.len()), cells, source })
    });
    all.filter(|row| row.cells.iter().any(|cell| !cell.trim().is_empty()))
}

impl Header {
    fn find(text: &str) -> Result<Self, Problem> {
        let columns = |row: &Row<'_>, name| -> Vec<usize> {
            row.cells.iter().enumerate().filter(|(_, cell)| is_named(cell, name)).map(|it| it.0).collect()
        };
        for separator in SEPARATORS {
            for row in rows(text, separator).take(HEADER_ROWS) {
                match (&columns(&row, "text")[..], &columns(&row, "label")[..]) {
                    ([], _) | (_, []) => {}
                    (&[text], &[label]) => {
                        return Ok(Self { line: row.line, separator, width: row.cells.len(), text, label });
                    }
                    _ => return Err(Problem::at(row.line, "`text` or `label` names two columns; rename one")),
                }
            }
        }
        Err(Problem::at(
            rows(text, b',').next().map_or(1, |row| row.line),
            "expected a header with the columns `text` and `label`, or JSON objects with those keys",
        ))
    }

    /// Refuses the rows that a CSV parser takes without complaint, but not as they were meant.
    fn check(&self, row: &Row<'_>, cases: &Cases<'_>) -> Result<(), Problem> {
        let refuse = |message: String| Err(Problem::at(row.line, message));
        let separator = char::from(self.separator);
        let holds_label = |line: &str| {
            let is_separator = |c: char| u8::try_from(c).is_ok_and(|c| SEPARATORS.contains(&c));
            line.contains(is_separator) && line.split(is_separator).any(|it| cases.is_label(it))
        };
        let is_row = |line: &str| line.split(separator).count() == self.width && holds_label(line);
        let is_left_open = row.source.matches('"').count() % 2 == 1;
        let runs_on =
            |cell: &str| cell.contains('\n') && (is_left_open || cell.lines().filter(|it| is_row(it)).count() > 1);
        if row.cells.iter().any(runs_on) {
            return refuse(
                "a quote opens here and takes in the rows below; close it, and write a quote inside a text as \"\""
                    .into(),
            );
        }
        if row.cells.iter().skip(self.width).any(|cell| !cell.trim().is_empty()) {
            let (cells, width) = (row.cells.len(), self.width);
            return refuse(format!(
                "there are {cells} cells, and the header has {width}; put a text that has {separator:?} in quotes"
            ));
        }
        if row.cells.len() == 1 && holds_label(row.source) {
            return refuse(format!("this row has a label, but not after the header's {separator:?}"));
        }
        Ok(())
    }
}
