use crate::parse::duration::durations;

use super::{check, check_none, slot};

fn date(text: &str) -> Vec<String> {
    slot(r#"Alias("Date")"#, "")(text)
}

fn duration(text: &str) -> Vec<String> {
    durations(text, None).iter().map(|found| found.value.to_string()).collect()
}

#[test]
#[rustfmt::skip]
fn dates_written_out() {
    for text in [
        "2026-03-23", "2026/3/23", "2026-03-23T10:00:00Z", "23 March 2026", "on the 23rd of March, 2026.",
        "23-Mar-2026", "March 23rd, 2026", "mar. 23 2026", "March the twenty-third 2026", "23/03/2026", "3/23/2026",
        "23.3.2026", "2026 March 23", "Monday, March 23", "Mon 23rd", "the twenty-third day of March", "Mar 23", "23/3",
        "23-Mar-26", "23 March '26", "March 23rd twenty twenty-six", "23 March this year", "the 23rd", "3/23/26",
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
fn weekdays_and_months_are_counted_on_the_calendar() {
    check(date, &[
        ("Friday", "2026-03-13"), ("this Friday", "2026-03-13"), ("next Friday", "2026-03-20"),
        ("last Fri", "2026-03-06"), ("last Tuesday", "2026-03-03"), ("this coming Monday", "2026-03-16"),
        ("Thursday next week", "2026-03-19"), ("last week on Monday", "2026-03-02"),
        ("a week from Friday", "2026-03-20"), ("Friday at 5 pm", "2026-03-13"), ("Friday 13", "2026-03-13"),
        ("in two months", "2026-05-10"), ("a year ago", "2025-03-10"), ("a month and 3 days ago", "2026-02-07"),
        ("in 3 days' time", "2026-03-13"), ("last night", "2026-03-09"), ("the 1st of next month", "2026-04-01"),
        ("Easter 2024", "2024-03-31"), ("Good Friday 2038", "2038-04-23"), ("on Easter Monday 2027", "2027-03-29"),
        ("last Easter", "2025-04-20"), ("Thanksgiving 2026", "2026-11-26"), ("black friday 2023", "2023-11-24"),
        ("last Christmas", "2025-12-25"), ("next March 3", "2027-03-03"), ("Wednesday evening next week", "2026-03-18"),
        ("by the end of the month", "2026-03-31"), ("end of April", "2026-04-30"), ("the first of the month", "2026-04-01"),
        ("the last day of next month", "2026-04-30"), ("the start of next year", "2027-01-01"),
        ("in 3 days on Friday", "2026-03-13"), ("the twenty fourth six pm", "2026-03-24"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_date_without_its_year_or_week_goes_by_the_clause() {
    check(date, &[
        ("March 3", "2026-03-03"), ("Dec 20", "2025-12-20"), ("July 4", "2026-07-04"),
        ("I bought it on July 4", "2025-07-04"), ("book it for Dec 20", "2026-12-20"),
        ("I ordered it on Friday", "2026-03-06"), ("it was on the 20th", "2026-02-20"),
        ("I need it delivered on Friday", "2026-03-13"), ("it was cancelled, so come on Friday", "2026-03-13"),
        ("$12 March 20", "2026-03-20"),
    ]);
}

#[test]
#[rustfmt::skip]
fn what_has_two_readings_is_ambiguous() {
    for text in [
        "03/04", "3/4/2026", "23/03/26", "Tuesday", "I booked it for Friday", "I paid for March 20", "Monday, March 24",
        "3 or 4 April", "April 3 or 4", "3 March 26", "a week tomorrow", "two weeks on Friday", "Friday last",
        "in May, on the 3rd", "last year on March 3",
    ] {
        check(date, &[(text, "Ambiguous")]);
    }
}

#[test]
#[rustfmt::skip]
fn dates_in_digits_follow_the_locale() {
    for (locale, [full, yearless, short]) in [
        ("en-US", ["2026-03-04", "2026-03-04", "2025-03-04"]),
        ("en-GB", ["2026-04-03", "2026-04-03", "2025-04-03"]),
        ("ja-JP", ["Ambiguous", "2026-03-04", "2003-04-25"]),
        ("en-CA", ["Ambiguous"; 3]),
    ] {
        check(slot(r#"Alias("Date")"#, locale), &[
            ("03/04/2026", full), ("03/04", yearless), ("03/04/25", short), ("2026-03-04", "2026-03-04"),
            ("25/03/2026", "2026-03-25"),
        ]);
    }
}

#[test]
#[rustfmt::skip]
fn dates_are_not_guessed() {
    check_none(date, &[
        "March 2026", "2026-02-30", "INV-2026-03-03", "2026-03-03-7", "today@x.com",
        "2 or 3 days ago", "a few days ago", "more than 30 days ago", "two working days from today",
        "5 hours ago", "in 99999999999 days", "within 2 weeks", "3-5 March 2026", "Friday in a week", "next week",
        "every Friday", "the last Friday of May", "the Friday after next", "the day after Friday", "I sat down",
        "20 may be enough", "may 2 people come", "the 15th floor", "3/4 inch", "version 1.2.10", "a Christmas present",
        "the end of the week", "in 3 days on Monday", "the following Friday", "August two thousand and fifteen", "Easter eggs", "the Black Friday deals",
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
        ("8 hours a day", "28800"), ("2 hrs 30", "9000"), ("1h05", "3900"), ("1/2 hour", "1800"),
        ("three quarters of an hour", "2700"), ("an hour and a quarter", "4500"), ("a third of an hour", "1200"),
        ("a half-hour", "1800"), ("two hours and half", "9000"), ("2 hours 30 dollars", "7200"),
    ]);
    check_none(duration, &[
        "2 months", "a year", "a month and 3 days", "twice a day", "$5 a week", "a second item", "the twenty-second",
        "2-3 days", "1 hour 5", "a third day", "an hour or two", "5m", "the 90s", "3D", "AB12h", "-3 days", 
        "99999999999999999999 weeks",
    ]);
}

#[test]
#[rustfmt::skip]
fn times_of_day() {
    let time = slot(r#"Alias("Time")"#, "");
    check(&time, &[
        ("9am", "09:00:00"), ("at 9:30 p.m.", "21:30:00"), ("12 am", "00:00:00"), ("12:15pm", "12:15:00"), ("21:30", "21:30:00"),
        ("07:45", "07:45:00"), ("9.30 pm", "21:30:00"), ("nine thirty pm", "21:30:00"), ("noon", "12:00:00"),
        ("half past six in the evening", "18:30:00"), ("quarter to 1 pm", "12:45:00"), ("ten at night", "22:00:00"),
        ("two at night", "02:00:00"), ("tomorrow morning at 9", "09:00:00"), ("evening 6:30", "18:30:00"),
        ("Good morning, 3 pm please", "15:00:00"), ("2 tickets at 5pm", "17:00:00"),
        ("9:30", "Ambiguous"), ("at 9", "Ambiguous"), ("nine o'clock", "Ambiguous"), ("9am PST", "Ambiguous"),
    ]);
    check_none(&time, &["the evening", "at 3 shops", "W12am", "$9.30", "25:00", "I have 2 am I right", "one night", "2026-03-23"]);
    check(slot(r#"Range("Time")"#, ""), &[
        ("after 11am", "11:00:01.."), ("not before 11am", "11:00:00.."), ("in the afternoon", "12:00:00..16:59:59"),
        ("between 8am and 9pm", "08:00:00..21:00:00"),
    ]);
    check(slot(r#"Alias("DateTime")"#, ""), &[
        ("tomorrow at 3pm", "2026-03-11T15:00:00"), ("9am on March 23", "2026-03-23T09:00:00"),
        ("tomorrow", "Ambiguous"), ("3pm", "Ambiguous"), ("Friday at 9", "Ambiguous"),
    ]);
}
