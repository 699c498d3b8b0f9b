//! Small random workflows over tiny types, with every kind of state, and rules made of their own guards.

use crate::values::Dice;

pub(super) struct Program {
    dice: Dice,
    /// The whole-number expressions that its guards are made of.
    numbers: Vec<&'static str>,
    guards: Vec<String>,
    flows: String,
    rules: String,
    conditions: Vec<String>,
}

const NUMBERS: [&str; 9] = ["x", "x", "a", "a", "r.id", "r.id", "s", "(f ?? 0)", "p"];
/// It may leave the requirement unmet.
const SET_S: &str = r#"
"set_s": Flow(callers: [Flow], slots: {"y": "N"}, states: {"ask": Ask(slot: "y", say: "y?"), "set": Set(name: "s", to: "y")}),"#;
const BACK: &str = r#"
"back": Flow(callers: [Flow], params: {"p": "N"}, states: {
    "test": Require(that: "p < 2", otherwise: End(outcome: "other")), "note": Call(tool: "pay", args: {"n": "p"})}),"#;

impl Program {
    pub(super) fn new(seed: u64) -> Self {
        let (flows, rules, guards, conditions) = Default::default();
        let mut program = Self { dice: Dice::new(seed), numbers: vec![], guards, flows, rules, conditions };
        program.numbers = (0..2 + program.dice.below(2)).map(|_| program.one_of(&NUMBERS)).collect();
        let blocks = 3 + program.dice.below(5);
        let (main, sub) = (program.flow(blocks, true), program.flow(2, false));
        let slots = r#"slots: {"x": "N", "y": "N", "pick": "Item", "form": "Item"}"#;
        let params = if program.uses("p") { r#"params: {"p": "N"}"# } else { r#"callers: [User, Backend]"# };
        let has_requirement = program.uses("s") && program.dice.chance(30);
        let requires = if has_requirement { r#"requires: {"s > 0": "set_s"}, "# } else { "" };
        program.flows = format!(
            "\"main\": Flow({params}, {requires}{slots}, states: {{\n{main}}}),\n\
             \"sub\": Flow(callers: [Flow], params: {{\"p\": \"N\"}}, returns: \"Item\", {slots}, states: {{\n{sub}}}),"
        );
        if has_requirement {
            program.flows += SET_S;
        }
        if program.flows.contains("undo:") {
            program.flows += BACK;
        }
        let read = program.one_of(&["args.n", "args.n", "x", "0"]);
        let a = program.one_of(&["args.n", "args.n", "1"]);
        program.rules = format!(r#"given: {{"x": "answer('x')", "a": "{a}", "p": "args.n", "r": "look({read})"}}"#);
        program.conditions = (0..1 + program.dice.below(3)).map(|_| program.condition()).collect();
        program
    }

    /// With the conditions whose names are wanted.
    pub(super) fn source(&self, is_wanted: impl Fn(&str) -> bool) -> String {
        let named = self.conditions.iter().enumerate().map(|(at, test)| (format!("c{at}"), test));
        let holds: String =
            named.filter(|it| is_wanted(&it.0)).map(|(name, test)| format!("\"{name}\": \"{test}\",\n")).collect();
        let rule = if holds.is_empty() {
            holds
        } else {
            format!("Before(call: \"pay\", {}, holds: {{\n{holds}}})", self.rules)
        };
        let values = [("s", "N = 0"), ("f", "fixed N?"), ("held", "Item?")];
        let is_used = |name: &str| self.flows.contains(&format!("\"{name}\"")) || self.uses(name);
        let session: String =
            values.iter().filter(|it| is_used(it.0)).map(|(name, ty)| format!("\"{name}\": \"{ty}\", ")).collect();
        format!(
            r#"Workflow(format: 1, name: "generated", limits: (reasks: 0, steps: 60, tasks: 3), fallback: End(say: "no"),
types: {{"N": Int(min: 0, max: 2), "Wide": Int(min: -1, max: 4), "Item": Record({{"id": "N", "ok": "Bool"}})}},
tools: {{
    "look": Read(args: {{"n": "Wide"}}, returns: "Item", attempts: 1), "list": Read(returns: "List<Item>", attempts: 1),
    "pay": Write(args: {{"n": "Wide"}}, consent: [Nobody], attempts: 1),
    "note": Write(args: {{"n": "Wide"}}, affects: [], attempts: 1),
}},
session: {{{session}}}, signals: {{"news": Signal(payload: "Item")}},
flows: {{
{}
}},
rules: [{rule}])"#,
            self.flows
        )
    }

    fn uses(&self, name: &str) -> bool {
        self.numbers.iter().any(|it| it.trim_start_matches('(').starts_with(name))
    }

    fn one_of<T: Clone>(&mut self, among: &[T]) -> T {
        self.dice.pick(among).unwrap().clone()
    }

    fn number(&mut self) -> String {
        let (first, second) = (self.one_of(&self.numbers.clone()), self.one_of(&self.numbers.clone()));
        match self.dice.below(14) {
            0 => self.dice.below(3).to_string(),
            1 => format!("{first} + 1"),
            2 => format!("{first} - {second}"),
            3 => format!("min({first}, {second})"),
            4 => format!("(if {first} > 0 then {second} else 2)"),
            _ => first.into(),
        }
    }

    fn guard(&mut self) -> String {
        let (left, op) = (self.number(), self.one_of(&["<", "<=", "==", "==", "!=", ">", ">="]));
        let guard = match self.dice.below(16) {
            0 | 1 if !self.guards.is_empty() => self.one_of(&self.guards.clone()),
            2 => format!("({} && {})", self.guard(), self.guard()),
            3 => format!("({} || {})", self.guard(), self.guard()),
            4 => format!("!({})", self.guard()),
            5 | 6 if self.uses("r") => "r.ok".into(),
            7 => format!("{left} in [0, 2]"),
            8..11 => format!("{left} {op} {}", self.number()),
            _ => format!("{left} {op} {}", self.dice.below(3)),
        };
        self.guards.push(guard.clone());
        guard
    }

    fn condition(&mut self) -> String {
        let known = if self.guards.is_empty() { self.guard() } else { self.one_of(&self.guards.clone()) };
        let known = if self.dice.chance(35) { format!("!({known})") } else { known };
        match self.dice.below(8) {
            0 | 1 => format!("{known} || approved('boss')"),
            2 => format!("{known} || {}", self.guard()),
            3 => format!("{known} || !confirmed()"),
            _ => known,
        }
    }

    /// Mostly forward, so that most programs end.
    fn edge(&mut self, at: usize, blocks: usize) -> String {
        match self.dice.below(10) {
            0 => r#"End(outcome: "other")"#.into(),
            1 | 2 => format!("Go(\"b{}\")", self.dice.below(blocks)),
            _ => format!("Go(\"b{}\")", at + 1 + self.dice.below(blocks - at)),
        }
    }

    fn flow(&mut self, blocks: usize, is_main: bool) -> String {
        let mut states = vec![r#""first": Say(say: "hi")"#.to_owned()];
        states.extend(self.uses("x").then(|| r#""ask_x": Ask(slot: "x", say: "x?")"#.into()));
        let first = if self.uses("x") { "x" } else { "1" };
        states.push(format!(r#""set_a": Set(name: "a", to: "{first}", type: "Wide")"#));
        states.extend(self.uses("r").then(|| r#""get_r": Call(tool: "look", args: {"n": "a"}, into: "r")"#.into()));
        for at in 0..blocks {
            let kind = if is_main && at + 1 == blocks { 0 } else { self.dice.below(if is_main { 35 } else { 32 }) };
            states.push(format!("\"b{at}\": {}", self.block(kind, at, blocks)));
        }
        let result = if is_main {
            ""
        } else {
            self.one_of(&[r#"result: "{id: a, ok: a > p}""#, r#"result: "{id: p, ok: true}""#])
        };
        states.push(format!("\"b{blocks}\": End({result})"));
        states.iter().map(|state| format!("    {state},\n")).collect()
    }

    /// One state, or a few of which only the first is gone to.
    fn block(&mut self, kind: usize, at: usize, blocks: usize) -> String {
        let (edge, number) = (self.edge(at, blocks), self.number());
        let arg = if self.dice.chance(70) { "a".into() } else { number.clone() };
        let (pay, list) =
            (format!(r#"Call(tool: "pay", args: {{"n": "{arg}"}})"#), r#"Call(tool: "list", into: "xs")"#);
        let test = self.one_of(&["v.ok", "v.id > 0", "v.id == a", "!v.ok && v.id < 2"]);
        let from_form = r#"Set(name: "a", to: "if form.ok then form.id else 0")"#;
        match kind {
            0 | 1 => pay,
            2 => format!(
                r#"Branch(cases: [("{}", Go("w{at}"))]), "s{at}": Approve(call: "w{at}", role: "boss", say: "?", rejected: {edge}), "w{at}": {pay}"#,
                self.guard()
            ),
            3 => format!(r#"Confirm(call: "w{at}", say: "?", hidden: ["n"], declined: {edge}), "w{at}": {pay}"#),
            4 => format!(
                r#"Confirm(call: "w{at}", say: "?", hidden: ["n"]), "w{at}": Call(tool: "note", args: {{"n": "{arg}"}}, refused: {edge})"#
            ),
            5 | 6 => format!(
                r#"Branch(cases: [("{}", {edge}), ("{}", {})])"#,
                self.guard(),
                self.guard(),
                self.edge(at, blocks)
            ),
            7 | 8 => format!(r#"Set(name: "a", to: "{number}")"#),
            9 if self.uses("x") => format!(r#"Set(name: "x", to: "{arg}")"#),
            10 if self.uses("x") => format!(r#"Retry(clear: ["x"], times: 1, next: Go("ask_x"), exhausted: {edge})"#),
            11 if self.uses("x") => format!(
                r#"Listen(changed: {{"y": {edge}, "x": Go("b{}")}}, labels: {{"on": (["on"], Go("b{}"))}})"#,
                at + 1,
                at + 1
            ),
            12 => format!(
                r#"Retry(clear: ["y"], times: {}, next: {edge}, exhausted: Go("b{}"))"#,
                self.dice.below(3),
                at + 1
            ),
            13 => format!(r#"Ask(slot: "y", say: "y?", declined: {edge}), "s{at}": Set(name: "a", to: "y")"#),
            14 => format!(r#"Ask(any: [(["y"], Go("b{}")), (["x"], {edge})], say: "?")"#, at + 1),
            15 | 16 if self.uses("r") => {
                format!(r#"Call(tool: "look", args: {{"n": "{arg}"}}, into: "r", failed: {edge})"#)
            }
            17 if self.uses("s") => format!(r#"Set(name: "s", to: "{number}")"#),
            18 if self.uses("f") => format!(r#"Set(name: "f", to: "{number}")"#),
            19 => format!(
                r#"{list}, "s{at}": Ask(slot: "pick", from: "filter(xs, v => {test})", say: "?", empty: {edge}), "t{at}": Set(name: "a", to: "if pick.ok then pick.id else 0")"#
            ),
            20 => format!(
                r#"{list}, "s{at}": Call(tool: "pay", each: "filter(xs, v => {test})", args: {{"n": "it.id"}}, failed: {edge})"#
            ),
            21 => format!(
                r#"Call(tool: "look", args: {{"n": "{arg}"}}, into: "held"), "s{at}": Require(that: "held != none && held.ok", otherwise: {edge}),
    "t{at}": Ask(slot: "y", say: "y?", declined: Go("u{at}")), "u{at}": Require(that: "held.ok", otherwise: End(outcome: "changed"))"#
            ),
            22 => {
                let slots = self.one_of(&[r#""y""#, r#""y""#, r#""x", "y""#]);
                format!(
                    r#"Extract(from: "'a text'", slots: [{slots}], failed: {edge}), "s{at}": Set(name: "a", to: "y")"#
                )
            }
            23 => format!(
                r#"Compose(instructions: "?", facts: {{"a": "a"}}, template: "t", into: "words"), "s{at}": Require(that: "len(words) > a", otherwise: {edge})"#
            ),
            24 => match self.dice.below(3) {
                0 => r#"Wait(for: "1h")"#.into(),
                1 if self.uses("s") => {
                    format!(r#"Wait(signal: "news", where: "it.id == s", into: "held", expired: {edge})"#)
                }
                _ => format!(
                    r#"Wait(signal: "news", where: "{}", into: "got", expired: {edge}), "s{at}": Set(name: "a", to: "if got.ok then got.id else 0")"#,
                    test.replace("v.", "it.")
                ),
            },
            27 => format!(
                r#"{list}, "s{at}": Ask(slot: "pick", from: "filter(xs, v => {test})", unlisted: "xs", say: "?", empty: {edge}), "t{at}": Require(that: "{}", otherwise: End(outcome: "unlisted"))"#,
                test.replace("v.", "pick.")
            ),
            28 => format!(r#"Ask(slot: "form", base: "{{id: 1, ok: a > 0}}", say: "?"), "t{at}": {from_form}"#),
            29 => format!(
                r#"{list}, "s{at}": Ask(slot: "form", or_from: "filter(xs, v => {test})", say: "?"), "t{at}": {from_form}"#
            ),
            30 => format!(r#"Call(tool: "pay", args: {{"n": "{arg}"}}, undo: (flow: "back", args: {{"p": "a"}}))"#),
            31 => format!(
                r#"Call(tool: "look", each: "[a, 1]", args: {{"n": "it"}}, into: "xs"), "s{at}": Require(that: "all(xs, v => {test})", otherwise: {edge})"#
            ),
            32 | 33 => {
                // Only a flow that asks something can be declined.
                let on = if self.uses("x") { format!(r#"on: {{"declined": {edge}}}"#) } else { String::new() };
                format!(
                    r#"Run(flow: "sub", args: {{"p": "{arg}"}}, into: "out", {on}), "s{at}": Set(name: "a", to: "if out.ok then out.id else 0")"#
                )
            }
            34 => format!(
                r#"Each(of: "[a, 1]", flow: "sub", args: {{"p": "it"}}, into: "outs"), "s{at}": Require(that: "all(outs, v => {test})", otherwise: {edge})"#
            ),
            _ => format!(r#"Require(that: "{}", otherwise: {edge})"#, self.guard()),
        }
    }
}
