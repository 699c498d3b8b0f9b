//! Bytes to text, for every file and message that a user can give wf, but for a catalogue, which is streamed.

use encoding_rs::{Encoding, UTF_8};

/// A text file's content, with `\n` for every line end.
pub struct FileText {
    pub text: String,
    /// Where the first bytes stood that are no text: they have been replaced, or are a NUL.
    pub damaged_at: Option<usize>,
}

impl FileText {
    /// From UTF-8, or from UTF-16 with a byte order mark.
    pub fn decode(bytes: &[u8]) -> Self {
        let (text, _, has_replacements) = UTF_8.decode(bytes);
        // A second mark would be the first when a stored text is read again.
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let damaged_at = text.find(|c| c == '\0' || has_replacements && c == char::REPLACEMENT_CHARACTER);
        Self { text, damaged_at }
    }

    /// Counted from 1.
    pub fn damaged_line(&self) -> Option<usize> {
        self.damaged_at.map(|at| 1 + self.text[..at].matches('\n').count())
    }
}

/// For what has to be UTF-8 and keep its line ends, such as JSON.
pub fn without_bom(bytes: &[u8]) -> &[u8] {
    match Encoding::for_bom(bytes) {
        Some((encoding, length)) if encoding == UTF_8 => &bytes[length..],
        _ => bytes,
    }
}
