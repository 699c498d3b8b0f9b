//! A checked expression as a term or a claim. Its types choose the words: of two dates one is "before" the other.

mod terms;

use std::sync::Arc;

use wf_lang::{Expr, ExprKind as Kind, Function, Iteration, Name, Op, Type, Value};

use crate::claim::{Claim, HowMany, Term, Test, Var};
use crate::nouns;

const IS: [&str; 2] = ["{0} is {1}", "{0} is not {1}"];
const IS_EITHER: [&str; 2] = ["{0} is {1} or {2}", "{0} is neither {1} nor {2}"];
const IS_KNOWN: [&str; 2] = ["{0} is known", "{0} is missing"];
const EXISTS: [&str; 2] = ["{0} exists", "{0} does not exist"];
const HAS_VALUE: [&str; 2] = ["there is a value for {0}", "there is no value for {0}"];

pub(crate) const ENTRY_FROM: &str = "{0}’s entry from {1}";

/// Whether the claim is that `var` is not `none`.
pub(crate) fn is_present(claim: &Claim, var: &Var) -> bool {
    let Claim::Test(test, true) = claim else { return false };
    let Test::Relation(words, parts) = &**test else { return false };
    [IS_KNOWN, EXISTS, HAS_VALUE].contains(words) && matches!(&parts[..], [Term::Var(tested, _)] if tested == var)
}

/// What a name stands for, and its type if that is known.
pub(crate) type Named = (Term, Option<Type>);

pub(crate) struct Meaning<'a> {
    names: &'a dyn Fn(&Name) -> Named,
    /// The `x` of each `x => …` around here, with its noun.
    elements: Vec<(Name, Name, Named)>,
    /// The noun of an element that is spoken of around the whole expression.
    taken_noun: Option<Name>,
}

pub(crate) fn list_of(element: Type) -> Type {
    Type::List(Arc::new(element))
}

pub(crate) fn element_of(list: Option<Type>) -> Option<Type> {
    match list?.required() {
        Type::List(element) | Type::Map(element) => Some((**element).clone()),
        _ => None,
    }
}

fn is_text(ty: Option<&Type>) -> bool {
    matches!(ty, Some(Type::Text(_) | Type::Pattern(_) | Type::Email | Type::Enum(_)))
}

fn is_named(expr: &Expr) -> bool {
    match &expr.kind {
        Kind::Field(inner, ..) | Kind::Present(inner) => is_named(inner),
        other => matches!(other, Kind::Var(_)) || expr.definition().is_some(),
    }
}

fn is_moment(ty: Option<&Type>) -> bool {
    matches!(ty, Some(Type::Date(_) | Type::Time | Type::DateTime(_)))
}

/// The write, if the expression is the list of its earlier calls.
pub(crate) fn called_tool(name: &str) -> Option<&str> {
    name.strip_prefix("calls('")?.strip_suffix("')")
}

impl<'a> Meaning<'a> {
    pub(crate) fn new(names: &'a dyn Fn(&Name) -> Named) -> Self {
        Self { names, elements: Vec::new(), taken_noun: None }
    }

    pub(crate) fn without_noun(self, taken_noun: Option<Name>) -> Self {
        Self { taken_noun, ..self }
    }

    fn name(&self, name: &Name) -> Named {
        match self.elements.iter().rev().find(|it| it.0 == *name) {
            Some((.., element)) => element.clone(),
            None => (self.names)(name),
        }
    }

    /// Does `inside` with `name` for an element of `list`, and gives that element's noun too.
    fn with<T>(&mut self, name: &Name, list: &Expr, inside: impl FnOnce(&mut Self) -> T) -> (Name, T) {
        let ty = element_of(self.type_of(list));
        let is_call = matches!(&list.kind, Kind::Var(list) if called_tool(list).is_some());
        let mut noun = if is_call { "attempt".into() } else { nouns::of_element(name, ty.as_ref()) };
        while self.elements.iter().map(|it| &it.1).chain(&self.taken_noun).any(|it| **it == *noun) {
            noun = format!("second {noun}");
        }
        let that = Term::words(format!("that {noun}"));
        let element = match &list.kind {
            Kind::Call(Function::Zip, sides) if sides.iter().all(is_named) => {
                let side = |(field, side): (&str, &Expr)| {
                    (field.into(), Term::phrase(ENTRY_FROM, [that.clone(), self.term(side)]))
                };
                Term::Record(["first", "second"].into_iter().zip(sides).map(side).collect())
            }
            _ => that,
        };
        self.elements.push((name.clone(), noun.as_str().into(), (element, ty)));
        let result = inside(self);
        self.elements.pop();
        (noun.into(), result)
    }

