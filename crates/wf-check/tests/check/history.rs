//! Rules on the time, on earlier calls, on reads for each element, and on how a session value is set.

use wf_check::Verdict::{Proved, Refuted, Unknown};
use wf_check::{Analysis, Campaign, FindingKind, Verdict};
use wf_lang::Workflow;

use crate::support::{main_flow, shop, try_load, verdicts};

const BANK: &str = include_str!("../../../../tests/workflows/bank.ron");

fn bank(from: &str, to: &str) -> Workflow {
    assert!(BANK.contains(from), "{from}");
    try_load(&BANK.replacen(from, to, 1)).unwrap_or_else(|error| panic!("{error}"))
}

fn verdict(states: &str, rule: &str) -> Verdict {
    verdicts(&shop(&format!("flows: {{{}}}, rules: [{rule}]", main_flow(states))))[0]
}

#[test]
fn the_bank_is_proved_and_random_conversations_break_nothing() {
    let workflow = bank("", "");
    assert_eq!(verdicts(&workflow), [Proved; 5]);
    let result = Analysis::of(&workflow).test(&Campaign::new());
    assert!(result.failure.is_none() && result.writes > 100, "{:?}", result.failure);
}

#[test]
fn each_of_its_guards_is_needed() {
    for (guard, weaker, rule) in [
        ("is: \"account.pin == pin\"", "is: \"account.pin != pin\"", 0),
        ("that: \"is_open()\"", "that: \"time(now) >= '09:00'\"", 1),
        ("sum(map(calls('send'), sent => sent.amount)) + amount <=", "amount <=", 2),
        ("amount > 400", "amount > 401", 3),
    ] {
        let found = verdicts(&bank(guard, weaker));
        assert!(found[rule] == Refuted || found[rule] == Unknown && rule == 2, "{weaker}: {found:?}");
    }
}

#[test]
fn an_inverted_pin_is_found_with_no_rule_and_a_function_hides_no_guess() {
    let kinds = |workflow: &Workflow| Analysis::of(workflow).findings().iter().map(|it| it.kind).collect::<Vec<_>>();
    assert_eq!(
        kinds(&bank("found.id == id && pin_fits(found, pin)", "!pin_fits(found, pin)")),
        [FindingKind::InvertedGuard]
    );
    let workflow = bank("found.id == id && ", "");
    assert_eq!(kinds(&workflow), []);
    let guessed: Vec<_> = workflow.flows["sign_in"].guesses.iter().flat_map(|it| &it.slots).map(|it| &**it).collect();
    assert_eq!(guessed, ["id", "pin"]);
}

#[test]
fn a_test_of_now_holds_until_the_next_barrier_and_a_stored_now_does_not_follow_it() {
    let rule = r#"Before(call: "pay", holds: {"early": "now < '2027-01-01T00:00'"})"#;
    let (guard, pay) = (
        r#""g": Require(that: "now < '2027-01-01T00:00'"),"#,
        r#""p": Call(tool: "pay", args: {"id": "1", "amount": "1"})"#,
    );
    let ask = r#""a": Ask(slot: "id", say: "?"),"#;
    assert_eq!(verdict(&format!("{guard} {ask} {pay}"), rule), Proved);
    assert_ne!(verdict(&format!(r#"{guard} "w": Wait(for: "1h"), {pay}"#), rule), Proved);
    let stored = r#""s": Set(name: "then_", to: "now"), "g": Require(that: "then_ < '2027-01-01T00:00'"),"#;
    assert_ne!(verdict(&format!("{stored} {ask} {pay}"), rule), Proved);
}

#[test]
fn the_calls_of_one_list_count_against_each_other() {
    let rule = r#"Before(call: "pay", holds: {"once": "!called('pay', it => it.id == args.id)"})"#;
    let guard = r#""g": Require(that: "!called('pay')"),"#;
    assert_eq!(
        verdict(&format!(r#"{guard} "p": Call(tool: "pay", args: {{"id": "1", "amount": "1"}})"#), rule),
        Proved
    );
    assert_eq!(
        verdict(
            &format!(r#"{guard} "p": Call(tool: "pay", each: "[1, 1]", args: {{"id": "it", "amount": "1"}})"#),
            rule
        ),
        Refuted
    );
}

#[test]
fn a_rule_that_repeats_a_guard_on_reads_for_each_element_is_proved() {
    let states = |guard: &str| {
        format!(
            r#""k": Call(tool: "stock", into: "stock"), "ids": Set(name: "ids", to: "map(values(stock), v => v.id)"),
               "o": Call(tool: "find", each: "ids", args: {{"id": "it"}}, into: "orders"), "g": Require(that: "{guard}"), "w": Call(tool: "log")"#
        )
    };
    for read in ["find(map(values(stock), v => v.id))", "map(values(stock), v => find(v.id))"] {
        let rule = format!(
            r#"Before(call: "log", given: {{"stock": "stock()", "orders": "{read}"}}, holds: {{"known": "all(orders, o => o != none)"}})"#
        );
        assert_eq!(verdict(&states("all(orders, o => o != none)"), &rule), Proved);
        assert_eq!(verdict(&states("any(orders, o => o != none)"), &rule), Refuted);
    }
}

#[test]
fn what_is_found_in_a_list_is_known_to_be_of_it() {
    let rule =
        |holds: &str| format!(r#"Before(call: "pay", given: {{"stock": "stock()"}}, holds: {{"r": "{holds}"}})"#);
    let states = |to: &str| {
        format!(
            r#""k": Call(tool: "stock", into: "stock"), "s": Set(name: "one", to: "{to}"), "g": Require(that: "one != none"),
               "p": Call(tool: "pay", args: {{"id": "one.id", "amount": "one.price"}})"#
        )
    };
    let (available, cheapest) =
        ("any(values(stock), v => v.id == args.id && v.available)", "all(values(stock), v => args.amount <= v.price)");
    assert_eq!(verdict(&states("find(values(stock), v => v.available)"), &rule(available)), Proved);
    assert_eq!(verdict(&states("min_by(values(stock), v => v.price)"), &rule(cheapest)), Proved);
    assert_eq!(verdict(&states("max_by(values(stock), v => v.price)"), &rule(cheapest)), Refuted);
    assert_eq!(verdict(&states("sort_by(values(stock), v => v.price)[0]"), &rule(available)), Refuted);
}
