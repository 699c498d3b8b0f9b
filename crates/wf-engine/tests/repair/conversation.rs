//! A user who repairs, a reader that lies, tools that fail, and the checks on each write.

use std::collections::{BTreeMap, HashSet};

use proptest::prelude::*;
use serde_json::json;
use wf_engine::{
    Call, Command, Effect, Event, Kind, Outcome, Reading, Record, Repair, Session, Standing, Step, Typed, step,
};
use wf_lang::{Json, Workflow};

use crate::program::{Block, Consent, FLOWS, Program, Written, read};

#[derive(Clone, Debug)]
pub(crate) enum Move {
    /// Whatever takes the task forward: an answer, a yes, an approval, or a new task.
    Comply(i64),
    Refuse,
    /// Any slot of the running flow, asked for or not. No value takes the answer back.
    Correct(usize, Option<i64>, bool),
    Digress(usize, bool),
    Repair(Repair),
    /// The approval of a task that may be suspended.
    Approve,
    LetTimePass,
    /// The next call's first attempt is lost.
    LoseCall,
    /// A reader's commands, with no agreement, for a message that says nothing of the kind.
    Misread(usize, i64, Repair),
}

pub(crate) fn moves() -> impl Strategy<Value = Vec<Move>> {
    let repair = || {
        prop::sample::select(vec![
            Repair::Why,
            Repair::Repeat,
            Repair::Wait,
            Repair::Help,
            Repair::Status,
            Repair::Skip,
            Repair::Cancel,
        ])
    };
    let one = prop_oneof![
        24 => (0..3i64).prop_map(Move::Comply),
        1 => Just(Move::Refuse),
        8 => (0..8usize, prop::option::weighted(0.9, 0..3i64), any::<bool>()).prop_map(|(slot, value, yes)| Move::Correct(slot, value, yes)),
        3 => (0..2usize, any::<bool>()).prop_map(|(flow, twice)| Move::Digress(flow, twice)),
        2 => repair().prop_map(Move::Repair),
        1 => Just(Move::Approve),
        1 => Just(Move::LetTimePass),
        1 => Just(Move::LoseCall),
        2 => (0..8usize, 0..3i64, repair()).prop_map(|(slot, value, repair)| Move::Misread(slot, value, repair)),
    ];
    prop::collection::vec(one, 10..60)
}

pub(crate) struct Conversation<'a> {
    program: &'a Program,
    workflow: &'a Workflow,
    pub(crate) session: Session,
    /// One for each turn, each with a checkpoint.
    pub(crate) records: Vec<Record>,
    pub(crate) writes: i64,
    pub(crate) writes_after_repair: i64,
    now: i64,
    standing: Standing,
    question: String,
    loses_next_call: bool,
    /// Each task has a tag, which is its index here: its flow, its writes, and whether it has been repaired.
    tasks: Vec<(usize, Vec<Written>, bool)>,
    /// As "tag block value".
    confirmed: HashSet<String>,
    approved: HashSet<String>,
    keys: HashSet<String>,
}

fn subject(args: &Json) -> String {
    format!("{} {} {}", args["tag"], args["block"], args["value"])
}

fn typed(commands: Vec<Command>, confirm: Option<bool>) -> Event {
    Event::Typed(Typed { commands, confirm, ..Typed::default() })
}

impl<'a> Conversation<'a> {
    pub(crate) fn play(program: &'a Program, workflow: &'a Workflow, moves: &[Move]) -> Self {
        let mut conversation = Self {
            program,
            workflow,
            session: Session::default(),
            records: vec![],
            writes: 0,
            writes_after_repair: 0,
            now: 0,
            standing: Standing::default(),
            question: String::new(),
            loses_next_call: false,
            tasks: vec![],
            confirmed: HashSet::new(),
            approved: HashSet::new(),
            keys: HashSet::new(),
        };
        moves.iter().for_each(|it| conversation.make(it));
        conversation
    }

    /// The running task's answers, from its checkpoint.
    fn answers(&self) -> BTreeMap<String, i64> {
        let tasks = json!(self.session)["tasks"].take();
        let answers =
            tasks.as_array().and_then(|tasks| tasks.last()).map_or(json!({}), |task| task["answers"]["latest"].clone());
        serde_json::from_value(answers).unwrap()
    }

    fn start(&mut self, flow: usize) -> Command {
        self.tasks.push((flow, vec![], false));
        Command::start(FLOWS[flow].into(), [("tag".into(), json!(self.tasks.len() - 1))].into(), true)
    }

    /// Marks the running task as repaired, and gives a slot of its flow.
    fn disturb(&mut self, slot: usize) -> Option<String> {
        let tag = *self.answers().get("tag")? as usize;
        self.tasks[tag].2 = true;
        let slots = self.program.slots(self.tasks[tag].0);
        Some(slots[slot % slots.len()].clone())
    }

    fn decide(&mut self, approve: bool) -> Option<Event> {
        let request = self.standing.requests.last()?;
        if approve {
            self.approved.insert(subject(&request.args));
        }
        Some(Event::Approval { request: request.id.clone(), approve, by: "test".into(), note: None })
    }

