//! Recalling among many records, as a workflow does it: one turn for each recall.

use std::path::Path;
use std::time::Instant;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use wf_lang::load_workflow;
use wf_memory::{Address, Home, Origin, Record, id_of};
use wf_runtime::Worker;

use crate::Failure;
use crate::measure::{millis, peak_mib, percentile};

const ROUNDS: usize = 100;
const WORKFLOW: &str = r#"Workflow(
    format: 1, name: "recall",
    types: {"Recalled": Record({"id": "Text", "value": "said Text", "trust": "Decimal"})},
    memories: {"notes": Memory(holds: "Text")},
    tools: {"recall": Read(
        args: {"subject": "fact Text", "query": "Text?", "key": "Text?", "min_trust": "Decimal?"},
        returns: "List<Recalled>", via: Recall(memory: "notes"),
    )},
    flows: {"recall": Flow(
        params: {"subject": "fact Text", "query": "Text?", "key": "Text?", "min_trust": "Decimal?"},
        states: {"recall": Call(tool: "recall", args: {"subject": "subject", "query": "query", "key": "key", "min_trust": "min_trust"})},
    )},
)"#;
const COLOURS: [&str; 7] = ["red", "green", "blue", "black", "white", "grey", "teal"];
const THINGS: [&str; 11] =
    ["kettle", "lamp", "bike", "desk", "coat", "phone", "chair", "tent", "mug", "scarf", "clock"];

/// Half are about one subject, whom every recall asks about. They were last validated over a year.
fn record(number: usize, now: Timestamp) -> Record {
    let validated = now - SignedDuration::from_mins((number * 7_919 % 525_600) as i64);
    let (colour, thing) = (COLOURS[number % COLOURS.len()], THINGS[number % THINGS.len()]);
    Record {
        id: id_of(&[&number.to_string()]),
        workflow: "recall".into(),
        memory: "notes".into(),
        subject: if number.is_multiple_of(2) { "owner".into() } else { format!("customer {}", number % 1_000) },
        key: number.is_multiple_of(10).then(|| format!("order {number}")),
        value: format!("Bought a {colour} {thing} as item x{number}, and would like it sent to the office").into(),
        origin: Origin::Said,
        session: "earlier".into(),
        created: validated - SignedDuration::from_hours((number % 1_000) as i64),
        validated,
    }
}

pub(crate) async fn run(data: &Path, records: usize, is_vault: bool) -> Result<Value, Failure> {
    let address = if is_vault { Address::Obsidian(data.canonicalize()?) } else { Address::Embedded };
    address.write(data)?;
    let (home, now) = (Home::at(&address, data), Timestamp::now());
    for first in (0..records).step_by(10_000) {
        home.put((first..records.min(first + 10_000)).map(|number| record(number, now)).collect()).await?;
    }
    drop(home);
    std::fs::write(data.join("recall.ron"), WORKFLOW)?;
    let began = Instant::now();
    let builder = Worker::builder(data).workflow(load_workflow(&data.join("recall.ron"))?);
    let worker = builder.model(wf_reader::Model::Lexical).start().await?;
    let start_ms = millis(began.elapsed());
    let kinds = [
        ("latest", json!({}), 10),
        ("trusted", json!({"min_trust": "0.5"}), 10),
        ("key", json!({"key": "order 20"}), 1),
        ("rare_word", json!({"query": "item x42"}), 1),
        ("common_words", json!({"query": "green kettle office"}), 10),
        ("words_never_together", json!({"query": "green red"}), 0),
    ];
    let (mut all, mut medians) = (Vec::new(), serde_json::Map::new());
    for (kind, mut facts, wanted) in kinds {
        facts["subject"] = "owner".into();
        let mut latencies = Vec::new();
        for _ in 0..ROUNDS {
            let (input, sent) = (serde_json::from_value(json!({"start": "recall", "facts": facts}))?, Instant::now());
            let turn = worker.send(kind, input, wf_runtime::Origin::LOCAL).await?;
            latencies.push(sent.elapsed());
            if serde_json::to_value(&turn.calls)?[0]["result"].as_array().map(Vec::len) != Some(wanted) {
                return Err(format!("{kind} did not give {wanted} records").into());
            }
        }
        medians.insert(kind.into(), percentile(&mut latencies, 50).into());
        all.extend(latencies);
    }
    worker.stop().await;
    Ok(json!({
        "benchmark": "recall",
        "home": if is_vault { "vault" } else { "embedded" },
        "records": records,
        "start_ms": start_ms,
        "p50_ms": percentile(&mut all, 50),
        "p99_ms": percentile(&mut all, 99),
        "p50_ms_of_each_kind": medians,
        "peak_mib": peak_mib(),
    }))
}
