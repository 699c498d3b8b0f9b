//! The readers against the phrases in `tests/understanding`, with the real engine making the menus.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

use std::path::{Path, PathBuf};

use serde_json::json;
use wf_engine::{Command, Effect, Event, Menu, Outcome, Reading, Session, step};
use wf_lang::{Json, Workflow};
use wf_reader::{Model, Reader};

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn load(path: &str) -> Workflow {
    let path = repository(path);
    let read = |named: &str| std::fs::read(path.with_file_name(named)).map_err(|error| error.to_string());
    wf_lang::load("root.ron", &std::fs::read(&path).unwrap(), &mut { read }).unwrap_or_else(|error| panic!("{error}"))
}

fn items(rows: &[&str]) -> Json {
    rows.iter()
        .map(|row| {
            ["id", "name", "colour", "size", "price", "bought"].into_iter().zip(row.split(' ')).collect::<Json>()
        })
        .collect()
}

/// Every order is Ana's and can be refunded, but the third is pending and the fifth needs a supervisor.
fn tool(name: &str, args: &Json) -> Json {
    let id = args["order_id"].as_str().unwrap_or_default();
    match name {
        "find_order" => json!({
            "id": id, "email": "ana@example.com", "item": "headphones", "delivered_on": "2026-03-01",
            "total": if id == "W1000005" { "649.00" } else { "49.90" },
            "status": if id == "W1000003" { "pending" } else { "delivered" },
        }),
        "by_email" | "by_name" => json!("ana"),
        "profile" => json!({
            "address": {"street": "12 Oak St", "city": "Austin", "zip": "78701"}, "credit": "10.00",
            "earlier": [{"street": "3 Elm Rd", "city": "Denver", "zip": "80202"}, {"street": "9 Bay Ave", "city": "Miami", "zip": "33101"}],
        }),
        "owned" => items(&[
            "a1 bottle blue small 20 2026-01-05",
            "a2 bottle green large 25 2026-02-01",
            "a3 lamp white tall 60 2026-02-20",
            "a4 tent orange large 200 2025-07-01",
        ]),
        "stock" => items(&["s1 bottle red small 21", "s2 bottle red large 26", "s3 bottle yellow small 18"]),
        _ => json!({"refund_id": "R1", "id": id}),
    }
}

/// Runs a turn, and gives its readings.
async fn turn(workflow: &Workflow, reader: &Reader, session: &mut Session, text: &str) -> Vec<Reading> {
    let (mut event, mut readings) = (Event::message(text), vec![]);
    loop {
        event = match step(workflow, session, &event).unwrap().pop().unwrap() {
            Effect::Understand => {
                readings.push(reader.read(&Menu::of(workflow, session).unwrap()).await);
                Event::Reading(readings.last().unwrap().clone())
            }
            Effect::Call(call) => Event::Outcome(Outcome::Ok(tool(&call.tool, &call.args))),
            _ => return readings,
        };
    }
}

fn plain(value: &impl serde::Serialize) -> String {
    json!(value).to_string().replace('"', "")
}

fn summary(reading: &Reading) -> String {
    let command = |command: &Command| match command {
        Command::Text(text) => format!("text {text}"),
        Command::Start { flow, fill, another, .. } => {
            let values = fill.values().map(|value| format!(" {}", plain(value)));
            format!("{}{flow}{}", if *another { "another " } else { "" }, values.collect::<String>())
        }
        Command::Fill { slot, value } => format!("{}={}", slot.rsplit('/').next().unwrap(), plain(value)),
        Command::Label(name) | Command::Topic(name) => name.to_string(),
        Command::Repair(repair) => plain(repair),
        Command::Why(_) => "why".into(),
        Command::Clarify { .. } => "clarify".into(),
        Command::Doubt { why, .. } => plain(why),
        Command::Again { flow, .. } => format!("again {flow}"),
        Command::Leave | Command::Drop(_) | Command::Query(_) | Command::TakenAs { .. } => plain(command),
    };
    let agreement = reading.agreement.map(|yes| if yes { "yes" } else { "no" }.to_owned());
    // Whether the user turns away from a task is the matter of the conversations' tests.
    let commands = reading.commands.iter().filter(|it| **it != Command::Leave);
    Some(commands.map(command).chain(agreement).collect::<Vec<_>>().join("; "))
        .filter(|it| !it.is_empty())
        .unwrap_or("nothing".into())
}

