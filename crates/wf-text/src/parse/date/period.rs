//! Runs of days: "next week", "the last 30 days", "March 2026".

use std::ops::Range;

use jiff::civil::Date;

use super::calendar::{Calendar, Lean, add, in_week};
use super::names::{month, step, year};
use super::{Day, Days};
use crate::parse::currency;
use crate::parse::duration::{DAY, Span};
use crate::parse::tokens::{Tokens, back};

/// A week, a month or a year by name, and the index after it.
pub(super) fn named(t: &Tokens, at: usize, calendar: Calendar) -> Option<(Days, usize)> {
    let (days, end) = stepped(t, at, calendar).or_else(|| by_month(t, at, calendar)).or_else(|| by_year(t, at))?;
    // "The end of March", "early next week" and "the last week of May" are only parts of one.
    let is_part = matches!(t.get(back(at, 1)), "of" | "early" | "late" | "mid" | "-") && !t.is_digits(back(at, 2));
    (!is_part && t.get(end) != "of").then_some((days, end))
}

fn stepped(t: &Tokens, at: usize, calendar: Calendar) -> Option<(Days, usize)> {
    let today = calendar.today;
    let steps = if t.get(at) == "past" { -1 } else { step(t.get(at))? };
    // "The last week" is seven days up to today, and "last week" is the one before this.
    let is_rolling = steps != 0 && (t.get(at) == "past" || t.get(back(at, 1)) == "the");
    let (first, last) = match t.get(at + 1) {
        "week" if is_rolling => around(today, 0, steps * 7)?,
        "month" if is_rolling => around(today, steps, 0)?,
        "year" if is_rolling => around(today, steps * 12, 0)?,
        "week" => (in_week(today, steps, 0)?, in_week(today, steps, 6)?),
        "weekend" => (in_week(today, steps, 5)?, in_week(today, steps, 6)?),
        "month" => add(today, steps, 0).map(|day| (day.first_of_month(), day.last_of_month()))?,
        "year" => add(today, steps * 12, 0).map(|day| (day.first_of_year(), day.last_of_year()))?,
        _ => return None,
    };
    Some((Days { first, last, recurs: false }, at + 2))
}

fn by_month(t: &Tokens, at: usize, calendar: Calendar) -> Option<(Days, usize)> {
    let steps = step(t.get(at));
    let name = at + usize::from(steps.is_some());
    let (month, today) = (month(t.get(name))?, calendar.today);
    let link = t.skip(name + 1, &[",", "of"]);
    let in_year = |years: i64| Date::new(today.year() + years as i16, month, 1).ok().into();
    let (first, end): (Day, _) = match (year(t, link), steps) {
        (Some(year), _) => (Date::new(year, month, 1).ok().into(), link + 1),
        _ if t.get(link + 1) == "year" => (in_year(step(t.get(link))?), link + 2),
        // "It may be", "ask Jan".
        _ if t.get(name).len() == 3 && !is_bounded(t, name) => return None,
        _ if t.is_numeral(name + 1) || t.is_numeral(back(name, 1)) => return None,
        (None, Some(-1)) => (in_year(-i64::from(month >= today.month())), name + 1),
        (None, Some(1)) => (in_year(i64::from(month <= today.month())), name + 1),
        (None, Some(_)) => (in_year(0), name + 1),
        (None, None) => {
            let lean =
                if let Lean::From(day) = calendar.lean { Lean::From(day.first_of_month()) } else { calendar.lean };
            (Calendar { today: today.first_of_month(), lean, ..calendar }.yearly(month, 1), name + 1)
        }
    };
    let (first, recurs) = (first.date()?, matches!(first, Day::Recurring(_)));
    Some((Days { first, last: first.last_of_month(), recurs }, end))
}

fn is_bounded(t: &Tokens, at: usize) -> bool {
    let opens = at == 0 || matches!(t.get(at - 1), "in" | "from" | "between" | "during" | "last" | "next" | "this");
    opens && (!t.is_word(at + 1) || matches!(t.get(at + 1), "to" | "and" | "or" | "until" | "through" | "please"))
}

fn by_year(t: &Tokens, at: usize) -> Option<(Days, usize)> {
    let is_amount = t.is_counted(at + 1) || currency::is_mark(t, at + 1) || currency::is_mark(t, back(at, 1));
    let first = Date::new(year(t, at).filter(|_| !is_amount)?, 1, 1).ok()?;
    Some((Days { first, last: first.last_of_year(), recurs: false }, at + 1))
}

/// "The last 30 days", "within two weeks". Both today and the day that far away are in it.
pub(super) fn rolling(t: &Tokens, span: &Span, calendar: Calendar) -> Option<(Days, Range<usize>)> {
    let sign = match t.get(back(span.start, 1)) {
        "last" | "past" | "previous" => -1,
        "next" | "coming" => 1,
        "within" if calendar.lean == Lean::Past => -1,
        "within" => 1,
        _ => return None,
    };
    let is_in_days = span.unit >= DAY && span.seconds % DAY == 0 && t.get(span.end) != "of";
    let (first, last) = around(calendar.today, sign * span.months, sign * (span.seconds / DAY))?;
    is_in_days.then_some((Days { first, last, recurs: false }, span.start - 1..span.end))
}

fn around(today: Date, months: i64, days: i64) -> Option<(Date, Date)> {
    add(today, months, days).map(|other| (today.min(other), today.max(other)))
}