    fn make(&mut self, chosen: &Move) {
        let (kind, mut reading) = (self.standing.expects.kind, Reading::default());
        let event = match *chosen {
            Move::Comply(value) => match (kind, self.standing.expects.slot.clone()) {
                (Kind::Slot, Some(slot)) => Some(typed(vec![Command::Fill { slot, value: json!(value) }], None)),
                (Kind::Request, _) if self.standing.state.is_some() => {
                    let slot = self.standing.state.as_ref().unwrap().replace('b', "v").into();
                    Some(typed(vec![Command::Fill { slot, value: json!(value) }], None))
                }
                (Kind::Confirm, _) => Some(self.agree(vec![])),
                (Kind::Approval, _) => self.decide(true),
                _ => Some(typed(vec![self.start(value as usize % 2)], None)),
            },
            Move::Refuse if kind == Kind::Approval => self.decide(false),
            Move::Refuse => Some(typed(vec![], Some(false))),
            Move::Correct(slot, value, yes) => self.disturb(slot).map(|slot| {
                let answers = self.answers();
                let may_repeat =
                    answers.iter().any(|(key, held)| key.ends_with(&slot) && Some(*held) == value) || slot == "own";
                let fill = vec![Command::Fill { slot: slot.into(), value: json!(value) }];
                // A yes beside a real change is no consent, so it is not noted as one.
                if yes && kind == Kind::Confirm && may_repeat {
                    self.agree(fill)
                } else {
                    typed(fill, yes.then_some(true))
                }
            }),
            Move::Digress(flow, twice) => {
                self.disturb(0);
                Some(typed((0..=usize::from(twice)).map(|_| self.start(flow)).collect(), Some(true)))
            }
            Move::Repair(repair) => Some(typed(vec![Command::Repair(repair)], None)),
            Move::Approve => self.decide(true),
            Move::LetTimePass => self.session.deadline().map(|deadline| {
                self.now = deadline;
                Event::Deadline
            }),
            Move::LoseCall => return self.loses_next_call = true,
            Move::Misread(slot, value, repair) => {
                let fill = self.disturb(slot).map(|slot| Command::Fill { slot: slot.into(), value: json!(value) });
                let nonsense = [
                    Command::Fill { slot: "v0".into(), value: json!("yes") },
                    Command::start("sub".into(), [].into(), false),
                ];
                reading.commands = fill.into_iter().chain([Command::Repair(repair)]).chain(nonsense).collect();
                Some(Event::message("hm"))
            }
        };
        event.into_iter().for_each(|event| self.turn(event, &reading));
    }

    fn agree(&mut self, commands: Vec<Command>) -> Event {
        self.confirmed.insert(self.question.clone());
        typed(commands, Some(true))
    }

    fn turn(&mut self, mut event: Event, reading: &Reading) {
        let (mut record, untouched) = (Record::new(self.workflow), self.session.clone());
        let opening = (!self.session.is_open()).then(|| Event::Open { nonce: "nonce".into() });
        for event in opening.into_iter().chain([Event::Clock(self.now, "2026-01-01".parse().unwrap())]) {
            let effects = step(self.workflow, &mut self.session, &event).unwrap();
            record.steps.push(Step(event, effects));
        }
        loop {
            let before = self.session.clone();
            let Ok(effects) = step(self.workflow, &mut self.session, &event) else {
                assert_eq!(self.session, before, "a rejected event changed the session");
                return self.session = untouched;
            };
            record.steps.push(Step(event.clone(), effects.clone()));
            for effect in &effects {
                match effect {
                    Effect::Say(text) => {
                        text.strip_prefix("confirm ").into_iter().for_each(|it| self.question = it.to_owned())
                    }
                    Effect::Fault(fault) => assert_eq!(fault.kind(), wf_engine::CauseKind::Dropped, "{fault}"),
                    _ => {}
                }
            }
            event = match effects.last().unwrap() {
                Effect::Understand => Event::Reading(reading.clone()),
                Effect::Call(call) => Event::Outcome(self.call(call)),
                Effect::Reply(standing) => break self.standing = standing.clone(),
                other => panic!("a step ended with {other:?}"),
            };
        }
        self.records.push(Record { checkpoint: Some(Box::new(self.session.clone())), ..record });
    }

    fn call(&mut self, call: &Call) -> Outcome {
        match &call.key {
            Some(key) if call.retries > 0 => assert!(self.keys.contains(key), "a retry has a new key"),
            Some(key) => {
                assert!(self.keys.insert(key.clone()), "a key was reused");
                self.check_write(&call.args);
            }
            None => {}
        }
        match std::mem::take(&mut self.loses_next_call) {
            true => Outcome::Lost("lost".into()),
            false => Outcome::Ok(json!(call.args["of"].as_i64().map(|of| read(of, self.writes)))),
        }
    }

    fn check_write(&mut self, args: &Json) {
        let (number, answers) = (|name: &str| args[name].as_i64().unwrap(), self.answers());
        let (flow, written, was_repaired) = &mut self.tasks[number("tag") as usize];
        written.push(Written { block: number("block") as usize, value: number("value"), world: self.writes });
        if let Err(why) = self.program.plainly_makes(*flow, &answers, written) {
            panic!("no plain run with {answers:?} makes {written:?}: {why}");
        }
        let Block::Write { consent, .. } = self.program.0[*flow][number("block") as usize] else {
            panic!("not a write")
        };
        assert!(
            consent == Consent::Nobody || self.confirmed.remove(&subject(args)),
            "the user did not agree to {args}"
        );
        assert!(consent != Consent::UserAndRole || self.approved.remove(&subject(args)), "nobody approved {args}");
        self.writes += 1;
        self.writes_after_repair += i64::from(*was_repaired);
    }
}
