//! Between the compiler's bytes and the protocol's positions.

use std::sync::Arc;

use wf_lang::FileText;

use crate::protocol::{Position, Range};

/// A file as the compiler reads it: with no byte order mark, and `\n` for every line end.
#[derive(Clone)]
pub(crate) struct Text {
    pub content: Arc<str>,
    line_starts: Vec<usize>,
    /// For each character beyond ASCII: where it ends, and by how many the bytes so far exceed their UTF-16 units.
    surplus: Vec<(usize, usize)>,
    /// Byte order marks that the editor holds as characters, and so counts in the first line.
    marks: usize,
}

impl Text {
    pub(crate) fn new(content: Arc<str>) -> Self {
        let line_starts = [0].into_iter().chain(content.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let (mut surplus, mut sum) = (Vec::new(), 0);
        if !content.is_ascii() {
            for (at, letter) in content.char_indices().filter(|(_, letter)| !letter.is_ascii()) {
                sum += letter.len_utf8() - letter.len_utf16();
                surplus.push((at + letter.len_utf8(), sum));
            }
        }
        Self { content, line_starts, surplus, marks: 0 }
    }

    fn units_before(&self, offset: usize) -> usize {
        let passed = self.surplus.partition_point(|(end, _)| *end <= offset);
        offset - self.surplus[..passed].last().map_or(0, |(_, sum)| *sum)
    }

    pub(crate) fn of_buffer(buffer: &str) -> Self {
        let marks = buffer.chars().take_while(|it| *it == '\u{feff}').count();
        Self { marks, ..Self::new(FileText::decode(buffer.as_bytes()).text.into()) }
    }

    fn line(&self, number: usize) -> (usize, &str) {
        let start = self.line_starts.get(number).copied().unwrap_or(self.content.len());
        let end = self.line_starts.get(number.saturating_add(1)).map_or(self.content.len(), |next| next - 1);
        (start, &self.content[start..end])
    }

    /// A position past the end of its line is that end.
    pub(crate) fn offset(&self, position: Position) -> usize {
        let (start, line) = self.line(position.line);
        let mut units = if position.line == 0 { self.marks } else { 0 };
        for (at, letter) in line.char_indices() {
            if units >= position.character {
                return start + at;
            }
            units += letter.len_utf16();
        }
        start + line.len()
    }

    pub(crate) fn position(&self, offset: usize) -> Position {
        let offset = self.content.floor_char_boundary(offset);
        let line = self.line_starts.partition_point(|start| *start <= offset) - 1;
        let marks = if line == 0 { self.marks } else { 0 };
        Position { line, character: marks + self.units_before(offset) - self.units_before(self.line_starts[line]) }
    }

    pub(crate) fn range(&self, bytes: &std::ops::Range<usize>) -> Range {
        Range { start: self.position(bytes.start), end: self.position(bytes.end) }
    }

    /// The text that a diagnostic underlines.
    pub(crate) fn underlined(&self, diagnostic: &wf_lang::Diagnostic) -> Range {
        let (start, line) = self.line(diagnostic.line.saturating_sub(1));
        let column = line.char_indices().nth(diagnostic.column.saturating_sub(1)).map_or(line.len(), |(at, _)| at);
        self.range(&(start + column..start + column + diagnostic.text.len()))
    }
}

pub(crate) fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The word that `at` lies in or touches, which may be empty.
pub(crate) fn word_at(text: &str, at: usize) -> std::ops::Range<usize> {
    text[..at].trim_end_matches(is_in_word).len()..text.len() - text[at..].trim_start_matches(is_in_word).len()
}
