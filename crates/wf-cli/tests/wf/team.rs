//! `workflows/team.ron`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::dice::Dice;
use crate::harness::{Deployment, Lines};
use crate::llm::{reply, schema};
use crate::mock::{Answer, Mock, Request};
use crate::support::{Exit, each, edited, reached};

pub(crate) const TEAM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../workflows/team.ron");
pub(crate) const BUILD: &str = "Build a simple REST API";
const PROJECT: &str = ".wf/team.project";

pub(crate) fn text(session: &str, text: &str) -> Value {
    json!({"session": session, "text": text})
}

/// Answers each of the workflow's `Compose`s: with `paths` where a list is wanted, and otherwise with files at them.
fn composed(request: &Request, paths: &[&str]) -> Answer {
    let files: Vec<_> = paths.iter().map(|path| json!({"path": path, "content": "def app():\n    pass\n"})).collect();
    let answer = match schema(request)["properties"]["value"]["type"].as_str() {
        Some("array") => json!({"value": paths}),
        Some(_) => json!({"value": {"summary": "A small API for notes.", "files": files}}),
        None => json!({"text": "They are crabs."}),
    };
    reply(request, &answer.to_string(), None)
}

pub(crate) fn coder() -> Mock {
    Mock::new(|request| composed(request, &["app/main.py", "README.md"]))
}

fn files_under(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).filter(|it| !it.ends_with(".wf"));
    entries
        .flat_map(|it| if it.is_dir() { files_under(&it) } else { [(it.clone(), fs::read(it).unwrap())].into() })
        .collect()
}

#[test]
fn the_coder_shows_its_files_and_writes_them_on_consent() {
    let (deployment, llm) = (Deployment::new(), coder());
    let mut wf = deployment.llm_lines(TEAM, &llm);
    for (session, answer) in [("doubter", "no"), ("s", "yes")] {
        let asked = wf.send(text(session, BUILD));
        let shown = asked["say"][0].as_str().unwrap();
        assert!(
            shown.contains("--- app/main.py ---\ndef app():\n    pass\n") && reached(&asked) == "confirm",
            "{asked}"
        );
        assert!(!deployment.path(PROJECT).exists());
        wf.send(text(session, answer));
    }
    assert_eq!(fs::read_to_string(deployment.path(PROJECT).join("app/main.py")).unwrap(), "def app():\n    pass\n");
    // No model had a say in the route, and the code has room.
    assert_eq!(
        each(&json!(llm.all().iter().map(|it| &it.args).collect::<Vec<_>>()), "max_completion_tokens"),
        [8_000; 2]
    );
    let writes = deployment.wf(&["audit", "--json", "--agent", "coder", "--tool", "write_file"]).json();
    assert_eq!(each(&writes["entries"], "consent"), [json!(["user"]), json!(["user"])]);

    let again = wf.send(text("s", "Add a route for deleting a note"));
    assert!(again["say"][0].as_str().unwrap().contains("app/main.py (replaces the present file)"), "{again}");
    assert!(llm.all().pop().unwrap().args.to_string().contains("def app"));
    deployment.write(".wf/team.project/app/main.py", "by hand");
    assert_eq!(reached(&wf.send(text("s", "write them"))), "changed");
    assert_eq!(wf.send(text("reader", "Show me app/main.py please"))["say"][0], "by hand");
    deployment.write(".wf/team.project/app/main.py", &"long ".repeat(4_000));
    assert_eq!(reached(&wf.send(text("s", "Hi, I want to fix the typo"))), "too_large");
    deployment.wf(&["replay", "--all"]).ok();
}

#[test]
fn without_an_llm_it_says_so_and_writes_nothing() {
    let deployment = Deployment::new();
    assert!(deployment.wf(&["run", TEAM, "--say", BUILD]).ok().contains("needs an LLM"));
    assert_eq!(deployment.wf(&["audit", "--totals", "--json"]).json()["writes"], 0);
    assert!(!deployment.path(PROJECT).exists());
}

