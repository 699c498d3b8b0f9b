//! Instants, and the zone in which a workflow tells them.

use std::fmt;
use std::sync::Arc;

use jiff::civil::{self, Date, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Json;

/// A count from here up is of milliseconds: as seconds it would lie in the year 5138.
const MILLISECONDS_FROM: i64 = 100_000_000_000;
const DATE_BYTES: usize = "2026-03-31".len();

/// The workflow's time zone, or by default UTC. A workflow has only one, so it never tells two types apart.
#[derive(Clone, Debug, Default)]
pub struct Zone(Option<TimeZone>);

/// An instant, to the second. Two are equal whatever their zones.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Moment(Arc<ZonedDateTime>);

impl PartialEq for Zone {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl From<&TimeZone> for Zone {
    fn from(zone: &TimeZone) -> Self {
        Self(Some(zone.clone()))
    }
}

impl Zone {
    pub(super) const UTC: Zone = Zone(None);

    fn rules(&self) -> TimeZone {
        self.0.clone().unwrap_or(TimeZone::UTC)
    }

    /// `None` outside the years 0 to 9999.
    pub fn at_second(&self, unix: i64) -> Option<Moment> {
        let zoned = Timestamp::from_second(unix).ok()?.to_zoned_datetime(self.rules());
        (zoned.year() >= 0).then(|| Moment(Arc::new(zoned)))
    }

    /// Of a time that the clocks repeat, the first. One that they skip is moved on by the gap.
    pub fn at_local(&self, local: civil::DateTime) -> Option<Moment> {
        self.at_second(self.rules().to_timestamp(local).ok()?.as_second())
    }

    /// Reads RFC 3339, the same without an offset, or Unix time.
    pub fn moment(&self, json: &Json) -> Option<Moment> {
        let Some(text) = json.as_str() else {
            let count = json.as_i64()?;
            return self.at_second(if count >= MILLISECONDS_FROM { count / 1000 } else { count });
        };
        match text.parse::<Timestamp>() {
            Ok(instant) => self.at_second(instant.as_second()),
            Err(_) if text.len() > DATE_BYTES => self.at_local(text.parse().ok()?),
            Err(_) => None,
        }
    }

    /// Reads a date, or the day here of a timestamp.
    pub(super) fn day(&self, text: &str) -> Option<Date> {
        let (date, rest) = text.split_at_checked(DATE_BYTES)?;
        if rest.is_empty() {
            return date.parse().ok();
        }
        let moment = self.moment(&text.into())?;
        // Many systems write a plain date as midnight in UTC, which west of there is the day before.
        let written: civil::DateTime = text.trim_end_matches(['Z', 'z']).parse().ok()?;
        Some(if written.time() == Time::midnight() { written.date() } else { moment.date() })
    }
}

impl Moment {
    /// Since 1970.
    pub fn second(&self) -> i64 {
        self.0.timestamp().as_second()
    }

    pub fn date(&self) -> Date {
        self.0.date()
    }

    pub fn time(&self) -> Time {
        self.0.time()
    }

    pub(crate) fn zone(&self) -> Zone {
        self.0.time_zone().into()
    }

    pub(super) fn rfc_3339(&self) -> String {
        self.0.strftime("%Y-%m-%dT%H:%M:%S%:z").to_string()
    }
}

impl Moment {
    /// Such as `CET`.
    pub(super) fn zone_letters(&self) -> String {
        self.0.strftime("%Z").to_string()
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.date(), clock_face(self.time()), self.zone_letters())
    }
}

/// It is stored in UTC, so that it still reads after a zone's rules have changed.
impl Serialize for Moment {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let zone = self.0.time_zone().iana_name().unwrap_or("UTC");
        serializer.collect_str(&format_args!("{}[{zone}]", self.0.timestamp()))
    }
}

impl<'de> Deserialize<'de> for Moment {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        ZonedDateTime::deserialize(deserializer).map(|zoned| Self(Arc::new(zoned)))
    }
}

/// Reads "09:30" and "09:30:00". With an offset it would be another zone's time.
pub(crate) fn time_of_day(text: &str) -> Option<Time> {
    let is_plain = text.contains(':') && text.chars().all(|c| c.is_ascii_digit() || c == ':' || c == '.');
    let time: Time = text.parse().ok().filter(|_| is_plain)?;
    time.with().subsec_nanosecond(0).build().ok()
}

pub(super) fn clock_face(time: Time) -> String {
    time.strftime(if time.second() == 0 { "%H:%M" } else { "%H:%M:%S" }).to_string()
}

pub fn seconds_since_midnight(time: Time) -> i64 {
    time.duration_since(Time::midnight()).as_secs()
}

/// `None` if that is not within the day.
pub fn time_after_midnight(seconds: i64) -> Option<Time> {
    Time::midnight().checked_add(SignedDuration::from_secs(seconds)).ok()
}
