//! Workflows with more paths than can be followed one by one.

use wf_check::Verdict::{Proved, Refuted, Unknown};
use wf_check::{Analysis, FindingKind};

use crate::support::{main_flow, shop, try_load, verdicts};

const PAY: &str = r#"Call(tool: "pay", args: {"id": "1", "amount": "amount"})"#;
const RULE: &str = r#"rules: [Before(call: "pay", holds: {"small": "args.amount <= 500"})]"#;

#[test]
fn what_is_known_early_survives_two_to_the_hundred_paths() {
    let diamond = |at: usize| {
        format!(
            r#""r{at}": Call(tool: "who", args: {{"email": "'a@b.c'"}}, into: "w{at}"), "b{at}": Branch(cases: [("w{at} == none", Go("r{}"))]),
            "s{at}": Set(name: "n", to: "n + {at}"),"#,
            at + 1
        )
    };
    let workflow = |limit: &str| {
        let states = format!(
            r#""ask": Ask(slot: "amount", say: "?"), "small": Require(that: "amount <= {limit}"), "zero": Set(name: "n", to: "0"),
            {} "r100": Require(that: "n >= 0"), "pay": {PAY}"#,
            (0..100).map(diamond).collect::<String>()
        );
        shop(&format!("flows: {{{}}}, {RULE}", main_flow(&states)))
    };
    assert_eq!(verdicts(&workflow("500")), [Proved]);
    assert_eq!(verdicts(&workflow("500.01")), [Refuted]);
}

#[test]
fn running_out_is_unknown_and_never_proved() {
    // Each flow runs the next from four places, so the last is run in a billion ways. Only then is the rule broken.
    let level = |at: usize| {
        let runs: String = (0..4).map(|run| format!(r#""r{run}": Run(flow: "f{}"),"#, at + 1)).collect();
        format!(r#""f{at}": Flow(callers: [Flow], states: {{{runs}}}),"#)
    };
    let main = main_flow(&format!(r#""ask": Ask(slot: "amount", say: "?"), "run": Run(flow: "f1"), "pay": {PAY}"#));
    let flows = format!(
        r#"flows: {{{main}, {} "f15": Flow(callers: [Flow], states: {{"end": End()}})}}"#,
        (1..15).map(level).collect::<String>()
    );
    let workflow =
        shop(&format!(r#"{flows}, {}"#, RULE.replace(")]", r#"), Never("main.pay"), Reachable("main.pay")]"#)));
    let analysis = Analysis::of(&workflow);
    assert_eq!(analysis.rules().iter().map(|rule| rule.verdict).collect::<Vec<_>>(), [Unknown; 3]);
    let kinds: Vec<_> = analysis.findings().into_iter().map(|it| it.kind).collect();
    assert!(kinds.contains(&FindingKind::TooComplex) && !kinds.contains(&FindingKind::UnreachableState), "{kinds:?}");
}

#[test]
fn a_value_that_doubles_at_every_state_is_given_up() {
    let double: String = (0..200)
        .map(|at| format!(r#""d{at}": Set(name: "x", to: "if x > {at} then x * x else x / 2 + x"),"#))
        .collect();
    let states = format!(
        r#""ask": Ask(slot: "amount", say: "?"), "small": Require(that: "amount <= 500"), "x": Set(name: "x", to: "amount / amount"),
        {double} "test": Require(that: "x > 3"), "pay": {PAY}"#
    );
    assert_eq!(verdicts(&shop(&format!("flows: {{{}}}, {RULE}", main_flow(&states)))), [Proved]);
}

#[test]
fn values_that_are_enormous_or_hard_to_find_are_given_up() {
    let verdict = |ty: &str, guard: &str| {
        let source = format!(
            r#"Workflow(format: 1, name: "large", types: {{"Odd": Pattern(r"a(?:[^\s\S]?){}")}}, tools: {{"get": Read(returns: "{ty}")}},
            flows: {{"main": Flow(states: {{"get": Call(tool: "get", into: "e"), "test": Require(that: "{guard}"), "done": End()}})}},
            rules: [Reachable("main.done")])"#,
            "+".repeat(24)
        );
        verdicts(&try_load(&source).unwrap())[0]
    };
    let deep = "len(e) > 150 && all(e, a => len(a) > 150 && all(a, b => len(b) > 150 && all(b, c => len(c) > 150)))";
    assert_eq!(verdict("List<List<List<List<Int>>>>", deep), Unknown);
    assert_eq!(verdict("Odd", "true"), Proved);
}

#[test]
fn a_claim_about_each_of_many_values_is_proved_for_one_at_a_time() {
    let lines = 0..8;
    let read = |at| {
        format!(
            r#""r{at}": Call(tool: "find", args: {{"id": "{at}"}}, into: "o{at}"), "f{at}": Require(that: "o{at} != none"),"#
        )
    };
    let capped = |at| format!("if o{at}.status == 'pending' then min(o{at}.total, 500) else min(o{at}.total, 75)");
    let states = format!(
        r#"{} "all": Set(name: "amounts", to: "[{}]"), "some": Require(that: "all(amounts, a => a > 0) && sum(amounts) < 900"),
        "pay": Call(tool: "pay", each: "amounts", args: {{"id": "1", "amount": "it"}})"#,
        lines.clone().map(read).collect::<String>(),
        lines.map(capped).collect::<Vec<_>>().join(", ")
    );
    assert_eq!(verdicts(&shop(&format!("flows: {{{}}}, {RULE}", main_flow(&states)))), [Proved]);
}

#[test]
fn loops_that_overlap_from_end_to_end_are_followed() {
    let section = |at: usize| {
        format!(
            r#""a{at}": Ask(slot: "s{at}", say: "?"), "b{at}": Branch(cases: [("s{at} > 3", Go("a{}"))]),
            "r{at}": Retry(clear: ["s{at}"], next: Go("a{}")),"#,
            at + 1,
            at.saturating_sub(5)
        )
    };
    let workflow = |guard: &str| {
        let states = format!(
            r#""ask": Ask(slot: "amount", say: "?"), "small": Require(that: "{guard}"), {} "a200": {PAY}"#,
            (0..200).map(section).collect::<String>()
        );
        let slots: String = (0..200).map(|at| format!(r#""s{at}": "Int", "#)).collect();
        shop(&format!("flows: {{{}}}, {RULE}", main_flow(&states).replace("slots: {", &format!("slots: {{{slots}"))))
    };
    assert_eq!(verdicts(&workflow("amount <= 500")), [Proved]);
    assert_eq!(verdicts(&workflow("amount <= 501")), [Refuted]);
}
