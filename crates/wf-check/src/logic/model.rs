//! Values for symbols that make some formulas true.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use wf_lang::{Function, Iteration, Name, Type, Value};

use super::classes::{Classes, finite_domain};
use super::numbers::Unit;
use super::solve::Solution;
use super::{Head, Logic, Term, element_of};
use crate::values::{Dice, Pool, Values};

/// How many random changes are tried on values that the solver could not get right.
const MAX_CHANGES: usize = 400;
const MAX_ELEMENTS: i128 = 200;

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
            let literals = match model.logic.solve(group.clone()) {
                Solution::Impossible => return None,
                Solution::Possible(literals) => literals,
                Solution::Undecided => [].into(),
            };
            let classes = Classes::of(model.logic, &literals)?;
            let mut reader = Reader::new(model.logic, model.values, &classes, &literals);
            let mut symbols: Vec<Term> = group.iter().flat_map(|it| reader.logic.symbols(*it)).copied().collect();
            symbols.sort_unstable();
            symbols.dedup();
            model.symbols.extend(symbols.iter().map(|symbol| (*symbol, reader.term(*symbol))));
            model.mend(&group, &symbols)?;
        }
        Some(model)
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

/// Reads values off the classes that the solver ended with.
struct Reader<'a> {
    logic: &'a Logic,
    values: &'a mut Values,
    classes: &'a Classes,
    literals: &'a [Term],
    members: Vec<Vec<Term>>,
    others: Vec<Vec<usize>>,
    chosen: Vec<Option<Value>>,
}

impl<'a> Reader<'a> {
    fn new(logic: &'a Logic, values: &'a mut Values, classes: &'a Classes, literals: &'a [Term]) -> Self {
        let members = classes.members();
        let chosen = members.iter().map(|terms| terms.iter().find_map(|term| logic.value(*term))).collect();
        Self { logic, values, classes, literals, members, others: classes.others(), chosen }
    }

    fn term(&mut self, term: Term) -> Value {
        let (logic, name) = (self.logic, if let Head::Field(name) = self.logic.head(term) { &**name } else { "" });
        let Some(class) = self.classes.class(term) else { return self.values.plain(logic.ty(term), name) };
        if let Some(value) = &self.chosen[class] {
            return value.clone();
        }
        // Of text and a pattern in one class, the pattern is harder to please.
        let types = self.members[class].iter().map(|member| logic.ty(*member).required());
        let ty =
            types.min_by_key(|ty| matches!(ty, Type::Text(_) | Type::Unknown | Type::Never)).unwrap_or(&Type::Unknown);
        // Stands in if the class turns out to be a part of itself.
        self.chosen[class] = Some(Value::None);
        let value = self.class(class, ty).unwrap_or_else(|| self.values.plain(ty, name));
        self.chosen[class] = Some(value.clone());
        value
    }

    fn class(&mut self, class: usize, ty: &Type) -> Option<Value> {
        match ty {
            Type::Record(record) => {
                let field = |(name, field): (&Name, &wf_lang::Field)| {
                    let known = self.applied(&Head::Field(name.clone()), class).next();
                    (
                        name.clone(),
                        if let Some(term) = known { self.term(term) } else { self.values.plain(&field.ty, name) },
                    )
                };
                Some(Value::record(record.fields.iter().map(field).collect::<Vec<_>>()))
            }
            Type::List(_) => Some(Value::List(self.elements(class, ty).into())),
            Type::Map(_) => Some(self.entries(class, ty)),
            _ if let Some(unit) = Unit::of(ty) => self.logic.value_of_units(self.classes.number(class)?, unit),
            _ => {
                let is_free =
                    |value: &Value| self.others[class].iter().all(|it| self.chosen[*it].as_ref() != Some(value));
                Some(finite_domain(ty)?.into_iter().find(is_free).unwrap_or(Value::None))
            }
        }
    }

    /// The terms with this head whose first argument is in the class.
    fn applied(&self, head: &Head, class: usize) -> std::vec::IntoIter<Term> {
        let is_it = |term: &Term| {
            self.logic.head(*term) == head && self.classes.class(self.logic.args(*term)[0]) == Some(class)
        };
        self.classes.terms.iter().copied().filter(is_it).collect::<Vec<_>>().into_iter()
    }

    /// Each key of the class's container that has a value.
    fn indexed(&mut self, class: usize) -> Vec<(Value, Value)> {
        let all = self.applied(&Head::Index, class).map(|it| (self.term(self.logic.args(it)[1]), self.term(it)));
        all.filter(|it| it.1 != Value::None).collect()
    }

    fn elements(&mut self, class: usize, ty: &Type) -> Vec<Value> {
        let logic = self.logic;
        let is_over_it = |it: &(Term, bool)| {
            matches!(logic.head(it.0), Head::Over(Iteration::All, _))
                && self.classes.class(logic.args(it.0)[0]) == Some(class)
        };
        let alls: Vec<_> = self.literals.iter().map(|literal| logic.signed(*literal)).filter(is_over_it).collect();
        let (indexed, mut needed) = (self.indexed(class), Vec::new());
        let is_witness =
            |term: &Term| *logic.head(*term) == Head::Witness && alls.contains(&(logic.args(*term)[0], false));
        for witness in self.classes.terms.iter().filter(|term| is_witness(term)) {
            let value = self.term(*witness);
            if !needed.contains(&value) && indexed.iter().all(|it| it.1 != value) {
                needed.push(value);
            }
        }
        // An element that has to differ from another, or only to exist, is in no class.
        let least = usize::from(alls.is_empty() || alls.iter().any(|it| !it.1));
        let length = self.applied(&Head::Call(Function::Len), class).next();
        let length = length.and_then(|term| self.classes.number(self.classes.class(term)?));
        let length = length.map_or(needed.len().max(least), |length| length.clamp(0, MAX_ELEMENTS) as usize);
        // A copy of a known element satisfies all that holds of every element.
        let spare = needed.first().or(indexed.first().map(|it| &it.1)).filter(|_| alls.iter().any(|it| it.1)).cloned();
        let mut needed = needed.into_iter();
        let element = |at: usize| {
            let is_here = |key: &Value| [at as i64, at as i64 - length as i64].map(Value::Int).contains(key);
            let known = indexed.iter().find(|it| is_here(&it.0)).map(|it| it.1.clone());
            known.or_else(|| needed.next()).or(spare.clone()).unwrap_or_else(|| self.values.plain(&element_of(ty), ""))
        };
        (0..length).map(element).collect()
    }

    fn entries(&mut self, class: usize, ty: &Type) -> Value {
        let keyed = |(key, value)| if let Value::Text(key) = key { Some((key, value)) } else { None };
        let mut entries: BTreeMap<Name, Value> = self.indexed(class).into_iter().filter_map(keyed).collect();
        let values = self.applied(&Head::Call(Function::Values), class).next().and_then(|it| self.classes.class(it));
        for value in values.map(|values| self.elements(values, ty)).unwrap_or_default() {
            if entries.values().all(|it| *it != value) {
                entries.insert(format!("key{}", entries.len() + 1).into(), value);
            }
        }
        Value::record(entries)
    }
}
