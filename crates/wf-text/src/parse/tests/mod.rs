//! Tables of texts and what each finder must make of them.

mod any_text;
mod codes;
mod ordinals;
mod quantities;
mod ranges;
mod time;
mod units;

use wf_lang::{Json, Locale, Workflow};

use crate::parse::{Setting, clean, values};

/// A Tuesday.
const TODAY: jiff::civil::Date = jiff::civil::date(2026, 3, 10);

/// A workflow whose one slot has a type that is declared so. An empty locale is none.
fn workflow(declaration: &str, locale: &str) -> Workflow {
    let locale = if locale.is_empty() { String::new() } else { format!("locale: {locale:?},") };
    let text = format!(
        r#"Workflow(format: 1, name: "t", {locale}
            types: {{"T": {declaration}, "Kilos": Decimal(unit: "kg"), "Gigs": Int(unit: "GB")}},
            flows: {{"f": Flow(slots: {{"s": "T"}}, states: {{"ask": Ask(slot: "s", say: "?")}})}})"#
    );
    wf_lang::load("t.ron", text.as_bytes(), &mut |_| Err(String::new())).unwrap_or_else(|error| panic!("{error}"))
}

fn locale(tag: &str) -> Option<Locale> {
    workflow("Int()", tag).locale
}

/// What a slot of the type is offered: each value, a range as `min..max`, or the doubt about it.
fn slot(declaration: &str, locale: &str) -> impl Fn(&str) -> Vec<String> + use<> {
    fn written(value: &Json) -> String {
        match value {
            Json::Object(range) => format!("{}..{}", written(&range["min"]), written(&range["max"])),
            Json::Null => String::new(),
            value => value.to_string().replace('"', ""),
        }
    }
    let workflow = workflow(declaration, locale);
    move |text| {
        let finds = values(text, &workflow.flows["f"].slots["s"].ty, Setting { today: TODAY, locale: workflow.locale });
        finds.iter().map(|find| find.value.as_ref().map_or_else(|doubt| format!("{doubt:?}"), written)).collect()
    }
}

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
