//! Places in an order: "3rd", "twenty-first", "second to last", "the next one".

use super::tokens::{Tokens, back};
use super::{Found, date, digits, duration, numeral};

/// The longest ordinal in words, in tokens.
const MAX_WORDS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ordinal {
    /// The first is 1.
    FromStart(i64),
    /// The last is 0.
    FromEnd(i64),
    /// The next is 1, and the previous -1.
    FromCurrent(i64),
}

/// Finds ordinals, but not the day of a date, a fraction, or the "first" of "first of all".
pub fn ordinals(text: &str) -> Vec<Found<Ordinal>> {
    let t = Tokens::new(text);
    let (mut found, mut at) = (Vec::new(), 0);
    while at < t.len() {
        let from_start = || read(&t, at).map(|(place, end)| (Ordinal::FromStart(place), end));
        let Some((value, end)) = from_end(&t, at)
            .map(|(place, end)| (Ordinal::FromEnd(place), end))
            .or_else(from_start)
            .or_else(|| from_current(&t, at))
        else {
            at = digits::read(&t, at).map_or(at + 1, |(_, end)| end);
            continue;
        };
        if is_place(&t, value, at, end) {
            found.push(Found { value, range: t.bytes(at..end) });
        }
        at = end;
    }
    found
}

/// The ordinal at `at`, in digits or in words, and the index after it.
pub(super) fn read(t: &Tokens, at: usize) -> Option<(i64, usize)> {
    let Some((value, end)) = digits::read(t, at) else { return spelled(t, at, false) };
    let is_ordinal = t.glued(end) && matches!(t.get(end), "st" | "nd" | "rd" | "th");
    Some((value.filter(|value| is_ordinal && value.is_integer())?.try_into().ok()?, end + 1))
}

/// An ordinal in words. A plural one names the parts of a fraction: "twenty-fifths".
pub(super) fn spelled(t: &Tokens, start: usize, is_plural: bool) -> Option<(i64, usize)> {
    let (mut total, mut group, mut limit) = (0, 0, i64::MAX);
    let mut at = t.skip(start, &["a"]);
    while at - start < MAX_WORDS {
        let name = t.get(at);
        let place = if is_plural { name.strip_suffix('s').and_then(word) } else { word(name) };
        let value = place.or_else(|| numeral::small(name)).or_else(|| numeral::scale(name).filter(|it| *it >= 100))?;
        let tens = group % 100;
        match value {
            1..100 if at == start + 1 && t.get(start) == "a" => return None,
            1..100 if tens == 0 || (tens >= 20 && tens % 10 == 0 && value < 10) => group += value,
            100 if group < 100 => group = group.max(1) * 100,
            101.. if value < limit && group < 1000 => (total, group, limit) = (total + group.max(1) * value, 0, value),
            _ => return None,
        }
        if place.is_some() {
            return Some((total + group, at + 1));
        }
        at = t.skip(at + 1, if value >= 100 { &["-", "and"] } else { &["-"] });
    }
    None
}

pub(super) fn word(word: &str) -> Option<i64> {
    match word {
        "first" => Some(1),
        "second" => Some(2),
        "third" => Some(3),
        "fifth" => Some(5),
        "eighth" | "eigth" => Some(8),
        "ninth" => Some(9),
        "twelfth" | "twelth" => Some(12),
        _ => match word.strip_suffix("ieth") {
            Some(stem) => numeral::small(&format!("{stem}y")),
            None => word.strip_suffix("th").and_then(|stem| numeral::small(stem).or_else(|| numeral::scale(stem))),
        },
    }
}

/// How many places before the last, and the index after the phrase.
fn from_end(t: &Tokens, at: usize) -> Option<(i64, usize)> {
    let last = |link: usize, links: &[&str]| {
        let link = t.skip_hyphen(link);
        let name = t.skip(t.skip_hyphen(t.skip(link, links)), &["the"]);
        let is_end = t.get(link) == "from" && matches!(t.get(name), "end" | "bottom");
        (is_end || t.get(name) == "last").then_some(name + 1)
    };
    match t.get(at) {
        "penultimate" => Some((1, at + 1)),
        "antepenultimate" => Some((2, at + 1)),
        "next" => Some((1, last(at + 1, &["to"])?)),
        "before" => Some((1, last(at + 1, &[])?)),
        "last" | "final" => {
            let but = t.skip_hyphen(at + 1);
            let count = t.skip_hyphen(but + 1);
            let but_some = numeral::small(t.get(count)).filter(|_| t.get(but) == "but");
            Some(but_some.map_or((0, at + 1), |some| (some, count + 1)))
        }
        _ => {
            let (place, end) = read(t, at).filter(|(place, _)| *place > 1)?;
            Some((place - 1, last(end, &["to", "from"])?))
        }
    }
}

fn from_current(t: &Tokens, at: usize) -> Option<(Ordinal, usize)> {
    let step = match t.get(at) {
        "next" | "following" => 1,
        "current" => 0,
        "previous" | "preceding" => -1,
        _ => return None,
    };
    // Not "what next" or "next to the lamp".
    let is_described = at == 0 || matches!(t.get(at - 1), "the" | "a" | "my") || t.is_content(at + 1);
    (is_described && t.get(at + 1) != "to").then_some((Ordinal::FromCurrent(step), at + 1))
}

fn is_place(t: &Tokens, place: Ordinal, start: usize, end: usize) -> bool {
    let (before, next) = (t.get(back(start, 1)), t.get(t.skip_hyphen(end)));
    let in_code = (t.glued(start) && (t.is_alphanumeric(start - 1) || matches!(before, "/" | "_" | "#")))
        || (t.glued(end) && t.is_alphanumeric(end));
    let is_idiom = matches!(next, "time" | "thing" | "name" | "class" | "hand" | "party" | "resort" | "thought")
        || t.phrase(end, &["of", "all"]).is_some();
    let is_meant = match place {
        Ordinal::FromEnd(_) | Ordinal::FromCurrent(_) => {
            !duration::is_time_unit(next) && next != "night" && date::weekday(next).is_none()
        }
        Ordinal::FromStart(place) => {
            let previous = back(start, 1 + usize::from(before == "-"));
            let is_fraction = t.is_word(start) && (t.is_numeral(previous) || matches!(before, "a" | "an"));
            // "First, a question", "let me check first", "per second".
            let opens = start == 0 && (end + 1 >= t.len() || next == "please" || (t.is_content(end) && next != "let"));
            let is_determined = matches!(before, "the" | "my" | "our" | "your" | "his" | "her" | "their" | "very");
            let is_clear = place > 2 || t.is_digits(start) || is_determined || opens;
            is_clear && !is_fraction && !date::is_part(t, start, end, place.into())
        }
    };
    is_meant && !in_code && !is_idiom
}
