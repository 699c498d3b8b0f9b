//! Calendar dates, and runs of them.

mod calendar;
mod feast;
mod names;
mod period;
mod relative;
mod written;

use std::ops::Range;

use jiff::civil::Date;
use rust_decimal::Decimal;
use wf_engine::Doubt;
use wf_lang::Locale;

use super::tokens::{Tokens, back};
use super::{Find, Setting, duration, emails, overlaps};
use calendar::Calendar;
pub(super) use calendar::{Lean, leans};
pub use feast::names_a_moving_feast;
use names::{day, month};
pub(super) use names::{weekday, year};

/// A run of days. For a date, the first is the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Days {
    pub first: Date,
    pub last: Date,
    /// It was written without its year or week, so another lean would give other days.
    pub recurs: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Day {
    Fixed(Date),
    /// The likeliest of the days that have this name.
    Recurring(Date),
    Ambiguous,
    /// It looks like a date but is none, or is part of something that is not understood.
    Unread,
}

/// A day, and the index after it.
type Reading = (Day, usize);

/// With neither days nor a doubt, the words are passed over.
type Outcome = Option<Result<Days, Doubt>>;

impl Day {
    fn date(self) -> Option<Date> {
        if let Day::Fixed(date) | Day::Recurring(date) = self { Some(date) } else { None }
    }

    fn settled(self) -> Day {
        self.date().map_or(self, Day::Fixed)
    }

    fn days(self) -> Outcome {
        match self.date() {
            Some(date) => Some(Ok(Days { first: date, last: date, recurs: self != Day::Fixed(date) })),
            None => (self == Day::Ambiguous).then_some(Err(Doubt::Ambiguous)),
        }
    }
}

impl From<Option<Date>> for Day {
    fn from(date: Option<Date>) -> Day {
        date.map_or(Day::Unread, Day::Fixed)
    }
}

/// Finds dates such as "2026-03-03", "March 3rd", "25/03/2026", "next Friday" and "in 2 weeks", and periods such as
/// "last month". `lean` stands in for the words before a date, where `text` is cut out of its sentence.
pub(super) fn dates(text: &str, setting: Setting, lean: Option<Lean>) -> Vec<Find<Days>> {
    let t = Tokens::in_locale(text, setting.locale);
    let addresses: Vec<_> = emails(text).into_iter().map(|email| email.range).collect();
    let (leans, order) = (leans(&t), setting.locale.and_then(Locale::date_order));
    let has_digits = text.contains(char::is_numeric);
    let mut spans = duration::spans(&t).into_iter().peekable();
    let mut found = Vec::new();
    let (mut at, mut floor) = (0, 0);
    while at < t.len() {
        let calendar = Calendar { today: setting.today, order, lean: lean.unwrap_or(leans[at]) };
        while spans.next_if(|span| span.start < at).is_some() {}
        let span = spans.next_if(|span| span.start == at);
        let Some((value, tokens)) = read(&t, at, span.as_ref(), calendar) else {
            at += 1;
            continue;
        };
        let range = t.bytes(tokens.clone());
        let is_free = tokens.start >= floor && stands_alone(&t, &tokens) && !overlaps(&addresses, &range);
        if let Some(value) = value.filter(|_| is_free) {
            found.push(Find { value, range, is_distinctive: is_distinctive(&t, &tokens, has_digits) });
        }
        (at, floor) = (tokens.end, tokens.end);
    }
    found
}

/// What stands at `at`, and its tokens.
fn read(t: &Tokens, at: usize, span: Option<&duration::Span>, calendar: Calendar) -> Option<(Outcome, Range<usize>)> {
    if let Some((day, tokens)) = span.and_then(|span| relative::counted(t, span, calendar)) {
        return Some((day.days(), tokens));
    }
    if let Some((days, tokens)) = span.and_then(|span| period::rolling(t, span, calendar)) {
        return Some((Some(Ok(days)), tokens));
    }
    if let Some((days, end)) = period::starting(t, at, span, calendar) {
        return Some((Some(Ok(days)), at..end));
    }
    let (value, end) = match anchor(t, at, calendar) {
        Some((day, end)) if day != Day::Unread && (has_rival(t, at, end) || is_shifted(t, at, end)) => {
            (Day::Ambiguous.days(), end)
        }
        Some((day, end)) => (day.days(), end),
        None => period::named(t, at, calendar).map(|(days, end)| (Some(Ok(days)), end))?,
    };
    Some((value.filter(|_| !is_base(t, at)), at..end))
}

/// A date that is named outright.
fn anchor(t: &Tokens, at: usize, calendar: Calendar) -> Option<Reading> {
    // "Next March 3" and "last Christmas" say which one they mean.
    let stepped = || {
        let steps = names::step(t.get(at)).filter(|steps| *steps != 0)?;
        let origin = calendar::add(calendar.today, 0, steps)?;
        let lean = if steps > 0 { Lean::From(origin) } else { Lean::Until(origin) };
        written::read(t, at + 1, Calendar { lean, ..calendar }).map(|(day, end)| (day.settled(), end))
    };
    (relative::near_day(t, at, calendar))
        .or_else(|| relative::by_weekday(t, at, calendar))
        .or_else(stepped)
        .or_else(|| written::read(t, at, calendar))
        .or_else(|| written::day_alone(t, at, calendar))
}

