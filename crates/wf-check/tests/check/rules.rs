use wf_check::Analysis;
use wf_check::Verdict::{self, Proved, Refuted, Unknown};

use crate::support::{main_flow, shop, verdicts};

const FOUND: &str = r#""id": Ask(slot: "id", say: "?"), "find": Call(tool: "find", args: {"id": "id"}, into: "order"),
    "found": Require(that: "order != none"),"#;
const PAY: &str = r#""pay": Call(tool: "pay", args: {"id": "id", "amount": "order.total"})"#;
const ASK: &str = r#""wait": Ask(slot: "other", say: "?"),"#;

fn rule_on_pay(given: &str, condition: &str) -> String {
    format!(
        r#"rules: [Before(call: "pay", given: {{"order": "find(args.id)", {given}}}, holds: {{"it": "{condition}"}})]"#
    )
}

/// The verdict on one condition, for a flow that has found an order before these states.
fn verdict(states: &str, given: &str, condition: &str) -> Verdict {
    verdicts(&shop(&format!(
        "flows: {{{}}}, {}",
        main_flow(&format!("{FOUND}{states}")),
        rule_on_pay(given, condition)
    )))[0]
}

/// The verdict on a condition, where a guard is all that stands before the call.
fn given(guard: &str, condition: &str) -> Verdict {
    verdict(&format!(r#""guard": Require(that: "{guard}"), {PAY}"#), "", condition)
}

#[test]
fn a_rule_follows_from_a_guard_that_implies_it() {
    for (guard, condition) in [
        ("order.total < 100", "args.amount <= 99.99"),
        ("order.total + 5 < 100", "!(2 * args.amount >= 190)"),
        ("order.status != 'pending' && order.status != 'shipped'", "order.status == 'delivered'"),
        ("order.status in ['pending', 'shipped']", "order.status != 'delivered'"),
        ("order.on != none && started - order.on <= days(if id > 3 then 30 else 90)", "order.on + days(90) >= started"),
        ("order.on != none && today - order.on < days(2)", "today - order.on <= hours(24)"),
        ("lower(order.owner) == 'ana'", "lower(order.owner) != 'ben'"),
        ("order.id == id && id > 5", "order.id >= 6"),
        ("all(order.items, i => i.available && i.price > 1)", "!any(order.items, x => x.price < 1)"),
        (
            "len(filter(order.items, i => i.available)) > 0",
            "any(order.items, i => i.available) && len(order.items) >= 1",
        ),
        ("all(order.items, i => i.price >= 0)", "sum(map(order.items, i => i.price)) >= 0"),
        ("sum(map(order.items, i => i.price)) == order.total", "sum(map(order.items, x => x.price)) >= args.amount"),
        ("order.total >= 0", "args.amount * 0.9 <= order.total"),
    ] {
        assert_eq!(given(guard, condition), Proved, "{guard}, so {condition}");
    }
}

#[test]
fn a_rule_is_refuted_by_values_that_pass_the_guard() {
    for (guard, condition) in [
        ("order.total <= 100", "args.amount < 100"),
        ("order.total > 499.99 && order.total < 500.01", "args.amount != 500"),
        ("order.status != 'pending'", "order.status == 'delivered'"),
        ("order.on == none || started - order.on <= days(90)", "started - order.on <= days(90)"),
        ("order.on != none && started - order.on <= days(91)", "started - order.on <= days(90)"),
        ("any(order.items, i => i.available)", "all(order.items, i => i.available)"),
        ("len(order.items) == 3 && all(order.items, i => i.price > 700)", "args.amount < 3"),
        ("lower(order.owner) == 'ana'", "args.amount < 3"),
        ("'vip' in order.owner", "args.amount < 3"),
        ("sum(map(order.items, i => i.price)) > 500", "args.amount < 3"),
        (
            "len(order.items) == 2 && sum(map(order.items, i => i.price)) == 123.45 && order.items[0] != order.items[1]",
            "args.amount < 3",
        ),
        ("len(filter(order.items, i => i.kind == order.owner)) == 2 && len(order.items) == 3", "args.amount < 3"),
        ("(len(order.items) > 0 && (map(order.items, i => i.id)[5] ?? 0.5) == 0.5)", "args.amount < 3"),
        ("id * id == 49", "args.id < 0"),
        ("order.total / 3 == 11", "args.amount != 33"),
    ] {
        assert_eq!(given(guard, condition), Refuted, "{guard}, but not {condition}");
    }
}

#[test]
fn what_is_true_for_reasons_beyond_the_checker_is_unknown() {
    assert_eq!(given("true", "args.id * args.id >= 0"), Unknown);
    assert_eq!(given("order.owner == 'Ana'", "lower(order.owner) == 'ana'"), Unknown);
}

#[test]
fn a_rule_is_about_the_read_with_the_calls_own_arguments() {
    let other = r#""other": Ask(slot: "other", say: "?"), "pay": Call(tool: "pay", args: {"id": "other", "amount": "order.total"})"#;
    assert_eq!(verdict(other, "", "order.total == args.amount"), Refuted);
    assert_eq!(
        verdict(
            &other.replace(r#""pay": Call"#, r#""same": Require(that: "other == id"), "pay": Call"#),
            "",
            "order.total == args.amount"
        ),
        Proved
    );
    // The second read may be of the same order, and it is the latest that counts.
    let twice = format!(r#"{ASK} "again": Call(tool: "find", args: {{"id": "other"}}, into: "second"), {PAY}"#);
    assert_eq!(verdict(&twice, "", "order.total == args.amount"), Refuted);
    assert_eq!(
        verdict(
            &twice.replace(r#""again""#, r#""differs": Require(that: "other != id"), "again""#),
            "",
            "order.total == args.amount"
        ),
        Proved
    );
}

#[test]
fn an_answer_is_what_the_user_gave_and_not_what_a_state_set() {
    let (given, condition) = (r#""email": "answer('email')""#, "order.email == email");
    let (ask, verify) =
        (r#""email": Ask(slot: "email", say: "?"),"#, r#""verify": Require(that: "order.email == email"),"#);
    let set = r#""copy": Set(name: "email", to: "order.email"),"#;
    assert_eq!(verdict(&format!("{ask}{verify}{PAY}"), given, condition), Proved);
    assert_eq!(verdict(&format!("{ask}{set}{verify}{PAY}"), given, condition), Refuted);
    assert_eq!(verdict(&format!("{set}{ask}{verify}{PAY}"), given, condition), Refuted);
}

#[test]
fn a_write_makes_the_reads_that_it_affects_stale() {
    let (condition, first) = ("order.total == args.amount", PAY.replace(r#""pay": Call"#, r#""first": Call"#));
    assert_eq!(verdict(&format!("{first}, {PAY}"), "", condition), Refuted);
    assert_eq!(verdict(&format!(r#""log": Call(tool: "log"), {PAY}"#), "", condition), Proved);
    // While it waits, another task can pay, and the read before `log` cannot be made again.
    let flows =
        [("main", format!(r#"{FOUND} "log": Call(tool: "log"), {ASK} {PAY}"#)), ("second", format!("{FOUND} {PAY}"))];
    let flows = flows.map(|(name, states)| main_flow(&states).replacen("main", name, 1)).join(", ");
    assert_eq!(verdicts(&shop(&format!("flows: {{{flows}}}, {}", rule_on_pay("", condition)))), [Refuted]);
}

#[test]
fn today_moves_at_a_wait_and_started_does_not() {
    for (day, expected) in [("today", Refuted), ("started", Proved)] {
        let states =
            format!(r#""fresh": Require(that: "order.on != none && {day} <= order.on"), "w": Wait(for: "1d"), {PAY}"#);
        assert_eq!(verdict(&states, "", &format!("{day} <= order.on")), expected);
    }
}

#[test]
fn an_approval_counts_for_its_own_call_and_role() {
    let states = |role: &str, rejected: &str| {
        format!(
            r#""size": Branch(cases: [("order.total <= 500", Go("pay"))]), "ok": Approve(call: "pay", role: "{role}", say: "?", rejected: {rejected}), {PAY}"#
        )
    };
    let condition = "args.amount <= 500 || approved('lead')";
    assert_eq!(verdict(&states("lead", "End()"), "", condition), Proved);
    assert_eq!(verdict(&states("intern", "End()"), "", condition), Refuted);
    assert_eq!(verdict(&states("lead", r#"Go("pay")"#), "", condition), Refuted);
}

#[test]
fn a_rule_holds_across_sub_flows_and_for_every_way_to_start_them() {
    let workflow = |callers: &str| {
        let main = main_flow(
            r#""id": Ask(slot: "id", say: "?"), "check": Run(flow: "check", args: {"id": "id"}, into: "due"),
            "pay": Run(flow: "pay", args: {"id": "id", "due": "due"})"#,
        );
        shop(&format!(
            r#"flows: {{{main},
            "check": Flow(params: {{"id": "Int"}}, returns: "Money", slots: {{"email": "Email"}}, states: {{
                "ask": Ask(slot: "email", say: "?"), "find": Call(tool: "find", args: {{"id": "id"}}, into: "order"),
                "verify": Require(that: "order != none && order.email == email", next: End(result: "order.total")),
            }}),
            "pay": Flow({callers} params: {{"id": "Int", "due": "Money"}}, states: {{"pay": Call(tool: "pay", args: {{"id": "id", "amount": "due"}})}}),
            }}, {}"#,
            rule_on_pay(r#""email": "answer('email')""#, "order.email == email && args.amount <= order.total")
        ))
    };
    assert_eq!(verdicts(&workflow("callers: [Flow],")), [Proved]);
    // By default a backend may start it, with any parameters.
    assert_eq!(verdicts(&workflow("")), [Refuted]);
}

#[test]
fn a_choice_from_a_filter_satisfies_it() {
    let states = |slot: &str, call: &str| {
        format!(
            r#""pick": Ask(slot: "{slot}", from: "filter(order.items, i => i.available && i.price < 50)", say: "?"), "pay": {call}"#
        )
    };
    let one = states("item", r#"Call(tool: "pay", args: {"id": "id", "amount": "item.price"})"#);
    let each = states("items", r#"Call(tool: "pay", each: "items", args: {"id": "id", "amount": "it.price"})"#);
    for states in [one, each] {
        assert_eq!(
            verdict(&states, "", "args.amount < 50 && any(order.items, i => i.price == args.amount && i.available)"),
            Proved
        );
        assert_eq!(verdict(&states, "", "args.amount < 49.99"), Refuted);
    }
}

#[test]
fn what_a_sub_flow_ensures_holds_of_every_result_of_each() {
    let workflow = |filter: &str| {
        let main = main_flow(&format!(
            r#"{FOUND} "which": Ask(slot: "items", from: "order.items", say: "?"),
            "each": Each(of: "items", flow: "other", args: {{"old": "it"}}, into: "swaps"),
            "swap": Call(tool: "swap", args: {{"old": "map(swaps, s => s.old.kind)", "new": "map(swaps, s => s.new.kind)"}})"#
        ));
        shop(&format!(
            r#"flows: {{{main}, "other": Flow(callers: [Flow], params: {{"old": "Item"}}, returns: "Swap", slots: {{"new": "Item"}}, states: {{
                "stock": Call(tool: "stock", into: "stock"),
                "pick": Ask(slot: "new", from: "filter(values(stock), v => {filter})", say: "?", next: End(result: "{{old: old, new: new}}")),
            }})}},
            rules: [Before(call: "swap", holds: {{"same kind": "len(args.old) > 0 && all(zip(args.old, args.new), p => p.first == p.second)"}})]"#
        ))
    };
    assert_eq!(verdicts(&workflow("v.available && v.kind == old.kind")), [Proved]);
    assert_eq!(verdicts(&workflow("v.available")), [Refuted]);
    assert_eq!(verdicts(&workflow("v.kind == old.kind || v.price == 12.34 && old.price == 56.78")), [Refuted]);
}

#[test]
fn a_session_value_stays_as_tested_until_the_next_write() {
    let workflow = |declared: &str, between: &str| {
        let main = main_flow(&format!(
            r#"{FOUND} "own": Require(that: "user != none && order.owner == user"), {ASK} {between} {PAY}"#
        ));
        let rule = rule_on_pay("", "user != none");
        shop(&format!(r#"session: {{"user": "{declared}"}}, flows: {{{main}}}, {rule}"#))
    };
    let write_and_wait = r#""log": Call(tool: "log"), "again": Ask(slot: "amount", say: "?"),"#;
    assert_eq!(verdicts(&workflow("Text?", "")), [Proved]);
    assert_eq!(verdicts(&workflow("fixed Text?", write_and_wait)), [Proved]);
    assert_ne!(verdicts(&workflow("Text?", write_and_wait)), [Proved]);
}

#[test]
fn what_holds_in_every_round_of_a_loop_holds_after_it() {
    let states = |test: &str| {
        format!(
            r#""zero": Set(name: "sum", to: "0", type: "Money"), "some": Require(that: "order.total >= 0"),
            "listen": Listen(changed: {{"amount": Go("fits")}}, labels: {{"pay": (["pay"], Go("pay"))}}),
            "fits": Require(that: "amount > 0 && {test} <= order.total", otherwise: Go("listen")),
            "add": Set(name: "sum", to: "sum + amount", next: Go("listen")),
            "pay": Call(tool: "pay", args: {{"id": "id", "amount": "sum"}})"#
        )
    };
    assert_eq!(verdict(&states("sum + amount"), "", "args.amount >= 0 && args.amount <= order.total"), Proved);
    assert_eq!(verdict(&states("amount"), "", "args.amount <= order.total"), Refuted);
}

#[test]
fn reachable_and_never_are_each_others_opposites() {
    let states = format!(
        r#"{FOUND} "large": Require(that: "order.total > 500"), "size": Branch(cases: [("order.total < 100", Go("small"))], otherwise: Go("pay")),
        "small": Call(tool: "log"), {PAY}"#
    );
    let of = |kind: &str| {
        let rules = ["main.small", "log", "swap", "main.pay", "pay", "main.pay.next"]
            .map(|target| format!("{kind}(\"{target}\")"));
        rules.map(|rule| verdicts(&shop(&format!("flows: {{{}}}, rules: [{rule}]", main_flow(&states))))[0])
    };
    assert_eq!(of("Never"), [Proved, Proved, Proved, Refuted, Refuted, Refuted]);
    assert_eq!(of("Reachable"), [Refuted, Refuted, Refuted, Proved, Proved, Proved]);
}

#[test]
fn a_refutation_is_the_shortest_way() {
    let states = format!(
        r#"{FOUND} "way": Branch(cases: [("order.total == 77", Go("pay"))]), {ASK} "more": Ask(slot: "amount", say: "?"), {PAY}"#
    );
    let workflow = shop(&format!("flows: {{{}}}, {}", main_flow(&states), rule_on_pay("", "args.amount < 10")));
    let steps = Analysis::of(&workflow).rules().remove(0).conversation.unwrap();
    assert_eq!(steps.iter().filter(|step| matches!(step.0, wf_engine::Event::Typed(_))).count(), 2);
}

#[test]
fn a_read_before_a_write_is_not_there_when_the_task_runs_again() {
    let main =
        main_flow(&format!(r#"{FOUND} "log": Call(tool: "log"), "again": Call(tool: "stock"), {ASK} "done": End()"#));
    let second =
        r#""second": Flow(about: "pay", states: {"pay": Call(tool: "pay", args: {"id": "1", "amount": "1"})})"#;
    let rule =
        r#"Before(call: "stock", given: {"id": "answer('id')", "order": "find(id)"}, holds: {"it": "order != none"})"#;
    assert_eq!(verdicts(&shop(&format!("flows: {{{main}, {second}}}, rules: [{rule}]"))), [Refuted]);
}

#[test]
fn today_never_goes_back() {
    let states = format!(r#""due": Require(that: "order.on != none && order.on <= today + days(7)"), {ASK} {PAY}"#);
    assert_eq!(verdict(&states, "", "order.on <= today + days(7) && started <= today"), Proved);
}

#[test]
fn what_a_rule_wants_of_a_list_is_kept_while_a_loop_builds_it() {
    let workflow = |guard: &str| {
        let main = main_flow(&format!(
            r#""none": Set(name: "kinds", to: "[]", type: "List<Text>"),
            "listen": Listen(changed: {{"email": Go("who")}}, labels: {{"swap": (["swap"], Go("swap"))}}),
            "who": Call(tool: "who", args: {{"email": "email"}}, into: "kind"),
            "fits": Require(that: "kind != none && {guard}", otherwise: Go("listen")),
            "add": Set(name: "kinds", to: "kinds + [kind]", next: Go("listen")),
            "swap": Call(tool: "swap", args: {{"old": "kinds", "new": "[]"}})"#
        ));
        let rule = r#"Before(call: "swap", holds: {"it": "all(args.old, k => k != 'gift') && len(args.old) <= 100"})"#;
        shop(&format!("flows: {{{main}}}, rules: [{rule}]"))
    };
    assert_eq!(verdicts(&workflow("kind != 'gift' && len(kinds) < 100")), [Proved]);
    assert_eq!(verdicts(&workflow("len(kinds) < 100")), [Refuted]);
}
