//! The one layout of a workflow's files. The crate does no IO.
//!
//! It changes only blanks, and the comma before a closing bracket. A workflow's hash ignores both.
//! Of the input's layout it keeps a blank line between two entries, and whether a comment has its line to itself.

mod print;
mod tree;

use wf_lang::{LoadError, outline};

const BOM: char = '\u{feff}';

pub struct Formatted {
    /// In the encoding that the file had.
    pub bytes: Vec<u8>,
    /// The files that it includes, and its translations. Their paths start where its own does.
    pub named: Vec<String>,
}

/// Lays out a `Workflow(…)` or a `Translation(…)`. It has to be well-formed RON, and need not load.
/// A byte order mark stays, and so do CRLF line ends.
pub fn format(text: &str) -> Result<String, LoadError> {
    Ok(String::from_utf8_lossy(&format_file("", text.as_bytes())?.bytes).into_owned())
}

/// As [`format()`], for UTF-8, or UTF-16 with a byte order mark. Errors name the file by `path`.
pub fn format_file(path: &str, bytes: &[u8]) -> Result<Formatted, LoadError> {
    let file = outline(path, bytes)?;
    let formatted = Saving::of(bytes).encode(&print::file(&tree::parse(&file.text)));
    // Indenting can take a file over the limit on its size.
    outline(path, &formatted)?;
    Ok(Formatted { bytes: formatted, named: file.named })
}

/// How an editor has saved a file.
struct Saving {
    encoding: Encoding,
    /// Its first line ends so.
    has_crlf: bool,
}

enum Encoding {
    Utf8,
    Utf8WithBom,
    Utf16(fn(u16) -> [u8; 2]),
}

impl Saving {
    fn of(bytes: &[u8]) -> Self {
        let encoding = match bytes {
            [0xef, 0xbb, 0xbf, ..] => Encoding::Utf8WithBom,
            [0xff, 0xfe, ..] => Encoding::Utf16(u16::to_le_bytes),
            [0xfe, 0xff, ..] => Encoding::Utf16(u16::to_be_bytes),
            _ => Encoding::Utf8,
        };
        let (cr, lf) = match encoding {
            Encoding::Utf16(unit) => (unit(b'\r'.into()).to_vec(), unit(b'\n'.into()).to_vec()),
            _ => (vec![b'\r'], vec![b'\n']),
        };
        let before_first_lf = bytes.chunks(lf.len()).take_while(|unit| *unit != lf).last();
        Self { encoding, has_crlf: before_first_lf == Some(&cr) }
    }

    fn encode(&self, text: &str) -> Vec<u8> {
        let text = if self.has_crlf { text.replace('\n', "\r\n") } else { text.to_owned() };
        match self.encoding {
            Encoding::Utf8 => text.into_bytes(),
            Encoding::Utf8WithBom => format!("{BOM}{text}").into_bytes(),
            Encoding::Utf16(unit) => format!("{BOM}{text}").encode_utf16().flat_map(unit).collect(),
        }
    }
}
