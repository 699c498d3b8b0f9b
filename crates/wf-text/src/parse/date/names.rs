//! The names of months, weekdays, days and years.

use crate::parse::tokens::Tokens;
use crate::parse::{numeral, ordinal};

pub(super) fn month(word: &str) -> Option<i8> {
    #[rustfmt::skip]
    const MONTHS: [&str; 12] = [
        "january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november",
        "december",
    ];
    let short = word.len() == 3 || word == "sept";
    (1..).zip(MONTHS).find(|(_, name)| *name == word || (short && name.starts_with(word))).map(|(month, _)| month)
}

/// Monday is 0.
pub(in crate::parse) fn weekday(word: &str) -> Option<i8> {
    Some(match word {
        "monday" | "mon" => 0,
        "tuesday" | "tue" | "tues" => 1,
        "wednesday" | "wed" | "weds" => 2,
        "thursday" | "thu" | "thur" | "thurs" => 3,
        "friday" | "fri" => 4,
        "saturday" | "sat" => 5,
        "sunday" | "sun" => 6,
        _ => return None,
    })
}

/// How many weeks, months or years away "next" and its like are.
pub(super) fn step(word: &str) -> Option<i64> {
    match word {
        "last" | "previous" => Some(-1),
        "this" | "current" => Some(0),
        "next" => Some(1),
        _ => None,
    }
}

/// A day of the month, and the index after it.
pub(super) fn day(t: &Tokens, at: usize) -> Option<(i8, usize)> {
    let (day, end) = match t.is_digits(at) {
        true => (t.get(at).parse().ok().filter(|_| t.get(at).len() <= 2)?, t.skip(at + 1, &["st", "nd", "rd", "th"])),
        false => ordinal::spelled(t, at, false).or_else(|| numeral::below_hundred(t, at))?,
    };
    Some((day.try_into().ok().filter(|day| (1..=31).contains(day))?, end))
}

/// Other runs of four digits are more likely something else.
pub(in crate::parse) fn year(t: &Tokens, at: usize) -> Option<i16> {
    t.get(at).parse().ok().filter(|year| (1800..2200).contains(year) && t.get(at).len() == 4)
}

/// "Nineteen eighty-four", "twenty oh five", "two thousand and six".
pub(super) fn spoken_year(t: &Tokens, at: usize) -> Option<(i16, usize)> {
    let in_halves = || {
        let century = numeral::small(t.get(at)).filter(|century| (19..=20).contains(century))?;
        let rest = t.skip(t.skip_hyphen(at + 1), &["oh"]);
        let (year, end) = numeral::below_hundred(t, rest)?;
        ((year < 10) == (t.get(rest - 1) == "oh")).then_some((century * 100 + year, end))
    };
    let in_full = || {
        let (year, end) = numeral::read(t, at).filter(|_| t.is_word(at))?;
        Some((year.filter(|year| year.is_integer())?.try_into().ok()?, end))
    };
    let (year, end) = in_halves().or_else(in_full)?;
    Some((year.try_into().ok().filter(|year| (1900..2100).contains(year) && !t.is_counted(end))?, end))
}

/// The month and day of a feast that does not move, and the index after its name.
pub(super) fn holiday(t: &Tokens, at: usize) -> Option<(i8, i8, usize)> {
    let possessive = |at| t.phrase(at, &["'", "s"]).unwrap_or(at);
    let (day, eve, end) = match (t.get(at), t.get(at + 1)) {
        ("christmas" | "xmas", _) => ((12, 25), Some((12, 24)), at + 1),
        ("new", "year" | "years") if matches!(t.get(possessive(at + 2)), "day" | "eve") => {
            ((1, 1), Some((12, 31)), possessive(at + 2))
        }
        ("boxing", "day") => ((12, 26), None, at + 1),
        ("halloween", _) => ((10, 31), None, at + 1),
        ("valentine" | "valentines", _) if t.get(possessive(at + 1)) == "day" => ((2, 14), None, possessive(at + 1)),
        _ => return None,
    };
    let ((month, day), end) = match t.get(end) {
        "eve" => (eve?, end + 1),
        _ => (day, t.skip(end, &["day"])),
    };
    // "A Christmas present".
    (!t.is_counted(end) || step(t.get(end)).is_some()).then_some((month, day, end))
}
