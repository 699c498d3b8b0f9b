//! Repairs that meet an operator, an unknown outcome or a new version of the workflow.

use serde_json::json;
use wf_engine::{Command, Effect, Event, Kind, Outcome, Repair, Session, Step, Turn, Typed, step};
use wf_lang::{Json, Workflow};

const WORKFLOW: &str = r#"Workflow(
    format: 1, name: "cases",
    tools: {
        "balance": Read(args: {"account": "Int"}, returns: "Int"),
        "pay": Write(args: {"n": "Int"}),
        "blind": Write(consent: [Nobody]),
    },
    session: {"balance": "Int?", "nickname": "Text?"},
    flows: {
        "big": Flow(about: "pay", slots: {"pin": "Int"}, states: {
            "confirm": Confirm(call: "pay", say: "Pay?"),
            "approve": Approve(call: "pay", role: "lead", say: "Wait."),
            "login": Run(flow: "login"),
            "pay": Call(tool: "pay", args: {"n": "1"}),
        }),
        "login": Flow(about: "log in", slots: {"pin": "Int"}, states: {
            "pin": Ask(slot: "pin", say: "Pin?"),
            "right": Branch(cases: [("pin == 7", End())]),
            "wrong": Retry(clear: ["pin"], next: Go("pin"), counter: "pins", times: 0, exhausted: End(outcome: "locked")),
        }),
        "park": Flow(about: "park", slots: {"n": "Int"}, states: {"n": Ask(slot: "n", say: "N?")}),
        "blind": Flow(about: "write", states: {"blind": Call(tool: "blind")}),
        "load": Flow(callers: [Flow], states: {"read": Call(tool: "balance", args: {"account": "1"}, into: "balance")}),
        "show": Flow(about: "show", requires: {"balance != none": "load"}, states: {"end": End(say: "{{ balance }} {{ nickname | default('-') }}")}),
        "name": Flow(about: "name", slots: {"name": "Text"}, states: {"ask": Ask(slot: "name", say: "Name?"), "set": Set(name: "nickname", to: "name")}),
        "twice": Flow(about: "pay twice", requires: {"balance != none": "load"}, states: {
            "first": Confirm(call: "one", say: "One?"),
            "second": Confirm(call: "all", say: "And {{ balance }}?"),
            "one": Call(tool: "pay", args: {"n": "1"}),
            "all": Call(tool: "pay", args: {"n": "balance"}),
        }),
    },
)"#;

struct Chat {
    workflow: Workflow,
    session: Session,
    /// Each payment lowers it.
    balance: i64,
}

fn load(text: &str) -> Workflow {
    wf_lang::load("cases.ron", text.as_bytes(), &mut |_| Err("no files".into()))
        .unwrap_or_else(|error| panic!("{error}"))
}

impl Chat {
    fn new() -> Self {
        let mut chat = Self { workflow: load(WORKFLOW), session: Session::default(), balance: 50 };
        step(&chat.workflow, &mut chat.session, &Event::Open { nonce: "nonce".into() }).unwrap();
        chat
    }

    fn turn(&mut self, mut event: Event) -> Turn {
        let mut steps = Vec::new();
        loop {
            let effects = step(&self.workflow, &mut self.session, &event).unwrap();
            steps.push(Step(event, effects.clone()));
            let Some(Effect::Call(call)) = effects.last() else { return Turn::of("s".into(), None, &steps) };
            self.balance -= i64::from(&*call.tool == "pay");
            event = Event::Outcome(if &*call.tool == "blind" {
                Outcome::Lost("timeout".into())
            } else {
                Outcome::Ok(json!(self.balance))
            });
        }
    }

    fn send(&mut self, command: Command) -> Turn {
        self.turn(Event::Typed(Typed { commands: vec![command], ..Typed::default() }))
    }

    fn start(&mut self, flow: &str, fill: Json) -> Turn {
        self.send(Command::start(flow.into(), serde_json::from_value(fill).unwrap(), false))
    }

