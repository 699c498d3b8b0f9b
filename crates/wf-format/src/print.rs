//! Where lines break. Brackets stay on one line if they fit, and otherwise each entry gets a line, unless all are short.

use unicode_width::UnicodeWidthStr;
use wf_lang::layout::dedent;

use crate::tree::{Entry, Group, Part};

const WIDTH: usize = 120;
const INDENT: usize = 4;
/// The entries of a map share lines if none is wider, as a record's fields do.
const SHORT_ENTRY: usize = 44;
/// After a key that is wider, a text that does not fit starts on the next line.
const LONG_KEY: usize = 28;

/// What brackets hold, as far as that bears on their layout.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    File,
    /// `Workflow(…)`, which has a line for each field.
    Root,
    /// A field of the root, or a flow's `states`. Several declarations in it have a line each.
    Declarations,
    Other,
}

pub(crate) fn file(file: &Group<'_>) -> String {
    let mut printer = Printer::default();
    printer.entries(file, Role::File, 0);
    printer.new_line(0);
    printer.text.trim_start().to_owned()
}

fn role_within(outer: Role, entry: &Entry<'_>) -> Role {
    match (outer, entry.code().next()) {
        (Role::File, _) => Role::Root,
        (Role::Root, _) | (_, Some(Part::Word("states"))) => Role::Declarations,
        _ => Role::Other,
    }
}

impl<'a> Entry<'a> {
    fn code(&self) -> impl Iterator<Item = &Part<'a>> {
        self.parts.iter().filter(|it| !matches!(it, Part::Comment(_)))
    }

    fn group(&self) -> Option<&Group<'a>> {
        if let Some(Part::Group(group)) = self.parts.last() { Some(group) } else { None }
    }

    /// Its text on one line, without its comma. `None` if it has to take several.
    fn flat(&self, outer: Role) -> Option<String> {
        let mut text = String::new();
        for part in &self.parts {
            match part {
                Part::Word(word) | Part::String(word) if !word.contains('\n') => text += word,
                Part::Colon => text += ": ",
                Part::Group(group) => text += &group.flat(role_within(outer, self))?,
                _ => return None,
            }
        }
        Some(text)
    }
}

impl<'a> Group<'a> {
    fn has_comments(&self) -> bool {
        !self.comments.is_empty() || self.entries.iter().any(|it| !it.comments.is_empty())
    }

    fn only_entry(&self) -> Option<&Entry<'a>> {
        if let [only] = &self.entries[..] { Some(only).filter(|_| !self.has_comments()) } else { None }
    }

    fn flat(&self, role: Role) -> Option<String> {
        let is_declaration = |entry: &Entry<'_>| entry.group().is_some_and(|it| it.open == "(");
        let takes_lines = match role {
            Role::File | Role::Root => !self.entries.is_empty(),
            Role::Declarations => self.open != "(" && self.entries.len() > 1 && self.entries.iter().any(is_declaration),
            Role::Other => false,
        };
        if takes_lines || self.has_comments() || self.entries.iter().skip(1).any(|it| it.follows_blank_line) {
            return None;
        }
        let entries: Vec<_> = self.entries.iter().map(|it| it.flat(role)).collect::<Option<_>>()?;
        Some([self.open, &entries.join(", "), self.close].concat())
    }

    /// Whether it is like `Record({…})` or `Branch(cases: […])`, whose two brackets open and close together.
    fn wraps_collection(&self) -> bool {
        let is_plain = |entry: &&Entry<'_>| entry.code().count() == entry.parts.len();
        self.open == "(" && self.only_entry().filter(is_plain).and_then(Entry::group).is_some_and(|it| it.open != "(")
    }

    fn shares_lines(&self) -> bool {
        let fits = |entry: &Entry<'_>| match (self.open, &entry.parts[..]) {
            (_, []) => true,
            _ if entry.parts.iter().any(|it| matches!(it, Part::String(text) if text.contains('\n'))) => false,
            ("[", [Part::Word(_) | Part::String(_)]) => true,
            ("{", [Part::String(key), Part::Colon, Part::Word(value) | Part::String(value)]) => {
                key.width() + ": ".len() + value.width() <= SHORT_ENTRY
            }
            _ => false,
        };
        self.entries.iter().all(fits)
    }
}

