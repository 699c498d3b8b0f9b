//! The expressions that give a value.

use wf_lang::{Expr, ExprKind as Kind, Function, Iteration, Name, Op, Type, Value};

use super::{Meaning, is_moment, is_text};
use crate::claim::{Claim, Term};
use crate::nouns;

pub(super) const FILTERED: &str = "each {1} in {0} for which {2}";

impl Meaning<'_> {
    pub(crate) fn term(&mut self, expr: &Expr) -> Term {
        let term = self.unnamed_term(expr);
        // One that reads an element has no meaning away from its list, where it would be explained.
        let reads_element = || expr.names().iter().any(|name| self.elements.iter().any(|it| it.0 == *name));
        match expr.definition() {
            Some(name) if matches!(term, Term::Phrase(..) | Term::Cases(..)) && !reads_element() => {
                let kind = if let Some(Type::List(_)) = self.type_of(expr) { "list" } else { "value" };
                Term::Defined(format!("the {kind} {}", nouns::quoted(name)).into(), term.into())
            }
            _ => term,
        }
    }

    pub(crate) fn terms(&mut self, named: &[(Name, Expr)]) -> Vec<(Name, Term)> {
        named.iter().map(|(name, value)| (name.clone(), self.term(value))).collect()
    }

    fn unnamed_term(&mut self, expr: &Expr) -> Term {
        match &expr.kind {
            Kind::Literal(Value::List(values)) => Term::List(values.iter().cloned().map(Term::Value).collect()),
            Kind::Literal(value) => Term::Value(value.clone()),
            Kind::Var(name) => self.name(name).0,
            Kind::Present(inner) => self.term(inner),
            Kind::Labelled(inner, _) => Term::phrase("the description of {0}", [self.term(inner)]),
            Kind::Field(inner, name, _) => match self.term(inner) {
                Term::Record(ref fields) if let Some(field) = fields.iter().find(|it| it.0 == *name) => field.1.clone(),
                owner => Term::Field(owner.into(), name.clone()),
            },
            Kind::Index(list, index) => match self.term(index) {
                Term::Value(Value::Int(0)) => {
                    self.end_of(list, ["the first of {0}", "the first {1} in {0} for which {2}"])
                }
                Term::Value(Value::Int(-1)) => {
                    self.end_of(list, ["the last of {0}", "the last {1} in {0} for which {2}"])
                }
                key if is_text(self.type_of(index).as_ref()) => {
                    Term::phrase("the entry for {1} in {0}", [self.term(list), key])
                }
                index => Term::phrase("the entry in {0} at place {1} (the first place is 0)", [self.term(list), index]),
            },
            Kind::List(elements) => Term::List(elements.iter().map(|it| self.term(it)).collect()),
            Kind::Record(fields) => Term::Record(self.terms(fields).into()),
            Kind::Negate(inner) => Term::phrase("the negative of {0}", [self.term(inner)]),
            Kind::If(parts) => cases(self.claim(&parts[0]), self.term(&parts[1]), self.term(&parts[2])),
            Kind::Binary(op @ (Op::Else | Op::Add | Op::Sub | Op::Mul | Op::Div), left, right) => {
                let words = match (op, self.type_of(expr)) {
                    (Op::Else, _) => "{0} or, if that is missing, {1}",
                    (Op::Add, ty) if is_text(ty.as_ref()) || matches!(ty, Some(Type::List(_))) => "{0} followed by {1}",
                    (Op::Add, _) => "{0} plus {1}",
                    (Op::Sub, _) if is_moment(self.type_of(right).as_ref()) => "the time from {1} to {0}",
                    (Op::Sub, _) => "{0} minus {1}",
                    (Op::Mul, _) => "{0} times {1}",
                    _ => "{0} divided by {1}",
                };
                Term::phrase(words, [self.term(left), self.term(right)])
            }
            Kind::Not(_) | Kind::Binary(..) | Kind::Over(Iteration::Any | Iteration::All, ..) => {
                Term::Truth(self.claim(expr))
            }
            Kind::Over(iteration, list, name, body) => self.over(*iteration, list, name, body),
            Kind::Call(function, args) => self.call(*function, args),
            Kind::Unresolved(name, _) => Term::words(nouns::quoted(name)),
        }
    }

    /// `words` are for any list, and for a filtered one.
    fn end_of(&mut self, list: &Expr, words: [&'static str; 2]) -> Term {
        if let Kind::Over(Iteration::Map, inner, name, body) = &list.kind
            && let Kind::Field(owner, field, _) = &body.kind
            && matches!(&owner.kind, Kind::Var(owner) if owner == name)
        {
            return Term::Field(self.end_of(inner, words).into(), field.clone());
        }
        match self.term(list) {
            Term::Phrase(FILTERED, parts) => Term::Phrase(words[1], parts),
            list => Term::phrase(words[0], [list]),
        }
    }

    fn over(&mut self, iteration: Iteration, list: &Expr, name: &Name, body: &Expr) -> Term {
        let is_filter = iteration == Iteration::Filter;
        let (noun, body) =
            self.with(name, list, |it| if is_filter { Term::Clause(it.claim(body)) } else { it.term(body) });
        let list = self.term(list);
        if let (Iteration::Map, Term::Field(owner, field)) = (iteration, &body)
            && **owner == Term::words(format!("that {noun}"))
        {
            let part = Term::words(format!("the {} of each {noun}", nouns::of_field(field)));
            return Term::phrase("{0} in {1}", [part, list]);
        }
        let words = match iteration {
            Iteration::Filter => FILTERED,
            Iteration::SortBy => "each {1} in {0}, in rising order of {2}",
            Iteration::MinBy => "the first {1} in {0} with the lowest value of {2}",
            Iteration::MaxBy => "the first {1} in {0} with the highest value of {2}",
            Iteration::Map | Iteration::Any | Iteration::All => "a list that has, for each {1} in {0}, {2}",
        };
        Term::phrase(words, [list, Term::Words(noun), body])
    }

    fn call(&mut self, function: Function, args: &[Expr]) -> Term {
        let first_type = args.first().and_then(|it| self.type_of(it));
        let parts: Vec<Term> = args.iter().map(|it| self.term(it)).collect();
        let words = match (function, &parts[..]) {
            (Function::Days, [count]) => return duration(count, 86_400, "{0} days"),
            (Function::Hours, [count]) => return duration(count, 3_600, "{0} hours"),
            (Function::Minutes, [count]) => return duration(count, 60, "{0} minutes"),
            (Function::Decimal | Function::Values, [same]) => return same.clone(),
            (Function::Len, [Term::Phrase(FILTERED, filter)]) if let [list, Term::Words(noun), test] = &filter[..] => {
                let parts = [list.clone(), Term::words(nouns::plural(noun)), test.clone()];
                return Term::phrase("the number of {1} in {0} for which {2}", parts);
            }
            (Function::Len, _) if is_text(first_type.as_ref()) => "the number of characters in {0}",
            (Function::Len, _) if first_type.is_none() => "the length of {0}",
            (Function::Len, _) => "the number of entries in {0}",
            (Function::Sum, _) => "the sum of {0}",
            (Function::Zip, _) => "the pairs made by matching {0} with {1} in order",
            (Function::Keys, _) => "the names in {0}",
            (Function::Distinct, _) => "{0} without repeats",
            (Function::Min, [_]) => "the lowest of {0}",
            (Function::Max, [_]) => "the highest of {0}",
            (Function::Min, _) => "the lower of {0} and {1}",
            (Function::Max, _) => "the higher of {0} and {1}",
            (Function::Abs, _) => "{0} without its sign",
            (Function::Round, _) => "{0} rounded to a whole number",
            (Function::Text, _) => "{0} as text",
            (Function::Lower, _) => "{0} in lower case",
            (Function::Upper, _) => "{0} in capitals",
            (Function::Capitalize, _) => "{0} with a capital first letter",
            (Function::Join, [_]) => "{0} as one text",
            (Function::Join, [_, _]) => "{0} as one text, with {1} between them",
            (Function::Join, _) => "{0} as one text, with {1} between them and {2} before the last",
            (Function::Flatten, _) => "all the entries of the lists in {0}",
            (Function::Range, [_]) => "the whole numbers from 0 that are below {0}",
            (Function::Range, _) => "the whole numbers from {0} that are below {1}",
            (Function::Split, _) => "the shares of {0} when it is paid in order up to the limits {1}",
            (Function::Date, _) => "the day of {0}",
            (Function::Time, _) => "the time of day of {0}",
            (Function::At, _) => "{0} at {1}",
            (Function::Weekday, _) => "the weekday of {0}",
            (Function::Days | Function::Hours | Function::Minutes | Function::Decimal | Function::Values, _) => "{0}",
        };
        Term::Phrase(words, parts.into())
    }
}

fn duration(count: &Term, seconds: i64, words: &'static str) -> Term {
    match count {
        Term::Value(Value::Int(count)) if let Some(all) = count.checked_mul(seconds) => {
            Term::Value(Value::Duration(all))
        }
        Term::Cases(cases, otherwise) => Term::Cases(
            cases.iter().map(|(claim, count)| (claim.clone(), duration(count, seconds, words))).collect(),
            duration(otherwise, seconds, words).into(),
        ),
        _ => Term::phrase(words, [count.clone()]),
    }
}

/// Nested `if`s become one list, of which the first case that holds is taken.
fn cases(test: Claim, then: Term, otherwise: Term) -> Term {
    let split = |term| match term {
        Term::Cases(cases, last) => (cases.to_vec(), Term::clone(&last)),
        other => (Vec::new(), other),
    };
    let ((inner, then), (later, otherwise)) = (split(then), split(otherwise));
    let mut all: Vec<_> = inner.into_iter().map(|(claim, term)| (Claim::all([test.clone(), claim]), term)).collect();
    all.push((test, then));
    all.extend(later);
    Term::Cases(all.into(), otherwise.into())
}
