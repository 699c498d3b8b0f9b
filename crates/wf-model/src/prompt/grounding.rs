//! Whether a composed text holds a price, number, id or link that its facts do not. In doubt, it does.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use jiff::civil::Date;
use regex::Regex;
use rust_decimal::Decimal;
use wf_engine::Menu;
use wf_lang::Value;

use crate::parse::{self, Denomination, clean};

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant")
}

/// A word that could be followed: with a scheme, an `@`, a dot before letters, a path, or as a link's target.
static LINK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\S*(?:[a-z]:[^\s*_)]|@\w|[\p{L}\d][.。]\p{L}{2}|\[\.\]|//|\]\(|\]:|href|src=)\S*|(?:^|\s)/\w\S*")
});
/// Letters and digits together, or capitals that are no plain word.
static CODE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"#?[\p{L}\d_-]*(?:\p{L}[_-]?\d|\d[_-]?\p{L})[\p{L}\d_-]*|#\w+|\b\p{Lu}[\p{Lu}_-]{4,}\b"));
/// A number with a word joined to it that does not change its value: "3rd", "30-day".
static SUFFIXED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^(\d+)(?:st|nd|rd|th|-(?:hour|day|week|month|year)s?)$"));
/// What the parsers leave of a number. "One" alone is mostly a pronoun.
static NUMERAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\p{N}+|\b(?:zero|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|(?:hundred|thousand|[mb]illion|dozen)s?|half|double|twice|triple)\b",
    )
});
static PERCENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^ ?(?:%|per ?cent)"));

pub(super) struct Grounds<'a> {
    menu: &'a Menu<'a>,
    /// Links, codes and amounts in other currencies, as written but in lower case.
    words: HashSet<String>,
    prices: HashSet<Decimal>,
    numbers: HashSet<Decimal>,
    dates: HashSet<Date>,
    /// Seconds.
    durations: HashSet<i64>,
}

/// One thing that a text states.
enum Claim {
    Word(String),
    Price(Decimal),
    Number {
        value: Decimal,
        may_be_price: bool,
    },
    /// Without its year, it is any date that has this day and month.
    Date(Date, bool),
    /// With its number, which may be a fact by itself.
    Duration(i64, Option<Decimal>),
}

fn bare(word: &str) -> String {
    word.trim_matches(|c: char| c.is_whitespace() || "#.,;:!?\"'()<>[]*_".contains(c)).to_lowercase()
}

/// Takes claims out of a text, so that no later parser reads a part of one.
struct Scan<'t> {
    original: &'t str,
    left: String,
    claims: Vec<(&'t str, Claim)>,
}

impl Scan<'_> {
    fn take(&mut self, finds: Vec<(Range<usize>, Claim)>) {
        for (range, claim) in finds {
            self.left.replace_range(range.clone(), &"\n".repeat(range.len()));
            self.claims.push((&self.original[range], claim));
        }
    }

    fn words(&self, pattern: &Regex) -> Vec<(Range<usize>, Claim)> {
        pattern.find_iter(&self.left).map(|it| (it.range(), Claim::Word(bare(it.as_str())))).collect()
    }
}

impl<'a> Grounds<'a> {
    /// The instructions are the author's own words, so they count as facts.
    pub(super) fn new(menu: &'a Menu<'a>, facts: &Value, instructions: &str) -> Self {
        let (words, prices, numbers, dates, durations) = Default::default();
        let mut grounds = Self { menu, words, prices, numbers, dates, durations };
        grounds.add(facts);
        grounds.add(&Value::text(instructions));
        grounds
    }

    fn add(&mut self, fact: &Value) {
        match fact {
            Value::Money(amount) => _ = self.prices.insert(amount.abs().normalize()),
            Value::Int(number) => _ = self.numbers.insert(Decimal::from(*number).abs()),
            Value::Decimal(number) => _ = self.numbers.insert(number.abs().normalize()),
            Value::Date(date) => _ = self.dates.insert(*date),
            Value::Duration(seconds) => _ = self.durations.insert(*seconds),
            Value::List(all) => {
                self.numbers.insert(all.len().into());
                all.iter().for_each(|it| self.add(it));
            }
            Value::Record(fields) => fields.values().for_each(|it| self.add(it)),
            Value::Text(text) => {
                let text = clean(text);
                self.words.extend(text.split_whitespace().map(bare));
                for (_, claim) in self.claims(&text) {
                    match claim {
                        Claim::Word(word) => _ = self.words.insert(word),
                        Claim::Price(amount) => _ = self.prices.insert(amount),
                        Claim::Number { value, .. } => _ = self.numbers.insert(value),
                        Claim::Date(date, _) => _ = self.dates.insert(date),
                        Claim::Duration(seconds, _) => _ = self.durations.insert(seconds),
                    }
                }
            }
            Value::None | Value::Bool(_) => {}
        }
    }

