use crate::parse::{dates, durations};

use super::{check, check_none};

fn date(text: &str) -> Vec<String> {
    dates(text, jiff::civil::date(2026, 3, 10)).iter().map(|found| found.value.to_string()).collect()
}

fn duration(text: &str) -> Vec<String> {
    durations(text).iter().map(|found| found.value.to_string()).collect()
}

#[test]
#[rustfmt::skip]
fn dates_written_out() {
    for text in [
        "2026-03-23", "2026/3/23", "2026-03-23T10:00:00Z", "23 March 2026", "on the 23rd of March, 2026.",
        "23-Mar-2026", "March 23rd, 2026", "mar. 23 2026", "March the twenty-third 2026", "23/03/2026", "3/23/2026",
        "23.3.2026",
    ] {
        check(date, &[(text, "2026-03-23")]);
    }
    check(date, &[("4/4/2026", "2026-04-04")]);
}

#[test]
#[rustfmt::skip]
fn dates_counted_from_today() {
    check(date, &[
        ("Today or tomorrow", "2026-03-10 | 2026-03-11"), ("yesterday's", "2026-03-09"), ("3 days ago", "2026-03-07"),
        ("the day before yesterday", "2026-03-08"), ("in 2 weeks", "2026-03-24"),
        ("a week from tomorrow", "2026-03-18"), ("two weeks and 3 days ago", "2026-02-21"),
        ("a week ago yesterday", "2026-03-02"), ("5 days from now", "2026-03-15"),
        ("2 days after 1 May 2026", "2026-05-03"),
    ]);
}

#[test]
#[rustfmt::skip]
fn dates_are_not_guessed() {
    check_none(date, &[
        "3/4/2026", "23/03/26", "March 3", "March 2026", "2026-02-30", "INV-2026-03-03", "2026-03-03-7", "today@x.com",
        "2 or 3 days ago", "a few days ago", "more than 30 days ago", "a month and 3 days ago", "two months from today",
        "5 hours ago", "in 99999999999 days", "within 2 weeks", "3-5 March 2026", "Friday in a week",
    ]);
}

#[test]
#[rustfmt::skip]
fn lengths_of_time() {
    check(duration, &[
        ("3 days", "259200"), ("two weeks", "1209600"), ("90 minutes", "5400"), ("an hour", "3600"), ("1h30m", "5400"),
        ("1 hour 30 minutes", "5400"), ("an hour and a half", "5400"), ("1.5 hrs", "5400"), ("half an hour", "1800"),
        ("a quarter of an hour", "900"), ("two and a half days", "216000"), ("a 30-day trial", "2592000"),
        ("45sec", "45"), ("1 day, 2 hours and 1 second", "93601"), ("2 days or 3 days", "172800 | 259200"),
        ("8 hours a day", "28800"),
    ]);
    check_none(duration, &[
        "2 months", "a year", "a month and 3 days", "twice a day", "$5 a week", "a second item", "the twenty-second",
        "2-3 days", "1 hour 30", "5m", "the 90s", "3D", "AB12h", "-3 days", "1/2 hour", "three quarters of an hour",
        "99999999999999999999 weeks",
    ]);
}
