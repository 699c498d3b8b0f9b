use wf_check::Analysis;

use crate::support::{main_flow, shop};

const FIND: &str = r#"Call(tool: "find", args: {"id": "1"}, into: "order")"#;

/// Model calls and tool calls; `None` where only the limit on steps bounds them.
fn worst(states: &str) -> Option<(u64, u64)> {
    let flows = format!(
        r#"flows: {{{}, "sub": Flow(callers: [Flow], states: {{"a": {FIND}, "b": {FIND}}})}}"#,
        main_flow(states)
    );
    let cost = Analysis::of(&shop(&flows)).worst_case().flows["main"];
    (!cost.is_step_limit).then_some((cost.model_calls, cost.tool_calls))
}

#[test]
fn a_question_is_no_stop_because_it_may_be_answered_early() {
    assert_eq!(worst(&format!(r#""a": {FIND}, "ask": Ask(slot: "id", say: "?"), "b": {FIND}"#)), Some((1, 2)));
}

#[test]
fn consent_after_a_write_is_a_stop() {
    let states = format!(
        r#""a": {FIND}, "log": Call(tool: "log"), "ok": Confirm(call: "again", say: "?"), "again": Call(tool: "log")"#
    );
    assert_eq!(worst(&states), Some((1, 2)));
}

#[test]
fn the_dearer_branch_counts_and_a_dead_one_does_not() {
    let states =
        |guard: &str| format!(r#""a": {FIND}, "way": Branch(cases: [("{guard}", End())]), "run": Run(flow: "sub")"#);
    assert_eq!(worst(&states("order == none")), Some((1, 3)));
    assert_eq!(worst(&states("true")), Some((1, 1)));
}

#[test]
fn a_retry_multiplies_and_a_list_has_no_bound() {
    let states = format!(
        r#""a": {FIND}, "found": Branch(cases: [("order != none", End())]), "again": Retry(times: 4, next: Go("a"))"#
    );
    assert_eq!(worst(&states), Some((1, 5)));
    let each = format!(
        r#""a": {FIND}, "found": Require(that: "order != none"), "each": Each(of: "order.items", flow: "sub")"#
    );
    assert_eq!(worst(&each), None);
}

#[test]
fn each_choice_may_read_the_earlier_messages_again() {
    let choice = |slot: &str| format!(r#""{slot}": Ask(slot: "{slot}", from: "order.items", say: "?")"#);
    let states =
        format!(r#""a": {FIND}, "found": Require(that: "order != none"), {}, {}"#, choice("item"), choice("items"));
    assert_eq!(worst(&states), Some((3, 1)));
}

#[test]
fn a_task_may_run_twice_if_what_was_agreed_to_can_move() {
    let states = |id: &str| {
        format!(
            r#""ok": Confirm(call: "pay", say: "?"), "a": {FIND}, "pay": Call(tool: "pay", args: {{"id": "{id}", "amount": "1"}})"#
        )
    };
    assert_eq!(worst(&states("1")), Some((1, 2)));
    assert_eq!(worst(&states("if today > started then 1 else 2")), Some((1, 4)));
}
