//! How well a reader routes CLINC150 and Banking77 from ten examples a label. It prints one line of JSON.
//!
//! Each draw of examples becomes a workflow, which is scored as `wf eval` scores it.

mod corpus;
mod workflow;

use std::path::PathBuf;
use std::time::Instant;

use clap::Parser;
use serde_json::{Value, json};
use wf_llm::{Cascade, Llms};
use wf_reader::Reader;
use wf_test::eval::{Labelled, Report, Share};

use corpus::{Corpus, Line};

type Failure = Box<dyn std::error::Error + Send + Sync>;

const BANKING_TEST_LINES: usize = 3_000;

#[derive(Parser)]
struct Cli {
    /// The folder with clinc150_train.jsonl, clinc150_val.jsonl and banking77_train.jsonl
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    /// The file in that folder to test CLINC150 on
    #[arg(long, default_value = "clinc150_val.jsonl", value_name = "FILE")]
    clinc_test: PathBuf,
    /// The file in that folder to test Banking77 on [default: 3,000 training lines that are in no draw]
    #[arg(long, value_name = "FILE")]
    banking_test: Option<PathBuf>,
    #[arg(long, default_value = "embedded", value_parser = ["embedded", "lexical"])]
    model: String,
    /// Examples for each label
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..))]
    examples: u16,
    /// One for each draw
    #[arg(long, default_value = "1,2,3,4,5", value_delimiter = ',')]
    seeds: Vec<u64>,
    /// Describe each flow by its label's words, which the reader learns as one more example
    #[arg(long)]
    named: bool,
    /// Also write each draw's workflow and test lines here, for `wf eval`
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
}

#[tokio::main]
async fn main() -> Result<(), Failure> {
    let cli = Cli::parse();
    let model = wf_bench::model(&cli.model);
    // Every draw is tested on the same lines.
    let reader = Cascade::new(Reader::new(model).keeping_vectors(), Llms::default());
    let clinc = measure(&cli, &reader, "clinc150", Some(&cli.clinc_test)).await?;
    let banking = measure(&cli, &reader, "banking77", cli.banking_test.as_ref()).await?;
    let result = json!({
        "benchmark": "intents", "model": cli.model, "examples": cli.examples, "seeds": cli.seeds, "named": cli.named,
        "clinc150": clinc, "banking77": banking,
    });
    println!("{result}");
    Ok(())
}

async fn measure(cli: &Cli, reader: &Cascade, name: &str, test_file: Option<&PathBuf>) -> Result<Value, Failure> {
    let training = Corpus::read(&cli.data.join(format!("{name}_train.jsonl")))?;
    let draws: Vec<_> = cli.seeds.iter().map(|seed| training.draw(*seed, cli.examples.into())).collect();
    let test: Vec<Line> = match test_file {
        Some(file) => Corpus::read(&cli.data.join(file))?.lines,
        None => training.unseen(&draws, BANKING_TEST_LINES),
    };
    let test: String = test.iter().map(|line| format!("{}\n", json!(line))).collect();
    let (mut reports, mut slowest_start) = (Vec::new(), 0);
    for (seed, draw) in cli.seeds.iter().zip(&draws) {
        let source = workflow::source(name, draw, cli.named);
        if let Some(folder) = &cli.save {
            std::fs::create_dir_all(folder)?;
            std::fs::write(folder.join(format!("{name}-{seed}.ron")), &source)?;
            std::fs::write(folder.join(format!("{name}.jsonl")), &test)?;
        }
        let workflow = wf_lang::load("intents.ron", source.as_bytes(), &mut |_| Err("there is one file".into()))?;
        let mut subject = wf_test::eval::Subject::new(reader, &workflow, None)?;
        let labelled = Labelled::parse(test.as_bytes(), &subject.labels())?;
        let began = Instant::now();
        subject.warm_up().await;
        slowest_start = slowest_start.max(began.elapsed().as_millis());
        let report = wf_test::eval::run(&labelled, async |text| subject.answer(text).await).await?;
        if let Some(other) = report.readers.keys().find(|it| **it != cli.model && *it != "parsers") {
            return Err(format!("the {other} reader answered in place of the {} one", cli.model).into());
        }
        reports.push(report);
    }
    Ok(summary(&reports, slowest_start))
}

/// In percent: the mean of the draws, and then each draw.
fn summary(reports: &[Report], slowest_start: u128) -> Value {
    let percent = |rate: f64| (rate * 1e4).round() / 100.0;
    let figure = |share: fn(&Report) -> Option<Share>| {
        let rates: Vec<f64> = reports.iter().map(|report| share(report)?.rate).collect::<Option<_>>()?;
        let mean = rates.iter().sum::<f64>() / rates.len() as f64;
        Some(json!({"mean": percent(mean), "draws": rates.into_iter().map(percent).collect::<Vec<_>>()}))
    };
    json!({
        "in_scope_lines": reports.first().map(|it| it.in_scope.right.of),
        "out_of_scope_lines": reports.first().map(|it| it.out_of_scope.rejected.of),
        "forced": figure(|it| it.in_scope.forced),
        "right": figure(|it| Some(it.in_scope.right)),
        "abstained": figure(|it| Some(it.in_scope.abstained)),
        "wrong": figure(|it| Some(it.in_scope.wrong)),
        "rejected": figure(|it| Some(it.out_of_scope.rejected)),
        "rejected_with_a_question": figure(|it| Some(it.out_of_scope.clarified)),
        "slowest_start_ms": slowest_start,
    })
}
