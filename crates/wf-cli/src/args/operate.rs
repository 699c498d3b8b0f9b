//! The commands that read or act on a data folder.

use std::path::PathBuf;

use clap::{ArgGroup, Args};

use super::Data;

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
    #[arg(long, value_parser = ["idle", "waiting", "signal", "approval", "person", "operator", "writing", "reading", "damaged"])]
    pub status: Option<String>,
    /// Only sessions of this workflow
    #[arg(long, value_name = "NAME")]
    pub workflow: Option<String>,
    /// Only sessions on the version whose hash begins with this
    #[arg(long, value_name = "HASH")]
    pub version: Option<String>,
    /// Only sessions that wait in this flow, or whose latest turn ended it
    #[arg(long, value_name = "NAME")]
    pub flow: Option<String>,
    /// Only sessions that wait in this state
    #[arg(long, value_name = "NAME")]
    pub state: Option<String>,
    /// Only sessions with these words, or words that begin so, in their id, messages, replies, slots or calls' arguments
    #[arg(long, value_name = "TEXT")]
    pub search: Option<String>,
    /// Only sessions with a task in progress on a version that is not the current one
    #[arg(long)]
    pub outdated: bool,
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
    /// Show sensitive values
    #[arg(long)]
    pub reveal: bool,
    #[command(flatten)]
    pub report: Report,
}

#[derive(Args)]
pub(crate) struct Why {
    #[arg(value_name = "ID")]
    pub session: String,
    /// Only this turn
    #[arg(long, value_name = "TURN")]
    pub turn: Option<u64>,
    /// Show sensitive values
    #[arg(long)]
    pub reveal: bool,
    #[command(flatten)]
    pub report: Report,
}

#[derive(Args)]
#[command(group = ArgGroup::new("which").required(true))]
pub(crate) struct Replay {
    #[arg(value_name = "ID", group = "which")]
    pub session: Option<String>,
    /// Every session
    #[arg(long, group = "which")]
    pub all: bool,
    /// Tell what would have gone differently on this workflow
    #[arg(long, value_name = "FILE")]
    pub against: Option<PathBuf>,
    /// Read the sessions from this export, and not from a data folder; - for stdin
    #[arg(long, value_name = "FILE")]
    pub export: Option<PathBuf>,
    /// Start at the last checkpoint before this turn
    #[arg(long, value_name = "TURN", conflicts_with_all = ["all", "against"])]
    pub from: Option<u64>,
    /// Show sensitive values
    #[arg(long, conflicts_with_all = ["all", "against"])]
    pub reveal: bool,
    #[command(flatten)]
    pub report: Report,
}

/// What every command that makes a turn takes.
#[derive(Args)]
pub(crate) struct Acting {
    /// Where the tools are, if no worker is running [default: where they were for the last `wf run`]
    #[arg(long, env = "WF_TOOLS_AT", value_name = "URL", hide_env_values = true)]
    pub tools_at: Option<String>,
    #[command(flatten)]
    pub report: Report,
}

#[derive(Args)]
pub(crate) struct Fork {
    #[arg(value_name = "ID")]
    pub session: String,
    /// The last turn to copy [default: the latest]
    #[arg(long, value_name = "TURN")]
    pub at: Option<u64>,
    /// The copy's id [default: a random one]
    #[arg(long = "as", value_name = "ID")]
    pub copy: Option<String>,
    #[command(flatten)]
    pub acting: Acting,
}

/// What every act of an operator takes.
#[derive(Args)]
pub(crate) struct Signed {
    /// Recorded in the journal
    #[arg(long, value_name = "TEXT")]
    pub note: Option<String>,
    /// Who acts, for the journal [default: $USER]
    #[arg(long, value_name = "NAME")]
    pub by: Option<String>,
    #[command(flatten)]
    pub acting: Acting,
}