#[derive(Default)]
struct Printer {
    text: String,
    column: usize,
}

impl Printer {
    fn put(&mut self, text: &str) {
        self.text += text;
        self.column = match text.rsplit_once('\n') {
            Some((_, last)) => last.width(),
            None => self.column + text.width(),
        };
    }

    fn new_line(&mut self, indent: usize) {
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
        self.text.extend(std::iter::repeat_n(' ', indent));
        self.column = indent;
    }

    /// With `after` more columns behind it.
    fn fits(&self, text: &str, after: usize) -> bool {
        self.column + text.width() + after <= WIDTH
    }

    fn comment(&mut self, comment: &str) {
        if !self.text.ends_with([' ', '\n']) {
            self.put(" ");
        }
        self.put(&comment.lines().map(str::trim_end).collect::<Vec<_>>().join("\n"));
    }

    /// Its further lines go under its first letter. The loader drops the blanks around each line break.
    fn string(&mut self, literal: &str, indent: usize) {
        let under_first_letter = self.column + literal.find('"').unwrap_or(0) + 1;
        let margin = if under_first_letter < WIDTH { under_first_letter } else { indent + INDENT };
        for (number, line) in dedent(literal).split('\n').enumerate() {
            if number > 0 {
                self.new_line(margin);
            }
            self.put(line);
        }
    }

    fn entries(&mut self, group: &Group<'_>, role: Role, indent: usize) {
        let (shares_lines, comma) = (group.shares_lines(), if role == Role::File { "" } else { "," });
        let mut is_line_open = false;
        for (number, entry) in group.entries.iter().enumerate() {
            let follows_blank_line = entry.follows_blank_line && number > 0;
            // One with a comment has its line to itself, so that it is clear what the comment is about.
            let shared = (shares_lines && entry.comments.is_empty()).then(|| entry.flat(role)).flatten();
            if is_line_open && !follows_blank_line && shared.as_ref().is_some_and(|it| self.fits(it, ", ".len())) {
                self.put(" ");
            } else {
                if follows_blank_line {
                    self.new_line(0);
                }
                self.new_line(indent);
            }
            if !entry.parts.is_empty() {
                self.entry(entry, role, indent, comma.len());
                self.put(comma);
            }
            entry.comments.iter().for_each(|it| self.comment(it));
            is_line_open = shared.is_some();
        }
    }

    fn entry(&mut self, entry: &Entry<'_>, outer: Role, indent: usize, after: usize) {
        if let [Part::String(key), Part::Colon, Part::String(text)] = &entry.parts[..]
            && key.width() > LONG_KEY
            && entry.flat(outer).is_none_or(|it| !self.fits(&it, after))
        {
            self.string(key, indent);
            self.put(":");
            self.new_line(indent + INDENT);
            return self.string(text, indent + INDENT);
        }
        for part in &entry.parts {
            match part {
                Part::Word(word) => self.put(word),
                Part::String(literal) => self.string(literal, indent),
                Part::Colon => self.put(": "),
                Part::Group(group) => self.group(group, role_within(outer, entry), indent, after),
                Part::Comment(comment) => {
                    self.comment(comment);
                    if comment.starts_with("//") { self.new_line(indent + INDENT) } else { self.put(" ") }
                }
            }
        }
    }

    fn group(&mut self, group: &Group<'_>, role: Role, indent: usize, after: usize) {
        if let Some(flat) = group.flat(role) {
            // A lone text that is too long for any line gains nothing from one of its own.
            let is_hopeless = group.open != "{"
                && group.only_entry().is_some_and(|it| it.group().is_none())
                && indent + INDENT + flat.width() - "()".len() + ",".len() > WIDTH;
            if self.fits(&flat, after) || is_hopeless || group.entries.is_empty() {
                return self.put(&flat);
            }
        }
        self.put(group.open);
        match group.only_entry() {
            Some(only) if role != Role::Root && group.wraps_collection() => self.entry(only, role, indent, after + 1),
            _ => {
                group.comments.iter().for_each(|it| self.comment(it));
                self.entries(group, role, indent + INDENT);
                self.new_line(indent);
            }
        }
        self.put(group.close);
    }
}
