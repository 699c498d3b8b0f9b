//! An operator cancels, restarts or forks.

use jiff::civil::date;
use serde_json::json;
use wf_engine::{Command, Effect, Event, Ground, Kind, Operation, Outcome, Session, Step, Turn, Typed, step};
use wf_lang::{Json, Workflow};

const WORKFLOW: &str = r#"Workflow(
    format: 1, name: "operations",
    tools: {"pay": Write(args: {"n": "Int"}), "blind": Write(consent: [Nobody])},
    signals: {"go": Signal(payload: "Int")},
    flows: {
        "pay": Flow(about: "pay", slots: {"n": "Int"}, states: {
            "n": Ask(slot: "n", say: "How much?"),
            "confirm": Confirm(call: "pay", say: "Pay {{ n }}?"),
            "approve": Approve(call: "pay", role: "lead", say: "Wait."),
            "pay": Call(tool: "pay", args: {"n": "n"}),
            "thanks": Listen(labels: {"bye": (["bye"], End())}),
        }),
        "later": Flow(about: "pay later", states: {
            "confirm": Confirm(call: "pay", say: "Later?"),
            "first": Wait(signal: "go"),
            "second": Wait(signal: "go"),
            "pay": Call(tool: "pay", args: {"n": "1"}),
        }),
        "blind": Flow(about: "write", states: {"blind": Call(tool: "blind")}),
        "city": Flow(callers: [Flow], returns: "Text", slots: {"city": "Text"}, states: {
            "ask": Ask(slot: "city", say: "City?"), "end": End(result: "city"),
        }),
        "trip": Flow(about: "travel", slots: {"seats": "Int"}, states: {
            "from": Run(flow: "city", into: "origin"),
            "to": Run(flow: "city", into: "goal"),
            "seats": Ask(slot: "seats", say: "{{ origin }} to {{ goal }}, asked on {{ started }}?"),
        }),
        "job": Flow(params: {"key": "Text"}, states: {"hold": Wait(signal: "go", say: "Job {{ key }}.")}),
    },
)"#;

#[derive(Clone)]
struct Desk {
    workflow: std::rc::Rc<Workflow>,
    session: Session,
}

fn act(operation: Operation) -> Event {
    Event::Operation { operation, by: "dee".into(), note: None }
}

fn typed(command: Command) -> Event {
    Event::Typed(Typed { commands: vec![command], backend: true, ..Typed::default() })
}

fn start(flow: &str, fill: Json) -> Event {
    typed(Command::start(flow.into(), serde_json::from_value(fill).unwrap(), false))
}

fn fill(slot: &str, value: Json) -> Event {
    typed(Command::Fill { slot: slot.into(), value })
}

fn yes() -> Event {
    Event::Typed(Typed { confirm: Some(true), ..Typed::default() })
}

fn approval(turn: &Turn) -> Event {
    Event::Approval { request: turn.requests[0].id.clone(), approve: true, by: "dee".into(), note: None }
}

fn go() -> Event {
    Event::Signal { name: "go".into(), payload: json!(1) }
}

fn fork() -> Event {
    Event::Fork { from: "original".into(), nonce: "forked".into() }
}

fn outcomes(turn: &Turn) -> Vec<&str> {
    turn.ended.iter().map(|it| &*it.outcome).collect()
}

fn edited(from: &str, to: &str) -> std::rc::Rc<Workflow> {
    assert!(WORKFLOW.contains(from), "no `{from}`");
    let workflow =
        wf_lang::load("operations.ron", WORKFLOW.replace(from, to).as_bytes(), &mut |_| Err("no files".into()));
    workflow.unwrap_or_else(|error| panic!("{error}")).into()
}

impl Desk {
    fn after(events: impl IntoIterator<Item = Event>) -> (Self, Turn) {
        let mut desk = Self { workflow: edited("", ""), session: Session::default() };
        let opening = [Event::Open { nonce: "origin".into() }, Event::Clock(0, date(2026, 1, 1))];
        let last = opening.into_iter().chain(events).map(|event| desk.turn(event)).last().unwrap();
        (desk, last)
    }

