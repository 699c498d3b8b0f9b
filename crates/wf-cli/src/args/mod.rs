//! The command line.

mod author;
pub(crate) mod memory;
mod operate;
mod run;

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

pub(crate) use self::author::*;
pub(crate) use self::operate::*;
pub(crate) use self::run::Run;
use crate::logs::Format;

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
    /// How lines on stderr are written
    #[arg(long, global = true, env = "WF_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    pub log_format: Format,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Write a workflow and its tests into this folder, or list those on offer
    Init(Init),
    /// Print the service, types and tools of an OpenAPI 3 document, as a file to include
    Tools(Tools),
    /// Run a worker with an HTTP API, and on a terminal a chat prompt
    Run(Box<Run>),
    /// Lay out workflows, with the files that they include and their translations
    Fmt(Fmt),
    /// Report every error in a workflow, and prove its rules
    Check(Check),
    /// Run a workflow's scripted conversations, then random ones, with no real tools
    Test(Test),
    /// Score a reader on labelled texts: accuracy, abstentions, confusions, latency and cost
    Eval(Eval),
    /// Draw a workflow as SVG, DOT or Mermaid
    Graph(Graph),
    /// Print a translation file, with a blank for each text that is not translated yet
    Translate(Translate),
    /// Print the phrases that wf says and the words that it listens for, to copy into a workflow
    Wording(Wording),
    /// Serve an editor, by the Language Server Protocol on stdin and stdout
    Lsp {
        /// Changes nothing. Many editors pass it
        #[arg(long)]
        stdio: bool,
    },
    /// Replace a catalogue's products or reviews with those in a file, whether or not its worker is running
    Ingest(Ingest),
    /// Print a new link that signs in to the running worker's inspector
    Inspector(Report),
    /// List sessions, the most recently active first
    Sessions(Sessions),
    /// Print a session's turns
    Show(Show),
    /// Print the reasons for each step: the reading, the guards with their values, and the edge
    Why(Why),
    /// Run sessions through the engine again, with no model and no tools, or try them on a changed workflow
    Replay(Replay),
    /// Copy a session up to a turn. The copy inherits no consent and sends no write
    Fork(Fork),
    /// Decide a pending approval
    Approve(Approve),
    /// Settle a write whose outcome is unknown
    Resolve(Resolve),
    /// Send a session a signal, for a `Wait` state
    Signal(Signal),
    /// Speak to the user in a session that is with a person
    Reply(Reply),
    /// Give such a session back to the workflow
    HandBack(HandBack),
    /// Begin sessions' tasks again on the current version, with their answers and without consent
    Restart(Tasks),
    /// End sessions' tasks, and tell their users
    Cancel(Tasks),
    /// Write sessions as JSON Lines, with all that it takes to replay them
    Export(Export),
    /// Add the sessions of an export to a data folder
    Import(Import),
    /// Remove sessions and their forks: destroy their keys, or on PostgreSQL delete their rows
    Erase(Erase),
    /// Copy a data folder, whether or not its worker is running
    Backup(Backup),
    /// Print who did what, with which arguments, on whose consent, and at what cost
    Audit(Audit),
    /// Read, mend and move what workflows remember across sessions
    #[command(subcommand)]
    Memory(memory::Memory),
    /// Print a script that completes wf's commands in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub(crate) struct Data {
    /// The folder for the journal, SQLite files and the operator token
    #[arg(long = "data", env = "WF_DATA", default_value = ".wf", value_name = "DIR")]
    pub folder: PathBuf,
    /// Keep the journal in PostgreSQL, which several workers can share: postgres://USER:PASSWORD@HOST/DATABASE
    #[arg(long, env = "WF_STORE", value_name = "URL", hide_env_values = true)]
    pub store: Option<String>,
}
