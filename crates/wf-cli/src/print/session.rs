//! A session's turns.

use wf_engine::{Kind, Request};
use wf_runtime::{Exchange, History, Replay, Summary, Turn};

use super::event::{attempt, event, reading, usage};
use super::{count, line, place, plain, time, word};

fn deadline(millis: Option<i64>) -> Option<String> {
    jiff::Timestamp::from_millisecond(millis?).ok().map(time)
}

pub(crate) fn called(request: &Request) -> String {
    plain(&format!("{} {}", request.tool, request.args))
}

pub(crate) fn request(request: &Request) -> String {
    let deadline = deadline(request.deadline).unwrap_or_default();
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

pub(crate) fn turn(turn: &Turn) -> Vec<String> {
    let calls = turn.calls.iter().flatten().map(|call| {
        if call.in_flight {
            return line("call", &format!("{} {} is under way", call.tool, call.args));
        }
        let outcome = call.error.clone().unwrap_or_else(|| call.result.to_string());
        line("call", &format!("{} {} -> {}: {outcome}", call.tool, call.args, word(call.outcome)))
    });
    let mut lines: Vec<String> = calls.collect();
    lines.extend(turn.faults.iter().map(|fault| line("fault", fault)));
    lines.extend(turn.denied.iter().map(|denial| line("denied", &denial.to_string())));
    lines.extend(turn.say.iter().map(|text| line(if turn.from_person { "person" } else { "wf" }, text)));
    lines.extend(turn.data.iter().map(|data| line("shows", &data.to_string())));
    lines.extend(turn.ended.iter().map(|ended| line("ended", &format!("{}: {}", ended.flow, ended.outcome))));
    lines.extend(turn.handoff.iter().map(|summary| line("handoff", summary)));
    let signal = turn.expects.signal.as_ref().map(|name| format!(" {name}")).unwrap_or_default();
    let until = deadline(turn.expects.deadline).map(|time| format!(", until {time}")).unwrap_or_default();
    let waits = |place| line("waits", &format!("at {place} ({}{signal}{until})", word(turn.expects.kind)));
    lines.extend(place(turn.flow.as_deref(), turn.state.as_deref()).map(waits));
    lines
}

fn exchange(exchange: &Exchange) -> String {
    let mut lines = vec![format!("turn {}  {}", exchange.turn.turn, exchange.at.map(time).unwrap_or_default())];
    lines.extend(exchange.input.as_ref().map(event));
    lines.extend(exchange.turn.models.iter().flat_map(attempt));
    lines.extend(exchange.readings.iter().map(reading));
    lines.extend(turn(&exchange.turn));
    lines.join("\n")
}

pub(crate) fn history(history: &History) -> String {
    let Summary { session, workflow, version, status, requests, fork_of, .. } = &history.summary;
    let head = format!("session {}: {}, version {}, {}", plain(session), word(workflow), word(version), word(status));
    let head = fork_of.as_ref().map_or(head.clone(), |original| format!("{head}, a fork of {}", plain(original)));
    let used = Some(history.used).filter(|it| it.calls > 0);
    let head =
        used.map_or(head.clone(), |it| format!("{head}\n{}: {}", count(it.calls as usize, "LLM call"), usage(it)));
    let pending = requests.iter().map(|it| format!("pending {}", request(it)));
    let pending =
        pending.chain(history.handoff.iter().map(|summary| format!("with a person\n{}", line("summary", summary))));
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