    /// `blind` loses its answer.
    fn turn(&mut self, event: Event) -> Turn {
        let (mut steps, mut next) = (Vec::new(), Some(event));
        while let Some(event) = next {
            let effects = step(&self.workflow, &mut self.session, &event).unwrap();
            next = match effects.last() {
                Some(Effect::Call(call)) if &*call.tool == "blind" => Some(Event::Outcome(Outcome::Lost("?".into()))),
                Some(Effect::Call(_)) => Some(Event::Outcome(Outcome::Ok(Json::Null))),
                _ => None,
            };
            steps.push(Step(event, effects));
        }
        Turn::of("s".into(), None, &steps)
    }

    #[track_caller]
    fn refuses(&mut self, event: Event, cause: &str) {
        let before = self.session.clone();
        let rejection = step(&self.workflow, &mut self.session, &event).unwrap_err().to_string();
        assert!(rejection.contains(cause), "{rejection}");
        assert_eq!(self.session, before);
    }
}

#[test]
fn cancel_ends_every_task_with_its_requests_and_deadlines() {
    let (mut desk, asked) = Desk::after([start("later", json!({})), yes(), start("pay", json!({"n": 5})), yes()]);
    let turn = desk.turn(act(Operation::Cancel));
    assert_eq!((outcomes(&turn), desk.session.deadline()), (vec!["stopped"; 2], None));
    assert_eq!(turn.say[2..], ["I've withdrawn the request for approval.", "Nothing was changed."]);
    desk.refuses(approval(&asked), "not pending");
    desk.refuses(act(Operation::Cancel), "no task");
    desk.refuses(act(Operation::Restart), "no task");
}

#[test]
fn cancel_leaves_an_unknown_outcome_to_be_settled() {
    let (mut desk, turn) = Desk::after([start("blind", json!({})), act(Operation::Cancel)]);
    assert!(turn.ended.is_empty() && !turn.say.concat().contains("Nothing was changed"));
    let request = turn.requests[0].id.clone();
    let turn =
        desk.turn(Event::Resolution { request, happened: true, result: Json::Null, by: "dee".into(), note: None });
    assert_eq!((outcomes(&turn), &*turn.say[0]), (vec!["cancelled"], "I have already run blind."));
}

