//! A workflow's name, then a line for each thing that happens:
//!
//! - `> text` or `> {…}`, an input as in `tests/conversations`;
//! - an [`Event`] as JSON, which can also stand in for a reading or an outcome;
//! - any other bytes, which choose moves.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::LazyLock;

use crate::conversation::Conversation;
use crate::{assert_survives_json, files, lines};
use wf_engine::{After, Command, Event, Fills, Follower, Record, Repair, Session, Turn, Typed};
use wf_lang::Workflow;
use wf_runtime::{Approval, Input, Resolution};

const MAX_NESTING: usize = 32;

/// Where to write each conversation's records, as seeds for the `journal` target.
static JOURNALS: LazyLock<Option<PathBuf>> = LazyLock::new(|| std::env::var_os("WF_FUZZ_JOURNALS").map(PathBuf::from));

fn play(bytes: &[u8]) -> Conversation {
    let mut lines = lines(bytes);
    let mut conversation = Conversation::open(files::workflow(lines.next().unwrap_or_default()));
    for line in lines {
        if let Some(input) = line.strip_prefix(b"> ") {
            conversation.finish_turn();
            if let Some(event) = event(conversation.workflow, input).filter(is_storable) {
                conversation.take(event);
            }
        } else if let Some(event) = serde_json::from_slice(line).ok().filter(is_storable) {
            conversation.take(event);
        } else {
            conversation.play_moves(line);
        }
    }
    conversation.finish_turn();
    conversation
}

/// The conversation's records, as an input for the `journal` target.
pub fn journal(bytes: &[u8]) -> Vec<u8> {
    let line = |record: &Record| serde_json::to_string(record).expect("a record can be written") + "\n";
    play(bytes).records.iter().map(line).collect::<String>().into_bytes()
}

pub fn run(bytes: &[u8]) {
    let (conversation, mut replayed) = (play(bytes), Session::default());
    for (position, record) in (0..).zip(&conversation.records) {
        assert_survives_json(&record.steps);
        Follower::default()
            .replay(conversation.workflow, &mut replayed, record, position)
            .unwrap_or_else(|error| panic!("{error}"));
        Turn::of("session".into(), None, &record.steps);
    }
    if let Some(folder) = &*JOURNALS {
        write_journals(folder, &conversation.records);
    }
}

fn event(workflow: &Workflow, line: &[u8]) -> Option<Event> {
    let (address, parsed) = (Input::address(line), Input::parse::<Input>(line));
    if let Ok(input) = parsed {
        // It leaves out an id that is not valid.
        assert!(address.0.is_none_or(|session| input.session.as_ref() == Some(&session)));
        assert!(address.1.is_none_or(|id| input.id.as_ref() == Some(&id)));
        return Some(from_input(workflow, input));
    }
    if let Ok(Approval { request, approve, by, note, .. }) = Input::parse(line) {
        return Some(Event::Approval { request, approve, by: by.unwrap_or_default(), note });
    }
    if let Ok(Resolution { request, happened, result, by, note, .. }) = Input::parse(line) {
        return Some(Event::Resolution { request, happened, result, by: by.unwrap_or_default(), note });
    }
    let text = str::from_utf8(line).ok().filter(|text| !text.starts_with('{'))?;
    Some(from_input(workflow, Input::text(text)))
}

/// The worker refuses what its journal could not read back, in a check that is private.
fn is_storable(event: &Event) -> bool {
    let text = serde_json::to_string(event).expect("an event can be written");
    text.matches(['[', '{']).count() <= MAX_NESTING && !text.split('"').any(wf_lang::is_reserved_key)
}

/// As the worker does it, in private.
fn from_input(workflow: &Workflow, input: Input) -> Event {
    let (after, facts) = (input.after.map(After::Stated), input.facts.unwrap_or_default());
    if let Some(text) = input.text {
        return Event::Message { text, after, facts, language: input.language };
    }
    let given = input.fill.into_iter().flatten();
    let fill: Fills = given.map(|(slot, value)| (slot.clone(), wf_text::tidy(workflow, &slot, value))).collect();
    let mut commands = match input.start {
        Some(flow) => vec![Command::start(flow, fill, false)],
        None => fill.into_iter().map(|(slot, value)| Command::Fill { slot, value }).collect(),
    };
    let cancel = (input.cancel == Some(true)).then_some(Repair::Cancel);
    commands.extend(cancel.into_iter().chain(input.repair).map(Command::Repair));
    commands.extend(input.label.map(Command::Label).into_iter().chain(input.topic.map(Command::Topic)));
    Event::Typed(Typed { commands, confirm: input.confirm, after, facts, backend: true, language: input.language })
}

/// Each checkpoint with the record after it.
fn write_journals(folder: &std::path::Path, records: &[Record]) {
    for pair in records.windows(2) {
        let first = Record { steps: vec![], ..pair[0].clone() };
        let second =
            Record { checkpoint: pair[1].checkpoint.clone().filter(|_| pair[0] == records[0]), ..pair[1].clone() };
        let text =
            [first, second].map(|it| serde_json::to_string(&it).expect("a record can be written") + "\n").concat();
        let mut name = DefaultHasher::new();
        text.hash(&mut name);
        std::fs::write(folder.join(format!("seed-{:x}", name.finish())), text).expect("the folder can be written to");
    }
}