    /// Without any `?`. It is `None` where the words do not depend on it.
    pub(crate) fn type_of(&mut self, expr: &Expr) -> Option<Type> {
        use Function as F;
        let ty = match &expr.kind {
            Kind::Literal(Value::Text(_)) => Type::Text(None),
            Kind::Call(F::Text | F::Lower | F::Upper | F::Capitalize | F::Join, _) => Type::Text(None),
            Kind::Literal(Value::Date(_) | Value::Time(_) | Value::DateTime(_)) => Type::Time,
            Kind::Call(F::Date | F::Time | F::At, _) => Type::Time,
            Kind::Var(name) => self.name(name).1?,
            Kind::Field(inner, field, _) => match self.type_of(inner)? {
                Type::Record(record) => record.fields.get(field)?.ty.clone(),
                _ => return None,
            },
            Kind::Present(inner) | Kind::Binary(Op::Else, inner, _) => self.type_of(inner)?,
            Kind::Index(list, _) | Kind::Over(Iteration::MinBy | Iteration::MaxBy, list, ..) => {
                element_of(self.type_of(list))?
            }
            Kind::If(parts) => self.type_of(&parts[1]).or_else(|| self.type_of(&parts[2]))?,
            Kind::Binary(Op::Add, left, right) => self.type_of(left).or_else(|| self.type_of(right))?,
            Kind::Binary(Op::Sub, _, right) if is_moment(self.type_of(right).as_ref()) => Type::Duration,
            Kind::Binary(Op::Sub, left, _) | Kind::Over(Iteration::Filter | Iteration::SortBy, left, ..) => {
                self.type_of(left)?
            }
            Kind::Over(Iteration::Map, list, name, body) => {
                list_of(self.with(name, list, |it| it.type_of(body)).1.unwrap_or(Type::Unknown))
            }
            Kind::Call(F::Values | F::Distinct, args) => list_of(element_of(self.type_of(args.first()?))?),
            Kind::Call(F::Flatten, args) => element_of(self.type_of(args.first()?))?,
            Kind::List(_) | Kind::Call(F::Zip | F::Keys | F::Range | F::Split, _) => list_of(Type::Unknown),
            _ => return None,
        };
        Some(ty.required().clone())
    }

    pub(crate) fn claim(&mut self, expr: &Expr) -> Claim {
        match &expr.kind {
            Kind::Not(inner) => self.claim(inner).negated(),
            Kind::Present(inner) => self.claim(inner),
            Kind::Binary(Op::And, left, right) => Claim::all([self.claim(left), self.claim(right)]),
            Kind::Binary(Op::Or, left, right) => either(self.claim(left), self.claim(right)),
            Kind::Binary(Op::Eq, left, right) => self.equality(left, right),
            Kind::Binary(Op::Ne, left, right) => self.equality(left, right).negated(),
            Kind::Binary(Op::Lt, left, right) => self.order(left, right, false),
            Kind::Binary(Op::Le, left, right) => self.order(left, right, true),
            Kind::Binary(Op::Gt, left, right) => self.order(left, right, true).negated(),
            Kind::Binary(Op::Ge, left, right) => self.order(left, right, false).negated(),
            Kind::Binary(Op::In, left, right) => self.membership(left, right),
            Kind::If(parts) => {
                let [test, then, otherwise] = parts.each_ref().map(|it| self.claim(it));
                Claim::any([Claim::all([test.clone(), then]), Claim::all([test.negated(), otherwise])])
            }
            Kind::Over(iteration @ (Iteration::Any | Iteration::All), list, name, body) => {
                let (element, body) = self.with(name, list, |it| it.claim(body));
                let how_many = if *iteration == Iteration::All { HowMany::All } else { HowMany::Some };
                if let (HowMany::Some, Kind::Var(calls)) = (how_many, &list.kind)
                    && let Some(tool) = called_tool(calls).filter(|_| body == Claim::constant(true))
                {
                    let words = [
                        "this conversation has made an earlier attempt at {0}",
                        "this conversation has made no earlier attempt at {0}",
                    ];
                    return Claim::relation(words, [Term::Var(Var::Moving, nouns::quoted(tool).into())]);
                }
                let list = self.term(list);
                Claim::Test(Test::Each { how_many, element, list, body }.into(), true)
            }
            _ => match self.term(expr) {
                Term::Value(Value::Bool(holds)) => Claim::constant(holds),
                Term::Truth(claim) => claim,
                Term::Field(owner, flag) => Claim::relation(
                    ["{0} is marked {1}", "{0} is not marked {1}"],
                    [Term::clone(&owner), Term::words(nouns::quoted(&flag))],
                ),
                other => Claim::relation(["{0} is true", "{0} is false"], [other]),
            },
        }
    }

