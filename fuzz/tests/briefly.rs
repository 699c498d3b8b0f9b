//! Every target on its first corpus, and on seeded changes to that.

use std::path::{Path, PathBuf};
use std::process::Command;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use wf_fuzz::targets;

fn here(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn corpus(target: &str) -> Vec<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    assert!(Command::new(here("seed")).arg(target).arg(folder.path()).status().unwrap().success());
    let mut files: Vec<PathBuf> = std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files.iter().map(|file| std::fs::read(file).unwrap()).collect()
}

/// Each change replaces a few bytes by one of the dictionary's words, or by any bytes.
fn fuzz(target: &str, corpus: Vec<Vec<u8>>, cases: u32, run: fn(&[u8])) {
    assert!(corpus.len() >= 10, "{target} has only {} seeds", corpus.len());
    corpus.iter().for_each(|seed| run(seed));
    let dictionary = std::fs::read_to_string(here(&format!("dictionaries/{target}.dict"))).unwrap();
    let words = dictionary.lines().filter_map(|line| line.strip_prefix('"')?.strip_suffix('"'));
    let words: Vec<Vec<u8>> = words.map(|word| word.replace("\\\"", "\"").into_bytes()).collect();
    let changes = vec((any::<Index>(), 0..12_usize, prop_oneof![select(words), vec(any::<u8>(), 0..4)]), 1..4);
    let config = Config { cases, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(&(0..corpus.len(), changes), |(seed, changes)| {
        let mut input = corpus[seed].clone();
        for (at, length, bytes) in changes {
            let start = at.index(input.len() + 1);
            input.splice(start..input.len().min(start + length), bytes);
        }
        run(&input);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
#[ignore = "slow; CI runs it"]
fn loader() {
    fuzz("loader", corpus("loader"), 500, targets::loader::run);
}

#[test]
#[ignore = "slow; CI runs it"]
fn checker() {
    fuzz("checker", corpus("checker"), 300, targets::checker::run);
}

#[test]
#[ignore = "slow; CI runs it"]
fn expressions() {
    fuzz("expressions", corpus("expressions"), 300, targets::expressions::run);
}

#[test]
#[ignore = "slow; CI runs it"]
fn texts() {
    fuzz("texts", corpus("texts"), 1_000, targets::texts::run);
}

#[test]
#[ignore = "slow; CI runs it"]
fn inputs() {
    fuzz("inputs", corpus("inputs"), 300, targets::inputs::run);
}

#[test]
#[ignore = "slow; CI runs it"]
fn journal() {
    let journals = corpus("inputs").iter().map(|input| targets::inputs::journal(input)).collect();
    fuzz("journal", journals, 500, targets::journal::run);
}
