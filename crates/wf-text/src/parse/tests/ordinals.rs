use crate::parse::{Ordinal, ordinals};

use super::{check, check_none, slot};

fn place(text: &str) -> Vec<String> {
    let written = |place| match place {
        Ordinal::FromStart(place) => format!("{place}"),
        Ordinal::FromEnd(back) => format!("last-{back}"),
        Ordinal::FromCurrent(step) => format!("current{step:+}"),
    };
    ordinals(text).iter().map(|found| written(found.value)).collect()
}

#[test]
#[rustfmt::skip]
fn places_from_either_end() {
    check(place, &[
        ("3rd", "3"), ("the 1,000th", "1000"), ("forty-second", "42"), ("the fiftieth", "50"), ("first", "1"),
        ("my second order", "2"), ("the hundred and eleventh", "111"), ("two thousand and first", "2001"),
        ("a millionth", "1000000"), ("the third or the fifth", "3 | 5"), ("the final stop", "last-0"),
        ("second to last", "last-1"), ("2nd-to-last", "last-1"), ("third from the end", "last-2"),
        ("the last but one", "last-1"), ("penultimate, please", "last-1"), ("the next-to-last row", "last-1"),
        ("the next one", "current+1"), ("my previous pick", "current-1"),
    ]);
}

#[test]
#[rustfmt::skip]
fn what_only_looks_like_a_place() {
    check_none(place, &[
        "the 3rd of March", "March the 3rd", "one third", "wait a second", "first of all", "let me check first",
        "First, a question", "the second time", "my last name", "last week", "AB12th", "2.5th", "thirty seconds",
        "next Friday", "it is next to mine",
    ]);
}

#[test]
fn a_place_is_a_whole_number_where_there_is_no_other() {
    check(slot("Int()", ""), &[("the third", "3"), ("21st", "21"), ("4, on the third floor", "4"), ("the last", "")]);
}
