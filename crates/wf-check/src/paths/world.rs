//! What is known at one place in a task.

use std::collections::BTreeMap;
use std::rc::Rc;

use wf_lang::{Name, StateId};

use super::Spot;
use crate::logic::{Logic, Term};

/// Older reads of a tool are forgotten. The engine keeps more.
const MAX_READS: usize = 6;

/// Somewhere that a value is kept. A number is the depth of a frame.
///
/// A flag, a count or an undo that is absent is false. Of any other cell that is absent nothing is known.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cell {
    Name(usize, Name),
    /// A flag: the slot has a value, so an `Ask` passes it by.
    Filled(usize, Name),
    /// A flag: the user, or a role, has agreed to the call at this state.
    Agreed(usize, StateId, Option<Name>),
    /// The arguments of each run that an `Each` makes.
    Runs(usize),
    /// What is known of the results of those runs so far.
    Results(usize),
    Session(Name),
    Answer(Name),
    Today,
    /// What `today` was when it was last read. It has not gone back since.
    Earlier,
    Started,
    /// The latest `now` before the next barrier. What the task has found by comparing with an earlier one holds of it too.
    Now,
    /// What `Now` was at the last barrier.
    Before,
    /// On a single path: how often a `Retry` was reached, by its counter's name or its own place.
    Count(Name),
    /// On a single path: the arguments of the flow that would undo the last write.
    Undo(Name),
}

impl Cell {
    pub(super) fn is_flag(&self) -> bool {
        matches!(self, Cell::Filled(..) | Cell::Agreed(..) | Cell::Count(_) | Cell::Undo(_))
    }

    pub(super) fn depth(&self) -> Option<usize> {
        match self {
            Cell::Name(depth, _)
            | Cell::Filled(depth, _)
            | Cell::Agreed(depth, ..)
            | Cell::Runs(depth)
            | Cell::Results(depth) => Some(*depth),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Read {
    pub(super) args: Vec<Term>,
    pub(super) result: Term,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Location {
    /// The task's own flow first. It is empty once the task has ended.
    pub(super) frames: Vec<Spot>,
    /// The last state is an `Each` that has made at least one run.
    pub(super) is_resumed: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct World {
    pub(super) location: Location,
    pub(super) cells: BTreeMap<Cell, Term>,
    /// The latest reads of each tool that a rule names, oldest first.
    pub(super) reads: BTreeMap<Name, Vec<Read>>,
    /// Oldest first. None is a conjunction.
    pub(super) facts: Rc<Vec<Term>>,
}

impl World {
    pub(super) fn depth(&self) -> usize {
        self.location.frames.len().saturating_sub(1)
    }

    pub(super) fn get(&self, cell: &Cell) -> Option<Term> {
        self.cells.get(cell).copied().or(cell.is_flag().then_some(Term::FALSE))
    }

    pub(super) fn set(&mut self, cell: Cell, term: Term) {
        if cell.is_flag() && term == Term::FALSE {
            self.cells.remove(&cell);
        } else {
            self.cells.insert(cell, term);
        }
    }

    pub(super) fn note_read(&mut self, tool: &Name, args: Vec<Term>, result: Term) {
        let reads = self.reads.entry(tool.clone()).or_default();
        reads.retain(|read| read.args != args);
        reads.push(Read { args, result });
        reads.drain(..reads.len().saturating_sub(MAX_READS));
    }

    /// Every term that it holds, apart from its facts.
    pub(super) fn held(&self) -> impl Iterator<Item = Term> {
        let reads = self.reads.values().flatten().flat_map(|read| read.args.iter().copied().chain([read.result]));
        self.cells.values().copied().chain(reads)
    }

    pub(super) fn size(&self) -> usize {
        self.cells.len() + self.facts.len()
    }

    pub(super) fn mentions(&self, logic: &Logic, symbol: Term) -> bool {
        self.held().chain(self.facts.iter().copied()).any(|term| logic.symbols(term).binary_search(&symbol).is_ok())
    }

    /// Adds a fact. Of two bounds on one term only the tighter is kept.
    pub(super) fn assume(&mut self, logic: &mut Logic, formula: Term) {
        for fact in logic.conjuncts(formula).iter() {
            logic.spend(self.facts.len() / 2);
            if self.facts.contains(fact) {
                continue;
            }
            if let Some((term, is_upper, limit)) = logic.as_bound(*fact) {
                let rival = |(at, old): (usize, &Term)| {
                    let (its_term, its_side, its_limit) = logic.as_bound(*old)?;
                    ((its_term, its_side) == (term, is_upper)).then_some((at, its_limit))
                };
                match self.facts.iter().enumerate().find_map(rival) {
                    Some((_, known)) if known <= limit => continue,
                    Some((at, _)) => _ = Rc::make_mut(&mut self.facts).remove(at),
                    None => {}
                }
            }
            Rc::make_mut(&mut self.facts).push(*fact);
        }
    }

    /// Drops the facts that say nothing of what it holds.
    pub(super) fn drop_stray_facts(&mut self, logic: &mut Logic) {
        let related = logic.related(&self.facts, self.held());
        if related.len() < self.facts.len() {
            self.facts = Rc::new(related);
        }
    }

    /// False only if the formula cannot hold here.
    pub(super) fn allows(&self, logic: &mut Logic, formula: Term) -> bool {
        self.allows_by(logic, formula, usize::MAX)
    }

    /// As [`allows`](Self::allows), going by at most `most` of the newest facts that are costly to use.
    pub(super) fn allows_by(&self, logic: &mut Logic, formula: Term, mut most: usize) -> bool {
        let denial = logic.not(formula);
        if formula == Term::FALSE || self.facts.contains(&denial) {
            return false;
        } else if formula == Term::TRUE || self.facts.contains(&formula) {
            return true;
        }
        let mut facts = logic.related(&self.facts, [formula]);
        if facts.len() > most {
            facts.reverse();
            facts.retain(|fact| {
                let is_costly = !logic.signed(*fact).1 && logic.as_bound(*fact).is_none();
                !is_costly || most.checked_sub(1).map(|left| most = left).is_some()
            });
            facts.reverse();
        }
        logic.is_possible(&facts, formula)
    }
}
