//! `wf memory`.

use std::path::PathBuf;

use clap::{ArgGroup, Args, Subcommand};

use super::{Data, Report};

#[derive(Subcommand)]
pub(crate) enum Memory {
    /// List records, the latest validated first
    List(List),
    /// List the records that have all these words
    Search {
        #[arg(value_name = "WORD", required = true)]
        words: Vec<String>,
        #[command(flatten)]
        list: List,
    },
    /// Say that records still hold, which restores trust in them
    Validate(Choice),
    /// Delete records
    Forget(Choice),
    /// Write records as JSON Lines
    Export {
        #[command(flatten)]
        scope: Scope,
        /// The file to write [default: stdout]
        #[arg(long, short, value_name = "PATH")]
        output: Option<PathBuf>,
        #[command(flatten)]
        report: Report,
    },
    /// Add the records of an export. One that is there already stays, unless the other was validated later
    Import {
        /// An export; - for stdin
        #[arg(value_name = "FILE", default_value = "-")]
        file: PathBuf,
        #[command(flatten)]
        report: Report,
    },
    /// Keep memory in another home, and take the records along. A running worker follows
    Connect {
        #[command(subcommand)]
        home: Home,
    },
}

#[derive(Subcommand)]
pub(crate) enum Home {
    /// A file in the data folder, which is the default
    Embedded(Moving),
    /// A note for each record, in the folder "wf memory" of an Obsidian vault
    Obsidian {
        #[arg(value_name = "DIR")]
        vault: PathBuf,
        #[command(flatten)]
        moving: Moving,
    },
    /// The table wf_memories of a PostgreSQL database, such as Supabase's
    #[command(alias = "supabase", alias = "postgresql")]
    Postgres {
        /// postgres://USER:PASSWORD@HOST:PORT/DATABASE. Without a password, PGPASSWORD is used
        #[arg(value_name = "URL")]
        url: String,
        #[command(flatten)]
        moving: Moving,
    },
}

#[derive(Args)]
pub(crate) struct Moving {
    /// Take no records along, as when the old home is gone
    #[arg(long)]
    pub no_copy: bool,
    #[command(flatten)]
    pub data: Data,
}

#[derive(Args)]
pub(crate) struct Scope {
    /// Only records about this subject
    #[arg(long, value_name = "VALUE")]
    pub subject: Option<String>,
    /// Only records of this workflow
    #[arg(long, value_name = "NAME")]
    pub workflow: Option<String>,
    /// Only records of this one among a workflow's memories
    #[arg(long, value_name = "NAME")]
    pub memory: Option<String>,
}

#[derive(Args)]
pub(crate) struct List {
    #[command(flatten)]
    pub scope: Scope,
    /// Only records that are trusted at least this much, from 0 to 1
    #[arg(long, value_name = "TRUST")]
    pub min_trust: Option<String>,
    /// At most this many, up to 10000
    #[arg(long, default_value_t = 50, value_name = "N")]
    pub limit: usize,
    /// Show sensitive values
    #[arg(long)]
    pub reveal: bool,
    #[command(flatten)]
    pub report: Report,
}

#[derive(Args)]
#[command(group = ArgGroup::new("which").required(true))]
pub(crate) struct Choice {
    #[arg(value_name = "ID", group = "which")]
    pub ids: Vec<String>,
    /// Every record about this subject
    #[arg(long, value_name = "VALUE", group = "which")]
    pub subject: Option<String>,
    /// Who does it, for the audit trail
    #[arg(long, env = "USER", hide_env_values = true, value_name = "NAME")]
    pub by: Option<String>,
    #[command(flatten)]
    pub report: Report,
}
