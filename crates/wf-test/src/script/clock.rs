//! A test's own time.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, date};
use wf_engine::Event;
use wf_lang::Workflow;

/// The day of a test that names none.
pub const DEFAULT_DATE: Date = date(2026, 1, 15);

/// In milliseconds, with the names that a `wait:` line takes. The first is the one that is printed.
const UNITS: [(i64, &[&str]); 5] = [
    (86_400_000, &["d", "day", "days"]),
    (3_600_000, &["h", "hour", "hours"]),
    (60_000, &["m", "min", "minute", "minutes"]),
    (1_000, &["s", "second", "seconds"]),
    (1, &["ms"]),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Clock {
    /// Unix milliseconds.
    pub(crate) now: i64,
    pub(crate) today: Date,
}

impl Clock {
    pub(crate) fn at(workflow: &Workflow, now: i64) -> Option<Self> {
        Some(Self { now, today: local_time(workflow, now)?.date() })
    }

    pub(crate) fn local(workflow: &Workflow, time: DateTime) -> Option<Self> {
        Self::at(workflow, workflow.time_zone.to_timestamp(time).ok()?.as_millisecond())
    }

    pub(crate) fn noon(workflow: &Workflow, today: Date) -> Self {
        Self::local(workflow, today.at(12, 0, 0, 0)).unwrap_or(Self { now: 0, today })
    }

    /// As in the engine, the time is never set back. The date is kept as given, and the engine ignores an earlier one.
    pub(crate) fn set(&mut self, to: Clock) {
        *self = Self { now: self.now.max(to.now), today: to.today };
    }

    pub(crate) fn event(self) -> Event {
        Event::Clock(self.now, self.today)
    }

    /// The value of the `date:` line that sets it, if there is one.
    pub(crate) fn as_date(self, workflow: &Workflow) -> Option<String> {
        let exact = local_time(workflow, self.now)?.to_string().replace('T', " ");
        let forms = [self.today.to_string(), exact.strip_suffix(":00").unwrap_or(&exact).to_owned()];
        forms.into_iter().find(|it| parse_date(it).ok().and_then(|time| Self::local(workflow, time)) == Some(self))
    }
}

fn local_time(workflow: &Workflow, now: i64) -> Option<DateTime> {
    Some(workflow.time_zone.to_datetime(Timestamp::from_millisecond(now).ok()?))
}

pub(crate) fn parse_date(text: &str) -> Result<DateTime, String> {
    let (day, time) = text.split_once([' ', 'T']).unwrap_or((text, "12:00"));
    // The parser alone would take an offset, and ignore it.
    let is_local = time.chars().all(|c| c.is_ascii_digit() || " :.".contains(c));
    let parsed = format!("{day}T{}", time.trim()).parse::<DateTime>().ok();
    parsed.filter(|it| is_local && (1970..9999).contains(&it.year())).ok_or_else(|| {
        "write a date as year-month-day, such as `2026-03-31` or `2026-03-31 23:59`, from 1970 on".into()
    })
}

/// Milliseconds, from text such as `3d`, `1h 30m` or `2 days`.
pub(crate) fn parse_wait(text: &str) -> Result<i64, String> {
    let lower = text.to_lowercase();
    let (mut rest, mut total) = (lower.as_str(), 0i64);
    loop {
        let (count, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
        let after = after.trim_start();
        let (unit, after) = after.split_at(after.find(|c: char| !c.is_alphabetic()).unwrap_or(after.len()));
        let Some((size, _)) = UNITS.iter().find(|it| !count.is_empty() && it.1.contains(&unit)) else {
            return Err("write a time to wait in days, hours, minutes or seconds, such as `3d` or `2 hours`".into());
        };
        let sum = count.parse::<i64>().ok().and_then(|count| count.checked_mul(*size)?.checked_add(total));
        (total, rest) = (sum.ok_or("that is too long to wait")?, after.trim_start());
        if rest.is_empty() {
            return Ok(total);
        }
    }
}

pub(crate) fn wait_text(mut millis: i64) -> String {
    let mut parts = Vec::new();
    for (size, names) in UNITS {
        if millis >= size {
            parts.push(format!("{}{}", millis / size, names[0]));
            millis %= size;
        }
    }
    if parts.is_empty() { "0s".into() } else { parts.join(" ") }
}
