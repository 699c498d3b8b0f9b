//! A write needs consent to its very arguments, from someone who was shown them.

use crate::support::{accepted, messages, refused, shop};

const NO_CONSENT: &str = "without consent to these arguments";
const CONFIRM: &str = r#""ask": Confirm(call: "pay", say: "Pay {{ amount }}?"),"#;
const PAY: &str = r#""pay": Call(tool: "pay", args: {"amount": "amount"}),"#;

#[test]
fn every_path_to_a_write_needs_consent() {
    accepted(&format!("{CONFIRM} {PAY}"));
    accepted(r#""a": Call(tool: "log")"#);
    refused(PAY, NO_CONSENT);
    refused(&format!(r#""a": Branch(cases: [("n > 0", Go("pay"))]), {CONFIRM} {PAY}"#), NO_CONSENT);
    for edge in ["declined", "exhausted"] {
        let again = format!(r#""again": Confirm(call: "pay", say: "{{{{ amount }}}}", {edge}: Go("pay")),"#);
        refused(&format!("{CONFIRM} {again} {PAY}"), NO_CONSENT);
    }
}

#[test]
fn consent_is_spent_by_its_call_and_is_for_no_other() {
    for edge in ["next", "failed", "refused"] {
        refused(
            &format!(r#"{CONFIRM} "pay": Call(tool: "pay", args: {{"amount": "amount"}}, {edge}: Go("pay"))"#),
            NO_CONSENT,
        );
    }
    refused(&format!(r#"{CONFIRM} {PAY} "more": Call(tool: "pay", args: {{"amount": "amount"}})"#), NO_CONSENT);
}

#[test]
fn consent_is_void_once_an_argument_may_have_changed() {
    for between in [
        r#""a": Set(name: "amount", to: "amount + 1"),"#,
        r#""a": Call(tool: "guess", into: "amount"),"#,
        r#""a": Run(flow: "echo", args: {"x": "1"}, into: "amount"),"#,
        r#""a": Retry(clear: ["amount"], next: Go("b")), "b": Ask(slot: "amount", say: "?"),"#,
        r#""a": Listen(changed: {"n": Go("pay"), "amount": End()}),"#,
        r#""a": Listen(pick: (slot: "amount", from: "amounts", next: Go("pay"))),"#,
    ] {
        refused(&format!("{CONFIRM} {between} {PAY}"), NO_CONSENT);
    }
    accepted(&format!(r#"{CONFIRM} "a": Set(name: "n", to: "1"), "b": Run(flow: "idle"), {PAY}"#));
}

#[test]
fn a_flow_that_is_run_may_change_any_session_value_that_is_not_yet_fixed() {
    let states = |before: &str, tool: &str, args: &str| {
        format!(
            r#"{before} "a": Confirm(call: "w", say: "?"), "b": Run(flow: "idle"), "w": Call(tool: "{tool}", args: {args})"#
        )
    };
    refused(&states("", "pay", r#"{"amount": "credit"}"#), NO_CONSENT);
    refused(&states("", "note", r#"{"text": "customer"}"#), NO_CONSENT);
    accepted(&states(r#""r": Require(that: "customer != none"),"#, "note", r#"{"text": "customer"}"#));
}

#[test]
fn only_the_party_that_a_write_names_can_consent() {
    let approve = |name: &str, role: &str, more: &str| {
        format!(r#""{name}": Approve(call: "w", role: "{role}", say: "?", {more}),"#)
    };
    let grant = r#""w": Call(tool: "grant")"#;
    accepted(&format!("{} {grant}", approve("a", "lead", "")));
    refused(&format!("{} {grant}", approve("a", "intern", "")), NO_CONSENT);
    refused(&format!(r#""a": Confirm(call: "w", say: "?"), {grant}"#), NO_CONSENT);
    refused(&format!(r#""a": Approve(call: "pay", role: "lead", say: "?"), {PAY}"#), NO_CONSENT);
    for edge in [r#"rejected: Go("w")"#, r#"expired: Go("w")"#] {
        refused(&format!("{} {} {grant}", approve("a", "lead", ""), approve("b", "lead", edge)), NO_CONSENT);
    }
}

/// The states that ask `question` (fields of a `Confirm`) and then make `call` (fields of a `Call`).
fn asking(question: &str, call: &str) -> String {
    let choose =
        r#""c1": Ask(slot: "pick", from: "orders", say: "?"), "c2": Ask(slot: "picks", from: "orders", say: "?"),"#;
    format!(r#"{choose} "ask": Confirm(call: "w", {question}), "w": Call({call})"#)
}

fn paying(say: &str, amount: &str) -> String {
    asking(&format!("say: {say:?}"), &format!(r#"tool: "pay", args: {{"amount": "{amount}"}}"#))
}

#[test]
fn an_argument_that_was_said_or_chosen_has_to_be_shown() {
    for (say, amount, unseen) in [
        ("Pay?", "amount", "amount"),
        ("{# a comment #}", "amount", "amount"),
        ("{{ amount > 0 }}", "amount", "amount"),
        ("{{ amount * 0 }}", "amount", "amount"),
        ("{{ amount if n > 0 else 1 }}", "amount", "amount"),
        ("{% if n > 0 %}{{ amount }}{% endif %}", "amount", "amount"),
        ("{% for o in orders %}{{ o.id }} {{ amount }}{% endfor %}", "amount", "amount"),
        ("{{ amount }}", "amount * n", "n"),
        ("{{ amounts | length }}", "sum(amounts)", "amounts"),
        ("{{ amounts | first | default(0) }}", "sum(amounts)", "amounts"),
        ("{% for a in amounts if a > 5 %}{{ a }}{% endfor %}", "sum(amounts)", "amounts"),
        ("Pay?", "pick.total", "pick.total"),
        ("{{ picks | length }}", "sum(map(picks, p => p.total))", "picks.total"),
        ("Pay?", "prices[words] ?? 0", "words"),
        ("{{ ticket.id }}", "ticket.claim", "ticket.claim"),
        ("Pay?", "order.total * len(distinct(tickets))", "tickets"),
    ] {
        refused(
            &paying(say, amount),
            &format!("the user is not shown `{unseen}`, which decides the argument `amount`"),
        );
    }
}

#[test]
fn there_are_many_ways_to_show_it() {
    for (say, amount) in [
        ("Pay?", "order.total"),
        ("{{ 'Pay ' ~ amount ~ '?' }}", "amount"),
        ("{% if n > 0 %}{{ amount }}!{% else %}{{ amount }}?{% endif %}", "amount"),
        ("{{ n }} times {{ amount }}", "amount * n"),
        ("{{ amount * n }}", "amount * n + order.total"),
        ("{{ amounts | sum }}", "sum(amounts)"),
        ("{{ amounts | join(', ') }}", "sum(amounts)"),
        ("{% for a in amounts %}{{ a }}{% endfor %}", "sum(amounts)"),
        ("{{ pick.id }}", "pick.total"),
        ("{% for p in picks %}{{ p.id }}{% endfor %}", "sum(map(picks, p => p.total))"),
        ("{% for p in zip(picks, amounts) %}{{ p.second }}{% endfor %}", "sum(amounts)"),
        ("{% for t in tickets %}{{ t.claim }}{% endfor %}", "sum(map(tickets, t => t.claim))"),
        ("{{ words | upper }}", "prices[words] ?? 0"),
    ] {
        accepted(&paying(say, amount));
    }
    for question in [r#"say: "?", hidden: ["amount"]"#, r#"say: "?", show: "{total: amount}""#] {
        accepted(&asking(question, r#"tool: "pay", args: {"amount": "amount"}"#));
    }
}

#[test]
fn a_record_that_was_said_is_shown_in_full() {
    let (one, each) =
        (r#"tool: "ship", args: {"to": "address"}"#, r#"tool: "ship", each: "stops", args: {"to": "it"}"#);
    refused(&asking(r#"say: "{{ address.city }}""#, one), "not shown `address.street`");
    accepted(&asking(r#"say: "{{ address.street }}, {{ address.city }}""#, one));
    accepted(&asking(r#"say: "{{ address }}""#, one));
    refused(&asking(r#"say: "{% for s in stops %}{{ s.city }}{% endfor %}""#, each), "not shown `stops.street`");
    accepted(&asking(r#"say: "{% for s in stops %}{{ s.street }} {{ s.city }}{% endfor %}""#, each));
}

#[test]
fn an_optional_is_shown_whenever_it_is_present() {
    let noting = |say: &str| asking(&format!("say: {say:?}"), r#"tool: "note", args: {"text": "remark"}"#);
    accepted(&noting("{% if remark is not none %}{{ remark }}{% endif %}"));
    accepted(&noting("{% if remark == none %}no remark{% else %}{{ remark }}{% endif %}"));
    accepted(&noting("{{ remark | default('no remark') }}"));
    refused(&noting("{% if remark != none and n > 0 %}{{ remark }}{% endif %}"), "not shown `remark`");
    refused(&noting("{% if remark == 'x' %}{{ remark }}{% endif %}"), "not shown `remark`");
}

#[test]
fn a_list_that_decides_how_often_a_write_is_made_has_to_be_shown() {
    let call = r#"tool: "pay", each: "amounts", args: {"amount": "order.total"}"#;
    refused(&asking(r#"say: "{{ order.total }}""#, call), "not shown `amounts`, which decides how often");
    accepted(&asking(r#"say: "{{ order.total }} for each of {{ amounts }}""#, call));
}

#[test]
fn a_choice_is_still_a_choice_in_the_session() {
    let pays = r#""idle": Flow(states: {"a": Confirm(call: "w", say: "?"), "w": Call(tool: "pay", args: {"amount": "credit"}),"#;
    let with = |to: &str| {
        let states =
            format!(r#""a": Ask(slot: "pick", from: "orders", say: "?"), "b": Set(name: "credit", to: "{to}")"#);
        messages(&shop(&states).replace(r#""idle": Flow(states: {"#, pays))
    };
    assert_eq!(with("order.total"), [""; 0]);
    assert_eq!(with("pick.total"), ["the user is not shown `credit`, which decides the argument `amount`"]);
}
