//! Values for symbols that make some formulas true.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use wf_lang::{Type, Value};

use super::classes::Classes;
use super::reader::Reader;
use super::shapes::has_list;
use super::solve::Solution;
use super::{Logic, Term};
use crate::values::{Dice, Pool, Values};

/// How many ways of giving lists a length are tried, where the solver could not get them right.
const MAX_SHAPES: usize = 8;
/// The most elements of all lists in one such attempt.
const MAX_ELEMENTS: usize = 64;
/// How many random changes are tried after that.
const MAX_CHANGES: usize = 400;

pub(crate) struct Model<'a> {
    logic: &'a mut Logic,
    values: &'a mut Values,
    symbols: FxHashMap<Term, Value>,
}

impl<'a> Model<'a> {
    /// Each formula has been evaluated on the values, and holds.
    pub(crate) fn of(logic: &'a mut Logic, values: &'a mut Values, formulas: Vec<Term>) -> Option<Self> {
        values.start_over();
        let mut model = Self { logic, values, symbols: FxHashMap::default() };
        for group in model.logic.independent(formulas) {
            let symbols = model.read(&group)?;
            if !model.failures(&group).is_empty() && !model.reshape(&group, &symbols) {
                model.mend(&group, &symbols)?;
            }
        }
        (!model.logic.is_spent()).then_some(model)
    }

    /// Gives the formulas' symbols the values that the solver suggests, and lists them. `None` if there can be none.
    fn read(&mut self, formulas: &[Term]) -> Option<Vec<Term>> {
        let literals = match self.logic.solve(formulas.to_vec()) {
            Solution::Impossible => return None,
            Solution::Possible(literals) => literals,
            Solution::Undecided => [].into(),
        };
        let classes = Classes::of(self.logic, &literals)?;
        let mut symbols: Vec<Term> = formulas.iter().flat_map(|it| self.logic.symbols(*it)).copied().collect();
        symbols.sort_unstable();
        symbols.dedup();
        let mut reader = Reader::new(self.logic, self.values, &classes, &literals);
        self.symbols.extend(symbols.iter().map(|symbol| (*symbol, reader.term(*symbol))));
        Some(symbols)
    }

    /// Solves the formulas for lists of given lengths, about whose sums and counts the solver knows everything.
    fn reshape(&mut self, formulas: &[Term], symbols: &[Term]) -> bool {
        let (before, mut dice) = (self.symbols.clone(), Dice::new(0));
        for attempt in 0..MAX_SHAPES {
            let (mut shapes, mut elements) = (FxHashMap::default(), 0);
            let mut length = || {
                let length = if attempt < 3 { attempt + 1 } else { dice.below(4) }.min(MAX_ELEMENTS - elements);
                elements += length;
                length
            };
            for symbol in symbols {
                let ty = self.logic.ty(*symbol).clone();
                shapes.extend(has_list(&ty).then(|| (*symbol, self.logic.shaped(&ty, &mut length, &has_list))));
            }
            if shapes.is_empty() || self.logic.is_spent() {
                break;
            }
            let shaped: Vec<Term> =
                formulas.iter().map(|it| self.logic.substitute(*it, &|it| shapes.get(&it).copied())).collect();
            if self.read(&shaped).is_some() {
                for (symbol, shape) in symbols.iter().filter_map(|symbol| Some((*symbol, *shapes.get(symbol)?))) {
                    let value = self.value(shape);
                    self.symbols.extend(value.map(|value| (symbol, value)));
                }
                if self.failures(formulas).is_empty() {
                    return true;
                }
            }
        }
        self.symbols = before;
        false
    }

    /// A symbol that no formula speaks of gets a plain value of its type.
    pub(crate) fn value(&mut self, term: Term) -> Option<Value> {
        let mut constants = FxHashMap::default();
        for symbol in self.logic.symbols(term).to_vec() {
            let value = self.symbols.entry(symbol).or_insert_with(|| self.values.plain(self.logic.ty(symbol), ""));
            constants.insert(symbol, self.logic.constant(value));
        }
        let closed = self.logic.substitute(term, &|symbol| constants.get(&symbol).copied());
        self.logic.value(closed)
    }

    fn failures(&mut self, formulas: &[Term]) -> Vec<Term> {
        formulas.iter().copied().filter(|it| self.value(*it) != Some(Value::Bool(true))).collect()
    }

    /// Changes values at random, keeping each change that breaks no more formulas than it mends.
    fn mend(&mut self, formulas: &[Term], symbols: &[Term]) -> Option<()> {
        let (mut failing, mut dice, mut pool) = (self.failures(formulas), Dice::new(0), Pool::default());
        for _ in 0..MAX_CHANGES {
            let Some(formula) = dice.pick(&failing).copied() else { return Some(()) };
            (!self.logic.is_spent()).then_some(())?;
            self.gather(formula, &mut pool);
            let among = if dice.chance(80) { self.logic.symbols(formula) } else { symbols };
            let symbol = *dice.pick(among)?;
            let before = self.symbols.get(&symbol)?.clone();
            self.symbols.insert(symbol, self.values.changed(&before, self.logic.ty(symbol), &pool, &mut dice));
            match self.failures(formulas) {
                now if now.len() <= failing.len() => failing = now,
                _ => _ = self.symbols.insert(symbol, before),
            }
        }
        failing.is_empty().then_some(())
    }

    /// Adds what the parts of a formula now come to, so that one side of an equation can be given the other's value.
    fn gather(&mut self, term: Term, pool: &mut Pool) {
        if *self.logic.ty(term) != Type::Bool && self.logic.is_closed(term) {
            self.value(term).iter().for_each(|value| pool.add(value));
        }
        self.logic.args(term).iter().for_each(|arg| self.gather(*arg, pool));
    }
}

impl Logic {
    /// The formulas in groups that share no symbol.
    fn independent(&self, formulas: Vec<Term>) -> Vec<Vec<Term>> {
        let (mut sets, mut first_use) = (petgraph::unionfind::UnionFind::new(formulas.len()), FxHashMap::default());
        for (at, formula) in formulas.iter().enumerate() {
            self.symbols(*formula)
                .iter()
                .for_each(|symbol| _ = sets.union(at, *first_use.entry(*symbol).or_insert(at)));
        }
        let mut groups = BTreeMap::<usize, Vec<Term>>::new();
        formulas
            .into_iter()
            .enumerate()
            .for_each(|(at, formula)| groups.entry(sets.find(at)).or_default().push(formula));
        groups.into_values().collect()
    }
}
