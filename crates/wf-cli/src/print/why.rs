//! The reasons for each step.

use wf_engine::Effect;
use wf_history::{Guard, Passage, ReasonedStep, Reasons};

use super::event::event;
use super::{line, time};

fn guard(guard: &Guard) -> String {
    let verdict = guard.holds.map_or("failed".into(), |holds| holds.to_string());
    let rule = guard.rule.as_ref().map(|name| format!("rule \"{name}\": ")).unwrap_or_default();
    let values = guard.values.iter().map(|(name, value)| format!("\n  {name} = {value}")).collect::<String>();
    line(&format!("  {verdict}"), &format!("{rule}{}{values}", guard.guard))
}

fn passage(passage: &Passage) -> impl Iterator<Item = String> {
    let way = match (&passage.edge_label, &passage.to_title) {
        (Some(edge), Some(to)) => format!(", by {edge} to {to}"),
        (Some(edge), None) => format!(", by {edge}"),
        _ => String::new(),
    };
    [line("state", &format!("{}.{}{way}", passage.flow, passage.title))]
        .into_iter()
        .chain(passage.guards.iter().map(guard))
}

fn effect(effect: &Effect) -> Option<String> {
    Some(match effect {
        Effect::Say(text) => line("wf", text),
        Effect::Call(call) => line("call", &format!("{} {}", call.tool, call.args)),
        Effect::Ended(ended) => line("ended", &format!("{}: {}", ended.flow, ended.outcome)),
        Effect::Handoff(summary) => line("handoff", summary),
        Effect::Fault(cause) => line("fault", &cause.to_string()),
        Effect::Denied(denial) => line("denied", &denial.to_string()),
        Effect::Show(_) | Effect::Understand | Effect::Settled(_) | Effect::Reply(_) => return None,
    })
}

fn step(step: &ReasonedStep) -> impl Iterator<Item = String> {
    [event(&step.event)]
        .into_iter()
        .chain(step.states.iter().flat_map(passage))
        .chain(step.effects.iter().filter_map(effect))
}

pub(crate) fn reasons(reasons: &Reasons) -> String {
    let turns = reasons.turns.iter().map(|turn| {
        let head = format!("turn {}  {}", turn.turn, turn.at.map(time).unwrap_or_default());
        [head].into_iter().chain(turn.steps.iter().flat_map(step)).collect::<Vec<_>>().join("\n")
    });
    let end = reasons.diverges_at.map(|turn| format!("From turn {turn} the session does not replay; see `wf replay`."));
    turns.chain(end).collect::<Vec<_>>().join("\n\n")
}
