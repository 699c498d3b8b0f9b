//! How people's answers to ordinary questions are read, with no LLM. It prints one line of JSON.
//!
//! Each service of the Schema-Guided Dialogue corpus becomes a flow with the slots that it ever asks for, and each of
//! its questions is put by a real `Ask`.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use clap::Parser;
use serde::Deserialize;
use serde_json::json;
use wf_engine::{Command, Doubt, Event, Menu, Session, step};
use wf_lang::{Json, Workflow};
use wf_reader::Reader;

type Failure = Box<dyn std::error::Error + Send + Sync>;

#[derive(Parser)]
struct Cli {
    /// The folder with sgd_turns.jsonl and sgd_services.json
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    #[arg(long, default_value = "embedded", value_parser = ["embedded", "lexical"])]
    model: String,
    /// Read the first half alone, and print each answer that was not read whole
    #[arg(long)]
    misses: bool,
    /// Put the answers in lower case, as in a hurried chat
    #[arg(long)]
    lower_case: bool,
}

#[derive(Deserialize)]
struct Turn {
    service: String,
    after: String,
    question: String,
    text: String,
    #[serde(default)]
    asked: Vec<String>,
    #[serde(default)]
    values: BTreeMap<String, Labelled>,
}

#[derive(Deserialize)]
struct Labelled {
    typed: String,
    means: String,
}

#[derive(Deserialize)]
struct Described {
    values: Option<Vec<String>>,
}

type Services = HashMap<String, HashMap<String, Described>>;

/// `None` for a time of day, which is no type of wf's.
fn type_of(slot: &str, described: &Described) -> Option<String> {
    let is_number = |value: &String| value.parse::<u32>().is_ok();
    Some(match described.values.as_deref() {
        _ if slot.contains("time") => return None,
        Some(values) if values.iter().all(is_number) => "Alias(\"Int\")".into(),
        Some(values) if values.iter().any(|it| it == "True") => "Alias(\"Bool\")".into(),
        Some(values) => format!("OneOf({})", json!(values.iter().map(|it| plain(it)).collect::<Vec<_>>())),
        None if slot.contains("date") => "Alias(\"Date\")".into(),
        None if slot.contains("amount") => "Alias(\"Money\")".into(),
        None if slot.starts_with("number_of") || slot.ends_with("length") => "Alias(\"Int\")".into(),
        None => "Alias(\"Text\")".into(),
    })
}

fn plain(text: &str) -> String {
    text.to_lowercase()
        .split(|it: char| !it.is_alphanumeric())
        .filter(|it| !it.is_empty())
        .collect::<Vec<_>>()
        .join("_")
}

/// It asks for `first` in the words that it is given, and then for the rest.
fn workflow(service: &str, types: &BTreeMap<String, String>, first: &str) -> Result<Workflow, Failure> {
    let declared: String = types.iter().map(|(slot, ty)| format!("\"T{slot}\": {ty},")).collect();
    let slots: String = types.keys().map(|slot| format!("\"{slot}\": \"T{slot}\",")).collect();
    let ask = |slot: &String| format!("\"{slot}\": Ask(slot: \"{slot}\", say: \"Which {}?\"),", slot.replace('_', " "));
    let others: String = types.keys().filter(|slot| *slot != first).map(ask).collect();
    let about = service.split('_').next().unwrap_or_default().to_lowercase();
    let text = format!(
        r#"Workflow(format: 1, name: "answers", locale: "en-US", session: {{"question": "Text = ''"}}, types: {{{declared}}},
            flows: {{"task": Flow(about: "with {about}", slots: {{{slots}}}, states: {{
                "first": Ask(slot: "{first}", say: "{{{{ question }}}}"), {others}
            }})}})"#
    );
    Ok(wf_lang::load("answers.ron", text.as_bytes(), &mut |_| Err("there is one file".into()))?)
}

