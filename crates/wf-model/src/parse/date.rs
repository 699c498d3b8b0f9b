//! Calendar dates. One with no year, or whose day and month could be swapped, is not read.

use std::ops::Range;

use jiff::civil::Date;
use rust_decimal::Decimal;

use super::duration::{self, DAY, Span};
use super::tokens::{Tokens, back};
use super::{Found, emails, numeral, overlaps};

/// Finds dates such as "2026-03-03", "March 3rd, 2026", "25/03/2026", "yesterday" and "in 2 weeks".
pub(crate) fn dates(text: &str, today: Date) -> Vec<Found<Date>> {
    let t = Tokens::new(text);
    let addresses: Vec<_> = emails(text).into_iter().map(|email| email.range).collect();
    let mut spans = duration::spans(&t).into_iter().peekable();
    let mut found = Vec::new();
    let (mut at, mut floor) = (0, 0);
    while at < t.len() {
        while spans.next_if(|span| span.start < at).is_some() {}
        let reading = match spans.next_if(|span| span.start == at) {
            Some(span) => relative(&t, &span, today),
            None => None,
        };
        let reading =
            reading.or_else(|| anchor(&t, at, today).map(|(date, end)| (date.filter(|_| !is_base(&t, at)), at..end)));
        let Some((date, tokens)) = reading else {
            at += 1;
            continue;
        };
        let range = t.bytes(tokens.clone());
        if let Some(value) =
            date.filter(|_| tokens.start >= floor && stands_alone(&t, &tokens) && !overlaps(&addresses, &range))
        {
            found.push(Found { value, range });
        }
        (at, floor) = (tokens.end, tokens.end);
    }
    found
}

/// Whether a number is the day or the year of a date, complete or not.
pub(super) fn is_part(t: &Tokens, start: usize, end: usize, value: Decimal) -> bool {
    let after_month =
        |at| month(t.get(back(at, 1))).is_some() || (t.get(back(at, 1)) == "." && is_short_month(t, back(at, 2)));
    if year(t, start).is_some() && end == start + 1 {
        let day_end = if matches!(t.get(back(start, 1)), "," | "of") { start - 1 } else { start };
        return after_month(day_end)
            || (1..=3).any(|length| {
                after_month(back(day_end, length)) && day(t, day_end - length).is_some_and(|(_, end)| end == day_end)
            });
    }
    let name = t.skip(t.skip_hyphen(end), &["of"]);
    // "20 may be enough".
    let verb = t.typed(name) == "may" && matches!(t.get(name + 1), "be" | "have" | "not" | "i" | "do" | "work");
    value.is_integer() && value <= Decimal::from(31) && (after_month(start) || (month(t.get(name)).is_some() && !verb))
}

/// A date that is named outright, and the index after it.
fn anchor(t: &Tokens, at: usize, today: Date) -> Option<(Option<Date>, usize)> {
    let day_word = t.skip(at, &["the"]);
    let (days, end) = match t.get(at) {
        "today" | "tonight" => (0, at + 1),
        "yesterday" => (-1, at + 1),
        "tomorrow" => (1, at + 1),
        _ if t.phrase(day_word, &["day", "before", "yesterday"]).is_some() => (-2, day_word + 3),
        _ if t.phrase(day_word, &["day", "after", "tomorrow"]).is_some() => (2, day_word + 3),
        _ => return numeric(t, at).or_else(|| written(t, at)),
    };
    Some((add_days(today, days), end))
}

/// Whether another date is counted from this one in a way that was not understood: "two months from today".
fn is_base(t: &Tokens, at: usize) -> bool {
    let is_unit = |count| duration::is_time_unit(t.get(back(at, count)));
    matches!(t.get(back(at, 1)), "from" | "after" | "before" | "ago") && is_unit(2)
}

fn relative(t: &Tokens, span: &Span, today: Date) -> Option<(Option<Date>, Range<usize>)> {
    let before = t.get(back(span.start, 1));
    let start = span.start - usize::from(before == "in");
    let base = anchor(t, span.end + 1, today);
    let (sign, (base, end)) = match t.get(span.end) {
        "ago" => (
            -1,
            base.filter(|_| t.is_word(span.end + 1) && month(t.get(span.end + 1)).is_none())
                .unwrap_or((Some(today), span.end + 1)),
        ),
        "from" if t.get(span.end + 1) == "now" => (1, (Some(today), span.end + 2)),
        "from" | "after" => (1, base?),
        "before" => (-1, base?),
        _ if before == "in" => (1, (Some(today), span.end)),
        _ => return None,
    };
    // "Over a week ago", "Friday in a week".
    let vague = matches!(before, "than" | "over" | "under" | "within" | "least" | "most")
        || (before == "in" && t.get(back(start, 1)).len() > 5 && t.get(back(start, 1)).ends_with("day"));
    let exact = span.unit >= DAY && span.seconds % DAY == 0 && !vague;
    Some((base.filter(|_| exact).and_then(|base| add_days(base, sign * (span.seconds / DAY))), start..end))
}

