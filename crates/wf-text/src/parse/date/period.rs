//! Runs of days: "next week", "the last 30 days", "March 2026".

use std::ops::Range;

use jiff::civil::Date;

use super::calendar::{Calendar, Lean, add, in_week};
use super::names::{month, spoken_year, step, year};
use super::{Day, Days};
use crate::parse::duration::{DAY, Span};
use crate::parse::tokens::{Tokens, back};
use crate::parse::{currency, ordinal};

/// A week, a month, a quarter or a year by name, or a day or a stretch in one, and the index after it.
pub(super) fn named(t: &Tokens, at: usize, calendar: Calendar) -> Option<(Days, usize)> {
    if let Some(part) = part_of_one(t, at, calendar) {
        return Some(part);
    }
    let (days, end) = whole(t, at, calendar)?;
    // "Early next week" and "the last week of May" are only parts of one, and so is the year of "mid May 2026".
    let name = back(at, usize::from(month(t.get(back(at, 1))).is_some()));
    let is_part = matches!(t.get(back(name, 1)), "of" | "early" | "late" | "mid" | "-")
        && !t.is_digits(back(name, 2))
        && !matches!(t.get(back(name, 2)), "year" | "month");
    (!is_part && t.get(end) != "of").then_some((days, end))
}

fn whole(t: &Tokens, at: usize, calendar: Calendar) -> Option<(Days, usize)> {
    (by_quarter(t, at, calendar).or_else(|| stepped(t, at, calendar)))
        .or_else(|| by_month(t, at, calendar))
        .or_else(|| by_year(t, at))
}

/// "The end of the month", "the start of May", "later this week", "the year to date".
fn part_of_one(t: &Tokens, at: usize, calendar: Calendar) -> Option<(Days, usize)> {
    let today = calendar.today;
    let current = |at| Some((around_today(t.get(t.skip(at, &["the"])), 0, today)?, t.skip(at, &["the"]) + 1));
    let link = t.skip(at + 1, &["day"]);
    let names_a_day = link > at + 1;
    let (days, end) = match (t.get(at), t.get(link)) {
        ("earlier" | "later", "this") => stepped(t, link, calendar)?,
        (_, "to") if t.get(link + 1) == "date" => (current(at)?.0, link + 2),
        ("end" | "start" | "beginning" | "rest" | "first" | "last", "of") => {
            whole(t, link + 1, calendar).or_else(|| current(link + 1))?
        }
        _ => return None,
    };
    // A week may end on Friday or on Sunday.
    let is_long = (days.last - days.first).get_days() > 7;
    let (first, last) = match t.get(at) {
        "end" | "last" if is_long && names_a_day == (t.get(at) == "last") => (days.last, days.last),
        "start" | "beginning" | "first" if is_long => (days.first, days.first),
        "later" | "rest" => (today.max(days.first), days.last),
        "earlier" | "week" | "month" | "quarter" | "year" => (days.first, today),
        _ => return None,
    };
    (first <= last).then_some((Days { first, last, ..days }, end))
}

/// Of the calendar: "Q3", "2026 Q1", "the first quarter of 2027".
fn by_quarter(t: &Tokens, at: usize, calendar: Calendar) -> Option<(Days, usize)> {
    let stated = year(t, at);
    let name = if stated.is_some() { t.skip(at + 1, &["-"]) } else { at };
    let (number, end) = match t.get(name) {
        "q" if t.glued(name + 1) => (t.get(name + 1).parse().ok()?, name + 2),
        _ => {
            ordinal::read(t, name).filter(|(_, end)| t.get(*end) == "quarter").map(|(number, end)| (number, end + 1))?
        }
    };
    let month = i8::try_from(number).ok().filter(|number| (1..=4).contains(number))? * 3 - 2;
    let link = t.skip(end, &["of", ",", "-"]);
    let (year, end) = match stated {
        Some(year) => (year, end),
        None if t.get(link + 1) == "year" => (calendar.today.year() + step(t.get(link)).unwrap_or(0) as i16, link + 2),
        None => year(t, link).map_or((calendar.today.year(), end), |year| (year, link + 1)),
    };
    Some((around_today("quarter", 0, Date::new(year, month, 1).ok()?)?, end))
}

