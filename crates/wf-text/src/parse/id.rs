//! Codes that match a workflow's pattern, as people type them.

use std::ops::Range;

use regex::Regex;
use regex_syntax::hir::{Hir, Look};

use super::number::figures;
use super::shape::{self, Fit, Shape};
use super::tokens::{Tokens, back, is_common};
use super::{Found, currency, emails, overlaps};

/// Bounds on one candidate, which keep the search linear.
const MAX_PIECES: usize = 12;
const MAX_BYTES: usize = 128;

/// Finds the values of one pattern, forgiving case, spaces and separators.
#[derive(Clone, Debug)]
pub struct IdFinder {
    whole: Regex,
    /// Indexed by size, so that a candidate is tried only against those it could fill.
    shapes: Vec<Vec<Shape>>,
    prefix: String,
    /// The punctuation that values can contain.
    punctuation: String,
}

/// A run of letters and digits, as a range of tokens.
type Piece = Range<usize>;

/// Some pieces in a row that may be one value.
struct Candidate<'a> {
    t: &'a Tokens<'a>,
    text: &'a str,
    pieces: &'a [Piece],
    tokens: Range<usize>,
    /// The value was asked for, or follows a "#".
    expected: bool,
    /// It was asked for, and is the whole message.
    alone: bool,
    /// It was asked for, in a message that is not all in capitals.
    capitals_stand_out: bool,
}

impl IdFinder {
    /// `pattern` is a regular expression for a whole value. Returns `None` if it is not valid.
    pub fn new(pattern: &str) -> Option<IdFinder> {
        let hir = regex_syntax::parse(pattern).ok()?;
        let anchored = Hir::concat(vec![Hir::look(Look::Start), hir.clone(), Hir::look(Look::End)]);
        let whole = Regex::new(&anchored.to_string()).ok()?;
        let mut shapes: Vec<Vec<Shape>> = Vec::new();
        for shape in Shape::all(&hir) {
            shapes.resize(shapes.len().max(shape.size() + 1), Vec::new());
            shapes[shape.size()].push(shape);
        }
        let punctuation = (' '..='~').filter(|c| !c.is_alphanumeric() && shape::can_contain(&hir, *c)).collect();
        Some(IdFinder { whole, shapes, prefix: shape::literal_prefix(&hir), punctuation })
    }

    /// The values in `text`, each in the form that matches the pattern. `asked` says that the text answers a question
    /// for this value, which allows more doubtful readings, such as a value without its fixed prefix.
    pub fn find(&self, text: &str, asked: bool) -> Vec<Found<String>> {
        let t = Tokens::new(text);
        let pieces = pieces(&t);
        let addresses: Vec<_> = emails(text).into_iter().map(|email| email.range).collect();
        let amounts: Vec<_> =
            figures(text, &t).into_iter().filter(|f| f.is_money()).map(|f| t.bytes(f.whole)).collect();
        let capitals_stand_out = asked && text.contains(char::is_lowercase);

        let mut found = Vec::new();
        let mut first = 0;
        while let Some(piece) = pieces.get(first) {
            let hash = t.get(back(piece.start, 1)) == "#";
            let reach = pieces[first..].windows(2).take(MAX_PIECES - 1);
            let reach = 1 + reach.take_while(|pair| self.can_bridge(&t, pair[0].end..pair[1].start)).count();
            let longest = (1..=reach).rev().find_map(|count| {
                let run = &pieces[first..first + count];
                let tokens = piece.start..run.last()?.end;
                let range = t.bytes(tokens.clone());
                if range.len() > MAX_BYTES {
                    return None;
                }
                let alone = asked && count == pieces.len();
                let (text, expected) = (&text[range.clone()], asked || hash);
                let candidate = Candidate { t: &t, text, pieces: run, tokens, expected, alone, capitals_stand_out };
                let value = self.read(&candidate).filter(|_| candidate.stands_alone())?;
                let start = if hash { t.bytes(piece.start - 1..piece.start).start } else { range.start };
                (!overlaps(&addresses, &range) && !overlaps(&amounts, &range))
                    .then_some((Found { value, range: start..range.end }, count))
            });
            first += longest.as_ref().map_or(1, |(_, count)| *count);
            found.extend(longest.map(|(id, _)| id));
        }
        found
    }

