//! Whether one world stands for all the runs of another, and a world that stands for those of two.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::step::Stepper;
use super::world::{Cell, Read, World};
use crate::logic::{Head, Logic, Term, may_be_none, widest};

/// How hard to try to show that a fact of one world holds in another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effort {
    /// It is there as it stands.
    Lookup,
    Proof,
}

/// The values that one world's symbols have in another. A symbol that has none stands for itself.
#[derive(Default)]
struct Matching(FxHashMap<Term, Term>);

impl Matching {
    fn of(logic: &mut Logic, pairs: &[(Term, Term)]) -> Self {
        let mut matching = Self::default();
        let (symbols, others): (Vec<_>, Vec<_>) =
            pairs.iter().partition(|it| matches!(logic.head(it.0), Head::Symbol(_)));
        symbols.into_iter().chain(others).for_each(|(general, special)| matching.extend(logic, general, special));
        matching
    }

    fn extend(&mut self, logic: &mut Logic, general: Term, special: Term) {
        logic.spend(1);
        match logic.head(general) {
            Head::Symbol(_) if general == special || logic.is_within(special, logic.ty(general)) => {
                self.0.entry(general).or_insert(special);
            }
            _ if general == special => {
                logic.symbols(general).iter().for_each(|it| _ = self.0.entry(*it).or_insert(*it))
            }
            Head::Over(..) if logic.head(general) == logic.head(special) => {
                self.extend(logic, logic.args(general)[0], logic.args(special)[0]);
            }
            head if head == logic.head(special) => {
                let (ours, theirs) = (logic.args(general), logic.args(special));
                ours.iter().zip(theirs.iter()).for_each(|(ours, theirs)| self.extend(logic, *ours, *theirs));
            }
            _ => {}
        }
    }

    fn apply(&self, logic: &mut Logic, term: Term) -> Term {
        logic.substitute(term, &|symbol| self.0.get(&symbol).copied().filter(|value| *value != symbol))
    }
}

/// Where a term is held.
#[derive(Clone)]
enum Holder {
    Cell(Cell),
    /// A tool, how many of its reads are newer, and the position of an argument, or beyond them for the result.
    Read(wf_lang::Name, usize, usize),
}

/// What both worlds hold, side by side, and whether that is all that `general` holds.
fn side_by_side(general: &World, special: &World) -> (Vec<Holder>, Vec<(Term, Term)>, bool) {
    let (mut holders, mut pairs, mut is_all) = (Vec::new(), Vec::new(), true);
    let flags = special.cells.keys().filter(|cell| cell.is_flag() && !general.cells.contains_key(cell));
    for cell in general.cells.keys().chain(flags) {
        let pair = general.get(cell).zip(special.get(cell));
        is_all &= pair.is_some();
        holders.extend(pair.map(|_| Holder::Cell(cell.clone())));
        pairs.extend(pair);
    }
    // A newer read may have had the same arguments as an older, so only the newest ones of each say anything.
    for (tool, ours) in &general.reads {
        let theirs = special.reads.get(tool).map_or(&[][..], Vec::as_slice);
        is_all &= ours.len() <= theirs.len();
        for (age, (ours, theirs)) in ours.iter().rev().zip(theirs.iter().rev()).enumerate() {
            let terms = |read: &Read| read.args.iter().copied().chain([read.result]).collect::<Vec<_>>();
            holders.extend((0..=ours.args.len()).map(|at| Holder::Read(tool.clone(), age, at)));
            pairs.extend(terms(ours).into_iter().zip(terms(theirs)));
        }
    }
    (holders, pairs, is_all)
}

/// Tests formulas against one world.
struct Judge<'a> {
    world: &'a World,
    facts: FxHashSet<Term>,
    effort: Effort,
}

impl<'a> Judge<'a> {
    fn new(world: &'a World, effort: Effort) -> Self {
        Self { world, facts: world.facts.iter().copied().collect(), effort }
    }

