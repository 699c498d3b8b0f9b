//! A vault is its owner's: what they do to the notes counts, and their own notes are left alone.

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use super::notes;
use crate::harness::Deployment;
use crate::jobs::came_to;
use crate::support::edited;

pub(super) fn connected() -> Deployment {
    let deployment = Deployment::new();
    fs::create_dir(deployment.path("vault")).unwrap();
    deployment.wf(&["memory", "connect", "obsidian", "vault"]).ok();
    deployment
}

pub(super) fn notes_of(deployment: &Deployment, subject: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(deployment.path("vault/wf memory").join(subject)).unwrap();
    let mut paths: Vec<_> = entries.map(|it| it.unwrap().path()).collect();
    paths.sort();
    paths
}

#[test]
fn edits_moves_and_deletions_count_at_once() {
    let (deployment, ana) = (connected(), json!({"subject": "ana"}));
    let mut wf = notes(&deployment);
    ["likes tea", "rides a bike"].iter().for_each(|it| wf.remember("ana", it));
    let [tea, bike] = <[_; 2]>::try_from(notes_of(&deployment, "ana")).unwrap();
    let text = fs::read_to_string(&tea).unwrap();
    assert!(
        text.starts_with("---\nwf_id: ") && text.contains("subject: \"ana\"") && text.contains("[[ana]]"),
        "{text}"
    );

    // As an editor on Windows saves it, with a property and a line of the owner's.
    let own = edited(&tea, &[("likes tea", "likes rum"), ("origin:", "tags:\n  - drinks\norigin:")]) + "Ask in May.\n";
    fs::write(&tea, format!("\u{feff}{}", own.replace('\n', "\r\n"))).unwrap();
    fs::remove_file(bike).unwrap();
    assert_eq!(wf.recall(ana.clone()), ["likes rum"]);
    let moved = deployment.path("vault/wf memory/Renamed.md");
    fs::rename(tea, &moved).unwrap();
    deployment.wf(&["memory", "validate", "--subject", "ana"]).ok();
    let text = fs::read_to_string(moved).unwrap();
    assert!(["likes rum", "tags:\n  - drinks\n", "Ask in May."].iter().all(|it| text.contains(it)), "{text}");
    assert_eq!(wf.recall(ana), ["likes rum"]);
}

#[test]
fn a_broken_note_is_reported_and_no_note_but_ours_is_touched() {
    let deployment = connected();
    let mut wf = notes(&deployment);
    ["a", "b", "c", "whole"].iter().for_each(|it| wf.remember("ana", it));
    let paths = notes_of(&deployment, "ana");
    let breaks = [("subject: \"ana\"", "subject: \"ana"), ("created: 2", "created: x2"), ("```text", "")];
    let mut kept: Vec<_> = paths.iter().zip(breaks).map(|(path, edit)| (path.clone(), edited(path, &[edit]))).collect();
    kept.push((deployment.path("vault/Copy.md"), fs::read_to_string(&paths[3]).unwrap()));
    kept.push((deployment.path("vault/wf memory/ana/Mine.md"), "---\nsubject: ana\n---\nMy own.".into()));
    kept.iter().for_each(|(path, text)| fs::write(path, text).unwrap());

    assert_eq!(wf.recall(json!({"subject": "ana"})), ["whole"]);
    let warnings = deployment.wf(&["memory", "list"]).err;
    assert!(
        warnings.lines().count() == 3 && paths[..3].iter().all(|it| warnings.contains(it.to_str().unwrap())),
        "{warnings}"
    );
    assert_eq!(deployment.wf(&["memory", "export"]).finding().lines().count(), 1);
    assert_eq!(deployment.wf(&["erase", "--customer", "ana", "--json"]).out.matches(".md").count(), 3);
    assert!(!paths[3].exists() && kept.iter().all(|(path, text)| fs::read_to_string(path).unwrap() == *text));
}

#[test]
fn a_vault_that_is_away_is_not_an_empty_one() {
    let deployment = connected();
    let mut wf = notes(&deployment);
    wf.remember("ana", "tea");
    fs::rename(deployment.path("vault"), deployment.path("away")).unwrap();
    came_to(&wf.call("recall", json!({"subject": "ana"})), "failed", "vault");
    came_to(&wf.call("remember", json!({"subject": "ana", "value": "rum"})), "failed", "vault");
    deployment.wf(&["erase", "--customer", "ana"]).refused("vault");
    fs::rename(deployment.path("away"), deployment.path("vault")).unwrap();
    assert_eq!(wf.recall(json!({"subject": "ana"})), ["tea"]);
}

#[test]
fn a_mended_note_does_not_bring_back_what_was_replaced() {
    let deployment = connected();
    let (mut wf, drink) = (notes(&deployment), |it: &str| json!({"subject": "ana", "key": "drink", "value": it}));
    wf.result("remember", drink("coffee"));
    let note = notes_of(&deployment, "ana").remove(0);
    let whole = fs::read_to_string(&note).unwrap();
    fs::write(&note, whole.replace("```", "")).unwrap();
    wf.result("remember", drink("water"));
    fs::write(&note, whole).unwrap();
    assert_eq!(wf.recall(json!({"subject": "ana"})), ["water"]);
}
