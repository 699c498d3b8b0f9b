//! Times of day: "9am", "21:30", "half past six in the evening", and parts of the day such as "the afternoon".

use std::ops::{Bound, RangeInclusive};

use rust_decimal::prelude::ToPrimitive;
use wf_lang::Type;

use super::numeral;
use super::tokens::{Tokens, back};
use super::{Found, Setting, overlaps, ranges};

const HOUR: i64 = 3_600;
const HALF_DAY: i64 = 12 * HOUR;
const DAY: i64 = 24 * HOUR;

/// In seconds since midnight.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum TimeOfDay {
    Exact(i64),
    /// This time, or twelve hours later.
    EitherHalf(i64),
    /// As that, for a number that may as well be no time: "at 9".
    Bare(i64),
    /// It names a zone, which may not be the workflow's.
    Zoned(i64),
    Part(RangeInclusive<i64>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Half {
    First,
    Second,
    /// "Two at night" is in the first, and "ten at night" in the second.
    Night,
}

/// What a clock shows.
struct Face {
    hour: i64,
    /// Negative in "ten to six".
    seconds: i64,
    /// Its form shows it to be a time.
    is_marked: bool,
    end: usize,
}

pub(super) fn times(text: &str) -> Vec<Found<TimeOfDay>> {
    let t = &Tokens::new(text);
    let mut parts = (0..t.len()).filter_map(|at| part_of_day(t, at)).map(|(half, _)| half);
    // In "tomorrow morning at 9", it tells which 9 is meant.
    let only_part = parts.next().filter(|first| parts.all(|other| other == *first));
    let (mut found, mut at) = (Vec::new(), 0);
    while at < t.len() {
        let (value, end) = match (time_at(t, at, only_part), part_of_day(t, at)) {
            (Some((time, end)), _) => (Some(time), end),
            (None, Some((_, hours))) => (Some(TimeOfDay::Part(hours.start() * HOUR..=hours.end() * HOUR - 1)), at + 1),
            (None, None) => (None, at + 1),
        };
        found.extend(value.map(|value| Found { value, range: t.bytes(at..end) }));
        at = end;
    }
    if found.iter().any(|it| matches!(it.value, TimeOfDay::Exact(_))) {
        found.retain(|it| !matches!(it.value, TimeOfDay::Part(_)));
    }
    found
}

/// The stretches of a day that each phrase allows, in seconds since midnight: "9am", "the evening", "before noon".
pub fn stretches_of_day(text: &str, setting: Setting) -> Vec<Found<Vec<RangeInclusive<i64>>>> {
    let end = |bound: Bound<rust_decimal::Decimal>, inwards: i64, open: i64| match bound {
        Bound::Included(end) => end.to_i64(),
        Bound::Excluded(end) => Some(end.to_i64()? + inwards),
        Bound::Unbounded => Some(open),
    };
    let stretch = |find: super::Find<super::Interval>| {
        let interval = find.value.ok()?;
        Some(Found { value: vec![end(interval.min, 1, 0)?..=end(interval.max, -1, DAY)?], range: find.range })
    };
    let mut found: Vec<_> = ranges(text, &Type::Time, setting).into_iter().filter_map(stretch).collect();
    let taken: Vec<_> = found.iter().map(|it| it.range.clone()).collect();
    for time in times(text).into_iter().filter(|it| !overlaps(&taken, &it.range)) {
        let value = match time.value {
            TimeOfDay::Exact(second) | TimeOfDay::Zoned(second) => vec![second..=second],
            TimeOfDay::EitherHalf(second) => vec![second..=second, second + HALF_DAY..=second + HALF_DAY],
            TimeOfDay::Part(seconds) => vec![seconds],
            TimeOfDay::Bare(_) => continue,
        };
        found.push(Found { value, range: time.range });
    }
    found.sort_by_key(|it| it.range.start);
    found
}

/// With the hours at which it begins and ends.
fn part_of_day(t: &Tokens, at: usize) -> Option<(Half, RangeInclusive<i64>)> {
    let before = t.get(back(at, 1));
    let is_greeting = before == "good" || matches!(before, "" | "\n") && matches!(t.get(at.wrapping_add(1)), "," | "!");
    match t.get(at) {
        _ if is_greeting => None,
        "morning" | "mornings" => Some((Half::First, 5..=12)),
        "afternoon" | "afternoons" => Some((Half::Second, 12..=17)),
        "evening" | "evenings" => Some((Half::Second, 17..=24)),
        "tonight" => Some((Half::Night, 17..=24)),
        // "A night" and "one night" are a stay.
        "night" if matches!(before, "at" | "the" | "late") || super::date::weekday(before).is_some() => {
            Some((Half::Night, 21..=24))
        }
        _ => None,
    }
}

fn time_at(t: &Tokens, at: usize, only_part: Option<Half>) -> Option<(TimeOfDay, usize)> {
    match t.get(at) {
        "noon" | "midday" => return Some((TimeOfDay::Exact(HALF_DAY), at + 1)),
        "midnight" => return Some((TimeOfDay::Exact(0), at + 1)),
        // The end of a code, a date or an amount.
        _ if t.glued(at)
            && (t.is_alphanumeric(at - 1) || t.joins(at - 1) && t.get(at - 1) != "-" || t.get(at - 1) == "$") =>
        {
            return None;
        }
        _ => {}
    }
    let face = relative(t, at).or_else(|| plain(t, at))?;
    let (half, end) = half_after(t, face.end).unzip();
    let end = end.unwrap_or(face.end);
    let is_alone = at == 0 && matches!(t.get(end), "" | ".");
    let is_led = matches!(t.get(back(at, 1)), "at" | "around" | "by")
        || t.is_digits(at) && part_of_day(t, back(at, 1)).is_some();
    let is_counting =
        t.is_counted(end) && part_of_day(t, end).is_none() || t.joins(end) || t.glued(end) && t.is_alphanumeric(end);
    let is_marked = face.is_marked || half.is_some();
    if !is_marked && (!is_alone && !is_led || is_counting) {
        return None;
    }
    let is_of_24 = face.hour == 0 || face.hour > 12 || face.is_marked && t.get(at).starts_with('0');
    let hour = match half.or(only_part) {
        _ if is_of_24 && !is_marked => return None,
        Some(Half::First) if half.is_some() && face.hour > 12 => return None,
        Some(Half::Second) if half.is_some() && (1..12).contains(&face.hour) => face.hour + 12,
        _ if is_of_24 => face.hour,
        Some(Half::First) => face.hour % 12,
        Some(Half::Night) if face.hour % 12 < 5 => face.hour % 12,
        Some(Half::Second | Half::Night) => face.hour % 12 + 12,
        None => {
            let second = (face.hour * HOUR + face.seconds).rem_euclid(HALF_DAY);
            return Some((if is_marked { TimeOfDay::EitherHalf(second) } else { TimeOfDay::Bare(second) }, end));
        }
    };
    let second = (hour * HOUR + face.seconds).rem_euclid(DAY);
    Some(if is_zone(t, end) { (TimeOfDay::Zoned(second), end + 1) } else { (TimeOfDay::Exact(second), end) })
}

fn is_zone(t: &Tokens, at: usize) -> bool {
    let word = t.get(at);
    matches!(word, "utc" | "gmt" | "cet" | "cest" | "bst" | "ist" | "eastern" | "central" | "pacific" | "mountain")
        || word.strip_prefix(['e', 'c', 'm', 'p']).is_some_and(|rest| matches!(rest, "t" | "st" | "dt"))
}

/// A number below a hundred, and the index after it.
fn small(t: &Tokens, at: usize) -> Option<(i64, usize)> {
    if t.is_digits(at) {
        return t.get(at).parse().ok().filter(|_| t.get(at).len() <= 2).map(|number| (number, at + 1));
    }
    let (tens, next) = (numeral::small(t.get(at))?, t.skip_hyphen(at + 1));
    let ones = numeral::small(t.get(next)).filter(|ones| tens >= 20 && *ones < 10);
    Some(ones.map_or((tens, at + 1), |ones| (tens + ones, next + 1)))
}

/// "9", "9:30", "21:30:15", "9.30 pm", "nine thirty pm", "nine o'clock".
fn plain(t: &Tokens, at: usize) -> Option<Face> {
    let (hour, mut end) = small(t, at).filter(|(hour, _)| *hour < 24)?;
    let sixtieths = |at: usize, marks: &[&str]| {
        let is_joined = marks.contains(&t.get(at)) && t.joins(at) && t.is_digits(at + 1) && t.get(at + 1).len() == 2;
        small(t, at + 1).filter(|(count, _)| is_joined && *count < 60)
    };
    let (mut seconds, mut is_marked) = (0, false);
    if let Some((minutes, next)) = sixtieths(end, &[":", "."]) {
        is_marked = t.get(end) == ":";
        let (more, next) = sixtieths(next, &[":"]).unwrap_or((0, next));
        (seconds, end) = (minutes * 60 + more, next);
    } else if let Some((minutes, next)) =
        small(t, t.skip_hyphen(end)).filter(|it| t.is_word(at) && (10..60).contains(&it.0))
    {
        (seconds, end) = (minutes * 60, next);
    }
    let clock = t.skip(t.skip(end, &["o"]), &["'", "\""]);
    if matches!(t.get(clock), "clock" | "oclock") {
        (is_marked, end) = (true, clock + 1);
    }
    Some(Face { hour, seconds, is_marked, end })
}

/// "Half past nine", "a quarter to 6", "ten past nine".
fn relative(t: &Tokens, at: usize) -> Option<Face> {
    let (minutes, link) = match t.get(at) {
        "half" => (30, at + 1),
        "quarter" => (15, at + 1),
        _ => small(t, at).map(|(minutes, end)| (minutes, t.skip(end, &["minutes"])))?,
    };
    // "5 to 6" is as likely a range.
    let sign = match t.get(link) {
        "past" => 1,
        "to" if t.get(at) == "quarter" || t.get(back(link, 1)) == "minutes" => -1,
        _ => return None,
    };
    let face = plain(t, link + 1).filter(|face| face.seconds == 0 && minutes < 60)?;
    Some(Face { seconds: sign * minutes * 60, is_marked: true, ..face })
}

/// "pm", "p.m.", "in the morning", "at night".
fn half_after(t: &Tokens, at: usize) -> Option<(Half, usize)> {
    let dotted = |letter| t.phrase(at, &[letter, ".", "m"]).map(|end| t.skip(end, &["."]));
    let written = |word, letter| t.phrase(at, &[word]).or_else(|| dotted(letter));
    let named = t.skip(t.skip(at, &["in", "at", "this"]), &["the"]);
    // In "I have 2 am I right", it is the verb.
    let morning = written("am", "a").filter(|end| t.glued(at) || t.get(*end) != "i" || t.get(end + 1) == "'");
    (morning.map(|end| (Half::First, end))).or_else(|| written("pm", "p").map(|end| (Half::Second, end))).or_else(
        || part_of_day(t, named).filter(|_| named > at || t.get(at) == "tonight").map(|(half, _)| (half, named + 1)),
    )
}
