//! Follows docs/start/tutorial.md in an empty folder, and has the README's conversation.

use serde_json::json;

use crate::harness::{Deployment, repository};
use crate::support::{Exit, edited, refund};

/// Each `$ wf` line has to print the lines under it. `…` stands for others.
fn play(deployment: &Deployment, console: &str) {
    for step in console.split("$ wf ").skip(1) {
        let (command, expected) = step.split_once('\n').unwrap();
        let (words, quoted) = command.split_once('"').unwrap_or((command, ""));
        let Exit { code, out, err } =
            deployment.wf(&words.split_whitespace().chain(quoted.strip_suffix('"')).collect::<Vec<_>>());
        assert_eq!(code, Some(expected.contains("error:").into()), "wf {command}\n{out}{err}");
        if expected.contains('…') {
            assert!(expected.split("…\n").all(|it| out.contains(it) || err.contains(it)), "wf {command}\n{out}{err}");
        } else {
            assert_eq!(out, expected, "wf {command}");
        }
    }
}

#[test]
fn it_goes_as_written() {
    let (deployment, page) =
        (Deployment::new(), std::fs::read_to_string(repository("docs/start/tutorial.md")).unwrap());
    let edit = |from: &str, to: &str| deployment.write("late.ron", &edited(deployment.path("late.ron"), &[(from, to)]));
    for block in page.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("sql", text) => _ = deployment.write("depot.sql", text),
            ("text", text) => _ = deployment.write("late.test.txt", text),
            ("ron", text) if text.starts_with("Workflow(") => _ = deployment.write("late.ron", text),
            ("ron", text) if text.starts_with("rules:") => _ = edit("\n)\n", &format!("\n{text})\n")),
            ("ron", text) => _ = edit(text.lines().find(|it| it.starts_with("\"confirm\":")).unwrap(), text),
            ("console", text) => play(&deployment, text),
            (language, _) => assert_eq!(language, "sh"),
        }
    }
    assert_eq!(deployment.column("late.depot.sqlite", "select id from repayments order by id"), ["P100", "P300"]);
}

#[test]
#[ignore = "downloads the embedded model"]
fn the_readme_s_conversation_goes_as_written() {
    let readme = std::fs::read_to_string(repository("README.md")).unwrap();
    let written = readme.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    let (deployment, mut had) = (Deployment::new(), String::new());
    let mut worker = deployment.lines(refund(), &["--model", "embedded"]);
    for text in written.lines().filter_map(|it| it.strip_prefix("you> ")) {
        had += &format!("you> {text}\n");
        for reply in worker.send(json!({"session": "s", "text": text}))["say"].as_array().unwrap() {
            had += &format!(" wf> {}\n", reply.as_str().unwrap());
        }
    }
    assert_eq!(had, written);
}