#[test]
fn a_restart_keeps_the_answers_that_fit_and_no_consent() {
    let (waiting, asked) = Desk::after([start("pay", json!({"n": 500})), yes()]);
    let restart = |from, to| {
        let mut desk = Desk { workflow: edited(from, to), ..waiting.clone() };
        let turn = desk.turn(act(Operation::Restart));
        desk.refuses(approval(&asked), "not pending");
        turn
    };
    let turn = restart(
        r#""confirm": Confirm(call: "pay", say: "Pay"#,
        r#""new": Say(say: "New."), "sure": Confirm(call: "pay", say: "Pay"#,
    );
    assert_eq!((outcomes(&turn), &turn.say[1..]), (vec!["restarted"], &["New.".to_owned(), "Pay 500?".to_owned()][..]));
    assert_eq!(
        restart(
            r#"slots: {"n": "Int"}, states: {
            "n": Ask(slot: "n","#,
            r#"slots: {"n": "Date"}, states: {"ask": Ask(slot: "n", say: "When?")}),
        "old": Flow(slots: {"n": "Int"}, states: {"n": Ask(slot: "n","#
        )
        .say[1],
        "When?"
    );
    let turn = restart(
        r#""confirm": Confirm(call: "pay", say: "Pay"#,
        r#""small": Require(that: "n < 99", otherwise: End(outcome: "large")), "confirm": Confirm(call: "pay", say: "Pay"#,
    );
    assert_eq!(outcomes(&turn), ["restarted", "large"]);
}

#[test]
fn a_task_that_has_acted_or_no_longer_fits_is_not_restarted() {
    let (mut desk, asked) = Desk::after([start("pay", json!({"n": 5})), yes()]);
    desk.turn(approval(&asked));
    desk.refuses(act(Operation::Restart), "it has made a write");
    Desk::after([start("later", json!({})), yes(), go()]).0.refuses(act(Operation::Restart), "passed a `Wait`");
    Desk::after([start("blind", json!({}))]).0.refuses(act(Operation::Restart), "it has made a write");
    let (mut desk, _) = Desk::after([start("job", json!({"key": "k"}))]);
    assert_eq!(desk.turn(act(Operation::Restart)).say[1], "Job k.");
    for (from, to, cause) in [
        (r#""job": Flow("#, r#""chore": Flow("#, "cannot start that flow"),
        (r#""key": "Text""#, r#""key": "Int""#, "its `key` no longer fits"),
        (r#""key": "Text""#, r#""key": "fact Text""#, "its `key` no longer fits"),
        (r#""key": "Text""#, r#""key": "Text", "more": "Int""#, "needs `more`"),
    ] {
        Desk { workflow: edited(from, to), ..desk.clone() }.refuses(act(Operation::Restart), cause);
    }
}

#[test]
fn a_restart_gives_no_sub_flow_the_answer_of_another() {
    let (mut desk, _) = Desk::after([start("trip", json!({"city": "Oslo"})), act(Operation::Restart)]);
    assert_eq!(desk.turn(fill("city", json!("Rome"))).say, ["Oslo to Rome, asked on 2026-01-01?"]);
    desk.turn(act(Operation::Restart));
    desk.turn(fill("city", json!("Oslo")));
    assert_eq!(desk.turn(fill("city", json!("Rome"))).say, ["Oslo to Rome, asked on 2026-01-01?"]);
}

#[test]
fn a_suspended_task_keeps_the_day_on_which_it_began() {
    let trip = [start("trip", json!({"city": "Oslo"})), start("pay", json!({}))];
    let later = [Event::Clock(1, date(2026, 2, 2)), act(Operation::Restart)];
    let (mut desk, _) = Desk::after(trip.into_iter().chain(later));
    desk.turn(typed(Command::Repair(wf_engine::Repair::Cancel)));
    assert_eq!(desk.turn(fill("city", json!("Rome"))).say, ["Oslo to Rome, asked on 2026-01-01?"]);
}

#[test]
fn a_fork_asks_for_consent_and_approval_again_and_sends_no_write() {
    let (mut desk, original) = Desk::after([start("pay", json!({"n": 5})), yes()]);
    let turn = desk.turn(fork());
    assert_eq!((turn.expects.kind, turn.requests.len()), (Kind::Confirm, 0));
    assert_eq!(desk.session.ancestors(), ["original".into()]);
    let asked = desk.turn(yes());
    desk.refuses(approval(&original), "not pending");
    let turn = desk.turn(approval(&asked));
    assert_eq!((outcomes(&turn), &turn.denied[0].ground), (vec!["not_sent"], &Ground::Fork));
    assert!(turn.say[0].ends_with(r#"would now call pay {"n":5}."#) && turn.calls == Some(vec![]));
    assert_eq!(desk.turn(start("blind", json!({}))).calls, Some(vec![]));
}

#[test]
fn a_fork_inherits_no_consent_from_before_a_wait() {
    assert_eq!(Desk::after([start("later", json!({})), yes(), fork()]).1.say, ["Later?"]);
    let (_, turn) = Desk::after([start("later", json!({})), yes(), go(), fork(), go()]);
    assert_eq!((turn.faults, turn.calls), (vec!["later.pay: the write has no consent".into()], Some(vec![])));
}

#[test]
fn a_late_refusal_is_a_turn_that_repeats_the_question_for_consent() {
    let (mut desk, turn) = Desk::after([start("pay", json!({"n": 5})), Event::Refusal("no such slot".into())]);
    assert_eq!((turn.turn, turn.say.len(), turn.refused.as_deref()), (2, 1, Some("no such slot")));
    assert_eq!(desk.turn(yes()).expects.kind, Kind::Approval);
}
