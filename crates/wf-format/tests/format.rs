//! The layout by example, and seeded property tests that it keeps meaning and comments, and is stable.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

use std::fs;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use wf_format::{format, format_file};
use wf_lang::layout::{Piece, dedent, pieces};

fn formatted(text: &str) -> String {
    format(text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

const SAMPLE: &str = r#"// Above.
#![enable(implicit_some)]

Workflow( // On the bracket.
    format: 1, // Behind.
    hint: "One line

           and another",

    // Before.
    types: {
        "Id": Pattern(r"\d+ // no comment"),
        "Order": Record({
            "id": "Id", "email": "Email", "item": "Text", "total": "Money", "status": "Text", "shipped_on": "Date?",
            "delivered_on": "Date?",
        }),
    },
    session: {"user": "Text?"},
    flows: {
        "a": Flow(states: {
            "ask": Ask(slot: "id", say: "Which?"),
            "test": Require(
                that: "order != none && order.id == id && order.email == email && order.status == 'delivered'",
                otherwise: End(say: "A lone text that would not fit on a line of its own either stays between its brackets, as here."),
            ),
        }),
    },
    phrases: {
        "a key that is a whole sentence, as in a translation":
            "has its text on the next line, if the two of them are too long for one",
    },
    documents: [
        /* inline */ "a.md",
        "b.md", /* behind */
        // Last.
    ],
    name: /* between */ "t",
)
// Below.
"#;

#[test]
fn the_layout_is_this() {
    assert_eq!(formatted(SAMPLE), SAMPLE);
    let careless = SAMPLE.replace("    ", "\t").replace("\n\n\t//", "\n\n\n\n//").replace(": {", " :{\n\n");
    assert_eq!(formatted(&careless.replace("\"Which?\")", "\n\"Which?\",\n)").replace("}),\n\t}", "})}")), SAMPLE);
    assert_eq!(formatted("Workflow(\n\n)"), "Workflow()\n");
    assert_eq!(formatted("Translation(language:\"es\")"), "Translation(\n    language: \"es\",\n)\n");
}

#[test]
fn a_line_has_120_columns_as_a_terminal_counts_them() {
    let lines = |text: String| formatted(&format!("Workflow(a: [\"{text}\", \"\"])")).lines().count();
    assert_eq!([lines("x".repeat(104)), lines("x".repeat(105))], [3, 5]);
    assert_eq!([lines("é".repeat(104)), lines("語".repeat(52)), lines("語".repeat(53))], [3, 3, 6]);
}

#[test]
fn a_file_stays_saved_as_it_was() {
    let (rough, neat) = ("Workflow(hint: \"é\n上\" // c\n)", "Workflow(\n    hint: \"é\n           上\", // c\n)\n");
    let utf16 =
        |text: &str, unit: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect();
    let ways: [&dyn Fn(&str) -> Vec<u8>; 5] = [
        &|text| format!("\u{feff}{text}").into(),
        &|text| text.replace('\n', "\r\n").into(),
        &|text| utf16(text, u16::to_le_bytes),
        &|text| utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes),
        &|text| utf16(&text.replace('\n', "\r\n"), u16::to_be_bytes),
    ];
    for (number, save) in ways.iter().enumerate() {
        assert_eq!(format_file("a.ron", &save(rough)).unwrap().bytes, save(neat), "way {number}");
    }
}

#[test]
fn what_is_no_well_formed_workflow_is_refused_at_its_place() {
    let deep = format!("Workflow(a: {})", "[".repeat(100_000));
    let swelling = format!("Workflow(a: \"{}\")", "x\n".repeat(1 << 20));
    for (text, line, message) in [
        ("Workflow(\n    a: [1,\n    b: 2,\n)", 2, "this `[` is not closed"),
        ("Workflow(\n    a: 1\n    b: 2,\n)", 3, "expected a comma or a closing bracket before this"),
        ("Workflow(a: '(')", 1, "text takes double quotes"),
        ("{\"json\": true}", 1, "this file holds no workflow"),
        ("", 1, "this file holds no workflow"),
        (&deep, 1, "brackets are nested more than 32 deep"),
        (&swelling, 1, "this file is larger than 4 MiB"),
    ] {
        let found = format(text).unwrap_err().diagnostics;
        assert_eq!((found[0].line, &*found[0].message), (line, message));
    }
}

fn check<S: Strategy>(cases: u32, inputs: S, test: impl Fn(S::Value)) {
    let config = Config { cases, failure_persistence: None, max_shrink_iters: 200, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let result = runner.run(&inputs, |input| {
        test(input);
        Ok(())
    });
    result.unwrap();
}

const BLANKS: &[&str] = &["", "", " ", "\n", "\t", "  \n      ", "\u{200e}"];
const REMARKS: &[&str] =
    &["", "", "", "", " ", "\n", "\n\n\n", "/* # */", " // # \"(,\n", "\n// #\n", "\n/* #\n /* , */ */", "/*#*/\n"];

/// The same tokens, with some of `gaps` between them, and with or without each comma before a closing bracket.
fn scrambled(text: &str, gaps: &[&str], dice: &[usize]) -> String {
    let mut dice = dice.iter().copied().cycle().zip(0..);
    let mut gap =
        || dice.next().map(|(roll, number)| gaps[roll % gaps.len()].replace('#', &number.to_string())).unwrap();
    let parts: Vec<_> = pieces(text).map(|(piece, range)| (piece, &text[range])).collect();
    let code: Vec<_> = parts.iter().filter(|it| it.0 != Piece::Comment && !it.1.trim().is_empty()).collect();
    let mut out = String::new();
    for (at, &&(piece, part)) in code.iter().enumerate() {
        let is_last = code.get(at + 1).is_some_and(|it| [")", "]", "}"].contains(&it.1));
        match part {
            "," if is_last => out += &gap(),
            "," | "(" | ")" | "[" | "]" | "{" | "}" => out += &[&gap(), part, &gap()].concat(),
            ":" => out += &[part, &gap()].concat(),
            _ if piece == Piece::String => out += &part.replace('\n', ["\n", " \n\t "][at % 2]),
            _ => out += part,
        }
        if is_last && !["(", "[", "{"].contains(&part) && gap().len() % 2 == 0 {
            out += &[&gap(), ","].concat();
        }
    }
    out
}

/// Strings, other characters and comments in their order, without blanks and commas.
fn contents(text: &str) -> Vec<String> {
    let content = |(piece, range): (Piece, std::ops::Range<usize>)| match piece {
        Piece::String => dedent(&text[range]),
        Piece::Comment => text[range].lines().map(str::trim_end).collect(),
        Piece::Other => text[range].trim().replace([',', '\u{200e}'], ""),
    };
    pieces(text).map(content).filter(|it| !it.is_empty()).collect()
}

fn any_workflow() -> impl Strategy<Value = String> {
    let odd =
        ["-1.5e3", "true", "None", "r#\"a \"b\" \\\"#", "\"// /* \\\" ,)\"", "\"one\n  two\n\nthree\n\"", "[]", "{}"];
    let leaf = prop_oneof![prop::sample::select(odd.to_vec()).prop_map(str::to_owned), "\"[a-z 語]{0,70}\""];
    let value = leaf.prop_recursive(5, 40, 5, |inner| {
        (0..6, prop::collection::vec(("[a-z]{1,35}", inner), 1..5)).prop_map(|(shape, entries)| {
            let list = |entry: fn(&str, &str) -> String| {
                entries.iter().map(|(key, value)| entry(key, value)).collect::<Vec<_>>().join(",")
            };
            match shape {
                0 => format!("[{}]", list(|_, value| value.into())),
                1 => format!("Go({})", list(|_, value| value.into())),
                2 => format!("Kind({})", list(|key, value| format!("f{key}:{value}"))),
                3 => format!("(states:{{{}}})", list(|key, value| format!("\"{key}\":Ask({value})"))),
                _ => format!("{{{}}}", list(|key, value| format!("\"{key}\":{value}"))),
            }
        })
    });
    (value.clone(), value).prop_map(|(a, b)| format!("Workflow(a:{a},b:{b})"))
}

fn dice() -> impl Strategy<Value = Vec<usize>> {
    prop::collection::vec(0..1000usize, 1..200)
}

#[test]
fn any_layout_of_the_same_tokens_comes_out_the_same() {
    check(300, (any_workflow(), dice()), |(text, dice)| {
        // Two gaps with a line break each would make a blank line, which is kept.
        let rough = scrambled(&text, BLANKS, &dice);
        let is_gap = |(piece, range): &(Piece, std::ops::Range<usize>)| {
            *piece == Piece::Other && rough[range.clone()].contains('\n')
        };
        let mut lines = 0;
        let mut plain = String::new();
        for part in pieces(&rough) {
            let shown = &rough[part.1.clone()];
            lines = if is_gap(&part) {
                lines + 1
            } else {
                lines * usize::from(shown == "\u{200e}" || shown.trim().is_empty())
            };
            plain += if !is_gap(&part) {
                shown
            } else if lines == 1 {
                "\n "
            } else {
                " "
            };
        }
        assert_eq!(formatted(&plain), formatted(&text));
    });
}

#[test]
fn it_keeps_meaning_and_comments_and_is_stable() {
    let value = |text: &str| ron::from_str::<ron::Value>(&dedent(text)).unwrap();
    check(500, (any_workflow(), dice()), |(text, dice)| {
        let rough = scrambled(&text, REMARKS, &dice);
        let neat = formatted(&rough);
        assert_eq!(contents(&neat), contents(&rough), "{neat}");
        assert_eq!(value(&neat), value(&text), "{neat}");
        assert_eq!(formatted(&neat), neat);
        assert!(neat.lines().all(|line| line == line.trim_end()), "{neat}");
    });
}

#[test]
fn no_damage_makes_it_panic_or_lose_anything() {
    let insert = prop::sample::select(vec!["", "\"", "(", "]", ",", ":", "/*", "//", "#", "r#", "'", "\\", "b", "\n"]);
    check(1000, (0..SAMPLE.len(), 0..4usize, insert), |(at, length, insert)| {
        let damaged = [&SAMPLE[..at], insert, &SAMPLE[SAMPLE.len().min(at + length)..]].concat();
        if let Ok(neat) = format(&damaged) {
            assert_eq!(contents(&neat), contents(&damaged), "{damaged}");
            assert_eq!(formatted(&neat), neat);
        }
    });
}

fn workflows() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../workflows")
}

/// Of a shipped workflow, with each of its RON files changed.
fn hash(name: &str, change: &dyn Fn(&str) -> String) -> String {
    let read = |path: &str| {
        let text = fs::read_to_string(workflows().join(path)).unwrap();
        if path.ends_with(".ron") { change(&text) } else { text }.into_bytes()
    };
    let loaded = wf_lang::load(name, &read(name), &mut |path| Ok(read(path)));
    loaded.unwrap_or_else(|error| panic!("{error}")).hash.to_string()
}

#[test]
fn a_workflow_keeps_its_hash() {
    for name in ["minimal.ron", "refund.ron", "triage.ron", "team.ron", "shop.ron", "retail.ron", "airline.ron"] {
        assert_eq!(hash(name, &formatted), hash(name, &str::to_owned), "{name}");
        check(2, dice(), |dice| {
            let rough = |text: &str| scrambled(text, REMARKS, &dice);
            assert_eq!(hash(name, &|text| formatted(&rough(text))), hash(name, &rough), "{name}");
        });
    }
}
