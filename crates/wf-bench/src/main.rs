//! Benchmarks. Each runs in a process of its own, so that its peak memory is its own, and prints one line of JSON.

mod catalogue;
mod durable;
mod editing;
mod filters;
mod finding;
mod free_text;
mod history;
mod measure;
mod overload;
mod passes;
mod process;
mod proof;
mod recall;
mod storage;
mod workload;

use std::path::PathBuf;

use clap::{Parser, Subcommand};

/// As in the `wf` binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const SHOP: &str = "workflows/shop.ron";

type Failure = Box<dyn std::error::Error + Send + Sync>;

#[derive(Parser)]
struct Cli {
    #[command(subcommand)]
    benchmark: Benchmark,
    /// Where the stores go; it must be on the disk under test
    #[arg(long, global = true, default_value = "target")]
    dir: PathBuf,
}

#[derive(Subcommand)]
enum Benchmark {
    /// refund-3-turn: typed inputs, tools in process, each turn durable before its reply
    Durable(durable::Options),
    /// The most commits that redb makes for one session
    RedbLimit,
    /// Turn 10,000 of a session against turn 10
    Long,
    /// Recorded sessions through the engine again
    Replay,
    /// From starting `wf` to its first reply
    Start,
    /// Memory and restarts of `wf` with many sessions waiting
    Waiting {
        #[arg(long, default_value_t = 1_000_000)]
        sessions: usize,
    },
    /// Free-text turns through the embedded model: one at a time, many at once, and beside typed turns
    FreeText {
        #[arg(long, default_value = "workflows/refund.ron")]
        workflow: PathBuf,
    },
    /// Ordinary sessions beside each kind of abuse, with `wf` under a cap of 512 MiB. It needs Linux's `prlimit`
    Overload {
        /// All of them by default
        abuse: Option<overload::Abuse>,
        #[arg(long, default_value_t = 10)]
        seconds: u64,
    },
    /// Searching, auditing and erasing among many sessions
    Finding {
        #[arg(long, default_value_t = 1_000_000)]
        sessions: usize,
        /// A scratch PostgreSQL, in which a database is made and dropped
        #[arg(long, value_name = "URL")]
        store: Option<String>,
    },
    /// `wf check` of a workflow and of a generated one, and property tests of the first
    Proof {
        #[arg(long, default_value = "workflows/refund.ron")]
        workflow: PathBuf,
        /// The size of the generated workflow
        #[arg(long, default_value_t = 1_000)]
        states: usize,
    },
    /// From an edit to its diagnostics in `wf lsp`, and from a key to its completions
    Editing,
    /// Labelled requests to the shop: how many get exactly their filter
    Filters {
        #[arg(default_value = "crates/wf-bench/requests/held-out.jsonl")]
        requests: PathBuf,
        /// List the others on stderr
        #[arg(long)]
        misses: bool,
    },
    /// Generated laptops, from a CSV file into the shop's catalogue
    Ingest {
        #[arg(long, default_value_t = 100_000)]
        rows: u64,
    },
    /// Turns that recall from memory, one at a time
    Recall {
        #[arg(long, default_value_t = 100_000)]
        records: usize,
        /// In an Obsidian vault
        #[arg(long)]
        vault: bool,
    },
    /// Free-text search turns in the shop, one at a time
    Search {
        #[arg(long, default_value_t = 100_000)]
        rows: u64,
    },
}

#[tokio::main]
async fn main() -> Result<(), Failure> {
    let Cli { benchmark, dir } = Cli::parse();
    std::fs::create_dir_all(&dir)?;
    let data = tempfile::tempdir_in(dir)?;
    let result = match benchmark {
        Benchmark::Durable(options) => durable::run(data.path(), options).await?,
        Benchmark::RedbLimit => storage::redb_limit(data.path())?,
        Benchmark::Long => history::long(data.path()).await?,
        Benchmark::Replay => history::replay(data.path()).await?,
        Benchmark::Start => process::start(data.path())?,
        Benchmark::Waiting { sessions } => process::waiting(data.path(), sessions)?,
        Benchmark::FreeText { workflow } => free_text::run(data.path(), &workflow).await?,
        Benchmark::Overload { abuse, seconds } => overload::run(data.path(), abuse, seconds).await?,
        Benchmark::Finding { sessions, store } => finding::run(data.path(), sessions, store).await?,
        Benchmark::Proof { workflow, states } => proof::run(data.path(), &workflow, states)?,
        Benchmark::Editing => editing::run()?,
        Benchmark::Filters { requests, misses } => filters::run(data.path(), SHOP.as_ref(), &requests, misses).await?,
        Benchmark::Ingest { rows } => catalogue::ingest(data.path(), SHOP.as_ref(), rows)?,
        Benchmark::Recall { records, vault } => recall::run(data.path(), records, vault).await?,
        Benchmark::Search { rows } => catalogue::search(data.path(), SHOP.as_ref(), rows).await?,
    };
    println!("{result}");
    Ok(())
}
