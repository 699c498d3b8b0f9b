//! Splits text into runs of letters, runs of digits, and single marks. A newline is a mark, so no phrase spans lines.

use std::ops::Range;

use wf_lang::Locale;

use super::numeral;

/// Any index may be asked for: one outside the text, including [`back`] from the start, is an empty token.
pub(super) struct Tokens<'a> {
    text: &'a str,
    /// Only ASCII is folded, which keeps the offsets.
    lower: String,
    ranges: Vec<Range<usize>>,
    /// What the locale puts before decimals, if that is known.
    pub decimal_mark: Option<char>,
}

/// The index `count` tokens before `at`.
pub(super) fn back(at: usize, count: usize) -> usize {
    at.wrapping_sub(count)
}

impl<'a> Tokens<'a> {
    pub(super) fn new(text: &'a str) -> Tokens<'a> {
        Tokens::in_locale(text, None)
    }

    pub(super) fn in_locale(text: &'a str, locale: Option<Locale>) -> Tokens<'a> {
        let mut ranges: Vec<Range<usize>> = Vec::new();
        let mut run = None;
        for (start, c) in text.char_indices() {
            let kind = c.is_alphanumeric().then(|| c.is_ascii_digit());
            let end = start + c.len_utf8();
            match ranges.last_mut() {
                Some(last) if kind.is_some() && kind == run => last.end = end,
                _ if c == '\n' || !c.is_whitespace() => ranges.push(start..end),
                _ => {}
            }
            run = kind;
        }
        Tokens { text, lower: text.to_ascii_lowercase(), ranges, decimal_mark: locale.and_then(Locale::decimal_mark) }
    }

    pub(super) fn len(&self) -> usize {
        self.ranges.len()
    }

    /// The token in lower case.
    pub(super) fn get(&self, at: usize) -> &str {
        self.ranges.get(at).map_or("", |range| &self.lower[range.clone()])
    }

    pub(super) fn typed(&self, at: usize) -> &'a str {
        self.ranges.get(at).map_or("", |range| &self.text[range.clone()])
    }

    /// The bytes that these tokens cover.
    pub(super) fn bytes(&self, tokens: Range<usize>) -> Range<usize> {
        let start = self.ranges.get(tokens.start).map_or(self.text.len(), |range| range.start);
        start..self.ranges.get(back(tokens.end, 1)).map_or(start, |range| range.end.max(start))
    }

    /// The tokens that these bytes cover.
    pub(super) fn covering(&self, bytes: &Range<usize>) -> Range<usize> {
        let first = |byte| self.ranges.partition_point(|range| range.end <= byte);
        first(bytes.start)..first(bytes.end)
    }

    /// Whether the token follows the one before it with no space.
    pub(super) fn glued(&self, at: usize) -> bool {
        self.ranges.get(back(at, 1)).zip(self.ranges.get(at)).is_some_and(|(before, this)| before.end == this.start)
    }

    /// Whether the token touches both its neighbours, and they are letters or digits.
    pub(super) fn joins(&self, at: usize) -> bool {
        self.glued(at) && self.glued(at + 1) && self.is_alphanumeric(at - 1) && self.is_alphanumeric(at + 1)
    }

    pub(super) fn is_digits(&self, at: usize) -> bool {
        self.get(at).starts_with(|c: char| c.is_ascii_digit())
    }

    pub(super) fn is_alphanumeric(&self, at: usize) -> bool {
        self.get(at).starts_with(char::is_alphanumeric)
    }

    pub(super) fn is_word(&self, at: usize) -> bool {
        self.is_alphanumeric(at) && !self.is_digits(at)
    }

    /// Digits, or the word for a number below a hundred.
    pub(super) fn is_numeral(&self, at: usize) -> bool {
        self.is_digits(at) || numeral::small(self.get(at)).is_some()
    }

    /// A word that does more than hold the sentence together.
    pub(super) fn is_content(&self, at: usize) -> bool {
        self.is_word(at) && !is_common(self.get(at))
    }

    /// Whether a number before this token seems to count it, as in "3 boxes" but not in "3 maybe".
    pub(super) fn is_counted(&self, at: usize) -> bool {
        self.is_content(at) && !is_remark(self.get(at))
    }

    pub(super) fn is_capitals(&self, at: usize) -> bool {
        self.is_word(at) && self.typed(at).chars().all(char::is_uppercase)
    }

    /// Whether the token is the end of a word such as "it's".
    pub(super) fn is_clitic(&self, at: usize) -> bool {
        self.get(back(at, 1)) == "'" && self.joins(at - 1)
    }

    /// The index after these words, if they stand at `at`.
    pub(super) fn phrase(&self, at: usize, words: &[&str]) -> Option<usize> {
        let found = words.iter().enumerate().all(|(offset, word)| self.get(at.wrapping_add(offset)) == *word);
        found.then(|| at.wrapping_add(words.len()))
    }

    /// The index after the token if it is one of `words`, or else `at`.
    pub(super) fn skip(&self, at: usize, words: &[&str]) -> usize {
        at + usize::from(words.contains(&self.get(at)))
    }

    /// Steps over a hyphen inside a word, but not over a dash between words.
    pub(super) fn skip_hyphen(&self, at: usize) -> usize {
        at + usize::from(self.get(at) == "-" && self.joins(at))
    }
}

/// Words that follow a bare number without saying what it counts.
#[rustfmt::skip]
fn is_remark(word: &str) -> bool {
    (word.ends_with("ly") && word.len() > 5) || matches!(
        word,
        "actually" | "altogether" | "asap" | "because" | "cheers" | "could" | "even" | "extra" | "fine" | "give"
        | "instead" | "into" | "ish" | "less" | "looks" | "max" | "maximum" | "maybe" | "might" | "minimum" | "more"
        | "onto" | "onwards" | "perhaps" | "pls" | "plus" | "plz" | "range" | "rather" | "right" | "seems" | "should"
        | "sounds" | "suits" | "thank" | "though" | "through" | "thx" | "till" | "today" | "tomorrow" | "tonight"
        | "too" | "tops" | "total" | "towards" | "upwards" | "via" | "which" | "works" | "would" | "yesterday"
    )
}

/// Words that hold a sentence together, and so are no part of a code, an address or a currency's name.
#[rustfmt::skip]
pub(crate) fn is_common(word: &str) -> bool {
    matches!(
        word,
        "a" | "about" | "after" | "again" | "ago" | "all" | "am" | "an" | "and" | "any" | "are" | "around" | "as"
        | "at" | "back" | "be" | "been" | "before" | "but" | "by" | "can" | "cost" | "costs" | "did" | "do" | "each"
        | "for" | "from" | "get" | "got" | "had" | "has" | "have" | "he" | "hello" | "help" | "her" | "here" | "hi"
        | "him" | "his" | "i" | "if" | "in" | "is" | "it" | "its" | "just" | "me" | "mid" | "my" | "no" | "not" | "now"
        | "of" | "off" | "ok" | "okay" | "on" | "only" | "or" | "our" | "over" | "paid" | "per" | "please" | "she"
        | "since" | "so" | "sorry" | "than" | "thanks" | "that" | "the" | "them" | "then" | "these" | "they" | "this"
        | "those" | "to" | "under" | "until" | "us" | "want" | "was" | "we" | "were" | "what" | "when" | "why" | "will"
        | "with" | "worth" | "yes" | "you" | "your"
    )
}
