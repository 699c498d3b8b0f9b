//! Ways of writing a number that only shoppers have, put as the parsers read them.

use std::ops::Range;

use rust_decimal::Decimal;

use super::figures::Figure;
use super::sentence::{Item, Sentence, tokens};

impl Sentence<'_> {
    pub(super) fn expand_shorthand(&mut self, max_tokens: usize) {
        let (tokens, mut edits, mut at) = (tokens(&self.text), Vec::new(), 0);
        while at < tokens.len().min(max_tokens) {
            let found = self.plus_before_unit(&tokens[at..]).or_else(|| self.spoken_hundreds(&tokens[at..]));
            let count = found.as_ref().map_or(1, |it| it.0);
            edits.extend(found.map(|it| (tokens[at].bytes.start..tokens[at + count - 1].bytes.end, it.1)));
            at += count;
        }
        edits.into_iter().rev().for_each(|(bytes, text): (Range<usize>, String)| self.text.replace_range(bytes, &text));
    }

    fn figure(&self, text: &str) -> Option<Figure> {
        Figure::read(text, self.catalogue, self.setting)
    }

    /// "10+ hours" is "10 hours+".
    fn plus_before_unit(&self, tokens: &[Item]) -> Option<(usize, String)> {
        let [number, plus, unit, ..] = tokens else { return None };
        let joined = (number.is_digits() && plus.word == "+").then(|| format!("{} {}", number.word, unit.word))?;
        self.figure(&joined).filter(|it| !it.measured.is_empty() && !unit.is_digits()).map(|_| (3, joined + "+"))
    }

    /// "Seven fifty" is 750, and "twelve ninety nine" 1299.
    fn spoken_hundreds(&self, tokens: &[Item]) -> Option<(usize, String)> {
        let number = |tokens: &[Item], range: Range<u32>| {
            let words = tokens.iter().map(|it| &*it.word).collect::<Vec<_>>().join(" ");
            let is_spelt = words.chars().all(|c| c.is_ascii_alphabetic() || c == ' ') && words.len() <= 16;
            let value = is_spelt.then(|| self.figure(&words)?.bare).flatten()?;
            (Decimal::from(range.start)..Decimal::from(range.end)).contains(&value).then_some(value)
        };
        tokens.get(1).filter(|it| it.word.ends_with("ty"))?;
        let hundreds = number(&tokens[..1], 2..20)? * Decimal::ONE_HUNDRED;
        [3, 2].into_iter().find_map(|end| Some((end, (hundreds + number(tokens.get(1..end)?, 20..100)?).to_string())))
    }
}
