//! Entering and leaving flows. A sub-flow is followed anew from each place that runs it.

use wf_lang::{Action, Caller, DONE, Exit, Expr, Flow, Function, Iteration, Name, Run, Type};

use super::Spot;
use super::step::{Move, Needs, Scope, Stepper};
use super::world::{Cell, World};
use crate::logic::{Head, Logic, Term, has_collection};

/// Whether something other than a flow can start it.
pub(super) fn is_entry(flow: &Flow) -> bool {
    flow.callers.iter().any(|caller| *caller != Caller::Flow)
}

impl Stepper<'_> {
    /// A new task of this flow, and its parameters. Nothing is known of the session.
    pub(super) fn start(&mut self, flow: usize) -> (Move, Vec<(Name, Term)>) {
        self.begin(World::default(), 0);
        let declared = self.workflow.flows[flow].params.iter();
        let params: Vec<(Name, Term)> = declared.map(|(name, it)| (name.clone(), self.parameter(&it.ty))).collect();
        let (mut way, args) = (Move::from(World::default()), self.logic.record(params.clone()));
        self.enter(&mut way, flow, args);
        (way, params)
    }

    fn parameter(&mut self, ty: &Type) -> Term {
        if self.list_length.is_some() && has_collection(ty) { self.supplied(ty) } else { self.logic.symbol(ty) }
    }

    fn enter(&mut self, way: &mut Move, flow: usize, args: Term) {
        let callee = &self.workflow.flows[flow];
        way.world.location.frames.push(Spot { flow, state: callee.start });
        way.world.location.is_resumed = false;
        for name in callee.params.keys() {
            let value = self.logic.field(args, name);
            way.world.set(Cell::Name(way.world.depth(), name.clone()), value);
        }
    }

    pub(super) fn run(&mut self, mut way: Move, run: &Run) {
        // `returned` sees to `into`, and `end` to `on`.
        let Run { flow, args: given, into: _, on: _, next: _ } = run;
        let Some((flow, _, callee)) = self.workflow.flows.get_full(flow) else { return };
        let depth = way.world.depth();
        if way.world.location.is_resumed {
            return self.next_run(way, run, flow, false);
        }
        let Some((moved, args)) = self.arguments(way, given, callee.params.iter()) else { return };
        way = moved;
        self.forget_today(&mut way);
        if given.each.is_none() {
            self.enter(&mut way, flow, args);
            return self.moves.push(way);
        }
        let results = match self.scope {
            Scope::OnePath => self.logic.list(&[]),
            Scope::AllRuns => {
                let list = self.fresh(&results_type(callee));
                self.logic.is_empty(list)
            }
        };
        way.world.set(Cell::Runs(depth), args);
        way.world.set(Cell::Results(depth), results);
        self.next_run(way, run, flow, true);
    }

    /// An `Each` runs its flow once more, or is done.
    fn next_run(&mut self, mut way: Move, run: &Run, flow: usize, is_first: bool) {
        let depth = way.world.depth();
        let runs = self.known_or_fresh(&mut way, Cell::Runs(depth), &Type::List(Type::Unknown.into()));
        let known = self.known_or_fresh(&mut way, Cell::Results(depth), &Type::Unknown);
        let length = self.logic.call(Function::Len, &[runs]);
        let (args, has_more, results, is_done) = match self.scope {
            Scope::OnePath => {
                let made = self.logic.count(self.logic.args(known).len());
                (self.logic.index(runs, made), self.logic.less(made, length), known, self.logic.equal(made, length))
            }
            Scope::AllRuns => {
                let (args, is_one) = self.one_of(runs);
                let (results, of_all) = match self.logic.head(known) {
                    Head::Over(Iteration::All, _) => (self.logic.args(known)[0], known),
                    _ => (self.fresh(&results_type(&self.workflow.flows[flow])), Term::TRUE),
                };
                let count = self.logic.call(Function::Len, &[results]);
                let (is_empty, is_one_each) = (self.logic.is_empty(runs), self.logic.equal(count, length));
                let has_run = if is_first { is_empty } else { Term::TRUE };
                (args, is_one, results, self.logic.and([of_all, is_one_each, has_run]))
            }
        };
        self.forget_today(&mut way);
        if let Some(mut way) = self.given(Move { is_bounded: !is_first, ..way.clone() }, has_more) {
            self.enter(&mut way, flow, args);
            self.moves.push(way);
        }
        let done = self.given(way, is_done).and_then(|way| self.returned(way, run, results));
        self.take(done, Exit::Next);
    }

    fn returned(&mut self, mut way: Move, run: &Run, result: Term) -> Option<Move> {
        leave_each(&mut way.world);
        match &run.into {
            Some(name) => self.store(way, name, result, true),
            None => Some(way),
        }
    }

    pub(super) fn end(&mut self, mut way: Move, outcome: &Name, result: Option<&Expr>) {
        let returns = self.flow().returns.as_ref().map_or(&Type::Unknown, |returns| &returns.ty);
        let result = result.map_or(Term::NONE, |result| self.eval(&mut way, result, returns));
        let Some(mut way) = self.admit(way, result, returns) else { return };
        while way.world.location.frames.pop().is_some() {
            let frames = way.world.location.frames.len();
            way.world.cells.retain(|cell, _| cell.depth().is_none_or(|depth| depth < frames));
            let caller = way.world.location.frames.last().map(|spot| spot.action(self.workflow));
            let Some(Action::Run(run)) = caller else { break };
            if &**outcome == DONE && run.args.each.is_some() {
                self.gather(&mut way, result);
                way.world.location.is_resumed = true;
                return self.moves.push(way);
            } else if &**outcome == DONE {
                let done = self.returned(way, run, result);
                return self.take(done, Exit::Next);
            } else if let Some(at) = run.on.iter().position(|it| it.0 == *outcome) {
                leave_each(&mut way.world);
                return self.take(Some(way), Exit::On(at));
            }
        }
        self.undo(way);
    }

    /// After the end of a task, a single path can go on into the flow that undoes its last write.
    fn undo(&mut self, mut way: Move) {
        let offered = way.world.cells.iter().find_map(|(cell, args)| match cell {
            Cell::Undo(flow) => Some((self.workflow.flows.get_index_of(flow)?, *args)),
            _ => None,
        });
        if let Some((flow, args)) = offered {
            way.world
                .cells
                .retain(|cell, _| matches!(cell, Cell::Session(_) | Cell::Today | Cell::Now | Cell::Count(_)));
            way.world.cells.extend(way.world.get(&Cell::Today).map(|today| (Cell::Started, today)));
            way.world.reads.clear();
            self.enter(&mut way, flow, args);
            (way.needs, way.waited) = (Needs::Undo, true);
        }
        self.moves.push(way);
    }

    /// Adds one run's result to those of an `Each`. Over all runs, that is one more thing that a result may be like.
    fn gather(&mut self, way: &mut Move, result: Term) {
        let cell = Cell::Results(way.world.depth());
        let Some(known) = way.world.get(&cell) else { return };
        let gathered = match self.logic.head(known) {
            Head::List => self.logic.list(&[&self.logic.args(known)[..], &[result]].concat()),
            Head::Over(Iteration::All, _) => {
                let lasting =
                    way.world.cells.iter().filter(|it| it.0.depth().is_some() || matches!(it.0, Cell::Session(_)));
                let mut lasting: Vec<Term> = lasting.flat_map(|it| self.logic.symbols(*it.1)).copied().collect();
                lasting.sort_unstable();
                self.logic.all(self.logic.args(known)[0], |logic, element| {
                    let cases =
                        [logic.open(known, element), describe(logic, result, element, &way.world.facts, &lasting)];
                    logic.or(cases)
                })
            }
            _ => known,
        };
        way.world.cells.remove(&cell);
        way.world.cells.extend((!self.logic.is_unwieldy(gathered)).then_some((cell, gathered)));
    }
}

