//! Random guards over every type, one after another, and values for them that are close enough to collide.

use serde_json::json;
use wf_engine::Fills;
use wf_lang::Json;

use crate::values::Dice;

/// Each kind of expression, with the ways to make one. `$kind` stands for another. The number says how many of them hold none.
#[rustfmt::skip]
const GRAMMAR: &[(&str, usize, &[&str])] = &[
    ("int", 8, &[
        "i", "j", "i", "0", "1", "2", "len(ns)", "len(rs)", "($int + $int)", "($int - $int)", "($int * 2)",
        "($int * $int)", "(-$int)", "abs($int)", "min($int, $int)", "max($int, $int)", "($maybe ?? $int)", "sum($list)",
        "len($list)", "(if $bool then $int else $int)", "round($decimal)", "len($text)", "len(m)", "(min($list) ?? 0)",
        "(max($list) ?? 0)", "(if o != none then o else $int)", "(if r != none then r.n else $int)",
    ]),
    ("maybe", 2, &[
        "o", "ns[0]", "ns[$int]", "m[$text]", "m['a']", "(if $bool then o else none)", "map(rs, v => v.n)[$int]",
    ]),
    ("list", 3, &[
        "ns", "values(m)", "map(rs, v => v.n)", "[$int, $int]", "filter($list, @ => @ > $int)",
        "map($list, @ => @ + $int)", "($list + $list)", "distinct($list)", "(if $bool then $list else $list)",
        "map(filter(rs, w => w.e == e), v => v.n)", "map(zip(ns, map(ns, u => u + 1)), z => z.second - z.first)",
    ]),
    ("money", 2, &[
        "cost", "price", "($money + $money)", "($money - $money)", "($money * 3)", "($money * 0.5)", "($money / 3)",
        "($money * $int)", "($money + 0.01)", "min($money, $money)", "abs($money)", "($money * -0.1)", "($money / -2)",
    ]),
    ("decimal", 3, &[
        "d", "0.5", "decimal(i)", "($int / 2)", "($decimal + $decimal)", "($decimal * $int)", "(cost / price)",
        "($maybe ?? 0.5)",
    ]),
    ("date", 2, &[
        "from", "to", "($date + days($int))", "($date - days(1))", "max($date, $date)", "($date + $span)",
    ]),
    ("span", 3, &[
        "lasts", "days(1)", "hours(24)", "($date - $date)", "days($int)", "hours($int)", "($span + $span)",
        "($span * 2)",
    ]),
    ("text", 3, &[
        "t", "'a'", "lower(t)", "text($int)", "(t + 'a')", "(if $bool then t else 'b')", "text(e)",
    ]),
    ("bool", 9, &[
        "b", "e == 'red'", "e != 'green'", "e in ['red', 'blue']", "oe == e", "oe != none", "ob == true", "ob != false",
        "r == rs[0]", "$int $order $int", "$int $order $int", "$int $order $int", "$int $order $int",
        "$money $order $money", "$money $order 0.02", "$decimal $order $decimal", "$date $order $date",
        "$span $order $span", "$text == $text", "$maybe == $maybe", "$maybe == none", "$maybe == $int", "!($bool)",
        "(($bool) && ($bool))", "(($bool) || ($bool))", "(($bool) == ($bool))", "$int in $list",
        "any($list, @ => @ $order $int)", "all($list, @ => @ $order $int)", "$list == []", "$list == [$int]",
        "$list == $list", "$text in m", "t in $text", "r == {n: $int, e: e}", "any(rs, @ => @ == r)", "(ob ?? b)",
        "all(ns, @ => @ in $list)", "(if $bool then $bool else $bool)",
    ]),
    ("order", 6, &[
        "<", "<=", "==", "!=", ">", ">=",
    ]),
];

struct Writer<'a> {
    dice: &'a mut Dice,
    /// What has been written of each kind. Using it again is what makes guards contradict each other.
    written: Vec<(&'static str, String)>,
    variables: usize,
}

