use crate::parse::{IdFinder, emails};

use super::{check, check_none};

fn email(text: &str) -> Vec<String> {
    emails(text).into_iter().map(|found| found.value).collect()
}

fn id(pattern: &str, asked: bool) -> impl Fn(&str) -> Vec<String> {
    let finder = IdFinder::new(pattern).expect("a valid pattern");
    move |text| finder.find(text, asked).into_iter().map(|found| found.value).collect()
}

#[test]
#[rustfmt::skip]
fn emails_as_people_type_them() {
    for text in [
        " Ana@Example.COM.", "<ana@example.com>", "mailto:ana@example.com?subject=hi", "email:ana@example.com,",
        "'ana@example.com'", "“ana@example.com”", "ana @ example.com", "ana@ example.com", "so...ana@example.com...ok",
        "ana@example.com.Thanks", "ana@example.com—thanks", "ana@example.com's inbox", "ana＠exam\u{200b}ple.com",
    ] {
        check(email, &[(text, "ana@example.com")]);
    }
    check(email, &[
        ("o’neil@x.ie", "o'neil@x.ie"), ("a.b+tag@mail.x.com.au", "a.b+tag@mail.x.com.au"), ("josé@x.es", "josé@x.es"),
        ("a@b.co,c@d.co/e@f.co", "a@b.co | c@d.co | e@f.co"),
    ]);
    check_none(email, &[
        "ana@example", "@example.com", "ana@.com", "ana@x.c", "a..b@x.com", "a#b@x.com", "a@b@x.com", "a@@x.com",
        "2 @ 4.99", "I bought it @ shop.com", "ana@x.com_old",
    ]);
}

#[test]
#[rustfmt::skip]
fn ids_as_people_type_them() {
    for asked in [false, true] {
        for text in [
            "W1000001", "#w1000001", "W 1000001", "it is w 1000001 thanks", "w-1000001", "W#1000001", "W 100 0001",
            "order:W1000001.", "(W1000001)", "W1000001's", "#1000001", "order#1000001", "# 1000001", "W1000001 2 items",
            "W1000001—it broke", "Ｗ１０００００１", "W1000001 $50", "W1000001,50 dollars", "'W1000001'", "W - 1000001",
        ] {
            check(id("W[0-9]{7}", asked), &[(text, "W1000001")]);
            check(id("^#W\\d{7}$", asked), &[(text, "#W1000001")]);
        }
        for text in ["W1000001,W1000002", "W1000001/W1000002", "W1000001 w1000002"] {
            check(id("W[0-9]{7}", asked), &[(text, "W1000001 | W1000002")]);
        }
        check_none(id("W[0-9]{7}", asked), &[
            "W10000012", "XW1000001", "W100000", "W1000001X", "X-W1000001", "W1000001-2", "W1000001_b", "W100000 2",
            "W1000001@x.com", "ana.w1000001@x.com", "$1000001", "1000001 dollars", "1000001.50", "X 1000001",
            "X#1000001", "W 100 0001 234", "W10000 12 days ago",
        ]);
    }
}

#[test]
#[rustfmt::skip]
fn a_prefix_is_supplied_only_when_asked() {
    check(id("W[0-9]{7}", true), &[("1000001", "W1000001"), ("it's 1000001.", "W1000001"), ("100 0001", "W1000001")]);
    check_none(id("W[0-9]{7}", false), &["1000001", "it's 1000001."]);
    check(id("#[0-9]{4}", false), &[("#1234", "#1234"), ("1234", "")]);
    check(id("ORD-[0-9]+", true), &[("77", "ORD-77"), ("ord77", "ORD-77"), ("ord 77", "ORD-77")]);
}

#[test]
#[rustfmt::skip]
fn other_patterns() {
    check(id("[0-9]{5}", false), &[
        ("zip 02134.", "02134"), ("12345,67890", "12345 | 67890"), ("$12345", ""), ("12345,67", ""), ("123456", ""),
        ("12 345", ""), ("555-12345", ""), ("12345 EUR", ""),
    ]);
    check(id("[A-Z]{2}-[0-9]{4}", false), &[("ab-1234", "AB-1234"), ("ab1234", "AB-1234"), ("see AB 1234", "AB-1234")]);
    check(id("(INV|CR)-[0-9]{3,4}", false), &[("inv 123 and cr1234", "INV-123 | CR-1234")]);
    check(id("[a-z]+_[a-z]+_[0-9]{4}", true), &[
        ("I am Mia_Li_3668.", "mia_li_3668"), ("Mia Li 3668", "mia_li_3668"), ("it was back in 2024", ""),
        ("x_mia_li_3668", ""),
    ]);
    check(id("[0-9]{1,2}-[0-9]{1,2}", true), &[("1-23", "1-23"), ("123", "")]);
    assert!(IdFinder::new("[").is_none() && IdFinder::new("a)|(b").is_none());
}

#[test]
#[rustfmt::skip]
fn ordinary_words_are_not_ids() {
    check_none(id("[A-Z]{2}[0-9]{4}", false), &["in 2024", "IN 2024", "my tv 2024"]);
    check_none(id("[A-Z]{6}", false), &["please", "PLEASE", "it broke"]);
    check_none(id("[AS][0-9]{4}", false), &["a 2024 model", "it's 2024"]);
    check(id("[A-Z]{2}[0-9]{4}", true), &[("ab 2024", "AB2024"), ("bought in 2024", "")]);
    check(id("[A-Z]{6}", true), &[("qwerty", "QWERTY"), ("PLEASE, it is QWERTY", "QWERTY"), ("one moment", "")]);
}
