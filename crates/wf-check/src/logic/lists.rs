//! Lists. Every claim about their elements becomes an `all` over a list that nothing is known to have built.

use std::sync::Arc;

use wf_lang::{Function, Iteration, Op, Type, Value};

use super::{Head, Logic, Term, element_of, widest};

impl Logic {
    pub(crate) fn count(&mut self, count: usize) -> Term {
        self.constant(&Value::Int(count as i64))
    }

    /// A symbol that stands for the element while the body of an [`over`](Self::over) is built.
    pub(crate) fn placeholder(&mut self, list: Term) -> Term {
        self.symbol(&element_of(self.ty(list)))
    }

    pub(crate) fn over(&mut self, iteration: Iteration, list: Term, element: Term, body: Term) -> Term {
        if iteration == Iteration::Any {
            let fails = self.not(body);
            let all_fail = self.over(Iteration::All, list, element, fails);
            return self.not(all_fail);
        }
        let (number, body) = self.close(element, body);
        self.rebind(iteration, number, list, body)
    }

    pub(crate) fn all(&mut self, list: Term, body: impl FnOnce(&mut Self, Term) -> Term) -> Term {
        let element = self.placeholder(list);
        let body = body(self, element);
        self.over(Iteration::All, list, element, body)
    }

    pub(crate) fn is_empty(&mut self, list: Term) -> Term {
        self.rebind(Iteration::All, 1, list, Term::FALSE)
    }

    pub(crate) fn contains(&mut self, list: Term, value: Term) -> Term {
        if !self.is_closed(list) || !self.is_closed(value) {
            return self.make(Head::Op(Op::In), &[value, list], |_| Type::Bool);
        }
        if let Head::Over(Iteration::Filter, _) = self.head(list) {
            let both = [self.contains(self.args(list)[0], value), self.open(list, value)];
            return self.and(both);
        }
        let lacks = self.all(list, |logic, element| {
            let is_it = logic.equal(element, value);
            logic.not(is_it)
        });
        self.not(lacks)
    }

    pub(super) fn witness(&mut self, all: Term) -> Term {
        let ty = self.args(all).first().map_or(Type::Unknown, |list| element_of(self.ty(*list)));
        self.make(Head::Witness, &[all], |_| ty)
    }

    pub(super) fn rebind(&mut self, iteration: Iteration, number: u32, list: Term, body: Term) -> Term {
        if iteration == Iteration::Map && matches!(self.head(body), Head::Bound(own, _) if *own == number) {
            return list;
        }
        let over = self.make(Head::Over(iteration, number), &[list, body], |logic| match iteration {
            Iteration::All | Iteration::Any => Type::Bool,
            Iteration::Filter | Iteration::SortBy => Type::List(Arc::new(element_of(logic.ty(list)))),
            Iteration::MinBy | Iteration::MaxBy => super::types::optional(element_of(logic.ty(list))),
            Iteration::Map => Type::List(Arc::new(logic.ty(body).clone())),
        });
        // Inside another body, an element that is put in could be captured. It is simplified once that is opened.
        if !self.is_closed(over) || self.is_unwieldy(over) {
            return over;
        }
        match iteration {
            Iteration::All | Iteration::Any if body == Term::TRUE => Term::TRUE,
            Iteration::All | Iteration::Any => self.simplify_all(over, list).unwrap_or(over),
            _ if *self.head(list) != Head::List => over,
            Iteration::SortBy | Iteration::MinBy | Iteration::MaxBy => {
                self.ordered(iteration, over, list).unwrap_or(over)
            }
            Iteration::Map => {
                let mapped: Vec<Term> = self.args(list).iter().map(|element| self.open(over, *element)).collect();
                self.list(&mapped)
            }
            Iteration::Filter => {
                let elements = self.args(list);
                let tests: Vec<Term> = elements.iter().map(|element| self.open(over, *element)).collect();
                let kept = elements.iter().zip(&tests).filter(|it| *it.1 == Term::TRUE).map(|it| *it.0);
                let is_decided = tests.iter().all(|test| self.is_constant(*test));
                if is_decided { self.list(&kept.collect::<Vec<_>>()) } else { over }
            }
        }
    }

    /// `None` if it takes keys that are not known.
    fn ordered(&mut self, order: Iteration, over: Term, list: Term) -> Option<Term> {
        let mut elements = self.args(list).to_vec();
        if elements.len() > 1 {
            let keyed = |element: &Term| {
                let key = self.open(over, *element);
                Some((*element, self.value(key)?))
            };
            elements = order.ordering(elements.iter().map(keyed).collect::<Option<_>>()?);
        }
        Some(if order == Iteration::SortBy {
            self.list(&elements)
        } else {
            elements.first().copied().unwrap_or(Term::NONE)
        })
    }

