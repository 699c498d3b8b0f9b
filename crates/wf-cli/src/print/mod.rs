//! What people read. Users and tools wrote much of it, so none of it reaches a terminal as a control sequence.

mod audit;
mod data;
mod event;
mod list;
mod memory;
mod session;
mod survey;
mod why;

use std::io::Write;

pub(crate) use audit::{audit, audit_csv, audit_totals};
pub(crate) use data::{erased, imported, left_out};
pub(crate) use list::sessions;
pub(crate) use memory::{memories, memory_change};
pub(crate) use session::{called, history, replay, request, turn};
pub(crate) use survey::survey;
pub(crate) use why::reasons;

/// Unlike `println!`, it does not panic when the reader has gone, as `head` does.
pub(crate) fn out(text: &str) {
    let _ = writeln!(std::io::stdout(), "{text}");
}

/// For output that is saved, where a full disk must not pass unnoticed.
pub(crate) fn file(bytes: &[u8]) -> Result<(), crate::Stop> {
    let mut stdout = std::io::stdout();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(crate::Stop::Failed(format!("cannot write to stdout: {error}")))
        }
        _ => Ok(()),
    }
}

pub(crate) fn err(text: &str) {
    let _ = writeln!(std::io::stderr(), "{}", crate::logs::notice(text));
}

/// A control or direction character other than a line break.
fn is_control(c: char) -> bool {
    c.is_control() && c != '\n' || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escaped(text: String, escape: impl Fn(char) -> String) -> String {
    if !text.contains(is_control) {
        return text;
    }
    text.chars().map(|c| if is_control(c) { escape(c) } else { c.to_string() }).collect()
}

/// Keeps line breaks, and spells out other control and direction characters.
pub(crate) fn plain(text: &str) -> String {
    escaped(text.to_owned(), |c| c.escape_default().to_string())
}

/// One line of JSON. serde_json alone escapes only the controls below a space.
pub(crate) fn json(value: &impl serde::Serialize) -> serde_json::Result<String> {
    Ok(escaped(serde_json::to_string(value)?, |c| format!("\\u{:04x}", u32::from(c))))
}

/// The line of JSON for a workflow that does not load.
pub(crate) fn invalid(file: &std::path::Path, error: &wf_lang::LoadError) -> serde_json::Result<String> {
    let file = file.display().to_string();
    json(&serde_json::json!({"file": file, "ok": false, "diagnostics": error.diagnostics, "omitted": error.omitted}))
}

/// As one word of a command that is to be pasted into a shell.
pub(crate) fn shell_word(text: &str) -> String {
    let is_safe = text.chars().all(|c| c.is_ascii_alphanumeric() || "_-./:@".contains(c));
    plain(&if is_safe { text.to_owned() } else { format!("'{}'", text.replace('\'', "'\\''")) })
}

pub(crate) fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A value's name in JSON, without the quotes.
fn word(value: impl serde::Serialize) -> String {
    serde_json::to_string(&value).unwrap_or_default().trim_matches('"').to_owned()
}

/// Further lines are indented, so that a message cannot pass itself off as a line of the report.
fn line(label: &str, text: &str) -> String {
    format!("  {label:<9}{}", plain(text).replace('\n', "\n           "))
}

fn time(time: jiff::Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()
}

fn place(flow: Option<&str>, state: Option<&str>) -> Option<String> {
    Some(format!("{}.{}", flow?, state?))
}

fn one_line(text: &str, most_chars: usize) -> String {
    let cut =
        text.char_indices().nth(most_chars).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]));
    plain(&cut).replace('\n', "\\n")
}

fn table<const N: usize>(heading: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = [heading.map(str::to_owned)].into_iter().chain(rows).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let padded = |row: &[String; N]| {
        row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(padded).collect::<Vec<_>>().join("\n")
}
