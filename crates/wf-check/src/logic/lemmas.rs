//! What is true of a term by the meaning of its head, beyond giving the same value for the same arguments.

use rust_decimal::Decimal;
use wf_lang::{Function, Iteration, Op, Type, Value};

use super::numbers::Unit;
use super::{Head, Logic, Term, element_of, may_be_none};

impl Logic {
    pub(super) fn lemma(&mut self, term: Term) -> Option<Term> {
        let args = self.args(term);
        Some(match (self.head(term).clone(), &*args) {
            (Head::If, [condition, then, otherwise]) => {
                let (then, otherwise) = (self.is_also(term, *then), self.is_also(term, *otherwise));
                self.either(*condition, then, otherwise)
            }
            (Head::Index, [container, key]) => self.of_index(term, *container, *key),
            (Head::Call(Function::Len), [list]) if matches!(self.ty(*list).required(), Type::List(_)) => {
                let zero = self.count(0);
                let (is_zero, is_empty) = (self.at_most(term, zero), self.is_empty(*list));
                let mut facts = vec![self.iff(is_zero, is_empty)];
                if let Head::Over(Iteration::Filter, _) | Head::Call(Function::Distinct) = self.head(*list) {
                    let whole = self.call(Function::Len, &[self.args(*list)[0]]);
                    facts.push(self.at_most(term, whole));
                }
                self.and(facts)
            }
            (Head::Call(function @ (Function::Min | Function::Max)), [list]) => {
                let is_best = self.all(*list, |logic, other| match function {
                    Function::Min => logic.at_most(term, other),
                    _ => logic.at_most(other, term),
                });
                let found = [self.contains(*list, term), is_best];
                let (is_present, found, is_empty) = (self.is_present(term), self.and(found), self.is_empty(*list));
                self.either(is_present, found, is_empty)
            }
            (Head::Over(order @ (Iteration::MinBy | Iteration::MaxBy), _), [list, key]) => {
                self.of_best(term, order, *list, *key)?
            }
            (Head::Call(Function::Range), [start, end]) => self.all(term, |logic, number| {
                let within = [logic.at_most(*start, number), logic.less(number, *end)];
                logic.and(within)
            }),
            (Head::Call(Function::Split), [amount, _]) => {
                let zero = self.constant(&self.value_of_units(0, Unit::Cent)?);
                let (sum, most) = (self.call(Function::Sum, &[term, zero]), self.call(Function::Max, &[*amount, zero]));
                self.at_most(sum, most)
            }
            (Head::Call(Function::Decimal), [number]) => {
                let [is_present, was_present] = [term, *number].map(|it| self.is_present(it));
                self.iff(is_present, was_present)
            }
            (Head::Call(Function::Sum), [list, zero]) => {
                // A sum has the sign that all its terms have.
                let (none_below, none_above) = (
                    self.all(*list, |logic, element| logic.at_most(*zero, element)),
                    self.all(*list, |logic, element| logic.at_most(element, *zero)),
                );
                let (is_above, is_below) = (self.at_most(*zero, term), self.at_most(term, *zero));
                let both = [self.implies(none_below, is_above), self.implies(none_above, is_below)];
                self.and(both)
            }
            (Head::Op(op @ (Op::Mul | Op::Div)), [left, right]) => self.of_rounding(term, op, *left, *right)?,
            _ => return None,
        })
    }

    /// The plain equation keeps congruence working where `equal` would take a record or a list apart.
    fn is_also(&mut self, term: Term, value: Term) -> Term {
        let both = [self.same(term, value), self.equal(term, value)];
        self.and(both)
    }

    /// The result of `min_by` or `max_by` is an element that no other beats, if there is any.
    fn of_best(&mut self, best: Term, order: Iteration, list: Term, key: Term) -> Option<Term> {
        (!may_be_none(&element_of(self.ty(list)))).then_some(())?;
        let mut found = vec![self.contains(list, best)];
        if Unit::of(self.ty(key)).is_some() {
            let own = self.open(best, best);
            found.push(self.all(list, |logic, other| {
                let theirs = logic.open(best, other);
                if order == Iteration::MinBy { logic.at_most(own, theirs) } else { logic.at_most(theirs, own) }
            }));
        }
        let (is_present, found, is_empty) = (self.is_present(best), self.and(found), self.is_empty(list));
        Some(self.either(is_present, found, is_empty))
    }

    fn of_index(&mut self, term: Term, container: Term, key: Term) -> Term {
        let is_list = matches!(self.ty(container).required(), Type::List(_));
        let elements = if is_list { container } else { self.call(Function::Values, &[container]) };
        let (is_present, is_element) = (self.is_present(term), self.contains(elements, term));
        let mut facts = vec![self.implies(is_present, is_element)];
        if is_list && !may_be_none(&element_of(self.ty(container))) {
            let length = self.call(Function::Len, &[container]);
            let from_the_end = self.negated(length);
            let within = [self.at_most(from_the_end, key), self.less(key, length)];
            let within = self.and(within);
            facts.push(self.iff(is_present, within));
        }
        self.and(facts)
    }

    /// Money times or over a constant is less than one minor unit away from the exact result.
    fn of_rounding(&mut self, term: Term, op: Op, left: Term, right: Term) -> Option<Term> {
        let is_money = |term: Term| Unit::of(self.ty(term)) == Some(Unit::Cent);
        let (amount, factor) = if op == Op::Mul && is_money(right) { (right, left) } else { (left, right) };
        let factor = match self.value(factor).filter(|_| is_money(amount))? {
            Value::Int(factor) => Decimal::from(factor),
            Value::Decimal(factor) => factor.normalize(),
            _ => return None,
        };
        let (above, below) = (factor.mantissa(), 10i128.pow(factor.scale()));
        let (above, below) = if op == Op::Mul { (above, below) } else { (below * above.signum(), above.abs()) };
        let error = self.linear(term).times(below).filter(|_| below > 0)?.plus(-above, &self.linear(amount))?;
        let limit = self.constant(&self.value_of_units(below, Unit::Cent)?);
        let (under, over) = (self.sum(Unit::Cent, error.times(-1)?), self.sum(Unit::Cent, error));
        let both = [self.less(over, limit), self.less(under, limit)];
        Some(self.and(both))
    }
}
