//! Comparisons and ranges: "under $500", "at least 16 GB", "20-30", "before Friday", "next week".

mod cues;
mod ends;
mod pair;

use std::ops::{Bound, Range};

use rust_decimal::Decimal;
use wf_engine::Doubt;
use wf_lang::Type;

use super::points::{Point, points};
use super::tokens::{Tokens, back};
use super::{Find, Setting, duration, numeral, overlaps};
use cues::Cue;
use ends::{End, Ends};

/// Each end is read several times, so a text with more numerals than this is not searched.
const MAX_NUMERALS: usize = 128;

/// The values that a phrase allows. An end is a number, an amount, a quantity in its type's unit, seconds, or days
/// since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub min: Bound<Decimal>,
    pub max: Bound<Decimal>,
}

/// A range and its tokens.
struct Part {
    value: Result<Interval, Doubt>,
    tokens: Range<usize>,
    is_distinctive: bool,
    is_converted: bool,
}

/// Finds the ranges whose ends are of type `ty`.
///
/// A day or a period is a range by itself. A lone number may be a limit or a target, so it is ambiguous.
pub fn ranges(text: &str, ty: &Type, setting: Setting) -> Vec<Find<Interval>> {
    let ends = Ends::new(text, ty, setting);
    let t = &ends.t;
    if (0..t.len()).filter(|at| t.is_numeral(*at) || numeral::scale(t.get(*at)).is_some()).count() > MAX_NUMERALS {
        return Vec::new();
    }
    let values = points(text, ty, setting, None);
    let is_foreign = values.iter().any(|it| matches!(it.value, Err(Doubt::Currency)));
    let values: Vec<End> = (values.into_iter())
        .map(|it| End { value: it.value, tokens: t.covering(&it.range), is_distinctive: it.is_distinctive })
        .collect();
    // The "before" of "the day before yesterday" compares nothing.
    let insides: Vec<_> =
        values.iter().map(|it| it.tokens.start + 1..it.tokens.end).filter(|it| !it.is_empty()).collect();
    let free = || (0..t.len()).filter(|at| !overlaps(&insides, &(*at..at + 1)));

    let pairs = scan(free(), |at, floor| pair::read(&ends, at, floor).map(|pair| unqualified(&ends, pair, floor)));
    let compared = scan(free(), |at, floor| leading(&ends, at, floor).or_else(|| trailing(&ends, at, floor)));
    let mut parts = joined(t, beside(pairs, compared));
    if ends.is_date() || parts.is_empty() {
        // "The end of March" can close a range, and by itself is a stretch of no known length.
        let is_vague = |value: &End| matches!(t.get(value.tokens.start), "end" | "start" | "beginning");
        parts = beside(
            parts,
            values.into_iter().filter(|value| !is_vague(value)).map(|value| lone(&ends, value)).collect(),
        );
    }
    let find = |part: Part| Find {
        value: match part.tokens.end {
            _ if is_foreign => Err(Doubt::Currency),
            end if cues::is_turned_down(t, end) || (ends.is_date() && has_length(t, end)) => Err(Doubt::Ambiguous),
            _ => part.value,
        },
        range: t.bytes(part.tokens),
        is_distinctive: part.is_distinctive,
    };
    parts.into_iter().map(find).collect()
}

/// "From Friday for a week" ends on a day that depends on whether nights or days are counted.
fn has_length(t: &Tokens, at: usize) -> bool {
    let is_unit = |word| duration::is_time_unit(word) || matches!(word, "night" | "nights");
    t.get(at) == "for" && (at + 2..=at + 4).any(|at| is_unit(t.get(at)))
}

/// `read` gets a token, and the first token that no range has taken.
fn scan(tokens: impl Iterator<Item = usize>, read: impl Fn(usize, usize) -> Option<Part>) -> Vec<Part> {
    let mut parts: Vec<Part> = Vec::new();
    for at in tokens {
        let floor = parts.last().map_or(0, |part| part.tokens.end);
        if at >= floor {
            parts.extend(read(at, floor).filter(|part| part.tokens.start >= floor));
        }
    }
    parts
}

/// All of `parts`, and those of `others` that overlap none of them.
fn beside(mut parts: Vec<Part>, others: Vec<Part>) -> Vec<Part> {
    let taken: Vec<_> = parts.iter().map(|part| part.tokens.clone()).collect();
    parts.extend(others.into_iter().filter(|other| !overlaps(&taken, &other.tokens)));
    parts.sort_by_key(|part| part.tokens.start);
    parts
}

/// "Not between 2 and 3" is two ranges, and "under 20-30" has no clear end.
fn unqualified(ends: &Ends, part: Part, floor: usize) -> Part {
    let (t, start) = (&ends.t, part.tokens.start);
    let is_compared = (start.saturating_sub(2)..start).any(|at| {
        let cue = cues::leading(t, at, ends.is_date());
        cue.is_some_and(|(_, end)| end == start) && !matches!(t.get(start - 1), "budget" | "within" | "=")
    });
    let is_negated = cues::negation(t, start, floor).is_some();
    if is_compared || is_negated { Part { value: Err(Doubt::Ambiguous), ..part } } else { part }
}

