//! Constructors that keep terms in a normal form, and compute those that are constant.

use std::rc::Rc;
use std::sync::Arc;

use wf_lang::{Bounds, Field, Function, Iteration, Name, Op, Record, RecordKind, Type, Value};

use super::types::optional;
use super::{Head, Logic, Term, element_of, may_be_none, widest};

impl Logic {
    pub(crate) fn constant(&mut self, value: &Value) -> Term {
        self.spend(if let Value::Text(text) = value { text.len() / 4 } else { 0 });
        let ty = match value {
            Value::List(_) | Value::Record(_) if self.is_spent() => return Term::NONE,
            Value::List(elements) => {
                let elements: Vec<Term> = elements.iter().map(|it| self.constant(it)).collect();
                return self.list(&elements);
            }
            Value::Record(fields) => {
                let fields = fields.iter().map(|(name, it)| (name.clone(), self.constant(it))).collect();
                return self.record(fields);
            }
            Value::None => optional(Type::Never),
            Value::Bool(_) => Type::Bool,
            Value::Int(_) => Type::Int(Bounds::default()),
            Value::Decimal(_) => Type::Decimal(Bounds::default()),
            Value::Money(_) => Type::Money(self.currency, Bounds::default()),
            Value::Text(_) => Type::Text(None),
            Value::Date(_) => Type::DATE,
            Value::Time(_) => Type::Time,
            Value::DateTime(_) => Type::DateTime(self.zone.clone()),
            Value::Duration(_) => Type::Duration,
        };
        self.make(Head::Constant(value.clone()), &[], |_| ty)
    }

    pub(crate) fn value(&self, term: Term) -> Option<Value> {
        let parts = || self.args(term).iter().map(|arg| self.value(*arg)).collect::<Option<Vec<_>>>();
        match self.head(term) {
            Head::Constant(value) => Some(value.clone()),
            _ if !self.symbols(term).is_empty() || self.is_spent() || self.is_huge(term) => None,
            Head::List => Some(Value::List(parts()?.into())),
            Head::Record(names) => Some(Value::record(names.iter().cloned().zip(parts()?))),
            _ => None,
        }
    }

    pub(super) fn is_constant(&self, term: Term) -> bool {
        matches!(self.head(term), Head::Constant(_))
    }

    /// A term with the head of `like`.
    pub(super) fn rebuild(&mut self, like: Term, args: &[Term]) -> Term {
        match self.head(like).clone() {
            Head::Constant(_) | Head::Symbol(_) | Head::Bound(..) => like,
            Head::Not => self.not(args[0]),
            Head::And => self.and(args.iter().copied()),
            Head::If => self.choose(args[0], args[1], args[2]),
            Head::Equal => self.equal(args[0], args[1]),
            Head::AtMost => self.at_most(args[0], args[1]),
            Head::Field(name) => self.field(args[0], &name),
            Head::Index => self.index(args[0], args[1]),
            Head::Record(names) => self.record(names.iter().cloned().zip(args.iter().copied()).collect()),
            Head::List => self.list(args),
            Head::Sum(unit, factors, constant) => self.resum(unit, &factors, constant, args),
            Head::Op(op) => self.op(op, args[0], args[1]),
            Head::Call(function) => self.call(function, args),
            Head::Over(iteration, number) => self.rebind(iteration, number, args[0], args[1]),
            Head::Witness => self.witness(args[0]),
        }
    }

    pub(crate) fn not(&mut self, term: Term) -> Term {
        match (term, self.head(term)) {
            (Term::TRUE, _) => Term::FALSE,
            (Term::FALSE, _) => Term::TRUE,
            (_, Head::Not) => self.args(term)[0],
            _ => self.make(Head::Not, &[term], |_| Type::Bool),
        }
    }

    /// What a negation negates, or the term itself, and whether it was not negated.
    pub(crate) fn signed(&self, term: Term) -> (Term, bool) {
        if *self.head(term) == Head::Not { (self.args(term)[0], false) } else { (term, true) }
    }

    pub(crate) fn conjuncts(&self, term: Term) -> Rc<[Term]> {
        match self.head(term) {
            Head::And => self.args(term),
            _ if term == Term::TRUE => Rc::new([]),
            _ => Rc::new([term]),
        }
    }

