//! Fractions: "3/4", "¾", "two fifths", "one over eight".

use rust_decimal::Decimal;

use super::numeral::{self, Reading};
use super::tokens::{Tokens, back};
use super::{currency, duration, ordinal, unit_names};

/// A fraction that stands by itself. One that leads to a scale, as in "half a million", is left to the numeral.
pub(super) fn read(t: &Tokens, at: usize) -> Option<Reading> {
    if let Some(end) = out_of(t, at) {
        return Some((None, end));
    }
    let (value, end) = written(t, at).or_else(|| spoken(t, at)).or_else(|| over(t, at))?;
    if numeral::scale(t.get(skip_of_a(t, end))).is_some() {
        return None;
    }
    // "The second half", the end of "an hour and a half", "on 3/4", "a quarter to five", "half of 80".
    let before = t.get(back(at, 1));
    let is_other = matches!(before, "the" | "first" | "second" | "other" | "last" | "and" | "this" | "my")
        || (t.is_digits(at) && matches!(before, "on" | "until" | "since"))
        || (t.get(end) == "of" && (end + 1..=end + 3).any(|at| t.is_numeral(at)))
        || (t.is_word(at) && matches!(t.get(end), "past" | "to") && t.is_numeral(end + 1));
    // "Two hundred forty fifths" may be 240/5 or 200/45.
    let splits = (at + 1..end - 1).any(|split| {
        numeral::scale(t.get(split - 1)).is_some() && ordinal::spelled(t, split, true).is_some_and(|it| it.1 == end)
    });
    Some((Some(value).filter(|_| !is_other && !splits), end))
}

/// A fraction below one, as it follows a whole number or leads to a scale.
pub(super) fn proper(t: &Tokens, at: usize) -> Option<(Decimal, usize)> {
    let spoken = || {
        let (count, end) = if t.get(at) == "a" { (1, at + 1) } else { numeral::below_hundred(t, at)? };
        parts(t, count.into(), end)
    };
    written(t, at).or_else(spoken).filter(|(value, _)| *value < Decimal::ONE)
}

/// Steps over the link in "half a kilo" and "a quarter of an hour".
pub(super) fn skip_of_a(t: &Tokens, at: usize) -> usize {
    t.skip_hyphen(t.skip(t.skip(t.skip_hyphen(at), &["of"]), &["a", "an"]))
}

pub(super) fn is_name(word: &str) -> bool {
    let singular = word.strip_suffix('s').unwrap_or(word);
    matches!(singular, "half" | "halve" | "quarter") || ordinal::word(singular).is_some_and(|place| place > 2)
}

pub(super) fn written(t: &Tokens, at: usize) -> Option<(Decimal, usize)> {
    let (top, bottom) = match t.get(at) {
        "½" => (1, 2),
        "⅓" => (1, 3),
        "⅔" => (2, 3),
        "¼" => (1, 4),
        "¾" => (3, 4),
        "⅕" => (1, 5),
        "⅖" => (2, 5),
        "⅗" => (3, 5),
        "⅘" => (4, 5),
        "⅙" => (1, 6),
        "⅚" => (5, 6),
        "⅛" => (1, 8),
        "⅜" => (3, 8),
        "⅝" => (5, 8),
        "⅞" => (7, 8),
        _ => return slashed(t, at),
    };
    Some((quotient(top.into(), bottom)?, at + 1))
}

/// "03/04", "3/4/2026" and "12/2026" are dates.
fn slashed(t: &Tokens, at: usize) -> Option<(Decimal, usize)> {
    let term = |at| t.get(at).parse::<i64>().ok().filter(|_| !t.get(at).starts_with('0'));
    if !matches!(t.get(at + 1), "/" | "⁄") || t.glued(at + 1) != t.glued(at + 2) {
        return None;
    }
    let (top, bottom) = (term(at)?, term(at + 2)?);
    let goes_on = t.get(at + 3) == "/" || (matches!(t.get(at + 3), "." | "," | ":") && t.joins(at + 3));
    let is_fraction = !goes_on && (bottom < 1000 || bottom % 10_000 == 0 || bottom == 1000) && (top, bottom) != (24, 7);
    Some((quotient(top.into(), bottom).filter(|_| is_fraction)?, t.skip(at + 3, &["rds", "ths"])))
}

fn spoken(t: &Tokens, at: usize) -> Option<(Decimal, usize)> {
    match t.get(at) {
        "half" => Some((Decimal::new(5, 1), at + 1)),
        "quarter" if skip_of_a(t, at + 1) > at + 1 => Some((Decimal::new(25, 2), at + 1)),
        word => {
            let counted = numeral::whole(t, at).and_then(|(count, end)| parts(t, count?, end));
            counted.or_else(|| parts(t, Decimal::ONE, at + 1).filter(|_| matches!(word, "a" | "an")))
        }
    }
}

/// `count` of the parts that are named at `at`. Their number must agree: "twenty fifth" is an ordinal.
fn parts(t: &Tokens, count: Decimal, at: usize) -> Option<(Decimal, usize)> {
    let (name, is_plural) = (t.skip(at, &["-"]), count != Decimal::ONE);
    let (size, end) = match (t.get(name), is_plural) {
        ("half", false) | ("halves", true) => (2, name + 1),
        ("quarter", false) | ("quarters", true) => (4, name + 1),
        _ => {
            let (size, end) = ordinal::spelled(t, name, is_plural)?;
            // "Two thirty seconds", "a third option", "one third party".
            let is_time = t.get(end - 1).starts_with("second") && (size == 2 || t.get(end - 2) != "-");
            let is_measure = currency::is_mark(t, end)
                || duration::is_time_unit(t.get(end))
                || numeral::scale(t.get(end)).is_some()
                || unit_names::read(t, end).is_some();
            let describes = !is_plural && name == at && t.is_content(end) && !is_measure;
            Some((size, end)).filter(|_| !is_time && !describes && size > 1)?
        }
    };
    // Digits go only with the everyday parts: "50 thousandths" is as likely a slip for "thousands".
    let is_usual = count.is_integer() && (size <= 16 || !t.is_digits(back(at, 1)));
    Some((quotient(count, size).filter(|_| is_usual)?, end))
}

/// The end of "4 out of 5", which is 4 as a rating and 0.8 as a share.
fn out_of(t: &Tokens, at: usize) -> Option<usize> {
    let link = numeral::whole(t, at).filter(|_| !currency::is_sign(t, back(at, 1)))?.1;
    let (_, end) = numeral::whole(t, t.phrase(link, &["out", "of"])?)?;
    Some(end)
}

/// Not "600 over 12 months", nor "$50 over 3".
fn over(t: &Tokens, at: usize) -> Option<(Decimal, usize)> {
    let (top, link) = numeral::whole(t, at)?;
    let (bottom, end) = numeral::whole(t, t.phrase(link, &["over"])?)?;
    let is_bare = !t.is_content(end) && !currency::is_sign(t, back(at, 1)) && !currency::is_mark(t, end);
    Some((top?.checked_div(bottom?).filter(|_| is_bare)?.normalize(), end))
}

fn quotient(top: Decimal, bottom: i64) -> Option<Decimal> {
    top.checked_div(bottom.into()).map(|value| value.normalize())
}
