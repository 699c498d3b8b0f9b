//! `wf init` and `wf completions`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::harness::{Deployment, repository};

fn files(root: &Path, within: &Path) -> BTreeSet<(PathBuf, Vec<u8>)> {
    let names = fs::read_dir(root.join(within)).unwrap().map(|it| within.join(it.unwrap().file_name()));
    let contents = |name: PathBuf| {
        fs::read(root.join(&name)).map_or_else(|_| files(root, &name), |it| [(name.clone(), it)].into())
    };
    names.flat_map(contents).collect()
}

#[test]
fn every_shipped_workflow_is_on_offer_whole() {
    let deployment = Deployment::new();
    for line in deployment.wf(&["init"]).ok().lines() {
        deployment.wf(&["init", line.split(' ').nth(2).unwrap()]).ok();
    }
    assert!(files(&deployment.path(""), "".as_ref()) == files(&repository("workflows"), "".as_ref()));
}

#[test]
fn the_minimal_workflow_is_proved_passes_its_tests_and_runs() {
    let deployment = Deployment::new();
    assert!(deployment.wf(&["init", "minimal", "new/place"]).ok().contains("wf run new/place/minimal.ron"));
    deployment.wf(&["check", "new/place/minimal.ron", "--strict"]).ok();
    deployment.wf(&["test", "new/place/minimal.ron", "--strict"]).ok();
    let say = |text| deployment.wf(&["run", "new/place/minimal.ron", "--session", "s", "--say", text]).ok();
    assert_eq!(say("I'd like to book a table"), "For how many people?\n");
    assert_eq!([say("two"), say("yes")], ["Book a table for 2?\n", "Booked. Your number is 1.\n"]);
}

#[test]
fn a_job_comes_with_an_input_that_starts_it() {
    let deployment = Deployment::new();
    let input = serde_json::from_str(deployment.wf(&["init", "triage"]).ok().split('\'').nth(1).unwrap()).unwrap();
    let turn: serde_json::Value = deployment.lines("triage.ron", &[]).send(input);
    assert_eq!(turn["ended"][0]["flow"], "triage", "{turn}");
}

#[test]
fn nothing_is_overwritten_and_nothing_is_left_half_done() {
    let deployment = Deployment::new();
    deployment.write("refund.test.txt", "mine");
    deployment.wf(&["init", "refund"]).refused("refund.test.txt exists");
    deployment.write("triage", "a file where its folder would be");
    deployment.wf(&["init", "triage"]).refused("cannot write triage/");
    deployment.wf(&["init", "refnud"]).refused("a similar value exists: 'refund'");
    assert_eq!(files(&deployment.path(""), "".as_ref()).len(), 2);
    assert_eq!(fs::read_to_string(deployment.path("refund.test.txt")).unwrap(), "mine");
}

#[test]
fn bash_completes_commands_and_their_values() {
    let deployment = Deployment::new();
    deployment.write("wf.bash", &deployment.wf(&["completions", "bash"]).ok());
    let script = "source wf.bash; COMP_WORDS=(wf init ref); COMP_CWORD=2; _wf wf ref init; echo $COMPREPLY";
    let output = std::process::Command::new("bash").args(["-c", script]).current_dir(deployment.path("")).output();
    assert_eq!(output.unwrap().stdout, b"refund\n");
    assert!(["zsh", "fish"].iter().all(|shell| deployment.wf(&["completions", shell]).ok().contains("hand-back")));
}