impl Writer<'_> {
    fn write(&mut self, kind: &str, depth: usize) -> String {
        let (kind, leaves, forms) = GRAMMAR.iter().find(|it| it.0 == kind).unwrap();
        let earlier: Vec<_> =
            self.written.iter().filter(|it| it.0 == *kind && !it.1.contains("=>") | (depth > 1)).collect();
        if let Some(again) =
            self.dice.pick(&earlier).filter(|_| *kind != "order" && depth < 3).filter(|_| self.dice.chance(50))
        {
            return again.1.clone();
        }
        self.variables += 1;
        let form = forms[self.dice.below(if depth == 0 { *leaves } else { forms.len() })]
            .replace('@', &format!("v{}", self.variables));
        let mut parts = form.split('$');
        let mut text = parts.next().unwrap().to_owned();
        for part in parts {
            let (inner, rest) = part.split_at(part.find(|c: char| !c.is_alphabetic()).unwrap_or(part.len()));
            text += &(self.write(inner, depth.saturating_sub(1)) + rest);
        }
        self.written.push((kind, text.clone()));
        text
    }
}

fn with_states(states: &str) -> String {
    format!(
        r#"Workflow(format: 1, name: "guards",
types: {{"Small": Int(min: -1, max: 2), "E": OneOf(["red", "green", "blue"]), "R": Record({{"n": "Small", "e": "E"}})}},
flows: {{"main": Flow(params: {{
    "i": "Small", "j": "Int", "o": "Small?", "b": "Bool", "ob": "Bool?", "e": "E", "oe": "E?", "t": "Text", "d": "Decimal",
    "cost": "Money", "price": "Money", "from": "Date", "to": "Date", "lasts": "Duration",
    "ns": "List<Int>", "m": "Map<Int>", "r": "R?", "rs": "List<R>",
}}, states: {{
{states}}})}})"#
    )
}

/// A tree of guards, in which each has its own two edges. Whatever does not load is written again.
pub(super) fn source(dice: &mut Dice) -> String {
    loop {
        let mut writer = Writer { dice, written: vec![], variables: 0 };
        let mut state = |at: usize| {
            let edge = |to: usize| if to < 8 { format!("Go(\"s{to}\")") } else { "End()".into() };
            let depth = 1 + writer.dice.below(3);
            let guard = writer.write("bool", depth);
            format!("\"s{at}\": Branch(cases: [(\"{guard}\", {})], otherwise: {}),\n", edge(2 * at), edge(2 * at + 1))
        };
        let source = with_states(&(1..8).map(&mut state).collect::<String>());
        if wf_lang::load("test.ron", source.as_bytes(), &mut |_| Err(String::new())).is_ok() {
            return source;
        }
    }
}

pub(super) fn facts(dice: &mut Dice) -> Fills {
    let small = |dice: &mut Dice| json!(dice.below(4) as i64 - 1);
    let among = |dice: &mut Dice, all: &[&str]| json!(dice.pick(all));
    let colour = |dice: &mut Dice| among(dice, &["red", "green", "blue"]);
    let record = |dice: &mut Dice| json!({"n": small(dice), "e": colour(dice)});
    let perhaps = |value: Json, dice: &mut Dice| if dice.chance(35) { Json::Null } else { value };
    let amount = |dice: &mut Dice| among(dice, &["-0.03", "-0.01", "0", "0.01", "0.02", "0.03", "0.05", "0.15"]);
    let date = |dice: &mut Dice| among(dice, &["2026-01-01", "2026-01-02", "2026-01-03"]);
    let keys = ["a", "b", "1"];
    let all = json!({
        "i": small(dice), "j": dice.below(7) as i64 - 2, "o": perhaps(small(dice), dice), "b": dice.chance(50),
        "ob": perhaps(json!(dice.chance(50)), dice), "e": colour(dice), "oe": perhaps(colour(dice), dice),
        "t": among(dice, &["a", "A", "", "1", "red"]), "d": among(dice, &["0", "0.5", "1", "-0.5", "0.5000000000001"]),
        "cost": amount(dice), "price": amount(dice), "from": date(dice), "to": date(dice),
        "lasts": among(dice, &["0s", "1d", "-1d", "1h"]), "r": perhaps(record(dice), dice),
        "ns": (0..dice.below(4)).map(|_| small(dice)).collect::<Json>(),
        "rs": (0..dice.below(3)).map(|_| record(dice)).collect::<Json>(),
        "m": keys[..dice.below(4)].iter().map(|key| (*key, small(dice))).collect::<Json>(),
    });
    serde_json::from_value(all).unwrap()
}
