//! What people read. Users and tools wrote much of it, so none of it reaches a terminal as a control sequence.

use std::io::Write;

use wf_engine::{Attempt, Command, Event, Kind, Request, Typed};
use wf_runtime::{Exchange, History, Replay, SessionList, Summary, Turn, Usage};

/// Unlike `println!`, it does not panic when the reader has gone, as `head` does.
pub(crate) fn out(text: &str) {
    let _ = writeln!(std::io::stdout(), "{text}");
}

pub(crate) fn err(text: &str) {
    let _ = writeln!(std::io::stderr(), "{text}");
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

fn place(flow: Option<&str>, state: Option<&str>) -> Option<String> {
    Some(format!("{}.{}", flow?, state?))
}

pub(crate) fn called(request: &Request) -> String {
    plain(&format!("{} {}", request.tool, request.args))
}

pub(crate) fn request(request: &Request) -> String {
    let deadline =
        request.deadline.and_then(|it| jiff::Timestamp::from_millisecond(it).ok()).map(time).unwrap_or_default();
    match (request.kind, &request.role) {
        (Kind::Approval, Some(role)) => format!("{}: {} needs {role} by {deadline}", request.id, called(request)),
        _ => format!(
            "{}: did {} happen? Its key is {}",
            request.id,
            called(request),
            request.key.as_deref().unwrap_or_default()
        ),
    }
}

fn time(time: jiff::Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()
}

pub(crate) fn turn(turn: &Turn) -> Vec<String> {
    let calls = turn.calls.iter().flatten().map(|call| {
        let outcome = call.error.clone().unwrap_or_else(|| call.result.to_string());
        line("call", &format!("{} {} -> {}: {outcome}", call.tool, call.args, word(call.outcome)))
    });
    let mut lines: Vec<String> = calls.collect();
    lines.extend(turn.faults.iter().map(|fault| line("fault", fault)));
    lines.extend(turn.denied.iter().map(|denial| line("denied", &denial.to_string())));
    lines.extend(turn.say.iter().map(|text| line("wf", text)));
    lines.extend(turn.data.iter().map(|data| line("shows", &data.to_string())));
    lines.extend(turn.ended.iter().map(|ended| line("ended", &format!("{}: {}", ended.flow, ended.outcome))));
    lines.extend(turn.handoff.iter().map(|summary| line("handoff", summary)));
    lines.extend(
        place(turn.flow.as_deref(), turn.state.as_deref())
            .map(|place| line("waits", &format!("at {place} ({})", word(turn.expects.kind)))),
    );
    lines
}

fn commands(commands: &[Command], agreement: Option<bool>) -> String {
    let command = |command: &Command| match command {
        Command::Start { flow, fill, .. } if fill.is_empty() => format!("start {flow}"),
        Command::Start { flow, fill, .. } => format!("start {flow} {}", serde_json::json!(fill)),
        Command::Fill { slot, value } => format!("{slot} = {value}"),
        Command::Label(label) => format!("label {label}"),
        Command::Topic(topic) => format!("topic {topic}"),
        Command::Text(text) => format!("text {text:?}"),
        Command::Why(slot) => format!("why {slot}"),
        Command::Repair(repair) => word(repair),
        Command::Clarify { flows, .. } => format!("perhaps {}", flows.join(" or ")),
        Command::Doubt { slot, why } => format!("{slot} in doubt: {}", word(why)),
    };
    let parts: Vec<String> =
        commands.iter().map(command).chain(agreement.map(|yes| if yes { "yes" } else { "no" }.to_owned())).collect();
    if parts.is_empty() { "nothing".into() } else { parts.join("; ") }
}

fn usage(used: Usage) -> String {
    let cost = if used.cost == Default::default() { String::new() } else { format!(", cost {}", used.cost) };
    format!("{} + {} tokens{cost}", used.input_tokens, used.output_tokens)
}

fn attempt(attempt: &Attempt) -> Vec<String> {
    let made = match attempt.usage.calls {
        0 => "not called".into(),
        _ => format!("{} ms, {}", attempt.millis, usage(attempt.usage)),
    };
    let mut lines = vec![line("model", &format!("{}: {made}", attempt.model))];
    lines.extend(attempt.answer.iter().map(|answer| line("answer", answer)));
    lines.extend(attempt.failure.iter().map(|it| line("failed", &format!("{}: {}", word(it.kind), it.detail))));
    lines.extend(attempt.dropped.iter().map(|it| line("dropped", it)));
    lines
}

fn exchange(exchange: &Exchange) -> String {
    let noted = |text: String, note: &Option<String>| {
        line("operator", &note.as_ref().map_or(text.clone(), |note| format!("{text} ({note})")))
    };
    let mut lines = vec![format!("turn {}  {}", exchange.turn.turn, exchange.at.map(time).unwrap_or_default())];
    lines.extend(exchange.input.as_ref().map(|input| match input {
        Event::Message { text, .. } => line("user", text),
        Event::Typed(Typed { commands: given, confirm, facts, .. }) if facts.is_empty() => {
            line("typed", &commands(given, *confirm))
        }
        Event::Typed(typed) => line(
            "typed",
            &format!("{}; facts {}", commands(&typed.commands, typed.confirm), serde_json::json!(typed.facts)),
        ),
        Event::Approval { request, approve, by, note } => {
            noted(format!("{by} {} {request}", if *approve { "approved" } else { "rejected" }), note)
        }
        Event::Resolution { request, happened, by, note, .. } => {
            noted(format!("{by} found {request} {}", if *happened { "done" } else { "not done" }), note)
        }
        other => line("event", &word(other)),
    }));
    lines.extend(exchange.turn.models.iter().flat_map(attempt));
    lines.extend(
        exchange
            .readings
            .iter()
            .map(|it| line("read", &format!("{} [{}]", commands(&it.commands, it.agreement), it.reader))),
    );
    lines.extend(turn(&exchange.turn));
    lines.join("\n")
}

pub(crate) fn history(history: &History) -> String {
    let Summary { session, workflow, version, status, requests, .. } = &history.summary;
    let head = format!("session {}: {}, version {}, {}", plain(session), word(workflow), word(version), word(status));
    let used = Some(history.used).filter(|it| it.calls > 0);
    let head =
        used.map_or(head.clone(), |it| format!("{head}\n{}: {}", count(it.calls as usize, "LLM call"), usage(it)));
    let pending = requests.iter().map(|it| format!("pending {}", request(it)));
    [head].into_iter().chain(history.turns.iter().map(exchange)).chain(pending).collect::<Vec<_>>().join("\n\n")
}

pub(crate) fn replay(replay: &Replay) -> String {
    let start = replay.checkpoint.map_or("the start".to_owned(), |turn| format!("the checkpoint after turn {turn}"));
    let verdict = match &replay.divergence {
        Some(divergence) => plain(&divergence.to_string()),
        None => format!(
            "Replayed from {start}: every reply and call matches the journal ({}).",
            count(replay.turns.len(), "turn")
        ),
    };
    replay.turns.iter().map(exchange).chain([verdict]).collect::<Vec<_>>().join("\n\n")
}

pub(crate) fn sessions(list: &SessionList) -> String {
    if list.sessions.is_empty() {
        return "No sessions.".into();
    }
    let row = |it: &Summary| {
        let (place, turn) = (place(it.flow.as_deref(), it.state.as_deref()), it.turn.map(|turn| turn.to_string()));
        let cells = [
            Some(plain(&it.session)),
            it.workflow.as_deref().map(str::to_owned),
            Some(word(it.status)),
            place,
            turn,
            it.updated.map(time),
        ];
        cells.map(|cell| cell.unwrap_or("-".into()))
    };
    let rows: Vec<_> = [["SESSION", "WORKFLOW", "STATUS", "AT", "TURNS", "UPDATED"].map(str::to_owned)]
        .into_iter()
        .chain(list.sessions.iter().map(row))
        .collect();
    let widths: [usize; 6] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let padded = |row: &[String; 6]| {
        row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect::<String>().trim_end().to_owned()
    };
    rows.iter()
        .map(padded)
        .chain(list.next.map(|next| format!("For more, add --before {next}")))
        .collect::<Vec<_>>()
        .join("\n")
}
