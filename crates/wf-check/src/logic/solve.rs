//! Whether some formulas can all hold, by splitting on their disjunctions.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use wf_lang::Iteration;

use super::classes::Classes;
use super::{Head, Logic, Term};

/// The work for one question.
const MAX_WORK: u64 = 400_000;
/// How often what is known of all elements is applied to those that are known, on one branch.
const MAX_ROUNDS: u32 = 12;

#[derive(Clone)]
pub(super) enum Solution {
    Impossible,
    /// No contradiction was found among these literals, which imply the formulas.
    Possible(Rc<[Term]>),
    Undecided,
}

/// What is assumed on one branch of the search.
#[derive(Clone, Default)]
struct Branch {
    queue: Vec<Term>,
    assumed: FxHashSet<Term>,
    literals: Vec<Term>,
    /// Conjunctions that are false, oldest first.
    denied: Vec<Term>,
    /// The terms whose lemmas have been assumed.
    explained: FxHashSet<Term>,
    rounds: u32,
    /// The conjunction that it last split on.
    split: Option<Term>,
}

impl Logic {
    /// False only if the formula cannot hold together with the facts.
    pub(crate) fn is_possible(&mut self, facts: &[Term], formula: Term) -> bool {
        match self.solve([facts, &[formula]].concat()) {
            Solution::Impossible => return false,
            Solution::Possible(_) => return true,
            Solution::Undecided => {}
        }
        // The search was lost in splits. Each way for the formula to hold may fail for a reason close at hand.
        let mut parts = self.conjuncts(formula).to_vec();
        let is_choice = |part: &Term| matches!(self.signed(*part), (atom, false) if *self.head(atom) == Head::And);
        let choice = parts.iter().position(is_choice).map_or(Term::TRUE, |at| parts.remove(at));
        let denial = self.not(choice);
        self.conjuncts(denial).iter().any(|denied| {
            let way = self.not(*denied);
            let case = self.and(parts.iter().copied().chain([way]));
            let is_near = |fact: &&Term| self.symbols(**fact).iter().all(|symbol| self.symbols(case).contains(symbol));
            let near = facts.iter().filter(is_near).copied().chain([case]).collect();
            !matches!(self.solve(near), Solution::Impossible)
                && !matches!(self.solve([facts, &[case]].concat()), Solution::Impossible)
        })
    }

    pub(super) fn solve(&mut self, formulas: Vec<Term>) -> Solution {
        self.spend(formulas.len());
        if let Some(known) = self.solved.get(&formulas) {
            return known.clone();
        }
        let solution = self.search(&formulas);
        self.solved.insert(formulas, solution.clone());
        solution
    }

    fn search(&mut self, formulas: &[Term]) -> Solution {
        let limit = self.work() + MAX_WORK;
        let mut branches = vec![Branch { queue: formulas.iter().rev().copied().collect(), ..Branch::default() }];
        // When a split on each conjunction last led straight to a contradiction.
        let mut fruitful = FxHashMap::default();
        while let Some(mut branch) = branches.pop() {
            if self.work() > limit || self.is_spent() {
                return Solution::Undecided;
            }
            let Some(classes) = branch.settle(self, limit).and_then(|()| Classes::of(self, &branch.literals)) else {
                fruitful.extend(branch.split.map(|split| (split, self.work())));
                continue;
            };
            if branch.instantiate(self, &classes) {
                branches.push(branch);
            } else if let Some(part) = branch.open_part(self, &fruitful) {
                self.spend(branch.assumed.len());
                let mut other = branch.clone();
                other.queue.push(part);
                branch.queue.push(self.not(part));
                branches.extend([other, branch]);
            } else if let Some(order) =
                classes.clash.map(|it| self.unequal(it)).filter(|it| !branch.assumed.contains(it))
            {
                branch.queue.push(order);
                branches.push(branch);
            } else {
                return Solution::Possible(branch.literals.into());
            }
        }
        Solution::Impossible
    }

