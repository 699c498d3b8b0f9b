//! Every run of one task of a generated program, on the real engine: each answer, decision and tool result.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use serde_json::json;
use wf_engine::{
    Command, Denial, Effect, Event, Ground, Kind, Menu, Outcome, Question, Reading, Rejection, Repair, Session,
    Standing, Typed, Visit, step_traced,
};
use wf_lang::{Action, Json, Name, Workflow};

/// Beyond this many, the execution is not exhaustive. What it did is still checked.
const MAX_EVENTS: usize = 4_000;

#[derive(Default)]
pub(super) struct Happened {
    pub(super) visits: BTreeSet<Visit>,
    /// Tools and conditions.
    pub(super) broken: BTreeSet<(Name, Name)>,
    pub(super) writes: u64,
    pub(super) is_complete: bool,
}

fn typed(commands: Vec<Command>, confirm: Option<bool>) -> Event {
    Event::Typed(Typed { commands, confirm, ..Typed::default() })
}

fn items() -> impl Iterator<Item = Json> + Clone {
    (0..6).map(|at| json!({"id": at / 2, "ok": at % 2 == 0}))
}

/// All items, and all lists of up to one. Of the lists of two, each item is in two.
fn outcomes(tool: &str) -> Vec<Event> {
    let pairs = items().zip(items().cycle().skip(3)).map(|(first, second)| json!([first, second]));
    let results = match tool {
        "look" => items().collect(),
        "list" => [json!([])].into_iter().chain(items().map(|it| json!([it]))).chain(pairs).collect(),
        _ => vec![Json::Null],
    };
    let failures = [Outcome::Refused(String::new()), Outcome::Failed(String::new())];
    results.into_iter().map(Outcome::Ok).chain(failures).map(Event::Outcome).collect()
}

fn readings(workflow: &Workflow, session: &Session) -> Vec<Event> {
    let fill = |slot: &'static str| {
        (0..4).map(move |it| (it < 3).then(|| Command::Fill { slot: slot.into(), value: json!(it) }))
    };
    let all: Vec<Vec<Command>> = match Menu::of(workflow, session).unwrap().question {
        Question::Extraction(state) if state.slots.len() == 1 => fill("y").map(Vec::from_iter).collect(),
        Question::Extraction(_) => {
            fill("x").flat_map(|x| fill("y").map(move |y| x.iter().cloned().chain(y).collect())).collect()
        }
        Question::Composition { .. } => vec![vec![], vec![Command::Text("two".into())]],
        _ => vec![vec![]],
    };
    all.into_iter().map(|commands| Event::Reading(Reading { commands, ..Reading::default() })).collect()
}

fn inputs(workflow: &Workflow, session: &Session, standing: &Standing) -> Vec<Event> {
    let Some((flow, state)) = standing.flow.as_ref().zip(standing.state.as_ref()) else { return vec![] };
    let state = workflow.flows[flow].states.iter().find(|it| it.name == *state).unwrap();
    let fill = |slot: &str, value: Json| Command::Fill { slot: slot.into(), value };
    let each = |slot: &'static str| (0..3).map(move |value| fill(slot, json!(value)));
    let unclear = Event::message("?");
    let expects = &standing.expects;
    let commands: Vec<Vec<Command>> = match (expects.kind, &state.action) {
        (Kind::Approval, _) => {
            let request = expects.request.clone().unwrap();
            let decided =
                |approve| Event::Approval { request: request.clone(), approve, by: String::new(), note: None };
            return vec![
                decided(true),
                decided(false),
                Event::Clock(session.deadline().unwrap(), jiff::civil::Date::ZERO),
            ];
        }
        (Kind::Signal, _) => {
            let signals = expects
                .signal
                .iter()
                .flat_map(|name| items().map(|payload| Event::Signal { name: name.clone(), payload }));
            return signals.chain([Event::Clock(session.deadline().unwrap(), jiff::civil::Date::ZERO)]).collect();
        }
        (Kind::Confirm, _) => return vec![typed(vec![], Some(true)), typed(vec![], Some(false)), unclear],
        (_, Action::Listen(_)) => {
            let both = each("y").flat_map(|y| each("x").map(move |x| vec![y.clone(), x]));
            each("x").chain(each("y")).chain([Command::Label("on".into())]).map(|it| vec![it]).chain(both).collect()
        }
        (Kind::Slot, Action::Ask(ask)) if ask.form.asks_for("form") => {
            let fields = each("form.id").chain([fill("form.ok", json!(true)), fill("form.ok", json!(false))]);
            let whole = items().filter(|_| !expects.options.is_empty()).map(|item| fill("form", item));
            fields.chain(whole).map(|it| vec![it]).collect()
        }
        (Kind::Slot, _) => {
            let chosen = (0..3).map(|id| fill("pick", json!(id))).filter(|_| !expects.options.is_empty());
            let slots = ["x", "y"]
                .into_iter()
                .filter(|slot| matches!(&state.action, Action::Ask(it) if it.form.asks_for(slot)));
            slots.flat_map(each).chain(chosen).chain([Command::Repair(Repair::Skip)]).map(|it| vec![it]).collect()
        }
        _ => return vec![],
    };
    commands.into_iter().map(|commands| typed(commands, None)).chain([unclear]).collect()
}