    fn is_sure(&self, logic: &mut Logic, formula: Term) -> bool {
        let denial = logic.not(formula);
        logic.conjuncts(formula).iter().all(|part| self.facts.contains(part))
            || self.effort == Effort::Proof && !self.world.allows_by(logic, denial, 24)
    }
}

impl World {
    pub(super) fn covers(&self, logic: &mut Logic, other: &World, effort: Effort) -> bool {
        logic.spend(6 * (self.size() + other.size()));
        let (_, pairs, is_all) = side_by_side(self, other);
        if !is_all || pairs.iter().any(|(ours, theirs)| ours != theirs && logic.symbols(*ours).is_empty()) {
            return false;
        }
        let (matching, judge) = (Matching::of(logic, &pairs), Judge::new(other, effort));
        let holds = |logic: &mut Logic, fact: Term| {
            let fact = matching.apply(logic, fact);
            judge.is_sure(logic, fact)
        };
        pairs.iter().all(|(ours, theirs)| matching.apply(logic, *ours) == *theirs)
            && self.facts.iter().rev().all(|fact| holds(logic, *fact))
    }

    /// The world that is exactly these two, if they differ only in which way one guard went.
    pub(super) fn reunited(&self, logic: &mut Logic, other: &World) -> Option<World> {
        logic.spend(3 * self.size());
        (self.cells == other.cells && self.reads == other.reads).then_some(())?;
        let [ours, theirs] = [self, other].map(|world| world.facts.iter().copied().collect::<BTreeSet<_>>());
        let [only_ours, only_theirs] =
            [ours.difference(&theirs), theirs.difference(&ours)].map(|it| logic.and(it.copied()));
        let facts = self.facts.iter().copied().filter(|fact| theirs.contains(fact));
        (logic.not(only_ours) == only_theirs).then(|| World { facts: Rc::new(facts.collect()), ..self.clone() })
    }

    /// The greater, the less is lost by joining the two.
    pub(super) fn likeness(&self, logic: &mut Logic, other: &World) -> isize {
        logic.spend(3 * self.size());
        let differs = |(cell, ours): (&Cell, &Term)| match other.get(cell) {
            Some(theirs) if theirs == *ours => 0,
            _ if cell.is_flag() => 1_000,
            _ => 10,
        };
        let flags = other.cells.keys().filter(|cell| cell.is_flag() && !self.cells.contains_key(cell)).count();
        let cells = self.cells.iter().map(differs).sum::<isize>() + 1_000 * flags.cast_signed();
        // Facts come in the order of the path, so those that agree early tend to be about what was decided first.
        let shared = self.facts.iter().zip(other.facts.iter()).take_while(|(ours, theirs)| ours == theirs).count();
        shared.cast_signed() - cells - 100 * isize::from(self.reads != other.reads)
    }
}

