//! Days that are counted from today: "tomorrow", "next Friday", "in two weeks".

use std::ops::Range;

use super::calendar::{Calendar, Lean, add, in_week};
use super::names::{day, month, step, weekday};
use super::{Day, Reading, anchor, written};
use crate::parse::duration::{self, DAY, Span};
use crate::parse::tokens::{Tokens, back};

pub(super) fn near_day(t: &Tokens, at: usize, calendar: Calendar) -> Option<Reading> {
    let day_word = t.skip(at, &["the"]);
    let is_tomorrow = |at| matches!(t.get(at), "tomorrow" | "tommorow" | "tomorow" | "tommorrow" | "tmrw" | "tmr");
    let (days, end) = match (t.get(at), t.get(at + 1)) {
        ("today" | "tonight", _) => (0, at + 1),
        ("this", "morning" | "afternoon" | "evening") => (0, at + 2),
        ("yesterday", _) => (-1, at + 1),
        ("last", "night") if t.get(back(at, 1)) != "the" => (-1, at + 2),
        _ if is_tomorrow(at) => (1, at + 1),
        _ if t.phrase(day_word, &["day", "before", "yesterday"]).is_some() => (-2, day_word + 3),
        _ if t.phrase(day_word, &["day", "after"]).is_some_and(is_tomorrow) => (2, day_word + 3),
        _ => return None,
    };
    Some((add(calendar.today, 0, days).into(), end))
}

/// A weekday, with the week or the date that goes with it.
pub(super) fn by_weekday(t: &Tokens, at: usize, calendar: Calendar) -> Option<Reading> {
    let today = calendar.today;
    let week = |at| step(t.get(at)).filter(|_| t.get(at + 1) == "week");
    if let Some(weeks) = week(at) {
        let name = t.skip(t.skip(at + 2, &[","]), &["on"]);
        return Some((in_week(today, weeks, weekday(t.get(name))?).into(), name + 1));
    }
    let name = t.skip(t.skip(at, &["this", "next", "last"]), &["coming", "upcoming", "past"]);
    let (weekday, end) = (weekday(t.get(name))?, name + 1);
    if let Some(reading) = with_date(t, weekday, end, calendar) {
        return Some(reading);
    }
    let link = t.skip(t.skip(end, &["morning", "afternoon", "evening", "night"]), &["of", ","]);
    if let Some(weeks) = week(link) {
        return Some((in_week(today, weeks, weekday).into(), link + 2));
    }
    let before = t.get(back(at, 1));
    // "I sat down", "in the sun".
    let is_word = matches!(t.get(name), "sat" | "sun" | "wed" | "mon") && name == at && at > 0 && before != "on";
    if is_word {
        return None;
    }
    // "Every Friday", "the last Friday in May", "the following Friday", "Friday week", "the Friday after next".
    let is_other = matches!(before, "every" | "each" | "first" | "second" | "third" | "fourth" | "black" | "good")
        || matches!(before, "following" | "previous" | "that")
        || matches!(t.get(end), "week" | "of")
        || (matches!(t.get(end), "after" | "before") && !t.is_numeral(end + 1))
        || (t.get(end) == "in" && (month(t.get(end + 1)).is_some() || duration::is_time_unit(t.get(end + 2))))
        || (t.is_numeral(end) && duration::is_time_unit(t.get(end + 1)));
    let from = |days, lean| add(today, 0, days).map(|today| Calendar { today, lean, ..calendar }.weekly(weekday));
    let day = match if name == at { "" } else { t.get(name - 1) } {
        _ if is_other => None,
        "next" => in_week(today, 1, weekday).map(Day::Fixed),
        "last" | "past" => from(-1, Lean::Past).map(Day::settled),
        "coming" | "upcoming" => from(1, Lean::Future).map(Day::settled),
        "this" => from(0, if calendar.lean == Lean::Past { Lean::Past } else { Lean::Future }).map(Day::settled),
        // On a Friday, "Friday" is today or a week away.
        _ => Some(match (calendar.weekly(weekday), calendar.lean) {
            (day, Lean::From(_) | Lean::Until(_)) => day,
            (Day::Recurring(day), _) if day == today => Day::Ambiguous,
            (day, _) => day,
        }),
    };
    Some((day.unwrap_or(Day::Unread), end))
}

/// "Friday, March 6" or "Friday the 6th". The two must agree.
fn with_date(t: &Tokens, weekday: i8, at: usize, calendar: Calendar) -> Option<Reading> {
    let start = t.skip(t.skip(t.skip(at, &["."]), &[",", "("]), &["the"]);
    let read = |lean| {
        let calendar = Calendar { lean, ..calendar };
        // "Friday 6" is the sixth only if that is a Friday.
        let is_bare = t.is_digits(start) && !t.joins(start + 1) && !t.is_counted(start + 1) && t.get(start + 1) != "am";
        let bare = || day(t, start).filter(|_| is_bare).map(|(day, end)| (calendar.monthly(day), end));
        written::read(t, start, calendar).or_else(|| written::day_alone(t, start, calendar)).or_else(bare)
    };
    let (first, end) = read(calendar.lean)?;
    let agrees = |day: &Day| day.date().is_some_and(|date| date.weekday().to_monday_zero_offset() == weekday);
    let others = [Lean::From(calendar.today), Lean::Until(calendar.today)].map(read).into_iter().flatten();
    // A weekday that fits only a year away is more likely a slip.
    let is_near = |day: &Day| day.date().is_some_and(|date| (date - calendar.today).get_days().abs() <= 183);
    let day = [first].into_iter().chain(others.map(|(day, _)| day).filter(is_near)).find(agrees);
    Some((day.map_or(Day::Ambiguous, Day::settled), end))
}

/// "3 days ago", "in two months", "a week from Friday".
pub(super) fn counted(t: &Tokens, span: &Span, calendar: Calendar) -> Option<(Day, Range<usize>)> {
    let before = t.get(back(span.start, 1));
    let start = span.start - usize::from(before == "in");
    let today = |end| (Day::Fixed(calendar.today), end);
    let base = anchor(t, t.skip(span.end + 1, &["the"]), calendar);
    let time = t.skip(span.end, &["'"]);
    let (sign, (base, end)) = match t.get(span.end) {
        "ago" => (-1, near_day(t, span.end + 1, calendar).unwrap_or(today(span.end + 1))),
        "from" if t.get(span.end + 1) == "now" => (1, today(span.end + 2)),
        "from" | "after" => (1, base?),
        "before" => (-1, base?),
        _ if before == "in" => (1, today(if t.get(time) == "time" { time + 1 } else { span.end })),
        _ => return None,
    };
    // "Over a week ago", "Friday in a week".
    let has_weekday = |at| weekday(t.get(at)).is_some();
    let vague = matches!(before, "than" | "over" | "under" | "within" | "least" | "most")
        || matches!(t.get(span.end), "since" | "of")
        || has_weekday(back(start, 1))
        || (before == "in" && t.get(back(start, 1)).len() > 5 && t.get(back(start, 1)).ends_with("day"));
    let weekday_at = t.skip(end, &["on"]);
    let day = match base.date() {
        _ if vague || span.unit < DAY || span.seconds % DAY != 0 => Day::Unread,
        Some(date) => add(date, sign * span.months, sign * (span.seconds / DAY)).into(),
        None => base,
    };
    let Some(named) = weekday(t.get(weekday_at)) else { return Some((day, start..end)) };
    let agrees = day.date().is_some_and(|date| date.weekday().to_monday_zero_offset() == named);
    Some((if agrees { day } else { Day::Unread }, start..weekday_at + 1))
}
