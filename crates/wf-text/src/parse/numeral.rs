//! The grammar of an unsigned number in digits, words or both. Whether it is meant as a number is decided elsewhere.

use rust_decimal::Decimal;

use super::tokens::{Tokens, back};
use super::{currency, digits, fraction};

const HALF: Decimal = Decimal::from_parts(5, 0, 0, false, 1);
const QUARTER: Decimal = Decimal::from_parts(25, 0, 0, false, 2);

/// A value, or none if it overflows or has two readings, and the index after it.
pub(super) type Reading = (Option<Decimal>, usize);

pub(super) fn read(t: &Tokens, at: usize) -> Option<Reading> {
    let (value, end) = whole(t, at)?;
    // "Twelve fifty" is a price, a time or a year.
    let mut last = end;
    while small(t.get(back(last, 1))).is_some() && small(t.get(t.skip_hyphen(last))).is_some() {
        last = t.skip_hyphen(last) + 1;
    }
    let last = unread_tail(t, last).unwrap_or(last);
    Some(if last == end { (value, end) } else { (None, last) })
}

/// The same, whatever follows it.
pub(super) fn whole(t: &Tokens, at: usize) -> Option<Reading> {
    scaled(t, at, i64::MAX)
}

/// The end of a fraction that the grammar leaves over, as in "three and seven fifths". Three alone would be wrong.
fn unread_tail(t: &Tokens, at: usize) -> Option<usize> {
    if t.get(at) == "point" {
        return simple(t, at + 1).map(|(_, end)| end);
    }
    let name = t.skip_hyphen(below_hundred(t, t.phrase(at, &["and"])?)?.1);
    fraction::is_name(t.get(name)).then_some(name + 1)
}

/// The end of "two and three quarters" or "two-and-a-half".
pub(super) fn and_fraction(t: &Tokens, at: usize) -> Option<(Decimal, usize)> {
    let start = t.skip_hyphen(t.phrase(t.skip_hyphen(at), &["and"])?);
    // "Two and half", but not "two and half of them".
    let is_half = t.get(start) == "half" && !matches!(t.get(start + 1), "of" | "a" | "an" | "the");
    if is_half { Some((HALF, start + 1)) } else { fraction::proper(t, start) }
}

/// A number built on scales smaller than `limit`: "two million", then "three hundred thousand", then "and five".
fn scaled(t: &Tokens, at: usize, limit: i64) -> Option<Reading> {
    let (mut value, mut end) = simple(t, at)?;
    if let Some(size) = abbreviation(t, at, end).filter(|size| *size < limit) {
        return Some((times(value, size), end + 1));
    }
    let mut reached = 1;
    while let Some(size) = scale(t.get(t.skip_hyphen(end))).filter(|size| reached < *size && *size < limit) {
        (value, end, reached) = (times(value, size), t.skip_hyphen(end) + 1, size);
        // The half of "a billion and a half million" has a scale of its own.
        let is_scaled = |after| scale(t.get(fraction::skip_of_a(t, after))).is_some_and(|next| next < size);
        if let Some((part, after)) = and_fraction(t, end).filter(|(_, after)| !is_scaled(*after)) {
            // "A million and a half" is half a million more. What "a thousand and two fifths" adds is not clear.
            let part = match size {
                100 => Some(part),
                _ => times(Some(part), size).filter(|_| part == HALF || size != 1_000),
            };
            (value, end) = (plus(value, part), after);
        } else if let Some((rest, after)) = remainder(t, end, size) {
            (value, end) = (plus(value, Some(rest)), after);
        }
    }
    // "Two hundred K".
    if reached == 100 && t.get(end) == "k" && limit > 1_000 {
        (value, end) = (times(value, 1_000), end + 1);
    }
    Some((value, end))
}

fn remainder(t: &Tokens, at: usize, size: i64) -> Option<(Decimal, usize)> {
    let start = t.skip(t.skip_hyphen(at), &["and", ","]);
    // A scale right after another multiplies it: "a hundred thousand".
    if size < 100 || scale(t.get(start)).is_some() {
        return None;
    }
    let (value, end) = scaled(t, start, size)?;
    let value = value.filter(|value| *value < size.into())?;
    let next = t.get(t.skip_hyphen(end));
    // In "between one hundred and two hundred", the two begins another number.
    let restarts = scale(next) == Some(size) || (size > 100 && scale(next).is_some()) || next == "k";
    let apart = value < Decimal::ONE_HUNDRED && (t.get(at) == "," || (t.is_digits(start) && start == at));
    (!restarts && !apart).then_some((value, end))
}

/// What can stand before a scale.
fn simple(t: &Tokens, at: usize) -> Option<Reading> {
    let (value, end) =
        share_of_scale(t, at).or_else(|| digits::read(t, at)).or_else(|| words(t, at)).or_else(|| implied(t, at))?;
    Some(and_fraction(t, end).map_or((value, end), |(part, after)| (plus(value, Some(part)), after)))
}

