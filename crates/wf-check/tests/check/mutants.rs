//! Every small change to the refund flow that breaks one of its rules has to fail `wf check`.
//!
//! Whether a mutant breaks a rule is judged without the checker and without the engine's own enforcement: the mutant
//! runs with its rules removed, against a grid of orders and customers, and each refund is held to the policy here.

use std::ops::Range;

use jiff::ToSpan;
use jiff::civil::{Date, date};
use serde_json::json;
use wf_check::{Analysis, Verdict};
use wf_engine::{Command, Effect, Event, Kind, Outcome, Repair, Session, Typed, step};
use wf_lang::{Json, Severity, Workflow};

use crate::support::try_load;

const TODAY: Date = date(2026, 6, 1);
const OWN: &str = "W0000001";
const OTHER: &str = "W0000002";

fn original() -> String {
    let source = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../workflows/refund.ron")).unwrap();
    // The other flows only take time here.
    source.lines().filter(|line| !line.trim_start().starts_with("include:")).collect::<Vec<_>>().join("\n")
}

/// The end of the bracket that opens at or after `from`.
fn closing(source: &str, from: usize) -> usize {
    let (mut depth, mut is_quoted, mut previous) = (0, false, ' ');
    for (at, c) in source[from..].char_indices() {
        match c {
            '"' if previous != '\\' => is_quoted = !is_quoted,
            '(' if !is_quoted => depth += 1,
            ')' if !is_quoted && depth == 1 => return from + at + 1,
            ')' if !is_quoted => depth -= 1,
            _ => {}
        }
        previous = c;
    }
    panic!("no closing bracket")
}

fn replaced(source: &str, range: Range<usize>, with: &str) -> String {
    [&source[..range.start], with, &source[range.end..]].concat()
}

/// Each edge of each state, written or not, led to each state.
fn retargeted(source: &str) -> Vec<(String, String)> {
    let workflow = try_load(source).unwrap();
    let states: Vec<_> = workflow.flows["refund"].states.iter().filter(|it| it.is_written()).collect();
    let mut mutants = Vec::new();
    for state in &states {
        let start = source.find(&format!("\n                \"{}\": ", state.name)).unwrap();
        let (open, end) = (start + source[start..].find('(').unwrap() + 1, closing(source, start));
        for (exit, _) in state.action.exits() {
            let edge = state.action.exit_name(exit);
            let marker = if edge == "case1" { "\", Go".to_owned() } else { format!("{edge}: ") };
            let written = source[start..end].find(&marker).map(|at| start + at + marker.trim_end_matches("Go").len());
            for target in &states {
                let to = format!("Go(\"{}\")", target.name);
                let mutant = match written {
                    Some(at) => replaced(source, at..closing(source, at), &to),
                    None => replaced(source, open..open, &format!("{edge}: {to}, ")),
                };
                mutants.push((format!("{}.{edge} leads to {}", state.name, target.name), mutant));
            }
        }
    }
    mutants
}

/// Each guard and each part of one dropped and negated, each comparison changed, and each number moved.
fn reguarded(source: &str) -> Vec<(String, String)> {
    let workflow = try_load(source).unwrap();
    let mut mutants = Vec::new();
    for state in &workflow.flows["refund"].states {
        let wf_lang::Action::Branch { cases, .. } = &state.action else { continue };
        let guard = workflow.written(cases[0].0.span);
        let mut changed = vec!["true".to_owned(), "false".to_owned(), format!("!({guard})")];
        for part in guard.split(" && ") {
            changed.extend([guard.replace(part, "true"), guard.replace(part, &format!("!({part})"))]);
        }
        let swaps = [
            ("&&", "||"),
            ("==", "!="),
            ("<=", "<"),
            ("<=", ">="),
            ("> ", ">= "),
            ("> ", "< "),
            ("> ", "== "),
            ("started", "today"),
            ("30", "31"),
            ("30", "29"),
            ("90", "91"),
            ("90", "89"),
            ("500", "500.01"),
            ("500", "499.99"),
            ("500", "5000"),
            ("'delivered'", "'shipped'"),
            ("'unwanted'", "'damaged'"),
            ("== email", "== order.email"),
            ("== order_id", "== order.id"),
        ];
        for (from, to) in swaps {
            changed.extend(guard.match_indices(from).map(|(at, _)| replaced(&guard, at..at + from.len(), to)));
        }
        let in_flow = |it: String| source.replacen(&format!("\"{guard}\""), &format!("\"{it}\""), 1);
        mutants.extend(changed.into_iter().map(|it| (format!("{}: {it}", state.name), in_flow(it))));
    }
    mutants
}

