//! Scores the parsers of values on NLU++ and Recognizers-Text, and prints one line of JSON.

mod nlupp;
mod recognizers;
mod score;
mod slot;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use serde_json::Value as Json;

type Failure = Box<dyn std::error::Error>;

#[derive(Parser)]
struct Cli {
    /// The folder with nlupp_banking.jsonl and recognizers_*.jsonl
    #[arg(long)]
    data: PathBuf,
    /// Only every other line of each file, counted from 0, so that the rest can be held out
    #[arg(long)]
    half: Option<Half>,
    /// Lists each case that is not right on standard error
    #[arg(long)]
    misses: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Half {
    Even = 0,
    Odd = 1,
}

impl Cli {
    fn lines(&self, name: &str) -> Result<Vec<Json>, Failure> {
        let path = self.data.join(format!("{name}.jsonl"));
        let text = std::fs::read_to_string(&path).map_err(|error| format!("{}: {error}", path.display()))?;
        let chosen = text.lines().enumerate().filter(|(index, _)| self.half.is_none_or(|it| index % 2 == it as usize));
        Ok(chosen.map(|(_, line)| serde_json::from_str(line)).collect::<Result<_, _>>()?)
    }
}

/// Reads one line of a file. `None` if it is out of the set's scope.
type Reader = fn(&Json) -> Result<Option<score::Case>, Failure>;

const SETS: [(&str, &str, Reader); 12] = [
    ("nlupp_amounts", "nlupp_banking", nlupp::amount),
    ("nlupp_dates", "nlupp_banking", nlupp::date),
    ("number", "recognizers_number", recognizers::number),
    ("ordinal", "recognizers_ordinal", recognizers::ordinal),
    ("dollar", "recognizers_currency", recognizers::dollar),
    ("date", "recognizers_datetime", recognizers::date),
    ("day_with_time", "recognizers_datetime", recognizers::day_with_time),
    ("period", "recognizers_datetime", recognizers::period),
    ("duration", "recognizers_datetime", recognizers::duration),
    ("range", "recognizers_range", recognizers::range),
    ("range_ends", "recognizers_range", recognizers::range_ends),
    ("dimension", "recognizers_dimension", recognizers::dimension),
];

fn main() -> Result<(), Failure> {
    let cli = Cli::parse();
    let mut scores = serde_json::Map::new();
    for (set, file, read) in SETS {
        let mut score = score::Score::default();
        for line in cli.lines(file)? {
            if let Some(miss) = score.add(read(&line)?).filter(|_| cli.misses) {
                eprintln!("{set} {miss}");
            }
        }
        scores.insert(set.to_owned(), serde_json::to_value(score)?);
    }
    println!("{}", Json::Object(scores));
    Ok(())
}