fn results_type(callee: &Flow) -> Type {
    Type::List(callee.returns.as_ref().map_or(Type::Unknown, |returns| returns.ty.clone()).into())
}

fn leave_each(world: &mut World) {
    let depth = world.depth();
    [Cell::Runs(depth), Cell::Results(depth)].iter().for_each(|cell| _ = world.cells.remove(cell));
}

/// What the facts say of `value`, said of `element`, as far as that needs no symbols but `lasting` ones.
fn describe(logic: &mut Logic, value: Term, element: Term, facts: &[Term], lasting: &[Term]) -> Term {
    let is_lasting = |logic: &Logic, term: Term| {
        logic.symbols(term).iter().all(|symbol| *symbol == element || lasting.binary_search(symbol).is_ok())
    };
    let (mut open, mut renamed, mut said) = (vec![(value, element)], Vec::new(), Vec::new());
    while let Some((part, place)) = open.pop() {
        match logic.head(part).clone() {
            _ if is_lasting(logic, part) => said.push(logic.equal(place, part)),
            Head::Record(names) => {
                let parts = logic.args(part);
                open.extend(names.iter().zip(parts.iter()).map(|(name, part)| (*part, logic.field(place, name))));
            }
            _ => renamed.push((part, place)),
        }
    }
    for fact in facts {
        let restated = logic.rewrite(*fact, &|_, term| renamed.iter().find(|it| it.0 == term).map(|it| it.1));
        said.extend((restated != *fact && is_lasting(logic, restated)).then_some(restated));
    }
    logic.and(said)
}