#[derive(Args)]
pub(crate) struct Decision {
    #[arg(value_name = "ID")]
    pub session: String,
    /// The request that you looked at [default: the session's only one]
    #[arg(long, value_name = "REQUEST")]
    pub request: Option<String>,
    #[command(flatten)]
    pub signed: Signed,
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
#[command(group = ArgGroup::new("finding").required(true))]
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

#[derive(Args)]
pub(crate) struct Signal {
    #[arg(value_name = "ID")]
    pub session: String,
    /// As the workflow declares it
    #[arg(value_name = "NAME")]
    pub name: String,
    /// JSON of the declared type
    #[arg(value_name = "PAYLOAD", allow_negative_numbers = true)]
    pub payload: Option<String>,
    /// Makes sending it again harmless
    #[arg(long, value_name = "KEY")]
    pub id: Option<String>,
    #[command(flatten)]
    pub acting: Acting,
}

#[derive(Args)]
pub(crate) struct Reply {
    #[arg(value_name = "ID")]
    pub session: String,
    #[arg(value_name = "TEXT")]
    pub text: String,
    #[command(flatten)]
    pub signed: Signed,
}

#[derive(Args)]
pub(crate) struct HandBack {
    #[arg(value_name = "ID")]
    pub session: String,
    /// Allow new tries where the user has used theirs up
    #[arg(long)]
    pub reset_counters: bool,
    #[command(flatten)]
    pub signed: Signed,
}

#[derive(Args)]
#[command(group = ArgGroup::new("which").required(true))]
pub(crate) struct Tasks {
    #[arg(value_name = "ID", group = "which")]
    pub sessions: Vec<String>,
    /// Every session that `wf sessions --outdated` lists
    #[arg(long, group = "which")]
    pub outdated: bool,
    /// Of those, only the sessions of this workflow
    #[arg(long, value_name = "NAME", conflicts_with = "sessions")]
    pub workflow: Option<String>,
    /// Of those, only the sessions on the version whose hash begins with this
    #[arg(long, value_name = "HASH", conflicts_with = "sessions")]
    pub version: Option<String>,
    #[command(flatten)]
    pub signed: Signed,
}

#[derive(Args)]
pub(crate) struct Export {
    /// [default: every session]
    #[arg(value_name = "ID")]
    pub sessions: Vec<String>,
    /// The sessions in which a value that is marked `customer` has been this
    #[arg(long, value_name = "VALUE", conflicts_with = "sessions")]
    pub customer: Option<String>,
    /// The file to write [default: stdout]
    #[arg(long, short, value_name = "PATH")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub report: Report,
}

#[derive(Args)]
pub(crate) struct Import {
    /// An export; - for stdin
    #[arg(value_name = "FILE", default_value = "-")]
    pub file: PathBuf,
    /// The journal that it is from was stopped before the export, for good, so no write needs checking
    #[arg(long)]
    pub moved: bool,
    #[command(flatten)]
    pub report: Report,
}

#[derive(Args)]
#[command(group = ArgGroup::new("which").required(true))]
pub(crate) struct Erase {
    #[arg(value_name = "ID", group = "which")]
    pub sessions: Vec<String>,
    /// The sessions in which a value that is marked `customer` has been this
    #[arg(long, value_name = "VALUE", group = "which")]
    pub customer: Option<String>,
    /// The sessions that have been at rest for this long, such as 90d
    #[arg(long, value_name = "AGE", group = "which")]
    pub older_than: Option<String>,
    /// Only tell what would be erased
    #[arg(long)]
    pub dry_run: bool,
    /// Who does it, for the audit trail
    #[arg(long, env = "USER", hide_env_values = true, value_name = "NAME")]
    pub by: Option<String>,
    #[command(flatten)]
    pub report: Report,
}

#[derive(Args)]
pub(crate) struct Backup {
    /// A new or empty folder. To restore it, give it to `wf run` as --data
    #[arg(value_name = "DIR")]
    pub to: PathBuf,
    #[command(flatten)]
    pub report: Report,
}

#[derive(Args)]
pub(crate) struct Audit {
    /// Only this session
    #[arg(long, value_name = "ID")]
    pub session: Option<String>,
    /// Only what this agent did, or was done on its behalf
    #[arg(long, value_name = "NAME")]
    pub agent: Option<String>,
    /// Only what concerns this tool
    #[arg(long, value_name = "NAME")]
    pub tool: Option<String>,
    /// From this time on: 2026-03-31T12:00:00Z, a date in UTC, or an age such as 7d
    #[arg(long, value_name = "TIME")]
    pub since: Option<String>,
    /// Before this time
    #[arg(long, value_name = "TIME")]
    pub until: Option<String>,
    /// Print only the totals
    #[arg(long)]
    pub totals: bool,
    /// Print CSV that is safe to open in a spreadsheet
    #[arg(long, conflicts_with_all = ["json", "totals"])]
    pub csv: bool,
    /// Show the sensitive values
    #[arg(long)]
    pub reveal: bool,
    #[command(flatten)]
    pub report: Report,
}
