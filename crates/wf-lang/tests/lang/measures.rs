//! Units, ranges and locales.

use serde_json::json;
use wf_lang::{DateOrder, Type, Unit};

use crate::support::{errors, load, loaded, messages, workflow};

const END: &str = r#""end": End()"#;
const TYPES: &str = r#"types: {
    "Budget": Range("Money"), "Loads": Range("Kilos"), "Pair": Record({"min": "Int?", "max": "Int?"}),
    "Kilos": Decimal(unit: "kg", max: 30), "Pounds": Decimal(unit: "lb"), "Stones": Int(unit: "st"),
},"#;

fn declared(ty: &str) -> Type {
    let workflow = loaded(load(&workflow(TYPES, &format!(r#"params: {{"given": "{ty}"}},"#), END)));
    workflow.flows["main"].params["given"].ty.clone()
}

fn problem(declaration: &str) -> (String, String) {
    let mut found = errors(load(&workflow(&format!(r#"types: {{"T": {declaration}}},"#), "", END)));
    assert_eq!(found.len(), 1, "{declaration}");
    let only = found.remove(0);
    (only.message, only.help.unwrap_or_default())
}

#[test]
fn units_convert_exactly_within_their_dimension() {
    let convert = |count: i64, from, to| {
        Unit::named(from)?.convert(count.into(), Unit::named(to)?).map(|converted| converted.to_string())
    };
    for (count, from, to, expected) in [
        (3, "lb", "kg", "1.36077711"),
        (16, "oz", "lb", "1"),
        (14, "lb", "st", "1"),
        (1, "mi", "ft", "5280"),
        (640, "acre", "mi2", "1"),
        (1, "gal", "in3", "231"),
        (1, "gal", "tsp", "768"),
        (1, "imp gal", "imp fl oz", "160"),
        (2, "TB", "GB", "2000"),
        (2, "GiB", "MiB", "2048"),
        (10, "m/s", "km/h", "36"),
    ] {
        assert_eq!(convert(count, from, to).as_deref(), Some(expected), "{from} to {to}");
    }
    assert_eq!(convert(1, "kg", "l"), None);
}

#[test]
fn a_unit_is_told_to_whoever_fills_the_slot() {
    let kilos = declared("Kilos");
    assert_eq!(kilos.schema(), json!({"type": "number", "maximum": 30, "unit": "kg"}));
    let mismatch = kilos.decode(&json!(31)).expect_err("above the bound");
    assert_eq!(mismatch.to_string(), "expected a number of kg, at most 30, found 31");
}

#[test]
fn an_unknown_unit_comes_with_a_suggestion() {
    assert_eq!(problem(r#"Int(unit: "gb")"#), ("unknown unit `gb`".into(), "did you mean `GB`?".into()));
    assert_eq!(problem(r#"Decimal(unit: "lbs")"#).1, "did you mean `lb`?");
    assert!(problem(r#"Decimal(unit: "kilogram")"#).1.contains("g, kg, t"));
}

#[test]
fn one_unit_is_not_taken_for_another() {
    let set = |to: &str| {
        let head = r#"params: {"kilos": "Kilos", "pounds": "Pounds", "stones": "Stones", "plain": "Decimal"},"#;
        messages(&workflow(TYPES, head, &format!(r#""set": Set(name: "v", type: "Kilos?", to: "{to}"), {END}"#)))
    };
    for fitting in ["kilos", "plain", "2", "pounds * 0.45359237", "if kilos > plain then kilos else 1"] {
        assert_eq!(set(fitting), [""; 0], "{fitting}");
    }
    assert_eq!(set("pounds"), ["expected Decimal in kg?, found Decimal in lb"]);
    assert_eq!(set("stones"), ["expected Decimal in kg?, found Int in st"]);
    assert_eq!(set("if kilos > pounds then 1 else 2"), ["these do not have one type: Decimal in kg and Decimal in lb"]);
}

#[test]
fn a_range_is_a_record_of_two_optional_ends() {
    let budget = declared("Budget").decode(&json!({"max": "500"})).expect("a range");
    assert_eq!(budget.to_json(), json!({"min": null, "max": "500.00"}));
    assert_eq!(declared("Loads?").range_of(), Some(&declared("Kilos")));
    assert!(declared("Loads").decode(&json!({"min": 31})).is_err());
    assert_eq!(declared("Pair").range_of(), None);
    assert_eq!(problem(r#"Range("Text")"#).0, "there is no range of Text");
    assert_eq!(problem(r#"Range("T")"#).0, "`T` contains itself");
}

#[test]
fn a_locale_settles_only_what_its_region_agrees_on() {
    let with = |tag: &str| workflow(&format!("locale: {tag:?},"), "", END);
    for (tag, order, mark) in [
        ("en-US", Some(DateOrder::MonthFirst), Some('.')),
        ("en_gb", Some(DateOrder::DayFirst), Some('.')),
        ("de-DE", Some(DateOrder::DayFirst), Some(',')),
        ("de-CH", Some(DateOrder::DayFirst), None),
        ("zh-Hant-TW", Some(DateOrder::YearFirst), Some('.')),
        ("en-CA", None, Some('.')),
        ("fr-CA", None, Some(',')),
    ] {
        let locale = loaded(load(&with(tag))).locale.expect("a locale");
        assert_eq!((locale.date_order(), locale.decimal_mark()), (order, mark), "{tag}");
    }
    for tag in ["en", "en-UK", "english-US", "en-US-x"] {
        assert_eq!(messages(&with(tag)), ["this is not a locale"], "{tag}");
    }
}
