//! Random flows, as RON for the engine, and an interpreter of its own that runs them with no repair at all.

use std::collections::BTreeMap;
use std::fmt::Write as _;

use proptest::prelude::*;
use wf_lang::Workflow;

pub(crate) const FLOWS: [&str; 2] = ["f", "g"];

/// A piece of a flow. Block `n` defines `vn` if it defines anything. An operand picks among the values before it.
#[derive(Clone, Debug)]
pub(crate) enum Block {
    Ask,
    /// Asks until the answer differs from an operand, a bounded number of times.
    AskUntil(usize),
    /// Waits for a value even if it has one.
    Listen,
    /// Computes the value of a slot, which the user may still try to fill.
    Preset(usize),
    Read(usize),
    Sum(usize, usize),
    /// A sub-flow that asks for a value of its own, and returns it plus an operand.
    Run(usize),
    /// Ends the flow if two operands are equal and not 0.
    Guard(usize, usize),
    Say(usize),
    Write {
        value: usize,
        skip_if_zero: Option<usize>,
        consent: Consent,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Consent {
    Nobody,
    User,
    /// A no skips the write, and the flow goes on.
    UserOrSkip,
    UserAndRole,
}

#[derive(Clone, Debug)]
pub(crate) struct Program(pub(crate) [Vec<Block>; 2]);

/// One write of a task: its block, its argument, and how many writes of any task came before it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Written {
    pub(crate) block: usize,
    pub(crate) value: i64,
    pub(crate) world: i64,
}

/// What the read tool gives. Every write changes it.
pub(crate) fn read(argument: i64, world: i64) -> i64 {
    (argument + world) % 3
}

pub(crate) fn programs() -> impl Strategy<Value = Program> {
    let operand = || 0..8usize;
    let consent = prop::sample::select(vec![
        Consent::Nobody,
        Consent::User,
        Consent::User,
        Consent::UserOrSkip,
        Consent::UserAndRole,
    ]);
    let block = prop_oneof![
        3 => Just(Block::Ask),
        1 => operand().prop_map(Block::AskUntil),
        1 => Just(Block::Listen),
        1 => operand().prop_map(Block::Preset),
        3 => operand().prop_map(Block::Read),
        1 => (operand(), operand()).prop_map(|(left, right)| Block::Sum(left, right)),
        1 => operand().prop_map(Block::Run),
        1 => (operand(), operand()).prop_map(|(left, right)| Block::Guard(left, right)),
        1 => operand().prop_map(Block::Say),
        4 => (operand(), prop::option::weighted(0.3, operand()), consent).prop_map(|(value, skip_if_zero, consent)| Block::Write { value, skip_if_zero, consent }),
    ];
    let flow = prop::collection::vec(block, 2..10).prop_map(|blocks| [vec![Block::Ask], blocks].concat());
    [flow.clone(), flow].prop_map(Program)
}

/// The block whose value an operand of block `at` names. Small operands name recent values.
fn source(blocks: &[Block], at: usize, operand: usize) -> usize {
    let defining: Vec<usize> = (0..at)
        .rev()
        .filter(|it| !matches!(blocks[*it], Block::Guard(..) | Block::Say(_) | Block::Write { .. }))
        .collect();
    defining[operand % defining.len()]
}

impl Program {
    pub(crate) fn slots(&self, flow: usize) -> Vec<String> {
        let slot = |(at, block): (usize, &Block)| match block {
            Block::Ask | Block::AskUntil(_) | Block::Listen | Block::Preset(_) => Some(format!("v{at}")),
            Block::Run(_) => Some("own".to_owned()),
            _ => None,
        };
        self.0[flow].iter().enumerate().filter_map(slot).collect()
    }

    pub(crate) fn load(&self) -> Workflow {
        let write = |consent| {
            format!(
                r#"Write(args: {{"tag": "Int", "block": "Int", "value": "Int"}}, idempotent_for: "1h", consent: [{consent}])"#
            )
        };
        let text = format!(
            r#"Workflow(format: 1, name: "random", fallback: End(say: "failed"),
                tools: {{"read": Read(args: {{"of": "Int"}}, returns: "Int"), "free": {}, "write": {}}},
                flows: {{"f": {}, "g": {}, "sub": Flow(callers: [Flow], params: {{"base": "Int"}}, returns: "Int", slots: {{"own": "Int"}},
                    states: {{"ask": Ask(slot: "own", say: "own?"), "end": End(result: "base + own")}})}})"#,
            write("Nobody"),
            write("User"),
            flow_text(&self.0[0]),
            flow_text(&self.0[1]),
        );
        wf_lang::load("random.ron", text.as_bytes(), &mut |_| Err("no files".into()))
            .unwrap_or_else(|error| panic!("{error}"))
    }

