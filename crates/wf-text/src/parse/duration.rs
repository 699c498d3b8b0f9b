//! Lengths of time. Months and years have no fixed length, so they count only towards a date.

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use wf_lang::Locale;

use super::tokens::{Tokens, back};
use super::{Found, currency, fraction, numeral};

pub(super) const DAY: i64 = 24 * 3600;
const HOUR: i64 = 3600;
/// These two only keep the units in order: neither is a number of seconds.
const MONTH: i64 = i64::MAX - 2;
const YEAR: i64 = i64::MAX - 1;

/// Finds lengths of time, in seconds: "3 days", "half an hour", "2 hrs 30", "1h30m".
pub(super) fn durations(text: &str, locale: Option<Locale>) -> Vec<Found<i64>> {
    let t = Tokens::in_locale(text, locale);
    let fixed = spans(&t).into_iter().filter(|span| span.months == 0);
    fixed.map(|span| Found { value: span.seconds, range: t.bytes(span.start..span.end) }).collect()
}

pub(super) struct Span {
    /// They have a length only on a calendar.
    pub months: i64,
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
        let Some(first) = part(t, start, i64::MAX) else {
            start = numeral::read(t, start).map_or(start + 1, |(_, end)| end);
            continue;
        };
        let (mut parts, (_, mut unit, mut end)) = (vec![first], first);
        while let Some(next) = part(t, t.skip(t.skip(end, &[","]), &["and"]), unit).or_else(|| minutes(t, end, unit)) {
            parts.push(next);
            (_, unit, end) = next;
        }
        let total = |size: fn(i64) -> i64| {
            let add = |sum: Decimal, &(count, unit, _): &Part| sum.checked_add(count?.checked_mul(size(unit).into())?);
            // A third of an hour is whole only after rounding.
            Some(parts.iter().try_fold(Decimal::ZERO, add)?.round_dp(9)).filter(Decimal::is_integer)?.to_i64()
        };
        let months = total(|unit| if unit == YEAR { 12 } else { i64::from(unit == MONTH) });
        let seconds = total(|unit| if unit < MONTH { unit } else { 0 });
        if let Some((months, seconds)) = months.zip(seconds).filter(|_| stands_alone(t, start, end)) {
            spans.push(Span { months, seconds, unit, start, end });
        }
        start = end;
    }
    spans
}

/// A count, its unit, and the index after them.
type Part = (Option<Decimal>, i64, usize);

/// A count of one unit that is smaller than `limit`.
fn part(t: &Tokens, at: usize, limit: i64) -> Option<Part> {
    let (mut count, end) = share(t, at).or_else(|| numeral::read(t, at)).or_else(|| article(t, at))?;
    let name = t.skip_hyphen(end);
    let unit = match t.get(name) {
        // "A second item", "the twenty-second".
        "second" if !t.is_digits(at) && t.get(at) != "one" => return None,
        "w" | "d" | "h" | "m" | "s" if t.is_digits(end - 1) && !t.is_capitals(name) => letter(t, name, limit)?,
        word => unit(word)?,
    };
    let mut end = name + 1;
    let more = numeral::and_fraction(t, end);
    if let Some((more, after)) = more.filter(|(_, after)| !is_time_unit(t.get(fraction::skip_of_a(t, *after)))) {
        (count, end) = (count.and_then(|count| count.checked_add(more)), after);
    }
    (unit < limit).then_some((count, unit, end))
}

/// The end of "2 hrs 30" and "1h05". A lone digit there could be tenths.
fn minutes(t: &Tokens, at: usize, previous: i64) -> Option<Part> {
    let (count, end) = numeral::read(t, at).filter(|_| previous == HOUR)?;
    let count = count.filter(|count| count.is_integer() && *count < Decimal::from(60) && t.get(at).len() > 1)?;
    let is_bare = !t.is_counted(end) && !currency::is_mark(t, end) && !matches!(t.get(end), "%" | ":" | "/");
    is_bare.then_some((Some(count), 60, end))
}

/// "Half an hour", "three quarters of a day", "1/2 hour".
fn share(t: &Tokens, at: usize) -> Option<numeral::Reading> {
    let (share, end) = match t.get(at) {
        "half" => (Decimal::new(5, 1), at + 1),
        "quarter" => (Decimal::new(25, 2), at + 1),
        _ => fraction::proper(t, at)?,
    };
    // "A third day" is a day, and "the first half of a year" is no length.
    let name = fraction::skip_of_a(t, end);
    let is_ordinal = t.get(at) == "a" && name == end && !matches!(t.get(at + 1), "half" | "quarter");
    let is_meant = !is_ordinal && !matches!(t.get(back(at, 1)), "first" | "second" | "last" | "other");
    is_time_unit(t.get(name)).then_some((Some(share).filter(|_| is_meant), name))
}

fn article(t: &Tokens, at: usize) -> Option<numeral::Reading> {
    // "Twice a day" and "$5 a week" are rates, and "part of an hour" is not an hour.
    let before = t.get(back(at, 1));
    let is_share = |word| fraction::is_name(word) || matches!(word, "fraction" | "part" | "most");
    let rate = matches!(before, "once" | "twice" | "times")
        || (before == "of" && is_share(t.get(back(at, 2))))
        || t.is_digits(back(at, 1))
        || currency::is_mark(t, back(at, 1))
        || is_time_unit(before);
    matches!(t.get(at), "a" | "an").then_some(((!rate).then_some(Decimal::ONE), at + 1))
}

/// Alone, "5m" may be metres or millions and "90s" a decade.
fn letter(t: &Tokens, at: usize, limit: i64) -> Option<i64> {
    let compound = limit != i64::MAX;
    match t.get(at) {
        "h" => Some(HOUR),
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
        "hour" | "hr" => Some(HOUR),
        "day" => Some(DAY),
        "week" | "wk" => Some(7 * DAY),
        "fortnight" => Some(14 * DAY),
        "month" => Some(MONTH),
        "year" | "yr" => Some(YEAR),
        _ => None,
    }
}

pub(super) fn is_time_unit(word: &str) -> bool {
    unit(word).is_some()
}

/// Not a piece of a code, of a range such as "2 or 3 days" or "an hour or two", or of "1 day 5".
fn stands_alone(t: &Tokens, start: usize, end: usize) -> bool {
    let before = back(start, 1);
    let attached = t.glued(start)
        && (t.is_alphanumeric(before)
            || matches!(t.get(before), "-" | "#" | "_" | "/" | "⁄" | "@")
            || currency::is_sign(t, before)
            || (matches!(t.get(before), "." | ":") && t.joins(before) && t.is_digits(before - 1)));
    let range = t.is_numeral(back(start, 2))
        && (matches!(t.get(before), "or" | "to" | "-") || t.phrase(back(start, 3), &["between"]).is_some());
    let continues = t.glued(end) && (t.is_alphanumeric(end) || matches!(t.get(end), "_" | "@"));
    let rest = numeral::read(t, t.skip(end, &["or", "and"]));
    let dangling =
        rest.is_some_and(|(_, after)| !t.is_content(after) && !currency::is_mark(t, after) && !t.joins(after));
    !(attached || range || continues || dangling)
}
