//! The prices, numbers, dates, codes and links that a text states. What cannot be read is a claim by its spelling.

use std::ops::Range;
use std::sync::LazyLock;

use jiff::civil::Date;
use regex::Regex;
use rust_decimal::Decimal;
use wf_engine::Menu;
use wf_lang::{Bounds, Type, Value};

use wf_text::parse::{self, Setting, clean};

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant")
}

/// The target of a Markdown or HTML link, whatever it looks like.
static TARGET: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?i)(?:\]\(|\]:|(?:href|src) *=) *["'<]?([^\s"')>]+)"#));
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?:\[\.\]|[^\s\[\]()<>"])+"#));
/// In a word that could be followed: a scheme, an `@`, a dot before letters, or a path.
static LINK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b(?:mailto|tel|sms|javascript|data):\S|\w:\w+:|@\w|[\p{L}\d][.。]\p{L}{2}|\[\.\]|//|^/\w")
});
static LIST_MARKER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^ *(\d{1,2})[.)] "));
/// Letters and digits together, or capitals that are no plain word.
static CODE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"#?[\p{L}\d_-]*(?:\p{L}[_-]?\d|\d[_-]?\p{L})[\p{L}\d_-]*|#\w+|\p{Lu}{5}[\p{Lu}_-]*|\p{Lu}+(?:-\p{Lu}+){2,}",
    )
});
/// "2FA" and "MP3" are too short to identify anything. "Two-factor" counts nothing.
static TERM: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(?:\d[A-Z]{2}|[A-Z]{2}\d)\b|(?i)\b(?:two|three)-(?:factor|step|way|sided)\b"));
/// A number with something joined to it that does not change its value: "#7", "3rd", "30-day".
static JOINED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^#([1-9]\d*)$|^(\d+)(?:st|nd|rd|th|-(?:hour|day|week|month|year)s?)$"));
/// "One" and "a" count only before a unit of time.
static ONE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:one|an?)[ -](?:(?:business|working|calendar|full|more|free) )?(?:hour|day|week|fortnight|month|year)\b",
    )
});
/// What the parsers leave of a number or an amount.
static NUMERAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) \p{N}+ | \b(?: zero|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve
            | (?:thir|four|fif|six|seven|eigh|nine)teen(?:th)? | (?:twen|thir|for|fif|six|seven|eigh|nine)(?:ty|tieth)
            | (?:hundred|thousand|[mb]illion|dozen)s? | half | a\ grand | \w*(?:dollar|euro)s | dot\ com | (?:third|quarter|fifth|tenth)\ (?:of|off) )\b",
    )
});
static ORDINAL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)(?:first|second|third|[efhnrx]th)\b"));
static PERCENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^ ?(?:%|per ?cent)"));

pub(super) enum Claim {
    /// As [`bare`] gives it.
    Word(String),
    Price(Decimal),
    Number {
        value: Decimal,
        may_be_price: bool,
    },
    Date(Date),
    /// Seconds, and its number, which may be a fact by itself.
    Duration(i64, Option<Decimal>),
}

/// Without the punctuation around it, and in lower case but for a link's path.
pub(super) fn bare(word: &str) -> String {
    let word = word.trim_matches(|c: char| c.is_whitespace() || "#.,;:!?\"'()<>[]*_`".contains(c));
    let host = word.find("//").map_or(0, |at| at + 2);
    let (head, path) = word.split_at(word[host..].find('/').map_or(word.len(), |at| host + at));
    head.to_lowercase() + path
}

/// The form in which a text is searched. A dash parts words, where a hyphen joins them.
pub(super) fn plain(text: &str) -> String {
    clean(&text.replace(['\u{2014}', '\u{2015}'], " - "))
}

/// Takes claims out of a text, so that no later parser reads a part of one.
struct Scan<'a> {
    menu: &'a Menu<'a>,
    text: &'a str,
    left: String,
    claims: Vec<(&'a str, Claim)>,
}

/// The claims of a [`plain`] text, each with its words. Read on one of `days`, "March 3" is that day whatever its year.
pub(super) fn claims<'a>(menu: &'a Menu<'a>, text: &'a str, days: &[Date]) -> Vec<(&'a str, Claim)> {
    let mut scan = Scan { menu, text, left: text.to_owned(), claims: vec![] };
    scan.links();
    scan.prices();
    scan.dates(days);
    scan.layout();
    scan.codes();
    scan.durations();
    scan.numbers();
    scan.claims
}

