//! Said is not fact, by whatever route.

use crate::support::{accepted, refused};

const SAID: &str = "takes only a fact, and this is something that was said";

fn vouch(amount: &str) -> String {
    format!(r#""use": Call(tool: "vouch", args: {{"amount": "{amount}"}}),"#)
}

#[test]
fn what_is_computed_from_something_said_is_said() {
    for amount in [
        "amount",
        "-amount",
        "abs(amount)",
        "amount * 0",
        "order.total + amount",
        "order.total * n",
        "order.total / decimal(n)",
        "order.total * len(words)",
        "order.total * round(n / 2)",
        "order.total * (days(n) / days(1))",
        "min(order.total, amount)",
        "max([order.total, amount]) ?? 0",
        "if n > 1 then order.total else 0",
        "if true then order.total else amount",
        "if words in prices then order.total else 0",
        "if remark == none then order.total else 0",
        "if any(orders, o => o.id == words) then order.total else 0",
        "if lower(words) + 'x' == 'a' || false then order.total else 0",
        "{a: amount}.a",
        "[amount][0] ?? 0",
        "amounts[0] ?? 0",
        "prices['a'] ?? amount",
        "sum(amounts)",
        "sum(distinct(amounts))",
        "sum(filter(amounts, a => true))",
        "sum(map(orders, o => o.total) + amounts)",
        "sum(map(orders, o => amount))",
        "sum(map(amounts, a => order.total))",
        "sum(map(zip(orders, amounts), p => p.first.total))",
        "memo",
    ] {
        refused(&vouch(amount), SAID);
    }
}

#[test]
fn a_said_field_stays_said_wherever_its_record_goes() {
    for amount in [
        "ticket.claim",
        "{t: ticket}.t.claim",
        "sum(map(tickets, t => t.claim))",
        "sum(map(zip(tickets, orders), p => p.first.claim))",
        "sum(map([{id: 'a', claim: order.total}] + tickets, t => t.claim))",
        "(if true then {id: 'a', claim: order.total} else ticket).claim",
        "(tickets[0] ?? {id: 'a', claim: order.total}).claim",
        "order.total * len(text(ticket))",
        "order.total * len(join(tickets, ','))",
        "if ticket in tickets then order.total else 0",
        "if tickets == [ticket] then order.total else 0",
    ] {
        refused(&vouch(amount), SAID);
    }
    refused(r#""use": Call(tool: "vouch_ticket", args: {"ticket": "ticket"})"#, SAID);
    refused(&format!(r#""a": Set(name: "claim", to: "ticket"), {}"#, vouch("claim.claim")), SAID);
    refused(&format!(r#""a": Ask(slot: "claim", from: "tickets", say: "?"), {}"#, vouch("claim.claim")), SAID);
    refused(r#""a": Call(tool: "ticket", into: "claim")"#, "`claim` holds Claim, and this is Ticket");
}

#[test]
fn facts_and_selections_from_facts_pass() {
    for amount in [
        "5",
        "order.total * 2 - 1",
        "credit",
        "prices[words] ?? 0",
        "sum(map(filter(orders, o => o.total < amount), o => o.total))",
        "order.total * len(ticket.id)",
    ] {
        accepted(&vouch(amount));
    }
    accepted(&format!(r#""a": Ask(slot: "pick", from: "orders", say: "?"), {}"#, vouch("pick.total")));
}

#[test]
fn no_state_makes_a_fact_of_something_said() {
    for before in [
        r#""a": Set(name: "sum", to: "amount"),"#,
        r#""a": Call(tool: "guess", into: "sum"),"#,
        r#""a": Ask(slot: "sum", from: "amounts", say: "?"),"#,
        r#""a": Set(name: "sum", to: "1"), "b": Ask(slot: "sum", say: "?"),"#,
        r#""a": Run(flow: "echo", args: {"x": "order.total"}, into: "sum"),"#,
        r#""a": Each(of: "amounts", flow: "pass", args: {"x": "1"}, into: "all"), "b": Set(name: "sum", to: "sum(all)"),"#,
        r#""a": Call(tool: "order", each: "amounts", into: "all"), "b": Set(name: "sum", to: "order.total * len(all)"),"#,
        r#""a": Listen(changed: {"sum": Go("use")}),"#,
        r#""a": Set(name: "sum", to: "1"), "b": Listen(changed: {"n": Go("use"), "sum": End()}),"#,
        r#""a": Listen(pick: (slot: "sum", from: "amounts", next: Go("use"))),"#,
        r#""a": Set(name: "sum", to: "1"), "b": Branch(cases: [("n > 0", Go("use"))]), "c": Set(name: "sum", to: "amount"),"#,
    ] {
        refused(&format!("{before} {}", vouch("sum")), SAID);
    }
}

#[test]
fn something_said_on_a_later_round_of_a_loop_counts() {
    let rotate = r#""c": Set(name: "x", to: "y"), "d": Set(name: "y", to: "amount", next: Go("use")),"#;
    let start = r#""a": Set(name: "x", to: "order.total"), "b": Set(name: "y", to: "order.total"),"#;
    refused(&format!("{start} {} {rotate}", vouch("x")), SAID);
}

#[test]
fn every_place_that_is_declared_fact_is_guarded() {
    for states in [
        r#""a": Set(name: "credit", to: "amount")"#,
        r#""a": Set(name: "customer", to: "words")"#,
        r#""a": Call(tool: "guess", into: "credit")"#,
        r#""a": Run(flow: "echo", args: {"x": "1"}, into: "credit")"#,
        r#""a": Run(flow: "pass", args: {"x": "amount"})"#,
        r#""a": Each(of: "amounts", flow: "pass", args: {"x": "it"})"#,
        r#""a": Call(tool: "vouch", each: "amounts", args: {"amount": "it"})"#,
        r#""a": Call(tool: "log", undo: (flow: "pass", args: {"x": "amount"}))"#,
        r#""a": End(result: "amount")"#,
        r#""a": Require(that: "n > 0", otherwise: End(outcome: "no", result: "amount"))"#,
    ] {
        refused(states, SAID);
    }
}

#[test]
fn a_flow_takes_and_returns_a_fact_with_its_said_fields_still_marked() {
    let relay = r#""a": Run(flow: "relay", args: {"x": "ticket"}, into: "back"),"#;
    accepted(&format!("{relay} {}", vouch("order.total * len(back.id)")));
    refused(&format!("{relay} {}", vouch("back.claim")), SAID);
}
