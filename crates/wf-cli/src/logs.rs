//! Lines on stderr, as text or as JSON.

use std::sync::OnceLock;

use clap::ValueEnum;
use tracing::Level;
use tracing_subscriber::filter::{LevelFilter, Targets, filter_fn};
use tracing_subscriber::prelude::*;

use crate::use_colour;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
}

static FORMAT: OnceLock<Format> = OnceLock::new();

pub(crate) fn start(level: Level, format: Format) {
    FORMAT.get_or_init(|| format);
    let lines =
        tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false).log_internal_errors(false);
    let lines = match format {
        Format::Text => lines.with_ansi(use_colour(&std::io::stderr())).boxed(),
        Format::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
    };
    // The MCP library quotes what servers send. Its errors reach the journal as a call's.
    let ours = Targets::new()
        .with_target("wf", level)
        .with_target("rmcp", LevelFilter::OFF)
        .with_default(Level::WARN.min(level));
    tracing_subscriber::registry().with(lines).with(ours).with(filter_fn(crate::traces::is_worth_logging)).init();
}

/// A line that is written whatever the level, in the logs' format.
pub(crate) fn notice(text: &str) -> String {
    if FORMAT.get() != Some(&Format::Json) {
        return text.to_owned();
    }
    let level = if text.starts_with("error") { "ERROR" } else { "INFO" };
    let message = text.strip_prefix("error: ").unwrap_or(text);
    serde_json::json!({"timestamp": jiff::Timestamp::now(), "level": level, "message": message}).to_string()
}