impl Scan<'_> {
    fn take(&mut self, range: Range<usize>, claim: Option<Claim>) {
        self.left.replace_range(range.clone(), &"\n".repeat(range.len()));
        self.claims.extend(claim.map(|claim| (&self.text[range], claim)));
    }

    fn take_as_word(&mut self, range: Range<usize>) {
        self.take(range.clone(), Some(Claim::Word(bare(&self.text[range]))));
    }

    fn matches(&self, pattern: &Regex) -> Vec<Range<usize>> {
        pattern.find_iter(&self.left).map(|it| it.range()).collect()
    }

    /// The values of a type in a text. `None` is one that cannot be taken.
    fn values(&self, text: &str, ty: &Type, today: Date) -> Vec<(Range<usize>, Option<Value>)> {
        let finds = parse::values(text, ty, Setting { today, locale: self.menu.workflow.locale }).into_iter();
        let marked = finds.filter(|it| it.is_distinctive || !matches!(ty, Type::Money(..)));
        marked.map(|it| (it.range, it.value.ok().and_then(|json| ty.decode(&json).ok()))).collect()
    }

    fn has_number(&self, range: &Range<usize>) -> bool {
        NUMERAL.is_match(&self.text[range.clone()])
    }

    fn links(&mut self) {
        let targets: Vec<_> = TARGET.captures_iter(&self.left).filter_map(|it| Some(it.get(1)?.range())).collect();
        targets.into_iter().for_each(|range| self.take_as_word(range));
        let text = self.text;
        for range in self.matches(&WORD).into_iter().filter(|it| LINK.is_match(&text[it.clone()])) {
            self.take_as_word(range);
        }
    }

    fn prices(&mut self) {
        let money = Type::Money(self.menu.workflow.currency, Bounds::default());
        for (range, value) in self.values(&self.left, &money, self.menu.today) {
            match value {
                Some(Value::Money(amount)) => self.take(range, Some(Claim::Price(amount.normalize()))),
                _ => self.take_as_word(range),
            }
        }
    }

    fn dates(&mut self, days: &[Date]) {
        for day in days.iter().copied().map(Some).chain([None]) {
            for (range, value) in self.values(&self.left, &Type::DATE, day.unwrap_or(self.menu.today)) {
                let is_numbered = self.has_number(&range) || ORDINAL.is_match(&self.text[range.clone()]);
                if let Some(Value::Date(date)) = value.filter(|_| is_numbered)
                    && day.is_none_or(|day| day == date)
                {
                    self.take(range, Some(Claim::Date(date)));
                }
            }
        }
    }

    /// Numerals that state nothing.
    fn layout(&mut self) {
        let markers = LIST_MARKER.captures_iter(self.text).filter_map(|it| it.get(1));
        let counted = markers.zip(1..).take_while(|(marker, count)| marker.as_str().parse() == Ok(*count));
        counted.for_each(|(marker, _)| self.take(marker.range(), None));
        let text = self.text;
        let is_joined = |at: Option<char>| at.is_some_and(|c| "-_#$".contains(c));
        for range in self.matches(&TERM) {
            if !is_joined(text[..range.start].chars().next_back()) && !is_joined(text[range.end..].chars().next()) {
                self.take(range, None);
            }
        }
    }

    fn codes(&mut self) {
        for range in self.matches(&CODE) {
            let spaced = self.text[range.clone()].replace('-', " ");
            let joined = JOINED.captures(&self.text[range.clone()]);
            let count = joined.and_then(|it| it.get(1).or(it.get(2))?.as_str().parse().ok());
            match (self.values(&spaced, &Type::Duration, self.menu.today).pop(), count) {
                (Some((whole, Some(Value::Duration(seconds)))), _) if whole.len() == spaced.len() => {
                    self.take(range, Some(Claim::Duration(seconds, count)))
                }
                (_, Some(value)) => self.take(range, Some(Claim::Number { value, may_be_price: false })),
                _ => self.take_as_word(range),
            }
        }
    }

    fn durations(&mut self) {
        for (range, value) in self.values(&self.left, &Type::Duration, self.menu.today) {
            let words = &self.text[range.clone()];
            if let Some(Value::Duration(seconds)) = value.filter(|_| self.has_number(&range) || ONE.is_match(words)) {
                let count = match &self.values(words, &Type::Decimal(Bounds::default()), self.menu.today)[..] {
                    [(_, Some(Value::Decimal(count)))] => Some(count.normalize()),
                    _ => None,
                };
                self.take(range, Some(Claim::Duration(seconds, count)));
            }
        }
    }

    fn numbers(&mut self) {
        for (range, value) in self.values(&self.left, &Type::Decimal(Bounds::default()), self.menu.today) {
            let is_percent = PERCENT.is_match(&self.text[range.end..]);
            if let Some(Value::Decimal(value)) = value.filter(|_| is_percent || self.has_number(&range)) {
                // Only with its decimals is a bare number taken for an amount.
                let may_be_price = self.text[range.clone()].contains('.') && !is_percent;
                self.take(range, Some(Claim::Number { value: value.abs().normalize(), may_be_price }));
            }
        }
        for range in self.matches(&ONE) {
            self.take(range, Some(Claim::Number { value: Decimal::ONE, may_be_price: false }));
        }
        self.matches(&NUMERAL).into_iter().for_each(|range| self.take_as_word(range));
    }
}