    /// Each share, for a list of limits that is written out.
    pub(super) fn split(&mut self, amount: Term, limits: Term) -> Option<Term> {
        let (zero, mut left, mut shares) = (self.value_of_units(0, super::numbers::Unit::Cent)?, amount, Vec::new());
        let zero = self.constant(&zero);
        for limit in self.args(limits).iter() {
            let (is_limited, fits) = (self.is_present(*limit), self.at_most(left, *limit));
            let is_short = [is_limited, self.not(fits)];
            let is_short = self.and(is_short);
            let share = self.choose(is_short, *limit, left);
            let share = self.call(Function::Max, &[share, zero]);
            left = self.op(Op::Sub, left, share);
            shares.push(share);
            (!self.is_unwieldy(left)).then_some(())?;
        }
        Some(self.list(&shares))
    }

    fn simplify_all(&mut self, all: Term, list: Term) -> Option<Term> {
        let parts = self.args(list);
        let of = |logic: &mut Self, list: Term| logic.all(list, |logic, element| logic.open(all, element));
        Some(match self.head(list) {
            Head::List => {
                let each: Vec<Term> = parts.iter().map(|element| self.open(all, *element)).collect();
                self.and(each)
            }
            Head::If => self.through_if(list, &of),
            Head::Op(Op::Add) => {
                let both = [of(self, parts[0]), of(self, parts[1])];
                self.and(both)
            }
            Head::Call(Function::Distinct) | Head::Over(Iteration::SortBy, _) => of(self, parts[0]),
            Head::Call(Function::Flatten) => self.all(parts[0], |logic, inner| of(logic, inner)),
            Head::Over(Iteration::Filter, _) => self.all(parts[0], |logic, element| {
                let (is_kept, holds) = (logic.open(list, element), logic.open(all, element));
                logic.implies(is_kept, holds)
            }),
            Head::Over(Iteration::Map, _) => self.all(parts[0], |logic, element| {
                let mapped = logic.open(list, element);
                logic.open(all, mapped)
            }),
            Head::Call(Function::Zip) => {
                let source = self.source(parts[0]);
                (source == self.source(parts[1])).then_some(())?;
                self.all(source, |logic, element| {
                    let side = |(name, side): (&str, &Term)| (name.into(), logic.mapped(*side, element));
                    let pair = ["first", "second"].into_iter().zip(parts.iter()).map(side).collect();
                    let pair = logic.record(pair);
                    logic.open(all, pair)
                })
            }
            _ => return None,
        })
    }

    /// The list that this one is a `map` of, or itself.
    fn source(&self, list: Term) -> Term {
        if let Head::Over(Iteration::Map, _) = self.head(list) { self.source(self.args(list)[0]) } else { list }
    }

    /// What an element of a list's [source](Self::source) has become in the list.
    fn mapped(&mut self, list: Term, element: Term) -> Term {
        let Head::Over(Iteration::Map, _) = self.head(list) else { return element };
        let inner = self.mapped(self.args(list)[0], element);
        self.open(list, inner)
    }

    pub(super) fn joined(&mut self, left: Term, right: Term) -> Term {
        let is_nothing = |list: Term| *self.head(list) == Head::List && self.args(list).is_empty();
        match (self.head(left), self.head(right)) {
            (Head::List, Head::List) => self.list(&[&*self.args(left), &self.args(right)].concat()),
            _ if is_nothing(left) => right,
            _ if is_nothing(right) => left,
            _ => self.make(Head::Op(Op::Add), &[left, right], |logic| {
                widest(logic.ty(left).required(), logic.ty(right).required())
            }),
        }
    }

    /// `len(of)` in simpler terms, if there are any.
    pub(super) fn length(&mut self, of: Term) -> Option<Term> {
        let (parts, length) = (self.args(of), |logic: &mut Self, of: Term| logic.call(Function::Len, &[of]));
        Some(match (self.head(of), self.ty(of).required()) {
            (Head::List | Head::Record(_), _) => self.count(parts.len()),
            (Head::If, _) => self.through_if(of, &length),
            (Head::Over(Iteration::Filter, _), _) if *self.head(parts[0]) == Head::List && self.is_closed(of) => {
                let (zero, one) = (self.count(0), self.count(1));
                self.args(parts[0]).iter().fold(zero, |count, element| {
                    let is_kept = self.open(of, *element);
                    let more = self.choose(is_kept, one, zero);
                    self.op(Op::Add, count, more)
                })
            }
            (Head::Over(Iteration::Map | Iteration::SortBy, _) | Head::Call(Function::Keys | Function::Zip), _) => {
                length(self, parts[0])
            }
            (Head::Call(Function::Split), _) => length(self, parts[1]),
            (Head::Call(Function::Range), _) => {
                let (zero, span) = (self.count(0), self.op(Op::Sub, parts[1], parts[0]));
                self.call(Function::Max, &[span, zero])
            }
            (Head::Op(Op::Add), Type::List(_)) => {
                let (left, right) = (length(self, parts[0]), length(self, parts[1]));
                self.op(Op::Add, left, right)
            }
            (_, Type::Map(_)) => {
                let values = self.call(Function::Values, &[of]);
                length(self, values)
            }
            _ => return None,
        })
    }
}