    fn can_bridge(&self, t: &Tokens, gap: Range<usize>) -> bool {
        gap.len() <= 2
            && gap
                .into_iter()
                .all(|at| matches!(t.get(at), "-" | "#" | "_" | ")") || self.punctuation.contains(t.get(at)))
    }

    fn read(&self, candidate: &Candidate) -> Option<String> {
        // A prefix with letters or digits of its own says enough without its leading "#".
        let lead = self.prefix.find(char::is_alphanumeric).map_or("", |end| &self.prefix[..end]);
        if let Some(value) = self.as_typed(lead, candidate).or_else(|| self.reshaped("", candidate)) {
            return Some(value);
        }
        // "W100000" lacks a digit, not a prefix; "hello" is no "WHELLO".
        let repeats = self.prefix.contains(char::is_alphabetic)
            && candidate.text.to_lowercase().starts_with(&self.prefix[lead.len()..].to_lowercase());
        if self.prefix.is_empty() || !candidate.expected || repeats || candidate.follows_a_letter() {
            return None;
        }
        self.as_typed(&self.prefix, candidate).or_else(|| self.reshaped(&self.prefix, candidate))
    }

    fn as_typed(&self, prefix: &str, candidate: &Candidate) -> Option<String> {
        let text = candidate.text;
        let mut spellings = vec![text.to_owned()];
        if text.contains(' ') {
            let spaces_allowed =
                self.punctuation.contains(' ') && (candidate.alone || candidate.looks_spaced_on_purpose());
            spellings.retain(|_| spaces_allowed);
            if candidate.alone {
                spellings.extend(["_", "-"].map(|separator| text.replace(' ', separator)));
            }
        }
        let cases = spellings.into_iter().flat_map(|text| [text.clone(), text.to_uppercase(), text.to_lowercase()]);
        let value = cases.map(|text| format!("{prefix}{text}")).find(|value| self.whole.is_match(value))?;
        candidate.is_no_ordinary_word(&value).then_some(value)
    }

    fn reshaped(&self, prefix: &str, candidate: &Candidate) -> Option<String> {
        let mut typed: Vec<(char, bool)> = prefix.chars().filter(|c| c.is_alphanumeric()).map(|c| (c, false)).collect();
        let mut broken = false;
        for c in candidate.text.chars() {
            if c.is_alphanumeric() {
                typed.push((c, broken));
            }
            broken = !c.is_alphanumeric();
        }
        let fits = self.shapes.get(typed.len())?.iter().filter_map(|shape| shape.fit(&typed));
        let mut fits: Vec<Fit> = fits.filter(|fit| candidate.allows(fit) && self.whole.is_match(&fit.value)).collect();
        fits.dedup_by(|a, b| a.value == b.value);
        // Where the separators could go in two ways, there is no telling which was meant.
        let [fit] = <[Fit; 1]>::try_from(fits).ok()?;
        candidate.is_no_ordinary_word(&fit.value).then_some(fit.value)
    }
}