    pub(crate) fn and(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        let mut parts = Vec::new();
        terms.into_iter().for_each(|term| parts.extend_from_slice(&self.conjuncts(term)));
        parts.sort_unstable();
        parts.dedup();
        let is_denied =
            |part: &Term| matches!(self.signed(*part), (inner, false) if parts.binary_search(&inner).is_ok());
        match parts[..] {
            _ if parts.contains(&Term::FALSE) || parts.iter().any(is_denied) => Term::FALSE,
            [] => Term::TRUE,
            [only] => only,
            _ => self.make(Head::And, &parts, |_| Type::Bool),
        }
    }

    pub(crate) fn or(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        let negated: Vec<Term> = terms.into_iter().map(|term| self.not(term)).collect();
        let none = self.and(negated);
        self.not(none)
    }

    pub(crate) fn implies(&mut self, condition: Term, then: Term) -> Term {
        let otherwise = self.not(condition);
        self.or([otherwise, then])
    }

    /// A formula that is `then` where `condition` holds, and `otherwise` elsewhere.
    pub(super) fn either(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        let denied = self.not(condition);
        let cases = [self.and([condition, then]), self.and([denied, otherwise])];
        self.or(cases)
    }

    pub(super) fn iff(&mut self, left: Term, right: Term) -> Term {
        let denied = self.not(right);
        self.either(left, right, denied)
    }

    pub(crate) fn choose(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        match self.signed(condition) {
            (Term::TRUE, _) => then,
            (Term::FALSE, _) => otherwise,
            _ if then == otherwise => then,
            (inner, false) => self.choose(inner, otherwise, then),
            _ if *self.ty(then) == Type::Bool && *self.ty(otherwise) == Type::Bool => {
                self.either(condition, then, otherwise)
            }
            _ => self.make(Head::If, &[condition, then, otherwise], |it| widest(it.ty(then), it.ty(otherwise))),
        }
    }

    /// Moves an operation on an `if` into its branches.
    pub(super) fn through_if(&mut self, term: Term, operation: &dyn Fn(&mut Self, Term) -> Term) -> Term {
        let args = self.args(term);
        let (then, otherwise) = (operation(self, args[1]), operation(self, args[2]));
        self.choose(args[0], then, otherwise)
    }

    pub(crate) fn is_present(&mut self, term: Term) -> Term {
        let is_none = self.equal(term, Term::NONE);
        self.not(is_none)
    }

    pub(crate) fn equal(&mut self, left: Term, right: Term) -> Term {
        if left == right || self.value(left).is_some() && self.value(right).is_some() {
            return Term::truth(left == right);
        }
        let sides = [(left, right), (right, left)];
        if sides.iter().any(|(one, other)| *one == Term::NONE && !may_be_none(self.ty(*other))) {
            return Term::FALSE;
        }
        if let Some((built, other)) =
            sides.into_iter().find(|it| matches!(self.head(it.0), Head::Record(_) | Head::List))
        {
            return self.equal_by_parts(built, other);
        }
        if *self.ty(left) == Type::Bool && *self.ty(right) == Type::Bool {
            return self.iff(left.min(right), left.max(right));
        }
        let is_plain = !may_be_none(self.ty(left)) && !may_be_none(self.ty(right));
        match self.constant_difference(left, right).filter(|_| is_plain) {
            Some(difference) => Term::truth(difference == 0),
            None => self.same(left, right),
        }
    }

    /// An equation that is not taken apart.
    pub(super) fn same(&mut self, left: Term, right: Term) -> Term {
        self.make(Head::Equal, &[left.min(right), left.max(right)], |_| Type::Bool)
    }