impl Stepper<'_> {
    /// A world that covers both; `None` if `old` does. Repeated with one `old`, it comes to an end.
    pub(super) fn join(&mut self, old: &World, new: &World) -> Option<World> {
        self.begin(old.clone(), 0);
        self.logic.spend(20 * (old.size() + new.size()));
        let (holders, pairs, is_all) = side_by_side(old, new);
        let (mut matching, mut joined) = (Matching::of(&mut self.logic, &pairs), old.clone());
        // From here on, a symbol of `old` that nothing matched stands for itself, and a new one must not be taken for it.
        self.before.facts = Rc::new(old.facts.iter().chain(new.facts.iter()).copied().chain(new.held()).collect());
        joined.cells.clear();
        for (tool, ours) in &mut joined.reads {
            let theirs = new.reads.get(tool).map_or(&[][..], Vec::as_slice);
            ours.drain(..ours.len().saturating_sub(theirs.len()));
        }
        let mut widened: Vec<((Term, Term), Term)> = Vec::new();
        for (holder, pair @ (ours, theirs)) in holders.into_iter().zip(pairs) {
            let term = match widened.iter().find(|it| it.0 == pair) {
                _ if matching.apply(&mut self.logic, ours) == theirs => ours,
                Some((_, symbol)) => *symbol,
                None => {
                    let symbol = self.fresh(&widest(self.logic.ty(ours), self.logic.ty(theirs)));
                    matching.0.insert(symbol, theirs);
                    widened.push((pair, symbol));
                    symbol
                }
            };
            joined.put(holder, term);
        }
        let mut candidates = Vec::new();
        for fact in old.facts.iter() {
            let renamed = |logic: &Logic, term: Term| {
                widened.iter().find(|it| it.0.0 == term && !logic.symbols(term).is_empty()).map(|it| it.1)
            };
            let restated = self.logic.rewrite(*fact, &renamed);
            candidates.extend([*fact].into_iter().chain((restated != *fact).then_some(restated)));
        }
        let (ours, theirs) = (Judge::new(old, Effort::Proof), Judge::new(new, Effort::Proof));
        for ((was, _), symbol) in &widened {
            let is_present = self.logic.is_present(*was);
            // What `find` gave in one world may have been chosen from the same list in the other.
            if *self.logic.head(*was) == crate::logic::Head::Index && ours.is_sure(&mut self.logic, is_present) {
                let list = self.logic.args(*was)[0];
                let is_list = matches!(self.logic.ty(list).required(), wf_lang::Type::List(_));
                candidates.extend(is_list.then(|| self.logic.contains(list, *symbol)));
            }
            if may_be_none(self.logic.ty(*symbol)) && ours.is_sure(&mut self.logic, is_present) {
                candidates.push(self.logic.is_present(*symbol));
            } else if self.logic.value(*was).is_some_and(|it| it.compare(&it).is_some()) {
                candidates.extend([self.logic.at_most(*was, *symbol), self.logic.at_most(*symbol, *was)]);
            }
        }
        let total = candidates.len();
        candidates.retain(|fact| {
            let fact = matching.apply(&mut self.logic, *fact);
            theirs.is_sure(&mut self.logic, fact)
        });
        if is_all && widened.is_empty() && candidates.len() == total {
            return None;
        }
        // Something is lost. What the rules want may hold in both worlds for different reasons.
        let started = joined.get(&Cell::Started).filter(|started| old.get(&Cell::Started) == Some(*started));
        let named = joined.cells.iter().filter(|it| matches!(it.0, Cell::Name(..)));
        for (now, was) in named.filter_map(|(cell, now)| Some((*now, old.get(cell)?))) {
            for hint in &self.hints {
                let logic = &mut self.logic;
                let Some((before, claim)) = hint.about(logic, was, started).zip(hint.about(logic, now, started)) else {
                    continue;
                };
                let in_new = matching.apply(logic, claim);
                candidates.extend((ours.is_sure(logic, before) && theirs.is_sure(logic, in_new)).then_some(claim));
            }
        }
        joined.facts = Rc::default();
        candidates.into_iter().for_each(|fact| joined.assume(&mut self.logic, fact));
        self.tidy(&mut joined);
        Some(joined)
    }

    /// Adds to a join the bounds of `new` that `old` meets too, which are the looser of the two.
    pub(super) fn keep_looser_bounds(&mut self, joined: &mut World, old: &World, new: &World) {
        if joined.cells == old.cells && old.cells == new.cells && old.reads == new.reads {
            let judge = Judge::new(old, Effort::Proof);
            for fact in new.facts.iter() {
                if self.logic.as_bound(*fact).is_some() && judge.is_sure(&mut self.logic, *fact) {
                    joined.assume(&mut self.logic, *fact);
                }
            }
        }
    }
}

impl World {
    fn put(&mut self, holder: Holder, term: Term) {
        match holder {
            Holder::Cell(cell) => self.set(cell, term),
            Holder::Read(tool, age, at) => {
                if let Some(read) = self.reads.get_mut(&tool).and_then(|reads| reads.iter_mut().nth_back(age)) {
                    *read.args.get_mut(at).unwrap_or(&mut read.result) = term;
                }
            }
        }
    }
}
