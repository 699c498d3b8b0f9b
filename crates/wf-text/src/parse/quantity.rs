//! Numbers with a unit of measure: "16GB", "half a kilo", "5 ft 2 in".

use rust_decimal::Decimal;
use wf_lang::{Dimension, Locale, Unit};

use super::number::{self, Figure, Form};
use super::tokens::{Tokens, back};
use super::{Found, currency, fraction, numeral, unit_names};

/// A number, as a slot with a unit takes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Measure {
    /// No unit was named.
    Bare(Decimal),
    /// In the slot's own unit.
    Own(Decimal),
    /// Named in another unit, and here in the slot's.
    Converted(Decimal),
    /// It measures something else, or it is not clear in what.
    Other,
}

/// Finds every number that could be meant for a slot that is in `wanted`.
pub(super) fn quantities(text: &str, wanted: Unit, locale: Option<Locale>) -> Vec<Found<Measure>> {
    let t = Tokens::in_locale(text, locale);
    let reader = Reader { t: &t, wanted, is_imperial: locale.is_some_and(Locale::has_imperial_volumes) };
    let mut figures = number::candidates(text, &t).into_iter().peekable();
    let (mut found, mut at) = (Vec::new(), 0);
    while at < t.len() {
        while figures.next_if(|figure| figure.whole.start < at).is_some() {}
        let reading = match figures.next_if(|figure| figure.whole.start == at) {
            Some(figure) => reader.figure(&figure),
            None => reader.article(at),
        };
        let Some((value, end)) = reading else {
            at += 1;
            continue;
        };
        found.push(Found { value, range: t.bytes(at..end) });
        at = end;
    }
    found
}

struct Reader<'a> {
    t: &'a Tokens<'a>,
    wanted: Unit,
    is_imperial: bool,
}

impl Reader<'_> {
    fn figure(&self, figure: &Figure) -> Option<(Measure, usize)> {
        let (t, end) = (self.t, figure.number.end);
        let name = if figure.form == Form::Fraction { fraction::skip_of_a(t, end) } else { end };
        // "3 pounds" is a weight here, but "£3" is not.
        if let Some(measure) = self.measure(figure.value, name).filter(|_| figure.whole.start == figure.number.start) {
            return Some(measure);
        }
        if !number::is_meant(t, figure) {
            return None;
        }
        // "5k" may be kilometres or kilos, and any noun may be a unit that we do not know.
        let is_short = t.get(end - 1).len() == 1 && t.is_word(end - 1) && t.is_digits(back(end, 2));
        let is_bare = !figure.is_money() && !is_short && !t.is_counted(t.skip_hyphen(name));
        Some((if is_bare { Measure::Bare(figure.value) } else { Measure::Other }, figure.whole.end))
    }

    /// "A kilo", but not "$5 a kilo", "a bit" or "a second".
    fn article(&self, at: usize) -> Option<(Measure, usize)> {
        let (t, before) = (self.t, back(at, 1));
        let is_rate = t.is_numeral(before)
            || currency::is_mark(t, before)
            || (at > 0 && unit_names::read(t, before).is_some())
            || matches!(t.get(before), "once" | "twice" | "times" | "of" | "half");
        let is_one = matches!(t.get(at), "a" | "an") && t.get(at + 1).len() > 2 && !is_rate;
        self.measure(Decimal::ONE, at + 1).filter(|_| is_one && !matches!(t.get(at + 1), "bit" | "second" | "sec"))
    }

    /// `count` of the unit at `name`, with any smaller parts that follow it.
    fn measure(&self, mut count: Decimal, name: usize) -> Option<(Measure, usize)> {
        let t = self.t;
        let (unit, mut end) = self.unit(name)?;
        let Some(mut unit) = unit.filter(|unit| unit.dimension() == self.wanted.dimension()) else {
            return Some((Measure::Other, end));
        };
        let is_negative = count.is_sign_negative();
        let and_part = numeral::and_fraction(t, end);
        if let Some((part, after)) = and_part.filter(|(_, after)| self.unit(fraction::skip_of_a(t, *after)).is_none()) {
            (count, end) = (count.abs().checked_add(part)?, after);
        }
        let (mut total, mut is_converted) = (unit.convert(count.abs(), self.wanted), unit != self.wanted);
        while let Some((more, smaller, after)) = self.smaller_part(end, unit) {
            total = total.zip(smaller.convert(more, self.wanted)).and_then(|(total, more)| total.checked_add(more));
            (unit, end, is_converted) = (smaller, after, true);
        }
        // "1 m 80" and "2 kg 5" go on in a way that was not understood.
        let rest = numeral::read(t, end).map(|(_, after)| after).filter(|after| !t.is_counted(*after));
        let goes_on = rest.is_some() || (t.glued(end) && t.is_alphanumeric(end));
        let measure = match total.filter(|_| !goes_on).map(|total| if is_negative { -total } else { total }) {
            Some(total) if is_converted => Measure::Converted(total),
            Some(total) => Measure::Own(total),
            None => Measure::Other,
        };
        Some((measure, rest.unwrap_or(end)))
    }

    /// The rest of "2 lb 4 oz" or "5 foot 10". It is less than one `larger`.
    fn smaller_part(&self, at: usize, larger: Unit) -> Option<(Decimal, Unit, usize)> {
        let t = self.t;
        let (count, end) = numeral::read(t, t.skip(t.skip(at, &[","]), &["and"]))?;
        let implied = || {
            let inches = Unit::named("in").filter(|_| larger.symbol() == "ft" && t.is_numeral(at));
            Some((inches, end)).filter(|_| !t.is_counted(end))
        };
        let (unit, end) = self.unit(end).or_else(implied)?;
        let (count, unit) = (count?, unit?);
        let is_part = |count| unit.convert(count, larger).is_some_and(|share| share < Decimal::ONE);
        (is_part(count) && is_part(Decimal::ONE)).then_some((count, unit, end))
    }

    /// The unit after a number, if one is named there, and the index after it.
    fn unit(&self, at: usize) -> Option<(Option<Unit>, usize)> {
        let t = self.t;
        let name = t.skip(t.skip_hyphen(at), &["(", "["]);
        let is_tick = t.glued(at) && t.is_digits(at - 1) && self.wanted.dimension() == Dimension::Length;
        let (symbol, end) = match t.get(at) {
            "'" if is_tick && t.get(at + 1) == "'" => ("in", at + 2),
            "'" if is_tick && !(t.glued(at + 1) && t.is_word(at + 1)) => ("ft", at + 1),
            "\"" if is_tick => ("in", at + 1),
            _ => unit_names::read(t, name)?,
        };
        let end = if matches!(t.get(at), "(" | "[") { t.skip(end, &[")", "]"]) } else { end };
        let symbol = if symbol == "oz" && self.wanted.dimension() == Dimension::Volume { "fl oz" } else { symbol };
        Some((self.local(symbol, t.get(name) == "us"), end))
    }

    /// A plain "gallon" is of the slot's own kind if the slot counts such measures, and else the locale's.
    fn local(&self, symbol: &str, is_american: bool) -> Option<Unit> {
        let imperial = |symbol: &str| Unit::named(&format!("imp {symbol}"));
        let own = self.wanted.symbol();
        let is_imperial = own.starts_with("imp ") || (self.is_imperial && imperial(own).is_none());
        imperial(symbol).filter(|_| is_imperial && !is_american).or_else(|| Unit::named(symbol))
    }
}
