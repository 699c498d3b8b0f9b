use wf_check::FindingKind::{self, *};
use wf_check::{Analysis, Finding};

use crate::support::{main_flow, shop};

const AMOUNT: &str = r#""ask": Ask(slot: "amount", say: "?"),"#;

fn all(rest: &str) -> Vec<Finding> {
    Analysis::of(&shop(rest)).findings()
}

/// Without the slots and tools that the shop has and a test leaves unused.
#[track_caller]
fn assert_finds(rest: &str, expected: &[(FindingKind, &str)]) {
    let found = all(rest).into_iter().filter(|it| !matches!(it.kind, UnusedSlot | UnusedTool));
    let mut found: Vec<_> = found.map(|it| (it.kind, it.about.join(" "))).collect();
    found.sort_by_key(|it| expected.iter().position(|wanted| *wanted == (it.0, &*it.1)));
    assert_eq!(found.iter().map(|it| (it.0, &*it.1)).collect::<Vec<_>>(), expected);
}

fn with_states(states: &str) -> String {
    format!("flows: {{{}}}", main_flow(states))
}

#[test]
fn a_state_that_no_edge_leads_to_stands_for_those_behind_it() {
    let states =
        r#""a": End(), "b": Say(say: "b"), "c": Say(say: "c", next: Go("b")), "d": Say(say: "d", next: Go("a"))"#;
    assert_finds(&with_states(states), &[(UnreachableState, "main.d"), (UnreachableState, "main.b main.c")]);
}

#[test]
fn guards_along_the_path_cut_a_state_off() {
    let source = with_states(&format!(
        r#"{AMOUNT} "large": Require(that: "amount > 500"), "copy": Set(name: "total", to: "amount + 1"), "wait": Ask(slot: "id", say: "?"),
        "size": Branch(cases: [("total < 100 && amount > 0", Go("small"))], otherwise: End()), "small": Say(say: "small"), "done": End()"#
    ));
    assert_finds(&source, &[(DeadCase, "main.size"), (UnreachableState, "main.small main.done")]);
    let dead = all(&source).into_iter().find(|it| it.kind == DeadCase).unwrap().diagnostic;
    assert_eq!(dead.text, "total < 100 && amount > 0");
    assert_eq!(dead.help.unwrap(), "every path to it has already tested `amount > 500` at `large`");
    // Once the slot is asked for again, what was known of it is gone.
    let again = source.replace(
        r#""copy""#,
        r#""again": Retry(clear: ["amount"], next: Go("ask2")), "ask2": Ask(slot: "amount", say: "?"), "copy""#,
    );
    assert_finds(&again, &[]);
}

