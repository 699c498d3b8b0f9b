//! Whether a composed text holds a price, number, id or link that its facts do not. In doubt, it does.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use jiff::civil::Date;
use regex::Regex;
use rust_decimal::Decimal;
use wf_engine::Menu;
use wf_lang::{Bounds, Type, Value};

use crate::parse::{self, Setting, clean};

/// Of more dates among the facts, the others are recognised only with their years.
const MAX_DATES: usize = 16;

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
    dates: BTreeSet<Date>,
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
    Date(Date),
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

    fn read<T>(&mut self, finds: Vec<(Range<usize>, T)>, claim: impl Fn(&Range<usize>, T) -> Option<Claim>) {
        self.take(
            finds.into_iter().filter_map(|(range, value)| Some((range.clone(), claim(&range, value)?))).collect(),
        );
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
                        Claim::Date(date) => _ = self.dates.insert(date),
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
            Claim::Date(date) => self.dates.contains(date),
            Claim::Duration(seconds, count) => {
                self.durations.contains(seconds) || count.is_some_and(|it| self.numbers.contains(&it))
            }
        };
        self.claims(text).into_iter().find(|(_, claim)| !is_known(claim)).map(|(words, _)| words.trim().to_owned())
    }

    /// The values of a type in a text, as they read on a day. `None` is one that cannot be taken.
    fn finds(&self, text: &str, ty: &Type, today: Date) -> Vec<(Range<usize>, Option<Value>)> {
        let finds = parse::values(text, ty, Setting { today, locale: self.menu.workflow.locale }).into_iter();
        let marked = finds.filter(|it| it.is_distinctive || !matches!(ty, Type::Money(..)));
        marked.map(|it| (it.range, it.value.ok().and_then(|json| ty.decode(&json).ok()))).collect()
    }

    fn claims<'t>(&self, text: &'t str) -> Vec<(&'t str, Claim)> {
        let (mut scan, today) = (Scan { original: text, left: text.to_owned(), claims: vec![] }, self.menu.today);
        let (money, number) =
            (Type::Money(self.menu.workflow.currency, Bounds::default()), Type::Decimal(Bounds::default()));
        let has_number = |range: &Range<usize>| NUMERAL.is_match(&text[range.clone()]);
        let as_word = |range: &Range<usize>| Claim::Word(bare(&text[range.clone()]));
        let only_number = |text: &str| match &self.finds(text, &number, today)[..] {
            [(_, Some(Value::Decimal(value)))] => Some(value.normalize()),
            _ => None,
        };
        scan.take(scan.words(&LINK));
        scan.read(self.finds(&scan.left, &money, today), |range, value| match value {
            Some(Value::Money(amount)) => Some(Claim::Price(amount.abs().normalize())),
            _ => Some(as_word(range)),
        });
        // Read on the day itself, "March 3" is that day whatever its year.
        for day in self.dates.iter().take(MAX_DATES).map(Some).chain([None]) {
            scan.read(self.finds(&scan.left, &Type::Date, *day.unwrap_or(&today)), |range, value| match value {
                Some(Value::Date(date)) if has_number(range) && day.is_none_or(|day| *day == date) => {
                    Some(Claim::Date(date))
                }
                _ => None,
            });
        }
        let code = |(range, word): (Range<usize>, Claim)| {
            let count = SUFFIXED.captures(&text[range.clone()]).and_then(|it| it[1].parse().ok());
            let duration = self.finds(&text[range.clone()].replace('-', " "), &Type::Duration, today).pop();
            let claim = match (count, duration) {
                (Some(_), Some((_, Some(Value::Duration(seconds))))) => Claim::Duration(seconds, count),
                (Some(value), _) => Claim::Number { value, may_be_price: false },
                (None, _) => word,
            };
            (range, claim)
        };
        scan.take(scan.words(&CODE).into_iter().map(code).collect());
        let is_counted =
            |range: &Range<usize>| has_number(range) || text[range.clone()].to_lowercase().starts_with("one ");
        scan.read(self.finds(&scan.left, &Type::Duration, today), |range, value| match value {
            Some(Value::Duration(seconds)) if is_counted(range) => {
                Some(Claim::Duration(seconds, only_number(&text[range.clone()])))
            }
            _ => None,
        });
        let is_percent = |range: &Range<usize>| PERCENT.is_match(&text[range.end..]);
        scan.read(self.finds(&scan.left, &number, today), |range, value| match value {
            Some(Value::Decimal(value)) if has_number(range) || is_percent(range) => {
                // Only with its decimals is a bare number taken for an amount.
                let may_be_price = text[range.clone()].contains('.') && !is_percent(range);
                Some(Claim::Number { value: value.abs().normalize(), may_be_price })
            }
            _ => None,
        });
        scan.take(scan.words(&NUMERAL));
        scan.claims
    }
}
