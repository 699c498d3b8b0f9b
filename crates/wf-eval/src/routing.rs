//! Where a worker would send a text that opens a session.

use jiff::Timestamp;
use wf_engine::{Command, Event, Menu, Reading, Rejection, Repair, Session, step};
use wf_lang::{Caller, Workflow};
use wf_model::Reader;

use crate::{Answer, Choice, Usage};

/// The labels that [`route`] can give: the flows that users may start, and the `faq` entries.
pub fn routes(workflow: &Workflow) -> Vec<String> {
    let flows = workflow.flows.values().filter(|flow| flow.callers.contains(&Caller::User)).map(|flow| &flow.name);
    flows.chain(workflow.topics.keys()).map(ToString::to_string).collect()
}

/// Reads a text as the first message of a new session. No flow runs, so no tool is called.
pub async fn route(reader: &Reader, workflow: &Workflow, text: &str) -> Result<Answer, Rejection> {
    let (mut session, now) = (Session::default(), Timestamp::now());
    for event in [
        Event::Open { nonce: "eval".into() },
        Event::Clock(now.as_millisecond(), workflow.time_zone.to_datetime(now).date()),
        Event::Message { text: text.into(), after: None, facts: Default::default() },
    ] {
        step(workflow, &mut session, &event)?;
    }
    let menu = Menu::of(workflow, &session).ok_or(Rejection::OutOfTurn)?;
    let (reading, best_guess) = reader.read_and_guess(&menu).await;
    Ok(Answer {
        choice: choice(&reading),
        best_guess: best_guess.map(|it| it.to_string()),
        usage: Usage::free(u64::from(reading.reader != "parsers")),
        reader: reading.reader,
    })
}

fn choice(reading: &Reading) -> Choice {
    let (mut labels, mut offer) = (Vec::new(), None);
    for command in &reading.commands {
        match command {
            // The engine then hands the session over, and carries out nothing else.
            Command::Repair(Repair::Person) => return Choice::Nothing,
            Command::Start { flow: name, .. } | Command::Topic(name) => labels.push(name.to_string()),
            Command::Clarify { flows, .. } => offer = Some(flows.iter().map(ToString::to_string).collect()),
            _ => {}
        }
    }
    labels.sort();
    labels.dedup();
    match labels.len() {
        0 => offer.map_or(Choice::Nothing, Choice::Clarify),
        1 => Choice::Label(labels.remove(0)),
        _ => Choice::Several(labels),
    }
}
