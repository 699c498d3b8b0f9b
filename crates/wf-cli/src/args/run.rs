//! `wf run`.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::Data;
use crate::models::Reader;

#[derive(Args)]
pub(crate) struct Run {
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Read one JSON input per line on stdin, and write one turn per line. With --say, print its turn as JSON
    #[arg(long)]
    pub json: bool,
    /// Be an MCP server on stdin and stdout
    #[arg(long, conflicts_with_all = ["json", "say"])]
    pub mcp: bool,
    /// How long the user of an MCP client has to answer a confirmation [default: 10m]
    #[arg(long, env = "WF_CONSENT_WITHIN", value_name = "TIME", value_parser = age)]
    pub consent_within: Option<Duration>,
    /// Send one message, print the reply and exit
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub say: Option<String>,
    /// Continue this session, with --say or at the prompt
    #[arg(long, env = "WF_SESSION", value_name = "ID")]
    pub session: Option<String>,
    /// Which workflow --say or the prompt talks to [default: the first file's]
    #[arg(long, env = "WF_WORKFLOW", value_name = "NAME")]
    pub workflow: Option<String>,
    /// The language of --say or the prompt, such as es or fr-CA
    #[arg(long, value_name = "TAG")]
    pub language: Option<wf_lang::Language>,
    #[command(flatten)]
    pub data: Data,
    /// The address of the HTTP API [default: 127.0.0.1:7700; none with --json, --mcp or --say]
    #[arg(long, env = "WF_LISTEN", value_name = "ADDR")]
    pub listen: Option<String>,
    #[command(flatten)]
    pub reader: Reader,
    /// Send the workflow's tools to POST URL/TOOL_NAME
    #[arg(long, env = "WF_TOOLS_AT", value_name = "URL", hide_env_values = true)]
    pub tools_at: Option<String>,
    /// Run the tools of SQLite databases in the PostgreSQL database of --store
    #[arg(long, env = "WF_SQL_IN_STORE", requires = "store")]
    pub sql_in_store: bool,
    /// For tests: start the worker's clock at this time, such as 2024-05-15T15:00:00-04:00
    #[arg(long, env = "WF_CLOCK", value_name = "TIME")]
    pub clock: Option<jiff::Timestamp>,
    /// The longest message, in bytes
    #[arg(long, env = "WF_MAX_MESSAGE", value_name = "BYTES", default_value_t = wf_runtime::DEFAULT_MAX_MESSAGE_BYTES as u32, value_parser = clap::value_parser!(u32).range(1..=1 << 22))]
    pub max_message: u32,
    /// How many inputs may wait in one session
    #[arg(long, env = "WF_MAX_QUEUE", value_name = "N", default_value_t = wf_runtime::DEFAULT_MAX_QUEUE as u32, value_parser = clap::value_parser!(u32).range(1..=16_384))]
    pub max_queue: u32,
    /// The size of a session, in bytes, from which it takes no further input from its user
    #[arg(long, env = "WF_MAX_SESSION", value_name = "BYTES", default_value_t = wf_runtime::DEFAULT_MAX_SESSION_BYTES as u32, value_parser = clap::value_parser!(u32).range(1..))]
    pub max_session: u32,
    /// The inputs that clients may send in a day, in MiB, and as much again for backends and for visitors; 0 for no limit
    #[arg(long, env = "WF_DAILY_MIB", value_name = "N", default_value_t = wf_server::DEFAULT_DAILY_MIB)]
    pub daily_mib: u64,
    /// Requests a second for each session's token; 0 for no limit
    #[arg(long, env = "WF_SESSION_RATE", value_name = "N", default_value_t = wf_server::DEFAULT_SESSION_RATE)]
    pub session_rate: u32,
    /// Requests a second for each client, backend and approver token, and for requests with none; 0 for no limit
    #[arg(long, env = "WF_RATE", value_name = "N", default_value_t = 0)]
    pub rate: u32,
    /// A file of the API's tokens, which is read again when it changes [default: `tokens` in the data folder]
    #[arg(long, env = "WF_TOKENS", value_name = "FILE")]
    pub tokens: Option<PathBuf>,
    /// Let this site's pages call the client routes, such as https://shop.example; may be repeated
    #[arg(long = "allow-origin", env = "WF_ALLOW_ORIGIN", value_name = "ORIGIN", value_delimiter = ',', value_parser = origin)]
    pub origins: Vec<String>,
    /// Let anybody on those sites' pages create a session with no token, as the chat widget does
    #[arg(long, env = "WF_VISITORS", value_parser = clap::builder::FalseyValueParser::new())]
    pub visitors: bool,
    /// The sessions that visitors at one network address may create in an hour
    #[arg(long, env = "WF_VISITOR_SESSIONS", value_name = "N", default_value_t = wf_server::DEFAULT_VISITOR_SESSIONS)]
    pub visitor_sessions: NonZeroU32,
    /// The inputs that visitors at one network address may send in a day, in MiB
    #[arg(long, env = "WF_VISITOR_MIB", value_name = "N", default_value_t = wf_server::DEFAULT_VISITOR_MIB)]
    pub visitor_mib: NonZeroU32,
    /// Post the turns that no user waits for to this URL, signed with WF_WEBHOOK_SECRET
    #[arg(long, env = "WF_WEBHOOK", value_name = "URL", hide_env_values = true)]
    pub webhook: Option<String>,
    /// Erase sessions that have been at rest for this long, such as 90d
    #[arg(long, env = "WF_RETAIN", value_name = "AGE", value_parser = age)]
    pub retain: Option<Duration>,
    /// Serve no inspector, and print no link to it
    #[arg(long, env = "WF_NO_INSPECTOR", value_parser = clap::builder::FalseyValueParser::new())]
    pub no_inspector: bool,
    /// Do not pick up changes to the workflows' files
    #[arg(long, env = "WF_NO_RELOAD", value_parser = clap::builder::FalseyValueParser::new())]
    pub no_reload: bool,
}

/// As a browser writes it.
fn origin(text: &str) -> Result<String, &'static str> {
    let url = reqwest::Url::parse(text.trim()).ok().filter(|it| it.origin().is_tuple() && it.path() == "/");
    match url.map(|url| url.origin().ascii_serialization()) {
        Some(origin) if !origin.contains('*') => Ok(origin),
        _ if text == "*" => Ok(text.to_owned()),
        _ => Err("an origin is a scheme, a host and perhaps a port, such as https://shop.example"),
    }
}

fn age(text: &str) -> Result<Duration, &'static str> {
    let seconds = wf_lang::parse_duration(text).filter(|seconds| *seconds > 0);
    seconds.map(|seconds| Duration::from_secs(seconds.unsigned_abs())).ok_or("give a time such as 90d or 12h")
}