fn words(t: &Tokens, at: usize) -> Option<Reading> {
    let (whole, end) = if t.get(at) == "point" { (0, at) } else { below_hundred(t, at)? };
    let digit = |at| if t.get(at) == "oh" { Some(0) } else { small(t.get(at)).filter(|digit| *digit < 10) };
    if t.get(end) != "point" {
        return Some((Some(whole.into()), end));
    }
    let mut part: String = (end + 1..).map_while(digit).map(|digit| digit.to_string()).collect();
    let mut after = end + 1 + part.len();
    if part.is_empty() {
        let Some((value, next)) = below_hundred(t, after) else {
            return (end > at).then_some((Some(whole.into()), end));
        };
        (part, after) = (value.to_string(), next);
    }
    // A bare "point five" may be an item of a list.
    Some((
        Decimal::from_str_exact(&format!("{whole}.{part}"))
            .ok()
            .filter(|_| end > at || matches!(t.get(back(at, 1)), "hundred" | "oh") || (at == 0 && after == t.len())),
        after,
    ))
}

pub(super) fn below_hundred(t: &Tokens, at: usize) -> Option<(i64, usize)> {
    let first = small(t.get(at))?;
    let next = t.skip(at + 1, &["-"]);
    Some(match small(t.get(next)) {
        Some(unit @ 1..=9) if first >= 20 => (first + unit, next + 1),
        _ => (first, at + 1),
    })
}

/// The count in "half a million" and "three quarters of a billion".
fn share_of_scale(t: &Tokens, at: usize) -> Option<Reading> {
    let (share, end) = match t.get(at) {
        "half" => (HALF, at + 1),
        "quarter" => (QUARTER, at + 1),
        _ => fraction::proper(t, at)?,
    };
    let end = fraction::skip_of_a(t, end);
    scale(t.get(end)).map(|_| (Some(share), end))
}

/// The count in "a dozen" and a bare "hundred".
fn implied(t: &Tokens, at: usize) -> Option<Reading> {
    let end = match t.get(at) {
        "a" => at + 1,
        "hundred" | "thousand" | "million" | "billion" | "trillion" | "dozen" => at,
        _ => return None,
    };
    // "A grand total" is no thousand.
    scale(t.get(end)).filter(|_| t.get(end) != "grand" || !t.is_content(end + 1))?;
    let vague =
        end == at && matches!(t.get(back(at, 1)), "few" | "couple" | "several" | "many" | "some" | "per" | "of" | "s");
    let part = fraction::is_name(t.get(back(at, if t.get(back(at, 1)) == "of" { 2 } else { 1 })));
    Some(((!vague && !part).then_some(Decimal::ONE), end))
}

/// Away from a currency, "5m" is metres and "2b" a flat. "5M" and "1.2b" are neither.
fn abbreviation(t: &Tokens, at: usize, end: usize) -> Option<i64> {
    let money = || currency::is_sign(t, back(at, 1)) || currency::is_mark(t, end + 1);
    let size = match t.get(end) {
        "k" => 1_000,
        "mn" | "mln" | "mil" => 1_000_000,
        "bn" | "bln" | "bil" => 1_000_000_000,
        "tln" | "tril" => 1_000_000_000_000,
        "tn" if money() => 1_000_000_000_000,
        "m" | "mm" if money() => 1_000_000,
        "m" if t.is_capitals(end) => 1_000_000,
        "b" if money() || (t.glued(end) && t.get(back(end, 2)) == ".") => 1_000_000_000,
        _ => return None,
    };
    Some(size).filter(|_| t.is_digits(back(end, 1)) || size == 1_000 || t.get(end) == "mil")
}

pub(super) fn small(word: &str) -> Option<i64> {
    #[rustfmt::skip]
    const UNITS: [&str; 20] = [
        "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve",
        "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen",
    ];
    const TENS: [&str; 8] = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];
    if !matches!(word.len(), 3..=9) {
        return None;
    }
    let word = match word {
        "fourty" => "forty",
        "ninty" => "ninety",
        "nought" | "naught" => "zero",
        word => word,
    };
    (0..).zip(UNITS).chain((20..).step_by(10).zip(TENS)).find(|(_, name)| *name == word).map(|(value, _)| value)
}

pub(super) fn scale(word: &str) -> Option<i64> {
    match word {
        "dozen" | "dozens" | "doz" | "dozs" => Some(12),
        "hundred" | "hundreds" => Some(100),
        "thousand" | "thousands" | "grand" => Some(1_000),
        "lakh" | "lakhs" => Some(100_000),
        "million" | "millions" => Some(1_000_000),
        "crore" | "crores" => Some(10_000_000),
        "billion" | "billions" => Some(1_000_000_000),
        "trillion" | "trillions" => Some(1_000_000_000_000),
        _ => None,
    }
}

fn times(value: Option<Decimal>, size: i64) -> Option<Decimal> {
    value?.checked_mul(size.into()).map(|product| product.normalize())
}

fn plus(a: Option<Decimal>, b: Option<Decimal>) -> Option<Decimal> {
    a?.checked_add(b?)
}
