//! Lengths of time. Months and years have no fixed length, so they are not read.

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use super::tokens::{Tokens, back, is_common};
use super::{Found, currency, numeral};

pub(super) const DAY: i64 = 24 * 3600;
/// Stands for a month or a year, so that "a month and 3 days" is passed over as a whole.
const UNFIXED: i64 = i64::MAX - 1;

/// Finds lengths of time, in seconds: "3 days", "half an hour", "1 hour 30 minutes", "1h30m".
pub(crate) fn durations(text: &str) -> Vec<Found<i64>> {
    let t = Tokens::new(text);
    spans(&t).into_iter().map(|span| Found { value: span.seconds, range: t.bytes(span.start..span.end) }).collect()
}

pub(super) struct Span {
    pub seconds: i64,
    /// The smallest unit that was named, in seconds.
    pub unit: i64,
    pub start: usize,
    pub end: usize,
}

pub(super) fn spans(t: &Tokens) -> Vec<Span> {
    let mut spans = Vec::new();
    let mut start = 0;
    while start < t.len() {
        let Some((mut total, mut unit, mut end)) = part(t, start, i64::MAX) else {
            start = numeral::read(t, start).map_or(start + 1, |(_, end)| end);
            continue;
        };
        while let Some((more, smaller, after)) = part(t, t.skip(t.skip(end, &[","]), &["and"]), unit) {
            (total, unit, end) = (total.zip(more).and_then(|(a, b)| a.checked_add(b)), smaller, after);
        }
        let seconds = total.filter(Decimal::is_integer).and_then(|total| total.to_i64());
        if let Some(seconds) = seconds.filter(|_| stands_alone(t, start, end)) {
            spans.push(Span { seconds, unit, start, end });
        }
        start = end;
    }
    spans
}

/// A count of one unit smaller than `limit`: its seconds, the unit, and the index after it.
fn part(t: &Tokens, at: usize, limit: i64) -> Option<(Option<Decimal>, i64, usize)> {
    let (mut count, end) = numeral::read(t, at).or_else(|| article(t, at))?;
    let name = t.skip_hyphen(end);
    let unit = match t.get(name) {
        // "A second item", "the twenty-second".
        "second" if !t.is_digits(at) && t.get(at) != "one" => return None,
        "w" | "d" | "h" | "m" | "s" if t.is_digits(end - 1) && !t.is_capitals(name) => letter(t, name, limit)?,
        word => unit(word)?,
    };
    let mut end = name + 1;
    if let Some(after) = t.phrase(end, &["and", "a", "half"]).filter(|after| !is_time_unit(t.get(*after))) {
        (count, end) = (count.and_then(|count| count.checked_add(Decimal::new(5, 1))), after);
    }
    let seconds = count.filter(|_| unit != UNFIXED).and_then(|count| count.checked_mul(unit.into()));
    (unit < limit).then_some((seconds, unit, end))
}

fn article(t: &Tokens, at: usize) -> Option<numeral::Reading> {
    let an = |at| t.skip(t.skip(t.skip_hyphen(at), &["of"]), &["a", "an"]);
    let (hundredths, end) = match (t.get(at), t.get(at + 1)) {
        ("half" | "½", _) => (50, an(at + 1)),
        ("a", "half") => (50, an(at + 2)),
        ("quarter", _) => (25, an(at + 1)),
        ("a", "quarter") => (25, an(at + 2)),
        ("a" | "an", _) => (100, at + 1),
        _ => return None,
    };
    // "Twice a day" and "$5 a week" are rates, and "a third of an hour" is not an hour.
    let before = t.get(back(at, 1));
    let rate = matches!(before, "once" | "twice" | "times")
        || (before == "of" && matches!(t.get(back(at, 2)), "quarters" | "third" | "thirds" | "fraction" | "part"))
        || t.is_digits(back(at, 1))
        || currency::is_mark(t, back(at, 1))
        || is_time_unit(before);
    Some(((!rate).then(|| Decimal::new(hundredths, 2)), end))
}

/// Alone, "5m" may be metres or millions and "90s" a decade.
fn letter(t: &Tokens, at: usize, limit: i64) -> Option<i64> {
    let compound = limit != i64::MAX;
    match t.get(at) {
        "h" => Some(3600),
        "d" if t.glued(at) => Some(DAY),
        "w" if t.glued(at) && t.is_digits(at + 1) => Some(7 * DAY),
        "m" if compound || (t.is_digits(at + 1) && t.get(at + 2) == "s") => Some(60),
        "s" if compound => Some(1),
        _ => None,
    }
}

fn unit(word: &str) -> Option<i64> {
    match word.strip_suffix('s').unwrap_or(word) {
        "second" | "sec" => Some(1),
        "minute" | "min" => Some(60),
        "hour" | "hr" => Some(3600),
        "day" => Some(DAY),
        "week" | "wk" => Some(7 * DAY),
        "fortnight" => Some(14 * DAY),
        "month" | "year" | "yr" => Some(UNFIXED),
        _ => None,
    }
}

pub(super) fn is_time_unit(word: &str) -> bool {
    unit(word).is_some()
}

/// Not a piece of a code, of a range such as "2 or 3 days", or of "1 hour 30".
fn stands_alone(t: &Tokens, start: usize, end: usize) -> bool {
    let is_numeral = |at| t.is_digits(at) || numeral::small(t.get(at)).is_some();
    let before = back(start, 1);
    let attached = t.glued(start)
        && (t.is_alphanumeric(before)
            || matches!(t.get(before), "-" | "#" | "_" | "/" | "⁄" | "@")
            || currency::is_sign(t, before)
            || (matches!(t.get(before), "." | ":") && t.joins(before) && t.is_digits(before - 1)));
    let range = is_numeral(back(start, 2))
        && (matches!(t.get(before), "or" | "to" | "-") || t.phrase(back(start, 3), &["between"]).is_some());
    let continues = t.glued(end) && (t.is_alphanumeric(end) || matches!(t.get(end), "_" | "@"));
    let dangling = numeral::read(t, end).is_some_and(|(_, after)| !t.is_word(after) || is_common(t.get(after)));
    !(attached || range || continues || dangling)
}
