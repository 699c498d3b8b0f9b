//! A byte that picks the pending question and the date, then text.

use std::sync::LazyLock;

use crate::conversation::Conversation;
use crate::every_type::{DECLARATIONS, NAMES, fits, table};
use crate::{assert_survives_json, files};
use wf_engine::{Command, Event, Fills, Session, Standing, Typed};
use wf_lang::{Json, Type, Value, Workflow, parse_duration};

/// No user can be asked for a map.
fn slots() -> impl Iterator<Item = &'static (&'static str, &'static str, &'static str)> {
    NAMES.iter().filter(|(_, ty, _)| !ty.starts_with("Map") && *ty != "List<Line>")
}

/// A flow that asks for each slot alone, one that asks for any, one with a choice, and one whose parameters have all types.
static WORKFLOW: LazyLock<Workflow> = LazyLock::new(|| {
    let asking = |slot @ (name, ..): &(&str, &str, &str)| {
        format!(
            r#""ask_{name}": Flow(slots: {{{}}}, states: {{"ask": Ask(slot: {name:?}, say: "?")}}),"#,
            table([slot])
        )
    };
    let alone: String = slots().map(asking).collect();
    let any: String = slots().map(|(name, ..)| format!("([{name:?}], End()),")).collect();
    let (slots, params) = (table(slots()), table(NAMES));
    let text = format!(
        r#"Workflow(format: 1, name: "fuzz", {DECLARATIONS} flows: {{
            {alone}
            "any": Flow(about: "fill in a form", slots: {{{slots}}}, states: {{"ask": Ask(any: [{any}], say: "?")}}),
            "choose": Flow(slots: {{"chosen": "List<Line>"}}, states: {{
                "options": Set(name: "options", type: "List<Line>", to: "[
                    {{name: 'blue lamp', price: 60.0, count: 2, bought: '2026-01-05'}},
                    {{name: 'red lamp', price: 19.99, count: 1, bought: '2025-07-01'}},
                    {{name: 'tent 9212', price: 200.0, count: 1, bought: '2026-03-01'}}]"),
                "ask": Ask(slot: "chosen", from: "options", key: "it.name", say: "?"),
            }}),
            "types": Flow(params: {{{params}}}, states: {{"end": End()}}),
        }})"#
    );
    files::load(text.as_bytes(), &[]).unwrap_or_else(|error| panic!("{error}"))
});

static WAITING: LazyLock<Vec<Session>> = LazyLock::new(|| {
    let waiting = |today: &str, flow: &str| {
        let mut conversation = Conversation::open(&WORKFLOW);
        conversation.take(Event::Clock(0, today.parse().expect("a date")));
        let commands = vec![Command::start(flow.into(), Fills::new(), false)];
        assert!(conversation.take(Event::Typed(Typed { commands, backend: true, ..Typed::default() })));
        conversation.session
    };
    let flows = WORKFLOW.flows.keys().filter(|flow| ***flow != *"types");
    let at_the_edges = ["0000-01-01", "9999-12-31", "2024-02-29"].map(|today| waiting(today, "ask_day"));
    flows.map(|flow| waiting("2026-03-10", flow)).chain(at_the_edges).collect()
});

pub fn run(bytes: &[u8]) {
    let Some((question, text)) = bytes.split_first() else { return };
    let text = String::from_utf8_lossy(text);
    read(WAITING[usize::from(*question) % WAITING.len()].clone(), &text);
    tidy(&text);
    for json in [Some(Json::from(&*text)), text.parse().ok()].iter().flatten() {
        WORKFLOW.flows["types"].params.values().for_each(|param| decode(&param.ty, json));
    }
    if let Some(seconds) = parse_duration(&text) {
        assert_eq!(Value::Duration(seconds).to_json().as_str().and_then(parse_duration), Some(seconds));
    }
}

fn read(session: Session, text: &str) {
    let mut conversation = Conversation::resume(&WORKFLOW, session, Standing::default());
    conversation.take(Event::message(text));
    conversation.finish_turn();
    assert_survives_json(&conversation.records.first().expect("a reply").steps);
}

fn tidy(text: &str) {
    for slot in ["email", "code", "price"] {
        let tidied = wf_text::tidy(&WORKFLOW, slot, text.into());
        let ty = &WORKFLOW.flows["any"].slots[slot].ty;
        assert!(tidied == text || ty.decode(&text.into()).is_err(), "a valid {slot} became {tidied}");
        decode(ty, &tidied);
    }
}

fn decode(ty: &Type, json: &Json) {
    match ty.decode(json) {
        Ok(value) => {
            assert!(fits(ty, &value, WORKFLOW.currency), "{json} as {ty} gave {value:?}");
            assert_eq!(ty.decode(&value.to_json()).as_ref(), Ok(&value), "{json} as {ty}");
            assert_survives_json(&value);
            assert_survives_json(&value.to_json());
            value.display(WORKFLOW.currency);
        }
        Err(mismatch) => drop(mismatch.to_string()),
    }
}
