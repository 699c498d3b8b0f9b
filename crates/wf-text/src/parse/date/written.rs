//! Dates that name their day and month: "2026-03-03", "03/04", "the 3rd of March", "Mar 3, 2026".

use jiff::civil::Date;
use wf_lang::DateOrder;

use super::calendar::{Calendar, add};
use super::names::{day, holiday, month, spoken_year, step, year};
use super::{Day, Reading, feast};
use crate::parse::tokens::{Tokens, back};
use crate::parse::{currency, unit_names};

pub(super) fn read(t: &Tokens, at: usize, calendar: Calendar) -> Option<Reading> {
    let feast = || holiday(t, at).map(|(month, day, end)| with_year(t, month, day, end, calendar));
    (in_digits(t, at, calendar).or_else(|| year_first(t, at)).or_else(|| with_month(t, at, calendar)))
        .or_else(feast)
        .or_else(|| moving_feast(t, at, calendar))
}

fn moving_feast(t: &Tokens, at: usize, calendar: Calendar) -> Option<Reading> {
    let (feast, end) = feast::named(t, at)?;
    // Any day serves to read the year that follows.
    match with_year(t, 1, 1, end, calendar) {
        (Day::Fixed(day), after) if after > end => Some((feast.in_year(day.year()).into(), after)),
        (_, after) if after > end => Some((Day::Unread, after)),
        _ if matches!(t.get(back(at, 1)), "following" | "previous" | "every") => Some((Day::Unread, end)),
        // "Easter eggs", "the Black Friday sale".
        _ if t.is_counted(end) && step(t.get(end)).is_none() => Some((Day::Unread, end)),
        _ => Some((calendar.in_each_year(|year| feast.in_year(year)), end)),
    }
}

fn in_digits(t: &Tokens, at: usize, calendar: Calendar) -> Option<Reading> {
    let separator = t.get(at + 1);
    if !matches!(separator, "-" | "/" | ".") || !t.joins(at + 1) {
        return None;
    }
    let short = |at| t.get(at).parse::<i8>().ok().filter(|_| t.get(at).len() <= 2);
    let middle = short(at + 2)?;
    if t.get(at + 3) != separator || !t.joins(at + 3) {
        // "3-4" is a range, "3.4" a number, and "3/4 inch" a fraction.
        let is_fraction = t.get(at + 3) == "of" || (t.is_content(at + 3) && unit_names::read(t, at + 3).is_some());
        let first = short(at).filter(|first| separator == "/" && !is_fraction && (*first, middle) != (24, 7))?;
        let order = calendar.order.map(|it| if it == DateOrder::YearFirst { DateOrder::MonthFirst } else { it });
        return Some((in_order(first, middle, order, |month, day| calendar.yearly(month, day)), at + 3));
    }
    let day = match (year(t, at), year(t, at + 4), calendar.order) {
        (Some(year), None, _) => fixed(year, middle, short(at + 4)?),
        (None, Some(year), order) => in_order(short(at)?, middle, order, |month, day| fixed(year, month, day)),
        (None, None, order) => {
            // "1.2.10" is a version.
            let is_padded = t.get(at).len() == 2 && t.get(at + 2).len() == 2;
            let (first, last) = (short(at)?, short(at + 4).filter(|_| t.get(at + 4).len() == 2)?);
            let in_year = |short: i8, month, day| fixed(calendar.full_year(short.into()), month, day);
            let year_last = in_order(first, middle, order, |month, day| in_year(last, month, day));
            match order {
                _ if separator == "." && !is_padded => return None,
                Some(DateOrder::YearFirst) if t.get(at).len() == 2 => in_year(first, middle, last),
                // With no locale, "23/03/26" may begin with its year.
                None if t.get(at).len() == 2 && in_year(first, middle, last) != Day::Unread => Day::Ambiguous,
                _ => year_last,
            }
        }
        _ => return None,
    };
    Some((day, at + 5))
}

/// The locale decides only where both readings are dates.
fn in_order(first: i8, second: i8, order: Option<DateOrder>, date: impl Fn(i8, i8) -> Day) -> Day {
    match (date(first, second), date(second, first), order) {
        (only, Day::Unread, _) | (Day::Unread, only, _) => only,
        (month_first, _, Some(DateOrder::MonthFirst)) => month_first,
        (_, day_first, Some(DateOrder::DayFirst)) => day_first,
        (either, ..) if first == second => either,
        _ => Day::Ambiguous,
    }
}

/// "2026 March 3", "2026-Mar-03".
fn year_first(t: &Tokens, at: usize) -> Option<Reading> {
    let (year, name) = (year(t, at)?, gap(t, at + 1));
    let (month, (day, end)) = (month(t.get(name))?, day(t, gap(t, name + 1))?);
    // In "2025 March 3, 2026" the first number is something else.
    super::year(t, t.skip(end, &[","])).is_none().then(|| (fixed(year, month, day), end))
}