    /// Whether a run from the start, with these answers and every read fresh, makes exactly these writes first.
    pub(crate) fn plainly_makes(
        &self,
        flow: usize,
        answers: &BTreeMap<String, i64>,
        writes: &[Written],
    ) -> Result<(), String> {
        let (blocks, mut values, mut left) = (&self.0[flow], BTreeMap::new(), writes);
        for (at, block) in blocks.iter().enumerate() {
            let Some(next) = left.first() else { return Ok(()) };
            let value = |operand: &usize| values[&source(blocks, at, *operand)];
            let answer = |key: String| answers.get(&key).copied().ok_or(format!("{key} was never answered"));
            let defined: i64 = match block {
                Block::Preset(of) => value(of),
                Block::Ask | Block::Listen => answer(format!("v{at}"))?,
                Block::AskUntil(other) => Some(answer(format!("v{at}"))?)
                    .filter(|it| *it != value(other))
                    .ok_or(format!("block {at} refuses its answer"))?,
                Block::Read(of) => read(value(of), next.world),
                Block::Sum(left, right) => value(left) + value(right),
                Block::Run(base) => value(base) + answer(format!("b{at}/own"))?,
                Block::Guard(left, right) if value(left) == value(right) && value(left) != 0 => {
                    return Err(format!("block {at} ends the flow"));
                }
                Block::Guard(..) | Block::Say(_) => continue,
                Block::Write { skip_if_zero: Some(test), .. } if value(test) == 0 => continue,
                Block::Write { consent: Consent::UserOrSkip, .. } if next.block != at => continue,
                Block::Write { value: operand, .. } if (next.block, next.value) == (at, value(operand)) => {
                    left = &left[1..];
                    continue;
                }
                Block::Write { value: operand, .. } => return Err(format!("block {at} writes {}", value(operand))),
            };
            values.insert(at, defined);
        }
        if left.is_empty() { Ok(()) } else { Err("the flow ends first".into()) }
    }
}

fn flow_text(blocks: &[Block]) -> String {
    let (mut slots, mut states) = (String::new(), String::new());
    for (at, block) in blocks.iter().enumerate() {
        let v = |operand: &usize| format!("v{}", source(blocks, at, *operand));
        let (ask, after) = (format!(r#"Ask(slot: "v{at}", say: "v{at}?")"#), format!(r#"Go("b{}")"#, at + 1));
        if matches!(block, Block::Ask | Block::AskUntil(_) | Block::Listen | Block::Preset(_)) {
            write!(slots, r#""v{at}": "Int", "#).unwrap();
        }
        let state = match block {
            Block::Ask => ask,
            Block::Listen => format!(r#"Listen(changed: {{"v{at}": {after}}})"#),
            Block::Preset(of) => format!(r#"Set(name: "v{at}", to: "{}")"#, v(of)),
            Block::AskUntil(other) => format!(
                r#"{ask}, "t{at}": Branch(cases: [("v{at} != {}", {after})]), "r{at}": Retry(clear: ["v{at}"], next: Go("b{at}"), times: 3)"#,
                v(other)
            ),
            Block::Read(of) => format!(r#"Call(tool: "read", args: {{"of": "{}"}}, into: "v{at}")"#, v(of)),
            Block::Sum(left, right) => format!(r#"Set(name: "v{at}", to: "{} + {}")"#, v(left), v(right)),
            Block::Run(base) => format!(r#"Run(flow: "sub", args: {{"base": "{}"}}, into: "v{at}")"#, v(base)),
            Block::Guard(left, right) => {
                format!(r#"Branch(cases: [("{0} == {1} && {0} != 0", End())])"#, v(left), v(right))
            }
            Block::Say(of) => format!(r#"Say(say: "it is {{{{ {} }}}}")"#, v(of)),
            Block::Write { value, skip_if_zero, consent } => {
                let (value, skip) =
                    (v(value), skip_if_zero.as_ref().map_or("false".to_owned(), |test| format!("{} == 0", v(test))));
                let declined = if *consent == Consent::UserOrSkip { after.as_str() } else { "End()" };
                let confirm = format!(
                    r#""c{at}": Confirm(call: "w{at}", say: "confirm {{{{ tag }}}} {at} {{{{ {value} }}}}", declined: {declined}),"#
                );
                let (tool, asking) = match consent {
                    Consent::Nobody => ("free", String::new()),
                    Consent::User | Consent::UserOrSkip => ("write", confirm),
                    Consent::UserAndRole => (
                        "write",
                        format!(
                            r#"{confirm} "a{at}": Approve(call: "w{at}", role: "lead", within: "1h", say: "wait"),"#
                        ),
                    ),
                };
                format!(
                    r#"Branch(cases: [("{skip}", {after})]), {asking} "w{at}": Call(tool: "{tool}", args: {{"tag": "tag", "block": "{at}", "value": "{value}"}})"#
                )
            }
        };
        writeln!(states, r#""b{at}": {state},"#).unwrap();
    }
    format!(
        r#"Flow(about: "go on", slots: {{"tag": "Int", {slots}}}, states: {{"tag": Ask(slot: "tag", say: "tag?"), {states} "b{}": End()}})"#,
        blocks.len()
    )
}
