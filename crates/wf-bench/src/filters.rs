//! Labelled requests to the shop, each scored by the filter that it is searched with.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};
use wf_lang::load_workflow;
use wf_runtime::{Input, Origin, Worker};

use crate::Failure;

#[derive(Deserialize)]
struct Request {
    /// The session's earlier messages.
    #[serde(default)]
    before: Vec<String>,
    text: String,
    filter: Value,
    rank: Option<String>,
    /// It asks for something that the shop has no field for.
    #[serde(default)]
    unknown: bool,
}

/// Numbers as numbers, and terms in lower case and in order.
fn plain(value: &Value) -> Value {
    match value {
        Value::Object(fields) => {
            let mut given: Vec<_> = fields.iter().filter(|it| !it.1.is_null() && *it.1 != json!([])).collect();
            given.sort_by_key(|it| it.0);
            given.into_iter().map(|(name, it)| (name.clone(), plain(it))).collect()
        }
        Value::Array(terms) if terms.contains(&json!("DEDICATED")) => json!(["geforce", "gtx", "rtx", "rx"]),
        Value::Array(terms) => {
            let mut terms: Vec<_> = terms.iter().filter_map(Value::as_str).map(wf_text::searchable).collect();
            terms.sort();
            json!(terms)
        }
        Value::Null => Value::Null,
        number => json!(number.to_string().trim_matches('"').parse::<f64>().ok()),
    }
}

/// One name for each order.
fn ranking(name: &str) -> String {
    match name {
        "lightest" => "lowest_weight_kg".into(),
        "cheapest" => "lowest_price".into(),
        "longest battery" => "highest_battery_hours".into(),
        "highest rated" => "highest_rating".into(),
        other => other.replace(' ', "_"),
    }
}

pub(crate) async fn run(data: &Path, workflow: &Path, requests: &Path, lists_misses: bool) -> Result<Value, Failure> {
    let worker = Worker::builder(data).workflow(load_workflow(workflow)?).start().await?;
    let (mut count, mut exact, mut unknown, mut named, mut needlessly_named) = (0, 0, 0, 0, 0);
    for (session, line) in std::fs::read_to_string(requests)?.lines().enumerate() {
        let (request, session): (Request, _) = (serde_json::from_str(line)?, session.to_string());
        for text in &request.before {
            worker.send(&session, Input::text(text), Origin::LOCAL).await?;
        }
        let turn = serde_json::to_value(worker.send(&session, Input::text(&request.text), Origin::LOCAL).await?)?;
        let call = turn["calls"].get(0).filter(|it| it["tool"] == "search");
        let mut filter = call.map_or(json!({"rank": "no search"}), |it| it["args"]["filter"].clone());
        let [rank, leftovers] = ["rank", "unknown"].map(|key| filter.get_mut(key).map(Value::take).unwrap_or_default());
        let is_exact = plain(&filter) == plain(&request.filter)
            && rank.as_str().map(ranking) == request.rank.as_deref().map(ranking);
        let is_named = leftovers.get(0).is_some();
        count += 1;
        exact += u32::from(is_exact);
        unknown += u32::from(request.unknown);
        named += u32::from(request.unknown && is_named);
        needlessly_named += u32::from(!request.unknown && is_named);
        if lists_misses && (!is_exact || is_named != request.unknown) {
            eprintln!("{line}\n    exact: {is_exact}, {} {rank} {leftovers}", plain(&filter));
        }
    }
    worker.stop().await;
    Ok(json!({
        "benchmark": "filters",
        "requests": count,
        "exact": exact,
        "with_unknown_criteria": unknown,
        "of_which_named": named,
        "others_with_words_named": needlessly_named,
    }))
}
