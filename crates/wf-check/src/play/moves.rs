//! What the outside does in a random conversation.

use proptest::prelude::*;
use serde_json::json;
use wf_engine::{After, Command, Doubt, Event, Fills, Kind, Repair, Typed};
use wf_lang::{Action, Exit, Flow, Form, Json, Name, Slot, Value};

use super::player::{Player, agreement, message, repair, typed};
use super::tools::{Trouble, junk};
use crate::paths::{Plan, Spot, Supply};
use crate::values::Dice;

const DAY_MILLIS: i64 = 86_400_000;
const REPAIRS: [Repair; 13] = {
    use Repair::{
        Cancel, CancelAll, Goodbye, Greeting, Help, Person, Question, Repeat, Skip, Status, Thanks, Wait, Why,
    };
    [Why, Repeat, Wait, Skip, Cancel, Status, Help, Greeting, Thanks, Goodbye, Question, CancelAll, Person]
};

/// The simplest first, which is the way that they shrink.
#[derive(Clone, Copy, Debug)]
pub(super) enum Move {
    /// One turn that takes the task on.
    Comply,
    /// Several of those.
    Hurry,
    /// One of those, with other values than planned from the user and the tools.
    Stray,
    Refuse,
    Correct,
    Digress,
    Repair,
    /// The model answers anything at all.
    Misread,
    /// An operator decides a request, of any task.
    Decide,
    LetTimePass,
    BreakTool,
    /// A backend changes a session value, or sends a signal that may be early.
    Inform,
    /// A yes to nothing that the user has seen, or an input that is wrong.
    Blunder,
}

#[derive(Clone)]
pub(super) struct Plans {
    /// Shortest first.
    pub(super) all: Vec<Plan>,
    /// The positions of those that complete a write.
    pub(super) writing: Vec<usize>,
}

impl Plans {
    /// Most paths give up early, and it is writes that the promises are about.
    pub(super) fn pick(&self, dice: &mut Dice) -> Option<&Plan> {
        let writing = dice.pick(&self.writing).copied().filter(|_| dice.chance(60));
        self.all.get(writing.unwrap_or_else(|| dice.below(self.all.len())))
    }
}

/// Each move comes with the seed for its details, so that it stays the same when others are shrunk away.
pub(super) fn moves() -> impl Strategy<Value = Vec<(Move, u32)>> {
    let one = prop_oneof![
        22 => Just(Move::Comply),
        16 => Just(Move::Hurry),
        14 => Just(Move::Stray),
        2 => Just(Move::Refuse),
        12 => Just(Move::Correct),
        8 => Just(Move::Digress),
        4 => Just(Move::Repair),
        7 => Just(Move::Misread),
        3 => Just(Move::Decide),
        3 => Just(Move::LetTimePass),
        3 => Just(Move::BreakTool),
        3 => Just(Move::Inform),
        3 => Just(Move::Blunder),
    ];
    prop::collection::vec((one, any::<u32>().no_shrink()), 0..24)
}

