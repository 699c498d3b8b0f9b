use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::models::Reader;

/// Runs workflows: state graphs in which a model only fills typed slots, and the graph decides the rest.
///
/// Exit status: 0 fine, 1 a finding (an invalid workflow, an unproved rule, a failed test, a replay that differs), 2 could not run.
#[derive(Parser)]
#[command(name = "wf", version)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// error, warn, info or debug [default: info for a worker with no terminal, otherwise warn]
    #[arg(long, global = true, env = "WF_LOG", value_name = "LEVEL")]
    pub log: Option<tracing::Level>,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Run a worker with an HTTP API, and on a terminal a chat prompt
    Run(Run),
    /// Report every error in a workflow, and prove its rules
    Check(Check),
    /// Run a workflow's scripted conversations, then random ones, with no real tools
    Test(Test),
    /// Score a reader on labelled texts: accuracy, abstentions, confusions, latency and cost
    Eval(Eval),
    /// Draw a workflow as SVG, DOT or Mermaid
    Graph(Graph),
    /// List sessions, the most recently active first
    Sessions(Sessions),
    /// Print a session's turns
    Show(Show),
    /// Run a session's journal through the engine again, with no model and no tools
    Replay(Replay),
    /// Decide a pending approval
    Approve(Approve),
    /// Settle a write whose outcome is unknown
    Resolve(Resolve),
}

#[derive(Args)]
pub(crate) struct Data {
    /// The folder for the journal, SQLite files and the operator token
    #[arg(long = "data", env = "WF_DATA", default_value = ".wf", value_name = "DIR")]
    pub folder: PathBuf,
}

#[derive(Args)]
pub(crate) struct Run {
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Read one JSON input per line on stdin, and write one turn per line. With --say, print its turn as JSON
    #[arg(long)]
    pub json: bool,
    /// Send one message, print the reply and exit
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub say: Option<String>,
    /// Continue this session, with --say or at the prompt
    #[arg(long, env = "WF_SESSION", value_name = "ID")]
    pub session: Option<String>,
    /// Which workflow --say or the prompt talks to [default: the first file's]
    #[arg(long, env = "WF_WORKFLOW", value_name = "NAME")]
    pub workflow: Option<String>,
    #[command(flatten)]
    pub data: Data,
    /// The address of the HTTP API [default: 127.0.0.1:7700; none with --json or --say]
    #[arg(long, env = "WF_LISTEN", value_name = "ADDR")]
    pub listen: Option<String>,
    #[command(flatten)]
    pub reader: Reader,
    /// Send the workflow's tools to POST URL/TOOL_NAME
    #[arg(long, env = "WF_TOOLS_AT", value_name = "URL", hide_env_values = true)]
    pub tools_at: Option<String>,
    /// The longest message, in bytes
    #[arg(long, env = "WF_MAX_MESSAGE", value_name = "BYTES", default_value_t = wf_runtime::DEFAULT_MAX_MESSAGE_BYTES as u32, value_parser = clap::value_parser!(u32).range(1..=1 << 22))]
    pub max_message: u32,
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

/// What every command that reports on a data folder takes.
#[derive(Args)]
pub(crate) struct Report {
    #[command(flatten)]
    pub data: Data,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub(crate) struct Sessions {
    /// Only sessions with this status
    #[arg(long, value_parser = ["idle", "waiting", "approval", "person", "operator", "writing", "reading"])]
    pub status: Option<String>,
    /// At most this many, up to 1000
    #[arg(long, default_value_t = 50, value_name = "N")]
    pub limit: usize,
    /// The page after the one that printed this cursor
    #[arg(long, value_name = "CURSOR")]
    pub before: Option<u64>,
    #[command(flatten)]
    pub report: Report,
}

#[derive(Args)]
pub(crate) struct Show {
    #[arg(value_name = "ID")]
    pub session: String,
    /// Print the session as a script for `wf test`
    #[arg(long)]
    pub as_test: bool,
    #[command(flatten)]
    pub report: Report,
}

#[derive(Args)]
pub(crate) struct Replay {
    #[arg(value_name = "ID")]
    pub session: String,
    /// Start at the last checkpoint before this turn
    #[arg(long, value_name = "TURN")]
    pub from: Option<u64>,
    #[command(flatten)]
    pub report: Report,
}

/// What every operator's decision takes.
#[derive(Args)]
pub(crate) struct Decision {
    #[arg(value_name = "ID")]
    pub session: String,
    /// The request that you looked at [default: the session's only one]
    #[arg(long, value_name = "REQUEST")]
    pub request: Option<String>,
    /// Recorded with the decision
    #[arg(long, value_name = "TEXT")]
    pub note: Option<String>,
    /// Who decides, for the journal [default: $USER]
    #[arg(long, value_name = "NAME")]
    pub by: Option<String>,
    /// Where the tools are, if no worker is running [default: where they were for the last `wf run`]
    #[arg(long, env = "WF_TOOLS_AT", value_name = "URL", hide_env_values = true)]
    pub tools_at: Option<String>,
    #[command(flatten)]
    pub report: Report,
}

#[derive(Args)]
pub(crate) struct Approve {
    #[command(flatten)]
    pub decision: Decision,
    /// Turn the request down
    #[arg(long, visible_alias = "deny")]
    pub reject: bool,
}

#[derive(Args)]
#[command(group = clap::ArgGroup::new("finding").required(true))]
pub(crate) struct Resolve {
    #[command(flatten)]
    pub decision: Decision,
    /// The write happened, with this result
    #[arg(long, group = "finding", value_name = "JSON", num_args = 0..=1, default_missing_value = "null")]
    pub done: Option<String>,
    /// The write did not happen
    #[arg(long, group = "finding")]
    pub not_done: bool,
}