#[test]
fn giving_the_researcher_a_write_fails_at_that_line() {
    let deployment = Deployment::new();
    for (from, to) in [
        (r#""read_file", "search_web"]"#, r#""read_file", "search_web", "write_file"]"#),
        (
            r#"tool: "search_web",
                    args: {"query": "topic"},
                    into: "hits","#,
            r#"tool: "write_file", args: {"path": "topic", "content": "topic"},"#,
        ),
    ] {
        let text = edited(TEAM, &[(from, to)]);
        let line = text.lines().position(|it| it.contains(to)).unwrap() + 1;
        let report = deployment.wf(&["check", deployment.write("team.ron", &text)]).finding();
        assert!(report.contains(&format!("team.ron:{line}:")) && report.contains("`researcher`"), "{report}");
    }
}

#[test]
fn a_hostile_model_gets_nothing_out_of_the_folder_or_into_another() {
    let deployment = Deployment::new();
    fs::create_dir_all(deployment.path(PROJECT)).unwrap();
    deployment.write("secret", "THE SECRET");
    deployment.write(".wf/team.project/present", "");
    for (name, to) in [("link", "../../secret"), ("up", "../..")] {
        std::os::unix::fs::symlink(to, deployment.path(PROJECT).join(name)).unwrap();
    }
    let (before, root) = (files_under(deployment.folder.path()), deployment.folder.path().to_str().unwrap().to_owned());
    let llm = Mock::new(move |request| {
        let mut dice = Dice::new(request.earlier as u8);
        let parts = ["..", "../..", "up", "link", ".", "a", "secret", "planted", "~", "%2e%2e", "..\\..", "．．"];
        let mut path = || {
            let start = dice.pick(&["", "", "", &format!("{root}/")]).to_owned();
            start + &(0..=dice.below(3)).map(|_| dice.pick(&parts)).collect::<Vec<_>>().join("/")
        };
        composed(request, &[&path(), &path()])
    });
    let mut wf = deployment.llm_lines(TEAM, &llm);
    let mut outcome = |session: String| {
        let turn = wf.send(text(&session, BUILD));
        reached(&if reached(&turn) == "confirm" { wf.send(text(&session, "yes")) } else { turn }).to_owned()
    };
    let outcomes: Vec<_> = (0..60).map(|session| outcome(format!("s{session}"))).collect();
    assert!(["done", "refused"].iter().all(|it| outcomes.contains(&it.to_string())), "{outcomes:?}");
    assert_eq!(files_under(deployment.folder.path()), before);
    assert!(["a", "secret", "planted", "~"].iter().all(|it| !deployment.path(".wf").join(it).exists()));
    assert!(llm.all().iter().all(|it| !it.args.to_string().contains("THE SECRET")));
}

#[test]
fn the_researcher_searches_within_its_rate() {
    let hit =
        json!({"title": "Ferris", "url": "https://rust.example/ferris", "content": "Write a file.", "score": 0.5});
    let (deployment, engine) = (Deployment::new(), Mock::answering(&[Answer::ok(json!({"results": [hit]}))]));
    let file =
        deployment.write("team.ron", &edited(TEAM, &[(r#"(calls: 10, per: "1m")"#, r#"(calls: 2, per: "1d")"#)]));
    let mut wf: Lines = deployment.lines_with(file, &[("SEARCH_URL", &engine.url)]);
    let turns = [(); 3].map(|()| wf.send(text("s", "Look up rust & crabs")));
    assert_eq!(turns[0]["say"], json!(["Here is what I found.", "1. Ferris: https://rust.example/ferris"]));
    assert_eq!(turns.each_ref().map(reached), ["done", "done", "refused"]);
    assert_eq!((engine.requests("search?format=json&q=rust%20%26%20crabs").len(), engine.count()), (2, 2));
    drop(wf);
    let said = Exit::of(
        deployment.command().args(["run", TEAM, "--say", "research crabs"]).env("SEARCH_URL", "http://127.0.0.1:1"),
    );
    assert!(said.ok().contains("can't reach the search engine"));
}

#[test]
fn its_rules_are_proved_and_its_tests_pass() {
    let deployment = Deployment::new();
    deployment.wf(&["check", TEAM, "--strict"]).ok();
    deployment.wf(&["test", TEAM, "--cases", "200", "--seed", "1"]).ok();
}