/// What a session's future depends on, when no answer is corrected.
fn essence(workflow: &Workflow, session: &Session) -> String {
    let mut all = json!(session);
    let mut task = all["tasks"][0].take();
    for (depth, (flow, state)) in session.places().enumerate() {
        // A block's first state is `b` and its number, and no block reads these names before it has set them.
        if workflow.flows[flow].state(state).unwrap().name.starts_with(['b', 'w']) {
            let vars = task["position"]["frames"][depth]["vars"].as_object_mut().unwrap();
            vars.retain(|name, _| !matches!(&**name, "xs" | "got" | "out" | "outs" | "words"));
        }
    }
    let (position, answers) = (&task["position"], &task["answers"]);
    let parts = [&position["frames"], &position["evidence"], &task["retries"], &answers["latest"], &answers["early"]];
    json!([parts, task["deeds"]["undo"], all["values"], all["counts"]["counters"]]).to_string()
}

/// A user who takes back what has just been written, once for each write that can be taken back.
fn after_the_end(session: &Session, standing: &Standing, seen: &mut FxHashSet<String>) -> Vec<Event> {
    if standing.expects.kind == Kind::Choice {
        return vec![typed(vec![], Some(true))];
    }
    let all = json!(session);
    let params = &all["past"]["finished"]["deeds"]["undo"]["params"];
    if params.is_null() || !seen.insert(format!("undo {params} {}", all["values"])) {
        return vec![];
    }
    vec![typed(vec![Command::Repair(Repair::Cancel)], None)]
}

pub(super) fn run(workflow: &Workflow) -> Happened {
    let (mut happened, mut seen, mut visits) = (Happened::default(), FxHashSet::default(), Vec::new());
    let mut opened = Session::default();
    step_traced(workflow, &mut opened, &Event::Open { nonce: "n".into() }, &mut visits).unwrap();
    let mut starts = vec![json!({})];
    let given = workflow.flows["main"].params.keys().chain(workflow.session.keys().filter(|it| &***it != "held"));
    for name in given {
        let with = |facts: &Json, value: i64| {
            let mut facts = facts.clone();
            facts[&**name] = if &**name == "f" && value == 0 { Json::Null } else { json!(value) };
            facts
        };
        starts = starts.iter().flat_map(|facts| (0..3).map(|value| with(facts, value))).collect();
    }
    let start = |facts: Json| {
        let commands = vec![Command::start("main".into(), [].into(), false)];
        let facts = serde_json::from_value(facts).unwrap();
        (opened.clone(), Event::Typed(Typed { commands, facts, backend: true, ..Typed::default() }))
    };
    let mut open: std::collections::VecDeque<_> = starts.into_iter().map(start).collect();
    for _ in 0..MAX_EVENTS {
        let Some((mut session, event)) = open.pop_front() else { break };
        let effects = match step_traced(workflow, &mut session, &event, &mut visits) {
            // It has tried every id, to find those that are unlisted.
            Err(Rejection::InvalidValue(_)) => continue,
            effects => effects.unwrap(),
        };
        happened.visits.extend(visits.drain(..));
        for effect in &effects {
            if let Effect::Denied(Denial { target, ground: Ground::Rule(name), .. }) = effect {
                happened.broken.insert((target.clone(), name.clone()));
            }
        }
        let next = match effects.last() {
            None => vec![Event::Deadline],
            Some(Effect::Understand) if !seen.insert(format!("reading {}", essence(workflow, &session))) => vec![],
            Some(Effect::Understand) => readings(workflow, &session),
            Some(Effect::Reply(standing)) if standing.flow.is_none() => after_the_end(&session, standing, &mut seen),
            Some(_) if !seen.insert(essence(workflow, &session)) => vec![],
            Some(Effect::Call(call)) => {
                happened.writes += u64::from(&*call.tool == "pay");
                outcomes(&call.tool)
            }
            Some(Effect::Reply(standing)) => inputs(workflow, &session, standing),
            Some(other) => panic!("a step ended with {other:?}"),
        };
        open.extend(next.into_iter().map(|event| (session.clone(), event)));
    }
    Happened { is_complete: open.is_empty(), ..happened }
}