impl Candidate<'_> {
    fn words(&self) -> impl Iterator<Item = usize> {
        self.pieces.iter().filter(|piece| piece.len() == 1 && self.t.is_word(piece.start)).map(|piece| piece.start)
    }

    fn has_common_word(&self) -> bool {
        // A letter with a hyphen, as in "A-1234", is no article.
        self.words().any(|at| is_common(self.t.get(at)) && !(self.t.get(at).len() == 1 && self.t.glued(at + 1)))
    }

    fn looks_spaced_on_purpose(&self) -> bool {
        !self.has_common_word() && self.words().all(|at| self.t.is_capitals(at))
    }

    fn is_no_ordinary_word(&self, value: &str) -> bool {
        let shouted = self.capitals_stand_out && value.ends_with(self.text) && !self.text.contains(char::is_lowercase);
        self.alone
            || self.text.contains(|c: char| c.is_numeric() || c == '_')
            || (self.t.get(back(self.tokens.start, 1)) == "#" && self.pieces.len() == 1)
            || (shouted && !self.has_common_word())
    }

    /// Whether the breaks that were typed are a likely way to write this value.
    fn allows(&self, fit: &Fit) -> bool {
        let t = self.t;
        let has_letters = self.text.contains(char::is_alphabetic);
        // Uneven groups, as in "W100000 2", are a mistyped value and something else.
        let even = |groups: &Vec<usize>| {
            let (least, most) = (groups.iter().min().unwrap_or(&0), groups.iter().max().unwrap_or(&0));
            most - least <= 2 && (*least >= 3 || self.alone)
        };
        if !fit.splits.iter().all(even) || (!fit.splits.is_empty() && self.text.contains(['.', ',', '/', ':'])) {
            return false;
        }
        let runs_on = t.is_digits(self.tokens.end) || (!has_letters && t.is_digits(back(self.tokens.start, 1)));
        let prose = self.has_common_word() || (self.text.contains(' ') && fit.open_lower_case);
        let bare_digits =
            !has_letters && (!self.expected || !fit.splits.is_empty() && !fit.value.contains(char::is_alphabetic));
        self.alone || !(prose || bare_digits || (runs_on && !fit.splits.is_empty()))
    }

    /// "X 1000001" has a prefix, and it is the wrong one.
    fn follows_a_letter(&self) -> bool {
        let (t, start) = (self.t, self.tokens.start);
        let at = back(start, if matches!(t.get(back(start, 1)), "#" | "-") { 2 } else { 1 });
        t.is_word(at) && t.get(at).len() == 1 && !is_common(t.get(at)) && !t.is_clitic(at)
    }

    /// Not a piece of a longer code, number, date or address.
    fn stands_alone(&self) -> bool {
        let (t, Range { start, end }) = (self.t, self.tokens.clone());
        let mixed = self.text.contains(char::is_alphabetic) && self.text.contains(char::is_numeric);
        // `mark` is the token beside the candidate, `inner` and `outer` those on either side of it.
        let attached = |mark: usize, inner: usize, outer: usize, beyond: usize| {
            let whole_word = t.is_word(outer) && !(t.is_digits(beyond) && t.glued(outer.max(beyond)));
            let word = whole_word && (t.get(outer).len() > 2 && !t.is_capitals(outer) || is_common(t.get(outer)));
            let digits = t.is_digits(inner) && t.is_digits(outer);
            let list = t.get(inner).len() == t.get(outer).len() && t.get(inner).len() > 3;
            t.joins(mark)
                && match t.get(mark) {
                    "_" | "@" => true,
                    "-" => !(word && mixed),
                    "#" => {
                        mark < inner && !(whole_word && t.get(outer).len() > 2 || matches!(t.get(outer), "id" | "no"))
                    }
                    "'" => mark < inner,
                    "." | ":" => digits,
                    "," => digits && !list && !mixed,
                    "/" => digits && !list,
                    _ => false,
                }
        };
        let priced = t.glued(start) && currency::is_sign(t, start - 1);
        !priced
            && !attached(back(start, 1), start, back(start, 2), back(start, 3))
            && !attached(end, end - 1, end + 1, end + 2)
    }
}

fn pieces(t: &Tokens) -> Vec<Piece> {
    let mut pieces: Vec<Piece> = Vec::new();
    for at in (0..t.len()).filter(|at| t.is_alphanumeric(*at)) {
        match pieces.last_mut() {
            Some(last) if last.end == at && t.glued(at) => last.end += 1,
            _ => pieces.push(at..at + 1),
        }
    }
    pieces
}
