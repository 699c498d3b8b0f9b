//! Typing follows the graph.

use crate::support::{accepted, errors, load, messages, refused, shop};

const UNFILLED: &str = "`sum` is not filled on every path to this state";
const NONE: &str = "`found` can be none here";
const FIND: &str = r#""find": Call(tool: "find", args: {"id": "words"}, into: "found"),"#;
const USE: &str = r#""use": Say(say: "{{ found.id }}"),"#;

#[test]
fn a_slot_is_read_only_where_every_path_has_filled_it() {
    let (ask, read) = (r#""ask": Ask(slot: "sum", say: "?"),"#, r#""use": Say(say: "{{ sum }}"),"#);
    accepted(&format!("{ask} {read}"));
    for before in [
        "",
        r#""a": Branch(cases: [("n > 0", Go("use"))]), "b": Ask(slot: "sum", say: "?"),"#,
        r#""a": Ask(slot: "sum", say: "?", declined: Go("use")),"#,
        r#""a": Ask(slot: "sum", say: "?", exhausted: Go("use")),"#,
        r#""a": Ask(slot: "sum", from: "amounts", say: "?", empty: Go("use")),"#,
        r#""a": Ask(any: [(["sum"], Go("use")), (["n"], Go("use"))], say: "?"),"#,
        r#""a": Call(tool: "guess", into: "sum", failed: Go("use")),"#,
        r#""a": Listen(changed: {"sum": Go("use")}, labels: {"skip": (["skip"], Go("use"))}),"#,
    ] {
        refused(&format!("{before} {read}"), UNFILLED);
    }
    refused(r#""a": Ask(slot: "sum", say: "{{ sum }}?")"#, UNFILLED);
}

#[test]
fn retry_clears_slots_on_the_way_back_only() {
    let states = |back: &str| {
        format!(
            r#""ask": Ask(slot: "sum", say: "?"), "use": Say(say: "{{{{ sum }}}}"),
            "again": Retry(say: "{{{{ sum }}}}", clear: ["sum"], next: Go("{back}"), exhausted: End(say: "{{{{ sum }}}}"))"#
        )
    };
    accepted(&states("ask"));
    refused(&states("use"), UNFILLED);
}

#[test]
fn an_optional_is_read_only_after_a_presence_test() {
    for guard in ["found != none", "!(found == none)", "n > 0 && none != found", "!(found == none || found.total > 5)"]
    {
        accepted(&format!(r#"{FIND} "a": Require(that: "{guard}"), {USE}"#));
    }
    for guard in ["true", "found == none", "found != none || n > 0", "!(found != none && n > 0)"] {
        refused(&format!(r#"{FIND} "a": Require(that: "{guard}"), {USE}"#), NONE);
    }
    accepted(&format!(r#"{FIND} "a": Branch(cases: [("found == none", End()), ("found.total > 5", End())]), {USE}"#));
    refused(&format!(r#"{FIND} "a": Require(that: "found != none", otherwise: Go("use")), {USE}"#), NONE);
}

#[test]
fn a_presence_test_lasts_until_the_value_is_written_again() {
    let tested = format!(r#"{FIND} "a": Require(that: "found != none"),"#);
    let again = r#""b": Call(tool: "find", args: {"id": "words"}, into: "found", next: Go("use")),"#;
    refused(&format!("{tested} {again} {USE}"), NONE);
    refused(&format!("{tested} {USE} {again}"), NONE);
    refused(&format!(r#"{tested} "b": Set(name: "found", to: "none"), {USE}"#), NONE);
    accepted(&format!(r#"{FIND} "b": Set(name: "found", to: "order"), {USE}"#));
}

#[test]
fn in_shows_that_a_map_has_an_entry_and_shows_nothing_of_a_list() {
    let read = r#""use": Say(say: "{{ prices[words] }}")"#;
    accepted(&format!(r#""a": Require(that: "words in prices"), {read}"#));
    refused(
        &format!(r#""a": Require(that: "words in prices"), "b": Set(name: "words", to: "'x'"), {read}"#),
        "can be none",
    );
    refused(r#""a": Set(name: "xs", to: "[5]"), "b": Require(that: "5 in xs && xs[5] > 0")"#, "`xs[5]` can be none");
}

#[test]
fn set_gives_a_name_one_type() {
    refused(r#""a": Set(name: "x", to: "1"), "b": Set(name: "x", to: "words")"#, "expected Int, found Text");
    accepted(r#""a": Set(name: "x", to: "[]", type: "List<Order>"), "b": Set(name: "x", to: "x + [order]")"#);
    let found = errors(load(&shop(r#""a": Set(name: "x", to: "[]"), "b": Set(name: "x", to: "orders")"#)));
    assert_eq!(found[0].help.as_deref(), Some("give the first `Set` of this name a `type`"));
}

#[test]
fn a_requirement_holds_from_the_first_state() {
    let text = shop(r#""a": Run(flow: "idle"), "b": Say(say: "{{ customer }}")"#);
    assert_eq!(messages(&text), ["`customer` can be none here"]);
    let requiring = text.replace(r#""main": Flow("#, r#""main": Flow(requires: {"customer != none": "idle"},"#);
    assert_eq!(messages(&requiring), [""; 0]);
}

#[test]
fn a_state_that_no_path_reaches_is_checked_for_all_but_its_paths() {
    accepted(&format!(
        r#""end": End(), {USE} {FIND} "pay": Call(tool: "pay", args: {{"amount": "x"}}), "x": Set(name: "x", to: "sum")"#
    ));
    refused(r#""end": End(), "a": Require(that: "words > 1")"#, "these do not have one type: Text and Int");
}

#[test]
fn a_session_value_starts_within_its_bounds() {
    let text =
        shop("").replace("\"Money = 0\"", "\"Small = 5 + 6\"").replace("types: {", "types: {\"Small\": Int(max: 10),");
    assert_eq!(messages(&text), ["expected a whole number, at most 10, found 11"]);
}