fn numeric(t: &Tokens, at: usize) -> Option<(Option<Date>, usize)> {
    let separator = t.get(at + 1);
    if !(matches!(separator, "-" | "/" | ".") && t.get(at + 3) == separator && t.joins(at + 1) && t.joins(at + 3)) {
        return None;
    }
    let short = |at| t.get(at).parse::<i8>().ok().filter(|_| t.get(at).len() <= 2);
    let middle = short(at + 2)?;
    let (year, month, day) = match (year(t, at), year(t, at + 4)) {
        (Some(year), None) => (year, middle, short(at + 4)?),
        (None, Some(year)) => match short(at)? {
            first if first > 12 || first == middle => (year, middle, first),
            first if middle > 12 => (year, first, middle),
            _ => return Some((None, at + 5)),
        },
        _ => return None,
    };
    Some((Date::new(year, month, day).ok(), at + 5))
}

fn written(t: &Tokens, at: usize) -> Option<(Option<Date>, usize)> {
    let gap = |at| t.skip(at, &["-", "/", "."]);
    let (month, day, end) = if let Some(month) = month(t.get(at)) {
        let (day, end) = day(t, t.skip(gap(at + 1), &["the"]))?;
        (month, day, end)
    } else {
        let (day, end) = day(t, at)?;
        let name = t.skip(gap(end), &["of"]);
        (month(t.get(name))?, day, name + 1)
    };
    let last = t.skip(gap(end), &[",", "of"]);
    Some((Date::new(year(t, last)?, month, day).ok(), last + 1))
}

fn day(t: &Tokens, at: usize) -> Option<(i8, usize)> {
    if t.is_digits(at) {
        return Some((t.get(at).parse().ok()?, t.skip(at + 1, &["st", "nd", "rd", "th"])));
    }
    let single = |at| numeral::ordinal(t.get(at)).or_else(|| numeral::small(t.get(at)));
    let (first, next) = (single(at)?, t.skip_hyphen(at + 1));
    let (day, end) = match single(next) {
        Some(unit @ 1..=9) if first >= 20 => (first + unit, next + 1),
        _ => (first, at + 1),
    };
    Some((day.try_into().ok()?, end))
}

fn month(word: &str) -> Option<i8> {
    #[rustfmt::skip]
    const MONTHS: [&str; 12] = [
        "january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november",
        "december",
    ];
    if word.len() < 3 {
        return None;
    }
    let short = word.len() == 3 || word == "sept";
    (1..).zip(MONTHS).find(|(_, name)| *name == word || (short && name.starts_with(word))).map(|(month, _)| month)
}

fn is_short_month(t: &Tokens, at: usize) -> bool {
    t.get(at).len() <= 4 && month(t.get(at)).is_some()
}

/// Other runs of four digits are more likely something else.
fn year(t: &Tokens, at: usize) -> Option<i16> {
    t.get(at).parse().ok().filter(|year| (1800..2200).contains(year) && t.get(at).len() == 4)
}

fn add_days(date: Date, days: i64) -> Option<Date> {
    date.checked_add(jiff::Span::new().try_days(days).ok()?).ok()
}

/// Not a piece of a code such as "INV-2026-03-03-7", nor the end of "3-5 March 2026".
fn stands_alone(t: &Tokens, tokens: &Range<usize>) -> bool {
    let Range { start, end } = *tokens;
    let link = |at| matches!(t.get(at), "-" | "/" | "_") && t.joins(at);
    let point = |at, other| t.get(at) == "." && t.joins(at) && t.is_digits(other);
    let left = (t.glued(start) && (t.is_alphanumeric(start - 1) || t.get(start - 1) == "#"))
        || (t.is_digits(start) && (link(back(start, 1)) || point(back(start, 1), back(start, 2))));
    let time = t.get(end) == "t" && t.is_digits(end + 1);
    let right = (t.glued(end) && t.is_alphanumeric(end) && !time)
        || (t.is_digits(end - 1) && (link(end) || point(end, end + 1)));
    !left && !right
}