/// The week or the like that is so many steps from the one that has `today`.
fn around_today(unit: &str, steps: i64, today: Date) -> Option<Days> {
    let (first, last) = match unit {
        "week" => (in_week(today, steps, 0)?, in_week(today, steps, 6)?),
        "weekend" => (in_week(today, steps, 5)?, in_week(today, steps, 6)?),
        "month" => add(today, steps, 0).map(|day| (day.first_of_month(), day.last_of_month()))?,
        "quarter" => {
            let first = add(today.first_of_month(), steps * 3 - i64::from((today.month() - 1) % 3), 0)?;
            (first, add(first, 3, -1)?)
        }
        "year" => add(today, steps * 12, 0).map(|day| (day.first_of_year(), day.last_of_year()))?,
        _ => return None,
    };
    Some(Days { first, last, recurs: false })
}

fn stepped(t: &Tokens, at: usize, calendar: Calendar) -> Option<(Days, usize)> {
    let today = calendar.today;
    let steps = match t.get(at) {
        "past" => -1,
        "coming" => 1,
        word => step(word)?,
    };
    // "The last week" is seven days up to today, and "last week" is the one before this.
    let is_rolling = steps != 0 && (t.get(at) == "past" || t.get(back(at, 1)) == "the");
    let (first, last) = match t.get(at + 1) {
        "week" if is_rolling => around(today, 0, steps * 7)?,
        "month" if is_rolling => around(today, steps, 0)?,
        "year" if is_rolling => around(today, steps * 12, 0)?,
        "fortnight" if steps != 0 => around(today, 0, steps * 14)?,
        unit => return Some((around_today(unit, steps, today)?, at + 2)),
    };
    Some((Days { first, last, recurs: false }, at + 2))
}

fn by_month(t: &Tokens, at: usize, calendar: Calendar) -> Option<(Days, usize)> {
    let steps = step(t.get(at));
    let name = at + usize::from(steps.is_some());
    let (month, today) = (month(t.get(name))?, calendar.today);
    let link = t.skip(name + 1, &[",", "of", "in"]);
    let in_year = |years: i64| Date::new(today.year() + years as i16, month, 1).ok().into();
    let (first, end): (Day, _) =
        match (year(t, link).map(|year| (year, link + 1)).or_else(|| spoken_year(t, link)), steps) {
            (Some((year, end)), _) => (Date::new(year, month, 1).ok().into(), end),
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
    let opens =
        at == 0 || matches!(t.get(at - 1), "in" | "from" | "between" | "during" | "last" | "next" | "this" | "of");
    opens && (!t.is_word(at + 1) || matches!(t.get(at + 1), "to" | "and" | "or" | "until" | "through" | "please"))
}

fn by_year(t: &Tokens, at: usize) -> Option<(Days, usize)> {
    let is_amount = t.is_counted(at + 1) || currency::is_mark(t, at + 1) || currency::is_mark(t, back(at, 1));
    // The year of "Halloween weekend 2021" or "5/1-5/7, 2020" is a part of something that was not read.
    let before = back(at, 1 + usize::from(t.get(back(at, 1)) == ","));
    let is_part = t.is_digits(before)
        || matches!(t.get(before), "weekend" | "week" | "day" | "spring" | "summer" | "autumn" | "fall" | "winter");
    let first = Date::new(year(t, at).filter(|_| !is_amount && !is_part)?, 1, 1).ok()?;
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

/// "Two weeks starting May 4", "the week beginning Monday". The day that is named is the first.
pub(super) fn starting(t: &Tokens, at: usize, span: Option<&Span>, calendar: Calendar) -> Option<(Days, usize)> {
    let (months, days, end) = match span {
        Some(span) if span.unit >= DAY && span.seconds % DAY == 0 => (span.months, span.seconds / DAY, span.end),
        None if t.get(at) == "week" => (0, 7, at + 1),
        _ => return None,
    };
    let cue = t.skip(end, &[","]);
    if !matches!(t.get(cue), "starting" | "beginning" | "commencing") {
        return None;
    }
    let (day, end) = super::anchor(t, t.skip(t.skip(cue + 1, &["on", "from"]), &["the"]), calendar)?;
    let first = day.date()?;
    Some((Days { first, last: add(first, months, days - 1)?, recurs: false }, end))
}

fn around(today: Date, months: i64, days: i64) -> Option<(Date, Date)> {
    add(today, months, days).map(|other| (today.min(other), today.max(other)))
}
