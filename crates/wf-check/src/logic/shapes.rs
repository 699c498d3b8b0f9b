//! Lists that are written out element by element. The solver knows all about those, so it finds values for guards that
//! tie several lists together. What it finds is one case among many, and so proves nothing of the others.

use rustc_hash::FxHashMap;
use wf_lang::{Function, Iteration, Op, Type};

use super::{Head, Logic, Term};

/// The longest `range` that is written out.
const MAX_RANGE: usize = 3;

pub(super) fn has_list(ty: &Type) -> bool {
    match ty.required() {
        Type::List(_) | Type::Map(_) => true,
        Type::Record(record) => record.fields.values().any(|field| has_list(&field.ty)),
        _ => false,
    }
}

/// As [`has_list`], but not for a map of single values. That is looked into by key, which made-up keys would defeat.
pub(crate) fn has_collection(ty: &Type) -> bool {
    match ty.required() {
        Type::List(_) => true,
        Type::Map(element) => matches!(element.required(), Type::Record(_) | Type::List(_)),
        Type::Record(record) => record.fields.values().any(|field| has_collection(&field.ty)),
        _ => false,
    }
}

/// Takes a condition to hold if it can, and else to fail, and says which.
type Decide<'a> = &'a mut dyn FnMut(&mut Logic, Term) -> bool;

struct Speller<'a> {
    decide: Decide<'a>,
    done: FxHashMap<Term, Term>,
}

impl Logic {
    /// A value of this type, in which each part that `is_written_out` is present and made of new symbols.
    pub(crate) fn shaped(
        &mut self,
        ty: &Type,
        length: &mut dyn FnMut() -> usize,
        is_written_out: &dyn Fn(&Type) -> bool,
    ) -> Term {
        match ty.required() {
            _ if !is_written_out(ty) || self.is_spent() => self.symbol(ty),
            Type::List(element) => {
                let elements: Vec<Term> = (0..length()).map(|_| self.shaped(element, length, is_written_out)).collect();
                self.list(&elements)
            }
            Type::Map(element) => {
                let count = length();
                let entries = (1..=count)
                    .map(|at| (format!("key{at}").into(), self.shaped(element, length, is_written_out)))
                    .collect();
                self.record(entries)
            }
            Type::Record(record) => {
                let fields =
                    record.fields.iter().map(|(name, it)| (name.clone(), self.shaped(&it.ty, length, is_written_out)));
                let fields = fields.collect();
                self.record(fields)
            }
            _ => self.symbol(ty),
        }
    }

    /// The term with each list in it written out, as far as deciding some conditions allows.
    pub(crate) fn spelt_out(&mut self, term: Term, decide: Decide<'_>) -> Term {
        Speller { decide, done: FxHashMap::default() }.spell(self, term)
    }
}

impl Speller<'_> {
    fn spell(&mut self, logic: &mut Logic, term: Term) -> Term {
        logic.spend(1);
        if let Some(done) = self.done.get(&term) {
            return *done;
        } else if logic.is_spent() || logic.is_unwieldy(term) {
            return term;
        }
        let before = logic.args(term);
        let simpler = match logic.head(term) {
            Head::If if has_collection(logic.ty(term)) => before[if self.holds(logic, before[0]) { 1 } else { 2 }],
            head => {
                // A body is spelt out once an element has been put in.
                let closed = if let Head::Over(..) = head { 1 } else { before.len() };
                let spelt = before[..closed].iter().map(|arg| self.spell(logic, *arg));
                let args: Vec<Term> = spelt.chain(before[closed..].iter().copied()).collect();
                if *args == *before { self.settle(logic, term).unwrap_or(term) } else { logic.rebuild(term, &args) }
            }
        };
        self.done.insert(term, simpler);
        let spelt = if simpler == term { term } else { self.spell(logic, simpler) };
        self.done.insert(term, spelt);
        spelt
    }

    fn holds(&mut self, logic: &mut Logic, condition: Term) -> bool {
        let condition = self.spell(logic, condition);
        (self.decide)(logic, condition)
    }

    /// What a function of written-out lists comes to, if that takes only a decision.
    fn settle(&mut self, logic: &mut Logic, term: Term) -> Option<Term> {
        let (head, args) = (logic.head(term).clone(), logic.args(term));
        if let (Head::Call(Function::Range), [start, end]) = (&head, &*args) {
            return self.range(logic, *start, *end);
        }
        let mut elements = logic.args(*args.first().filter(|list| *logic.head(**list) == Head::List)?).to_vec();
        match head {
            Head::Over(Iteration::Filter, _) => elements.retain(|element| {
                let is_kept = logic.open(term, *element);
                self.holds(logic, is_kept)
            }),
            Head::Call(Function::Distinct) => {
                for element in std::mem::take(&mut elements) {
                    let earlier = logic.list(&elements);
                    let is_repeated = logic.contains(earlier, element);
                    let is_new = logic.not(is_repeated);
                    elements.extend(self.holds(logic, is_new).then_some(element));
                }
            }
            Head::Over(order @ (Iteration::SortBy | Iteration::MinBy | Iteration::MaxBy), _) => {
                for pair in elements.windows(2) {
                    let [first, second] = [pair[0], pair[1]].map(|element| logic.open(term, element));
                    let in_order = if order == Iteration::MaxBy {
                        logic.at_most(second, first)
                    } else {
                        logic.at_most(first, second)
                    };
                    self.holds(logic, in_order).then_some(())?;
                }
                if order != Iteration::SortBy {
                    return elements.first().copied();
                }
            }
            Head::Call(best @ (Function::Min | Function::Max)) if args.len() == 1 => {
                return elements.into_iter().reduce(|one, other| logic.call(best, &[one, other]));
            }
            _ => return None,
        }
        Some(logic.list(&elements))
    }

    fn range(&mut self, logic: &mut Logic, start: Term, end: Term) -> Option<Term> {
        let mut numbers = Vec::new();
        for count in 0..=MAX_RANGE {
            let count = logic.count(count);
            let next = logic.op(Op::Add, start, count);
            let is_over = logic.at_most(end, next);
            if self.holds(logic, is_over) {
                return Some(logic.list(&numbers));
            }
            numbers.push(next);
        }
        None
    }
}
