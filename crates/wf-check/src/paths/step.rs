//! One state, on unknown values. This mirrors `wf-engine`'s `run`, and says what repair may change on the way.
//!
//! States are taken apart with no `..`, so that a new field does not compile until somebody has thought about it here.

use rustc_hash::FxHashMap;
use wf_lang::{Action, Approve, Confirm, Exit, Expr, Flow, NOW, Name, Retry, StateId, Type, Value, Workflow};

use super::hints::{Hint, hints};
use super::live::Layout;
use super::rules::Breach;
use super::translate::{Partial, translate};
use super::world::{Cell, Location, World};
use super::{Edge, Spot};
use crate::logic::{Logic, Term, has_collection};

/// How many facts that need a case split are consulted on whether an edge can be taken. Rules get them all.
const MAX_COSTLY_FACTS: usize = 48;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    /// Every run, whatever the user corrects and other tasks do meanwhile.
    AllRuns,
    /// The plain run of one task in a new session.
    OnePath,
}

/// What the outside has to supply for a move.
#[derive(Clone, Debug, Default)]
pub(super) enum Needs {
    #[default]
    Nothing,
    Answers(Vec<(Name, Term)>),
    /// A slot, what is chosen for it, and the list that that is from.
    Choice(Name, Term, Term),
    Result(Term),
    /// A list, with a result for each call.
    Results(Term),
    /// The user takes back the task that has ended.
    Undo,
}

/// One way past a state.
#[derive(Clone)]
pub(super) struct Move {
    pub(super) world: World,
    pub(super) edge: Option<Edge>,
    /// The facts that it adds.
    pub(super) assumed: Vec<Term>,
    pub(super) needs: Needs,
    /// The task waited for somebody.
    pub(super) waited: bool,
    /// It can be made only so many times in a row.
    pub(super) is_bounded: bool,
}

impl From<World> for Move {
    fn from(world: World) -> Self {
        Self { world, edge: None, assumed: vec![], needs: Needs::Nothing, waited: false, is_bounded: false }
    }
}

pub(super) struct Stepper<'a> {
    pub(super) workflow: &'a Workflow,
    pub(super) logic: Logic,
    pub(super) scope: Scope,
    pub(super) layouts: Vec<Layout>,
    pub(super) hints: Vec<Hint<'a>>,
    /// The world that is being stepped.
    pub(super) before: World,
    pub(super) moves: Vec<Move>,
    pub(super) breaches: Vec<Breach>,
    /// The cases that were not taken, though their guards could hold.
    pub(super) shadowed: Vec<Exit>,
    /// The symbols that were made at each place, by the order in which a step there makes them.
    symbols: FxHashMap<(Location, usize), Vec<Term>>,
    made: usize,
    /// On a single path, how long it is, which keeps the symbols of a loop's rounds apart.
    round: usize,
    pub(super) reads_today: bool,
    pub(super) reads_now: bool,
    /// On a single path: every list that comes from outside is written out, with this many elements.
    pub(super) list_length: Option<usize>,
}

impl<'a> Stepper<'a> {
    pub(super) fn new(workflow: &'a Workflow, scope: Scope, most_cleared: usize) -> Self {
        let may_be_untracked = |slot: &Name| !workflow.rules.names_answer(slot);
        Self {
            workflow,
            logic: Logic::new(workflow.currency, (&workflow.time_zone).into()),
            scope,
            layouts: workflow.flows.values().map(|flow| Layout::of(flow, most_cleared, may_be_untracked)).collect(),
            hints: hints(workflow),
            before: World::default(),
            moves: vec![],
            breaches: vec![],
            shadowed: vec![],
            symbols: FxHashMap::default(),
            made: 0,
            round: 0,
            reads_today: crate::expressions(workflow).any(|expr| expr.names().iter().any(|name| &**name == "today")),
            list_length: None,
            reads_now: crate::expressions(workflow).any(Expr::reads_now),
        }
    }

    pub(super) fn spot(&self) -> Option<Spot> {
        self.before.location.frames.last().copied()
    }

