//! Workflows, and playing a script's text.

use std::path::Path;

use proptest::test_runner::{Config, RngSeed, TestRunner};
use wf_engine::Reading;
use wf_lang::Workflow;
use wf_test::script::{Played, Script};

pub(crate) const REFUND: &str = "workflows/refund.ron";
pub(crate) const OUTFITTER: &str = "tests/workflows/outfitter.ron";
pub(crate) const RETURNS: &str = "crates/wf-test/tests/script/returns.ron";
pub(crate) const BOUNDS: &str = "tests/workflows/bounds.ron";

pub(crate) fn runner(cases: u32) -> TestRunner {
    TestRunner::new(Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })
}

/// A workflow of the repository, with some of its main file's text replaced.
pub(crate) fn edited(path: &str, edits: &[(&str, &str)]) -> Workflow {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path);
    let text = edits.iter().fold(std::fs::read_to_string(&path).unwrap(), |text, (from, to)| {
        assert!(text.contains(from), "the workflow has no `{from}`");
        text.replace(from, to)
    });
    let mut read = |name: &str| Ok(std::fs::read(path.with_file_name(name)).unwrap());
    wf_lang::load("main.ron", text.as_bytes(), &mut read).unwrap_or_else(|error| panic!("{error}"))
}

pub(crate) fn load(path: &str) -> Workflow {
    edited(path, &[])
}

/// Plays the first test. A message that is not pinned means nothing.
#[track_caller]
pub(crate) fn play(workflow: &Workflow, text: impl AsRef<[u8]>) -> Played {
    let shown = String::from_utf8_lossy(text.as_ref());
    let script = Script::parse("a.test.txt", text.as_ref()).unwrap_or_else(|errors| panic!("{errors}\n{shown}"));
    script.tests()[0].play(workflow, &mut |_| Reading::default(), |_, _, value| value, &mut vec![])
}

#[track_caller]
pub(crate) fn passes(workflow: &Workflow, text: &str) -> Played {
    let played = play(workflow, text);
    if let Some(failure) = &played.failure {
        panic!("{failure}\n\n{text}");
    }
    played
}

#[track_caller]
pub(crate) fn fails(workflow: &Workflow, text: &str, cause: &str) {
    let failure = play(workflow, text).failure.unwrap_or_else(|| panic!("it passes:\n{text}")).to_string();
    assert!(failure.contains(cause), "not `{cause}`:\n{failure}");
}

/// Up to the question whether to refund $649.00.
pub(crate) const LARGE_REFUND: &str = "test: large
tool: find_order
  returns: id = W1000005, email = ben@example.com, item = monitor, total = $649, status = delivered, delivered_on = 3 days ago
tool: issue_refund
  returns: refund_id = R1
start: refund with order_id = W1000005, email = ben@example.com, reason = damaged
";