    /// The first thing in a cleaned text that the facts lack.
    pub(super) fn lack(&self, text: &str) -> Option<String> {
        let is_known = |claim: &Claim| match claim {
            Claim::Word(word) => self.words.contains(word),
            Claim::Price(amount) => self.prices.contains(amount),
            Claim::Number { value, may_be_price } => {
                self.numbers.contains(value) || *may_be_price && self.prices.contains(value)
            }
            Claim::Date(date, true) => self.dates.contains(date),
            Claim::Date(date, false) => {
                self.dates.iter().any(|it| (it.month(), it.day()) == (date.month(), date.day()))
            }
            Claim::Duration(seconds, count) => {
                self.durations.contains(seconds) || count.is_some_and(|it| self.numbers.contains(&it))
            }
        };
        self.claims(text).into_iter().find(|(_, claim)| !is_known(claim)).map(|(words, _)| words.trim().to_owned())
    }

    fn claims<'t>(&self, text: &'t str) -> Vec<(&'t str, Claim)> {
        let mut scan = Scan { original: text, left: text.to_owned(), claims: vec![] };
        let has_number = |range: &Range<usize>| NUMERAL.is_match(&text[range.clone()]);
        scan.take(scan.words(&LINK));
        let marked =
            parse::amounts(&scan.left, self.menu.workflow.currency.code()).into_iter().filter_map(|it| {
                match it.value {
                    (_, Denomination::Unmarked) => None,
                    (_, Denomination::Foreign) => Some((it.range.clone(), Claim::Word(bare(&text[it.range])))),
                    (amount, _) => Some((it.range, Claim::Price(amount.abs().normalize()))),
                }
            });
        scan.take(marked.collect());
        let dates = parse::dates(&scan.left, self.menu.today).into_iter().filter(|it| has_number(&it.range));
        let has_year = |range: &Range<usize>| {
            text[range.clone()].split(|c: char| !c.is_ascii_digit()).filter(|it| !it.is_empty()).count() > 2
                || text[range.clone()].split(|c: char| !c.is_ascii_digit()).any(|it| it.len() == 4)
        };
        scan.take(dates.map(|it| (it.range.clone(), Claim::Date(it.value, has_year(&it.range)))).collect());
        let code = |(range, word): (Range<usize>, Claim)| {
            let number = SUFFIXED.captures(&text[range.clone()]).and_then(|it| it[1].parse().ok());
            let seconds = parse::durations(&text[range.clone()].replace('-', " ")).pop().map(|it| it.value);
            (
                range,
                match (number, seconds) {
                    (Some(_), Some(seconds)) => Claim::Duration(seconds, number),
                    (Some(value), None) => Claim::Number { value, may_be_price: false },
                    (None, _) => word,
                },
            )
        };
        scan.take(scan.words(&CODE).into_iter().map(code).collect());
        let is_counted =
            |range: &Range<usize>| has_number(range) || text[range.clone()].to_lowercase().starts_with("one ");
        let durations = parse::durations(&scan.left).into_iter().filter(|it| is_counted(&it.range)).map(|it| {
            let mut numbers = parse::numbers(&text[it.range.clone()]);
            let count = numbers.pop().filter(|_| numbers.is_empty()).map(|it| it.value.normalize());
            (it.range, Claim::Duration(it.value, count))
        });
        scan.take(durations.collect());
        let is_percent = |range: &Range<usize>| PERCENT.is_match(&text[range.end..]);
        let numbers =
            parse::numbers(&scan.left).into_iter().filter(|it| has_number(&it.range) || is_percent(&it.range));
        let numbers = numbers.map(|it| {
            // Only with its decimals is a bare number taken for an amount.
            let may_be_price = text[it.range.clone()].contains('.') && !is_percent(&it.range);
            (it.range, Claim::Number { value: it.value.abs().normalize(), may_be_price })
        });
        scan.take(numbers.collect());
        scan.take(scan.words(&NUMERAL));
        scan.claims
    }
}
