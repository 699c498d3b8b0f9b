//! Ingesting generated laptops into the shop, and searching them.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use serde_json::{Value, json};
use wf_catalogue::ingest::{self, Options};
use wf_lang::Workflow;
use wf_lang::load_workflow;
use wf_runtime::{Input, Origin, Worker};

use crate::Failure;
use crate::measure::{millis, peak_mib, percentile};

const ROUNDS: usize = 25;
const BRANDS: [&str; 8] = ["Halvex", "Kestrix", "Norvane", "Oruna", "Quillon", "Tessaly", "Veltra", "Zephira"];
const LINES: [&str; 7] = ["Ion", "Aero", "Forge", "Slate", "Raptor", "Drift", "Summit"];
const CARDS: [&str; 5] = ["Integrated", "Integrated", "GeForce RTX 4050", "GeForce RTX 4070", "Radeon RX 7600S"];
/// One conversation. The first message ranks every item, and the last two find nothing as they stand.
const MESSAGES: [&str; 8] = [
    "show me the best laptops",
    "I need a light laptop under $900",
    "make it 1.2k",
    "not Halvex, and at least 16GB of RAM",
    "more",
    "I want a gaming laptop from Oruna or Veltra, best value",
    "with 128GB of RAM and a 24 inch screen",
    "under eighty bucks",
];

/// Values are written as people write them, with units and separators.
fn generate(path: &Path, rows: u64) -> Result<(), Failure> {
    let (mut file, mut state) = (BufWriter::new(File::create(path)?), 1_u64);
    let mut below = |count: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % count
    };
    writeln!(file, "ID,Name,Manufacturer,Price,Memory,SSD,Screen,Weight,Battery life,GPU,Stars")?;
    for row in 0..rows {
        let (brand, price) = (BRANDS[below(BRANDS.len())], 200 + below(3_800));
        let price = if price < 1_000 { price.to_string() } else { format!("{},{:03}", price / 1_000, price % 1_000) };
        // Ids are in no order, as in an export that is sorted by something else.
        write!(file, "P{:08X},{brand} {} ", (row as u32).wrapping_mul(2_654_435_761), LINES[below(LINES.len())])?;
        write!(file, "X{},{brand},\"${price}.99\",{}GB,", below(100_000), 4 << below(5))?;
        write!(file, "{},{}.{},", ["256GB", "512 GB", "1 TB", "2TB"][below(4)], 12 + below(6), below(10))?;
        write!(file, "{:.2}kg,{} h,", 0.9 + below(250) as f64 / 100.0, 4 + below(16))?;
        writeln!(file, "{},{}.{}", CARDS[below(CARDS.len())], 3 + below(2), below(10))?;
    }
    Ok(file.flush()?)
}

/// Gives the time that ingesting took, until the file was synced and in place.
fn fill(data: &Path, workflow: &Workflow, rows: u64) -> Result<std::time::Duration, Failure> {
    let (path, catalogue) = (data.join("laptops.csv"), workflow.catalogues.values().next().ok_or("no catalogue")?);
    generate(&path, rows)?;
    let began = Instant::now();
    let report = ingest::ingest(data, (workflow, catalogue), File::open(path)?, &Options::default(), &mut |_| {})?;
    match report.stored == rows && report.absent.is_empty() {
        true => Ok(began.elapsed()),
        false => Err(format!("not all {rows} rows were stored whole: {report:?}").into()),
    }
}

pub(crate) fn ingest(data: &Path, workflow: &Path, rows: u64) -> Result<Value, Failure> {
    let time = fill(data, &load_workflow(workflow)?, rows)?;
    Ok(json!({
        "benchmark": "ingest",
        "rows": rows,
        "ms": millis(time),
        "rows_per_second": (rows as f64 / time.as_secs_f64()).round(),
        "peak_mib": peak_mib(),
    }))
}

pub(crate) async fn search(data: &Path, workflow: &Path, rows: u64) -> Result<Value, Failure> {
    let workflow = load_workflow(workflow)?;
    fill(data, &workflow, rows)?;
    let worker = Worker::builder(data).workflow(workflow).start().await?;
    let mut latencies = MESSAGES.map(|_| Vec::new());
    // The first round loads the model.
    for round in 0..=ROUNDS {
        for (text, latencies) in MESSAGES.iter().zip(&mut latencies) {
            let sent = Instant::now();
            let turn = worker.send(&round.to_string(), Input::text(*text), Origin::LOCAL).await?;
            latencies.extend((round > 0).then(|| sent.elapsed()));
            let result = serde_json::to_value(&turn.calls)?[0]["result"].take();
            if result["items"].get(4).is_none() && result["nearest"].is_null() {
                return Err(format!("{text:?} gave neither a full page nor an offer: {:?}", turn.say).into());
            }
        }
    }
    worker.stop().await;
    let mut all = latencies.concat();
    Ok(json!({
        "benchmark": "search",
        "products": rows,
        "p50_ms": percentile(&mut all, 50),
        "p99_ms": percentile(&mut all, 99),
        "p50_ms_of_each_message": latencies.map(|mut it| percentile(&mut it, 50)),
        "peak_mib": peak_mib(),
    }))
}
