//! The engine's whole outside: the user, the reader, the operators, the clock and the tools.

use jiff::Timestamp;
use jiff::civil::Date;
use wf_engine::{
    Command, Effect, Event, Fills, Kind, Reading, Rejection, Repair, Session, Standing, Step, Typed, Visit,
};
use wf_lang::{Action, Caller, Exit, Json, Name, Type, Value, Workflow};

use super::guide::Guide;
use super::promises::Promises;
use super::record::Played;
use super::tools::Tools;
use crate::paths::{Plan, Spot, Supply};
use crate::values::{Dice, FIRST_DAY, Pool, Values};

pub(crate) type Engine = fn(&Workflow, &mut Session, &Event, &mut Vec<Visit>) -> Result<Vec<Effect>, Rejection>;

/// Plays a plan from the start of a session, until it is through or the engine goes another way.
pub(crate) fn follow<'a>(workflow: &'a Workflow, plan: &'a Plan) -> Played<'a> {
    let mut values = Values::default();
    let mut player = Player::new(workflow, wf_engine::step_traced, &mut values, Pool::default(), None);
    player.follow(plan);
    player.played
}

pub(super) struct Player<'a, 'v> {
    pub(super) workflow: &'a Workflow,
    engine: Engine,
    pub(super) session: Session,
    pub(super) played: Played<'a>,
    pub(super) standing: Standing,
    /// The state that the running task waits or calls at.
    pub(super) spot: Option<Spot>,
    pub(super) guide: Guide<'a>,
    pub(super) tools: Tools,
    pub(super) promises: Option<Promises<'v>>,
    pub(super) values: &'v mut Values,
    pub(super) pool: Pool,
    pub(super) dice: Dice,
    /// What the reader makes of the next messages, last first. With none left, it makes nothing of them.
    pub(super) readings: Vec<Vec<Command>>,
    pub(super) clock: Option<(i64, Date)>,
}

pub(super) fn typed(commands: Vec<Command>) -> Event {
    Event::Typed(Typed { commands, ..Typed::default() })
}

pub(super) fn agreement(agrees: bool) -> Event {
    Event::Typed(Typed { confirm: Some(agrees), ..Typed::default() })
}

pub(super) fn message(text: impl Into<String>) -> Event {
    Event::message(text)
}

pub(super) fn repair(repair: Repair) -> Event {
    typed(vec![Command::Repair(repair)])
}

impl<'a, 'v> Player<'a, 'v> {
    pub(super) fn new(
        workflow: &'a Workflow,
        engine: Engine,
        values: &'v mut Values,
        pool: Pool,
        promises: Option<Promises<'v>>,
    ) -> Self {
        let mut player = Self {
            workflow,
            engine,
            session: Session::default(),
            played: Played { workflow, steps: vec![], visits: vec![], visited: vec![] },
            standing: Standing::default(),
            spot: None,
            guide: Guide::default(),
            tools: Tools::default(),
            promises,
            values,
            pool,
            dice: Dice::new(0),
            readings: vec![],
            clock: None,
        };
        player.apply(Event::Open { nonce: "example".into() });
        player
    }

    pub(super) fn follow(&mut self, plan: &'a Plan) {
        self.start(plan, false);
        // A question is exhausted by being missed once more than it is asked again.
        for _ in 0..plan.steps.len() * (self.workflow.limits.reasks as usize + 2) {
            if self.guide.next_step().is_none() || !self.as_planned() {
                break;
            }
        }
    }

    /// Gives the engine one event. `None` if it is rejected.
    pub(super) fn apply(&mut self, event: Event) -> Option<&Effect> {
        let before = self.promises.as_mut().and_then(|it| it.before(&self.session, &self.standing, self.spot, &event));
        let seen = self.played.visits.len();
        let Ok(effects) = (self.engine)(self.workflow, &mut self.session, &event, &mut self.played.visits) else {
            self.promises.iter_mut().for_each(|promises| promises.rejected(before.as_ref(), &self.session));
            return None;
        };
        for visit in &self.played.visits[seen..] {
            self.spot = self.played.spot(visit);
            if let Some(spot) = self.spot.filter(|_| visit.exit.is_some()) {
                self.guide.pass(spot);
                self.tools.calls_here = 0;
            }
        }
        let visits = &self.played.visits[seen..];
        self.promises.iter_mut().for_each(|promises| promises.after(&event, &effects, visits));
        if let Some(Effect::Reply(standing)) = effects.last() {
            let (workflow, place) = (self.workflow, standing.flow.as_ref().zip(standing.state.as_ref()));
            let is_there = |spot: &Spot| place == Some((&workflow.flows[spot.flow].name, &spot.state(workflow).name));
            self.spot = self.spot.filter(is_there).or_else(|| place.and_then(|_| Spot::all(workflow).find(is_there)));
            self.standing = standing.clone();
        }
        self.played.visited.push(self.played.visits.len());
        self.played.steps.push(Step(event, effects));
        self.played.steps.last()?.1.last()
    }

    /// One whole turn.
    pub(super) fn turn(&mut self, mut event: Event) {
        if self.clock.is_none() {
            self.move_to(FIRST_DAY);
        }
        while !self.is_broken() {
            event = match self.apply(event) {
                Some(Effect::Understand) => {
                    let commands = self.modelled().or_else(|| self.readings.pop()).unwrap_or_default();
                    Event::Reading(Reading { reader: "test".into(), commands, ..Reading::default() })
                }
                Some(Effect::Call(call)) => {
                    let call = call.clone();
                    Event::Outcome(self.answer_call(&call))
                }
                _ => break,
            };
        }
        self.readings.clear();
    }

    pub(super) fn is_broken(&self) -> bool {
        self.promises.as_ref().is_some_and(|promises| promises.broken.is_some())
    }

