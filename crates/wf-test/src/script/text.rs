//! Text as a script holds it: plain where that is safe, otherwise as a JSON string.

const CURLY_QUOTES: [char; 3] = ['“', '”', '„'];

fn is_invisible(c: char) -> bool {
    matches!(c, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

/// A reader could not tell that it is there, or a terminal would act on it.
fn needs_escape(c: char) -> bool {
    c.is_control() || is_invisible(c) || c.is_whitespace() && c != ' '
}

/// On one line, with control and invisible characters spelt out.
pub fn escaped(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' => line.push_str("\\n"),
            c if needs_escape(c) => line.push_str(&format!("\\u{:04x}", u32::from(c))),
            c => line.push(c),
        }
    }
    line
}

pub(crate) fn json(value: &(impl serde::Serialize + ?Sized)) -> String {
    escaped(&serde_json::to_string(value).unwrap_or_default())
}

/// A line without what editors add. Curly quotes beside straight ones are taken to be meant.
pub(crate) fn cleaned(line: &str) -> String {
    let has_straight_quotes = line.contains('"');
    let clean = |c: char| match c {
        c if c.is_whitespace() => ' ',
        c if !has_straight_quotes && CURLY_QUOTES.contains(&c) => '"',
        c => c,
    };
    line.chars().filter(|c| !is_invisible(*c)).map(clean).collect::<String>().trim().to_owned()
}

pub(crate) fn has_curly_quotes(text: &str) -> bool {
    text.contains(CURLY_QUOTES)
}

/// Whether it reads back as itself without quotes.
pub(crate) fn is_plain(text: &str) -> bool {
    !text.is_empty()
        && text.trim() == text
        && !text.starts_with('"')
        && !text.contains(needs_escape)
        && !has_curly_quotes(text)
}

/// The rest of a line that [`unquoted`] reads as `text`.
pub(crate) fn quoted(text: &str) -> String {
    if is_plain(text) { text.to_owned() } else { json(text) }
}

pub(crate) fn unquoted(written: &str) -> String {
    serde_json::from_str(written).unwrap_or_else(|_| written.to_owned())
}

/// For comparing replies, which a word processor may have touched on either side.
pub(crate) fn folded(text: &str) -> String {
    let fold = |c: char| match c {
        '‘' | '’' => '\'',
        '–' | '—' => '-',
        c if CURLY_QUOTES.contains(&c) => '"',
        c => c,
    };
    let text: String = text.chars().filter(|c| !is_invisible(*c)).map(fold).collect();
    text.replace('…', "...").split_whitespace().collect::<Vec<_>>().join(" ")
}

pub(crate) fn mentions(text: &str, part: &str) -> bool {
    folded(text).to_lowercase().contains(&folded(part).to_lowercase())
}

/// Short enough for a message.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

pub(crate) fn unknown(what: &str, name: &str, known: impl IntoIterator<Item: AsRef<str>>) -> String {
    let problem = format!("unknown {what} `{}`", excerpt(name));
    wf_lang::suggest(name, known).map_or(problem.clone(), |help| format!("{problem}: {help}"))
}
