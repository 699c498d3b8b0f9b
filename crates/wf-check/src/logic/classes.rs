//! Whether some atoms can all hold: equalities by congruence, enums as sets, and numbers by their inequalities.

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;
use wf_lang::{Type, Value};

use super::linear::{System, Variable};
use super::numbers::{Linear, Unit};
use super::types::is_textual;
use super::{Head, Logic, Term, may_be_none};
use crate::values::plain_number;

/// The terms of some atoms, in classes that must have one value each.
pub(super) struct Classes {
    pub(super) terms: Vec<Term>,
    positions: FxHashMap<Term, usize>,
    sets: UnionFind<usize>,
    /// Pairs that differ.
    pub(super) apart: Vec<(Term, Term)>,
    /// A value for each class of numbers, in its unit.
    numbers: Vec<Option<i128>>,
    /// Two numbers that should differ, and were given the same value.
    pub(super) clash: Option<(Term, Term)>,
}

impl Logic {
    /// The parts of a term that are values in their own right, and decide its own.
    pub(super) fn operands(&self, term: Term) -> Vec<Term> {
        match self.head(term) {
            Head::Not | Head::And | Head::If | Head::Witness => vec![],
            Head::Over(..) => vec![self.args(term)[0]],
            _ => self.args(term).to_vec(),
        }
    }
}

impl Classes {
    /// `None` if the literals contradict each other.
    pub(super) fn of(logic: &mut Logic, literals: &[Term]) -> Option<Self> {
        let (positions, sets) = (FxHashMap::default(), UnionFind::new(0));
        let mut classes = Self { terms: vec![], positions, sets, apart: vec![], numbers: vec![], clash: None };
        [Term::TRUE, Term::FALSE, Term::NONE].into_iter().for_each(|term| classes.add(logic, term));
        for literal in literals {
            let (atom, holds) = logic.signed(*literal);
            let pair = if let (Head::Equal, [left, right]) = (logic.head(atom), &*logic.args(atom)) {
                (*left, *right)
            } else {
                (atom, Term::TRUE)
            };
            [pair.0, pair.1].into_iter().for_each(|term| classes.add(logic, term));
            if holds {
                classes.unite(pair.0, pair.1);
            } else {
                classes.apart.push(pair);
            }
        }
        while classes.close(logic) | classes.narrow(logic)? {}
        classes.count(logic, literals)?;
        Some(classes)
    }

    fn add(&mut self, logic: &Logic, term: Term) {
        if !self.positions.contains_key(&term) {
            logic.operands(term).into_iter().for_each(|operand| self.add(logic, operand));
            self.positions.insert(term, self.sets.new_set());
            self.terms.push(term);
        }
    }

    pub(super) fn class(&self, term: Term) -> Option<usize> {
        self.positions.get(&term).map(|at| self.sets.find(*at))
    }

    pub(super) fn are_same(&self, left: Term, right: Term) -> bool {
        left == right || self.class(left).is_some_and(|class| self.class(right) == Some(class))
    }

    fn unite(&mut self, left: Term, right: Term) -> bool {
        self.sets.union(self.positions[&left], self.positions[&right])
    }

    pub(super) fn number(&self, class: usize) -> Option<i128> {
        self.numbers.get(class).copied().flatten()
    }

    pub(super) fn members(&self) -> Vec<Vec<Term>> {
        let mut members = vec![Vec::new(); self.terms.len()];
        self.terms.iter().enumerate().for_each(|(at, term)| members[self.sets.find(at)].push(*term));
        members
    }

    /// For each class, the classes that it differs from.
    pub(super) fn others(&self) -> Vec<Vec<usize>> {
        let mut others = vec![Vec::new(); self.terms.len()];
        for (left, right) in self.apart.iter().filter_map(|it| self.class(it.0).zip(self.class(it.1))) {
            others[left].push(right);
            others[right].push(left);
        }
        others
    }

    /// Unites what one function gives for the same values. True if anything changed.
    fn close(&mut self, logic: &mut Logic) -> bool {
        logic.spend(4 * self.terms.len());
        let (mut seen, mut has_changed) = (FxHashMap::<_, Vec<Term>>::default(), false);
        for at in 0..self.terms.len() {
            let (term, operands) = (self.terms[at], logic.operands(self.terms[at]));
            if operands.is_empty() {
                continue;
            }
            let body = matches!(logic.head(term), Head::Over(..)).then(|| logic.args(term)[1]);
            let classes: Vec<_> = operands.iter().map(|operand| self.class(*operand)).collect();
            let alike = seen.entry((logic.head(term), classes, body)).or_default();
            // Every `none` is in one class, and the fields of two kinds of `none` have nothing to do with each other.
            match alike.iter().find(|other| logic.ty(**other) == logic.ty(term)) {
                Some(other) => has_changed |= self.unite(*other, term),
                None => alike.push(term),
            }
        }
        has_changed
    }

