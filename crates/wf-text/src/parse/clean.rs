//! Gives text one spelling before anything reads it.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::decompose_compatible;

/// NFKC, without invisible characters, and with ASCII quotes, dashes, spaces and `\n` for their variants.
///
/// Superscripts, fractions and circled digits stay as they are: NFKC would turn "5²" into 52 and "1½" into 11⁄2.
pub fn clean(text: &str) -> String {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\n')) {
        return text.to_owned();
    }
    // Invisible characters go first, or they would keep a letter and its accent from composing.
    let visible: String = text.replace("\r\n", "\n").chars().filter_map(plain).collect();
    let mut cleaned = String::with_capacity(visible.len());
    for piece in visible.split_inclusive(hides_digits) {
        let foldable = piece.strip_suffix(hides_digits).unwrap_or(piece);
        cleaned.extend(foldable.nfkc().filter_map(plain));
        cleaned.push_str(&piece[foldable.len()..]);
    }
    cleaned
}

fn plain(c: char) -> Option<char> {
    match c {
        '\n' | '\r' | '\u{b}' | '\u{c}' | '\u{85}' | '\u{2028}' | '\u{2029}' => Some('\n'),
        '\u{2018}'..='\u{201b}' | '\u{2032}' | '\u{2bc}' | '\u{b4}' => Some('\''),
        '\u{201c}'..='\u{201f}' | '\u{2033}' | '«' | '»' => Some('"'),
        '\u{2010}'..='\u{2015}' | '\u{2212}' | '\u{2043}' | '\u{2796}' => Some('-'),
        // Soft hyphen, joiners, fillers, direction marks, variation selectors, the byte order mark and tags.
        '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}' | '\u{feff}' => None,
        '\u{180b}'..='\u{180f}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' => None,
        '\u{fe00}'..='\u{fe0f}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e0fff}' => None,
        _ if c.is_whitespace() => Some(' '),
        _ if c.is_control() => None,
        _ => Some(c),
    }
}

/// Whether NFKC would make digits of a character that is not just a digit in another font.
fn hides_digits(c: char) -> bool {
    if c.is_ascii() || matches!(c, '０'..='９' | '\u{1d7ce}'..='\u{1d7ff}') {
        return false;
    }
    let mut digits = false;
    decompose_compatible(c, |part| digits |= part.is_ascii_digit());
    digits
}
