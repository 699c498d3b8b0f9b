//! Replacing known secrets within a text, however they are written there.

use std::collections::BTreeSet;

use regex::{Regex, RegexBuilder};
use wf_lang::{Json, Name};
use wf_text::parse::clean;

use super::MASK;

/// A shorter value would match by chance in ids and amounts, so it is masked only as a word of prose.
const MIN_SOUGHT_CHARS: usize = 3;
/// A longer value is prose, which nobody spaces out, and whose pattern would be large.
const MAX_SPACED_CHARS: usize = 64;
/// What people put between the groups of a number or a code.
const GAP: &str = r"[\s.,/_-]{0,3}";
/// A JSON value, or the flat start of one.
const QUOTED: &str = r#"(?:"(?:[^"\\]|\\.)*"|\[[^\]]*\]|\{[^}]*\}|[^\s,;}]+)"#;

/// With what replaces it. `Err` if the values are too many for a pattern.
type Pattern = (Result<Regex, regex::Error>, &'static str);

#[derive(Default)]
pub(super) struct Patterns {
    held: BTreeSet<String>,
    anywhere: Vec<Pattern>,
    in_prose: Option<Pattern>,
}

/// The ways in which a value may be written: as it is, within JSON, and with other gaps.
fn spellings(value: &str) -> Vec<String> {
    let mut patterns = vec![regex::escape(Json::from(value).to_string().trim_matches('"')), regex::escape(value)];
    let signs: Vec<String> = value.chars().filter(|it| it.is_alphanumeric()).map(String::from).collect();
    // With gaps, three digits would be found in most amounts.
    patterns.extend((MIN_SOUGHT_CHARS + 1..=MAX_SPACED_CHARS).contains(&signs.len()).then(|| signs.join(GAP)));
    patterns.retain(|it| !it.is_empty());
    patterns.dedup();
    patterns
}

fn as_word(pattern: String) -> String {
    format!(r"(?-u:\b{{start-half}}){pattern}(?-u:\b{{end-half}})")
}

fn any_of(patterns: Vec<String>) -> Option<Pattern> {
    (!patterns.is_empty()).then(|| (RegexBuilder::new(&patterns.join("|")).case_insensitive(true).build(), MASK))
}

fn replace((pattern, replacement): &Pattern, text: &mut String) {
    *text = pattern.as_ref().map_or(MASK.into(), |it| it.replace_all(text, *replacement).into_owned());
}

impl Patterns {
    /// What is only `spotted` may be an ordinary word, so it is not sought within longer ones.
    pub(super) fn new(names: &BTreeSet<Name>, held: BTreeSet<String>, spotted: &BTreeSet<String>) -> Self {
        let mut values: Vec<&String> =
            held.union(spotted).filter(|it| it.contains(|c: char| !c.is_whitespace())).collect();
        values.sort_by_key(|it| std::cmp::Reverse(it.len()));
        let (mut long, mut short, mut anywhere) = (Vec::new(), Vec::new(), Vec::new());
        for value in &values {
            if value.chars().count() < MIN_SOUGHT_CHARS {
                short.push(as_word(regex::escape(value)));
            } else if held.contains(*value) {
                long.extend(spellings(value));
            } else {
                long.extend(spellings(value).into_iter().map(as_word));
            }
        }
        if !values.is_empty() {
            // As summaries and quoted calls have them.
            let names = names.iter().map(|it| regex::escape(it)).collect::<Vec<_>>().join("|");
            let named = format!(r#"(?-u:\b)((?:{names})(?:\.[^\s=]+)? = |(?:{names})":){QUOTED}"#);
            anywhere.push((Regex::new(&named), "${1}***"));
        }
        anywhere.extend(any_of(long));
        Self { held, anywhere, in_prose: any_of(short) }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.anywhere.is_empty()
    }

    pub(super) fn text(&self, text: &mut String) {
        self.anywhere.iter().for_each(|it| replace(it, text));
    }

    /// What a person or a template wrote. Its digits may be of another width, or have invisible characters between them.
    pub(super) fn prose(&self, text: &mut String) {
        if self.is_empty() {
            return;
        }
        self.text(text);
        let cleaned = clean(text);
        let mut masked = cleaned.clone();
        self.text(&mut masked);
        if masked != cleaned {
            *text = masked;
        }
        self.in_prose.iter().for_each(|it| replace(it, text));
    }

    /// An error may quote a value that is cut short, which no search for whole values would catch.
    pub(super) fn error(&self, text: &mut String) {
        let begins_a_secret = |start: &str| {
            start.chars().nth(MIN_SOUGHT_CHARS - 1).is_some()
                && self.held.range(start.to_owned()..).next().is_some_and(|it| it.starts_with(start))
        };
        let masked = text.split_inclusive('…').map(|piece| {
            let head = piece.strip_suffix('…').unwrap_or_default();
            let cut = head.char_indices().find(|(at, _)| begins_a_secret(&head[*at..]));
            cut.map_or_else(|| piece.to_owned(), |(at, _)| format!("{}{MASK}…", &head[..at]))
        });
        *text = masked.collect();
        self.text(text);
    }
}
