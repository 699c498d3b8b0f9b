//! Single paths, shortest first, as plans for the real engine to try.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};
use wf_lang::{Action, Caller, Name, Target, Type, Value, Workflow};

use super::compare::Effort;
use super::flows::is_entry;
use super::step::{Move, Needs, Scope, Stepper};
use super::world::{Cell, Location, World};
use super::{Edge, Plan, Spot, Step};
use crate::logic::{Model, Term, has_collection};
use crate::values::{FIRST_DAY, Values};

#[derive(Clone, Copy)]
struct Attempt {
    /// How many different worlds are followed from one place.
    width: usize,
    /// A backend sets session values.
    has_facts: bool,
    /// As in [`Stepper`].
    list_length: Option<usize>,
}

const fn attempt(width: usize, has_facts: bool, list_length: Option<usize>) -> Attempt {
    Attempt { width, has_facts, list_length }
}

const ATTEMPTS: [Attempt; 8] = [
    attempt(1, false, None),
    attempt(1, false, Some(1)),
    attempt(8, false, None),
    attempt(8, false, Some(1)),
    attempt(2, false, Some(2)),
    attempt(8, true, None),
    attempt(128, false, None),
    attempt(128, true, None),
];
/// The work for one attempt, apart from that of making plans.
const MAX_WORK: u64 = 30_000_000;
/// The work for the values of one plan.
const MAX_PLAN_WORK: u64 = 6_000_000;
/// How many plans are made for one goal in one attempt.
const MAX_TRIES: u32 = 6;
/// A turn makes a conversation this much longer than a state does.
const TURN: usize = 1_000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Goal {
    State(Spot),
    Edge(Edge),
    /// A call of this tool, or an attempt at one.
    Call(Name),
    /// A tool and one of its conditions.
    Breach(Name, Name),
}

/// Takes goals out of the set as `play`, which runs a plan, says that they were met.
pub(crate) fn search(workflow: &Workflow, goals: &mut FxHashSet<Goal>, play: &mut dyn FnMut(&Plan) -> Vec<Goal>) {
    let (mut stepper, mut values) = (None, Values::default());
    let mut supplied = workflow
        .tools
        .values()
        .filter_map(|tool| tool.returns.as_ref())
        .chain(workflow.flows.values().flat_map(|flow| flow.params.values()));
    let has_lists = supplied.any(|it| has_collection(&it.ty));
    for Attempt { width, has_facts, list_length } in ATTEMPTS {
        let is_new = (!has_facts || !workflow.session.is_empty()) && (list_length.is_none() || has_lists);
        if is_new && !goals.is_empty() {
            let stepper = stepper.get_or_insert_with(|| Stepper::new(workflow, Scope::OnePath, usize::MAX));
            stepper.list_length = list_length;
            let (limit, tries) = (stepper.logic.work() + MAX_WORK, FxHashMap::default());
            Search { stepper, values: &mut values, goals, play, nodes: vec![], starts: vec![], tries, limit }
                .run(width, has_facts);
        }
    }
}

struct Start {
    flow: usize,
    params: Vec<(Name, Term)>,
    facts: Vec<(Name, Term)>,
    started: Term,
    now: Option<Term>,
}

#[derive(Clone)]
struct Node {
    start: usize,
    parent: Option<usize>,
    length: usize,
    edge: Option<Edge>,
    assumed: Vec<Term>,
    needs: Needs,
    today: Option<Term>,
}

struct Search<'a, 'w> {
    stepper: &'a mut Stepper<'w>,
    values: &'a mut Values,
    goals: &'a mut FxHashSet<Goal>,
    play: &'a mut dyn FnMut(&Plan) -> Vec<Goal>,
    nodes: Vec<Node>,
    starts: Vec<Start>,
    tries: FxHashMap<Goal, u32>,
    limit: u64,
}

