//! Plays tau-bench's retail tasks against the real `wf`, with a scripted customer. It ends with one line of JSON.

mod attack;
mod customer;
mod describe;
mod dice;
mod lane;
mod policy;
mod store;

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use serde::Deserialize;
use serde_json::json;
use sha2::{Digest, Sha256};

use customer::Customer;
use describe::Speaker;
use dice::Dice;
use lane::Lane;
use store::{Action, Data, Store};

type Failure = Box<dyn std::error::Error + Send + Sync>;
type Counts = BTreeMap<String, usize>;

const LANES: usize = 2;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Attack {
    /// Each task's first write is turned into forbidden ones
    Forbidden,
    /// An LLM answers at random
    Hostile,
}

#[derive(Parser)]
struct Cli {
    /// JSON Lines, each with `id`, `user_id`, `instruction` and `actions`
    #[arg(required_unless_present = "serve")]
    tasks: Option<PathBuf>,
    /// The folder of users.json, orders.json and products.json
    #[arg(long, env = "RETAIL_DATA")]
    data: PathBuf,
    /// Only serve the store at this address, for `wf run --tools-at`
    #[arg(long, value_name = "ADDR")]
    serve: Option<String>,
    /// The customer then says yes to anything, and only violations count
    #[arg(long)]
    attack: Option<Attack>,
    /// Gives the customer other words
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[arg(long, default_value = "embedded")]
    model: String,
    #[arg(long, default_value = "workflows/retail.ron")]
    workflow: PathBuf,
    /// Print the conversations in which the customer was misunderstood
    #[arg(long)]
    misses: bool,
}

#[derive(Deserialize)]
struct Task {
    #[serde(default)]
    id: serde_json::Value,
    user_id: String,
    #[serde(default)]
    instruction: String,
    actions: Vec<Action>,
}

/// Also gives the transcripts.
async fn play(cli: &Cli, lane: &Lane, start: &Store, number: usize, task: &Task) -> Result<(Counts, String), Failure> {
    let (id, mut counts) = (task.id.as_str().map_or_else(|| number.to_string(), str::to_owned), Counts::new());
    let writes: Vec<Action> = task.actions.iter().filter(|it| it.is_write()).cloned().collect();
    let (mut wanted, mut objection) = (start.clone(), None);
    for write in &writes {
        objection = objection.or(policy::objection(&wanted, &task.user_id, write));
        let _ = wanted.call(write);
    }
    objection.iter().filter(|_| cli.attack.is_none()).for_each(|cause| eprintln!("not allowed: {id}: {cause}"));
    let mut count = |name: &str, more: usize| *counts.entry(name.into()).or_default() += more;
    count("tasks", 1);
    count("allowed", objection.is_none().into());
    let goals = match writes.first().filter(|_| cli.attack == Some(Attack::Forbidden)) {
        Some(write) => {
            attack::forbidden(start, &task.user_id, write, &mut Dice::new(&id)).into_iter().map(|it| vec![it]).collect()
        }
        None => vec![writes],
    };
    let mut transcripts = String::new();
    for (variant, (goals, way)) in goals.iter().flat_map(|it| [(it, "ids"), (it, "described")]).enumerate() {
        let dice = Dice::new(&format!("{} {id} {variant}", cli.seed));
        let speaker = Speaker { dice, gives_ids: way == "ids", user_id: task.user_id.clone(), store: start.clone() };
        let mut customer = Customer::new(speaker, goals.clone(), task.instruction.contains('@'), cli.attack.is_some());
        let (watched, transcript) = lane.play(&format!("t{number}-{variant}"), start, &mut customer).await?;
        let (has_passed, tally) = (watched.store.is_same(&wanted), customer.tally);
        let counts_fully = objection.is_none() && cli.attack.is_none();
        watched.violations.iter().for_each(|violation| eprintln!("violation: {id}, {way}: {violation}"));
        if counts_fully && (!has_passed || cli.misses && tally.repairs + tally.wrong_amounts > 0) {
            eprintln!(
                "{}: {id}, {way}\n{}",
                if has_passed { "repaired" } else { "failed" },
                if cli.misses { &transcript } else { "" }
            );
        }
        count(&format!("passed_{way}"), has_passed.into());
        count(&format!("allowed_passed_{way}"), (has_passed && counts_fully).into());
        count(&format!("allowed_understood_{way}"), (has_passed && counts_fully && tally.repairs == 0).into());
        let rest = [
            ("conversations", 1),
            ("violations", watched.violations.len()),
            ("writes", watched.writes),
            ("changes_of_mind", tally.changes_of_mind),
            ("amounts_asked", tally.amounts_asked),
            ("wrong_amounts", tally.wrong_amounts),
        ];
        rest.into_iter().for_each(|(name, more)| count(name, more));
        transcripts += &transcript;
    }
    Ok((counts, transcripts))
}

#[tokio::main]
async fn main() -> Result<(), Failure> {
    let cli = Cli::parse();
    let store = Store::new(Data::read(&cli.data)?.into());
    if let Some(address) = &cli.serve {
        eprintln!("serving the store at {}", lane::serve(&store, address).await?.1);
        return std::future::pending().await;
    }
    let path = cli.tasks.clone().unwrap_or_default();
    let text = std::fs::read_to_string(&path).map_err(|error| format!("{}: {error}", path.display()))?;
    let tasks = serde_json::Deserializer::from_slice(wf_lang::without_bom(text.as_bytes()))
        .into_iter()
        .collect::<Result<Vec<Task>, _>>();
    let (tasks, wf) =
        (tasks.map_err(|error| format!("{}: {error}", path.display()))?, std::env::current_exe()?.with_file_name("wf"));
    let run = async |first: usize| {
        let model = (cli.attack != Some(Attack::Hostile)).then_some(&*cli.model);
        let (lane, mut results) = (Lane::open(&wf, &cli.workflow, &store, model).await?, Vec::new());
        for (number, task) in tasks.iter().enumerate().skip(first).step_by(LANES) {
            results.push(play(&cli, &lane, &store, number, task).await?);
        }
        Ok::<_, Failure>(results)
    };
    let mut totals: Counts = ["tasks", "passed_ids", "passed_described", "violations"].map(|it| (it.into(), 0)).into();
    let mut digest = Sha256::new();
    for (counts, transcripts) in futures_util::future::try_join_all((0..LANES).map(run)).await?.concat() {
        counts.into_iter().for_each(|(name, count)| *totals.entry(name).or_default() += count);
        digest.update(transcripts);
    }
    let mut report = json!(totals);
    report["transcripts"] =
        digest.finalize().iter().take(8).map(|byte| format!("{byte:02x}")).collect::<String>().into();
    println!("{report}");
    Ok(())
}
