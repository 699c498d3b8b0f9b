use wf_check::Verdict::{self, Proved, Refuted};
use wf_check::{Analysis, Campaign, FindingKind};
use wf_lang::Workflow;

use crate::support::{main_flow, shop, try_load, verdicts};

const FOUND: &str = r#""id": Ask(slot: "id", say: "?"), "find": Call(tool: "find", args: {"id": "id"}, into: "order"),
    "found": Require(that: "order != none"),"#;
const PAUSE: &str = r#""wait": Wait(for: "2d"),"#;

fn with(states: &str, rules: &str) -> Workflow {
    shop(&format!(
        r#"signals: {{"billed": Signal(payload: "Money")}}, session: {{"open": "Bool = true"}},
        flows: {{{}}}, rules: [{rules}]"#,
        main_flow(states)
    ))
}

/// The verdict on a condition, where an order is found, these states follow, and `amount` is paid.
fn verdict(states: &str, amount: &str, condition: &str) -> Verdict {
    let given = if condition.contains("order") { r#""order": "find(args.id)""# } else { "" };
    verdicts(&with(
        &format!(r#"{FOUND}{states} "pay": Call(tool: "pay", args: {{"id": "id", "amount": "{amount}"}})"#),
        &format!(r#"Before(call: "pay", given: {{{given}}}, holds: {{"it": "{condition}"}})"#),
    ))[0]
}

#[test]
fn only_its_guard_is_known_of_a_payload() {
    let billed = |guard: &str| format!(r#""wait": Wait(signal: "billed", where: "{guard}", into: "bill"),"#);
    assert_eq!(verdict(&billed("it <= order.total"), "bill", "args.amount <= order.total"), Proved);
    assert_eq!(verdict(&billed("it <= order.total + 1"), "bill", "args.amount <= order.total"), Refuted);
    let or_not = r#""ask": Ask(slot: "amount", say: "?"),
        "wait": Wait(signal: "billed", where: "it < 5", into: "amount", expired: Go("pay")),"#;
    assert_eq!(verdict(or_not, "amount", "args.amount < 5"), Refuted);
}

#[test]
fn a_day_that_was_tested_before_a_wait_is_over_after_it() {
    let (guard, condition) = (r#""soon": Require(that: "today == started"),"#, "today == started");
    assert_eq!(verdict(&format!("{guard}{PAUSE}"), "1", condition), Refuted);
    assert_eq!(verdict(&format!(r#""wait": Wait(for: "1h"), {guard}"#), "1", condition), Proved);
}

#[test]
fn a_wait_is_a_barrier_for_reads_and_session_values() {
    let (small, open) = (r#""small": Require(that: "order.total < 9"),"#, r#""open": Require(that: "open"),"#);
    assert_eq!(verdict(&format!("{small}{PAUSE}"), "1", "order.total < 9"), Proved);
    // During the second wait another task may write, and the read cannot be made again.
    assert_ne!(verdict(&format!(r#"{small}{PAUSE} "more": Wait(for: "1h"),"#), "1", "order.total < 9"), Proved);
    assert_ne!(verdict(&format!(r#"{open}{PAUSE} "ask": Ask(slot: "other", say: "?"),"#), "1", "open"), Proved);
    assert_eq!(verdict(&format!("{PAUSE}{open}"), "1", "open"), Proved);
}

#[test]
fn both_ways_out_of_a_wait_are_played() {
    let states = r#""a": Wait(signal: "billed", where: "it == 12.34", expired: Go("late")),
        "b": Wait(until: "today + days(3)"), "done": End(), "late": End()"#;
    let rules = r#"Reachable("main.done"), Reachable("main.late")"#;
    assert_eq!(verdicts(&with(states, rules)), [Proved, Proved]);
    assert_eq!(verdicts(&with(&states.replace("it == 12.34", "it != it"), rules)), [Refuted, Proved]);
    assert_eq!(verdicts(&with(states, r#"Never("main.late")"#)), [Refuted]);
}

#[test]
fn a_loop_that_only_time_drives_needs_a_bound() {
    let is_unbounded = |states: &str| {
        let findings = Analysis::of(&with(states, "")).findings();
        findings.iter().any(|it| it.kind == FindingKind::UnboundedLoop && it.diagnostic.message.contains("time passes"))
    };
    assert!(is_unbounded(r#""a": Wait(signal: "billed", expired: Go("a"))"#));
    assert!(is_unbounded(&format!(r#"{PAUSE} "nag": Say(say: "Well?", next: Go("wait"))"#)));
    assert!(!is_unbounded(&format!(r#"{PAUSE} "nag": Retry(next: Go("wait"), exhausted: End())"#)));
    assert!(!is_unbounded(r#""a": Wait(signal: "billed", next: Go("a"))"#));
}

#[test]
fn only_a_pause_is_sure_to_end_a_turn() {
    let calls = |wait: &str| {
        let states = format!(r#""a": Call(tool: "log"), "wait": Wait({wait}), "b": Call(tool: "log")"#);
        Analysis::of(&with(&states, "")).worst_case().task.tool_calls
    };
    assert_eq!([r#"for: "1s""#, r#"signal: "billed""#, r#"until: "today""#].map(calls), [1, 2, 2]);
}

#[test]
fn random_conversations_with_signals_and_idle_users_keep_every_promise() {
    let workflow = try_load(include_str!("../../../wf-test/tests/script/returns.ron")).unwrap();
    let result = Analysis::of(&workflow).test(&Campaign::default().cases(2_000));
    assert!(result.failure.is_none(), "{:#?}", result.failure);
    assert!(result.writes > 300, "{}", result.writes);
}