    /// Two numbers that differ are in some order, unless one is `none`.
    fn unequal(&mut self, (left, right): (Term, Term)) -> Term {
        let absent = [self.equal(left, Term::NONE), self.equal(right, Term::NONE)];
        let ordered = [self.less(left, right), self.less(right, left)];
        self.or(ordered.into_iter().chain(absent))
    }
}

impl Branch {
    /// Assumes all that is queued, and all that then follows without a split. `None` on a plain contradiction.
    fn settle(&mut self, logic: &mut Logic, limit: u64) -> Option<()> {
        while !self.queue.is_empty() && logic.work() <= limit {
            while let Some(formula) = self.queue.pop().filter(|_| logic.work() <= limit) {
                self.assume(logic, formula)?;
            }
            logic.spend(self.denied.len());
            for conjunction in std::mem::take(&mut self.denied) {
                let parts = logic.args(conjunction);
                if parts.iter().any(|part| self.assumed.contains(&logic.not(*part))) {
                    continue;
                }
                let mut open = parts.iter().filter(|part| !self.assumed.contains(part));
                match (open.next()?, open.next()) {
                    (last, None) => self.queue.push(logic.not(*last)),
                    _ => self.denied.push(conjunction),
                }
            }
        }
        Some(())
    }

    fn assume(&mut self, logic: &mut Logic, formula: Term) -> Option<()> {
        if formula == Term::FALSE || self.assumed.contains(&logic.not(formula)) {
            return None;
        } else if !self.assumed.insert(formula) || formula == Term::TRUE {
            return Some(());
        }
        let (atom, holds) = logic.signed(formula);
        match (logic.head(atom), holds) {
            (Head::And, true) => self.queue.extend(logic.args(atom).iter()),
            (Head::And, false) => self.denied.push(atom),
            (head, _) => {
                if let (Head::Over(Iteration::All, _), false) = (head, holds) {
                    let witness = logic.witness(atom);
                    let body = logic.open(atom, witness);
                    self.queue.push(logic.not(body));
                }
                self.literals.push(formula);
                self.explain(logic, atom);
            }
        }
        Some(())
    }

    fn explain(&mut self, logic: &mut Logic, term: Term) {
        if self.explained.insert(term) {
            self.queue.extend(logic.lemma(term));
            logic.operands(term).into_iter().for_each(|operand| self.explain(logic, operand));
        }
    }

    /// Applies each `all` that holds to the witnesses of those on the same list that fail. True if that is news.
    fn instantiate(&mut self, logic: &mut Logic, classes: &Classes) -> bool {
        let signed = self.literals.iter().map(|literal| logic.signed(*literal));
        let alls = signed.filter(|it| matches!(logic.head(it.0), Head::Over(Iteration::All, _)));
        let (holding, failing): (Vec<_>, Vec<_>) = alls.partition(|it| it.1);
        for (fails, _) in failing.into_iter().filter(|_| self.rounds < MAX_ROUNDS) {
            for (holds, _) in &holding {
                if classes.are_same(logic.args(*holds)[0], logic.args(fails)[0]) {
                    let witness = logic.witness(fails);
                    let instance = logic.open(*holds, witness);
                    self.queue.extend((!self.assumed.contains(&instance)).then_some(instance));
                }
            }
        }
        self.rounds += u32::from(!self.queue.is_empty());
        !self.queue.is_empty()
    }

    /// Something to split on: an undecided part of a conjunction that has to fail. The one that last led to a
    /// contradiction is likely to do so again, whatever was split on in between; else the newest is nearest to the question.
    fn open_part(&mut self, logic: &Logic, fruitful: &FxHashMap<Term, u64>) -> Option<Term> {
        self.split = self.denied.iter().copied().max_by_key(|conjunction| fruitful.get(conjunction));
        logic.args(self.split?).iter().copied().find(|part| !self.assumed.contains(part))
    }
}