    fn equality(&mut self, left: &Expr, right: &Expr) -> Claim {
        if matches!(left.kind, Kind::Literal(_)) && !matches!(right.kind, Kind::Literal(_)) {
            return self.equality(right, left);
        }
        if let Kind::Literal(Value::Int(0)) = right.kind
            && let Some(list) = self.counted(left)
        {
            return is_empty(list);
        }
        let (ty, left, right) = (self.type_of(left), self.term(left), self.term(right));
        match (ty, &right) {
            (Some(Type::Record(_)), Term::Value(Value::None)) => Claim::relation(EXISTS, [left]).negated(),
            (Some(Type::List(_)), Term::Value(Value::None)) => Claim::relation(HAS_VALUE, [left]).negated(),
            (_, Term::Value(Value::None)) => Claim::relation(IS_KNOWN, [left]).negated(),
            (Some(Type::List(_)), _) => {
                Claim::relation(["{0} and {1} are the same", "{0} and {1} differ"], [left, right])
            }
            (_, Term::Value(_)) => Claim::relation(IS, [left, right]),
            _ => Claim::relation(["{0} is the same as {1}", "{0} is not the same as {1}"], [left, right]),
        }
    }

    /// The list whose length the expression is.
    fn counted(&mut self, expr: &Expr) -> Option<Term> {
        let Kind::Call(Function::Len, args) = &expr.kind else { return None };
        let mut list = args.first()?;
        while let Kind::Over(Iteration::Map | Iteration::SortBy, as_long, ..) = &list.kind
            && list.definition().is_none()
        {
            list = as_long;
        }
        matches!(self.type_of(list)?, Type::List(_)).then(|| self.term(list))
    }

    /// `left < right`, or `left <= right`.
    fn order(&mut self, left: &Expr, right: &Expr, may_equal: bool) -> Claim {
        if matches!(left.kind, Kind::Literal(_)) && !matches!(right.kind, Kind::Literal(_)) {
            return self.order(right, left, !may_equal).negated();
        }
        if matches!(right.kind, Kind::Literal(Value::Int(limit)) if limit == i64::from(!may_equal))
            && let Some(list) = self.counted(left)
        {
            return is_empty(list);
        }
        if let (Kind::Call(Function::Len, args), Kind::Literal(Value::Int(limit @ 1..))) = (&left.kind, &right.kind)
            && let Some(Kind::Over(Iteration::Filter, list, name, body)) = args.first().map(|it| &it.kind)
        {
            let (element, body) = self.with(name, list, |it| it.claim(body));
            let how_many = HowMany::AtMost(limit - i64::from(!may_equal));
            return Claim::Test(Test::Each { how_many, element, list: self.term(list), body }.into(), true);
        }
        let are_moments = [left, right].into_iter().any(|it| is_moment(self.type_of(it).as_ref()));
        let words = match (are_moments, may_equal) {
            (true, true) => ["{0} is no later than {1}", "{0} is later than {1}"],
            (true, false) => ["{0} is earlier than {1}", "{0} is no earlier than {1}"],
            (false, true) => ["{0} is at most {1}", "{0} is more than {1}"],
            (false, false) => ["{0} is less than {1}", "{0} is at least {1}"],
        };
        Claim::relation(words, [self.term(left), self.term(right)])
    }

    fn membership(&mut self, part: &Expr, whole: &Expr) -> Claim {
        let (ty, part, whole) = (self.type_of(whole), self.term(part), self.term(whole));
        match (&whole, ty) {
            (Term::List(options), _) if let [only] = &options[..] => Claim::relation(IS, [part, only.clone()]),
            (Term::List(options), _) if let [one, other] = &options[..] => {
                Claim::relation(IS_EITHER, [part, one.clone(), other.clone()])
            }
            (Term::List(_), _) => Claim::relation(["{0} is one of {1}", "{0} is none of {1}"], [part, whole]),
            (_, Some(Type::List(_))) => Claim::relation(["{0} is among {1}", "{0} is not among {1}"], [part, whole]),
            (_, Some(Type::Map(_))) => {
                Claim::relation(["there is an entry for {0} in {1}", "there is no entry for {0} in {1}"], [part, whole])
            }
            _ => Claim::relation(["{0} occurs in {1}", "{0} does not occur in {1}"], [part, whole]),
        }
    }
}

/// "It is a, or it is b" is said as "it is a or b".
fn either(one: Claim, other: Claim) -> Claim {
    if let (Claim::Test(first, true), Claim::Test(second, true)) = (&one, &other)
        && let (Test::Relation(IS, first), Test::Relation(IS, second)) = (&**first, &**second)
        && let ([subject, a], [same, b]) = (&first[..], &second[..])
        && subject == same
    {
        return Claim::relation(IS_EITHER, [subject.clone(), a.clone(), b.clone()]);
    }
    Claim::any([one, other])
}

fn is_empty(list: Term) -> Claim {
    if let Term::Phrase(terms::FILTERED, parts) = &list
        && let [list, Term::Words(element), Term::Clause(body)] = &parts[..]
    {
        let (element, list, body) = (element.clone(), list.clone(), body.clone());
        return Claim::Test(Test::Each { how_many: HowMany::Some, element, list, body }.into(), false);
    }
    Claim::relation(["there is nothing in {0}", "there is at least one entry in {0}"], [list])
}