    fn confirm(&mut self) -> Turn {
        self.turn(Event::Typed(Typed { confirm: Some(true), ..Typed::default() }))
    }
}

#[test]
fn cancelling_reaches_the_task_beneath_an_unknown_outcome() {
    let mut chat = Chat::new();
    chat.start("big", json!({}));
    chat.confirm();
    assert_eq!(chat.start("blind", json!({})).requests.len(), 2);
    assert_eq!(chat.send(Command::Repair(Repair::Cancel)).requests.len(), 2);
    let turn = chat.send(Command::Repair(Repair::Cancel));
    assert_eq!(turn.requests.iter().map(|it| it.kind).collect::<Vec<_>>(), [Kind::Operator]);
    assert!(
        turn.say.iter().any(|it| it.contains("withdrawn"))
            && !turn.say.iter().any(|it| it.contains("Nothing was changed"))
    );
}

#[test]
fn an_approval_gives_no_guess_after_the_counter_is_spent() {
    let mut chat = Chat::new();
    chat.start("big", json!({}));
    let request = chat.confirm().expects.request.unwrap();
    chat.start("park", json!({}));
    chat.start("login", json!({"pin": 1}));
    let turn = chat.turn(Event::Approval { request, approve: true, by: "lead".into(), note: None });
    assert_eq!((turn.expects.kind, turn.calls), (Kind::Person, Some(vec![])));
}

#[test]
fn a_write_is_not_made_with_an_argument_that_an_earlier_write_changed() {
    let mut chat = Chat::new();
    chat.start("twice", json!({}));
    assert_eq!(chat.confirm().say, ["And 50?"]);
    let turn = chat.confirm();
    assert_eq!(turn.calls.unwrap().iter().filter(|it| &*it.tool == "pay").count(), 1);
    assert_eq!(turn.faults, ["twice.all: an argument has changed since the consent"]);
}

#[test]
fn a_new_version_keeps_no_read_that_it_cannot_repeat_and_makes_no_fact_of_what_was_said() {
    let mut chat = Chat::new();
    chat.start("name", json!({"name": "Bo"}));
    assert_eq!(chat.start("show", json!({})).say, ["50 Bo"]);
    let edited =
        WORKFLOW.replace("\"account\"", "\"number\"").replace(r#""nickname": "Text?""#, r#""nickname": "fact Text?""#);
    (chat.workflow, chat.balance) = (load(&edited.replace(r#"to: "name""#, r#"to: "'guest'""#)), 40);
    step(&chat.workflow, &mut chat.session, &Event::Adopt).unwrap();
    let turn = chat.start("show", json!({}));
    assert_eq!((turn.say, turn.calls.unwrap()[0].args.clone()), (vec!["40 -".to_owned()], json!({"number": 1})));
}

impl Chat {
    fn alter_checkpoint(&mut self, alter: impl FnOnce(&mut Json)) {
        let mut checkpoint = serde_json::to_value(&self.session).unwrap();
        alter(&mut checkpoint);
        self.session = serde_json::from_value(checkpoint).unwrap();
    }
}

#[test]
fn a_checkpoint_with_full_counters_overflows_nothing_and_reuses_no_key() {
    let mut chat = Chat::new();
    chat.alter_checkpoint(|session| {
        for counter in ["/turn", "/ids/writes", "/ids/requests"] {
            *session.pointer_mut(counter).unwrap() = json!(u64::MAX);
        }
    });
    let turn = chat.start("blind", json!({}));
    assert_eq!((turn.turn, turn.calls, turn.faults.len()), (u64::MAX, Some(vec![]), 1));
}

#[test]
fn a_checkpoint_that_repeats_a_missing_round_goes_on() {
    let mut chat = Chat::new();
    chat.start("park", json!({}));
    chat.alter_checkpoint(|session| session["tasks"][0]["since"]["inputs"]["cursor"] = json!({"before": 5}));
    assert_eq!(chat.send(Command::Repair(Repair::Repeat)).say.last().unwrap(), "N?");
}
