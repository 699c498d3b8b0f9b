use std::ops::Bound;

use wf_lang::Type;

use crate::parse::{Interval, Setting, ranges};

use super::{TODAY, check, check_none, slot};

fn range_of(end: &str) -> impl Fn(&str) -> Vec<String> {
    slot(&format!("Range({end:?})"), "en-GB")
}

#[test]
fn an_interval_keeps_which_ends_it_includes() {
    let text = "say, over 2 but no more than 3.5!";
    let found = ranges(text, &Type::Decimal(Default::default()), Setting { today: TODAY, locale: None });
    let interval = Interval { min: Bound::Excluded(2.into()), max: Bound::Included("3.5".parse().expect("a number")) };
    let found: Vec<_> = found.into_iter().map(|find| (find.value, &text[find.range])).collect();
    assert_eq!(found, [(Ok(interval), "over 2 but no more than 3.5")]);
}

#[test]
#[rustfmt::skip]
fn one_end() {
    check(range_of("Money"), &[
        ("under $500", "..499.99"), ("$500 or less", "..500"), ("up to about 500 bucks", "..500"),
        ("over 1k", "1000.01.."), ("my budget is $500", "..500"), ("500 max", "..500"), ("$50+", "50.."),
        ("<= 20", "..20"), ("exactly $5", "5..5"), ("at least 2 bedrooms and under $900", "..899.99"),
        ("under 500 euros", "Currency"), ("in euros, under 500", "Currency"),
    ]);
    check(range_of("Int"), &[
        ("fewer than ten", "..9"), ("at least 3", "3.."), ("more than 2.5", "3.."), ("3 bedrooms or more", "3.."),
        ("greater than or equal to 4", "4.."), ("18 and over", "18.."), ("below -5", "..-6"), ("2 at the most", "..2"),
        ("at least 2 bedrooms and under $900", "2.."),
    ]);
    check(range_of("Gigs"), &[
        ("at least 16 GB", "16.."), ("over 1TB", "1001.."), ("under 1500 MB", "..1"), ("16GB+", "16.."),
    ]);
    check(range_of("Kilos"), &[
        ("under 2 kg", "..2"), ("under 2 litres", "Invalid"), ("under $9 and over 1 kg", "1.."),
    ]);
    check(range_of("Duration"), &[
        ("under an hour", "..59m59s"), ("within 2 days", "..2d"), ("30 min or more", "30m.."),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_negation_turns_a_comparison_round_only_where_it_surely_applies() {
    check(range_of("Int"), &[
        ("no more than 3", "..3"), ("not over 500", "..500"), ("nothing below 4", "4.."), ("no, under 5", "..4"),
        ("I don't want to spend more than 500", "..500"), ("can't be less than 2", "2.."),
        ("not sure maybe under 5", "Ambiguous"), ("no under 5", "Ambiguous"), ("not between 2 and 4", "Ambiguous"),
    ]);
}

#[test]
#[rustfmt::skip]
fn two_ends_share_what_one_leaves_out() {
    check(range_of("Int"), &[
        ("between 20 and 30", "20..30"), ("20-30", "20..30"), ("20 up to 30", "20..30"), ("20 – 30", "20..30"),
        ("from five to nine", "5..9"), ("-5 to 5", "-5..5"), ("1 to 2 million", "1000000..2000000"),
        ("500 to 2k", "500..2000"), ("10-20k", "10000..20000"), ("between one and two hundred", "100..200"),
        ("between fifty and two hundred", "50..200"), ("at most 9 and at least 2", "2..9"),
        ("over 2, under 3", "Invalid"),
    ]);
    check(range_of("Money"), &[
        ("$10-20", "10..20"), ("$10-$20", "10..20"), ("10 to 20 dollars", "10..20"), ("€10-20", "Currency"),
    ]);
    check(range_of("Kilos"), &[
        ("500-750g", "0.5..0.75"), ("between 500 g and 2 kg", "0.5..2"), ("1 lb to 3", "Ambiguous"),
        ("over 1 and under 3 lb", "Ambiguous"),
    ]);
    check(range_of("Duration"), &[("2-3 days", "2d..3d"), ("30 minutes to 2 hours", "30m..2h")]);
}

#[test]
#[rustfmt::skip]
fn a_lone_number_is_not_guessed_at() {
    for text in ["500", "around 500", "twenty-five", "from 30 to 20", "under 20-30", "over 500 is too much"] {
        check(range_of("Int"), &[(text, "Ambiguous")]);
    }
    check_none(range_of("Int"), &["2026-03-03", "555-123-4567", "it is over"]);
}

#[test]
fn a_text_full_of_numbers_is_not_searched() {
    check(range_of("Int"), &[(&format!("under 5{}", ", 1".repeat(127)), "..4")]);
    check_none(range_of("Int"), &[&format!("under 5{}", ", 1".repeat(128))]);
}

#[test]
#[rustfmt::skip]
fn runs_of_days() {
    check(range_of("Date"), &[
        ("from 3 to 7 March", "2026-03-03..2026-03-07"), ("3-7 April 2025", "2025-04-03..2025-04-07"),
        ("April 3-7", "2026-04-03..2026-04-07"), ("between the 3rd and the 7th of May", "2026-05-03..2026-05-07"),
        ("Dec 28 to Jan 3, 2027", "2026-12-28..2027-01-03"), ("Friday to Tuesday", "2026-03-13..2026-03-17"),
        ("2026-04-01 to 2026-04-05", "2026-04-01..2026-04-05"), ("01/04 - 05/04", "2026-04-01..2026-04-05"),
        ("from May to July", "2026-05-01..2026-07-31"), ("before Friday", "..2026-03-12"),
        ("by Friday", "..2026-03-13"), ("no later than tomorrow", "..2026-03-11"),
        ("on or after 1 May", "2026-05-01.."), ("since Monday", "2026-03-09.."), ("after next week", "2026-03-23.."),
        ("next week", "2026-03-16..2026-03-22"), ("last month", "2026-02-01..2026-02-28"),
        ("this weekend", "2026-03-14..2026-03-15"), ("over the last 7 days", "2026-03-03..2026-03-10"),
        ("within two weeks", "2026-03-10..2026-03-24"), ("in April", "2026-04-01..2026-04-30"),
        ("in 2025", "2025-01-01..2025-12-31"), ("the day before yesterday", "2026-03-08..2026-03-08"),
        ("Q2", "2026-04-01..2026-06-30"), ("2025 q4", "2025-10-01..2025-12-31"), ("last quarter", "2025-10-01..2025-12-31"),
        ("the third quarter of 2027", "2027-07-01..2027-09-30"), ("later this month", "2026-03-10..2026-03-31"),
        ("the year to date", "2026-01-01..2026-03-10"), ("two weeks starting May 4", "2026-05-04..2026-05-17"),
        ("the week beginning March 16", "2026-03-16..2026-03-22"), ("until the end of April", "..2026-04-30"),
        ("summer 2027", ""), ("between now and November 15", "2026-03-10..2026-11-15"),
        ("3-Mar-2026", "2026-03-03..2026-03-03"), ("not next week", "Ambiguous"), ("around Friday", "Ambiguous"),
        ("28th to 3rd April", "Ambiguous"), ("from Friday for a week", "Ambiguous"), ("the week of May 4", "Ambiguous"),
    ]);
    check_none(range_of("Date"), &["it may be", "the end of March", "more than 3 days ago"]);
    check(slot(r#"Range("Date")"#, ""), &[("before 03/04", "Ambiguous")]);
}