impl<'a> Player<'a, '_> {
    pub(super) fn make(&mut self, (chosen, seed): (Move, u32), plans: &'a Plans) {
        self.dice = Dice::new(seed.into());
        self.tools.is_straying =
            matches!(chosen, Move::Stray) || matches!(chosen, Move::Correct) && self.dice.chance(40);
        let event = match chosen {
            Move::Comply => return self.comply(plans),
            Move::Hurry => {
                let longest = plans.all.last().map_or(0, |plan| plan.steps.len());
                let until = self.played.visits.len() + self.dice.below(3 * longest);
                for turn in 0..longest {
                    if turn < 2 || self.played.visits.len() < until {
                        self.comply(plans);
                    }
                }
                return;
            }
            Move::Stray if self.dice.chance(50) => return self.comply(plans),
            Move::Stray => self.improvised(plans),
            Move::Refuse if self.standing.expects.kind == Kind::Slot => Some(repair(Repair::Skip)),
            Move::Refuse => Some(agreement(false)),
            Move::Correct => {
                self.correction().map(|it| self.perhaps_with_yes(Typed { commands: vec![it], ..Typed::default() }))
            }
            Move::Digress => plans.pick(&mut self.dice).map(|plan| self.digression(plan)),
            Move::Repair => self.dice.pick(&REPAIRS).map(|it| repair(*it)),
            Move::Misread => Some(self.misreading()),
            Move::Decide => self.decision(None),
            Move::LetTimePass => return self.let_time_pass(),
            Move::BreakTool => {
                let troubles =
                    [Trouble::Refusal, Trouble::Failure, Trouble::LostAnswer, Trouble::LostAnswer, Trouble::WrongType];
                self.tools.trouble = self.dice.pick(&troubles).map(|it| (*it, [1, 1, 2, 10][self.dice.below(4)]));
                return;
            }
            Move::Inform if !self.workflow.signals.is_empty() && self.dice.chance(60) => {
                let signals = &self.workflow.signals;
                signals.get_index(self.dice.below(signals.len())).map(|(name, _)| self.signal(name, None))
            }
            Move::Inform => self.facts(),
            Move::Blunder => Some(self.blunder()),
        };
        event.into_iter().for_each(|event| self.turn(event));
    }

    fn comply(&mut self, plans: &'a Plans) {
        if !self.as_planned() {
            self.improvised(plans).into_iter().for_each(|event| self.turn(event));
        }
    }

    /// An input that the session expects, with made-up values.
    fn improvised(&mut self, plans: &'a Plans) -> Option<Event> {
        let spot = match (self.standing.expects.kind, self.spot) {
            (Kind::Person, _) => return Some(repair(Repair::Cancel)),
            (Kind::Choice, _) => return Some(agreement(self.standing.expects.options.len() == 1)),
            (Kind::Approval | Kind::Operator, _) => return self.decision(self.standing.expects.request.clone()),
            (_, None) => return plans.pick(&mut self.dice).map(|plan| Event::Typed(self.start_of(plan, false))),
            (_, Some(spot)) => spot,
        };
        let action = spot.action(self.workflow);
        let mut exits = action.exits();
        exits.retain(|it| !matches!(it.0, Exit::Exhausted | Exit::Declined | Exit::Empty));
        let exit = self.dice.pick(&exits)?.0;
        let options = self.standing.expects.options.len();
        let supply = match (action, exit) {
            (Action::Ask(ask), _) => match (&ask.form, exit) {
                (Form::Choice { slot, choice, .. }, _) => {
                    Supply::Choice(slot.clone(), self.positions(options, choice.many))
                }
                (Form::Value { slot, .. } | Form::Record { slot, .. }, _) => {
                    self.answers(spot, std::slice::from_ref(slot))
                }
                (Form::Any(sets), Exit::Any(at)) => self.answers(spot, &sets.get(at)?.0),
                (Form::Any(_), _) => return None,
            },
            (Action::Listen(listen), Exit::Changed(at)) => {
                let slots = listen.changed.iter().enumerate().filter(|it| it.0 == at || self.dice.chance(25));
                let slots: Vec<Name> = slots.map(|it| it.1.0.clone()).collect();
                self.answers(spot, &slots)
            }
            (Action::Listen(listen), Exit::Pick) => {
                let (slot, choice, _) = listen.pick.as_ref()?;
                Supply::Choice(slot.clone(), self.positions(options, choice.many))
            }
            _ => Supply::Nothing,
        };
        self.taking(spot, exit, &supply)
    }

    fn positions(&mut self, options: usize, many: bool) -> Vec<usize> {
        let one = self.dice.below(options);
        (0..options).filter(|at| *at == one || many && self.dice.chance(40)).collect()
    }

    fn answers(&mut self, spot: Spot, slots: &[Name]) -> Supply {
        let declared = slots.iter().filter_map(|name| self.workflow.flows[spot.flow].slots.get_key_value(name));
        Supply::Answers(declared.map(|(name, slot)| (name.clone(), self.answer(name, slot))).collect())
    }

    /// A value for a slot. Mostly the plan is adapted to it, so that the task still gets past its equalities.
    fn answer(&mut self, name: &Name, slot: &Slot) -> Value {
        let value = self.values.random(&slot.ty, &self.pool, &mut self.dice);
        if let Some(planned) = self.guide.planned_answer(name).filter(|_| value != Value::None && self.dice.chance(70))
        {
            self.guide.replace(planned, &value);
        }
        value
    }

    /// Mostly the flow of the running state or of the last task, and else any.
    fn some_flow(&mut self) -> Option<&'a Flow> {
        let flows = &self.workflow.flows;
        let visits = &self.played.visits;
        let recent = if self.dice.chance(70) { visits.last() } else { self.dice.pick(visits) };
        recent.and_then(|visit| flows.get(&visit.flow)).or(flows.get_index(self.dice.below(flows.len())).map(|it| it.1))
    }

    fn correction(&mut self) -> Option<Command> {
        let flow = self.some_flow()?;
        let answered: Vec<_> = self.standing.slots.keys().filter_map(|name| flow.slots.get_key_value(name)).collect();
        let answered = if self.dice.chance(70) { self.dice.pick(&answered).copied() } else { None };
        let (name, slot) = answered.or(flow.slots.get_index(self.dice.below(flow.slots.len())))?;
        if self.dice.chance(8) {
            return Some(Command::Fill { slot: name.clone(), value: Json::Null });
        } else if !slot.chosen {
            let value = self.answer(name, slot);
            return Some(self.fill(name, &value));
        }
        let offers = self.played.steps.iter().rev().filter_map(|step| match step.1.last() {
            Some(wf_engine::Effect::Reply(it)) if it.expects.slot.as_ref() == Some(name) => Some(&it.expects.options),
            _ => None,
        });
        let value = self.dice.pick(offers.into_iter().next()?)?.value.clone();
        Some(Command::Fill { slot: name.clone(), value })
    }

    fn perhaps_with_yes(&mut self, input: Typed) -> Event {
        Event::Typed(Typed { confirm: self.dice.chance(20).then_some(true), ..input })
    }

    fn digression(&mut self, plan: &'a Plan) -> Event {
        let another = self.dice.chance(50);
        let mut start = self.start_of(plan, another);
        if let Some(Command::Start { fill, .. }) = start.commands.first_mut() {
            let early =
                plan.steps.iter().flat_map(|it| if let Supply::Answers(all) = &it.supply { &all[..] } else { &[] });
            let share = [0, 50, 100][self.dice.below(3)];
            fill.extend(
                early
                    .filter(|_| self.dice.chance(share))
                    .map(|(slot, it)| (slot.clone(), self.guide.adapted(it).to_json())),
            );
            let slots = self.workflow.slots_of(&self.workflow.flows[plan.flow]);
            fill.retain(|name, _| slots.iter().any(|it| it.0 == name));
        }
        if self.dice.chance(15) {
            start.commands.extend_from_within(..);
        }
        self.perhaps_with_yes(start)
    }

    /// A message that agrees to nothing, and a reading of it that claims whatever it likes.
    fn misreading(&mut self) -> Event {
        self.readings = (0..2).map(|_| (0..=self.dice.below(3)).filter_map(|_| self.any_command()).collect()).collect();
        // Text is taken only if it is in the message.
        let quoted =
            |it: &Command| if let Command::Fill { value, .. } = it { value.as_str().map(str::to_owned) } else { None };
        let quoted: Vec<String> = self.readings.iter().flatten().filter_map(quoted).collect();
        message(format!("hm {}", quoted.join(" ")).trim_end())
    }

    fn any_command(&mut self) -> Option<Command> {
        let flow = self.some_flow()?;
        let slot =
            flow.slots.get_index(self.dice.below(flow.slots.len() + 1)).map_or("confirm".into(), |it| it.0.clone());
        let state = self.dice.pick(&flow.states)?;
        let other = self.workflow.flows.get_index(self.dice.below(self.workflow.flows.len()))?.1;
        Some(match self.dice.below(12) {
            0..4 => self.correction()?,
            4 => Command::Fill { slot, value: junk(&mut self.dice) },
            5 => {
                // It tries to give parameters too, which may be facts.
                let params = other.params.iter().map(|(name, it)| (name, &it.ty));
                let mut fill = Fills::new();
                for (name, ty) in params.chain(other.slots.iter().map(|(name, it)| (name, &it.ty))).take(8) {
                    let value = self.values.random(ty, &self.pool, &mut self.dice).to_json();
                    fill.extend(self.dice.chance(50).then(|| (name.clone(), value)));
                }
                Command::start(other.name.clone(), fill, self.dice.chance(50))
            }
            6 => Command::start(state.name.clone(), [(slot, junk(&mut self.dice))].into(), false),
            7 => Command::Label(self.dice.pick(&self.standing.expects.labels).unwrap_or(&state.name).clone()),
            8 => Command::Clarify {
                flows: vec![other.name.clone(), flow.name.clone()][self.dice.below(2)..].to_vec(),
                fill: Fills::new(),
            },
            9 => {
                let between = self.standing.expects.options.iter().take(2).map(|it| it.value.clone()).collect();
                Command::Doubt {
                    slot,
                    why: if self.dice.chance(50) { Doubt::Between(between) } else { Doubt::Invalid },
                }
            }
            10 if self.dice.chance(50) => Command::Why(slot),
            10 => Command::Topic(self.workflow.topics.keys().next().unwrap_or(&slot).clone()),
            _ => Command::Repair(*self.dice.pick(&REPAIRS)?),
        })
    }

    fn decision(&mut self, request: Option<String>) -> Option<Event> {
        let requests = &self.standing.requests;
        let request = requests.iter().find(|it| Some(&it.id) == request.as_ref()).or(self.dice.pick(requests))?.clone();
        let (agrees, by) = (self.dice.chance(75), "test".to_owned());
        Some(match request.kind {
            Kind::Approval => Event::Approval { request: request.id, approve: agrees, by, note: None },
            _ => {
                let result = if agrees { self.result_of(&request.tool, None).to_json() } else { Json::Null };
                Event::Resolution { request: request.id, happened: agrees, result, by, note: None }
            }
        })
    }

    fn let_time_pass(&mut self) {
        let Some((now, _)) = self.clock else { return };
        let days = match self.dice.pick(&self.pool.constants) {
            Some(Value::Int(days @ 1..400)) => *days + 1,
            _ => 1,
        };
        let deadline = self.session.deadline().map(|deadline| deadline - i64::from(self.dice.chance(30)));
        let later = [deadline, deadline, None, Some(now + 60_000)][self.dice.below(4)];
        self.set_clock(later.unwrap_or(now + days * DAY_MILLIS).max(now));
    }

    fn facts(&mut self) -> Option<Event> {
        let (name, declared) = self.workflow.session.get_index(self.dice.below(self.workflow.session.len()))?;
        let value = self.values.random(&declared.declared.ty, &self.pool, &mut self.dice);
        let commands = self.dice.pick(&REPAIRS[..5]).filter(|_| self.dice.chance(30)).map(|it| Command::Repair(*it));
        let facts = [(name.clone(), value.to_json())].into();
        Some(self.perhaps_with_yes(Typed {
            facts,
            backend: true,
            commands: Vec::from_iter(commands),
            ..Typed::default()
        }))
    }

    fn blunder(&mut self) -> Event {
        let stale = Typed { confirm: Some(true), after: Some(After::Stated(0)), ..Typed::default() };
        let forged = self.workflow.session.keys().map(|name| (name.clone(), json!("forged"))).collect();
        match self.dice.below(5) {
            0 | 1 => Event::Typed(stale),
            2 => Event::Typed(Typed { facts: forged, ..stale }),
            3 => Event::Approval { request: "example-r0".into(), approve: true, by: "test".into(), note: None },
            _ => typed(self.correction().into_iter().chain(self.any_command()).collect()),
        }
    }
}
