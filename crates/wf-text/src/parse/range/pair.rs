//! Ranges that name both ends: "20-30", "between 2 and 3 kg", "from 3 to 7 March".

use std::ops::{Bound, Range};

use wf_engine::Doubt;

use super::ends::{End, Ends};
use super::{Interval, Part};
use crate::parse::date::Lean;
use crate::parse::points::{Point, date_at};
use crate::parse::tokens::{Tokens, back};
use crate::parse::{currency, numeral, ordinal};

/// A longer run of days has to name the year in which it ends.
const MAX_IMPLIED_DAYS: i32 = 334;

/// The range whose ends are linked by the token at `link`. It starts at `floor` or later.
pub(super) fn read(ends: &Ends, link: usize, floor: usize) -> Option<Part> {
    let t = &ends.t;
    let length = match t.get(link) {
        "up" if matches!(t.get(link + 1), "to" | "until") => 2,
        "to" | "through" | "thru" | "until" | "till" | "and" | "~" => 1,
        // Not the minus of "5 -3".
        "-" if t.glued(link) || !t.glued(link + 1) => 1,
        _ => return None,
    };
    if link <= floor {
        return None;
    }
    let lean = ends.lean(link);
    let (left, right) = both(ends, link..link + length, floor, lean)?;
    let opener = back(left.tokens.start, 1 + usize::from(t.get(back(left.tokens.start, 1)) == "the"));
    let is_opened = matches!(t.get(opener), "between" | "from") && opener >= floor;
    let ordered = left.value.and_then(|left| Ok((left.first, right.value?.last))).and_then(|(min, max)| {
        let interval = Interval { min: Bound::Included(min), max: Bound::Included(max) };
        if min <= max { Ok(interval) } else { Err(Doubt::Ambiguous) }
    });
    if t.get(link) == "and" && t.get(opener) != "between" {
        return None;
    }
    let tokens = if is_opened { opener } else { left.tokens.start }..right.tokens.end;
    Some(Part {
        value: ordered,
        tokens,
        is_distinctive: left.is_distinctive || right.is_distinctive,
        is_converted: false,
    })
}

/// Each end takes from the other what it leaves out: a unit, a scale, a month or a year.
fn both(ends: &Ends, link: Range<usize>, floor: usize, lean: Lean) -> Option<(End, End)> {
    let (t, Range { start: link, end: next }) = (&ends.t, link);
    let plain = |lean| ends.now(link).or_else(|| ends.ending(link, floor, "", lean));
    // "March 3-7".
    let month = ends.is_date().then(|| plain(lean)).flatten().map(|left| left.tokens.start).filter(|at| t.is_word(*at));
    let month = month.map(|first| format!("{} ", t.get(first)));
    let right_in = |lean| {
        let shared = month.as_ref().filter(|_| t.is_digits(next)).and_then(|it| ends.starting(next, it, lean));
        let own = ends.starting(next, "", lean);
        [shared, own].into_iter().flatten().max_by_key(|end| end.tokens.end)
    };
    let right = right_in(lean)?;
    let (scale, unit) = endings(ends, &right);
    let left_in = |lean| {
        let is_bare = t.is_numeral(link - 1) || numeral::scale(t.get(link - 1)).is_some() || is_suffix(t, link - 1);
        let shared = |suffix: &str| ends.ending(link, floor, suffix, lean).filter(|_| is_bare && !suffix.is_empty());
        // "1 to 2 million" shares its scale, and "500 to 2k" does not.
        let is_less = |left: &End| point(left).zip(point(&right)).is_some_and(|(left, right)| left.first < right.first);
        let may_scale = !scale.is_empty() && t.is_numeral(link - 1);
        let scaled = may_scale.then(|| shared(&format!("{scale}{unit}"))).flatten().filter(is_less);
        scaled.or_else(|| shared(&unit)).or_else(|| plain(lean))
    };
    let left = left_in(lean)?;
    let day = |end: &End, pick: fn(Point) -> _| date_at(pick(point(end)?));
    match (point(&left), point(&right)) {
        // A date without its year or week is the one on the right side of the other end.
        (Some(_), last) if ends.is_date() && last.is_none_or(|it| it.recurs) => {
            let right = right_in(Lean::From(day(&left, |it| it.first)?))?;
            // "28 to 3 April" does not last eleven months.
            let length = point(&left).zip(point(&right)).map(|(left, right)| right.first - left.first);
            let is_long = last.is_some() && length.is_some_and(|days| days > MAX_IMPLIED_DAYS.into());
            Some((left, if is_long { End { value: Err(Doubt::Ambiguous), ..right } } else { right }))
        }
        (first, Some(_)) if ends.is_date() && first.is_none_or(|it| it.recurs) => {
            Some((left_in(Lean::Until(day(&right, |it| it.last)?))?, right))
        }
        // The 3 of "2 lb to 3" is not in the slot's unit.
        (Some(first), Some(_)) if first.is_converted && !right.is_distinctive => {
            Some((End { value: Err(Doubt::Ambiguous), ..left }, right))
        }
        _ => Some((left, right)),
    }
}

fn point(end: &End) -> Option<Point> {
    end.value.as_ref().ok().copied()
}

fn is_suffix(t: &Tokens, at: usize) -> bool {
    ordinal::word(t.get(at)).is_some() || (t.glued(at) && matches!(t.get(at), "st" | "nd" | "rd" | "th" | "k"))
}

/// What follows the count that an end starts with: its scale, and then its unit or month.
fn endings(ends: &Ends, end: &End) -> (String, String) {
    let t = &ends.t;
    let start = t.skip(end.tokens.start, &["the"]);
    let start = start + usize::from(currency::is_sign(t, start));
    let count = ordinal::read(t, start).map(|(_, end)| end).or_else(|| numeral::read(t, start).map(|(_, end)| end));
    // The "/04" of "05/04" is no month to share.
    let Some(after) = count.filter(|after| *after <= end.tokens.end && !(ends.is_date() && t.joins(*after))) else {
        return Default::default();
    };
    let is_scaled = !ends.is_date()
        && after > start + 1
        && t.is_word(after - 1)
        && t.is_numeral(after - 2)
        && !t.is_numeral(after - 1);
    // Of "2 hours 30 minutes", only the hours are shared.
    let last = (after..end.tokens.end).find(|at| !ends.is_date() && t.is_numeral(*at) && !t.glued(*at));
    (ends.spaced(after - usize::from(is_scaled)..after), ends.spaced(after..last.unwrap_or(end.tokens.end)))
}