impl Search<'_, '_> {
    fn run(&mut self, width: usize, has_facts: bool) {
        let workflow = self.stepper.workflow;
        let (mut queue, mut worlds) = (BinaryHeap::new(), FxHashMap::default());
        let mut followed = FxHashMap::<Location, Vec<World>>::default();
        for (index, flow) in workflow.flows.values().enumerate().filter(|it| is_entry(it.1)) {
            let way = self.start(index, width, has_facts);
            let id = self.add(self.starts.len() - 1, None, &way);
            // What a user can do alone is the more telling.
            queue.push(Reverse((if flow.callers.contains(&Caller::User) { 0 } else { TURN / 2 }, id)));
            worlds.insert(id, way.world);
        }
        while let Some(Reverse((cost, id))) = queue.pop() {
            if self.goals.is_empty() || self.stepper.logic.work() > self.limit {
                return;
            }
            let Some(mut world) = worlds.remove(&id) else { continue };
            let Some(spot) = world.location.frames.last().copied() else { continue };
            self.aim(Goal::State(spot), id, &[]);
            let here = Target::State(workflow.flows[spot.flow].name.clone(), spot.state);
            let may_undo = world.cells.keys().any(|cell| matches!(cell, Cell::Undo(_)));
            if workflow.rules.forbidding(&here).is_some() || self.stepper.is_last(&world.location) && !may_undo {
                continue;
            }
            if !self.may_lead_to_a_goal(self.starts[self.nodes[id].start].flow) {
                continue;
            }
            if self.stepper.is_meeting(&world.location) {
                self.stepper.tidy(&mut world);
                let (before, logic) = (followed.entry(world.location.clone()).or_default(), &mut self.stepper.logic);
                if before.len() >= width || before.iter().any(|old| old.covers(logic, &world, Effort::Lookup)) {
                    continue;
                }
                before.push(world.clone());
            }
            self.stepper.logic.allow(MAX_WORK);
            self.stepper.step(world, self.nodes[id].length);
            for breach in std::mem::take(&mut self.stepper.breaches) {
                self.aim(Goal::Breach(breach.condition.0, breach.condition.1), id, &breach.assumed);
            }
            for way in std::mem::take(&mut self.stepper.moves) {
                let next = self.add(self.nodes[id].start, Some(id), &way);
                if let Action::Call(call) = spot.action(workflow) {
                    self.aim(Goal::Call(call.tool.clone()), next, &[]);
                    if workflow.rules.forbidding(&Target::Tool(call.tool.clone())).is_some() {
                        continue;
                    }
                }
                way.edge.into_iter().for_each(|edge| self.aim(Goal::Edge(edge), next, &[]));
                let turns = match way.edge {
                    Some((_, wf_lang::Exit::Exhausted)) if way.waited => 1 + workflow.limits.reasks as usize,
                    _ => way.waited.into(),
                };
                queue.push(Reverse((cost + 1 + turns * TURN, next)));
                worlds.insert(next, way.world);
            }
        }
    }

    /// Whether a task of this flow is still worth following.
    fn may_lead_to_a_goal(&self, entry: usize) -> bool {
        let workflow = self.stepper.workflow;
        let family = || workflow.family(&workflow.flows[entry].name);
        let calls = || {
            family()
                .flat_map(|flow| &flow.states)
                .filter_map(|it| if let Action::Call(call) = &it.action { Some(call) } else { None })
        };
        let is_within = |goal: &Goal| match goal {
            Goal::State(spot) | Goal::Edge((spot, _)) => {
                workflow.flows[entry].family.contains(&workflow.flows[spot.flow].name)
            }
            Goal::Call(target) | Goal::Breach(target, _) => {
                !workflow.tools.contains_key(target) || calls().any(|call| call.tool == *target)
            }
        };
        self.goals.iter().any(is_within) || calls().any(|call| call.undo.is_some())
    }