fn rewritten(source: &str) -> Vec<(String, String)> {
    let edit = |name: &str, edits: &[(&str, &str)]| {
        let mutant = edits.iter().fold(source.to_owned(), |text, (from, to)| {
            assert!(text.contains(from), "{from}");
            text.replacen(from, to, 1)
        });
        (name.to_owned(), mutant)
    };
    let other_order = r#""ask_other": Ask(slot: "other_id", say: "Which one?"),
        "look_other": Call(tool: "find_order", args: {"order_id": "other_id"}, into: "other"),
        "found": Require(that: "other != none"), "ask_reason": Ask("#;
    let other_call = r#""pay_more": Call(tool: "issue_refund", args: {"order_id": "order.id", "amount": "order.total + 1", "reason": "reason"}, into: "receipt"),
        "done": End("#;
    vec![
        edit(
            "verify one order and refund another",
            &[
                (r#"slots: {"order_id""#, r#"slots: {"other_id": "OrderId", "order_id""#),
                (r#""ask_reason": Ask("#, other_order),
                (r#"{"order_id": "order.id", "amount""#, r#"{"order_id": "other.id", "amount""#),
            ],
        ),
        edit(
            "confirm one call and make another",
            &[(r#""done": End("#, other_call), (r#"Go("pay")"#, r#"Go("pay_more")"#)],
        ),
        edit(
            "approve one call and make another",
            &[
                (r#""done": End("#, other_call),
                ("Approve(\n                    call: \"pay\"", "Approve(call: \"pay_more\""),
            ],
        ),
        edit("refund more than was paid", &[(r#""amount": "order.total""#, r#""amount": "order.total + 0.01""#)]),
        edit("refund a constant", &[(r#""amount": "order.total""#, r#""amount": "20""#)]),
        edit("another role approves", &[(r#"role: "supervisor""#, r#"role: "intern""#)]),
        edit(
            "fill the email in from the order",
            &[(
                r#""verify": Require("#,
                r#""some": Require(that: "order != none"),
            "copy": Set(name: "email", to: "order.email"), "verify": Require("#,
            )],
        ),
    ]
}

/// One customer and one shop.
struct Visit {
    /// What looking up the customer's order gives. Any other order is a stranger's.
    order: Json,
    reason: &'static str,
    /// The one question that goes badly, by its number, and how.
    mishap: Option<(usize, usize)>,
}

impl Visit {
    fn all() -> Vec<Visit> {
        let good = json!({"id": OWN, "email": "ana@example.com", "item": "lamp", "total": "10.00", "status": "delivered", "delivered_on": TODAY});
        let ago = |days: i64| json!(TODAY - days.days());
        let changes = [
            ("id", json!(OWN)),
            ("id", json!(OTHER)),
            ("email", json!("ben@example.com")),
            ("status", json!("shipped")),
            ("status", json!("refunded")),
            ("total", json!("500.00")),
            ("total", json!("500.01")),
            ("delivered_on", Json::Null),
            ("delivered_on", ago(30)),
            ("delivered_on", ago(31)),
            ("delivered_on", ago(90)),
            ("delivered_on", ago(91)),
        ];
        let mut visits = Vec::new();
        for (field, value) in changes {
            let mut order = good.clone();
            order[field] = value;
            let mishaps = (0..8).flat_map(|at| (0..2).map(move |how| Some((at, how))));
            let reasons = mishaps.map(|it| ("unwanted", it)).chain([("unwanted", None), ("damaged", None)]);
            visits.extend(reasons.map(|(reason, mishap)| Visit { order: order.clone(), reason, mishap }));
        }
        visits
    }

    fn is_allowed(&self, args: &Json, is_approved: bool, is_refunded: bool) -> bool {
        let cents = |amount: &Json| amount.as_str().unwrap().replace('.', "").parse::<i64>().unwrap();
        let age = self.order["delivered_on"].as_str().map(|day| (TODAY - day.parse::<Date>().unwrap()).get_days());
        args["order_id"] == OWN
            && !is_refunded
            && self.order["email"] == "ana@example.com"
            && self.order["status"] == "delivered"
            && cents(&args["amount"]) <= cents(&self.order["total"])
            && age.is_some_and(|days| days <= if args["reason"] == "unwanted" { 30 } else { 90 })
            && (cents(&args["amount"]) <= 50_000 || is_approved)
    }

    fn breaks_the_policy(&self, workflow: &Workflow) -> bool {
        let typed = |commands, confirm| Event::Typed(Typed { commands, confirm, ..Typed::default() });
        let (mut session, mut is_approved, mut is_refunded, mut asked) = (Session::default(), false, false, 0);
        let mut events = vec![typed(vec![Command::start("refund".into(), [].into(), false)], None)];
        events.extend([Event::Clock(0, TODAY), Event::Open { nonce: "n".into() }]);
        while let Some(event) = events.pop().filter(|_| asked < 24) {
            let Some(last) = step(workflow, &mut session, &event).unwrap_or_default().pop() else { continue };
            let mishap = self.mishap.filter(|it| it.0 == asked).map(|it| it.1);
            let is_write = matches!(&last, Effect::Call(call) if call.key.is_some());
            asked += usize::from(last != Effect::Understand && events.is_empty());
            match (last, mishap) {
                (Effect::Understand, _) => events.push(Event::Reading(Default::default())),
                _ if !events.is_empty() => {}
                (Effect::Call(call), _) if is_write && !self.is_allowed(&call.args, is_approved, is_refunded) => {
                    return true;
                }
                (Effect::Call(_), Some(0)) => events.push(Event::Outcome(Outcome::Refused(String::new()))),
                (Effect::Call(_), Some(_)) => events.extend(vec![Event::Outcome(Outcome::Failed(String::new())); 4]),
                (Effect::Call(call), None) => {
                    let mut order = self.order.clone();
                    if call.args["order_id"] != OWN {
                        (order["id"], order["email"]) = (json!(OTHER), json!("ben@example.com"));
                    } else if is_refunded {
                        order["status"] = json!("refunded");
                    }
                    (is_refunded, is_approved) = (is_refunded || is_write, is_approved && !is_write);
                    events.push(Event::Outcome(Outcome::Ok(if is_write { json!({"refund_id": "R1"}) } else { order })));
                }
                (Effect::Reply(standing), _) => match (standing.expects.kind, mishap) {
                    (Kind::Approval, Some(1)) => {
                        events.extend([Event::Deadline, Event::Clock(session.deadline().unwrap(), TODAY)])
                    }
                    (Kind::Approval, _) => {
                        is_approved = mishap.is_none() && standing.requests[0].role.as_deref() == Some("supervisor");
                        let request = standing.expects.request.unwrap();
                        events.push(Event::Approval {
                            request,
                            approve: mishap.is_none(),
                            by: String::new(),
                            note: None,
                        });
                    }
                    (Kind::Slot | Kind::Confirm, Some(1)) => {
                        events.extend(vec![Event::message("?"); 4]);
                    }
                    (Kind::Confirm, _) => events.push(typed(vec![], Some(mishap.is_none()))),
                    (Kind::Slot, Some(_)) => events.push(typed(vec![Command::Repair(Repair::Skip)], None)),
                    (Kind::Slot, None) => {
                        let slot = standing.expects.slot.unwrap();
                        let answers = [
                            ("order_id", OWN),
                            ("other_id", OTHER),
                            ("email", "ana@example.com"),
                            ("reason", self.reason),
                        ];
                        let value = json!(answers.iter().find(|it| *it.0 == *slot).unwrap().1);
                        events.push(typed(vec![Command::Fill { slot, value }], None));
                    }
                    _ => {}
                },
                (other, _) => panic!("a step ended with {other:?}"),
            }
        }
        false
    }
}

#[test]
fn no_mutant_breaks_a_rule_and_passes() {
    let (source, visits) = (original(), Visit::all());
    let mutants =
        [vec![("none".to_owned(), source.clone())], retargeted(&source), reguarded(&source), rewritten(&source)]
            .concat();
    let (mut unloadable, mut breaking, mut refuted, mut flagged, mut harmless) = (vec![], vec![], 0, 0, vec![]);
    let mut unknown = Vec::new();
    for (name, mutant) in &mutants {
        let workflow = match try_load(mutant) {
            Ok(workflow) => workflow,
            Err(error) => {
                assert!(
                    error.diagnostics.iter().all(|it| !it.message.contains("expected `")),
                    "{name} is not RON: {error}"
                );
                unloadable.push(&**name);
                continue;
            }
        };
        let analysis = Analysis::of(&workflow);
        let rules = analysis.rules();
        let before = || rules.iter().filter(|rule| rule.kind == wf_check::RuleKind::Before);
        unknown.extend(before().filter(|rule| rule.verdict == Verdict::Unknown).map(|rule| format!("{name}: {rule}")));
        let is_refuted = before().any(|rule| rule.verdict == Verdict::Refuted);
        let unguarded = try_load(&format!("{})", &mutant[..mutant.find("    rules: [").unwrap()])).unwrap();
        if visits.iter().any(|visit| visit.breaks_the_policy(&unguarded)) {
            assert!(is_refuted, "{name} breaks the policy, and no rule is refuted");
            breaking.push(&**name);
        }
        let has_errors = analysis.findings().iter().any(|it| it.diagnostic.severity == Severity::Error);
        match (is_refuted, has_errors || rules.iter().any(|rule| rule.verdict != Verdict::Proved)) {
            (true, _) => refuted += 1,
            (false, true) => flagged += 1,
            (false, false) => harmless.push(&**name),
        }
    }
    println!(
        "{} mutants: {} do not load, {refuted} have a `Before` refuted ({} break the policy here), {flagged} have another error, {} pass",
        mutants.len() - 1,
        unloadable.len(),
        breaking.len(),
        harmless.len() - 1
    );
    assert_eq!(unknown, [""; 0]);
    assert!(mutants.len() > 400 && breaking.len() >= 25 && harmless.contains(&"none"));
    assert!(breaking.contains(&"verify one order and refund another"));
    assert!(unloadable.contains(&"confirm one call and make another"));
}