#[test]
fn a_case_is_shadowed_by_the_earlier_ones_together() {
    let cases = r#"[("amount > 100", End()), ("amount > 500", End()), ("amount < 50", End()), ("amount < 0 || amount > 200", End())]"#;
    assert_finds(
        &with_states(&format!(r#"{AMOUNT} "size": Branch(cases: {cases})"#)),
        &[(ShadowedCase, "main.size"), (ShadowedCase, "main.size")],
    );
}

#[test]
fn an_ending_after_cases_that_cover_everything_is_a_warning() {
    let states = r#""find": Call(tool: "find", args: {"id": "1"}, into: "order"), "found": Require(that: "order != none"),
        "status": Branch(cases: [("order.status == 'pending'", End()), ("order.status in ['shipped', 'delivered']", End())], otherwise: End())"#;
    assert_finds(&with_states(states), &[(DeadEnding, "main.status.otherwise")]);
    assert_finds(&with_states(&states.replace(", otherwise: End()", "")), &[]);
}

#[test]
fn a_flow_is_unreachable_if_nothing_that_is_reached_runs_it() {
    let flows = |guard: &str| {
        let main = main_flow(&format!(r#"{AMOUNT} "test": Require(that: "{guard}"), "run": Run(flow: "sub")"#));
        format!(r#"flows: {{{main}, "sub": Flow(callers: [Flow], states: {{"done": End()}})}}"#)
    };
    assert_finds(&flows("amount > 0"), &[]);
    assert_finds(
        &flows("amount > amount"),
        &[(DeadCase, "main.test"), (UnreachableState, "main.run"), (UnreachableFlow, "sub")],
    );
}

#[test]
fn a_sub_flow_is_followed_with_the_arguments_that_it_gets() {
    let flows = |callers: &str| {
        let main = main_flow(r#""run": Run(flow: "sub", args: {"n": "3"})"#);
        format!(
            r#"flows: {{{main}, "sub": Flow({callers} params: {{"n": "Int"}}, states: {{"test": Branch(cases: [("n > 5", End())])}})}}"#
        )
    };
    assert_finds(&flows("callers: [Flow],"), &[(DeadCase, "sub.test")]);
    assert_finds(&flows(""), &[]);
}

#[test]
fn an_undo_flow_is_reached_through_its_write() {
    let main = main_flow(r#""log": Call(tool: "log", undo: (flow: "back"))"#);
    let flows = format!(
        r#"flows: {{{main}, "back": Flow(callers: [Flow], states: {{"done": End()}})}}, rules: [Reachable("back.done")]"#
    );
    assert_finds(&flows, &[]);
    assert_eq!(crate::support::verdicts(&shop(&flows)), [wf_check::Verdict::Proved]);
}

#[test]
fn what_a_never_rule_names_is_meant_to_be_unreachable() {
    let states = format!(
        r#"{AMOUNT} "test": Branch(cases: [("amount > amount", Go("oops"))], otherwise: End()), "oops": Say(say: "!"), "bad": End()"#
    );
    assert_finds(&format!(r#"{}, rules: [Never("main.bad")]"#, with_states(&states)), &[]);
}

#[test]
fn going_back_to_a_filled_question_spins() {
    let states = |back: &str| {
        format!(r#"{AMOUNT} "valid": Require(that: "amount > 0", next: End(), otherwise: Go("back")), "back": {back}"#)
    };
    let found = [(NoEnd, "main.back"), (UnboundedLoop, "main.ask main.valid main.back")];
    assert_finds(&with_states(&states(r#"Say(say: "No.", next: Go("ask"))"#)), &found);
    assert_finds(&with_states(&states(r#"Retry(clear: ["amount"], next: Go("ask"))"#)), &[]);
}

#[test]
fn a_loop_needs_a_wait_or_a_bound() {
    let poll = r#""poll": Call(tool: "find", args: {"id": "1"}, into: "order"), "ready": Require(that: "order != none", otherwise: Go("poll"))"#;
    assert_finds(&with_states(poll), &[(UnboundedLoop, "main.poll main.ready")]);
    for limit in ["3", "200", "id"] {
        let count = format!(
            r#""ask": Ask(slot: "id", say: "?"), "zero": Set(name: "n", to: "0"), "more": Require(that: "n < {limit}", otherwise: End()),
            "add": Set(name: "n", to: "n + 1", next: Go("more"))"#
        );
        assert_finds(&with_states(&count), &[]);
    }
    let once = r#""no": Set(name: "done", to: "false"), "test": Branch(cases: [("done", End())]), "yes": Set(name: "done", to: "true", next: Go("test"))"#;
    assert_finds(&with_states(once), &[]);
}

#[test]
fn a_loop_that_waits_still_needs_an_end() {
    let listen = |labels: &str| with_states(&format!(r#""listen": Listen(changed: {{"id": Go("listen")}}, {labels})"#));
    assert_finds(&listen(""), &[(OnlyFallback, "main.listen")]);
    assert_finds(&listen(r#"exhausted: Go("listen")"#), &[(NoEnd, "main.listen")]);
    assert_finds(&listen(r#"labels: {"bye": (["bye"], End())}"#), &[]);
}

#[test]
fn slots_and_tools_that_nothing_uses() {
    let found = all(&with_states(
        r#""ask": Ask(slot: "id", say: "?"), "other": Ask(slot: "other", say: "?"), "find": Call(tool: "find", args: {"id": "id"})"#,
    ));
    let unused = |kind| found.iter().filter(|it| it.kind == kind).map(|it| &*it.about[0]).collect::<Vec<_>>();
    assert_eq!(unused(UnusedSlot), ["main.other", "main.email", "main.amount", "main.item", "main.items"]);
    assert_eq!(unused(UnusedTool), ["stock", "who", "pay", "swap", "log"]);
}