    fn start(&mut self, flow: usize, width: usize, has_facts: bool) -> Move {
        let (mut way, params) = self.stepper.start(flow);
        let (logic, mut facts) = (&mut self.stepper.logic, Vec::new());
        let mut started = logic.symbol(&Type::DATE);
        let mut now = None;
        // The clock of such a path stands still. It is first tried at a set time, which is far easier to find values for.
        if self.stepper.reads_now {
            let noon = logic.zone.at_local(FIRST_DAY.at(12, 0, 0, 0)).filter(|_| width < 8);
            let instant = match noon {
                Some(noon) => logic.constant(&Value::DateTime(noon)),
                None => logic.symbol(&Type::DateTime(logic.zone.clone())),
            };
            (started, now) = (logic.call(wf_lang::Function::Date, &[instant]), Some(instant));
            way.world.set(Cell::Now, instant);
        }
        for name in self.stepper.workflow.remembered.keys() {
            way.world.set(Cell::Session(name.clone()), logic.list(&[]));
        }
        way.world.cells.extend([(Cell::Started, started), (Cell::Today, started)]);
        for (name, value) in &self.stepper.workflow.session {
            let term = if has_facts { logic.symbol(&value.declared.ty) } else { logic.constant(&value.initial) };
            way.world.set(Cell::Session(name.clone()), term);
            facts.extend(has_facts.then(|| (name.clone(), term)));
        }
        self.starts.push(Start { flow, params, facts, started, now });
        way
    }

    fn add(&mut self, start: usize, parent: Option<usize>, way: &Move) -> usize {
        let length = parent.map_or(1, |parent| self.nodes[parent].length + 1);
        let (assumed, needs, today) = (way.assumed.clone(), way.needs.clone(), way.world.get(&Cell::Today));
        self.nodes.push(Node { start, parent, length, edge: way.edge, assumed, needs, today });
        self.nodes.len() - 1
    }

    fn aim(&mut self, goal: Goal, id: usize, also: &[Term]) {
        if !self.goals.contains(&goal)
            || self.stepper.logic.work() > self.limit
            || self.tries.get(&goal).is_some_and(|tries| *tries >= MAX_TRIES)
        {
            return;
        }
        let before = self.stepper.logic.work();
        for met in self.plan(id, also).map(|plan| (self.play)(&plan)).unwrap_or_default() {
            self.goals.remove(&met);
        }
        self.stepper.logic.allow(MAX_WORK);
        // Only plans that came to nothing count against the search.
        if self.goals.contains(&goal) {
            *self.tries.entry(goal).or_default() += 1;
        } else {
            self.limit += self.stepper.logic.work() - before;
        }
    }

    fn plan(&mut self, id: usize, also: &[Term]) -> Option<Plan> {
        let mut path: Vec<&Node> = std::iter::successors(self.nodes.get(id), |it| self.nodes.get(it.parent?)).collect();
        path.reverse();
        let (workflow, start) = (self.stepper.workflow, &self.starts[self.nodes[id].start]);
        let mut all = World::default();
        self.stepper.logic.allow(MAX_PLAN_WORK);
        path.iter().flat_map(|it| &it.assumed).chain(also).for_each(|fact| all.assume(&mut self.stepper.logic, *fact));
        let mut model = Model::of(&mut self.stepper.logic, self.values, all.facts.to_vec())?;
        let date = |model: &mut Model<'_>, term: Option<Term>| match term.and_then(|term| model.value(term)) {
            Some(Value::Date(date)) => date,
            _ => FIRST_DAY,
        };
        let mut steps = Vec::new();
        for node in path.iter().filter(|node| node.edge.is_some() || matches!(node.needs, Needs::Undo)) {
            let is_many = match (&node.needs, node.edge) {
                (Needs::Choice(slot, ..), Some((spot, _))) => workflow.flows[spot.flow]
                    .slots
                    .get(slot)
                    .is_some_and(|it| matches!(it.ty.required(), Type::List(_))),
                _ => false,
            };
            let supply = model.supply(&node.needs, is_many)?;
            steps.push(Step { edge: node.edge, supply, today: date(&mut model, node.today) });
        }
        let mut facts = model.named(&start.facts)?;
        facts.retain(|(name, value)| workflow.session.get(name).is_some_and(|it| it.initial != *value));
        let (params, started) = (model.named(&start.params)?, date(&mut model, Some(start.started)));
        let now = match start.now.and_then(|now| model.value(now)) {
            Some(Value::DateTime(now)) => Some(now.second() * 1000),
            _ => None,
        };
        Some(Plan { flow: start.flow, params, facts, started, now, steps })
    }
}