    fn equal_by_parts(&mut self, built: Term, other: Term) -> Term {
        let (head, parts) = (self.head(built).clone(), self.args(built));
        let mut equations = vec![self.is_present(other)];
        for (at, part) in parts.iter().enumerate() {
            let theirs = match &head {
                Head::Record(names) => self.field(other, &names[at]),
                _ => {
                    let at = self.count(at);
                    self.index(other, at)
                }
            };
            equations.push(self.equal(*part, theirs));
        }
        // Only a map, which is a record once it is constant, can have other names than these.
        let is_map = matches!(self.ty(other).required(), Type::Map(_)) || matches!(self.head(other), Head::Record(_));
        if head == Head::List || is_map {
            let (ours, theirs) = (self.count(parts.len()), self.call(Function::Len, &[other]));
            equations.push(self.equal(ours, theirs));
        }
        self.and(equations)
    }

    pub(crate) fn record(&mut self, mut fields: Vec<(Name, Term)>) -> Term {
        fields.sort();
        let (names, parts): (Vec<Name>, Vec<Term>) = fields.iter().cloned().unzip();
        self.make(Head::Record(names.into()), &parts, |logic| {
            let field = |(name, part): (Name, Term)| (name, Field { ty: logic.ty(part).clone(), said: false });
            Type::Record(Arc::new(Record {
                name: None,
                fields: fields.into_iter().map(field).collect(),
                kind: RecordKind::Plain,
            }))
        })
    }

    pub(crate) fn list(&mut self, elements: &[Term]) -> Term {
        self.make(Head::List, elements, |logic| {
            Type::List(Arc::new(elements.iter().fold(Type::Never, |ty, it| widest(&ty, logic.ty(*it)))))
        })
    }

    pub(crate) fn field(&mut self, record: Term, name: &Name) -> Term {
        match self.head(record) {
            Head::Record(names) if let Ok(at) = names.binary_search(name) => self.args(record)[at],
            Head::If if !self.args(record).contains(&Term::NONE) => {
                self.through_if(record, &|logic, branch| logic.field(branch, name))
            }
            _ => self.make(Head::Field(name.clone()), &[record], |logic| match logic.ty(record).required() {
                Type::Record(shape) => shape.fields.get(name).map_or(Type::Unknown, |field| field.ty.clone()),
                _ => Type::Unknown,
            }),
        }
    }

    pub(crate) fn index(&mut self, container: Term, key: Term) -> Term {
        let parts = self.args(container);
        match (self.head(container), self.head(key)) {
            (Head::Record(names), Head::Constant(Value::Text(key))) => {
                names.binary_search(key).map_or(Term::NONE, |at| parts[at])
            }
            (Head::List, Head::Constant(Value::Int(at))) => {
                let at = if *at < 0 { at.saturating_add(parts.len() as i64) } else { *at };
                usize::try_from(at).ok().and_then(|at| parts.get(at).copied()).unwrap_or(Term::NONE)
            }
            (Head::Over(Iteration::Map, _), _) if self.is_closed(container) && self.is_closed(key) => {
                let source = self.index(parts[0], key);
                if may_be_none(&element_of(self.ty(parts[0]))) {
                    return self.plain_index(container, key);
                }
                let (is_present, mapped) = (self.is_present(source), self.open(container, source));
                self.choose(is_present, mapped, Term::NONE)
            }
            _ => self.plain_index(container, key),
        }
    }

    fn plain_index(&mut self, container: Term, key: Term) -> Term {
        self.make(Head::Index, &[container, key], |logic| optional(element_of(logic.ty(container))))
    }

    /// `+`, `-`, `*`, `/` and `in`.
    pub(crate) fn op(&mut self, op: Op, left: Term, right: Term) -> Term {
        let computed = self.value(left).zip(self.value(right)).and_then(|(a, b)| op.of(&a, &b, self.currency).ok());
        if let Some(value) = computed {
            return self.constant(&value);
        }
        match (op, self.ty(left).required(), self.ty(right).required()) {
            (Op::In, _, Type::List(_)) => self.contains(right, left),
            (Op::In, ..) => self.make(Head::Op(op), &[left, right], |_| Type::Bool),
            (Op::Add, Type::List(_), Type::List(_)) => self.joined(left, right),
            _ => self.arithmetic(op, left, right),
        }
    }

