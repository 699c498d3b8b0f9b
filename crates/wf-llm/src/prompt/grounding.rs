//! Whether a composed text holds a price, number, id or link that its facts do not. In doubt, it does.
//!
//! - An amount needs that amount, as money in that currency.
//! - A number, in digits or words, needs that number or a list of that length. "One" by itself, "twice" and the
//!   markers of a list are not numbers.
//! - A date that has a number needs that date, and a length of time that duration. For "3 days", the number 3 will do.
//! - A code needs that code, in any case. Codes are letters with digits (beyond the likes of "2FA"), `#…`, and five or
//!   more capitals.
//! - A link, domain, path or email address needs the same one, with its path in the same case.

use std::collections::{BTreeSet, HashSet};

use jiff::civil::Date;
use rust_decimal::Decimal;
use wf_engine::Menu;
use wf_lang::Value;

use super::claims::{Claim, bare, claims, plain};

/// Of more dates among the facts, the others are recognised only with their years.
const MAX_DATES: usize = 16;

pub(super) struct Grounds<'a> {
    menu: &'a Menu<'a>,
    /// Links, codes and amounts in other currencies.
    words: HashSet<String>,
    prices: HashSet<Decimal>,
    numbers: HashSet<Decimal>,
    dates: BTreeSet<Date>,
    /// Seconds.
    durations: HashSet<i64>,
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
            // A balance of -$5 is a debt of $5.
            Value::Money(amount) => self.prices.extend([amount.normalize(), amount.abs().normalize()]),
            Value::Int(number) => _ = self.numbers.insert(Decimal::from(*number).abs()),
            Value::Decimal(number) => _ = self.numbers.insert(number.abs().normalize()),
            Value::Date(date) => _ = self.dates.insert(*date),
            Value::Time(_) | Value::DateTime(_) => self.add(&Value::text(fact.display(self.menu.workflow.currency))),
            Value::Duration(seconds) => _ = self.durations.insert(*seconds),
            Value::List(all) => {
                self.numbers.insert(all.len().into());
                all.iter().for_each(|it| self.add(it));
            }
            Value::Record(fields) => fields.values().for_each(|it| self.add(it)),
            Value::Text(text) => {
                let text = plain(text);
                self.words.extend(text.split_whitespace().map(bare));
                for (_, claim) in claims(self.menu, &text, &[]) {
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

    /// Something in a text that the facts lack.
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
        let (text, days) = (plain(text), self.dates.iter().copied().take(MAX_DATES).collect::<Vec<_>>());
        let lacking = claims(self.menu, &text, &days).into_iter().find(|(_, claim)| !is_known(claim));
        lacking.map(|(words, _)| words.trim().to_owned())
    }
}
