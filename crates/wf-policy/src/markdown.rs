//! Markdown, in which an author's text stays text.

/// Backslashes all that could be markup in a line, on GitHub too, and spells out what would not show.
pub(crate) fn escaped(text: &str) -> String {
    let mut safe = String::new();
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        match c {
            '\n' | '\r' | '\t' => safe.push(' '),
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => safe.extend(c.escape_unicode()),
            c if c.is_control() => safe.extend(c.escape_unicode()),
            '_' if before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric) => safe.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '#' | '&' | '~' | '$' => safe.extend(['\\', c]),
            c => safe.push(c),
        }
    }
    safe
}

pub(crate) fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// An entry of a list, as Markdown.
pub(crate) struct Item {
    text: String,
    children: Vec<Item>,
}

impl Item {
    pub(crate) fn sentence(text: &str) -> Self {
        Self::group(text, Vec::new())
    }

    pub(crate) fn group(lead: &str, children: Vec<Item>) -> Self {
        Self { text: ended(&capitalised(lead), &children), children }
    }

    pub(crate) fn labelled(label: &str, text: &str, children: Vec<Item>) -> Self {
        Self { text: format!("**{}**: {}", escaped(&capitalised(label.trim())), ended(text, &children)), children }
    }

    fn write(&self, depth: usize, lines: &mut Vec<String>) {
        lines.push(format!("{}- {}", "  ".repeat(depth), self.text));
        self.children.iter().for_each(|it| it.write(depth + 1, lines));
    }
}

fn ended(text: &str, children: &[Item]) -> String {
    // "- 5." would start a numbered list.
    let is_number = text.chars().all(|c| c.is_ascii_digit());
    let end = match (children.is_empty(), text.ends_with(".”") || text.ends_with("?”")) {
        (false, _) => ":",
        (true, true) => "",
        (true, false) if is_number => "\\.",
        (true, false) => ".",
    };
    escaped(text) + end
}

/// Blocks, which a blank line separates.
#[derive(Default)]
pub(crate) struct Markdown(Vec<String>);

impl Markdown {
    pub(crate) fn heading(&mut self, level: usize, text: &str) {
        self.0.push(format!("{} {}", "#".repeat(level), escaped(&capitalised(text))));
    }

    pub(crate) fn paragraph(&mut self, text: &str) {
        self.0.push(escaped(text));
    }

    /// For text of our own, which has markup.
    pub(crate) fn markup(&mut self, text: &str) {
        self.0.push(text.to_owned());
    }

    /// Nothing if there are no items.
    pub(crate) fn list(&mut self, lead: &str, items: &[Item]) {
        let mut lines = Vec::new();
        items.iter().for_each(|it| it.write(0, &mut lines));
        if !lines.is_empty() {
            self.0.extend([escaped(lead), lines.join("\n")]);
        }
    }

    pub(crate) fn table<const N: usize>(&mut self, heading: [&str; N], rows: impl Iterator<Item = [String; N]>) {
        let line = |cells: [String; N]| format!("| {} |", cells.map(|it| escaped(&capitalised(&it))).join(" | "));
        let head = [line(heading.map(str::to_owned)), "|---".repeat(N) + "|"];
        self.0.push(head.into_iter().chain(rows.map(line)).collect::<Vec<_>>().join("\n"));
    }

    pub(crate) fn finish(self) -> String {
        self.0.join("\n\n")
    }
}
