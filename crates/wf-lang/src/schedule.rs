//! When a worker starts a flow by itself.

use jiff::civil::{Date, Time};

use crate::{Name, Zone};

/// From Monday.
pub const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
/// Any day of a month comes round within two months.
const DAYS_AHEAD: usize = 64;

#[derive(Debug)]
pub struct Schedule {
    pub flow: Name,
    pub(crate) times: Times,
    pub(crate) zone: Zone,
    /// How long after its time a run is still made up for.
    pub late_seconds: i64,
}

#[derive(Debug)]
pub(crate) enum Times {
    /// Seconds, counted from 1970, so that all workers agree.
    Every(i64),
    /// On every day, if none is named.
    At(Time, Vec<Day>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Day {
    /// From 0 for Monday.
    OfWeek(i8),
    OfMonth(i8),
    LastOfMonth,
}

impl Day {
    pub(crate) fn named(name: &str) -> Option<Day> {
        let of_week = (0..).zip(WEEKDAYS).find(|(_, day)| day.eq_ignore_ascii_case(name));
        let of_month = || name.parse().ok().filter(|day| (1..=31).contains(day)).map(Day::OfMonth);
        of_week.map(|(day, _)| Day::OfWeek(day)).or_else(of_month).or((name == "last").then_some(Day::LastOfMonth))
    }

    fn is(self, date: Date) -> bool {
        match self {
            Day::OfWeek(day) => date.weekday().to_monday_zero_offset() == day,
            Day::OfMonth(day) => date.day() == day,
            Day::LastOfMonth => date == date.last_of_month(),
        }
    }
}

impl Schedule {
    /// The first of its times after this one, in Unix seconds.
    pub fn next_after(&self, second: i64) -> Option<i64> {
        match &self.times {
            Times::Every(period) => (second.div_euclid(*period) + 1).checked_mul(*period),
            Times::At(time, days) => {
                let dates = std::iter::successors(Some(self.zone.at_second(second)?.date()), |it| it.tomorrow().ok());
                let due = dates.take(DAYS_AHEAD).filter(|date| days.is_empty() || days.iter().any(|day| day.is(*date)));
                due.filter_map(|date| Some(self.zone.at_local(date.to_datetime(*time))?.second()))
                    .find(|it| *it > second)
            }
        }
    }

    /// The latest of its times up to this one, unless that is too long ago to be made up for.
    pub fn due_at(&self, second: i64) -> Option<i64> {
        let earliest = second - self.late_seconds;
        let from = if let Times::Every(period) = self.times { earliest.max(second - period) } else { earliest };
        std::iter::successors(self.next_after(from), |it| self.next_after(*it)).take_while(|it| *it <= second).last()
    }
}