/// Whether another date is counted from this one in a way that was not understood: "two working days from today".
fn is_base(t: &Tokens, at: usize) -> bool {
    let link = back(at, 1 + usize::from(t.get(back(at, 1)) == "the"));
    let counted = t.get(back(link, 1));
    matches!(t.get(link), "from" | "after" | "before" | "ago")
        && (duration::is_time_unit(counted) || weekday(counted).is_some() || matches!(counted, "night" | "weekend"))
}

/// Whether a bare day beside the date shares its month: "3 or 4 March", "March 3 to 7".
fn has_rival(t: &Tokens, start: usize, end: usize) -> bool {
    let is_link = |at| matches!(t.get(at), "or" | "to" | "and" | "through" | "-" | "&");
    let is_day = |at| t.is_numeral(at) && day(t, at).is_some();
    let is_bare = |at: usize| !t.is_counted(at + 1) && !t.glued(at + 1) || matches!(t.get(at + 1), "," | "." | "?");
    let before = is_link(back(start, 1)) && is_day(back(start, 2)) && !t.glued(start - 2);
    (before && day(t, start).is_some() && month(t.get(back(start, 3))).is_none())
        || (t.is_numeral(end - 1) && is_link(end) && is_day(end + 1) && is_bare(end + 1))
}

/// Whether words beside the date put it in another week, month or year: "a week tomorrow", "in May, on the 3rd".
fn is_shifted(t: &Tokens, start: usize, end: usize) -> bool {
    let before = ["the", "on", ","].iter().fold(back(start, 1), |at, link| back(at, usize::from(t.get(at) == *link)));
    let is_long = |at| matches!(t.get(at), "week" | "weeks" | "fortnight" | "month" | "months" | "year" | "years");
    let is_named = t.get(back(before, 1)) == "in" && (month(t.get(before)).is_some() || year(t, before).is_some());
    let is_stepped = matches!(t.get(end), "last" | "next") && (is_long(end + 1) || !t.is_content(end + 1));
    let has_year = (start..end).any(|at| year(t, at).is_some());
    !has_year && (is_long(before) || is_named || is_stepped || t.get(end) == "week")
}

/// "Today", "Friday" and "the 3rd" turn up in small talk, so they need a digit in the message or a preposition.
fn is_distinctive(t: &Tokens, tokens: &Range<usize>, has_digits: bool) -> bool {
    let before = back(tokens.start, 1 + usize::from(t.get(back(tokens.start, 1)) == "the"));
    let is_placed = matches!(t.get(before), "on" | "for" | "by" | "until" | "since" | "from" | "before" | "after");
    let is_day_alone = day(t, tokens.start).is_some_and(|(_, end)| end == tokens.end);
    let may_be_fraction = tokens.len() == 3 && t.get(tokens.start + 1) == "/" && t.get(tokens.start).len() == 1;
    let is_year = tokens.len() == 1 && t.is_digits(tokens.start);
    match () {
        () if is_day_alone => t.get(before) == "on",
        () if may_be_fraction => is_placed,
        () if is_year => t.get(before) == "in",
        () => has_digits || is_placed || tokens.clone().any(|at| month(t.get(at)).is_some()),
    }
}

/// Whether a number is the day or the year of a date, complete or not.
pub(super) fn is_part(t: &Tokens, start: usize, end: usize, value: Decimal) -> bool {
    let is_short_month = |at| t.get(at).len() <= 4 && month(t.get(at)).is_some();
    let after_month = |at| {
        let before = back(at, 1 + usize::from(t.get(back(at, 1)) == "the"));
        month(t.get(before)).is_some() || (t.get(before) == "." && is_short_month(back(before, 1)))
    };
    if year(t, start).is_some() && end == start + 1 {
        let day_end = if matches!(t.get(back(start, 1)), "," | "of") { start - 1 } else { start };
        return after_month(day_end)
            || (1..=3).any(|length| {
                after_month(back(day_end, length)) && day(t, day_end - length).is_some_and(|(_, end)| end == day_end)
            });
    }
    let name = t.skip(t.skip_hyphen(end), &["of"]);
    // "20 may be enough".
    let verb = t.typed(name) == "may" && matches!(t.get(name + 1), "be" | "have" | "not" | "i" | "do" | "work");
    value.is_integer() && value <= Decimal::from(31) && (after_month(start) || (month(t.get(name)).is_some() && !verb))
}

/// Not a piece of a code such as "INV-2026-03-03-7", nor the end of "3-5 March 2026".
fn stands_alone(t: &Tokens, tokens: &Range<usize>) -> bool {
    let Range { start, end } = *tokens;
    let link = |at| matches!(t.get(at), "-" | "/" | "_") && t.joins(at);
    let point = |at, other| t.get(at) == "." && t.joins(at) && t.is_digits(other);
    let left = (t.glued(start) && (t.is_alphanumeric(start - 1) || t.get(start - 1) == "#"))
        || (t.is_digits(start) && (link(back(start, 1)) || point(back(start, 1), back(start, 2))));
    let time = t.get(end) == "t" && t.is_digits(end + 1);
    let right = (t.glued(end) && t.is_alphanumeric(end) && !time)
        || (t.is_digits(end - 1) && (link(end) || point(end, end + 1)));
    !left && !right
}
