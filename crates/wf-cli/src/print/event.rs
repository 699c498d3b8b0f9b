//! What came into a session.

use serde_json::json;
use wf_engine::{Attempt, Command, Event, Operation, Outcome, Reading};
use wf_runtime::Usage;

use super::{line, word};

fn commands(commands: &[Command], agreement: Option<bool>) -> String {
    let command = |command: &Command| match command {
        Command::Start { flow, fill, .. } if fill.is_empty() => format!("start {flow}"),
        Command::Start { flow, fill, .. } => format!("start {flow} {}", json!(fill)),
        Command::Fill { slot, value } => format!("{slot} = {value}"),
        Command::Leave => "leave the task".into(),
        Command::Drop(place) => format!("drop task {place}"),
        Command::Again { flow, .. } => format!("perhaps {flow} again"),
        Command::Query(query) => format!("query {}", json!(query)),
        Command::TakenAs { words, value } => format!("{words:?} taken as {value}"),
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

pub(super) fn usage(used: Usage) -> String {
    let cost = if used.cost == Default::default() { String::new() } else { format!(", cost {}", used.cost) };
    format!("{} + {} tokens{cost}", used.input_tokens, used.output_tokens)
}

pub(super) fn attempt(attempt: &Attempt) -> Vec<String> {
    let made = match attempt.usage.calls {
        0 if attempt.failure.is_none() => "read".into(),
        0 => "not called".into(),
        _ => format!("{} ms, {}", attempt.millis, usage(attempt.usage)),
    };
    let mut lines = vec![line("model", &format!("{}: {made}", attempt.model))];
    lines.extend(attempt.answer.iter().map(|answer| line("answer", answer)));
    lines.extend(attempt.failure.iter().map(|it| line("failed", &format!("{}: {}", word(it.kind), it.detail))));
    lines.extend(attempt.dropped.iter().map(|it| line("dropped", it)));
    lines
}

pub(super) fn reading(reading: &Reading) -> String {
    line("read", &format!("{} [{}]", commands(&reading.commands, reading.agreement), reading.reader))
}

pub(super) fn event(event: &Event) -> String {
    let noted = |text: String, note: &Option<String>| {
        line("operator", &note.as_ref().map_or(text.clone(), |note| format!("{text} ({note})")))
    };
    match event {
        Event::Message { text, .. } => line("user", text),
        Event::Typed(typed) if typed.facts.is_empty() => line("typed", &commands(&typed.commands, typed.confirm)),
        Event::Typed(typed) => {
            line("typed", &format!("{}; facts {}", commands(&typed.commands, typed.confirm), json!(typed.facts)))
        }
        Event::Approval { request, approve, by, note } => {
            noted(format!("{by} {} {request}", if *approve { "approved" } else { "rejected" }), note)
        }
        Event::Resolution { request, happened, by, note, .. } => {
            noted(format!("{by} found {request} {}", if *happened { "done" } else { "not done" }), note)
        }
        Event::Operation { operation, by, note } => {
            let did = match operation {
                Operation::Reply(_) => "replied",
                Operation::HandBack { .. } => "handed back",
                Operation::Cancel => "cancelled the tasks",
                Operation::Restart => "restarted the tasks",
            };
            noted(format!("{by} {did}"), note)
        }
        Event::Signal { name, payload } if payload.is_null() => line("signal", name),
        Event::Signal { name, payload } => line("signal", &format!("{name} {payload}")),
        Event::Fork { from, .. } => line("fork", &format!("of {from}")),
        Event::Refusal(cause) => line("refused", &cause.to_string()),
        Event::Late { tool, .. } => {
            line("late", &format!("an outcome of {tool}, from a worker that had lost the session"))
        }
        Event::Reading(it) => reading(it),
        Event::Throttled { agent } => line("denied", &format!("by the rate of the agent `{agent}`")),
        Event::Attempt(it) => attempt(it).join("\n"),
        Event::Outcome(Outcome::Ok(result)) => line("result", &result.to_string()),
        Event::Outcome(other) => line("result", &json!(other).to_string()),
        Event::Slowed { .. } => line("event", "too many wrong guesses in all sessions"),
        Event::Copied { .. } => line("event", "goes on from a backup or an export"),
        Event::Adopt => line("event", "moves to the current version"),
        Event::Deadline | Event::Open { .. } | Event::Clock(..) | Event::Reserve { .. } => line("event", &word(event)),
    }
}