    pub(super) fn flow(&self) -> &'a Flow {
        &self.workflow.flows[self.spot().map_or(0, |spot| spot.flow)]
    }

    /// Makes `world` the one that new symbols must be new to.
    pub(super) fn begin(&mut self, world: World, round: usize) {
        self.logic.spend(100 + 20 * world.location.frames.len() + 2 * world.size());
        self.shadowed.clear();
        (self.before, self.made, self.round) = (world, 0, round);
    }

    /// A symbol that the world being stepped does not mention. Worlds that pass the same place get the same one
    /// where they can, so that they stay alike.
    pub(super) fn fresh(&mut self, ty: &Type) -> Term {
        self.made += 1;
        self.logic.spend(self.before.size() / 2);
        let made_here = self.symbols.entry((self.before.location.clone(), self.made + (self.round << 32))).or_default();
        let is_free = |symbol: &Term| self.logic.ty(*symbol) == ty && !self.before.mentions(&self.logic, *symbol);
        made_here.iter().copied().find(is_free).unwrap_or_else(|| {
            made_here.push(self.logic.symbol(ty));
            made_here[made_here.len() - 1]
        })
    }

    /// A value that a user, a tool or a backend gives.
    pub(super) fn supplied(&mut self, ty: &Type) -> Term {
        match self.list_length.filter(|_| has_collection(ty)) {
            Some(length) => self.logic.shaped(ty, &mut || length, &has_collection),
            None => self.fresh(ty),
        }
    }

    /// Where lists are written out, keeps them so: a `filter` keeps each element that it can.
    pub(super) fn spelt_out(&mut self, way: &mut Move, term: Term) -> Term {
        if self.list_length.is_none() {
            return term;
        }
        self.logic.spelt_out(term, &mut |logic, condition| {
            let holds = way.world.allows(logic, condition);
            let fact = if holds { condition } else { logic.not(condition) };
            way.world.assume(logic, fact);
            way.assumed.extend(logic.conjuncts(fact).iter());
            holds
        })
    }

    /// Fills `moves`, `breaches` and `shadowed`.
    pub(super) fn step(&mut self, world: World, round: usize) {
        self.begin(world.clone(), round);
        let Some(spot) = self.spot() else { return };
        let (state, mut way) = (spot.state(self.workflow), Move::from(world));
        // A stale session value is read again first, and time passes during any call.
        if state.reads.iter().any(|name| self.workflow.session.get(name).is_some_and(|it| !it.fixed)) {
            self.forget_today(&mut way);
        }
        match &state.action {
            Action::Ask(ask) => self.ask(way, ask),
            Action::Listen(listen) => self.listen(way, listen),
            Action::Confirm(Confirm { call, speech: _, agree: _, hidden: _, next: _, declined: _, exhausted: _ }) => {
                self.consent(way, *call, None, [Exit::Declined, Exit::Exhausted])
            }
            Action::Approve(Approve { call, role, within_seconds: _, speech: _, next: _, rejected: _, expired: _ }) => {
                self.consent(way, *call, Some(role), [Exit::Rejected, Exit::Expired])
            }
            Action::Wait(wait) => self.await_signal(way, wait),
            Action::Call(call) => self.call(way, call),
            Action::Branch { cases, otherwise: _, is_requirement: _ } => self.branch(way, cases),
            Action::Set { name, to, ty, next: _ } => {
                let value = self.eval(&mut way, to, ty);
                let stored = self.admit(way, value, ty).and_then(|way| self.store(way, name, value, true));
                self.take(stored, Exit::Next);
            }
            Action::Say { speech: _, next: _ } => self.take(Some(way), Exit::Next),
            Action::Retry(retry) => self.retry(way, retry),
            Action::Extract(extract) => self.extract(way, extract),
            Action::Compose(compose) => self.compose(way, compose),
            Action::Run(run) => self.run(way, run),
            Action::End { outcome, result, speech: _ } => self.end(way, outcome, result.as_ref()),
            Action::Handoff { speech: _, summary: _ } | Action::Fallback => self.moves.push(World::default().into()),
        }
    }

    /// Leaves the state that the move's innermost frame is at.
    pub(super) fn take(&mut self, way: Option<Move>, exit: Exit) {
        let Some(mut way) = way else { return };
        let Some(spot) = way.world.location.frames.last_mut() else { return };
        let Some(target) = spot.action(self.workflow).target(exit) else { return };
        (way.edge, spot.state, way.world.location.is_resumed) = (Some((*spot, exit)), target, false);
        self.moves.push(way);
    }

    /// The move with one more fact; `None` if that cannot hold.
    pub(super) fn given(&mut self, mut way: Move, formula: Term) -> Option<Move> {
        let most = if self.scope == Scope::AllRuns { MAX_COSTLY_FACTS } else { 4 * MAX_COSTLY_FACTS };
        way.world.allows_by(&mut self.logic, formula, most).then_some(())?;
        self.suppose(&mut way, formula);
        Some(way)
    }

    /// Adds a fact that is known to be possible.
    pub(super) fn suppose(&mut self, way: &mut Move, formula: Term) {
        way.world.assume(&mut self.logic, formula);
        self.logic.spend(way.assumed.len() / 2);
        way.assumed.extend(self.logic.conjuncts(formula).iter());
    }

    /// A value outside its place's bounds takes the fallback.
    pub(super) fn admit(&mut self, way: Move, value: Term, ty: &Type) -> Option<Move> {
        let is_within = if self.logic.ty(value) == ty { Term::TRUE } else { self.logic.within_bounds(value, ty) };
        self.given(way, is_within)
    }

    /// The term for the date, the time, a session value or a list of earlier calls; `None` for any other name.
    pub(super) fn shared(&mut self, way: &mut Move, name: &Name) -> Option<Term> {
        let (cell, ty) = match &**name {
            "today" => (Cell::Today, &Type::DATE),
            "started" => (Cell::Started, &Type::DATE),
            NOW => return Some(self.now(way)),
            _ if let Some(ty) = self.workflow.remembered.get(name) => (Cell::Session(name.clone()), ty),
            _ => (Cell::Session(name.clone()), &self.workflow.session.get(name)?.declared.ty),
        };
        if cell == Cell::Today && way.world.get(&cell).is_none() {
            let [started, today] = [Cell::Started, Cell::Today].map(|cell| self.known_or_fresh(way, cell, ty));
            let earlier = way.world.cells.remove(&Cell::Earlier).unwrap_or(started);
            let is_no_earlier = [started, earlier].map(|day| self.logic.at_most(day, today));
            let is_no_earlier = self.logic.and(is_no_earlier);
            self.suppose(way, is_no_earlier);
        }
        Some(self.known_or_fresh(way, cell, ty))
    }

    fn now(&mut self, way: &mut Move) -> Term {
        let now = self.known_or_fresh(way, Cell::Now, &Type::DateTime(self.logic.zone.clone()));
        if let Some(before) = way.world.cells.remove(&Cell::Before) {
            let is_no_earlier = self.logic.at_most(before, now);
            self.suppose(way, is_no_earlier);
        }
        now
    }

    /// `now` for an expression that is not tested again as time passes, and so may have seen an earlier time.
    fn glimpse_of_now(&mut self, way: &mut Move) -> Term {
        let (now, then) = (self.now(way), self.fresh(&Type::DateTime(self.logic.zone.clone())));
        let is_no_later = self.logic.at_most(then, now);
        self.suppose(way, is_no_later);
        then
    }

    /// Whether the running state's expression stays true of the present: it is tested again, or is a write's.
    fn keeps_up_with_now(&self, expr: &Expr) -> bool {
        let Some(action) = self.spot().map(|spot| spot.action(self.workflow)) else { return false };
        self.scope == Scope::OnePath
            || self.workflow.writes(action)
            || action.time_tests().into_iter().any(|test| std::ptr::eq(test, expr))
    }

    pub(super) fn known_or_fresh(&mut self, way: &mut Move, cell: Cell, ty: &Type) -> Term {
        way.world.get(&cell).unwrap_or_else(|| {
            let value = self.fresh(ty);
            way.world.set(cell, value);
            value
        })
    }

    /// `ty` is the type of its place, in case the expression is too large to follow.
    pub(super) fn eval(&mut self, way: &mut Move, expr: &Expr, ty: &Type) -> Term {
        self.eval_with(way, expr, None).unwrap_or_else(|| self.fresh(ty))
    }

    pub(super) fn eval_with(&mut self, way: &mut Move, expr: &Expr, it: Option<Term>) -> Option<Term> {
        let mut names: Vec<(Name, Partial)> = Vec::new();
        for name in expr.names() {
            if names.iter().any(|(known, _)| *known == name) {
                continue;
            }
            let value = match it.filter(|_| &*name == "it").or_else(|| self.shared(way, &name)) {
                Some(_) if *name == *NOW && !self.keeps_up_with_now(expr) => self.glimpse_of_now(way),
                Some(value) => value,
                None => {
                    let ty = self.flow().slots.get(&name).map_or(&Type::Unknown, |slot| &slot.ty);
                    self.known_or_fresh(way, Cell::Name(way.world.depth(), name.clone()), ty)
                }
            };
            names.push((name, value.into()));
        }
        let value = translate(&mut self.logic, expr, &mut names)?.value;
        // What reads `it` is spelt out once an element has been put in.
        Some(if it.is_some() { value } else { self.spelt_out(way, value) })
    }

    fn branch(&mut self, mut way: Move, cases: &[(Expr, StateId)]) {
        let guards: Vec<Term> = cases.iter().map(|(guard, _)| self.eval(&mut way, guard, &Type::Bool)).collect();
        let mut rest = Some(way.clone());
        for (at, holds) in guards.into_iter().enumerate() {
            if self.logic.is_spent() {
                return;
            }
            self.logic.spend(way.world.cells.len());
            match rest.clone().and_then(|rest| self.given(rest, holds)) {
                None if at > 0 && self.given(way.clone(), holds).is_some() => self.shadowed.push(Exit::Case(at)),
                None => {}
                taken => {
                    self.take(taken, Exit::Case(at));
                    let fails = self.logic.not(holds);
                    rest = rest.and_then(|rest| self.given(rest, fails));
                }
            }
        }
        self.take(rest, Exit::Otherwise);
    }

    fn retry(&mut self, mut way: Move, retry: &Retry) {
        let Retry { clear, counter, times, speech: _, is_guess: _, next: _, exhausted: _ } = retry;
        self.forget_today(&mut way);
        // A correction can bring a task here any number of times, since counts are never rewound.
        let (mut may_retry, mut may_be_spent) = (*times > 0, true);
        if self.scope == Scope::OnePath {
            let own = || Name::from(format!("{:?}", way.world.location.frames));
            let cell = Cell::Count(counter.clone().unwrap_or_else(own));
            let count = match way.world.get(&cell).and_then(|count| self.logic.value(count)) {
                Some(Value::Int(count)) => count + 1,
                _ => 1,
            };
            way.world.set(cell, self.logic.constant(&Value::Int(count)));
            (may_retry, may_be_spent) = (count <= (*times).into(), count > (*times).into());
        }
        self.take(may_be_spent.then(|| way.clone()), Exit::Exhausted);
        let depth = way.world.depth();
        for slot in clear {
            way.world.cells.remove(&Cell::Name(depth, slot.clone()));
            way.world.cells.remove(&Cell::Filled(depth, slot.clone()));
        }
        self.take(may_retry.then_some(Move { is_bounded: true, ..way }), Exit::Next);
    }

    /// Forgets what can no longer decide anything.
    pub(super) fn tidy(&mut self, world: &mut World) {
        let (frames, layouts) = (&world.location.frames, &self.layouts);
        let at = |depth: &usize| frames.get(*depth).map(|spot| (&layouts[spot.flow], spot.state));
        self.logic.spend(2 * world.cells.len());
        world.cells.retain(|cell, _| match cell {
            Cell::Name(depth, name) => at(depth).is_some_and(|(layout, state)| layout.needs_value(state, name)),
            Cell::Filled(depth, slot) => at(depth).is_some_and(|(layout, state)| layout.will_ask(state, slot)),
            _ => true,
        });
        world.reads.retain(|_, reads| !reads.is_empty());
        world.drop_stray_facts(&mut self.logic);
    }

    pub(super) fn is_meeting(&self, location: &Location) -> bool {
        let meets = |spot: &Spot| self.layouts[spot.flow].is_meeting[spot.state.index()];
        location.is_resumed || location.frames.last().is_some_and(meets)
    }

    /// Whether the task ends here whatever its values.
    pub(super) fn is_last(&self, location: &Location) -> bool {
        match location.frames.last().map(|spot| spot.action(self.workflow)) {
            None | Some(Action::Handoff { .. } | Action::Fallback) => true,
            Some(Action::End { .. }) => location.frames.len() == 1,
            Some(_) => false,
        }
    }
}
