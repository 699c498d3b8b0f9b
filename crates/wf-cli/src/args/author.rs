//! The commands for a workflow's author.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use crate::models::Reader;

#[derive(Args)]
pub(crate) struct Fmt {
    /// Workflows or translations; - reads stdin and writes stdout
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Change nothing, and exit with 1 if a file is not formatted
    #[arg(long)]
    pub check: bool,
}

#[derive(Args)]
pub(crate) struct Wording {
    /// en, es, fr or de
    #[arg(value_name = "LANGUAGE", default_value = "en")]
    pub language: wf_lang::Language,
}

#[derive(Args)]
pub(crate) struct Check {
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Fail on warnings too
    #[arg(long)]
    pub strict: bool,
    /// Write the conversations that refute rules to a new script, such as refund/found.test.txt
    #[arg(long, value_name = "PATH")]
    pub save: Option<PathBuf>,
    /// Print a line of JSON for each file
    #[arg(long)]
    pub json: bool,
    /// Also print each finding as a GitHub Actions annotation
    #[arg(long, conflicts_with = "json")]
    pub github: bool,
    /// Print the policy in plain words, as Markdown: each write, its consent and conditions, and each rule's verdict
    #[arg(long, conflicts_with_all = ["json", "github"])]
    pub policy: bool,
}

#[derive(Args)]
pub(crate) struct Test {
    /// Workflow files
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Run this script; may be repeated [default: for NAME.ron, NAME.test.txt and NAME/*.test.txt]
    #[arg(long = "script", value_name = "PATH")]
    pub scripts: Vec<PathBuf>,
    /// Run only the scripted tests whose names hold this text
    #[arg(long, value_name = "TEXT")]
    pub filter: Option<String>,
    /// How many random conversations to have; 0 for no property tests
    #[arg(long, env = "WF_CASES", value_name = "N", default_value_t = wf_check::Campaign::DEFAULT_CASES)]
    pub cases: u32,
    /// The same workflow and seed give the same conversations
    #[arg(long, env = "WF_SEED", value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Fail if a state or an edge is neither reached nor proved unreachable
    #[arg(long, conflicts_with = "filter")]
    pub strict: bool,
    /// Write the conversation that fails a property test to a new script
    #[arg(long, value_name = "PATH")]
    pub save: Option<PathBuf>,
    /// Also write the results to this file, as JUnit XML
    #[arg(long, value_name = "PATH")]
    pub junit: Option<PathBuf>,
    #[command(flatten)]
    pub reader: Reader,
    /// Print a line of JSON for each file
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub(crate) struct Eval {
    /// The workflow
    #[arg(value_name = "FILE")]
    pub file: PathBuf,
    /// JSON Lines or CSV with `text` and `label`: a flow, a faq entry, or empty for out of scope
    #[arg(value_name = "LABELLED")]
    pub labelled: PathBuf,
    #[command(flatten)]
    pub reader: Reader,
    /// Score the label that an `Extract` state gives this slot, in place of routing
    #[arg(long, value_name = "SLOT")]
    pub slot: Option<String>,
    /// The language of the texts, if the workflow has a translation into it
    #[arg(long, value_name = "TAG")]
    pub language: Option<wf_lang::Language>,
    /// List every text that was not answered rightly
    #[arg(long)]
    pub mistakes: bool,
    /// Exit with 1 if the accuracy over all texts is below this, such as 90% or 0.9
    #[arg(long, env = "WF_MIN_ACCURACY", value_name = "SHARE", value_parser = crate::eval::parse_accuracy)]
    pub min_accuracy: Option<f64>,
    /// Print one line of JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub(crate) struct Translate {
    #[arg(value_name = "FILE")]
    pub file: PathBuf,
    /// Such as es or fr
    #[arg(value_name = "LANGUAGE")]
    pub language: wf_lang::Language,
    /// The file to write, which may be the translation itself [default: stdout]
    #[arg(long, short, value_name = "PATH")]
    pub output: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct Graph {
    #[arg(value_name = "FILE")]
    pub file: PathBuf,
    /// Draw only this flow; may be repeated [default: every flow]
    #[arg(long = "flow", value_name = "NAME")]
    pub flows: Vec<String>,
    /// What to write [default: by the output's extension, otherwise svg]
    #[arg(long)]
    pub format: Option<GraphFormat>,
    /// The file to write [default: stdout]
    #[arg(long, short, value_name = "PATH")]
    pub output: Option<PathBuf>,
    /// Also draw the ways out that every question and call has by default
    #[arg(long)]
    pub all: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum GraphFormat {
    Svg,
    Dot,
    Mermaid,
}

#[derive(Args)]
pub(crate) struct Ingest {
    #[arg(value_name = "WORKFLOW")]
    pub workflow: PathBuf,
    /// CSV, TSV, JSON or JSON Lines; - for stdin
    #[arg(value_name = "FILE")]
    pub file: PathBuf,
    /// Needed if the workflow has several
    #[arg(long, value_name = "NAME")]
    pub catalogue: Option<String>,
    /// The file holds reviews [default: its header tells]
    #[arg(long)]
    pub reviews: bool,
    /// Say which field a column is, or with no field leave it out; may be repeated
    #[arg(long, value_name = "HEADER=FIELD", value_parser = crate::ingest::parse_mapping)]
    pub map: Vec<(String, String)>,
    /// The decimal mark of numbers such as 1,234 [default: the file's other numbers tell]
    #[arg(long, value_name = "MARK", value_parser = [".", ","])]
    pub decimal: Option<String>,
    /// Change nothing if any row is rejected
    #[arg(long)]
    pub strict: bool,
    #[command(flatten)]
    pub data: super::Data,
    /// Print a line of JSON for each rejected row, and one for the result
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub(crate) struct Init {
    /// Which workflow
    #[arg(value_parser = crate::init::names())]
    pub name: Option<String>,
    /// Where to put it; a new folder is made
    #[arg(default_value = ".", value_name = "DIR")]
    pub folder: PathBuf,
}

#[derive(Args)]
pub(crate) struct Tools {
    /// The document, in JSON or YAML
    pub file: PathBuf,
    /// Each by its operationId, its name in --list, or as in "GET /orders/{id}" [default: all]
    #[arg(value_name = "OPERATION")]
    pub operations: Vec<String>,
    /// The service's name, with which its variables begin
    #[arg(long, default_value = "api", value_name = "NAME")]
    pub service: String,
    /// Take each amount that is a whole number for money in cents, as at Stripe
    #[arg(long)]
    pub minor_units: bool,
    /// Only list the operations
    #[arg(long)]
    pub list: bool,
}