    pub(crate) fn call(&mut self, function: Function, args: &[Term]) -> Term {
        let values: Option<Vec<Value>> = args.iter().map(|arg| self.value(*arg)).collect();
        if let Some(value) = values.and_then(|values| function.of(&values, self.currency).ok()) {
            return self.constant(&value);
        }
        let simpler = match (function, args) {
            (Function::Min | Function::Max, [left, right]) => {
                let (low, high) = if function == Function::Min { (*left, *right) } else { (*right, *left) };
                let keeps_left = self.at_most(low, high);
                Some(self.choose(keeps_left, *left, *right))
            }
            (Function::Abs, [number]) => {
                let negated = self.negated(*number);
                Some(self.call(Function::Max, &[*number, negated]))
            }
            (Function::Days | Function::Hours | Function::Minutes, [count]) => {
                let one = function.of(&[Value::Int(1)], self.currency).ok().map(|one| self.constant(&one));
                one.map(|one| self.op(Op::Mul, one, *count))
            }
            (Function::Decimal, [number]) if matches!(self.ty(*number), Type::Decimal(_)) => Some(*number),
            (Function::Values, [map]) if matches!(self.head(*map), Head::Record(_)) => {
                Some(self.list(&self.args(*map)))
            }
            (Function::Zip, [left, right]) if [left, right].iter().all(|it| *self.head(**it) == Head::List) => {
                let (left, right) = (self.args(*left), self.args(*right));
                let pair = |(first, second): (&Term, &Term)| {
                    self.record(vec![("first".into(), *first), ("second".into(), *second)])
                };
                let pairs: Vec<Term> = left.iter().zip(right.iter()).map(pair).collect();
                (left.len() == right.len()).then(|| self.list(&pairs))
            }
            (Function::Flatten, [lists]) if *self.head(*lists) == Head::List => {
                let nothing = self.list(&[]);
                Some(self.args(*lists).iter().fold(nothing, |all, list| self.joined(all, *list)))
            }
            (Function::Split, [amount, limits]) if *self.head(*limits) == Head::List => self.split(*amount, *limits),
            (Function::Len, [of]) => self.length(*of),
            (Function::Sum, [list, zero]) if *self.head(*list) == Head::List => {
                Some(self.args(*list).iter().fold(*zero, |sum, element| self.op(Op::Add, sum, *element)))
            }
            _ => None,
        };
        simpler.unwrap_or_else(|| self.make(Head::Call(function), args, |logic| logic.result_type(function, args)))
    }

    fn result_type(&self, function: Function, args: &[Term]) -> Type {
        let element = |at: usize| args.get(at).map_or(Type::Unknown, |list| element_of(self.ty(*list)));
        let list = |element| Type::List(Arc::new(element));
        match function {
            Function::Len => Type::Int(Bounds { min: Some(0.into()), ..Bounds::default() }),
            Function::Sum => args.last().map_or(Type::Unknown, |zero| self.ty(*zero).clone()),
            Function::Zip => {
                let field = |(name, at): (&str, usize)| (name.into(), Field { ty: element(at), said: false });
                let fields = [("first", 0), ("second", 1)].map(field).into();
                list(Type::Record(Arc::new(Record { name: None, fields, kind: RecordKind::Plain })))
            }
            Function::Keys => list(Type::Text(None)),
            Function::Values | Function::Distinct => list(element(0)),
            Function::Flatten => element(0),
            Function::Min | Function::Max => optional(element(0)),
            Function::Range => list(Type::Int(Bounds::default())),
            Function::Split => list(Type::Money(self.currency, Bounds { min: Some(0.into()), ..Bounds::default() })),
            Function::Date => Type::DATE,
            Function::Time => Type::Time,
            Function::At => Type::DateTime(self.zone.clone()),
            Function::Weekday => Type::Text(None),
            Function::Round => Type::Int(Bounds::default()),
            // The left side of `??` is converted, whether or not it is there.
            Function::Decimal if args.iter().any(|it| may_be_none(self.ty(*it))) => {
                optional(Type::Decimal(Bounds::default()))
            }
            Function::Decimal => Type::Decimal(Bounds::default()),
            Function::Text | Function::Lower | Function::Upper | Function::Capitalize | Function::Join => {
                Type::Text(None)
            }
            Function::Abs | Function::Days | Function::Hours | Function::Minutes => Type::Unknown,
        }
    }
}
