//! `wf check` and the property tests of `wf test`, in process.

use std::fmt::Write;
use std::path::Path;
use std::time::Instant;

use serde_json::{Value, json};
use wf_check::{Analysis, Campaign, Verdict};
use wf_lang::load_workflow;

use crate::Failure;
use crate::measure::{millis, peak_mib};

const CASES: u32 = 20_000;

/// One flow of about this many states, in sections of ten. Each asks, reads, tests, branches, adds to a total and can
/// go back. The rules on the write at the end depend on guards at the very start.
fn generated(states: usize) -> Result<String, Failure> {
    let (mut slots, mut body) = (String::new(), String::new());
    for at in 1..states / 10 {
        write!(slots, r#""item{at}": "Int", "#)?;
        write!(
            body,
            r#"
            "ask{at}": Ask(slot: "item{at}", say: "Which item?"),
            "find{at}": Call(tool: "price", args: {{"item": "item{at}"}}, into: "price{at}"),
            "known{at}": Require(that: "price{at} != none && price{at} > 0", otherwise: Go("again{at}")),
            "size{at}": Branch(cases: [("price{at} > {at}", Go("dear{at}")), ("order.total > {at}", Go("cheap{at}"))]),
            "plain{at}": Say(say: "Noted.", next: Go("fits{at}")),
            "dear{at}": Set(name: "sum", to: "sum + price{at}", next: Go("fits{at}")),
            "cheap{at}": Say(say: "That is {{{{ price{at} }}}}.", next: Go("fits{at}")),
            "again{at}": Retry(clear: ["item{at}"], next: Go("ask{at}")),
            "fits{at}": Require(that: "sum <= order.total", otherwise: End(outcome: "too_much")),
            "told{at}": Say(say: "So far {{{{ sum }}}}."),"#
        )?;
    }
    Ok(format!(
        r#"Workflow(format: 1, name: "generated",
        types: {{"Order": Record({{"email": "Email", "total": "Money"}})}},
        tools: {{
            "find": Read(args: {{"id": "Int"}}, returns: "Order?"), "price": Read(args: {{"item": "Int"}}, returns: "Money?"),
            "pay": Write(args: {{"id": "Int", "amount": "Money"}}),
        }},
        flows: {{"main": Flow(about: "claim", slots: {{{slots}"id": "Int", "email": "Email"}}, states: {{
            "id": Ask(slot: "id", say: "Which order?"),
            "email": Ask(slot: "email", say: "Which email?"),
            "find": Call(tool: "find", args: {{"id": "id"}}, into: "order"),
            "verify": Require(that: "order != none && order.email == email"),
            "zero": Set(name: "sum", to: "0", type: "Money"),{body}
            "confirm": Confirm(call: "pay", say: "Pay {{{{ sum }}}} for {{{{ id }}}}?"),
            "size": Branch(cases: [("sum <= 500", Go("pay"))]),
            "approve": Approve(call: "pay", role: "lead", say: "Wait."),
            "pay": Call(tool: "pay", args: {{"id": "id", "amount": "sum"}}),
            "done": End(),
        }})}},
        rules: [
            Before(call: "pay", given: {{"order": "find(args.id)", "email": "answer('email')"}}, holds: {{
                "the buyer": "order.email == email", "at most the total": "args.amount <= order.total",
                "approved if large": "args.amount <= 500 || approved('lead')",
            }}),
            Reachable("main.done"),
        ])"#
    ))
}

/// All that `wf check` does, from reading the file. Every rule has to be proved, with no finding.
fn check(file: &Path) -> Result<Value, Failure> {
    let began = Instant::now();
    let workflow = load_workflow(file)?;
    let loaded = began.elapsed();
    let analysis = Analysis::of(&workflow);
    let (findings, rules, _) = (analysis.findings(), analysis.rules(), analysis.worst_case());
    let took = began.elapsed();
    if !findings.is_empty() || rules.iter().any(|rule| rule.verdict != Verdict::Proved) {
        return Err(format!("{} does not pass `wf check`", file.display()).into());
    }
    let states = workflow.flows.values().flat_map(|flow| &flow.states).filter(|state| state.is_written()).count();
    Ok(json!({"states": states, "rules": rules.len(), "ms": millis(took), "of_which_loading_ms": millis(loaded)}))
}

/// The property tests, from reading the file. None may fail.
fn test(file: &Path, threads: usize) -> Result<Value, Failure> {
    let began = Instant::now();
    let workflow = load_workflow(file)?;
    let result = Analysis::of(&workflow).test(&Campaign::new().cases(CASES).threads(threads));
    let rate = (result.conversations as f64 / began.elapsed().as_secs_f64()).round();
    if let Some(failure) = result.failure {
        return Err(failure.message.into());
    }
    Ok(json!({
        "threads": threads, "conversations_per_second": rate,
        "conversations": result.conversations, "turns": result.turns, "writes": result.writes,
    }))
}

pub(crate) fn run(folder: &Path, file: &Path, states: usize) -> Result<Value, Failure> {
    let large = folder.join("generated.ron");
    std::fs::write(&large, generated(states)?)?;
    let checks = [check(file)?, check(&large)?];
    let cores = std::thread::available_parallelism()?.get();
    let tests = [test(file, 1)?, test(file, cores)?];
    Ok(json!({"check": checks[0], "check_generated": checks[1], "test": tests, "peak_mib": peak_mib()}))
}
