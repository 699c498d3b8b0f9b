//! `wf sessions`, `show`, `replay` and `--say`, with a worker and without.

use std::fs;

use serde_json::{Value, json};

use crate::harness::Deployment;
use crate::support::{large_refund, reached, refund, small_refund, yes};

fn say(deployment: &Deployment, session: &str, text: &str) -> Value {
    deployment.wf(&["run", refund(), "--json", "--session", session, "--say", text]).json()
}

#[test]
fn reports_are_the_same_with_a_worker_and_without() {
    let deployment = Deployment::new();
    let mut wf = deployment.lines(refund(), &[]);
    let odd = "a/b c?%41#é";
    for input in [small_refund(odd), yes(odd), large_refund("b"), yes("b"), json!({"session": "c", "start": "refund"})]
    {
        wf.send(input);
    }
    let commands: [&[&str]; 5] =
        [&["sessions"], &["sessions", "--json"], &["show", odd], &["show", "b", "--json"], &["replay", odd]];
    let reports = || commands.map(|args| deployment.wf(args).ok());
    let live = reports();
    drop(wf);
    assert_eq!(reports(), live);
    let listed = |args: &[&str]| {
        let list = deployment.wf(&[&["sessions", "--json"], args].concat()).json();
        let names: Value = list["sessions"].as_array().unwrap().iter().map(|it| it["session"].clone()).collect();
        (names, list["next"].to_string())
    };
    assert_eq!(listed(&["--status", "approval"]).0, json!(["b"]));
    let (first, next) = listed(&["--limit", "2"]);
    assert_eq!((first, listed(&["--before", &next]).0), (json!(["c", "b"]), json!([odd])));
}

#[test]
fn a_missing_session_or_folder_is_named_and_not_created() {
    let deployment = Deployment::new();
    deployment.wf(&["sessions"]).refused("no journal in .wf");
    assert!(!deployment.path(".wf").exists());
    say(&deployment, "s", "hello");
    for command in ["show", "replay", "approve"] {
        deployment.wf(&[command, "nobody"]).refused("no session `nobody`");
    }
}

#[test]
fn say_continues_a_session_with_a_worker_and_without() {
    let deployment = Deployment::new();
    let first = deployment.wf(&["run", refund(), "--say", "my headphones arrived broken, I want my money back"]);
    let session = first.err.trim_end().trim_end_matches(')').rsplit(' ').next().unwrap();
    let service = deployment.serve(refund(), &[]);
    assert_eq!(reached(&say(&deployment, session, "W1000001")), "ask_email");
    assert_eq!(reached(&say(&deployment, session, "ana@example.com")), "confirm");
    service.stop();
    assert!(!deployment.path(".wf/worker.sock").exists());
    assert_eq!(reached(&say(&deployment, session, "yes")), "done");
    assert_eq!(deployment.refunds(), ["W1000001 49.90"]);
}

#[test]
fn commands_at_the_same_time_take_turns_at_the_folder() {
    let deployment = &Deployment::new();
    std::thread::scope(|scope| {
        for session in ["a", "b", "c"] {
            scope.spawn(move || assert_eq!(say(deployment, session, "I want a refund")["turn"], 1));
        }
    });
}

#[test]
fn a_worker_is_found_under_a_path_too_long_for_a_socket() {
    let (deployment, data) = (Deployment::new(), "d".repeat(200));
    let socket_folder = || {
        let note: Value =
            serde_json::from_slice(&fs::read(deployment.path(&data).join("worker.json")).unwrap()).unwrap();
        std::path::Path::new(note["socket"].as_str().unwrap()).parent().unwrap().to_owned()
    };
    deployment.lines(refund(), &["--data", &data]).send(large_refund("s"));
    let left_by_a_kill = socket_folder();
    let mut wf = deployment.lines(refund(), &["--data", &data]);
    wf.send(yes("s"));
    deployment.wf(&["approve", "s", "--data", &data]).ok();
    assert_eq!(reached(&wf.read()), "done");
    wf.finish();
    assert!(!left_by_a_kill.exists() && !socket_folder().exists());
}

#[test]
fn a_worker_is_found_by_another_name_for_its_folder() {
    let (deployment, link) = (Deployment::new(), "l".repeat(200));
    let _service = deployment.serve(refund(), &[]);
    std::os::unix::fs::symlink(".wf", deployment.path(&link)).unwrap();
    deployment.wf(&["sessions", "--data", &link]).ok();
}

#[test]
fn control_characters_in_a_message_are_printed_inertly() {
    let deployment = Deployment::new();
    let text = "\x1b[2J\x1b]0;title\x07\u{9b}31m\r\u{202e}\x7fhello\nturn 9";
    deployment.lines(refund(), &[]).send(json!({"session": "s\u{202e}", "text": text}));
    let is_inert = |text: &str| !text.contains(|c: char| c.is_control() && c != '\n' || c == '\u{202e}');
    for args in [&["show", "s\u{202e}"][..], &["replay", "s\u{202e}"], &["sessions"]] {
        let printed = deployment.wf(args).ok();
        assert!(is_inert(&printed) && !printed.contains("\nturn 9"), "{printed:?}");
        let printed = deployment.wf(&[args, &["--json"]].concat()).ok();
        assert!(is_inert(&printed), "{printed:?}");
    }
    assert_eq!(deployment.show("s\u{202e}")["turns"][0]["input"]["message"]["text"], text);
}