fn with_month(t: &Tokens, at: usize, calendar: Calendar) -> Option<Reading> {
    let (name, number, (day, day_end)) = if month(t.get(at)).is_some() {
        let number = t.skip(gap(t, at + 1), &["the"]);
        // The "two" of "August two thousand and fifteen" is no day.
        if spoken_year(t, number).is_some_and(|_| t.get(number + 1) == "thousand") {
            return None;
        }
        (at, number, day(t, number)?)
    } else {
        let (day, end) = day(t, at).filter(|_| !(t.glued(at) && currency::is_sign(t, at - 1)))?;
        (t.skip(t.skip(gap(t, end), &["day"]), &["of"]), at, (day, end))
    };
    let end = day_end.max(name + 1);
    let (date, after) = with_year(t, month(t.get(name))?, day, end, calendar);
    if after > end {
        return Some((date, after));
    }
    // "20 may be enough", "may 2 people come", "March 20%", "June 3:30".
    let is_verb = t.get(name) == "may" && t.get(back(name, 1)) != "of" && t.is_word(end) && is_after_may(t.get(end));
    let is_cardinal = t.is_numeral(day_end - 1);
    let counts = name < number
        && is_cardinal
        && (matches!(t.get(end), "%" | ":")
            || (t.is_counted(end) && (t.get(end).ends_with('s') || t.get(name) == "may")));
    let is_pronoun = t.get(number) == "one" || (t.get(number) == "second" && t.get(end) == "one");
    (!is_verb && !counts && !is_pronoun).then_some((date, end))
}

fn is_after_may(word: &str) -> bool {
    matches!(word, "be" | "have" | "not" | "i" | "do" | "work" | "well" | "also" | "need" | "seem" | "take" | "cost")
}

/// The date with the year that follows at `at`, or without one.
fn with_year(t: &Tokens, month: i8, day: i8, at: usize, calendar: Calendar) -> Reading {
    let next = t.skip(gap(t, at), &[",", "of", "in"]);
    let short = |at| t.get(at).parse().ok().filter(|_| t.get(at).len() == 2).map(|it| (calendar.full_year(it), at + 1));
    let is_joined = next == at + 1 && t.joins(at) && t.get(back(at, 2)) == t.get(at);
    let stated = match t.get(next) {
        "'" => short(next + 1),
        word if t.get(next + 1) == "year" => step(word).map(|years| (calendar.today.year() + years as i16, next + 2)),
        _ if is_joined && t.get(next).len() == 2 => short(next),
        _ => year(t, next).map(|year| (year, next + 1)).or_else(|| spoken_year(t, next)),
    };
    if let Some((year, end)) = stated {
        return (fixed(year, month, day), end);
    }
    // The end of "3 March 26" may be a year.
    let number = t.skip(at, &[","]);
    let may_be_year = t.is_digits(number)
        && matches!(t.get(number).len(), 2 | 4)
        && !t.is_counted(number + 1)
        && !matches!(t.get(number + 1), "am" | "$" | "€" | "£")
        && !t.joins(number + 1);
    (if may_be_year { Day::Ambiguous } else { calendar.yearly(month, day) }, at)
}

/// "The 15th", "the 1st of next month", but not "the 15th floor".
pub(super) fn day_alone(t: &Tokens, at: usize, calendar: Calendar) -> Option<Reading> {
    let (day, end) = day(t, at).filter(|(_, end)| !t.is_numeral(end - 1))?;
    let link = t.skip(t.skip(end, &["day"]), &["of"]);
    if let Some(months) = step(t.get(link)).filter(|_| t.get(link + 1) == "month") {
        let first = add(calendar.today.first_of_month(), months, 0)?;
        return Some((fixed(first.year(), first.month(), day), link + 2));
    }
    if t.phrase(link, &["the", "month"]).is_some() {
        return Some((calendar.monthly(day), link + 2));
    }
    let is_followed_by_time = t.is_numeral(end) && matches!(t.get(end + 1), "am" | "pm");
    let is_day =
        (t.is_digits(at) || t.get(back(at, 1)) == "the") && link == end && (!t.is_counted(end) || is_followed_by_time);
    is_day.then(|| (calendar.monthly(day), end))
}

fn gap(t: &Tokens, at: usize) -> usize {
    let is_abbreviated = t.get(at) == "." && t.get(back(at, 1)).len() <= 4;
    at + usize::from(is_abbreviated || matches!(t.get(at), "-" | "/"))
}

fn fixed(year: i16, month: i8, day: i8) -> Day {
    Date::new(year, month, day).ok().into()
}
