//! Tables of texts and what each finder must make of them.

mod any_text;
mod codes;
mod quantities;
mod time;

use crate::parse::clean;

/// Each case is a text and its values, joined by " | ". Reports every failure at once.
#[track_caller]
fn check(find: impl Fn(&str) -> Vec<String>, cases: &[(&str, &str)]) {
    let wrong = cases.iter().filter_map(|(text, expected)| {
        let found = find(&clean(text)).join(" | ");
        (found != *expected).then(|| format!("\n{text:?}: expected {expected:?}, found {found:?}"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[track_caller]
fn check_none(find: impl Fn(&str) -> Vec<String>, texts: &[&str]) {
    check(find, &texts.iter().map(|text| (*text, "")).collect::<Vec<_>>());
}

#[test]
fn cleaning_gives_one_spelling_and_keeps_values() {
    #[rustfmt::skip]
    check(|text| vec![text.to_owned()], &[
        ("Ｗ１２３ ﬁne", "W123 fine"), ("a\u{200b}b\u{feff}\u{202e}c\0\u{1b}", "abc"), ("e\u{200d}\u{301}", "é"),
        ("a\r\nb\rc\td\u{a0}e", "a\nb\nc d e"), ("“don’t” don´t", "\"don't\" don't"), ("−5 – 6 — 7﹣8", "-5 - 6 - 7-8"),
        ("5² 1½ ①② 3㎡ ４", "5² 1½ ①② 3㎡ 4"),
    ]);
}