/// "Under 500", "no more than 3".
fn leading(ends: &Ends, at: usize, floor: usize) -> Option<Part> {
    let t = &ends.t;
    let (mut cue, next) = cues::leading(t, at, ends.is_date())?;
    let mut end = ends.starting(next, "", ends.lean(next))?;
    if let Some(after) =
        cues::or_equal(t, end.tokens.end).filter(|after| ends.starting(*after, "", ends.lean(at)).is_none())
    {
        (cue, end.tokens.end) = (cue.or_equal(), after);
    }
    // "Equal to 5 or more".
    if let Some((wider, after)) = cues::trailing(t, end.tokens.end, ends.is_date()).filter(|_| cue == Cue::Exactly) {
        (cue, end.tokens.end) = (wider, after);
    }
    end.tokens.start = at;
    let mut part = compared(cue, end);
    if let Some(negation) = cues::negation(t, at, floor) {
        let is_reversible = negation.is_direct && matches!(cue, Cue::Below | Cue::Above);
        part.value = part.value.and_then(|it| if is_reversible { Ok(it.opposite()) } else { Err(Doubt::Ambiguous) });
        part.tokens.start = negation.start;
    }
    Some(part)
}

/// "500 or less", "3 bedrooms or more".
fn trailing(ends: &Ends, at: usize, floor: usize) -> Option<Part> {
    let (t, lean) = (&ends.t, ends.lean(at));
    let (cue, after) = cues::trailing(t, at, ends.is_date())?;
    // In "5 and under 9" the comparison belongs to the 9.
    if ends.starting(after, "", lean).is_some() {
        return None;
    }
    let is_apart = t.is_counted(back(at, 1)) || t.get(back(at, 1)) == ",";
    let end =
        ends.ending(at, floor, "", lean).or_else(|| ends.ending(back(at, 1), floor, "", lean).filter(|_| is_apart))?;
    let tokens = end.tokens.start..after;
    Some(unqualified(ends, compared(cue, End { tokens, ..end }), floor))
}

fn lone(ends: &Ends, value: End) -> Part {
    match ends.is_date() {
        true => {
            // "Around Friday" and "to Friday" are not Friday alone, nor is the rest of a range that was not read.
            let (t, Range { start, end }) = (&ends.t, value.tokens.clone());
            let before = t.get(back(start, 1 + usize::from(t.get(back(start, 1)) == "the")));
            let is_link = |word| matches!(word, "to" | "-" | "through" | "until" | "till" | "between" | "or");
            let is_loose = is_link(before) || is_link(t.get(end)) || matches!(before, "around" | "about" | "of");
            let value = if is_loose { End { value: Err(Doubt::Ambiguous), ..value } } else { value };
            unqualified(ends, compared(Cue::Exactly, value), 0)
        }
        false => Part {
            value: value.value.and(Err(Doubt::Ambiguous)),
            tokens: value.tokens,
            is_distinctive: false,
            is_converted: false,
        },
    }
}

fn compared(cue: Cue, end: End) -> Part {
    let is_converted = end.value.as_ref().is_ok_and(|point| point.is_converted);
    let interval = |Point { first, last, .. }| match cue {
        Cue::Below => Interval { min: Bound::Unbounded, max: Bound::Excluded(first) },
        Cue::AtMost => Interval { min: Bound::Unbounded, max: Bound::Included(last) },
        Cue::Above => Interval { min: Bound::Excluded(last), max: Bound::Unbounded },
        Cue::AtLeast => Interval { min: Bound::Included(first), max: Bound::Unbounded },
        Cue::Exactly => Interval { min: Bound::Included(first), max: Bound::Included(last) },
    };
    Part { value: end.value.map(interval), tokens: end.tokens, is_distinctive: end.is_distinctive, is_converted }
}

/// Makes one range of "over 10 but under 20".
fn joined(t: &Tokens, parts: Vec<Part>) -> Vec<Part> {
    let mut joined: Vec<Part> = Vec::new();
    for part in parts {
        let both = joined.last().and_then(|first| {
            let link = t.skip(t.skip(first.tokens.end, &[","]), &["and", "but", "yet", "&"]);
            let both = first.value.as_ref().ok()?.meet(*part.value.as_ref().ok()?)?;
            // The 2 of "over 2 and under 3 lb" is not in the slot's unit.
            let is_mixed = first.is_distinctive != part.is_distinctive && (first.is_converted || part.is_converted);
            (link == part.tokens.start).then_some(if is_mixed { Err(Doubt::Ambiguous) } else { Ok(both) })
        });
        match (both, joined.last_mut()) {
            (Some(value), Some(first)) => {
                (first.value, first.tokens.end) = (value, part.tokens.end);
                first.is_distinctive |= part.is_distinctive;
            }
            _ => joined.push(part),
        }
    }
    joined
}

impl Interval {
    /// Everything on the other side of its one end.
    fn opposite(self) -> Interval {
        let other_side = |bound| match bound {
            Bound::Included(end) => Bound::Excluded(end),
            Bound::Excluded(end) => Bound::Included(end),
            Bound::Unbounded => Bound::Unbounded,
        };
        Interval { min: other_side(self.max), max: other_side(self.min) }
    }

    /// What a lower and an upper limit both allow, if the lower one is lower.
    fn meet(self, other: Interval) -> Option<Interval> {
        let (min, max) = match (self.min, self.max, other.min, other.max) {
            (min, Bound::Unbounded, Bound::Unbounded, max) | (Bound::Unbounded, max, min, Bound::Unbounded) => {
                (min, max)
            }
            _ => return None,
        };
        let end = |bound| if let Bound::Included(end) | Bound::Excluded(end) = bound { Some(end) } else { None };
        let is_one_value = min == max && matches!(min, Bound::Included(_));
        (end(min)? < end(max)? || is_one_value).then_some(Interval { min, max })
    }
}
