//! Reading values off the classes that the solver ended with.

use std::collections::BTreeMap;

use wf_lang::{Function, Iteration, Name, Type, Value};

use super::classes::{Classes, finite_domain};
use super::numbers::Unit;
use super::{Head, Logic, Term, element_of};
use crate::values::Values;

/// Of all the lists that are read at once.
const MAX_ELEMENTS: i128 = 1_000;

pub(super) struct Reader<'a> {
    logic: &'a Logic,
    values: &'a mut Values,
    classes: &'a Classes,
    literals: &'a [Term],
    members: Vec<Vec<Term>>,
    others: Vec<Vec<usize>>,
    chosen: Vec<Option<Value>>,
    elements: i128,
}

impl<'a> Reader<'a> {
    pub(super) fn new(logic: &'a Logic, values: &'a mut Values, classes: &'a Classes, literals: &'a [Term]) -> Self {
        let members = classes.members();
        let chosen = members.iter().map(|terms| terms.iter().find_map(|term| logic.value(*term))).collect();
        Self { logic, values, classes, literals, members, others: classes.others(), chosen, elements: 0 }
    }

    pub(super) fn term(&mut self, term: Term) -> Value {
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
        let length =
            length.map_or(needed.len().max(least), |length| length.min(MAX_ELEMENTS - self.elements).max(0) as usize);
        self.elements += length as i128;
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
