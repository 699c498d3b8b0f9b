//! Whatever is done to a file, loading it gives a workflow or errors that render.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};

use crate::support::{Files, errors, files, load_files, loaded, refund};

const SCRAPS: &[&str] = &[
    "",
    "",
    "\"",
    "'",
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    ",",
    ":",
    "\\",
    "\n",
    "é",
    "“",
    "{{",
    "{%",
    "%}",
    "r#\"",
    "/*",
    "//",
    "?",
    "none",
    "it",
    ".",
    "\\u{1F600}",
    "said ",
    "fact ",
    "-",
    "0",
    "__",
    "x",
];

fn every_state() -> Files {
    files(&[("main.ron", include_str!("every_state.ron"))])
}

/// A place, how many characters to drop there, and what to put in: a scrap, or else one of the file's own strings.
type Edit = (Index, usize, Index, bool);

fn survives(mut files: Files, edits: &[Edit]) {
    let mut text = String::from_utf8_lossy(&files[0].1).into_owned();
    for (place, dropped, scrap, swaps_strings) in edits {
        text = if *swaps_strings {
            let mut parts: Vec<&str> = text.split('"').collect();
            let strings = parts.len() / 2;
            parts[place.index(strings) * 2 + 1] = parts[scrap.index(strings) * 2 + 1];
            parts.join("\"")
        } else {
            let (before, after) = text.split_at(text.floor_char_boundary(place.index(text.len())));
            [before, SCRAPS[scrap.index(SCRAPS.len())], &after.chars().skip(*dropped).collect::<String>()].concat()
        };
    }
    files[0].1 = text.clone().into();
    for found in errors(load_files(&files)).iter().filter(|it| it.file == files[0].0) {
        let line = text.split('\n').nth(found.line - 1).expect("a line of the file");
        assert!(line.chars().skip(found.column - 1).collect::<String>().starts_with(&found.text), "{found:?}");
    }
}

#[test]
fn the_originals_load() {
    loaded(load_files(&refund()));
    loaded(load_files(&every_state()));
}

fn edits() -> impl Strategy<Value = Vec<Edit>> {
    prop::collection::vec((any::<Index>(), 0..4usize, any::<Index>(), any::<bool>()), 1..4)
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_refund_workflow(edits in edits()) {
        survives(refund(), &edits);
    }

    #[test]
    fn a_workflow_with_every_state(edits in edits()) {
        survives(every_state(), &edits);
    }
}
