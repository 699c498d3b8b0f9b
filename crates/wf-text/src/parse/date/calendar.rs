//! Which day is meant by one that comes round again: "March 3", "the 15th", "Friday".

use jiff::Span;
use jiff::civil::Date;
use wf_lang::DateOrder;

use super::Day;
use crate::parse::tokens::{Tokens, back};

/// A day this near is not passed over for one a year away on the strength of a verb: "I paid for January 3".
const NEAR_DAYS: i32 = 60;

/// Which way from today a sentence looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::parse) enum Lean {
    Neither,
    Past,
    Future,
    Both,
    /// The end of a range that starts on this day.
    From(Date),
    /// The start of a range that ends on this day.
    Until(Date),
}

/// The lean at each token, and after the last, from the words of its clause before it.
pub(in crate::parse) fn leans(t: &Tokens) -> Vec<Lean> {
    let (mut past, mut future) = (false, false);
    let mut leans = vec![Lean::Neither];
    for at in 0..t.len() {
        let word = t.get(at);
        if matches!(word, "and" | "but" | "so" | "\n") || (matches!(word, "," | "." | ";" | "!" | "?") && !t.joins(at))
        {
            (past, future) = (false, false);
        }
        past |= is_past(t, at);
        future |= is_future(word);
        leans.push(match (past, future) {
            (false, false) => Lean::Neither,
            (true, false) => Lean::Past,
            (false, true) => Lean::Future,
            (true, true) => Lean::Both,
        });
    }
    leans
}

/// A participle counts only after its subject: "I need it delivered" looks ahead.
fn is_past(t: &Tokens, at: usize) -> bool {
    let has_subject = matches!(t.get(back(at, 1)), "i" | "we" | "you" | "they" | "he" | "she" | "ve" | "been");
    match t.get(at) {
        "was" | "were" => !matches!(t.get(at + 1), "hoping" | "wondering" | "thinking" | "planning" | "looking"),
        "did" | "didn" | "since" | "arrived" | "came" | "happened" | "bought" | "spent" | "broke" | "went" => true,
        "need" | "wanted" | "wondered" | "hoped" => false,
        "paid" | "sent" | "got" | "made" | "had" | "took" | "left" | "saw" | "lost" | "withdrew" => has_subject,
        word => has_subject && word.ends_with("ed"),
    }
}

fn is_future(word: &str) -> bool {
    matches!(word, "will" | "ll" | "going" | "book" | "booked" | "upcoming" | "postpone" | "arrive")
        || ["schedul", "reschedul", "reserv"].iter().any(|stem| word.starts_with(stem))
}

#[derive(Clone, Copy)]
pub(super) struct Calendar {
    pub today: Date,
    pub order: Option<DateOrder>,
    pub lean: Lean,
}

impl Calendar {
    pub(super) fn yearly(self, month: i8, day: i8) -> Day {
        self.in_each_year(|year| Date::new(year, month, day).ok())
    }

    /// The nearest such day, unless the sentence looks the other way.
    pub(super) fn in_each_year(self, day_of: impl Fn(i16) -> Option<Date>) -> Day {
        let year = self.origin().year();
        let days: Vec<Date> = (year - 1..=year + 1).filter_map(day_of).collect();
        let distance = |date: &Date| (*date - self.today).get_days().abs();
        let Some(nearest) = days.iter().copied().min_by_key(distance) else { return Day::Unread };
        match (self.lean, self.leaning(&days)) {
            (Lean::Neither | Lean::Both, _) => Day::Recurring(nearest),
            (Lean::Past | Lean::Future, Day::Recurring(day)) if day != nearest && distance(&nearest) <= NEAR_DAYS => {
                Day::Ambiguous
            }
            (_, day) => day,
        }
    }

    pub(super) fn monthly(self, day: i8) -> Day {
        let in_month = |months| add(self.origin().first_of_month(), months, 0)?.with().day(day).build().ok();
        self.leaning(&(-1..=1).filter_map(in_month).collect::<Vec<_>>())
    }

    /// Monday is 0.
    pub(super) fn weekly(self, weekday: i8) -> Day {
        self.leaning(&(-1..=1).filter_map(|weeks| in_week(self.origin(), weeks, weekday)).collect::<Vec<_>>())
    }

    /// Two digits name a year from 79 before this one to 20 after it.
    pub(super) fn full_year(self, short: i16) -> i16 {
        let latest = self.today.year() + 20;
        latest - (latest - short).rem_euclid(100)
    }

    fn origin(self) -> Date {
        if let Lean::From(day) | Lean::Until(day) = self.lean { day } else { self.today }
    }

    /// Of these days in order, the first from the origin in the direction of the lean, which by default is ahead.
    fn leaning(self, days: &[Date]) -> Day {
        let day = match self.lean {
            Lean::Both => return Day::Ambiguous,
            Lean::Past | Lean::Until(_) => days.iter().rfind(|day| **day <= self.origin()),
            Lean::Neither | Lean::Future | Lean::From(_) => days.iter().find(|day| **day >= self.origin()),
        };
        day.map_or(Day::Unread, |day| Day::Recurring(*day))
    }
}

pub(super) fn add(date: Date, months: i64, days: i64) -> Option<Date> {
    date.checked_add(Span::new().try_months(months).ok()?).ok()?.checked_add(Span::new().try_days(days).ok()?).ok()
}

/// A weekday in the week that is `weeks` from that of `date`. Weeks start on Monday.
pub(super) fn in_week(date: Date, weeks: i64, weekday: i8) -> Option<Date> {
    add(date, 0, weeks * 7 + i64::from(weekday - date.weekday().to_monday_zero_offset()))
}
