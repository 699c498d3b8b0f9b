//! Feasts whose day moves from year to year. Easter is the Western one, and Thanksgiving is the American one.

use jiff::civil::{Date, Weekday};

use super::calendar::add;
use crate::parse::tokens::Tokens;

/// Days from Easter, or from Thanksgiving.
#[derive(Clone, Copy)]
pub(super) enum Feast {
    Easter(i64),
    Thanksgiving(i64),
}

/// The feast that is named at `at`, and the index after its name.
pub(super) fn named(t: &Tokens, at: usize) -> Option<(Feast, usize)> {
    let (feast, end) = match (t.get(at), t.get(at + 1)) {
        ("ash", "wednesday") => (Feast::Easter(-46), at + 2),
        ("palm", "sunday") => (Feast::Easter(-7), at + 2),
        ("maundy", "thursday") => (Feast::Easter(-3), at + 2),
        // "Is it good Friday?" names no feast.
        ("good", "friday") if t.typed(at) == "Good" || at == 0 => (Feast::Easter(-2), at + 2),
        ("easter", "friday") => (Feast::Easter(-2), at + 2),
        ("easter", "saturday") => (Feast::Easter(-1), at + 2),
        ("easter", "monday") => (Feast::Easter(1), at + 2),
        ("easter", "tuesday") => (Feast::Easter(2), at + 2),
        ("easter", _) => (Feast::Easter(0), t.skip(at + 1, &["sunday", "day"])),
        ("whit", "monday") => (Feast::Easter(50), at + 2),
        ("thanksgiving", _) => (Feast::Thanksgiving(0), t.skip(at + 1, &["day"])),
        ("black", "friday") => (Feast::Thanksgiving(1), at + 2),
        ("cyber", "monday") => (Feast::Thanksgiving(4), at + 2),
        _ => return None,
    };
    Some((feast, end))
}

/// Whether the text names one. Churches and countries keep them on different days, so the day is worth saying back.
pub fn names_a_moving_feast(text: &str) -> bool {
    let t = Tokens::in_locale(text, None);
    (0..t.len()).any(|at| named(&t, at).is_some())
}

impl Feast {
    pub(super) fn in_year(self, year: i16) -> Option<Date> {
        match self {
            Self::Easter(days) => add(easter(year)?, 0, days),
            Self::Thanksgiving(days) => {
                add(Date::new(year, 11, 1).ok()?.nth_weekday_of_month(4, Weekday::Thursday).ok()?, 0, days)
            }
        }
    }
}

/// By the anonymous Gregorian algorithm, as Meeus gives it.
fn easter(year: i16) -> Option<Date> {
    let (golden, century, rest) = (i64::from(year % 19), i64::from(year / 100), i64::from(year % 100));
    let lunar_shift = (century - (century + 8) / 25 + 1) / 3;
    let to_full_moon = (19 * golden + century - century / 4 - lunar_shift + 15) % 30;
    let to_sunday = (32 + 2 * (century % 4) + 2 * (rest / 4) - to_full_moon - rest % 4) % 7;
    let late_weeks = (golden + 11 * to_full_moon + 22 * to_sunday) / 451;
    add(Date::new(year, 3, 22).ok()?, 0, to_full_moon + to_sunday - 7 * late_weeks)
}