/// A file has a `workflow` line, then sections. `[a | b]` starts one with the messages that lead up to it, and each line
/// `message => reading` in it is tried from there. ` / ` separates readings that are equally good. Only the embedded
/// model has to get a line with `~>` right. The lexical reader may miss it, but must never read it as consent.
async fn misreadings(model: Model) -> Vec<String> {
    let (is_lexical, reader) = (matches!(model, Model::Lexical), Reader::new(model));
    let (mut wrong, mut tried) = (Vec::new(), 0);
    for file in std::fs::read_dir(repository("tests/understanding")).unwrap() {
        let text = std::fs::read_to_string(file.unwrap().path()).unwrap();
        let mut lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with("//"));
        let workflow = load(lines.next().unwrap().strip_prefix("workflow ").unwrap());
        let (mut start, mut section) = (Session::default(), "");
        for line in lines {
            if let Some(messages) = line.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
                (start, section) = (Session::default(), line);
                for event in [Event::Open { nonce: "n".into() }, Event::Clock(0, "2026-03-10".parse().unwrap())] {
                    step(&workflow, &mut start, &event).unwrap();
                }
                for message in messages.split(" | ").filter(|it| !it.is_empty()) {
                    turn(&workflow, &reader, &mut start, message).await;
                }
                continue;
            }
            let (message, expected) = line.split_once(" => ").or(line.split_once(" ~> ")).unwrap();
            let readings = turn(&workflow, &reader, &mut start.clone(), message).await;
            assert!(is_lexical || readings[0].reader != "lexical", "the embedded model could not be had");
            let found = summary(&readings[0]);
            let is_excused = is_lexical && line.contains(" ~> ") && found != "yes";
            if !is_excused && !expected.split(" / ").any(|it| it == found) {
                wrong.push(format!("{section} {message} => {found}, and not {expected}"));
            }
            tried += 1;
        }
    }
    assert!(tried > 200, "only {tried} phrases were found");
    wrong
}

#[tokio::test]
async fn the_lexical_reader_reads_the_phrases() {
    let wrong = misreadings(Model::Lexical).await;
    assert!(wrong.is_empty(), "{} misread:\n{}", wrong.len(), wrong.join("\n"));
}

#[tokio::test]
#[ignore = "downloads the embedded model"]
async fn the_embedded_reader_reads_the_phrases() {
    let wrong = misreadings(Model::Embedded { folder: None, endpoint: std::env::var("HF_ENDPOINT").ok() }).await;
    assert!(wrong.is_empty(), "{} misread:\n{}", wrong.len(), wrong.join("\n"));
}

#[tokio::test]
async fn a_long_message_is_read_whole_and_is_never_consent() {
    let (workflow, reader, mut session) =
        (load("workflows/refund.ron"), Reader::new(Model::Lexical), Session::default());
    for event in [Event::Open { nonce: "n".into() }, Event::Clock(0, "2026-03-10".parse().unwrap())] {
        step(&workflow, &mut session, &event).unwrap();
    }
    let padding = "Lorem ipsum. ".repeat(500);
    let letter = format!("It is broken. {padding} Refund W1000001. {padding} Regards, ana@example.com");
    assert_eq!(
        summary(&turn(&workflow, &reader, &mut session, &letter).await[0]),
        "refund ana@example.com W1000001 damaged"
    );
    let hedged = format!("{0} Actually, no. {0}", "Yes. ".repeat(1_000));
    assert_eq!(turn(&workflow, &reader, &mut session, &hedged).await[0].agreement, None);
}