async fn read(workflow: &Workflow, reader: &Reader, turn: &Turn) -> Result<Vec<Command>, Failure> {
    let mut session = Session::default();
    let start =
        json!({"commands": [{"start": {"flow": "task"}}], "facts": {"question": turn.question}, "backend": true});
    for event in [
        Event::Open { nonce: "n".into() },
        Event::Clock(0, "2019-03-01".parse()?),
        Event::Typed(serde_json::from_value(start)?),
        Event::message(turn.text.clone()),
    ] {
        step(workflow, &mut session, &event)?;
    }
    Ok(reader.read(&Menu::of(workflow, &session).ok_or("no menu")?).await.commands)
}

fn is_right(value: &Json, labelled: Option<&Labelled>) -> bool {
    let text = value.as_str().map_or_else(|| value.to_string(), |it| it.trim_end_matches(".00").to_owned());
    labelled.is_some_and(|it| [&it.typed, &it.means].into_iter().any(|it| plain(it) == plain(&text)))
}

/// `whole` has every labelled value of the flow's slots. `wrong` has a value that is not the labelled one.
fn verdict(turn: &Turn, types: &BTreeMap<String, String>, first: &str, commands: &[Command]) -> &'static str {
    let (mut right, mut is_offered) = (BTreeSet::new(), false);
    for command in commands {
        for (slot, value) in command.values() {
            let fits = is_right(value, turn.values.get(&**slot));
            match command {
                Command::Doubt { why: Doubt::Unsure(_), .. } => is_offered |= fits,
                _ if fits => _ = right.insert(&**slot),
                _ => return "wrong",
            }
        }
    }
    let mut labelled = turn.values.keys().filter(|slot| types.contains_key(*slot));
    if labelled.all(|slot| right.contains(&**slot)) {
        "whole"
    } else if right.contains(first) {
        "in_part"
    } else if is_offered {
        "said_back"
    } else {
        "asked_again"
    }
}

#[tokio::main]
async fn main() -> Result<(), Failure> {
    let cli = Cli::parse();
    let reader = Reader::new(wf_bench::model(&cli.model));
    let services: Services = serde_json::from_slice(&std::fs::read(cli.data.join("sgd_services.json"))?)?;
    let text = std::fs::read_to_string(cli.data.join("sgd_turns.jsonl"))?;
    let mut turns = text.lines().map(serde_json::from_str).collect::<Result<Vec<Turn>, _>>()?;
    turns.retain(|it| it.after == "request");
    if cli.lower_case {
        turns.iter_mut().for_each(|turn| turn.text = turn.text.to_lowercase());
    }
    let mut types = HashMap::<&str, BTreeMap<String, String>>::new();
    for turn in &turns {
        for slot in &turn.asked {
            let described = services.get(&turn.service).and_then(|it| it.get(slot)).ok_or("a slot is not described")?;
            types.entry(&turn.service).or_default().extend(type_of(slot, described).map(|ty| (slot.clone(), ty)));
        }
    }
    // The reader is developed on the first half alone.
    let (development, held_out) = turns.split_at(turns.len() / 2);
    let (mut result, mut workflows) = (json!({"benchmark": "answers", "model": cli.model}), HashMap::new());
    for (half, turns) in
        [("development", development), ("held_out", held_out)].into_iter().take(if cli.misses { 1 } else { 2 })
    {
        let mut counts = BTreeMap::<&str, usize>::new();
        for turn in turns {
            let types = &types[&*turn.service];
            let is_answered = |slot: &&String| types.contains_key(*slot) && turn.values.contains_key(*slot);
            let Some(first) = turn.asked.iter().find(is_answered) else { continue };
            let key = (&turn.service, first);
            if let Entry::Vacant(entry) = workflows.entry(key) {
                entry.insert(workflow(&turn.service, types, first)?);
            }
            let commands = read(&workflows[&key], &reader, turn).await?;
            let verdict = verdict(turn, types, first, &commands);
            for kind in ["answers", verdict] {
                *counts.entry(kind).or_default() += 1;
            }
            if cli.misses && verdict != "whole" {
                eprintln!("{verdict}: {first}: {} => {} => {}", turn.question, turn.text, json!(commands));
            }
        }
        result[half] = json!(counts);
    }
    println!("{result}");
    Ok(())
}