    /// Holds each class to its members' types. `None` on a contradiction; true if some class was left with one value.
    fn narrow(&mut self, logic: &mut Logic) -> Option<bool> {
        let (members, others) = (self.members(), self.others());
        let constant = |logic: &Logic, class: usize| members[class].iter().copied().find(|it| logic.is_constant(*it));
        let mut forced = Vec::new();
        for (class, terms) in members.iter().enumerate().filter(|it| !it.1.is_empty()) {
            let allows = |logic: &Logic, value: Term| {
                terms.iter().all(|term| match (logic.head(value), logic.ty(*term)) {
                    _ if logic.is_constant(*term) => *term == value,
                    (Head::Constant(Value::None), ty) => may_be_none(ty),
                    (Head::Constant(text @ Value::Text(_)), ty) if is_textual(ty.required()) => ty.admit(text).is_ok(),
                    _ => true,
                })
            };
            if others[class].contains(&class) {
                return None;
            } else if let Some(value) = constant(logic, class) {
                allows(logic, value).then_some(())?;
                continue;
            }
            let Some(domain) = terms.iter().find_map(|term| finite_domain(logic.ty(*term))) else { continue };
            let excluded: Vec<Term> = others[class].iter().filter_map(|other| constant(logic, *other)).collect();
            let mut left = Vec::new();
            for value in domain.iter().chain([&Value::None]) {
                let value = logic.constant(value);
                left.extend((!excluded.contains(&value) && allows(logic, value)).then_some(value));
                if left.len() > 1 {
                    break;
                }
            }
            match left[..] {
                [] => return None,
                [only] => forced.push((terms[0], only)),
                _ => {}
            }
        }
        for (term, value) in &forced {
            self.add(logic, *value);
            self.unite(*term, *value);
        }
        Some(!forced.is_empty())
    }

    /// Finds values for the numbers. `None` if there are none.
    fn count(&mut self, logic: &mut Logic, literals: &[Term]) -> Option<()> {
        let (members, others, none) = (self.members(), self.others(), self.class(Term::NONE)?);
        let (mut system, mut forms) = (System::default(), vec![None; members.len()]);
        for (class, terms) in members.iter().enumerate().filter(|it| it.0 != none) {
            let Some(ty) = terms.iter().map(|term| logic.ty(*term)).find(|ty| Unit::of(ty).is_some()) else { continue };
            let constant = terms.iter().find_map(|term| logic.units_of(&logic.value(*term)?));
            forms[class] = Some(constant.map_or_else(
                || {
                    let preferred = logic.units_of(&plain_number(ty)).unwrap_or(0);
                    system.variables.push(Variable { is_whole: Unit::of(ty) != Some(Unit::Billionth), preferred });
                    Linear::variable(system.variables.len() - 1)
                },
                Linear::constant,
            ));
        }
        // What speaks of `none` as a number was never evaluated, and is left out.
        let form = |sum: Linear<Term>| {
            let add = |all: Linear<usize>, (term, factor): &(Term, i128)| {
                all.plus(*factor, forms[self.class(*term)?].as_ref()?)
            };
            sum.parts.iter().try_fold(Linear::constant(sum.constant), add)
        };
        for (class, own) in forms.iter().enumerate().filter_map(|(class, form)| Some((class, form.as_ref()?))) {
            let is_present =
                others[class].contains(&none) || members[class].iter().any(|it| !may_be_none(logic.ty(*it)));
            for term in &members[class] {
                let gap =
                    form(logic.linear(*term)).and_then(|it| it.plus(-1, own)).filter(|it| *it != Linear::constant(0));
                let mut rows = vec![gap.as_ref().and_then(|gap| gap.times(-1)), gap];
                let ty = logic.ty(*term);
                if let (Type::Int(bounds) | Type::Decimal(bounds) | Type::Money(_, bounds), Some(unit), true) =
                    (ty.required(), Unit::of(ty), is_present)
                {
                    let limit = |bound: Option<_>| logic.scaled(bound?, unit).map(Linear::constant);
                    rows.push(limit(bounds.min).and_then(|min| min.plus(-1, own)));
                    rows.push(limit(bounds.max).and_then(|max| own.clone().plus(-1, &max)));
                }
                rows.into_iter().flatten().for_each(|row| system.add(row, false));
            }
        }
        for (atom, holds) in literals.iter().map(|literal| logic.signed(*literal)) {
            if let (Head::AtMost, [left, right]) = (logic.head(atom), &*logic.args(atom)) {
                let (low, high) = if holds { (left, right) } else { (right, left) };
                logic.difference(*low, *high).and_then(form).into_iter().for_each(|row| system.add(row, !holds));
            }
        }
        let gap = |pair: &(Term, Term)| Some((*pair, form(logic.difference(pair.0, pair.1)?)?));
        let gaps: Vec<_> = self.apart.iter().filter_map(gap).collect();
        system.nonzero = gaps.iter().map(|it| it.1.clone()).collect();
        let values = system.solve();
        logic.spend(system.work + 4 * members.len());
        let values = values?;
        self.clash = gaps.iter().find(|it| it.1.at(&values) == Some(0)).map(|it| it.0);
        self.numbers = forms.iter().map(|form| form.as_ref()?.at(&values)).collect();
        Some(())
    }
}

/// Every value of a type but `none`, if they are few.
pub(super) fn finite_domain(ty: &Type) -> Option<Vec<Value>> {
    match ty.required() {
        Type::Bool => Some(vec![Value::Bool(true), Value::Bool(false)]),
        Type::Enum(values) => Some(values.variants.iter().map(|it| Value::Text(it.name.clone())).collect()),
        _ => None,
    }
}