    /// Moves the clock to noon of a day, unless that has passed.
    pub(super) fn move_to(&mut self, day: Date) {
        if self.clock.is_none_or(|clock| clock.1 < day)
            && let Ok(noon) = self.workflow.time_zone.to_timestamp(day.at(12, 0, 0, 0))
        {
            self.set_clock(noon.as_millisecond());
        }
    }

    /// Deadlines that have passed fire, as they do in a worker.
    pub(super) fn set_clock(&mut self, now: i64) {
        let Ok(time) = Timestamp::from_millisecond(now) else { return };
        let today = self.workflow.time_zone.to_datetime(time).date();
        self.clock = Some((now, today));
        self.apply(Event::Clock(now, today));
        for _ in 0..self.workflow.limits.tasks {
            if self.session.deadline().is_some_and(|deadline| deadline <= now) {
                self.turn(Event::Deadline);
            }
        }
    }

    pub(super) fn start_of(&mut self, plan: &'a Plan, another: bool) -> Typed {
        match plan.now {
            Some(now) if self.clock.is_none_or(|(clock, _)| clock < now) => self.set_clock(now),
            _ => self.move_to(plan.started),
        }
        self.guide.begin(plan);
        let flow = &self.workflow.flows[plan.flow];
        let given = plan.params.iter().filter(|it| it.1 != Value::None).chain(&plan.facts);
        let facts: Fills = given.map(|(name, value)| (name.clone(), value.to_json())).collect();
        let backend = !facts.is_empty() || !flow.callers.contains(&Caller::User);
        let start = Command::start(flow.name.clone(), Fills::new(), another);
        Typed { commands: vec![start], facts, backend, ..Typed::default() }
    }

    pub(super) fn start(&mut self, plan: &'a Plan, another: bool) {
        let start = self.start_of(plan, another);
        self.turn(Event::Typed(start));
    }

    /// Makes the turn that the plan has for where the session waits. False if it has none.
    pub(super) fn as_planned(&mut self) -> bool {
        let is_undo_next = self.guide.next_step().is_some_and(|step| matches!(step.supply, Supply::Undo));
        let event = match (self.standing.expects.kind, self.spot) {
            (Kind::Request, None) if is_undo_next => repair(Repair::Cancel),
            (Kind::Choice, _) if is_undo_next => {
                self.guide.skip();
                agreement(true)
            }
            (Kind::Choice | Kind::Person | Kind::Operator, _) | (_, None) => return false,
            (_, Some(spot)) => {
                let Some((step, (_, exit))) = self.guide.step_from(spot).and_then(|step| Some((step, step.edge?)))
                else {
                    return false;
                };
                self.move_to(step.today);
                if exit == Exit::Expired
                    || matches!(spot.action(self.workflow), Action::Wait(it) if it.signal.is_none())
                {
                    return self.session.deadline().map(|deadline| self.set_clock(deadline)).is_some();
                }
                let Some(event) = self.taking(spot, exit, &step.supply) else { return false };
                event
            }
        };
        self.turn(event);
        true
    }

    /// The input that makes a waiting state take an edge.
    pub(super) fn taking(&mut self, spot: Spot, exit: Exit, supply: &Supply) -> Option<Event> {
        Some(match (spot.action(self.workflow), exit, supply) {
            (_, Exit::Exhausted, _) => message("???"),
            (Action::Confirm(_), ..) => agreement(exit == Exit::Next),
            (Action::Approve(_), ..) => {
                let request = self.standing.expects.request.clone()?;
                Event::Approval { request, approve: exit == Exit::Next, by: "test".into(), note: None }
            }
            (Action::Wait(wait), _, Supply::Results(planned)) => {
                self.signal(&wait.signal.as_ref()?.name, planned.first().map(|it| self.guide.adapted(it)))
            }
            (Action::Wait(wait), ..) => self.signal(&wait.signal.as_ref()?.name, None),
            (Action::Listen(listen), Exit::Label(at), _) => {
                typed(vec![Command::Label(listen.labels.get(at)?.name.clone())])
            }
            (_, Exit::Declined, _) => repair(Repair::Skip),
            (_, _, Supply::Answers(answers)) if answers.iter().any(|it| it.1 == Value::None) => repair(Repair::Skip),
            (_, _, Supply::Answers(answers)) => {
                typed(answers.iter().map(|(slot, value)| self.fill(slot, &self.guide.adapted(value))).collect())
            }
            (_, _, Supply::Choice(_, positions)) if positions.is_empty() => repair(Repair::Skip),
            (_, _, Supply::Choice(slot, positions)) => {
                let option = |at: &usize| Some(self.standing.expects.options.get(*at)?.value.clone());
                let mut chosen: Vec<Json> = positions.iter().map(option).collect::<Option<_>>()?;
                let is_many = matches!(self.workflow.flows[spot.flow].slots.get(slot)?.ty.required(), Type::List(_));
                typed(vec![Command::Fill {
                    slot: slot.clone(),
                    value: if is_many { chosen.into() } else { chosen.pop()? },
                }])
            }
            _ => return None,
        })
    }

    pub(super) fn signal(&mut self, name: &Name, planned: Option<Value>) -> Event {
        let declared = self.workflow.signals.get(name).and_then(|it| it.payload.as_ref());
        let payload = planned.or_else(|| Some(self.values.random(&declared?.ty, &self.pool, &mut self.dice)));
        Event::Signal { name: name.clone(), payload: payload.as_ref().map_or(Json::Null, Value::to_json) }
    }

    pub(super) fn fill(&mut self, slot: &Name, value: &Value) -> Command {
        self.pool.add(value);
        Command::Fill { slot: slot.clone(), value: value.to_json() }
    }
}