/// A workflow of flows that do nothing, each with `|` between its examples.
fn menu_of(flows: &[(&str, &str)]) -> Workflow {
    let flow = |(name, examples): &(&str, &str)| {
        let examples: Vec<&str> = examples.split('|').collect();
        format!(
            r#"{name:?}: Flow(about: {:?}, examples: {examples:?}, states: {{"end": End(say: "Done.")}}),"#,
            examples[0]
        )
    };
    let source =
        format!(r#"Workflow(format: 1, name: "menu", flows: {{{}}})"#, flows.iter().map(flow).collect::<String>());
    wf_lang::load("menu.ron", source.as_bytes(), &mut |_| Err("no file".into())).unwrap()
}

async fn first_reading(workflow: &Workflow, reader: &Reader, text: &str) -> Reading {
    let mut session = Session::default();
    step(workflow, &mut session, &Event::Open { nonce: "n".into() }).unwrap();
    turn(workflow, reader, &mut session, text).await.remove(0)
}

async fn assert_first_readings(workflow: &Workflow, model: Model, expected: &[(&str, &str)]) {
    let (reader, mut found) = (Reader::new(model), Vec::new());
    for (text, _) in expected {
        found.push(summary(&first_reading(workflow, &reader, text).await));
    }
    assert_eq!(expected.iter().map(|it| it.0).zip(found.iter().map(String::as_str)).collect::<Vec<_>>(), expected);
}

#[tokio::test]
async fn a_workflows_own_examples_come_before_the_built_in_ones() {
    let workflow = menu_of(&[
        ("joke", "tell me a good joke|tell me a funny joke|I want to hear a joke|know any jokes"),
        ("praise", "thanks a lot friend|thanks a million|thanks that was a lot of help|you did a fine job"),
        ("agree", "yes that is true|yes indeed it is|yes very true|that is true"),
        ("move", "change my home address|I need to change my postal address|I have moved house"),
    ]);
    let expected = [
        ("tell me a joke", "joke"),
        ("thanks a lot", "praise"),
        ("yes it is", "agree"),
        ("can I change my address?", "move"),
        ("goodbye", "goodbye"),
        ("get me a person", "person"),
    ];
    assert_first_readings(&workflow, Model::Lexical, &expected).await;
}

#[tokio::test]
async fn small_talk_that_the_workflow_has_no_use_for_needs_no_model() {
    let (workflow, reader) = (load("workflows/refund.ron"), Reader::new(Model::Lexical));
    for text in ["hi", "thanks", "yes", "no", "goodbye", "hi, thanks", "I want a refund", "W1000001"] {
        assert_eq!(first_reading(&workflow, &reader, text).await.reader, "parsers", "{text}");
    }
}

#[tokio::test]
async fn a_complaint_may_negate_any_verb_and_a_refusal_may_not() {
    let workflow = menu_of(&[
        ("missing", "my new bank card hasn't arrived|where is my new bank card|I am waiting for my new bank card"),
        ("close", "close my savings account|shut my savings account|don't keep my savings account"),
    ]);
    let expected = [
        ("my new bank card didn't come", "missing"),
        ("don't post my new bank card", "clarify"),
        ("never end my savings account", "clarify"),
    ];
    assert_first_readings(&workflow, Model::Lexical, &expected).await;
}

#[tokio::test]
async fn a_workflow_with_more_examples_than_the_head_learns_still_has_every_flow() {
    let examples = |start: &str| (0..1_600).map(|it| format!("{start} {it}")).collect::<Vec<_>>().join("|");
    let workflow = menu_of(&[
        ("seat", &examples("reserve seat")),
        ("room", &examples("clean room")),
        ("taxi", "call a taxi|order a taxi"),
    ]);
    let expected = [("clean my room 7", "room"), ("call me a taxi", "taxi")];
    assert_first_readings(&workflow, Model::Lexical, &expected).await;
}

#[tokio::test]
#[ignore = "downloads the embedded model"]
async fn the_whole_message_does_not_swallow_a_second_request() {
    let expected = [
        ("refund my order and tell me where my other order is", "refund; order_status"),
        ("I want my money back for the lamp. where is the desk I ordered?", "refund; order_status"),
        ("cancel the order and let me know how long the refund takes", "refund_time; cancel_order"),
    ];
    let model = Model::Embedded { folder: None, endpoint: std::env::var("HF_ENDPOINT").ok() };
    assert_first_readings(&load("workflows/refund.ron"), model, &expected).await;
}
