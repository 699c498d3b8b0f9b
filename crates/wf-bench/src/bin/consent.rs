//! Which of people's replies to a confirmation count as consent, with no LLM. It prints one line of JSON.
//!
//! Each confirmation of the Schema-Guided Dialogue corpus is put by a real `Confirm`. A reply counts if the write is made.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Parser;
use serde::Deserialize;
use serde_json::json;
use wf_engine::{Effect, Event, Menu, Session, step};
use wf_lang::Workflow;
use wf_reader::Reader;

type Failure = Box<dyn std::error::Error + Send + Sync>;

const WORKFLOW: &str = r#"Workflow(
    format: 1, name: "consent",
    tools: {"act": Write(args: {"summary": "Text"})},
    flows: {"act": Flow(about: "arrange something", examples: ["arrange something"], slots: {"summary": "Text"}, states: {
        "ask": Ask(slot: "summary", say: "What?"),
        "confirm": Confirm(call: "act", say: "{{ summary }}"),
        "act": Call(tool: "act", args: {"summary": "summary"}),
    })},
)"#;

#[derive(Parser)]
struct Cli {
    /// The folder with sgd_turns.jsonl
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    #[arg(long, default_value = "embedded", value_parser = ["embedded", "lexical"])]
    model: String,
    /// Print each reply of the first half that went against its label
    #[arg(long)]
    misses: bool,
}

#[derive(Deserialize)]
struct Turn {
    after: String,
    question: String,
    text: String,
    acts: Vec<String>,
}

impl Turn {
    fn kind(&self) -> &'static str {
        let has = |act: &str| self.acts.iter().any(|it| it == act);
        match self.acts.len() {
            _ if has("negate") => "negate",
            1 if has("affirm") => "plain_yes",
            _ if has("affirm") => "yes_with_more",
            _ => "other",
        }
    }
}

async fn is_consent(workflow: &Workflow, reader: &Reader, turn: &Turn) -> Result<bool, Failure> {
    let mut session = Session::default();
    let start = json!({"commands": [{"start": {"flow": "act", "fill": {"summary": turn.question}}}]});
    let today = Event::Clock(0, "2019-03-01".parse()?);
    for event in [Event::Open { nonce: "n".into() }, today, Event::Typed(serde_json::from_value(start)?)] {
        step(workflow, &mut session, &event)?;
    }
    let mut event = Event::message(turn.text.clone());
    loop {
        event = match step(workflow, &mut session, &event)?.pop() {
            Some(Effect::Understand) => {
                Event::Reading(reader.read(&Menu::of(workflow, &session).ok_or("no menu")?).await)
            }
            last => return Ok(matches!(last, Some(Effect::Call(_)))),
        };
    }
}

#[tokio::main]
async fn main() -> Result<(), Failure> {
    let cli = Cli::parse();
    let reader = Reader::new(wf_bench::model(&cli.model));
    let workflow = wf_lang::load("consent.ron", WORKFLOW.as_bytes(), &mut |_| Err("there is one file".into()))?;
    let text = std::fs::read_to_string(cli.data.join("sgd_turns.jsonl"))?;
    let mut turns = text.lines().map(serde_json::from_str).collect::<Result<Vec<Turn>, _>>()?;
    turns.retain(|it| it.after == "confirm");
    // The rules are developed on the first half alone.
    let (development, held_out) = turns.split_at(turns.len() / 2);
    let mut result = json!({"benchmark": "consent", "model": cli.model});
    for (half, turns) in [("development", development), ("held_out", held_out)] {
        let mut counts = BTreeMap::<&str, (usize, usize)>::new();
        for turn in turns {
            let (counted, kind) = (is_consent(&workflow, &reader, turn).await?, turn.kind());
            let tally = counts.entry(kind).or_default();
            *tally = (tally.0 + usize::from(counted), tally.1 + 1);
            if cli.misses && half == "development" && counted != kind.contains("yes") {
                eprintln!("{kind}: {} => {}", turn.question, turn.text);
            }
        }
        result[half] =
            counts.into_iter().map(|(kind, (counted, of))| (kind, json!({"counted": counted, "of": of}))).collect();
    }
    println!("{result}");
    Ok(())
}
